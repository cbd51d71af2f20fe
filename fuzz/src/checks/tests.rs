//! Events that are planted by hand, on every target.

use std::path::Path;

use nc::{Argument, CheckReport, Checks, Event, Events, Options, Program};
use serde_json::{Value, json};

use super::{Checked, sweep};
use crate::campaign::Campaign;
use crate::totals::Coverage;

const LENGTH: usize = 203;

fn checked(source: &str, events: Events, target: &nc::Target) -> (Program, Checked) {
    let plain = Program::from_source(Path::new("k.nc"), source, &Options::default()).unwrap();
    let checked = Checked::new(&plain, Checks { events, ..Checks::default() }, target, false).unwrap();
    (plain, checked)
}

/// The kind, role, line, count and indices of each event of one call, as the interpreter and each target have them.
fn events(source: &str, kinds: Events, calls: &[[Vec<f64>; 2]], expected: &Value) {
    for target in nc_testing::targets() {
        let ((plain, checked), mut interpreted) = (checked(source, kinds, &target), CheckReport::default());
        let mut compiled = CheckReport::default();
        for [x, y] in calls {
            let arguments = [
                Argument::scalar(x.len() as i64),
                Argument::array(x),
                Argument::array(y),
                Argument::array(x),
            ];
            let [own, all] = checked.call(&arguments, &plain.interpret("k", &arguments).unwrap()).unwrap();
            interpreted.add(own.as_bytes()).unwrap();
            compiled = CheckReport::default();
            compiled.add(all.as_bytes()).unwrap();
        }
        for report in [interpreted, compiled] {
            let brief = |event: &Value| {
                json!(["kind", "role", "line", "count", "indices"].map(|field| &event[field]))
            };
            let found: Value = report.json()["events"].as_array().unwrap().iter().map(brief).collect();
            assert_eq!(&found, expected, "{} with {kinds:?} in\n{source}", target.name);
        }
    }
}

fn elementwise(formula: &str) -> String {
    format!(
        "kernel k(n: size, x: [f64; n], y: [f64; n], z: out [f64; n]) {{\nfor i in 0..n {{\nz[i] = {formula};\n}} }}"
    )
}

#[test]
fn one_event_of_each_kind_is_found_in_the_body_and_in_the_tail() {
    let cases = [
        (Event::Nan, "sqrt(x[i]) * y[i]", -1.0, 1.0),
        (Event::PosInf, "x[i] * y[i]", 1e200, 1e200),
        (Event::NegInf, "log(x[i]) + y[i]", 0.0, 1.0),
        (Event::DivZero, "x[i] / y[i]", 1.0, 0.0),
        (Event::Subnormal, "x[i] * y[i]", 2_f64.powi(-530), 2_f64.powi(-530)),
        (Event::Underflow, "x[i] * y[i]", 1e-200, 1e-200),
        (Event::Cancellation, "x[i] * 0.1 - y[i]", 10.0, 1.0 + 1e-12),
        (Event::Equality, "if x[i] < 0.0 { if x[i] == y[i] { 1.0 } else { 2.0 } } else { 3.0 }", -1.0, 1.0),
        (Event::LatentOverflow, "x[i] * y[i]", 1e150, 1e150),
        (Event::LatentUnderflow, "x[i] * y[i]", 1e-150, 1e-150),
    ];
    for ((kind, formula, x, y), index) in cases.into_iter().flat_map(|case| [(case, 21), (case, LENGTH - 2)])
    {
        let mut arrays = [vec![3.0; LENGTH], vec![2.0; LENGTH]];
        let clean = arrays.clone();
        (arrays[0][index], arrays[1][index]) = (x, y);
        let expected = json!([[kind.name(), "origin", 3, 1, [index]]]);
        events(&elementwise(formula), Events::of(&[kind]), &[clean, arrays], &expected);
    }
}

#[test]
fn idle_lanes_and_the_insides_of_functions_report_nothing() {
    let formula = "if x[i] > 0.0 { log(x[i]) / y[i] } else { sin(y[i]) + exp(x[i]) }";
    let arrays = [(0..9).map(|i| f64::from(i - 4)).collect(), vec![1e30; 9]];
    for kinds in [Events::EXCEPTIONS, Events::KINDS] {
        events(&elementwise(formula), kinds, std::slice::from_ref(&arrays), &json!([]));
    }
}

#[test]
fn a_bad_input_is_no_origin_and_lanes_past_the_end_do_not_count() {
    for (bad, kind) in [(f64::NAN, "nan"), (f64::INFINITY, "pos_inf"), (1e-309, "subnormal")] {
        let expected = json!([[kind, "input", 3, 9, [0]]]);
        events(&elementwise("x[i] + y[i]"), Events::EXCEPTIONS, &[[vec![bad; 9], vec![2.0; 9]]], &expected);
    }
    let expected = json!([["div_zero", "origin", 3, 9, [0]], ["pos_inf", "origin", 3, 9, [0]]]);
    events(&elementwise("x[i] / y[i]"), Events::EXCEPTIONS, &[[vec![1.0; 9], vec![0.0; 9]]], &expected);
}

#[test]
fn the_first_event_is_the_first_in_the_order_of_the_source() {
    let source = "kernel k(n: size, x: [f64; n], y: [f64; n], z: out [f64; n]) {
        for i in rev(0..n) { let mut s = 0.0; for j in 0..n { s = max(s, x[j] * y[i]); } z[i] = s; } }";
    let mut arrays = [vec![1.0; 40], vec![1.0; 40]];
    (arrays[0][3], arrays[0][30], arrays[1][1], arrays[1][38]) = (1e200, 1e200, 1e200, 1e200);
    events(source, Events::EXCEPTIONS, &[arrays], &json!([["pos_inf", "origin", 2, 4, [38, 3]]]));
}

#[test]
fn one_odd_number_in_a_real_kernel_gives_the_events_of_the_interpreter() {
    let (mut coverage, targets) = (Coverage::default(), nc_testing::targets());
    let names = ["scaled_product", "layer_norm", "solve", "quaternions"];
    for (position, name) in names.into_iter().enumerate() {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../benches/kernels/{name}.nc"));
        let target = std::slice::from_ref(&targets[position % targets.len()]);
        sweep(&file, target, 0, &mut coverage).unwrap_or_else(|problem| panic!("{problem}"));
    }
    assert!(
        coverage.rehearsed.part > 1 && coverage.eventful.percent() >= 33,
        "{} {}",
        coverage.rehearsed,
        coverage.eventful
    );
}

#[test]
fn random_programs_give_the_events_of_the_interpreter() {
    let totals = Campaign { checks_floats: true, ..Campaign::new(0..20, Vec::new()) }.run();
    assert!(totals.failed.is_empty() && totals.coverage.eventful.percent() >= 10, "{totals}");
}
