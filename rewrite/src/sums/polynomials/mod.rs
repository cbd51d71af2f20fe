//! Gives each polynomial that may be reordered its best form: Horner's where throughput counts, since that
//! has the fewest multiplications, and Estrin's where the result is waited for. A sum with a common factor is
//! a polynomial of degree 1 in it, so this also factors.

mod read;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Arith, Function, Op, Provision, Rewrite, Rewriter, Target, Type, Value, rebuild};
use rustc_hash::FxHashMap;

use super::regroup::join;
use super::{Sums, Term};
use crate::timing::Timing;
use crate::{Costs, dce};
use read::{Polynomial, Reader, Sign, Summand};

/// A kernel with more ops than this has other work to do while a chain waits, even outside its loops.
const BUSY_OPS: usize = 400;

/// `None` if all have their best form already.
pub fn reshape_polynomials(function: &Function, target: &Target) -> Option<Function> {
    let sums = Sums::new(function);
    let mut roots: Vec<Op> = sums.roots().filter(|&root| function[root].model.may_reorder()).collect();
    roots.last()?;
    let (reader, timing, mut costs) =
        (Reader::new(&sums), Timing::new(function, &sums.nesting), Costs::new(target));
    let (mut pass, mut is_read) = (Reshape::default(), SecondaryMap::<Value, bool>::new());
    while let Some(root) = roots.pop() {
        let total = function[root].results[0];
        let latencies = Latencies::new(&mut costs, function.ty(total));
        let Some(polynomial) = (!is_read[total]).then(|| reader.read(root, latencies)).flatten() else {
            continue;
        };
        polynomial.parts.iter().for_each(|&part| is_read[part] = true);
        if let Some(form) = best_form(&sums, &timing, root, &polynomial, latencies) {
            pass.0.insert(root, (polynomial, form));
        }
    }
    (!pass.0.is_empty()).then(|| dce(&rebuild(function, &mut pass)))
}

/// The form that beats the written one, if any does.
fn best_form(
    sums: &Sums,
    timing: &Timing,
    root: Op,
    polynomial: &Polynomial,
    latencies: Latencies,
) -> Option<Form> {
    let innermost = sums.nesting.innermost_loop(root);
    let Polynomial { variable, coefficients, written, .. } = polynomial;
    let is_late = |&(summand, _): &Summand| summand.is_some_and(|value| timing.is_late(value, innermost));
    // The powers of an invariant cost nothing, and a late coefficient is best left near the total.
    if timing.is_invariant(*variable, innermost) && polynomial.degree() > 1
        || coefficients.iter().any(|(degree, summands)| *degree > 0 && summands.iter().any(is_late))
    {
        return None;
    }
    // Two terms with a constant factor whose operands are used again may be half of a rotation by 45 degrees,
    // which has to stay like the rotations that it is packed with.
    let summands = coefficients.iter().flat_map(|(_, summands)| summands).filter_map(|&(summand, _)| summand);
    let is_used_again = summands.chain(polynomial.parts.iter().copied()).any(|value| sums.uses[value] > 1);
    if sums.function.constant(*variable).is_some() && written.multiplications <= 2 && is_used_again {
        return None;
    }
    let is_awaited =
        innermost.map_or(sums.function.op_count() < BUSY_OPS, |_| timing.is_late(*variable, innermost));
    let rank = |price: Price| {
        (
            if is_awaited && polynomial.degree() > 1 { price.latency as usize } else { 0 },
            price.multiplications,
        )
    };
    let ranked = [Form::Horner, Form::Estrin].map(|form| (rank(form.price(coefficients, latencies)), form));
    ranked.into_iter().min().filter(|&(best, _)| best < rank(*written)).map(|(_, form)| form)
}

#[derive(Clone, Copy)]
struct Latencies {
    add: f32,
    multiply: f32,
}

impl Latencies {
    fn new(costs: &mut Costs, ty: Type) -> Latencies {
        let [add, multiply] =
            [Arith::Add, Arith::Mul].map(|op| costs.of(&op.into(), &[ty; 2], &[], Some(ty)).latency);
        Latencies { add, multiply }
    }
}

/// Every form has as many additions as any other.
#[derive(Clone, Copy, Default)]
struct Price {
    multiplications: usize,
    latency: f32,
}

type Coefficients = [(u32, Vec<Summand>)];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Horner,
    Estrin,
}

impl Form {
    /// Two or more terms as `low + x^gap * high`, each part divided by its lowest power.
    fn split(self, terms: &Coefficients) -> (&Coefficients, u32, &Coefficients) {
        let (low, high) =
            terms.split_at(if self == Form::Horner { 1 } else { terms.len().next_power_of_two() / 2 });
        (low, high[0].0 - low[0].0, high)
    }

    fn price(self, terms: &Coefficients, latencies: Latencies) -> Price {
        let mut powers = BTreeSet::new();
        let mut price = self.price_of_part(terms, latencies, &mut powers);
        if terms[0].0 > 0 {
            price = scaled_price(price, terms, terms[0].0, latencies, &mut powers);
        }
        Price { multiplications: price.multiplications + powers.len(), ..price }
    }

    /// Leaves out the multiplications that make `powers`, which parts share.
    fn price_of_part(self, terms: &Coefficients, latencies: Latencies, powers: &mut BTreeSet<u32>) -> Price {
        if let [(_, summands)] = terms {
            return Price { multiplications: 0, latency: levels(summands.len() as u32) * latencies.add };
        }
        let (low, gap, high) = self.split(terms);
        let [low, unscaled] = [low, high].map(|part| self.price_of_part(part, latencies, powers));
        let high = scaled_price(unscaled, high, gap, latencies, powers);
        Price {
            multiplications: low.multiplications + high.multiplications,
            latency: low.latency.max(high.latency) + latencies.add,
        }
    }

    /// The terms, divided by their lowest power.
    fn emit(self, rewriter: &mut Rewriter, variable: Value, terms: &Coefficients) -> Term {
        if let [(_, summands)] = terms {
            let one = rewriter.new.float(rewriter.new.ty(variable), 1.0);
            let term = |&(summand, sign): &Summand| Term {
                value: summand.map_or(one, |value| rewriter.get(value)),
                is_negative: sign == Sign::Minus,
            };
            let summands: Vec<Term> = summands.iter().map(term).collect();
            let total = summands.into_iter().reduce(|total, next| join(&mut rewriter.new, total, next));
            return total.expect("a coefficient has a term");
        }
        let (low, gap, high) = self.split(terms);
        let (low, high) =
            (self.emit(rewriter, variable, low), self.emit_scaled(rewriter, variable, high, gap));
        join(&mut rewriter.new, low, high)
    }

    fn emit_scaled(
        self,
        rewriter: &mut Rewriter,
        variable: Value,
        terms: &Coefficients,
        exponent: u32,
    ) -> Term {
        let term = self.emit(rewriter, variable, terms);
        if exponent == 0 {
            return term;
        }
        let power = power(rewriter, variable, exponent);
        Term {
            value: if is_unit(terms) { power } else { rewriter.new.arith(Arith::Mul, &[term.value, power]) },
            ..term
        }
    }
}

/// The price of `terms` once they are multiplied by a power.
fn scaled_price(
    price: Price,
    terms: &Coefficients,
    exponent: u32,
    latencies: Latencies,
    powers: &mut BTreeSet<u32>,
) -> Price {
    let mut pending = vec![exponent];
    while let Some(next) = pending.pop() {
        if next > 1 && powers.insert(next) {
            pending.extend(halves(next));
        }
    }
    let own = usize::from(!is_unit(terms));
    let ready = price.latency.max(levels(exponent) * latencies.multiply);
    Price { multiplications: price.multiplications + own, latency: ready + own as f32 * latencies.multiply }
}

fn power(rewriter: &mut Rewriter, base: Value, exponent: u32) -> Value {
    if exponent == 1 {
        return base;
    }
    let factors = halves(exponent).map(|half| power(rewriter, base, half));
    rewriter.new.arith(Arith::Mul, &factors)
}

/// The two powers from which one is made.
fn halves(exponent: u32) -> [u32; 2] {
    let larger = exponent.next_power_of_two() / 2;
    [larger, exponent - larger]
}

/// The height of a balanced tree with this many leaves.
fn levels(leaves: u32) -> f32 {
    leaves.next_power_of_two().ilog2() as f32
}

fn is_unit(terms: &Coefficients) -> bool {
    matches!(terms, [(_, summands)] if matches!(summands[..], [(None, _)]))
}

impl Polynomial {
    fn degree(&self) -> u32 {
        self.coefficients.last().map_or(0, |&(degree, _)| degree)
    }
}

#[derive(Default)]
struct Reshape(FxHashMap<Op, (Polynomial, Form)>);

impl Rewrite for Reshape {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some((polynomial, form)) = self.0.remove(&op) else { return rewriter.copy(op, self) };
        let what = match form {
            _ if polynomial.degree() < 2 => "took a common factor out of a sum",
            Form::Horner => "evaluated a polynomial in Horner's form",
            Form::Estrin => "evaluated a polynomial in Estrin's form",
        };
        rewriter.new.remark(what, Provision::Reorder);
        let (variable, terms) = (rewriter.get(polynomial.variable), &polynomial.coefficients);
        let total = form.emit_scaled(rewriter, variable, terms, terms[0].0).emit(&mut rewriter.new);
        rewriter.set(rewriter.old[op].results[0], total);
    }
}
