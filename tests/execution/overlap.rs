//! The checks for overlap, against a count of the bytes that strided arrays really share.

use std::collections::HashSet;

use fastrand::Rng;
use nc::{Argument, Options, Program, Status};

const SOURCE: &str =
    "kernel probe(l: size, m: size, n: size, p: size, q: size, r: size, s: i64, t: i64, u: i64,
    a: [i16; l, m, n] stride(s, t, u), b: mut [i16; p, q, r] stride(s, t, u)) {}";

/// The first byte of each element.
fn places(start: i64, shape: &[i64], strides: &[i64]) -> Vec<i64> {
    let along = |places: Vec<i64>, (&extent, &stride): (&i64, &i64)| {
        places
            .into_iter()
            .flat_map(|place| (0..extent).map(move |index| place + 2 * index * stride))
            .collect()
    };
    shape.iter().zip(strides).fold(vec![start], along)
}

#[test]
fn arrays_of_equal_strides_are_judged_exactly() {
    let program = Program::from_source("probe.nc".as_ref(), SOURCE, &Options::default()).unwrap();
    let mut rng = Rng::with_seed(1);
    let (mut refused, mut interleaved) = (0, 0);
    for _ in 0..20_000 {
        let extents = [(); 6].map(|()| if rng.u32(..40) == 0 { 0 } else { rng.i64(1..4) });
        let (strides, offset) = ([(); 3].map(|()| rng.i64(-12..13)), 2 * rng.i64(0..30));
        let (a, b) = (places(0, &extents[..3], &strides), places(offset, &extents[3..], &strides));
        let written: HashSet<i64> = b.iter().copied().collect();
        let overlaps = written.len() < b.len() || a.iter().any(|place| written.contains(place));

        let mut arguments: Vec<Argument> = extents.into_iter().chain(strides).map(Argument::scalar).collect();
        arguments
            .extend([Argument::Buffer(vec![0; 64]), Argument::Inside { buffer: 9, offset: offset as usize }]);
        let status = nc_dialects::interpret(&program.module.kernels[0], &arguments).unwrap().status;
        assert_eq!(
            status,
            if overlaps { Status::OVERLAP } else { Status::OK },
            "{extents:?} {strides:?} {offset}"
        );
        refused += u32::from(overlaps);
        interleaved +=
            u32::from(!overlaps && a.iter().max() > b.iter().min() && b.iter().max() > a.iter().min());
    }
    assert!(refused > 2000 && interleaved > 2000, "{refused} refused, {interleaved} interleaved");
}
