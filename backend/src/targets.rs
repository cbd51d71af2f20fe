//! The targets by name, and the way from each to its architecture's tables.

use nc_dialects::{Diagnostic, Target};

use crate::neon::Neon;
use crate::x86::{Features, X86};

const NATIVE: &str = "native";
const NEON: &str = "neon";

const LEVELS: [(&str, Features); 4] = [
    ("sse2", Features::SSE2),
    ("sse4", Features::SSE4),
    ("avx2", Features::AVX2),
    ("avx512", Features::AVX512),
];

/// The target that stands for all of x86-64's levels, of which a kernel picks one when it is first called.
const EVERY_LEVEL: &str = "x86-64";

/// What `--target` accepts.
pub const TARGET_NAMES: [&str; 7] =
    [NATIVE, LEVELS[0].0, LEVELS[1].0, LEVELS[2].0, LEVELS[3].0, NEON, EVERY_LEVEL];

/// The tables of a target.
#[derive(Clone, Copy)]
pub(crate) enum AnyIsa {
    X86(X86),
    Neon(Neon),
}

/// Evaluates an expression that is generic in the [`Isa`](crate::isa::Isa).
macro_rules! with_isa {
    ($any:expr, |$isa:ident| $body:expr) => {
        match $any {
            $crate::targets::AnyIsa::X86($isa) => $body,
            $crate::targets::AnyIsa::Neon($isa) => $body,
        }
    };
}
pub(crate) use with_isa;

/// The target of this name. `native` has all that this processor has.
pub fn target(name: &str) -> Option<Target> {
    let name = TARGET_NAMES.into_iter().find(|&known| known == name)?;
    let target = with_isa!(isa(name).ok()?, |isa| isa.describe(name));
    Some(if name == NATIVE { Target { chip: crate::host::chip(target.chip), ..target } } else { target })
}

/// The targets that each kernel is compiled for, the lowest first: all but `x86-64` have just one.
pub fn levels(target: &Target) -> Vec<Target> {
    if target.name != EVERY_LEVEL {
        return vec![target.clone()];
    }
    LEVELS.map(|(name, features)| X86 { features }.describe(name)).into()
}

/// Whether this processor can run code for a target.
pub fn host_can_run(target: &Target) -> bool {
    isa(target.name).is_ok_and(|isa| match isa {
        AnyIsa::X86(isa) => Features::of_host().is_some_and(|host| host.has(isa.features)),
        AnyIsa::Neon(_) => cfg!(target_arch = "aarch64"),
    })
}

pub(crate) fn isa(name: &str) -> Result<AnyIsa, Diagnostic> {
    if name == NEON || name == NATIVE && cfg!(target_arch = "aarch64") {
        return Ok(AnyIsa::Neon(Neon));
    }
    let name = if name == EVERY_LEVEL { LEVELS[0].0 } else { name };
    let level = LEVELS.into_iter().find(|&(known, _)| known == name).map(|(_, features)| features);
    let features = if name == NATIVE { Features::of_host() } else { level };
    features.map(|features| AnyIsa::X86(X86 { features })).ok_or_else(|| {
        Diagnostic::new(format!("there is no target `{name}`"))
            .note(format!("the targets are {}", TARGET_NAMES.join(", ")))
    })
}
