//! Where the caller's state is at each instruction. It is worked out from the instructions themselves, so
//! it cannot disagree with them, and it is as right for IR text as for source.
//!
//! Places are counted from the canonical frame address (CFA), the stack pointer before the call.

use nc_dialects::machine::{Architecture, Class, Instruction, Register, Role};
use nc_dialects::{Function, Op};

use crate::isa::Isa;

/// A change in how to find the caller's state. Registers go by class and number, as in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The CFA is this far above a general register.
    Cfa { base: u8, offset: i32 },
    /// The caller's value of a register is this far above the CFA.
    Saved { class: Class, number: u8, offset: i32 },
    /// The caller's value is back in its register.
    Restored { class: Class, number: u8 },
}

/// A part of what an instruction does. Those that involve neither the stack pointer nor the frame pointer
/// are ignored. A register that the instruction writes and no step sets is taken to be unknown.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FrameStep {
    /// `to = from + offset`, on general registers.
    Set {
        to: u8,
        from: u8,
        offset: i32,
    },
    Store {
        register: Register,
        base: u8,
        offset: i32,
    },
    Load {
        register: Register,
        base: u8,
        offset: i32,
    },
}

/// Each rule, with the offset from which it holds.
pub(super) fn rules<I: Isa>(
    function: &Function,
    starts: &[(Op, usize)],
    steps: fn(&Instruction) -> Vec<FrameStep>,
) -> Vec<(usize, FrameRule)> {
    let (mut state, mut body, mut rules) = (State::on_entry::<I>(), None, Vec::new());
    let mut described = state.clone();
    for &(op, start) in starts {
        rules.extend(state.changes_from::<I>(&described).map(|rule| (start, rule)));
        described.clone_from(&state);
        let instruction = function.instruction(op);
        if instruction.is_terminator() {
            // The prologue is in the entry block and each epilogue ends its own, so all others start alike.
            state = body.get_or_insert_with(|| state.for_the_body()).clone();
        } else {
            state.run::<I>(instruction, &steps(instruction));
        }
    }
    rules
}

#[derive(Clone)]
struct State {
    /// How far above the CFA the stack pointer and the frame pointer are, where that is known.
    pointers: [Option<i32>; 2],
    saved: Vec<(Class, u8, i32)>,
    /// By class, a bit for each register that the caller needs back and that is yet to be saved.
    untouched: [u32; 3],
}

impl State {
    fn on_entry<I: Isa>() -> State {
        // The return address is on the stack or in a register.
        let (pushed, link) = match I::ARCHITECTURE {
            Architecture::X86_64 => (8, 0),
            Architecture::Aarch64 => (0, 1 << 30),
        };
        let mut untouched = I::CONVENTION.preserved;
        untouched[Class::General as usize] |= link | 1 << I::CONVENTION.frame_pointer;
        State { pointers: [Some(-pushed), None], saved: Vec::new(), untouched }
    }

    /// Forgets what other blocks may change.
    fn for_the_body(self) -> State {
        let [stack, frame] = self.pointers;
        State { pointers: [stack, frame.filter(|_| stack.is_none())], untouched: [0; 3], ..self }
    }

    fn run<I: Isa>(&mut self, instruction: &Instruction, steps: &[FrameStep]) {
        let mut set = [false; 2];
        for &step in steps {
            match step {
                FrameStep::Set { to, from, offset } => {
                    if let Some(pointer) = pointer::<I>(to) {
                        (self.pointers[pointer], set[pointer]) = (self.place::<I>(from, offset), true);
                    }
                }
                FrameStep::Store { register, base, offset } => {
                    if let Some((number, place)) = register.number().zip(self.place::<I>(base, offset))
                        && self.touch(register.class, number)
                    {
                        self.saved.push((register.class, number, place));
                    }
                }
                FrameStep::Load { register, base, offset } => {
                    if let Some((number, place)) = register.number().zip(self.place::<I>(base, offset)) {
                        self.saved.retain(|&saved| saved != (register.class, number, place));
                    }
                }
            }
        }
        instruction.for_each_register(|register, role| {
            let Some(number) = register.number().filter(|_| role == Role::Def) else { return };
            self.touch(register.class, number);
            if let Some(pointer) = pointer::<I>(number)
                && register.class == Class::General
                && !set[pointer]
            {
                self.pointers[pointer] = None;
            }
        });
    }

    /// Whether the register was untouched until now.
    fn touch(&mut self, class: Class, number: u8) -> bool {
        let (bits, bit) = (&mut self.untouched[class as usize], 1 << number);
        std::mem::replace(bits, *bits & !bit) & bit != 0
    }

    fn place<I: Isa>(&self, base: u8, offset: i32) -> Option<i32> {
        self.pointers[pointer::<I>(base)?]?.checked_add(offset)
    }

    fn cfa<I: Isa>(&self) -> Option<FrameRule> {
        let mut pointers = pointers::<I>().into_iter().zip(self.pointers);
        pointers.find_map(|(base, place)| Some(FrameRule::Cfa { base, offset: place?.checked_neg()? }))
    }

    fn changes_from<I: Isa>(&self, old: &State) -> impl Iterator<Item = FrameRule> {
        let restored = old.saved.iter().filter(|saved| !self.saved.contains(saved));
        let saved = self.saved.iter().filter(|saved| !old.saved.contains(saved));
        (self.cfa::<I>().filter(|&cfa| Some(cfa) != old.cfa::<I>()).into_iter())
            .chain(restored.map(|&(class, number, _)| FrameRule::Restored { class, number }))
            .chain(saved.map(|&(class, number, offset)| FrameRule::Saved { class, number, offset }))
    }
}

fn pointers<I: Isa>() -> [u8; 2] {
    [I::CONVENTION.stack_pointer, I::CONVENTION.frame_pointer]
}

fn pointer<I: Isa>(number: u8) -> Option<usize> {
    pointers::<I>().iter().position(|&pointer| pointer == number)
}
