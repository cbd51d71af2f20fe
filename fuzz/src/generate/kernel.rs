//! The kernel, and the parameters and results that it and each `fn` have.

use super::Generator;
use super::scopes::{Parameter, Scope, Variable};
use super::types::{list, tuple};

pub const KERNEL: &str = "random_kernel";

impl Generator {
    pub fn kernel(&mut self) -> String {
        self.frame.is_kernel = true;
        let model = self.model(85);
        for _ in 0..self.choices.weighted(&[(12, 0), (2, 1), (1, 2)]) {
            let shape = if self.choices.percent(25) { self.any_shape() } else { Vec::new() };
            let result = (self.any_type(), shape);
            self.frame.results.push(result);
        }
        let body = self.body(|generator| generator.statements(20));
        self.allow_in_place();
        let condition = self.choices.weighted(&[
            (60, ""),
            (1, " where m <= 4"),
            (1, " where n % 4 == 0"),
            (1, " where n >= m"),
        ]);
        format!("{model}kernel {KERNEL}{}{condition} {body}", self.signature())
    }

    /// The statements that `write` adds, and then the results.
    pub fn body(&mut self, write: impl FnOnce(&mut Generator)) -> String {
        self.block_with(Scope::default(), |generator| {
            write(generator);
            let value = (!generator.frame.results.is_empty()).then(|| generator.result_value());
            generator.observe_pending();
            value
        })
    }

    pub fn result_value(&mut self) -> String {
        let results = self.frame.results.clone();
        tuple(&results.iter().map(|(ty, shape)| self.expression(*ty, shape)).collect::<Vec<_>>())
    }

    pub fn signature(&self) -> String {
        let declared = self.frame.parameters.iter().map(|parameter| parameter.declaration.as_str());
        let parameters = list(["m: size", "n: size"].into_iter().chain(declared));
        let results: Vec<String> = self.frame.results.iter().map(|(ty, shape)| ty.spell(shape)).collect();
        if results.is_empty() {
            format!("({parameters})")
        } else {
            format!("({parameters}) -> {}", tuple(&results))
        }
    }

    pub fn add_parameter(&mut self, variable: Variable) {
        let mode = if variable.is_writable { self.choices.pick(&["mut ", "out "]) } else { "" };
        let mut declaration = format!("{}: {mode}{}", variable.name, variable.ty.spell(&variable.shape));
        if self.frame.is_kernel {
            declaration += &self.qualifiers(&variable);
        }
        declaration += self.declared_range(&variable);
        self.frame.parameters.push(Parameter { declaration, variables: vec![variable] });
    }
}
