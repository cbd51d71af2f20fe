//! Joins the blocks of functions into an image. dynasmrt resolves the branches between them.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use nc_dialects::machine::Architecture;
use nc_dialects::{Diagnostic, Function};

use super::blocks::{Branch, Test, lay_out};
use super::conditions::Condition;
use super::expand::Reference;
use super::form::Assembler;
use super::{Neon, frame};
use crate::image::Pool;
use crate::threads::named_workers;
use crate::{Fixup, IMAGE_ALIGNMENT, Image, Symbol, describe};

/// A word of these is an instruction that will always be undefined.
const UNDEFINED: u8 = 0;

pub(crate) fn assemble(functions: &[&Function]) -> Result<Image, Diagnostic> {
    let mut image = Image { architecture: Architecture::Aarch64, ..Image::default() };
    let (mut assembler, mut pool) = (Assembler::new(0), Pool::default());
    for &function in functions {
        let mut workers = Vec::new();
        for worker in named_workers(function, &function.signature.name) {
            let symbol = append(&mut assembler, &mut image, &mut pool, &worker, &[])?;
            workers.push(symbol.offset);
            image.locals.push(symbol);
        }
        let symbol = append(&mut assembler, &mut image, &mut pool, function, &workers)?;
        image.kernels.push(symbol);
    }
    image.code = assembler
        .finalize()
        .map_err(|error| Diagnostic::new(format!("a branch cannot be encoded: {error}")))?;
    Ok(image)
}

/// Appends a function whose workers start at these offsets.
fn append(
    assembler: &mut Assembler,
    image: &mut Image,
    pool: &mut Pool,
    function: &Function,
    workers: &[usize],
) -> Result<Symbol, Diagnostic> {
    assembler.align(IMAGE_ALIGNMENT, UNDEFINED);
    let (start, blocks) = (assembler.offset().0, lay_out(function)?);
    let labels: Vec<_> = blocks.iter().map(|_| assembler.new_dynamic_label()).collect();
    let mut starts = Vec::new();
    for ((block, &label), source) in blocks.iter().zip(&labels).zip(&function.layout.blocks) {
        (0..block.padding).for_each(|_| dynasm!(assembler; .arch aarch64; nop));
        assembler.dynamic_label(label);
        for steps in block.steps.chunk_by(|(op, _), (next, _)| op == next) {
            starts.push((steps[0].0, assembler.offset().0));
            for (_, step) in steps {
                if let Some(Reference { base, offset, kind }) = step.reference {
                    let target = pool.target(image, function, workers, base, offset);
                    image.fixups.push(Fixup { offset: assembler.offset().0, kind, target });
                }
                step.filled.encode(assembler);
            }
        }
        let terminator = function[source.region]
            .ops
            .last()
            .filter(|&&op| function.instruction(op).successors().next().is_some());
        starts.extend(terminator.map(|&op| (op, assembler.offset().0)));
        block.branches.iter().for_each(|branch| encode_branch(assembler, branch, labels[branch.target]));
    }
    Ok(describe::symbol::<Neon>(function, start..assembler.offset().0, &starts, frame::steps))
}

fn encode_branch(assembler: &mut Assembler, branch: &Branch, target: DynamicLabel) {
    match branch.test {
        None => dynasm!(assembler; .arch aarch64; b =>target),
        Some(test) if branch.is_far => {
            let next = assembler.new_dynamic_label();
            encode_test(assembler, test.opposite(), next);
            dynasm!(assembler; .arch aarch64; b =>target; =>next);
        }
        Some(test) => encode_test(assembler, test, target),
    }
}

#[allow(clippy::useless_conversion)]
fn encode_test(assembler: &mut Assembler, test: Test, target: DynamicLabel) {
    macro_rules! branch {
        ($($instruction:tt)*) => { dynasm!(assembler; .arch aarch64; $($instruction)* =>target) };
    }
    match test {
        Test::Flags(Condition::Equal) => branch!(b.eq),
        Test::Flags(Condition::NotEqual) => branch!(b.ne),
        Test::Flags(Condition::HigherOrSame) => branch!(b.hs),
        Test::Flags(Condition::Lower) => branch!(b.lo),
        Test::Flags(Condition::Minus) => branch!(b.mi),
        Test::Flags(Condition::Plus) => branch!(b.pl),
        Test::Flags(Condition::Higher) => branch!(b.hi),
        Test::Flags(Condition::LowerOrSame) => branch!(b.ls),
        Test::Flags(Condition::GreaterOrEqual) => branch!(b.ge),
        Test::Flags(Condition::Less) => branch!(b.lt),
        Test::Flags(Condition::Greater) => branch!(b.gt),
        Test::Flags(Condition::LessOrEqual) => branch!(b.le),
        Test::Register { register, bit, is_zero } => {
            let number = register.number().expect("the function is allocated");
            match (bit, is_zero, register.bytes) {
                (Some(bit), true, _) => branch!(tbz X(number), bit,),
                (Some(bit), false, _) => branch!(tbnz X(number), bit,),
                (None, true, 8) => branch!(cbz X(number),),
                (None, true, _) => branch!(cbz W(number),),
                (None, false, 8) => branch!(cbnz X(number),),
                (None, false, _) => branch!(cbnz W(number),),
            }
        }
    }
}
