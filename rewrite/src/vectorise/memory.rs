//! Widens loads and stores: groups into contiguous accesses and permutes, the rest into gathers and scatters.

use nc_analysis::Poly;
use nc_dialects::{
    ANY_LANE, Access, Arith, Builder, Kind, Memory, Op, Ownership, Scalar, Type, Value, Vector,
};

use super::accesses::{Group, Pattern};
use super::lanes::{Lanes, both};
use super::{element_address, offset_address};
use crate::emit::emit;

/// Where a group's lanes lie in the contiguous elements that cover them.
struct Layout {
    lanes: u32,
    stride: u32,
    descends: bool,
    /// The elements that the group touches in each lane, counting the gaps between its members.
    span: u32,
    /// The elements that are read or written. They end at the last member unless a mask holds back the rest.
    length: u32,
}

impl Layout {
    fn position(&self, lane: u32, member: u32) -> u32 {
        self.stride * if self.descends { self.lanes - 1 - lane } else { lane } + member
    }

    /// The mask of the positions that are not gaps.
    fn members(&self, builder: &mut Builder, group: &Group) -> Value {
        let filled: Vec<u64> =
            self.places().map(|(_, offset)| group.member_at(offset).is_some().into()).collect();
        builder.lanes(Scalar::Bool, filled)
    }

    /// The lane and the member's offset at each position.
    fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.length)
            .map(|position| (self.position(position / self.stride, 0) / self.stride, position % self.stride))
    }
}

impl Lanes<'_, '_, '_> {
    pub fn access(&mut self, op: Op) {
        let accesses = &self.body.accesses;
        let loads = !self.body.function[op].results.is_empty();
        match accesses.pattern(op).expect("only accesses are left") {
            Pattern::Grouped(group) => {
                let group = &accesses.groups[*group];
                if loads && group.members[0].0 == op {
                    self.load_group(group);
                } else if !loads && group.members[group.members.len() - 1].0 == op {
                    self.store_group(group);
                }
            }
            _ if loads && !self.body.is_widened(self.body.function[op].results[0]) => {}
            Pattern::Private { offset } => self.private(op, offset),
            Pattern::InRow { row, column } => {
                let (family, row) = &accesses.rows[*row];
                self.in_row(op, family, row, *column)
            }
            Pattern::Strided { offset, stride } => self.strided(op, offset, stride),
            Pattern::Indexed { .. }
                if accesses.record(op).is_some_and(|record| record.members.len() > 1)
                    && self.vectors.contains_key(&self.body.function[op].results[0]) => {}
            Pattern::Indexed { is_narrow: true } if let Some(entries) = self.look_up(op) => {
                self.vectors.insert(self.body.function[op].results[0], entries);
            }
            Pattern::Indexed { is_narrow } => {
                self.indexed(op, if *is_narrow { Scalar::I32 } else { Scalar::I64 })
            }
        }
    }

    fn load_group(&mut self, group: &Group) {
        let condition = self.condition.filter(|_| !self.is_safe_when_idle(group));
        let skips_gaps = group.has_gaps() && !group.family.is_dense;
        let layout = self.layout(group, skips_gaps || condition.is_some() || self.strip.count.is_some());
        let (address, access) = self.group_address(group);
        let mask = self.group_mask(&layout, condition);
        let members = skips_gaps.then(|| layout.members(self.as_mut(), group));
        let mask = both(self.as_mut(), mask, members);
        let operands: Vec<Value> = [address].into_iter().chain(mask).collect();
        let elements =
            self.as_mut().value(Memory::Read(access), &operands, group.family.element.by(layout.length));
        for &(op, offset) in &group.members {
            let member = (offset - group.lowest()) as u32;
            let vector = self
                .as_mut()
                .permute(&[elements], (0..layout.lanes).map(|lane| layout.position(lane, member)));
            self.vectors.insert(self.body.function[op].results[0], vector);
        }
    }

    fn store_group(&mut self, group: &Group) {
        let blends = self.should_blend(group);
        let has_gaps = group.has_gaps();
        let layout = self
            .layout(group, !blends && (has_gaps || self.condition.is_some() || self.strip.count.is_some()));
        let (address, access) = self.group_address(group);
        let members: Vec<Value> =
            group.members.iter().map(|&(op, _)| self.vector(self.body.function[op].operands[0])).collect();
        let source = |(lane, offset)| {
            group.member_at(offset).map_or(ANY_LANE, |member| member as u32 * layout.lanes + lane)
        };
        let mut elements = self.as_mut().permute(&members, layout.places().map(source));
        let mask = self.group_mask(&layout, self.condition);
        let builder = self.as_mut();
        let filled = has_gaps.then(|| layout.members(builder, group));
        let mut mask = both(builder, mask, filled);
        if let Some(written) = mask.take_if(|_| blends) {
            let kept = builder.value(Memory::Read(access), &[address], builder.ty(elements));
            elements = builder.select(written, elements, kept);
        }
        let operands: Vec<Value> = [elements, address].into_iter().chain(mask).collect();
        match &mut self.postponed {
            Some(writes) => writes.push((access, operands)),
            None => self.as_mut().statement(Memory::Write(access), &operands),
        }
    }

    /// Whether to write back the old values of idle lanes and gaps, which some targets do faster than
    /// they skip them. The kernel has its arrays to itself, so that is sound within their elements,
    /// unless another of its threads may write them.
    fn should_blend(&mut self, group: &Group) -> bool {
        let data = group.family.element.by(self.strip.lanes);
        let mask = data.of(Scalar::Bool);
        let access = Access { space: group.family.space, offset: 0 };
        let mut cost = |kind: Kind, operands: &[Type], result| {
            self.vectoriser.costs.of(&kind, operands, &[], result).throughput
        };
        let masked = cost(Memory::Write(access).into(), &[data, Type::I64, mask], None);
        let blended = cost(Memory::Read(access).into(), &[Type::I64], Some(data))
            + cost(Arith::Select.into(), &[mask, data, data], Some(data))
            + cost(Memory::Write(access).into(), &[data, Type::I64], None);
        let needed = if group.has_gaps() { Ownership::Rows } else { Ownership::Slices };
        blended < masked
            && self.vectoriser.facts.nesting().ownership(group.members[0].0) >= needed
            && (group.family.is_dense || !group.has_gaps())
            && self.strip.count.is_none()
            && (self.condition.is_none() || self.is_safe_when_idle(group))
    }

    fn is_safe_when_idle(&self, group: &Group) -> bool {
        group.members.iter().all(|&(op, _)| self.body.accesses.is_safe_when_idle(op))
    }

    fn layout(&self, group: &Group, is_masked: bool) -> Layout {
        let (lanes, stride, span) = (self.strip.lanes, group.stride.unsigned_abs() as u32, group.span());
        let length = (lanes - 1) * stride + if is_masked { stride } else { span };
        Layout { lanes, stride, descends: group.stride < 0, span, length }
    }

    /// The address of the lowest element of the lowest lane.
    fn group_address(&mut self, group: &Group) -> (Value, Access) {
        let family = &group.family;
        let lowest = group.lowest() + group.stride.min(0) * i64::from(self.strip.lanes - 1);
        let address = offset_address(self.rewriter, family.view, &(&family.offset + &Poly::constant(lowest)));
        (address, Access { space: family.space, offset: 0 })
    }

    /// The elements that belong to lanes at work, unless all of them do.
    fn group_mask(&mut self, layout: &Layout, condition: Option<Value>) -> Option<Value> {
        let leading = self.strip.count.filter(|_| !layout.descends).map(|count| {
            let builder = self.as_mut();
            let whole = builder.arith_with(Arith::Mul, count, layout.stride.into());
            let elements = builder.arith_with(Arith::Sub, whole, (layout.stride - layout.span).into());
            let elements = if layout.span < layout.stride {
                builder.arith_with(Arith::Min, elements, (layout.length - layout.stride + layout.span).into())
            } else {
                elements
            };
            builder.value(Vector::FirstLanes, &[elements], Scalar::Bool.by(layout.length))
        });
        let by_lane = if layout.descends { self.active_within(condition) } else { condition };
        let builder = self.as_mut();
        let spread = by_lane.map(|mask| {
            let spread = builder.permute(&[mask], layout.places().map(|(lane, _)| lane));
            let within: Vec<u64> = layout.places().map(|(_, offset)| (offset < layout.span).into()).collect();
            let within = builder.lanes(Scalar::Bool, within);
            builder.arith(Arith::And, &[spread, within])
        });
        both(builder, leading, spread)
    }

    pub(super) fn strided(&mut self, op: Op, offset: &Poly, stride: &Poly) {
        let (view, _) = self.body.function.indexed_access(op).expect("only accesses have a pattern");
        let address = offset_address(self.rewriter, view, offset);
        let reach = stride.as_constant().and_then(|stride| stride.checked_mul(self.strip.lanes.into()));
        let scalar =
            if reach.is_some_and(|reach| i32::try_from(reach).is_ok()) { Scalar::I32 } else { Scalar::I64 };
        let (zero, stride) = (self.as_mut().int(scalar, 0), emit(self.rewriter, stride));
        let lanes = self.progression(zero, 1);
        let distances = self.scaled(lanes, stride, scalar);
        self.gather_or_scatter(op, address, distances);
    }

    fn indexed(&mut self, op: Op, scalar: Scalar) {
        let function = self.body.function;
        let (view, indices) = function.indexed_access(op).expect("only accesses have a pattern");
        let (varying, uniform): (Vec<_>, Vec<_>) =
            indices.iter().copied().enumerate().partition(|&(_, index)| self.body.varies(index));
        let address = element_address(self.rewriter, view, uniform.into_iter());
        let mut distances = self.rewriter.new.int(scalar.by(self.strip.lanes), 0);
        for (axis, index) in varying {
            let indices =
                if scalar == Scalar::I64 { self.vector(index) } else { self.narrow_index(index, scalar) };
            let stride = self.rewriter.get(function.view(view).strides[axis]);
            let along_axis = self.scaled(indices, stride, scalar);
            distances = self.as_mut().arith(Arith::Add, &[distances, along_axis]);
        }
        match self.body.accesses.record(op) {
            Some(record) => self.load_record(record, op, address, distances),
            None => self.gather_or_scatter(op, address, distances),
        }
    }

    /// Each lane of `indices` times the scalar `stride`, computed in `scalar`.
    fn scaled(&mut self, indices: Value, stride: Value, scalar: Scalar) -> Value {
        let builder = &mut self.rewriter.new;
        let [indices, stride] = [indices, stride].map(|value| builder.cast(value, scalar));
        let stride = builder.splat(stride, self.strip.lanes);
        builder.arith(Arith::Mul, &[indices, stride])
    }

    fn gather_or_scatter(&mut self, op: Op, address: Value, distances: Value) {
        let function = self.body.function;
        let access = Access { space: function.space(op).expect("an access has a space"), offset: 0 };
        let operands: Vec<Value> = [address, distances].into_iter().chain(self.active()).collect();
        if let Some(&result) = function[op].results.first() {
            let ty = function.ty(result).scalar.by(self.strip.lanes);
            let gathered = self.as_mut().value(Memory::Gather(access), &operands, ty);
            self.vectors.insert(result, gathered);
        } else {
            let elements = self.vector(function[op].operands[0]);
            self.as_mut().statement(Memory::Scatter(access), &[&[elements], &operands[..]].concat());
        }
    }
}
