//! NumPy's arrays and Python's numbers, as a kernel's arguments. What is rare is done in `nc/_arrays.py`.

#![allow(unsafe_code)]

use nc_dialects::{Element, Scalar};
use numpy::npyffi::{NPY_ARRAY_ALIGNED, NPY_ARRAY_WRITEABLE, PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::PyModule;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub fn helpers(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("nc._arrays")
}

pub fn dtype<'py>(py: Python<'py>, element: &Element) -> PyResult<Bound<'py, PyArrayDescr>> {
    let Element::Struct(layout) = element else { return PyArrayDescr::new(py, nc::numpy_type(element).1) };
    let field = |field: &nc_dialects::StructField| {
        Ok((field.name.clone(), dtype(py, &field.element)?, field.shape.clone(), field.offset))
    };
    let fields = layout.fields.iter().map(field).collect::<PyResult<Vec<_>>>()?;
    Ok(helpers(py)?.call_method1("record", (fields, layout.bytes))?.cast_into()?)
}

fn has_flag(array: &Array, flag: i32) -> bool {
    // SAFETY: the array is alive, and this thread is attached to the interpreter.
    unsafe { (*array.as_array_ptr()).fields.flags & flag != 0 }
}

pub fn is_aligned(array: &Array) -> bool {
    has_flag(array, NPY_ARRAY_ALIGNED)
}

pub fn is_writable(array: &Array) -> bool {
    has_flag(array, NPY_ARRAY_WRITEABLE)
}

pub fn address(array: &Array) -> u64 {
    // SAFETY: as in `has_flag`.
    unsafe { (*array.as_array_ptr()).fields.data as u64 }
}

pub fn zeros<'py>(shape: &[usize], dtype: &Bound<'py, PyArrayDescr>) -> PyResult<Array<'py>> {
    let (py, lengths) = (dtype.py(), shape.as_ptr().cast::<npy_intp>().cast_mut());
    // SAFETY: it only reads the lengths, takes over the reference to the type, and gives a new array or null.
    unsafe {
        let array =
            PY_ARRAY_API.PyArray_Zeros(py, shape.len() as i32, lengths, dtype.clone().into_dtype_ptr(), 0);
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// The bits of a number, as a register holds them.
pub fn bits(value: &Bound<PyAny>, scalar: Scalar) -> PyResult<u64> {
    let whole = match scalar {
        Scalar::F32 => return Ok((value.extract::<f64>()? as f32).to_bits().into()),
        Scalar::F64 => return Ok(value.extract::<f64>()?.to_bits()),
        _ if scalar.is_half() => return Ok(scalar.round(value.extract()?)),
        Scalar::Bool => return Ok(value.extract::<bool>()?.into()),
        Scalar::U64 => return value.extract(),
        Scalar::Fix(format) => Some(value.extract::<f64>()?)
            .filter(|real| !real.is_nan())
            .map_or(i128::MAX, |real| format.steps_in(real)),
        _ => value.extract::<i64>()?.into(),
    };
    let (lowest, highest) = scalar.integer_range();
    if (lowest..=highest).contains(&whole) {
        Ok(whole as u64)
    } else {
        Err(PyOverflowError::new_err(format!("{value} is out of its range")))
    }
}

/// The Python number for some bits.
pub fn scalar(py: Python<'_>, scalar: Scalar, bits: u64) -> PyResult<Bound<'_, PyAny>> {
    match scalar {
        Scalar::Bool => (bits != 0).into_bound_py_any(py),
        Scalar::U64 => bits.into_bound_py_any(py),
        _ if scalar.is_real() => scalar.to_float(bits).into_bound_py_any(py),
        _ => (scalar.to_integer(bits) as i64).into_bound_py_any(py),
    }
}

/// The element of an array with no axes.
pub fn single<'py>(array: Array<'py>, element: &Element) -> PyResult<Bound<'py, PyAny>> {
    match *element {
        Element::Struct(_) => array.get_item(()),
        Element::Complex(_) => array.call_method0(pyo3::intern!(array.py(), "item")),
        Element::Scalar(own) => {
            // SAFETY: the array has one element of this type.
            let bytes =
                unsafe { std::slice::from_raw_parts(address(&array) as *const u8, own.bytes() as usize) };
            scalar(array.py(), own, nc_dialects::read_lane(bytes))
        }
    }
}
