//! The values that go into and come out of a call, as text, as tables and as `.npy` files.

mod inline;
mod npy;
mod records;
mod strided;
mod table;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use nc_dialects::{Element, Parameter, StructField, read_lane};
use serde_json::Value;

use crate::{Error, Result, describe};
pub use npy::numpy_type;
pub(crate) use strided::Placement;

const NPY_START: &[u8] = b"\x93NUMPY";

/// A row-major array. With no axes it is one element.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub element: Element,
    pub shape: Vec<usize>,
    /// The elements, little-endian.
    pub bytes: Vec<u8>,
}

impl Array {
    /// Reads the argument for a parameter from a `.npy` file or a table of text, or from one column of that.
    pub fn read(path: &Path, column: Option<&str>, parameter: &Parameter) -> Result<Array> {
        let (name, element, mut bytes) = (&parameter.name, parameter.element(), Vec::new());
        let failed = |cause: &dyn fmt::Display| unreadable(path, name, cause);
        let mut file = File::open(path).map_err(|cause| failed(&cause))?;
        (&mut file).take(4096).read_to_end(&mut bytes).map_err(|cause| failed(&cause))?;
        if bytes.starts_with(NPY_START) || path.extension().is_some_and(|extension| extension == "npy") {
            return match column {
                None => Array::from_npy(bytes.chain(file), path, &element, name),
                Some(_) => Err(failed(&"only a table of text has columns")),
            };
        } else if bytes.contains(&0) && encoding_rs::Encoding::for_bom(&bytes).is_none() {
            return Err(
                failed(&"it is neither text nor a `.npy` file").help("write it with `numpy.save`, or as CSV")
            );
        }
        file.read_to_end(&mut bytes).map_err(|cause| failed(&cause))?;
        Array::from_table(&bytes, &element, describe::shape(parameter).len(), column)
            .map_err(|cause| failed(&cause))
    }

    /// Nested lists. A complex number is a pair, and what JSON has no number for is a string.
    pub fn json(&self) -> Value {
        json_of(&self.element, &self.shape, &self.bytes)
    }

    /// Nested lists with a line for each row, in the fewest digits that [`Array::parse`] reads back
    /// exactly. The rows line up if the text starts in this column.
    pub fn display(&self, column: usize) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            if self.bytes.is_empty() {
                return out.write_str("[]");
            }
            write_axes(out, &self.element, &self.shape, &self.bytes, column)
        })
    }
}

/// An empty buffer with room for so many bytes. A large one asks for huge pages, which take far less time to fill.
#[allow(unsafe_code)]
pub(crate) fn room_for(bytes: usize) -> Option<Vec<u8>> {
    const HUGE_PAGE: usize = 2 << 20;
    let mut buffer = Vec::<u8>::new();
    buffer.try_reserve_exact(bytes).ok()?;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = buffer.as_ptr().align_offset(HUGE_PAGE);
        let pages = &mut buffer.spare_capacity_mut()[skipped..][..(bytes - skipped) / HUGE_PAGE * HUGE_PAGE];
        // SAFETY: the pages are the buffer's own, and the advice changes none of their contents.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
    Some(buffer)
}

fn unreadable(path: &Path, parameter: &str, cause: &dyn fmt::Display) -> Error {
    Error::input(format!(
        "cannot read `{}` for `{parameter}`: {}",
        path.display(),
        crate::excerpts::printable(&cause.to_string())
    ))
}

fn json_of(element: &Element, shape: &[usize], bytes: &[u8]) -> Value {
    match (shape.split_first(), element) {
        (Some((&extent, inner)), _) => (0..extent)
            .map(|row| {
                json_of(element, inner, &bytes[row * (bytes.len() / extent)..][..bytes.len() / extent])
            })
            .collect(),
        (None, Element::Struct(layout)) => {
            let field = |field: &StructField| {
                let shape: Vec<usize> = field.shape.iter().map(|&extent| extent as usize).collect();
                (
                    field.name.clone(),
                    json_of(
                        &field.element,
                        &shape,
                        &bytes[field.offset as usize..][..field.bytes() as usize],
                    ),
                )
            };
            layout.fields.iter().map(field).collect()
        }
        (None, Element::Complex(part)) => json_of(&Element::Scalar(*part), &[2], bytes),
        (None, Element::Scalar(_)) => {
            let text = fmt::from_fn(|out| write_element(out, element, bytes)).to_string();
            serde_json::from_str(&text).unwrap_or(Value::String(text))
        }
    }
}

/// The column of text that takes no line breaks.
const ONE_LINE: usize = usize::MAX;

fn write_axes(
    out: &mut fmt::Formatter,
    element: &Element,
    shape: &[usize],
    bytes: &[u8],
    column: usize,
) -> fmt::Result {
    let Some((extent, inner)) = shape.split_first() else { return write_element(out, element, bytes) };
    let in_a_row = inner.is_empty() && !matches!(element, Element::Struct(_));
    let separator =
        if in_a_row || column == ONE_LINE { ", ".into() } else { format!(",\n{}", " ".repeat(column + 1)) };
    for (position, item) in bytes.chunks(bytes.len() / extent).enumerate() {
        out.write_str(if position == 0 { "[" } else { &separator })?;
        write_axes(out, element, inner, item, column.saturating_add(1))?;
    }
    out.write_str("]")
}

fn write_element(out: &mut fmt::Formatter, element: &Element, bytes: &[u8]) -> fmt::Result {
    if let Element::Struct(layout) = element {
        for (position, field) in layout.fields.iter().enumerate() {
            write!(out, "{}{}: ", if position == 0 { "{" } else { ", " }, field.name)?;
            let shape: Vec<usize> = field.shape.iter().map(|&extent| extent as usize).collect();
            let bytes = &bytes[field.offset as usize..][..field.bytes() as usize];
            write_axes(out, &field.element, &shape, bytes, ONE_LINE)?;
        }
        return out.write_str("}");
    }
    let scalar = element.lane_type();
    // A NaN's sign and payload are unspecified, so showing them would make targets seem to differ.
    let text = |lane: &[u8]| match read_lane(lane) {
        bits if scalar.is_nan(bits) => "NaN".into(),
        bits => scalar.format(bits),
    };
    let (first, imaginary) = bytes.split_at(scalar.bytes() as usize);
    out.write_str(&text(first))?;
    if !imaginary.is_empty() {
        let imaginary = text(imaginary);
        write!(out, "{}{imaginary}i", if imaginary.starts_with('-') { "" } else { "+" })?;
    }
    Ok(())
}
