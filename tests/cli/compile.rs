//! What `nc compile` writes, and what it must leave alone.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use libloading::Library;

use crate::sandbox::{Sandbox, TARGETS};

const ANSWER: &str = "const ANSWER = 1; kernel answer() -> i64 { ANSWER }";

/// Loads a library compiled from `ANSWER`, and returns what calls its kernel.
#[allow(unsafe_code)]
fn load(path: &Path) -> impl Fn() -> i64 + use<> {
    // SAFETY: nc's libraries run nothing when they are loaded.
    let library = unsafe { Library::new(path) }.unwrap();
    move || {
        let mut result = 0;
        // SAFETY: this is the kernel's C signature, and the pointer is to a live result.
        let status = unsafe { library.get::<extern "C" fn(&mut i64) -> i32>("answer") }.unwrap()(&mut result);
        assert_eq!(status, 0);
        result
    }
}

#[test]
fn writes_a_library_and_a_header_and_nothing_else() {
    let sandbox = Sandbox::new();
    let mut expected = sandbox.files();
    let finished = sandbox.nc("compile saxpy.nc");
    assert_eq!(finished.stderr, "");
    assert_eq!(finished.succeeds(), "");
    expected.extend(["libsaxpy.so".into(), "saxpy.h".into()]);
    expected.sort();
    assert_eq!(sandbox.files(), expected);
}

#[test]
fn the_c_example_links_and_runs() {
    let sandbox = Sandbox::new();
    if sandbox.has(&["gcc"]) {
        sandbox.nc("compile saxpy.nc").succeeds();
        let source = sandbox.text("call_saxpy.c");
        let link = source.lines().find_map(|line| line.strip_prefix(" *     cc examples/")).unwrap();
        assert_eq!(sandbox.shell(&format!("gcc {link} && ./call_saxpy")).succeeds(), "12 24 36\n");
    }
}

#[test]
fn objdump_shows_vector_code_for_every_target() {
    let sandbox = Sandbox::new();
    let objdump = nc_testing::Processor::Qemu64.tool("objdump");
    if sandbox.has(&[&objdump]) {
        for (target, register) in TARGETS.into_iter().zip(["%xmm", "%xmm", "%ymm", "%zmm"]) {
            sandbox.nc(&format!("compile saxpy.nc --target {target}")).succeeds();
            let listing = sandbox.shell(&format!("{objdump} -d libsaxpy.so")).succeeds();
            assert!(listing.contains("<saxpy>:") && !listing.contains("(bad)"), "{listing}");
            assert!(
                listing.lines().any(|line| line.contains("mulps") && line.contains(register)),
                "{listing}"
            );
        }
    }
}

#[test]
fn a_recompile_leaves_a_loaded_library_undisturbed() {
    let sandbox = Sandbox::with(ANSWER);
    sandbox.nc("compile k.nc").succeeds();
    let old = load(&sandbox.path("libk.so"));
    sandbox.nc("compile k.nc -D ANSWER=42").succeeds();
    assert_eq!(old(), 1);
    drop(old);
    assert_eq!(load(&sandbox.path("libk.so"))(), 42);
}

#[test]
fn a_failed_compile_leaves_earlier_outputs_whole() {
    let sandbox = Sandbox::with(ANSWER);
    sandbox.nc("compile k.nc").succeeds();
    let state = || (sandbox.files(), sandbox.read("libk.so"), sandbox.read("k.h"));
    let before = state();
    sandbox.write("k.nc", "kernel answer() -> i64 { missing }");
    sandbox.nc("compile k.nc").fails(1, &["missing"]);
    assert!(before == state());

    sandbox.write("k.nc", ANSWER);
    fs::remove_file(sandbox.path("k.h")).unwrap();
    fs::create_dir(sandbox.path("k.h")).unwrap();
    sandbox.nc("compile k.nc -D ANSWER=2").fails(1, &["k.h", "directory"]);
    assert!((before.0, before.1) == (sandbox.files(), sandbox.read("libk.so")));
}

#[test]
fn the_header_goes_beside_the_library() {
    let sandbox = Sandbox::with(ANSWER);
    fs::create_dir(sandbox.path("out")).unwrap();
    for (output, library, header) in [
        ("out/libone.so", "out/libone.so", "out/one.h"),
        ("out/two.so.1", "out/two.so.1", "out/two.h"),
        ("out", "out/libk.so", "out/k.h"),
    ] {
        sandbox.nc(&format!("compile k.nc -o {output}")).succeeds();
        assert_eq!(load(&sandbox.path(library))(), 1);
        assert!(sandbox.text(header).contains("int answer(int64_t *result);"));
    }
}

#[test]
fn never_overwrites_a_source_or_a_header_of_the_user() {
    let sandbox = Sandbox::with("use \"part.nc\"; kernel answer() -> i64 { ANSWER }");
    sandbox.write("part.nc", "const ANSWER = 1;");
    symlink("k.nc", sandbox.path("link")).unwrap();
    sandbox.write("k.h", "int mine;\n");
    let state = || (sandbox.files(), ["k.nc", "part.nc", "k.h"].map(|name| sandbox.read(name)));
    let before = state();
    for output in ["k.nc", "./k.nc", "link", "part.nc", "k.nc --emit asm"] {
        sandbox.nc(&format!("compile k.nc -o {output}")).fails(1, &["source file"]);
    }
    sandbox.nc("compile k.nc").fails(1, &["k.h", "nc did not write", "-o"]);
    assert!(before == state());
}

#[test]
fn outputs_have_ordinary_permissions_and_links_survive() {
    let sandbox = Sandbox::with(ANSWER);
    sandbox.shell("umask 022 && \"$NC\" compile k.nc").succeeds();
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("libk.so"), mode("k.h")), (0o755, 0o644));

    symlink("libk.so", sandbox.path("liblink.so")).unwrap();
    sandbox.nc("compile k.nc -D ANSWER=7 -o liblink.so").succeeds();
    assert!(sandbox.path("liblink.so").is_symlink());
    assert_eq!(load(&sandbox.path("libk.so"))(), 7);
}

#[test]
fn a_pipe_is_written_into_and_not_replaced() {
    let sandbox = Sandbox::with(ANSWER);
    sandbox
        .shell("mkfifo pipe && { cat pipe > copy.so & \"$NC\" compile k.nc -o pipe; wait; } && test -p pipe")
        .succeeds();
    assert_eq!(load(&sandbox.path("copy.so"))(), 1);
    assert!(!sandbox.path("pipe.h").exists());
}

#[test]
fn output_is_reproducible() {
    let sandbox = Sandbox::new();
    let compile = || {
        sandbox.nc("compile statistics.nc --target avx2 --fp-model fast").succeeds();
        sandbox.read("libstatistics.so")
    };
    assert!(compile() == compile());
}

#[test]
fn emits_each_level_as_text() {
    let sandbox = Sandbox::new();
    let before = sandbox.files();
    let emit = |form| sandbox.nc(&format!("compile saxpy.nc --target avx2 --emit {form}")).succeeds();
    for dialect in ["numeric", "vector", "machine"] {
        assert!(emit(dialect).contains(&format!("{dialect} kernel @saxpy")));
    }
    assert!(emit("asm").contains("vmulps"));
    assert!(emit("asm --fp-model fast").contains("vfmadd"));
    assert_eq!(sandbox.files(), before);
    assert_eq!(emit("asm -o saxpy.s"), "");
    assert_eq!(sandbox.text("saxpy.s"), emit("asm"));
}

#[test]
fn times_the_passes_on_request() {
    let times = Sandbox::new().nc("compile saxpy.nc --time-passes").stderr;
    assert!(["bounds", "vectorise", "total"].iter().all(|pass| times.contains(pass)), "{times}");
}
