//! What the verifier refuses.

use nc_dialects::{Function, verify};

use crate::{kernel, kernel_text};

fn complaint(dialect: &str, body: &str) -> String {
    let vectors = if dialect == "vector" { "%v = splat %f : f32x4\n%m = splat %b : boolx4\n" } else { "" };
    let text = kernel_text(dialect, "%f: f32, %b: bool", &format!("{vectors}{body}"));
    text.parse::<Function>().unwrap_err().remove(0).message
}

#[test]
fn types_and_shapes_must_fit() {
    let rows = [
        ("%r = add %c0, %f : f32", "the operands of `add` must be (f32, f32), not (i64, f32)"),
        ("%r = add %c0 : i64", "`add` has too few operands"),
        ("%r = neg %c0, %c0 : i64", "the operands of `neg` must be (i64), not (i64, i64)"),
        ("neg %c0", "`neg` must have a result"),
        ("%r = sqrt %c0 : i64", "`sqrt` is not defined on `i64`"),
        ("%r = lt %v, %v : i64x4", "the results of `lt` must be (i32x4), not (i64x4)"),
        ("%r = select %b, %v, %v : f32x4", "must be (boolx4, f32x4, f32x4)"),
        ("%r = cast %c0 : bool", "`cast` cannot turn `i64` into `bool`"),
        ("%r = cast %b : f32", "`cast` cannot turn `bool` into `f32`"),
        ("%r = bitcast %v : f64", "`bitcast` cannot turn `f32x4` into `f64`"),
        ("%r = const [1, 2] : i8x3", "the results of `const` must be (i8x2)"),
        ("%r = permute<0, 4> %v : f32x2", "names a lane that its operands lack"),
        ("%r = permute<0, 4> %v, %m : f32x2", "must be (f32x4, f32x4)"),
        ("%r = extract<0> %f : f32", "takes only vectors"),
        ("%r = any %v : bool", "the operands of `any` must be (i32x4)"),
        ("write<@1> %m, %c0", "cannot move `bool`"),
        ("%r = read<@1> %c0 if %m : f32x8", "must be (i64, boolx8)"),
        ("%r = gather<@1> %c0, %v : f32x4", "must be (i64, i64x4)"),
        ("%r = read_field<2, 2, @1> %c0 : f32x4", "names a field that its records lack"),
        ("%r = read_field<0, 5, @1> %c0 : f32x4", "is for records of two to four fields"),
        ("%r = read_field<0, 2, @1> %c0 : f32x3", "is for vectors of a power of two lanes"),
        ("write_fields<@1> %v, %c0", "is for records of two to four fields"),
        ("write_fields<@1> %v, %m, %c0", "must be (f32x4, f32x4, i64)"),
        ("call<malloc> %c0", "the results of `call` must be (i64)"),
        ("if %b {\n}", "`if` must have 2 regions, not 1"),
        ("%r = if %b : f32 {\nyield %f\n} else {\n}", "what `if` yields must be (f32), not ()"),
        ("for %c0 to %c2 step %c1 {\n}", "the parameters of `for` must be (i64), not ()"),
        ("for<exits_early> %c0 to %c2 step %c1 (%i: i64) {\n}", "what `for` yields must be (bool)"),
        ("for %c0 to %c2 step %c0 (%i: i64) {\n}", "must have a constant, positive step"),
        ("%r = view<f32, @1> %c0 : i64", "`view` is not an op of the vector dialect"),
    ];
    for (body, message) in rows {
        assert!(complaint("vector", body).contains(message), "{body}\ngave: {}", complaint("vector", body));
    }
}

#[test]
fn the_numeric_dialect_has_indices_and_no_vectors() {
    let view = "%w = view<f32, @1> %c0[%c2] strides[%c1] : i64\n";
    let rows = [
        ("%r = const 0 : i8x2", "`i8x2` is not a type of the numeric dialect"),
        ("%r = read<@1> %c0 : f32", "`read` is not an op of the numeric dialect"),
        ("%r = load %c0 : f32", "`load` must be given the result of a `view`"),
        ("%r = load %w : f32", "the operands of `load` must be (i64, i64), not (i64)"),
        ("store %c0, %w[%c0]", "the operands of `store` must be (f32, i64, i64), not (i64, i64, i64)"),
        ("reduce<add> {\nstore %f, %w[%c0]\n}", "`store` writes memory inside a `reduce`"),
        ("%r = reduce<add> : i64 {\nyield %c0\n}", "`reduce` is only for floats"),
        ("reduce<min> {\n}", "`reduce` must add or multiply"),
    ];
    for (body, message) in rows {
        assert_eq!(complaint("numeric", &format!("{view}{body}")), message);
    }
}

#[test]
fn a_value_is_used_only_within_its_scope() {
    let valid = kernel("numeric", "%b: bool", "if %b {\n%a = neg %c0 : i64\n} else {\n}\n%r = neg %c1 : i64");
    let ops = valid.ops_within(valid.body);
    let (inner, outer) = (ops[4], ops[5]);
    for (user, source) in [(outer, inner), (inner, outer), (outer, outer)] {
        let mut broken = valid.clone();
        broken[user].operands[0] = valid[source].results[0];
        assert_eq!(
            verify(&broken).unwrap_err()[0].message,
            "operand 0 of `neg` is not defined where it is used"
        );
    }
    let mut broken = valid.clone();
    broken[valid.body].ops.push(outer);
    assert_eq!(verify(&broken).unwrap_err()[0].message, "`neg` stands in two places");
}

#[test]
fn a_kernel_fits_its_signature() {
    let message = |text: &str| text.parse::<Function>().unwrap_err().remove(0).message;
    assert_eq!(message("numeric kernel @k() {\n}"), "what the kernel yields must be (i32), not ()");
    assert!(message(&kernel_text("numeric", "%n: i64, %x: [f32; %n]", "")).contains("other than a `size`"));
}
