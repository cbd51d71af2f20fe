//! Replaces short loops of constant length by copies of their bodies, so that the loop around them
//! becomes innermost and can vectorise, and small scratch gets constant indices.
//!
//! A loop goes only together with every loop inside it. `plan` says which do.

mod networks;
mod plan;

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Control, Fate, For, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Value, Verdict,
    combine_by_halving, partial_sums, rebuild,
};
use rustc_hash::FxHashSet;

pub fn unroll(function: &Function) -> Function {
    let facts = Facts::new(function);
    let chosen = plan::choose(&facts);
    if chosen.is_empty() {
        return function.clone();
    }
    rebuild(function, &mut Unroller { facts: &facts, chosen })
}

/// The number of iterations along each axis of a `For` or `Reduce`, if that follows from the values
/// whose bits are `known`.
fn trip_counts(facts: &Facts, op: Op, known: impl Fn(Value) -> Option<u64>) -> Option<Vec<u64>> {
    let function = facts.function();
    let number = |value| Some(function.ty(value).scalar.to_integer(known(value)?));
    let operands = &function[op].operands;
    match function[op].kind {
        Kind::Control(Control::Reduce(_)) => {
            operands.iter().map(|&count| Some(number(count)?.max(0) as u64)).collect()
        }
        Kind::Control(Control::For(_)) => {
            let step = number(operands[2]).filter(|&step| step > 0)?;
            let length = number(operands[0]).zip(number(operands[1])).map(|(start, end)| end - start);
            let length = length.or_else(|| {
                let distance = facts.exact(operands[1], op) - &facts.exact(operands[0], op);
                distance.terms().try_fold(distance.constant_term(), |total, (monomial, factor)| {
                    let term =
                        monomial.symbols().try_fold(factor, |term, symbol| term.checked_mul(number(symbol)?));
                    total.checked_add(term?)
                })
            })?;
            Some(vec![u64::try_from(length.max(0)).ok()?.div_ceil(step as u64)])
        }
        _ => None,
    }
}

fn product(counts: &[u64]) -> u64 {
    counts.iter().fold(1, |product, &count| product.saturating_mul(count))
}

/// The indices of the term at this position in row-major order.
fn indices(counts: &[u64], mut position: u64) -> Vec<u64> {
    let mut indices = vec![0; counts.len()];
    for (index, count) in indices.iter_mut().zip(counts).rev() {
        (*index, position) = (position % count, position / count);
    }
    indices
}

struct Unroller<'a> {
    facts: &'a Facts<'a>,
    chosen: FxHashSet<Op>,
}

impl Rewrite for Unroller<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let known = |value| rewriter.new.uniform_constant(rewriter.get(value));
        let counts = self.chosen.contains(&op).then(|| trip_counts(self.facts, op, known)).flatten();
        if let Some(counts) = &counts {
            rewriter.new.judge(Verdict::new(data.span, Fate::Unrolled(product(counts))));
        }
        let results = match (&data.kind, counts) {
            (Kind::Control(Control::For(form)), Some(counts)) => {
                self.iterations(rewriter, op, *form, counts[0])
            }
            (Kind::Control(Control::Reduce(combine)), Some(counts)) => {
                self.terms(rewriter, op, *combine, &counts)
            }
            (Kind::Control(Control::While), _) if self.chosen.contains(&op) => self.rounds(rewriter, op),
            _ => return rewriter.copy(op, self),
        };
        rewriter.set_all(&data.results, &results);
    }
}

impl Unroller<'_> {
    fn iterations(&mut self, rewriter: &mut Rewriter, op: Op, form: For, count: u64) -> Vec<Value> {
        let data = &rewriter.old[op];
        let operands = rewriter.get_all(&data.operands);
        let (mut index, step, mut carried) = (operands[0], operands[2], operands[3..].to_vec());
        let mut has_exited = rewriter.new.boolean(false);
        for _ in 0..count {
            let arguments = [&[index], &carried[..]].concat();
            carried = match rewriter.new.integer(has_exited) {
                Some(0) => rewriter.inline(data.regions[0], &arguments, self),
                Some(_) => break,
                None => self.unless(rewriter, has_exited, op, &arguments),
            };
            if form.exits_early {
                has_exited = carried.pop().expect("the body yields whether it exits");
            }
            index = rewriter.new.arith(Arith::Add, &[index, step]);
        }
        carried
    }

    fn rounds(&mut self, rewriter: &mut Rewriter, op: Op) -> Vec<Value> {
        let data = &rewriter.old[op];
        let (mut carried, mut count) = (rewriter.get_all(&data.operands), 0);
        loop {
            carried = rewriter.inline(data.regions[0], &carried, self);
            if rewriter.new.integer(carried.remove(0)).expect("the trial has found each test constant") == 0 {
                rewriter.new.judge(Verdict::new(data.span, Fate::Unrolled(count)));
                return carried;
            }
            (carried, count) = (rewriter.inline(data.regions[1], &carried, self), count + 1);
        }
    }

    /// One iteration of a loop that may already have exited.
    fn unless(
        &mut self,
        rewriter: &mut Rewriter,
        has_exited: Value,
        op: Op,
        arguments: &[Value],
    ) -> Vec<Value> {
        let unchanged = [&arguments[1..], &[rewriter.new.boolean(true)]].concat();
        rewriter.new.open(RegionRole::Once, &[]);
        let skipped = rewriter.new.close(&unchanged);
        rewriter.new.open(RegionRole::Once, &[]);
        let next = rewriter.inline(rewriter.old[op].regions[0], arguments, self);
        let (ran, types) = (rewriter.new.close(&next), rewriter.new.types(&next));
        rewriter.new.push_with_regions(Control::If, &[has_exited], &[skipped, ran], &types)
    }

    /// The totals of a `Reduce`, in the order that defines them.
    fn terms(&mut self, rewriter: &mut Rewriter, op: Op, combine: Arith, counts: &[u64]) -> Vec<Value> {
        let data = &rewriter.old[op];
        let types = rewriter.old.types(&data.results);
        let mut partials = vec![Vec::new(); types.len()];
        for position in 0..product(counts) {
            let arguments: Vec<Value> =
                indices(counts, position).into_iter().map(|index| rewriter.new.index(index as i64)).collect();
            let terms = rewriter.inline(data.regions[0], &arguments, self);
            for ((partials, term), ty) in partials.iter_mut().zip(terms).zip(&types) {
                match partials.get_mut(position as usize % partial_sums(ty.scalar)) {
                    Some(partial) => *partial = rewriter.new.arith(combine, &[*partial, term]),
                    None => partials.push(term),
                }
            }
        }
        let total = |(partials, ty)| {
            combine_by_halving(partials, |lower, upper| rewriter.new.arith(combine, &[lower, upper]))
                .unwrap_or_else(|| rewriter.new.float(ty, if combine == Arith::Mul { 1.0 } else { 0.0 }))
        };
        partials.into_iter().zip(types).map(total).collect()
    }
}
