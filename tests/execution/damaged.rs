//! Damaged source and IR text go through every pass and the encoder. Each gives a library or an error that
//! blames the input. `NC_DAMAGE=100000` tries that many of each.

use std::panic::catch_unwind;
use std::path::Path;

use fastrand::Rng;
use nc::{Dialect, FpModel, Library, Options, Program, TARGET_NAMES, Target, pipeline};

const SOURCES: [&str; 6] = [
    "kernel k(n: size, a: f32, x: [f16; n + 2], y: mut [f32; n]) -> f32 where n > 1 {
        for i in 0..n { if y[i] > 0.5 { y[i] = fma(a, x[i + 1] as f32, 2.0); } } sum(y * y) }",
    "kernel k(m: size, n: size, a: [u8; m, n, 3], p: [i32; n], y: out [i16; m, n]) {
        for i in rev(0..m), j in 0..n step 2 { y[i, j] = (a[i, p[j], 1] >> 2) as i16 / 7; } }",
    "kernel k(n: size, z: [c32; n], y: mut [f64; 4]) -> i64 {
        let mut t: [f32; n] = abs(z); let mut i = 0;
        while i < n { if t[i] < 1 { break; } t[i / 2] += 1; i += 1; }
        y[..] = permute(y, [3, 1, 0, 2]) % 3; if i == 9 { fail 1; } argmax(t) }",
    "struct P { x: f32, w: [i16; 2] }
     kernel k(n: size, l: size, p: mut [P; n], a: [f32; n, 2] stride(l, 1), s: mut i64) {
        for i in 0..n { p[i].x += a[i, 1]; s += p[i].w[0] as i64; } }",
    "const W = [1, 2, 3]; fn g<N>(v: [u32; N]) -> u32 { if N == 1 { v[0] } else { g(v[1..]) ^ v[0] * 3 } }
     kernel k(n: size, x: [u32; n], y: out [u32; n] may_be x) { for i in 2..n { y[i] = g(x[i - 2..i + 1] * W); } }",
    "kernel k(n: size, x: [f64; 2 * n], y: out [bf16; n], b: bool) {
        for i in 0..n { y[i] = select(b, min(x[2 * i], 0), round(x[2 * i + 1])) as bf16; } }",
];

const NUMBERS: [&str; 9] =
    ["0", "1", "3", "64", "255", "65536", "2147483647", "4294967296", "9223372036854775807"];

#[test]
fn damaged_source_never_stops_the_compiler() {
    let tokens = SOURCES.map(tokens);
    attempt_many(|random, target| {
        let text = damage(&tokens[random.usize(..tokens.len())], random);
        let options = Options {
            fp_model: random.choice(FpModel::NAMED).unwrap().0,
            protect_parens: random.bool(),
            ..Options::default()
        };
        survives(&text, target, || {
            finish(Program::from_source(Path::new("k.nc"), &text, &options)?, 0, target)
        })
    });
}

#[test]
fn damaged_ir_never_stops_the_compiler() {
    let mut stages = Vec::new();
    for (source, name) in TARGET_NAMES[1..].iter().flat_map(|name| SOURCES.map(|source| (source, name))) {
        let mut program = Program::from_source(Path::new("k.nc"), source, &Options::default()).unwrap();
        for (done, pass) in pipeline::PASSES.iter().enumerate() {
            program.run(&[*pass], &nc::target(name).unwrap()).unwrap();
            // The machine dialect has few passes, and the most to check.
            let weight = if program.module.kernels[0].dialect == Dialect::Machine { 3 } else { 1 };
            stages.extend(std::iter::repeat_n((name, done + 1, program.text()), weight));
        }
    }
    attempt_many(|random, _| {
        let (name, done, text) = &stages[random.usize(..stages.len())];
        let (text, target) = (damage(&tokens(text), random), &nc::target(name).unwrap());
        survives(&text, target, || finish(Program::from_ir(Path::new("k.ir"), &text)?, *done, target))
    });
}

/// `attempt` gives whether its input compiled, or else what went wrong.
fn attempt_many(attempt: impl Fn(&mut Rng, &Target) -> Result<bool, String>) {
    let count = std::env::var("NC_DAMAGE").map_or(500, |count| count.parse().unwrap());
    let outcomes = (0..count).map(|seed| {
        let mut random = Rng::with_seed(seed);
        let target = nc::target(random.choice(&TARGET_NAMES[1..]).unwrap()).unwrap();
        attempt(&mut random, &target).inspect_err(|problem| eprintln!("seed {seed}: {problem}"))
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().all(Result::is_ok), "the failures are shown above");
    assert!(outcomes.iter().filter(|&outcome| *outcome == Ok(true)).count() as u64 > count / 20);
}

fn survives(text: &str, target: &Target, compile: impl FnOnce() -> nc::Result<()>) -> Result<bool, String> {
    let problem = match catch_unwind(std::panic::AssertUnwindSafe(compile)) {
        Ok(Ok(())) => return Ok(true),
        Ok(Err(error)) => error.render(false),
        Err(_) => "internal error: a panic".into(),
    };
    if problem.contains("internal error") {
        Err(format!("{problem}\non {}:\n{text}", target.name))
    } else {
        Ok(false)
    }
}

fn finish(mut program: Program, done: usize, target: &Target) -> nc::Result<()> {
    program.run(&pipeline::PASSES[done..], target)?;
    program.assembly()?;
    Library::new(&program, target).map(drop)
}

/// Words, numbers, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%^".contains(byte);
    let runs = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b));
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

/// Most changes put a token in the place of a like one, so that the text gets past the parser.
fn damage(tokens: &[&str], random: &mut Rng) -> String {
    let class = |token: &str| match token.as_bytes() {
        [b'0'..=b'9', ..] => b'0',
        [b'i' | b'u' | b'f', b'0'..=b'9', ..] | [b'b', b'f', ..] => b't',
        [letter] if letter.is_ascii_alphabetic() => b'v',
        [letter, ..] if letter.is_ascii_alphabetic() => b'w',
        [b'+' | b'-' | b'*' | b'/' | b'<' | b'>' | b'%' | b'^'] => b'+',
        _ => token.as_bytes()[0],
    };
    let is_telling = |&position: &usize| b"0tvw+%^".contains(&class(tokens[position]));
    let telling: Vec<usize> = (0..tokens.len()).filter(is_telling).collect();
    let mut damaged = tokens.to_vec();
    for _ in 0..1 + random.u32(..4) / 3 {
        let position = *random.choice(&telling).unwrap();
        let alike: Vec<&str> =
            tokens.iter().copied().filter(|&token| class(token) == class(tokens[position])).collect();
        match random.u32(..12) {
            0 => damaged[random.usize(..tokens.len())] = "",
            1 => damaged.swap(position, random.usize(..tokens.len())),
            2 => damaged[position..]
                .iter_mut()
                .take_while(|token| **token != "\n")
                .for_each(|token| *token = ""),
            3..8 if class(tokens[position]) == b'0' => damaged[position] = random.choice(NUMBERS).unwrap(),
            _ => damaged[position] = random.choice(alike).unwrap(),
        }
    }
    damaged.concat()
}
