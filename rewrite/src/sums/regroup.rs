//! Replaces sums, or products, by other trees over their terms.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use nc_dialects::{
    Arith, Builder, Definition, Function, Kind, Op, Provision, Rewrite, Rewriter, Value, rebuild,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Sums, Term};

/// A term, or the sum of several, in a [`Regrouping`].
#[derive(Clone, Copy)]
pub struct Part(usize);

#[derive(Clone, Copy)]
enum Step {
    Term(Term),
    Join(Part, Part),
}

/// A new tree for one sum. Its last part is the total.
pub struct Regrouping {
    root: Op,
    steps: Vec<Step>,
}

impl Regrouping {
    pub fn new(root: Op) -> Regrouping {
        Regrouping { root, steps: Vec::new() }
    }

    pub fn term(&mut self, term: Term) -> Part {
        self.push(Step::Term(term))
    }

    /// Adds up from left to right.
    pub fn chain(&mut self, parts: impl IntoIterator<Item = Part>) -> Option<Part> {
        parts.into_iter().reduce(|total, part| self.push(Step::Join(total, part)))
    }

    /// Adds up in a tree of least height.
    pub fn balanced(&mut self, parts: &[Part]) -> Option<Part> {
        if parts.len() < 2 {
            return parts.first().copied();
        }
        let (left, right) = parts.split_at(parts.len().div_ceil(2));
        let halves = [self.balanced(left), self.balanced(right)];
        self.chain(halves.into_iter().flatten())
    }

    fn push(&mut self, step: Step) -> Part {
        self.steps.push(step);
        Part(self.steps.len() - 1)
    }
}

/// `None` if there are no regroupings.
pub fn regroup(sums: &Sums, regroupings: Vec<Regrouping>) -> Option<Function> {
    let mut pass = Regroup::default();
    for Regrouping { root, steps } in regroupings {
        let number = Some(pass.sums.len());
        sums.partial_ops(root).into_iter().for_each(|op| pass.roles[op].is_dropped = true);
        pass.roles[root].ends = number;
        for step in &steps {
            if let Step::Term(Term { value, .. }) = *step
                && let Definition::Result(op, _) = sums.function.definition(value)
                && sums.is_only_for(value, root)
            {
                pass.roles[op].feeds = number;
            }
        }
        let is_float = sums.function.ty(sums.function[root].results[0]).scalar.is_float();
        let change = is_float.then(|| change(sums, root, &steps)).flatten();
        pass.sums.push(Progress {
            root,
            is_product: sums.are_products,
            change,
            totals: vec![None; steps.len()],
            steps,
            next: 0,
        });
    }
    (!pass.sums.is_empty()).then(|| rebuild(sums.function, &mut pass))
}

fn change(sums: &Sums, root: Op, steps: &[Step]) -> Option<&'static str> {
    let differs = |sign| written_shape(sums, root, sign) != planned_shape(steps, sign);
    if sums.are_products {
        differs(0).then_some("regrouped the factors of a product")
    } else if differs(0) {
        Some("regrouped the terms of a sum")
    } else {
        differs(1).then_some("moved a minus sign within a sum, which shows only in the sign of a zero")
    }
}

/// A hash of a tree that leaves out the order of each pair. A negation flips the bits of `sign`.
fn written_shape(sums: &Sums, root: Op, sign: u64) -> u64 {
    let mut shapes: FxHashMap<Value, u64> = FxHashMap::default();
    for data in sums.partial_ops(root).into_iter().rev().chain([root]).map(|op| &sums.function[op]) {
        let shape = |value| shapes.get(value).copied().unwrap_or_else(|| FxBuildHasher.hash_one(value));
        let mut parts: Vec<u64> = data.operands.iter().map(shape).collect();
        if matches!(data.kind, Kind::Arith(Arith::Sub | Arith::Neg)) {
            parts[data.operands.len() - 1] ^= sign;
        }
        shapes.extend(parts.into_iter().reduce(joined_shape).map(|shape| (data.results[0], shape)));
    }
    shapes[&sums.function[root].results[0]]
}

/// The same for what [`join`] makes of some steps.
fn planned_shape(steps: &[Step], sign: u64) -> u64 {
    let signed = |(shape, is_negative): (u64, bool)| if is_negative { shape ^ sign } else { shape };
    let mut shapes: Vec<(u64, bool)> = Vec::new();
    for step in steps {
        shapes.push(match *step {
            Step::Term(term) => (FxBuildHasher.hash_one(term.value), term.is_negative),
            Step::Join(Part(left), Part(right)) => match [shapes[left], shapes[right]] {
                [(left, true), (right, true)] => (joined_shape(left, right), true),
                [left, right] => (joined_shape(signed(left), signed(right)), false),
            },
        });
    }
    signed(shapes[steps.len() - 1])
}

fn joined_shape(left: u64, right: u64) -> u64 {
    FxBuildHasher.hash_one((left.min(right), left.max(right)))
}

#[derive(Default)]
struct Regroup {
    sums: Vec<Progress>,
    roles: SecondaryMap<Op, Role>,
}

#[derive(Clone, Copy, Default)]
struct Role {
    is_dropped: bool,
    is_done: bool,
    /// The sum of which this is the last op.
    ends: Option<usize>,
    /// The sum that is this op's one user. It takes in each term as soon as it can, to free its register.
    feeds: Option<usize>,
}

struct Progress {
    root: Op,
    is_product: bool,
    /// What to remark, if its value may change.
    change: Option<&'static str>,
    steps: Vec<Step>,
    /// The new values of the joins that are emitted, which are those before `next`.
    totals: Vec<Option<Term>>,
    next: usize,
}

impl Rewrite for Regroup {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let role = self.roles[op];
        if let Some(number) = role.ends {
            let sum = &mut self.sums[number];
            sum.advance(rewriter, &self.roles);
            let total = sum.part(rewriter, &self.roles, Part(sum.steps.len() - 1));
            let value =
                total.expect("every term comes before the last op of its sum").emit(&mut rewriter.new);
            sum.change.inspect(|what| rewriter.new.remark(what, Provision::Reorder));
            rewriter.set(rewriter.old[op].results[0], value);
        } else if !role.is_dropped {
            rewriter.copy(op, self);
        }
        self.roles[op].is_done = true;
        if let Some(number) = role.feeds {
            self.sums[number].advance(rewriter, &self.roles);
        }
    }
}

impl Progress {
    /// Emits joins until one lacks a term.
    fn advance(&mut self, rewriter: &mut Rewriter, roles: &SecondaryMap<Op, Role>) {
        rewriter.locate(self.root);
        while let Some(&step) = self.steps.get(self.next) {
            if let Step::Join(left, right) = step {
                let [Some(left), Some(right)] = [left, right].map(|part| self.part(rewriter, roles, part))
                else {
                    return;
                };
                self.totals[self.next] = Some(if self.is_product {
                    Term { value: rewriter.new.arith(Arith::Mul, &[left.value, right.value]), ..left }
                } else {
                    join(&mut rewriter.new, left, right)
                });
            }
            self.next += 1;
        }
    }

    /// The new value of a part, if there is one yet.
    fn part(&self, rewriter: &Rewriter, roles: &SecondaryMap<Op, Role>, Part(step): Part) -> Option<Term> {
        let Step::Term(term) = self.steps[step] else { return self.totals[step] };
        let is_known = match rewriter.old.definition(term.value) {
            Definition::Result(op, _) => roles[op].is_done,
            Definition::Parameter(..) => true,
        };
        is_known.then(|| Term { value: rewriter.get(term.value), ..term })
    }
}

/// A positive term is never subtracted, so an accumulator stays one.
pub(super) fn join(builder: &mut Builder, left: Term, right: Term) -> Term {
    let (op, operands) = match (left.is_negative, right.is_negative) {
        (false, true) => (Arith::Sub, [left.value, right.value]),
        (true, false) => (Arith::Sub, [right.value, left.value]),
        (false, false) | (true, true) => (Arith::Add, [left.value, right.value]),
    };
    Term { value: builder.arith(op, &operands), is_negative: left.is_negative && right.is_negative }
}
