//! Drops the permutes before a reduction of all lanes, if its op gives the same in any order.

use egg::Id;
use nc_dialects::{Arith, Vector};

use super::compose::{own_lanes, permute};
use crate::egraph::{Graph, Head, Node};

/// Bounds the walk from each op.
const MOST_LANES: usize = 256;

/// A scalar that combines each lane of one vector once is that vector, halved down to one lane.
pub fn reduce(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Some(op) = node.arith().filter(|&op| !node.ty.is_vector() && is_associative(op, node)) else {
        return Vec::new();
    };
    let Some(mut partials) = reduced_vector(graph, node) else { return Vec::new() };
    while graph[partials].ty.lanes > 1 {
        let half = graph[partials].ty.lanes / 2;
        let halves = [0, half].map(|first| match half {
            1 => graph.add(Node::new(Head::Vector(Vector::Extract(first)), &[partials], node.ty)),
            _ => permute(graph, (first..first + half).map(|lane| Some((partials, lane))).collect()),
        });
        partials = graph.arith(op, &halves, node.ty.scalar.by(half), node.model);
    }
    vec![partials]
}

fn is_associative(op: Arith, node: &Node) -> bool {
    matches!(op, Arith::Min | Arith::Max | Arith::And | Arith::Or | Arith::Xor)
        || matches!(op, Arith::Add | Arith::Mul) && !node.ty.scalar.is_float()
}

/// Goes down through the op a level at a time, for as long as the lanes combined are all of one vector.
/// Gives the deepest such vector, if it lies behind a permute.
fn reduced_vector(graph: &Graph, root: &Node) -> Option<Id> {
    let extracted = |&child: &Id| {
        let origin = graph.origin(child);
        let Head::Vector(Vector::Extract(lane)) = origin.head else { return None };
        Some((origin.children[0], lane))
    };
    let mut places: Vec<(Id, u32)> = root.children.iter().map(extracted).collect::<Option<_>>()?;
    let (mut deepest, mut is_reordered) = (None, false);
    while places.len() <= MOST_LANES {
        places.sort_unstable();
        let vector = places[0].0;
        if !places.iter().copied().eq((0..graph[vector].ty.lanes).map(|lane| (vector, lane))) {
            break;
        }
        deepest = is_reordered.then_some(vector);
        let origin = graph.origin(vector);
        let is_same_op = origin.head == root.head && origin.model == root.model;
        if !is_same_op && origin.indices().is_none() {
            break;
        }
        let parts = if is_same_op { &origin.children[..] } else { &[vector] };
        let lanes: Option<Vec<(Id, u32)>> = parts.iter().flat_map(|&part| own_lanes(graph, part)).collect();
        let Some(lanes) = lanes
            .filter(|lanes| lanes.iter().all(|&(source, _)| graph[source].oldest < graph[vector].oldest))
        else {
            break;
        };
        is_reordered |= !lanes.is_sorted();
        places = lanes;
    }
    deepest.filter(|&vector| graph[vector].ty.lanes.is_power_of_two())
}
