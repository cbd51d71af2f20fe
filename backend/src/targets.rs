//! The targets by name, and the way from each to its architecture's tables.

use nc_dialects::{Diagnostic, Target};

use crate::x86::{Features, X86};

const NATIVE: &str = "native";

const LEVELS: [(&str, Features); 4] = [
    ("sse2", Features::SSE2),
    ("sse4", Features::SSE4),
    ("avx2", Features::AVX2),
    ("avx512", Features::AVX512),
];

/// What `--target` accepts.
pub const TARGET_NAMES: [&str; 5] = [NATIVE, LEVELS[0].0, LEVELS[1].0, LEVELS[2].0, LEVELS[3].0];

/// The target of this name. `native` has all that this processor has.
pub fn target(name: &str) -> Option<Target> {
    let name = TARGET_NAMES.into_iter().find(|&known| known == name)?;
    Some(isa(name).ok()?.describe(name))
}

/// Whether this processor can run code for a target.
pub fn host_can_run(target: &Target) -> bool {
    isa(target.name).ok().zip(Features::of_host()).is_some_and(|(isa, host)| host.has(isa.features))
}

pub(crate) fn isa(name: &str) -> Result<X86, Diagnostic> {
    let level = LEVELS.into_iter().find(|&(known, _)| known == name).map(|(_, features)| features);
    let features = if name == NATIVE { Features::of_host() } else { level };
    features.map(|features| X86 { features }).ok_or_else(|| {
        Diagnostic::new(format!("there is no target `{name}`"))
            .note(format!("the targets are {}", TARGET_NAMES.join(", ")))
    })
}
