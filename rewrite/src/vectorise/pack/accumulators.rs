//! Carries the like accumulators of a loop as one vector, so that its body can be packed.
//!
//! Each keeps a lane to itself, and so the order of its updates.

use nc_dialects::{
    Arith, Builder, Control, Function, Kind, Op, Region, RegionRole, Rewriter, Scalar, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Packing, emit, survey};
use crate::vectorise::Vectoriser;
use crate::vectorise::cycles::region_cycles;

/// Fewer do not repay gathering them before the loop and parting them after it.
const FEWEST: usize = 4;

/// Lowers an innermost loop and gives its lanes, if packing its accumulators pays.
pub fn carry(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> Option<u32> {
    let PackedBody { region, slots, lanes } = PackedBody::new(vectoriser, rewriter, op)?;
    let data = &rewriter.old[op];
    let given = rewriter.get_all(&data.operands);
    rewriter.locate(op);
    let ((bounds, scalars), builder) = (given.split_at(3), &mut rewriter.new);
    let join = |slot: &Vec<usize>| {
        builder.build(&slot.iter().map(|&position| scalars[position]).collect::<Vec<_>>())
    };
    let initial: Vec<Value> = slots.iter().map(join).collect();
    let types = builder.types(&initial);
    let results =
        builder.push_with_regions(data.kind.clone(), &[bounds, &initial].concat(), &[region], &types);
    let results = part(builder, &slots, &results);
    rewriter.set_all(&data.results, &results);
    Some(lanes)
}

/// What an iteration would take after [`carry`].
pub fn carried_cycles(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> Option<f32> {
    let region = PackedBody::new(vectoriser, rewriter, op)?.region;
    let mut needed = rewriter.new[region].yields.iter().copied().collect();
    Some(region_cycles(vectoriser, &rewriter.new, region, &mut needed))
}

struct PackedBody {
    /// No op owns it yet.
    region: Region,
    /// For each value that it carries, the positions of the old ones in its lanes.
    slots: Vec<Vec<usize>>,
    lanes: u32,
}

impl PackedBody {
    fn new(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> Option<PackedBody> {
        let (function, data) = (rewriter.old, &rewriter.old[op]);
        if !matches!(data.kind, Kind::Control(Control::For(form)) if !form.exits_early)
            || data.results.len() < FEWEST
            || function.ops_in(&data.regions).any(|inner| function[inner].kind.is_loop())
        {
            return None;
        }
        let groups = Some(groups(function, data.regions[0])).filter(|groups| !groups.is_empty())?;
        // The body falls into other blocks than it does when the accumulators are scalars.
        let fresh = Packing::new(vectoriser.packing.is_plain);
        let outer = std::mem::replace(&mut vectoriser.packing, fresh);
        let body = PackedBody::with_groups(vectoriser, rewriter, op, groups);
        vectoriser.packing = outer;
        body
    }

    fn with_groups(
        vectoriser: &mut Vectoriser,
        rewriter: &mut Rewriter,
        op: Op,
        mut slots: Vec<Vec<usize>>,
    ) -> Option<PackedBody> {
        let (function, data) = (rewriter.old, &rewriter.old[op]);
        let block = survey(vectoriser, data.regions[0], &slots)?;
        let grouped: FxHashSet<usize> = slots.iter().flatten().copied().collect();
        let singles = (0..data.results.len()).filter(|position| !grouped.contains(position));
        slots.extend(singles.clone().map(|position| vec![position]));
        let types = slots.iter().map(|slot| function.ty(data.results[slot[0]]).scalar.by(slot.len() as u32));
        let types: Vec<Type> = [Type::I64].into_iter().chain(types).collect();
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let arguments = [vec![parameters[0]], part(&mut rewriter.new, &slots, &parameters[1..])].concat();
        vectoriser.packing.carried = parameters[1..].to_vec();
        let scalars = rewriter.inline(data.regions[0], &arguments, vectoriser);
        let packed = emit(vectoriser, rewriter, &block, op, true);
        let region = rewriter.new.close(&[]);
        let (lanes, mut yields) = packed?;
        yields.extend(singles.map(|position| scalars[position]));
        rewriter.new.set_yields(region, &yields);
        Some(PackedBody { region, slots, lanes })
    }
}

/// The positions of the carried values that depend on no other, by their type and the op that updates them.
fn groups(function: &Function, region: Region) -> Vec<Vec<usize>> {
    let body = &function[region];
    // The one carried value that each value depends on, or `None` for several.
    let mut owners: FxHashMap<Value, Option<usize>> =
        body.parameters[1..].iter().copied().zip((0..).map(Some)).collect();
    for data in body.ops.iter().map(|&op| &function[op]) {
        let of_operands = data.operands.iter().filter_map(|value| owners.get(value).copied());
        let owner = if data.regions.is_empty() {
            of_operands.reduce(|a, b| a.filter(|_| a == b))
        } else {
            Some(None)
        };
        owners.extend(data.results.iter().filter_map(|&result| Some((result, owner?))));
    }
    let mut groups: Vec<((Scalar, Arith), Vec<usize>)> = Vec::new();
    for (position, &value) in body.yields.iter().enumerate() {
        let (scalar, update) = (function.ty(value).scalar, function.producer(value).map(|data| &data.kind));
        if let Some(&Kind::Arith(update)) = update
            && owners.get(&value) == Some(&Some(position))
            && !matches!(scalar, Scalar::Bool | Scalar::I64)
        {
            let key = (scalar, if update == Arith::Sub { Arith::Add } else { update });
            match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, group)) => group.push(position),
                None => groups.push((key, vec![position])),
            }
        }
    }
    groups.into_iter().map(|(_, group)| group).filter(|group| group.len() >= FEWEST).collect()
}

/// The lanes of a vector for each slot, in the order of their positions.
fn part(builder: &mut Builder, slots: &[Vec<usize>], vectors: &[Value]) -> Vec<Value> {
    let mut lanes = Vec::new();
    for (slot, &vector) in slots.iter().zip(vectors) {
        lanes.extend(slot.iter().zip(0..).map(|(&position, lane)| (position, builder.extract(vector, lane))));
    }
    lanes.sort_unstable();
    lanes.into_iter().map(|(_, lane)| lane).collect()
}
