//! What the lowerings emit instructions with.
//!
//! Sources go in Intel's order, without the destination. Whether an instruction overwrites its first
//! source follows from its encodings, so one call serves both `shufps` and `vshufps`. A source register
//! is named at the width of its [`Register::view`]. Loads and constants turn into memory operands later.
//!
//! Bits beyond a value's type are junk: the rest of a general or vector register, and the bits of a mask
//! register past its lanes. A `bool` is 0 or 1 in the low byte.

use nc_dialects::machine::{Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Scalar, Type};

use super::{Features, Selector};

impl Selector<'_> {
    pub(super) fn has(&self, features: Features) -> bool {
        self.isa.has(features)
    }

    /// Emits exactly this mnemonic, with a result of this type.
    pub(super) fn op(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        ty: Type,
        sources: impl AsRef<[Operand]>,
    ) -> Register {
        self.op_with(mnemonic, ty, sources, |instruction| instruction)
    }

    /// As [`Selector::op`], for an instruction that `adjust` gives a mask, implicit operands or glue.
    pub(super) fn op_with(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        ty: Type,
        sources: impl AsRef<[Operand]>,
        adjust: impl FnOnce(Instruction) -> Instruction,
    ) -> Register {
        let output = self.new_register(ty);
        let mut instruction =
            adjust(Instruction::new(mnemonic, [&[Operand::Def(output)], sources.as_ref()].concat()));
        if let Some(&Operand::Use(input)) =
            sources.as_ref().first().filter(|_| self.isa.form(&instruction).is_none())
        {
            instruction
                .operands
                .splice(..2, [Operand::Tied { input: input.view(output.bytes.into()), output }]);
        }
        self.emit(instruction);
        output
    }

    /// Emits an SSE instruction, or its `v` form on a target with AVX.
    pub(super) fn simd(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        ty: Type,
        sources: impl AsRef<[Operand]>,
    ) -> Register {
        self.op(self.isa.simd(mnemonic), ty, sources)
    }

    /// Emits exactly this mnemonic under a write mask. The other lanes are those of `otherwise`, or zero.
    /// An instruction that overwrites its first source takes that as `otherwise`, and not among `sources`.
    pub(super) fn masked(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        ty: Type,
        sources: impl AsRef<[Operand]>,
        mask: Register,
        otherwise: Option<Register>,
    ) -> Register {
        let Some(input) = otherwise else {
            return self.op_with(mnemonic, ty, sources, |instruction| instruction.masked(mask, true));
        };
        let output = self.new_register(ty);
        let operands = [&[Operand::Tied { input, output }], sources.as_ref()].concat();
        self.emit(Instruction::new(mnemonic, operands).masked(mask, false));
        output
    }
}

/// How mnemonics end for lanes of this type: `ps`, `sd`, `b`, `q` and so on.
pub(super) fn suffix(ty: Type) -> &'static str {
    match (ty.scalar, ty.is_vector()) {
        (Scalar::F32, true) => "ps",
        (Scalar::F64, true) => "pd",
        (Scalar::F32, false) => "ss",
        (Scalar::F64, false) => "sd",
        (scalar, _) => size_suffix(scalar.bytes()),
    }
}

/// `b`, `w`, `d` or `q`.
pub(super) fn size_suffix(bytes: u32) -> &'static str {
    ["b", "w", "d", "q"][bytes.ilog2() as usize]
}

/// How the mnemonics of mask registers end, for this many lanes.
pub(super) fn mask_suffix(lanes: u32) -> &'static str {
    size_suffix(lanes.div_ceil(8))
}

/// The vector that fills the register in which a value of this type lives.
pub(super) fn whole_register(ty: Type) -> Type {
    ty.scalar.by(ty.bytes().max(16) / ty.scalar.bytes())
}
