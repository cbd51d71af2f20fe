//! Every row of the tables, against GNU `as` and `objdump`.

mod binutils;
mod kernels;
mod spellings;

use std::collections::BTreeMap;

use iced_x86::{Decoder, DecoderOptions, Encoder};
use nc_dialects::machine::{Instruction, Mnemonic};
use rustc_hash::FxHashSet;

use super::blocks::Branch;
use super::conditions::CONDITIONS;
use super::{Features, X86, encode, listing, memory, shuffles, table};
use binutils::Binutils;

/// Each level, and what it adds to the one before as `as` names it.
const LEVELS: [(Features, &str); 5] = [
    (Features::SSE2, "generic64"),
    (Features::SSE4, "+sse3+ssse3+sse4.1+sse4.2+popcnt"),
    (Features::AVX2, "+avx+avx2+fma+f16c+bmi+bmi2+lzcnt"),
    (Features::AVX512, "+avx512f+avx512bw+avx512cd+avx512dq+avx512vl"),
    (Features::ALL, "+avx512vbmi+avx512_vbmi2+avx512_vnni+avx512_vpopcntdq+avx512_bitalg+gfni"),
];

/// One instruction: as the selector meant it, as the listing shows it, and as it is encoded.
struct Sample {
    meant: String,
    listed: String,
    bytes: Vec<u8>,
}

/// A row, by its address.
pub(super) type RowId = usize;

pub(super) fn row_id<T>(row: &'static T) -> RowId {
    std::ptr::from_ref(row).addr()
}

#[test]
fn every_row_is_encoded_and_listed_as_binutils_has_it() {
    let (binutils, mut reached, mut processor) = (Binutils::find(), FxHashSet::default(), String::new());
    for (features, extensions) in LEVELS {
        let isa = X86 { features };
        let mut instructions = kernels::instructions(isa, &mut reached);
        instructions.extend(shuffles::tests::instructions(isa, &mut reached));
        let samples: Vec<Sample> = branches().chain(samples(isa, instructions)).collect();
        // Told the processor, `as` refuses whatever lies beyond it.
        processor += extensions;
        binutils.iter().for_each(|binutils| compare(binutils, &processor, &samples));
    }
    let tables = table::TABLES.iter().map(|rows| rows.iter().map(row_id).collect::<Vec<_>>());
    let others = [memory::ROWS.iter().map(row_id).collect(), shuffles::tests::rows()];
    for (table, rows) in tables.chain(others).enumerate() {
        let missed: Vec<usize> = (0..rows.len()).filter(|&row| !reached.contains(&rows[row])).collect();
        assert!(missed.is_empty(), "nothing selects the rows {missed:?} of table {table}");
    }
}

fn samples(isa: X86, instructions: Vec<Instruction>) -> impl Iterator<Item = Sample> {
    let is_real = |instruction: &Instruction| {
        !instruction.is_terminator() && instruction.mnemonic != Mnemonic::ARGUMENTS
    };
    let distinct: FxHashSet<Instruction> =
        instructions.into_iter().filter(is_real).map(|found| spellings::with_low_registers(&found)).collect();
    let forms = distinct.iter().flat_map(|instruction| spellings::of(isa, instruction));
    let by_text: BTreeMap<String, Instruction> =
        forms.map(|form| (spellings::text(isa, &form), form)).collect();
    let mut formatter = listing::formatter();
    by_text.into_iter().map(move |(meant, form)| {
        let (translated, mut encoder) = (encode::translate(isa, &form).unwrap(), Encoder::new(64));
        encoder.encode(&translated, 0).unwrap_or_else(|error| panic!("{meant}: {error}"));
        let (bytes, listed) = (encoder.take_buffer(), listing::text(&mut formatter, &translated));
        for &extension in Decoder::new(64, &bytes, DecoderOptions::NONE).decode().cpuid_features() {
            let is_allowed = Features::including(extension).is_some_and(|needs| isa.has(needs));
            assert!(is_allowed, "{meant} needs {extension:?}, which {isa:?} lacks");
        }
        Sample { meant, listed, bytes }
    })
}

/// Each branch, near and far, to the instruction after it. They come first, so that addresses agree.
fn branches() -> impl Iterator<Item = Sample> {
    let conditions = CONDITIONS.iter().map(|row| (Some(row.0), row.1)).chain([(None, "mp")]);
    conditions.flat_map(|(condition, suffix)| {
        [(false, "", 1), (true, "{disp32} ", 4)].map(|(is_far, prefix, field)| {
            let bytes = [Branch { condition, target: 0, is_far }.opcode(), vec![0; field]].concat();
            let meant = format!("{prefix}j{suffix} .+{}", bytes.len());
            Sample { listed: meant.clone(), meant, bytes }
        })
    })
}

/// An instruction may have several encodings, so it is their disassembly that has to agree.
fn compare(binutils: &Binutils, processor: &str, samples: &[Sample]) {
    let disassemble = |line: fn(&Sample) -> String| binutils.round_trip(processor, samples.iter().map(line));
    let encoded = disassemble(|sample| format!(".byte {:?}", sample.bytes).replace(['[', ']'], ""));
    for others in [disassemble(|sample| sample.meant.clone()), disassemble(|sample| sample.listed.clone())] {
        let differences: Vec<String> = (samples.iter().zip(encoded.iter().zip(&others)))
            .filter(|(_, (ours, theirs))| ours != theirs)
            .map(|(Sample { meant, listed, .. }, (ours, theirs))| {
                format!("`{meant}`, listed as `{listed}`, is encoded as `{ours}` and not `{theirs}`")
            })
            .collect();
        assert!(differences.is_empty(), "on {processor}:\n{}", differences.join("\n"));
        assert_eq!([encoded.len(), others.len()], [samples.len(); 2]);
    }
}
