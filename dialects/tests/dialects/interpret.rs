//! What ops mean, and what the interpreter refuses to give a meaning.

use nc_dialects::{Argument, Fault, Outcome, Status, compare, interpret, interpret_with_fuel};

use crate::kernel;

const PARAMETERS: &str = "%x: [i32; 4], %y: out [i32; 4]";

/// Runs `body` with `x` holding 10, 20, 30 and 40, and `y` zeros.
fn run(dialect: &str, body: &str) -> Result<Outcome, Fault> {
    interpret(
        &kernel(dialect, PARAMETERS, body),
        &[Argument::array(&[10, 20, 30, 40]), Argument::array(&[0; 4])],
    )
}

/// The value that `body` gives `%v`.
fn lanes(body: &str) -> Vec<i32> {
    run("vector", &format!("{body}\nwrite<@2> %v, %y")).unwrap().arguments[1].values()
}

#[test]
fn loops_carry_their_values_all_at_once() {
    let swaps = "%n = const 5 : i64
        %a, %b = for %c0 to %n step %c2 carry %c1, %c2 : i64, i64 (%i: i64, %p: i64, %q: i64) {
            yield %q, %p
        }
        %w = build %a, %b : i64x2
        %v = cast %w : i32x2";
    assert_eq!(lanes(swaps), [2, 1, 0, 0]);
    let exits = "%n = const 9 : i64
        %a = for<exits_early> %c0 to %n step %c1 carry %c0 : i64 (%i: i64, %p: i64) {
            %q = add %p, %i : i64
            %done = eq %i, %c2 : bool
            yield %q, %done
        }
        %b = while %a : i64 (%p: i64) {
            %more = lt %p, %n : bool
            yield %more, %p
        } do (%p: i64) {
            %q = mul %p, %c2 : i64
            yield %q
        }
        %v = cast %b : i32";
    assert_eq!(lanes(exits), [12, 0, 0, 0]);
}

#[test]
fn idle_lanes_touch_nothing() {
    let mask = "%m = first_lanes %c2 : boolx4\n";
    assert_eq!(lanes(&format!("{mask}%v = read<@1, +8> %x if %m : i32x4")), [30, 40, 0, 0]);
    let gather = "%k = const [0, -3, 99, -99] : i32x4\n%v = gather<@1, +12> %x, %k if %m : i32x4";
    assert_eq!(lanes(&format!("{mask}{gather}")), [40, 10, 0, 0]);
    let scatter = "%k = const [1, 1, 1, 99] : i64x4\n%w = read<@1> %x : i32x4\nscatter<@2> %w, %y, %k if %m";
    assert_eq!(lanes(&format!("{mask}{scatter}\n%v = const 5 : i32")), [5, 20, 0, 0]);
}

#[test]
fn fields_interleave() {
    let fields = "%a = read_field<0, 2, @1> %x : i32x2\n%b = read_field<1, 2, @1> %x : i32x2\n";
    assert_eq!(lanes(&format!("{fields}%v = permute<0, 1, 2, 3> %a, %b : i32x4")), [10, 30, 20, 40]);
    let swapped = "write_fields<@2> %b, %a, %y\n%v = read<@2> %y : i32x4";
    assert_eq!(lanes(&format!("{fields}{swapped}")), [20, 10, 40, 30]);
}

#[test]
fn what_is_unspecified_is_not_zero() {
    for source in ["%n = const 16 : i64\n%p = alloc %n : i64", "%p = stack<16> : i64"] {
        assert!(!lanes(&format!("{source}\n%v = read<@3> %p : i32x4")).contains(&0));
    }
    let padded = "%m = const [-1, 0] : i32x2\n%wide = permute<0, 1, _, _> %m : i32x4
        %a = read<@1> %x : i32x4\n%b = const 0 : i32x4\n%v = select %wide, %a, %b : i32x4";
    let selected = lanes(padded);
    assert!(selected[..2] == [10, 0] && ![0, 30].contains(&selected[2]));
}

#[test]
fn undefined_behaviour_is_a_fault() {
    let rows = [
        (
            "numeric",
            "%v = view<i32, @1> %x[%c2] strides[%c1] : i64\n%e = load %v[%c2] : i32",
            "index 2 is outside axis 0",
        ),
        ("numeric", "%n = const -1 : i64\n%v = view<i32, @1> %x[%n] strides[%c1] : i64", "the extents [-1]"),
        ("numeric", "%q = rem %c1, %c0 : i64", "divided by zero"),
        ("numeric", "for %c0 to %c1 step %c0 (%i: i64) {\n}", "the step 0"),
        (
            "vector",
            "%n = const 0x7fffffffffffffff : i64\n%s = sub %n, %c1 : i64\nfor %s to %n step %c2 (%i: i64) {\n}",
            "overflows",
        ),
        ("vector", "%v = read<@1, +4> %x : i32x4", "byte 16 of `x` (16 bytes)"),
        ("vector", "%v = read<@1, -1> %x : u8", "byte -1 of `x`"),
        ("vector", "%v = read<@1> %c0 : u8", "where nothing is allocated"),
        ("vector", "write<@1> %c0, %x", "read-only"),
        ("vector", "%t = table<0011223344556677> : i64\nwrite<@3> %c0, %t", "read-only"),
        ("vector", "%m = const [1, 0] : i32x2\n%v = select %m, %m, %m : i32x2", "neither zero nor all ones"),
        ("vector", "%m = const [0, -2] : i32x2\n%v = read<@1> %x if %m : i32x2", "lane 1 of a mask"),
        ("vector", "%p = call<malloc> %c2 : i64", "2 bytes from `malloc` are never freed"),
        (
            "vector",
            "%p = call<malloc> %c2 : i64\ncall<free> %p\ncall<free> %p",
            "`free` is given the address",
        ),
        ("vector", "call<free> %y", "`free` is given byte 0 of `y`"),
        (
            "vector",
            "%p = for %c0 to %c1 step %c1 carry %c0 : i64 (%i: i64, %q: i64) {\n%a = alloc %c2 : i64\nyield %a\n}\n%v = read<@3> %p : u8",
            "where nothing is allocated",
        ),
    ];
    for (dialect, body, cause) in rows {
        let fault = run(dialect, body).unwrap_err().to_string();
        assert!(fault.contains(cause), "{body}\ngave: {fault}");
    }
}

#[test]
fn a_failed_check_ends_the_innermost_attempt() {
    let fails = "%no = const false : bool\ncheck<NC_ERR_BOUNDS> %no";
    assert_eq!(run("vector", fails).unwrap().status, Status::BOUNDS);
    assert_eq!(
        lanes(&format!("%v = attempt : i32 {{\n{fails}\n%s = const 9 : i32\nyield %s\n}}")),
        [2, 0, 0, 0]
    );
}

#[test]
fn there_is_no_room_for_huge_scratch() {
    for bytes in ["281474976710656", "-1"] {
        let size = format!("%n = const {bytes} : i64\n");
        assert_eq!(run("numeric", &format!("{size}%p = alloc %n : i64")).unwrap().status, Status::ALLOC);
        assert_eq!(
            lanes(&format!("{size}%p = call<malloc> %n : i64\ncall<free> %p\n%v = bitcast %p : i32x2")),
            [0; 4]
        );
    }
}

#[test]
fn fuel_ends_an_endless_loop() {
    let endless = kernel("numeric", "", "%yes = const true : bool\nwhile {\nyield %yes\n} do {\n}");
    assert_eq!(interpret_with_fuel(&endless, &[], 1000).unwrap_err(), Fault::OutOfFuel);
}

#[test]
fn a_sum_has_its_documented_order() {
    let body = "%from = view<f32, @1> %x[%m, %n] strides[%n, %c1] : i64
        %to = view<f32, @0> %total : i64
        %s = reduce<add> %m, %n : f32 (%i: i64, %j: i64) {
            %e = load %from[%i, %j] : f32
            yield %e
        }
        store %s, %to";
    let function = kernel("numeric", "%m: size, %n: size, %x: [f32; %m, %n], %total: result f32", body);
    let mut random = fastrand::Rng::with_seed(2);
    for (m, n) in (0..4).flat_map(|m| (0..40).map(move |n| (m, n))) {
        let arguments =
            function.signature.arguments(&[m, n], |_| (random.f32() - 0.5).to_bits().into()).unwrap();
        let mut partials = [0f32; 32];
        arguments[2].values::<f32>().iter().enumerate().for_each(|(k, term)| partials[k % 32] += term);
        for half in [16, 8, 4, 2, 1] {
            (0..half).for_each(|k| partials[k] += partials[k + half]);
        }
        assert_eq!(interpret(&function, &arguments).unwrap().arguments[3], Argument::array(&partials[..1]));
    }
}

#[test]
fn two_pointers_may_share_a_buffer() {
    let function = kernel("vector", PARAMETERS, "%v = read<@1> %x : i32\nwrite<@2> %v, %y");
    let outcome =
        interpret(&function, &[Argument::array(&[7, 0]), Argument::Inside { buffer: 0, offset: 4 }]);
    assert_eq!(outcome.unwrap().arguments[0].values::<i32>(), [7, 7]);
    let wrong = interpret(&function, &[Argument::Null, Argument::Inside { buffer: 0, offset: 0 }]);
    assert_eq!(wrong.unwrap_err().to_string(), "the argument for `y` must be a pointer");
}

#[test]
fn a_comparison_forgives_nothing_but_the_bits_of_a_nan() {
    let giving =
        |value: &str| kernel("vector", "%y: out f32", &format!("%v = const {value} : f32\nwrite<@0> %v, %y"));
    let difference = |a, b| compare(&giving(a), &giving(b), &[Argument::array(&[1f32])]).err();
    assert_eq!(difference("NaN", "0xffc00001"), None);
    assert_eq!(difference("0.0", "-0.0").unwrap(), "`y[0]` is -0.0 (0x80000000), not 0.0 (0x0)");
}
