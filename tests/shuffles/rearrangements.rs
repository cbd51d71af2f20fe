//! Random rearrangements in nc source, of every element type and of lengths up to 200.
//!
//! `NC_REARRANGEMENTS` sets how many are tried for each type on each target.

use fastrand::Rng;
use nc_dialects::{Argument, Scalar, Target};

use crate::source::{check, element_types, random_lane, same_lanes};

const LONGEST: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Alone,
    Rows,
    InPlace,
    RowsInPlace,
}

#[test]
fn random_rearrangements_are_right_on_every_target() {
    let count = std::env::var("NC_REARRANGEMENTS").map_or(4, |count| count.parse().unwrap());
    let settings = [Setting::Alone, Setting::Rows, Setting::InPlace, Setting::RowsInPlace];
    let mut seeds = 0..;
    for target in nc_testing::targets() {
        for element in element_types() {
            for (setting, seed) in settings.into_iter().cycle().take(count).zip(&mut seeds) {
                try_one(&mut Rng::with_seed(seed), element, setting, &target);
            }
        }
    }
}

fn try_one(
    random: &mut Rng,
    (name, scalar, parts): (&str, Scalar, usize),
    setting: Setting,
    target: &Target,
) {
    let length = match random.u8(..4) {
        0 => 1 << random.u8(..8),
        1 => random.usize(1..=LONGEST),
        _ => random.usize(1..=24),
    };
    let in_place = matches!(setting, Setting::InPlace | Setting::RowsInPlace);
    let has_rows = matches!(setting, Setting::Rows | Setting::RowsInPlace);
    let (mut lines, mut origins) = (String::new(), (0..length).collect::<Vec<usize>>());
    for _ in 0..random.u8(1..=3) {
        let (expression, picks) = step(random, origins.len());
        origins = picks.iter().map(|&pick| origins[pick]).collect();
        lines += &format!("let v = {expression}; ");
    }
    if in_place && origins.len() > length {
        origins.truncate(length);
        lines += &format!("let v = v[..{length}]; ");
    }

    let written = origins.len();
    let (axis, index, header) = if has_rows { ("m, ", "i, ", "for i in 0..m") } else { ("", "", "") };
    let (output, declared) =
        if in_place { ("x", String::new()) } else { ("y", format!(", y: out [{name}; {axis}{written}]")) };
    let mode = if in_place { "mut " } else { "" };
    let source = format!(
        "kernel k(m: size, x: {mode}[{name}; {axis}{length}]{declared}) {{
            {header} {{ let v = x[{index}..]; {lines} {output}[{index}..{written}] = v; }}
        }}"
    );

    let rows = if has_rows { random.usize(1..=70) } else { 1 };
    let input: Vec<u64> = (0..rows * length * parts).map(|_| random_lane(random, scalar)).collect();
    if in_place {
        origins.extend(written..length);
    }
    let rearranged =
        |row: &[u64]| origins.iter().flat_map(|origin| &row[origin * parts..][..parts]).copied().collect();
    let wanted = input.chunks(length * parts).map(rearranged).collect::<Vec<Vec<u64>>>().concat();
    let mut arguments = vec![Argument::scalar(rows as i64), Argument::from_lanes(scalar, input)];
    arguments.extend((!in_place).then(|| Argument::from_lanes(scalar, vec![0; wanted.len()])));
    check(&source, target, &arguments, same_lanes(scalar, &wanted));
}

/// An expression in `v`, and the position in `v` of each of its elements.
fn step(random: &mut Rng, length: usize) -> (String, Vec<usize>) {
    let ways =
        random.choice((1..=length).filter(|&ways| length.is_multiple_of(ways)).collect::<Vec<_>>()).unwrap();
    let part = length / ways;
    let transposed = (0..length).map(|k| k % ways * part + k / ways).collect();
    let slices = |slice: &dyn Fn(usize) -> String| (0..ways).map(slice).collect::<Vec<_>>().join(", ");
    let start = random.usize(..length);
    let permute = |picks: Vec<usize>| (format!("permute(v, {picks:?})"), picks);
    match random.u8(..9) {
        0 | 1 => {
            let mut picks: Vec<usize> = (0..length).collect();
            random.shuffle(&mut picks);
            permute(picks)
        }
        2 => {
            permute((0..random.usize(1..=LONGEST.min(2 * length))).map(|_| random.usize(..length)).collect())
        }
        3 => ("reverse(v)".into(), (0..length).rev().collect()),
        4 => (format!("concat(v[{start}..], v[..{start}])"), (start..length).chain(0..start).collect()),
        5 => {
            let (start, stride) = (start % 4, random.usize(1..=5));
            (format!("v[{start}.. step {stride}]"), (start..length).step_by(stride).collect())
        }
        6 => (
            format!("interleave({})", slices(&|way| format!("v[{}..{}]", way * part, (way + 1) * part))),
            transposed,
        ),
        7 => (
            format!("concat({})", slices(&|way| format!("v[{way}.. step {ways}]"))),
            (0..length).map(|k| k % part * ways + k / part).collect(),
        ),
        _ => {
            let matrix = format!("transpose([for r in 0..{ways}, c in 0..{part} {{ v[{part} * r + c] }}])");
            (
                format!("{{ let t = {matrix}; [for k in 0..{length} {{ t[k / {ways}, k % {ways}] }}] }}"),
                transposed,
            )
        }
    }
}
