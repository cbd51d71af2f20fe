//! CSV and other tables of text, as people save them.

use crate::sandbox::{Finished, Sandbox};

const KERNELS: &str = "struct Point { x: f64, count: i32 }
kernel list(n: size, x: [f64; n]) -> [f64; n] { x }
kernel grid(m: size, n: size, x: [i32; m, n]) -> [i32; m, n] { x }
kernel points(n: size, x: [Point; n]) -> f64 { sum([for i in 0..n { x[i].x * x[i].count as f64 }]) }";

fn run(kernel: &str, column: &str, table: impl AsRef<[u8]>) -> Finished {
    let sandbox = Sandbox::with(KERNELS);
    sandbox.write("data.csv", table);
    sandbox.nc(&format!("run k.nc {kernel} x=data.csv{column}"))
}

#[test]
fn every_usual_form_gives_the_same_array() {
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\n1\t-2\r\n3\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [&[u8]; 9] = [
        b"1,-2\n3,4",
        b"\xef\xbb\xbfa,b\r\n1,-2\r\n3,4\r\n\r\n",
        b"\"a; first\",\"b\"\n\"1\", -2\n\n3 ,4\n,\n",
        b"Gr\xf6\xdfe;b;\n1;-2;\n3;4;\n",
        b"# made by savetxt\n1.000000000000000000e+00 -2.000000000000000000e+00\n3.0e+00 4.0e+00\n",
        b"  left   right\n  1  -2\n  3   4\n",
        b"1,-2\r3,4\r",
        "1\t−2\n3\t4\n".as_bytes(),
        &utf16,
    ];
    for table in forms {
        assert_eq!(
            run("grid", "", table).succeeds(),
            "result = [[1, -2],\n          [3, 4]]\n",
            "{}",
            table.escape_ascii()
        );
    }
    for (column, table) in [
        ("", "1.5\r\nnan\r\n"),
        ("", "speed\n1.5\nNaN"),
        ("", "1.5 NAN"),
        (":v", ",day,v\n0,Mon,1.5\n1,Tue,nan"),
        (":2", "7 1.5\n8 nan"),
    ] {
        assert_eq!(run("list", column, table).succeeds(), "result = [1.5, NaN]\n", "{table:?}");
    }
    assert_eq!(run("points", "", "count,name,x\n2,a,1.5\n1,b,4").succeeds(), "result = 7.0\n");
}

#[test]
fn an_ambiguous_table_is_refused_with_its_cause() {
    for (kernel, column, table, cause) in [
        ("list", "", "1,5\n2,5", "commas mark decimals"),
        ("list", ":b", "a;b\n1;1,5", "line 2, column 2: `1,5` has a comma"),
        ("list", "", "\"1,234\"\n5", "has a comma"),
        ("list", "", "1\n\n3", "missing before line 3"),
        ("list", "", "1\r\n\"\"\r\n3", "missing before line 3"),
        ("list", "", "NA\n2", "line 1, column 1: `NA`"),
        ("list", "", "1.O\n2", "`1.O`"),
        ("list", "", "x\n#DIV/0!\n2", "line 2, column 1: `#DIV/0!`"),
        ("list", "", "#N/A\n2", "line 1, column 1: `#N/A`"),
        ("list", "", "0\n0.5\n0.25", "as pandas writes them"),
        ("list", ":z", "x,y\n1,2", "no column `z`"),
        ("list", "", "speed\n", "no data"),
        ("grid", "", ",a\n0,1\n1,2", "may be an index"),
        ("grid", "", "1,,3\n4,5,6", "line 1, column 2: it is empty"),
        ("grid", "", "Results\na,b\n1,2", "line 2"),
        ("grid", "", "1,2\n3", "line 2 has 1 values"),
        ("grid", "", "1,2.5", "`2.5` is not a value of type `i32`"),
        ("grid", "", "PK\u{3}\u{4}\0", "neither text"),
    ] {
        run(kernel, column, table).fails(1, &["data.csv", cause]);
    }
}

#[test]
fn a_saved_table_reads_back() {
    let sandbox = Sandbox::with(KERNELS);
    sandbox.nc("run k.nc list x=0,0.1,-inf --save result=out.csv").succeeds();
    assert_eq!(sandbox.nc("run k.nc list x=out.csv").succeeds(), "result = [0.0, 0.1, -inf]\n");
}
