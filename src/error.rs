//! The library's one error type, and the one place where diagnostics become text.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use nc_dialects::{Diagnostic, Sources, Span};

pub type Result<T> = std::result::Result<T, Error>;

/// Everything that went wrong in one step. `Display` renders it without colour.
#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics point into.
    sources: Sources,
}

/// Where the cause of an error lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// In the program, its data or the files.
    Input,
    /// In what was asked for: a kernel, parameter or pass that does not exist, or a missing argument.
    Usage,
}

impl Error {
    /// Faults at places in these files.
    pub fn located(diagnostics: Vec<Diagnostic>, sources: &Sources) -> Error {
        Error { fault: Fault::Input, diagnostics, sources: sources.clone() }
    }

    pub fn input(message: impl Into<String>) -> Error {
        Error::located(vec![Diagnostic::new(message)], &Sources::default())
    }

    pub fn usage(message: impl Into<String>) -> Error {
        Error { fault: Fault::Usage, ..Error::input(message) }
    }

    /// Options that are wrong, or that contradict each other.
    pub fn in_options(cause: Diagnostic) -> Error {
        Error { fault: Fault::Usage, ..Error::located(vec![cause], &Sources::default()) }
    }

    /// A fault that no input should be able to cause.
    pub fn internal(cause: impl fmt::Display) -> Error {
        Error::input(format!("internal error: {cause}"))
            .note("this is a bug in nc; please report it, with the command and its input")
    }

    /// A failure to `read` or `write` a file.
    pub fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Error {
        Error::input(format!("cannot {verb} `{}`: {cause}", path.display()))
    }

    pub fn note(self, note: impl Into<String>) -> Error {
        self.amend(|diagnostic| diagnostic.note(note))
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        self.amend(|diagnostic| diagnostic.help(help))
    }

    fn amend(mut self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Error {
        let last = self.diagnostics.pop().map(change);
        self.diagnostics.extend(last);
        self
    }

    /// Each diagnostic with its source lines, and its fix as a patch.
    pub fn render(&self, colour: bool) -> String {
        self.render_at(&Level::ERROR, colour)
    }

    /// The same, for faults that have not stopped the work.
    pub fn render_as_warnings(&self, colour: bool) -> String {
        self.render_at(&Level::WARNING, colour)
    }

    fn render_at(&self, level: &Level<'static>, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let reports: Vec<String> = self
            .diagnostics
            .iter()
            .map(|diagnostic| renderer.render(&self.report(level, diagnostic)))
            .collect();
        reports.join("\n\n")
    }

    fn report<'e>(&'e self, level: &Level<'static>, diagnostic: &'e Diagnostic) -> Vec<Group<'e>> {
        let mut main = Group::with_title(level.clone().primary_title(&diagnostic.message));
        let mut kind = AnnotationKind::Primary;
        for labels in diagnostic.labels.chunk_by(|(a, _), (b, _)| a.file == b.file) {
            let mut snippet = self.snippet(labels[0].0);
            for (span, caption) in labels {
                let caption = Some(caption).filter(|caption| !caption.is_empty());
                snippet = snippet.annotation(kind.span(self.range(*span)).label(caption));
                kind = AnnotationKind::Context;
            }
            main = main.element(snippet);
        }
        main = main.elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)));
        match (&diagnostic.help, &diagnostic.fix) {
            (Some(help), Some((span, replacement))) => {
                let patch = self.snippet(*span).patch(Patch::new(self.range(*span), replacement));
                vec![main, Level::HELP.secondary_title(help).element(patch)]
            }
            (help, _) => vec![main.elements(help.iter().map(|help| Level::HELP.message(help)))],
        }
    }

    fn snippet<T: Clone>(&self, span: Span) -> Snippet<'_, T> {
        let file = self.sources.get(span.file);
        Snippet::source(&file.text).path(&file.name)
    }

    /// The span as whole characters inside its file, since the renderer panics on anything else.
    fn range(&self, span: Span) -> Range<usize> {
        let text = &self.sources.get(span.file).text;
        let start = text.floor_char_boundary(span.start as usize);
        start..text.ceil_char_boundary(span.end as usize).max(start)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}

/// Names in backquotes, for a message: "`a`, `b` and `c`".
pub fn quoted_list<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        None => "none".into(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}
