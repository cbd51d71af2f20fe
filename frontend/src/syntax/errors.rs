//! Turns pest's list of the rules that it tried into a sentence.

use nc_dialects::{Diagnostic, FileId, Span};
use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use crate::limits::NESTING;
use crate::spelling::nearest;

const ITEM_KEYWORDS: [&str; 6] = ["kernel", "fn", "const", "type", "use", "struct"];

/// The text of a rule that is one fixed token.
pub fn token(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::semicolon | Rule::terminator => ";",
        Rule::comma | Rule::trailing_comma => ",",
        Rule::colon => ":",
        Rule::equals => "=",
        Rule::dots => "..",
        Rule::in_keyword => "in",
        Rule::open_paren => "(",
        Rule::close_paren => ")",
        Rule::open_bracket => "[",
        Rule::close_bracket => "]",
        Rule::open_brace => "{",
        Rule::close_brace => "}",
        Rule::close_angle => ">",
        _ => return None,
    })
}

/// What to call the alternatives that pest tried. Those that could only have lengthened a complete
/// phrase, such as operators, are left out.
fn expectations(tried: &[Rule]) -> Vec<String> {
    let any = |rules: &[Rule]| rules.iter().any(|rule| tried.contains(rule));
    let phrases: [(&[Rule], &str); 8] = [
        (&[Rule::statement, Rule::let_statement], "a statement"),
        (&[Rule::expression, Rule::number, Rule::subscript], "an expression"),
        (&[Rule::measure], "`abs` or `rel`"),
        (&[Rule::range], "a range"),
        (&[Rule::ty], "a type"),
        (&[Rule::string], "text in quotes"),
        (
            &[
                Rule::name,
                Rule::pattern,
                Rule::parameter,
                Rule::member,
                Rule::field_value,
                Rule::iteration,
                Rule::setting,
            ],
            "a name",
        ),
        (&[Rule::EOI], "the end"),
    ];
    // Where the list may also end, another `abs` or `rel` would only lengthen it.
    let is_optional = |rules: &[Rule]| rules == [Rule::measure] && tried.len() > 1;
    let phrase = phrases
        .iter()
        .find(|(rules, _)| any(rules) && !is_optional(rules))
        .map(|(_, phrase)| phrase.to_string());
    let phrase_found = phrase.is_some();
    let mut expected: Vec<String> = phrase.into_iter().collect();
    let block = (any(&[Rule::block]) && expected.is_empty()).then_some("{");
    let is_aside = |rule: &Rule| match rule {
        Rule::open_brace | Rule::terminator => phrase_found,
        Rule::in_keyword => any(&[Rule::equals, Rule::close_paren, Rule::close_brace]),
        _ => false,
    };
    let tokens = tried.iter().filter(|rule| !is_aside(rule)).copied().filter_map(token);
    for text in tokens.chain(block).map(|text| format!("`{text}`")) {
        if !expected.contains(&text) {
            expected.push(text);
        }
    }
    expected
}

/// The error in the item that starts at `start`, and where the next item seems to start.
pub fn explain(file: FileId, text: &str, start: usize, error: &Error<Rule>) -> (Diagnostic, usize) {
    let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
    let position = text.len() - text[start + position..].trim_start_matches([' ', '\t', '\r', '\n']).len();
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    let line_start = text[..position].rfind('\n').map_or(0, |newline| newline + 1);
    let resume = next_item(text, line_start.max(start + 1));
    let found = first_token(&text[position..]);
    let here = span(position, found.len());
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        // The only other error is that pest ran out of stack.
        return (NESTING.exceeded(here), text.len());
    };
    let shown =
        if found.is_empty() { "the end of the file".into() } else { format!("`{}`", found.escape_debug()) };
    let shown = shown.replace("\\\"", "\"").replace("\\'", "'");
    if positives.contains(&Rule::routine_kind) {
        let error = Diagnostic::new(format!("expected an item, found {shown}")).label(here, "not an item");
        let meant = if found == "let" { Some("const") } else { nearest(found, ITEM_KEYWORDS) };
        let error = match meant {
            Some(meant) => error.fix(format!("did you mean `{meant}`?"), here, meant),
            None => error.help("an item starts with `kernel`, `fn`, `const`, `type`, `struct` or `use`"),
        };
        return (error, resume);
    }
    if let Some(open) = unclosed(&text[start..resume]).filter(|_| resume <= position) {
        let message = format!("this `{}` is never closed", &text[start + open..][..1]);
        let last = span(text[..resume].trim_end().len(), 0);
        let error = Diagnostic::new(message).label(span(start + open, 1), "opened here");
        return (error.label(last, "the item seems to end here"), resume);
    }
    let previous = span(text[..position].trim_end().len(), 0);
    let on_new_line = (previous.end as usize) < line_start || found.is_empty();
    let expected = expectations(positives);
    let wanted = match expected.as_slice() {
        [] => return (Diagnostic::new(format!("unexpected {shown}")).label(here, "unexpected"), resume),
        [only] => only.clone(),
        [several @ .., last] => format!("{} or {last}", several.join(", ")),
    };
    let error = Diagnostic::new(format!("expected {wanted}, found {shown}"));
    let caption = format!("expected {wanted}");
    let error = if expected.iter().any(|token| token == "`;`") && (on_new_line || found == "let") {
        error.label(previous, caption).fix("add `;`", previous, ";")
    } else {
        let error = error.label(here, caption);
        match hint(text[..position].trim_end(), found, &wanted) {
            Some(help) => error.help(help),
            None => error,
        }
    };
    (error, resume)
}

/// Advice on the habits of other languages.
fn hint(before: &str, found: &str, wanted: &str) -> Option<&'static str> {
    Some(match found {
        "*" if before.ends_with('*') => "there is no `**`: multiply, or call `pow`",
        "+" | ";" if before.ends_with('+') || before.ends_with("--") => {
            "there is no `++` or `--`: use `+=` or `-=`"
        }
        "=" if wanted.contains('{') => "to compare, write `==`",
        "?" => "there is no `?:`: write `if c { a } else { b }` or `select(c, a, b)`",
        "(" if before.ends_with("for") => "a loop is written `for i in 0..n { … }`",
        ";" if wanted.contains('=') => "every variable needs a first value",
        ":" if wanted.contains(']') => "a slice is written `x[a..b]`",
        "." if wanted.contains("expression") => "a number starts with a digit, as in `0.5`",
        "&" if wanted == "a type" => "arrays are passed without `&`, as `[f32; n]` or `mut [f32; n]`",
        "]" if wanted == "`;`" => "an array type gives its shape, as in `[f32; n]`",
        _ => return None,
    })
}

fn first_token(text: &str) -> &str {
    let word = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}

/// The start of the first line at or after `from` that looks like the start of an item.
fn next_item(text: &str, from: usize) -> usize {
    let starts_item = |line: &str| {
        let keyword = first_token(line.trim_start());
        let named = line.trim_start()[keyword.len()..].strip_prefix(' ').is_some_and(|rest| {
            rest.starts_with(|letter: char| letter.is_alphabetic() || "_\"".contains(letter))
        });
        // An indented `const` may be a statement.
        named && ITEM_KEYWORDS.contains(&keyword) && (keyword != "const" || line.starts_with(keyword))
    };
    let line_starts = (from..text.len()).filter(|&position| text.as_bytes()[position - 1] == b'\n');
    let line_at = |position: usize| text[position..].lines().next().unwrap_or_default();
    line_starts.into_iter().find(|&position| starts_item(line_at(position))).unwrap_or(text.len())
}

/// Where the innermost bracket that is still open at the end of `text` is.
fn unclosed(text: &str) -> Option<usize> {
    let mut open = Vec::new();
    for (position, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push(position),
            b')' | b']' | b'}' => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}
