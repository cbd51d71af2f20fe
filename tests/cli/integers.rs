//! Integer code takes the instructions that are made for it.

use crate::sandbox::Sandbox;

const PARAMETERS: &str = "n: size, a: [u8; n + 2], b: [u8; n], c: [i8; n], x: [i16; n + 3], h: [i16; 4], \
                          y: out [u8; n], z: out [i16; n], total: out [i32; 1]";

fn output(command: &str, statement: &str, target: &str) -> String {
    let sandbox = Sandbox::with(&format!("kernel k({PARAMETERS}) {{\n{statement}\n}}"));
    sandbox.nc(&format!("{command} k.nc --target {target}")).succeeds()
}

const FILTER: &str =
    "for i in 0..n { z[i] = clamp(sum((x[i..i + 4] as i32) * (h as i32)) >> 15, -32768, 32767) as i16; }";

#[test]
fn each_idiom_has_its_instruction() {
    #[rustfmt::skip]
    let idioms = [
        ("y[..] = min(a[..n] as i32 + b as i32, 255) as u8;", "vpaddusb", "uqadd"),
        ("y[..] = ((a[..n] as i64 + b as i64 + 1) >> 1) as u8;", "vpavgb", "urhadd"),
        ("z[..] = ((x[..n] as i32 * 23170 + 16384) >> 15) as i16;", "vpmulhrsw", "rshrn"),
        ("y[..] = ((a[..n] as i32 * 3 + a[1..n + 1] as i32 * 5) >> 3) as u8;", "vpmaddubsw", "umlal"),
        ("total[0] = sum(abs(a[..n] as i32 - b as i32));", "vpsadbw", "uadalp"),
        ("for i in 16..n { z[i] = sum(abs(a[i - 16..i] as i32 - b[..16] as i32)) as i16; }", "vpsadbw", "uabd"),
        ("total[0] = sum((c as i32) * (c as i32));", "vpmaddwd", "sadalp"),
        (FILTER, "vpackssdw", "smlal"),
    ];
    for (statement, x86, neon) in idioms {
        for (target, mnemonic) in [("avx2", x86), ("neon", neon)] {
            let listing = output("compile --emit asm", statement, target);
            assert!(listing.contains(mnemonic), "no {mnemonic} for {statement}:\n{listing}");
        }
    }
}

#[test]
fn explain_says_what_became_of_the_integers() {
    for (statement, phrase) in [
        (FILTER, "dot-product instructions"),
        ("y[..] = ((a[..n] as i32 * 3 + b as i32) >> 2) as u8;", "computed in 16 bits"),
        ("total[0] = sum(b as i32);", "share a partial sum"),
    ] {
        let report = output("explain", statement, "avx2");
        assert!(report.contains(phrase), "{phrase:?} is not in:\n{report}");
    }
}
