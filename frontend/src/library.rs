//! The math functions: nc source that is part of the compiler, lowered when it is first needed.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use nc_dialects::{Accuracy, Arith, Function, Module, Routine, Scalar, Sources};
use rustc_hash::FxHashMap;

use crate::{Options, lower, program};

macro_rules! files {
    ($($name:literal: [$($op:ident),*],)*) => {
        /// The name and text of each file, and the functions that it defines.
        const FILES: &[(&str, &str, &[Arith])] =
            &[$(($name, include_str!(concat!("../std/math/", $name)), &[$(Arith::$op),*]),)*];
    };
}

files! {
    "common.nc": [],
    "pairs.nc": [],

    "exp.nc": [Exp, Exp2, Expm1],
    "hyperbolic.nc": [Sinh, Cosh, Tanh],
    "erf.nc": [Erf],
    "fitted/exp.nc": [],
    "fitted/hyperbolic.nc": [],
    "fitted/erf.nc": [],

    "log.nc": [Log, Log2, Log10, Log1p],
    "pow.nc": [Pow],
    "roots.nc": [Cbrt, Hypot],
    "fitted/log.nc": [],
    "fitted/pow.nc": [],
    "fitted/roots.nc": [],

    "trig.nc": [Sin, Cos, Tan, SinPi, CosPi],
    "arcs.nc": [Asin, Acos, Atan, Atan2],
    "turns.nc": [],
    "fitted/arcs.nc": [],
    "fitted/trig.nc": [],
    "fitted/turns.nc": [],
}

/// The [`MathLibrary`](nc_dialects::MathLibrary).
pub fn math_library(routine: Routine) -> &'static Function {
    static LOWERED: LazyLock<FxHashMap<Routine, OnceLock<Function>>> =
        LazyLock::new(|| routines().map(|routine| (routine, OnceLock::new())).collect());
    LOWERED[&routine].get_or_init(|| lower_routine(routine))
}

/// Every version of every math function.
pub fn routines() -> impl Iterator<Item = Routine> {
    let typed = Arith::MATH.iter().flat_map(|&op| [Scalar::F32, Scalar::F64].map(|scalar| (op, scalar)));
    typed.flat_map(|(op, scalar)| Accuracy::ALL.map(|accuracy| Routine { op, scalar, accuracy }))
}

/// The text of the library's file at `path`.
pub(crate) fn text(path: &Path) -> Option<&'static str> {
    FILES.iter().find(|(name, ..)| Path::new(name) == path).map(|&(_, text, _)| text)
}

fn lower_routine(Routine { op, scalar, accuracy }: Routine) -> Function {
    let (file, ..) = FILES.iter().find(|(.., ops)| ops.contains(&op)).expect("each function has a file");
    let (name, names) = (op.name(), &["x", "y"][..op.arity()]);
    let parameters: Vec<String> = names.iter().map(|name| format!("{name}: {scalar}")).collect();
    let kernel = format!(
        "use \"{file}\"; kernel routine({}) -> {scalar} {{ {name}({}) }}",
        parameters.join(", "),
        names.join(", ")
    );
    let defines = [("LOOSE", accuracy != Accuracy::Tight), ("FUSED", accuracy != Accuracy::Unfused)]
        .map(|(name, value)| (name.to_string(), value.to_string()));
    lower_own(&kernel, &defines).kernels.remove(0)
}

/// The kernels of source that is part of the compiler.
pub fn compile_own(text: &str) -> Module {
    lower_own(text, &[])
}

fn lower_own(text: &str, defines: &[(String, String)]) -> Module {
    let mut sources = Sources::default();
    let root = sources.add("routine.nc", text);
    let lowered = program::load(&mut sources, root, defines, program::Origin::Library, None)
        .and_then(|program| lower::lower(&program, &sources, &Options::default(), &mut Vec::new()));
    lowered.unwrap_or_else(|errors| {
        let place = errors[0]
            .labels
            .first()
            .map(|(span, _)| format!("{}:{}", sources.get(span.file).name, sources.line(*span) + 1));
        panic!("nc's own source has an error at {}: {}", place.unwrap_or_default(), errors[0].message)
    })
}
