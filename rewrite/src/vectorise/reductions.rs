//! Recognises the carried values whose updates may happen in any order, so that each lane can keep a
//! partial result of its own.

use nc_dialects::{
    Arith, Builder, Control, FpModel, Function, Kind, Memory, Obstacle, Op, Provision, Region, Span, Value,
};
use rustc_hash::FxHashSet;

use super::scans::{Join, Scan, Scans};
use super::verdicts::quoted_variable;

#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// Joins two partial results.
    pub combine: Arith,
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
    let mut chain = Chain { function, name, partials: FxHashSet::default(), reduction: None, ordered: None };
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
                    self.update(op, Arith::Add)?;
                }
                (Kind::Arith(combine), [true, false] | [false, true]) => self.update(op, *combine)?,
                (Kind::Memory(Memory::Store), _) if let Some(op) = self.ordered => {
                    return Err(self.keeps_order(op));
                }
                _ => return Err(self.needs_previous(op)),
            }
            self.partials.insert(data.results[0]);
        }
        Ok(())
    }

    fn update(&mut self, op: Op, combine: Arith) -> Result<(), Obstacle> {
        let data = &self.function[op];
        let scalar = self.function.ty(data.results[0]).scalar;
        let first = self.reduction.get_or_insert(Reduction {
            combine,
            model: data.model,
            span: data.span,
            updates: 0,
        });
        first.updates += 1;
        if combine.identity(scalar).is_none() || first.combine != combine {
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
        let repeatable = match self.combine {
            Arith::Add => builder.uniform_constant(initial) == Some(0),
            combine => matches!(combine, Arith::Min | Arith::Max | Arith::And | Arith::Or),
        };
        match self.combine.identity(scalar) {
            Some(identity) if !repeatable => builder.bits(scalar, identity),
            _ => initial,
        }
    }

    /// Joins the upper half of the lanes to the lower, until only `lanes` are left.
    pub fn halve(self, builder: &mut Builder, partials: Value, lanes: u32) -> Value {
        let outer = std::mem::replace(&mut builder.model, self.model);
        let halved = Join::Op(self.combine).halve(builder, partials, lanes);
        builder.model = outer;
        halved
    }

    /// The loop's result, from the lanes' partial ones.
    pub fn finish(self, builder: &mut Builder, partials: Value, initial: Value) -> Value {
        if builder.ty(partials).is_vector()
            && self.model.may_reorder()
            && matches!(self.combine, Arith::Add | Arith::Mul)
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
        let joined = builder.arith(self.combine, &operands);
        builder.model = outer;
        joined
    }
}
