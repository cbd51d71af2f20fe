//! Comments, which the grammar never sees.

use nc_dialects::{Diagnostic, FileId, Span};

/// `source` with a space for each byte of its comments and byte-order mark, so that offsets still agree.
pub fn blank(file: FileId, source: &str) -> Result<String, Diagnostic> {
    let mut text = String::with_capacity(source.len());
    while text.len() < source.len() {
        let rest = &source[text.len()..];
        let letter = rest.chars().next().expect("some text is left");
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let blanks = if rest.starts_with("//") {
            line_end()
        } else if rest.starts_with("/*") {
            let span = Span { file, start: text.len() as u32, end: text.len() as u32 + 2 };
            block_length(rest).ok_or_else(|| {
                Diagnostic::new("this comment never ends").label(span, "no `*/` matches this")
            })?
        } else if letter == '\u{feff}' && text.is_empty() {
            letter.len_utf8()
        } else {
            let string = (letter == '"').then(|| rest[1..].find(['"', '\n'])).flatten();
            text.push_str(&rest[..string.map_or(letter.len_utf8(), |inside| inside + 2)]);
            continue;
        };
        text.extend(rest.bytes().take(blanks).map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    Ok(text)
}

/// The length of the block comment that `text` starts with. Block comments nest.
fn block_length(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (1, 2);
    while depth > 0 {
        (depth, length) = match text.as_bytes().get(length..length + 2)? {
            b"/*" => (depth + 1, length + 2),
            b"*/" => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    Some(length)
}

/// The text of the `///` lines in `source`.
pub fn documentation(source: &str) -> String {
    let lines = source.lines().filter_map(|line| {
        let text = line.trim_start_matches('\u{feff}').trim().strip_prefix("///")?;
        (!text.starts_with('/')).then(|| text.strip_prefix(' ').unwrap_or(text))
    });
    lines.collect::<Vec<_>>().join("\n")
}
