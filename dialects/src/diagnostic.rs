//! Source locations, and errors as plain values. The `nc` library renders them.

/// A file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in one source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path as messages show it.
    pub name: String,
    pub text: String,
    /// It is part of the compiler, so its name is no path on disk.
    pub is_built_in: bool,
    line_starts: Vec<usize>,
}

/// Every file that one compilation has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let text: String = text.into();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(SourceFile { name: name.into(), text, is_built_in: false, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn add_built_in(&mut self, name: &str, text: &str) -> FileId {
        let file = self.add(name, text);
        self.files[file.0 as usize].is_built_in = true;
        file
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn get(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }

    /// Empty if the span lies in no file.
    pub fn text(&self, span: Span) -> &str {
        let file = self.files.get(span.file.0 as usize);
        file.and_then(|file| file.text.get(span.start as usize..span.end as usize)).unwrap_or_default()
    }

    /// The line on which a span starts, from 0.
    pub fn line(&self, span: Span) -> usize {
        self.get(span.file).line_starts.partition_point(|&start| start <= span.start as usize) - 1
    }

    /// A line and all that follows it.
    pub fn text_from(&self, file: FileId, line: usize) -> &str {
        &self.get(file).text[self.get(file).line_starts[line]..]
    }

    /// What stands before a span on its line.
    pub fn lead(&self, span: Span) -> &str {
        self.text(Span {
            start: self.get(span.file).line_starts[self.line(span)] as u32,
            end: span.start,
            ..span
        })
    }
}

/// A fault in the user's program or data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// The cause, in lower case with no full stop.
    pub message: String,
    /// Places in the source, each with its caption. The first gets the caret.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// An edit that does what `help` says: a span and the text to put in its place.
    pub fix: Option<(Span, String)>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), ..Diagnostic::default() }
    }

    pub fn label(mut self, span: Span, caption: impl Into<String>) -> Diagnostic {
        self.labels.push((span, caption.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    pub fn fix(mut self, help: impl Into<String>, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fix = Some((span, replacement.into()));
        self.help(help)
    }
}

/// For a message: `1 axis`, `2 axes`.
pub fn counted(count: impl ToString, one: &str, several: &str) -> String {
    let count = count.to_string();
    format!("{count} {}", if count == "1" { one } else { several })
}
