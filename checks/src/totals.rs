//! A `sum` or a `prod` is one site. Its operands are its largest term, and for a `prod` the smallest too.

use nc_dialects::{
    Arith, Builder, Control, Definition, Event, Function, Operation, Rewriter, Site, Value, Watch, WatchParts,
};

use crate::rule::Limits;
use crate::watches::{Sites, Unwatched, edit, for_all, magnitude};

pub fn summarise(kernel: &Function) -> Function {
    let mut sites = Sites::default();
    let summarised = edit(kernel, |rewriter, _, parts| {
        let Operation::Total(op) = parts.site.operation else {
            return Some((Watch { site: sites.number(parts.site), ..parts.watch }, parts.values()));
        };
        let ends = &[Arith::Max, Arith::Min][..if op == Arith::Add { 1 } else { 2 }];
        let is_wanted = is_wanted(rewriter, parts, op);
        let operands = Builder::if_else_in(rewriter, is_wanted, |rewriter, is_wanted| match is_wanted {
            true => extremes(rewriter, parts, ends),
            false => vec![rewriter.new.bits(parts.site.result, 0); ends.len()],
        });
        let site = sites.number(&Site {
            operands: rewriter.new.types(&operands).iter().map(|ty| ty.scalar).collect(),
            ..parts.site.clone()
        });
        let values = [rewriter.get_all(&WatchParts { operands: &[], ..parts }.values()), operands].concat();
        rewriter.new.statement(Control::Watch(Watch { site, ..parts.watch }), &values);
        None
    });
    sites.give(summarised, crate::checks_of(kernel))
}

/// Unless it may be a cancellation, an ordinary total needs no second look at its terms.
fn is_wanted(rewriter: &mut Rewriter, parts: WatchParts, op: Arith) -> Value {
    let (total, builder) = (rewriter.get(parts.result), &mut rewriter.new);
    if parts.watch.events.has_any(&[Event::Cancellation, Event::Error]) {
        return builder.boolean(true);
    }
    let (size, limits) = (magnitude(builder, total), Limits::of(parts.site.result));
    let [is_small, is_finite] =
        [limits.safe, limits.huge].map(|limit| builder.arith_with(Arith::Lt, size, limit));
    let matters =
        if op == Arith::Add { builder.arith_with(Arith::Ne, size, 0) } else { builder.boolean(true) };
    let (is_small, is_large) =
        (builder.arith(Arith::And, &[is_small, matters]), builder.arith(Arith::Not, &[is_finite]));
    let is_odd = builder.arith(Arith::Or, &[is_small, is_large]);
    builder.arith(Arith::Rarely, &[is_odd])
}

fn extremes(rewriter: &mut Rewriter, parts: WatchParts, ends: &[Arith]) -> Vec<Value> {
    let (old, scalar) = (rewriter.old, parts.site.result);
    let start = |&end: &Arith| {
        rewriter.new.bits(scalar.signed(), if end == Arith::Max { 0 } else { scalar.round(1.0) })
    };
    let initial: Vec<Value> = ends.iter().map(start).collect();
    let take = |builder: &mut Builder, so_far: &[Value], term: Value| -> Vec<Value> {
        let size = magnitude(builder, term);
        ends.iter().zip(so_far).map(|(&end, &so_far)| builder.arith(end, &[so_far, size])).collect()
    };
    let sizes = match old.definition(parts.result) {
        Definition::Result(reduce, position) if parts.operands.is_empty() => {
            let counts = rewriter.get_all(&old[reduce].operands);
            for_all(rewriter, &counts, &initial, &mut |rewriter, indices, so_far| {
                let terms = rewriter.inline(old[reduce].regions[0], indices, &mut Unwatched);
                take(&mut rewriter.new, so_far, terms[position])
            })
        }
        _ => rewriter
            .get_all(parts.operands)
            .into_iter()
            .fold(initial, |so_far, term| take(&mut rewriter.new, &so_far, term)),
    };
    sizes.into_iter().map(|size| rewriter.new.bitcast(size, scalar)).collect()
}
