//! Which instructions must keep their order because of the memory that they touch.

use nc_dialects::Space;
use nc_dialects::machine::{Address, Base, Class, Instruction, Mnemonic, Touch};

/// What an instruction does to memory that can change.
#[derive(Clone, Copy)]
pub(crate) enum Footprint {
    At(Address),
    /// A call may read and write anything.
    Everywhere,
}

impl Footprint {
    pub fn of(instruction: &Instruction) -> Option<Footprint> {
        if instruction.mnemonic == Mnemonic::CALL {
            return Some(Footprint::Everywhere);
        }
        let can_change = |address: &&Address| {
            address.touch != Touch::Nothing && !matches!(address.base, Base::Constant(_) | Base::Arguments)
        };
        instruction.address().filter(can_change).map(|&address| Footprint::At(address))
    }

    pub fn writes(&self) -> bool {
        !matches!(self, Footprint::At(address) if address.touch != Touch::Write)
    }

    pub fn space(&self) -> Space {
        match self {
            Footprint::At(Address { space: Some(space), .. }) => *space,
            Footprint::At(_) | Footprint::Everywhere => Space::SHARED,
        }
    }

    pub fn conflicts(&self, other: &Footprint) -> bool {
        let apart = matches!((self, other), (Footprint::At(a), Footprint::At(b)) if are_apart(a, b));
        (self.writes() || other.writes()) && self.space().may_overlap(other.space()) && !apart
    }
}

/// Whether two addresses are in different slots, or differ by a constant that keeps their bytes apart.
fn are_apart(a: &Address, b: &Address) -> bool {
    if matches!((a.base, b.base), (Base::Slot(one), Base::Slot(other)) if one != other) {
        return true;
    }
    let distance = i64::from(b.offset) - i64::from(a.offset);
    (a.base, a.index, a.scale) == (b.base, b.index, b.scale)
        && a.index.is_none_or(|index| index.class == Class::General)
        && (distance >= a.bytes.into() || -distance >= b.bytes.into())
}
