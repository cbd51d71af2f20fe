//! `use`, `-D`, and the encodings that editors produce.

use std::path::PathBuf;

use nc_dialects::{Diagnostic, Module, Sources};
use nc_frontend::{Options, read_source};

use crate::{call, compile_named, run};

/// Writes files into a new directory, and compiles the first.
fn project(files: &[(&str, &str)], defines: &[(&str, &str)]) -> Result<Module, Vec<Diagnostic>> {
    let directory = tempfile::tempdir().unwrap();
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| directory.path().join(name)).collect();
    for (path, (_, text)) in paths.iter().zip(files) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let defines = defines.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    compile_named(paths[0].to_str().unwrap(), files[0].1, &Options { defines, ..Options::default() }).1
}

const DIAMOND: [(&str, &str); 4] = [
    (
        "main.nc",
        "use \"lib/left.nc\"; use \"right.nc\"; const OWN = 1000; kernel k() -> Int { left() + right() + OWN }",
    ),
    ("lib/left.nc", "use \"base.nc\"; const OWN = 100; fn left() -> Int { BASE + OWN } kernel ignored() {}"),
    ("right.nc", "use \"./lib/../lib/base.nc\"; fn right() -> Int { 10 * BASE }"),
    ("lib/base.nc", "use \"../main.nc\"; type Int = i32; const BASE = 2;"),
];

#[test]
fn diamonds_and_cycles_load_once() {
    let module = project(&DIAMOND, &[]).unwrap();
    assert_eq!(module.kernels.len(), 1);
    call(&module.kernels[0], "", "result=1122");
}

#[test]
fn defines_override_consts() {
    call(&project(&DIAMOND, &[("BASE", "-(1 + 2)")]).unwrap().kernels[0], "", "result=1067");
    let errors = project(&DIAMOND, &[("BSAE", "1")]).unwrap_err();
    assert_eq!(
        (&errors[0].message[..], errors[0].help.as_deref()),
        ("`-D BSAE=1` names no const", Some("did you mean `BASE`?"))
    );
    assert!(project(&DIAMOND, &[("BASE", "1 +")]).unwrap_err()[0].message.contains("expected an expression"));
}

#[test]
fn wrong_uses() {
    let errors = project(&[("main.nc", "use \"gone.nc\";")], &[]).unwrap_err();
    assert!(errors[0].message.contains("cannot read") && errors[0].message.contains("gone.nc"));
    let files = [
        ("main.nc", "use \"a.nc\"; use \"b.nc\"; const C = N;"),
        ("a.nc", "const N = 1;"),
        ("b.nc", "const N = 2;"),
    ];
    assert_eq!(project(&files, &[]).unwrap_err()[0].message, "`N` is ambiguous");
}

#[test]
fn a_file_must_be_utf8() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"\n\xff").unwrap();
    assert!(
        read_source(file.path(), &mut Sources::default())
            .unwrap_err()
            .message
            .ends_with("line 2 is not UTF-8")
    );
}

#[test]
fn text_from_any_editor() {
    run(
        "\u{feff}// größe → ∑\r\nkernel k(α: f32) -> f32 {\r\n\t/* é /* \" */ */ α * 2 // ✓\r\n}",
        &["α=2 -> result=4"],
    );
}
