//! Computes a shadow in higher precision beside each float, and tells the watches how far the two are apart.
//!
//! A shadow is held as an `f64` offset from its value, so zero means exact. It follows the branches of the real run.

mod routines;

use nc_dialects::{
    Arith, ArithShape, Control, Event, For, Function, Kind, Memory, Mode, Op, Region, RegionRole, Rewrite,
    Rewriter, Scalar, Space, Type, Value, View, rebuild,
};
use rustc_hash::FxHashMap;

use crate::watches::{Unwatched, for_all};
use routines::{Routines, Shadowed};

/// What the spaces of offsets add to those of their arrays.
const SPACES: u32 = 1 << 24;

pub fn add(kernel: &Function) -> Function {
    if !crate::checks_of(kernel).events.has(Event::Error) {
        return kernel.clone();
    }
    nc_rewrite::dce(&rebuild(kernel, &mut Shadow::default()))
}

#[derive(Default)]
struct Shadow {
    routines: Routines,
    /// Of the old values that may not be exact. For a comparison, whether it has flipped.
    offsets: FxHashMap<Value, Value>,
    /// For each old address and type of element, the address of its offsets.
    arrays: FxHashMap<(Value, Scalar), Value>,
    /// For each old view of those, the view of its offsets.
    views: FxHashMap<Value, Value>,
}

impl Rewrite for Shadow {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        match data.kind {
            Kind::Control(Control::Watch(_)) => return self.watch(rewriter, op),
            Kind::Control(Control::Reduce(combine)) => return self.total(rewriter, op, combine),
            Kind::Control(control) if !data.regions.is_empty() => return self.control(rewriter, op, control),
            _ => rewriter.copy(op, self),
        }
        let offset = match data.kind {
            Kind::Arith(arith) => self.arith(rewriter, op, arith),
            Kind::Memory(Memory::View(view)) => return self.view(rewriter, op, view),
            Kind::Memory(Memory::Load | Memory::Store) => self.access(rewriter, op),
            _ => None,
        };
        self.offsets.extend(offset.map(|offset| (data.results[0], offset)));
    }
}

impl Shadow {
    fn offset(&self, rewriter: &mut Rewriter, old: Value) -> Value {
        self.offsets.get(&old).copied().unwrap_or_else(|| rewriter.new.float(Scalar::F64, 0.0))
    }

    fn shadowed(&self, rewriter: &mut Rewriter, old: Value) -> Shadowed {
        Shadowed { value: rewriter.get(old), offset: self.offset(rewriter, old) }
    }

    fn arith(&mut self, rewriter: &mut Rewriter, op: Op, arith: Arith) -> Option<Value> {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let (from, to) = (old.ty(*data.operands.last()?).scalar, old.ty(data.results[0]).scalar);
        if arith == Arith::Select && to.is_float() {
            let [first, second] = [1, 2].map(|side| self.offset(rewriter, data.operands[side]));
            return Some(rewriter.new.select(rewriter.get(data.operands[0]), first, second));
        }
        let is_on_floats = if arith.shape() == ArithShape::Compare {
            from.is_float()
        } else {
            to.is_float() && !from.is_fixed()
        };
        (is_on_floats && Routines::has(arith)).then_some(())?;
        let operands: Vec<Shadowed> =
            data.operands.iter().map(|&operand| self.shadowed(rewriter, operand)).collect();
        let result = rewriter.get(data.results[0]);
        Some(self.routines.offset(&mut rewriter.new, arith, &operands, result))
    }

    fn watch(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let (mut operands, result) =
            (rewriter.get_all(&data.operands), self.shadowed(rewriter, data.operands[1]));
        operands[2] = match rewriter.old.ty(data.operands[1]).scalar {
            Scalar::Bool => result.offset,
            _ => self.routines.relative_error(&mut rewriter.new, result),
        };
        rewriter.new.statement(data.kind.clone(), &operands);
    }

    /// The real total keeps its order. A loop beside it computes the terms again, with their shadows and their watches.
    fn total(&mut self, rewriter: &mut Rewriter, op: Op, combine: Arith) {
        let data = &rewriter.old[op];
        rewriter.copy(op, &mut Unwatched);
        let (counts, terms) = (rewriter.get_all(&data.operands), &rewriter.old[data.regions[0]].yields);
        let start =
            [f64::from(combine == Arith::Mul), 0.0].map(|number| rewriter.new.float(Scalar::F64, number));
        let totals =
            for_all(rewriter, &counts, &start.repeat(terms.len()), &mut |rewriter, indices, so_far| {
                rewriter.inline(data.regions[0], indices, self);
                let join = |(&term, so_far): (&Value, &[Value])| {
                    let operands =
                        [Shadowed { value: so_far[0], offset: so_far[1] }, self.shadowed(rewriter, term)];
                    let wide = rewriter.new.cast(operands[1].value, Scalar::F64);
                    let outer = std::mem::take(&mut rewriter.new.model);
                    let value = rewriter.new.arith(combine, &[so_far[0], wide]);
                    rewriter.new.model = outer;
                    [value, self.routines.offset(&mut rewriter.new, combine, &operands, value)]
                };
                terms.iter().zip(so_far.chunks(2)).flat_map(join).collect()
            });
        for (&result, total) in data.results.iter().zip(totals.chunks(2)) {
            let (exact, real) = (Shadowed { value: total[0], offset: total[1] }, rewriter.get(result));
            self.offsets.insert(result, self.routines.offset(&mut rewriter.new, Arith::Cast, &[exact], real));
        }
    }

    /// Hands the offset of each float along too, after the other values.
    fn control(&mut self, rewriter: &mut Rewriter, op: Op, control: Control) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let floats = |values: &[Value]| -> Vec<Value> {
            values.iter().copied().filter(|&value| old.ty(value).scalar.is_float()).collect()
        };
        let with_offsets = |this: &Self, rewriter: &mut Rewriter, values: &[Value]| {
            let offsets: Vec<Value> =
                floats(values).into_iter().map(|float| this.offset(rewriter, float)).collect();
            [rewriter.get_all(values), offsets].concat()
        };
        let types = |values: &[Value]| {
            [old.types(values), vec![Type::from(Scalar::F64); floats(values).len()]].concat()
        };
        let operands = with_offsets(self, rewriter, &data.operands);
        let copy = |&region: &Region| {
            let role = if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
            let parameters = rewriter.new.open(role, &types(&old[region].parameters));
            let (own, offsets) = parameters.split_at(old[region].parameters.len());
            self.offsets.extend(floats(&old[region].parameters).into_iter().zip(offsets.iter().copied()));
            rewriter.inline(region, own, self);
            let mut yields = with_offsets(self, rewriter, &old[region].yields);
            if matches!(control, Control::For(For { exits_early: true, .. })) {
                yields[data.results.len()..].rotate_left(1);
            }
            rewriter.new.close(&yields)
        };
        let regions: Vec<Region> = data.regions.iter().map(copy).collect();
        let results = rewriter.new.push_with_regions(control, &operands, &regions, &types(&data.results));
        let (own, offsets) = results.split_at(data.results.len());
        rewriter.set_all(&data.results, own);
        self.offsets.extend(floats(&data.results).into_iter().zip(offsets.iter().copied()));
    }

    /// An array that may be written gets one of offsets, laid out as it is.
    fn view(&mut self, rewriter: &mut Rewriter, op: Op, view: View) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let (address, mut operands) = (data.operands[0], rewriter.get_all(&data.operands));
        let position = old[old.body].parameters.iter().position(|&parameter| parameter == address);
        let is_written = match position {
            Some(position) => old.signature.parameters[position].mode != Mode::In,
            None => old.operands_of(address, Memory::Alloc).is_some(),
        };
        if !is_written || !view.element.is_float() || view.space == Space::SHARED {
            return;
        }
        let offsets = View { element: Scalar::F64, space: Space(view.space.0 + SPACES) };
        let known = self.arrays.get(&(address, view.element)).copied();
        operands[0] = known.unwrap_or_else(|| {
            let (extents, strides) = operands[1..].split_at(operands.len() / 2);
            let builder = &mut rewriter.new;
            let axes: Vec<_> = extents
                .iter()
                .zip(strides)
                .map(|(&extent, &stride)| (extent, builder.arith_with(Arith::Mul, stride, 8)))
                .collect();
            let (lowest, bytes) = builder.spanned_bytes(&axes, 8);
            let scratch = builder.value(Memory::Alloc, &[bytes], Type::I64);
            builder.arith(Arith::Sub, &[scratch, lowest])
        });
        self.arrays.insert((address, view.element), operands[0]);
        let offsets = rewriter.new.value(Memory::View(offsets), &operands, Type::I64);
        self.views.insert(data.results[0], offsets);
        if known.is_none() && position.is_some() {
            for_all(rewriter, &operands[1..=operands.len() / 2], &[], &mut |rewriter, indices, _| {
                let zero = rewriter.new.float(Scalar::F64, 0.0);
                rewriter.new.store(zero, offsets, indices);
                Vec::new()
            });
        }
    }

    fn access(&mut self, rewriter: &mut Rewriter, op: Op) -> Option<Value> {
        let (old, (view, indices)) = (rewriter.old, rewriter.old.indexed_access(op)?);
        let (&offsets, indices) = (self.views.get(&view)?, rewriter.get_all(indices));
        if !old[op].results.is_empty() {
            return Some(rewriter.new.load(offsets, &indices));
        }
        let offset = self.offset(rewriter, old[op].operands[0]);
        rewriter.new.store(offset, offsets, &indices);
        None
    }
}
