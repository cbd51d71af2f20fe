//! Finds the elements that can live in an SSA value for a while: those of fixed-size scratch for all its
//! life, and for the length of a loop those that it reaches at an invariant index.

use cranelift_entity::SecondaryMap;
use nc_dialects::{Definition, Function, Kind, Memory, Op, Ownership, Value};
use rustc_hash::FxHashMap;

use super::log::{Log, Time};
use super::places::Places;
use super::thread::thread;

pub fn keep_in_values(places: &Places) -> Option<Function> {
    let function = places.function;
    let mut cells = Cells::default();
    let ops = function.ops_within(function.body);
    cells.claim_scratch(places, &ops);
    // Owners come first, so each element is held across the outermost loop that allows it.
    for &op in ops.iter().filter(|&&op| function[op].kind.is_loop()) {
        cells.claim_invariants(places, op);
    }
    (!cells.all.is_empty()).then(|| thread(places, &cells))
}

/// One element that is held in a value.
pub struct Cell {
    /// The `Alloc` that it lives from, or the loop that it lives across.
    pub home: Op,
    /// One of its accesses. If the home is a loop, the view and the indices are defined outside that.
    pub access: Op,
    pub is_written: bool,
    /// Only checks and conditions inside the loop keep the indices in bounds.
    pub needs_guard: bool,
}

#[derive(Default)]
pub struct Cells {
    pub all: Vec<Cell>,
    /// The position in `all` of the cell that each access reaches.
    pub of_access: SecondaryMap<Op, Option<usize>>,
    pub by_home: FxHashMap<Op, Vec<usize>>,
}

impl Cells {
    fn add(&mut self, cell: Cell, accesses: &[Op]) {
        accesses.iter().for_each(|&access| self.of_access[access] = Some(self.all.len()));
        self.by_home.entry(cell.home).or_default().push(self.all.len());
        self.all.push(cell);
    }

    fn claim_scratch(&mut self, places: &Places, ops: &[Op]) {
        let function = places.function;
        let uses = function.use_counts();
        // For each address, the uses of it and of its views that are not yet known to be harmless.
        let mut stray_uses: FxHashMap<Value, i64> = FxHashMap::default();
        for data in ops.iter().map(|&op| &function[op]) {
            if matches!(data.kind, Kind::Memory(Memory::View(_))) {
                *stray_uses.entry(data.operands[0]).or_default() += i64::from(uses[data.results[0]]) - 1;
            }
        }
        let accesses = ops.iter().copied().filter(|&op| places.constant_offset(op).is_some());
        for accesses in grouped(accesses, |access| places.view(access).address) {
            let address = places.view(accesses[0]).address;
            let Definition::Result(home, _) = function.definition(address) else { continue };
            let family = places.of(accesses[0]).family;
            if function[home].kind == Memory::Alloc.into()
                && function.constant(function[home].operands[0]).is_some()
                && stray_uses[&address] + i64::from(uses[address]) == accesses.len() as i64
                && accesses.iter().all(|&access| places.of(access).family == family)
                && is_on_one_thread(places, home, &accesses)
            {
                for group in grouped(accesses, |access| places.of(access)) {
                    self.add(Cell { home, access: group[0], is_written: true, needs_guard: false }, &group);
                }
            }
        }
    }

    fn claim_invariants(&mut self, places: &Places, home: Op) {
        let mut accesses = places.accesses_within(&places.function[home].regions);
        accesses.retain(|&access| self.of_access[access].is_none());
        let is_invariant = |access: &Op| {
            places.subscript(*access).iter().all(|&value| !places.facts.nesting().defines(home, value))
        };
        if !accesses.iter().any(is_invariant) {
            return;
        }
        let (mut everything, mut stores) = (Log::new(places), Log::new(places));
        for &access in &accesses {
            everything.record(access);
            if places.is_store(access) {
                stores.record(access);
            }
        }
        for group in grouped(accesses, |access| places.of(access)) {
            let Some(access) = group.iter().copied().find(is_invariant) else { continue };
            let is_written = group.iter().any(|&access| places.is_store(access));
            if (if is_written { &everything } else { &stores }).may_alias(access, Time::default())
                || !is_on_one_thread(places, home, &group)
            {
                continue;
            }
            let needs_guard = !places.facts.is_in_bounds(access, home);
            // Other indices may reach the same place, and be in bounds when these are not.
            if !needs_guard || group.iter().all(|&other| places.subscript(other) == places.subscript(access))
            {
                self.add(Cell { home, access, is_written, needs_guard }, &group);
            }
        }
    }
}

/// A cell is written back even if none of its stores has run, so no other thread may store to it.
fn is_on_one_thread(places: &Places, home: Op, accesses: &[Op]) -> bool {
    let nesting = places.facts.nesting();
    accesses.iter().filter(|&&access| places.is_store(access)).all(|&store| {
        nesting.threaded(store).is_none_or(|looped| nesting.contains(looped, home))
            && nesting.ownership(store) >= Ownership::Slices
    })
}

/// Groups of ops with equal keys, in the order of their first members.
fn grouped<K: Eq + std::hash::Hash>(
    ops: impl IntoIterator<Item = Op>,
    key: impl Fn(Op) -> K,
) -> Vec<Vec<Op>> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for op in ops {
        let position = *positions.entry(key(op)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[position].push(op);
    }
    groups
}
