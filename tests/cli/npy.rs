//! `nc run` with `.npy` files, which these tests lay out byte by byte as the format's description says.

use crate::sandbox::Sandbox;

fn npy(dtype: &str, fortran_order: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:<117}\n").bytes())
        .chain(data)
        .collect()
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    npy("<f4", "False", &format!("({},)", values.len()), values.iter().flat_map(|value| value.to_le_bytes()))
}

#[test]
fn reads_either_layout_and_either_byte_order() {
    let sandbox = Sandbox::with("kernel k(l: size, m: size, n: size, x: mut [i16; l, m, n]) {}");
    let (rows, columns) =
        ([1i16, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], [1i16, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12]);
    for (fortran_order, values) in [("False", rows), ("True", columns)] {
        for (dtype, bytes) in [("<i2", values.map(i16::to_le_bytes)), (">i2", values.map(i16::to_be_bytes))] {
            sandbox.write("x.npy", npy(dtype, fortran_order, "(2, 2, 3)", bytes.concat()));
            let printed = "x = [[[1, 2, 3],\n      [4, 5, 6]],\n     [[7, 8, 9],\n      [10, 11, 12]]]\n";
            assert_eq!(sandbox.nc("run k.nc x=x.npy").succeeds(), printed);
        }
    }
}

#[test]
fn reads_scalars_complex_numbers_and_bools() {
    let sandbox = Sandbox::with("kernel k(z: c32, b: mut [bool; 2]) -> c32 { b[..] = !b; z }");
    sandbox.write("z.npy", npy(">c8", "False", "()", [1f32, 2.0].map(f32::to_be_bytes).concat()));
    sandbox.write("b.npy", npy("|b1", "False", "(2,)", [0, 255]));
    assert_eq!(sandbox.nc("run k.nc z=z.npy b=b.npy").succeeds(), "b = [true, false]\nresult = 1.0+2.0i\n");
}

#[test]
fn f16_is_float16_and_bf16_is_its_bits() {
    let sandbox = Sandbox::with("kernel k(a: f16, x: mut [f16; 2], y: mut [bf16; 1]) { x += a; y *= 2; }");
    sandbox.write("x.npy", npy("<f2", "False", "(2,)", [0, 0, 0, 0x3c]));
    sandbox.write("y.npy", npy(">u2", "False", "(1,)", [0x40, 0x49]));
    assert_eq!(sandbox.nc("run k.nc a=0.1 x=x.npy y=y.npy").succeeds(), "x = [0.1, 1.1]\ny = [6.28]\n");
    sandbox.nc("run k.nc a=1 x=1,2 y=1 --save x=x.npy --save y=y.npy").succeeds();
    assert_eq!(sandbox.nc("run k.nc a=1 x=x.npy y=y.npy").succeeds(), "x = [3.0, 4.0]\ny = [4.0]\n");
    sandbox.nc("run k.nc a=1 x=1,2 y=x.npy").fails(1, &["holds float16", ".view(\"uint16\")"]);
    sandbox.nc("run k.nc a=65520 x=1,2 y=1").fails(1, &["65520", "`f16`"]);
}

#[test]
fn saves_what_it_can_read_back() {
    let sandbox = Sandbox::new();
    let x: Vec<f32> = (0..100_000).map(|k| k as f32).collect();
    sandbox.write("x.npy", floats(&x));
    assert_eq!(sandbox.nc("run saxpy.nc a=2 x=x.npy y=x.npy --save y=y.npy").succeeds(), "");
    assert_eq!(sandbox.nc("run saxpy.nc a=1 x=x.npy y=y.npy --save y=y.npy").succeeds(), "");
    let (saved, expected) = (sandbox.read("y.npy"), floats(&x.iter().map(|x| 4.0 * x).collect::<Vec<f32>>()));
    let (header, data) = saved.split_at(saved.len() - 4 * x.len());
    assert!(data == &expected[128..]);
    let header = String::from_utf8_lossy(header);
    assert!(["NUMPY", "'<f4'", "False", "(100000,"].iter().all(|part| header.contains(part)), "{header}");
    sandbox.nc("run saxpy.nc a=1 x=1 y=1 --save y=saxpy.nc").fails(1, &["source file"]);
}

#[test]
fn a_wrong_file_names_the_parameter_and_the_fix() {
    let sandbox = Sandbox::new();
    for (contents, phrases) in [
        (npy("<f8", "False", "(1,)", [0; 8]), ["holds float64", ".astype(\"float32\")"]),
        (npy("|O", "False", "(1,)", [0; 8]), ["dtype", ".astype(\"float32\")"]),
        (npy("<f4", "False", "(1, 1)", [0; 4]), ["shape [1, 1]", "1 axis"]),
        (npy("<f4", "False", "(1000000000000,)", [0; 4]), ["x.npy", "do not fit its shape"]),
        (b"1,2,3\n4,5,6\n".to_vec(), ["x.npy", "numpy.save"]),
    ] {
        sandbox.write("x.npy", contents);
        sandbox.nc("run saxpy.nc a=1 x=x.npy y=1").fails(1, &["`x`", phrases[0], phrases[1]]);
    }
    sandbox.nc("run saxpy.nc a=1 x=absent.npy y=1").fails(1, &["cannot read `absent.npy` for `x`"]);
}
