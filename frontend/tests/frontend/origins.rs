//! What constants stand for, when they are traced.

use nc_dialects::{Function, Kind, Memory, Op, Origin, Scalar, Traced, Value, interpret};
use nc_frontend::Options;

use crate::{arguments, compile_named, kernel};

fn traced_with(source: &str, options: Options) -> Function {
    let options = Options { traces_constants: true, ..options };
    compile_named("test.nc", source, &options).1.unwrap().kernels.pop().unwrap()
}

fn traced(source: &str) -> Function {
    traced_with(source, Options::default())
}

/// An exact number is shown as its value, and a literal in quotes.
fn show(constant: &Traced) -> String {
    match constant.origin.as_deref() {
        None => constant.scalar.format(constant.bits),
        Some(Origin::Literal(text)) => format!("'{text}'"),
        Some(Origin::Pi) => "pi".into(),
        Some(Origin::Op { op, operands, .. }) => {
            format!("{}({})", op.name(), operands.iter().map(show).collect::<Vec<_>>().join(", "))
        }
        Some(Origin::Run { function, parameter, position }) => {
            let outcome = interpret(function, &arguments(function, "")).unwrap();
            assert_eq!(outcome.arguments[*parameter].lanes(constant.scalar)[*position], constant.bits);
            let sources: Vec<String> =
                function.origins.values().flat_map(|all| all.iter().map(show)).collect();
            format!("run({})[{parameter}, {position}]", sources.join(", "))
        }
    }
}

fn stored(kernel: &Function) -> Vec<Value> {
    let ops = kernel.ops_in(&[kernel.body]).map(|op| &kernel[op]);
    ops.filter(|op| op.kind == Memory::Store.into()).map(|op| op.operands[0]).collect()
}

fn results(kernel: &Function) -> String {
    let shown: Vec<String> =
        stored(kernel).iter().map(|&value| show(&kernel.traced(value).unwrap())).collect();
    shown.join("; ")
}

#[track_caller]
fn stands_for(items: &str, cases: &[(&str, &str, &str)]) {
    for (ty, code, expected) in cases {
        let source = format!("{items} kernel k() -> {ty} {{ {code} }}");
        let (plain, traced) = (kernel(&source), traced(&source));
        assert_eq!(results(&traced), *expected, "{code}");
        assert!(plain.origins.is_empty());
        let [plain, traced] =
            [plain, traced].map(|kernel| interpret(&kernel, &arguments(&kernel, "")).unwrap());
        assert_eq!(plain.arguments, traced.arguments, "{code}");
    }
}

#[test]
fn literals() {
    stands_for(
        "",
        &[
            ("f64", "0.1", "'0.1'"),
            ("f32", "-1_0.1e-3f32", "'-10.1e-3'"),
            ("f64", "0.375", "0.375"),
            ("f64", "37500E-5", "0.375"),
            ("f64", "0.0", "0.0"),
            ("f64", "1e22", "1e22"),
            ("f64", "1e23", "'1e23'"),
            ("f32", "1e22", "'1e22'"),
            ("f64", "0.5000000000000000000000000000001", "'0.5000000000000000000000000000001'"),
            ("f64", "0.1000000000000000055511151231257827021181583404541015625", "0.1"),
            ("f32", "1e-60", "'1e-60'"),
            ("f32", "16777216", "16777216.0"),
            ("f32", "16777217", "'16777217'"),
            ("f32", "-0x1000001", "'-16777217'"),
            ("f16", "2049", "'2049'"),
            ("f64", "0x1.8p-1", "0.75"),
            ("f64", "0x0.0p0", "0.0"),
            ("f32", "0x1.000001p0", "'0x1.000001p0'"),
            ("f64", "0x1p-1074", "5e-324"),
            ("f64", "0x1p-1075", "'0x1p-1075'"),
            ("f64", "0x1.00000000000000000001p0", "'0x1.00000000000000000001p0'"),
            ("c64", "0.1", "'0.1'; 0.0"),
            ("f64", "PI", "pi"),
            ("f32", "PI", "cast(pi)"),
            ("f32", "INF", "inf"),
        ],
    );
}

#[test]
fn folded_ops() {
    stands_for(
        "",
        &[
            ("f64", "1 / 3", "div(1.0, 3.0)"),
            ("f64", "1 / 4 + 2", "2.25"),
            ("f64", "(1e20 + 1) - 1e20", "sub(add(1e20, 1.0), 1e20)"),
            ("f32", "0x1p100 * 0x1p100", "mul(1.2676506e30, 1.2676506e30)"),
            ("f32", "0x1p-100 * 0x1p-100", "mul(7.888609e-31, 7.888609e-31)"),
            ("f64", "sqrt(4.0) * sqrt(2.0)", "mul(2.0, sqrt(2.0))"),
            ("f64", "fma(1.0, 1.0, 0x1p-200)", "fma(1.0, 1.0, 6.223015277861142e-61)"),
            ("f16", "2048 + 1", "add(2048.0, 1.0)"),
            ("f64", "floor(-(0.1 * 30))", "floor(neg(mul('0.1', 30.0)))"),
            ("f64", "exp(1.0)", "exp(1.0)"),
            ("f16", "exp(1.0)", "cast(exp(1.0))"),
            ("f64", "cos(1e-9 as f32 as f64)", "cos(cast(cast('1e-9')))"),
            ("f64", "cos(0x1p-40)", "cos(9.094947017729282e-13)"),
            ("f64", "cospi(-1.0) + sinpi(-0.5) + cospi(0.5) + sin(0.0)", "-2.0"),
            ("f64", "sinpi(0.25)", "sinpi(0.25)"),
            ("f32", "16777217i32 as f32", "cast(16777217)"),
            ("f64", "9007199254740993 as f64", "cast(9007199254740993)"),
            ("f32", "7u8 as f32", "7.0"),
            ("f64", "0.1 as f64", "'0.1'"),
            ("f64", "select(false, 0.1, 0.2)", "'0.2'"),
            ("f64", "min(0.1, 0.5)", "min('0.1', 0.5)"),
            ("f64", "from_bits(to_bits(0.1))", "0.1"),
            ("f64", "sum([0.1, 0.2])", "add('0.1', '0.2')"),
            ("f32", "(#[fp_model(double)] { 0.1f32 * 3 })", "cast(mul(cast('0.1'), 3.0))"),
            (
                "c32",
                "complex(1, 1e-60) * complex(3, 2)",
                "sub(3.0, mul('1e-60', 2.0)); add(2.0, mul('1e-60', 3.0))",
            ),
        ],
    );
}

#[test]
fn a_flushed_result_is_not_exact() {
    let kernel = traced("#[ftz] kernel k() -> f32 { 0x1p-126 / 2 }");
    assert_eq!(results(&kernel), "div(1.1754944e-38, 2.0)");
}

#[test]
fn consts() {
    let items = "const A = 0.1; const B: f32 = 0.1; const C = A * 3; const N = 16777217; const H = 0.5;
        const T = [0.5, 0.1, 2.0]; const Z: [c32; 2] = [complex(0.1, 1), complex(2, 0.3)]; const F: [f64; 3] = 0.7;
        struct S { a: f32, b: [f64; 2] } const R = S { a: 0.1, b: [1, 0.2] }; const P = (0.1, 3);
        fn scaled<M>() -> f32 { M }";
    stands_for(
        items,
        &[
            ("f64", "A", "'0.1'"),
            ("f32", "A", "cast('0.1')"),
            ("f32", "B", "'0.1'"),
            ("f32", "C", "cast(mul('0.1', 3.0))"),
            ("f32", "N", "cast(16777217)"),
            ("f32", "scaled::<N>()", "cast(16777217)"),
            ("f32", "H", "0.5"),
            ("[f32; 3]", "T", "0.5; cast('0.1'); 2.0"),
            ("[f64; 3]", "reverse(T) * 2", "4.0; mul('0.1', 2.0); 1.0"),
            ("c32", "Z[1]", "2.0; '0.3'"),
            ("f64", "F[2]", "'0.7'"),
            ("(f32, f64)", "(R.a, R.b[1])", "'0.1'; '0.2'"),
            ("f64", "P.0", "'0.1'"),
            ("f32", "const L = 1.0 / 3; L", "cast(div(1.0, 3.0))"),
        ],
    );
    let defines = vec![("A".into(), "0.3 / 7".into())];
    let kernel =
        traced_with("const A = 1.0; kernel k() -> f64 { A }", Options { defines, ..Options::default() });
    assert_eq!(results(&kernel), "div('0.3', 7.0)");
}

#[test]
fn what_the_interpreter_computes() {
    let items =
        "fn powers(x: f64) -> (i64, [f64; 2]) { let mut p = 1.0; for i in 0..5 { p *= x; } (1, [x, p]) }
        const W = { let mut s = 0.0; while s < 1 { s += 0.3; } s };";
    stands_for(
        items,
        &[
            ("f64", "powers(0.1).1[1]", "run('0.1')[1, 1]"),
            ("f32", "W", "cast(run('0.3')[0, 0])"),
            ("f64", "powers(W).1[0]", "run(run('0.3')[0, 0])[1, 0]"),
        ],
    );
}

#[test]
fn constants_are_shared_by_origin() {
    let kernel = traced(
        "const A = 0.1; const EXACT = 0.100000001490116119384765625;
         kernel k() -> [f32; 9] { [0.1, 0.1, 0.100000001, EXACT, 0.100000001490116119384765625, A, A, 1 / 10, 1 / 10] }",
    );
    let values = stored(&kernel);
    let firsts: Vec<_> =
        values.iter().map(|value| values.iter().position(|other| other == value).unwrap()).collect();
    assert_eq!(firsts, [0, 0, 2, 3, 3, 5, 5, 7, 7]);
    assert!(values.iter().all(|&value| kernel.constant(value) == Some(&[Scalar::F32.round(0.1)])));
}

#[test]
fn tables_are_shared_by_origin() {
    let kernel = traced(
        "const A = [0.5, 0.1]; const B = [0.5, 0.10000000000000001]; const C = [for i in 0..2 { A[i] }];
         kernel k(i: i64) -> f64 { A[i] + B[i] + C[i] + A[1 - i] + [1.0, 2.0][i] }",
    );
    let tables =
        kernel.ops_in(&[kernel.body]).filter(|&op| matches!(kernel[op].kind, Kind::Memory(Memory::Table(_))));
    let elements =
        |op: Op| kernel.origins.get(&kernel[op].results[0]).into_iter().flat_map(|all| all.iter().map(show));
    let shown: Vec<String> = tables.map(|op| elements(op).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(shown, ["0.5 '0.1'", "0.5 '0.10000000000000001'", ""]);
}

#[test]
fn a_branch_keeps_equal_bits_apart() {
    for choice in ["if c { 0.1 } else { 0.10000000000000001 }", "select(c, 0.1, 0.10000000000000001)"] {
        let kernel = traced(&format!("kernel k(c: bool) -> f64 {{ {choice} }}"));
        assert!(kernel.constant(stored(&kernel)[0]).is_none(), "{choice}");
    }
}

#[test]
fn a_long_chain_of_origins_is_dropped_on_a_small_stack() {
    let kernel = traced(&format!("kernel k() -> f64 {{ 0.1{} }}", " + 1".repeat(5000)));
    assert_eq!(kernel.origins.len(), 5001);
    std::thread::Builder::new().stack_size(64 << 10).spawn(move || drop(kernel)).unwrap().join().unwrap();
}

/// The origin, computed in `f64`.
fn in_double(constant: &Traced) -> u64 {
    match constant.origin.as_deref() {
        None => constant.scalar.to_float(constant.bits).to_bits(),
        Some(Origin::Literal(text)) => text.parse::<f64>().unwrap().to_bits(),
        Some(Origin::Pi) => std::f64::consts::PI.to_bits(),
        Some(Origin::Op { op, operands, .. }) => {
            let bits: Vec<u64> = operands.iter().map(|operand| operand.bits).collect();
            assert_eq!(op.evaluate(operands[0].scalar, constant.scalar, &bits), Some(constant.bits));
            op.evaluate(Scalar::F64, Scalar::F64, &operands.iter().map(in_double).collect::<Vec<_>>())
                .unwrap()
        }
        Some(Origin::Run { .. }) => unreachable!("there is no loop"),
    }
}

fn random_constant(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: [&str; 10] =
        ["0.1", "0.1001", "0.5", "3", "2049", "PI", "LOOSE", "TYPED", "TABLE[1]", "RECORD.b[0]"];
    const SHAPES: [&str; 11] = [
        "(@ + @)",
        "(@ * @)",
        "(@ / @)",
        "sqrt(@)",
        "max(@, @)",
        "mean(@, @)",
        "sum([@, @] * TABLE)",
        "reverse([for i in 0..2 { TABLE[i] + @ }])[0]",
        "concat([@], TABLE)[0]",
        "(S { a: @, b: [@, 1] }).a",
        "({ let mut v: T = @; v += @; v })",
    ];
    if depth == 0 {
        return LEAVES[random.usize(..LEAVES.len())].into();
    }
    let mut pieces = SHAPES[random.usize(..SHAPES.len())].split('@');
    let start = pieces.next().unwrap().to_string();
    pieces.fold(start, |text, piece| text + &random_constant(random, depth - 1) + piece)
}

/// If an origin were lost or mixed up with another, the digits that the narrow type drops would be missing.
#[test]
fn origins_in_a_narrow_type_give_the_result_in_a_wide_one() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let source = format!(
            "const LOOSE = 1.0 / 7; const TYPED: T = 0.7 + 1; const TABLE: [T; 2] = [0.25, 1.3];
             struct S {{ a: T, b: [T; 2] }} const RECORD = S {{ a: 1, b: [0.9, 2] }};
             fn mean(a: T, b: T) -> T {{ (a + b) / 2 }}
             kernel k() -> T {{ {} }}",
            random_constant(&mut random, 3)
        );
        let (narrow, wide) =
            (traced(&format!("type T = bf16; {source}")), kernel(&format!("type T = f64; {source}")));
        let [narrow, wide] = [narrow, wide].map(|kernel| kernel.traced(stored(&kernel)[0]).unwrap());
        assert_eq!(in_double(&narrow), wide.bits, "{source}");
    }
}
