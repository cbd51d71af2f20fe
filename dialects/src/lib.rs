//! The IR of nc: one SSA container, the ops of its dialects, and the interpreter that defines them.
//!
//! Start at [`Function`] for the container and [`Kind`] for the ops. Passes make new IR with a
//! [`Builder`], most often by way of [`rebuild`].

mod builder;
mod call;
mod decimal;
mod diagnostic;
mod environment;
mod fixed;
mod float;
mod fold;
mod interpret;
mod ir;
mod knobs;
mod literal;
pub mod machine;
mod math;
mod model;
mod ops;
mod origin;
mod remark;
mod rewriter;
mod signature;
mod structs;
mod target;
mod text;
mod trace;
mod types;
mod verdict;
mod verify;
mod watch;
mod wishes;

pub use builder::{Builder, RegionRole};
pub use call::{Argument, Lane, Outcome, read_lane};
pub use diagnostic::{Diagnostic, FileId, SourceFile, Sources, Span, counted};
pub use environment::{Environment, Flags, Rounding, Tininess};
pub use fixed::Fix;
pub use interpret::{Fault, compare, interpret, interpret_in, interpret_watched, interpret_with_fuel};
pub use ir::{Definition, Dialect, Function, Module, Op, OpData, Region, RegionData, Value, Values};
pub use knobs::{Dial, Knob, Knobs, Offer, Settings, Version};
pub use math::{Accuracy, MathLibrary, Routine};
pub use model::{FpModel, Provision};
pub use ops::{
    ANY_LANE, Access, Arith, ArithShape, Control, Demand, Effect, Estimate, Field, For, Kind,
    LIBRARY_FUNCTIONS, Memory, Ownership, Reliance, Shield, Space, Status, Support, THREAD_FUNCTIONS, Vector,
    View, ViewParts, can_scale, combine_by_halving, partial_sums, scale_operands, two_to,
};
pub use origin::{Origin, Tolerance, Tolerances, Traced};
pub use remark::Remark;
pub use rewriter::{Rewrite, Rewriter, Verbatim, rebuild, rebuild_traced};
pub use signature::{
    Element, Extent, ExtentOp, Layout, MAX_EXTENT, Mode, Parameter, ParameterType, Signature,
};
pub use structs::{Struct, StructField};
pub use target::{Chip, Cost, Instructions, Target};
pub use text::parse;
pub use types::{MAX_LANES, Scalar, Type};
pub use verdict::{Change, Detail, Fate, Leftovers, Obstacle, Tiled, Vectorised, Verdict};
pub use verify::verify;
pub use watch::{Checks, Counter, Event, Events, Operation, Site, Watch, WatchParts, Watching};
pub use wishes::{Wish, Wishes};
