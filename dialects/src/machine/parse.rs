//! Parses what [`print`](super::print) prints. A value must be defined above its uses.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::print::TOUCHES;
use super::{
    Address, Architecture, Base, Block, Class, Constant, Instruction, Mnemonic, Operand, Register, Slot,
};
use crate::text::{Parsed, Scanner, error};
use crate::{Function, LIBRARY_FUNCTIONS, Region, Space, Span, THREAD_FUNCTIONS, Value};

pub(crate) fn parse(scanner: &mut Scanner, function: &mut Function) -> Parsed {
    scanner.expect("{")?;
    scanner.skip_blank_lines();
    header(scanner, function)?;
    let registers = register_names(function.layout.architecture);
    let mut parser = Parser { function, registers, values: FxHashMap::default(), blocks: BTreeMap::new() };
    while !scanner.eat("}") {
        parser.block(scanner)?;
    }
    match parser.blocks.into_iter().find(|(_, label)| !label.is_defined) {
        Some((number, label)) => Err(error(label.span, format!("there is no block `^{number}`"))),
        None => Ok(()),
    }
}

fn header(scanner: &mut Scanner, function: &mut Function) -> Parsed {
    let layout = &mut function.layout;
    scanner.expect("target")?;
    layout.target = scanner.atom()?.0.into();
    layout.architecture = scanner
        .eat_one_of(&Architecture::ALL, Architecture::name)
        .ok_or_else(|| scanner.expected("an architecture"))?;
    layout.allocated = scanner.eat("allocated");
    let alignment = |scanner: &mut Scanner, number: usize| {
        scanner.expect(&number.to_string())?;
        scanner.expect("align")?;
        scanner.number()
    };
    loop {
        scanner.skip_blank_lines();
        if scanner.eat("slot") {
            let alignment = alignment(scanner, layout.slots.len())?;
            scanner.expect("size")?;
            layout.slots.push(Slot { bytes: scanner.number()?, alignment });
        } else if scanner.eat("constant") {
            let alignment = alignment(scanner, layout.constants.len())?;
            scanner.expect("=")?;
            scanner.expect("#")?;
            let start = scanner.here();
            let digits = scanner.take_while(|character| character.is_ascii_hexdigit());
            let bytes = (0..digits.len())
                .step_by(2)
                .map(|first| u8::from_str_radix(digits.get(first..first + 2)?, 16).ok());
            let bytes = bytes
                .collect::<Option<_>>()
                .ok_or_else(|| error(scanner.since(start), "a byte takes two digits"))?;
            layout.constants.push(Constant { bytes, alignment });
        } else {
            return Ok(());
        }
    }
}

fn register_names(architecture: Architecture) -> FxHashMap<String, Register> {
    let views = Class::ALL.into_iter().flat_map(|class| {
        (0..32).flat_map(move |number| (0..7).map(move |power| (class, number, 1 << power)))
    });
    let named = |(class, number, bytes)| {
        Some((architecture.register_name(class, number, bytes)?, Register::physical(class, number, bytes)))
    };
    views.filter_map(named).collect()
}

struct Parser<'a> {
    function: &'a mut Function,
    registers: FxHashMap<String, Register>,
    values: FxHashMap<String, Value>,
    blocks: BTreeMap<u32, Label>,
}

struct Label {
    region: Region,
    /// Where it is first named.
    span: Span,
    is_defined: bool,
}

impl Parser<'_> {
    fn block(&mut self, scanner: &mut Scanner) -> Parsed {
        let start = scanner.here();
        let label = self.label(scanner)?;
        if std::mem::replace(&mut label.is_defined, true) {
            return Err(error(scanner.since(start), "there are two blocks with this number"));
        }
        let region = label.region;
        scanner.bracketed(["(", ")"], |scanner| {
            let name = scanner.value_name()?;
            scanner.expect(":")?;
            let value = self.function.add_parameter(region, scanner.ty()?);
            self.define(name, value)
        })?;
        self.function.layout.blocks.push(Block { region, cold: scanner.eat("cold") });
        scanner.expect(":")?;
        scanner.skip_blank_lines();
        while !scanner.rest().starts_with(['^', '}']) {
            let start = scanner.here();
            let instruction = self.instruction(scanner)?;
            let op = self.function.add_instruction(instruction, scanner.since(start));
            self.function[region].ops.push(op);
            if !ends_line(scanner) {
                return Err(scanner.expected("the end of the line"));
            }
            scanner.skip_blank_lines();
        }
        Ok(())
    }

    fn label(&mut self, scanner: &mut Scanner) -> Parsed<&mut Label> {
        let start = scanner.here();
        scanner.expect("^")?;
        let new = || Label { region: self.function.add_region(), span: start, is_defined: false };
        Ok(self.blocks.entry(scanner.number()?).or_insert_with(new))
    }

    fn instruction(&mut self, scanner: &mut Scanner) -> Parsed<Instruction> {
        let glued = scanner.eat("&");
        let start = scanner.here();
        let mnemonic = scanner.take_while(|character| character.is_alphanumeric() || character == '.');
        if !(1..=Mnemonic::LONGEST).contains(&mnemonic.len()) {
            return Err(error(scanner.since(start), "expected a mnemonic"));
        }
        let mut instruction = Instruction { glued, ..Instruction::new(mnemonic, []) };
        if !ends_line(scanner) && !scanner.rest().starts_with("with") {
            instruction.operands = scanner.separated(|scanner| self.operand(scanner))?;
        }
        if scanner.eat("{") {
            instruction = instruction.masked(self.register(scanner, false)?, scanner.eat("z"));
            scanner.expect("}")?;
        }
        if scanner.eat("with") {
            instruction.implicit = scanner.separated(|scanner| self.operand(scanner))?;
        }
        Ok(instruction)
    }

    fn operand(&mut self, scanner: &mut Scanner) -> Parsed<Operand> {
        if scanner.eat("=") {
            let output = self.register(scanner, true)?;
            return Ok(if scanner.eat("<-") {
                Operand::Tied { input: self.register(scanner, false)?, output }
            } else {
                Operand::Def(output)
            });
        }
        if let Some((touch, _)) = scanner.eat_one_of(&TOUCHES, |(_, word)| word) {
            let bytes: u8 = scanner.number()?;
            return Ok(self.address(scanner)?.touching(touch, bytes.into()).into());
        }
        Ok(match scanner.rest().chars().next() {
            Some('[') => self.address(scanner)?.into(),
            Some('-' | '0'..='9') => Operand::Immediate(scanner.number()?),
            Some('^') => Operand::Block(
                self.label(scanner)?.region,
                scanner.bracketed(["(", ")"], |scanner| self.register(scanner, false))?,
            ),
            _ => self.register(scanner, false)?.into(),
        })
    }

    fn register(&mut self, scanner: &mut Scanner, is_written: bool) -> Parsed<Register> {
        if !scanner.rest().starts_with('%') {
            return self.physical(scanner);
        }
        let (name, span) = scanner.value_name()?;
        let bytes: Option<u8> = if scanner.eat(".") { Some(scanner.number()?) } else { None };
        if is_written {
            scanner.expect(":")?;
            let value = self.function.add_value(scanner.ty()?);
            self.define((name, span), value)?;
        }
        let value =
            *self.values.get(name).ok_or_else(|| error(span, format!("`%{name}` is not defined here")))?;
        let usual = Register::of(value, self.function.ty(value));
        let register = Register { bytes: bytes.unwrap_or(usual.bytes), ..usual };
        if !scanner.eat("in") {
            return Ok(register);
        }
        let fixed = self.physical(scanner)?;
        if (fixed.class, fixed.bytes) != (register.class, register.bytes) {
            return Err(error(scanner.since(span), format!("this register does not suit `%{name}`")));
        }
        Ok(Register { fixed: fixed.number(), ..register })
    }

    fn physical(&self, scanner: &mut Scanner) -> Parsed<Register> {
        scanner.word("a register", |word| self.registers.get(word).copied())
    }

    fn define(&mut self, (name, span): (&str, Span), value: Value) -> Parsed {
        self.values
            .insert(name.into(), value)
            .map_or(Ok(()), |_| Err(error(span, format!("`%{name}` is already defined"))))
    }

    fn address(&mut self, scanner: &mut Scanner) -> Parsed<Address> {
        scanner.expect("[")?;
        let mut address = Address::at(self.base(scanner)?);
        let mut adds = scanner.eat("+");
        if adds && !scanner.rest().starts_with(|first: char| first.is_ascii_digit()) {
            let index = self.register(scanner, false)?;
            scanner.expect("*")?;
            address = address.indexed(index, scanner.number()?);
            adds = scanner.eat("+");
        }
        if adds {
            address.offset = scanner.number()?;
        } else if scanner.eat("-") {
            address.offset =
                scanner.word("an offset", |word| i32::try_from(-word.parse::<i64>().ok()?).ok())?;
        }
        scanner.expect("]")?;
        address.space = if scanner.eat("@") { Some(Space(scanner.number()?)) } else { None };
        Ok(address)
    }

    fn base(&mut self, scanner: &mut Scanner) -> Parsed<Base> {
        Ok(if scanner.eat("slot") {
            Base::Slot(scanner.number()?)
        } else if scanner.eat("constant") {
            Base::Constant(scanner.number()?)
        } else if scanner.eat("arguments") {
            Base::Arguments
        } else if scanner.eat("worker") {
            Base::Worker(scanner.number()?)
        } else if scanner.eat("import") {
            let known = scanner.eat_one_of(&[LIBRARY_FUNCTIONS, THREAD_FUNCTIONS].concat(), |name| name);
            Base::Import(known.ok_or_else(|| scanner.expected("a function of the C library"))?)
        } else {
            Base::Register(self.register(scanner, false)?)
        })
    }
}

fn ends_line(scanner: &Scanner) -> bool {
    scanner.rest().starts_with(['\n', '/'])
}
