//! Finds the iterations of a loop that are far enough from its ends for some of its ops to have known outcomes.

use nc_analysis::{Facts, Interval, Poly, choice};
use nc_dialects::{Arith, Control, Function, Kind, Op, Type, Value};
use rustc_hash::FxHashMap;

/// An edge of up to so many iterations is short, whatever the length of the loop.
const SHORT_EDGE: i128 = 64;

/// The strides of the windows that have edges. With a longer one, the loop steps over blocks.
const STEPS: [u64; 3] = [1, 2, 4];

pub struct Interior {
    pub margins: Vec<Margin>,
    pub outcomes: FxHashMap<Value, Outcome>,
}

/// `step * index + rest` is not negative in the interior.
pub struct Margin {
    pub step: i64,
    pub rest: Poly,
    /// The most iterations that this leaves out, if they are few.
    pub width: Option<i64>,
}

pub enum Outcome {
    Truth(bool),
    Operand(Value),
    /// Of a carried value, which an earlier iteration has computed from its index.
    Follows(Poly),
}

/// A test that needs no facts.
pub fn may_have_one(function: &Function, looped: Op) -> bool {
    let data = &function[looped];
    data.results.iter().any(|&result| function.ty(result) == Type::I64)
        || function.ops_in(&data.regions).any(|op| decision(function, op).is_some())
}

/// The op, if it compares indices or picks one.
fn decision(function: &Function, op: Op) -> Option<Arith> {
    use Arith::{Abs, Eq, Le, Lt, Max, Min, Ne};
    let Kind::Arith(arith @ (Lt | Le | Eq | Ne | Min | Max | Abs)) = function[op].kind else { return None };
    (function.ty(function[op].operands[0]) == Type::I64).then_some(arith)
}

impl Interior {
    /// `None` if no wanted value of the `For` is known in one.
    pub fn of(facts: &Facts, looped: Op, is_wanted: impl Fn(Value) -> bool) -> Option<Interior> {
        let (function, data) = (facts.function(), &facts.function()[looped]);
        let ends = [0, 1].map(|position| facts.exact(data.operands[position], looped));
        ends.iter().all(|end| facts.is_within(end, Interval::MODEST, looped)).then_some(())?;
        let mut survey = Survey {
            facts,
            looped,
            index: function[data.regions[0]].parameters[0],
            ends,
            polys: FxHashMap::default(),
            found: Interior { margins: Vec::new(), outcomes: FxHashMap::default() },
        };
        survey.trailing_indices(&is_wanted);
        for op in function.ops_in(&data.regions) {
            function[op].results.iter().filter(|&&result| is_wanted(result)).for_each(|&result| {
                survey.value(op, result);
            });
        }
        (!survey.found.outcomes.is_empty()).then_some(survey.found)
    }
}

struct Survey<'a> {
    facts: &'a Facts<'a>,
    looped: Op,
    index: Value,
    ends: [Poly; 2],
    /// What some symbols equal in the interior.
    polys: FxHashMap<Value, Poly>,
    found: Interior,
}

impl Survey<'_> {
    /// The carried values that lag behind the index, as `last` does after `last = i`.
    fn trailing_indices(&mut self, is_wanted: impl Fn(Value) -> bool) {
        let (facts, function) = (self.facts, self.facts.function());
        let body = &function[function[self.looped].regions[0]];
        let earlier = Poly::symbol(self.index) - 1;
        for depth in 1..body.parameters.len() as i128 {
            let lagged = |(&present, &next): (&Value, &Value)| {
                let is_open = function.ty(present) == Type::I64 && !self.polys.contains_key(&present);
                let next = self.settled(facts.poly(Some(next).filter(|_| is_open && is_wanted(present))?))?;
                let is_known = |symbol| symbol == self.index || !facts.nesting().defines(self.looped, symbol);
                let poly = next.substitute(self.index, &earlier).filter(|_| next.symbols().all(is_known))?;
                let most = poly.substitute(self.index, &self.ends[1])?;
                let least = poly.substitute(self.index, &self.ends[0])?;
                let is_exact = next.split(self.index).0.is_constant()
                    && [least, most].iter().all(|end| facts.is_within(end, Interval::MODEST, self.looped));
                is_exact.then_some((present, poly))
            };
            let found: Vec<_> = body.parameters[1..].iter().zip(&body.yields).filter_map(lagged).collect();
            if found.is_empty() {
                return;
            }
            let rest = -self.ends[0].clone() - depth;
            self.found.margins.push(Margin { step: 1, rest, width: Some(depth as i64) });
            for (present, poly) in found {
                self.polys.insert(present, poly.clone());
                self.found.outcomes.insert(present, Outcome::Follows(poly));
            }
        }
    }

    fn value(&mut self, op: Op, result: Value) -> Option<()> {
        let function = self.facts.function();
        if let Some((condition, sides)) = choice(function, result) {
            let &Outcome::Truth(truth) = self.found.outcomes.get(&condition)? else { return None };
            let side = Some(sides[usize::from(!truth)]).filter(|&side| function.ty(side) == Type::I64)?;
            let poly = self.exact(side, op)?;
            return self.polys.insert(result, poly).map(drop);
        }
        let (arith, operands) = (decision(function, op)?, &function[op].operands);
        let left = self.exact(operands[0], op)?;
        let right = operands.get(1).map_or(Some(Poly::default()), |&right| self.exact(right, op))?;
        let (above, below) = (&left - &right, &right - &left);
        let sides = match arith {
            Arith::Lt => [below - 1, above],
            Arith::Le => [below, above - 1],
            Arith::Eq | Arith::Ne => [below - 1, above - 1],
            _ => [below, above],
        };
        let (is_below, margin) = self.likelier(op, sides)?;
        let outcome = match arith {
            Arith::Lt | Arith::Le => Outcome::Truth(is_below),
            Arith::Eq | Arith::Ne => margin.width.map(|_| Outcome::Truth(arith == Arith::Ne))?,
            Arith::Abs if is_below => return None,
            _ => {
                let is_left = is_below == (arith == Arith::Min);
                self.polys.insert(result, if is_left { left } else { right });
                Outcome::Operand(operands[usize::from(!is_left)])
            }
        };
        self.found.outcomes.insert(result, outcome);
        self.add(margin);
        Some(())
    }

    /// Of margins that differ by a constant, only the widest counts.
    fn add(&mut self, margin: Margin) {
        let excess = |other: &Margin| {
            (other.step == margin.step).then(|| (&other.rest - &margin.rest).as_constant()).flatten()
        };
        if !self.found.margins.iter().any(|other| excess(other).is_some_and(|excess| excess <= 0)) {
            self.found.margins.retain(|other| excess(other).is_none());
            self.found.margins.push(margin);
        }
    }

    fn exact(&self, value: Value, at: Op) -> Option<Poly> {
        self.settled(self.facts.exact(value, at))
    }

    fn settled(&self, poly: Poly) -> Option<Poly> {
        let mut known = poly.symbols().filter_map(|symbol| Some((symbol, self.polys.get(&symbol)?)));
        known.try_fold(poly.clone(), |poly, (symbol, equal)| poly.substitute(symbol, equal))
    }

    /// Of two polynomials that move opposite ways: whether it is the first that is not negative in most iterations,
    /// and the margin for the one that is.
    fn likelier(&self, op: Op, sides: [Poly; 2]) -> Option<(bool, Margin)> {
        let is_near_the_end = self
            .long_lengths()
            .any(|length| !length.is_constant() && length.symbols().all(|symbol| sides[0].mentions(symbol)));
        let [first, second] = sides.map(|side| self.margin(op, side));
        let is_usual = |margin: &Margin| margin.width.is_some() || (margin.step < 0) == is_near_the_end;
        let options = [(true, first), (false, second)].into_iter();
        let usual = options.filter_map(|(is_first, margin)| Some((is_first, margin.filter(is_usual)?)));
        usual.min_by_key(|(_, margin)| margin.width.unwrap_or(i64::MAX))
    }

    /// The end of the loop, and the extents of the axes that it walks along.
    fn long_lengths(&self) -> impl Iterator<Item = Poly> {
        let (facts, function) = (self.facts, self.facts.function());
        let accesses =
            function.ops_in(&function[self.looped].regions).filter_map(|op| function.indexed_access(op));
        let axes = accesses.flat_map(|(view, indices)| indices.iter().zip(function.view(view).extents));
        let is_steady = |index: Value| {
            let poly = facts.poly(index);
            poly.symbols().all(|symbol| {
                symbol != self.index
                    && !(facts.nesting().defines(self.looped, symbol) && function.producer(symbol).is_some())
            })
        };
        let walked = axes.filter(move |&(&index, _)| !is_steady(index));
        walked.map(|(_, &extent)| facts.poly(extent)).chain([self.ends[1].clone()])
    }

    /// What keeps a polynomial from being negative at `op`, in any iteration of the loops in between.
    fn margin(&self, op: Op, mut least: Poly) -> Option<Margin> {
        let (facts, function) = (self.facts, self.facts.function());
        for inner in facts.nesting().enclosing(op).take_while(|&inner| inner != self.looped) {
            let data = &function[inner];
            let parameters = &function[data.regions[0]].parameters;
            let ranges: Vec<(Value, Option<Value>, Value)> = match data.kind {
                Kind::Control(Control::For(_)) => {
                    vec![(parameters[0], Some(data.operands[0]), data.operands[1])]
                }
                Kind::Control(Control::Reduce(_)) => {
                    parameters.iter().zip(&data.operands).map(|(&index, &end)| (index, None, end)).collect()
                }
                _ => Vec::new(),
            };
            for (index, start, end) in ranges {
                let worst = match least.split(index).0.as_constant()? {
                    0 => continue,
                    1.. => start.map_or(Some(Poly::default()), |start| self.exact(start, inner))?,
                    _ => self.exact(end, inner)? - 1,
                };
                least = least.substitute(index, &worst)?;
            }
        }
        let (step, rest) = least.split(self.index);
        let step = step.as_constant().filter(|step| STEPS.contains(&step.unsigned_abs()))?;
        let is_known = facts.nesting().is_invariant(self.looped, &rest)
            && facts.is_within(&rest, Interval::MODEST, self.looped);
        let outermost = if step > 0 { self.ends[0].clone() } else { self.ends[1].clone() - 1 };
        let shortfall = -least.substitute(self.index, &outermost).filter(|_| is_known)?;
        let width = Some(facts.poly_bounds(&shortfall, self.looped).high).filter(|&most| most <= SHORT_EDGE);
        Some(Margin { step, rest, width: width.map(|width| width.max(0) as i64) })
    }
}
