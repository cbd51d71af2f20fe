//! Interleaved records, read and written as fields where the target can and with shuffles elsewhere.

use nc_backend::target;
use nc_dialects::{Field, Function, Memory, Scalar, Value};

use crate::kernel::{INPUT_BYTES, Kernel, check, compile, targets};

const ELEMENTS: [Scalar; 4] = [Scalar::U8, Scalar::I16, Scalar::F32, Scalar::U64];

/// Reads some fields of records that end with the input, and writes them interleaved in reverse order.
fn rearrange(scalar: Scalar, lanes: u32, count: u32, wanted: u32) -> Function {
    let mut kernel = Kernel::new();
    let ty = scalar.by((lanes - 1) * count + wanted);
    let records = kernel.read(ty, INPUT_BYTES - ty.bytes());
    let field = |index| {
        let field = kernel.permute(&[records], (0..lanes).map(|lane| lane * count + index));
        kernel.arith(nc_dialects::Arith::Neg, &[field])
    };
    let fields: Vec<Value> = (0..wanted).rev().map(field).collect();
    let joined = kernel.permute(&fields, (0..wanted * lanes).map(|k| k % wanted * lanes + k / wanted));
    kernel.write(joined);
    kernel.finish()
}

#[test]
fn groups_stay_within_their_bytes() {
    let neon = target("neon").unwrap();
    for (scalar, count) in
        ELEMENTS.into_iter().flat_map(|scalar| Field::COUNTS.map(move |count| (scalar, count)))
    {
        let register = neon.lanes(scalar.bytes());
        for (lanes, wanted) in
            [(register / 2, count), (4 * register, count), (3 * register, count - 1), (register, 1)]
        {
            check(&rearrange(scalar, lanes.max(2), count, wanted), &neon, &[0]);
        }
    }
}

#[test]
fn unrolled_groups_need_no_shuffles_and_no_copies() {
    let neon = target("neon").unwrap();
    for (scalar, fields) in [Scalar::U8, Scalar::I16, Scalar::F32]
        .into_iter()
        .flat_map(|scalar| Field::COUNTS.map(move |fields| (scalar, fields)))
    {
        let (_, machine) = compile(&rearrange(scalar, 4 * neon.lanes(scalar.bytes()), fields, fields), &neon);
        let names: Vec<String> =
            machine.machine_ops().map(|op| machine.instruction(op).mnemonic.to_string()).collect();
        let count = |stem: &str| names.iter().filter(|name| name.starts_with(stem)).count();
        assert_eq!(
            [&format!("ld{fields}"), &format!("st{fields}"), "tbl", "mov."].map(count),
            [4, 4, 0, 0],
            "{machine}"
        );
    }
}

#[test]
fn every_target_takes_the_ops_on_fields() {
    for (scalar, count) in ELEMENTS.into_iter().zip([2, 3, 4, 3]) {
        let mut kernel = Kernel::new();
        for ty in [2, 32].map(|lanes| scalar.by(lanes)) {
            let (access, address) = kernel.input(INPUT_BYTES - count * ty.bytes());
            let read =
                |index| kernel.value(Memory::ReadField(access, Field { index, count }), &[address], ty);
            let mut operands: Vec<Value> = (0..count).map(read).collect();
            let (access, address) = kernel.output(count * ty.bytes());
            // One register has to be in two places of the list.
            operands[0] = operands[1];
            operands.push(address);
            kernel.statement(Memory::WriteFields(access), &operands);
        }
        let function = kernel.finish();
        let parsed: Function = function.to_string().parse().unwrap();
        assert_eq!(parsed.to_string(), function.to_string());
        targets().for_each(|target| check(&parsed, &target, &[0]));
    }
}
