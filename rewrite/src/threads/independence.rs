//! Refuses each `parallel for` in which two iterations may touch one element, and one of them write it.

use nc_analysis::{Dependence, DependenceKind, Dependences, Distance, Facts};
use nc_dialects::{Control, Diagnostic, Function, Kind, Op, Span};

use super::ownership::ownership;
use crate::normalise;
use crate::vectorise::recurrence;

/// Takes IR from the front end. Each outermost `parallel for` learns what its iterations own, and those
/// inside one become plain loops.
pub fn prove_independence(function: &Function) -> Result<Function, Vec<Diagnostic>> {
    let (loops, mut proved) = (parallel_loops(function), function.clone());
    if loops.is_empty() {
        return Ok(proved);
    }
    let facts = Facts::new(function);
    let mut doubts = dependences(&facts);
    if !doubts.is_empty() {
        // An index that follows a counter of an inner loop is understood only once that is normalised.
        let left = dependences(&Facts::new(&normalise(function)));
        doubts.retain(|(span, _)| left.iter().any(|(other, _)| other == span));
    }
    let mut errors: Vec<Diagnostic> =
        doubts.into_iter().map(|(span, cause)| refusal(function, span, cause)).collect();
    errors.extend(loops.first().filter(|_| function.signature.no_alloc).map(|&op| needs_heap(function, op)));
    errors.dedup();
    if !errors.is_empty() {
        return Err(errors);
    }
    for op in loops {
        let is_inner = |outer: Op| {
            function[outer].kind.threads().is_some()
                || matches!(function[outer].kind, Kind::Control(Control::Reduce(_)))
        };
        if let Kind::Control(Control::For(form)) = &mut proved[op].kind {
            form.threads = (!facts.nesting().enclosing(op).any(is_inner)).then(|| ownership(&facts, op));
        }
    }
    Ok(proved)
}

fn parallel_loops(function: &Function) -> Vec<Op> {
    function.ops_in(&[function.body]).filter(|&op| function[op].kind.threads().is_some()).collect()
}

/// One dependence of each `parallel for` that has any, with the place of the loop.
fn dependences(facts: &Facts) -> Vec<(Span, Dependence)> {
    let function = facts.function();
    let carried = |op: Op| Some((function[op].span, Dependences::new(facts, op).carried()?));
    parallel_loops(function).into_iter().filter_map(carried).collect()
}

fn keyword(looped: Span) -> Span {
    Span { end: looped.start + "parallel".len() as u32, ..looped }
}

fn refusal(function: &Function, looped: Span, cause: Dependence) -> Diagnostic {
    let (earlier, later) = match cause.kind {
        DependenceKind::Flow => ("writes", "read"),
        DependenceKind::Anti => ("reads", "write"),
        DependenceKind::Output => ("writes", "write"),
    };
    let sink = match cause.distance {
        Distance::Constant(1) => format!("the next iteration {later}s it here"),
        Distance::Constant(count) => format!("the iteration {count} after it {later}s it here"),
        Distance::Zero | Distance::Unknown => format!("a later iteration may {later} it here"),
    };
    let reason = recurrence(function, cause).reason;
    Diagnostic::new(format!("the iterations of a `parallel for` must be independent, but {reason}"))
        .label(function[cause.source].span, format!("one iteration {earlier} an element here"))
        .label(function[cause.sink].span, sink)
        .label(keyword(looped), "in this loop")
        .help("give each iteration elements of its own to write, as in `y[i]` or `y[i, ..]`, or use a plain `for`")
}

fn needs_heap(function: &Function, looped: Op) -> Diagnostic {
    Diagnostic::new(format!("`{}` is `#[no_alloc]`, but has a `parallel for`", function.signature.name))
        .label(keyword(function[looped].span), "the OpenMP runtime uses the heap for its threads")
        .label(function.span, "in this kernel")
        .help("use a plain `for`, and call the kernel from threads of your own")
}
