//! Reads a tree of sums and products as a polynomial in the value that it multiplies by most often.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Arith, Kind, Op, OpData, Value};
use rustc_hash::FxHashSet;

use super::{Latencies, Price};
use crate::sums::Sums;

/// What lies beyond this many ops of a tree counts as a coefficient.
const MOST_OPS: usize = 256;
const HIGHEST_POWER: u32 = 64;

/// One term of a coefficient. `None` stands for 1.
pub type Summand = (Option<Value>, Sign);

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Plus,
    Minus,
}

pub struct Polynomial {
    pub variable: Value,
    /// By rising degree, and only those that are there.
    pub coefficients: Vec<(u32, Vec<Summand>)>,
    /// The results of the ops that were read.
    pub parts: Vec<Value>,
    pub written: Price,
}

pub struct Reader<'s> {
    sums: &'s Sums<'s>,
    /// The base and the exponent of each product of one value with itself.
    powers: SecondaryMap<Value, Option<(Value, u32)>>,
}

impl<'s> Reader<'s> {
    pub fn new(sums: &'s Sums<'s>) -> Reader<'s> {
        let (function, mut reader) = (sums.function, Reader { sums, powers: SecondaryMap::new() });
        for data in function.ops_in(&[function.body]).map(|op| &function[op]) {
            if data.kind == Arith::Mul.into() && data.model.may_reorder() {
                let [(base, low), (other, high)] = [0, 1].map(|side| reader.power(data.operands[side]));
                reader.powers[data.results[0]] =
                    (base == other && low + high <= HIGHEST_POWER).then_some((base, low + high));
            }
        }
        reader
    }

    pub fn read(&self, root: Op, latencies: Latencies) -> Option<Polynomial> {
        let variable = self.commonest_factor(root)?;
        let exponent =
            |value| Some(self.power(value)).filter(|power| power.0 == variable).map(|power| power.1);
        let mut coefficients: BTreeMap<u32, Vec<Summand>> = BTreeMap::new();
        let (mut parts, mut written, mut powers) = (Vec::new(), Price::default(), Vec::new());
        // With each value go its degree and sign, and the cycles from it to the total.
        let mut pending = vec![(self.sums.function[root].results[0], 0, Sign::Plus, 0.0)];
        while let Some((value, degree, sign, delay)) = pending.pop() {
            written.latency = written.latency.max(delay);
            if let Some(exponent) = exponent(value) {
                powers.push((value, delay));
                coefficients.entry(degree + exponent).or_default().push((None, sign));
                continue;
            }
            let opened = self.open(value, root).filter(|_| parts.len() < MOST_OPS);
            let scaled = opened.and_then(|(_, factors)| {
                (0..factors.len()).find_map(|side| Some((side, exponent(factors[side])?)))
            });
            match (opened, scaled) {
                (Some((Arith::Mul, factors)), Some((side, exponent))) => {
                    written.multiplications += 1;
                    powers.push((factors[side], delay + latencies.multiply));
                    pending.push((factors[1 - side], degree + exponent, sign, delay + latencies.multiply));
                }
                (Some((op @ (Arith::Add | Arith::Sub | Arith::Neg), terms)), _) => {
                    let opposite = if sign == Sign::Plus { Sign::Minus } else { Sign::Plus };
                    pending.extend(terms.iter().enumerate().rev().map(|(position, &term)| {
                        let flips = op != Arith::Add && position + 1 == terms.len();
                        (term, degree, if flips { opposite } else { sign }, delay + latencies.add)
                    }));
                }
                _ => {
                    coefficients.entry(degree).or_default().push((Some(value), sign));
                    continue;
                }
            }
            parts.push(value);
        }
        self.add_powers(&mut written, powers, latencies);
        Some(Polynomial { variable, coefficients: coefficients.into_iter().collect(), parts, written })
    }

    /// Adds the price of these powers, each of which is some cycles from the total.
    fn add_powers(&self, price: &mut Price, mut pending: Vec<(Value, f32)>, latencies: Latencies) {
        let mut counted = FxHashSet::default();
        while let Some((power, delay)) = pending.pop() {
            price.latency = price.latency.max(delay);
            if self.powers[power].is_some() {
                counted.insert(power);
                let factors = self.sums.function.operands_of(power, Arith::Mul).unwrap_or_default();
                pending.extend(factors.iter().map(|&factor| (factor, delay + latencies.multiply)));
            }
        }
        price.multiplications += counted.len();
    }

    fn commonest_factor(&self, root: Op) -> Option<Value> {
        let mut counts: BTreeMap<Value, u32> = BTreeMap::new();
        let mut pending = vec![(self.sums.function[root].results[0], false)];
        for _ in 0..2 * MOST_OPS {
            let Some((value, is_factor)) = pending.pop() else { break };
            let (base, exponent) = self.power(value);
            match self.open(value, root).filter(|_| exponent == 1) {
                Some((op, operands)) => pending.extend(operands.iter().map(|&next| (next, op == Arith::Mul))),
                None if is_factor || exponent > 1 => *counts.entry(base).or_default() += exponent,
                None => {}
            }
        }
        let commonest = counts.into_iter().max_by_key(|&(value, count)| (count, Reverse(value)));
        commonest.filter(|&(_, count)| count > 1).map(|(value, _)| value)
    }

    fn power(&self, value: Value) -> (Value, u32) {
        self.powers[value].unwrap_or((value, 1))
    }

    /// The op and the operands of a value, if it is there only for `root` and may be taken apart.
    fn open(&self, value: Value, root: Op) -> Option<(Arith, &'s [Value])> {
        let function = self.sums.function;
        let OpData { kind, operands, model, .. } = function.producer(value)?;
        let &Kind::Arith(op @ (Arith::Add | Arith::Sub | Arith::Neg | Arith::Mul)) = kind else {
            return None;
        };
        let is_own = value == function[root].results[0] || self.sums.is_only_for(value, root);
        (is_own && *model == function[root].model).then_some((op, operands))
    }
}
