//! The integer linear program: one choice for each group, at the least cost, with the errors of each output in bounds.

use microlp::{ComparisonOp, OptimizationDirection, Problem, SolveOptions, Variable};
use nc_dialects::{Arith, Mode, Scalar};

use crate::budget::Goal;
use crate::graph::{Edge, Graph, Role};
use crate::plan::{self, Choice, Manner, Plan};
use crate::prices::Prices;
use crate::probe::{Place, Sensitivity};
use crate::scales::{Scales, size_of, whole_bits};

/// The search is bounded by work and never by time, so its result does not depend on the machine.
const MOST_NODES: u64 = 60;
const GAP: f64 = 0.01;

/// A cost, and an estimate of the load on each output.
#[derive(Clone)]
pub struct Entry {
    pub cost: f64,
    pub loads: Vec<f64>,
}

pub struct Model<'a> {
    goals: &'a [Goal],
    floors: Vec<f64>,
    groups: Vec<Vec<(Choice, Entry)>>,
    /// For each choice at the start of an edge, and each at its end.
    edges: Vec<(Edge, Vec<Vec<Entry>>)>,
    /// That of the kernel as it is written, which is the unit of all the others.
    untuned_cost: f64,
}

impl<'a> Model<'a> {
    pub fn new(
        graph: &Graph,
        scales: &Scales,
        choices: &[Vec<Choice>],
        prices: &mut Prices,
        goals: &'a [Goal],
        sensitivities: &[Sensitivity],
    ) -> Model<'a> {
        let written =
            |group: usize| Choice { scalar: graph.groups[group].declared, manner: Manner::AsWritten };
        let untuned_cost =
            (0..choices.len()).map(|group| prices.group(group, written(group))).sum::<f64>().max(1e-9);
        let mut groups = Vec::new();
        for (group, choices) in choices.iter().enumerate() {
            let entry = |&choice: &Choice| {
                let loads =
                    sensitivities.iter().map(|own| group_load(graph, scales, own, group, choice)).collect();
                (choice, Entry { cost: prices.group(group, choice) / untuned_cost, loads })
            };
            groups.push(choices.iter().map(entry).collect());
        }
        let mut edges = Vec::new();
        for &edge in &graph.edges {
            let mut entry = |from: Choice, to: Choice| {
                let to = plan::taken(scales, edge, from.scalar, to);
                let load = |own: &Sensitivity| {
                    if loses(from.scalar, to) { own.rounding(Place::Edge(edge), to) } else { 0.0 }
                };
                Entry {
                    cost: prices.conversion(edge, from.scalar, to) / untuned_cost,
                    loads: sensitivities.iter().map(load).collect(),
                }
            };
            let row = |&from: &Choice| choices[edge.to].iter().map(|&to| entry(from, to)).collect();
            edges.push((edge, choices[edge.from].iter().map(row).collect()));
        }
        Model {
            goals,
            floors: sensitivities.iter().map(|own| own.floor).collect(),
            groups,
            edges,
            untuned_cost,
        }
    }

    /// The cheapest plan in which each output's estimated load is at most its `room`, or for a weighted one counts as
    /// if divided by that. `allows` has to pass each choice that a group is not forced to.
    pub fn solve(&self, room: &[f64], allows: impl Fn(Choice) -> bool) -> Option<Plan> {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let mut rows: Vec<Vec<(Variable, f64)>> = vec![Vec::new(); self.goals.len()];
        let left = |output: usize| (room[output] - self.floors[output]).max(room[output] / 8.0);
        let is_promised = |output: &usize| matches!(self.goals[*output], Goal::Within(_));
        let mut variable = |problem: &mut Problem, entry: &Entry, is_whole: bool| {
            let (promised, weighted): (Vec<usize>, Vec<usize>) = (0..room.len()).partition(is_promised);
            let cost =
                entry.cost + weighted.iter().map(|&output| entry.loads[output] / room[output]).sum::<f64>();
            if cost > 1e6
                || cost.is_nan()
                || !promised.iter().all(|&output| entry.loads[output] <= left(output))
            {
                return None;
            }
            let variable =
                if is_whole { problem.add_binary_var(cost) } else { problem.add_var(cost, (0.0, 1.0)) };
            // What is far below the solver's tolerance would only hurt its pivots.
            let shares = promised.into_iter().map(|output| (output, entry.loads[output] / left(output)));
            shares
                .filter(|&(_, share)| share > 1e-5)
                .for_each(|(output, share)| rows[output].push((variable, share)));
            Some(variable)
        };
        let mut picks: Vec<Vec<Option<Variable>>> = Vec::new();
        for options in &self.groups {
            let pick = |(choice, entry): &(Choice, Entry)| {
                (options.len() == 1 || allows(*choice)).then(|| variable(&mut problem, entry, true))?
            };
            picks.push(options.iter().map(pick).collect());
            let one: Vec<(Variable, f64)> = picks.last()?.iter().flatten().map(|&pick| (pick, 1.0)).collect();
            problem.add_constraint(Some(one).filter(|one| !one.is_empty())?, ComparisonOp::Eq, 1.0);
        }
        for (edge, entries) in &self.edges {
            let (from, to) = (&picks[edge.from], &picks[edge.to]);
            let mut sums: Vec<Vec<(Variable, f64)>> =
                from.iter().chain(to).map(|pick| pick.iter().map(|&pick| (pick, -1.0)).collect()).collect();
            for (row, column) in
                (0..from.len()).flat_map(|row| (0..to.len()).map(move |column| (row, column)))
            {
                let pair = from[row]
                    .and(to[column])
                    .and_then(|_| variable(&mut problem, &entries[row][column], false));
                [row, from.len() + column]
                    .into_iter()
                    .for_each(|sum| sums[sum].extend(pair.map(|pair| (pair, 1.0))));
            }
            sums.into_iter()
                .filter(|sum| !sum.is_empty())
                .for_each(|sum| _ = problem.add_constraint(sum, ComparisonOp::Eq, 0.0));
        }
        rows.into_iter()
            .filter(|row| !row.is_empty())
            .for_each(|row| _ = problem.add_constraint(row, ComparisonOp::Le, 1.0));
        let mut options = SolveOptions::default();
        (options.node_limit, options.mip_gap) = (Some(MOST_NODES), GAP);
        let solution = problem.solve_with(options).ok()?.into_solution().ok()?;
        let chosen = |(options, picks): (&Vec<(Choice, Entry)>, &Vec<Option<Variable>>)| {
            Some(
                options[picks
                    .iter()
                    .position(|pick| pick.is_some_and(|pick| solution.var_value(pick) > 0.5))?]
                .0,
            )
        };
        self.groups.iter().zip(&picks).map(chosen).collect::<Option<_>>().map(Plan)
    }

    /// For a plan that is made of the model's choices.
    pub fn estimate(&self, plan: &Plan) -> Entry {
        let position = |group: usize| {
            self.groups[group]
                .iter()
                .position(|(choice, _)| *choice == plan.0[group])
                .expect("it is a choice")
        };
        let groups = (0..self.groups.len()).map(|group| &self.groups[group][position(group)].1);
        let edges = self.edges.iter().map(|(edge, entries)| &entries[position(edge.from)][position(edge.to)]);
        groups.chain(edges).fold(Entry { cost: 0.0, loads: self.floors.clone() }, |mut sum, entry| {
            sum.loads.iter_mut().zip(&entry.loads).for_each(|(sum, load)| *sum += load);
            Entry { cost: sum.cost + entry.cost, ..sum }
        })
    }

    pub fn has_work(&self) -> bool {
        self.untuned_cost > 1e-9
    }
}

/// Whether a conversion rounds.
fn loses(from: Scalar, to: Scalar) -> bool {
    let digits = |scalar: Scalar| if scalar.is_fixed() { scalar.bits() - 1 } else { scalar.digits() };
    match (from.fixed(), to.fixed()) {
        (Some(from), Some(to)) => to.fraction() < from.fraction(),
        (None, Some(_)) => true,
        (_, None) => digits(to) < digits(from) || (from, to) == (Scalar::Bf16, Scalar::F16),
    }
}

fn group_load(graph: &Graph, scales: &Scales, own: &Sensitivity, group: usize, choice: Choice) -> f64 {
    let (function, to) = (graph.function, choice.scalar);
    let mut load = match to.fixed() {
        None => {
            let has_math = graph.arithmetic(group).any(|(_, op)| op.is_math());
            let half_steps = if choice.manner == Manner::Loose {
                8.0
            } else if has_math {
                2.0
            } else {
                1.0
            };
            own.rounding(Place::Sums(group), to) + half_steps * own.rounding(Place::Products(group), to)
        }
        Some(format) => {
            let error = |(op, arith): (_, Arith)| {
                let product =
                    arith.mixes_formats().then(|| plan::product(graph, scales, op, choice, |_| Scalar::F64));
                product.map_or(format.step() / 2.0, |product| {
                    let step = |scalar: Scalar| (-scalar.fraction() as f64).exp2();
                    let size = |position: usize| size_of(graph, scales, function[op].operands[position]);
                    let coarsened =
                        |position: usize| step(product.operands[position]) / 2.0 * size(1 - position);
                    let rounded =
                        if choice.manner == Manner::Widening { 0.0 } else { step(product.result) / 2.0 };
                    rounded + if product.given_up > 0 { coarsened(0) + coarsened(1) } else { 0.0 }
                })
            };
            own.absolute(Place::Products(group), graph.arithmetic(group).map(error).fold(0.0, f64::max))
        }
    };
    if choice.manner != Manner::AsWritten && loses(graph.groups[group].declared, to) {
        let is_read_and_written = !graph.is_source(group)
            && graph.groups[group]
                .parameters
                .iter()
                .any(|&position| function.signature.parameters[position].mode == Mode::Mut);
        load += own.rounding(if is_read_and_written { Place::Sums(group) } else { Place::Source(group) }, to);
    }
    let mut constants: Vec<_> = graph
        .uses
        .iter()
        .filter(|found| found.to == group && graph.group(found.value).is_none())
        .map(|found| (found.value, found.role))
        .collect();
    constants.sort_unstable();
    constants.dedup_by_key(|&mut (value, _)| value);
    for (value, role) in constants {
        let number = plan::number(function, value);
        let tight = whole_bits(number.abs()).and_then(|whole| plan::format(to.bits(), whole));
        let to = tight.filter(|_| role == Role::Factor && to.is_fixed()).unwrap_or(to);
        load += own.absolute(Place::Constant(value, group), (to.to_float(to.round(number)) - number).abs());
    }
    load
}
