//! Reads a vector of partial results as an earlier one plus some terms, each under its masks.

use std::rc::Rc;

use nc_dialects::{
    Arith, ArithShape, Control, Definition, Function, Kind, Op, Region, Scalar, Value, Vector,
};
use rustc_hash::FxHashMap;

use super::super::terms::{Sums, Term};

/// How many selects and shared sums deep a partial result is read. What lies beyond is one term.
const MOST_DEPTH: u32 = 24;

#[derive(Default)]
pub struct Partial {
    /// What a loop or a branch hands along, or the sum of two halves.
    pub base: Option<Value>,
    pub addends: Vec<Addend>,
}

#[derive(Clone, PartialEq)]
pub struct Addend {
    pub what: What,
    /// It counts in the lanes where each mask has this truth.
    pub masks: Vec<(Value, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum What {
    Term(Term),
    Number(i64),
}

pub struct Partials<'a> {
    pub sums: &'a Sums<'a>,
    pub owners: FxHashMap<Region, Op>,
    known: FxHashMap<Value, Rc<Partial>>,
}

impl<'a> Partials<'a> {
    pub fn new(sums: &'a Sums<'a>) -> Partials<'a> {
        let function = sums.shapes.function;
        let regions = |op: Op| function[op].regions.iter().map(move |&region| (region, op));
        Partials {
            sums,
            owners: function.ops_in(&[function.body]).flat_map(regions).collect(),
            known: FxHashMap::default(),
        }
    }

    pub fn function(&self) -> &'a Function {
        self.sums.shapes.function
    }

    pub fn of(&mut self, value: Value) -> Rc<Partial> {
        self.within(value, MOST_DEPTH)
    }

    fn within(&mut self, value: Value, depth: u32) -> Rc<Partial> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let function = self.function();
        let partial = if halves_of(function, value).is_some()
            || handed_along(function, &self.owners, value).is_some()
        {
            Partial { base: Some(value), addends: Vec::new() }
        } else {
            self.selection(value, depth).unwrap_or_else(|| self.sum(value, depth))
        };
        self.known.entry(value).or_insert(Rc::new(partial)).clone()
    }

    /// A select of two partial results with one base, or of terms and zero.
    fn selection(&mut self, value: Value, depth: u32) -> Option<Partial> {
        let &[mask, if_true, if_false] = self.function().operands_of(value, Arith::Select)? else {
            return None;
        };
        let depth = depth.checked_sub(1)?;
        let sides = [if_true, if_false].map(|side| self.within(side, depth));
        let shared = sides[0].addends.iter().zip(&sides[1].addends).take_while(|(a, b)| a == b).count();
        let is_one_sided = sides.iter().any(|side| side.addends.len() == shared);
        (sides[0].base == sides[1].base && (is_one_sided || sides[0].base.is_some())).then_some(())?;
        let mut addends = sides[0].addends[..shared].to_vec();
        for (side, truth) in sides.iter().zip([true, false]) {
            let masked = |addend: &Addend| Addend {
                what: addend.what,
                masks: [&addend.masks[..], &[(mask, truth)]].concat(),
            };
            addends.extend(side.addends[shared..].iter().map(masked));
        }
        Some(Partial { base: sides[0].base, addends })
    }

    fn sum(&mut self, value: Value, depth: u32) -> Partial {
        let (function, sum) = (self.function(), self.sums.read(value));
        let mut partial = Partial::default();
        let number = (sum.constant != 0).then_some(What::Number(sum.constant));
        for what in sum.terms.into_iter().map(What::Term).chain(number) {
            if let What::Term(Term { value: inner, scale: 1, second: None, .. }) = what
                && inner != value
                && depth > 0
                && function.ty(inner).bytes() == function.ty(value).bytes()
                && let earlier = self.within(inner, depth - 1)
                && match earlier.base {
                    Some(_) => partial.base.is_none(),
                    None => function.operands_of(inner, Arith::Select).is_some(),
                }
            {
                let position = if earlier.base.is_some() { 0 } else { partial.addends.len() };
                partial.base = partial.base.or(earlier.base);
                partial.addends.splice(position..position, earlier.addends.iter().cloned());
            } else {
                partial.addends.push(self.counted(what));
            }
        }
        partial
    }

    /// A mask that is cast to an integer is a number under that mask.
    fn counted(&self, what: What) -> Addend {
        let function = self.function();
        if let What::Term(Term { first, second: None, weight, .. }) = what
            && let Some(&[mask]) = function.operands_of(self.sums.shapes.same_bits(first), Arith::Cast)
            && function.ty(mask).scalar == Scalar::Bool
        {
            return Addend { what: What::Number(weight), masks: vec![(mask, true)] };
        }
        Addend { what, masks: Vec::new() }
    }

    /// The bytes in the lanes that an addend is computed in, unless it is the same in all.
    pub fn bytes(&self, addend: &Addend) -> Option<u32> {
        let function = self.function();
        match addend.what {
            What::Term(term) => {
                let factors = [term.first]
                    .into_iter()
                    .chain(term.second)
                    .filter(|&factor| !self.sums.is_uniform(factor));
                factors.map(|factor| function.ty(factor).scalar.bytes()).max()
            }
            What::Number(_) => addend.masks.iter().find_map(|&(mask, _)| compared_bytes(function, mask)),
        }
    }
}

/// The bytes in the lanes of a comparison that a mask comes from.
fn compared_bytes(function: &Function, mut mask: Value) -> Option<u32> {
    loop {
        let data = function.producer(mask)?;
        let Kind::Arith(op) = data.kind else { return None };
        mask = data.operands[0];
        if op.shape() == ArithShape::Compare {
            return Some(function.ty(mask).scalar.bytes());
        }
    }
}

/// The vector whose two halves `value` is the sum of.
pub fn halves_of(function: &Function, value: Value) -> Option<Value> {
    let lanes = function.ty(value).lanes;
    let whole = |half: Value, first: u32| {
        let data = function.producer(half)?;
        let is_half = match &data.kind {
            Kind::Vector(Vector::Extract(lane)) => *lane == first,
            Kind::Vector(Vector::Permute(indices)) => indices.iter().copied().eq(first..first + lanes),
            _ => false,
        };
        (is_half && function.ty(data.operands[0]).lanes == 2 * lanes).then(|| data.operands[0])
    };
    let &[low, high] = function.operands_of(value, Arith::Add)? else { return None };
    whole(low, 0).filter(|&vector| whole(high, lanes) == Some(vector))
}

/// If a `for` or an `if` hands `value` along: the op's result for it, and all the values that flow into that.
pub fn handed_along(
    function: &Function,
    owners: &FxHashMap<Region, Op>,
    value: Value,
) -> Option<(Value, Vec<Value>)> {
    let (op, slot) = match function.definition(value) {
        Definition::Result(op, slot) => (op, slot),
        Definition::Parameter(region, position) => (*owners.get(&region)?, position.checked_sub(1)?),
    };
    let data = &function[op];
    let initial = match data.kind {
        Kind::Control(Control::For(_)) => Some(data.operands[3 + slot]),
        Kind::Control(Control::If) => None,
        _ => return None,
    };
    let yields = data.regions.iter().map(|&region| function[region].yields[slot]);
    Some((data.results[slot], yields.chain(initial).collect()))
}
