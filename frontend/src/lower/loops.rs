//! `for`, `while`, `break` and `continue`.

use nc_dialects::{Arith, Control, Demand, Diagnostic, For, Mode, Ownership, Scalar, Span, Type, Value};

use super::branch::LIVE;
use super::place::{Cell, root};
use super::scope::{Binding, Origin};
use super::value::{Data, Numeric, Tree, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Expr, ExprKind, Iteration};

/// Something that `break`, `continue` and `return` have to reckon with.
#[derive(Clone, Copy)]
pub enum Enclosing {
    /// With the slot that `break` sets.
    Loop(usize),
    /// A loop that only `continue` may cut short, with a slot that is never set.
    Parallel(usize),
    /// What they cannot leave.
    Barrier(&'static str),
}

/// A range, as a counter that runs upwards and how the loop's variable follows from it.
pub struct Steps {
    pub bounds: [Value; 3],
    /// The variable is this plus the counter, or if `reversed`, this minus the counter.
    origin: Value,
    reversed: bool,
}

impl<'p> Lowering<'p> {
    pub(super) fn steps(&mut self, iteration: &'p Iteration) -> Lowered<Steps> {
        let range = &iteration.range;
        let ends = self
            .each(range.start.iter().chain(&range.end), |this, end| this.bound(end, "the end of a range"))?;
        let step = self.step(range)?;
        let (start, end, mut origin) = match range.inclusive {
            true => self.exclusive(ends[0], ends[1]),
            false => (ends[0], ends[1], self.builder.index(0)),
        };
        if iteration.reversed {
            let mut last = self.builder.arith_with(Arith::Add, end, -1);
            if self.builder.integer(step) != Some(1) {
                let span = self.arith(Arith::Sub, last, start);
                let [span, step] = [span, step].map(|value| self.builder.cast(value, Scalar::U64));
                let unused = self.arith(Arith::Rem, span, step);
                let unused = self.builder.cast(unused, Scalar::I64);
                last = self.arith(Arith::Sub, last, unused);
            }
            origin = [start, last].into_iter().fold(origin, |sum, term| self.arith(Arith::Add, sum, term));
        }
        Ok(Steps { bounds: [start, end, step], origin, reversed: iteration.reversed })
    }

    /// The start, end and origin of a counter for `first..=last`. If there may be nothing above `last`,
    /// the counter runs one below the variable.
    fn exclusive(&mut self, first: Value, last: Value) -> (Value, Value, Value) {
        let shift = if self.range(last).1 < i64::MAX.into() {
            self.builder.index(0)
        } else if self.range(first).0 > i64::MIN.into() {
            self.builder.index(1)
        } else {
            let has_room = self.builder.arith_with(Arith::Ne, first, i64::MIN);
            let shift = self.builder.cast(has_room, Scalar::I64);
            let (start, one) = (self.arith(Arith::Sub, first, shift), self.builder.index(1));
            let extra = self.arith(Arith::Sub, one, shift);
            return (start, self.arith(Arith::AddSat, last, extra), shift);
        };
        let end = self.builder.arith_with(Arith::Add, last, 1);
        (self.arith(Arith::Sub, first, shift), self.arith(Arith::Sub, end, shift), shift)
    }

    /// Runs `lower` with the variable of a range bound to its value at this counter.
    pub(super) fn with_loop_variable<T>(
        &mut self,
        iteration: &'p Iteration,
        steps: &Steps,
        counter: Value,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (name, value) = (
            &iteration.variable,
            self.arith(if steps.reversed { Arith::Sub } else { Arith::Add }, steps.origin, counter),
        );
        self.frame.bind(
            &name.text,
            Binding::Value(Tree::Leaf(Data::scalar(Numeric::I64, value)), Origin::Loop(name.span)),
        );
        self.counting(&name.text, steps.reversed, value, lower)
    }

    /// A `For`. Given the counter and the carried values, `body` gives the next ones, and whether to stop.
    pub(super) fn counted_loop(
        &mut self,
        bounds: [Value; 3],
        form: For,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> (Vec<Value>, Option<Value>),
    ) -> Vec<Value> {
        let types = self.builder.types(initial);
        let parameters = self.open_loop(1, &[&[Type::I64], &types[..]].concat());
        let low = self.range(bounds[0]).0;
        self.walk.ranges.insert(parameters[0], (low, low.max(self.range(bounds[1]).1 - 1)));
        let (mut next, stop) = body(self, parameters[0], &parameters[1..]);
        let stop = stop.filter(|&stop| self.builder.integer(stop) != Some(0));
        next.extend(stop);
        let region = self.close_loop(&next);
        let kind = Control::For(For { exits_early: stop.is_some(), ..form });
        let last = self.builder.push_with_regions(kind, &[&bounds, initial].concat(), &[region], &types);
        unless_unchanged(last, initial, &parameters[1..], &next)
    }

    pub(super) fn for_loop(&mut self, iteration: &'p Iteration, body: &'p Expr) -> Lowered<Val> {
        let steps = match self.steps(iteration) {
            Err(Stop::Reported) => {
                let bound = self.stand_in(Scalar::I64)?;
                Steps { bounds: [bound, self.opaque(Scalar::I64), bound], origin: bound, reversed: false }
            }
            steps => steps?,
        };
        let [start, end] = [0, 1].map(|end| self.builder.integer(steps.bounds[end]));
        if start.zip(end).is_some_and(|(start, end)| start >= end) {
            return Ok(Tree::UNIT);
        }
        let (changed, before) = (self.changed_slots(&[body]), self.walk.flow.slots.clone());
        let demand = if iteration.must_vectorize { Demand::MustVectorise } else { Demand::Inherited };
        let form =
            For { demand, threads: iteration.parallel.then_some(Ownership::Elements), ..For::default() };
        let enclosing = if iteration.parallel { Enclosing::Parallel } else { Enclosing::Loop };
        let last =
            self.counted_loop(steps.bounds, form, &self.slot_values(&changed), |this, counter, carried| {
                this.set_slots(&changed, carried);
                let stop = this.scoped(|this| {
                    this.with_loop_variable(iteration, &steps, counter, |this| {
                        this.loop_body(body, enclosing).0
                    })
                });
                if iteration.parallel {
                    this.refuse_outer_assignments(body, &changed, carried);
                }
                (this.slot_values(&changed), Some(stop))
            });
        let at_end = std::mem::take(&mut self.walk.flow.slots);
        self.after_loop(before, &at_end, &changed, &last);
        self.resume();
        Ok(Tree::UNIT)
    }

    /// Reports each variable that the `body` of a `parallel for` has left with another value than it `carried` in.
    fn refuse_outer_assignments(&mut self, body: &'p Expr, slots: &[usize], carried: &[Value]) {
        let start = self.builder.span;
        let keyword = Span { end: start.start + "parallel".len() as u32, ..start };
        let mut changed = slots.to_vec();
        changed.retain(|slot| {
            slots.binary_search(slot).is_ok_and(|k| carried[k] != self.walk.flow.slots[*slot])
        });
        for (target, own) in self.assigned(&[body]) {
            if !own.iter().any(|slot| changed.contains(slot)) {
                continue;
            }
            changed.retain(|slot| !own.contains(slot));
            let name = self.text(root(target).span);
            let message = format!(
                "the iterations of a `parallel for` must be independent, but they all assign to `{name}`"
            );
            let error = Diagnostic::new(message)
                .label(target.span, "each iteration may write it here")
                .label(keyword, format!("`{name}` is declared outside this loop"))
                .help("declare it inside the loop; for a total, give each iteration an element of an array, and take the `sum` of that");
            self.report(error);
        }
    }

    pub(super) fn while_loop(&mut self, condition: &'p Expr, body: &'p Expr) -> Lowered<Val> {
        let (mut changed, before) = (self.changed_slots(&[condition, body]), self.walk.flow.slots.clone());
        let may_stop = contains(body, |kind| matches!(kind, ExprKind::Break | ExprKind::Return(_)));
        let no = self.builder.boolean(false);
        let stopped = self.new_slot(no);
        let (kept, zero) = (changed.len(), self.builder.index(0));
        // Only the floating-point checks need to know the round.
        let round = self.new_slot(zero);
        changed.extend(
            may_stop.then_some(stopped).into_iter().chain(self.walk.watcher.is_on().then_some(round)),
        );
        let initial = self.slot_values(&changed);
        let types = self.builder.types(&initial);

        let carried = self.open_loop(1, &types);
        self.set_slots(&changed, &carried);
        let running = self.not(self.walk.flow.slots[stopped]);
        let barrier = Enclosing::Barrier("the condition of a `while`");
        let go_on = match self.counting("while", false, self.walk.flow.slots[round], |this| {
            this.enclosed(barrier, |this| this.short_circuit(true, running, condition, "a condition"))
        }) {
            Ok(go_on) => go_on,
            Err(Stop::Reported) => self.stand_in(Scalar::Bool).unwrap_or(no),
            Err(Stop::Diverged) => no,
        };
        let tested = self.slot_values(&changed);
        let (test, parameters) = self.next_loop_region(&[&[go_on], &tested[..]].concat(), &types);

        self.set_slots(&changed, &parameters);
        if go_on == no {
            self.skip(|this| {
                this.loop_body(body, Enclosing::Loop);
                Ok(Tree::UNIT)
            });
        }
        let done = self.walk.flow.slots[round];
        let (stop, breaks) = match go_on == no {
            true => (no, false),
            false => self.counting("while", false, done, |this| this.loop_body(body, Enclosing::Loop)),
        };
        self.walk.flow.slots[round] = self.builder.arith_with(Arith::Add, done, 1);
        self.walk.flow.slots[stopped] = stop;
        let next = self.slot_values(&changed);
        let region = self.close_loop(&next);
        let last = self.builder.push_with_regions(Control::While, &initial, &[test, region], &types);
        let at_end = std::mem::take(&mut self.walk.flow.slots);
        let last =
            if tested == carried { unless_unchanged(last, &initial, &parameters, &next) } else { last };
        let returns = self.after_loop(before, &at_end, &changed[..kept], &last);
        if go_on == running && !breaks {
            self.set_flag(LIVE, !returns);
            return Err(Stop::Diverged);
        }
        self.resume();
        Ok(Tree::UNIT)
    }

    /// Lowers one round of a loop, and gives whether it was the last and whether it has a `break`.
    fn loop_body(&mut self, body: &'p Expr, enclosing: fn(usize) -> Enclosing) -> (Value, bool) {
        let no = self.builder.boolean(false);
        let broken = self.new_slot(no);
        self.enclosed(enclosing(broken), |this| {
            let flags = this.exit_flags();
            flags.iter().for_each(|&flag| this.set_flag(flag, false));
            this.guarded(|this| this.unit(body)).ok();
            let stop =
                this.slot_values(&flags).into_iter().fold(no, |stop, flag| this.arith(Arith::Or, stop, flag));
            (stop, this.walk.flow.slots[broken] != no)
        })
    }

    /// Takes up the `last` values of the slots that a loop changed, and gives whether it may have run a
    /// `return`. `at_end` has all slots as they were at the end of its body.
    fn after_loop(
        &mut self,
        before: Vec<Value>,
        at_end: &[Value],
        changed: &[usize],
        last: &[Value],
    ) -> bool {
        self.walk.flow.slots = before;
        self.set_slots(changed, last);
        let Some(returned) = self.frame.returns.as_ref().map(|returns| returns.flag) else { return false };
        let may_return = changed.contains(&returned) && self.builder.integer(at_end[returned]) != Some(0);
        if !may_return {
            self.set_flag(returned, false);
        }
        self.walk.flow.slots[LIVE] = self.not(self.walk.flow.slots[returned]);
        may_return
    }

    /// The slots that tell how control has left: that of `return`, and that of `break` in the innermost loop.
    pub(super) fn exit_flags(&self) -> Vec<usize> {
        let broken = self.frame.enclosing.last().and_then(|&innermost| match innermost {
            Enclosing::Loop(broken) | Enclosing::Parallel(broken) => Some(broken),
            Enclosing::Barrier(_) => None,
        });
        self.frame.returns.iter().map(|returns| returns.flag).chain(broken).collect()
    }

    pub(super) fn enclosed<T>(&mut self, enclosing: Enclosing, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.enclosing.push(enclosing);
        let result = self.scoped(lower);
        self.frame.enclosing.pop();
        result
    }

    pub(super) fn leave_round(&mut self, is_break: bool) -> Stop {
        let (keyword, span) = (if is_break { "break" } else { "continue" }, self.builder.span);
        match self.frame.enclosing.last() {
            Some(Enclosing::Parallel(_)) if is_break => self.error(
                span,
                "`break` cannot leave a `parallel for`",
                "later iterations may have run already",
            ),
            Some(&(Enclosing::Loop(broken) | Enclosing::Parallel(broken))) => {
                self.set_flag(broken, is_break);
                self.set_flag(LIVE, false);
                Stop::Diverged
            }
            Some(Enclosing::Barrier(what)) => {
                self.error(span, format!("`{keyword}` cannot leave {what}"), "not allowed here")
            }
            None => self.report(
                Diagnostic::new(format!("`{keyword}` outside a loop")).label(span, "no loop encloses this"),
            ),
        }
    }

    /// The slots that running `code` may change.
    pub(super) fn changed_slots(&mut self, code: &[&'p Expr]) -> Vec<usize> {
        let mut slots: Vec<usize> = self.assigned(code).into_iter().flat_map(|(_, slots)| slots).collect();
        let returns = || code.iter().any(|expr| contains(expr, |kind| matches!(kind, ExprKind::Return(_))));
        if let Some(result) = self.frame.returns.as_ref().filter(|_| returns()) {
            slots.extend(result.place.iter().flat_map(Tree::leaves).flat_map(Cell::slots));
            slots.push(result.flag);
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// What `code` assigns to or passes as `mut`, in the order of the source, each with the slots of its variable.
    fn assigned(&mut self, code: &[&'p Expr]) -> Vec<(&'p Expr, Vec<usize>)> {
        let mut targets = Vec::new();
        let mut visit = |expr: &'p Expr| match &expr.kind {
            ExprKind::Assign(_, target, _) => targets.push(&**target),
            ExprKind::Call(call) => {
                let modes = self.parameter_modes(&call.callee);
                targets.extend(
                    call.arguments
                        .iter()
                        .zip(modes)
                        .filter(|(_, mode)| *mode != Mode::In)
                        .map(|(argument, _)| argument),
                );
            }
            _ => {}
        };
        code.iter().for_each(|expr| expr.walk(&mut visit));
        let mut assigned = Vec::new();
        while let Some(target) = targets.pop() {
            match &root(target).kind {
                ExprKind::Tuple(parts) => targets.extend(parts),
                ExprKind::Name(name) if let Some(Binding::Place(place)) = self.frame.get(name) => {
                    assigned.push((target, place.leaves().into_iter().flat_map(Cell::slots).collect()))
                }
                _ => {}
            }
        }
        assigned.reverse();
        assigned
    }
}

/// A loop's results, with the first value in place of any that each round passes on as it got it.
fn unless_unchanged(last: Vec<Value>, initial: &[Value], carried: &[Value], next: &[Value]) -> Vec<Value> {
    last.into_iter()
        .enumerate()
        .map(|(position, last)| if carried[position] == next[position] { initial[position] } else { last })
        .collect()
}

pub fn contains(expr: &Expr, wanted: impl Fn(&ExprKind) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| found |= wanted(&inner.kind));
    found
}
