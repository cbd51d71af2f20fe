//! Empirical tuning of schedules. A `session` searches, an [`Evaluator`] times what it asks for, and the result is `stored`.

mod report;
mod session;
mod stored;
mod trial;

pub use report::{Tuned, TuningRun};
pub use session::Search;
pub(crate) use stored::digest;
pub use trial::{Bench, Effort, Evaluator, Task, Trial};
