//! Types and shapes as the source spells them, for headers and messages.

use nc_dialects::{Element, Extent, ExtentOp, Mode, Parameter, ParameterType, Signature};

pub fn names(signature: &Signature) -> Vec<String> {
    signature.parameters.iter().map(|parameter| parameter.name.clone()).collect()
}

/// The extents of a parameter, which are none unless it is an array.
pub fn shape(parameter: &Parameter) -> &[Extent] {
    match &parameter.ty {
        ParameterType::Size => &[],
        ParameterType::Data { shape, .. } => shape,
    }
}

pub fn element_name(element: &Element) -> String {
    match element {
        Element::Scalar(scalar) => scalar.to_string(),
        Element::Complex(part) => format!("c{}", part.bits()),
        Element::Struct(layout) => layout.name.clone(),
    }
}

/// Such as `mut [f32; m, n + 1]`, given the name of each parameter.
pub fn parameter_type(parameter: &Parameter, names: &[String]) -> String {
    let ParameterType::Data { element, shape } = &parameter.ty else { return "size".into() };
    let mode = match parameter.mode {
        Mode::In | Mode::Result => "",
        Mode::Mut => "mut ",
        Mode::Out => "out ",
    };
    let extents: Vec<String> = shape.iter().map(|axis| extent(axis, names)).collect();
    let element = element_name(element);
    if shape.is_empty() {
        format!("{mode}{element}")
    } else {
        let strides: Vec<String> =
            parameter.layout.strides.iter().map(|stride| extent(stride, names)).collect();
        let strides =
            if strides.is_empty() { String::new() } else { format!(" stride({})", strides.join(", ")) };
        let twin = parameter.layout.may_be.map_or(String::new(), |twin| format!(" may_be {}", names[twin]));
        format!("{mode}[{element}; {}]{strides}{twin}", extents.join(", "))
    }
}

pub fn extent(extent: &Extent, names: &[String]) -> String {
    operand(extent, 0, names)
}

/// An extent, in parentheses if it binds less tightly than `needed`.
fn operand(extent: &Extent, needed: u8, names: &[String]) -> String {
    let (op, left, right) = match extent {
        Extent::Constant(value) => return value.to_string(),
        Extent::Size(position) => return names[*position].clone(),
        Extent::Binary(op, left, right) => (op, left, right),
    };
    let call = |name| format!("{name}({}, {})", operand(left, 0, names), operand(right, 0, names));
    let (symbol, binding) = match op {
        ExtentOp::Min => return call("min"),
        ExtentOp::Max => return call("max"),
        ExtentOp::Shl => ("<<", 1),
        ExtentOp::Shr => (">>", 1),
        ExtentOp::Add => ("+", 2),
        ExtentOp::Sub => ("-", 2),
        ExtentOp::Mul => ("*", 3),
        ExtentOp::Div => ("/", 3),
        ExtentOp::Rem => ("%", 3),
    };
    let text = format!("{} {symbol} {}", operand(left, binding, names), operand(right, binding + 1, names));
    if binding < needed { format!("({text})") } else { text }
}
