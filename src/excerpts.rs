//! Quotes source text in reports.

use nc_dialects::{FileId, Sources, Span};

/// The most characters that are shown of a line, and of an excerpt.
const LINE_WIDTH: usize = 140;
const EXCERPT_WIDTH: usize = 48;

/// A file, and a line in it from 0.
pub type Line = (FileId, usize);

/// Source files, as they may be shown on a terminal.
pub struct Text<'s> {
    sources: &'s Sources,
}

impl Text<'_> {
    pub fn new(sources: &Sources) -> Text<'_> {
        Text { sources }
    }

    pub fn line(&self, span: Span) -> Line {
        (span.file, self.sources.line(span))
    }

    pub fn name(&self, file: FileId) -> String {
        printable(&self.sources.get(file).name)
    }

    pub fn place(&self, (file, line): Line) -> String {
        format!("{}:{}", self.name(file), line + 1)
    }

    pub fn whole_line(&self, (file, line): Line) -> String {
        let rest = self.sources.text_from(file, line);
        shortened(rest.lines().next().unwrap_or_default().trim(), LINE_WIDTH)
    }

    pub fn of(&self, span: Span) -> &str {
        self.sources.text(span)
    }

    /// Whether this is a `for` or a `while` that starts its line, so that a note need not quote it.
    pub fn is_whole_loop(&self, span: Span) -> bool {
        self.sources.lead(span).trim().is_empty()
            && ["for ", "while ", "parallel "].iter().any(|keyword| self.of(span).starts_with(keyword))
    }

    /// The start of a span's text in backquotes, and its place unless it is on the line that is shown.
    pub fn excerpt(&self, span: Span, shown: Line) -> String {
        let (text, line) = (self.of(span), self.line(span));
        let end =
            text.char_indices().take(EXCERPT_WIDTH + 1).find(|(_, letter)| matches!(letter, '{' | '\n'));
        let quoted = match end {
            Some((end, _)) => format!("`{} …`", printable(text[..end].trim_end())),
            None => format!("`{}`", shortened(text, EXCERPT_WIDTH)),
        };
        match line {
            _ if line == shown => quoted,
            (file, number) if file == shown.0 => format!("{quoted} on line {}", number + 1),
            _ => format!("{quoted} at {}", self.place(line)),
        }
    }
}

/// Keeps both ends, since expressions that nest often start alike.
fn shortened(text: &str, width: usize) -> String {
    let (head, tail) = (text.char_indices().nth(width / 2), text.char_indices().nth_back(width / 2));
    match head.zip(tail).filter(|((end, _), (start, _))| end < start) {
        Some(((end, _), (start, _))) => {
            printable(&format!("{} … {}", text[..end].trim_end(), text[start..].trim_start()))
        }
        None => printable(text),
    }
}

/// Replaces what could command a terminal, or reorder the text on it.
pub fn printable(text: &str) -> String {
    let replace = |letter: char| match letter {
        '\t' | '\n' => ' ',
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if letter.is_control() => '\u{fffd}',
        _ => letter,
    };
    text.chars().map(replace).collect()
}

/// Rows of cells, with each column lined up.
pub fn columns(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}", printable(cell))).collect();
        format!("  {}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
