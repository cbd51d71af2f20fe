//! Matches the arithmetic of an address to `base + index * scale + offset`.

use nc_dialects::machine::{Address, Base, Touch};
use nc_dialects::{Arith, Kind, Memory, Value};

use super::{Node, Selector};
use crate::isa::Isa;

/// Offsets stay this far from the ends of an `i32`, which leaves room to add a place in the frame.
const LARGEST_OFFSET: i64 = 1 << 30;

/// How many additions of constants to look through. The builder leaves no chains of them.
const LONGEST_CHAIN: usize = 4;

impl<I: Isa> Selector<'_, I> {
    /// The memory operand of a read or a write, given its address.
    pub fn place(&mut self, node: &Node, value: Value, touch: Touch) -> Address {
        let (access, registers) = match *node.kind {
            Kind::Memory(Memory::Read(access) | Memory::Write(access)) => (access, 1),
            Kind::Memory(Memory::ReadField(access, field)) => (access, field.count),
            Kind::Memory(Memory::WriteFields(access)) => (access, node.operands.len() as u32 - 1),
            _ => unreachable!("the row is for an access"),
        };
        let at = |base| {
            Address { space: Some(access.space), ..Address::at(base) }
                .touching(touch, registers * node.ty.bytes())
        };
        self.address(value, access.offset, at)
    }

    /// The operand for `value + offset`, where `at` gives that for a base alone.
    pub fn address(&mut self, value: Value, offset: i32, at: impl Fn(Base) -> Address) -> Address {
        let (sum, outer) = self.without_offset(value, 1, offset);
        if let Some(&[left, right]) = self.local_operands(sum, Arith::Add) {
            let swap = self.scaled(left).is_some() || self.fixed_base(right).is_some();
            let (base, index) = if swap { (right, left) } else { (left, right) };
            let (base, offset) = self.without_offset(base, 1, outer);
            let (index, offset) = self.without_offset(index, 1, offset);
            let (index, scale) = self.scaled(index).unwrap_or((index, 1));
            let (index, offset) = self.without_offset(index, scale, offset);
            let index = self.register(index).view(8);
            if let Some(address) = self.based(base, |base| at(base).indexed(index, scale).plus(offset)) {
                return address;
            }
        }
        self.based(sum, |base| at(base).plus(outer))
            .unwrap_or_else(|| at(Base::Register(self.register(value).view(8))).plus(offset))
    }

    /// `value` as another times 2, 4 or 8.
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let by_constant = |op| {
            let operands = self.local_operands(value, op)?;
            Some((operands[0], self.source.integer(operands[1])?))
        };
        match (by_constant(Arith::Shl), by_constant(Arith::Mul)) {
            (Some((index, count @ 1..=3)), _) => Some((index, 1 << count)),
            (_, Some((index, factor @ (2 | 4 | 8)))) => Some((index, factor as u8)),
            _ => None,
        }
    }

    /// An address that `make` builds on `base`, if the target has one.
    fn based(&mut self, base: Value, make: impl Fn(Base) -> Address) -> Option<Address> {
        let isa = self.isa;
        let direct = self.fixed_base(base).map(&make).filter(|address| isa.can_address(address));
        direct.or_else(|| {
            Some(make(Base::Register(self.register(base).view(8)))).filter(|address| isa.can_address(address))
        })
    }

    /// Moves the constants that are added to `value` into `offset`, where they count `scale` times.
    fn without_offset(&self, mut value: Value, scale: u8, mut offset: i32) -> (Value, i32) {
        for _ in 0..LONGEST_CHAIN {
            let Some(&[rest, constant]) = self.source.operands_of(value, Arith::Add) else { break };
            let total = self
                .source
                .integer(constant)
                .and_then(|term| term.checked_mul(scale.into())?.checked_add(offset.into()));
            let Some(total) = total.filter(|total| (-LARGEST_OFFSET..LARGEST_OFFSET).contains(total)) else {
                break;
            };
            (value, offset) = (rest, total as i32);
        }
        (value, offset)
    }
}
