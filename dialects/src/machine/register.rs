//! Registers, virtual and physical, and their names.

use crate::{Scalar, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    General,
    /// Scalar floats live here too.
    Vector,
    /// A bit for each lane.
    Mask,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

    /// Where a value of this type lives.
    pub fn of(ty: Type) -> Class {
        match (ty.is_vector(), ty.scalar) {
            (true, Scalar::Bool) => Class::Mask,
            (false, scalar) if !scalar.is_float() => Class::General,
            _ => Class::Vector,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Value(Value),
    Physical(u8),
}

/// A register as one instruction names it: `eax` and `rax` are two views of one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub place: Place,
    pub class: Class,
    /// The width of the view.
    pub bytes: u8,
    /// The physical register that a value has to be in here.
    pub fixed: Option<u8>,
}

impl Register {
    /// A value, seen through the usual register for its type: at least 4 bytes of a general register, or
    /// 16 of a vector register. The bits beyond the type's own are junk.
    pub fn of(value: Value, ty: Type) -> Register {
        let class = Class::of(ty);
        let bytes = match class {
            Class::General => ty.bytes().max(4),
            Class::Vector => ty.bytes().max(16),
            Class::Mask => 8,
        };
        Register { place: Place::Value(value), class, bytes: bytes.min(u8::MAX.into()) as u8, fixed: None }
    }

    pub fn physical(class: Class, number: u8, bytes: u8) -> Register {
        Register { place: Place::Physical(number), class, bytes, fixed: None }
    }

    /// The same place, seen at another width.
    pub fn view(self, bytes: u32) -> Register {
        Register { bytes: bytes as u8, ..self }
    }

    pub fn fixed(self, number: u8) -> Register {
        Register { fixed: Some(number), ..self }
    }

    pub fn value(self) -> Option<Value> {
        if let Place::Value(value) = self.place { Some(value) } else { None }
    }

    /// The physical register, if it has been chosen or prescribed.
    pub fn number(self) -> Option<u8> {
        if let Place::Physical(number) = self.place { Some(number) } else { self.fixed }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    #[default]
    X86_64,
    Aarch64,
}

impl Architecture {
    pub const ALL: [Architecture; 2] = [Architecture::X86_64, Architecture::Aarch64];

    pub fn name(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86-64",
            Architecture::Aarch64 => "aarch64",
        }
    }

    /// What assemblers call a view of a register, if there is such a one.
    pub fn register_name(self, class: Class, number: u8, bytes: u8) -> Option<String> {
        match self {
            Architecture::X86_64 => x86_register_name(class, number, bytes),
            Architecture::Aarch64 => aarch64_register_name(class, number, bytes),
        }
    }
}

fn aarch64_register_name(class: Class, number: u8, bytes: u8) -> Option<String> {
    Some(match (class, number, bytes) {
        (Class::General, 31, 8) => "sp".into(),
        (Class::General, ..31, 4) => format!("w{number}"),
        (Class::General, ..31, 8) => format!("x{number}"),
        (Class::Vector, ..32, 1 | 2 | 4 | 8 | 16) => {
            format!("{}{number}", ['b', 'h', 's', 'd', 'q'][bytes.ilog2() as usize])
        }
        _ => return None,
    })
}

fn x86_register_name(class: Class, number: u8, bytes: u8) -> Option<String> {
    let stem = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    Some(match (class, number, bytes) {
        (Class::General, ..8, 1) => format!("{}l", stem?.trim_end_matches('x')),
        (Class::General, ..8, 2) => stem?.to_string(),
        (Class::General, ..8, 4) => format!("e{}", stem?),
        (Class::General, ..8, 8) => format!("r{}", stem?),
        (Class::General, ..16, 1) => format!("r{number}b"),
        (Class::General, ..16, 2) => format!("r{number}w"),
        (Class::General, ..16, 4) => format!("r{number}d"),
        (Class::General, ..16, 8) => format!("r{number}"),
        (Class::Vector, ..32, 16) => format!("xmm{number}"),
        (Class::Vector, ..32, 32) => format!("ymm{number}"),
        (Class::Vector, ..32, 64) => format!("zmm{number}"),
        (Class::Mask, ..8, 8) => format!("k{number}"),
        _ => return None,
    })
}
