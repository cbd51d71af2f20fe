//! FPBench's FPCore as a second source format. Each core becomes the syntax tree of a kernel, with spans in the
//! FPCore text. One that cannot is left out, with the reason.

mod expressions;
mod forms;
mod numbers;
mod operations;
mod precondition;
mod typed;

use std::path::Path;

use nc_dialects::{Diagnostic, FileId, Mode, Scalar, Span};
use rustc_hash::FxHashSet;

use crate::ast::{File, Name, Parameter, Routine};
use crate::lower::BUILT_IN_CONSTANTS;
use crate::syntax::is_name;
use expressions::Translator;
use forms::{Form, FormKind};

type Read<T> = Result<T, Diagnostic>;

pub fn is_fpcore(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fpcore"))
}

pub fn parse_file(file: FileId, text: &str) -> File {
    let (mut parsed, mut names) = (File { is_fpcore: true, ..File::default() }, Names::default());
    for (position, core) in forms::cores(file, text, &mut parsed.skipped).into_iter().enumerate() {
        let core = match core.and_then(Core::new) {
            Ok(core) => core,
            Err(cause) => {
                parsed.skipped.push(skipping(None, cause));
                continue;
            }
        };
        let (title, span) = core.title().unzip();
        let wanted =
            title.clone().filter(|title| title.contains(|letter: char| letter.is_ascii_alphanumeric()));
        let text = names.fresh(&wanted.unwrap_or_else(|| format!("core{}", position + 1)));
        match core.kernel(Name { text, span: span.unwrap_or(core.keyword) }, title.clone()) {
            Ok(kernel) => parsed.kernels.push(kernel),
            Err(cause) => parsed.skipped.push(skipping(title.as_deref(), cause)),
        }
    }
    parsed
}

/// The warning for a core that is left out. An edit in nc's syntax would be of no use.
pub fn skipping(title: Option<&str>, cause: Diagnostic) -> Diagnostic {
    let core = title.map_or("a core".into(), |title| {
        format!("the core `{}`", title.escape_debug().to_string().replace("\\'", "'"))
    });
    Diagnostic { message: format!("{core} is left out: {}", cause.message), fix: None, ..cause }
}

fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).label(span, "")
}

/// `(FPCore name (arguments…) :property value… body)`
struct Core<'t> {
    keyword: Span,
    identifier: Option<Form<'t>>,
    arguments: Vec<Form<'t>>,
    /// The properties, and then the body.
    rest: Vec<Form<'t>>,
}

impl<'t> Core<'t> {
    fn new(form: Form<'t>) -> Read<Core<'t>> {
        let FormKind::List(parts) = form.kind else { unreachable!("a core is a list") };
        let mut parts = parts.into_iter().peekable();
        let keyword = parts.next().expect("a core starts with its keyword").span;
        let identifier = parts.next_if(|part| part.symbol().is_some_and(|symbol| !symbol.starts_with(':')));
        match parts.next() {
            Some(Form { kind: FormKind::List(arguments), .. }) => {
                Ok(Core { keyword, identifier, arguments, rest: parts.collect() })
            }
            other => Err(refusal(other.map_or(keyword, |form| form.span), "expected a list of arguments")),
        }
    }

    fn title(&self) -> Option<(String, Span)> {
        let named = self.rest.windows(2).find(|pair| pair[0].symbol() == Some(":name")).map(|pair| &pair[1]);
        named.into_iter().chain(&self.identifier).find_map(|form| Some((form.text()?, form.span)))
    }

    fn kernel(&self, name: Name, title: Option<String>) -> Read<Routine> {
        let (properties, body) = Properties::before_one(&self.rest, self.keyword)?;
        let precision = properties.precision(Scalar::F64)?;
        let (mut translator, mut names, mut parameters) =
            (Translator::default(), Names::default(), Vec::new());
        for argument in &self.arguments {
            let (variable, scalar) = annotated_argument(argument, precision)?;
            let written = variable.variable()?;
            let name = Name { text: names.fresh(written), span: variable.span };
            translator.bind_parameter(written, &name, scalar)?;
            let ty = typed::ty(scalar, variable.span);
            let (range, strides, may_be, within, carries, wish) = Default::default();
            parameters.push(Parameter {
                name,
                mode: Mode::In,
                ty,
                range,
                strides,
                may_be,
                within,
                carries,
                wish,
            });
        }
        let conditions = properties.get(":pre")?.map(|form| translator.precondition(form, &mut parameters));
        let conditions = conditions.transpose()?.unwrap_or_default();
        let body = translator.expression(body, precision)?;
        Ok(Routine {
            name,
            title,
            doc: properties.get(":description")?.and_then(Form::text).unwrap_or_default(),
            parameters,
            result: Some(typed::ty(body.scalar, body.expr.span)),
            conditions,
            body: body.expr,
            model: None,
            no_alloc: false,
            bench: Vec::new(),
            ftz: false,
            retypes: false,
            tuned_outputs: Vec::new(),
            generics: Vec::new(),
            bounds: Vec::new(),
            promises: Vec::new(),
        })
    }
}

/// `x`, or `(! :precision binary32 x)`.
fn annotated_argument<'f, 't>(argument: &'f Form<'t>, precision: Scalar) -> Read<(&'f Form<'t>, Scalar)> {
    match argument.application() {
        Some(("!", rest)) => {
            let (properties, variable) = Properties::before_one(rest, argument.span)?;
            Ok((variable, properties.precision(precision)?))
        }
        Some(_) => Err(refusal(argument.span, "nc does not take FPCore's tensors")),
        None => Ok((argument, precision)),
    }
}

/// Pairs of a `:key` and its value.
struct Properties<'f, 't>(&'f [Form<'t>]);

impl<'f, 't> Properties<'f, 't> {
    /// The properties that `forms` start with, and the one form that must follow them.
    fn before_one(forms: &'f [Form<'t>], whole: Span) -> Read<(Properties<'f, 't>, &'f Form<'t>)> {
        let is_key = |form: &Form| form.symbol().is_some_and(|symbol| symbol.starts_with(':'));
        let count = forms.chunks_exact(2).take_while(|pair| is_key(&pair[0])).count();
        match forms.split_at(2 * count) {
            (_, [key]) if is_key(key) => Err(refusal(key.span, "this property has no value")),
            (properties, [only]) => Ok((Properties(properties), only)),
            (_, []) => Err(refusal(whole, "expected an expression after the properties")),
            (_, [first, extra, ..]) => Err(Diagnostic::new("expected properties and then one expression")
                .label(extra.span, "this follows it")
                .label(first.span, "the expression")),
        }
    }

    fn get(&self, key: &str) -> Read<Option<&'f Form<'t>>> {
        let mut pairs = self.0.chunks(2).filter(|pair| pair[0].symbol() == Some(key));
        match (pairs.next(), pairs.next()) {
            (_, Some(second)) => Err(refusal(second[0].span, format!("`{key}` is given twice"))),
            (first, None) => Ok(first.map(|pair| &pair[1])),
        }
    }

    /// The type to which operations round under these properties.
    fn precision(&self, outer: Scalar) -> Read<Scalar> {
        if let Some(mode) = self.get(":round")?.filter(|mode| mode.symbol() != Some("nearestEven")) {
            return Err(refusal(mode.span, "nc has no `:round` but `nearestEven`"));
        }
        let Some(form) = self.get(":precision")? else { return Ok(outer) };
        let words: Option<Vec<&str>> = match &form.kind {
            FormKind::List(parts) => parts.iter().map(Form::symbol).collect(),
            _ => form.symbol().map(|symbol| vec![symbol]),
        };
        match words.as_deref() {
            Some(["binary16"] | ["float", "5", "16"]) => Ok(Scalar::F16),
            Some(["binary32"] | ["float", "8", "32"]) => Ok(Scalar::F32),
            Some(["binary64"] | ["float", "11", "64"]) => Ok(Scalar::F64),
            _ => Err(refusal(form.span, "nc has no `:precision` but `binary16`, `binary32` and `binary64`")),
        }
    }
}

/// Identifiers of both nc and C, none of which is given out twice.
#[derive(Default)]
struct Names {
    taken: FxHashSet<String>,
    clashes: usize,
}

impl Names {
    fn fresh(&mut self, wanted: &str) -> String {
        let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        if stem.trim_matches('_').is_empty() || stem.starts_with(|first: char| first.is_ascii_digit()) {
            stem.insert(0, 'x');
        } else if !is_name(&stem) || BUILT_IN_CONSTANTS.iter().any(|&(name, _)| name == stem) {
            stem.push('_');
        }
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            self.clashes += 1;
            name = format!("{stem}_{}", self.clashes + 1);
        }
        name
    }
}
