//! The kinds of operand that forms are made of: what each accepts, and how it is spelt.

use dynasmrt::aarch64::{
    encode_floating_point_immediate, encode_logical_immediate_32bit, encode_logical_immediate_64bit,
};
use nc_dialects::machine::{Address, Base, Class, Operand, Register, Touch};

use super::SP;

/// How an instruction names a register, in dynasm's words.
///
/// A general or scalar view wants a [`Register`] of its own width. An arrangement takes any width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    W,
    X,
    /// As `W`, where the number 31 would not be the zero register.
    Wsp,
    /// As `X`, and the stack pointer too.
    Xsp,
    B,
    H,
    S,
    D,
    Q,
    B8,
    B16,
    H4,
    H8,
    S2,
    S4,
    D2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Reads,
    Writes,
    /// As a tied operand does.
    Updates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// As `W` or `X` it also takes the number 0, for the zero register.
    In(View),
    Out(View),
    InOut(View),
    /// A register and a lane's number: `v1.s[2]`.
    Element(Usage, View),
    /// So many consecutive registers: `{v1.4s, v2.4s}`. If the view is an element, a lane's number follows.
    List(Usage, View, u8),
    /// A number from the first to the second.
    Number(i64, i64),
    /// The same, in steps of the third.
    Multiple(i64, i64, i64),
    /// As `Multiple`, after a keyword: `lsl #16`.
    Shift(&'static str, i64, i64, i64),
    /// A pattern of bits that `and` can take.
    Logical(View),
    /// 64 bits, each byte of which is 0 or 255.
    ByteMask,
    /// The bits of an `f32` that `fmov` can make.
    Float,
    /// The number 0, for what `adrp` gets from a fix-up.
    Page,
    /// A condition or an extension. It is part of the mnemonic, and takes no operand.
    Keyword(&'static str),
    /// `[base]`, touching so many bytes.
    Bare(Touch, u8),
    /// `[base, #offset]`, where the offset is the size times up to 4095.
    Scaled(Touch, u8),
    /// `[base, #offset]`, from -256 to 255.
    Unscaled(Touch, u8),
    /// `[base, #offset]` for two registers of this size, which the offset is -64 to 63 times.
    Paired(Touch, u8),
    /// `[base, index]`, where the index may count in units of the size.
    Indexed(Touch, u8),
}

/// The numbers in one field. As a `u8` it is its register, or the base of its address.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Argument {
    pub register: u8,
    pub index: u8,
    /// An immediate, a lane, an offset, or the shift of an index.
    pub number: i64,
}

impl Argument {
    pub fn unsigned(self) -> u32 {
        self.number as u32
    }

    pub fn signed(self) -> i32 {
        self.number as i32
    }

    pub fn bits(self) -> u64 {
        self.number as u64
    }

    pub fn float(self) -> f32 {
        f32::from_bits(self.unsigned())
    }
}

impl From<Argument> for u8 {
    fn from(argument: Argument) -> u8 {
        argument.register
    }
}

impl View {
    /// Its spelling, its class, and its width if it is not an arrangement.
    pub const fn row(self) -> (&'static str, Class, Option<u8>) {
        match self {
            View::W | View::Wsp => ("w", Class::General, Some(4)),
            View::X | View::Xsp => ("x", Class::General, Some(8)),
            View::B => ("b", Class::Vector, Some(1)),
            View::H => ("h", Class::Vector, Some(2)),
            View::S => ("s", Class::Vector, Some(4)),
            View::D => ("d", Class::Vector, Some(8)),
            View::Q => ("q", Class::Vector, Some(16)),
            View::B8 => ("8b", Class::Vector, None),
            View::B16 => ("16b", Class::Vector, None),
            View::H4 => ("4h", Class::Vector, None),
            View::H8 => ("8h", Class::Vector, None),
            View::S2 => ("2s", Class::Vector, None),
            View::S4 => ("4s", Class::Vector, None),
            View::D2 => ("2d", Class::Vector, None),
        }
    }

    /// How many elements of this view a register has, unless it is an arrangement.
    pub fn lanes(self) -> Option<i64> {
        self.row().2.map(|bytes| (16 / bytes).into())
    }

    fn accepts(self, register: Register) -> bool {
        let (_, class, bytes) = self.row();
        register.class == class
            && bytes.is_none_or(|bytes| bytes == register.bytes)
            && (self == View::Xsp || class != Class::General || register.number() != Some(SP))
    }

    fn text(self, number: u8) -> String {
        match self.row() {
            _ if (self, number) == (View::Xsp, SP) => "sp".into(),
            (letter, Class::General, _) if number == SP => format!("{letter}zr"),
            (letter, _, Some(_)) => format!("{letter}{number}"),
            (arrangement, _, None) => format!("v{number}.{arrangement}"),
        }
    }
}

impl Field {
    pub fn arrangement(self) -> Option<&'static str> {
        match self {
            Field::In(view) | Field::Out(view) | Field::InOut(view) if view.lanes().is_none() => {
                Some(view.row().0)
            }
            Field::Element(_, view) | Field::List(_, view, _) => Some(view.row().0),
            _ => None,
        }
    }

    pub fn keyword(self) -> Option<&'static str> {
        if let Field::Shift(keyword, ..) | Field::Keyword(keyword) = self { Some(keyword) } else { None }
    }

    /// Takes this field's operands off the front of a list, if they suit it.
    pub fn take(self, operands: &mut &[Operand]) -> Option<Argument> {
        let (register, number) = match self {
            Field::In(View::W | View::X) if operands.first() == Some(&Operand::Immediate(0)) => {
                (SP, take_number(operands)?)
            }
            Field::In(view) => (take_register(operands, Usage::Reads, view)?.unwrap_or(0), 0),
            Field::Out(view) => (take_register(operands, Usage::Writes, view)?.unwrap_or(0), 0),
            Field::InOut(view) => (take_register(operands, Usage::Updates, view)?.unwrap_or(0), 0),
            Field::Element(usage, view) => take_list(operands, usage, view, 1)?,
            Field::List(usage, view, count) => take_list(operands, usage, view, count)?,
            Field::Keyword(_) => (0, 0),
            Field::Bare(..)
            | Field::Scaled(..)
            | Field::Unscaled(..)
            | Field::Paired(..)
            | Field::Indexed(..) => {
                let Operand::Memory(address) = operands.split_off_first()? else { return None };
                return self.address(address);
            }
            Field::Number(..)
            | Field::Multiple(..)
            | Field::Shift(..)
            | Field::Logical(_)
            | Field::ByteMask
            | Field::Float
            | Field::Page => (0, take_number(operands).filter(|&number| self.holds(number))?),
        };
        Some(Argument { register, index: 0, number })
    }

    /// Whether this can be the field's immediate or offset.
    pub fn holds(self, number: i64) -> bool {
        let within =
            |least: i64, most: i64, step: i64| (least..=most).contains(&number) && number % step == 0;
        let word = u32::try_from(number).ok();
        match self {
            Field::Number(least, most) => within(least, most, 1),
            Field::Multiple(least, most, step) | Field::Shift(_, least, most, step) => {
                within(least, most, step)
            }
            Field::Logical(View::W) => word.and_then(encode_logical_immediate_32bit).is_some(),
            Field::Logical(_) => encode_logical_immediate_64bit(number as u64).is_some(),
            Field::ByteMask => number.to_le_bytes().into_iter().all(|byte| matches!(byte, 0 | u8::MAX)),
            Field::Float => word.map(f32::from_bits).and_then(encode_floating_point_immediate).is_some(),
            Field::Scaled(_, bytes) => within(0, 4095 * i64::from(bytes), bytes.into()),
            Field::Unscaled(..) => within(-256, 255, 1),
            Field::Paired(_, bytes) => within(-64 * i64::from(bytes), 63 * i64::from(bytes), bytes.into()),
            _ => number == 0,
        }
    }

    /// What the field does to memory, and to how many bytes.
    pub fn access(self) -> Option<(Touch, u8)> {
        match self {
            Field::Paired(touch, bytes) => Some((touch, 2 * bytes)),
            Field::Bare(touch, bytes)
            | Field::Scaled(touch, bytes)
            | Field::Unscaled(touch, bytes)
            | Field::Indexed(touch, bytes) => Some((touch, bytes)),
            _ => None,
        }
    }

    fn address(self, address: &Address) -> Option<Argument> {
        let Base::Register(base) = address.base else { return None };
        let (index, number) = match (self, address.index) {
            (Field::Indexed(_, bytes), index) => {
                let index =
                    index.filter(|&index| View::X.accepts(index) && [1, bytes].contains(&address.scale))?;
                (index.number().unwrap_or(0), address.scale.ilog2().into())
            }
            (_, None) => (0, address.offset.into()),
            (_, Some(_)) => return None,
        };
        let fits = self.access() == Some((address.touch, address.bytes)) && self.holds(address.offset.into());
        fits.then(|| Argument { register: base.number().unwrap_or(0), index, number })
    }

    pub fn text(self, argument: Argument, symbol: Option<&str>) -> String {
        let Argument { register, index, number } = argument;
        let immediate = || symbol.map_or_else(|| format!("#{number}"), String::from);
        let base = || View::Xsp.text(register);
        match self {
            Field::In(view) | Field::Out(view) | Field::InOut(view) => view.text(register),
            Field::Element(_, view) => {
                format!("v{register}.{}[{number}]", view.row().0)
            }
            Field::List(_, view, count) => {
                let members =
                    (register..register + count).map(|member| format!("v{}.{}", member % 32, view.row().0));
                let lane = view.lanes().map_or_else(String::new, |_| format!("[{number}]"));
                format!("{{{}}}{lane}", members.collect::<Vec<_>>().join(", "))
            }
            Field::Number(..) | Field::Multiple(..) => immediate(),
            Field::Shift(keyword, ..) => format!("{keyword} #{number}"),
            Field::Logical(_) | Field::ByteMask => format!("#{number:#x}"),
            Field::Float => format!("#{:?}", argument.float()),
            Field::Page => symbol.unwrap_or(".").into(),
            Field::Keyword(keyword) => keyword.into(),
            // dynasm marks the index of a byte as shifted, if by nothing.
            Field::Indexed(_, 2..) if number == 0 => format!("[{}, x{index}]", base()),
            Field::Indexed(..) => format!("[{}, x{index}, lsl #{number}]", base()),
            Field::Bare(..) | Field::Scaled(..) | Field::Unscaled(..) | Field::Paired(..) => {
                match (number, symbol) {
                    (0, None) => format!("[{}]", base()),
                    _ => format!("[{}, {}]", base(), immediate()),
                }
            }
        }
    }
}

fn take_number(operands: &mut &[Operand]) -> Option<i64> {
    if let Operand::Immediate(number) = *operands.split_off_first()? { Some(number) } else { None }
}

/// The register's number, if it has one yet.
fn take_register(operands: &mut &[Operand], usage: Usage, view: View) -> Option<Option<u8>> {
    match (usage, operands.split_off_first()?) {
        (Usage::Reads, &Operand::Use(register))
        | (Usage::Writes, &Operand::Def(register))
        | (Usage::Updates, &Operand::Tied { output: register, .. }) => {
            view.accepts(register).then(|| register.number())
        }
        _ => None,
    }
}

/// The first register, and the lane if the view is an element.
fn take_list(operands: &mut &[Operand], usage: Usage, view: View, count: u8) -> Option<(u8, i64)> {
    let first = take_register(operands, usage, View::B16)?;
    for position in 1..count {
        if take_register(operands, usage, View::B16)?? != (first? + position) % 32 {
            return None;
        }
    }
    let lane = match view.lanes() {
        Some(lanes) => take_number(operands).filter(|lane| (0..lanes).contains(lane))?,
        None => 0,
    };
    Some((first.unwrap_or(0), lane))
}
