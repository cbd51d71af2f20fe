//! Chooses how each loop computes the addresses that are used inside it.

use std::cmp::Ordering;

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Kind, Op, Region, Space, Target, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access_of;
use super::rows::Predecessors;

/// How many addresses may be derived one from another. It bounds their latency, and the work here.
const LONGEST_CHAIN: usize = 16;

/// What one `For` does about addresses. All polynomials are over the values of the old function.
pub struct Plan {
    pub index: Value,
    /// The other symbols of its addresses that the loop defines.
    varying: FxHashSet<Value>,
    /// For each [regular part](Plan::regular_part) that moves with the index.
    pub recipes: FxHashMap<Poly, Recipe>,
    pub inductions: Vec<Induction>,
}

/// A value for the loop to carry, which grows by the same step in each iteration.
pub struct Induction {
    pub first: Poly,
    pub step: Poly,
}

pub enum Recipe {
    /// This induction.
    Pointer(usize),
    /// An invariant, plus the index times 1, 2, 4 or 8.
    Scaled { base: Poly, scale: i64 },
    /// An invariant, plus an induction that is shared by all addresses of one stride.
    Counted { base: Poly, induction: usize },
    /// Another of the loop's addresses, plus their invariant distance.
    Beside(Poly),
}

/// An address that some op needs.
#[derive(Clone)]
struct Demand {
    address: Poly,
    space: Space,
    /// An inner loop holds it in a register. Otherwise an access may add its parts at no cost.
    is_held: bool,
}

/// The addresses in one array that have one stride, such as the rows under a stencil.
struct Family {
    stride: Poly,
    /// The stride times the loop's step.
    step: Poly,
    /// What turns each member into its value in the first iteration: the stride times `start - index`.
    rewind: Poly,
    members: Vec<Demand>,
}

pub fn plan_loops(facts: &Facts, target: &Target, predecessors: &Predecessors) -> FxHashMap<Op, Plan> {
    let mut planner = Planner { facts, target, predecessors, plans: FxHashMap::default() };
    planner.collect(facts.function().body, &mut Vec::new());
    planner.plans
}

struct Planner<'a> {
    facts: &'a Facts<'a>,
    target: &'a Target,
    predecessors: &'a Predecessors,
    plans: FxHashMap<Op, Plan>,
}

impl Planner<'_> {
    /// Plans the loops in a region, and adds what they and its accesses need to `demands`.
    fn collect(&mut self, region: Region, demands: &mut Vec<Demand>) {
        let function = self.facts.function();
        for &op in &function[region].ops {
            let data = &function[op];
            if self.predecessors.contains_key(&op) {
                continue;
            }
            if let Some((access, position)) = access_of(data) {
                let address = self.facts.poly(data.operands[position]);
                demands.push(Demand { address, space: access.space, is_held: false });
            } else if matches!(data.kind, Kind::Control(Control::For(_))) {
                self.plan(op, demands);
            } else {
                data.regions.iter().for_each(|&inner| self.collect(inner, demands));
            }
        }
    }

    fn plan(&mut self, op: Op, outer: &mut Vec<Demand>) {
        let function = self.facts.function();
        let (body, mut demands) = (function[op].regions[0], Vec::new());
        self.collect(body, &mut demands);
        let index = function[body].parameters[0];
        let symbols = demands.iter().flat_map(|demand| demand.address.symbols());
        let varying = symbols.filter(|&symbol| symbol != index && self.facts.nesting().defines(op, symbol));
        let plan =
            Plan { index, varying: varying.collect(), recipes: FxHashMap::default(), inductions: Vec::new() };
        let mut draft = Draft { plan, outer, counters: FxHashMap::default() };
        let is_outer = demands.iter().any(|demand| demand.is_held);
        let families =
            draft.families(demands, [0, 2].map(|position| self.facts.poly(function[op].operands[position])));

        let streams: usize = families.iter().map(|family| family.members.len()).sum();
        let is_crowded = streams > self.target.general_registers as usize / 2;
        let mut sharing = FxHashMap::<&Poly, usize>::default();
        families
            .iter()
            .for_each(|family| *sharing.entry(&family.stride).or_default() += family.members.len());
        for family in &families {
            let scale = family.stride.as_constant().filter(|scale| [1, 2, 4, 8].contains(scale));
            let is_lone_access = matches!(family.members[..], [Demand { is_held: false, .. }]);
            if is_outer && !(is_lone_access && scale.is_some() && self.target.scaled_addresses) {
                draft.chain(family);
            } else if !self.target.scaled_addresses {
                draft.grid(family, 1);
            } else if is_crowded && family.members.len() > 4 {
                draft.grid(family, (family.members.len() - 1).isqrt() + 1);
            } else if scale.is_some() || sharing[&family.stride] > 1 {
                draft.index(family, scale);
            } else {
                draft.grid(family, 1);
            }
        }
        self.plans.insert(op, draft.plan);
    }
}

impl Plan {
    /// The terms of an address that are invariant, or an invariant times the index. Not its constant.
    pub fn regular_part(&self, address: &Poly) -> Poly {
        let varying = address.symbols().filter(|symbol| self.varying.contains(symbol));
        let (stride, base) =
            varying.fold(address.without_constant(), |rest, symbol| rest.split(symbol).1).split(self.index);
        let moving = stride.split(self.index).1.times(&Poly::symbol(self.index));
        base + &moving.unwrap_or_default()
    }
}

/// A plan in the making.
struct Draft<'a> {
    plan: Plan,
    /// What the loop needs on entry.
    outer: &'a mut Vec<Demand>,
    /// The shared induction for each stride.
    counters: FxHashMap<Poly, usize>,
}

impl Draft<'_> {
    /// Groups the demands that move with the index, and hands the others outward.
    fn families(&mut self, mut demands: Vec<Demand>, [start, step]: [Poly; 2]) -> Vec<Family> {
        let index = self.plan.index;
        demands.iter_mut().for_each(|demand| demand.address = self.plan.regular_part(&demand.address));
        demands.sort_by(|a, b| b.is_held.cmp(&a.is_held).then_with(|| order(&a.address, &b.address)));
        let (mut seen, mut positions, mut families) =
            (FxHashSet::default(), FxHashMap::default(), Vec::new());
        for demand in demands.into_iter().filter(|demand| seen.insert(demand.address.clone())) {
            let stride = demand.address.split(index).0;
            if stride.as_constant() == Some(0) {
                self.need(demand.address, demand.space);
            } else if let Some((step, rewind)) =
                stride.times(&step).zip(stride.times(&(&start - &Poly::symbol(index))))
            {
                let position = *positions.entry((demand.space, stride.clone())).or_insert(families.len());
                if position == families.len() {
                    families.push(Family { stride, step, rewind, members: Vec::new() });
                }
                families[position].members.push(demand);
            }
        }
        families
    }

    fn need(&mut self, address: Poly, space: Space) {
        self.outer.push(Demand { address, space, is_held: true });
    }

    /// Adds an induction that keeps the value of `moving`, which has the family's stride.
    fn carry(&mut self, family: &Family, moving: &Poly) -> usize {
        let first = moving + &family.rewind;
        self.need(first.clone(), family.members[0].space);
        self.plan.inductions.push(Induction { first, step: family.step.clone() });
        self.plan.inductions.len() - 1
    }

    /// An invariant base for each member, and one index for all: no work in the loop for each.
    fn index(&mut self, family: &Family, scale: Option<i64>) {
        for member in &family.members {
            let base = member.address.split(self.plan.index).1;
            self.need(base.clone(), member.space);
            let recipe = match scale {
                Some(scale) => Recipe::Scaled { base, scale },
                None => Recipe::Counted { induction: self.counter(family, &(&member.address - &base)), base },
            };
            self.plan.recipes.insert(member.address.clone(), recipe);
        }
    }

    fn counter(&mut self, family: &Family, moving: &Poly) -> usize {
        let known = self.counters.get(&family.stride).copied();
        let induction = known.unwrap_or_else(|| self.carry(family, moving));
        self.counters.insert(family.stride.clone(), induction);
        induction
    }

    /// A pointer for every `spacing` members. Evenly spaced rows repeat their distances from these, so
    /// sixteen of them take seven registers.
    fn grid(&mut self, family: &Family, spacing: usize) {
        for group in family.members.chunks(spacing) {
            let anchor = &group[0].address;
            let pointer = Recipe::Pointer(self.carry(family, anchor));
            self.plan.recipes.insert(anchor.clone(), pointer);
            let others =
                group[1..].iter().map(|member| (member.address.clone(), Recipe::Beside(anchor.clone())));
            self.plan.recipes.extend(others);
        }
    }

    /// For a loop that holds others: one pointer, and each further member from its nearest neighbour. That
    /// costs an addition in each iteration, as a pointer would, but keeps fewer values alive.
    fn chain(&mut self, family: &Family) {
        let mut placed: Vec<(&Demand, usize)> = Vec::new();
        for member in &family.members {
            let recent =
                placed.iter().rev().take(2 * LONGEST_CHAIN).filter(|(_, depth)| *depth < LONGEST_CHAIN);
            let nearest = recent.min_by_key(|(other, _)| {
                let distance = &member.address - &other.address;
                let size: u128 = distance.terms().map(|(_, factor)| factor.unsigned_abs()).sum();
                (distance.terms().count(), !other.is_held, size)
            });
            let (recipe, depth) = match nearest {
                Some((other, depth)) => (Recipe::Beside(other.address.clone()), depth + 1),
                None => (Recipe::Pointer(self.carry(family, &member.address)), 0),
            };
            self.plan.recipes.insert(member.address.clone(), recipe);
            placed.push((member, depth));
        }
    }
}

/// A total order in which `x`, `x + n` and `x + 2 n` follow each other.
fn order(a: &Poly, b: &Poly) -> Ordering {
    (a - b).terms().last().map_or(Ordering::Equal, |(_, factor)| factor.cmp(&0))
}
