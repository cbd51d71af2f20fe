//! The function that runs one chunk, and the values that it takes from its kernel.

use std::collections::BTreeSet;

use nc_dialects::{Arith, Definition, Effect, Function, Memory, Op, Rewriter, Scalar, Type, Value, Verbatim};
use rustc_hash::FxHashSet;

use super::{FIELD_BYTES, at, finish, worker};

/// What the region of a `Parallel` uses and does not define.
pub(super) struct Captures<'f> {
    kernel: &'f Function,
    parallel: Op,
    /// The pure ops, in order. Each chunk does them again, so that selection still sees constants and splats.
    repeated: Vec<Op>,
    /// The other values, each with its offset in the context.
    passed: Vec<(Value, u32)>,
    bytes: u32,
}

impl<'f> Captures<'f> {
    pub fn of(kernel: &'f Function, parallel: Op) -> Captures<'f> {
        let (mut pending, mut inside) = (Vec::new(), FxHashSet::<Value>::default());
        inside.extend(&kernel[kernel[parallel].regions[0]].parameters);
        for data in kernel.ops_in(&kernel[parallel].regions).map(|op| &kernel[op]) {
            let regions = || data.regions.iter().map(|&region| &kernel[region]);
            inside.extend(data.results.iter().chain(regions().flat_map(|region| &region.parameters)));
            pending.extend(data.operands.iter().chain(regions().flat_map(|region| &region.yields)));
        }
        let pure_op = |value: Value| match kernel.definition(value) {
            Definition::Result(op, _) if kernel.effect_of(&kernel[op]) == Effect::None => Some(op),
            Definition::Result(..) | Definition::Parameter(..) => None,
        };
        let mut outside = BTreeSet::new();
        while let Some(value) = pending.pop() {
            if !inside.contains(&value) && outside.insert(value) {
                pending.extend(pure_op(value).iter().flat_map(|&op| &kernel[op].operands));
            }
        }
        let mut captures =
            Captures { kernel, parallel, repeated: Vec::new(), passed: Vec::new(), bytes: FIELD_BYTES };
        for value in outside {
            match pure_op(value) {
                Some(op) => captures.repeated.push(op),
                None => {
                    let bytes = in_memory(kernel.ty(value)).bytes();
                    let offset = captures.bytes.next_multiple_of(bytes);
                    captures.passed.push((value, offset));
                    captures.bytes = offset + bytes;
                }
            }
        }
        captures
    }

    /// Makes a context in the kernel, with the values that are passed, and gives its address.
    pub fn pack(&self, rewriter: &mut Rewriter) -> Value {
        let context = rewriter.new.value(Memory::Stack(self.bytes), &[], Type::I64);
        for &(old, offset) in &self.passed {
            let (mut value, ty, builder) = (rewriter.get(old), self.kernel.ty(old), &mut rewriter.new);
            if ty.scalar == Scalar::Bool {
                let [one, zero] = [1, 0].map(|number| builder.int(in_memory(ty), number));
                value = builder.select(value, one, zero);
            }
            builder.statement(Memory::Write(at(offset)), &[value, context]);
        }
        context
    }

    /// `(context, first, past) -> status`
    pub fn function(&self, name: String) -> Function {
        let data = &self.kernel[self.parallel];
        let builder = worker(self.kernel, name, &["context", "first", "past"], data.span);
        let (arguments, mut rewriter) = (builder.arguments(), Rewriter::new(self.kernel, builder));
        for &(old, offset) in &self.passed {
            let (ty, builder) = (self.kernel.ty(old), &mut rewriter.new);
            let mut value = builder.value(Memory::Read(at(offset)), &arguments[..1], in_memory(ty));
            if ty.scalar == Scalar::Bool {
                value = builder.arith_with(Arith::Ne, value, 0);
            }
            rewriter.set(old, value);
        }
        for &op in &self.repeated {
            rewriter.locate(op);
            rewriter.copy(op, &mut Verbatim);
        }
        rewriter.inline(data.regions[0], &arguments[1..], &mut Verbatim);
        rewriter.locate(self.parallel);
        finish(rewriter.new)
    }
}

fn in_memory(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.of(Scalar::U8) } else { ty }
}
