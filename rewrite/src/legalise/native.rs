//! Asks the target about ops on vectors of any length, one register's worth at a time.

use nc_dialects::{ANY_LANE, Arith, Cost, Kind, Target, Type, Vector};
use smallvec::SmallVec;

use super::rules::may_expand;
use super::site::Site;

/// Stands for the ops that every target selects, where its tables name no cost.
pub const SIMPLE: Cost = Cost { throughput: 1.0, latency: 1.0 };

/// The cost of an op, if the target has it.
pub fn cost(target: &Target, site: &Site) -> Option<Cost> {
    let widest = site.types().filter(|ty| ty.is_vector()).map(|ty| ty.scalar.bytes()).max().unwrap_or(1);
    let lanes = target.lanes(widest).min(site.lanes().next_power_of_two());
    let pieces = site.lanes().div_ceil(lanes) as f32;
    let piece = |ty: Type| if ty.is_vector() { ty.scalar.by(lanes) } else { ty };
    let mut operands: SmallVec<[Type; 4]> = site.operands.iter().map(|(ty, _)| piece(*ty)).collect();
    let result = site.result.map(piece);
    let (kind, times) = match (&site.kind, site.result) {
        (Kind::Const(_) | Kind::Arith(Arith::Pin), _) | (Kind::Arith(Arith::Rarely), Some(Type::BOOL)) => {
            return Some(Cost::default());
        }
        (Kind::Arith(Arith::Bitcast), Some(to)) if to.is_vector() && operands[0].is_vector() => {
            return Some(Cost::default());
        }
        (Kind::Arith(Arith::Bitcast), _) => {
            let found = target.instructions.cost(&site.kind, &[site.operands[0].0], &[], site.result);
            return found.or(Some(SIMPLE));
        }
        (Kind::Vector(Vector::Permute(indices)), Some(to)) => {
            return Some(permute(target, site, indices, piece(to)));
        }
        (Kind::Vector(Vector::Extract(lane)), _) => (&Kind::Vector(Vector::Extract(lane % lanes)), 1.0),
        (Kind::Vector(Vector::Pick | Vector::Compress | Vector::Count), _) if pieces > 1.0 => return None,
        (Kind::Vector(Vector::Splat), _) => (&site.kind, 1.0),
        (Kind::Vector(Vector::Pack), _) => (&site.kind, (pieces / 2.0).max(1.0)),
        (Kind::Vector(Vector::Build), _) => {
            operands.resize(lanes as usize, operands[0]);
            (&site.kind, pieces)
        }
        (kind, _) => (kind, pieces),
    };
    let constants: SmallVec<[Option<u64>; 4]> =
        site.operands.iter().take(operands.len()).map(|(_, form)| form.uniform()).collect();
    let found = target.instructions.cost(kind, &operands, &constants, result);
    let cost = found.or_else(|| (!may_be_missing(site)).then_some(SIMPLE))?;
    Some(Cost { throughput: cost.throughput * times, ..cost })
}

fn may_be_missing(site: &Site) -> bool {
    match site.kind {
        Kind::Arith(Arith::Cast) => !site.types().all(|ty| ty.scalar.is_integer()),
        // The last operand of a plain access is its address.
        Kind::Memory(_) => {
            may_expand(&site.kind) && site.operands.last().is_some_and(|(ty, _)| *ty != Type::I64)
        }
        _ => may_expand(&site.kind),
    }
}

/// Each register of the result takes one shuffle for every source register after its first.
fn permute(target: &Target, site: &Site, indices: &[u32], register: Type) -> Cost {
    let lanes = register.lanes.max(2);
    let mut places = Vec::new();
    for (operand, (ty, _)) in site.operands.iter().enumerate() {
        places.extend((0..ty.lanes).map(|lane| ((operand, lane / lanes), lane % lanes)));
    }
    let mut total = Cost::default();
    for wanted in indices.chunks(lanes as usize) {
        let mut sources = Vec::new();
        let mut local = vec![ANY_LANE; lanes as usize];
        for (slot, &index) in local.iter_mut().zip(wanted) {
            let Some(&(source, lane)) = places.get(index as usize) else { continue };
            if !sources.contains(&source) {
                sources.push(source);
            }
            *slot = if source == sources[0] { lane } else { lanes + lane };
        }
        if local.iter().zip(0..).all(|(&index, lane)| index == lane || index == ANY_LANE) {
            continue;
        }
        let operands = &[register; 2][..sources.len().min(2)];
        let kind = Vector::Permute(local.into()).into();
        let zero =
            |&(operand, _): &(usize, u32)| site.operands[operand].1.uniform().filter(|&bits| bits == 0);
        let zeros: SmallVec<[Option<u64>; 2]> =
            sources.iter().filter(|_| sources.len() == 2).map(zero).collect();
        let one = target.instructions.cost(&kind, operands, &zeros, Some(register)).unwrap_or(SIMPLE);
        let shuffles = (sources.len() - 1).max(1) as f32;
        total.throughput += one.throughput * shuffles;
        total.latency = total.latency.max(one.latency * shuffles);
    }
    total
}
