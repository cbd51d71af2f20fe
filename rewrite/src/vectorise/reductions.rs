//! Recognises the carried values whose updates may happen in any order, so that each lane can keep a
//! partial result of its own.

use nc_analysis::choice;
use nc_dialects::{
    Arith, Builder, Control, FpModel, Function, Kind, Memory, Obstacle, Op, Provision, Region, Span, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scans::{Join, Scan, Scans};
use super::verdicts::quoted_variable;

#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// Joins two partial results.
    pub join: Join,
    pub model: FpModel,
    /// That of its first update.
    pub span: Span,
    /// How many ops update it in each iteration.
    pub updates: u32,
}

/// What the `count` values that a `For` op carries are. `ops` are all those in its body.
pub fn all(
    function: &Function,
    op: Op,
    ops: &[Op],
    count: usize,
) -> Result<(Vec<Reduction>, Scans), Obstacle> {
    let mut reductions = Vec::new();
    for position in 0..count {
        match recognise(function, op, ops, position) {
            Ok(reduction) => reductions.push(reduction),
            Err(obstacle) => {
                let is_innermost = !ops.iter().any(|&inner| function[inner].kind.is_loop());
                let scans = is_innermost.then(|| Scan::all(function, op, position)).flatten();
                return Ok((reductions, scans.ok_or(obstacle)?));
            }
        }
    }
    Ok((reductions, Scans::default()))
}

/// The reduction that a `For` op carries at `position`. `ops` are all those in its body.
pub fn recognise(function: &Function, op: Op, ops: &[Op], position: usize) -> Result<Reduction, Obstacle> {
    let region = &function[function[op].regions[0]];
    let name = quoted_variable(function, region.yields[position]);
    let (partials, tests) = Default::default();
    let mut chain = Chain { function, name, partials, tests, reduction: None, ordered: None };
    chain.partials.insert(region.parameters[1 + position]);
    chain.follow(function[op].regions[0])?;
    let returns_home =
        region.yields.iter().enumerate().all(|(k, value)| chain.partials.contains(value) == (k == position));
    let culprit =
        ops.iter().copied().find(|&inner| function[inner].results.contains(&region.yields[position]));
    let found = chain.reduction.filter(|_| returns_home);
    let found = found.ok_or_else(|| chain.needs_previous(culprit.unwrap_or(op)))?;
    // This comes last, since its advice would be wrong for a value that is no reduction at all.
    chain.ordered.map_or(Ok(found), |op| Err(chain.keeps_order(op)))
}

/// The values that a carried one passes through in an iteration.
struct Chain<'f> {
    function: &'f Function,
    /// What messages call it.
    name: String,
    partials: FxHashSet<Value>,
    /// Each comparison of a term with a partial result, and those two.
    tests: FxHashMap<Value, [Value; 2]>,
    reduction: Option<Reduction>,
    /// The first op that lanes would reorder, although it must stay in order.
    ordered: Option<Op>,
}

impl Chain<'_> {
    fn needs_previous(&self, op: Op) -> Obstacle {
        Obstacle::at(
            self.function,
            op,
            format!("each iteration needs the value of {} from the one before", self.name),
        )
    }

    fn keeps_order(&self, op: Op) -> Obstacle {
        let remedy = match self.function[op].kind {
            Kind::Arith(Arith::Fence) => "their parentheses are protected",
            _ if self.function[op].model.has(Provision::Compensated) => {
                "one of their terms is later taken away again, as in a compensated sum, which no model reorders"
            }
            _ => "`sum`, `prod` or the `fast` model would free them",
        };
        let reason = format!("the floating-point updates of {} must keep their written order", self.name);
        Obstacle::at(self.function, op, format!("{reason}; {remedy}"))
    }

    fn is_needed_in(&self, looped: Op) -> bool {
        let function = self.function;
        let regions = |op: Op| function[op].regions.iter().flat_map(|&region| &function[region].yields);
        let within = function.ops_in(&function[looped].regions).chain([looped]);
        within
            .flat_map(|op| function[op].operands.iter().chain(regions(op)))
            .any(|value| self.partials.contains(value))
    }

    fn follow(&mut self, region: Region) -> Result<(), Obstacle> {
        let function = self.function;
        for &op in &function[region].ops {
            let data = &function[op];
            let uses: Vec<bool> = data.operands.iter().map(|value| self.partials.contains(value)).collect();
            match (&data.kind, &uses[..]) {
                _ if self.is_pick(op) => {}
                (Kind::Arith(Arith::Lt | Arith::Le), &[is_first, is_second]) if is_first != is_second => {
                    let [term, partial] = [is_first, is_second].map(|side| data.operands[usize::from(side)]);
                    if !self.may_pick_any_equal(op, term) {
                        return Err(self.needs_previous(op));
                    }
                    self.update(op, Join::Pick(if is_first { Arith::Max } else { Arith::Min }))?;
                    self.tests.insert(data.results[0], [term, partial]);
                }
                (Kind::Control(Control::If), [false]) => {
                    data.regions.iter().try_for_each(|&branch| self.follow(branch))?;
                    for (position, &result) in data.results.iter().enumerate() {
                        let [first, second] = [0, 1].map(|side| {
                            self.partials.contains(&function[data.regions[side]].yields[position])
                        });
                        if first != second {
                            return Err(self.needs_previous(op));
                        }
                        self.partials.extend(first.then_some(result));
                    }
                    continue;
                }
                (kind, _) if kind.is_loop() && self.is_needed_in(op) => return Err(self.needs_previous(op)),
                // It sees the partial result of its lane.
                (kind, _) if kind.is_watch() || !uses.contains(&true) => continue,
                (Kind::Arith(Arith::Select), [false, true, true]) => {}
                (Kind::Arith(Arith::Fence), _) => self.ordered = self.ordered.or(Some(op)),
                (Kind::Arith(Arith::Sub), [true, false])
                | (Kind::Arith(Arith::Fma), [false, false, true]) => {
                    self.update(op, Join::Op(Arith::Add))?;
                }
                (Kind::Arith(combine), [true, false] | [false, true]) => {
                    self.update(op, Join::Op(*combine))?
                }
                (Kind::Memory(Memory::Store), _) if let Some(op) = self.ordered => {
                    return Err(self.keeps_order(op));
                }
                _ => return Err(self.needs_previous(op)),
            }
            self.partials.insert(data.results[0]);
        }
        Ok(())
    }

    /// Whether an op only takes a term in place of the partial result that it has beaten.
    fn is_pick(&self, op: Op) -> bool {
        let (function, &[result]) = (self.function, &self.function[op].results[..]) else { return false };
        function[op].regions.iter().all(|&branch| function[branch].ops.is_empty())
            && choice(function, result).is_some_and(|(test, arms)| self.tests.get(&test) == Some(&arms))
    }

    /// Floats that compare equal differ only as zeros of either sign, and an `abs` has one sign.
    fn may_pick_any_equal(&self, test: Op, term: Value) -> bool {
        let (function, data) = (self.function, &self.function[test]);
        let is_exact = data.kind == Arith::Lt.into()
            && function.operands_of(term, Arith::Abs).is_some()
            && !function.signature.ftz;
        function.ty(term).scalar.is_float()
            && function.watching.is_none()
            && !function.is_strict(data)
            && (is_exact || data.model.may_reorder())
    }

    fn update(&mut self, op: Op, join: Join) -> Result<(), Obstacle> {
        let (data, combine) = (&self.function[op], join.op());
        let scalar = self.function.ty(data.operands[0]).scalar;
        let first =
            self.reduction.get_or_insert(Reduction { join, model: data.model, span: data.span, updates: 0 });
        first.updates += 1;
        if combine.identity(scalar).is_none() || first.join != join {
            return Err(self.needs_previous(op));
        }
        if scalar.is_float() && matches!(combine, Arith::Add | Arith::Mul) && !data.model.may_reorder() {
            self.ordered.get_or_insert(op);
        }
        Ok(())
    }
}

impl Reduction {
    /// What every lane starts from. That is the loop's own initial value where repeating it does no harm.
    pub fn seed(self, builder: &mut Builder, initial: Value) -> Value {
        let scalar = builder.ty(initial).scalar;
        let repeatable = match self.join.op() {
            Arith::Add => builder.uniform_constant(initial) == Some(0),
            combine => matches!(combine, Arith::Min | Arith::Max | Arith::And | Arith::Or),
        };
        match self.join.op().identity(scalar) {
            Some(identity) if !repeatable => builder.bits(scalar, identity),
            _ => initial,
        }
    }

    /// Joins the upper half of the lanes to the lower, until only `lanes` are left.
    pub fn halve(self, builder: &mut Builder, partials: Value, lanes: u32) -> Value {
        let outer = std::mem::replace(&mut builder.model, self.model);
        let halved = self.join.halve(builder, partials, lanes);
        builder.model = outer;
        halved
    }

    /// The loop's result, from the lanes' partial ones.
    pub fn finish(self, builder: &mut Builder, partials: Value, initial: Value) -> Value {
        if builder.ty(partials).is_vector()
            && self.model.may_reorder()
            && matches!(self.join, Join::Op(Arith::Add | Arith::Mul) | Join::Pick(_))
        {
            let outer = (builder.span, builder.model);
            (builder.span, builder.model) = (self.span, self.model);
            builder.remark("kept a partial result in each lane", Provision::Reorder);
            (builder.span, builder.model) = outer;
        }
        let total = self.halve(builder, partials, 1);
        if self.seed(builder, initial) == initial { total } else { self.join(builder, [initial, total]) }
    }

    pub fn join(self, builder: &mut Builder, operands: [Value; 2]) -> Value {
        let outer = std::mem::replace(&mut builder.model, self.model);
        let joined = self.join.apply(builder, operands[0], operands[1]);
        builder.model = outer;
        joined
    }
}
