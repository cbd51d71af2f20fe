//! The search for one formula: identities, then series, then branches, then a hunt for inputs that it has made worse.

use egg::{Id, Language};
use nc_dialects::Arith;

use crate::graph::{Explorer, Probes};
use crate::points::{Point, Sampler, Spread};
use crate::pool::{Pool, does_harm};
use crate::series::{Expander, Place};
use crate::source::Formula;
use crate::table::Table;
use crate::term::Terms;
use crate::truth::{Sample, real_values};
use crate::{Refusal, regimes};

const TRAINING_POINTS: [(Spread, usize); 2] = [(Spread::Floats, 224), (Spread::Ordinary, 224)];
const FEWEST_POINTS: usize = 48;
const HOSTILE_POINTS: usize = 8192;
/// How many e-graphs are grown, each from the best forms so far.
const ROUNDS: usize = 4;
const SEEDS: usize = 5;
const TAME_PROBES: usize = 6;
const HARD_PROBES: usize = 16;
/// The bits of error from which a point needs more work.
const BAD: f32 = 3.0;
/// How often the branches are chosen again, with points at which the last choice did harm.
const REPAIRS: usize = 8;
const MOST_FORMS: usize = 6;

/// Forms that do better than the formula at the training points, and no harm at others. The best is first.
pub fn search(formula: &mut Formula) -> Result<Vec<Id>, Refusal> {
    let mut sampler = Sampler::new(&formula.terms, formula.root, &formula.domain, 1);
    let mut sample = Sample::default();
    TRAINING_POINTS.iter().for_each(|&(spread, count)| sample.extend(formula, &mut sampler, spread, count));
    if sample.points.len() < FEWEST_POINTS {
        return Err(Refusal::FewPoints);
    }
    let tame = sampler.draw(&formula.terms, Spread::Tame, TAME_PROBES);
    let hostile = Table::new(sampler.draw(&formula.terms, Spread::Hostile, HOSTILE_POINTS));
    let pool = Pool::new(&formula.terms, formula.root, sample);
    let mut search = Search { formula, pool, hostile };
    search.apply_identities(tame);
    search.expand_in_series();
    Ok(search.choose())
}

struct Search<'f> {
    formula: &'f mut Formula,
    pool: Pool,
    hostile: Table,
}

impl Search<'_> {
    fn apply_identities(&mut self, tame: Vec<Point>) {
        let mut explorer = Explorer::new(&mut self.formula.terms);
        let mut probes = Probes { tame, hard: Vec::new() };
        let mut last = f32::INFINITY;
        for round in 0..ROUNDS {
            let floor = self.pool.floor();
            let standing = self.pool.best().total() + floor.iter().sum::<f32>();
            let is_settled = self.pool.best().costs.iter().all(|&cost| cost < BAD);
            if round > 1 && (is_settled || standing > 0.99 * last) {
                break;
            }
            last = standing;
            probes.hard = self.worst_points(&floor, HARD_PROBES / 2, round);
            probes.hard.extend(self.worst_points(&self.pool.best().costs, HARD_PROBES / 2, round + ROUNDS));
            let mut seeds = vec![self.formula.root];
            seeds.extend(self.pool.cover(SEEDS).iter().map(|form| form.term));
            let Formula { terms, domain, .. } = self.formula;
            let forms = explorer.explore(terms, domain, &seeds, &probes);
            self.pool.add(terms, forms);
        }
    }

    /// Some of the points with bad costs, or if there are few of those, with the highest.
    fn worst_points(&self, costs: &[f32], count: usize, seed: usize) -> Vec<Point> {
        let mut rows: Vec<usize> = (0..costs.len()).collect();
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut rows);
        rows.sort_by(|&a, &b| costs[b].min(BAD).total_cmp(&costs[a].min(BAD)));
        rows.iter().take(count).map(|&row| self.pool.table.points[row].clone()).collect()
    }

    /// Puts series in place of the parts of the best forms that are still inaccurate.
    fn expand_in_series(&mut self) {
        let (root, costs) = (self.formula.root, &self.pool.best().costs);
        if costs.iter().all(|&cost| cost < BAD) {
            return;
        }
        let mut probes = Table::new(self.worst_points(costs, 2 * HARD_PROBES, 0));
        let terms = &mut self.formula.terms;
        let mut targets = vec![(root, root)];
        for form in [root, self.pool.best().term] {
            let mut parts = terms.parts(form);
            parts.retain(|&part| {
                probes.column(terms, part).iter().any(|&at| terms.format.bits(at) > 2.0 * BAD)
            });
            targets.extend(parts.into_iter().take(4).map(|part| (form, part)));
        }
        let order = if terms.variables(root).len() == 1 { 18 } else { 6 };
        for pivot in pivots(terms, root) {
            for place in [Place::Zero, Place::Infinity, Place::MinusInfinity] {
                let mut expander = Expander::new(terms, pivot, place, order);
                let series: Vec<Vec<Id>> = targets.iter().map(|&(_, part)| expander.forms(part)).collect();
                for (&(form, part), series) in targets.iter().zip(series) {
                    let forms: Vec<Id> =
                        series.into_iter().map(|new| terms.substitute(form, part, new)).collect();
                    self.pool.add(terms, forms);
                }
            }
        }
    }

    fn choose(&mut self) -> Vec<Id> {
        let kept = self.pool.cover(24).into_iter().chain(self.pool.candidates.iter().take(16));
        let mut plain: Vec<Id> = kept.map(|form| form.term).collect();
        plain.extend(
            self.pool
                .candidates
                .iter()
                .filter(|form| self.is_specialist(&form.costs))
                .take(64)
                .map(|form| form.term),
        );
        let mut harmed: Vec<(Point, f64)> = Vec::new();
        for _ in 0..REPAIRS {
            self.pool.add_points(&self.formula.terms, harmed.into_iter(), plain.clone());
            self.add_branches();
            harmed = self.harmed_by(self.pool.best().term);
            if harmed.is_empty() {
                break;
            }
            let step = harmed.len().div_ceil(12);
            let (points, guesses): (Vec<Point>, Vec<f64>) = harmed.into_iter().step_by(step).unzip();
            let values = real_values(self.formula, &points).into_iter().zip(guesses);
            harmed = points.into_iter().zip(values.map(|(real, guess)| real.unwrap_or(guess))).collect();
        }
        let ranked = self.pool.candidates.iter().map(|form| form.term);
        let better: Vec<Id> = ranked.take_while(|&form| form != self.formula.root).take(48).collect();
        let safe: Vec<Id> = better.into_iter().filter(|&form| self.harmed_by(form).is_empty()).collect();
        // A bound is easier to prove of a form that has no branch.
        let (straight, branching): (Vec<Id>, Vec<Id>) =
            safe.iter().skip(1).partition(|form| plain.contains(form));
        safe.into_iter().take(1).chain(straight).chain(branching).take(MOST_FORMS).collect()
    }

    /// Whether a form with these costs is good at some points at which the best one is not.
    fn is_specialist(&self, costs: &[f32]) -> bool {
        costs
            .iter()
            .zip(&self.pool.best().costs)
            .filter(|&(&own, &best)| own < BAD && best > own + BAD)
            .count()
            > 1
    }

    /// Adds branches between the forms, and then between those.
    fn add_branches(&mut self) {
        let (terms, root) = (&mut self.formula.terms, self.formula.root);
        for _ in 0..2 {
            let best = self.pool.best().term;
            let mut keys = pivots(terms, root);
            keys.extend(terms.variables(root));
            for form in [root, best] {
                let is_number =
                    |part: &Id| terms[*part].op().is_some_and(|op| !matches!(op, Arith::Lt | Arith::Le));
                keys.extend(terms.parts(form).into_iter().filter(is_number).take(12));
            }
            keys.extend(keys.clone().into_iter().map(|key| terms.apply(Arith::Abs, &[key])));
            keys.sort_unstable();
            keys.dedup();
            let mut forms: Vec<Id> =
                keys.iter().filter_map(|&key| regimes::split(terms, &mut self.pool, key)).collect();
            let spares: Vec<Id> = self.pool.cover(3).iter().map(|form| form.term).chain([root]).collect();
            for form in self.pool.candidates.iter().take(3).map(|form| form.term).chain(spares.clone()) {
                forms.extend(spares.iter().map(|&spare| regimes::guarded(terms, form, spare)));
            }
            self.pool.add(terms, forms);
        }
    }

    /// The hostile points at which a form does harm, with the original's value there.
    fn harmed_by(&mut self, form: Id) -> Vec<(Point, f64)> {
        let terms = &self.formula.terms;
        let [old, new] = [self.formula.root, form].map(|term| self.hostile.column(terms, term));
        let rows = (0..old.len()).filter(|&row| does_harm(terms.format, old[row], new[row].value));
        rows.map(|row| (self.hostile.points[row].clone(), old[row].value)).collect()
    }
}

/// The terms to expand in: the first few variables, and operands of math functions that have several.
fn pivots(terms: &Terms, root: Id) -> Vec<Id> {
    let calls = terms.parts(root).into_iter().filter(|&part| terms[part].op().is_some_and(Arith::is_math));
    let operands = calls.map(|call| terms[call].children()[0]).filter(|&id| terms.variables(id).len() > 1);
    terms.variables(root).into_iter().take(4).chain(operands.take(3)).collect()
}
