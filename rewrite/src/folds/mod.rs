//! Reduces short records without first parting their fields.
//!
//! With a record in each lane, a sum over its fields parts every array that it reads, which takes several shuffles for
//! each register. If all the terms are alike, they can be computed where the fields lie, and whole rows of them can be
//! joined there too. Only the one vector that results is then folded.

mod find;
mod halve;
#[cfg(test)]
mod tests;

use nc_dialects::{Arith, Function, Op, Provision, Rewrite, Rewriter, Target, Value, Vector, rebuild};
use rustc_hash::FxHashMap;

use crate::dce;
use crate::integers::Neighbours;
use find::Fold;

pub fn folds(function: &Function, target: &Target) -> Function {
    let found = find::folds(function);
    if found.is_empty() {
        return function.clone();
    }
    let neighbours = Neighbours::new(function, target);
    dce(&rebuild(function, &mut Folder { found, target, neighbours }))
}

struct Folder<'a> {
    /// By the last op of the reduction.
    found: FxHashMap<Op, Fold>,
    target: &'a Target,
    neighbours: Neighbours<'a>,
}

impl Rewrite for Folder<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(Fold { join, sets, rest }) = self.found.remove(&op) else { return rewriter.copy(op, self) };
        let result = rewriter.old[op].results[0];
        let ty = rewriter.old.ty(result);
        let mut totals: Vec<Value> = Vec::new();
        for set in &sets {
            let adds_integers = join == Arith::Add && ty.scalar.is_integer();
            let joined = adds_integers.then(|| self.neighbours.add(rewriter, set, interleave)).flatten();
            let terms = joined.unwrap_or_else(|| interleave(rewriter, set));
            rewriter.locate(op);
            let builder = &mut rewriter.new;
            match totals.iter_mut().find(|total| builder.ty(**total) == builder.ty(terms)) {
                Some(total) => *total = builder.arith(join, &[*total, terms]),
                None => totals.push(terms),
            }
        }
        let (mut parts, builder) = (rewriter.get_all(&rest), &mut rewriter.new);
        for total in totals {
            let folded = halve::fold(builder, join, total, ty.lanes, self.target);
            parts.push(builder.cast(folded, ty.scalar));
        }
        if join == Arith::Add && ty.scalar.is_float() {
            builder.remark("regrouped the terms of a sum", Provision::Reorder);
        }
        let total = parts.into_iter().rev().reduce(|total, part| builder.arith(join, &[total, part]));
        rewriter.set(result, total.expect("a fold has a set"));
    }
}

/// One new vector with the lanes of some old ones interleaved. They are alike, and each is for the field at its position.
fn interleave(rewriter: &mut Rewriter, members: &[Value]) -> Value {
    let (old, fields) = (rewriter.old, members.len() as u32);
    let ty = old.ty(members[0]).scalar.by(old.ty(members[0]).lanes * fields);
    if old.is_repeated(members[0]) {
        let scalar = |&member: &Value| match old.uniform_constant(member) {
            Some(bits) => rewriter.new.bits(ty.scalar, bits),
            None => rewriter.get(old.operands_of(member, Vector::Splat).expect("it is repeated")[0]),
        };
        let scalars: Vec<Value> = members.iter().map(scalar).collect();
        if scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return rewriter.new.splat(scalars[0], ty.lanes);
        }
        let record = rewriter.new.build(&scalars);
        return rewriter.new.permute(&[record], (0..ty.lanes).map(|lane| lane % fields));
    }
    let producer = |member: Value| old.producer(member).expect("only ops are alike");
    let first = producer(members[0]);
    if old.arith_of(members[0]).is_none() {
        return rewriter.get(first.operands[0]);
    }
    let column = |position: usize| {
        let operands: Vec<Value> =
            members.iter().map(|&member| producer(member).operands[position]).collect();
        interleave(rewriter, &operands)
    };
    let operands: Vec<Value> = (0..first.operands.len()).map(column).collect();
    (rewriter.new.span, rewriter.new.model) = (first.span, first.model);
    rewriter.new.value(first.kind.clone(), &operands, ty)
}
