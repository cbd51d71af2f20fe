//! Makes one loop of two that walk straight through contiguous arrays, so that short rows cost nothing.

use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Arith, Change, Demand, Effect, Fate, Function, Memory, Op, Rewrite, Rewriter, Type, Value, Verdict, View,
    rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dce;
use crate::emit::{emit, loop_like};
use crate::vectorise::{can_move, few_within, is_dense, is_plain};

/// Each round takes one axis off a nest.
const MOST_ROUNDS: usize = 4;

/// A longer step from one iteration to the next makes no contiguous vector.
const LONGEST_STRIDE: i64 = 16;

pub fn collapse(function: &Function) -> Function {
    let mut function = function.clone();
    for _ in 0..MOST_ROUNDS {
        let facts = std::cell::LazyCell::new(|| Facts::new(&function));
        let pairs = function.ops_in(&[function.body]).filter_map(|op| Some((op, inner_loop(&function, op)?)));
        let nests: FxHashMap<Op, Nest> =
            pairs.filter_map(|(outer, inner)| Some((outer, Nest::of(&facts, outer, inner)?))).collect();
        if nests.is_empty() {
            break;
        }
        let collapsed = dce(&rebuild(&function, &mut Nests(nests)));
        drop(facts);
        function = collapsed;
    }
    function
}

/// The innermost loop that a loop holds, if it has nothing else but arithmetic, and hands its values straight through.
fn inner_loop(function: &Function, outer: Op) -> Option<Op> {
    let body = &function[function[Some(outer).filter(|&op| is_plain(function, op))?].regions[0]];
    let (&inner, before) = body.ops.split_last().filter(|&(&inner, _)| is_plain(function, inner))?;
    let all = few_within(function, &[outer])?;
    let is_whole = |op: Op| function.integer(function[op].operands[0]) == Some(0);
    let is_perfect = before.iter().all(|&op| function.effect_of(&function[op]) == Effect::None)
        && function[inner].operands[3..] == body.parameters[1..]
        && function[inner].results[..] == body.yields[..]
        && is_whole(outer)
        && is_whole(inner)
        && all.iter().filter(|&&op| function[op].kind.is_loop()).count() == 2
        && all.iter().all(|&op| can_move(function, op));
    is_perfect.then_some(inner)
}

struct Nest {
    inner: Op,
    /// The offset of each access that moves, in the first iteration, and what each iteration adds to it.
    walks: FxHashMap<Op, (Poly, i64)>,
}

impl Nest {
    fn of(facts: &Facts, outer: Op, inner: Op) -> Option<Nest> {
        let (function, nesting) = (facts.function(), facts.nesting());
        let [row, column] = [outer, inner].map(|op| function[function[op].regions[0]].parameters[0]);
        let width = Some(facts.poly(function[inner].operands[1]))
            .filter(|_| !nesting.defines(outer, function[inner].operands[1]))?;
        let body = &function[function[inner].regions[0]];
        let handed = &function[function[outer].regions[0]].parameters[1..];
        let (mut indices, mut walks) =
            (FxHashSet::from_iter([row, column].iter().chain(handed).copied()), FxHashMap::default());
        let mut standing = Vec::new();
        for op in function.ops_in(&function[outer].regions).filter(|&op| op != inner) {
            let data = &function[op];
            let is_index = |value: &Value| indices.contains(value);
            if data.regions.iter().flat_map(|&region| &function[region].yields).any(is_index) {
                return None;
            } else if let Some((view, _)) =
                function.indexed_access(op).filter(|(_, all)| all.iter().any(is_index))
            {
                let (by_row, rest) = facts.offset(op)?.split(row);
                let (step, first) = rest.split(column);
                let step = step.as_constant().filter(|step| (1..=LONGEST_STRIDE).contains(step))?;
                let is_straight = Some(by_row) == width.scaled(step)
                    && nesting.is_invariant(outer, &first)
                    && is_dense(facts, function.view(view))
                    && (!data.results.is_empty() || !is_index(&data.operands[0]));
                walks.insert(is_straight.then_some(op)?, (first, step));
            } else if data.operands.iter().any(is_index) {
                indices.extend((function.effect_of(data) == Effect::None).then_some(&data.results)?);
            } else {
                standing.extend(function.indexed_access(op).map(|_| op));
            }
        }
        // One access that always runs shows that the product of the lengths does not wrap.
        let is_sound = !body.yields.iter().any(|value| indices.contains(value))
            && body.ops.iter().any(|op| walks.contains_key(op));
        let shares_memory = |&op: &Op| {
            walks.keys().any(|&walk| {
                let views = [op, walk].map(|op| function.indexed_access(op).expect("it is an access").0);
                let is_written = [op, walk].iter().any(|&op| function[op].results.is_empty());
                is_written
                    && function.view(views[0]).space.may_overlap(function.view(views[1]).space)
                    && (views[0] != views[1] || walks.get(&op) != Some(&walks[&walk]))
            })
        };
        // Anything else would hide from the dependence tests what the indices show.
        (is_sound && !standing.iter().chain(walks.keys()).any(shares_memory)).then_some(Nest { inner, walks })
    }
}

struct Nests(FxHashMap<Op, Nest>);

impl Rewrite for Nests {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(nest) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let (old, zero) = (rewriter.old, rewriter.new.index(0));
        let lengths = [op, nest.inner].map(|op| {
            let end = rewriter.get(old[op].operands[1]);
            rewriter.new.arith(Arith::Max, &[end, zero])
        });
        let (range, initial) =
            ([zero, rewriter.new.arith(Arith::Mul, &lengths)], rewriter.get_all(&old[op].operands[3..]));
        let mut flat = Flat { nest, views: FxHashMap::default(), position: zero };
        for walk in old.ops_in(&old[op].regions).filter(|walk| nest.walks.contains_key(walk)) {
            let (view, _) = old.indexed_access(walk).expect("it is an access");
            flat.views.entry(view).or_insert_with(|| flat_view(rewriter, view));
        }
        // The old indices go on to be zeros, which nothing needs.
        let outer = &old[old[op].regions[0]];
        rewriter.set_all(&outer.parameters, &[&[zero], &initial[..]].concat());
        outer.ops[..outer.ops.len() - 1].iter().for_each(|&before| rewriter.copy(before, &mut flat));
        let like = if old[op].kind.demand() == Some(Demand::Inherited) { nest.inner } else { op };
        rewriter.locate(nest.inner);
        let results = loop_like(rewriter, like, range, &initial, |rewriter, position, carried| {
            flat.position = position;
            rewriter.inline(old[nest.inner].regions[0], &[&[zero], carried].concat(), &mut flat)
        });
        rewriter.new.judge(Verdict::new(old[op].span, Fate::Rescheduled(vec![Change::Collapsed])));
        rewriter.set_all(&old[op].results, &results);
    }
}

/// The elements of an old dense view, along one axis.
fn flat_view(rewriter: &mut Rewriter, view: Value) -> Value {
    let parts = rewriter.old.view(view);
    let (address, extents, builder) =
        (rewriter.get(parts.address), rewriter.get_all(parts.extents), &mut rewriter.new);
    let one = builder.index(1);
    let length = extents.iter().fold(one, |product, &extent| builder.arith(Arith::Mul, &[product, extent]));
    builder.value(
        Memory::View(View { element: parts.element, space: parts.space }),
        &[address, length, one],
        Type::I64,
    )
}

struct Flat<'a> {
    nest: &'a Nest,
    views: FxHashMap<Value, Value>,
    position: Value,
}

impl Rewrite for Flat<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some((first, step)) = self.nest.walks.get(&op) else { return rewriter.copy(op, self) };
        let (data, view) =
            (&rewriter.old[op], self.views[&rewriter.old.indexed_access(op).expect("it is an access").0]);
        let (first, moved) =
            (emit(rewriter, first), rewriter.new.arith_with(Arith::Mul, self.position, *step));
        let index = rewriter.new.arith(Arith::Add, &[moved, first]);
        match data.results.first() {
            Some(&result) => {
                let element = rewriter.new.load(view, &[index]);
                rewriter.set(result, element);
            }
            None => rewriter.new.store(rewriter.get(data.operands[0]), view, &[index]),
        }
    }
}
