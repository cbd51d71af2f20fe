//! Where both branches of an `if` end by storing to the same element, stores once after it. In lanes that
//! is a select and a plain store, in place of two masked ones.

use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Builder, Control, Function, Kind, Memory, Op, Region, Rewrite, Rewriter, Space, Value, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::emit;

/// A store leaves one `if` in each round, so this is the longest `else if` chain that merges.
const MAX_ROUNDS: usize = 16;

pub fn merge_stores(function: &Function) -> Function {
    let mut function = function.clone();
    for _ in 0..MAX_ROUNDS {
        let merges = find_merges(&function);
        if merges.is_empty() {
            break;
        }
        let moved = merges.values().flatten().flat_map(|merge| merge.stores).collect();
        function = rebuild(&function, &mut MergeStores { merges: &merges, moved });
    }
    function
}

/// A store from each branch, and their indices in terms of values from outside.
struct Merge {
    stores: [Op; 2],
    view: Value,
    indices: Vec<Poly>,
}

fn find_merges(function: &Function) -> FxHashMap<Op, Vec<Merge>> {
    let mut branching = function.ops_within(function.body);
    branching.retain(|&op| function[op].kind == Kind::Control(Control::If));
    if branching.is_empty() {
        return FxHashMap::default();
    }
    let facts = Facts::new(function);
    let with_merges = branching.into_iter().map(|op| (op, merges_of(&facts, op)));
    with_merges.filter(|(_, merges)| !merges.is_empty()).collect()
}

/// In program order.
fn merges_of(facts: &Facts, op: Op) -> Vec<Merge> {
    let function = facts.function();
    let place = |store: Op| {
        let (view, indices) = function.indexed_access(store)?;
        let indices: Vec<Poly> = indices.iter().map(|&index| facts.poly(index)).collect();
        let is_inside = indices
            .iter()
            .flat_map(Poly::symbols)
            .chain([view])
            .any(|value| facts.nesting().defines(op, value));
        (!is_inside).then_some((view, indices))
    };
    let [first, second] = [0, 1].map(|side| final_stores(function, function[op].regions[side]));
    let mut merges = Vec::new();
    for (space, stores) in &first {
        let pairs = stores.iter().zip(second.get(space).into_iter().flatten());
        merges.extend(pairs.map_while(|(&a, &b)| {
            let (view, indices) = place(a).filter(|same| Some(same) == place(b).as_ref())?;
            Some(Merge { stores: [a, b], view, indices })
        }));
    }
    merges.sort_by_key(|merge| merge.stores[0]);
    merges
}

/// For each space, last first, the stores after which the region does nothing else there.
fn final_stores(function: &Function, region: Region) -> FxHashMap<Space, Vec<Op>> {
    let mut stores: FxHashMap<Space, Vec<Op>> = FxHashMap::default();
    let mut touched = FxHashSet::default();
    let ops = &function[region].ops;
    let first_store = ops.iter().position(|&op| function[op].kind == Kind::Memory(Memory::Store));
    for &op in ops[first_store.unwrap_or(ops.len())..].iter().rev() {
        match function.space(op) {
            Some(Space::SHARED) => break,
            Some(space) if function[op].kind == Kind::Memory(Memory::Store) && !touched.contains(&space) => {
                stores.entry(space).or_default().push(op);
            }
            space => touched.extend(space),
        }
        let inner = function.ops_in(&function[op].regions);
        touched.extend(inner.filter_map(|inner| function.space(inner)));
        if touched.contains(&Space::SHARED) {
            break;
        }
    }
    stores
}

struct MergeStores<'m> {
    merges: &'m FxHashMap<Op, Vec<Merge>>,
    moved: FxHashSet<Op>,
}

impl Rewrite for MergeStores<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if self.moved.contains(&op) {
            return;
        }
        let Some(merges) = self.merges.get(&op) else { return rewriter.copy(op, self) };
        let old = rewriter.old;
        let data = &old[op];
        let results = Builder::if_else_in(rewriter, rewriter.get(data.operands[0]), |rewriter, is_true| {
            let side = usize::from(!is_true);
            let mut yields = rewriter.inline(data.regions[side], &[], self);
            yields.extend(merges.iter().map(|merge| rewriter.get(old[merge.stores[side]].operands[0])));
            yields
        });
        let (results, elements) = results.split_at(data.results.len());
        rewriter.set_all(&data.results, results);
        for (merge, &element) in merges.iter().zip(elements) {
            rewriter.locate(merge.stores[0]);
            let indices: Vec<Value> = merge.indices.iter().map(|index| emit(rewriter, index)).collect();
            rewriter.new.store(element, rewriter.get(merge.view), &indices);
        }
    }
}
