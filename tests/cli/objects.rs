//! `--emit obj`, as linkers see it.

use crate::sandbox::Sandbox;
use crate::toolchain::Toolchain;

/// It needs constants, and `malloc` for a long array.
const SCALE: &str = "kernel scale(n: size, x: [f32; n], at: i64) -> f32 {
    let mut copy: [f32; n] = 0.0;
    for i in 0..n { copy[i] = x[i] * 2.5 + 0.25; }
    copy[at]
}";

const CALLER: &str = r#"
#include <stdio.h>
#include "one.h"
#include "two.h"
static float x[5000];
int main(void) {
    float a = 0, b = 0;
    x[4000] = 2, x[1] = 4;
    int status = one_scale(5000, x, 4000, &a) | two_scale(3, x, 1, &b);
    printf("%d %g %g", status, a, b);
    return 0;
}
"#;

#[test]
fn two_objects_link_into_every_kind_of_output() {
    for target in ["sse2", "x86-64", "neon"] {
        let sandbox = Sandbox::with(SCALE);
        sandbox.write("main.c", CALLER);
        for name in ["one", "two"] {
            sandbox
                .nc(&format!("compile k.nc --target {target} --emit obj --prefix {name}_ -o {name}.o"))
                .succeeds();
        }
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        tools.tool("gcc -shared -Wl,-z,text,-z,defs one.o two.o -o libboth.so");
        for link in ["-pie one.o two.o", "-no-pie one.o two.o", "-static one.o two.o", "-lboth"] {
            assert_eq!(tools.build_and_run(&format!("main.c {link}")), "0 5.25 10.25", "{target} {link}");
            let segments = tools.tool("readelf --wide --segments program libboth.so");
            assert!(segments.contains("GNU_STACK") && !segments.contains("RWE"), "{segments}");
        }
    }
}

#[test]
fn the_object_is_named_after_the_source_and_the_header_after_the_object() {
    let sandbox = Sandbox::with(SCALE);
    std::fs::create_dir(sandbox.path("out")).unwrap();
    for (option, object, header) in [
        ("", "k.o", "k.h"),
        ("-o out", "out/k.o", "out/k.h"),
        ("-o libre.old.o", "libre.old.o", "libre.old.h"),
    ] {
        sandbox.nc(&format!("compile k.nc --emit obj {option}")).succeeds();
        assert!(sandbox.read(object).starts_with(b"\x7fELF"));
        assert!(sandbox.text(header).contains("int scale("));
        sandbox.shell(&format!("test ! -x {object}")).succeeds();
    }
    assert!(!sandbox.path("libk.so").exists());
}

#[test]
fn output_does_not_depend_on_the_directory() {
    for (form, file) in [("obj", "k.o"), ("so", "libk.so")] {
        let compile = || {
            let sandbox = Sandbox::with(SCALE);
            sandbox.nc(&format!("compile k.nc --emit {form}")).succeeds();
            sandbox.read(file)
        };
        assert!(compile() == compile());
    }
}
