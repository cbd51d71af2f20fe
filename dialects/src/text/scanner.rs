//! Reads IR text one token at a time. The end of a line is a token, and `//` starts a comment.

use std::str::FromStr;

use crate::{Diagnostic, FileId, FpModel, MAX_LANES, Scalar, Span, Type};

/// How deep regions and extents may nest. Every pass recurses that far.
const MAX_NESTING: usize = 256;

pub(crate) type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

pub(crate) struct Scanner<'t> {
    text: &'t str,
    file: FileId,
    /// The start of the next token.
    position: usize,
    /// The end of the last token.
    previous_end: usize,
    depth: usize,
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, file: FileId) -> Scanner<'t> {
        let mut scanner = Scanner { text, file, position: 0, previous_end: 0, depth: 0 };
        scanner.eat("\u{feff}");
        scanner.advance(0);
        scanner
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    /// Takes this many bytes, and skips the blanks after them.
    fn advance(&mut self, bytes: usize) -> &'t str {
        let (token, after) = self.rest().split_at(bytes);
        self.previous_end = self.position + bytes;
        self.position = self.text.len() - after.trim_start_matches([' ', '\t', '\r']).len();
        token
    }

    /// Takes the characters that pass the test, which may be none.
    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        self.advance(self.rest().find(|character| !test(character)).unwrap_or(self.rest().len()))
    }

    /// Takes `token` if it is next, and is not just the start of a longer word.
    pub fn eat(&mut self, token: &str) -> bool {
        let splits_word =
            |after: &str| token.ends_with(is_word_character) && after.starts_with(is_word_character);
        let found = self.rest().strip_prefix(token).is_some_and(|after| !splits_word(after));
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes the first of the choices whose spelling is next.
    pub fn eat_one_of<T: Copy>(&mut self, choices: &[T], spelling: impl Fn(T) -> &'static str) -> Option<T> {
        choices.iter().copied().find(|&choice| self.eat(spelling(choice)))
    }

    /// Takes a word, which `meaning` must know as `what`.
    pub fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let length = self.rest().find(|character| !is_word_character(character)).unwrap_or(self.rest().len());
        let found = Some(&self.rest()[..length]).filter(|word| !word.is_empty()).and_then(meaning);
        found.ok_or_else(|| self.expected(what)).inspect(|_| _ = self.advance(length))
    }

    /// Takes a floating-point model, if one is next.
    pub fn model(&mut self) -> Option<FpModel> {
        let belongs = |character| is_word_character(character) || "+-=".contains(character);
        let length = self.rest().find(|character| !belongs(character)).unwrap_or(self.rest().len());
        FpModel::parse(&self.rest()[..length]).inspect(|_| _ = self.advance(length))
    }

    /// Takes an attribute or a literal: a word that may also hold signs, points and `@`.
    pub fn atom(&mut self) -> Parsed<(&'t str, Span)> {
        let start = self.here();
        match self.take_while(|character| is_word_character(character) || "+-.@".contains(character)) {
            "" => Err(self.expected("a number or a name")),
            atom => Ok((atom, self.since(start))),
        }
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let (atom, span) = self.atom()?;
        atom.parse().map_err(|_| error(span, format!("`{atom}` is not a number in the range allowed here")))
    }

    /// Takes `%name`, and gives the name.
    pub fn value_name(&mut self) -> Parsed<(&'t str, Span)> {
        let start = self.here();
        if !self.eat("%") {
            return Err(self.expected("a value"));
        }
        Ok((self.word("the name of a value", Some)?, self.since(start)))
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        let start = self.here();
        let (scalar, lanes) = self.word("a type", |word| {
            let (scalar, lanes) = word.split_once('x').unwrap_or((word, "1"));
            Some((Scalar::from_name(scalar)?, lanes.parse::<u64>().ok()?))
        })?;
        if !(1..=MAX_LANES.into()).contains(&lanes) {
            return Err(error(self.since(start), format!("a type must have from 1 to {MAX_LANES} lanes")));
        }
        Ok(scalar.by(lanes as u32))
    }

    /// One or more items, with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            self.skip_blank_lines();
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between two brackets. Without the opening one, there are none.
    pub fn bracketed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if !self.eat(open) || self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.separated(item)?;
        self.expect(close).map(|()| items)
    }

    /// Parses something that may hold more of its kind.
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(error(self.here(), format!("this is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let parsed = inside(self);
        self.depth -= 1;
        parsed
    }

    /// Skips line ends and comments, and gives the text of the doc comments among them.
    pub fn skip_blank_lines(&mut self) -> String {
        let mut doc = Vec::new();
        loop {
            if self.rest().starts_with("//") {
                let line = self.take_while(|character| character != '\n').strip_prefix("///");
                doc.extend(line.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()));
            } else if !self.eat("\n") {
                return doc.join("\n");
            }
        }
    }

    /// An empty span at the next token.
    pub fn here(&self) -> Span {
        Span { file: self.file, start: self.position as u32, end: self.position as u32 }
    }

    /// From `start` to the end of the last token.
    pub fn since(&self, start: Span) -> Span {
        Span { end: start.start.max(self.previous_end as u32), ..start }
    }

    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let rest = self.rest();
        let word = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        let (found, length) = match rest.chars().next() {
            None => ("the end of the text".into(), 0),
            Some('\n') => ("the end of the line".into(), 0),
            Some(first) if word == 0 => (format!("`{}`", first.escape_debug()), first.len_utf8()),
            Some(_) => (format!("`{}`", &rest[..word]), word),
        };
        let span = Span { end: (self.position + length) as u32, ..self.here() };
        error(span, format!("expected {what}, found {found}"))
    }
}

pub(crate) fn error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(message).label(span, ""))
}
