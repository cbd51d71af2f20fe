//! Replaces each run of watches with a quick test, and a rare branch that hands their values to the runtime.

mod filter;
mod plan;
mod runs;
mod screen;

use std::collections::BTreeSet;

use nc_dialects::{
    Access, Arith, Builder, Control, Function, Kind, Memory, Op, RegionRole, Rewrite, Rewriter, Scalar,
    Space, Support, Target, Type, Value, WatchParts, rebuild,
};

pub use plan::Slot;

use rustc_hash::FxHashMap;

use crate::rule::Rule;
use crate::watches::{any, rarely};
use filter::Filter;
use plan::Plan;
use runs::{Run, Runs};
use screen::Screen;

const SIGTRAP: i64 = 5;

const BUFFER: Access = Access { space: Space::SPILL, offset: 0 };

pub fn expand(function: &Function, target: &Target) -> Function {
    if !function.ops_in(&[function.body]).any(|op| function[op].kind.is_watch()) {
        return function.clone();
    }
    let function = &mut function.clone();
    let runs = runs::find(function);
    let buffer_bytes = runs.values().map(|run| Plan::new(function, &run.watches).bytes).max().unwrap_or(0);
    let mut pass = Expand {
        runs,
        register_bytes: target.vector_bytes,
        screens: Vec::new(),
        buffer_bytes,
        buffer: None,
        ticket: None,
    };
    nc_rewrite::dce(&rebuild(function, &mut pass))
}

struct Expand {
    runs: Runs,
    register_bytes: u32,
    /// Those of the present stretch of code.
    screens: Vec<Screen>,
    buffer_bytes: u32,
    /// Where values are handed over. Each thread has its own.
    buffer: Option<Value>,
    /// The address of the number of this call, which is zero until its first event.
    ticket: Option<Value>,
}

impl Rewrite for Expand {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (data, builder) = (&rewriter.old[op], &mut rewriter.new);
        if self.ticket.is_none() {
            let (ticket, zero) = (builder.value(Memory::Stack(8), &[], Type::I64), builder.index(0));
            builder.statement(Memory::Write(BUFFER), &[zero, ticket]);
            (self.ticket, self.buffer) =
                (Some(ticket), Some(builder.value(Memory::Stack(self.buffer_bytes), &[], Type::I64)));
        }
        match data.kind {
            Kind::Control(Control::Watch(_)) => {
                self.runs.remove(&op).iter().for_each(|run| self.run(rewriter, run))
            }
            Kind::Control(Control::Parallel(_)) => {
                let parameters = builder.open(RegionRole::Loop, &[Type::I64; 2]);
                let outer =
                    self.buffer.replace(builder.value(Memory::Stack(self.buffer_bytes), &[], Type::I64));
                rewriter.inline(data.regions[0], &parameters, self);
                self.buffer = outer;
                let (region, operands) = (rewriter.new.close(&[]), rewriter.get_all(&data.operands));
                rewriter.new.push_with_regions(data.kind.clone(), &operands, &[region], &[]);
            }
            _ => rewriter.copy(op, self),
        }
    }
}

impl Expand {
    fn run(&mut self, rewriter: &mut Rewriter, run: &Run) {
        let old = rewriter.old;
        rewriter.locate(run.watches[0]);
        rewriter.new.model = Default::default();
        if run.is_first {
            self.screens.clear();
        }
        let mut values: Vec<Vec<Value>> =
            run.watches.iter().map(|&op| rewriter.get_all(&old[op].operands)).collect();
        let is_suspect = self.screen(&mut rewriter.new, &with_values(old, &run.watches, &values));
        rarely(rewriter, is_suspect, |rewriter| {
            // Nothing that this needs is then kept from the first test, or moved out of the loop.
            let (builder, mut pinned) = (&mut rewriter.new, FxHashMap::default());
            for value in values.iter_mut().flatten() {
                if builder.ty(*value).scalar.is_float() && builder.constant(*value).is_none() {
                    *value = *pinned.entry(*value).or_insert_with(|| builder.pin(*value));
                }
            }
            let suspects = Filter::suspects(builder, &with_values(old, &run.watches, &values));
            let is_suspect = any(builder, suspects);
            rarely(rewriter, is_suspect, |rewriter| self.hand_over(rewriter, &run.watches, suspects));
        });
    }

    /// Whether some lane fails the first test.
    fn screen(&mut self, builder: &mut Builder, watches: &[(WatchParts, Rule)]) -> Value {
        let (screened, others): (Vec<_>, Vec<_>) =
            watches.iter().partition(|&&(parts, rule)| Screen::suits(parts, rule));
        let mut used = BTreeSet::new();
        for (parts, rule) in screened {
            let ty = builder.ty(parts.result);
            let found =
                self.screens.iter().position(|screen| (screen.active, screen.ty) == (parts.active, ty));
            let position = found.unwrap_or_else(|| {
                self.screens.push(Screen::new(builder, parts.active, ty, rule, self.register_bytes));
                self.screens.len() - 1
            });
            self.screens[position].add(builder, parts, rule);
            used.insert(position);
        }
        let mut suspects: Vec<Value> =
            used.into_iter().map(|position| self.screens[position].suspects(builder)).collect();
        suspects.extend((!others.is_empty()).then(|| Filter::suspects(builder, &others)));
        suspects.into_iter().fold(builder.boolean(false), |so_far, suspects| {
            let some = any(builder, suspects);
            builder.arith(Arith::Or, &[so_far, some])
        })
    }

    fn hand_over(&self, rewriter: &mut Rewriter, run: &[Op], suspects: Value) {
        let (old, plan) = (rewriter.old, Plan::new(rewriter.old, run));
        let (buffer, ticket) = self.buffer.zip(self.ticket).expect("they come before the first op");
        let stored: Vec<_> =
            plan.stored.iter().map(|&(value, offset)| (rewriter.get(value), offset)).collect();
        let builder = &mut rewriter.new;
        for (value, offset) in [(suspects, 0)].into_iter().chain(stored) {
            let words = as_words(builder, value);
            builder.statement(Memory::Write(Access { offset: offset as i32, ..BUFFER }), &[words, buffer]);
        }
        let lanes = builder.ty(suspects).lanes;
        let [entries, words, lanes] = [plan.entries.len() as i64, (plan.bytes / 4).into(), lanes.into()]
            .map(|count| builder.index(count));
        let table = builder.value(
            Memory::Table(plan.entries.iter().flat_map(|entry| entry.to_le_bytes()).collect()),
            &[],
            Type::I64,
        );
        let record = builder.value(Memory::Support(Support::Record), &[], Type::I64);
        let trapped =
            builder.value(Memory::Invoke, &[record, entries, table, words, buffer, lanes, ticket], Type::I32);
        if crate::checks_of(old).traps {
            trap(rewriter, run, trapped);
        }
    }
}

/// The watches, with these in place of their operands.
fn with_values<'v>(old: &'v Function, run: &[Op], values: &'v [Vec<Value>]) -> Vec<(WatchParts<'v>, Rule)> {
    let watch = |(&op, values): (&Op, &'v Vec<Value>)| {
        let parts = old.watch(&old[op]).expect("it is a watch");
        let ([active, result, error], operands) =
            ([0, 1, 2].map(|at| values[at]), &values[3 + parts.counters.len()..]);
        (WatchParts { active, result, error, operands, ..parts }, crate::rule_of(old, parts.site))
    };
    run.iter().zip(values).map(watch).collect()
}

/// A value in lanes of four or eight bytes.
fn as_words(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.ty(value);
    if ty.scalar == Scalar::Bool {
        let [one, zero] = [1, 0].map(|bit| builder.int(ty.of(Scalar::U32), bit));
        builder.select(value, one, zero)
    } else if ty.scalar.is_half() {
        let bits = builder.bitcast(value, Scalar::U16);
        builder.cast(bits, Scalar::U32)
    } else {
        value
    }
}

/// Raises the signal at the line of the watch that the runtime has named, counting from 1.
fn trap(rewriter: &mut Rewriter, run: &[Op], trapped: Value) {
    for (&watch, position) in run.iter().zip(1..) {
        rewriter.locate(watch);
        let is_here = rewriter.new.arith_with(Arith::Eq, trapped, position);
        Builder::only_if(&mut rewriter.new, is_here, |builder| {
            let signal = builder.index(SIGTRAP);
            builder.statement(Memory::Call("raise"), &[signal]);
        });
    }
}
