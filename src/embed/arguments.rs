//! Safe calls from Rust.

use std::marker::PhantomData;

use nc_dialects::{Element, Mode, Scalar, Status};

use super::{Frame, Kernel};
use crate::{Error, Result};

/// What kernels compute on. An `f16` or a `bf16` goes as the `u16` of its bits, a fixed-point number as its integer, and a complex one as a pair.
pub trait Number: Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const ELEMENT: nc_dialects::Element;

        /// As a register holds it.
        fn words(self) -> [u64; 2];
    }
}

macro_rules! numbers {
    ($($ty:ty: $element:expr, |$own:ident| $words:expr;)*) => {$(
        impl Number for $ty {}

        impl sealed::Sealed for $ty {
            const ELEMENT: Element = $element;

            fn words(self) -> [u64; 2] {
                let $own = self;
                $words
            }
        }

        impl From<$ty> for Arg<'_> {
            fn from(value: $ty) -> Self {
                Arg::new::<$ty>(Place::Own(sealed::Sealed::words(value)), 1)
            }
        }
    )*};
    ($($ty:ty: $scalar:ident),*) => {
        numbers! { $($ty: Element::Scalar(Scalar::$scalar), |value| [value as u64, 0];)* }
    };
}

numbers!(bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32);
numbers! {
    u64: Element::Scalar(Scalar::U64), |value| [value, 0];
    f32: Element::Scalar(Scalar::F32), |value| [value.to_bits().into(), 0];
    f64: Element::Scalar(Scalar::F64), |value| [value.to_bits(), 0];
    [f32; 2]: Element::Complex(Scalar::F32), |pair| [u64::from(pair[0].to_bits()) | u64::from(pair[1].to_bits()) << 32, 0];
    [f64; 2]: Element::Complex(Scalar::F64), |pair| pair.map(f64::to_bits);
}

/// One argument: from a [`Number`], a slice of them, or a mutable reference to either.
pub struct Arg<'a> {
    element: Element,
    place: Place,
    length: [usize; 1],
    shape: Option<&'a [usize]>,
    borrow: PhantomData<&'a mut ()>,
}

enum Place {
    Own([u64; 2]),
    Shared(usize),
    Exclusive(usize),
}

impl<'a> Arg<'a> {
    fn new<T: Number>(place: Place, length: usize) -> Arg<'a> {
        Arg { element: T::ELEMENT, place, length: [length], shape: None, borrow: PhantomData }
    }

    /// The extents of an array, where the lengths of the slices do not settle the sizes.
    pub fn shaped(self, shape: &'a [usize]) -> Arg<'a> {
        Arg { shape: Some(shape), ..self }
    }
}

impl<'a, T: Number> From<&'a [T]> for Arg<'a> {
    fn from(slice: &'a [T]) -> Self {
        Arg::new::<T>(Place::Shared(slice.as_ptr() as usize), slice.len())
    }
}

impl<'a, T: Number> From<&'a mut [T]> for Arg<'a> {
    fn from(slice: &'a mut [T]) -> Self {
        Arg::new::<T>(Place::Exclusive(slice.as_mut_ptr() as usize), slice.len())
    }
}

impl<'a, T: Number> From<&'a mut T> for Arg<'a> {
    fn from(value: &'a mut T) -> Self {
        std::slice::from_mut(value).into()
    }
}

impl Kernel {
    /// Takes an argument for each parameter but the sizes and strides, and then one for each result.
    pub fn call<const N: usize>(&self, arguments: [Arg; N]) -> Result<()> {
        self.call_with(&[], arguments)
    }

    /// The same, with some sizes and strides by name.
    #[allow(unsafe_code)]
    pub fn call_with<const N: usize>(&self, sizes: &[(&str, usize)], arguments: [Arg; N]) -> Result<()> {
        let (parameters, arguments, mut frame) = (&self.signature.parameters, &arguments, Frame::new(self));
        for &(name, size) in sizes {
            let position = parameters
                .iter()
                .position(|parameter| parameter.name == name)
                .filter(|&position| self.sizes[position]);
            frame.set(
                position.ok_or_else(|| Error::usage(format!("`{}` has no size `{name}`", self.name)))?,
                size as u64,
            );
        }
        let positions = || (0..parameters.len()).filter(|&position| !self.sizes[position]);
        if positions().count() != arguments.len() {
            let names = crate::quoted_list(positions().map(|position| &parameters[position].name[..]));
            return Err(Error::usage(format!(
                "`{}` takes {names}, but has {} arguments",
                self.name,
                arguments.len()
            )));
        }
        let shape = |position: usize| {
            let (_, argument) = positions().zip(arguments).find(|&(at, _)| at == position)?;
            let is_counted = !crate::describe::shape(&parameters[position]).is_empty()
                && parameters[position].layout.strides.is_empty();
            argument.shape.or(is_counted.then_some(&argument.length[..]))
        };
        frame.solve(shape, true)?;
        frame.complete()?;
        for (position, argument) in positions().zip(arguments) {
            let word = self.word(position, argument, &frame);
            let refuse = |cause: &str| {
                Error::usage(format!(
                    "`{}` is `{}`, but its argument {cause}",
                    parameters[position].name,
                    self.parameter_type(position)
                ))
            };
            frame.set(position, word.map_err(refuse)?);
        }
        // SAFETY: each argument has its parameter's type, is long enough, and is borrowed as its mode demands.
        match unsafe { self.run(frame.words()) } {
            Status::OK => Ok(()),
            status => Err(self.failure(status)),
        }
    }

    fn word(&self, position: usize, argument: &Arg, frame: &Frame) -> std::result::Result<u64, &'static str> {
        let parameter = &self.signature.parameters[position];
        let element = match parameter.element() {
            Element::Scalar(scalar) => {
                Element::Scalar(if scalar.is_half() { Scalar::U16 } else { scalar.storage() })
            }
            other => other,
        };
        match &argument.place {
            _ if argument.element != element => Err("has another type"),
            Place::Own([word, _]) if parameter.by_value().is_some() => Ok(*word),
            _ if parameter.by_value().is_some() => Err("is no single value"),
            _ if frame.span(position).is_none_or(|span| span > argument.length[0]) => Err("is too short"),
            Place::Exclusive(address) => Ok(*address as u64),
            _ if parameter.mode != Mode::In => Err("is not mutable"),
            Place::Shared(address) => Ok(*address as u64),
            Place::Own(words) => Ok(words.as_ptr() as u64),
        }
    }
}
