//! Wording that messages share, and the name that a misspelt one was meant to be.

use nc_dialects::{Diagnostic, Span};

/// The candidate nearest to `name`, if one is near enough to be a slip.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lower, allowed) = (name.to_lowercase(), (name.len() + 1) / 3);
    let comparable = |candidate: &&str| name.len() <= 64 && candidate.len().abs_diff(name.len()) <= allowed;
    let distance = |candidate: &'a str| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate);
    let (distance, candidate) = candidates.into_iter().filter(comparable).map(distance).min()?;
    (distance <= allowed).then_some(candidate)
}

/// The error for a name that is no `kind` in scope, with a fix if a candidate is near.
pub fn not_found<'a>(
    kind: &str,
    name: &str,
    span: Span,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let error = Diagnostic::new(format!("cannot find {kind} `{name}`")).label(span, "not found");
    match nearest(name, candidates) {
        Some(meant) => error.fix(format!("did you mean `{meant}`?"), span, meant),
        None => error,
    }
}

/// The empty span where `span` starts, for a fix that inserts text.
pub fn before(span: Span) -> Span {
    Span { end: span.start, ..span }
}

pub fn after(span: Span) -> Span {
    Span { start: span.end, ..span }
}
