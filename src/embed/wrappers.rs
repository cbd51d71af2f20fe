//! Rust source with a safe function for each kernel. It needs no crate.

use nc_dialects::{
    Element, Extent, ExtentOp, Mode, Parameter, ParameterType, Scalar, Signature, Status, Struct,
};

use crate::call::is_size;
use crate::excerpts::printable;
use crate::{Program, describe};

const ALLOWANCES: &str =
    "#[allow(dead_code, unused, nonstandard_style, unsafe_code, clippy::all, clippy::pedantic)]";

pub fn wrappers(program: &Program) -> String {
    let kernels = &program.module.kernels;
    let mut items = vec![errors()];
    items.extend(crate::header::structs::used(kernels).into_iter().map(|(_, layout)| structure(&layout)));
    items.extend(
        kernels
            .iter()
            .map(|kernel| function(&kernel.signature, program.without_prefix(&kernel.signature.name))),
    );
    items.join("\n")
}

fn errors() -> String {
    let rows = Status::NAMED
        .iter()
        .map(|(Status(code), _, meaning)| format!("            {code} => f.write_str({meaning:?}),\n"));
    format!(
        r#"/// The status of a call that has failed. A slice of the wrong length gives 1, `NC_ERR_ARGUMENT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelError(pub i32);

impl ::core::fmt::Display for KernelError {{
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        match self.0 {{
{}            code => write!(f, "the kernel ran `fail {{}}`", code - {}),
        }}
    }}
}}

impl ::core::error::Error for KernelError {{}}
"#,
        rows.collect::<String>(),
        Status::FAIL_BASE
    )
}

/// Any name of nc's is a raw identifier, but for these.
fn identifier(name: &str) -> String {
    let is_taken =
        ["self", "Self", "super", "crate", "_", "Ok", "Err", "Some", "None", "KernelError"].contains(&name);
    if is_taken { format!("{name}_") } else { format!("r#{name}") }
}

fn rust_type(element: &Element) -> String {
    match element {
        Element::Scalar(scalar) if scalar.is_half() => Scalar::U16.to_string(),
        Element::Scalar(scalar) => scalar.storage().to_string(),
        Element::Complex(part) => format!("[{part}; 2]"),
        Element::Struct(layout) => identifier(&layout.name),
    }
}

fn structure(layout: &Struct) -> String {
    let fields = layout.fields.iter().map(|field| {
        let ty = field
            .shape
            .iter()
            .rev()
            .fold(rust_type(&field.element), |inner, length| format!("[{inner}; {length}]"));
        format!("    pub {}: {ty},\n", identifier(&field.name))
    });
    format!(
        "{ALLOWANCES}\n#[repr(C)]\n#[derive(Clone, Copy, Debug, PartialEq)]\npub struct {} {{\n{}}}\n",
        identifier(&layout.name),
        fields.collect::<String>()
    )
}

/// An `i64`, in a closure that gives `None` if it overflows.
fn extent(own: &Extent, names: &[String]) -> String {
    let (op, [a, b]) = match own {
        Extent::Constant(value) => return format!("({value}_i64)"),
        Extent::Size(position) => return format!("i64::try_from({}).ok()?", names[*position]),
        Extent::Binary(op, left, right) => (op, [left, right].map(|side| extent(side, names))),
    };
    match op {
        ExtentOp::Add => format!("{a}.checked_add({b})?"),
        ExtentOp::Sub => format!("{a}.checked_sub({b})?"),
        ExtentOp::Mul => format!("{a}.checked_mul({b})?"),
        ExtentOp::Div => format!("{a}.checked_div({b})?"),
        ExtentOp::Rem => format!("{a}.checked_rem({b})?"),
        ExtentOp::Shl => format!("i64::try_from(i128::from({a}) << ({b} & 63)).ok()?"),
        ExtentOp::Shr => format!("({a} >> ({b} & 63))"),
        ExtentOp::Min => format!("{a}.min({b})"),
        ExtentOp::Max => format!("{a}.max({b})"),
    }
}

/// How many elements lie from the first of an array to its last. It leaves the function if there is no such number.
fn span(parameter: &Parameter, names: &[String]) -> String {
    let lengths = |extents: &[Extent]| {
        Vec::from_iter(extents.iter().map(|own| format!("usize::try_from({}).ok()?", extent(own, names))))
    };
    let (shape, strides) = (lengths(describe::shape(parameter)), lengths(&parameter.layout.strides));
    let count = match strides.is_empty() {
        true => {
            shape.iter().fold("1_usize".into(), |count, length| format!("{count}.checked_mul({length})?"))
        }
        false => {
            let reach = |count, (length, stride)| {
                format!("{count}.checked_add({stride}.checked_mul({length} - 1)?)?")
            };
            format!(
                "if [{}].contains(&0) {{ 0 }} else {{ {} }}",
                shape.join(", "),
                shape.iter().zip(&strides).fold("1_usize".to_string(), reach)
            )
        }
    };
    format!("(|| Some({count}))().ok_or(KernelError({}))?", Status::ARGUMENT.0)
}

/// The parts of a wrapper, each in the order of the parameters.
#[derive(Default)]
struct Parts {
    parameters: Vec<String>,
    sizes: String,
    checks: String,
    foreign: Vec<String>,
    arguments: Vec<String>,
    results: Vec<(String, String)>,
}

impl Parts {
    fn add(&mut self, signature: &Signature, position: usize, names: &[String]) {
        let (parameter, name) = (&signature.parameters[position], &names[position]);
        let (ty, is_array) = (rust_type(&parameter.element()), !describe::shape(parameter).is_empty());
        let has_this_length = |array: &Parameter| {
            describe::shape(array) == [Extent::Size(position)]
                && array.layout.strides.is_empty()
                && array.mode != Mode::Result
        };
        let (declared, argument) = match (parameter.mode, is_array) {
            _ if is_size(signature, position) => {
                let array = signature
                    .parameters
                    .iter()
                    .position(has_this_length)
                    .filter(|_| parameter.ty == ParameterType::Size);
                self.sizes.extend(array.map(|array| format!("    let {name} = {}.len();\n", names[array])));
                (
                    array.is_none().then(|| "usize".into()),
                    format!("i64::try_from({name}).map_err(|_| KernelError({}))?", Status::ARGUMENT.0),
                )
            }
            (Mode::In, false) => {
                (Some(ty.clone()), format!("{}{name}", if parameter.by_value().is_some() { "" } else { "&" }))
            }
            (Mode::In, true) => (Some(format!("&[{ty}]")), format!("{name}.as_ptr()")),
            (Mode::Mut | Mode::Out, false) => (Some(format!("&mut {ty}")), name.clone()),
            (Mode::Mut | Mode::Out, true) => (Some(format!("&mut [{ty}]")), format!("{name}.as_mut_ptr()")),
            (Mode::Result, _) => {
                let (zero, count) = ("unsafe { ::core::mem::zeroed() }", span(parameter, names));
                let (own, value) = if is_array {
                    (format!("::std::vec::Vec<{ty}>"), format!("vec![{zero}; {count}]"))
                } else {
                    (ty.clone(), zero.into())
                };
                self.checks += &format!("    let mut {name}: {own} = {value};\n");
                self.results.push((name.clone(), own));
                (None, if is_array { format!("{name}.as_mut_ptr()") } else { format!("&mut {name}") })
            }
        };
        if is_array && parameter.mode != Mode::Result {
            let test = if parameter.layout.strides.is_empty() { "!=" } else { "<" };
            self.checks += &format!(
                "    if {name}.len() {test} {} {{\n        return Err(KernelError({}));\n    }}\n",
                span(parameter, names),
                Status::ARGUMENT.0
            );
        }
        let pointer = if parameter.by_value().is_some() {
            ""
        } else if parameter.mode == Mode::In {
            "*const "
        } else {
            "*mut "
        };
        self.parameters.extend(declared.map(|declared| format!("{name}: {declared}")));
        self.foreign.push(format!("_: {pointer}{ty}"));
        self.arguments.push(argument);
    }
}

fn function(signature: &Signature, name: &str) -> String {
    let (written, mut parts) = (describe::names(signature), Parts::default());
    let names: Vec<String> = written.iter().map(|name| identifier(name)).collect();
    (0..names.len()).for_each(|position| parts.add(signature, position, &names));
    let types = signature.parameters.iter().map(|parameter| {
        format!("- `{}: {}`", parameter.name, describe::parameter_type(parameter, &written))
    });
    // Rust would take indented or fenced lines for tests.
    let lines = signature
        .doc
        .trim_end()
        .lines()
        .map(|line| line.trim_start().replace("```", ""))
        .chain([String::new()])
        .chain(types);
    let doc: String = lines.map(|line| format!("#[doc = {:?}]\n", printable(&line))).collect();
    let (values, types): (Vec<String>, Vec<String>) = parts.results.into_iter().unzip();
    let [parameters, foreign, arguments, values, types] =
        [parts.parameters, parts.foreign, parts.arguments, values, types].map(|list| list.join(", "));
    format!(
        r#"{doc}{ALLOWANCES}
pub fn {}({parameters}) -> ::core::result::Result<({types}), KernelError> {{
    unsafe extern "C" {{
        fn {symbol}({foreign}) -> i32;
    }}
{}{}    // SAFETY: each slice is as long as its shape says.
    match unsafe {{ {symbol}({arguments}) }} {{
        0 => Ok(({values})),
        status => Err(KernelError(status)),
    }}
}}
"#,
        identifier(name),
        parts.sizes,
        parts.checks,
        symbol = signature.name
    )
}
