//! The usual call, at next to no cost: numbers and contiguous arrays of the right types, in order. Anything else, and any
//! fault, is left to the general way.

#![allow(unsafe_code)]

use nc::{Mode, Status};
use nc_dialects::{Element, Extent, ExtentOp, ParameterType, Scalar, Signature};
use numpy::npyffi::{NPY_ARRAY_ALIGNED, NPY_ARRAY_C_CONTIGUOUS, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescr, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use smallvec::SmallVec;

use crate::arrays;
use crate::kernel::{failure, pack};

const MOST_PARAMETERS: usize = 16;

pub struct Plan {
    array_type: Py<PyType>,
    inputs: Vec<(usize, Port)>,
    outputs: Vec<(usize, Port)>,
}

enum Port {
    Number(Scalar),
    Array { dtype: Py<PyArrayDescr>, flags: i32, axes: Vec<Axis> },
}

enum Axis {
    /// It is the size at this position plus so much, and the first to tell that.
    Tells(usize, i64),
    Is(Extent),
}

impl Plan {
    /// `None` unless each size is plain from the first axis that has it.
    pub fn new(py: Python, signature: &Signature) -> Option<Plan> {
        let parameters = Some(&signature.parameters).filter(|all| all.len() <= MOST_PARAMETERS)?;
        let mut plan = Plan {
            array_type: py.get_type::<PyUntypedArray>().unbind(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        let mut is_open: Vec<bool> =
            parameters.iter().map(|parameter| parameter.ty == ParameterType::Size).collect();
        for (position, parameter) in parameters.iter().enumerate() {
            let ParameterType::Data { element, shape } = &parameter.ty else { continue };
            let is_input = matches!(parameter.mode, Mode::In | Mode::Mut);
            let mut axis =
                |extent: &Extent| match told_by(extent).filter(|&(size, _)| is_input && is_open[size]) {
                    Some((size, excess)) => {
                        is_open[size] = false;
                        Some(Axis::Tells(size, excess))
                    }
                    None => (!is_input || !mentions(extent, &is_open)).then(|| Axis::Is(extent.clone())),
                };
            let port = match element {
                &Element::Scalar(scalar)
                    if shape.is_empty() && (parameter.by_value().is_some() || !is_input) =>
                {
                    Port::Number(scalar)
                }
                _ if shape.is_empty() || !parameter.layout.strides.is_empty() => return None,
                _ => Port::Array {
                    dtype: arrays::dtype(py, element).ok()?.unbind(),
                    flags: NPY_ARRAY_ALIGNED
                        | NPY_ARRAY_C_CONTIGUOUS
                        | if parameter.mode == Mode::In { 0 } else { NPY_ARRAY_WRITEABLE },
                    axes: shape.iter().map(&mut axis).collect::<Option<_>>()?,
                },
            };
            if is_input { &mut plan.inputs } else { &mut plan.outputs }.push((position, port));
        }
        (!is_open.contains(&true)).then_some(plan)
    }

    /// `None` if the call is not of that kind. Nothing has then been done.
    pub fn call<'py>(
        &self,
        kernel: &nc::Kernel,
        ordered: &Bound<'py, PyTuple>,
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        let (py, mut words, mut results) = (ordered.py(), [0; MOST_PARAMETERS], [0_u64; MOST_PARAMETERS]);
        let largest = self.bind(ordered, &mut words)?;
        let mut made: SmallVec<[Bound<PyAny>; 2]> = SmallVec::new();
        for (position, port) in &self.outputs {
            words[*position] = match port {
                Port::Number(_) => results.as_mut_ptr().wrapping_add(*position) as u64,
                Port::Array { dtype, axes, .. } => {
                    let length = |axis: &Axis| {
                        if let Axis::Is(extent) = axis {
                            usize::try_from(evaluate(extent, &words)?).ok()
                        } else {
                            None
                        }
                    };
                    let array = arrays::zeros(
                        &axes.iter().map(length).collect::<Option<SmallVec<[usize; 4]>>>()?,
                        dtype.bind(py),
                    )
                    .ok()?;
                    let address = arrays::address(&array);
                    made.push(array.into_any());
                    address
                }
            };
        }
        // SAFETY: each array has its parameter's type and shape, is contiguous, may be written if need be, and outlives the call.
        let run = || unsafe { kernel.run(&words) };
        let status = if kernel.is_brief_up_to(largest) { run() } else { py.detach(run) };
        if status != Status::OK {
            return Some(Err(failure(py, kernel, status)));
        }
        let mut made = made.into_iter();
        let output = |(position, port): &(usize, Port)| match *port {
            Port::Number(scalar) => arrays::scalar(py, scalar, results[*position]),
            Port::Array { .. } => Ok(made.next().expect("it has been made")),
        };
        Some(pack(py, self.outputs.iter().map(output)))
    }

    /// Gives the largest size.
    fn bind(&self, ordered: &Bound<PyTuple>, words: &mut [u64; MOST_PARAMETERS]) -> Option<i64> {
        let (values, mut largest) = (ordered.iter_borrowed(), 0);
        (values.len() == self.inputs.len()).then_some(())?;
        for ((position, port), value) in self.inputs.iter().zip(values) {
            let (dtype, flags, axes) = match port {
                &Port::Number(scalar) => {
                    words[*position] = arrays::bits(&value, scalar).ok()?;
                    continue;
                }
                Port::Array { dtype, flags, axes } => (dtype, flags, axes),
            };
            (value.get_type_ptr().cast() == self.array_type.as_ptr()).then_some(())?;
            // SAFETY: that is its type, and this thread is attached to the interpreter.
            let (array, fields) = unsafe {
                let array = value.cast_unchecked::<PyUntypedArray>();
                (array, &(*array.as_array_ptr()).fields)
            };
            (fields.descr.cast() == dtype.as_ptr()
                && fields.flags & flags == *flags
                && array.ndim() == axes.len())
            .then_some(())?;
            for (axis, &length) in axes.iter().zip(array.shape()) {
                match *axis {
                    Axis::Tells(size, excess) => {
                        let value = (length as i64).checked_sub(excess).filter(|&value| value >= 0)?;
                        (words[size], largest) = (value as u64, value.max(largest));
                    }
                    Axis::Is(ref extent) => (evaluate(extent, words)? == length as i64).then_some(())?,
                }
            }
            words[*position] = fields.data as u64;
        }
        Some(largest)
    }
}

fn evaluate(extent: &Extent, words: &[u64]) -> Option<i64> {
    extent.evaluate(&|size| Some(words[size] as i64))
}

/// The size that an extent is, but for a constant.
fn told_by(extent: &Extent) -> Option<(usize, i64)> {
    match extent {
        Extent::Size(size) => Some((*size, 0)),
        Extent::Binary(ExtentOp::Add, left, right)
            if let (Extent::Size(size), Extent::Constant(excess)) = (&**left, &**right) =>
        {
            Some((*size, *excess))
        }
        _ => None,
    }
}

pub fn mentions(extent: &Extent, sizes: &[bool]) -> bool {
    match extent {
        Extent::Constant(_) => false,
        Extent::Size(size) => sizes[*size],
        Extent::Binary(_, left, right) => mentions(left, sizes) || mentions(right, sizes),
    }
}
