//! The words of `--fp-model` and `#[fp_model]`, and the model that a list of them stands for.

use nc_dialects::{Diagnostic, FpModel, Provision, Span};

use crate::ast::Name;
use crate::spelling::not_found;

/// What a word sets. Of the words in one group, the last wins.
#[derive(Clone, Copy)]
enum Group {
    Model(FpModel),
    /// Whether intermediate results are `f64`.
    Double(bool),
    /// Whether the exception flags are exact.
    Except(bool),
    /// Whether fixed-point results wrap.
    Wrap(bool),
}

const WORDS: [(&str, Group); 12] = [
    ("consistent", Group::Model(FpModel::CONSISTENT)),
    ("precise", Group::Model(FpModel::PRECISE)),
    ("strict", Group::Model(FpModel::STRICT)),
    ("fast", Group::Model(FpModel::FAST)),
    ("fast=1", Group::Model(FpModel::FAST)),
    ("fast=2", Group::Model(FpModel::FAST_2)),
    ("source", Group::Double(false)),
    ("double", Group::Double(true)),
    ("except", Group::Except(true)),
    ("no-except", Group::Except(false)),
    ("wrap", Group::Wrap(true)),
    ("saturate", Group::Wrap(false)),
];

/// The model that these words stand for. Each item may be several, with commas between them.
pub fn fp_model<'w>(lists: impl IntoIterator<Item = &'w str>) -> Result<FpModel, Diagnostic> {
    let lists: Vec<Name> =
        lists.into_iter().map(|list| Name { text: list.into(), span: Span::default() }).collect();
    model_in_source(&lists).map_err(|error| Diagnostic { labels: Vec::new(), fix: None, ..error })
}

/// As [`fp_model`], with errors that point at the words.
pub(crate) fn model_in_source(lists: &[Name]) -> Result<FpModel, Diagnostic> {
    let (mut named, mut double, mut except, mut wrap) = (None, None, None, None);
    for (word, span) in lists.iter().flat_map(words) {
        match group(word, span)? {
            Group::Model(model) => named = Some(model),
            Group::Double(is_on) => double = Some(is_on),
            Group::Except(is_on) => except = Some(is_on),
            Group::Wrap(is_on) => wrap = Some(is_on),
        }
    }
    let implied = if double.is_some() { FpModel::PRECISE } else { FpModel::CONSISTENT };
    let set = |model: FpModel, (provision, setting)| match setting {
        Some(true) => model.with(provision),
        Some(false) => model.without(provision),
        None => model,
    };
    let settings = [(Provision::Double, double), (Provision::Flags, except), (Provision::Wraps, wrap)];
    let model = settings.into_iter().fold(named.unwrap_or(implied), set);
    let locate = |error: Diagnostic| lists.iter().fold(error, |error, list| error.label(list.span, ""));
    check_model(model).map(|()| model).map_err(locate)
}

pub(crate) fn words(list: &Name) -> impl Iterator<Item = (&str, Span)> {
    list.text.split(',').scan(list.span.start, |next, item| {
        let (word, start) = (item.trim(), *next + (item.len() - item.trim_start().len()) as u32);
        *next += item.len() as u32 + 1;
        Some((word, Span { start, end: start + word.len() as u32, ..list.span }))
    })
}

/// Refuses a model whose promises cannot all be kept.
pub(crate) fn check_model(model: FpModel) -> Result<(), Diagnostic> {
    if !(model.has(Provision::Flags) && model.may_reorder()) {
        return Ok(());
    }
    Err(Diagnostic::new("`except` cannot be combined with `fast`")
        .note(
            "`fast` reorders, replaces and drops operations, and so changes which exception flags they raise",
        )
        .help("use `precise` or `strict` with `except`, or drop `except`"))
}

fn group(written: &str, span: Span) -> Result<Group, Diagnostic> {
    let word = written.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    if let Some(&(_, group)) = WORDS.iter().find(|&&(known, _)| known == word) {
        return Ok(group);
    }
    if word == "extended" {
        return Err(Diagnostic::new("`extended` precision is not available")
            .label(span, "not available")
            .note("it is the x87's 80-bit format, which no target has in its vectors")
            .help("`double` computes intermediate results in `f64`"));
    }
    let known = WORDS.map(|(known, _)| known);
    let error = not_found("the floating-point model", &word.escape_debug().to_string(), span, known);
    Err(if error.fix.is_some() { error } else { error.help(format!("choose from {}", known.join(", "))) })
}
