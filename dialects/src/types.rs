//! The types of IR values, and how numbers are held as bits.

use std::fmt;

use crate::Fix;

/// The most lanes that a vector may have.
pub const MAX_LANES: u32 = 1 << 16;

/// The type of one lane. Its value is held as bits in a `u64`, zero above the type's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    F16,
    Bf16,
    /// It lasts until the first pass, and in signatures.
    Fix(Fix),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    Fixed,
}

impl Scalar {
    /// All but the fixed-point types.
    pub const ALL: [Scalar; 13] = {
        use Scalar::{Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, F16, Bf16]
    };

    const fn row(self) -> (&'static str, Class, u32) {
        match self {
            Scalar::Bool => ("bool", Class::Bool, 1),
            Scalar::I8 => ("i8", Class::Signed, 8),
            Scalar::I16 => ("i16", Class::Signed, 16),
            Scalar::I32 => ("i32", Class::Signed, 32),
            Scalar::I64 => ("i64", Class::Signed, 64),
            Scalar::U8 => ("u8", Class::Unsigned, 8),
            Scalar::U16 => ("u16", Class::Unsigned, 16),
            Scalar::U32 => ("u32", Class::Unsigned, 32),
            Scalar::U64 => ("u64", Class::Unsigned, 64),
            Scalar::F32 => ("f32", Class::Float, 32),
            Scalar::F64 => ("f64", Class::Float, 64),
            Scalar::F16 => ("f16", Class::Float, 16),
            Scalar::Bf16 => ("bf16", Class::Float, 16),
            Scalar::Fix(format) => ("fix", Class::Fixed, format.bits()),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn from_name(name: &str) -> Option<Scalar> {
        let plain = Scalar::ALL.into_iter().find(|scalar| scalar.name() == name);
        plain.or_else(|| Fix::from_word(name).map(Scalar::Fix))
    }

    /// What [`Scalar::from_name`] reads.
    pub fn word(self) -> String {
        self.fixed().map_or_else(|| self.name().into(), Fix::word)
    }

    /// The integer type of this many bits, which must be 8, 16, 32 or 64.
    pub fn integer(bits: u32, signed: bool) -> Scalar {
        let class = if signed { Class::Signed } else { Class::Unsigned };
        let found = Scalar::ALL.into_iter().find(|scalar| scalar.row().1 == class && scalar.bits() == bits);
        found.expect("an integer has 8, 16, 32 or 64 bits")
    }

    /// The signed integer type of the same size.
    pub fn signed(self) -> Scalar {
        Scalar::integer(self.bytes() * 8, true)
    }

    /// The unsigned integer type of the same size.
    pub fn unsigned(self) -> Scalar {
        Scalar::integer(self.bytes() * 8, false)
    }

    pub fn bits(self) -> u32 {
        self.row().2
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        self.row().1 == Class::Float
    }

    pub fn is_integer(self) -> bool {
        matches!(self.row().1, Class::Signed | Class::Unsigned)
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        self.row().1 == Class::Signed
    }

    fn has_sign(self) -> bool {
        self.fixed().map_or(self.is_signed(), Fix::is_signed)
    }

    /// Every bit of the type set: `true` for `bool`, and a true lane of an integer mask.
    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The lowest and highest value of an integer type or `bool`, or count of a fixed-point type's steps.
    pub fn integer_range(self) -> (i128, i128) {
        if self.has_sign() {
            (-i128::from(self.sign_bit()), i128::from(self.sign_bit()) - 1)
        } else {
            (0, i128::from(self.all_ones()))
        }
    }

    /// The number that the bits of an integer or `bool` stand for.
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.has_sign() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
    }

    /// The bits of `value`, wrapped to this integer type.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.all_ones()
    }

    /// A vector of `lanes` of these, or the scalar itself for one lane.
    pub const fn by(self, lanes: u32) -> Type {
        Type { scalar: self, lanes }
    }
}

/// A scalar (one lane) or a vector of any length. Addresses are `i64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u32,
}

impl Type {
    pub const BOOL: Type = Scalar::Bool.by(1);
    pub const I32: Type = Scalar::I32.by(1);
    pub const I64: Type = Scalar::I64.by(1);

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes
    }

    /// As many lanes, of another type.
    pub fn of(self, scalar: Scalar) -> Type {
        scalar.by(self.lanes)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        scalar.by(1)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Scalar::Fix(format) = self { format.fmt(out) } else { out.write_str(self.name()) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(out, "{}x{}", self.scalar, self.lanes)
        } else {
            out.write_str(&self.scalar.word())
        }
    }
}
