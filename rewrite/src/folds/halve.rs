//! Joins the fields of records that lie one after another, by halving their number again and again.

use nc_dialects::{Arith, Builder, Target, Value, Vector};

/// A lane for each of the records in a vector. Each step leaves its results in whichever order keeps lanes within their
/// blocks, as such shuffles are the cheapest, and one permute at the end mends the order.
pub fn fold(builder: &mut Builder, join: Arith, mut vector: Value, records: u32, target: &Target) -> Value {
    let ty = builder.ty(vector);
    let (register, block) = (target.lanes(ty.scalar.bytes()), Vector::PACKED_BLOCK / ty.scalar.bytes());
    let fields = ty.lanes / records;
    let mut bits: Vec<usize> = (0..fields.ilog2()).map(|bit| 1 << bit).collect();
    // The first of the elements that each lane has taken in, and the other way round.
    let mut elements: Vec<usize> = (0..ty.lanes as usize).collect();
    let mut lanes: Vec<u32> = (0..ty.lanes).collect();
    // Partners in different registers need no shuffle, so they go first.
    while let Some(&bit) = bits.iter().min_by_key(|&&bit| (lanes[bit] < register, lanes[bit])) {
        bits.retain(|&other| other != bit);
        elements.retain(|element| element & bit == 0);
        if lanes[bit] < block {
            elements
                .sort_by_key(|&element| (lanes[element] / (2 * register), lanes[element] % register / block));
        }
        let halves = [0, bit]
            .map(|bit| builder.permute(&[vector], elements.iter().map(|element| lanes[element | bit])));
        vector = builder.arith(join, &halves);
        elements.iter().zip(0..).for_each(|(&element, lane)| lanes[element] = lane);
    }
    builder.permute(&[vector], lanes.into_iter().step_by(fields as usize))
}
