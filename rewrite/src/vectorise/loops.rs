//! Widens the loops and the scratch inside a loop that runs in lanes.
//!
//! A loop that all lanes run equally often carries vectors. Any other goes on while some lane is in it, under
//! the mask of those that are. Each lane has scratch of its own, interleaved with that of its neighbours.

use nc_analysis::Poly;
use nc_dialects::{
    Access, Arith, Builder, Control, Function, Kind, Memory, Op, RegionRole, Scalar, Type, Value, Vector,
    partial_sums,
};
use rustc_hash::FxHashSet;

use super::body::Body;
use super::lanes::{Lanes, both};
use super::offset_address;
use super::ordered::seed;

/// Whether all lanes that enter a loop leave it together.
pub fn is_lock_step(function: &Function, op: Op, varying: &FxHashSet<Value>) -> bool {
    let bounds = match function[op].kind {
        Kind::Control(Control::For(form)) if !form.exits_early => &function[op].operands[..3],
        Kind::Control(Control::Reduce(_)) => &function[op].operands[..],
        _ => return false,
    };
    !bounds.iter().any(|bound| varying.contains(bound))
}

/// Whether an op is no `Reduce`, or one over one axis that is as long in all lanes.
pub fn can_sum_in_lanes(body: &Body, op: Op) -> bool {
    let data = &body.function[op];
    !matches!(data.kind, Kind::Control(Control::Reduce(_)))
        || data.operands.len() == 1 && body.is_lock_step(op) && !data.model.is_strict() && {
            let types = body.function.types(&data.results);
            types.iter().all(|&ty| ty == types[0])
        }
}

impl Lanes<'_, '_, '_> {
    pub(super) fn inner_loop(&mut self, op: Op) {
        let results = match self.body.function[op].kind {
            Kind::Control(Control::Reduce(combine)) => {
                let zero = self.as_mut().index(0);
                self.partial_sums(op, combine, zero, 1)
            }
            _ if self.body.is_lock_step(op) => self.lock_step(op),
            Kind::Control(Control::For(form)) => self.masked_for(op, form.exits_early),
            _ => self.masked_while(op),
        };
        self.bind(&self.body.function[op].results, &results);
    }

    /// Each value as a vector if it varies, and as a scalar if not.
    fn values(&mut self, values: &[Value], like: &[Value]) -> Vec<Value> {
        let value = |(&value, &like)| {
            if self.body.varies(like) { self.vector(value) } else { self.rewriter.get(value) }
        };
        values.iter().zip(like).map(value).collect()
    }

    fn bind(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            if self.body.varies(old) {
                self.vectors.insert(old, new);
            } else {
                self.rewriter.set(old, new);
            }
        }
    }

    fn lock_step(&mut self, op: Op) -> Vec<Value> {
        let data = &self.body.function[op];
        let region = &self.body.function[data.regions[0]];
        let bounds = [0, 1, 2].map(|position| self.rewriter.get(data.operands[position]));
        let initial = self.values(&data.operands[3..], &data.results);
        Builder::for_loop_in(self, bounds, &initial, |lanes, index, carried| {
            lanes.bind(&region.parameters, &[&[index], carried].concat());
            lanes.ops(&region.ops);
            lanes.rewriter.locate(op);
            lanes.values(&region.yields, &data.results)
        })
    }

    /// Joins the terms of a `Reduce` whose indices are `first` modulo `modulus`, in their fixed order. The last
    /// halving joins the even partial results with the odd ones, so each level of loops takes one more bit.
    fn partial_sums(&mut self, op: Op, combine: Arith, first: Value, modulus: u32) -> Vec<Value> {
        let function = self.body.function;
        let (data, region) = (&function[op], &function[function[op].regions[0]]);
        let (count, ty) = (self.rewriter.get(data.operands[0]), function.ty(data.results[0]));
        let is_partial = modulus as usize == partial_sums(ty.scalar);
        self.rewriter.locate(op);
        let (builder, lanes) = (&mut self.rewriter.new, self.strip.lanes);
        let seed = seed(builder, combine, ty, &[count][..usize::from(modulus == 1)]);
        let widen =
            |&result: &Value| if self.body.varies(result) { builder.splat(seed, lanes) } else { seed };
        let seeds: Vec<Value> = data.results.iter().map(widen).collect();
        let past_two = builder.arith_with(Arith::Add, first, 2 * i64::from(modulus));
        let end = if is_partial { count } else { builder.arith(Arith::Min, &[past_two, count]) };
        let bounds = [first, end, builder.index(modulus.into())];
        Builder::for_loop_in(self, bounds, &seeds, |lanes, index, carried| {
            let terms = if is_partial {
                lanes.bind(&region.parameters, &[index]);
                lanes.ops(&region.ops);
                lanes.values(&region.yields, &data.results)
            } else {
                lanes.partial_sums(op, combine, index, 2 * modulus)
            };
            lanes.rewriter.locate(op);
            carried
                .iter()
                .zip(terms)
                .map(|(&sum, term)| lanes.as_mut().arith(combine, &[sum, term]))
                .collect()
        })
    }

    /// Carries the mask, the index and then the loop's own values.
    fn masked_for(&mut self, op: Op, exits_early: bool) -> Vec<Value> {
        let data = &self.body.function[op];
        let region = &self.body.function[data.regions[0]];
        let (index, outer) = (&region.parameters[..1], self.condition);
        let [start, step] = [0, 2].map(|position| self.values(&data.operands[position..], index)[0]);
        let is_below_end = |lanes: &mut Self, index: Value| {
            let is_uniform = !lanes.as_mut().ty(index).is_vector();
            if is_uniform && !lanes.body.varies(data.operands[1]) {
                let operands = [index, lanes.rewriter.get(data.operands[1])];
                let is_below = lanes.as_mut().arith(Arith::Lt, &operands);
                return lanes.rewriter.new.splat(is_below, lanes.strip.lanes);
            }
            let index = if is_uniform { lanes.rewriter.new.splat(index, lanes.strip.lanes) } else { index };
            let operands = [index, lanes.vector(data.operands[1])];
            lanes.as_mut().arith(Arith::Lt, &operands)
        };
        let (enters, active) = (is_below_end(self, start), self.active());
        let mut initial = vec![both(self.as_mut(), active, Some(enters)).unwrap_or(enters), start];
        initial.extend(self.values(&data.operands[3..], &data.results));
        let any =
            |builder: &mut Builder, carried: &[Value]| builder.value(Vector::Any, &carried[..1], Type::BOOL);
        let results = Builder::while_loop_in(self, &initial, any, |lanes, carried| {
            lanes.condition = Some(carried[0]);
            lanes.bind(&region.parameters, &carried[1..]);
            lanes.ops(&region.ops);
            lanes.rewriter.locate(op);
            let next = lanes.as_mut().arith(Arith::Add, &[carried[1], step]);
            let operands = [carried[0], is_below_end(lanes, next)];
            let mut goes_on = lanes.as_mut().arith(Arith::And, &operands);
            if let (true, Some(&stops)) = (exits_early, region.yields.last()) {
                let stops = lanes.vector(stops);
                let stays = lanes.as_mut().arith(Arith::Not, &[stops]);
                goes_on = lanes.as_mut().arith(Arith::And, &[goes_on, stays]);
            }
            [vec![goes_on, next], lanes.updated(op, carried[0], &region.yields, &carried[2..])].concat()
        });
        self.condition = outer;
        results[2..].to_vec()
    }

    /// Carries the mask and then the loop's own values.
    fn masked_while(&mut self, op: Op) -> Vec<Value> {
        let (function, outer) = (self.body.function, self.condition);
        let data = &function[op];
        let [test, body] = [0, 1].map(|position| &function[data.regions[position]]);
        let mask = Scalar::Bool.by(self.strip.lanes);
        let mut initial = vec![self.active().unwrap_or_else(|| self.as_mut().int(mask, 1))];
        initial.extend(self.values(&data.operands, &data.results));
        let types = self.as_mut().types(&initial);
        let regions = [test, body].map(|region| {
            let carried = self.as_mut().open(RegionRole::Loop, &types);
            self.condition = Some(carried[0]);
            self.bind(&region.parameters, &carried[1..]);
            self.ops(&region.ops);
            self.rewriter.locate(op);
            let (tested, handed) = region.yields.split_at(region.yields.len() - data.results.len());
            let mut yields = vec![carried[0]];
            if let &[holds] = tested {
                let goes_on = self.where_holds(carried[0], holds);
                yields = vec![self.as_mut().value(Vector::Any, &[goes_on], Type::BOOL), goes_on];
            }
            yields.extend(self.updated(op, carried[0], handed, &carried[1..]));
            self.as_mut().close(&yields)
        });
        self.condition = outer;
        self.as_mut().push_with_regions(Control::While, &initial, &regions, &types)[1..].to_vec()
    }

    /// The lanes of a mask in which an old condition holds. Part by part, each comparison can take the mask so far.
    fn where_holds(&mut self, mask: Value, condition: Value) -> Value {
        if let Some(&[first, second]) = self.body.function.operands_of(condition, Arith::And)
            && self.body.varies(condition)
        {
            let mask = self.where_holds(mask, first);
            return self.where_holds(mask, second);
        }
        let operands = [mask, self.vector(condition)];
        self.as_mut().arith(Arith::And, &operands)
    }

    /// The `next` values in the active lanes. The others keep those that are needed after the loop.
    fn updated(&mut self, op: Op, active: Value, next: &[Value], carried: &[Value]) -> Vec<Value> {
        let results = &self.body.function[op].results;
        let update = |((&next, &kept), &result): ((&Value, &Value), &Value)| {
            let next = self.vector(next);
            if self.vectoriser.uses[result] == 0 { next } else { self.as_mut().select(active, next, kept) }
        };
        next.iter().zip(carried).zip(results).map(update).collect()
    }

    /// An `Alloc` of the loop's own, or a `View` of one.
    pub(super) fn scratch(&mut self, op: Op) {
        let data = &self.body.function[op];
        let mut address = self.rewriter.get(data.operands[0]);
        if data.kind == Memory::Alloc.into() {
            let bytes = self.rewriter.new.arith_with(Arith::Mul, address, self.strip.lanes.into());
            address = self.as_mut().value(Memory::Alloc, &[bytes], Type::I64);
        }
        self.rewriter.set(data.results[0], address);
    }

    /// A load or a store of each lane's scratch, at the same offset in all.
    pub(super) fn private(&mut self, op: Op, offset: &Poly) {
        let (function, lanes) = (self.body.function, self.strip.lanes);
        let (view, _) = function.indexed_access(op).expect("only accesses have a pattern");
        let offset = offset.scaled(lanes).expect("the offset has small factors");
        let address = offset_address(self.rewriter, view, &offset);
        let access = Access { space: function.view(view).space, offset: 0 };
        if let Some(&result) = function[op].results.first() {
            let vector =
                self.as_mut().value(Memory::Read(access), &[address], function.ty(result).scalar.by(lanes));
            self.vectors.insert(result, vector);
        } else {
            let vector = self.vector(function[op].operands[0]);
            let operands: Vec<Value> = [vector, address].into_iter().chain(self.condition).collect();
            self.as_mut().statement(Memory::Write(access), &operands);
        }
    }
}
