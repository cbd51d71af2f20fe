//! What the generator knows of a value: its element type and its shape.

use std::fmt;

use nc_dialects::Scalar;

use super::Generator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Real(Scalar),
    /// By the type of its parts.
    Complex(Scalar),
}

impl Type {
    pub const BOOL: Type = Type::Real(Scalar::Bool);
    pub const I64: Type = Type::Real(Scalar::I64);

    pub fn integer(self) -> Option<Scalar> {
        self.real().filter(|scalar| scalar.is_integer())
    }

    pub fn float(self) -> Option<Scalar> {
        self.real().filter(|scalar| scalar.is_float())
    }

    /// An integer or a float.
    pub fn ordered(self) -> Option<Scalar> {
        self.integer().or(self.float())
    }

    pub fn real(self) -> Option<Scalar> {
        match self {
            Type::Real(scalar) => Some(scalar),
            Type::Complex(_) => None,
        }
    }

    pub fn complex_of(part: Scalar) -> Option<Type> {
        [Scalar::F32, Scalar::F64].contains(&part).then_some(Type::Complex(part))
    }

    /// The type of an array of these, or this type for an empty shape.
    pub fn spell(self, shape: &[Extent]) -> String {
        if shape.is_empty() { self.to_string() } else { format!("[{self}; {}]", list(shape)) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Real(scalar) => scalar.fmt(out),
            Type::Complex(part) => write!(out, "c{}", part.bits()),
        }
    }
}

/// `scale * size + constant`. With a scale of 0 it is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: &'static str,
    pub scale: usize,
    pub constant: usize,
}

impl Extent {
    /// The size that calls sweep past several vectors.
    pub const LONG: Extent = Extent::of("n");
    /// The size that stays small.
    pub const SHORT: Extent = Extent::of("m");
    pub const AREA: Extent = Extent::of("m * n");

    const fn of(size: &'static str) -> Extent {
        Extent { size, scale: 1, constant: 0 }
    }

    pub fn fixed(constant: usize) -> Extent {
        Extent { size: "", scale: 0, constant }
    }

    pub fn as_fixed(self) -> Option<usize> {
        (self.scale == 0).then_some(self.constant)
    }

    pub fn times(self, factor: usize) -> Extent {
        Extent { scale: self.scale * factor, constant: self.constant * factor, ..self }
    }

    pub fn plus(self, more: usize) -> Extent {
        Extent { constant: self.constant + more, ..self }
    }

    /// How many elements this has beyond `other` whatever the sizes, or `None` if it may have fewer.
    pub fn slack(self, other: Extent) -> Option<usize> {
        let covers = other.scale == 0 || self.size == other.size && self.scale >= other.scale;
        self.constant.checked_sub(other.constant).filter(|_| covers)
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.scale {
            0 => write!(out, "{}", self.constant),
            scale => out.write_str(&affine(scale, self.size, self.constant)),
        }
    }
}

/// `scale * term + offset`, without what does nothing.
pub fn affine(scale: usize, term: &str, offset: usize) -> String {
    let product = if scale == 1 { term.into() } else { format!("{scale} * {term}") };
    if offset == 0 { product } else { format!("{product} + {offset}") }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A tuple, or its only part.
pub fn tuple(parts: &[String]) -> String {
    if let [only] = parts { only.clone() } else { format!("({})", list(parts)) }
}

impl Generator {
    /// Mostly one that the program has already, so that its statements meet in the same arrays.
    pub fn any_type(&mut self) -> Type {
        if !self.palette.is_empty() && !self.choices.percent(if self.is_crowded() { 4 } else { 20 }) {
            return self.choices.pick(&self.palette);
        }
        let mut types = vec![(5, Type::Real(Scalar::I32)), (10, Type::Real(Scalar::F32))];
        types.extend(
            Scalar::ALL.map(|scalar| (if scalar == Scalar::F64 { 10 } else { 4 }, Type::Real(scalar))),
        );
        types.extend([(3, Type::Complex(Scalar::F32)), (2, Type::Complex(Scalar::F64))]);
        let ty = self.choices.weighted(&types);
        self.palette.push(ty);
        ty
    }

    /// A type that `suits` accepts, as it must some real type.
    pub fn type_that(&mut self, suits: impl Fn(Type) -> bool) -> Type {
        let ty = self.any_type();
        if suits(ty) {
            return ty;
        }
        let reals: Vec<Type> = Scalar::ALL.into_iter().map(Type::Real).filter(|&ty| suits(ty)).collect();
        self.choices.pick(&reals)
    }

    pub fn integer_type(&mut self) -> Type {
        self.type_that(|ty| ty.integer().is_some())
    }

    pub fn any_extent(&mut self) -> Extent {
        let (long, fixed) = (Extent::LONG, Extent::fixed);
        if self.counters().is_empty() && !self.choices.percent(20) {
            return self.choices.weighted(&[
                (16, long),
                (1, long.plus(3)),
                (2, long.times(2)),
                (1, Extent::AREA),
            ]);
        }
        let longer = fixed(self.choices.pick(&[5, 0, 1, 6, 7, 8, 12, 16, 16, 19, 32, 64, 70]));
        self.choices.weighted(&[
            (6, long),
            (2, Extent::SHORT),
            (1, fixed(2)),
            (1, fixed(3)),
            (2, fixed(4)),
            (3, longer),
        ])
    }

    pub fn any_shape(&mut self) -> Vec<Extent> {
        let mut shape = vec![self.any_extent()];
        if self.choices.percent(15) {
            let other =
                self.choices.pick(&[Extent::SHORT, Extent::fixed(2), Extent::fixed(3), Extent::fixed(4)]);
            shape.insert(self.choices.percent(30).into(), other);
        }
        shape
    }
}
