//! The words of a model, the switches, `double` and protected parentheses.

use nc_dialects::{Arith, FpModel, Function, Kind, Provision};
use nc_frontend::{Options, fp_model};

use crate::{call, compile_named, refuses, run};

#[test]
fn the_last_word_of_each_group_wins() {
    for (words, expected) in [
        ("fast=1", "fast"),
        ("fast = 2", "fast=2"),
        ("strict,fast,precise", "precise"),
        ("source", "precise"),
        ("double", "precise+double"),
        ("double,consistent", "consistent+double"),
        ("fast, double, source", "fast"),
        ("except", "consistent+flags"),
        ("except,precise", "precise+flags"),
        ("no-except,strict", "consistent+rounding"),
        ("except,fast,no-except", "fast"),
        ("fast,except,strict", "strict"),
    ] {
        assert_eq!(fp_model([words]).ok(), FpModel::parse(expected), "{words}");
        assert_eq!(fp_model(words.split(',')).ok(), FpModel::parse(expected), "{words}");
    }
}

#[test]
fn an_attribute_is_refused_at_the_word_that_is_wrong() {
    refuses("#[fp_model(precise,  extended)] kernel k() {}", "`extended`", "extended");
    refuses("#[fp_model(precise, dobule)] kernel k() {}", "cannot find", "dobule");
    refuses("#[fp_model(fast=2, except)] kernel k() {}", "cannot be combined", "fast=2, except");
    refuses("#[fp_model(fast)] #[fp_model(except)] kernel k() {}", "cannot be combined", "fast");
}

fn kernel_with(source: &str, options: &Options) -> Function {
    compile_named("test.nc", source, options).1.unwrap().kernels.remove(0)
}

fn models_of(kernel: &Function, arith: Arith) -> Vec<FpModel> {
    let ops = kernel.ops_in(&[kernel.body]).filter(|&op| kernel[op].kind == Kind::Arith(arith));
    ops.map(|op| kernel[op].model).collect()
}

#[test]
fn switches_forbid_everywhere_and_allow_only_outside_attributes() {
    let source = "kernel k(a: f32, b: f32) -> f32 {
        a / b + #[fp_model(consistent)] { b / a } + #[fp_model(fast)] { 3.0 / a } }";
    let divisions = |options| models_of(&kernel_with(source, &options), Arith::Div);
    let loose = FpModel::CONSISTENT.with(Provision::LooseDivision);
    assert_eq!(
        divisions(Options { prec_div: Some(false), ..Options::default() }),
        [loose, FpModel::CONSISTENT, FpModel::FAST]
    );
    let (prec_div, prec_sqrt) = (Some(true), Some(true));
    let left = FpModel::CONSISTENT.with(Provision::Reorder).with(Provision::LooseMath);
    assert_eq!(
        divisions(Options {
            fp_model: FpModel::PRECISE,
            no_fma: true,
            prec_div,
            prec_sqrt,
            ..Options::default()
        }),
        [FpModel::CONSISTENT, FpModel::CONSISTENT, left]
    );
}

#[test]
fn double_rounds_only_where_a_value_leaves_its_expression() {
    for (code, expected) in [
        ("a + b + c", "1"),
        ("-(a + b) - c", "-1"),
        ("(a + b) * 2 + 2 * c", "2"),
        ("let mut t = c; t += a + b; t", "1"),
        ("if a + b > a { 1 } else { 0 }", "1"),
        ("((a + b) as f64 - 1e8) as f32", "1"),
        ("a * 1e31 / 1e31 + c", "0"),
        ("let t = a + b; t + c", "0"),
        ("let mut t = a; t += b; t + c", "0"),
        ("same(a + b) + c", "0"),
        ("abs(a + b) + c", "0"),
        ("({ a + b }) + c", "0"),
        ("sum([a, b, b]) + c", "0"),
        ("let v = [a, a] + [b, b] + c; v[0] + v[1]", "2"),
        ("(complex(a, a) + complex(b, 2 * b) + complex(c, c)).im", "2"),
        ("(1e8f32 + 1 - 1e8) * b", "1"),
        ("(2048f16 + b as f16 - 2048) as f32", "1"),
        ("#[fp_model(source)] { a + b + c }", "0"),
    ] {
        let source = format!(
            "fn same(x: f32) -> f32 {{ x }}
             #[fp_model(double)] kernel k(a: f32, b: f32, c: f32) -> f32 {{ {code} }}"
        );
        run(&source, &[&format!("a=1e8 b=1 c=-1e8 -> result={expected}")]);
    }
    let arrays = "#[fp_model(double)] kernel k(n: size, x: [f32; n], y: mut [f32; n]) { y[..] += x + 1; }";
    run(arrays, &["n=2 x=1e8,3 y=-1e8,4 -> y=1,8"]);
}

#[test]
fn double_rounds_no_intermediate_result_on_the_side() {
    let source = "#[fp_model(strict, double)] kernel k(a: f32) -> f32 { a * a * a / a }";
    assert_eq!(models_of(&crate::kernel(source), Arith::Cast).len(), 2);
}

#[test]
fn only_parentheses_around_floats_that_may_change_get_a_fence() {
    let options = Options { fp_model: FpModel::FAST, protect_parens: true, ..Options::default() };
    for (code, fences) in [
        ("a + (b + a)", 1),
        ("((a + b))", 1),
        ("(a + b) * (a - b) - a * b", 2),
        ("let t = a * b; (t) + a", 1),
        ("abs(a + b)", 0),
        ("((a as i32 + 1) * 2) as f32", 0),
        ("#[fp_model(consistent)] { (a + b) + a }", 0),
    ] {
        let kernel = kernel_with(&format!("kernel k(a: f32, b: f32) -> f32 {{ {code} }}"), &options);
        assert_eq!(models_of(&kernel, Arith::Fence).len(), fences, "{code}");
    }
    let wide = "#[fp_model(fast, double)] kernel k(a: f32, b: f32) -> f32 { (a + b) - a }";
    call(&kernel_with(wide, &options), "a=1e8 b=1", "result=1");
}
