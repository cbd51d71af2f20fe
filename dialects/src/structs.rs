//! Structs, laid out as C lays them out.

use crate::{Element, Scalar};

#[derive(Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    /// There is at least one.
    pub fields: Vec<StructField>,
    /// With the padding at the end.
    pub bytes: u32,
    pub alignment: u32,
}

#[derive(Debug, PartialEq)]
pub struct StructField {
    pub name: String,
    /// Never a struct.
    pub element: Element,
    /// Empty for a scalar. No extent is zero.
    pub shape: Vec<u32>,
    /// In bytes.
    pub offset: u32,
}

impl Struct {
    pub const MOST_BYTES: u32 = 1 << 30;

    /// Places fields, each a name, an element and a shape, in order. The error says why C could not.
    pub fn new(name: String, members: Vec<(String, Element, Vec<u32>)>) -> Result<Struct, String> {
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0u32, 1);
        for (field, element, shape) in members {
            if matches!(element, Element::Struct(_)) {
                return Err(format!("the field `{field}` of `{name}` holds a struct"));
            } else if shape.contains(&0) {
                return Err(format!("the field `{field}` of `{name}` has no elements"));
            }
            let offset = end.next_multiple_of(element.lane_type().bytes());
            let bytes = shape.iter().fold(element.bytes(), |bytes, &extent| bytes.saturating_mul(extent));
            end = offset.saturating_add(bytes);
            if end > Struct::MOST_BYTES {
                return Err(format!("the struct `{name}` is larger than {} bytes", Struct::MOST_BYTES));
            }
            alignment = alignment.max(element.lane_type().bytes());
            fields.push(StructField { name: field, element, shape, offset });
        }
        if fields.is_empty() {
            return Err(format!("the struct `{name}` has no fields"));
        }
        Ok(Struct { name, fields, bytes: end.next_multiple_of(alignment), alignment })
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known.name == field)
    }
}

impl StructField {
    pub fn bytes(&self) -> u32 {
        self.element.bytes() * self.shape.iter().product::<u32>()
    }
}

impl Element {
    /// The type of a scalar, or of each part of a complex number. For a struct, it is the unsigned integer
    /// that has its alignment, which serves to size and place a buffer but not to read one.
    pub fn lane_type(&self) -> Scalar {
        match self {
            Element::Scalar(scalar) | Element::Complex(scalar) => *scalar,
            Element::Struct(layout) => match layout.alignment {
                1 => Scalar::U8,
                2 => Scalar::U16,
                4 => Scalar::U32,
                _ => Scalar::U64,
            },
        }
    }

    /// The byte offset and the type of each real number or `bool` in one element. Padding is left out.
    pub fn lanes(&self) -> Vec<(usize, Scalar)> {
        let run = |start: u32, bytes: u32, scalar: Scalar| {
            (start..start + bytes).step_by(scalar.bytes() as usize).map(move |at| (at as usize, scalar))
        };
        let Element::Struct(layout) = self else { return run(0, self.bytes(), self.lane_type()).collect() };
        let runs =
            layout.fields.iter().map(|field| run(field.offset, field.bytes(), field.element.lane_type()));
        runs.flatten().collect()
    }
}
