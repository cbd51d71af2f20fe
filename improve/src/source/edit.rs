//! The ways to put a form into the user's source. Text can mislead, so the caller lowers each and checks it.

use egg::Id;
use nc_dialects::{Sources, Span};
use rustc_hash::FxHashMap;

use super::outline::{Outline, Site};
use super::print::Printer;
use super::{Formula, is_name, is_within};
use crate::term::Head;

/// Text to put in place of a span of the kernel's file.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    /// The whole file, edited.
    pub fn apply(&self, sources: &Sources) -> String {
        let mut file = sources.get(self.span.file).text.clone();
        file.replace_range(self.span.start as usize..self.span.end as usize, &self.text);
        file
    }
}

/// The likeliest first: with the user's names for what the form shares with the formula, and then without.
pub fn edits(outline: &Outline, sources: &Sources, site: &Site, formula: &Formula, form: Id) -> Vec<Edit> {
    let file = &sources.get(outline.kernel.span.file).text;
    let leaves = leaf_texts(formula, form, |position| formula.variables[position].text.clone());
    let named =
        leaves.clone().into_iter().chain(formula.names.clone()).filter(|&(term, _)| term != formula.root);
    let mut blocks: Vec<Vec<String>> = [named.collect(), leaves]
        .map(|texts| Printer::new(&formula.terms, texts, file, formula.is_whole_array).block(form))
        .into();
    blocks.dedup();
    let spans = spans(outline, sources, site);
    let fitted = |&(span, target): &(Span, Option<&str>)| {
        blocks.iter().map(|lines| Edit { span, text: fit(lines, file, span, target) }).collect::<Vec<_>>()
    };
    spans.iter().flat_map(fitted).collect()
}

/// Expressions that give the site's value, and assignments of it with their targets.
fn spans<'k>(outline: &Outline<'k>, sources: &Sources, site: &Site) -> Vec<(Span, Option<&'k str>)> {
    let kernel = outline.kernel;
    let (owner, own) =
        (kernel[site.owner].span, kernel.producer(site.value).map_or(site.span, |data| data.span));
    let target = |span: Span| {
        let target = kernel.assignments.get(&span)?;
        let operator = sources.text(span).strip_prefix(&target[..])?.trim_start();
        operator.trim_start_matches(['+', '-', '*', '/', '%']).starts_with('=').then_some(&target[..])
    };
    // A form may count on a branch's condition, which does not hold for the value's other users.
    let is_private = kernel.use_counts()[site.value] == 1 || outline.conditions(site).branched.is_empty();
    let mut spans: Vec<Span> =
        kernel.mentions.get(&site.value).into_iter().flatten().copied().take(4).collect();
    spans.extend((target(own).is_some() || is_within(own, owner)).then_some(own));
    let is_whole_statement = |other: &Site| other.span == site.span || kernel[other.owner].span != owner;
    spans.extend(target(owner).filter(|_| outline.sites().iter().all(is_whole_statement)).map(|_| owner));
    spans.retain(|&span| span.file == kernel.span.file && (is_private || is_within(span, owner)));
    spans.dedup();
    spans.into_iter().map(|span| (span, target(span))).collect()
}

/// The lines of a block as text that can stand at `span`, indented as its line is.
fn fit(lines: &[String], file: &str, span: Span, target: Option<&str>) -> String {
    let (before, after) = (&file[..span.start as usize], file[span.end as usize..].trim_start());
    let line = before.rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let previous = before.trim_end();
    let opens_line = line == indent;
    let is_tail =
        target.is_none() && opens_line && after.starts_with('}') && !previous.ends_with(['+', '-', '*', '/']);
    let text = if is_tail || lines.len() == 1 || lines[0].starts_with("if ") {
        lines.join(&format!("\n{indent}"))
    } else {
        format!("{{\n{indent}    {}\n{indent}}}", lines.join(&format!("\n{indent}    ")))
    };
    let stands_alone =
        previous.ends_with(['=', '{', '}', ';', '(', '[', ',']) || previous.ends_with("return");
    match target {
        Some(target) => format!("{target} = {text}"),
        None if is_tail || stands_alone && after.starts_with([';', '}', ')', ']', ',']) => text,
        None => format!("({text})"),
    }
}

/// A kernel of its own, with a parameter for each variable.
pub fn kernel(name: &str, formula: &Formula, form: Id) -> String {
    let (terms, scalar) = (&formula.terms, formula.terms.format.scalar);
    let mut names: Vec<String> = Vec::new();
    for variable in &formula.variables {
        let mut name = identifier(&variable.text);
        while names.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    let texts = |root: Id| {
        let mut texts = leaf_texts(formula, root, |position| names[position].clone());
        for (&term, text) in texts.iter_mut().filter(|(_, text)| is_name(text) && *text != "PI") {
            terms
                .constant(term)
                .into_iter()
                .for_each(|named| *text = terms.format.literal(named.estimate.value));
        }
        Printer::new(terms, texts, &names.join(" "), false)
    };
    let parameters = names.iter().zip(&formula.variables).map(|(name, variable)| {
        match variable.ends.map(|end| end.map(|end| terms.format.literal(end))) {
            [None, None] => format!("{name}: {scalar}"),
            [Some(low), None] => format!("{name}: {scalar} in {low}.."),
            [low, Some(high)] => format!("{name}: {scalar} in {}..={high}", low.unwrap_or_default()),
        }
    });
    let conditions: Vec<String> =
        formula.domain.conditions.iter().map(|&test| texts(test).expression(test)).collect();
    let clause =
        if conditions.is_empty() { String::new() } else { format!(" where {}", conditions.join(", ")) };
    let (parameters, body) =
        (parameters.collect::<Vec<_>>().join(", "), texts(form).block(form).join("\n    "));
    format!("kernel {}({parameters}) -> {scalar}{clause} {{\n    {body}\n}}", identifier(name))
}

fn leaf_texts(formula: &Formula, root: Id, variable: impl Fn(usize) -> String) -> FxHashMap<Id, String> {
    let text = |part: Id| match formula.terms[part].head {
        Head::Variable(position) => Some((part, variable(position))),
        Head::Constant(position) => Some((part, formula.terms.constants[position].text.clone())),
        Head::Op(_) => None,
    };
    formula.terms.parts(root).into_iter().filter_map(text).collect()
}

/// The first words of some text, as a name.
fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).take(8).collect::<Vec<_>>().join("_");
    if is_name(&name) { name } else { format!("_{name}_") }
}
