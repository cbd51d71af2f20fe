//! Structs, from C, from C++ and from `nc run`.

use crate::sandbox::Sandbox;

const ITEM: &str = "struct Cell { on: bool, int: i16, v: [f32; 2], z: c64 }\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(
        "use \"cell.nc\";
         kernel bump(n: size, cells: mut [Cell; n]) { cells.int += 1; cells.v *= 2; cells.on = !cells.on; }",
    );
    sandbox.write("cell.nc", ITEM);
    sandbox
}

#[test]
fn two_headers_share_a_struct() {
    let sandbox = sandbox();
    sandbox.write(
        "last.nc",
        "use \"cell.nc\"; kernel last(Cell: size, c: [Cell; Cell]) -> Cell { c[Cell - 1] }",
    );
    sandbox.nc("compile k.nc").succeeds();
    sandbox.nc("compile last.nc").succeeds();
    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include <string.h>\n#include \"k.h\"\n#include \"last.h\"\n\
         int main(void) {\n\
             Cell cells[37], found; int i, status;\n\
             memset((void *)cells, 9, sizeof cells);\n\
             for (i = 0; i < 37; i++) { cells[i].on = false; cells[i].int_ = (int16_t)i; cells[i].v[1] = 1.5f; }\n\
             status = bump(37, cells) + last(37, cells, &found);\n\
             printf(\"%d %d %d %g %d\", status, (int)found.on, found.int_, found.v[1], ((char *)cells)[1]);\n\
             return 0;\n\
         }\n",
    );
    if sandbox.has(&["gcc", "g++"]) {
        for compiler in ["gcc -std=c99 -xc", "gcc -std=c11 -xc", "g++ -std=c++11 -xc++"] {
            let flags = format!("{compiler} -Wall -Wextra -Werror -pedantic");
            let line = format!("{flags} main.c -L. -lk -llast && LD_LIBRARY_PATH=. ./a.out");
            assert_eq!(sandbox.shell(&line).succeeds(), "0 1 37 3 9");
            sandbox
                .shell(&format!("{flags} -fpack-struct -fsyntax-only main.c"))
                .fails(1, &["NC_ASSERT_LAYOUT"]);
        }
    }
}

#[test]
fn a_struct_named_like_a_kernel_is_refused() {
    let sandbox = Sandbox::with("struct scale { by: f32 } kernel scale(s: scale) {}");
    sandbox.nc("compile k.nc").fails(1, &["struct `scale`", "a kernel"]);
}

#[test]
fn structs_are_typed_printed_and_saved() {
    let sandbox = sandbox();
    let call = "run k.nc cells={on:true,int:1,v:[1,2],z:1+2i},{z:0,v:3,int:-5,on:false}";
    assert_eq!(
        sandbox.nc(call).succeeds(),
        "cells = [{on: false, int: 2, v: [2.0, 4.0], z: 1.0+2.0i},\n         \
         {on: true, int: -4, v: [6.0, 6.0], z: 0.0+0.0i}]\n"
    );
    sandbox.nc(&format!("{call} --save cells=cells.npy")).succeeds();
    assert!(
        sandbox.nc("run k.nc cells=cells.npy").succeeds().contains("{on: false, int: -3, v: [12.0, 12.0]")
    );
    for (cells, phrase) in [
        ("1,2", "is written `{on: …"),
        ("{on:true}", "`int` of a `Cell` is missing"),
        ("{no:true}", "no field `no`"),
        ("{v:[1]}", "shape [2], not [1]"),
    ] {
        sandbox.nc(&format!("run k.nc cells={cells}")).fails(1, &[phrase]);
    }
}

#[test]
fn packed_records_are_matched_by_name() {
    let sandbox = Sandbox::with("struct S { a: u8, b: i32 } kernel k(n: size, s: mut [S; n]) {}");
    let write = |fields: &str| {
        let header = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': (1,), }}");
        let header = format!("{header:<117}\n");
        sandbox.write("s.npy", [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &[0, 0, 1, 0, 7]].concat());
    };
    write("('b', '>i4'), ('a', '|u1')");
    assert_eq!(sandbox.nc("run k.nc s=s.npy").succeeds(), "s = [{a: 7, b: 256}]\n");
    write("('b', '<f4'), ('a', '|u1')");
    sandbox.nc("run k.nc s=s.npy").fails(1, &["field `b` is '<f4'", "dtype=[('a', '|u1'), ('b', '<i4')]"]);
    write("('b', '<i4'), ('', '|V1')");
    sandbox.nc("run k.nc s=s.npy").fails(1, &["without the field `a`"]);
}
