//! Whether a rehearsal is sure to show every event of a kernel, and what it has to save to be run again.

use nc_analysis::Nesting;
use nc_dialects::{
    Arith, Control, Definition, Effect, Element, Event, Events, For, Function, Kind, Memory, Mode, Op,
    Operation, Space, Value, rebuild,
};
use nc_rewrite::{apply_ranges, bounds, dce, normalise, promote, unroll, untangle};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::watches::{Unwatched, edit};

/// The positions of those parameters, or `None` if the kernel should have no rehearsal.
pub fn arrays_to_save(bare: &Function) -> Option<Vec<usize>> {
    let watching = bare.watching.as_ref()?;
    let shows_in_flags = |event: Event| Events::EXCEPTIONS.has(event) || event == Event::Underflow;
    let mut watches = bare.ops_in(&[bare.body]).filter_map(|op| bare.watch(&bare[op]));
    let is_hardware = |operation: Operation| match operation {
        Operation::Arith(op) => !op.is_math() && op != Arith::Rem,
        Operation::Complex(_) | Operation::Total(_) | Operation::Read | Operation::Entry => true,
    };
    let suits = !bare.signature.strict
        && !watching.sites.is_empty()
        && !bare.has_type(|ty| ty.scalar.is_half())
        && watches
            .all(|parts| is_hardware(parts.site.operation) && parts.watch.events.iter().all(shows_in_flags));
    suits.then_some(())?;
    // To save an array is to look at each element on entry.
    let mut entered = Vec::new();
    let kernel = edit(bare, |_, _, parts| {
        let place =
            bare.operands_of(parts.result, Memory::Load).filter(|_| parts.site.operation == Operation::Entry);
        let is_array =
            |&parameter: &Value| place.is_some_and(|place| bare.view(place[0]).address == parameter);
        let position = bare[bare.body].parameters.iter().position(is_array);
        entered.extend(position.filter(|position| !entered.contains(position)));
        position.is_none().then(|| (parts.watch, parts.values()))
    });
    // These are the passes that leave out work on which nothing depends.
    let kernel = nc_rewrite::lower_fixed(&kernel);
    let kernel =
        dce(&apply_ranges(&bounds(&normalise(&dce(&promote(&bounds(&unroll(&dce(&bounds(&kernel))))))))));
    let plain = normalise(&dce(&rebuild(&kernel, &mut Unwatched)));
    // With its subnormals flushed, a `while` might never end.
    let is_bounded = plain.ops_in(&[plain.body]).all(|op| plain[op].kind != Control::While.into());
    (is_bounded && computes_all(&kernel, &plain)).then(|| Steadiness::new(&plain).arrays_to_save(entered))?
}

/// Whether each value that is watched is computed without its watch too, and at run time.
fn computes_all(watched: &Function, plain: &Function) -> bool {
    let work = |function: &Function| {
        let is_float =
            |op: &Op| function[*op].results.iter().any(|&result| function.ty(result).scalar.is_float());
        let is_work = |op: &Op| {
            matches!(
                function[*op].kind,
                Kind::Arith(_) | Kind::Memory(Memory::Load) | Kind::Control(Control::Reduce(_))
            )
        };
        function.ops_in(&[function.body]).filter(is_work).filter(is_float).count()
    };
    let (uses, watches) =
        (plain.use_counts(), || watched.ops_in(&[watched.body]).filter_map(|op| watched.watch(&watched[op])));
    let is_run = |value: Value| match watched.definition(value) {
        Definition::Parameter(region, position) if region == watched.body => {
            uses[plain[plain.body].parameters[position]] > 0
        }
        _ => watched.constant(value).is_none(),
    };
    // A search computes what goes with its winner only for that.
    let is_search = || untangle(plain).to_string() != plain.to_string();
    let reads_one_array = || {
        let spaces: Option<FxHashSet<Space>> = watches()
            .map(|parts| Some(watched.view(watched.operands_of(parts.result, Memory::Load)?[0]).space))
            .collect();
        spaces.is_some_and(|spaces| spaces.len() == 1)
    };
    watches().all(|parts| is_run(parts.result))
        && work(watched) == work(plain)
        && (reads_one_array() || !is_search())
}

/// Tells the integers that no float has a say in. Those are the same in a rehearsal, whatever it has flushed.
struct Steadiness<'f> {
    function: &'f Function,
    nesting: Nesting<'f>,
    written: FxHashSet<Space>,
    known: FxHashMap<Value, bool>,
}

impl<'f> Steadiness<'f> {
    fn new(function: &'f Function) -> Steadiness<'f> {
        let stores =
            function.ops_in(&[function.body]).filter(|&op| function[op].kind == Memory::Store.into());
        let written = stores.filter_map(|op| function.space(op)).collect();
        Steadiness { function, nesting: Nesting::new(function), written, known: FxHashMap::default() }
    }

    fn arrays_to_save(mut self, mut saved: Vec<usize>) -> Option<Vec<usize>> {
        let (function, signature) = (self.function, &self.function.signature);
        for op in function.ops_in(&[function.body]) {
            let Some((view, indices)) = function.indexed_access(op) else { continue };
            let view = function.view(view);
            let position =
                function[function.body].parameters.iter().position(|&parameter| parameter == view.address);
            let Some(position) = position.filter(|&position| signature.parameters[position].mode != Mode::In)
            else {
                continue;
            };
            let may_be_input = signature.parameters.iter().enumerate().any(|(own, parameter)| {
                parameter.layout.may_be.is_some_and(|twin| own == position || twin == position)
            });
            // A second run stores to the same elements, and so covers the tracks of the first.
            let is_covered =
                function[op].results.is_empty() && !may_be_input && self.is_steady_at(op, indices);
            if view.space != Space::SHARED && !is_covered && !saved.contains(&position) {
                saved.push(position);
            }
        }
        let is_plain =
            |&position: &usize| !matches!(signature.parameters[position].element(), Element::Struct(_));
        let can_restore = saved.iter().all(is_plain)
            && !signature.no_alloc
            && function.ops_in(&[function.body]).all(|op| self.fails_alike(op));
        (saved.is_empty() || can_restore).then_some(saved)
    }

    /// A rehearsal that fails puts nothing back, so the watched version must be sure to fail too.
    fn fails_alike(&mut self, op: Op) -> bool {
        let data = &self.function[op];
        match data.kind {
            Kind::Memory(Memory::Alloc) => self.function.constant(data.operands[0]).is_some(),
            Kind::Control(Control::Check(status)) if status.0 >= nc_dialects::Status::FAIL_BASE => false,
            _ => {
                let is_on_entry = self.nesting.enclosing(op).next().is_none()
                    && data.operands.iter().all(|&value| self.is_of_arguments(value));
                data.kind.effect() != Effect::Fails || is_on_entry || self.is_steady_at(op, &data.operands)
            }
        }
    }

    /// Whether a condition only compares arguments and constants.
    fn is_of_arguments(&self, value: Value) -> bool {
        let is_leaf = |value: &Value| {
            self.function.constant(*value).is_some()
                || self.function[self.function.body].parameters.contains(value)
        };
        self.function.producer(value).is_some_and(|data| {
            matches!(data.kind, Kind::Arith(Arith::Le | Arith::Lt)) && data.operands.iter().all(is_leaf)
        })
    }

    /// Whether these values are steady, and so is what decides if `op` runs.
    fn is_steady_at(&mut self, op: Op, values: &[Value]) -> bool {
        let enclosing: Vec<Op> = self.nesting.enclosing(op).collect();
        values.iter().all(|&value| self.is_steady(value))
            && enclosing.into_iter().all(|outer| self.runs_steadily(outer))
    }

    fn runs_steadily(&mut self, op: Op) -> bool {
        let data = &self.function[op];
        let steering = match data.kind {
            Kind::Control(Control::For(For { exits_early: false, .. })) => &data.operands[..3],
            Kind::Control(Control::If | Control::Reduce(_)) => &data.operands,
            _ => return false,
        };
        steering.iter().all(|&value| self.is_steady(value))
    }

    fn is_steady(&mut self, value: Value) -> bool {
        let function = self.function;
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let is_steady = !function.ty(value).scalar.is_float()
            && match function.definition(value) {
                Definition::Parameter(region, position) => self.nesting.owner(region).is_none_or(|owner| {
                    (position == 0 || matches!(function[owner].kind, Kind::Control(Control::Reduce(_))))
                        && self.runs_steadily(owner)
                }),
                Definition::Result(op, _) => {
                    let is_fixed = function.space(op).is_none_or(|space| !self.written.contains(&space));
                    function[op].regions.is_empty()
                        && is_fixed
                        && function[op].operands.iter().all(|&operand| self.is_steady(operand))
                }
            };
        self.known.insert(value, is_steady);
        is_steady
    }
}
