//! From the text of one file to its syntax tree.

mod attributes;
mod comments;
mod errors;
mod expressions;
mod items;
pub mod number;
mod statements;
mod tolerances;

use std::iter::Peekable;

use nc_dialects::{Diagnostic, FileId, Span};
use pest::Parser;
use pest::iterators::Pairs;

use crate::ast::{Expr, File, Import, Name};
use crate::limits::{Limit, NESTING, SOURCE_SIZE};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

type Pair<'t> = pest::iterators::Pair<'t, Rule>;

/// The most syntax errors that one file reports.
const MOST_ERRORS: usize = 50;

/// Parses one item at a time, so that an error in one does not hide those in the next.
pub fn parse_file(file: FileId, source: &str) -> Result<File, Vec<Diagnostic>> {
    if source.len() > SOURCE_SIZE.most {
        return Err(vec![SOURCE_SIZE.exceeded(Span { file, start: 0, end: 0 })]);
    }
    let text = comments::blank(file, source).map_err(|error| vec![error])?;
    let mut tree = Tree::new(file, source);
    let (mut parsed, mut end) = (File::default(), 0);
    while tree.errors.len() < MOST_ERRORS {
        let Some(blank) = text[end..].find(|letter| !matches!(letter, ' ' | '\t' | '\r' | '\n')) else {
            break;
        };
        tree.offset = end + blank;
        end = match Grammar::parse(Rule::item, &text[tree.offset..]) {
            Ok(pairs) => tree.item(pairs, end, &mut parsed),
            Err(error) => {
                let (diagnostic, resume) = errors::explain(file, &text, tree.offset, &error);
                tree.errors.push(diagnostic);
                resume
            }
        };
    }
    parsed.imports = std::mem::take(&mut tree.imports);
    tree.finish(parsed)
}

/// Parses a text that is one expression.
pub fn parse_expression(file: FileId, text: &str) -> Result<Expr, Vec<Diagnostic>> {
    let mut pairs = Grammar::parse(Rule::definition, text)
        .map_err(|error| vec![errors::explain(file, text, 0, &error).0])?;
    let mut tree = Tree::new(file, text);
    let value = tree.expression(pairs.next().expect("a definition is an expression"));
    tree.finish(value)
}

/// Whether a word can name a variable.
pub fn is_name(word: &str) -> bool {
    Grammar::parse(Rule::name, word).is_ok()
}

/// Builds the syntax tree from pest's pairs. It goes on after an error, with a placeholder.
struct Tree<'s> {
    file: FileId,
    /// The text with its comments.
    source: &'s str,
    /// Where the text that pest was given starts.
    offset: usize,
    nesting: usize,
    /// The operators of the expressions that enclose the current one. Each can deepen the tree by one.
    operators: usize,
    imports: Vec<Import>,
    errors: Vec<Diagnostic>,
}

impl<'s> Tree<'s> {
    fn new(file: FileId, source: &'s str) -> Tree<'s> {
        Tree { file, source, offset: 0, nesting: 0, operators: 0, imports: Vec::new(), errors: Vec::new() }
    }

    fn finish<T>(self, parsed: T) -> Result<T, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(parsed) } else { Err(self.errors) }
    }

    /// A rule whose last, optional part is absent ends in the blanks that pest skipped to look for it.
    fn span(&self, pair: &Pair) -> Span {
        let start = self.offset + pair.as_span().start();
        Span { file: self.file, start: start as u32, end: (start + pair.as_str().trim_end().len()) as u32 }
    }

    fn name(&self, pair: &Pair) -> Name {
        Name { text: pair.as_str().trim_end().to_string(), span: self.span(pair) }
    }

    /// A path without its blanks and comments.
    fn path(&self, pair: Pair) -> Name {
        let span = self.span(&pair);
        Name { text: pair.into_inner().map(|part| part.as_str()).collect::<Vec<_>>().join("::"), span }
    }

    /// Notes the item of the standard library that a path names, and says whether it names one.
    fn import(&mut self, path: &Name, is_used: bool) -> bool {
        let Some(text) = path.text.strip_prefix("std::") else { return false };
        let span = Span { start: path.span.end - text.len() as u32, ..path.span };
        self.imports.push(Import { item: Name { text: text.into(), span }, is_used });
        true
    }

    /// Builds something one level further in, unless that is too deep.
    fn nested<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.nesting >= NESTING.most {
            self.exceed(&NESTING, span);
            return None;
        }
        self.nesting += 1;
        let built = build(self);
        self.nesting -= 1;
        Some(built)
    }

    fn exceed(&mut self, limit: &Limit, span: Span) {
        if self.errors.last().is_none_or(|last| last.message != limit.message()) {
            self.errors.push(limit.exceeded(span));
        }
    }
}

/// The children of a pair, less the punctuation that says nothing.
struct Children<'t>(Peekable<Pairs<'t, Rule>>);

impl<'t> Children<'t> {
    fn of(pair: Pair<'t>) -> Children<'t> {
        Children(pair.into_inner().peekable())
    }

    fn skip_punctuation(&mut self) {
        let silent = |rule| {
            errors::token(rule).is_some()
                && !matches!(rule, Rule::dots | Rule::terminator | Rule::trailing_comma)
        };
        while self.0.next_if(|pair| silent(pair.as_rule())).is_some() {}
    }

    /// The next child, if it is of this rule.
    fn accept(&mut self, rule: Rule) -> Option<Pair<'t>> {
        self.skip_punctuation();
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    /// The next children, for as long as they are of this rule.
    fn several(&mut self, rule: Rule) -> Vec<Pair<'t>> {
        std::iter::from_fn(|| self.accept(rule)).collect()
    }

    fn required(&mut self) -> Pair<'t> {
        self.next().expect("the grammar demands this child")
    }
}

impl<'t> Iterator for Children<'t> {
    type Item = Pair<'t>;

    fn next(&mut self) -> Option<Pair<'t>> {
        self.skip_punctuation();
        self.0.next()
    }
}
