//! Printing and parsing.

use nc_dialects::{FileId, Scalar, Verbatim, interpret_with_fuel, parse, rebuild, verify};

use crate::kernel_text;

/// Every op of the numeric and the vector dialect.
const EVERY_OP: &str = "\
/// Two lines,
///
/// and a gap.
numeric kernel @indexed(%x: [f64; %n, ((%n * 2) max -1)], %n: size, %z: mut c32, %flag: bool, %result: result f64) {
  %0 = const 1 : i64
  %1 = view<f64, @1> %x[%n, %n] strides[%n, %0] : i64
  %2 = view<f64, @0> %result : i64
  check<NC_ERR_BOUNDS> %flag
  check<259> %flag
  %3, %4 = reduce<mul> fast %n : f64, f64 (%5: i64) {
    %6 = load %1[%5, %5] : f64
    %7 = fma fast %6, %6, %6 : f64
    yield %6, %7
  }
  %8 = for<exits_early> %0 to %n step %n carry %3 : f64 (%9: i64, %10: f64) {
    %11 = alloc %9 : i64
    store %10, %2
    yield %4, %flag
  }
  %12 = while %n : i64 (%13: i64) {
    %14 = lt %0, %13 : bool
    yield %14, %13
  } do (%15: i64) {
    %16 = sub %15, %0 : i64
    yield %16
  }
  %17 = if %flag : i32 {
    %18 = const 0 : i32
    yield %18
  } else {
    %19 = cast %8 : i32
    yield %19
  }
  yield %17
}

vector kernel @addressed(%n: size, %y: out [f32; 16]) {
  %0 = const [1.5, -0.0, inf, 0x7fc00001] : f32x4
  %1 = const 1 : i32x4
  %2 = first_lanes %n : boolx4
  %3 = table<0001020304050607, 08090a0b0c0d0e0f, 10> : i64
  %4 = read<@2, +1> %3 if %2 : f32x4
  %5 = gather<@1> %y, %1 : f32x4
  %6 = permute<7, _, 0, 9> %0, %4, %5 : f32x4
  %7 = extract<2> %6 : f32
  %8 = splat %7 : f32x4
  %9 = build %7, %7 : f32x2
  %10 = le %8, %0 : i32x4
  %11 = select %10, %0, %4 : f32x4
  %12 = bitcast %9 : u16x4
  %13 = any %10 : bool
  %14 = stack<64> : i64
  %15 = call<malloc> %n : i64
  %16 = attempt : i32 {
    write<@3, +32> %12, %14
    scatter<@1, -4> %11, %y, %1 if %10
    %17 = const 0 : i32
    yield %17
  }
  call<free> %15
  yield %16
}
";

fn reprinted(text: &str) -> String {
    let module = parse(text, FileId(0)).unwrap();
    module.kernels.iter().for_each(|kernel| assert_eq!(verify(kernel), Ok(())));
    module.to_string()
}

#[test]
fn every_op_parses_back() {
    assert_eq!(reprinted(EVERY_OP), EVERY_OP);
}

#[test]
fn names_comments_and_line_ends_do_not_matter() {
    let edited = EVERY_OP
        .replace("%11", "%größe")
        .replace(" : i64\n", ":i64 // a comment\n\n\t")
        .replace('\n', "\r\n");
    assert_eq!(reprinted(&format!("\u{feff}{edited}")), EVERY_OP);
}

#[test]
fn literals_are_exact() {
    let mut random = fastrand::Rng::with_seed(3);
    for scalar in Scalar::ALL {
        for bits in
            scalar.special_values().into_iter().chain((0..2000).map(|_| random.u64(..) & scalar.all_ones()))
        {
            assert_eq!(scalar.parse(&scalar.format(bits)), Some(bits));
        }
    }
}

#[test]
fn an_op_is_located_in_its_text() {
    let kernel = &parse(EVERY_OP, FileId(7)).unwrap().kernels[0];
    let span = kernel[kernel[kernel.body].ops[5]].span;
    assert_eq!(span.file, FileId(7));
    assert_eq!(&EVERY_OP[span.start as usize..span.end as usize], "%3, %4 = reduce<mul> fast %n : f64, f64");
}

#[test]
fn errors_point_at_their_cause() {
    let nested = "attempt {\n".repeat(100_000);
    let rows = [
        ("%a = add %c0, %b : i64", "`%b` is not defined here", "%b"),
        ("attempt {\n%a = neg %c0 : i64\n}\n%b = neg %a : i64", "`%a` is not defined here", "%a"),
        ("%c1 = neg %c0 : i64", "`%c1` is already defined", "%c1"),
        ("%a = plus %c0 : i64", "there is no op `plus` with no attributes", "plus"),
        ("call<system> %c0", "there is no op `call` with these attributes", "call<system>"),
        ("%a = const 128 : i8", "`128` is not a value of `i8`", "128"),
        ("%a = const 0 : i7", "expected a type, found `i7`", "i7"),
        ("%a = const 0 : i8x4000000000", "a type must have from 1 to 65536 lanes", "i8x4000000000"),
        ("%a = neg %c0", "this op names 1 results, and gives 0 types", "%a = neg %c0"),
        ("for %c0, %c1 step %c1", "expected `to` after this operand of `for`", ","),
        ("%a = neg %c0, : i64", "expected a value, found `:`", ":"),
        (&nested, "this is nested more than 256 deep", ""),
    ];
    for (body, message, place) in rows {
        let text = kernel_text("vector", "", body);
        let error = &parse(&text, FileId(0)).unwrap_err()[0];
        let span = error.labels[0].0;
        assert_eq!((&*error.message, &text[span.start as usize..span.end as usize]), (message, place));
    }
}

/// Whatever the verifier lets through has to be safe for the printer, the builder and the interpreter.
#[test]
fn edited_text_never_causes_a_panic() {
    let pieces: Vec<&str> = EVERY_OP.split_inclusive([' ', '\n', '<', '[', ',']).collect();
    let mut random = fastrand::Rng::with_seed(4);
    let mut accepted = 0;
    for _ in 0..6000 {
        let mut edited = pieces.clone();
        let place = random.usize(..pieces.len());
        let alike = |piece: &&&str| {
            piece.chars().last() == pieces[place].chars().last()
                && piece.starts_with('%') == pieces[place].starts_with('%')
        };
        edited[place] = match random.u8(..8) {
            0 => "",
            1 => pieces[random.usize(..pieces.len())],
            _ => random.choice(pieces.iter().filter(alike).collect::<Vec<_>>()).unwrap(),
        };
        let text = edited.concat();
        let Ok(module) = parse(&text, FileId(0)).inspect_err(|errors| {
            let span = errors[0].labels[0].0;
            assert!(text.get(span.start as usize..span.end as usize).is_some());
        }) else {
            continue;
        };
        let printed = module.to_string();
        for kernel in module
            .kernels
            .iter()
            .filter(|kernel| verify(kernel).is_ok() && !EVERY_OP.contains(&kernel.to_string()))
        {
            accepted += 1;
            assert_eq!(parse(&printed, FileId(0)).unwrap().to_string(), printed);
            assert_eq!(verify(&rebuild(kernel, &mut Verbatim)), Ok(()), "{text}");
            if let Some(arguments) = kernel.signature.arguments(&[2], |_| 1) {
                _ = interpret_with_fuel(kernel, &arguments, 1000);
            }
        }
    }
    assert!(accepted > 100, "only {accepted} edits gave other valid IR");
}
