//! Packs straight-line code: like, independent scalar ops become the lanes of one vector op.
//!
//! A [`Block`] is a run of ops whose loads can all come first and whose stores last. Neighbouring stores
//! ask for vectors, as do a loop's `accumulators` and the levels of `trees`, and
//! the [`Packer`] works down from those to the loads, with a permute wherever a vector
//! is wanted in an order that none has. By itself that shuffles at every stage of a butterfly network, so
//! `network` first numbers the values of each stage, and `layouts` picks the bits of those numbers that go
//! in the lanes. Each lane computes exactly what its scalar did, so all of this holds in every model.

mod accumulators;
mod block;
mod gather;
mod layouts;
mod network;
mod operands;
mod packer;
mod trees;

use std::cell::LazyCell;
use std::rc::Rc;

use nc_dialects::{Fate, Function, Op, Region, RegionRole, Rewriter, Value, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Vectoriser;
use super::cycles::region_cycles;
pub use accumulators::{carried_cycles, carry};
use block::{Block, Place};
use layouts::Plan;
use network::{Grain, Network};
use packer::{Packed, Packer};
pub use trees::is_joint;

/// Vectors have to beat scalars by this factor, since the estimate leaves out their longer latency.
const MARGIN: f32 = 1.1;

/// Code outside loops waits for its shuffles more than it does for a free port. There the plan with the fewest
/// wins, of those whose cycles are within this factor of the least.
const LEEWAY: f32 = 1.2;

/// The blocks of the regions seen so far, and how each is to be packed.
#[derive(Default)]
pub struct Packing {
    /// Each stage keeps its written order, to show what choosing layouts is worth.
    is_plain: bool,
    surveyed: FxHashSet<Region>,
    /// By each of their stores, and by their last op.
    blocks: FxHashMap<Op, Rc<Block>>,
    /// By the block's last op, or the loop that it yields to. `None` leaves it scalar.
    plans: FxHashMap<Op, Option<Rc<Plan>>>,
    /// The vector for each group of accumulators, as an iteration starts.
    carried: Vec<Value>,
}

impl Packing {
    pub fn new(is_plain: bool) -> Packing {
        Packing { is_plain, ..Packing::default() }
    }

    /// The most lanes of a block in a region that has been lowered or tried, if one is packed.
    pub fn lanes_in(&self, function: &Function, region: Region) -> Option<u32> {
        function[region].ops.iter().filter_map(|op| Some(self.plans.get(op)?.as_ref()?.lanes)).max()
    }
}

/// Takes charge of a store or a joint of a tree, if it is in a block. The block's last op emits all of it.
pub fn take(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> bool {
    let (function, region) = (rewriter.old, vectoriser.facts.nesting().region(op));
    if !vectoriser.packing.surveyed.contains(&region) {
        survey(vectoriser, region, &[]);
    }
    let Some(block) = vectoriser.packing.blocks.get(&op).cloned() else { return false };
    if !function[op].results.is_empty() {
        rewriter.copy(op, vectoriser);
    }
    if block.end() == Some(op) {
        let is_in_loop =
            vectoriser.facts.nesting().owner(region).is_some_and(|owner| function[owner].kind.is_loop());
        let totals =
            emit(vectoriser, rewriter, &block, op, is_in_loop).into_iter().flat_map(|(_, held)| held);
        for (run, total) in block.writes.iter().zip(totals) {
            if let Place::Tree(root) = run.place {
                rewriter.set(function[root].results[0], total);
            }
        }
    }
    true
}

/// Cuts a region into blocks, and gives the last.
fn survey(vectoriser: &mut Vectoriser, region: Region, groups: &[Vec<usize>]) -> Option<Rc<Block>> {
    let blocks = Block::all(vectoriser.facts, vectoriser.target, &vectoriser.uses, region, groups);
    let (packing, mut last) = (&mut vectoriser.packing, None);
    packing.surveyed.insert(region);
    for block in blocks.into_iter().map(Rc::new) {
        packing.blocks.extend(block.stores.iter().copied().chain(block.end()).map(|op| (op, block.clone())));
        last = Some(block);
    }
    last
}

/// Emits the stores of the block that is known by `op`. If it is packed, this gives its lanes and what it holds.
fn emit(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    block: &Block,
    op: Op,
    is_in_loop: bool,
) -> Option<(u32, Vec<Value>)> {
    if !vectoriser.packing.plans.contains_key(&op) {
        let plan = cheapest(vectoriser, rewriter, block, is_in_loop);
        if let Some(plan) = plan.as_ref().filter(|_| !is_in_loop) {
            rewriter.new.judge(Verdict::new(
                rewriter.old[op].span,
                Fate::Packed { lanes: plan.lanes, is_loop: false },
            ));
        }
        vectoriser.packing.plans.insert(op, plan.map(Rc::new));
    }
    let Some(plan) = vectoriser.packing.plans[&op].clone() else {
        block.stores.iter().for_each(|&store| super::lower_access(rewriter, store));
        return None;
    };
    Some((plan.lanes, Packer::new(vectoriser, rewriter, block, &plan).run().held))
}

/// Tries whole registers, and then narrower vectors for as long as that helps.
fn cheapest(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    block: &Block,
    is_in_loop: bool,
) -> Option<Plan> {
    let function = rewriter.old;
    let scalar =
        block.scalar_cycles(function, &mut vectoriser.costs, block.results(function), block.stores.len());
    let networks = Network::distinct(function, block, Grain::Coarse);
    let finer = LazyCell::new(|| Network::distinct(function, block, Grain::Fine));
    let (mut trials, mut least) = (Vec::new(), f32::INFINITY);
    for lanes in (1..=block.most_lanes(vectoriser.target).ilog2()).rev().map(|bits| 1 << bits) {
        let mut plans_for = |networks: &[Network]| -> Vec<Plan> {
            networks
                .iter()
                .flat_map(|network| layouts::plans(network, lanes, &mut vectoriser.costs))
                .collect()
        };
        let mut plans = plans_for(&networks);
        if plans.is_empty() {
            plans = plans_for(&finer);
        }
        plans.push(Plan::without_packs(lanes));
        let tried = plans.into_iter().filter_map(|plan| Trial::run(vectoriser, rewriter, block, plan));
        trials.extend(tried.filter(|trial| trial.cycles * MARGIN < scalar));
        let before = std::mem::replace(
            &mut least,
            trials.iter().map(|trial| trial.cycles).fold(f32::INFINITY, f32::min),
        );
        if least == before && least.is_finite() {
            break;
        }
    }
    trials.retain(|trial| trial.cycles <= least * if is_in_loop { 1.0 } else { LEEWAY });
    let best = trials.into_iter().min_by_key(|trial| trial.shuffles)?.plan;
    Some(match networks.first().filter(|_| vectoriser.packing.is_plain) {
        Some(network) => Plan::as_written(network, best.lanes),
        None => best,
    })
}

struct Trial {
    plan: Plan,
    cycles: f32,
    shuffles: usize,
}

impl Trial {
    /// Carries out a plan in a region that no op will own.
    fn run(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, block: &Block, plan: Plan) -> Option<Trial> {
        rewriter.new.open(RegionRole::Once, &[]);
        let packed = Packer::new(vectoriser, rewriter, block, &plan).run();
        let region = rewriter.new.close(&[]);
        let Packed { scalars, shuffles, held, .. } = Some(packed).filter(|packed| !packed.gave_up)?;
        let unpacked = block.scalar_cycles(rewriter.old, &mut vectoriser.costs, scalars.into_iter(), 0);
        let cycles =
            unpacked + region_cycles(vectoriser, &rewriter.new, region, &mut held.into_iter().collect());
        Some(Trial { plan, cycles, shuffles })
    }
}
