//! Branches, and early exits as structured control flow.
//!
//! Mutable scalars live in *slots*, which hold SSA values. `break`, `continue` and `return` set flags that
//! are slots too. After a branch that may have left early, a *guard* opens: the first arm of an `if` on
//! [`LIVE`], which takes in all that follows, up to the end of the enclosing arm, loop body or function.

use nc_dialects::{Arith, Control, Diagnostic, Region, RegionRole, Scalar, Type, Value};

use super::arrays::SMALL;
use super::slice::Pick;
use super::template::Instance;
use super::value::{Data, DataType, Node, Numeric, Parts, Tree, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::Expr;
use crate::limits::CONTROL_NESTING;

/// The slot that is false once control has left early.
pub const LIVE: usize = 0;

#[derive(Default)]
pub struct Flow {
    pub slots: Vec<Value>,
    /// How many regions are open.
    pub regions: usize,
    /// The slots as they were before each open guard.
    guards: Vec<Vec<Value>>,
}

/// One side of a branch, lowered into a closed region.
struct Arm {
    region: Region,
    slots: Vec<Value>,
    value: Lowered<Val>,
    yields: Vec<Value>,
}

/// How one leaf of a branch's value gets out of its arms.
enum Exit {
    /// As this many results of the `if`.
    Yielded(DataType, usize),
    Ready(Data),
}

impl<'p> Lowering<'p> {
    pub(super) fn start_function(&mut self) {
        self.builder.model = self.options.default_model();
        self.walk.flow.slots = vec![self.builder.boolean(true)];
    }

    pub(super) fn open(&mut self, role: RegionRole, parameters: &[Type]) -> Vec<Value> {
        self.walk.flow.regions += 1;
        self.within(&CONTROL_NESTING, self.walk.flow.regions).ok();
        self.builder.open(role, parameters)
    }

    pub(super) fn close(&mut self, yields: &[Value]) -> Region {
        self.walk.flow.regions -= 1;
        self.walk.memory.forget();
        self.builder.close(yields)
    }

    pub(super) fn new_slot(&mut self, value: Value) -> usize {
        self.walk.slot_ranges.remove(&self.walk.flow.slots.len());
        self.walk.flow.slots.push(value);
        self.walk.flow.slots.len() - 1
    }

    pub(super) fn slot_values(&self, slots: &[usize]) -> Vec<Value> {
        slots.iter().map(|&slot| self.walk.flow.slots[slot]).collect()
    }

    pub(super) fn set_slots(&mut self, slots: &[usize], values: &[Value]) {
        slots.iter().zip(values).for_each(|(&slot, &value)| self.walk.flow.slots[slot] = value);
    }

    pub(super) fn set_flag(&mut self, slot: usize, value: bool) {
        self.walk.flow.slots[slot] = self.builder.boolean(value);
    }

    /// An `if` whose arms come from the compiler, and touch no slots.
    pub(super) fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = self.builder.integer(condition) {
            return arm(self, known != 0);
        }
        let regions = [true, false].map(|side| {
            self.open(RegionRole::Once, &[]);
            let yields = arm(self, side);
            self.close(&yields)
        });
        self.push_if(condition, regions, false)
    }

    /// Adds an `if`, or selects among its yields if its regions are empty or, with `speculate`, harmless.
    fn push_if(&mut self, condition: Value, regions: [Region; 2], speculate: bool) -> Vec<Value> {
        if regions
            .iter()
            .all(|&region| self.builder[region].ops.is_empty() || speculate && self.is_speculable(region))
        {
            let [first, second] = regions.map(|region| self.replay(region, &[], &mut Instance::default()));
            return first
                .into_iter()
                .zip(second)
                .map(|(first, second)| self.select_value(condition, first, second))
                .collect();
        }
        let types = self.builder.types(&self.builder[regions[0]].yields);
        self.builder.push_with_regions(Control::If, &[condition], &regions, &types)
    }

    /// A select, which on `bool` constants is plain logic.
    fn select_value(&mut self, condition: Value, first: Value, second: Value) -> Value {
        let [no, yes] = [false, true].map(|value| self.builder.boolean(value));
        if second == no {
            self.arith(Arith::And, condition, first)
        } else if first == yes {
            self.arith(Arith::Or, condition, second)
        } else if first == no {
            let opposite = self.not(condition);
            self.arith(Arith::And, opposite, second)
        } else {
            self.builder.select(condition, first, second)
        }
    }

    /// Lowers code after which control flows together again, and closes the guards that it opened.
    pub(super) fn guarded(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<Val>) -> Lowered<Val> {
        let outer = self.walk.flow.guards.len();
        let mut value = lower(self);
        for mut before in self.walk.flow.guards.split_off(outer).into_iter().rev() {
            let condition = before[LIVE];
            before[LIVE] = self.builder.boolean(false);
            let taken = self.end_arm(value, before);
            self.open(RegionRole::Once, &[]);
            let skipped = self.end_arm(Err(Stop::Diverged), self.walk.flow.slots.clone());
            value = self.merge(condition, [taken, skipped], None, false);
        }
        value
    }

    /// Goes on with the code after a branch or a loop, but only if control has not left.
    pub(super) fn resume(&mut self) {
        if self.builder.constant(self.walk.flow.slots[LIVE]).is_none() {
            self.walk.flow.guards.push(self.walk.flow.slots.clone());
            self.open(RegionRole::Once, &[]);
            self.set_flag(LIVE, true);
            self.exit_flags().into_iter().for_each(|flag| self.set_flag(flag, false));
        }
    }

    fn end_arm(&mut self, value: Lowered<Val>, before: Vec<Value>) -> Arm {
        let slots = std::mem::replace(&mut self.walk.flow.slots, before);
        Arm { region: self.close(&[]), slots, value, yields: Vec::new() }
    }

    /// Lowers `arm(true)` and `arm(false)`, or only one if the condition is a constant.
    /// `origins` are the expressions that give their values.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        origins: Option<[&Expr; 2]>,
        speculate: bool,
        mut arm: impl FnMut(&mut Self, bool) -> Lowered<Val>,
    ) -> Lowered<Val> {
        if let Some(known) = self.builder.integer(condition) {
            self.skip(|this| arm(this, known == 0));
            return arm(self, known != 0);
        }
        let arms = [true, false].map(|side| {
            let before = self.walk.flow.slots.clone();
            self.open(RegionRole::Once, &[]);
            let value = self.guarded(|this| arm(this, side));
            self.end_arm(value, before)
        });
        let value = self.merge(condition, arms, origins, speculate);
        if value.as_ref().err() != Some(&Stop::Diverged) {
            self.resume();
        }
        value
    }

    fn merge(
        &mut self,
        condition: Value,
        mut arms: [Arm; 2],
        origins: Option<[&Expr; 2]>,
        speculate: bool,
    ) -> Lowered<Val> {
        let exits = self.leave_arms(condition, &mut arms, origins);
        let (first, second) = (&arms[0].slots, &arms[1].slots);
        let (differing, same): (Vec<usize>, Vec<usize>) = (0..self.walk.flow.slots.len())
            .filter(|&slot| first[slot] != second[slot] || first[slot] != self.walk.flow.slots[slot])
            .partition(|&slot| first[slot] != second[slot]);
        // A value that both arms hold was defined outside them.
        same.into_iter().for_each(|slot| self.walk.flow.slots[slot] = first[slot]);
        for arm in &arms {
            let yields: Vec<Value> =
                differing.iter().map(|&slot| arm.slots[slot]).chain(arm.yields.iter().copied()).collect();
            self.builder.set_yields(arm.region, &yields);
        }
        if arms[0].yields.len() != arms[1].yields.len() {
            return Err(Stop::Reported);
        }
        let results = self.push_if(condition, [arms[0].region, arms[1].region], speculate);
        self.set_slots(&differing, &results);
        let mut rest = &results[differing.len()..];
        exits?.try_map(&mut |exit| match exit {
            Exit::Ready(data) => Ok(data.clone()),
            Exit::Yielded(ty, count) => {
                let values = rest.split_off(..*count).expect("the arms yield this many");
                self.of_elements(ty.clone(), values.chunks(ty.element.part_count()).map(Parts::of).collect())
            }
        })
    }

    fn leave_arms(
        &mut self,
        condition: Value,
        arms: &mut [Arm; 2],
        origins: Option<[&Expr; 2]>,
    ) -> Lowered<Tree<Exit>> {
        let values = [arms[0].value.clone(), arms[1].value.clone()];
        let (form, elements) = match (&values, origins) {
            ([Err(Stop::Reported), _] | [_, Err(Stop::Reported)], _) => return Err(Stop::Reported),
            ([Err(_), Err(_)], _) => return Err(Stop::Diverged),
            ([Ok(first), Ok(second)], Some(origins)) => (first, self.join_arms([first, second], origins)?),
            ([Ok(only), _] | [_, Ok(only)], _) => {
                (only, only.leaves().iter().map(|data| data.element).collect())
            }
        };
        let is_empty = arms.iter().all(|arm| self.builder[arm.region].ops.is_empty());
        let leaves = values.each_ref().map(|value| value.as_ref().ok().map(Tree::leaves));
        let exits = self.each(elements.into_iter().enumerate(), |this, (position, element)| {
            let sides = leaves
                .each_ref()
                .map(|leaves| leaves.as_ref().map(|leaves| Data { element, ..leaves[position].clone() }));
            this.leave(condition, arms, &sides, is_empty)
        });
        Ok(form.with_leaves(exits?))
    }

    /// The element type of each leaf that two arms give.
    fn join_arms(&mut self, values: [&Val; 2], origins: [&Expr; 2]) -> Lowered<Vec<Numeric>> {
        let origins = origins.map(Expr::tail);
        let join = |(first, second): (&Data, &Data)| {
            let differ = |(&a, &b): (&Value, &Value)| {
                self.builder.integer(a).zip(self.builder.integer(b)).is_some_and(|(a, b)| a != b)
            };
            let agree =
                first.shape.len() == second.shape.len() && !first.shape.iter().zip(&second.shape).any(differ);
            self.join(first.element, second.element).filter(|_| agree)
        };
        let joined: Option<Vec<Numeric>> =
            values[0].leaves().into_iter().zip(values[1].leaves()).map(join).collect();
        joined.filter(|_| values[0].matches(values[1])).ok_or_else(|| {
            let [first, second] = values.map(|value| self.show(&value.map(Data::ty)));
            let mut error = Diagnostic::new(format!(
                "the branches of this `if` have different types: `{first}` and `{second}`"
            ))
            .label(origins[1].span, format!("this is `{second}`"))
            .label(origins[0].span, format!("this is `{first}`"));
            if let [Tree::Leaf(first), Tree::Leaf(second)] = values {
                error = self.suggest_cast(error, second.element, first.element, origins[1]);
            }
            self.report(error)
        })
    }

    /// Gets one leaf out of the arms. A side has none if its arm has left early.
    fn leave(
        &mut self,
        condition: Value,
        arms: &mut [Arm; 2],
        sides: &[Option<Data>; 2],
        is_empty: bool,
    ) -> Lowered<Exit> {
        let present: Vec<&Data> = sides.iter().flatten().collect();
        let ty = present[0].ty();
        let same_shape = present.iter().all(|data| data.shape == ty.shape);
        let unrolled = present.iter().all(|data| matches!(*data.node, Node::Elements(..)));
        if let ([only], true) = (&present[..], is_empty || self.is_constant(present[0])) {
            return Ok(Exit::Ready((*only).clone()));
        } else if same_shape && (unrolled || self.at_most(&ty.shape, SMALL)) {
            let count = self.count(&ty.shape).expect("the shape is fixed");
            for (arm, side) in arms.iter_mut().zip(sides) {
                let elements = match side {
                    Some(data) => self.inside(arm.region, |this| this.elements(data)),
                    None => vec![self.zero(ty.element); count],
                };
                arm.yields.extend(elements.into_iter().flat_map(Parts::values));
            }
            let values = count * ty.element.part_count();
            return Ok(Exit::Yielded(ty, values));
        } else if same_shape && is_empty {
            let rows = present.iter().map(|data| self.lift(data)).collect();
            let [zero, one, two] = [0, 1, 2].map(|value| self.builder.index(value));
            let both =
                Data::new(ty.element, [vec![two], ty.shape].concat(), Node::Concat(rows, vec![zero, one]));
            let row = self.builder.select(condition, zero, one);
            let chosen = self.pick(&both, &[Pick::Index(row)]);
            return self.lighten(chosen).map(Exit::Ready);
        }
        let shape =
            self.each(0..ty.shape.len(), |this, axis| this.extent_before(condition, arms, sides, axis))?;
        let scratch = self.allocate(&DataType { element: ty.element, shape })?;
        for (arm, side) in arms.iter().zip(sides) {
            side.iter().for_each(|data| self.inside(arm.region, |this| this.store_all(&scratch, data)));
        }
        Ok(Exit::Ready(scratch))
    }

    /// The extent that an array from one of the arms will have, computed before they run.
    fn extent_before(
        &mut self,
        condition: Value,
        arms: &[Arm; 2],
        sides: &[Option<Data>; 2],
        axis: usize,
    ) -> Lowered<Value> {
        let mut extents = Vec::new();
        for ((arm, data), side) in arms.iter().zip(sides).zip([true, false]) {
            let Some(extent) = data.as_ref().map(|data| data.shape[axis]) else { continue };
            let extent = self
                .hoist(extent, arm.region)
                .or_else(|| self.look_ahead(condition, side, extent, arm.region));
            extents.push(extent.ok_or_else(|| {
                let error = Diagnostic::new(
                    "the shape of this array is found only after its branch has written to memory",
                );
                self.report(
                    error
                        .label(self.builder.span, "gives an array")
                        .help("compute the length before the `if`"),
                )
            })?);
        }
        let (first, last) = (extents[0], extents[extents.len() - 1]);
        // An extent that does not depend on this condition can leave an enclosing branch too.
        let is_same = self.difference(first, last) == Some(0);
        let extent = if is_same { first } else { self.builder.select(condition, first, last) };
        let (low, high) = self.range(extent);
        if low >= 0 && high <= nc_dialects::MAX_EXTENT.into() {
            return Ok(extent);
        }
        // A wrong extent is for the checks in the arm to refuse.
        let (beyond, zero) = (self.builder.index(nc_dialects::MAX_EXTENT + 1), self.builder.index(0));
        let is_sound = self.builder.is_below(extent, beyond);
        Ok(self.builder.select(is_sound, extent, zero))
    }

    /// What `value` will be in the arm for one side of a condition, or zero if that arm will not run.
    fn look_ahead(&mut self, condition: Value, side: bool, value: Value, arm: Region) -> Option<Value> {
        let mut is_possible = true;
        let found = self.either(condition, |this, taken| {
            let zero = this.builder.index(0);
            let found = if taken == side { this.rehearse(value, arm) } else { Some(zero) };
            is_possible &= found.is_some();
            vec![found.unwrap_or(zero)]
        });
        is_possible.then_some(found[0])
    }

    /// Adds to the end of an arm.
    fn inside<T>(&mut self, arm: Region, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.walk.flow.regions += 1;
        self.walk.memory.forget();
        self.builder.reopen(arm, RegionRole::Once);
        let result = lower(self);
        self.close(&[]);
        result
    }

    /// `first && second`, or with `is_and` false `first || second`.
    pub(super) fn short_circuit(
        &mut self,
        is_and: bool,
        first: Value,
        origin: &'p Expr,
        role: &str,
    ) -> Lowered<Value> {
        let result = self.branch(first, Some([origin; 2]), true, |this, side| {
            let value =
                if side == is_and { this.condition(origin, role)? } else { this.builder.boolean(side) };
            Ok(Tree::Leaf(Data::scalar(Numeric::known(Scalar::Bool), value)))
        })?;
        Ok(self.number(result.leaves()[0]).re)
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.builder.arith(Arith::Not, &[condition])
    }
}
