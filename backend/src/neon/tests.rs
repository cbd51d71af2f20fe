//! Every form, against GNU's assembler: what it makes of the text must be what dynasm made of the operands.

use std::process::Command;

use fastrand::Rng;
use nc_dialects::machine::{Address, Base, Class, Instruction, Operand, Register};
use object::{Object, ObjectSection};

use super::field::{Field, Usage, View};
use super::form::{Assembler, FORMS, Filled, Form};
use super::{SP, general};

const ASSEMBLER: &str = "aarch64-linux-gnu-as";

/// How many sets of operands each form is tried on.
const SAMPLES: usize = 12;

/// Makes up operands. Their registers differ, since some instructions forbid an overlap.
struct Sampler {
    rng: Rng,
    free: Vec<u8>,
}

impl Sampler {
    fn instruction(&mut self, form: &Form) -> Instruction {
        self.free = (0..SP).collect();
        self.rng.shuffle(&mut self.free);
        Instruction::new(
            form.name,
            Vec::from_iter(form.fields.iter().flat_map(|&field| self.operands(field))),
        )
    }

    fn operands(&mut self, field: Field) -> Vec<Operand> {
        match field {
            Field::In(View::W | View::X) if self.rng.u8(..8) == 0 => vec![0.into()],
            Field::In(view) => vec![used(Usage::Reads, self.register(view))],
            Field::Out(view) => vec![used(Usage::Writes, self.register(view))],
            Field::InOut(view) => vec![used(Usage::Updates, self.register(view))],
            Field::Element(usage, view) => self.list(usage, view, 1),
            Field::List(usage, view, count) => self.list(usage, view, count),
            Field::Keyword(_) => Vec::new(),
            _ => vec![match field.access() {
                None => self.number(field).into(),
                Some((touch, bytes)) => {
                    let address =
                        Address::at(Base::Register(self.register(View::Xsp))).touching(touch, bytes.into());
                    match field {
                        Field::Indexed(..) => {
                            address.indexed(self.register(View::X), if self.rng.bool() { 1 } else { bytes })
                        }
                        _ => address.plus(self.number(field) as i32),
                    }
                    .into()
                }
            }],
        }
    }

    fn register(&mut self, view: View) -> Register {
        let (_, class, bytes) = view.row();
        if view == View::Xsp && self.rng.u8(..8) == 0 {
            return general(SP);
        }
        let number =
            self.free.pop().unwrap() + u8::from(class == Class::Vector && self.free[0].is_multiple_of(2));
        Register::physical(class, number, bytes.unwrap_or(16))
    }

    fn list(&mut self, usage: Usage, view: View, count: u8) -> Vec<Operand> {
        let first = self.rng.u8(..32);
        let members = (first..first + count)
            .map(|number| used(usage, Register::physical(Class::Vector, number % 32, 16)));
        members.chain(view.lanes().map(|lanes| self.rng.i64(0..lanes).into())).collect()
    }

    /// A number that the field holds, and often one at an end of its range.
    fn number(&mut self, field: Field) -> i64 {
        let rng = &mut self.rng;
        let (least, most, step) = match field {
            Field::Number(least, most) => (least, most, 1),
            Field::Multiple(least, most, step) | Field::Shift(_, least, most, step) => (least, most, step),
            Field::Scaled(_, bytes) => (0, 4095 * i64::from(bytes), bytes.into()),
            Field::Unscaled(..) => (-256, 255, 1),
            Field::Paired(_, bytes) => (-64 * i64::from(bytes), 63 * i64::from(bytes), bytes.into()),
            Field::ByteMask => {
                return i64::from_le_bytes([(); 8].map(|()| if rng.bool() { u8::MAX } else { 0 }));
            }
            Field::Float => {
                return (f32::from(rng.i8(16..32)) * 2f32.powi(rng.i32(-7..=0)))
                    .copysign(rng.f32() - 0.5)
                    .to_bits()
                    .into();
            }
            Field::Logical(view) => {
                let bits = 8 * u32::from(view.row().2.unwrap());
                let period = 1 << rng.u32(1..=bits.ilog2());
                let (ones, turn) = (rng.u32(1..period), rng.u32(..period));
                return (0..bits)
                    .filter(|bit| (bit + turn) % period < ones)
                    .fold(0, |number, bit| number | 1 << bit);
            }
            _ => (0, 0, 1),
        };
        assert!(!field.holds(least - step) && !field.holds(most + step), "{field:?} holds too much");
        [least, most, least + step * rng.i64(0..=(most - least) / step)][rng.usize(..4).min(2)]
    }
}

fn used(usage: Usage, register: Register) -> Operand {
    match usage {
        Usage::Reads => Operand::Use(register),
        Usage::Writes => Operand::Def(register),
        Usage::Updates => Operand::Tied { input: register, output: register },
    }
}

/// The code for these lines, on the base of the architecture.
fn assembled(lines: &[String]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [source, object] = ["forms.s", "forms.o"].map(|name| folder.path().join(name));
    std::fs::write(&source, lines.join("\n") + "\n").unwrap();
    let output = Command::new(ASSEMBLER)
        .args(["-march=armv8-a", "--fatal-warnings", "-o"])
        .args([&object, &source])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let bytes = std::fs::read(object).unwrap();
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}

#[test]
fn every_form_is_encoded_as_gnu_as_encodes_its_text() {
    if !nc_testing::has_tool(ASSEMBLER, "the check of the NEON forms") {
        return;
    }
    let mut sampler = Sampler { rng: Rng::with_seed(1), free: Vec::new() };
    let (mut assembler, mut lines) = (Assembler::new(0), Vec::new());
    for (mnemonic, form) in
        FORMS.by_mnemonic.iter().flat_map(|(mnemonic, forms)| forms.iter().map(move |form| (mnemonic, form)))
    {
        let attempts = (0..20 * SAMPLES).filter_map(|_| Filled::with(form, &sampler.instruction(form)));
        let samples: Vec<Filled> = attempts.take(SAMPLES).collect();
        assert_eq!(samples.len(), SAMPLES, "`{mnemonic}` does not take its own fields, {:?}", form.fields);
        for filled in samples {
            filled.encode(&mut assembler);
            lines.push(filled.text(None));
        }
    }
    let (ours, theirs) = (assembler.finalize().unwrap(), assembled(&lines));
    assert_eq!([ours.len(), theirs.len()], [4 * lines.len(); 2]);
    let words = ours.chunks(4).zip(theirs.chunks(4)).zip(&lines);
    let wrong: Vec<_> =
        words.filter(|((ours, theirs), _)| ours != theirs).map(|pair| format!("{pair:02x?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Branches and fix-ups are encoded outside the forms.
#[test]
fn a_listing_assembles_to_the_code_of_its_image() {
    if !nc_testing::has_tool(ASSEMBLER, "the check of NEON listings") {
        return;
    }
    let conditions = ["eq", "ne", "hs", "lo", "mi", "pl", "hi", "ls", "ge", "lt", "gt", "le"];
    let comparisons = ["cmp x1, x2", "cmp x3, 0", "cmp w4, 0", "tst w5, 4", "tst x6, 1099511627776"];
    let mut text = String::from(
        "machine kernel @test() {\n  target neon aarch64 allocated\n  constant 0 align 8 = #0102030405060708\n",
    );
    let tests = comparisons.iter().flat_map(|comparison| conditions.map(|condition| (comparison, condition)));
    let last = tests.clone().count();
    for (block, (comparison, condition)) in tests.enumerate() {
        // Those that go forwards have too far to go for a test of one bit.
        let target = if block % 7 == 0 { last + 1 } else { block / 2 };
        text += &format!("^{block}:\n  {comparison}\n  & b.{condition} ^{target}, ^{}\n", block + 1);
    }
    text +=
        &format!("^{last}:\n{}  jump ^0\n^{}:\n", "  mov =x2, 81985529216486895\n".repeat(2048), last + 1);
    text += "  ldr =d0, read 8 [constant 0]\n  ldr =s0, read 4 [constant 0 + 1]\n  call read 8 [import free]\n  return\n}\n";
    let functions = [text.parse().unwrap()];
    let (image, listing) = (crate::encode(&functions).unwrap(), crate::assembly(&functions).unwrap());
    assert!(
        ["cbz w4", "cbnz x3", "tbnz w5", "tbz x6", ".+8", ":got:"].iter().all(|part| listing.contains(part))
    );
    assert!(assembled(&[listing]).starts_with(&image.code));
}
