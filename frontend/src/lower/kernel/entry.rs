//! The checks that a kernel makes on entry.

use nc_dialects::{Arith, MAX_EXTENT, Mode, Status, Value};

use super::{LONGEST_EXTENT, Port};
use crate::ast::{self, ExprKind, Routine};
use crate::lower::scope::Binding;
use crate::lower::value::Tree;
use crate::lower::{Lowered, Lowering};

impl<'p> Lowering<'p> {
    /// Makes the checks on entry, and reads the scalars that go by pointer.
    pub(super) fn enter(&mut self, kernel: &'p Routine, ports: &[Port<'p>]) {
        ports.iter().filter(|port| port.is_size).for_each(|size| self.check_size(size, ports));
        let mut arrays = Vec::new();
        for (position, port) in ports.iter().enumerate().filter(|(_, port)| !port.by_value()) {
            self.at(port.span, |this| {
                port.shape().iter().for_each(|&extent| this.require_no_overflow(extent, LONGEST_EXTENT));
                let block = this.as_block(&port.ty);
                let bytes = this.checked_bytes(&block, Status::ARGUMENT)?;
                let points_somewhere = this.builder.arith_with(Arith::Ne, port.value, 0);
                let is_empty = this.builder.arith_with(Arith::Eq, bytes, 0);
                let is_valid = this.builder.arith(Arith::Or, &[points_somewhere, is_empty]);
                this.builder.check(is_valid, Status::ARGUMENT);
                arrays.extend(
                    port.has_array().then(|| {
                        (position, port, this.footprint(port.value, &port.ty, &port.strides, bytes))
                    }),
                );
                port.source
                    .filter(|_| !port.is_array())
                    .map_or(Ok(()), |source| this.read_pointee(source, port))
            })
            .ok();
        }
        if self.demand_scalar_contract(kernel, ports).is_ok() {
            self.require_contract(kernel).ok();
        }
        let inputs = arrays.iter().filter(|(_, port, _)| port.mode() == Mode::In).count();
        let pairs = |count: usize| count * count.saturating_sub(1) / 2;
        if self.within(&crate::limits::ARRAY_PAIRS, pairs(arrays.len()) - pairs(inputs)).is_err() {
            return;
        }
        for (count, (position, port, footprint)) in arrays.iter().enumerate() {
            if port.mode() != Mode::In && footprint.is_strided {
                self.require_distinct_elements(footprint);
            }
            for (other_position, other, other_footprint) in &arrays[..count] {
                if port.mode() != Mode::In || other.mode() != Mode::In {
                    let may_coincide =
                        port.may_be == Some(*other_position) || other.may_be == Some(*position);
                    self.require_apart([footprint, other_footprint], may_coincide);
                }
            }
        }
    }

    fn read_pointee(&mut self, source: &'p ast::Parameter, port: &Port) -> Lowered<()> {
        let value = self.pointee_value(port.value, &port.ty)?;
        if source.mode == Mode::In {
            self.bind_value(source, value);
        } else {
            let place = value.try_map(&mut |data| self.cell_for(data))?;
            self.frame.bind(&source.name.text, Binding::Place(place));
        }
        Ok(())
    }

    /// Checks a size with one comparison, against the tightest limit that the shapes put on it.
    fn check_size(&mut self, size: &Port, ports: &[Port]) {
        let limit = |port: &Port| {
            let block = self.as_block(&port.ty);
            let (variable, most) = self.variable_extents(&block);
            let is_used = variable
                .iter()
                .any(|&extent| self.depends_on(extent, size.value, LONGEST_EXTENT.ilog2() * 2));
            is_used.then_some(if variable == [size.value] { most } else { MAX_EXTENT })
        };
        match ports.iter().filter_map(limit).min() {
            Some(most) => self.limit(size.value, most, Status::ARGUMENT),
            None => self.require_not_negative(size.value),
        }
    }

    fn depends_on(&self, value: Value, on: Value, horizon: u32) -> bool {
        let operands =
            self.builder.arith_of(value).filter(|_| horizon > 0).map_or(&[][..], |(_, operands)| operands);
        value == on || operands.iter().any(|&operand| self.depends_on(operand, on, horizon - 1))
    }

    /// The arrays cannot be read before the checks on entry, so `where` and `in` may only take their `len`.
    pub(super) fn demand_scalar_contract(&mut self, kernel: &'p Routine, ports: &[Port]) -> Lowered<()> {
        let is_array = |name: &str| {
            ports
                .iter()
                .any(|port| port.has_array() && port.source.is_some_and(|source| source.name.text == name))
        };
        let is_scalar_field = |owner: &str, field: &str| {
            let port = ports.iter().find(|port| port.source.is_some_and(|source| source.name.text == owner));
            matches!(port.map(|port| &port.ty), Some(Tree::Struct(layout, fields))
                if layout.position(field).is_none_or(|position| fields[position].shape.is_empty()))
        };
        let (mut measured, mut read) = (Vec::new(), Vec::new());
        let mut visit = |expr: &'p ast::Expr| match &expr.kind {
            ExprKind::Call(call) if call.callee.text == "len" => {
                measured.extend(call.arguments.iter().map(|argument| argument.span))
            }
            ExprKind::Field(owner, field)
                if measured.contains(&expr.span)
                    || matches!(&owner.kind, ExprKind::Name(name) if is_scalar_field(name, &field.text)) =>
            {
                measured.push(owner.span)
            }
            ExprKind::Name(name) if is_array(name) && !measured.contains(&expr.span) => read.push(expr.span),
            _ => {}
        };
        kernel.conditions.iter().for_each(|condition| condition.walk(&mut visit));
        kernel
            .parameters
            .iter()
            .filter_map(|parameter| parameter.range.as_ref())
            .for_each(|range| range.walk(&mut visit));
        self.each(read, |this, span| {
            Err::<(), _>(this.error(span, "`where` and `in` can use only scalar parameters", "an array"))
        })
        .map(drop)
    }
}
