//! How a batch of small transforms is vectorised: across its rows, or inside each.

use std::path::Path;

use nc::{Options, Program, pipeline};
use nc_dialects::{Arith, Control, Dialect, Function, Kind, Memory, Op};

const SORT: &str = "use std::sort;
    kernel k(m: size, x: [f32; m, 32], y: out [f32; m, 32]) { for i in 0..m { y[i] = sort(x[i]); } }";

fn in_registers(source: &str, target: &str) -> Function {
    let mut program = Program::from_source(Path::new("k.nc"), source, &Options::default()).unwrap();
    program.run(pipeline::through(Dialect::Vector), &nc::target(target).unwrap()).unwrap();
    program.module.kernels.remove(0)
}

/// The step of each loop.
fn steps(function: &Function) -> Vec<i64> {
    let is_loop = |op: &Op| matches!(function[*op].kind, Kind::Control(Control::For(_)));
    let loops = function.ops_in(&[function.body]).filter(is_loop);
    loops.filter_map(|op| function.integer(function[op].operands[2])).collect()
}

#[test]
fn a_sorting_network_goes_across_rows_and_butterflies_stay_inside_them() {
    let butterflies = SORT.replace("sort", "wht").replace("32]", "64]");
    for (target, lanes) in [("avx2", 8), ("avx512", 16)] {
        assert!(steps(&in_registers(SORT, target)).contains(&lanes), "{target}");
        assert!(!steps(&in_registers(&butterflies, target)).contains(&lanes), "{target}");
    }
}

#[test]
fn rows_are_not_gathered_whatever_their_stride() {
    for layout in ["[f32; m, 27]", "[f32; m, 27] stride(lda, 1)"] {
        let source = format!(
            "kernel k(m: size, lda: size, x: {layout}, y: out {layout}) {{
                for i in 0..m {{ (y[i, 1], y[i, 2]) = (exp(x[i, 3] / x[i, 4]), x[i, 20] * x[i, 21]); }}
            }}"
        );
        let function = in_registers(&source, "avx512");
        let is_apart =
            |op: Op| matches!(function[op].kind, Kind::Memory(Memory::Gather(_) | Memory::Scatter(_)));
        assert!(steps(&function).contains(&16), "{layout}");
        assert!(!function.ops_in(&[function.body]).any(is_apart), "{layout}");
    }
}

#[test]
fn only_the_rare_path_of_a_network_has_exact_extremes_where_those_are_slow() {
    for (target, is_guarded) in [("sse2", true), ("avx512", true), ("neon", false)] {
        let function = in_registers(SORT, target);
        let is_extreme = |op: &Op| {
            matches!(function[*op].kind, Kind::Arith(Arith::Min | Arith::Max))
                && function.ty(function[*op].results[0]).scalar.is_float()
        };
        let is_rare = |op: &Op| {
            function[*op].kind == Control::If.into()
                && function.operands_of(function[*op].operands[0], Arith::Rarely).is_some()
        };
        let all = || function.ops_in(&[function.body]);
        let rare = all().filter(is_rare).flat_map(|op| function.ops_in(&function[op].regions[..1]));
        let total = all().filter(is_extreme).count();
        assert!(total > 0);
        assert_eq!(rare.filter(is_extreme).count(), if is_guarded { total } else { 0 }, "{target}");
    }
}
