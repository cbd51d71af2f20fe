//! The error that one op adds by itself, and what the code may have made of its result.

use nc_dialects::{Arith, Scalar, two_to};

use crate::errors::bounds::{Bounds, dot_up, product_up, quotient_up, sum_residual, sum_up};
use crate::errors::functions::codomain;
use crate::errors::state::{Mixed, Parts, State, least_normal, spacing};

/// How an op rounds, with every liberty that the passes may have taken with it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rounding {
    /// 0 if it never rounds, a half if it rounds to nearest, and otherwise its error in units in the last place.
    pub ulps: f64,
    pub flushes: bool,
    /// A product may be left unrounded in the sum that uses it.
    pub may_fuse: bool,
    /// It may be one step of a longer sum or product, taken in any order.
    pub may_reorder: bool,
    /// Factors may have been taken out of such sums, or cancelled, so that sums inside products join in too.
    pub may_factor: bool,
    /// It is such a cancelled op, and has the parts of this operand.
    pub cancels_to: Option<u8>,
    /// The error that it is supposed to have in place of its own.
    pub noise: Option<Mixed>,
}

/// In what order a loop adds its terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// One by one, this many in each iteration.
    Written(f64),
    /// In a tree no deeper than this.
    Tree(f64),
    Any,
}

pub struct Rounded {
    pub computed: Bounds,
    /// The result less the unrounded one.
    pub own: Bounds,
    /// The same, beside the size of the unrounded result. `None` if that may cancel to less than it.
    pub mixed: Option<Mixed>,
    pub grain: f64,
    pub parts: Parts,
    /// The greatest size of anything that is computed on the way.
    pub peak: f64,
}

impl Rounding {
    pub const NEAREST: Rounding = Rounding {
        ulps: 0.5,
        flushes: false,
        may_fuse: false,
        may_reorder: false,
        may_factor: false,
        cancels_to: None,
        noise: None,
    };

    /// The error beside the size of a normal result.
    fn unit(self, scalar: Scalar) -> f64 {
        self.noise.map_or_else(|| self.ulps * two_to(1 - i64::from(scalar.digits())), |noise| noise.relative)
    }

    /// The error of a result that underflows.
    fn underflow(self, scalar: Scalar) -> f64 {
        if self.flushes { 2.0 * least_normal(scalar) } else { product_up(self.ulps, spacing(scalar, 0.0)) }
    }

    /// A subnormal sum of floats is exact, but an unrounded product is no float.
    fn may_round_tiny_sums(self) -> bool {
        self.flushes || self.may_fuse
    }

    /// The error of a result up to this size. A power of two itself is exact, if the op rounds correctly.
    fn at(self, scalar: Scalar, size: f64) -> f64 {
        product_up(
            self.ulps,
            spacing(scalar, if self.ulps <= 0.5 { size.next_down().max(0.0) } else { size }),
        )
    }

    /// For an op whose result on the computed operands lies in `unrounded`.
    pub(super) fn apply(self, op: Arith, scalar: Scalar, operands: &[&State], unrounded: Bounds) -> Rounded {
        let (grain, parts) = (grain(op, operands), self.parts(op, operands, unrounded));
        let exact = Rounded {
            computed: unrounded,
            own: Bounds::ZERO,
            mixed: Some(Mixed::absolute(0.0)),
            grain,
            parts,
            peak: 0.0,
        };
        if self.ulps == 0.0 || !scalar.is_real() {
            return exact;
        } else if self.noise.is_some() || scalar.is_fixed() {
            let step = spacing(scalar, 0.0);
            let is_exact = grain >= step && !op.is_math();
            let mixed = self.noise.unwrap_or(Mixed::absolute(if is_exact { 0.0 } else { self.ulps * step }));
            let own = Bounds::around(mixed.at(unrounded.most()));
            // A value that the format has stays as it is, so no result passes the next one.
            let [low, high] =
                [(unrounded.low / step).floor(), (unrounded.high / step).ceil()].map(|steps| steps * step);
            let mut computed = (unrounded + own).meet(signs_of(unrounded));
            if self.noise.is_none() && self.ulps <= 0.5 && unrounded.most() < 1e200 {
                computed = computed.meet(Bounds::new(low.min(unrounded.low), high.max(unrounded.high)));
            }
            return Rounded {
                computed,
                own,
                mixed: Some(mixed),
                grain: if self.noise.is_some() { 0.0 } else { grain },
                ..exact
            };
        }
        let is_sum = matches!(op, Arith::Add | Arith::Sub);
        let peak = if is_sum {
            parts.mass * f64::from(self.may_reorder)
        } else {
            parts.reach * f64::from(self.may_reorder)
        };
        let exact = Rounded { peak: peak.max(unrounded.most()), ..exact };
        let may_underflow = unrounded.least() < least_normal(scalar) && unrounded != Bounds::ZERO;
        let underflow = if may_underflow && (!is_sum || self.may_round_tiny_sums()) {
            self.underflow(scalar)
        } else {
            0.0
        };
        if self.may_reorder {
            return self.reordered(op, scalar, operands, exact);
        } else if self.ulps <= 1.0
            && !op.is_math()
            && (underflow == 0.0 || !self.flushes)
            && is_exact(op, scalar, operands, &exact)
        {
            return exact;
        }
        let is_scaling = self.ulps <= 1.0 && scales_by_power_of_two(op, operands);
        let mut error = if is_scaling { underflow } else { self.at(scalar, unrounded.most()).max(underflow) };
        if is_sum && self == Rounding::NEAREST {
            error = error.min(operands[0].computed.most()).min(operands[1].computed.most());
        } else if op == Arith::Div && self.ulps > 1.0 {
            error = error.max(self.lost_in_dividend(scalar, operands));
        }
        let floor = if op == Arith::Div && self.ulps > 1.0 {
            self.lost_in_dividend(scalar, operands)
        } else {
            underflow
        };
        let mixed = Some(Mixed { relative: if is_scaling { 0.0 } else { self.unit(scalar) }, floor });
        let own = self.signed(op, scalar, operands, unrounded).unwrap_or(Bounds::around(error));
        Rounded { computed: self.results(op, scalar, unrounded, own), own, mixed, ..exact }
    }

    /// A loose quotient may scale its dividend first, and then magnify what underflow took from that.
    fn lost_in_dividend(self, scalar: Scalar, operands: &[&State]) -> f64 {
        product_up(self.underflow(scalar), quotient_up(1.0, operands[1].computed.least()).max(1.0))
    }

    /// The very error, if the operands are known.
    fn signed(self, op: Arith, scalar: Scalar, operands: &[&State], unrounded: Bounds) -> Option<Bounds> {
        let point =
            |position: usize| operands.get(position).map_or(Some(0.0), |state| state.computed.as_point());
        let (a, b) = point(0).zip(point(1)).filter(|_| self == Rounding::NEAREST)?;
        if scalar != Scalar::F64 {
            return Some(Bounds::point(nearest(scalar, unrounded).as_point()?) - unrounded);
        } else if !(1e-250..1e250).contains(&unrounded.least()) || a.abs() < 1e-250 {
            return None;
        }
        Some(match op {
            Arith::Add => Bounds::point(-sum_residual(a, b)),
            Arith::Sub => Bounds::point(-sum_residual(a, -b)),
            Arith::Mul => Bounds::point(-a.mul_add(b, -(a * b))),
            Arith::Div => Bounds::point((a / b).mul_add(b, -a)) / Bounds::point(b),
            _ => return None,
        })
    }

    fn results(self, op: Arith, scalar: Scalar, unrounded: Bounds, own: Bounds) -> Bounds {
        let by_error = (unrounded + own).meet(signs_of(unrounded)).meet(codomain(op));
        if self.ulps > 0.5 || self.flushes {
            return by_error;
        }
        // Where the error is known, so is the side on which the result lies.
        let rounded = match own {
            _ if scalar != Scalar::F64 => nearest(scalar, unrounded),
            _ if own.low > 0.0 && unrounded.low.next_up() == unrounded.high => Bounds::point(unrounded.high),
            _ if own.high < 0.0 && unrounded.low.next_up() == unrounded.high => Bounds::point(unrounded.low),
            _ => unrounded,
        };
        if self.may_fuse && op == Arith::Mul { rounded.hull(unrounded) } else { rounded }
    }

    /// In any order, n terms err by at most n - 1 units of their mass, and n factors by as many of their product.
    /// This is what the op adds to what its operands have been charged.
    fn reordered(self, op: Arith, scalar: Scalar, operands: &[&State], exact: Rounded) -> Rounded {
        let (unit, unrounded, parts) = (self.unit(scalar), exact.computed, exact.parts);
        let is_sum = matches!(op, Arith::Add | Arith::Sub);
        let (error, mixed) = if is_sum {
            let [a, b] = [operands[0].parts, operands[1].parts];
            let slack = 1.0 + growth(unit, parts.terms);
            // A butterfly's difference may be made from its sum, and then has that rounding too.
            let again = f64::from(self.may_factor);
            let weights = [b.terms + again, a.terms + again]
                .map(|count| product_up(product_up(unit, count), slack * slack));
            let floor = if self.flushes { self.underflow(scalar) * (1.0 + again) } else { 0.0 };
            let error = dot_up([(weights[0], a.mass), (weights[1], b.mass), (floor, 1.0)]);
            let is_one_sided = parts.signs.width() <= 1.0;
            (error, is_one_sided.then_some(Mixed { relative: weights[0].max(weights[1]), floor }))
        } else {
            let is_product = matches!(op, Arith::Mul | Arith::Div);
            let floor = product_up(
                self.underflow(scalar),
                if is_product { parts.factors * parts.reach } else { 1.0 },
            );
            let floor =
                if op == Arith::Div { floor.max(self.lost_in_dividend(scalar, operands)) } else { floor };
            let size = if self.may_factor && is_product { parts.mass } else { unrounded.most() };
            let mixed = Mixed { relative: product_up(unit, 1.0 + growth(unit, parts.factors)), floor };
            (mixed.at(size), (size <= unrounded.most() || parts.signs.width() <= 1.0).then_some(mixed))
        };
        let own = Bounds::around(error);
        let is_lone = parts.terms.max(parts.factors) <= 2.0 && !self.may_factor;
        let computed = match is_sum && !is_lone {
            true => (unrounded + own).meet(parts.signs * Bounds::POSITIVE),
            false if is_lone => self.results(op, scalar, unrounded, own),
            false => (unrounded + own).meet(signs_of(unrounded)).meet(codomain(op)),
        };
        Rounded { computed, own, mixed, grain: 0.0, ..exact }
    }

    fn parts(self, op: Arith, operands: &[&State], unrounded: Bounds) -> Parts {
        let (alone, a) = (Parts::alone(unrounded), operands[0].parts);
        let b = operands.get(1).map_or(Parts::NONE, |state| state.parts);
        let flipped = |parts: Parts| Parts { signs: -parts.signs, ..parts };
        let sum = |b: Parts| Parts {
            terms: a.terms + b.terms,
            mass: sum_up(a.mass, b.mass),
            signs: a.signs.hull(b.signs),
            ..alone
        };
        let product = |b: Parts| {
            let plain =
                Parts { factors: a.factors + b.factors, reach: product_up(a.reach, b.reach), ..alone };
            let is_unit = operands.iter().any(|state| state.computed.abs() == Bounds::ONE);
            let spread = Parts {
                terms: a.terms.max(b.terms),
                mass: product_up(a.mass, b.mass),
                signs: a.signs * b.signs,
                ..plain
            };
            if self.may_factor || is_unit { spread } else { plain }
        };
        match op {
            Arith::Add if self.may_reorder || self.ulps == 0.0 => sum(b),
            Arith::Sub if self.may_reorder || self.ulps == 0.0 => sum(flipped(b)),
            Arith::Neg => flipped(a),
            _ if !self.may_reorder
                || a.terms.max(b.terms).max(a.factors).max(b.factors) == 1.0 && self.ulps == 0.0 =>
            {
                alone
            }
            // Ranges may show any of these to be idle, and the sums on either side then meet.
            Arith::Abs | Arith::CopySign => Parts { signs: a.signs.hull(-a.signs), ..a },
            Arith::Min | Arith::Max => a.join(b),
            _ if let Some(position) = self.cancels_to => operands[usize::from(position)].parts.join(alone),
            Arith::Mul => product(b),
            Arith::Div => product(Parts::alone(Bounds::ONE / operands[1].computed)),
            _ => alone,
        }
    }

    /// For a loop's total. `terms` holds the count and the mass of what it adds.
    pub(super) fn total(self, order: Order, scalar: Scalar, [initial, terms]: [&State; 2]) -> Rounded {
        let (unrounded, count) = (initial.computed + terms.computed, terms.parts.terms);
        let start = if order == Order::Any { initial.parts } else { Parts::alone(initial.computed) };
        let (mass, signs) = (sum_up(start.mass, terms.parts.mass), start.signs.hull(terms.parts.signs));
        let whole = Parts { terms: start.terms + count, mass, signs, ..Parts::alone(unrounded) };
        let grain = initial.grain.min(terms.grain);
        let mut rounded = Rounded {
            computed: unrounded,
            own: Bounds::ZERO,
            mixed: Some(Mixed::absolute(0.0)),
            grain,
            parts: whole,
            peak: mass,
        };
        if self.noise.is_none() && (!scalar.is_float() || !self.flushes && fits(scalar, grain, mass)) {
            // If an iteration adds one term, a fixed-point total lies between its first value and its last.
            let is_gradual = scalar.is_fixed() && matches!(order, Order::Written(each) if each <= 1.0);
            return Rounded { peak: if is_gradual { 0.0 } else { mass }, ..rounded };
        }
        let by = |depth: f64| growth(self.unit(scalar), depth);
        let (relative, mut error) = match order {
            Order::Written(each) => (
                by(count),
                dot_up([(by(count), start.mass), (sum_up(by(count), by(each)) / 2.0, terms.parts.mass)]),
            ),
            Order::Tree(depth) => (by(depth), product_up(by(depth), mass)),
            Order::Any => (by(whole.terms), product_up(by(whole.terms), mass)),
        };
        if matches!(order, Order::Written(_)) && self.ulps == 0.5 {
            error = error.min(terms.parts.mass);
        }
        if self.noise.is_none() {
            error = error.min(product_up(whole.terms, self.at(scalar, sum_up(mass, error))));
        }
        let tiny = if self.may_round_tiny_sums() { self.underflow(scalar) } else { 0.0 };
        let floor =
            product_up(product_up(count, self.noise.map_or(tiny, |noise| noise.floor)), 1.0 + relative);
        rounded.own = Bounds::around(sum_up(error, floor));
        rounded.computed = (unrounded + rounded.own).meet(signs * Bounds::POSITIVE);
        rounded.mixed = (signs.width() <= 1.0).then_some(Mixed { relative, floor });
        rounded.parts = if order == Order::Any { whole } else { Parts::alone(rounded.computed) };
        Rounded { peak: sum_up(mass, error), ..rounded }
    }
}

/// `(1 + unit)^count - 1`, rounded up.
pub fn growth(unit: f64, count: f64) -> f64 {
    product_up(libm::expm1(product_up(unit, count)), 1.0 + 1e-12)
}

fn nearest(scalar: Scalar, range: Bounds) -> Bounds {
    let [low, high] = [range.low, range.high].map(|end| scalar.to_float(scalar.round(end)));
    Bounds::new(low, high)
}

/// All numbers that have a sign that is in a range.
fn signs_of(range: Bounds) -> Bounds {
    Parts::alone(range).signs * Bounds::POSITIVE
}

/// That of the unrounded result.
fn grain(op: Arith, operands: &[&State]) -> f64 {
    let of = |position: usize| operands[position].grain;
    let product = || Some(of(0) * of(1)).filter(|grain| !grain.is_nan()).unwrap_or(0.0);
    match op {
        Arith::Add | Arith::Sub | Arith::Min | Arith::Max | Arith::Rem => of(0).min(of(1)),
        Arith::Mul => product(),
        Arith::Fma => product().min(of(2)),
        Arith::Div if scales_by_power_of_two(op, operands) => of(0) / operands[1].computed.most(),
        Arith::Neg | Arith::Abs | Arith::CopySign | Arith::Cast => of(0),
        Arith::Floor | Arith::Ceil | Arith::Trunc | Arith::Round | Arith::RoundEven => of(0).max(1.0),
        _ => 0.0,
    }
}

/// Whether the result has no more digits than its type. This takes in Sterbenz's lemma.
fn is_exact(op: Arith, scalar: Scalar, operands: &[&State], unrounded: &Rounded) -> bool {
    let adds_nothing =
        matches!(op, Arith::Add | Arith::Sub) && operands.iter().any(|state| state.computed == Bounds::ZERO);
    unrounded.computed == Bounds::ZERO
        || fits(scalar, unrounded.grain, unrounded.computed.most())
        || adds_nothing && operands.iter().all(|state| state.grain >= spacing(scalar, state.computed.least()))
}

/// Whether a type holds every multiple of a grain up to a size.
fn fits(scalar: Scalar, grain: f64, size: f64) -> bool {
    grain >= spacing(scalar, 0.0) && size <= grain * two_to(scalar.digits().into())
}

fn scales_by_power_of_two(op: Arith, operands: &[&State]) -> bool {
    let is_power = |state: &&State| state.computed.as_point().is_some_and(|value| value.abs() == state.grain);
    op == Arith::Mul && operands.iter().any(is_power) || op == Arith::Div && is_power(&operands[1])
}
