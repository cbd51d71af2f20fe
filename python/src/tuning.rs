//! Both ends of tuning on a cluster. `nc/_cluster.py` carries the tasks between them, as JSON.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;

use nc::{Evaluator, Task, Trial, cli};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::raise;

/// On a worker. It times one candidate at a time.
#[pyclass(frozen, module = "nc._native")]
pub struct Bench(Mutex<nc::Bench>);

#[pymethods]
impl Bench {
    /// For the words of an `nc tune` that was started in `directory`, and whose files have been copied below `root`.
    #[new]
    fn new(py: Python, words: Vec<OsString>, root: PathBuf, directory: PathBuf) -> PyResult<Bench> {
        let copy_of = |path: &std::path::Path| {
            root.join(directory.join(path).components().skip(1).collect::<PathBuf>())
        };
        py.detach(|| cli::bench_for(words, &copy_of)).map(|bench| Bench(bench.into())).map_err(raise)
    }

    fn trial(&self, py: Python, task: &str) -> PyResult<String> {
        let task: Task =
            serde_json::from_str(task).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
        let trial =
            py.detach(|| self.0.lock().expect("a trial catches its panics").trial(&task)).map_err(raise)?;
        Ok(serde_json::to_string(&trial).expect("it is plain data"))
    }
}

struct Cluster {
    object: Py<PyAny>,
}

pub fn connect(address: &str, words: &[OsString], files: &[PathBuf]) -> nc::Result<Box<dyn Evaluator>> {
    let object = Python::attach(|py| {
        Ok(py.import("nc._cluster")?.call_method1("Cluster", (address, words, files))?.unbind())
    });
    Ok(Box::new(Cluster { object: object.map_err(failed)? }))
}

fn failed(cause: PyErr) -> nc::Error {
    nc::Error::input(format!("cannot tune on the cluster: {cause}"))
}

impl Evaluator for Cluster {
    fn width(&self) -> usize {
        Python::attach(|py| self.object.getattr(py, "width")?.extract(py)).unwrap_or(1)
    }

    fn run(&mut self, tasks: &[Task]) -> nc::Result<Vec<Trial>> {
        let tasks: Vec<String> =
            tasks.iter().map(|task| serde_json::to_string(task).expect("it is plain data")).collect();
        let trials: Vec<String> =
            Python::attach(|py| self.object.call_method1(py, "run", (tasks,))?.extract(py))
                .map_err(failed)?;
        trials.iter().map(|trial| serde_json::from_str(trial).map_err(nc::Error::internal)).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // The search has its result, whatever has become of the cluster.
        let _ = Python::attach(|py| self.object.call_method0(py, "close"));
    }
}
