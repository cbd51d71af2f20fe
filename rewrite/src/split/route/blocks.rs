//! Methods that move whole blocks in a layer of their own, so that all other shuffles stay inside blocks.

use rustc_hash::FxHashMap;

use super::layers::Method;
use super::network::Network;
use super::{Lane, Place, Row, distinct, map_places, places, rename_all};

/// Brings the lanes that each block needs into it, as [`Cover`] does, and then applies `method`.
pub fn move_first(network: &mut Network, rows: &[Row], method: Method, aligned: bool) -> Option<Vec<u32>> {
    let block = several_blocks(network, rows)?;
    let cover = Cover::new(&network.lengths, rows, block, aligned)?;
    let run = |first: &Place| {
        (first.lane..first.lane + block).map(|lane| Lane::from(first.register, lane)).collect::<Row>()
    };
    let middle: Vec<Row> =
        cover.registers.iter().map(|windows| windows.iter().flat_map(run).collect()).collect();
    let registers = Method::IN_PLACE.apply(network, &middle);
    Some(method.apply(network, &rename_all(&cover.outputs, &registers)))
}

/// Has `method` make each block of the outputs at the position of its sources, and then moves it.
pub fn move_last(network: &mut Network, rows: &[Row], method: Method) -> Option<Vec<u32>> {
    let (block, length) = (several_blocks(network, rows)?, rows[0].len());
    let mut middle: Vec<Row> = Vec::new();
    let mut filled = vec![0; length / block as usize];
    let mut outputs = Vec::new();
    for wanted in rows.iter().flat_map(|row| row.chunks(block as usize)) {
        let &[home] = &distinct(places(wanted).map(|(_, place)| place.lane / block))[..] else { return None };
        let register = filled.get_mut(home as usize)?;
        if *register == middle.len() {
            middle.push(vec![Lane::Any; length]);
        }
        middle[*register][(home * block) as usize..][..block as usize].copy_from_slice(wanted);
        outputs.extend((0..block).map(|lane| Lane::from(*register as u32, home * block + lane)));
        *register += 1;
    }
    let registers = method.apply(network, &middle);
    let outputs: Vec<Row> = outputs.chunks(length).map(<[Lane]>::to_vec).collect();
    Some(Method::IN_PLACE.apply(network, &rename_all(&outputs, &registers)))
}

/// The lanes in a block, if the rows have more than one.
fn several_blocks(network: &Network, rows: &[Row]) -> Option<u32> {
    Some(network.block_lanes()).filter(|&block| block < rows[0].len() as u32)
}

/// Registers made of *windows*, runs of consecutive lanes of a source, such that each output finds its
/// lanes in windows at the position where it wants them.
pub struct Cover {
    /// The first lane of each window of each register.
    pub registers: Vec<Vec<Place>>,
    /// The rows, as drawn from those registers.
    pub outputs: Vec<Row>,
}

impl Cover {
    /// Covers rows over sources of these lengths. If `aligned`, windows start at multiples of their length.
    pub fn new(lengths: &[u32], rows: &[Row], window: u32, aligned: bool) -> Option<Cover> {
        let mut cover = Cover { registers: Vec::new(), outputs: Vec::new() };
        let mut known = FxHashMap::default();
        for row in rows {
            let choose = |wanted| windows(lengths, wanted, window, aligned);
            let needed: Vec<Vec<Place>> = row.chunks(window as usize).map(choose).collect::<Option<_>>()?;
            let longest = needed.iter().max_by_key(|windows| windows.len())?;
            let register = |k: usize| {
                let windows: Vec<Place> =
                    needed.iter().map(|own| *own.get(k).unwrap_or(&longest[k])).collect();
                *known.entry(windows).or_insert_with_key(|windows| {
                    cover.registers.push(windows.clone());
                    cover.registers.len() as u32 - 1
                })
            };
            let registers: Vec<u32> = (0..longest.len()).map(register).collect();
            cover.outputs.push(map_places(row, |position, place| {
                let own = &needed[(position / window) as usize];
                let k = own.partition_point(|&first| first <= place) - 1;
                Lane::from(registers[k], position / window * window + place.lane - own[k].lane)
            }));
        }
        Some(cover)
    }
}

/// The first lanes of few windows that hold what is wanted, in order. Of equally few, those that start at
/// round positions are likeliest to serve other rows too.
fn windows(lengths: &[u32], wanted: &[Lane], window: u32, aligned: bool) -> Option<Vec<Place>> {
    let wanted = distinct(places(wanted).map(|(_, place)| place));
    let starting_at = |origin: u32, step: u32| {
        let mut firsts: Vec<Place> = Vec::new();
        for &Place { register, lane } in &wanted {
            if !firsts.last().is_some_and(|last| last.register == register && lane < last.lane + window) {
                let latest = lengths[register as usize].checked_sub(window)?;
                firsts
                    .push(Place { register, lane: (lane - lane.saturating_sub(origin) % step).min(latest) });
            }
        }
        Some(firsts)
    };
    if aligned || wanted.len() < 2 {
        return starting_at(0, window);
    }
    // The fields of a group of elements share the windows that start where the group does.
    let stride = wanted[1].lane.abs_diff(wanted[0].lane).max(1);
    let group = wanted[0].lane / stride * stride;
    let choices = [starting_at(0, window)?, starting_at(group, window)?, starting_at(0, 1)?];
    choices.into_iter().min_by_key(Vec::len)
}
