//! Where a value waits in the frame while it has no register.

use cranelift_entity::SecondaryMap;
use nc_dialects::machine::{Address, Base, Instruction, Operand, Place, Register, Slot, Touch};
use nc_dialects::{Function, Space, Value};

use crate::isa::Isa;

pub(super) struct Home {
    pub slot: u32,
    register: Register,
}

impl Home {
    /// The room that a value needs, given its [widest view](widest_views).
    pub fn bytes(function: &Function, value: Value, widest: u8) -> u32 {
        Register::of(value, function.ty(value)).bytes.max(widest).into()
    }

    /// A home in this slot, or else in a new one.
    pub fn new(function: &mut Function, value: Value, bytes: u32, slot: Option<u32>) -> Home {
        let slot = slot.unwrap_or_else(|| {
            function.layout.slots.push(Slot { bytes, alignment: bytes });
            function.layout.slots.len() as u32 - 1
        });
        Home { slot, register: Register::of(value, function.ty(value)).view(bytes) }
    }

    pub fn store(&self, isa: impl Isa) -> Instruction {
        isa.transfer(self.address(Touch::Write).into(), self.register.into())
    }

    pub fn load(&self, isa: impl Isa) -> Instruction {
        isa.transfer(Operand::Def(self.register), self.address(Touch::Read).into())
    }

    fn address(&self, touch: Touch) -> Address {
        let address = Address::at(Base::Slot(self.slot)).touching(touch, self.register.bytes.into());
        Address { space: Some(Space::SPILL), ..address }
    }
}

pub(super) fn widest_views(function: &Function) -> SecondaryMap<Value, u8> {
    let mut widths: SecondaryMap<Value, u8> = SecondaryMap::new();
    for op in function.machine_ops() {
        function.instruction(op).for_each_register(|register, _| {
            if let Some(value) = register.value() {
                widths[value] = widths[value].max(register.bytes);
            }
        });
    }
    widths
}

pub(super) fn renamed(instruction: &Instruction, old: Value, new: Value) -> Instruction {
    let mut instruction = instruction.clone();
    instruction.for_each_register_mut(|register, _| {
        if register.value() == Some(old) {
            register.place = Place::Value(new);
        }
    });
    instruction
}
