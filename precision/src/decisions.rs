//! What tuning has made of each group, for reports.

use nc_analysis::errors::Report;
use nc_dialects::{Kind, Memory, Scalar, Span, Value};

use crate::graph::{Graph, root};
use crate::plan::{self, Manner, Plan};
use crate::scales::Scales;

#[derive(Clone, Debug)]
pub struct Decision {
    /// The first expression or declaration in it.
    pub span: Span,
    /// Each expression of the kernel's own text that gives one of its values, or names its array.
    pub mentions: Vec<Span>,
    pub parameters: Vec<usize>,
    pub range: [f64; 2],
    pub written: Scalar,
    pub chosen: Scalar,
    /// Its math functions are those within 4 ULP.
    pub is_loose: bool,
    /// The other types that its users convert it to.
    pub read_as: Vec<Scalar>,
}

pub fn of(graph: &Graph, scales: &Scales, plan: &Plan, untuned: &Report) -> Vec<Decision> {
    let function = graph.function;
    let mut mentions = vec![Vec::new(); graph.groups.len()];
    for (&value, spans) in &function.mentions {
        let is_view =
            function.producer(value).is_some_and(|data| matches!(data.kind, Kind::Memory(Memory::View(_))));
        let group = graph.group(if is_view { root(function, value) } else { value });
        group.into_iter().for_each(|group| mentions[group].extend(spans));
    }
    let decision = |(number, mentions): (usize, Vec<Span>)| {
        let (group, choice) = (&graph.groups[number], plan.0[number]);
        let stored =
            graph.uses.iter().filter(|found| found.to == number && function[found.user].results.is_empty());
        let seen = group
            .values
            .iter()
            .map(|&value: &Value| (value, None))
            .chain(stored.map(|found| (found.value, Some(found.user))));
        let hull = |[low, high]: [f64; 2], [below, above]: [f64; 2]| [low.min(below), high.max(above)];
        let [low, high] =
            seen.filter_map(|key| untuned.values.get(&key).copied()).reduce(hull).unwrap_or([0.0; 2]);
        let leaving = graph.edges.iter().filter(|edge| edge.from == number);
        let mut read_as: Vec<Scalar> =
            leaving.map(|&edge| plan::taken(scales, edge, choice.scalar, plan.0[edge.to])).collect();
        read_as.retain(|&scalar| scalar != choice.scalar);
        read_as.sort_unstable();
        read_as.dedup();
        Decision {
            span: group.span,
            mentions,
            parameters: group.parameters.clone(),
            range: [low.max(-scales.held[number]), high.min(scales.held[number])],
            written: group.declared,
            chosen: choice.scalar,
            is_loose: choice.manner == Manner::Loose,
            read_as,
        }
    };
    mentions.into_iter().enumerate().map(decision).collect()
}
