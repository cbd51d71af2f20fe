//! nc as a library: everything that the `nc` command does, for tests and bindings to call.
//!
//! A [`Module`] compiles kernels and calls them on slices, and [`build`] links them into a crate.
//!
//! For finer control, a [`Program`] is read from source and taken through the [`pipeline`]. Its [`Library`] can then be saved
//! or called, and a [`Call`] turns named inputs into a kernel's arguments.
//!
//! ```
//! use nc::{Call, Input, Library, Options, Program, pipeline};
//!
//! let source = "kernel total(n: size, x: [f32; n]) -> f32 { sum(x) }";
//! let mut program = Program::from_source("total.nc".as_ref(), source, &Options::default())?;
//! let call = Call::bind(&program.kernel(None)?.signature, &[("x".into(), Input::Text("1,2,3".into()))])?;
//!
//! let target = nc::target("native").expect("this is an x86-64 processor");
//! program.run(pipeline::PASSES, &target)?;
//! let outcome = Library::new(&program, &target)?.call(&call)?;
//!
//! let (name, total) = &call.outputs(outcome)?[0];
//! assert_eq!(format!("{name} = {}", total.display(0)), "result = 6.0");
//! # Ok::<(), nc::Error>(())
//! ```

mod analyse;
mod bench;
mod call;
mod checks;
pub mod cli;
mod data;
mod describe;
mod embed;
mod error;
mod excerpts;
mod explain;
mod header;
mod library;
mod output;
mod page;
pub mod pipeline;
mod precision;
mod program;
mod stack;
mod tuning;

pub use nc_backend::{TARGET_NAMES, host_can_run, processor_name, target};
pub use nc_dialects::{
    Argument, Checks, Detail, Dialect, Event, Events, Fate, FpModel, Knob, Leftovers, Mode, Obstacle,
    Outcome, Provision, Remark, Scalar, Signature, Span, Status, Target, Tiled, Vectorised, Verdict,
};
pub use nc_frontend::{Options, fp_model};

pub use analyse::{
    Analysis, Findings, Form, Found, Improvement, Measure, Plot, SEARCH_WORK, Witness, html, json,
};
pub use bench::{Benchmark, Build, Point, Timing, bench};
pub use call::{Call, Input};
pub use checks::{CheckReport, Finding, kinds, read_log};
pub use data::{Array, numpy_type};
pub use embed::{Arg, BuildScript, Frame, Kernel, Module, Number, build};
pub use error::{Error, Fault, Result, quoted_list};
pub use explain::{Explanation, Shuffles};
pub use library::{Library, Linkage};
pub use nc_tune::Method;
pub use output::{FileMode, Outputs};
pub use pipeline::Pass;
pub use precision::{Palette, Request, SampleRange, Sweep, Tuning, as_written};
pub use program::Program;
pub use stack::with_large_stack;
pub use tuning::{Bench, Effort, Evaluator, Search, Task, Trial, Tuned, TuningRun};
