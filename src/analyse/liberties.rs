//! Runs the passes to see which kinds of rewrite they make, as those are what a bound has to cover.

use std::collections::BTreeSet;

use nc_analysis::errors::Liberties;
use nc_dialects::{
    Arith, Diagnostic, Fate, Function, Kind, Memory, Mode, Module, Op, Provision, Span, Target,
};

use crate::pipeline::{self, DEMANDS, Pass};

/// How the remarks start that do no more than change an order, or what a bound always allows for. A remark that is not
/// listed here makes the bound allow for every identity.
const PLAIN: &[&str] = &[
    "regrouped the",
    "kept a partial",
    "gave up the fixed order",
    "adds the terms",
    "added up the terms",
    "summed a running total",
    "let `min` or `max`",
    "took `min` or `max`",
    "ignored the sign of a zero",
    "used a math function",
    "used the symmetry",
];

/// The last pass that may change a value.
const LAST: &str = "fuse";

/// Those that `passes` take with a kernel on any level of a target, or that a whole compilation would if they stop early.
pub fn taken(kernel: &Function, passes: &[Pass], target: &Target) -> Result<Liberties, Vec<Diagnostic>> {
    if takes_none(kernel) {
        return Ok(Liberties::NONE);
    }
    let passes = if passes.iter().any(|pass| pass.name == LAST) { passes } else { pipeline::PASSES };
    let needed = passes.split_inclusive(|pass| pass.name == LAST).next().unwrap_or_default();
    let needed: Vec<Pass> = needed.iter().copied().filter(|pass| pass.name != DEMANDS.name).collect();
    let (mut liberties, mut fused) = (Liberties::NONE, None::<BTreeSet<Span>>);
    for level in nc_backend::levels(target) {
        let mut module = Module { kernels: vec![kernel.clone()] };
        pipeline::run(&mut module, &needed, &level, false, |_, _, _| {})?;
        for remark in &module.kernels[0].remarks {
            let is_plain = PLAIN.iter().any(|start| remark.rewrite.starts_with(start));
            match remark.provision {
                Provision::Fuse => liberties.fuses = true,
                Provision::Double => {}
                Provision::LooseDivision | Provision::LooseRoot if !remark.rewrite.starts_with("merged") => {
                    liberties.loosens_quotients = true;
                }
                Provision::Reorder if remark.rewrite.starts_with("solved") => liberties.solves = true,
                Provision::Reorder if is_plain => liberties.reorders = true,
                _ => liberties.factors |= !is_plain,
            }
        }
        let here = unrounded_products(kernel, &module.kernels[0]);
        fused = Some(fused.map_or_else(|| here.clone(), |before| &before & &here));
    }
    liberties.fused = fused.filter(|_| !liberties.reorders && !liberties.factors).unwrap_or_default();
    Ok(liberties)
}

/// Whether the models of a kernel leave no pass a choice of values.
pub fn takes_none(kernel: &Function) -> bool {
    let is_fixed = |op: Op| {
        kernel[op].model.permissions().without(Provision::Double).without(Provision::Wraps)
            == Default::default()
    };
    kernel.ops_in(&[kernel.body]).all(is_fixed)
}

/// The products of which no rounded copy is left. Packing and sharing merge spans, so unless no product at all is
/// left, they tell only in a kernel with neither loops nor memory to work on.
fn unrounded_products(source: &Function, compiled: &Function) -> BTreeSet<Span> {
    let spans = |function: &Function, wanted: Arith| -> BTreeSet<Span> {
        let is_wanted = |&op: &Op| {
            function[op].kind == wanted.into() && function.ty(function[op].results[0]).scalar.is_float()
        };
        function.ops_in(&[function.body]).filter(is_wanted).map(|op| function[op].span).collect()
    };
    let (left, fused) = (spans(compiled, Arith::Mul), spans(compiled, Arith::Fma));
    let is_plain = !compiled.verdicts.iter().any(|verdict| verdict.fate != Fate::Removed);
    let uses = source.use_counts();
    let product = |op: Op| {
        let data = &source[op];
        let gone = data
            .operands
            .iter()
            .filter(|&&value| uses[value] == 1)
            .filter_map(|&value| source.producer(value));
        let gone: Vec<Span> = gone
            .filter(|own| own.kind == Arith::Mul.into() && !left.contains(&own.span))
            .map(|own| own.span)
            .collect();
        let has_fused =
            matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub)) && fused.contains(&data.span);
        gone.first().copied().filter(|_| {
            has_fused && gone.len() == 1 && (is_plain || left.is_empty() && is_moving(source, op))
        })
    };
    source.ops_in(&[source.body]).filter_map(product).collect()
}

/// Whether the product in a sum has a factor from memory, so that no copy of it can have been folded instead.
fn is_moving(source: &Function, sum: Op) -> bool {
    let mut factors =
        source[sum].operands.iter().filter_map(|&value| source.operands_of(value, Arith::Mul)).flatten();
    factors.any(|&factor| {
        let view = source.operands_of(factor, Memory::Load).map(|operands| source.view(operands[0]).address);
        let position = view.and_then(|address| {
            source[source.body].parameters.iter().position(|&parameter| parameter == address)
        });
        position.is_some_and(|position| source.signature.parameters[position].mode == Mode::In)
    })
}
