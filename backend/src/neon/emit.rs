//! What the lowerings emit instructions with.
//!
//! Sources go in the assembler's order, without the destination; `form.rs` says how mnemonics are spelt. An
//! instruction that updates its destination, as `fmla` and `ins` do, takes the old contents as its first
//! source. A general register or a scalar float is named at the width of its [`Register::view`].
//!
//! Bits beyond a value's type are junk, so a short vector may be computed as a whole register. A `bool` is
//! 0 or 1 in the low byte.

use nc_dialects::machine::{Class, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Scalar, Type, Value};

use super::Selector;
use super::form::{Filled, qualified};

impl Selector<'_> {
    /// The register of a value, at the width that scalar instructions name it.
    pub(super) fn scalar(&mut self, value: Value) -> Register {
        as_scalar(self.register(value), self.source.ty(value))
    }

    /// Emits exactly this mnemonic, with a result of this type.
    pub(super) fn op(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        ty: Type,
        sources: impl AsRef<[Operand]>,
    ) -> Register {
        let output = as_scalar(self.new_register(ty), ty);
        let mut instruction =
            Instruction::new(mnemonic, [&[Operand::Def(output)], sources.as_ref()].concat());
        if let Some(&Operand::Use(input)) =
            sources.as_ref().first().filter(|_| Filled::new(&instruction).is_none())
        {
            instruction
                .operands
                .splice(..2, [Operand::Tied { input: input.view(output.bytes.into()), output }]);
        }
        self.emit(instruction);
        output
    }

    /// Emits the instruction of this name for `ty`: on scalars, or on a whole register of its lanes.
    pub(super) fn lanewise(&mut self, name: &str, ty: Type, sources: impl AsRef<[Operand]>) -> Register {
        self.op(if ty.is_vector() { arranged(name, ty.scalar) } else { name.into() }, ty, sources)
    }

    /// Emits an instruction on all 16 bytes, whatever their type.
    pub(super) fn bytewise(&mut self, name: &str, ty: Type, sources: impl AsRef<[Operand]>) -> Register {
        self.op(arranged(name, Scalar::U8), whole_register(ty), sources)
    }
}

fn as_scalar(register: Register, ty: Type) -> Register {
    if register.class == Class::Vector && !ty.is_vector() { register.view(ty.bytes()) } else { register }
}

/// The mnemonic for a whole register of these lanes: `add.4s`.
pub(super) fn arranged(name: &str, scalar: Scalar) -> Mnemonic {
    qualified(name.into(), ["16b", "8h", "4s", "2d"][scalar.bytes().ilog2() as usize])
}

/// The mnemonic for half a register of these lanes, which are narrower than 64 bits: `xtn.2s`.
pub(super) fn half_arranged(name: &str, scalar: Scalar) -> Mnemonic {
    qualified(name.into(), ["8b", "4h", "2s"][scalar.bytes().ilog2() as usize])
}

/// `signed` or `unsigned`, as the type is.
pub(super) fn by_sign<T>(scalar: Scalar, signed: T, unsigned: T) -> T {
    if scalar.is_signed() { signed } else { unsigned }
}

/// The vector that fills a register with these lanes.
pub(super) fn whole_register(ty: Type) -> Type {
    ty.scalar.by(16 / ty.scalar.bytes())
}
