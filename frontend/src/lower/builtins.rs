//! The built-in functions.

use nc_dialects::{Arith, Diagnostic, FpModel, Provision, Scalar};

use super::lessons::{Base, Class};
use super::value::{Data, Numeric, Parts};
use super::{Lowered, Lowering, complex};
use crate::ast::Expr;
use crate::program::Origin;

#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    /// One op, on operands of one type in this class.
    Op(Arith, Class),
    Math(Arith),
    Abs,
    AbsDiff,
    Clamp,
    Select,
    /// Compares the absolute value with infinity.
    Classify(Arith),
    IsNan,
    ToBits,
    FromBits,
    Complex,
    Conj,
    Rarely,
    Whole(Whole),
}

/// The built-ins that take whole arrays.
#[derive(Clone, Copy, PartialEq)]
pub enum Whole {
    Reduce(Arith),
    Position(Arith),
    Len,
    Reverse,
    Transpose,
    Permute,
    Concat,
    Interleave,
}

pub const SQRT: Builtin = Builtin::Op(Arith::Sqrt, Class::Real);

const BUILTINS: &[(&str, Builtin)] = {
    use Builtin::{Classify, Op};
    use Class::{Float, Integer, Number, Real};
    use Whole::{Position, Reduce};
    &[
        ("abs", Builtin::Abs),
        ("min", Op(Arith::Min, Number)),
        ("max", Op(Arith::Max, Number)),
        ("clamp", Builtin::Clamp),
        ("select", Builtin::Select),
        ("sqrt", SQRT),
        ("fma", Op(Arith::Fma, Float)),
        ("floor", Op(Arith::Floor, Real)),
        ("ceil", Op(Arith::Ceil, Real)),
        ("trunc", Op(Arith::Trunc, Real)),
        ("round", Op(Arith::Round, Float)),
        ("round_even", Op(Arith::RoundEven, Float)),
        ("copysign", Op(Arith::CopySign, Float)),
        ("is_nan", Builtin::IsNan),
        ("is_inf", Classify(Arith::Eq)),
        ("is_finite", Classify(Arith::Lt)),
        ("to_bits", Builtin::ToBits),
        ("from_bits", Builtin::FromBits),
        ("add_sat", Op(Arith::AddSat, Integer)),
        ("sub_sat", Op(Arith::SubSat, Integer)),
        ("abs_diff", Builtin::AbsDiff),
        ("mul_high", Op(Arith::MulHigh, Integer)),
        ("popcount", Op(Arith::Popcount, Integer)),
        ("leading_zeros", Op(Arith::LeadingZeros, Integer)),
        ("trailing_zeros", Op(Arith::TrailingZeros, Integer)),
        ("complex", Builtin::Complex),
        ("conj", Builtin::Conj),
        ("sum", Builtin::Whole(Reduce(Arith::Add))),
        ("prod", Builtin::Whole(Reduce(Arith::Mul))),
        ("minimum", Builtin::Whole(Reduce(Arith::Min))),
        ("maximum", Builtin::Whole(Reduce(Arith::Max))),
        ("any", Builtin::Whole(Reduce(Arith::Or))),
        ("all", Builtin::Whole(Reduce(Arith::And))),
        ("argmin", Builtin::Whole(Position(Arith::Min))),
        ("argmax", Builtin::Whole(Position(Arith::Max))),
        ("len", Builtin::Whole(Whole::Len)),
        ("reverse", Builtin::Whole(Whole::Reverse)),
        ("transpose", Builtin::Whole(Whole::Transpose)),
        ("permute", Builtin::Whole(Whole::Permute)),
        ("concat", Builtin::Whole(Whole::Concat)),
        ("interleave", Builtin::Whole(Whole::Interleave)),
    ]
};

/// Every built-in that source of this origin may call, with its name.
pub fn builtins(origin: Origin) -> impl Iterator<Item = (&'static str, Builtin)> {
    let binades = Arith::BINADES.iter().map(|&op| (op.name(), Builtin::Op(op, Class::Float)));
    let private = binades.chain([("rarely", Builtin::Rarely)]).filter(move |_| origin == Origin::Library);
    BUILTINS
        .iter()
        .copied()
        .chain(Arith::MATH.iter().map(|&op| (op.name(), Builtin::Math(op))))
        .chain(private)
}

impl Builtin {
    /// How many arguments it takes. `None` is one or more.
    pub fn arity(self) -> Option<usize> {
        match self {
            Builtin::Op(op, _) | Builtin::Math(op) => Some(op.arity()),
            Builtin::Whole(Whole::Concat | Whole::Interleave) => None,
            Builtin::Clamp | Builtin::Select => Some(3),
            Builtin::AbsDiff | Builtin::Complex | Builtin::Whole(Whole::Permute) => Some(2),
            _ => Some(1),
        }
    }
}

impl Lowering<'_> {
    /// Applies a built-in to as many operands as it takes.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        name: &str,
        mut operands: Vec<Data>,
        origins: &[&Expr],
    ) -> Lowered<Data> {
        let user = &format!("`{name}`");
        let first = operands[0].element;
        match builtin {
            Builtin::Op(op, class) => {
                let element = self.alike(&operands, class, user, origins)?;
                self.map_op(op, operands, element)
            }
            Builtin::Math(op) => {
                let element = self.alike(&operands, Class::Float, user, origins)?;
                let scalar = self.scalar(element);
                let computed_in = if scalar.is_half() { Scalar::F32 } else { scalar };
                self.map_watched(Some(op), operands, element, true, move |builder, operands| {
                    let operands: Vec<_> =
                        operands.iter().map(|parts| builder.cast(parts.re, computed_in)).collect();
                    let result = builder.arith(op, &operands);
                    builder.cast(result, scalar).into()
                })
            }
            // The analysis cannot follow the formula's scaling. This bounds it, as it is within 3 ULP.
            Builtin::Abs
                if first.complex
                    && self.options.traces_constants
                    && !self.options.marks_wishes
                    && !self.builder.model.is_strict() =>
            {
                self.map(operands, Numeric { complex: false, ..first }, true, |builder, operands| {
                    builder.model = FpModel::CONSISTENT.with(Provision::LooseMath);
                    builder.arith(Arith::Hypot, &operands[0].values().collect::<Vec<_>>()).into()
                })
            }
            Builtin::Abs if first.complex => self.map_watched(
                Some(Arith::Abs),
                operands,
                Numeric { complex: false, ..first },
                true,
                |builder, operands| {
                    complex::modulus(builder, operands[0].re, operands[0].im.expect("it is complex")).into()
                },
            ),
            Builtin::Abs => self.builtin(Builtin::Op(Arith::Abs, Class::Number), name, operands, origins),
            Builtin::AbsDiff => {
                let element = self.alike(&operands, Class::Integer, user, origins)?;
                let distance = self.map_op(Arith::AbsDiff, operands, element)?;
                self.reinterpret(distance, Class::Integer, unsigned_of, |scalar| Some(scalar.signed()))
            }
            Builtin::Clamp => {
                let element = self.alike(&operands, Class::Number, user, origins)?;
                self.map(operands, element, false, |builder, operands| {
                    let raised = builder.arith(Arith::Max, &[operands[0].re, operands[1].re]);
                    builder.arith(Arith::Min, &[raised, operands[2].re]).into()
                })
            }
            Builtin::Rarely => {
                self.demand_bool(&operands[0], origins[0])?;
                self.map_op(Arith::Rarely, operands, Numeric::BOOL)
            }
            Builtin::Select => self.select(operands, origins),
            Builtin::Classify(_) | Builtin::IsNan => {
                self.demand(first, Class::Float, user, origins[0])?;
                self.classify(builtin, operands)
            }
            Builtin::ToBits if self.scalar(first).is_fixed() => {
                let to = self.scalar(first).storage();
                self.map(operands, Numeric::known(to), false, move |builder, operands| {
                    builder.bitcast(operands[0].re, to).into()
                })
            }
            Builtin::ToBits => {
                self.demand(first, Class::Float, user, origins[0])?;
                self.reinterpret(operands.remove(0), Class::Integer, unsigned_of, float_of)
            }
            Builtin::FromBits => self.float_from_bits(operands.remove(0), origins[0]),
            Builtin::Complex => {
                let element =
                    Numeric { complex: true, ..self.alike(&operands, Class::Float, user, origins)? };
                if self.scalar(element).is_half() {
                    let message = format!("`complex` needs `f32` or `f64`, found `{}`", self.scalar(element));
                    return Err(self.error(origins[0].span, message, "convert it with `as f32`"));
                }
                self.map(operands, element, false, |_, operands| {
                    Parts::complex(operands[0].re, operands[1].re)
                })
            }
            Builtin::Conj => {
                self.demand(Numeric { complex: false, ..first }, Class::Float, user, origins[0])?;
                self.map(operands, first, false, |builder, operands| Parts {
                    im: operands[0].im.map(|im| builder.arith(Arith::Neg, &[im])),
                    ..operands[0]
                })
            }
            Builtin::Whole(whole) => self.on_whole_arrays(whole, user, operands, origins),
        }
    }

    fn on_whole_arrays(
        &mut self,
        builtin: Whole,
        user: &str,
        mut operands: Vec<Data>,
        origins: &[&Expr],
    ) -> Lowered<Data> {
        if let Some(position) = operands.iter().position(Data::is_scalar) {
            let found = self.show_data(&operands[position]);
            let error = Diagnostic::new(format!("{user} needs an array, found `{found}`"));
            return Err(self.report(error.label(origins[position].span, "a scalar")));
        }
        let first = operands[0].element;
        match builtin {
            Whole::Reduce(op) => {
                match op {
                    Arith::And | Arith::Or => self.demand_bool(&operands[0], origins[0])?,
                    Arith::Add | Arith::Mul => {
                        self.demand(Numeric { complex: false, ..first }, Class::Number, user, origins[0])?
                    }
                    _ => self.demand(first, Class::Number, user, origins[0])?,
                }
                self.reduce(op, &operands[0])
            }
            Whole::Position(op) => {
                self.demand(first, Class::Number, user, origins[0])?;
                Ok(self.extreme_position(op, &operands[0]))
            }
            Whole::Len => Ok(Data::scalar(Numeric::I64, operands[0].shape[0])),
            Whole::Reverse => self.reverse(&operands[0]),
            Whole::Transpose => self.transpose(&operands[0], operands[0].shape.len()),
            Whole::Permute => self.permute(operands.remove(0), operands.remove(0), origins[1]),
            Whole::Concat => self.concat(operands, origins),
            Whole::Interleave => self.interleave(operands, origins),
        }
    }

    /// The one real type of all operands, which must be in `class`.
    fn alike(&mut self, operands: &[Data], class: Class, user: &str, origins: &[&Expr]) -> Lowered<Numeric> {
        self.each(operands.iter().zip(origins), |this, (operand, origin)| {
            this.demand(operand.element, class, user, origin)
        })?;
        self.join_all(operands, origins)
    }

    fn select(&mut self, mut operands: Vec<Data>, origins: &[&Expr]) -> Lowered<Data> {
        self.demand_bool(&operands[0], origins[0])?;
        let element = self.join_all(&operands[1..], &origins[1..])?;
        operands[1..].iter_mut().for_each(|operand| operand.element = element);
        self.map(operands, element, false, |builder, operands| {
            let pairs = operands[1].values().zip(operands[2].values());
            Parts::of(
                &pairs
                    .map(|(first, second)| builder.select(operands[0].re, first, second))
                    .collect::<Vec<_>>(),
            )
        })
    }

    /// `is_nan`, `is_inf` and `is_finite`, which tell the truth in every model.
    fn classify(&mut self, builtin: Builtin, operands: Vec<Data>) -> Lowered<Data> {
        self.map(operands, Numeric::BOOL, false, move |builder, operands| {
            let value = operands[0].re;
            complex::as_written(builder, |builder| match builtin {
                Builtin::Classify(comparison) => {
                    let (size, infinity) = (
                        builder.arith(Arith::Abs, &[value]),
                        builder.float(builder.ty(value), f64::INFINITY),
                    );
                    builder.arith(comparison, &[size, infinity]).into()
                }
                _ => builder.arith(Arith::Ne, &[value, value]).into(),
            })
        })
    }

    fn float_from_bits(&mut self, operand: Data, origin: &Expr) -> Lowered<Data> {
        self.demand(operand.element, Class::Integer, "`from_bits`", origin)?;
        let hint = self.lessons.open(self.site(), 1, Class::Integer, Some(Scalar::U64));
        if self.lessons.decided(operand.element.base).is_none() {
            self.lessons.unify(operand.element.base, hint);
        }
        if float_of(self.scalar(operand.element)).is_none() {
            let found = self.show_element(operand.element);
            let error = Diagnostic::new(format!("`from_bits` needs `u16`, `u32` or `u64`, found `{found}`"));
            let to = Scalar::integer(self.scalar(operand.element).bits().max(16), false);
            let error = error.label(origin.span, format!("this is `{found}`"));
            return Err(self.report(self.suggest_cast(error, operand.element, Numeric::known(to), origin)));
        }
        if self.scalar(operand.element) == Scalar::U16 {
            // Two floats have this width, so the context picks.
            let open = self.lessons.open(self.site(), 2, Class::Float, Some(Scalar::F16));
            let base = if self.lessons.scalar(open).is_half() { open } else { Base::Known(Scalar::F16) };
            let to = self.lessons.scalar(base);
            return self.map(vec![operand], Numeric::real(base), false, move |builder, operands| {
                builder.bitcast(operands[0].re, to).into()
            });
        }
        self.reinterpret(operand, Class::Float, float_of, unsigned_of)
    }

    /// The same bits in the type that `forward` gives. If the operand's type is open, so is the result's, in
    /// `class`, and a later use of the result decides the operand's type by way of `backward`.
    fn reinterpret(
        &mut self,
        operand: Data,
        class: Class,
        forward: Counterpart,
        backward: Counterpart,
    ) -> Lowered<Data> {
        let from = operand.element.base;
        let mut base = None;
        if self.lessons.decided(from).is_none() {
            let open = self.lessons.open(self.site(), 0, class, forward(self.lessons.scalar(from)));
            let wanted = self.lessons.decided(open);
            if let Some(scalar) = wanted.and_then(backward) {
                self.lessons.unify(from, Base::Known(scalar));
            }
            base = wanted.is_none().then_some(open);
        }
        let to = forward(self.lessons.scalar(from)).expect("the operand's type has been checked");
        let op =
            if to.is_float() == self.lessons.scalar(from).is_float() { Arith::Cast } else { Arith::Bitcast };
        let element = Numeric::real(base.unwrap_or(Base::Known(to)));
        self.map(vec![operand], element, false, move |builder, operands| {
            builder.value(op, &[operands[0].re], to).into()
        })
    }
}

type Counterpart = fn(Scalar) -> Option<Scalar>;

fn unsigned_of(scalar: Scalar) -> Option<Scalar> {
    Some(scalar.unsigned())
}

fn float_of(bits: Scalar) -> Option<Scalar> {
    Scalar::FLOATS.into_iter().find(|float| float.unsigned() == bits)
}
