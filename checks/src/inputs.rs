//! Settles which values are the caller's, and which operands are exact.
//!
//! A read of a `mut` array gives what came in only if nothing can have written it yet. If that holds for all its reads,
//! they report bad inputs. Otherwise the look at each element on entry does.

use nc_analysis::{Dependences, Facts};
use nc_dialects::{
    Arith, Checks, Definition, Events, Function, Kind, Memory, Op, Operation, Site, Space, Value, Watch,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rule::Rule;
use crate::watches::{Sites, edit};

/// The kernel with the events of each watch, and without those that have none.
pub fn settle(kernel: &Function, checks: Checks) -> Function {
    let (inputs, mut sites) = (Inputs { kernel, reworked: reworked(kernel) }, Sites::default());
    let settled = edit(kernel, |_, _, parts| {
        let is_idle = match parts.site.operation {
            Operation::Read => !inputs.is_as_passed(parts.result),
            Operation::Entry => inputs.is_as_passed(parts.result),
            _ => false,
        };
        let is_sum = matches!(parts.site.operation, Operation::Arith(Arith::Add | Arith::Sub));
        let is_exact = is_sum && parts.operands.iter().all(|&operand| inputs.is_exact(operand));
        let site = Site { is_exact, ..parts.site.clone() };
        let events =
            Some(Rule::new(&site, checks).events).filter(|&events| !is_idle && events != Events::NONE)?;
        Some((Watch { site: sites.number(&site), events }, parts.values()))
    });
    nc_rewrite::dce(&sites.give(settled, checks))
}

struct Inputs<'f> {
    kernel: &'f Function,
    reworked: FxHashSet<Space>,
}

impl Inputs<'_> {
    /// Whether a value is an argument, or is loaded from one before that can have changed.
    fn is_as_passed(&self, value: Value) -> bool {
        let is_argument = |value: Value| self.kernel[self.kernel.body].parameters.contains(&value);
        match self.kernel.operands_of(value, Memory::Load) {
            Some(place) => {
                let view = self.kernel.view(place[0]);
                is_argument(view.address) && !self.reworked.contains(&view.space)
            }
            None => is_argument(value),
        }
    }

    fn is_exact(&self, value: Value) -> bool {
        let (kernel, scalar) = (self.kernel, self.kernel.ty(value).scalar);
        if let Some(bits) = kernel.uniform_constant(value) {
            return is_short_decimal(scalar.to_float(bits));
        }
        match kernel.producer(value).map(|data| (&data.kind, &data.operands[..])) {
            Some((Kind::Arith(Arith::Neg | Arith::Abs | Arith::Fence), &[operand])) => self.is_exact(operand),
            Some((Kind::Arith(Arith::Cast), &[operand])) => match kernel.ty(operand).scalar {
                from if from.is_float() => from.bits() < scalar.bits() && self.is_exact(operand),
                from => from.bits() <= scalar.digits(),
            },
            _ => self.is_as_passed(value),
        }
    }
}

/// Whether a constant has so few decimal digits that it is unlikely to be the rounding of another number.
fn is_short_decimal(number: f64) -> bool {
    let digits = format!("{number:.800e}");
    digits.split('e').next().is_some_and(|digits| digits.trim_end_matches('0').len() <= 17)
}

/// The spaces in which a load may come after a store.
fn reworked(kernel: &Function) -> FxHashSet<Space> {
    let facts = Facts::new(kernel);
    let (mut reworked, mut written) = (FxHashSet::default(), FxHashSet::default());
    let mut loops_that_read: FxHashMap<Space, FxHashSet<Op>> = FxHashMap::default();
    let mut repeats: FxHashMap<Op, bool> = FxHashMap::default();
    for op in kernel.ops_in(&[kernel.body]) {
        let Some((space, (view, _))) = kernel.space(op).zip(kernel.indexed_access(op)) else { continue };
        if matches!(kernel.definition(kernel.view(view).address), Definition::Result(..))
            || reworked.contains(&space)
        {
            continue;
        }
        let mut loops = facts.nesting().enclosing(op).filter(|&outer| kernel[outer].kind.is_loop());
        let is_reworked = if kernel[op].kind == Memory::Load.into() {
            loops_that_read.entry(space).or_default().extend(loops);
            written.contains(&space)
        } else {
            written.insert(space);
            let reading = loops_that_read.entry(space).or_default();
            loops.any(|looped| {
                reading.contains(&looped)
                    && *repeats.entry(looped).or_insert_with(|| may_repeat(&facts, looped))
            })
        };
        reworked.extend(is_reworked.then_some(space));
    }
    reworked
}

fn may_repeat(facts: &Facts, looped: Op) -> bool {
    facts.function()[looped].kind == nc_dialects::Control::While.into()
        || Dependences::new(facts, looped).carried().is_some()
}
