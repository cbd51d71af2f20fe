//! Kernels in Rust and in CMake projects.

use std::path::Path;

use nc::{Arg, Module};

use crate::sandbox::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn slices_are_checked_against_their_parameters() {
    let module = Module::compile(
        "kernel rows(m: size, n: size, a: [f64; m, n], turn: c32) -> ([f64; m], c32) { ([for i in 0..m { sum(a[i]) }], turn * turn) }
        kernel every(n: size, gap: size, x: mut [i16; n] stride(gap)) { x[..] += 1; }",
    )
    .unwrap();
    let (rows, a, mut sums, mut square) =
        (module.kernel("rows").unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0; 2], [0.0_f32; 2]);
    let mut call = |a: Arg| {
        rows.call([a, [0.0_f32, 2.0].into(), (&mut sums[..]).into(), (&mut square).into()])
            .map_err(|error| error.to_string())
    };
    assert!(
        call((&[1.0_f32; 6][..]).into())
            .unwrap_err()
            .contains("`a` is `[f64; m, n]`, but its argument has another type")
    );
    assert!(call((&a[..5]).into()).unwrap_err().contains("`a` has length 5"));
    assert!(call(Arg::from(&a[..]).shaped(&[2, 4])).unwrap_err().contains("too short"));
    call((&a[..]).into()).unwrap();
    assert_eq!((sums, square), ([6.0, 15.0], [-4.0, 0.0]));

    let (every, mut x) = (module.kernel("every").unwrap(), [0_i16; 5]);
    assert!(
        every
            .call_with(&[("n", 3), ("gap", 3)], [(&mut x[..]).into()])
            .unwrap_err()
            .to_string()
            .contains("too short")
    );
    assert!(
        every
            .call_with(&[("n", 3), ("gap", 2)], [(&x[..]).into()])
            .unwrap_err()
            .to_string()
            .contains("not mutable")
    );
    every.call_with(&[("n", 3), ("gap", 2)], [(&mut x[..]).into()]).unwrap();
    assert_eq!(x, [1, 0, 1, 0, 1]);
}

#[test]
#[allow(unsafe_code)]
fn a_stored_description_opens_in_a_library_that_has_been_linked() {
    let sandbox =
        Sandbox::with(&std::fs::read_to_string(format!("{ROOT}/examples/rust/src/kernels.nc")).unwrap());
    if !sandbox.has(&["gcc", "objcopy"]) {
        return;
    }
    sandbox.write("stored.json", include_str!("stored/library-1.json"));
    sandbox.shell("$NC compile k.nc --emit obj && objcopy --update-section .nc.kernels=stored.json k.o && $NC compile saxpy.nc --emit obj && gcc -shared -s k.o saxpy.o -o libboth.so").succeeds();
    // SAFETY: nc has compiled both objects.
    let (linked, fresh) = (
        unsafe { Module::open(&sandbox.path("libboth.so")) }.unwrap(),
        Module::compile(&sandbox.text("k.nc")).unwrap(),
    );
    assert_eq!(
        Vec::from_iter(linked.kernels().iter().map(|kernel| &kernel.name[..])),
        ["centre", "scale", "steps", "saxpy"]
    );
    assert!(fresh.kernels().iter().zip(linked.kernels()).all(|(a, b)| a.signature() == b.signature()));
    let mut steps = [0];
    linked.kernel("steps").unwrap().call([(&[3, 7][..]).into(), (&mut steps[..]).into()]).unwrap();
    assert_eq!(steps, [4]);
}

#[test]
fn a_build_script_links_kernels_and_wraps_them() {
    // The crate gets the nc that these tests have, so that it need not be built again.
    let (sandbox, folder) = (Sandbox::new(), std::env::current_exe().unwrap().with_file_name(""));
    let is_nc = |path: &std::path::PathBuf| {
        path.file_name().unwrap().to_str().unwrap().starts_with("libnc-")
            && path.extension().unwrap() == "rlib"
    };
    let libraries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_nc);
    let library = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let flags = format!(
        "--extern\u{1f}nc={}\u{1f}-Ldependency={}\u{1f}-Dwarnings",
        library.display(),
        folder.display()
    );
    sandbox.shell(&format!("cp -r '{ROOT}/examples/rust/src' '{ROOT}/examples/rust/build.rs' . && grep -v nc-compiler '{ROOT}/examples/rust/Cargo.toml' > Cargo.toml")).succeeds();
    let run = format!(
        "CARGO_ENCODED_RUSTFLAGS='{flags}' '{}' run --quiet --offline --target-dir target",
        env!("CARGO")
    );
    assert_eq!(
        sandbox.shell(&run).succeeds(),
        "([3.0, 1.0], 4.0)\n[5.0, 5.0, 1.0, 5.0, 5.0, 1.0]\n[3, 5]\nErr(KernelError(1)) Err(KernelError(1))\n"
    );
    sandbox.write("src/kernels.nc", "kernel k() -> f32 { oops }");
    sandbox.shell(&run).fails(101, &["src/kernels.nc:1:21"]);
}

#[test]
fn cmake_rebuilds_when_a_used_file_changes() {
    let sandbox = Sandbox::with(
        "use \"my $part.nc\"; kernel k(n: size, y: out [i32; n]) { parallel for i in 0..n { y[i] = VALUE; } }",
    );
    if !sandbox.has(&["cmake", "make"]) {
        return;
    }
    sandbox.write("my $part.nc", "const VALUE = 1;");
    sandbox.write("main.c", "#include <stdio.h>\n#include \"mine.h\"\nint main(void) { int32_t y; return k(1, &y) || printf(\"%d\", y) < 0; }");
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p C)\ninclude(nc.cmake)\nnc_add_library(mine k.nc)\nadd_executable(p main.c)\ntarget_link_libraries(p mine)",
    );
    let path = format!("PATH='{}':$PATH", Path::new(env!("CARGO_BIN_EXE_nc")).parent().unwrap().display());
    sandbox.shell(&format!("$NC cmake > nc.cmake && {path} cmake -B build")).succeeds();
    let build_and_run = || sandbox.shell("cmake --build build >&2 && build/p").succeeds();
    assert_eq!(build_and_run(), "1");
    sandbox.write("my $part.nc", "const VALUE = 2;");
    assert_eq!(build_and_run(), "2");
    let example = format!(
        "{path} cmake -S '{ROOT}/examples/cmake' -B other >&2 && cmake --build other >&2 && other/call_saxpy"
    );
    assert_eq!(sandbox.shell(&example).succeeds(), "12 24 36\n");
}
