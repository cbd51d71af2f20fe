//! A kernel as a Python callable.

use nc::{Frame, Mode, Status};
use nc_dialects::{Element, Parameter, ParameterType};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::SmallVec;

use crate::arrays::{self, Array};
use crate::plain::{Plan, mentions};
use crate::{KernelError, Library, raise};

type List<T> = SmallVec<[T; 12]>;

/// A compiled kernel. Sizes and strides follow from its arrays.
#[pyclass(frozen, dict, module = "nc")]
pub struct Kernel {
    kernel: nc::Kernel,
    library: Py<Library>,
    plain: Option<Plan>,
    /// The positions of the parameters that may be passed in order.
    positional: Vec<usize>,
    /// The same, with the sizes that no input has.
    with_sizes: Vec<usize>,
    /// Of each parameter.
    elements: Vec<(Element, Py<PyArrayDescr>)>,
}

impl Kernel {
    pub(crate) fn new(kernel: &nc::Kernel, library: &Bound<Library>) -> PyResult<Kernel> {
        let parameters = &kernel.signature().parameters;
        let is_positional = |&position: &usize| {
            !kernel.is_size(position) && matches!(parameters[position].mode, Mode::In | Mode::Mut)
        };
        let is_in_an_input = |size: usize| {
            let wanted = Vec::from_iter((0..parameters.len()).map(|position| position == size));
            (0..parameters.len()).filter(is_positional).any(|position| {
                let Parameter { ty: ParameterType::Data { shape, .. }, layout, .. } = &parameters[position]
                else {
                    return false;
                };
                shape.iter().chain(&layout.strides).any(|extent| mentions(extent, &wanted))
            })
        };
        let is_needed = |position: &usize| {
            is_positional(position) || kernel.is_size(*position) && !is_in_an_input(*position)
        };
        let element = |parameter: &Parameter| {
            Ok((parameter.element(), arrays::dtype(library.py(), &parameter.element())?.unbind()))
        };
        Ok(Kernel {
            kernel: kernel.clone(),
            library: library.clone().unbind(),
            plain: Plan::new(library.py(), kernel.signature()),
            positional: (0..parameters.len()).filter(is_positional).collect(),
            with_sizes: (0..parameters.len()).filter(is_needed).collect(),
            elements: parameters.iter().map(element).collect::<PyResult<_>>()?,
        })
    }

    fn parameters(&self) -> &[Parameter] {
        &self.kernel.signature().parameters
    }

    fn title(&self, position: usize) -> String {
        format!(
            "`{}: {}` of `{}`",
            self.parameters()[position].name,
            self.kernel.parameter_type(position),
            self.kernel.name
        )
    }

    /// The argument for each parameter, if it has one.
    fn by_position<'py>(
        &self,
        ordered: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<List<Option<Bound<'py, PyAny>>>> {
        let (name, parameters) = (&self.kernel.name, self.parameters());
        let mut given: List<Option<Bound<PyAny>>> = parameters.iter().map(|_| None).collect();
        let order = if ordered.len() > self.positional.len() { &self.with_sizes } else { &self.positional };
        if ordered.len() > order.len() {
            let names = nc::quoted_list(order.iter().map(|&position| &parameters[position].name[..]));
            return Err(PyTypeError::new_err(format!(
                "`{name}` takes {names} in order, but has got {} arguments; pass sizes and outputs by name",
                ordered.len()
            )));
        }
        order.iter().zip(ordered).for_each(|(&position, value)| given[position] = Some(value));
        for (key, value) in named.into_iter().flatten() {
            let key: &str = key.extract()?;
            // A keyword of Python is written as in `lambda_`.
            let find = |name: &str| parameters.iter().position(|parameter| parameter.name == name);
            let position = find(key).or_else(|| find(key.strip_suffix('_')?));
            let position =
                position.ok_or_else(|| PyTypeError::new_err(format!("`{name}` has no parameter `{key}`")))?;
            if !value.is_none() && given[position].replace(value).is_some() {
                return Err(PyTypeError::new_err(format!("{} is given twice", self.title(position))));
            }
        }
        match self.positional.iter().find(|&&position| given[position].is_none()) {
            Some(&missing) => Err(PyTypeError::new_err(format!("{} is missing", self.title(missing)))),
            None => Ok(given),
        }
    }

    fn bits(&self, position: usize, value: &Bound<PyAny>) -> PyResult<u64> {
        arrays::bits(value, self.elements[position].0.lane_type()).map_err(|cause| {
            PyErr::from_type(
                cause.get_type(value.py()),
                format!("{}: {}", self.title(position), cause.value(value.py())),
            )
        })
    }

    /// With the parameter's type, and the caller's memory if the kernel writes it.
    fn array<'py>(&self, position: usize, value: Bound<'py, PyAny>) -> PyResult<Array<'py>> {
        let (py, parameter) = (value.py(), &self.parameters()[position]);
        let (dtype, is_written) = (self.elements[position].1.bind(py), parameter.mode != Mode::In);
        let value = match value.cast_into_exact::<PyUntypedArray>() {
            Ok(array) if array.dtype().is_equiv_to(dtype) && (!is_written || arrays::is_writable(&array)) => {
                return Ok(array);
            }
            Ok(array) => array.into_any(),
            Err(other) => other.into_inner(),
        };
        let is_one_half =
            !is_written && is_single(parameter) && self.elements[position].0.lane_type().is_half();
        if is_one_half {
            let array = arrays::helpers(py)?.call_method1("half", (self.bits(position, &value)?,))?;
            return Ok(array.cast_into()?);
        }
        let is_encoded =
            matches!(self.elements[position].0, Element::Scalar(nc::Scalar::Bf16 | nc::Scalar::Fix(_)));
        Ok(arrays::helpers(py)?
            .call_method1("adopt", (value, dtype, is_written, is_encoded, self.title(position)))?
            .cast_into()?)
    }

    /// A new array that lies as the parameter has to, with the elements of `source` or else zeros.
    fn placed<'py>(
        &self,
        py: Python<'py>,
        position: usize,
        frame: &Frame,
        source: Option<Array<'py>>,
    ) -> PyResult<Array<'py>> {
        let (shape, strides) =
            (frame.shape(position).map_err(bad_shape)?, frame.strides(position).map_err(bad_shape)?);
        let dtype = self.elements[position].1.bind(py);
        if strides.is_empty() && source.is_none() {
            return arrays::zeros(&shape, dtype);
        }
        Ok(arrays::helpers(py)?
            .call_method1("place", (&shape[..], strides, dtype, source, self.title(position)))?
            .cast_into()?)
    }

    #[allow(unsafe_code)]
    #[inline(never)]
    fn call<'py>(
        &self,
        ordered: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut frame) = (ordered.py(), Frame::new(&self.kernel));
        let arrays = self.bind(py, self.by_position(ordered, named)?, &mut frame)?;
        // SAFETY: each array has its parameter's type, shape and strides, may be written if need be, and outlives the call.
        let status = py.detach(|| unsafe { self.kernel.run(frame.words()) });
        if status != Status::OK {
            return Err(failure(py, &self.kernel, status));
        }
        let output =
            |((parameter, array), (element, _)): ((&Parameter, Option<Array<'py>>), &(Element, _))| {
                let array = array.filter(|_| matches!(parameter.mode, Mode::Out | Mode::Result))?;
                Some(if is_single(parameter) { arrays::single(array, element) } else { Ok(array.into_any()) })
            };
        let outputs: List<_> =
            self.parameters().iter().zip(arrays).zip(&self.elements).filter_map(output).collect();
        pack(py, outputs.into_iter())
    }

    /// Settles the sizes, and gives each array that is passed by pointer.
    fn bind<'py>(
        &self,
        py: Python<'py>,
        given: List<Option<Bound<'py, PyAny>>>,
        frame: &mut Frame,
    ) -> PyResult<List<Option<Array<'py>>>> {
        let (parameters, mut arrays) = (self.parameters(), List::new());
        for (position, (parameter, value)) in parameters.iter().zip(given).enumerate() {
            arrays.push(match value {
                Some(value) if parameter.by_value().is_none() => Some(self.array(position, value)?),
                Some(value) => {
                    frame.set(position, self.bits(position, &value)?);
                    None
                }
                None => None,
            });
        }
        frame.solve(|position| Some(arrays[position].as_ref()?.shape()), false).map_err(bad_shape)?;
        // Those that cannot be copied have the first say in the strides.
        let mut misfits = List::new();
        for is_written in [true, false] {
            for (position, array) in arrays
                .iter()
                .enumerate()
                .filter(|(position, _)| (parameters[*position].mode != Mode::In) == is_written)
            {
                let Some(array) = array else { continue };
                if !arrays::is_aligned(array) || !frame.fit(position, array.shape(), array.strides()) {
                    if is_written {
                        let (title, strides) = (self.title(position), array.strides());
                        return Err(PyValueError::new_err(format!(
                            "{title} is written in place, but the array is misaligned or its strides, {strides:?} in bytes, do not fit; pass a contiguous one, or declare `stride(…)`"
                        )));
                    }
                    misfits.push(position);
                }
            }
        }
        frame.complete().map_err(bad_shape)?;
        // A size that the shapes have left open may have come from a stride since.
        frame.solve(|position| Some(arrays[position].as_ref()?.shape()), false).map_err(bad_shape)?;
        for (position, array) in
            arrays.iter_mut().enumerate().filter(|(position, _)| parameters[*position].by_value().is_none())
        {
            if array.is_none() || misfits.contains(&position) {
                *array = Some(self.placed(py, position, frame, array.take())?);
            }
            array.iter().for_each(|array| frame.set(position, arrays::address(array)));
        }
        Ok(arrays)
    }
}

#[pymethods]
impl Kernel {
    #[pyo3(signature = (*ordered, **named))]
    fn __call__<'py>(
        &self,
        ordered: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let plain = self.plain.as_ref().filter(|_| named.is_none());
        plain.and_then(|plan| plan.call(&self.kernel, ordered)).unwrap_or_else(|| self.call(ordered, named))
    }

    /// Its name, its doc comment, and each parameter's name and type, and whether it may be passed in order.
    fn _describe(&self) -> (&str, &str, Vec<(&str, String, bool)>) {
        let parameters = self.parameters().iter().enumerate();
        let parameters = parameters.map(|(position, parameter)| {
            (&parameter.name[..], self.kernel.parameter_type(position), self.positional.contains(&position))
        });
        (&self.kernel.name, &self.kernel.signature().doc, parameters.collect())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let arguments = (self.library.get().to_bytes(py), &self.kernel.name).into_pyobject(py)?;
        Ok((py.import("nc._module")?.getattr("unpickle_kernel")?, arguments))
    }

    fn __repr__(&self) -> String {
        format!("<nc kernel {}>", self.kernel.name)
    }
}

/// What a call returns.
pub fn pack<'py>(
    py: Python<'py>,
    mut outputs: impl ExactSizeIterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyAny>> {
    match outputs.len() {
        0 | 1 => outputs.next().unwrap_or_else(|| Ok(py.None().into_bound(py))),
        _ => Ok(PyTuple::new(py, outputs.collect::<PyResult<Vec<_>>>()?)?.into_any()),
    }
}

pub fn failure(py: Python, kernel: &nc::Kernel, status: Status) -> PyErr {
    let error = KernelError::new_err(kernel.failure(status).diagnostics[0].message.clone());
    error.value(py).setattr("status", status.0).err().unwrap_or(error)
}

fn is_single(parameter: &Parameter) -> bool {
    matches!(&parameter.ty, ParameterType::Data { shape, .. } if shape.is_empty())
}

fn bad_shape(mut error: nc::Error) -> PyErr {
    error.fault = nc::Fault::Usage;
    raise(error)
}
