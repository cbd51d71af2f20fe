//! Reports the indices and shapes that are wrong whatever the arguments.

use nc_analysis::{Claim, Clause, Facts, Monomial, Poly};
use nc_dialects::{Control, Definition, Diagnostic, Function, Op, Scalar, Status, Value};
use rustc_hash::FxHashSet;

/// An error for each bounds check that can be reached and fails every time. Run it before any other pass,
/// since unrolling turns one bad iteration into a check of its own.
pub fn diagnose_bounds(function: &Function) -> Vec<Diagnostic> {
    let is_suspect = |&op: &Op| {
        function[op].kind == Control::Check(Status::BOUNDS).into()
            && function.constant(function[op].operands[0]).is_none()
    };
    let suspects: Vec<Op> = function.ops_within(function.body).into_iter().filter(is_suspect).collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    let facts = Facts::new(function);
    // A check that is proved both to pass and to fail is never reached.
    let always_fails = |&op: &Op| {
        facts.is_always(function[op].operands[0], false, op)
            && !facts.is_always(function[op].operands[0], true, op)
    };
    let mut reported = FxHashSet::default();
    let failing = suspects.into_iter().filter(|&op| !facts.is_unreachable(op)).filter(always_fails);
    failing.filter(|&op| reported.insert(function[op].span)).map(|op| explain(&facts, op)).collect()
}

fn explain(facts: &Facts, check: Op) -> Diagnostic {
    let function = facts.function();
    let parts = Claim::new(function[check].operands[0], true).conjuncts(function);
    let culprit = parts.into_iter().find(|part| facts.is_always(part.condition, !part.truth, check));
    let both = |left, right| spell(facts, left).zip(spell(facts, right));
    let (message, caption, help) = match culprit.map(|claim| claim.clause(function)) {
        Some(Clause::Equal(left, right)) => (
            "these arrays never have the same shape",
            both(left, right)
                .map(|(left, right)| format!("one length is `{left}` and the other is `{right}`")),
            "slice the longer array, so that the lengths are equal".to_owned(),
        ),
        Some(Clause::Ordered { left, right, gap: 1 }) if function.ty(left).scalar == Scalar::U64 => (
            "this index is always out of bounds",
            both(left, right)
                .map(|(index, length)| format!("the index is `{index}` but the length is `{length}`")),
            match show(function, &(facts.poly(right) - 1)) {
                Some(last) => format!("indices run from `0` to `{last}`"),
                None => "indices run from 0 to one less than the length".to_owned(),
            },
        ),
        Some(Clause::Ordered { left, right, gap: 0 }) => (
            "this range is always out of bounds",
            both(left, right).map(|(low, high)| format!("this needs `0 <= {low} <= {high}`")),
            "a range `a..b` needs `0 <= a <= b <= len`".to_owned(),
        ),
        _ => (
            "this access is always out of bounds",
            None,
            "check its indices against the array's shape".to_owned(),
        ),
    };
    Diagnostic::new(message)
        .label(function[check].span, caption.unwrap_or_else(|| "out of bounds whenever it runs".to_owned()))
        .note(format!(
            "every call of `{}` that gets here would return `{}`",
            function.signature.name,
            Status::BOUNDS
        ))
        .help(help)
}

fn spell(facts: &Facts, value: Value) -> Option<String> {
    show(facts.function(), &facts.poly(value))
}

/// A polynomial as source text, if all of its symbols are parameters of the kernel and so have names.
fn show(function: &Function, poly: &Poly) -> Option<String> {
    let name = |symbol| match function.definition(symbol) {
        Definition::Parameter(region, position) if region == function.body => {
            Some(function.signature.parameters[position].name.clone())
        }
        Definition::Parameter(..) | Definition::Result(..) => None,
    };
    let has_constant = poly.constant_term() != 0 || poly.is_constant();
    let constant = has_constant.then(|| (Monomial::default(), poly.constant_term()));
    let mut text = String::new();
    for (monomial, coefficient) in poly.terms().chain(constant) {
        let mut factors: Vec<String> = monomial.symbols().map(name).collect::<Option<_>>()?;
        factors.extend((coefficient.abs() != 1 || factors.is_empty()).then(|| coefficient.abs().to_string()));
        factors.reverse();
        text += match (text.is_empty(), coefficient < 0) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text += &factors.join(" * ");
    }
    Some(text)
}
