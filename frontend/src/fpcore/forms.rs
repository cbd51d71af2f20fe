//! From text to S-expressions. After a fault it goes on at the next `(FPCore`.

use nc_dialects::{Diagnostic, FileId, Span};

use super::{Read, refusal};
use crate::limits::FPCORE_NESTING;

pub struct Form<'t> {
    pub kind: FormKind<'t>,
    pub span: Span,
}

pub enum FormKind<'t> {
    /// A symbol or a number.
    Atom(&'t str),
    /// With its escapes.
    Quoted(&'t str),
    List(Vec<Form<'t>>),
}

/// The list of each core. Anything else in the file is reported in `strays`.
pub fn cores<'t>(file: FileId, text: &'t str, strays: &mut Vec<Diagnostic>) -> Vec<Read<Form<'t>>> {
    let tokens = tokens(file, text);
    let starts_core = |pair: &[Token]| matches!(pair, [("(" | "[", _), ("FPCore", _)]);
    let starts: Vec<usize> =
        tokens.windows(2).enumerate().filter(|(_, pair)| starts_core(pair)).map(|(start, _)| start).collect();
    let ends = starts.iter().copied().skip(1).chain([tokens.len()]);
    let mut report = |rest: &[Token]| {
        strays.extend(
            rest.first().map(|&(_, span)| refusal(span, "expected `(FPCore`, so this is passed over")),
        );
    };
    report(&tokens[..starts.first().copied().unwrap_or(tokens.len())]);
    let core = |(&start, end): (&usize, usize)| {
        let (form, rest) = form(&tokens[start..end])?;
        // A bracket too many may have ended the core early.
        let mut depth = 0;
        for &(token, span) in rest {
            depth += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
            if depth < 0 {
                return Err(refusal(span, format!("this `{token}` closes nothing")));
            }
        }
        report(rest);
        Ok(form)
    };
    starts.iter().zip(ends).map(core).collect()
}

/// The form of a text that is part of nc, as if it stood at `span`.
pub fn built_in(text: &'static str, span: Span) -> Form<'static> {
    let tokens: Vec<Token> = tokens(span.file, text).into_iter().map(|(token, _)| (token, span)).collect();
    form(&tokens).expect("its brackets match").0
}

type Token<'t> = (&'t str, Span);

fn tokens(file: FileId, text: &str) -> Vec<Token<'_>> {
    let is_blank = |letter: char| letter.is_whitespace() || letter == '\u{feff}';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches(is_blank));
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '(' | ')' | '[' | ']' => 1,
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '"' => quoted_length(rest).unwrap_or(1),
            _ => rest.find(|letter| is_blank(letter) || "()[];\"".contains(letter)).unwrap_or(rest.len()),
        };
        let start = (text.len() - rest.len()) as u32;
        tokens.extend(
            (first != ';').then(|| (&rest[..length], Span { file, start, end: start + length as u32 })),
        );
        rest = rest[length..].trim_start_matches(is_blank);
    }
    tokens
}

/// `None` if there is no closing quote before a line that starts a core.
fn quoted_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (position, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'"' if !is_escaped => return Some(position + 1),
            b'\n' if text[position..].starts_with("\n(FPCore") => return None,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    None
}

/// The form that the tokens start with, and the tokens after it.
fn form<'k, 't>(tokens: &'k [Token<'t>]) -> Read<(Form<'t>, &'k [Token<'t>])> {
    let mut open: Vec<(Token, Vec<Form>)> = Vec::new();
    for (position, &(token, span)) in tokens.iter().enumerate() {
        let form = match token {
            "(" | "[" if open.len() >= FPCORE_NESTING.most => return Err(FPCORE_NESTING.exceeded(span)),
            "(" | "[" => {
                open.push(((token, span), Vec::new()));
                continue;
            }
            ")" | "]" => {
                let ((opener, start), parts) = open.pop().expect("a form does not start by closing");
                if (opener == "(") != (token == ")") {
                    let error = Diagnostic::new(format!("`{token}` does not close `{opener}`"));
                    return Err(error.label(span, "closed here").label(start, "opened here"));
                }
                Form { kind: FormKind::List(parts), span: start.to(span) }
            }
            "\"" => return Err(refusal(span, "this `\"` is never closed")),
            _ if token.starts_with('"') => Form { kind: FormKind::Quoted(&token[1..token.len() - 1]), span },
            _ => Form { kind: FormKind::Atom(token), span },
        };
        match open.last_mut() {
            Some((_, parts)) => parts.push(form),
            None => return Ok((form, &tokens[position + 1..])),
        }
    }
    let ((opener, span), _) = open.pop().expect("a list is still open");
    Err(refusal(span, format!("this `{opener}` is never closed")))
}

impl<'t> Form<'t> {
    pub fn symbol(&self) -> Option<&'t str> {
        if let FormKind::Atom(symbol) = self.kind { Some(symbol) } else { None }
    }

    pub fn is_number(&self) -> bool {
        let unsigned = self.symbol().map(|atom| atom.strip_prefix(['+', '-']).unwrap_or(atom));
        unsigned.is_some_and(|atom| {
            atom.strip_prefix('.').unwrap_or(atom).starts_with(|first: char| first.is_ascii_digit())
        })
    }

    pub fn variable(&self) -> Read<&'t str> {
        self.symbol()
            .filter(|_| !self.is_number())
            .ok_or_else(|| refusal(self.span, "expected the name of a variable"))
    }

    /// What a string or a symbol says.
    pub fn text(&self) -> Option<String> {
        let FormKind::Quoted(escaped) = self.kind else { return self.symbol().map(String::from) };
        Some(escaped.split("\\\\").map(|piece| piece.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"))
    }

    /// The symbol that a list starts with, and the rest of it.
    pub fn application(&self) -> Option<(&'t str, &[Form<'t>])> {
        let FormKind::List(parts) = &self.kind else { return None };
        let (head, rest) = parts.split_first()?;
        Some((head.symbol()?, rest))
    }
}
