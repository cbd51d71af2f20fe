//! Shuffles one of two sources first, so that each output takes the same lanes of both, as zips do.

use super::network::Network;
use super::{Lane, Place, Row, places, sources_of};

/// `leader` is the position of the source that stays as it is.
pub fn solve(network: &mut Network, rows: &[Row], leader: usize) -> Option<Vec<u32>> {
    let sources: [u32; 2] = sources_of(rows).try_into().ok()?;
    let (leader, follower) = (sources[leader], sources[1 - leader]);
    let mut twin = vec![Lane::Any; network.lengths[leader as usize] as usize];
    let mut moved = Vec::new();
    for (output, row) in rows.iter().enumerate() {
        let mut led = places(row).filter(|(_, place)| place.register == leader);
        for (position, place) in places(row).filter(|(_, place)| place.register == follower) {
            let (_, Place { lane, .. }) = led.next()?;
            let earlier = std::mem::replace(&mut twin[lane as usize], Lane::From(place));
            if ![Lane::Any, Lane::From(place)].contains(&earlier) {
                return None;
            }
            moved.push((output, position, lane));
        }
    }
    let (twin, mut rows) = (network.add(twin), rows.to_vec());
    for (output, position, lane) in moved {
        rows[output][position as usize] = Lane::from(twin, lane);
    }
    Some(rows.into_iter().map(|row| network.add(row)).collect())
}
