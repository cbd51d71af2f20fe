//! One version of a math function, compiled as a loop over arrays.

use std::marker::PhantomData;

use nc::{FpModel, Library, Options, Program, Target, pipeline};
use nc_backend::Jit;
use nc_dialects::{Accuracy, Arith, Provision};

use crate::Result;
use crate::float::Float;

pub struct Compiled<T> {
    jit: Jit,
    element: PhantomData<T>,
}

impl<T: Float> Compiled<T> {
    pub fn new(op: Arith, accuracy: Accuracy, target: &Target) -> Result<Compiled<T>> {
        let (ty, call) = (T::SCALAR, format!("{}({})", op.name(), ["x", "y"][..op.arity()].join(", ")));
        let source = format!(
            "kernel apply(n: size, x: [{ty}; n], y: [{ty}; n], z: out [{ty}; n]) {{ z[..] = {call}; }}"
        );
        let fp_model = match accuracy {
            Accuracy::Tight => FpModel::CONSISTENT,
            Accuracy::Loose => FpModel::FAST,
            Accuracy::Unfused => FpModel::FAST.without(Provision::Fuse),
        };
        let options = Options { fp_model, ..Options::default() };
        let mut program = Program::from_source("apply.nc".as_ref(), &source, &options)?;
        program.run(pipeline::PASSES, target)?;
        Ok(Compiled { jit: Jit::new(&Library::new(&program, target)?.image)?, element: PhantomData })
    }

    pub fn apply(&self, [x, y]: [&[T]; 2], results: &mut Vec<T>) {
        assert_eq!(x.len(), y.len());
        results.resize(x.len(), T::default());
        type Kernel<T> = unsafe extern "C" fn(usize, *const T, *const T, *mut T) -> i32;
        let entry = self.jit.entry("apply").expect("the source defines it");
        // SAFETY: this is the kernel's type, each array has `n` elements, and the processor runs the target.
        let status = unsafe {
            let kernel = std::mem::transmute::<*const std::ffi::c_void, Kernel<T>>(entry);
            kernel(x.len(), x.as_ptr(), y.as_ptr(), results.as_mut_ptr())
        };
        assert_eq!(status, 0);
    }
}
