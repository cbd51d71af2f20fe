//! The normal form of a permute: it draws on no other permute, names each source once, and is no
//! permute at all if it leaves a vector as it is or only repeats one scalar.

use egg::Id;
use nc_dialects::{ANY_LANE, Vector};

use crate::egraph::{Graph, Head, Node};

/// For each lane of a result, a source and a lane of that. `None` where it is unspecified.
pub type Lanes<Source> = Vec<Option<(Source, u32)>>;

pub fn compose(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Some(lanes) = lanes(graph, node, |source| node.children[source]) else { return Vec::new() };
    vec![permute(graph, lanes)]
}

/// A lane of a permute is a lane of one of its sources.
pub fn extract(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Head::Vector(Vector::Extract(lane)) = node.head else { return Vec::new() };
    let place = |inner: &Node| lanes(graph, inner, |source| inner.children[source])?[lane as usize];
    let places: Vec<(Id, u32)> = graph.nodes(node.children[0]).filter_map(place).collect();
    let read = |(source, lane)| graph.add(Node::new(Head::Vector(Vector::Extract(lane)), &[source], node.ty));
    places.into_iter().map(read).collect()
}

/// Where the lanes of a permute come from. `name` is given the position of each operand.
pub fn lanes<Source: Copy>(
    graph: &Graph,
    node: &Node,
    name: impl Fn(usize) -> Source,
) -> Option<Lanes<Source>> {
    let indices = node.indices()?;
    let mut end = 0;
    let ends = node.children.iter().map(|&child| {
        end += graph[child].ty.lanes;
        end
    });
    let starts: Vec<u32> = [0].into_iter().chain(ends).collect();
    let place = |&index: &u32| {
        let source = starts.partition_point(|&start| start <= index) - 1;
        (index != ANY_LANE).then(|| (name(source), index - starts[source]))
    };
    Some(indices.iter().map(place).collect())
        .filter(|lanes: &Lanes<Source>| lanes.iter().any(Option::is_some))
}

/// The class that holds these lanes, of which some are specified.
pub fn permute(graph: &mut Graph, lanes: Lanes<Id>) -> Id {
    let lanes = flatten(graph, lanes);
    add(graph, &lanes)
}

/// Where the lanes of a class come from, which is itself unless it is a permute.
pub fn own_lanes(graph: &Graph, class: Id) -> Lanes<Id> {
    flatten(graph, (0..graph[class].ty.lanes).map(|lane| Some((graph.find(class), lane))).collect())
}

/// The class of the scalar that fills a vector, for a splat or a uniform constant.
pub fn repeated_scalar(graph: &mut Graph, class: Id) -> Option<Id> {
    if let Some(bits) = graph[class].uniform_constant() {
        return Some(graph.bits(graph[class].ty.scalar.into(), bits));
    }
    let splat = graph.nodes(class).find(|node| node.head == Head::Vector(Vector::Splat))?;
    Some(graph.find(splat.children[0]))
}

pub fn splat(graph: &mut Graph, scalar: Id, lanes: u32) -> Id {
    graph.add(Node::new(Head::Vector(Vector::Splat), &[scalar], graph[scalar].ty.scalar.by(lanes)))
}

/// Looks through the sources that are permutes. Those were visited first, so one step reaches the bottom.
fn flatten(graph: &Graph, lanes: Lanes<Id>) -> Lanes<Id> {
    let sources = sources(&lanes);
    let inner: Vec<Option<Lanes<Id>>> =
        sources.iter().map(|&source| deepest_permute(graph, source)).collect();
    let follow = |&place: &Option<(Id, u32)>| {
        let (source, lane) = place?;
        let deeper = &inner[sources.iter().position(|&known| known == source)?];
        let (source, lane) = deeper.as_ref().map_or(place, |lanes| lanes[lane as usize])?;
        Some((graph.find(source), lane))
    };
    let flat: Lanes<Id> = lanes.iter().map(follow).collect();
    if flat.iter().any(Option::is_some) { flat } else { lanes }
}

/// Only sources older than the class count, so that this never leads back to where it began.
fn deepest_permute(graph: &Graph, class: Id) -> Option<Lanes<Id>> {
    let newest_source = |node: &Node| node.children.iter().map(|&child| graph[child].oldest).max();
    let permutes = graph.nodes(class).filter(|node| node.indices().is_some());
    let node = permutes.min_by_key(|node| newest_source(node))?;
    (newest_source(node)? < graph[class].oldest)
        .then(|| lanes(graph, node, |source| node.children[source]))?
}

fn add(graph: &mut Graph, lanes: &Lanes<Id>) -> Id {
    let sources = sources(lanes);
    let ty = graph[sources[0]].ty.scalar.by(lanes.len() as u32);
    if let Some(scalar) = common_scalar(graph, lanes) {
        return splat(graph, scalar, ty.lanes);
    }
    let mut end = 0;
    let mut layout = Vec::new();
    for &source in &sources {
        let length = graph[source].ty.lanes;
        layout.push((source, end, length, repeated_scalar(graph, source).is_some()));
        end += length;
    }
    // Any lane of a splat will do, and the one that is already in place is the cheapest.
    let index = |(place, position): (&Option<(Id, u32)>, u32)| {
        let (source, lane) = (*place)?;
        let &(_, start, length, is_uniform) = layout.iter().find(|entry| entry.0 == source)?;
        Some(start + if is_uniform { position % length } else { lane })
    };
    let indices: Vec<u32> = lanes.iter().zip(0..).map(|lane| index(lane).unwrap_or(ANY_LANE)).collect();
    if graph[sources[0]].ty == ty && indices.iter().copied().eq(0..ty.lanes) {
        return sources[0];
    }
    graph.add(Node::new(Head::Vector(Vector::Permute(indices.into())), &sources, ty))
}

/// The scalar in every lane. An unspecified lane does not count as it: a splat would then share a class with
/// a node that lacks the lane, and lose it to that node wherever else it is used.
fn common_scalar(graph: &mut Graph, lanes: &Lanes<Id>) -> Option<Id> {
    if lanes.contains(&None) {
        return None;
    }
    let mut scalars = sources(lanes).into_iter().map(|source| repeated_scalar(graph, source));
    let first = scalars.next()??;
    scalars.all(|scalar| scalar == Some(first)).then_some(first)
}

/// In the order of their first use.
fn sources(lanes: &Lanes<Id>) -> Vec<Id> {
    let mut sources = Vec::new();
    for &(source, _) in lanes.iter().flatten() {
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources
}
