use fastrand::Rng;
use nc_dialects::{Argument, Arith, Function, Kind, Memory, Scalar, Type, Vector, compare, verify};

use super::{ACCESS, kernel, mock};
use crate::legalise::site::Site;
use crate::legalise::{legalise, rules, term};

const LANES: u32 = 300;

/// Looks up the first array in a table, with the op as it is or as a rule expands it.
fn look_up(entries: &[u64], ty: Type, rule: Option<rules::Rule>) -> Option<Function> {
    let mut builder = kernel([ty.scalar.unsigned(); 2]);
    let (arrays, kind) = (builder.arguments(), Kind::from(Vector::Lookup(entries.into())));
    let indices = builder.value(Memory::Read(ACCESS), &arrays[..1], ty.of(ty.scalar.unsigned()));
    let indices = builder.arith_with(Arith::And, indices, entries.len() as i64 - 1);
    let site = Site::new(&builder, &kind, &[indices], Some(ty));
    let found = match rule {
        Some(rule) => term::expand(rule, &site, &[indices], &mut builder, &mock::target(50, 1))?,
        None => builder.value(kind, &[indices], ty),
    };
    builder.statement(Memory::Write(ACCESS), &[found, arrays[1]]);
    let status = builder.int(Type::I32, 0);
    Some(builder.finish(status))
}

#[test]
fn every_rule_and_every_target_finds_the_same_entries() {
    let mut rng = Rng::with_seed(1);
    for scalar in [Scalar::U8, Scalar::I16, Scalar::F32, Scalar::F64] {
        for length in (1..=8).map(|bits| 1 << bits) {
            let entries: Vec<u64> = (0..length).map(|_| rng.u64(..) & scalar.all_ones()).collect();
            let indices = Argument::from_lanes(scalar.unsigned(), (0..LANES).map(u64::from));
            let (ty, target) = (scalar.by(LANES), mock::target(rng.u32(..100), rng.u64(..)));
            let plain = look_up(&entries, ty, None).unwrap();
            let legal = legalise(&plain, &target);
            assert_eq!(mock::illegal_op(&legal, &target), None);
            let rules = rules::alternatives(&Vector::Lookup(entries[..].into()).into()).iter();
            for expanded in rules.filter_map(|&rule| look_up(&entries, ty, Some(rule))).chain([legal]) {
                verify(&expanded).unwrap();
                compare(&plain, &expanded, &[indices.clone(), indices.clone()]).unwrap();
            }
        }
    }
}
