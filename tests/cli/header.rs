//! The header, as C and C++ compilers see it.

use crate::sandbox::Sandbox;

const COMPILERS: [&str; 5] = [
    "gcc -std=c99 -xc",
    "gcc -std=gnu2x -xc",
    "g++ -std=c++11 -xc++",
    "g++ -std=gnu++20 -xc++",
    "gcc -xc -trigraphs",
];

const STRICT: &str = "-Wall -Wextra -Werror -pedantic";

#[test]
fn documents_each_kernel() {
    let sandbox = Sandbox::new();
    sandbox.nc("compile fir.nc").succeeds();
    let header = sandbox.text("fir.h");
    for line in [
        " * A finite impulse response filter: each output is a weighted sum of a window of the input.\n",
        " * @param[in] n size, at least 0\n",
        " * @param[in] h [f32; 3]\n",
        " * @param[out] y out [f32; n]\n",
        "NC_MUST_CHECK int fir(int64_t n, const float *x, const float *h, float *y);\n",
        "NC_ERR_OVERLAP = 3,\n",
    ] {
        assert!(header.contains(line), "{line:?} is not in:\n{header}");
    }
}

#[test]
fn awkward_names_and_comments_compile_cleanly() {
    let sandbox = Sandbox::with(
        "/// Ends early */ int broken; /* nests /*/ and joins \\\n\
         /// / a trigraph ??/\n\
         /// *\\\n\
         /// /\n\
         kernel awkward(int: size, int_: i8, class: u16, I: f32, errno: u32, linux: bool, NULL: f64,\n\
         \x20   int64_t: i64, __LINE__: i32, NC_OK: u64, complex: [c64; int], new: out [bool; int, 2]) {}\n\
         kernel nothing() {}\n\
         kernel pair(a: u8) -> (u8, c32) { (a, complex(0.0, 1.0)) }\n",
    );
    for name in ["k", "rotate", "saxpy"] {
        sandbox.nc(&format!("compile {name}.nc")).succeeds();
    }
    let includes =
        ["<errno.h>", "<complex.h>", "<stdio.h>", "\"k.h\"", "\"rotate.h\"", "\"saxpy.h\"", "\"k.h\""];
    let includes: String = includes.iter().map(|name| format!("#include {name}\n")).collect();
    sandbox.write("main.c", includes + "int broken(void) { return nothing() == NC_OK; }\n");
    if sandbox.has(&["gcc", "g++"]) {
        for compiler in COMPILERS {
            sandbox.shell(&format!("{compiler} {STRICT} -fsyntax-only main.c")).succeeds();
        }
    }
}

#[test]
fn complex_and_bool_values_cross_from_c_and_cpp() {
    let sandbox = Sandbox::with(
        "kernel k(z: c32, flip: bool) -> (c32, bool) { (if flip { conj(z) } else { z }, !flip) }",
    );
    sandbox.nc("compile k.nc").succeeds();
    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include <string.h>\n#include \"k.h\"\n\
         int main(void) {\n\
             float parts[2] = {1, 2}; nc_c32 z, w; bool b = true; int status;\n\
             memcpy((void *)&z, parts, sizeof z);\n\
             status = k(&z, true, &w, &b);\n\
             memcpy(parts, &w, sizeof w);\n\
             printf(\"%d %g %g %d\", status, parts[0], parts[1], (int)b);\n\
             return 0;\n\
         }\n",
    );
    if sandbox.has(&["gcc", "g++"]) {
        for compiler in [COMPILERS[0], COMPILERS[2]] {
            let line = format!("{compiler} {STRICT} main.c -L. -lk && LD_LIBRARY_PATH=. ./a.out");
            assert_eq!(sandbox.shell(&line).succeeds(), "0 1 -2 0");
        }
    }
}

#[test]
fn halves_go_by_pointer_from_c_and_cpp() {
    let sandbox = Sandbox::with("kernel k(a: f16) -> bf16 { a as bf16 * 2 }");
    sandbox.nc("compile k.nc").succeeds();
    sandbox.write(
        "main.c",
        "#include \"k.h\"\n\
         int main(void) { nc_f16 a = {0x3c00}; nc_bf16 b; return k(&a, &b) || b.bits != 0x4000; }\n",
    );
    if sandbox.has(&["gcc", "g++"]) {
        for compiler in [COMPILERS[0], COMPILERS[2]] {
            sandbox
                .shell(&format!("{compiler} {STRICT} main.c -L. -lk && LD_LIBRARY_PATH=. ./a.out"))
                .succeeds();
        }
    }
}

#[test]
fn ignoring_the_status_draws_a_warning() {
    let sandbox = Sandbox::with("kernel k() {}");
    sandbox.nc("compile k.nc").succeeds();
    sandbox.write("main.c", "#include \"k.h\"\nvoid call(void) { k(); }\n");
    if sandbox.has(&["gcc"]) {
        sandbox.shell("gcc -Werror -c main.c").fails(1, &["unused-result"]);
    }
}
