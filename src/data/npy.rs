//! NumPy's `.npy` files. npyz reads and writes the header, and the data moves as one block.

use std::io::{self, Read, Write};
use std::path::Path;

use nc_dialects::{Element, Scalar};
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::records::{self, Records};
use super::{Array, Placement, room_for};
use crate::describe::element_name;
use crate::{Error, Result};

/// How a file holds the elements.
enum Stored<'s> {
    Numbers(Endianness),
    Records(Records<'s>),
}

impl Array {
    /// Reads a file in either layout and either byte order. Nothing is converted, so it must hold `element`s.
    pub(super) fn from_npy(
        mut file: impl Read,
        path: &Path,
        element: &Element,
        parameter: &str,
    ) -> Result<Array> {
        let failed = |cause: &dyn std::fmt::Display| super::unreadable(path, parameter, cause);
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|cause| failed(&cause).help("write the file with `numpy.save`"))?;
        let unfit = |found: String| {
            let (path, wanted) = (path.display(), element_name(element));
            Error::input(format!("`{parameter}` needs `{wanted}` elements, but `{path}` holds {found}"))
                .help(remedy(element))
        };
        let stored = match (header.dtype(), element) {
            (DType::Record(fields), Element::Struct(layout)) => {
                Stored::Records(Records::new(layout, &fields).map_err(unfit)?)
            }
            (DType::Plain(found), Element::Scalar(_) | Element::Complex(_))
                if found.to_string()[1..] == numpy_type(element).0 =>
            {
                Stored::Numbers(found.endianness())
            }
            (found, _) => return Err(unfit(describe_dtype(&found))),
        };

        let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
        let size = element.bytes() as usize;
        let stored_size = if let Stored::Records(records) = &stored { records.bytes } else { size };
        let total = shape.iter().try_fold(stored_size, |total, &extent| total.checked_mul(extent));
        let mut bytes = total.and_then(room_for).unwrap_or_default();
        file.read_to_end(&mut bytes).map_err(|cause| failed(&cause))?;
        if total != Some(bytes.len()) {
            return Err(failed(&format!(
                "its {} bytes of data do not fit its shape, {shape:?}",
                bytes.len()
            )));
        }
        match stored {
            Stored::Numbers(order) => normalise(&mut bytes, element, order),
            Stored::Records(records) => bytes = records.repack(&bytes),
        }
        if header.order() == Order::Fortran && !bytes.is_empty() {
            bytes = Placement::column_major(&shape, size).gather(bytes);
        }
        Ok(Array { element: element.clone(), shape, bytes })
    }

    pub fn write_npy(&self, mut out: impl Write) -> io::Result<()> {
        let shape: Vec<u64> = self.shape.iter().map(|&extent| extent as u64).collect();
        let options = WriteOptions::new_header_only().dtype(dtype(&self.element)).shape(&shape);
        options.writer(&mut out).write_header_only()?;
        out.write_all(&self.bytes)
    }
}

/// Makes numbers little-endian, and each `bool` 0 or 1.
pub(super) fn normalise(bytes: &mut [u8], element: &Element, order: Endianness) {
    if order == Endianness::Big {
        bytes.chunks_exact_mut(element.lane_type().bytes() as usize).for_each(<[u8]>::reverse);
    }
    if *element == Element::Scalar(Scalar::Bool) {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
}

pub(super) fn dtype(element: &Element) -> DType {
    if let Element::Struct(layout) = element {
        return records::dtype(layout);
    }
    let byte_order = if element.bytes() == 1 { '|' } else { '<' };
    DType::Plain(format!("{byte_order}{}", numpy_type(element).0).parse().expect("NumPy has this type"))
}

/// How to get an array of these elements in Python.
fn remedy(element: &Element) -> String {
    if let DType::Record(mut fields) = dtype(element) {
        // `astype` would match the fields by position.
        fields.retain(|field| !field.name.is_empty());
        return format!("save an array with `dtype={}`", DType::Record(fields).descr().replace(", ]", "]"));
    }
    if let Element::Scalar(Scalar::Fix(format)) = element {
        return format!(
            "save its steps: `(x * 2.0**{}).round().astype(\"{}\")`",
            format.fraction(),
            numpy_type(element).1
        );
    }
    let is_bits = *element == Element::Scalar(Scalar::Bf16);
    let method = if is_bits { ".astype(\"bfloat16\").view" } else { ".astype" };
    format!("convert the array with `{method}(\"{}\")` before saving it", numpy_type(element).1)
}

/// NumPy's code for a type, without the byte order, and its name.
pub fn numpy_type(element: &Element) -> (String, String) {
    let (letter, family) = match element {
        Element::Scalar(Scalar::Bool) => return ("b1".into(), "bool".into()),
        // NumPy has no such type, so files hold the bits.
        Element::Scalar(Scalar::Bf16) => ('u', "uint"),
        Element::Scalar(scalar) if scalar.is_float() => ('f', "float"),
        Element::Scalar(scalar) if scalar.storage().is_signed() => ('i', "int"),
        Element::Scalar(_) => ('u', "uint"),
        Element::Complex(_) => ('c', "complex"),
        Element::Struct(_) => ('V', "void"),
    };
    (format!("{letter}{}", element.bytes()), format!("{family}{}", 8 * element.bytes()))
}

fn describe_dtype(dtype: &DType) -> String {
    let DType::Plain(found) = dtype else { return "records".into() };
    let complex = [Scalar::F32, Scalar::F64].map(Element::Complex);
    let mut known =
        Scalar::ALL.map(Element::Scalar).into_iter().chain(complex).map(|element| numpy_type(&element));
    known
        .find(|(code, _)| *code == found.to_string()[1..])
        .map_or(format!("the dtype `{found}`"), |(_, name)| name)
}
