//! The built-in functions that act element by element.

use nc_dialects::Arith;

use super::Generator;
use super::expressions::Form;
use super::types::{Extent, Type, list};

pub const FORMS: &[(u32, Form)] = &[
    (24, Generator::uniform_builtin),
    (6, Generator::select),
    (6, Generator::classification),
    (1, Generator::copysign),
    (2, Generator::reinterpretation),
    (2, Generator::abs_diff),
    (3, Generator::math),
];

/// Those whose operands and result have one type, with the number of operands.
pub fn uniform(ty: Type) -> Vec<(&'static str, usize)> {
    let mut found = Vec::new();
    if ty.ordered().is_some() {
        found.extend([("min", 2), ("max", 2), ("abs", 1), ("clamp", 3)]);
    }
    if ty.float().is_some() {
        found.extend(["sqrt", "floor", "ceil", "trunc", "round", "round_even"].map(|name| (name, 1)));
        found.push(("fma", 3));
    }
    if ty.integer().is_some() {
        found.extend(["add_sat", "sub_sat", "mul_high"].map(|name| (name, 2)));
        found.extend(["popcount", "leading_zeros", "trailing_zeros"].map(|name| (name, 1)));
    }
    if ty.real().is_none() {
        found.push(("conj", 1));
    }
    found
}

impl Generator {
    fn uniform_builtin(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let (name, count) = (ty != Type::BOOL).then(|| self.choices.pick(&uniform(ty)))?;
        let mut operands = vec![self.expression(ty, shape)];
        operands.extend((1..count).map(|_| self.operand(ty, shape)));
        Some(format!("{name}({})", list(operands)))
    }

    /// These are rare, since each is long.
    fn math(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        ty.float()?;
        let op = self.choices.pick(Arith::MATH);
        let mut operands = vec![self.expression(ty, shape)];
        operands.extend((1..op.arity()).map(|_| self.operand(ty, shape)));
        Some(format!("{}({})", op.name(), list(operands)))
    }

    fn select(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let condition = self.expression(Type::BOOL, shape);
        Some(format!("select({condition}, {}, {})", self.expression(ty, shape), self.operand(ty, shape)))
    }

    fn classification(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let float = (ty == Type::BOOL).then(|| self.type_that(|ty| ty.float().is_some()))?;
        Some(format!(
            "{}({})",
            self.choices.pick(&["is_nan", "is_inf", "is_finite"]),
            self.expression(float, shape)
        ))
    }

    fn copysign(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        ty.float()?;
        Some(format!("copysign({}, {})", self.operand(ty, shape), self.never_nan(ty, shape)))
    }

    fn reinterpretation(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let scalar = ty.ordered()?;
        if scalar.is_float() {
            let bits =
                (scalar.bits() >= 32).then(|| self.expression(Type::Real(scalar.unsigned()), shape))?;
            return Some(format!("from_bits({bits})"));
        }
        let float = self.type_that(|ty| ty.float().is_some());
        Some(format!("(to_bits({}) as {ty})", self.never_nan(float, shape)))
    }

    /// For where the sign or payload of a NaN would show, as they are unspecified.
    fn never_nan(&mut self, ty: Type, shape: &[Extent]) -> String {
        format!("({{ let t = {}; select(is_nan(t), 1{ty}, t) }})", self.expression(ty, shape))
    }

    fn abs_diff(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let scalar = ty.integer().filter(|scalar| !scalar.is_signed())?;
        let from = Type::Real(self.choices.pick(&[scalar, scalar.signed()]));
        Some(format!("abs_diff({}, {})", self.expression(from, shape), self.operand(from, shape)))
    }
}
