//! Literals, and the constants that act as literals: each takes its type from its context.

use nc_dialects::{Arith, Diagnostic, FpModel, Origin, Scalar, Span, Traced};

use super::constant::{Constant, Fixed};
use super::lessons::{Base, Class};
use super::value::{Data, Numeric, Tree, Val};
use super::{Lowered, Lowering};
use crate::ast::{self, Literal};

impl<'p> Lowering<'p> {
    pub(super) fn literal(
        &mut self,
        literal: &Literal,
        suffix: Option<&'p ast::Type>,
        negative: bool,
    ) -> Lowered<Data> {
        let span = self.builder.span;
        let element = match (suffix, literal) {
            (Some(suffix), _) => {
                let ty = self.resolve(suffix)?;
                ty.leaves().first().map_or(Numeric::I64, |ty| ty.element)
            }
            (None, Literal::Float(..)) => Numeric::real(self.lessons.open(self.site(), 0, Class::Real, None)),
            (None, &Literal::Integer(value)) => {
                let preferred = (!negative && value > i64::MAX as u128).then_some(Scalar::U64);
                Numeric::real(self.lessons.open(self.site(), 0, Class::Number, preferred))
            }
        };
        let scalar = self.scalar(element);
        let magnitude = match *literal {
            _ if scalar.is_float() => literal.nearest(scalar),
            _ if scalar.is_fixed() => {
                let sign = if negative { -1.0 } else { 1.0 };
                sign * scalar.to_float(self.fitted(
                    sign * literal.nearest(Scalar::F64),
                    scalar,
                    "this literal",
                ))
            }
            Literal::Float(..) => {
                return Err(self.error(
                    span,
                    format!("a floating-point literal cannot be `{scalar}`"),
                    "not an integer",
                ));
            }
            Literal::Integer(value) => {
                let value = if negative { -(value as i128) } else { value as i128 };
                self.demand_fit(value, scalar, "this literal");
                return Ok(Data::scalar(element, self.builder.bits(scalar, scalar.wrap(value))));
            }
        };
        if magnitude.is_infinite() {
            let error = Diagnostic::new(format!("this literal is out of range for `{scalar}`"));
            self.report(error.label(span, "too large").help("for infinity, write `INF`"));
        }
        let origin = (self.options.traces_constants
            && !(literal.is_exactly(magnitude) && literal.nearest(Scalar::F64) == magnitude))
            .then(|| {
                Origin::Literal(format!("{}{}", if negative { "-" } else { "" }, literal.text())).into()
            });
        let bits = scalar.round(if negative { -magnitude } else { magnitude });
        Ok(Data::scalar(element, self.builder.traced_constant(Traced { scalar, bits, origin })))
    }

    /// An error here leaves the walk to go on, since a later use may yet change the type.
    fn demand_fit(&mut self, value: i128, scalar: Scalar, what: &str) {
        let (lowest, highest) = scalar.integer_range();
        if !(lowest..=highest).contains(&value) {
            let error = Diagnostic::new(format!("{what} is out of range for `{scalar}`"));
            self.report(error.label(self.builder.span, format!("{value} is outside {lowest}..={highest}")));
        }
    }

    /// The bits of the nearest fixed-point number. An error leaves the walk to go on, likewise.
    fn fitted(&mut self, value: f64, scalar: Scalar, what: &str) -> u64 {
        let format = scalar.fixed().expect("it is a fixed-point type");
        let (lowest, highest) = scalar.integer_range();
        // The end of the range, such as 1.0 for `fix<1, 15>`, stands for the highest value.
        if value.is_nan() || !(lowest..=highest + 1).contains(&format.steps_in(value)) {
            let [low, high] = [lowest, highest + 1].map(|steps| steps as f64 * format.step());
            let error = Diagnostic::new(format!("{what} is out of range for `{scalar}`"));
            self.report(error.label(self.builder.span, format!("{value:?} is outside {low:?}..{high:?}")));
        }
        scalar.round(value)
    }

    /// A use of the constant called `name`, where what was computed in `i64` or `f64` acts as a literal.
    pub(super) fn as_literal(&mut self, constant: &Constant, name: &str) -> Lowered<Val> {
        let mut number = 0;
        // The fields of a struct keep the types that it gives them.
        let mut in_struct = constant
            .without_tuples()
            .into_iter()
            .flat_map(|part| vec![matches!(part, Tree::Struct(..)); part.leaves().len()]);
        let converted = constant.map(|fixed| {
            if in_struct.next() == Some(true) {
                return fixed.clone();
            }
            let class = match fixed.scalar {
                Scalar::I64 => Class::Number,
                Scalar::F64 => Class::Real,
                Scalar::U64 if fixed.element.is_open() => Class::Number,
                scalar => {
                    return Fixed {
                        element: Numeric { base: Base::Known(scalar), ..fixed.element },
                        ..fixed.clone()
                    };
                }
            };
            number += 1;
            let preferred = Some(fixed.scalar).filter(|&scalar| scalar == Scalar::U64);
            let element =
                Numeric { base: self.lessons.open(self.site(), number, class, preferred), ..fixed.element };
            self.convert(fixed, element, name)
        });
        self.spend(0).map(|()| self.import(&converted))
    }

    fn convert(&mut self, fixed: &Fixed, element: Numeric, name: &str) -> Fixed {
        let (from, to) = (fixed.scalar, self.scalar(element));
        if from == to {
            return Fixed { element, ..fixed.clone() };
        }
        if let Some(division) = element.truncated.filter(|_| to.is_real()) {
            self.report_truncation(division);
        }
        self.spend(fixed.lanes.bits.len() / 64).ok();
        let what = format!("`{name}`");
        let convert = |operand: Traced| {
            if to.is_integer() {
                self.demand_fit(from.to_integer(operand.bits), to, &what);
            } else if to.is_fixed() {
                self.fitted(
                    Scalar::F64
                        .to_float(Arith::Cast.evaluate(from, Scalar::F64, &[operand.bits]).unwrap_or(0)),
                    to,
                    &what,
                );
            }
            let bits = Arith::Cast.evaluate(from, to, &[operand.bits]).expect("a cast cannot fail");
            if self.options.traces_constants {
                self.builder.trace_op(Arith::Cast, FpModel::CONSISTENT, vec![operand], to, bits)
            } else {
                Traced { scalar: to, bits, origin: None }
            }
        };
        Fixed {
            element,
            scalar: to,
            shape: fixed.shape.clone(),
            lanes: fixed.lanes.iter(from).map(convert).collect(),
        }
    }

    /// The value being lowered is used as a float, and comes from this division.
    pub(super) fn report_truncation(&mut self, division: Span) {
        let error = Diagnostic::new("an integer division that leaves a remainder is used as a float")
            .label(division, "this divides integers, and drops the remainder")
            .label(self.builder.span, "used as a float here");
        self.report(error.help("write a float, as in `1.0 / 2`, or keep the integer result with `as i64`"));
    }
}
