//! Helpers for the passes that change `Watch` ops.

use std::sync::Arc;

use nc_dialects::{
    Arith, Builder, Control, Function, Op, Rewrite, Rewriter, Site, Type, Value, Vector, Watch, WatchParts,
    Watching, rebuild,
};
use rustc_hash::FxHashMap;

/// Sites, each once.
#[derive(Default)]
pub struct Sites {
    pub all: Vec<Site>,
    numbers: FxHashMap<Site, u32>,
}

impl Sites {
    pub fn number(&mut self, site: &Site) -> u32 {
        self.numbers.get(site).copied().unwrap_or_else(|| {
            self.numbers.insert(site.clone(), self.all.len() as u32);
            self.all.push(site.clone());
            self.all.len() as u32 - 1
        })
    }

    /// Gives them to a function whose watches have been numbered here.
    pub fn give(self, mut function: Function, checks: nc_dialects::Checks) -> Function {
        function.watching = Some(Arc::new(Watching { checks, sites: self.all }));
        function
    }
}

/// Replaces each `Watch` with the one that `change` gives, whose operands are old values, or with nothing.
pub fn edit(
    function: &Function,
    change: impl FnMut(&mut Rewriter, Op, WatchParts) -> Option<(Watch, Vec<Value>)>,
) -> Function {
    struct Edit<F>(F);

    impl<F: FnMut(&mut Rewriter, Op, WatchParts) -> Option<(Watch, Vec<Value>)>> Rewrite for Edit<F> {
        fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
            let Some(parts) = rewriter.old.watch(&rewriter.old[op]) else { return rewriter.copy(op, self) };
            if let Some((watch, operands)) = self.0(rewriter, op, parts) {
                let operands = rewriter.get_all(&operands);
                rewriter.new.statement(Control::Watch(watch), &operands);
            }
        }
    }

    rebuild(function, &mut Edit(change))
}

/// Copies every op but the watches.
pub struct Unwatched;

impl Rewrite for Unwatched {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !rewriter.old[op].kind.is_watch() {
            rewriter.copy(op, self);
        }
    }
}

/// The bits of a float without its sign, as a signed integer. They rise with its size, and NaN has the highest.
pub fn magnitude(builder: &mut Builder, float: Value) -> Value {
    let scalar = builder.ty(float).scalar;
    let bits = builder.bitcast(float, scalar.signed());
    builder.arith_with(Arith::And, bits, (scalar.sign_bit() - 1) as i64)
}

pub fn any(builder: &mut Builder, lanes: Value) -> Value {
    if builder.ty(lanes).is_vector() { builder.value(Vector::Any, &[lanes], Type::BOOL) } else { lanes }
}

/// Emits code that runs if a condition holds, which it seldom does.
pub fn rarely<Holder: AsMut<Builder>>(holder: &mut Holder, condition: Value, emit: impl FnMut(&mut Holder)) {
    let condition = holder.as_mut().arith(Arith::Rarely, &[condition]);
    Builder::only_if(holder, condition, emit);
}

type Step<'s> = &'s mut dyn FnMut(&mut Rewriter, &[Value], &[Value]) -> Vec<Value>;

/// Loops over all indices below these counts, in row-major order. `step` gets them and the carried values.
pub fn for_all(rewriter: &mut Rewriter, counts: &[Value], initial: &[Value], step: Step) -> Vec<Value> {
    fn nest(
        rewriter: &mut Rewriter,
        counts: &[Value],
        outer: &[Value],
        initial: &[Value],
        step: Step,
    ) -> Vec<Value> {
        let Some(&count) = counts.get(outer.len()) else { return step(rewriter, outer, initial) };
        let bounds = [rewriter.new.index(0), count, rewriter.new.index(1)];
        Builder::for_loop_in(rewriter, bounds, initial, |rewriter, index, carried| {
            nest(rewriter, counts, &[outer, &[index]].concat(), carried, step)
        })
    }
    nest(rewriter, counts, &[], initial, step)
}
