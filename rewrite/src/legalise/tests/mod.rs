//! Checks every rule, and whole legalisations for made-up targets, against the interpreter.

mod arithmetic;
mod inputs;
mod lanes;
mod lookup;
mod memory;
pub mod mock;

use nc_dialects::{
    Access, Builder, Dialect, Element, Extent, Mode, Parameter, ParameterType, Scalar, Signature, Space, Span,
};

pub const ACCESS: Access = Access { space: Space::SHARED, offset: 0 };

/// A kernel whose parameters are arrays of these types, which it may all write.
pub fn kernel(arrays: impl IntoIterator<Item = Scalar>) -> Builder {
    let parameter = |(position, scalar)| Parameter {
        layout: Default::default(),
        name: format!("array{position}"),
        ty: ParameterType::Data { element: Element::Scalar(scalar), shape: vec![Extent::Constant(0)] },
        mode: Mode::Mut,
    };
    let parameters = arrays.into_iter().enumerate().map(parameter).collect();
    Builder::new(Signature { parameters, ..Signature::default() }, Span::default(), Dialect::Vector)
}
