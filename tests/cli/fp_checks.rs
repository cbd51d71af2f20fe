//! `--fp-check` and its kin, and `nc report`.

use std::os::unix::process::ExitStatusExt;

use nc_testing::Processor;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::toolchain::Toolchain;

const DIVIDE: &str = "kernel k(n: size, x: [f64; n], y: [f64; n], z: out [f64; n]) {
    for i in 0..n { z[i] = x[i] / y[i]; }
}";

/// A log of version 1, which every later nc has to read.
const STORED: &str = include_str!("stored/fp-check-1.json");

/// What `nc run --json` prints, which must be the same compiled and interpreted but for threads and processes.
fn run(source: &str, arguments: &str) -> Value {
    let sandbox = Sandbox::with(source);
    let [compiled, interpreted] = ["", "--interpret"].map(|how| {
        let mut json: Value =
            serde_json::from_str(&sandbox.nc(&format!("run k.nc {arguments} --json {how}")).succeeds())
                .unwrap();
        for list in json.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut) {
            list.iter_mut().for_each(|event| (event["thread"], event["process"]) = Default::default());
        }
        json
    });
    assert_eq!(compiled, interpreted);
    assert_eq!(sandbox.files(), Sandbox::with(source).files());
    compiled
}

fn brief(list: &Value, fields: &[&str]) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|event| fields.iter().map(|field| event[field].clone()).collect::<Value>())
        .collect()
}

#[test]
fn subnormal_inputs_are_reported_and_keep_their_values() {
    let source = "kernel k(x: f64, y: f64) -> i32 {\n let z = x / y;\n if z < 1.0 { 1 } else { 2 } }";
    let json = run(source, "x=1.1e-311 y=2.0e-309 --fp-check");
    let events = brief(&json["events"], &["kind", "role", "file", "line", "column", "count"]);
    assert_eq!(
        events,
        json!([["subnormal", "input", "k.nc", 2, 10, 1], ["subnormal", "input", "k.nc", 2, 14, 1]])
    );
    assert_eq!(json["outputs"]["result"], 1);
    assert_eq!(run(source, "x=1.1e-311 y=2.0e-309 --fp-check=exceptions"), json);
}

#[test]
fn an_origin_has_its_calls_and_operands_and_propagation_is_apart() {
    let source = "fn root(v: f32) -> f32 { sqrt(v) }
kernel k(n: size, x: [f32; n], y: out [f32; n]) {
    for i in 0..n { y[i] = root(x[i]) + root(x[i] + 3.0); }
}";
    let json = run(source, "x=1,-2,-4,9 --fp-check=nan");
    let call = |column: u32| json!([{"file": "k.nc", "line": 3, "column": column}]);
    assert_eq!(
        brief(&json["events"], &["line", "count", "calls", "operands", "indices"]),
        json!([[1, 2, call(28), ["-2.0"], [1]], [1, 1, call(41), ["-1.0"], [2]]])
    );
    assert_eq!(brief(&json["propagation"], &["line", "count"]), json!([[3, 2]]));
}

#[test]
fn an_event_ahead_of_a_sum_over_a_large_matrix_counts_once() {
    let sandbox = Sandbox::with(
        "kernel k(m: size, n: size, x: [f64; n, m], y: out [f64; m]) {
            for i in 0..m {
                let mut s = sqrt(x[0, i]);
                for p in 0..n { s += x[p, i] * x[p, 0]; }
                y[i] = s;
            }
        }",
    );
    let row = format!("{}\n", ["1"; 700].join(","));
    sandbox.write("x.csv", row.replacen(",1", ",-1", 1) + &row.repeat(699));
    let json: Value =
        serde_json::from_str(&sandbox.nc("run k.nc x=x.csv --fp-check --json").succeeds()).unwrap();
    assert_eq!(brief(&json["events"], &["line", "count", "indices"]), json!([[3, 1, [1]]]));
}

#[test]
fn cancellation_has_a_threshold_and_exact_operands_are_benign() {
    let source = "kernel k(x: f64, y: f64) -> (f64, f64) { (x - y,\n x * 1.1 - y * 1.1) }";
    let found = |arguments: &str| brief(&run(source, arguments)["events"], &["line", "benign"]);
    assert_eq!(found("x=1.00000000001 y=1 --fp-check=cancellation"), json!([[1, true], [2, false]]));
    assert_eq!(found("x=1.000000001 y=1 --fp-check=cancellation"), json!([]));
    assert_eq!(found("x=1.000000001 y=1 --fp-check --fp-cancellation f64=8"), json!([[1, true], [2, false]]));
}

#[test]
fn ranges_leave_checks_out() {
    let watches = |range: &str| {
        let sandbox = Sandbox::with(&format!("kernel k(x: f64 {range}) -> f64 {{ sqrt(x * x + 1.0) }}"));
        sandbox.nc("compile k.nc --fp-check --emit numeric").succeeds().matches("watch<").count()
    };
    assert_eq!((watches(""), watches("in 1.0..=2.0")), (5, 0));
}

#[test]
fn a_shadow_gives_the_error_of_each_line_and_the_flipped_branches() {
    let source = "kernel k(x: f64) -> i32 {
        let lost = (1.0 + x) - 1.0;
        if lost < x { 1 } else { 0 } }";
    // With x = 3 * 2^-53, the sum rounds to 1 + 4 * 2^-53.
    let json = run(source, "x=3.3306690738754696e-16 --fp-shadow");
    assert_eq!(brief(&json["errors"], &["line", "relative_error"]), json!([[2, 1.0 / 3.0]]));
    assert_eq!(json["events"], json!([]));
    let json = run(source, "x=1e-17 --fp-shadow");
    assert_eq!(brief(&json["events"], &["kind", "line"]), json!([["flip", 3]]));
}

#[test]
fn the_shadow_of_each_function_is_exact_to_many_more_digits() {
    // The nearest f64 to each true value, and the part of it that is left, from mpmath.
    let cases = [
        ("exp(x)", 2.0137527074704766, -9.960628967e-17),
        ("exp2(x)", 1.624504792712471, 3.006718253e-17),
        ("expm1(x)", 1.0137527074704764, 2.117101071e-17),
        ("log(x)", -0.35667494393873245, -1.352930415e-17),
        ("log2(x)", -0.5145731728297583, -1.703066004e-17),
        ("log10(x)", -0.1549019599857432, 6.188684172e-17),
        ("log1p(x)", 0.5306282510621704, -9.567039005e-18),
        ("pow(x, x)", 0.779055912670449, 3.215269357e-17),
        ("cbrt(x)", 0.8879040017426006, 4.925505123e-17),
        ("hypot(x, 3.0)", 3.0805843601498726, 4.417747842e-18),
        ("sin(x)", 0.644217687237691, 4.461313077e-18),
        ("cos(x)", 0.7648421872844885, -5.247854395e-17),
        ("tan(x)", 0.8422883804630794, -4.645540365e-17),
        ("sinpi(x)", 0.8090169943749475, 6.779107357e-17),
        ("cospi(x)", -0.587785252292473, -1.664254743e-17),
        ("asin(x)", 0.775397496610753, 4.378434879e-17),
        ("acos(x)", 0.7953988301841436, 3.429985622e-17),
        ("atan(x)", 0.6107259643892086, 3.670863165e-17),
        ("atan2(x, -2.0)", 2.8049178342030663, -7.410836570e-17),
        ("sinh(x)", 0.7585837018395335, -6.550871250e-17),
        ("cosh(x)", 1.255169005630943, -3.176169203e-17),
        ("tanh(x)", 0.6043677771171635, -4.619071544e-17),
        ("erf(x)", 0.6778011938374184, 8.646216791e-18),
        ("sqrt(x)", 0.8366600265340756, -4.927512568e-17),
        ("3.0 / x", 4.285714285714286, 9.304726302e-17),
    ];
    let lines: Vec<String> =
        cases.iter().zip(0..).map(|(case, position)| format!("y[{position}] = {};", case.0)).collect();
    let source = format!("kernel k(x: f64, y: out [f64; {}]) {{ {} }}", cases.len(), lines.join("\n"));
    let json = run(&source, "x=0.7 --fp-shadow");
    for (position, (formula, value, rest)) in cases.into_iter().enumerate() {
        let (computed, found) =
            (&json["outputs"]["y"][position], &json["errors"][position]["relative_error"]);
        let (expected, found) =
            (((value - computed.as_f64().unwrap()) / value + rest).abs(), found.as_f64().unwrap());
        assert!((found - expected).abs() < 1e-6 * expected, "{formula}: {found:e} and not {expected:e}");
    }
}

#[test]
fn a_histogram_says_which_type_would_hold_a_line() {
    let source = "kernel k(n: size, x: [f64; n], y: out [f64; n]) { for i in 0..n {
        let a = x[i] * 2.0;
        let b = a * a;
        y[i] = b * 1e200; } }";
    let json = run(source, "x=0,0.5,0.75,512 --fp-histogram");
    assert_eq!(brief(&json["histograms"], &["line", "fits"]), json!([[2, "f16"], [3, "f32"], [4, "f64"]]));
    assert_eq!(json["histograms"][0]["exponents"], json!([[0, 2], [10, 1]]));
}

#[test]
fn each_process_leaves_a_log_and_the_report_adds_them_up() {
    for (target, form, link) in
        [("native", "so", "-lk"), ("x86-64", "obj", "k.o"), ("neon", "so", "-lk"), ("neon", "obj", "k.o")]
    {
        let sandbox = Sandbox::with(DIVIDE);
        sandbox.write("main.c", include_str!("fp_checks.c"));
        sandbox.nc(&format!("compile k.nc --fp-check=exceptions --target {target} --emit {form}")).succeeds();
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        assert_eq!(tools.build_and_run(&format!("-Wall main.c {link} -pthread")), "0 0 0 0 1 1 1 {\"f\n");
        assert!(!sandbox.files().iter().any(|file| file.ends_with(".json")));
        let mut program =
            Processor::for_target(&nc::target(target).unwrap()).unwrap().command(&sandbox.path("program"));
        assert!(program.env("NC_FP_CHECK_DIR", sandbox.path("logs")).output().unwrap().status.success());
        let report = sandbox.shell("$NC report logs/*.json --fail-on nan").succeeds();
        assert!(
            report.ends_with("events in 2 logs: 2010 div_zero, 2010 pos_inf.\n"),
            "{target} {form}: {report}"
        );
        assert!(report.contains("first: 1.0 / 0.0 is inf, i = 7, on thread "), "{report}");
        sandbox.shell("$NC report logs/*.json >/dev/null").fails(1, &["4020 floating-point events"]);
    }
}

#[test]
fn a_trap_stops_at_the_first_event_and_names_its_line() {
    for target in ["native", "neon"] {
        let sandbox = Sandbox::with(DIVIDE);
        sandbox.write("main.c", "#include \"k.h\"\nint main(void) { double x[] = {1, 1}, y[] = {1, 0}, z[2]; return k(1, x, y, z) + k(2, x, y, z); }");
        sandbox.nc(&format!("compile k.nc --fp-trap --target {target}")).succeeds();
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        tools.tool("gcc main.c -L. -lk '-Wl,-rpath,$ORIGIN' -o program");
        let mut program =
            Processor::for_target(&nc::target(target).unwrap()).unwrap().command(&sandbox.path("program"));
        let output = program.current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(output.status.signal(), Some(libc::SIGTRAP));
        assert!(output.stderr.starts_with(b"k.nc:2:28: floating-point trap: pos_inf\n"), "{output:?}");
    }
}

#[test]
fn a_stored_log_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("log.json", STORED);
    sandbox.write("windows.json", format!("\u{feff}{}", STORED.replace('\n', "\r\n")));
    let json: Value =
        serde_json::from_str(&sandbox.nc("report log.json windows.json --json --fail-on none").succeeds())
            .unwrap();
    assert_eq!(
        brief(&json["events"], &["kind", "line", "count", "indices"]),
        json!([["nan", 8, 2, [2]], ["cancellation", 9, 2, [1]]])
    );
    assert_eq!(
        ["propagation", "errors", "histograms"].map(|list| json[list].as_array().unwrap().len()),
        [2, 2, 2]
    );
}

#[test]
fn a_bad_log_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (&STORED[..STORED.len() / 2], "cut short"),
        ("", "empty"),
        ("{\"events\": []}", "not a log of nc's"),
        ("\u{7f}ELF", "not a log of nc's"),
        (&STORED.replace("\"version\":1", "\"version\":2"), "from a later nc"),
        (&STORED.replace("\"count\":1", "\"count\":-1"), "damaged"),
    ] {
        sandbox.write("log.json", text);
        sandbox.nc("report log.json").fails(1, &["log.json", cause]);
    }
    sandbox.nc("run saxpy.nc a=1 x=1 y=1 --fp-check=nans").fails(2, &["`nans`", "`latent_overflow`"]);
}

#[test]
fn names_and_source_stay_text_in_a_report() {
    let sandbox = Sandbox::new();
    let hostile =
        STORED.replace("quadratic.nc", "<script>a&b</script>\\u001b").replace("let d", "<img src=x>");
    sandbox.write("log.json", hostile);
    assert!(!sandbox.nc("report log.json --html page.html --fail-on none").succeeds().contains('\u{1b}'));
    let page = sandbox.text("page.html");
    assert!(page.contains("&#60;script&#62;a&#38;b") && page.contains("&#60;img src=x&#62;"));
    assert!(!page.contains("<script") && !page.contains("<img"));
}
