//! Recognises the carried values that some iterations replace and the others leave, so that only one
//! iteration matters: the first or the last to pass some guards, or the one with the best key.

use nc_analysis::{Assumptions, Claim, choice};
use nc_dialects::{Arith, Builder, Function, Kind, Memory, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::latch::is_latch;
use super::looped::{Looped, dependents};

/// How many ops of two expressions are compared.
const MOST_COMPARED: u32 = 256;

pub struct Selection {
    /// What is true of an iteration that replaces the values.
    pub known: Assumptions,
    /// As much of that as no carried value has a say in, and the latch.
    pub guards: Vec<Claim>,
    /// Whether a guard that holds only until then lets no iteration but the first replace them.
    pub has_latch: bool,
    pub contest: Option<Contest>,
    /// The position of each of the carried values, and what replaces it.
    pub members: Vec<(usize, Value)>,
}

/// An iteration wins if its key beats the incumbent, which is then that key.
#[derive(Clone, Copy)]
pub struct Contest {
    pub incumbent: Value,
    pub key: Value,
    /// `Min` or `Max`.
    pub extreme: Arith,
    /// Whether a key that equals the incumbent wins.
    pub takes_ties: bool,
    pub nan: Nan,
}

/// What a key that is a NaN does. Unless it upsets, no key beats an incumbent that is one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nan {
    Loses,
    Wins,
    /// It wins, and then any key beats it.
    Upsets,
    /// It loses, but becomes the incumbent, as `min` or `max` is what updates that.
    Spoils,
}

impl Selection {
    /// The one that the carried value at `slot` belongs to.
    pub fn of(looped: &Looped, slot: usize) -> Option<Selection> {
        let function = looped.function;
        let tainted = dependents(function, looped.region, looped.carried);
        let known = replacement(looped, slot)?.0;
        let (mut rest, mut guards): (Vec<Claim>, Vec<Claim>) =
            known.atoms().iter().partition(|claim| tainted.contains(&claim.condition));
        let has_latch = matches!(rest[..], [claim] if is_latch(looped, claim, &known));
        if has_latch {
            guards.append(&mut rest);
        }
        let contest = if rest.is_empty() { None } else { Some(Contest::of(function, &rest, &tainted)?) };
        let mut selection = Selection { known, guards, has_latch, contest, members: Vec::new() };
        for other in 0..looped.carried.len() {
            let member = selection.member(looped, other, &tainted);
            selection.members.extend(member.map(|value| (other, value)));
        }
        let is_kept_up = |contest: Contest| selection.is_kept_up(looped, contest, &tainted);
        (selection.members.iter().any(|&(member, _)| member == slot) && contest.is_none_or(is_kept_up))
            .then_some(selection)
    }

    /// The position of the carried value that is the incumbent, if one is.
    pub fn incumbent_slot(&self, looped: &Looped) -> Option<usize> {
        looped
            .carried
            .iter()
            .position(|&value| self.contest.is_some_and(|contest| contest.incumbent == value))
    }

    /// The values that say whether an iteration wins.
    pub fn criteria(&self) -> Vec<Value> {
        self.guards
            .iter()
            .map(|guard| guard.condition)
            .chain(self.contest.map(|contest| contest.key))
            .collect()
    }

    /// What a winner puts in a slot, if the other iterations leave that alone.
    fn member(&mut self, looped: &Looped, slot: usize, tainted: &FxHashSet<Value>) -> Option<Value> {
        let (known, value) = replacement(looped, slot)?;
        if known.is_same_as(&self.known) {
            let is_fresh = !tainted.contains(&value) || self.known.truth(looped.function, value).is_some();
            return (is_fresh && self.can_see(looped, value)).then_some(value);
        }
        let contest = self.contest.filter(|contest| contest.incumbent == looped.carried[slot])?;
        let operands = looped.function.operands_of(value, contest.extreme)?;
        let key = operands[usize::from(operands[0] == contest.incumbent)];
        let is_extreme = operands.contains(&contest.incumbent)
            && !tainted.contains(&key)
            && is_same(looped, key, contest.key, &mut { MOST_COMPARED }, &mut |_, _, _| None);
        if !(is_extreme && known.consists_of(&self.guards) && contest.nan == Nan::Loses) {
            return None;
        }
        let nan = if looped.function.ty(key).scalar.is_float() { Nan::Spoils } else { Nan::Loses };
        self.contest = Some(Contest { nan, ..contest });
        Some(contest.key)
    }

    /// Whether the branches around a value are known to run.
    fn can_see(&self, looped: &Looped, value: Value) -> bool {
        let is_settled =
            |branch: Op| self.known.truth(looped.function, looped.function[branch].operands[0]).is_some();
        looped.source(value).is_none_or(|op| looped.branches_around(op).all(is_settled))
    }

    /// Whether the incumbent, in each iteration up to the next winner, is what the key was in the last.
    fn is_kept_up(&self, looped: &Looped, contest: Contest, tainted: &FxHashSet<Value>) -> bool {
        is_same(looped, contest.incumbent, contest.key, &mut { MOST_COMPARED }, &mut |later, then, ops| {
            match self.members.iter().find(|&&(slot, _)| looped.carried[slot] == later) {
                Some(&(_, value)) => Some(is_same(looped, value, then, ops, &mut |_, _, _| None)),
                None if tainted.contains(&later) => None,
                None => Some(later == then && !looped.facts.nesting().defines(looped.op, later)),
            }
        })
    }
}

/// Whether two values are computed alike. `special` may answer for any pair of their parts.
fn is_same(
    looped: &Looped,
    first: Value,
    second: Value,
    ops: &mut u32,
    special: &mut dyn FnMut(Value, Value, &mut u32) -> Option<bool>,
) -> bool {
    let function = looped.function;
    if let Some(answer) = special(first, second, ops).or((first == second).then_some(true)) {
        return answer;
    }
    let (Some(op), Some(other)) = (looped.source(first), looped.source(second)) else { return false };
    let (data, other) = (&function[op], &function[other]);
    let is_written =
        |store| function.space(store).zip(function.space(op)).is_some_and(|(a, b)| a.may_overlap(b));
    *ops = ops.saturating_sub(1);
    *ops > 0
        && (&data.kind, data.model, function.ty(first)) == (&other.kind, other.model, function.ty(second))
        && data.operands.len() == other.operands.len()
        && data.regions.is_empty()
        && !(data.kind == Memory::Load.into() && looped.stores().any(is_written))
        && data.operands.iter().zip(&other.operands).all(|(&a, &b)| is_same(looped, a, b, ops, special))
}

/// When an iteration replaces a carried value, and with what.
pub fn replacement(looped: &Looped, slot: usize) -> Option<(Assumptions, Value)> {
    let (function, kept) = (looped.function, looped.carried[slot]);
    let (mut known, mut value) = (Assumptions::default(), looped.next[slot]);
    while let Some((condition, arms)) = choice(function, value).filter(|(_, arms)| arms.contains(&kept)) {
        let truth = arms[1] == kept;
        known = known.and(function, Claim::new(condition, truth))?;
        value = arms[usize::from(!truth)];
    }
    // The builder writes a choice between a `bool` and a constant in this way.
    if let Some(data) = function.producer(value).filter(|_| function.ty(value) == Type::BOOL)
        && let Kind::Arith(op @ (Arith::And | Arith::Or)) = data.kind
        && data.operands.contains(&kept)
    {
        value = data.operands[usize::from(data.operands[0] == kept)];
        known = known.and(function, Claim::new(value, op == Arith::Or))?;
    }
    Some((known, value))
}

impl Contest {
    /// The one in which a key wins just when all these claims hold.
    fn of(function: &Function, claims: &[Claim], tainted: &FxHashSet<Value>) -> Option<Contest> {
        let is_not_nan = |claim: &&Claim| {
            claim.truth
                && function.operands_of(claim.condition, Arith::Eq).is_some_and(|sides| sides[0] == sides[1])
        };
        let (numbers, orders): (Vec<&Claim>, Vec<&Claim>) = claims.iter().partition(is_not_nan);
        let [order] = orders[..] else { return None };
        let data = function.producer(order.condition)?;
        let Kind::Arith(op @ (Arith::Lt | Arith::Le)) = data.kind else { return None };
        let [low, high] = [!order.truth, order.truth].map(|side| data.operands[usize::from(side)]);
        let (incumbent, key, extreme) =
            if tainted.contains(&low) { (low, high, Arith::Max) } else { (high, low, Arith::Min) };
        let takes_ties = (op == Arith::Le) == order.truth;
        let nan = match numbers[..] {
            [] if order.truth || !function.ty(key).scalar.is_float() => Nan::Loses,
            [] => Nan::Upsets,
            [number] if !order.truth && function.producer(number.condition)?.operands[0] == incumbent => {
                Nan::Wins
            }
            _ => return None,
        };
        (!tainted.contains(&key)).then_some(Contest { incumbent, key, extreme, takes_ties, nan })
    }

    /// Whether a key wins, on new values.
    pub fn wins(self, builder: &mut Builder, incumbent: Value, key: Value) -> Value {
        let [low, high] = if self.extreme == Arith::Max { [incumbent, key] } else { [key, incumbent] };
        if matches!(self.nan, Nan::Loses | Nan::Spoils) {
            return builder.arith(if self.takes_ties { Arith::Le } else { Arith::Lt }, &[low, high]);
        }
        let loses = builder.arith(if self.takes_ties { Arith::Lt } else { Arith::Le }, &[high, low]);
        let wins = builder.arith(Arith::Not, &[loses]);
        if self.nan == Nan::Upsets {
            return wins;
        }
        let is_number = builder.arith(Arith::Eq, &[incumbent, incumbent]);
        builder.arith(Arith::And, &[wins, is_number])
    }
}
