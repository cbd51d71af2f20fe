//! Cuts a loop into its first iterations, its interior and its last. In the interior the clamps and the tests of
//! the index all go one way, so its accesses are contiguous and need no masks. The edges stay as they were written.

mod interior;
mod wanted;

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Builder, Change, Control, Demand, Fate, For, Function, Kind, Op, Rewrite, Rewriter, Target, Value,
    Verbatim, Verdict, rebuild,
};
use rustc_hash::FxHashMap;

use crate::emit::{emit, loop_like};
use crate::{bounds, dce, normalise, promote, unroll};
use interior::{Interior, Margin, Outcome};

/// A loop with more ops than this is not copied.
const MOST_OPS: usize = 600;

/// An edge under masks costs about as much as so many vectors of the interior.
const MASKED_EDGE: u32 = 2;

/// For what decides the addresses in a loop, and the lengths of the loops inside it.
pub fn cut_edges(function: &Function) -> Function {
    let plan = |facts: &Facts, op: Op| {
        let wanted = wanted::for_addresses(facts, op);
        Some(Cut { interior: Interior::of(facts, op, |value| wanted.contains(&value))?, granule: None })
    };
    match cut(function, plan) {
        Some(changed) => dce(&promote(&bounds(&unroll(&normalise(&bounds(&changed)))))),
        None => function.clone(),
    }
}

/// For the tests that would be masks, once it is settled which loops run in lanes.
pub fn cut_masks(function: &Function, target: &Target) -> Function {
    let plan = |facts: &Facts, op: Op| {
        let interior = Interior::of(facts, op, |_| true)?;
        let granule = wanted::granule(facts, op, target)?;
        Some(Cut { interior, granule: Some(granule) })
    };
    cut(function, plan).map_or_else(|| function.clone(), |changed| dce(&promote(&bounds(&changed))))
}

struct Cut {
    interior: Interior,
    /// If the edges run in lanes, how many iterations they take at a time.
    granule: Option<u32>,
}

/// `None` if no loop has a plan. Loops inside one that has are left alone.
fn cut(function: &Function, plan: impl Fn(&Facts, Op) -> Option<Cut>) -> Option<Function> {
    let facts = std::cell::LazyCell::new(|| Facts::new(function));
    let (mut cuts, mut pending) = (FxHashMap::default(), function[function.body].ops.clone());
    while let Some(op) = pending.pop() {
        let data = &function[op];
        let is_candidate = match data.kind {
            Kind::Control(Control::For(For { demand: Demand::Waived, .. })) => continue,
            Kind::Control(Control::For(For { exits_early: false, threads: None, .. })) => {
                function.integer(data.operands[2]) == Some(1)
                    && function.ops_in(&data.regions).nth(MOST_OPS).is_none()
                    && interior::may_have_one(function, op)
            }
            _ => false,
        };
        match is_candidate.then(|| plan(&facts, op)).flatten() {
            Some(cut) => _ = cuts.insert(op, cut),
            None if matches!(
                data.kind,
                Kind::Control(Control::For(For { demand: Demand::Lanes(_), .. }))
            ) => {}
            None => pending.extend(data.regions.iter().flat_map(|&region| &function[region].ops)),
        }
    }
    (!cuts.is_empty()).then(|| rebuild(function, &mut Cuts(cuts)))
}

struct Cuts(FxHashMap<Op, Cut>);

impl Rewrite for Cuts {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(cut) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let data = &rewriter.old[op];
        let operands = rewriter.get_all(&data.operands);
        let (start, end) = (operands[0], operands[1]);
        let [first, past] = cut.range(rewriter, [start, end]);
        let head = [start, rewriter.new.arith(Arith::Min, &[first, end])];
        let mut carried = cut.edge(rewriter, op, true, head, &operands[3..]);
        carried = loop_like(rewriter, op, [first, past], &carried, |rewriter, index, carried| {
            let mut arguments = [&[index], carried].concat();
            let parameters = &rewriter.old[data.regions[0]].parameters;
            rewriter.set(parameters[0], index);
            for (argument, parameter) in arguments.iter_mut().zip(parameters) {
                if let Some(Outcome::Follows(poly)) = cut.interior.outcomes.get(parameter) {
                    *argument = emit(rewriter, poly);
                }
            }
            rewriter.inline(data.regions[0], &arguments, &mut &cut.interior)
        });
        let tail = [rewriter.new.arith(Arith::Max, &[first, past]), end];
        carried = cut.edge(rewriter, op, false, tail, &carried);
        rewriter.new.judge(Verdict::new(data.span, Fate::Rescheduled(vec![Change::Trimmed])));
        rewriter.set_all(&data.results, &carried);
    }
}

impl Rewrite for &Interior {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let result = rewriter.old[op].results.first().copied();
        let (result, value) = match result.and_then(|result| Some((result, self.outcomes.get(&result)?))) {
            Some((result, &Outcome::Truth(truth))) => (result, rewriter.new.boolean(truth)),
            Some((result, &Outcome::Operand(operand))) => (result, rewriter.get(operand)),
            Some((_, Outcome::Follows(_))) | None => return rewriter.copy(op, self),
        };
        rewriter.set(result, value);
    }
}

impl Cut {
    /// That of the interior, which may be empty.
    fn range(&self, rewriter: &mut Rewriter, [start, end]: [Value; 2]) -> [Value; 2] {
        let (mut first, mut past) = (start, end);
        for Margin { step, rest, .. } in &self.interior.margins {
            let (rest, builder) = (emit(rewriter, rest), &mut rewriter.new);
            let steps = builder.arith_with(Arith::Shr, rest, step.unsigned_abs().ilog2().into());
            if *step > 0 {
                let least = builder.arith(Arith::Neg, &[steps]);
                first = builder.arith(Arith::Max, &[first, least]);
            } else {
                let beyond = builder.arith_with(Arith::Add, steps, 1);
                past = builder.arith(Arith::Min, &[past, beyond]);
            }
        }
        let (Some(granule), builder) = (self.granule, &mut rewriter.new) else { return [first, past] };
        let head = builder.arith(Arith::Sub, &[first, start]);
        let head = builder.arith_with(Arith::Add, head, i64::from(granule) - 1);
        let head = builder.arith_with(Arith::And, head, -i64::from(granule));
        let first = builder.arith(Arith::Add, &[start, head]);
        let length = builder.arith(Arith::Sub, &[past, first]);
        let is_short = builder.arith_with(Arith::Lt, length, (MASKED_EDGE * granule).into());
        let beyond = builder.arith(Arith::Max, &[first, end]);
        [builder.select(is_short, beyond, first), past]
    }

    fn edge(
        &self,
        rewriter: &mut Rewriter,
        op: Op,
        is_head: bool,
        [first, mut past]: [Value; 2],
        carried: &[Value],
    ) -> Vec<Value> {
        let margins = || self.interior.margins.iter().filter(|margin| (margin.step > 0) == is_head);
        if margins().next().is_none() && (self.granule.is_none() || !is_head) {
            return carried.to_vec();
        }
        // This changes no bound, but shows the cost model that the edge is short.
        let widest = margins().try_fold(0, |widest, margin| Some(margin.width?.max(widest)));
        if let Some(widest) = widest.filter(|_| self.granule.is_none()) {
            past = at_most(&mut rewriter.new, [first, past], widest);
        }
        let Kind::Control(Control::For(form)) = rewriter.old[op].kind else { unreachable!("it is a `for`") };
        let region = rewriter.old[op].regions[0];
        let results = loop_like(rewriter, op, [first, past], carried, |rewriter, index, carried| {
            rewriter.inline(region, &[&[index], carried].concat(), &mut Verbatim)
        });
        if !matches!(form.demand, Demand::Lanes(_)) {
            rewriter.new.mark_last_loop(Demand::Waived);
        }
        results
    }
}

/// The end of a range that is cut to so many iterations.
fn at_most(builder: &mut Builder, [first, past]: [Value; 2], count: i64) -> Value {
    let length = builder.arith(Arith::Sub, &[past, first]);
    let length = builder.arith_with(Arith::Min, length, count);
    builder.arith(Arith::Add, &[first, length])
}
