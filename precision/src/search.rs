//! Tries plans against the full analysis, until one keeps the promises and no cheaper one is in sight.

use nc_analysis::errors::Report;
use nc_dialects::{
    Arith, ArithShape, Diagnostic, Fate, Function, Kind, Op, Provision, Scalar, Value, Verdict, Wish,
};

use crate::budget::{Goal, goals};
use crate::graph::{Graph, root};
use crate::model::Model;
use crate::plan::{self, Choice, Manner, Plan};
use crate::prices::{Prices, runs_in_lanes};
use crate::retype::{Retyped, retype};
use crate::scales::{self, Scales};
use crate::{Compiler, Palette, Refusal, Request, Tuned, decisions, probe, untouched};

/// How many plans are solved for, and how often the formats of one may grow.
const ROUNDS: usize = 6;
const GROWTHS: usize = 4;

/// A plan that is estimated to take more of the untuned time than this might really be slower.
const WORTHWHILE: f64 = 0.88;

/// With no budget, 32 bits serve if this many of them come after the point.
const USUAL_FRACTION: i64 = 8;

/// `kernel` comes from the front end, with its constants traced and its wishes marked.
pub fn tune(kernel: &Function, request: Request, compiler: &dyn Compiler) -> Result<Tuned, Refusal> {
    let untuned = compiler.analyse(kernel)?;
    let goals = goals(&kernel.signature, &untuned, request);
    if request.palette != Palette::Fixed && request.weight.is_none() && !kernel.signature.has_promise() {
        return Err(Refusal::NoGoal(Box::new(untuned)));
    }
    let kept = untuned.outputs.iter().zip(&goals).filter(|(_, goal)| matches!(goal, Goal::Untouched));
    let kept =
        untouched::behind(kernel, kept.map(|(output, _)| kernel[kernel.body].parameters[output.parameter]));
    let graph = Graph::new(kernel, &kept)?;
    let counts_errors = goals.iter().any(|goal| goal.counts_errors());
    let scales = Scales::new(&graph, &untuned, counts_errors);
    let choices =
        (0..graph.groups.len()).map(|group| plan::choices(&graph, &scales, group, request.palette)).collect();
    let search =
        Search { graph: &graph, scales, choices, goals, counts_errors, palette: request.palette, compiler };
    if request.palette == Palette::Fixed {
        search.demand_formats(&untuned)?;
    }
    let Trial { kernel, report, plan, .. } =
        if counts_errors { search.within_budget()? } else { search.by_ranges()? };
    Ok(Tuned { decisions: decisions::of(&graph, &search.scales, &plan, &untuned), kernel, report, untuned })
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    scales: Scales,
    choices: Vec<Vec<Choice>>,
    goals: Vec<Goal>,
    counts_errors: bool,
    palette: Palette,
    compiler: &'a dyn Compiler,
}

struct Trial {
    kernel: Function,
    report: Report,
    plan: Plan,
    /// A value that its format may not hold.
    misfit: Option<Value>,
}

impl Search<'_> {
    fn plan_by(&self, pick: impl Fn(&Choice) -> bool) -> Plan {
        Plan(
            self.choices
                .iter()
                .map(|all| *all.iter().find(|choice| pick(choice)).unwrap_or(&all[0]))
                .collect(),
        )
    }

    fn by_ranges(&self) -> Result<Trial, Refusal> {
        let is_usual = |choice: &Choice| match self.palette {
            Palette::Fixed => choice.scalar.bits() == 32 && choice.scalar.fraction() >= USUAL_FRACTION,
            Palette::Float | Palette::Mixed => choice.manner == Manner::AsWritten,
        };
        let trial = self.try_plan(&self.plan_by(is_usual))?;
        let Some(value) = trial.misfit else { return Ok(trial) };
        let span = trial.kernel.producer(value).map_or(trial.kernel.span, |data| data.span);
        let error =
            Diagnostic::new(format!("cannot prove that this fits `{}`", trial.kernel.ty(value).scalar));
        Err(vec![
            error
                .label(span, "it may overflow")
                .help("state its range, as in `let x: f32 in -1.0..=1.0`, or give it a wider format"),
        ]
        .into())
    }

    fn within_budget(&self) -> Result<Trial, Refusal> {
        let verdicts = self.compiler.verdicts(self.graph.function)?;
        let sensitivities = probe::measure(self.graph, &self.scales, &self.goals);
        let mut prices = Prices::new(self.graph, &self.scales, self.compiler.target(), &verdicts);
        let model = sensitivities
            .map(|all| Model::new(self.graph, &self.scales, &self.choices, &mut prices, &self.goals, &all));
        let mut best = None;
        if let Some(model) = &model {
            best = self.solve(model, |_| true)?;
            let is_slow = |found: &Option<(Trial, f64)>| {
                found.as_ref().is_none_or(|(trial, _)| self.loses_lanes(trial, &verdicts))
            };
            if self.palette == Palette::Mixed && is_slow(&best) {
                best = self.solve(model, |choice| choice.scalar.is_float())?;
            }
            best.take_if(|(trial, _)| self.palette != Palette::Fixed && self.loses_lanes(trial, &verdicts));
        }
        let is_worthwhile = |score: f64| {
            self.palette == Palette::Fixed
                || score < WORTHWHILE && model.as_ref().is_some_and(Model::has_work)
        };
        if let Some((trial, _)) = best.take_if(|&mut (_, score)| is_worthwhile(score)) {
            return Ok(trial);
        }
        let written = self.try_plan(&self.plan_by(|choice| choice.manner == Manner::AsWritten))?;
        if self.is_acceptable(&written) {
            return Ok(written);
        } else if let Some((trial, _)) = best {
            return Ok(trial);
        }
        let widest = self.try_plan(&self.plan_by(|_| true))?;
        if self.is_acceptable(&widest) {
            Ok(widest)
        } else {
            Err(Refusal::OutOfReach(Box::new(widest.report)))
        }
    }

    /// The best plan that passes, with its estimated time and weighted errors.
    fn solve(
        &self,
        model: &Model,
        allows: impl Fn(Choice) -> bool + Copy,
    ) -> Result<Option<(Trial, f64)>, Refusal> {
        let (mut room, mut best, mut tried) = (vec![1.0; self.goals.len()], None::<(Trial, f64)>, Vec::new());
        let mut has_failed = false;
        for _ in 0..ROUNDS {
            let Some(plan) = model.solve(&room, allows).filter(|plan| !tried.contains(plan)) else { break };
            let (estimate, trial) = (model.estimate(&plan), self.try_plan(&plan)?);
            tried.push(plan);
            let is_acceptable = self.is_acceptable(&trial);
            let mut score = estimate.cost;
            for (position, (goal, output)) in self.goals.iter().zip(&trial.report.outputs).enumerate() {
                let (load, estimated) = (goal.load(output), estimate.loads[position].max(1e-9));
                // The estimate is taken to be off by the same factor for the next plan.
                let factor =
                    if load.is_finite() { (estimated / load).clamp(1e-3, 8.0) } else { estimated / 16.0 };
                room[position] = match goal {
                    Goal::Within(_) if output.is_within == Some(false) => (0.9 * factor).min(0.9 * estimated),
                    Goal::Within(_) if !is_acceptable => room[position].min(estimated / 2.0),
                    Goal::Within(_) => (0.95 * factor).max(room[position]),
                    _ => factor,
                };
                score += if let Goal::Weighted(_) = goal { load } else { 0.0 };
            }
            if is_acceptable && best.as_ref().is_none_or(|&(_, known)| score < known) {
                best = Some((trial, score));
            }
            has_failed |= !is_acceptable;
            if has_failed && best.is_some() {
                break;
            }
        }
        Ok(best)
    }

    fn is_acceptable(&self, trial: &Trial) -> bool {
        let mut outputs = self.goals.iter().zip(&trial.report.outputs);
        trial.misfit.is_none()
            && outputs.all(|(goal, output)| {
                output.is_within != Some(false) && (output.absolute.is_some() || !goal.counts_errors())
            })
    }

    /// Whether a loop that ran in lanes no longer does, which the prices do not foresee.
    fn loses_lanes(&self, trial: &Trial, before: &[Verdict]) -> bool {
        let had_lanes = |after: &Verdict| {
            before.iter().any(|verdict| verdict.span == after.span && runs_in_lanes(&verdict.fate))
        };
        let is_lost =
            |after: &Verdict| matches!(after.fate, Fate::Scalar(_)) && !after.is_spare && had_lanes(after);
        self.compiler.verdicts(&trial.kernel).map_or(true, |after| after.iter().any(is_lost))
    }

    /// Writes a plan out and analyses it. The formats that its errors have outgrown get more bits before the point.
    fn try_plan(&self, plan: &Plan) -> Result<Trial, Refusal> {
        let mut scales = self.scales.clone();
        for growths in 1.. {
            let plan = plan.placed(self.graph, &scales);
            let Retyped { mut kernel, groups } = retype(self.graph, &scales, &plan, self.compiler);
            let report = self.compiler.analyse(&kernel)?;
            let mut misfits = misfits(&kernel, &report, self.counts_errors);
            misfits.retain(|(value, _)| groups.contains_key(value));
            let mut has_grown = false;
            for &(value, size) in
                misfits.iter().filter(|&&(_, size)| growths < GROWTHS && scales::whole_bits(size).is_some())
            {
                let group = groups[&value];
                has_grown |= size > scales.held[group] && self.graph.groups[group].wish.is_none();
                scales.held[group] = scales.held[group].max(size);
            }
            if !has_grown {
                drop_saturation(&mut kernel, &report);
                return Ok(Trial { misfit: misfits.first().map(|&(value, _)| value), kernel, report, plan });
            }
            scales.share(self.graph, self.counts_errors);
        }
        unreachable!("the last round grows nothing")
    }

    /// Refuses what has no range. An op with no fixed-point form stays a float only if a parameter does too.
    fn demand_formats(&self, untuned: &Report) -> Result<(), Refusal> {
        let (graph, function) = (self.graph, self.graph.function);
        let is_left =
            |group: &usize| graph.groups[*group].wish.is_none() && !self.choices[*group][0].scalar.is_fixed();
        let is_float = |group: usize| {
            !graph.groups[group].parameters.is_empty() && self.choices[group][0].scalar.is_float()
        };
        let has_floats = (0..graph.groups.len()).any(|group| {
            is_float(group) && graph.groups[group].wish.is_some_and(|wish| wish != Wish::Retype)
        });
        for group in (0..graph.groups.len()).filter(is_left) {
            let own = &graph.groups[group];
            let error = match plan::unfit_op(graph, group) {
                Some(_) if has_floats => continue,
                Some((op, arith)) => {
                    Diagnostic::new(format!("`{}` has no fixed-point form here", arith.name()))
                        .label(function[op].span, "this needs floating point")
                        .help("give its result to a `#[keep]` variable, or use `--tune-precision mixed`")
                }
                None if self.scales.whole_bits[group].is_some() => continue,
                None => {
                    let name = own
                        .parameters
                        .first()
                        .map(|&position| format!("`{}`", function.signature.parameters[position].name));
                    let obstacle =
                        untuned.outputs.iter().find_map(|output| output.obstacle.as_ref()?.help.clone());
                    Diagnostic::new(format!(
                        "{} has no range that a fixed-point format could hold",
                        name.as_deref().unwrap_or("this value")
                    ))
                    .label(own.span, "")
                    .help(
                        obstacle
                            .unwrap_or_else(|| "state its range, as in `let x: f32 in -1.0..=1.0`".into()),
                    )
                }
            };
            return Err(vec![error].into());
        }
        Ok(())
    }
}

fn fits(scalar: Scalar, [low, high]: [f64; 2]) -> bool {
    let (lowest, highest) = scalar.integer_range();
    let [lowest, highest] = [lowest, highest].map(|steps| scalar.to_float(scalar.wrap(steps)));
    lowest <= low && high <= highest && (high < highest || scalar.bits() < 64)
}

/// The fixed-point values that may be out of range where that matters, with their sizes.
fn misfits(kernel: &Function, report: &Report, counts_errors: bool) -> Vec<(Value, f64)> {
    let is_inside = |&value: &Value| {
        let (scalar, bits) = (kernel.ty(value).scalar, kernel.uniform_constant(value));
        let (lowest, highest) = scalar.integer_range();
        bits.is_some_and(|bits| (lowest + 1..highest).contains(&scalar.to_integer(bits)))
    };
    let hands_on = |value: Value, user: Op| {
        let data = &kernel[user];
        let own = kernel.ty(value).scalar.fixed();
        match data.kind {
            Kind::Arith(op) if op.shape() == ArithShape::Compare => data.operands.iter().any(is_inside),
            // What has saturated has to stay at the end of the next format too.
            Kind::Arith(Arith::Cast) => {
                kernel.ty(data.results[0]).scalar.fixed().zip(own).is_some_and(|(to, from)| {
                    to.whole() < from.whole()
                        || to.whole() == from.whole() && to.fraction() <= from.fraction()
                })
            }
            Kind::Arith(op) => matches!(op, Arith::Abs | Arith::Neg | Arith::Select | Arith::Fence),
            Kind::Control(_) => true,
            _ => kernel
                .indexed_access(user)
                .is_some_and(|(view, _)| !kernel[kernel.body].parameters.contains(&root(kernel, view))),
        }
    };
    let is_misfit = |&(&(value, user), &range): &(&(Value, Option<Op>), &[f64; 2])| {
        let scalar = kernel.ty(value).scalar;
        scalar.is_fixed() && !fits(scalar, range) && user.map_or(counts_errors, |user| !hands_on(value, user))
    };
    report.values.iter().filter(is_misfit).map(|(&(value, _), [low, high])| (value, high.max(-low))).collect()
}

/// Lets each op wrap that is proved to stay in range, as that takes fewer instructions.
fn drop_saturation(kernel: &mut Function, report: &Report) {
    for op in kernel.ops_within(kernel.body) {
        let Some(&result) = kernel[op].results.first() else { continue };
        let scalar = kernel.ty(result).scalar;
        let is_checked = kernel[op].kind == Arith::Abs.into();
        let is_in_range =
            report.values.get(&(result, None)).is_some_and(|&range| scalar.is_fixed() && fits(scalar, range));
        if matches!(kernel[op].kind, Kind::Arith(_)) && is_in_range && !is_checked {
            kernel[op].model = kernel[op].model.with(Provision::Wraps);
        }
    }
}
