//! Moves a permute from the results of like ops to their operands:
//! `permute(op(a, b), op(c, d))` is `op(permute(a, c), permute(b, d))`.

use egg::Id;
use nc_dialects::{Arith, Scalar};

use super::compose::{Lanes, lanes, permute};
use super::{is_run, lane_wise};
use crate::egraph::{Graph, Node};

/// Of a permute with more sources than this, only the likeliest order of commutative operands is tried.
const FEW_SOURCES: usize = 3;

#[derive(Clone, Copy)]
struct Operand {
    class: Id,
    /// A subtraction counts as the addition of a negative operand.
    is_negative: bool,
}

/// The operands of the op that computes one source.
type Member = Vec<Operand>;

pub fn distribute(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Some(lanes) = movable_lanes(graph, node) else { return Vec::new() };
    let Some((op, first, members)) = like_members(graph, &node.children) else { return Vec::new() };
    let orders = if op.is_commutative() { orders(graph, members) } else { vec![members] };
    let build = |members: &Vec<Member>| {
        let column = |position| column(graph, &lanes, members, position, &first);
        let columns: Vec<Operand> = (0..op.arity()).map(column).collect();
        let mut operands: Vec<Id> = columns.iter().map(|column| column.class).collect();
        if columns[0].is_negative {
            operands.reverse();
        }
        let op = if columns.iter().any(|column| column.is_negative) { Arith::Sub } else { op };
        graph.arith(op, &operands, node.ty, first.model)
    };
    orders.iter().map(build).collect()
}

/// A permute of floats of which only some are negated is a permute and one exclusive or.
pub fn flip_signs(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let scalar = node.ty.scalar;
    let negation =
        |&source: &Id| Some(graph.origin(source)).filter(|origin| origin.arith() == Some(Arith::Neg));
    if node.indices().is_none() || !scalar.is_float() {
        return Vec::new();
    }
    let negations: Vec<Option<Node>> = node.children.iter().map(negation).collect();
    let is_mixed = negations.iter().any(Option::is_some) && negations.contains(&None);
    let Some(lanes) = is_mixed.then(|| movable_lanes(graph, node)).flatten() else { return Vec::new() };
    let plain =
        |source: usize| negations[source].as_ref().map_or(node.children[source], |neg| neg.children[0]);
    let moved = permute(graph, rename(&lanes, plain));
    let bits = node.ty.of(scalar.signed());
    let flips = |place: &Option<(usize, u32)>| place.is_some_and(|(source, _)| negations[source].is_some());
    let mask =
        graph.constant(bits, lanes.iter().map(|place| if flips(place) { scalar.sign_bit() } else { 0 }));
    let integers = graph.arith(Arith::Bitcast, &[moved], bits, node.model);
    let flipped = graph.arith(Arith::Xor, &[integers, mask], bits, node.model);
    vec![graph.arith(Arith::Bitcast, &[flipped], node.ty, node.model)]
}

/// The bits of 1 or -1.
pub fn unit(scalar: Scalar, is_negative: bool) -> u64 {
    let number: i8 = if is_negative { -1 } else { 1 };
    if scalar.is_float() { scalar.round(number.into()) } else { scalar.wrap(number.into()) }
}

/// The lanes of a permute that is worth moving. An invariant one, or a mere slice, costs next to nothing.
fn movable_lanes(graph: &Graph, node: &Node) -> Option<Lanes<usize>> {
    let is_slice = node.children.len() == 1 && is_run(node.indices()?);
    let is_invariant = node.children.iter().all(|&child| graph[child].is_invariant);
    (!is_slice && !is_invariant).then(|| lanes(graph, node, |source| source))?
}

/// The op that computes all the sources, the node of the first, and the operands of each.
fn like_members(graph: &Graph, sources: &[Id]) -> Option<(Arith, Node, Vec<Member>)> {
    let computation = |&source: &Id| {
        let origin = graph.origin(source);
        [&origin].into_iter().chain(graph.nodes(source)).find(|node| node.arith().is_some()).cloned()
    };
    let nodes: Vec<Node> = sources.iter().map(computation).collect::<Option<_>>()?;
    let shape = |node: &Node| {
        let operand = graph[*node.children.last()?].ty.scalar;
        Some((additive(lane_wise(graph, node)?), operand, node.model))
    };
    let (op, ..) = shape(&nodes[0]).filter(|&first| nodes.iter().all(|node| shape(node) == Some(first)))?;
    let member = |node: &Node| {
        let operand = |(position, &class)| Operand {
            class: graph.find(class),
            is_negative: position == 1 && node.arith() == Some(Arith::Sub),
        };
        node.children.iter().enumerate().map(operand).collect()
    };
    Some((op, nodes[0].clone(), nodes.iter().map(member).collect()))
}

fn additive(op: Arith) -> Arith {
    if op == Arith::Sub { Arith::Add } else { op }
}

/// The ways to commute each member's operands that make them most like those of the first.
fn orders(graph: &Graph, members: Vec<Member>) -> Vec<Vec<Member>> {
    let tries_both = members.len() <= FEW_SOURCES;
    let mut orders = vec![vec![members[0].clone()]];
    for straight in &members[1..] {
        let mut commuted = straight.clone();
        commuted.swap(0, 1);
        let score = |member: &Member| -> u32 {
            members[0].iter().zip(member).map(|(a, b)| likeness(graph, a.class, b.class)).sum()
        };
        let options = match score(straight).cmp(&score(&commuted)) {
            std::cmp::Ordering::Less => vec![commuted],
            std::cmp::Ordering::Equal if tries_both => vec![straight.clone(), commuted],
            std::cmp::Ordering::Equal | std::cmp::Ordering::Greater => vec![straight.clone()],
        };
        let extend = |order: &Vec<Member>| -> Vec<Vec<Member>> {
            options.iter().map(|option| order.iter().chain([option]).cloned().collect()).collect()
        };
        orders = orders.iter().flat_map(extend).collect();
    }
    orders
}

/// How likely it is that a permute of two values will be free, merge with theirs, or move further.
fn likeness(graph: &Graph, first: Id, second: Id) -> u32 {
    if graph[first].is_invariant || graph[second].is_invariant {
        return 2 * u32::from(graph[first].is_invariant == graph[second].is_invariant);
    }
    let (a, b) = (graph.origin(first), graph.origin(second));
    if a.indices().is_some() && b.indices().is_some() {
        1 + u32::from(a.children[0] == b.children[0])
    } else {
        u32::from(
            first == second || a.arith().is_some() && a.arith().map(additive) == b.arith().map(additive),
        )
    }
}

/// The permute of every member's operand at one position. If only some are negative it takes their signs.
fn column(
    graph: &mut Graph,
    lanes: &Lanes<usize>,
    members: &[Member],
    position: usize,
    like: &Node,
) -> Operand {
    let class = permute(graph, rename(lanes, |source| members[source][position].class));
    let is_negative = |source: usize| members[source][position].is_negative;
    if (1..members.len()).all(|source| is_negative(source) == is_negative(0)) {
        return Operand { class, is_negative: is_negative(0) };
    }
    let ty = graph[class].ty;
    let signs =
        lanes.iter().map(|place| unit(ty.scalar, place.is_some_and(|(source, _)| is_negative(source))));
    let signs = graph.constant(ty, signs);
    Operand { class: graph.arith(Arith::Mul, &[class, signs], ty, like.model), is_negative: false }
}

fn rename(lanes: &Lanes<usize>, class: impl Fn(usize) -> Id) -> Lanes<Id> {
    lanes.iter().map(|place| place.map(|(source, lane)| (class(source), lane))).collect()
}
