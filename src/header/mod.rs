//! The header that declares a library's kernels to C99 and C++.

mod formats;
mod names;
pub(crate) mod structs;
mod symbols;

use nc_dialects::{
    Element, Function, Mode, Parameter, ParameterType, Scalar, Signature, Status, Tolerance, Tolerances,
};

pub(crate) use symbols::check_symbols;

use crate::describe;

/// How every header starts, and so how nc knows that it may replace one.
pub const HEADER_MARK: &str = "/* Written by nc";

const MUST_CHECK: &str = "\
#ifndef NC_MUST_CHECK
#if defined(__GNUC__)
#define NC_MUST_CHECK __attribute__((warn_unused_result))
#else
#define NC_MUST_CHECK
#endif
#endif
";

const BOOL_TYPE: &str = "\
#ifndef __cplusplus
#include <stdbool.h>
#endif
";

/// `<complex.h>` is left out because it would define `I` and `complex` for whoever includes this.
const COMPLEX_TYPES: &str = "\
#ifndef NC_COMPLEX_DEFINED
#define NC_COMPLEX_DEFINED
/* Complex numbers: the real part, then the imaginary part. */
#ifdef __cplusplus
extern \"C++\" {
#include <complex>
}
typedef std::complex<float> nc_c32;
typedef std::complex<double> nc_c64;
#else
typedef float _Complex nc_c32;
typedef double _Complex nc_c64;
#endif
#endif
";

/// Structs, since `_Float16` and `__bf16` are in few compilers, and an integer would convert by mistake.
const HALF_TYPES: &str = "\
#ifndef NC_HALF_DEFINED
#define NC_HALF_DEFINED
/* The bits of an IEEE 754 binary16 and of a bfloat16, laid out as _Float16 and __bf16 are. */
typedef struct nc_f16 { uint16_t bits; } nc_f16;
typedef struct nc_bf16 { uint16_t bits; } nc_bf16;
#endif
";

const LOG_COMMENT: &str = "\
/**
 * Gives what the floating-point checks have found so far, as JSON for `nc report`.
 * Like snprintf, it writes at most size bytes, the last of them a zero.
 *
 * @return the length of the whole log
 */
";

/// The text of the header, for kernels that have passed [`check_symbols`].
pub(crate) fn header(kernels: &[Function], target: &str, log_function: Option<String>) -> String {
    let layouts: Vec<_> = structs::used(kernels).into_iter().map(|(_, layout)| layout).collect();
    let uses = |wanted: fn(&Element) -> bool| {
        let mut parameters = kernels.iter().flat_map(|kernel| &kernel.signature.parameters);
        let mut fields = layouts.iter().flat_map(|layout| &layout.fields);
        parameters.any(|parameter| wanted(&parameter.element())) || fields.any(|field| wanted(&field.element))
    };
    // No two libraries in one program share a kernel's name, though their headers may share a file name.
    let guard = format!("NC_HEADER_{}", kernels.first().map_or("", |kernel| &kernel.signature.name));
    let mut sections = vec![
        format!("{HEADER_MARK} for the target {target}. Compiling again replaces this file. */\n"),
        format!("#ifndef {guard}\n#define {guard}\n"),
        "#include <stdint.h>\n".into(),
    ];
    sections.extend(uses(|element| *element == Element::Scalar(Scalar::Bool)).then(|| BOOL_TYPE.into()));
    sections.extend(uses(|element| matches!(element, Element::Complex(_))).then(|| COMPLEX_TYPES.into()));
    let is_half = |element: &Element| matches!(element, Element::Scalar(scalar) if scalar.is_half());
    sections.extend(uses(is_half).then(|| HALF_TYPES.into()));
    sections.extend(formats::definitions(kernels));
    sections.extend((!layouts.is_empty()).then(|| structs::ASSERTION.into()));
    sections.extend(layouts.iter().map(|layout| structs::typedef(layout)));
    sections.extend([statuses(), MUST_CHECK.into(), "#ifdef __cplusplus\nextern \"C\" {\n#endif\n".into()]);
    sections.extend(
        kernels.iter().map(|kernel| declaration(&kernel.signature, !kernel.layout.workers.is_empty())),
    );
    sections
        .extend(log_function.map(|name| format!("{LOG_COMMENT}int {name}(char *text, uint64_t size);\n")));
    sections.extend(["#ifdef __cplusplus\n}\n#endif\n".into(), format!("#endif /* {guard} */\n")]);
    sections.join("\n")
}

fn statuses() -> String {
    let rows: Vec<String> = Status::NAMED
        .iter()
        .map(|(Status(code), symbol, meaning)| format!("    /** {meaning} */\n    {symbol} = {code}"))
        .collect();
    format!(
        "#ifndef NC_STATUS_DEFINED\n#define NC_STATUS_DEFINED\n\
         /**\n * What a kernel returns. A call that is refused on entry has written nothing.\n \
         * After any other failure, the outputs are unspecified.\n */\n\
         enum nc_status {{\n{}\n}};\n#endif\n",
        rows.join(",\n")
    )
}

fn declaration(signature: &Signature, has_threads: bool) -> String {
    let names = names::parameter_names(signature);
    let named = || signature.parameters.iter().zip(&names);
    let mut lines: Vec<String> = signature.doc.trim_end().lines().map(comment_text).collect();
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.extend(
        has_threads.then(|| "@note Runs on OpenMP's threads. Link its object file with -lgomp.".into()),
    );
    lines.extend(promise(signature, &names));
    lines.extend(named().map(|(parameter, name)| parameter_doc(parameter, name, &names)));
    lines.push("@return NC_OK, or the nc_status that says why the kernel stopped".into());
    let comment: String =
        lines.iter().map(|line| format!(" * {line}").trim_end().to_owned() + "\n").collect();

    let parameters: Vec<String> = named().map(|(parameter, name)| c_type(parameter) + name).collect();
    let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let aliases = formats::aliases(signature, &names).map_or(String::new(), |aliases| aliases + "\n");
    format!("{aliases}/**\n{comment} */\nNC_MUST_CHECK int {}({list});\n", signature.name)
}

/// What `within` promises, and on what terms.
fn promise(signature: &Signature, names: &[String]) -> Vec<String> {
    let stated = |verb: &str, pick: fn(&Tolerances) -> Option<Tolerance>, as_written: fn(f64) -> f64| {
        let line = |(&position, tolerances): (&usize, &Tolerances)| {
            let Tolerance { absolute, relative, .. } = pick(tolerances)?;
            let terms =
                [(absolute, ""), (relative, " * |exact|")].into_iter().filter(|&(term, _)| term > 0.0);
            let terms: Vec<String> =
                terms.map(|(term, unit)| shortest(term, as_written(term)) + unit).collect();
            let bound = if terms.is_empty() { "0".into() } else { terms.join(" + ") };
            Some(format!("- {} {verb} {bound}", names[position]))
        };
        signature.tolerances.iter().filter_map(line).collect::<Vec<_>>()
    };
    let promises = stated("is off by at most", |tolerances| tolerances.within, f64::next_up);
    if promises.is_empty() {
        return Vec::new();
    }
    let mut premises: Vec<String> =
        signature.premises.iter().map(|text| comment_text(&format!("- {text}"))).collect();
    premises.extend(stated("comes in off by at most", |tolerances| tolerances.carries, f64::next_down));
    let rounded = signature
        .retyped
        .keys()
        .filter(|&&position| matches!(signature.parameters[position].mode, Mode::In | Mode::Mut));
    premises.extend(rounded.map(|&position| {
        format!("- {} has been rounded to nearest, which the bound allows for", names[position])
    }));
    let heading = "Against the source read in real numbers, it is proved that".to_string();
    let terms = (!premises.is_empty()).then(|| "provided that".to_string());
    [heading].into_iter().chain(promises).chain(terms).chain(premises).chain([String::new()]).collect()
}

/// A tolerance has been rounded a step away from what the source says, unless that is a float.
fn shortest(tolerance: f64, neighbour: f64) -> String {
    std::cmp::min_by_key(format!("{tolerance:e}"), format!("{neighbour:e}"), String::len)
}

fn parameter_doc(parameter: &Parameter, name: &str, names: &[String]) -> String {
    let direction = match parameter.mode {
        Mode::In => "in",
        Mode::Mut => "in,out",
        Mode::Out | Mode::Result => "out",
    };
    let remark = match &parameter.ty {
        ParameterType::Size => ", at least 0",
        ParameterType::Data { .. } if !parameter.layout.strides.is_empty() => ", strides in elements",
        ParameterType::Data { shape, .. } if shape.len() > 1 => ", row-major",
        ParameterType::Data { .. } if parameter.mode == Mode::Result => ", a result",
        ParameterType::Data { .. } => "",
    };
    format!("@param[{direction}] {name} {}{remark}", describe::parameter_type(parameter, names))
}

/// The type of a parameter, spelt so that its name can follow directly.
fn c_type(parameter: &Parameter) -> String {
    let element = c_element(&parameter.element());
    match (parameter.by_value(), parameter.mode) {
        (Some(_), _) => format!("{element} "),
        (None, Mode::In) => format!("const {element} *"),
        (None, Mode::Mut | Mode::Out | Mode::Result) => format!("{element} *"),
    }
}

fn c_element(element: &Element) -> String {
    match element {
        Element::Scalar(Scalar::Bool) => "bool".into(),
        Element::Scalar(Scalar::F32) => "float".into(),
        Element::Scalar(Scalar::F64) => "double".into(),
        Element::Scalar(half @ (Scalar::F16 | Scalar::Bf16)) => format!("nc_{half}"),
        Element::Scalar(Scalar::Fix(format)) => format!("nc_{}", format.word()),
        Element::Scalar(integer) => {
            format!("{}int{}_t", if integer.is_signed() { "" } else { "u" }, integer.bits())
        }
        Element::Complex(_) => format!("nc_{}", describe::element_name(element)),
        Element::Struct(layout) => names::struct_name(layout),
    }
}

/// One line of a doc comment, with a space put into whatever a C compiler would act on.
///
/// A trailing backslash can stay: it joins the line to the next, which starts with a space.
fn comment_text(line: &str) -> String {
    let mut text = String::new();
    for character in line.chars() {
        let changes_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_active = match character {
            '/' => text.ends_with('*') || text.ends_with("??"),
            '*' => text.ends_with('/'),
            _ => false,
        };
        if is_active {
            text.push(' ');
        }
        text.push(if character.is_control() || changes_direction { ' ' } else { character });
    }
    text
}
