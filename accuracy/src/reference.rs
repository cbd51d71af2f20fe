//! Compiles and calls `reference.c`.

use std::marker::PhantomData;
use std::process::Command;

use libloading::Library;
use nc_dialects::Arith;

use crate::Result;
use crate::float::Float;

/// Room for one true value, in either of the wider types.
pub type Wide = u128;

pub struct Reference<T> {
    library: Library,
    element: PhantomData<T>,
}

impl<T: Float> Reference<T> {
    pub fn new() -> Result<Reference<T>> {
        let directory = tempfile::tempdir()?;
        let [source, library] = ["reference.c", "reference.so"].map(|name| directory.path().join(name));
        std::fs::write(&source, include_str!("reference.c"))?;
        let mut compiler = Command::new("cc");
        compiler.args(["-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math", "-shared", "-fPIC"]);
        compiler.args(T::MACROS.map(|definition| format!("-D{definition}")));
        let status = compiler.arg(&source).args(["-lm", "-o"]).arg(&library).status();
        if !status.map_err(|error| format!("cannot run `cc`: {error}"))?.success() {
            return Err("`cc` cannot compile the reference functions".into());
        }
        // SAFETY: the library runs no code as it loads.
        Ok(Reference { library: unsafe { Library::new(&library) }?, element: PhantomData })
    }

    pub fn true_values(&self, op: Arith, [x, y]: [&[T]; 2], values: &mut Vec<Wide>) {
        assert_eq!(x.len(), y.len());
        values.resize(x.len(), 0);
        type Function<T> = unsafe extern "C" fn(usize, *const T, *const T, *mut Wide);
        // SAFETY: this is the function's type, and each array has an element for each `x`.
        unsafe {
            let function = self.library.get::<Function<T>>(format!("true_{}", op.name()).as_str());
            function.expect("each function has a reference")(
                x.len(),
                x.as_ptr(),
                y.as_ptr(),
                values.as_mut_ptr(),
            );
        }
    }

    /// The error of each result, in ULP.
    pub fn errors(&self, values: &[Wide], results: &[T], signed_zeros: bool, ulps: &mut Vec<f64>) {
        assert_eq!(values.len(), results.len());
        ulps.resize(values.len(), 0.0);
        type Function<T> = unsafe extern "C" fn(usize, *const Wide, *const T, i32, *mut f64);
        // SAFETY: this is the function's type, and each array has an element for each value.
        unsafe {
            let function = self.library.get::<Function<T>>("errors").expect("the reference defines it");
            function(values.len(), values.as_ptr(), results.as_ptr(), signed_zeros.into(), ulps.as_mut_ptr());
        }
    }
}
