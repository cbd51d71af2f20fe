//! Run-time floating-point checks.
//!
//! The front end follows each operation with a `Watch`, and [`prepare`] settles what each looks for. They go through the
//! vectoriser like stores. [`expand`] then puts a quick test in their place, behind which the `runtime` sorts and counts
//! events. Where it can, a kernel first runs a `rehearsal` with no watches, and the processor's flags say whether it has
//! to run again with them.

mod expand;
mod inputs;
pub mod log;
mod narrow;
mod rehearsal;
mod rule;
mod runtime;
mod shadow;
mod totals;
mod watches;

use std::sync::Arc;

use nc_dialects::{Checks, Function, Module, Watching};

pub use expand::expand;
pub use narrow::narrow;
pub use rehearsal::{merge, probe, rehearsal};
pub use runtime::{Runtime, interpret};

use rule::Rule;
use watches::{Sites, edit};

/// Kernels that the front end has watched, with these checks and one list of sites.
pub struct Prepared {
    pub module: Module,
    /// Each kernel with the watches of the source's operations, and no code for them. See [`rehearsal`].
    pub bare: Vec<Function>,
}

pub fn prepare(watched: &Module, checks: Checks) -> Prepared {
    let bare: Vec<Function> = watched.kernels.iter().map(|kernel| inputs::settle(kernel, checks)).collect();
    let kernels = bare.iter().map(|kernel| shadow::add(&totals::summarise(kernel)));
    let mut sites = Sites::default();
    let mut kernels: Vec<Function> = kernels
        .map(|kernel| {
            edit(&kernel, |_, _, parts| {
                let mut watch = parts.watch;
                watch.site = sites.number(parts.site);
                Some((watch, parts.values()))
            })
        })
        .collect();
    let watching = Arc::new(Watching { checks, sites: sites.all });
    kernels.iter_mut().for_each(|kernel| kernel.watching = Some(watching.clone()));
    Prepared { module: Module { kernels }, bare }
}

fn checks_of(function: &Function) -> Checks {
    function.watching.as_ref().expect("the kernel is watched").checks
}

fn rule_of(function: &Function, site: &nc_dialects::Site) -> Rule {
    Rule::new(site, checks_of(function))
}
