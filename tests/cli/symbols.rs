//! `--prefix`, and the names that a symbol may not have.

use crate::sandbox::Sandbox;

fn named(name: &str) -> Sandbox {
    Sandbox::with(&format!("kernel {name}() -> i32 {{ 7 }}"))
}

#[test]
fn a_name_that_c_has_is_refused_until_it_has_a_prefix() {
    for (names, cause) in [
        (&["exp", "free", "read", "index", "y1", "stdout", "atexit"][..], "libc or libm"),
        (&["main"], "starts at `main`"),
        (&["double", "restrict"], "keyword of C\n"),
        (&["class", "xor"], "keyword of C++"),
        (&["__errno_location", "_Exit"], "reserves"),
        (&["linux"], "macro"),
        (&["NC_OK", "uint8_t"], "header"),
    ] {
        for name in names {
            let sandbox = named(name);
            let before = sandbox.files();
            for options in ["", "--emit obj", "-o /dev/null"] {
                let phrases = ["k.nc:1:8", cause, "--prefix my_", &format!("kernel my_{name}()")];
                sandbox.nc(&format!("compile k.nc {options}")).fails(1, &phrases);
            }
            assert_eq!(sandbox.files(), before);
            sandbox.nc("compile k.nc --prefix my_").succeeds();
            assert!(sandbox.text("k.h").contains(&format!(" my_{name}(")));
        }
    }
}

#[test]
fn such_a_name_is_fine_where_no_symbol_is_written() {
    let sandbox = named("free");
    sandbox.nc("check k.nc").succeeds();
    sandbox.nc("compile k.nc --emit machine").succeeds();
    assert_eq!(sandbox.nc("run k.nc").succeeds(), "result = 7\n");
}

#[test]
fn it_is_the_prefixed_name_that_counts() {
    named("read").nc("compile k.nc --prefix f").fails(1, &["`fread`", "another `--prefix`"]);
    named("k").nc("compile k.nc --prefix __").fails(1, &["`__k`", "another `--prefix`"]);
    for prefix in ["1st", "a-b", "é"] {
        named("k").nc(&format!("compile k.nc --prefix {prefix}")).fails(2, &[prefix, "letters"]);
    }
}

#[test]
fn a_library_exports_only_the_prefixed_name() {
    let sandbox = named("exp");
    sandbox.nc("compile k.nc --prefix dsp_").succeeds();
    if sandbox.has(&["nm"]) {
        assert_eq!(sandbox.shell("nm -D --defined-only libk.so | cut -d' ' -f3").succeeds(), "dsp_exp\n");
    }
}
