//! Memory operands: a load joins the instruction that uses it, and a store the one that feeds it.

use iced_x86::EncodingKind;
use nc_dialects::Value;
use nc_dialects::machine::{Address, Base, Instruction, Operand, Register, Touch};

use super::forms::takes_memory;
use super::{X86, variants};

/// Between a register and memory, these move the low bytes as they are.
const MOVES: &[&str] = &["mov", "movzx", "movd", "movq", "movss", "movsd", "movups"];

/// With a register for a source, these do something other than with memory, or need no alignment.
const DIFFER_IN_MEMORY: &[&str] =
    &["movaps", "movss", "movsd", "insertps", "bt", "pmovm2", "pcompress", "compress"];

/// The starts of the mnemonics that can write their result straight to memory.
const CAN_STORE: &[&str] =
    &["extract", "pextr", "pmovq", "pmovd", "pmovw", "pmovs", "pmovus", "movd", "movq"];

pub(super) fn fold(
    isa: X86,
    user: &Instruction,
    value: Value,
    producer: &Instruction,
) -> Option<Instruction> {
    if producer.mask.is_some() || !matches!(producer.operands.first(), Some(Operand::Def(_))) {
        return None;
    }
    let source = match (&producer.operands[1..], broadcast_bytes(producer)) {
        ([Operand::Memory(address)], Some(_)) => Address { touch: Touch::Broadcast, ..*address },
        ([Operand::Memory(address)], None) if MOVES.contains(&stem(producer)) => *address,
        _ => return into_store(isa, user, value, producer),
    };
    if let Some(broadcast) = block_broadcast(user, value, source) {
        return isa.form(&broadcast).map(|_| broadcast);
    }
    let mut uses = 0;
    user.for_each_register(|register, _| uses += usize::from(register.value() == Some(value)));
    if uses != 1
        || user.address().is_some()
        || DIFFER_IN_MEMORY.iter().any(|start| stem(user).starts_with(start))
    {
        return None;
    }
    let attempt = |user: &Instruction| with_source(isa, user, value, source);
    attempt(user).or_else(|| variants::of(user).iter().find_map(attempt))
}

/// The load that does the work of a shuffle which copies the low 16 or 32 bytes of `value` all over a register.
fn block_broadcast(user: &Instruction, value: Value, source: Address) -> Option<Instruction> {
    let [result, Operand::Use(first), Operand::Use(second), Operand::Immediate(control)] = &user.operands[..]
    else {
        return None;
    };
    let mnemonic = match (stem(user), control, source.bytes) {
        ("insertf128" | "inserti128", 1, 16) => "vbroadcastf128",
        ("shuff64x2" | "shufi64x2", 0, 16) => "vbroadcastf32x4",
        ("insertf64x4" | "inserti64x4", 1, 32) => "vbroadcastf64x4",
        _ => return None,
    };
    let is_only_source = [first, second].iter().all(|register| register.value() == Some(value));
    (is_only_source && user.mask.is_none())
        .then(|| Instruction::new(mnemonic, [result.clone(), source.into()]))
}

fn stem(instruction: &Instruction) -> &str {
    let name = instruction.mnemonic.as_str();
    name.strip_prefix('v').unwrap_or(name)
}

/// The size of the one element that an instruction copies to every lane, if that is what it does.
fn broadcast_bytes(instruction: &Instruction) -> Option<u8> {
    match instruction.mnemonic.as_str() {
        "vpbroadcastb" => Some(1),
        "vpbroadcastw" => Some(2),
        "vpbroadcastd" | "vbroadcastss" => Some(4),
        "vpbroadcastq" | "vbroadcastsd" => Some(8),
        _ => None,
    }
}

/// The instruction with `source` in the place of the register of `value`.
fn with_source(isa: X86, user: &Instruction, value: Value, source: Address) -> Option<Instruction> {
    let is_value = |operand: &Operand| matches!(operand, Operand::Use(register @ Register { fixed: None, .. }) if register.value() == Some(value));
    let position = user.operands.iter().position(is_value)?;
    let info = isa.form(user)?.op_code();
    let bytes = match (source.touch, broadcast_bytes(user)) {
        // A conversion's vector length may show only in the size of its source.
        (Touch::Broadcast, _) if stem(user).starts_with("cvt") => return None,
        (Touch::Broadcast, _) => source.bytes,
        (_, Some(bytes)) => bytes,
        _ if takes_memory(info.op_kinds()[position]) => info.memory_size().size() as u8,
        _ => return None,
    };
    let is_aligned = matches!(source.base, Base::Constant(_) | Base::Slot(_))
        && source.index.is_none()
        && source.offset % 16 == 0;
    if bytes > source.bytes || bytes == 16 && info.encoding() == EncodingKind::Legacy && !is_aligned {
        return None;
    }
    let mut folded = user.clone();
    folded.operands[position] = Address { bytes, ..source }.into();
    isa.form(&folded).map(|_| folded)
}

fn into_store(isa: X86, store: &Instruction, value: Value, producer: &Instruction) -> Option<Instruction> {
    let [Operand::Memory(address), Operand::Use(stored)] = store.operands[..] else { return None };
    let is_plain = stored.value() == Some(value) && MOVES.contains(&stem(store)) && store.mask.is_none();
    if !is_plain
        || producer.address().is_some()
        || !CAN_STORE.iter().any(|start| stem(producer).starts_with(start))
    {
        return None;
    }
    let mut folded = producer.clone();
    folded.operands[0] = address.into();
    isa.form(&folded).map(|_| folded)
}
