//! Literals, `const` items and array constants.

use nc_dialects::Scalar;

use super::Generator;
use super::scopes::Variable;
use super::types::{Extent, Type, list};

impl Generator {
    /// A literal, or now and then a `const` whose value the compiler must work out.
    pub fn constant(&mut self, ty: Type) -> String {
        let literal = self.literal(ty);
        if !self.choices.percent(8) {
            return literal;
        }
        let (name, operator, other) = (self.name("C"), self.operator(ty), self.literal(ty));
        self.items.push(format!("const {name}: {ty} = {literal} {operator} {other};"));
        name
    }

    pub fn literal(&mut self, ty: Type) -> String {
        let scalar = match ty {
            Type::Real(scalar) => scalar,
            Type::Complex(part) => {
                return format!(
                    "complex({}, {})",
                    self.literal(Type::Real(part)),
                    self.literal(Type::Real(part))
                );
            }
        };
        let bits = self.bits(scalar);
        match &scalar.format(bits)[..] {
            text @ ("true" | "false") => text.into(),
            _ if scalar.is_nan(bits) => format!("(NAN as {ty})"),
            text @ ("inf" | "-inf") => format!("({} as {ty})", text.to_uppercase()),
            text if text.starts_with('-') => format!("({text}{ty})"),
            text => format!("{text}{ty}"),
        }
    }

    /// Mostly the small values on which algebra has rules.
    pub fn bits(&mut self, scalar: Scalar) -> u64 {
        if self.choices.percent(25) {
            self.choices.pick(&scalar.special_values())
        } else if scalar.is_float() {
            scalar.round(self.choices.pick(&[1.0, 2.0, 0.0, -0.0, -1.0, 0.5, 3.0, 0.1, -2.5, 4.0, 255.0]))
        } else {
            scalar.wrap(self.choices.pick(&[1, 2, 0, -1, 3, 4, 5, 7, 8, 10, -3, -8, 100, 255]))
        }
    }

    pub fn constant_array(&mut self, ty: Type, length: usize) -> Variable {
        let table = Variable::new(self.name("TABLE"), ty, &[Extent::fixed(length)], false);
        let elements = if ty != Type::BOOL && self.choices.percent(30) {
            format!("for k in 0..{length} {{ (k as {ty}) * {} }}", self.literal(ty))
        } else {
            list((0..length).map(|_| self.literal(ty)))
        };
        self.items.push(format!("const {}: {} = [{elements}];", table.name, ty.spell(&table.shape)));
        table
    }
}
