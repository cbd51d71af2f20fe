//! A method for targets with few shuffles. Zipping the two halves of `stride * 2^k` elements `k` times
//! sorts them by field, whatever the stride, and unzipping them as often undoes that.

use super::network::Network;
use super::{Lane, Place, Row, map_places, sources_of};

/// Registers that hold the rows, if either way leaves the lanes of each in one register.
pub fn solve(network: &mut Network, rows: &[Row]) -> Option<Vec<u32>> {
    let (lanes, count) = (network.block_lanes(), network.lengths.len() as u32);
    if count.is_power_of_two() || network.lengths.iter().any(|&length| length != lanes) {
        return None;
    }
    // A zip doubles each position modulo the last, and an unzip halves it.
    let (total, rounds) = (count * lanes, (count * lanes).trailing_zeros());
    let times = |factor: u32, position: u32| {
        let product = u64::from(factor) * u64::from(position) % u64::from(total - 1);
        if position == total - 1 { position } else { product as u32 }
    };
    let outcome = |factor: u32, registers: &[u32]| {
        let moved = |_, Place { register, lane }| {
            let position = (0..rounds).fold(register * lanes + lane, |position, _| times(factor, position));
            Lane::from(registers[(position / lanes) as usize], position % lanes)
        };
        rows.iter().map(|row| map_places(row, moved)).collect::<Vec<Row>>()
    };
    let mut registers: Vec<u32> = (0..count).collect();
    let sorts = |factor| outcome(factor, &registers).iter().all(|row| sources_of(&[row]).len() == 1);
    let (forwards, backwards) =
        [(2, total / 2), (total / 2, 2)].into_iter().find(|&(factor, _)| sorts(factor))?;
    for _ in 0..rounds {
        let from = |position| Lane::from(registers[(position / lanes) as usize], position % lanes);
        let row =
            |k: u32| (k * lanes..(k + 1) * lanes).map(|position| from(times(backwards, position))).collect();
        registers = (0..count).map(|k| network.add(row(k))).collect();
    }
    Some(outcome(forwards, &registers).into_iter().map(|row| network.add(row)).collect())
}
