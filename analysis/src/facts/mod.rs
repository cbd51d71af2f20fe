//! What is known about integer values at each op.
//!
//! Arithmetic in the IR wraps and that of a [`Poly`] does not, so a value equals its polynomial only
//! modulo a power of two. Where equality cannot be proved, the value is a symbol of its own. Knowledge
//! comes from how a value is computed (`meaning`) and from the way that leads to an op (`path`).

mod conditions;
mod meaning;
mod path;

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Function, MAX_EXTENT, Op, Value};
use rustc_hash::FxHashMap;

use crate::nesting::Tick;
use crate::prover::{Known, Prover};
use crate::{Interval, Nesting, Poly};
use meaning::Meaning;

/// Each change in what the path says of a symbol, in order. `None` is when it says nothing.
type History = Vec<(Tick, Option<Rc<Known>>)>;

/// Facts about one function. A question asked *at* an op is about the moment before it runs.
pub struct Facts<'f> {
    function: &'f Function,
    nesting: Nesting<'f>,
    /// Worked out on demand, from what is known at the tick.
    meanings: RefCell<FxHashMap<(Value, Tick), Rc<Meaning>>>,
    histories: FxHashMap<Value, History>,
    unreachable: SecondaryMap<Op, bool>,
    /// Knows nothing of a symbol but its type.
    is_shallow: bool,
}

impl<'f> Facts<'f> {
    /// Reads the function's loops, conditions and checks. Other ops are looked at only when asked about.
    pub fn new(function: &'f Function) -> Facts<'f> {
        let mut facts = Facts { is_shallow: false, ..Facts::shallow(function) };
        path::follow(&mut facts);
        facts
    }

    /// Far quicker, and enough to take addresses apart, whose arithmetic all has one width.
    pub fn shallow(function: &'f Function) -> Facts<'f> {
        let (meanings, histories, unreachable) = Default::default();
        Facts {
            function,
            nesting: Nesting::new(function),
            meanings,
            histories,
            unreachable,
            is_shallow: true,
        }
    }

    pub fn function(&self) -> &'f Function {
        self.function
    }

    pub fn nesting(&self) -> &Nesting<'f> {
        &self.nesting
    }

    /// A polynomial that equals `value` modulo two to the width of its type. Its symbols are among the
    /// values that `value` is computed from, so they are in scope wherever it is.
    pub fn poly(&self, value: Value) -> Poly {
        self.meaning(value, Tick::MAX).poly.clone()
    }

    /// A polynomial that equals `value` exactly. It is the bare symbol if the arithmetic may have wrapped.
    pub fn exact(&self, value: Value, at: Op) -> Poly {
        self.exact_at(value, self.before(at))
    }

    /// How many elements past its view's address a `Load` or `Store` is, modulo 2^64.
    /// `None` for other ops, and if the polynomial would be too large.
    pub fn offset(&self, access: Op) -> Option<Poly> {
        let (view, indices) = self.function.indexed_access(access)?;
        let mut axes = indices.iter().zip(self.function.view(view).strides);
        axes.try_fold(Poly::default(), |sum, (&index, &stride)| {
            Some(sum + &self.poly(index).times(&self.poly(stride))?)
        })
    }

    /// Whether `poly >= 0` is proved.
    pub fn is_non_negative(&self, poly: &Poly, at: Op) -> bool {
        self.prover(self.before(at)).proves(poly.clone())
    }

    /// Whether `poly` is proved to lie in `range`.
    pub fn is_within(&self, poly: &Poly, range: Interval, at: Op) -> bool {
        let prover = self.prover(self.before(at));
        prover.proves(poly.clone() - range.low) && prover.proves(-poly.clone() + range.high)
    }

    /// Whether `left <= right` is proved of two integer values, which may differ in type.
    pub fn is_at_most(&self, left: Value, right: Value, at: Op) -> bool {
        self.proves_gap(left, right, 0, self.before(at))
    }

    /// The value of a `bool`, if it is proved.
    pub fn decide(&self, condition: Value, at: Op) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.is_always(condition, truth, at))
    }

    /// Whether a `bool` is proved to have this value.
    pub fn is_always(&self, condition: Value, truth: bool, at: Op) -> bool {
        self.proves_condition(condition, truth, self.before(at))
    }

    /// Bounds on an integer value.
    pub fn bounds(&self, value: Value, at: Op) -> Interval {
        self.bounds_at(value, self.before(at))
    }

    pub fn poly_bounds(&self, poly: &Poly, at: Op) -> Interval {
        self.prover(self.before(at)).range(poly)
    }

    /// The value of `poly` modulo a positive number, from 0 up, if that is fixed.
    pub fn remainder(&self, poly: &Poly, modulus: i64, at: Op) -> Option<i64> {
        self.prover(self.before(at)).remainder(poly, modulus.into()).map(|remainder| remainder as i64)
    }

    /// Whether the conditions that lead to `op` are found to contradict each other.
    pub fn is_unreachable(&self, op: Op) -> bool {
        self.unreachable[op]
    }

    /// Whether a `Load` or `Store` inside `at` would stay in bounds even if its indices were computed,
    /// and it ran, regardless of every condition and check between the two.
    pub fn is_in_bounds(&self, access: Op, at: Op) -> bool {
        let Some((view, indices)) = self.function.indexed_access(access) else { return false };
        let tick = self.before(at);
        let fits = |(&index, &extent): (&Value, &Value)| {
            self.proves_non_negative(index, tick) && self.proves_gap(index, extent, 1, tick)
        };
        self.nesting.defined_at(view) < tick && indices.iter().zip(self.function.view(view).extents).all(fits)
    }

    /// Whether an index that `access` uses equals its polynomial, given that it is in bounds.
    pub(crate) fn is_exact_index(&self, index: Value, access: Op) -> bool {
        self.is_exact(index, Interval::new(0, MAX_EXTENT.into()), self.before(access))
    }

    pub(crate) fn before(&self, op: Op) -> Tick {
        self.nesting.visit(op).enter
    }

    pub(crate) fn known(&self, symbol: Value, at: Tick) -> Rc<Known> {
        self.known_from_path(symbol, at).unwrap_or_else(|| self.meaning(symbol, at).known.clone())
    }

    fn known_from_path(&self, symbol: Value, at: Tick) -> Option<Rc<Known>> {
        let history = self.histories.get(&symbol)?;
        history[..history.partition_point(|&(tick, _)| tick <= at)].last()?.1.clone()
    }

    fn prover(&self, at: Tick) -> Prover<impl Fn(Value) -> Rc<Known>> {
        Prover::new(move |symbol| self.known(symbol, at))
    }

    fn exact_at(&self, value: Value, at: Tick) -> Poly {
        if let Some(bits) = self.function.uniform_constant(value) {
            Poly::constant(self.function.ty(value).scalar.to_integer(bits))
        } else if self.is_exact(value, self.known(value, at).range, at) {
            self.meaning(value, at).poly.clone()
        } else {
            Poly::symbol(value)
        }
    }

    /// A value in `range` equals its polynomial if that cannot be a whole turn of the type away.
    fn is_exact(&self, value: Value, range: Interval, at: Tick) -> bool {
        let meaning = self.meaning(value, at);
        let (turn, prover) = (1 << self.function.ty(value).scalar.bits(), self.prover(at));
        meaning.is_exact
            || prover.proves(-meaning.poly.clone() + (range.low + turn - 1))
                && prover.proves(meaning.poly.clone() - (range.high - turn + 1))
    }

    /// Never empty. Facts contradict each other only where nothing runs, and there any bounds hold.
    fn bounds_at(&self, value: Value, at: Tick) -> Interval {
        let bounds =
            self.prover(at).range(&self.exact_at(value, at)).intersection(self.known(value, at).range);
        if bounds.is_empty() { Interval::point(0) } else { bounds }
    }
}
