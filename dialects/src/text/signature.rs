//! The first lines of a kernel: its doc comment, dialect, name and parameters.

use std::fmt;

use rustc_hash::FxHashMap;

use super::print::list;
use super::scanner::{error, is_word_character};
use super::{Names, Parsed, Scanner};
use crate::{
    Dialect, Element, Extent, ExtentOp, Function, Layout, Mode, Parameter, ParameterType, Scalar, Signature,
    Span, Struct, StructField,
};

const DIALECTS: [(Dialect, &str); 3] =
    [(Dialect::Numeric, "numeric"), (Dialect::Vector, "vector"), (Dialect::Machine, "machine")];

const MODES: [(Mode, &str); 3] = [(Mode::Mut, "mut"), (Mode::Out, "out"), (Mode::Result, "result")];

const EXTENT_OPS: [(ExtentOp, &str); 9] = [
    (ExtentOp::Add, "+"),
    (ExtentOp::Sub, "-"),
    (ExtentOp::Mul, "*"),
    (ExtentOp::Div, "/"),
    (ExtentOp::Rem, "rem"),
    (ExtentOp::Shl, "<<"),
    (ExtentOp::Shr, ">>"),
    (ExtentOp::Min, "min"),
    (ExtentOp::Max, "max"),
];

fn spelling<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == item).map(|(_, spelling)| *spelling)
}

fn eat<T: Copy>(scanner: &mut Scanner, table: &[(T, &'static str)]) -> Option<T> {
    scanner.eat_one_of(table, |(_, spelling)| spelling).map(|(item, _)| item)
}

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(spelling(&DIALECTS, *self).expect("every dialect is listed"))
    }
}

/// Prints up to the bracket that closes the parameters.
pub(super) fn print(function: &Function, names: &mut Names, out: &mut fmt::Formatter) -> fmt::Result {
    let signature = &function.signature;
    for line in signature.doc.trim_end().lines() {
        writeln!(out, "{}", format!("/// {line}").trim_end())?;
    }
    let labels: Vec<String> =
        function[function.body].parameters.iter().map(|&value| names.of(value)).collect();
    let parameters = signature.parameters.iter().zip(&labels).map(|(parameter, label)| {
        let mode = spelling(&MODES, parameter.mode).map_or(String::new(), |mode| format!("{mode} "));
        format!(
            "{label}: {mode}{}{}",
            type_text(&parameter.ty, &labels),
            layout_text(&parameter.layout, &labels)
        )
    });
    let words = [
        (signature.no_alloc, " no_alloc"),
        (signature.ftz, " ftz"),
        (signature.unflushed, " unflushed"),
        (signature.nearest, " nearest"),
        (signature.strict, " strict"),
    ];
    let promise: String = words.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect();
    write!(out, "{} kernel{promise} @{}({})", function.dialect, signature.name, list(parameters))
}

fn layout_text(layout: &Layout, labels: &[String]) -> String {
    let strides = list(layout.strides.iter().map(|stride| extent_text(stride, labels)));
    let strides = (!layout.strides.is_empty()).then(|| format!(" stride({strides})"));
    let twin =
        layout.may_be.map(|position| format!(" may_be {}", extent_text(&Extent::Size(position), labels)));
    strides.into_iter().chain(twin).collect()
}

fn type_text(ty: &ParameterType, labels: &[String]) -> String {
    let ParameterType::Data { element, shape } = ty else { return "size".into() };
    let element = element_text(element);
    if shape.is_empty() {
        return element;
    }
    format!("[{element}; {}]", list(shape.iter().map(|extent| extent_text(extent, labels))))
}

/// A struct is written out wherever it is used: `struct Body {x: f32, v: [f32; 3]}`.
fn element_text(element: &Element) -> String {
    let field_text = |field: &StructField| match (element_text(&field.element), &field.shape[..]) {
        (element, []) => format!("{}: {element}", field.name),
        (element, shape) => {
            format!("{}: [{element}; {}]", field.name, list(shape.iter().map(u32::to_string)))
        }
    };
    match element {
        Element::Scalar(scalar) => scalar.word(),
        Element::Complex(part) => format!("c{}", part.bits()),
        Element::Struct(layout) => {
            format!("struct {} {{{}}}", layout.name, list(layout.fields.iter().map(field_text)))
        }
    }
}

fn extent_text(extent: &Extent, labels: &[String]) -> String {
    match extent {
        Extent::Constant(value) => value.to_string(),
        Extent::Size(position) => labels.get(*position).map_or("?", String::as_str).into(),
        Extent::Binary(op, left, right) => {
            let op = spelling(&EXTENT_OPS, *op).expect("every operator is listed");
            format!("({} {op} {})", extent_text(left, labels), extent_text(right, labels))
        }
    }
}

/// Parses what [`print`] prints, and gives a function with an empty body.
pub(super) fn parse(scanner: &mut Scanner, doc: String) -> Parsed<Function> {
    let dialect =
        eat(scanner, &DIALECTS).ok_or_else(|| scanner.expected("`numeric`, `vector` or `machine`"))?;
    scanner.expect("kernel")?;
    let [no_alloc, ftz, unflushed, nearest, strict] =
        ["no_alloc", "ftz", "unflushed", "nearest", "strict"].map(|word| scanner.eat(word));
    let start = scanner.here();
    scanner.expect("@")?;
    let name = scanner.take_while(is_word_character).into();
    let span = scanner.since(start);

    // An extent may name a later parameter, so at first it counts among the `mentions`.
    let (mut mentions, mut positions) = (Vec::new(), FxHashMap::default());
    let mut parameters = scanner.bracketed(["(", ")"], |scanner| {
        let (name, span) = scanner.value_name()?;
        if positions.insert(name, positions.len()).is_some() {
            return Err(error(span, format!("there are two parameters named `%{name}`")));
        }
        scanner.expect(":")?;
        let mode = eat(scanner, &MODES).unwrap_or(Mode::In);
        let ty = parameter_type(scanner, &mut mentions)?;
        Ok(Parameter { name: name.into(), ty, mode, layout: layout(scanner, &mut mentions)? })
    })?;
    let position = |&(name, span): &(&str, Span)| {
        positions.get(name).copied().ok_or_else(|| error(span, format!("there is no parameter `%{name}`")))
    };
    let mentioned: Vec<usize> = mentions.iter().map(position).collect::<Parsed<_>>()?;
    for parameter in &mut parameters {
        parameter.layout.strides.iter_mut().for_each(|stride| resolve(stride, &mentioned));
        parameter.layout.may_be = parameter.layout.may_be.map(|mention| mentioned[mention]);
        if let ParameterType::Data { shape, .. } = &mut parameter.ty {
            shape.iter_mut().for_each(|extent| resolve(extent, &mentioned));
        }
    }
    Ok(Function::new(
        Signature {
            name,
            doc,
            parameters,
            no_alloc,
            ftz,
            unflushed,
            nearest,
            strict,
            ..Signature::default()
        },
        span,
        dialect,
    ))
}

fn parameter_type<'t>(
    scanner: &mut Scanner<'t>,
    mentions: &mut Vec<(&'t str, Span)>,
) -> Parsed<ParameterType> {
    if scanner.eat("size") {
        return Ok(ParameterType::Size);
    }
    let is_array = scanner.eat("[");
    let element = if scanner.eat("struct") { struct_element(scanner) } else { number_element(scanner) }?;
    let mut shape = Vec::new();
    if is_array {
        scanner.expect(";")?;
        shape = scanner.separated(|scanner| extent(scanner, mentions))?;
        scanner.expect("]")?;
    }
    Ok(ParameterType::Data { element, shape })
}

fn layout<'t>(scanner: &mut Scanner<'t>, mentions: &mut Vec<(&'t str, Span)>) -> Parsed<Layout> {
    let mut layout = Layout::default();
    if scanner.eat("stride") {
        layout.strides = scanner.bracketed(["(", ")"], |scanner| extent(scanner, mentions))?;
    }
    if scanner.eat("may_be") {
        layout.may_be = Some(mentions.len());
        mentions.push(scanner.value_name()?);
    }
    Ok(layout)
}

fn number_element(scanner: &mut Scanner) -> Parsed<Element> {
    scanner.word("the type of a parameter", |word| match word {
        "c32" => Some(Element::Complex(Scalar::F32)),
        "c64" => Some(Element::Complex(Scalar::F64)),
        _ => Scalar::from_name(word).map(Element::Scalar),
    })
}

fn struct_element(scanner: &mut Scanner) -> Parsed<Element> {
    let name =
        |scanner: &mut Scanner| scanner.word("a name", |word| (!word.is_empty()).then(|| word.to_string()));
    let (start, struct_name) = (scanner.here(), name(scanner)?);
    let members = scanner.bracketed(["{", "}"], |scanner| {
        let field = name(scanner)?;
        scanner.expect(":")?;
        let (is_array, element, mut shape) = (scanner.eat("["), number_element(scanner)?, Vec::new());
        if is_array {
            scanner.expect(";")?;
            shape = scanner.separated(Scanner::number)?;
            scanner.expect("]")?;
        }
        Ok((field, element, shape))
    })?;
    let layout = Struct::new(struct_name, members).map_err(|cause| error(scanner.since(start), cause))?;
    Ok(Element::Struct(layout.into()))
}

fn extent<'t>(scanner: &mut Scanner<'t>, mentions: &mut Vec<(&'t str, Span)>) -> Parsed<Extent> {
    if scanner.rest().starts_with('%') {
        mentions.push(scanner.value_name()?);
        return Ok(Extent::Size(mentions.len() - 1));
    }
    if !scanner.eat("(") {
        return scanner.number().map(Extent::Constant);
    }
    scanner.nested(|scanner| {
        let left = extent(scanner, mentions)?;
        let op = eat(scanner, &EXTENT_OPS).ok_or_else(|| scanner.expected("an operator"))?;
        let right = extent(scanner, mentions)?;
        scanner.expect(")").map(|()| Extent::Binary(op, Box::new(left), Box::new(right)))
    })
}

fn resolve(extent: &mut Extent, mentioned: &[usize]) {
    match extent {
        Extent::Constant(_) => {}
        Extent::Size(mention) => *mention = mentioned[*mention],
        Extent::Binary(_, left, right) => [left, right].into_iter().for_each(|side| resolve(side, mentioned)),
    }
}
