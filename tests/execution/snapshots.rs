//! The text of a few small kernels at each level. A snapshot shows a change, not that it is right.
//! `INSTA_UPDATE=always cargo test --test execution snapshots` accepts the changes.

use std::path::Path;

use nc::{Options, Program, pipeline};
use nc_dialects::{Dialect, FileId, Target};

/// A file in `tests/kernels`, a kernel in it, and a target.
const KERNELS: [(&str, &str, &str); 4] = [
    ("elementwise", "saxpy", "avx2"),
    ("accumulators", "dot", "avx512"),
    ("branches", "conditional_store", "avx512"),
    ("permutes", "wht16", "sse2"),
];

fn read(file: &str, kernel: &str, target: &str) -> (Program, Target) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/kernels/{file}.nc"));
    let mut program = Program::read(&path, &Options::default()).unwrap();
    program.keep_only(Some(kernel)).unwrap();
    (program, nc_backend::target(target).unwrap())
}

#[test]
fn each_level_matches_its_snapshot() {
    for (file, kernel, target) in KERNELS {
        for dialect in [Dialect::Numeric, Dialect::Vector, Dialect::Machine] {
            let (mut program, target) = read(file, kernel, target);
            program.run(pipeline::through(dialect), &target).unwrap();
            insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
                insta::assert_snapshot!(format!("{kernel}.{}.{dialect}", target.name), program.text());
            });
        }
    }
}

#[test]
fn the_text_after_every_pass_parses_back_and_verifies() {
    let others = [
        ("scratch", "in_a_loop", "sse4"),
        ("gathers", "guarded_gather", "avx2"),
        ("branches", "find", "sse2"),
    ];
    for (file, kernel, target) in KERNELS.into_iter().chain(others) {
        let (mut program, target) = read(file, kernel, target);
        let mut texts = vec![("the front end", program.text())];
        program
            .run_observed(pipeline::PASSES, &target, |pass, module, _| {
                texts.push((pass.name, module.to_string()))
            })
            .unwrap();
        for (pass, text) in texts {
            let parsed = nc_dialects::parse(&text, FileId::default());
            let module = parsed.unwrap_or_else(|errors| panic!("after {pass}: {errors:?}\n{text}"));
            assert_eq!(nc_dialects::verify(&module.kernels[0]), Ok(()), "`{kernel}` after {pass}");
            assert_eq!(module.to_string(), text, "`{kernel}` after {pass}");
        }
    }
}
