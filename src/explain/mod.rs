//! What a compilation does to a kernel's values and loops, gathered while the real passes run.

mod render;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use nc_dialects::{
    ANY_LANE, Detail, Diagnostic, Dialect, Fate, Function, Kind, Memory, Module, OpData, Provision, Remark,
    Sources, Span, Target, Vector, Verdict,
};

use crate::pipeline::{self, DEMANDS, PASSES};

/// For one kernel on one target. `Display` gives what `nc explain` prints.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub kernel: String,
    pub target: Target,
    /// For a version from a tuning file: the least and greatest value of each size that it serves.
    pub tuned_for: Option<Vec<(String, [i64; 2])>>,
    /// Subnormal inputs and results become zero, which changes values without any rewrite.
    pub flushes: bool,
    /// The rewrites that may have changed a value, in the order of the source.
    pub rewrites: Vec<Remark>,
    /// In the order of the source. A loop that is compiled in several ways has a verdict for each.
    pub loops: Vec<Verdict>,
    pub shuffles: Shuffles,
    /// False under `--no-permute-opt`.
    pub optimises_permutes: bool,
    /// Why `#[must_vectorize]` or `#[no_alloc]` would stop a compilation.
    pub refusals: Vec<Diagnostic>,
    /// The files that the spans point into.
    pub sources: Sources,
}

/// How many permutes of one or two registers the code has, wherever they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shuffles {
    /// With `--no-permute-opt`.
    pub before: usize,
    pub after: usize,
}

/// Takes a kernel from the front end through every pass.
pub(crate) fn explain(
    kernel: &Function,
    target: &Target,
    sources: &Sources,
    optimises_permutes: bool,
) -> Result<Explanation, Vec<Diagnostic>> {
    let mut findings = Findings::default();
    findings.take_remarks(kernel, kernel);
    let mut module = Module { kernels: vec![kernel.clone()] };
    let (mut refusals, mut after) = (Vec::new(), 0);
    let passes = if optimises_permutes { PASSES } else { &pipeline::without_permute_optimisation(PASSES) };
    for pass in passes {
        let before = module.kernels[0].clone();
        match pipeline::run(&mut module, &[*pass], target, false, |_, _, _| {}) {
            Err(errors) if pass.name == DEMANDS.name => refusals = errors,
            result => result?,
        }
        if before.dialect == Dialect::Vector {
            after = shuffles(&before);
        }
        findings.take_remarks(&before, &module.kernels[0]);
        findings.verdicts.extend(module.kernels[0].verdicts.iter().cloned());
        findings.notes.extend(&module.kernels[0].notes);
    }
    findings.add_removed_loops(kernel);
    // The entry checks have loops of their own, which nobody wrote.
    findings.verdicts.retain(|verdict| verdict.span != kernel.span);
    let mut plain = Module { kernels: vec![kernel.clone()] };
    let mut passes = pipeline::without_permute_optimisation(pipeline::through(Dialect::Vector));
    passes.retain(|pass| pass.name != DEMANDS.name);
    pipeline::run(&mut plain, &passes, target, false, |_, _, _| {})?;
    Ok(Explanation {
        kernel: kernel.signature.written_name().into(),
        target: target.clone(),
        tuned_for: None,
        flushes: kernel.signature.ftz,
        rewrites: findings.rewrites(),
        loops: findings.loops(),
        shuffles: Shuffles { before: shuffles(&plain.kernels[0]), after },
        optimises_permutes,
        refusals,
        sources: sources.clone(),
    })
}

/// In vector IR that has been split. An interleaving access counts once for each register, and taking the low part of a register not at all.
fn shuffles(function: &Function) -> usize {
    let count = |data: &OpData| match &data.kind {
        Kind::Vector(Vector::Permute(indices)) => usize::from(
            indices.iter().zip(0..).any(|(&index, lane)| index != lane && index != ANY_LANE)
                || data.operands.len() > 1,
        ),
        Kind::Memory(Memory::ReadField(..)) => 1,
        Kind::Memory(Memory::WriteFields(_)) => data.operands.len() - 1,
        _ => 0,
    };
    function.ops_in(&[function.body]).map(|op| count(&function[op])).sum()
}

#[derive(Default)]
struct Findings {
    remarks: BTreeSet<Remark>,
    /// Those about code on which no result depended.
    idle: BTreeSet<Remark>,
    verdicts: BTreeSet<Verdict>,
    notes: BTreeSet<(Span, &'static str)>,
}

impl Findings {
    /// An op that is gone after a rewrite may live on in another, so only `before` can show that it was idle.
    fn take_remarks(&mut self, before: &Function, after: &Function) {
        let new: Vec<Remark> = after.remarks.difference(&self.remarks).cloned().collect();
        if new.is_empty() {
            return;
        }
        if before.dialect != Dialect::Machine {
            let (present, live) = (spans(before), spans(&nc_rewrite::dce(before)));
            let is_idle = |remark: &&Remark| present.contains(&remark.span) && !live.contains(&remark.span);
            self.idle.extend(new.iter().filter(is_idle).cloned());
        }
        self.remarks.extend(new);
    }

    /// `double` leaves a remark on each operator, and that on the outermost says it all.
    fn rewrites(&self) -> Vec<Remark> {
        let mut rewrites: Vec<Remark> = self.remarks.difference(&self.idle).cloned().collect();
        rewrites.sort_by_key(|Remark { span, .. }| (span.file, span.start, Reverse(span.end)));
        let mut covered = None;
        rewrites.retain(|remark| {
            let end = Some((remark.span.file, remark.span.end));
            if remark.provision != Provision::Double {
                return true;
            }
            let is_outermost = end > covered;
            covered = covered.max(end);
            is_outermost
        });
        rewrites
    }

    /// The verdicts, with the notes on each loop that runs in lanes.
    fn loops(&self) -> Vec<Verdict> {
        let mut loops: Vec<Verdict> = self.verdicts.iter().cloned().collect();
        loops =
            loops.chunk_by(|a, b| (a.span, a.is_spare) == (b.span, b.is_spare)).flat_map(telling).collect();
        for Verdict { span, fate, .. } in &mut loops {
            if let Fate::Vectorised(how) = fate {
                let notes = self.notes.range((*span, "")..).take_while(|(own, _)| own == span);
                how.details.extend(notes.map(|&(span, note)| (span, Detail::Integers(note))));
            }
        }
        loops
    }

    fn add_removed_loops(&mut self, source: &Function) {
        let judged: BTreeSet<Span> = self.verdicts.iter().map(|verdict| verdict.span).collect();
        let loops = source.ops_in(&[source.body]).filter(|&op| source[op].kind.is_loop());
        let removed = loops.map(|op| source[op].span).filter(|span| !judged.contains(span));
        self.verdicts.extend(removed.map(|span| Verdict::new(span, Fate::Removed)));
    }
}

/// Those of one loop's verdicts that tell users something. The loops over its blocks bear its span, and so do the
/// copies for the last few lanes of a loop around it.
fn telling(verdicts: &[Verdict]) -> Vec<Verdict> {
    let is_in_lanes = verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::InLanes { .. }));
    let is_rescheduled = verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::Rescheduled(_)));
    let mut kept: Vec<Verdict> = Vec::new();
    for verdict in verdicts {
        match (&verdict.fate, kept.last_mut().map(|last| &mut last.fate)) {
            (Fate::Outer, _) if is_in_lanes || is_rescheduled => {}
            (Fate::Scalar(_) | Fate::Packed { .. }, _) if is_in_lanes => {}
            (Fate::Rescheduled(more), Some(Fate::Rescheduled(changes))) => changes.extend(more),
            _ => kept.push(verdict.clone()),
        }
    }
    kept
}

fn spans(function: &Function) -> BTreeSet<Span> {
    function.ops_in(&[function.body]).map(|op| function[op].span).collect()
}
