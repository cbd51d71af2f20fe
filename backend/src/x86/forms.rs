//! Finds the encoding for a mnemonic and its operands, in iced's tables.

use std::sync::LazyLock;

use iced_x86::{Code, EncodingKind, OpCodeOperandKind as Kind};
use nc_dialects::machine::{Class, Instruction, Mnemonic, Operand, Register, Touch};
use rustc_hash::FxHashMap;

use super::{Features, RCX, X86};

/// The registers that an instruction can name without an EVEX prefix.
pub(super) const LOW_REGISTERS: u8 = 16;

/// EVEX renamed some instructions. Their old names stand for the new ones too, when there is no mask, so
/// that they reach all 32 registers and every width.
pub(super) const RENAMED: &[(&str, &[&str])] = &[
    ("vpand", &["vpandd", "vpandq"]),
    ("vpandn", &["vpandnd", "vpandnq"]),
    ("vpor", &["vpord", "vporq"]),
    ("vpxor", &["vpxord", "vpxorq"]),
    ("vmovdqa", &["vmovdqa32"]),
    ("vmovdqu", &["vmovdqu32"]),
    ("vroundps", &["vrndscaleps"]),
    ("vroundpd", &["vrndscalepd"]),
    ("vroundss", &["vrndscaless"]),
    ("vroundsd", &["vrndscalesd"]),
    ("vinsertf128", &["vinsertf32x4"]),
    ("vinserti128", &["vinserti32x4"]),
    ("vextractf128", &["vextractf32x4"]),
    ("vextracti128", &["vextracti32x4"]),
];

/// The encodings of each mnemonic with what they need, the shortest first.
static FORMS: LazyLock<FxHashMap<Mnemonic, Vec<(Code, Features)>>> = LazyLock::new(|| {
    let mut by_mnemonic: FxHashMap<iced_x86::Mnemonic, Vec<(Code, Features)>> = FxHashMap::default();
    // No operand tells the 16-bit `ret` from the usual one.
    let is_usable =
        |code: &Code| code.op_code().is_instruction() && code.op_code().mode64() && *code != Code::Retnw;
    for code in Code::values().filter(is_usable) {
        let add = |needs: Features, &extension| Some(needs.with(Features::including(extension)?));
        if let Some(needs) = code.cpuid_features().iter().try_fold(Features::SSE2, add) {
            by_mnemonic.entry(code.mnemonic()).or_default().push((code, needs));
        }
    }
    let named = by_mnemonic.into_iter().map(|(mnemonic, mut forms)| {
        forms.sort_by_key(|&(code, _)| {
            let kinds = code.op_code().op_kinds();
            let immediate =
                kinds.iter().filter_map(|&kind| immediate_range(kind)).map(|(_, high)| high).max();
            (is_evex(code), immediate)
        });
        (Mnemonic::from(format!("{mnemonic:?}").to_lowercase().as_str()), forms)
    });
    let mut forms: FxHashMap<_, _> = named.collect();
    for &(old, new) in RENAMED {
        let added: Vec<_> = new.iter().flat_map(|&name| forms[&name.into()].clone()).collect();
        forms.entry(old.into()).or_default().extend(added);
    }
    forms
});

/// Runs `work` while another thread fills the tables, which takes as long as all passes on a small kernel.
pub(crate) fn while_preparing<T>(work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        if LazyLock::get(&FORMS).is_none() {
            // With no thread to be had, the first lookup fills them.
            _ = std::thread::Builder::new().spawn_scoped(scope, || LazyLock::force(&FORMS));
        }
        work()
    })
}

impl X86 {
    /// The shortest encoding of an instruction.
    pub(super) fn form(self, instruction: &Instruction) -> Option<Code> {
        self.forms(instruction).next()
    }

    /// Every encoding of an instruction that this target has.
    pub(super) fn forms(self, instruction: &Instruction) -> impl Iterator<Item = Code> {
        let forms = FORMS.get(&instruction.mnemonic).into_iter().flatten();
        forms
            .filter(move |&&(code, needs)| self.has(needs) && accepts(code, instruction))
            .map(|&(code, _)| code)
    }
}

pub(super) fn is_evex(code: Code) -> bool {
    code.encoding() == EncodingKind::EVEX
}

fn accepts(code: Code, instruction: &Instruction) -> bool {
    let info = code.op_code();
    let can_zero = || {
        info.can_use_zeroing_masking() && !matches!(instruction.operands.first(), Some(Operand::Memory(_)))
    };
    let mask_fits = match instruction.mask {
        Some(mask) => info.can_use_op_mask_register() && (!mask.zeroing || can_zero()),
        None => !info.require_op_mask_register(),
    };
    mask_fits
        && info.op_kinds().len() == instruction.operands.len()
        && info
            .op_kinds()
            .iter()
            .zip(&instruction.operands)
            .all(|(&kind, operand)| takes(code, kind, operand))
}

fn takes(code: Code, kind: Kind, operand: &Operand) -> bool {
    let is = |register: &Register, shape| {
        let in_reach = is_evex(code) || register.number().is_none_or(|number| number < LOW_REGISTERS);
        in_reach && shape == Some((register.class, register.bytes))
    };
    match operand {
        Operand::Use(register) if kind == Kind::cl => {
            register.number() == Some(RCX) && is(register, Some((Class::General, 1)))
        }
        Operand::Use(register) | Operand::Def(register) | Operand::Tied { output: register, .. } => {
            is(register, register_shape(kind))
        }
        Operand::Memory(address) => {
            let info = code.op_code();
            let size_fits = match address.touch {
                Touch::Nothing => code.mnemonic() == iced_x86::Mnemonic::Lea,
                Touch::Read | Touch::Write => info.memory_size().size() == usize::from(address.bytes),
                Touch::Broadcast => {
                    info.can_broadcast() && info.broadcast_memory_size().size() == usize::from(address.bytes)
                }
            };
            match address.index.filter(|index| index.class == Class::Vector) {
                Some(index) => size_fits && is(&index, vector_index_shape(kind)),
                None => size_fits && takes_memory(kind),
            }
        }
        Operand::Immediate(value) => {
            immediate_range(kind).is_some_and(|(low, high)| (low..=high).contains(value))
        }
        Operand::Block(..) => false,
    }
}

pub(super) fn takes_memory(kind: Kind) -> bool {
    use Kind::{
        k_or_mem, mem, r8_or_mem, r16_or_mem, r32_or_mem, r64_or_mem, xmm_or_mem, ymm_or_mem, zmm_or_mem,
    };
    [mem, r8_or_mem, r16_or_mem, r32_or_mem, r64_or_mem, xmm_or_mem, ymm_or_mem, zmm_or_mem, k_or_mem]
        .contains(&kind)
}

fn register_shape(kind: Kind) -> Option<(Class, u8)> {
    Some(match kind {
        Kind::r8_or_mem | Kind::r8_reg | Kind::r8_opcode => (Class::General, 1),
        Kind::r16_or_mem | Kind::r16_reg | Kind::r16_opcode => (Class::General, 2),
        Kind::r32_or_mem | Kind::r32_reg | Kind::r32_rm | Kind::r32_opcode | Kind::r32_vvvv => {
            (Class::General, 4)
        }
        Kind::r64_or_mem | Kind::r64_reg | Kind::r64_rm | Kind::r64_opcode | Kind::r64_vvvv => {
            (Class::General, 8)
        }
        Kind::xmm_or_mem | Kind::xmm_reg | Kind::xmm_rm | Kind::xmm_vvvv | Kind::xmm_is4 => {
            (Class::Vector, 16)
        }
        Kind::ymm_or_mem | Kind::ymm_reg | Kind::ymm_rm | Kind::ymm_vvvv | Kind::ymm_is4 => {
            (Class::Vector, 32)
        }
        Kind::zmm_or_mem | Kind::zmm_reg | Kind::zmm_rm | Kind::zmm_vvvv => (Class::Vector, 64),
        Kind::k_or_mem | Kind::k_reg | Kind::k_rm | Kind::k_vvvv => (Class::Mask, 8),
        _ => return None,
    })
}

fn vector_index_shape(kind: Kind) -> Option<(Class, u8)> {
    match kind {
        Kind::mem_vsib32x | Kind::mem_vsib64x => Some((Class::Vector, 16)),
        Kind::mem_vsib32y | Kind::mem_vsib64y => Some((Class::Vector, 32)),
        Kind::mem_vsib32z | Kind::mem_vsib64z => Some((Class::Vector, 64)),
        _ => None,
    }
}

fn immediate_range(kind: Kind) -> Option<(i64, i64)> {
    Some(match kind {
        Kind::imm8_const_1 => (1, 1),
        Kind::imm8sex16 | Kind::imm8sex32 | Kind::imm8sex64 => (i8::MIN.into(), i8::MAX.into()),
        Kind::imm8 => (i8::MIN.into(), u8::MAX.into()),
        Kind::imm16 => (i16::MIN.into(), u16::MAX.into()),
        Kind::imm32sex64 => (i32::MIN.into(), i32::MAX.into()),
        Kind::imm32 => (i32::MIN.into(), u32::MAX.into()),
        Kind::imm64 => (i64::MIN, i64::MAX),
        _ => return None,
    })
}
