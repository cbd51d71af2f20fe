//! Orders the factors of each product that may be reordered: constants fold into one, invariants leave the loop
//! together, the rest form a tree of least height, and what a recurrence has to wait for comes last.

use nc_dialects::{Function, Op};

use super::regroup::Part;
use super::{Regrouping, Sums, Term, regroup};
use crate::timing::Timing;

/// `None` if no product changes.
pub fn regroup_products(function: &Function) -> Option<Function> {
    let products = Sums::of_products(function);
    let timing = Timing::new(function, &products.nesting);
    regroup(&products, products.roots().filter_map(|root| plan(&products, &timing, root)).collect())
}

fn plan(products: &Sums, timing: &Timing, root: Op) -> Option<Regrouping> {
    let function = products.function;
    let mut factors = products.terms(root);
    if factors.len() < 3 {
        return None;
    }
    let (scalar, innermost) = (function.ty(factors[0].value).scalar, products.nesting.innermost_loop(root));
    factors.sort_by_key(|factor| {
        let value = factor.value;
        (function.constant(value).is_none(), products.loops_around(value, root), value)
    });
    // Constants that are far apart in the source may be there to keep the product in range.
    let mut constants = factors.iter().filter_map(|factor| function.uniform_constant(factor.value));
    constants.try_fold(1.0, |product, bits| {
        let product = scalar.round(product * scalar.to_float(bits));
        scalar.is_normal(product).then(|| scalar.to_float(product))
    })?;
    let (invariant, varying): (Vec<Term>, Vec<Term>) =
        factors.iter().partition(|factor| timing.is_invariant(factor.value, innermost));
    let (late, early): (Vec<Term>, Vec<Term>) =
        varying.iter().partition(|factor| timing.is_late(factor.value, innermost));
    if invariant.len() < 2 && early.len() < 4 && (late.is_empty() || late.len() == factors.len()) {
        return None;
    }
    let mut tree = Regrouping::new(root);
    let [invariant, early, late]: [Vec<Part>; 3] =
        [invariant, early, late].map(|factors| factors.into_iter().map(|factor| tree.term(factor)).collect());
    let hoisted = tree.chain(invariant);
    let early = tree.balanced(&early.into_iter().chain(hoisted).collect::<Vec<_>>());
    tree.balanced(&late.into_iter().chain(early).collect::<Vec<_>>());
    Some(tree)
}
