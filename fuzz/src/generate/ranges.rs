//! `in` ranges on arrays. The data pay them no heed, so calls both keep and break them.

use super::Generator;
use super::scopes::Variable;

impl Generator {
    pub fn declared_range(&mut self, variable: &Variable) -> &'static str {
        let Some(scalar) = variable.ty.ordered().filter(|_| !variable.shape.is_empty()) else { return "" };
        let signed = u32::from(scalar.is_float() || scalar.is_signed());
        let ranges =
            [(30, ""), (1, " in 0..=100"), (1, " in 0..4"), (1, " in 1.."), (2 * signed, " in -100..=100")];
        self.choices.weighted(&ranges)
    }
}
