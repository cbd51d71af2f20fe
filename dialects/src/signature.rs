//! A kernel as its callers see it. The header, `nc run` and the tests all work from this.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Scalar, Span, Struct, Tolerances, Type, Wishes};

/// The most that a size used in a shape, an extent, or the bytes of one array may be.
/// It leaves index arithmetic room to be exact in 64 bits.
pub const MAX_EXTENT: i64 = 1 << 48;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub name: String,
    /// The name as the source writes it, where that need not be an identifier: the `:name` of an FPCore.
    pub title: Option<String>,
    /// The doc comment, without its `///`.
    pub doc: String,
    /// The parameters of the C function: those of the source, then one for each result.
    pub parameters: Vec<Parameter>,
    /// By the position of each parameter of which the source says something.
    pub tolerances: BTreeMap<usize, Tolerances>,
    /// If it has a `within`: the ranges and conditions of its parameters, as text.
    pub premises: Vec<String>,
    /// Where the source writes the range of each parameter that has one, by its position.
    pub ranges: BTreeMap<usize, Span>,
    pub wishes: Wishes,
    /// The names and values in its `#[bench]`.
    pub bench: Vec<(String, String)>,
    /// The type that the source gives each parameter whose type tuning has changed, by its position.
    pub retyped: BTreeMap<usize, Scalar>,
    /// The kernel promises never to use the heap.
    pub no_alloc: bool,
    /// Subnormal operands and results count as zeros, for the length of the call.
    pub ftz: bool,
    /// They do not, whatever the caller's mode.
    pub unflushed: bool,
    /// It rounds to nearest, whatever the caller's mode. A kernel with a `within` does, unless its own model obeys the
    /// caller's rounding. Then any of its ops may round in any direction.
    pub nearest: bool,
    /// Some of its code has a [strict](crate::FpModel::is_strict) model, so its integer ops may neither count on
    /// a rounding mode nor raise a flag. The builder sets this.
    pub strict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub ty: ParameterType,
    pub mode: Mode,
    pub layout: Layout,
}

/// Where the caller may put the elements of an array.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// For each axis, the elements from one index to the next. None at all means contiguous and row-major.
    pub strides: Vec<Extent>,
    /// The position of an input that may start at the same address.
    pub may_be: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParameterType {
    Size,
    /// An array, or one element if the shape is empty.
    Data {
        element: Element,
        shape: Vec<Extent>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    In,
    Mut,
    Out,
    Result,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    Scalar(Scalar),
    /// Two floats of this type, the real part first.
    Complex(Scalar),
    Struct(Arc<Struct>),
}

/// The length of one axis, in terms of the kernel's sizes.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Constant(i64),
    /// The `size` parameter at this position. In a stride it may also be an `i64`.
    Size(usize),
    Binary(ExtentOp, Box<Extent>, Box<Extent>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Min,
    Max,
}

impl Signature {
    pub fn has_promise(&self) -> bool {
        self.tolerances.values().any(|all| all.within.is_some())
    }

    /// The name for reports to show.
    pub fn written_name(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }
}

impl Parameter {
    /// The type in which C passes this by value, or `None` if it goes by pointer.
    pub fn by_value(&self) -> Option<Scalar> {
        match &self.ty {
            ParameterType::Size => Some(Scalar::I64),
            ParameterType::Data { element: Element::Scalar(scalar), shape } => {
                (shape.is_empty() && self.mode == Mode::In && !scalar.is_half()).then(|| scalar.storage())
            }
            ParameterType::Data { .. } => None,
        }
    }

    /// How many elements lie from the first of an array to its last, given each size by its position.
    /// `None` if an extent or a stride is negative, or overflows.
    pub fn element_count(&self, size: &impl Fn(usize) -> Option<i64>) -> Option<usize> {
        let ParameterType::Data { shape, .. } = &self.ty else { return Some(1) };
        let evaluate = |extent: &Extent| usize::try_from(extent.evaluate(size)?).ok();
        if self.layout.strides.is_empty() {
            return shape.iter().try_fold(1usize, |count, extent| count.checked_mul(evaluate(extent)?));
        }
        let (mut count, mut is_empty) = (Some(1usize), false);
        for (extent, stride) in shape.iter().zip(&self.layout.strides) {
            let (extent, stride) = (evaluate(extent)?, evaluate(stride)?);
            is_empty |= extent == 0;
            count = count.and_then(|count| count.checked_add(stride.checked_mul(extent.saturating_sub(1))?));
        }
        if is_empty { Some(0) } else { count }
    }

    /// The type of the IR value that holds this argument.
    pub fn ir_type(&self) -> Type {
        self.by_value().map_or(Type::I64, Type::from)
    }
}

impl Element {
    pub fn bytes(&self) -> u32 {
        match self {
            Element::Scalar(scalar) => scalar.bytes(),
            Element::Complex(part) => 2 * part.bytes(),
            Element::Struct(layout) => layout.bytes,
        }
    }
}

impl Extent {
    /// The value, given each size by its position. `None` if a size is unknown or the arithmetic overflows.
    pub fn evaluate(&self, size: &impl Fn(usize) -> Option<i64>) -> Option<i64> {
        match self {
            Extent::Constant(value) => Some(*value),
            Extent::Size(position) => size(*position),
            Extent::Binary(op, left, right) => {
                let (a, b) = (left.evaluate(size)?, right.evaluate(size)?);
                match op {
                    ExtentOp::Add => a.checked_add(b),
                    ExtentOp::Sub => a.checked_sub(b),
                    ExtentOp::Mul => a.checked_mul(b),
                    ExtentOp::Div => a.checked_div(b),
                    ExtentOp::Rem => a.checked_rem(b),
                    ExtentOp::Shl => i64::try_from(i128::from(a) << (b & 63)).ok(),
                    ExtentOp::Shr => Some(a >> (b & 63)),
                    ExtentOp::Min => Some(a.min(b)),
                    ExtentOp::Max => Some(a.max(b)),
                }
            }
        }
    }
}
