//! Operators, casts and the parts of complex numbers.

use super::Generator;
use super::expressions::Form;
use super::types::{Extent, Type};

pub const FORMS: &[(u32, Form)] = &[
    (20, Generator::binary),
    (4, Generator::unary),
    (16, |generator, ty, shape| {
        (ty == Type::BOOL).then(|| format!("(!{})", generator.expression(ty, shape)))
    }),
    (8, Generator::cast),
    (90, Generator::comparison),
    (4, Generator::shift),
    (5, Generator::integer_division),
    (5, Generator::short_circuit),
    (1, Generator::complex_part),
    (8, Generator::complex_with_real),
];

impl Generator {
    /// One that takes two of this type, gives a third, and cannot fail.
    pub fn operator(&mut self, ty: Type) -> &'static str {
        self.choices.weighted(match ty {
            Type::BOOL => &[(1, "^"), (1, "&"), (1, "|")],
            Type::Complex(_) => &[(5, "+"), (4, "-"), (8, "*"), (1, "/")],
            _ if ty.float().is_some() => &[(30, "+"), (20, "-"), (35, "*"), (10, "/"), (1, "%")],
            Type::Real(_) => &[(5, "+"), (4, "-"), (4, "*"), (2, "^"), (1, "&"), (1, "|")],
        })
    }

    fn binary(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let (a, operator, b) = (self.expression(ty, shape), self.operator(ty), self.operand(ty, shape));
        Some(if self.choices.percent(25) {
            format!("({b} {operator} {a})")
        } else {
            format!("({a} {operator} {b})")
        })
    }

    fn unary(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let flips = match ty.integer() {
            Some(scalar) => !scalar.is_signed() || self.choices.percent(40),
            None => ty == Type::BOOL,
        };
        Some(format!("({}{})", if flips { "!" } else { "-" }, self.expression(ty, shape)))
    }

    fn cast(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let converts = |from: Type| match ty {
            _ if from == ty => false,
            Type::Complex(_) => from != Type::BOOL,
            Type::Real(scalar) => from.ordered().is_some() || from == Type::BOOL && scalar.is_integer(),
        };
        let from = (ty != Type::BOOL).then(|| self.type_that(converts))?;
        let mut value = self.expression(from, shape);
        // Narrowing after a clamp is what saturating instructions do.
        if let Some((wide, narrow)) = from.integer().zip(ty.integer())
            && wide.bits() > narrow.bits()
            && self.choices.percent(30)
        {
            let (low, high) = narrow.integer_range();
            value = format!(
                "clamp({value}, {}, {})",
                low.max(wide.integer_range().0),
                high + self.choices.pick(&[0, 0, 0, 1, -1])
            );
        }
        Some(format!("({value} as {ty})"))
    }

    fn comparison(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let compared = (ty == Type::BOOL).then(|| self.any_type())?;
        let operators = ["!=", "==", "<", "<=", ">", ">=", "<", ">"];
        let operator =
            self.choices.pick(if compared.ordered().is_some() { &operators } else { &operators[..2] });
        if let Some(counter) = self.counters().pop().filter(|_| shape.is_empty())
            && self.choices.percent(12)
        {
            let limit = self.choices.pick(&["m", "0", "5", "n - 1", "n / 2"]);
            return Some(format!(
                "({}{} {operator} {limit})",
                counter.text,
                self.choices.pick(&["", " % 3", " + 2"])
            ));
        }
        Some(format!("({} {operator} {})", self.expression(compared, shape), self.operand(compared, shape)))
    }

    fn shift(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let bits = ty.integer()?.bits() as usize;
        let (value, operator) = (self.expression(ty, shape), self.choices.pick(&[">>", "<<"]));
        let count = if self.choices.percent(40) {
            let ty = self.integer_type();
            self.operand(ty, shape)
        } else {
            self.choices.below(bits + 2).to_string()
        };
        Some(format!("({value} {operator} {count})"))
    }

    fn integer_division(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let scalar = ty.integer()?;
        let (value, operator) = (self.expression(ty, shape), self.choices.pick(&["/", "%"]));
        if !self.choices.percent(45) {
            let bits = if self.choices.percent(50) {
                scalar.wrap(self.choices.below(1000) as i128)
            } else {
                self.bits(scalar)
            };
            let bits = bits.max(1);
            return Some(format!("({value} {operator} {})", scalar.format(bits)));
        }
        let divisor = self.expression(ty, shape);
        Some(match self.choices.below(8) {
            0..4 => format!("({value} {operator} ({divisor} | 1))"),
            4..7 if shape.is_empty() => {
                format!("({{ let d = {divisor}; if d == 0 {{ d }} else {{ {value} {operator} d }} }})")
            }
            // A divisor that is known to be 0 is an error, so this one depends on a size.
            _ => format!("({value} {operator} ({divisor} + (n as {ty})))"),
        })
    }

    fn short_circuit(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        (ty == Type::BOOL && shape.is_empty()).then(|| {
            format!("({} {} {})", self.condition(), self.choices.pick(&["&&", "||"]), self.condition())
        })
    }

    fn complex_part(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let value = self.expression(Type::complex_of(ty.real()?)?, shape);
        Some(self.choices.pick(&[format!("{value}.re"), format!("{value}.im"), format!("abs({value})")]))
    }

    fn complex_with_real(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let Type::Complex(part) = ty else { return None };
        let real = self.expression(Type::Real(part), shape);
        Some(match self.choices.below(3) {
            0 => format!("complex({real}, {})", self.operand(Type::Real(part), shape)),
            1 => format!("({} {} {real})", self.expression(ty, shape), self.operator(ty)),
            _ => format!("({real} {} {})", self.operator(ty), self.expression(ty, shape)),
        })
    }
}
