//! The arguments and the outcome of one call of a kernel, the same for the interpreter and for compiled code.

use crate::{Element, Parameter, ParameterType, Scalar, Signature, Status};

const PADDING: u8 = 0xa5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bits of a value, zero above its width.
    Scalar(u64),
    /// A pointer to these bytes.
    Buffer(Vec<u8>),
    Null,
    /// A pointer this many bytes into the buffer of the argument at that position.
    Inside {
        buffer: usize,
        offset: usize,
    },
}

/// What a call returned, and its arguments as it left them.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub arguments: Vec<Argument>,
    /// The first declared range that the interpreter saw a value outside of, without checking it.
    pub broken_range: Option<crate::Span>,
}

/// A Rust type that matches a [`Scalar`].
pub trait Lane: Copy {
    const SCALAR: Scalar;

    fn bits(self) -> u64;

    fn from_lane(bits: u64) -> Self;
}

macro_rules! lanes {
    ($($rust:ident $scalar:ident),*) => {$(
        impl Lane for $rust {
            const SCALAR: Scalar = Scalar::$scalar;

            fn bits(self) -> u64 {
                read_lane(&self.to_le_bytes())
            }

            fn from_lane(bits: u64) -> $rust {
                $rust::from_le_bytes(std::array::from_fn(|k| bits.to_le_bytes()[k]))
            }
        }
    )*};
}
lanes!(i8 I8, i16 I16, i32 I32, i64 I64, u8 U8, u16 U16, u32 U32, u64 U64, f32 F32, f64 F64);

/// The bits of the lane that these bytes hold.
pub fn read_lane(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |lane, &byte| lane << 8 | u64::from(byte))
}

impl Argument {
    pub fn scalar(value: impl Lane) -> Argument {
        Argument::Scalar(value.bits())
    }

    pub fn array<T: Lane>(values: &[T]) -> Argument {
        Argument::from_lanes(T::SCALAR, values.iter().map(|value| value.bits()))
    }

    /// A buffer of elements with these bits.
    pub fn from_lanes(scalar: Scalar, lanes: impl IntoIterator<Item = u64>) -> Argument {
        let bytes_of = |lane: u64| lane.to_le_bytes().into_iter().take(scalar.bytes() as usize);
        Argument::Buffer(lanes.into_iter().flat_map(bytes_of).collect())
    }

    /// The bits of the value, or of each element of the buffer. Other pointers own no elements.
    pub fn lanes(&self, scalar: Scalar) -> Vec<u64> {
        match self {
            Argument::Scalar(bits) => vec![*bits],
            Argument::Buffer(bytes) => bytes.chunks(scalar.bytes() as usize).map(read_lane).collect(),
            Argument::Null | Argument::Inside { .. } => Vec::new(),
        }
    }

    pub fn values<T: Lane>(&self) -> Vec<T> {
        self.lanes(T::SCALAR).into_iter().map(T::from_lane).collect()
    }
}

impl Outcome {
    /// Demands the same status and the same bits, except that all NaNs are equal. The outputs of a call
    /// that failed are unspecified, so they do not count. The error describes the first difference.
    pub fn expect_same(&self, actual: &Outcome, signature: &Signature) -> Result<(), String> {
        // Compiled code checks the declared ranges that it rests on.
        if self.broken_range.is_some() && actual.status == Status::RANGE {
            return Ok(());
        }
        if self.status != actual.status {
            return Err(format!("the status is {}, not {}", actual.status, self.status));
        }
        if self.status != Status::OK {
            return Ok(());
        }
        let pairs = self.arguments.iter().zip(&actual.arguments);
        for (parameter, (expected, actual)) in signature.parameters.iter().zip(pairs) {
            if expected != actual {
                parameter.expect_same(expected, actual)?;
            }
        }
        Ok(())
    }
}

impl Parameter {
    /// What this holds one or many of.
    pub fn element(&self) -> Element {
        match &self.ty {
            ParameterType::Size => Element::Scalar(Scalar::I64),
            ParameterType::Data { element, .. } => element.clone(),
        }
    }

    /// See [`Element::lane_type`].
    pub fn lane_type(&self) -> Scalar {
        self.element().lane_type()
    }

    /// The byte offset and the type of each lane of a buffer, without end. Padding is left out.
    pub fn lane_places(&self) -> impl Iterator<Item = (usize, Scalar)> + use<> {
        let (lanes, bytes) = (self.element().lanes(), self.element().bytes() as usize);
        (0..).map(move |position: usize| {
            let (offset, scalar) = lanes[position % lanes.len()];
            (position / lanes.len() * bytes + offset, scalar)
        })
    }

    /// A buffer with these bits in its lanes, and a conspicuous byte in all padding.
    pub fn pack(&self, lanes: impl IntoIterator<Item = u64>) -> Argument {
        let mut bytes = Vec::new();
        for (lane, (offset, scalar)) in lanes.into_iter().zip(self.lane_places()) {
            bytes.resize(offset, PADDING);
            bytes.extend(&lane.to_le_bytes()[..scalar.bytes() as usize]);
        }
        if let Element::Struct(layout) = self.element() {
            bytes.resize(bytes.len().next_multiple_of(layout.bytes as usize), PADDING);
        }
        Argument::Buffer(bytes)
    }

    /// The type and the bits of each lane of an argument.
    pub fn unpack(&self, argument: &Argument) -> Vec<(Scalar, u64)> {
        let Argument::Buffer(bytes) = argument else {
            return argument
                .lanes(self.lane_type())
                .into_iter()
                .map(|bits| (self.lane_type(), bits))
                .collect();
        };
        let lane = |(offset, scalar): (usize, Scalar)| {
            Some((scalar, read_lane(bytes.get(offset..offset + scalar.bytes() as usize)?)))
        };
        self.lane_places().map_while(lane).collect()
    }

    /// How many values of [`Parameter::lane_type`] this holds, given each size by its position.
    /// `None` if an extent is negative or overflows.
    pub fn lane_count(&self, size: &impl Fn(usize) -> Option<i64>) -> Option<usize> {
        let ParameterType::Data { element, .. } = &self.ty else { return Some(1) };
        self.element_count(size)?.checked_mul((element.bytes() / self.lane_type().bytes()) as usize)
    }

    /// As [`Outcome::expect_same`], for this parameter alone.
    pub fn expect_same(&self, expected: &Argument, actual: &Argument) -> Result<(), String> {
        let (name, wanted, found) = (&self.name, self.unpack(expected), self.unpack(actual));
        if wanted.len() != found.len() {
            return Err(format!("`{name}` has {} elements, not {}", found.len(), wanted.len()));
        }
        let show = |(scalar, bits): (Scalar, u64)| format!("{} ({bits:#x})", scalar.format(bits));
        match wanted.iter().zip(&found).position(|(&(scalar, a), &(_, b))| !scalar.same(a, b)) {
            Some(k) => Err(format!("`{name}[{k}]` is {}, not {}", show(found[k]), show(wanted[k]))),
            None if self.padding(expected) != self.padding(actual) => {
                Err(format!("the padding in `{name}` differs"))
            }
            None => Ok(()),
        }
    }

    /// The bytes of a buffer of structs, with zeros in the lanes.
    fn padding(&self, argument: &Argument) -> Vec<u8> {
        let (Element::Struct(_), Argument::Buffer(bytes)) = (self.element(), argument) else {
            return Vec::new();
        };
        let mut padding = bytes.clone();
        for (offset, scalar) in self.lane_places().take_while(|&(offset, _)| offset < bytes.len()) {
            padding[offset..].iter_mut().take(scalar.bytes() as usize).for_each(|byte| *byte = 0);
        }
        padding
    }
}

impl Signature {
    /// Arguments for these values of the `size` parameters, in order. `lane` gives the bits of every
    /// other value and element, from its parameter. `None` if a size is missing or an extent is invalid.
    pub fn arguments(&self, sizes: &[i64], mut lane: impl FnMut(&Parameter) -> u64) -> Option<Vec<Argument>> {
        self.typed_arguments(sizes, |parameter, _| lane(parameter))
    }

    /// As [`Signature::arguments`], but `lane` is also told the type, which differs among a struct's fields.
    pub fn typed_arguments(
        &self,
        sizes: &[i64],
        mut lane: impl FnMut(&Parameter, Scalar) -> u64,
    ) -> Option<Vec<Argument>> {
        let is_size = |parameter: &&Parameter| parameter.ty == ParameterType::Size;
        let size = |position: usize| {
            let earlier = self.parameters[..position].iter().filter(is_size).count();
            sizes.get(earlier).copied().filter(|_| is_size(&&self.parameters[position]))
        };
        let argument = |(position, parameter): (usize, &Parameter)| {
            Some(if is_size(&parameter) {
                Argument::scalar(size(position)?)
            } else if parameter.by_value().is_some() {
                Argument::Scalar(lane(parameter, parameter.lane_type()))
            } else {
                let bytes =
                    parameter.lane_count(&size)?.checked_mul(parameter.lane_type().bytes() as usize)?;
                let places = parameter.lane_places().take_while(|&(offset, _)| offset < bytes);
                parameter.pack(places.map(|(_, scalar)| lane(parameter, scalar)))
            })
        };
        self.parameters.iter().enumerate().map(argument).collect()
    }

    /// Demands one argument for each parameter, by value or by pointer as C passes it.
    pub fn accept(&self, arguments: &[Argument]) -> Result<(), String> {
        if arguments.len() != self.parameters.len() {
            return Err(format!(
                "`{}` takes {} arguments, not {}",
                self.name,
                self.parameters.len(),
                arguments.len()
            ));
        }
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            let fits = match (parameter.by_value(), argument) {
                (Some(scalar), Argument::Scalar(bits)) => *bits <= scalar.all_ones(),
                (None, Argument::Buffer(_) | Argument::Null) => true,
                (None, Argument::Inside { buffer, offset }) => {
                    matches!(arguments.get(*buffer), Some(Argument::Buffer(bytes)) if *offset <= bytes.len())
                }
                _ => false,
            };
            if !fits {
                let wanted =
                    parameter.by_value().map_or("a pointer".into(), |scalar| format!("one `{scalar}`"));
                return Err(format!("the argument for `{}` must be {wanted}", parameter.name));
            }
        }
        Ok(())
    }
}
