//! Permutes of every element width: random ones, and the regular ones that special instructions match.

use fastrand::Rng;
use nc_dialects::{ANY_LANE, Scalar, Target, Value};

use crate::kernel::{INPUT_BYTES, Kernel, check, targets};

const ELEMENTS: [Scalar; 6] = [Scalar::U8, Scalar::I16, Scalar::I32, Scalar::F32, Scalar::U64, Scalar::F64];

/// Indices below `sources`, of one of several kinds of order.
pub fn indices(random: &mut Rng, lanes: u32, sources: u32) -> Vec<u32> {
    let (offset, factor, flipped) = (random.u32(..sources), random.u32(1..=5), random.u32(..64));
    let mut bits: Vec<u32> = (0..sources.next_power_of_two().ilog2()).collect();
    random.shuffle(&mut bits);
    let group = 1 << random.u32(1..=4);
    let in_group: Vec<u32> = (0..group).map(|_| random.u32(..group) + random.u32(..2) * lanes).collect();
    let kind = random.u32(..10);
    let index = |lane: u32| match kind {
        0 => lane * factor + offset % factor,
        1 => lane % factor * (sources / factor) + lane / factor,
        2 => lane / factor + offset,
        3 => lane ^ flipped,
        4 => bits.iter().zip(0..).map(|(bit, k)| (lane >> k & 1) << bit).sum(),
        5 => lane / group * group + in_group[(lane % group) as usize],
        6 => lane + random.u32(..factor) * lanes,
        7 => lane / group * group + lane % group + offset / group * group,
        _ => random.u32(..sources),
    };
    (0..lanes).map(index).map(|index| index % sources).collect()
}

fn check_batches(seeds: u64, mut add: impl FnMut(&mut Kernel, &mut Rng, &Target, Scalar)) {
    for (target, position) in targets().zip(0..) {
        for seed in 0..seeds {
            let (mut kernel, mut random) = (Kernel::new(), Rng::with_seed(seed * 8 + position));
            ELEMENTS.into_iter().for_each(|scalar| add(&mut kernel, &mut random, &target, scalar));
            check(&kernel.finish(), &target, &[0]);
        }
    }
}

#[test]
fn of_one_or_two_registers_and_zeros() {
    check_batches(40, |kernel, random, target, scalar| {
        let mut length = || (target.lanes(scalar.bytes()) >> random.u32(..6).saturating_sub(3)).max(2);
        let (lanes, ty) = (length(), scalar.by(length()));
        let mut sources: Vec<Value> = (0..random.u32(1..=2)).map(|k| kernel.read_once(ty, 64 * k)).collect();
        if random.u32(..4) == 0 {
            sources.push(kernel.bits(ty, 0));
        }
        let permuted = kernel.permute(&sources, indices(random, lanes, ty.lanes * sources.len() as u32));
        kernel.write(permuted);
    });
}

#[test]
fn of_any_length() {
    check_batches(8, |kernel, random, target, scalar| {
        let register = target.lanes(scalar.bytes());
        let mut length =
            || if random.bool() { register << random.u32(..3) } else { random.u32(2..=4 * register) };
        let (lanes, types) = (length(), [scalar.by(length()), scalar.by(length())]);
        let read = if random.bool() { Kernel::read } else { Kernel::read_once };
        let sources = [read(kernel, types[0], 0), read(kernel, types[1], INPUT_BYTES - types[1].bytes())];
        let sources = &sources[random.usize(..2)..];
        let total = sources.iter().map(|&source| kernel.ty(source).lanes).sum();
        for _ in 0..random.u32(1..=2) {
            let permuted = kernel.permute(sources, indices(random, lanes, total));
            kernel.write(permuted);
        }
    });
}

#[test]
fn with_lanes_that_do_not_matter() {
    check_batches(4, |kernel, random, target, scalar| {
        let lanes = 2 * target.lanes(scalar.bytes());
        let source = kernel.read_once(scalar.by(lanes), 0);
        let needed = indices(random, lanes, lanes);
        let all = indices(random, lanes, lanes).into_iter().zip(0..);
        let partial = kernel.permute(
            &[source],
            all.map(|(index, lane)| if needed.contains(&lane) { index } else { ANY_LANE }),
        );
        let whole = kernel.permute(&[partial], needed);
        kernel.write(whole);
    });
}

#[test]
fn of_a_thousand_lanes() {
    let reversed_bits: Vec<u32> = (0..1024u32).map(|lane| lane.reverse_bits() >> 22).collect();
    let mut shuffled = reversed_bits.clone();
    Rng::with_seed(1).shuffle(&mut shuffled);
    for (target, indices) in
        targets().flat_map(|target| [(target.clone(), &reversed_bits), (target, &shuffled)])
    {
        let mut kernel = Kernel::new();
        let source = kernel.read_once(Scalar::F32.by(1024), 0);
        let permuted = kernel.permute(&[source], indices.iter().copied());
        kernel.write(permuted);
        check(&kernel.finish(), &target, &[0]);
    }
}

#[test]
fn casts_between_all_integers() {
    let integers = || Scalar::ALL.into_iter().filter(|scalar| scalar.is_integer());
    for (target, lanes) in targets().flat_map(|target| [2, 8, 64].map(|lanes| (target.clone(), lanes))) {
        for read in [Kernel::read, Kernel::read_once] {
            let mut kernel = Kernel::new();
            for (from, to) in integers().flat_map(|from| integers().map(move |to| (from, to))) {
                let value = read(&mut kernel, from.by(lanes), INPUT_BYTES - from.by(lanes).bytes());
                let cast = kernel.cast(value, to);
                kernel.write(cast);
            }
            check(&kernel.finish(), &target, &[0]);
        }
    }
}

#[test]
fn every_lane_goes_out_and_in() {
    check_batches(1, |kernel, _, target, scalar| {
        let vector = kernel.read_once(scalar.by(target.lanes(scalar.bytes())), 0);
        let lanes: Vec<Value> =
            (0..kernel.ty(vector).lanes).rev().map(|lane| kernel.extract(vector, lane)).collect();
        for length in (1..=lanes.len().ilog2()).map(|bits| 1 << bits) {
            let made = [kernel.build(&lanes[..length]), kernel.splat(lanes[length - 1], length as u32)];
            made.into_iter().for_each(|vector| kernel.write(vector));
        }
    });
}
