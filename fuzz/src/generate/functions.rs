//! Calls: of random functions, and of a few generic, recursive and higher-order ones.

use std::mem;

use super::expressions::Form;
use super::places::Use;
use super::scopes::{Frame, Variable};
use super::types::{Extent, Type, list};
use super::{Generator, builtins};

pub const FORMS: &[(u32, Form)] = &[
    (4, Generator::call_for_value),
    (2, Generator::call_twice),
    (1, Generator::call_power),
    (1, Generator::call_tree),
    (6, Generator::call_butterflies),
];

const TWICE: &str = "fn twice<T>(f: fn(T) -> T, x: T) -> T { f(f(x)) }";

const POWER: &str = "fn power<N, T>(x: T) -> T { if N == 1 { x } else { x * power::<N - 1, T>(x) } }";

const TREE: &str = "fn tree<N, T>(f: fn(T, T) -> T, v: [T; N]) -> T {
    if N == 1 { v[0] } else { f(tree(f, v[..N / 2]), tree(f, v[N / 2..])) }
}";

const BUTTERFLIES: &str = "fn butterflies<N, T>(v: [T; N]) -> [T; N] {
    if N % 2 == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        interleave(butterflies(a + b), butterflies(a - b))
    }
}";

impl Generator {
    pub fn call_statement(&mut self) {
        let call = self.call(Vec::new(), |generator| generator.statements(25));
        self.line(call + ";");
    }

    fn call_for_value(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        Some(self.call(vec![(ty, shape.into())], |generator| {
            if generator.choices.percent(25) {
                generator.statements(10);
            }
        }))
    }

    /// Writes a function, and then a call with an argument for each parameter that it came to need.
    fn call(&mut self, results: Vec<(Type, Vec<Extent>)>, write: impl FnOnce(&mut Generator)) -> String {
        let caller = mem::replace(&mut self.frame, Frame { results, ..Frame::default() });
        let depth = mem::take(&mut self.depth);
        let (name, model, body) = (self.name("function"), self.model(40), self.body(write));
        self.items.push(format!("{model}fn {name}{} {body}", self.signature()));
        self.depth = depth + 1;
        let callee = mem::replace(&mut self.frame, caller);
        let mut arguments = vec!["m".to_owned(), "n".to_owned()];
        for parameter in callee.parameters {
            let Variable { ty, shape, is_writable, .. } = &parameter.variables[0];
            arguments.push(if *is_writable {
                self.place(*ty, shape, Use::Write)
            } else {
                self.expression(*ty, shape)
            });
        }
        self.depth = depth;
        format!("{name}({})", list(arguments))
    }

    fn need(&mut self, item: &str) {
        if !self.items.iter().any(|known| known == item) {
            self.items.push(item.into());
        }
    }

    /// The name of a built-in or a new function that takes this many of a type, and gives another.
    fn function_argument(&mut self, ty: Type, count: usize) -> String {
        let known: Vec<_> = builtins::uniform(ty).into_iter().filter(|&(_, takes)| takes == count).collect();
        if !known.is_empty() && !self.choices.percent(50) {
            return self.choices.pick(&known).0.into();
        }
        let (name, operator) = (self.name("function"), self.operator(ty));
        let (second, operand) =
            if count == 1 { (String::new(), self.literal(ty)) } else { (format!(", b: {ty}"), "b".into()) };
        self.items.push(format!("fn {name}(a: {ty}{second}) -> {ty} {{ a {operator} {operand} }}"));
        name
    }

    fn call_twice(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        shape.is_empty().then(|| self.need(TWICE))?;
        Some(format!("twice({}, {})", self.function_argument(ty, 1), self.expression(ty, &[])))
    }

    fn call_power(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        (shape.is_empty() && ty != Type::BOOL).then(|| self.need(POWER))?;
        Some(format!("power::<{}, {ty}>({})", 1 + self.choices.below(4), self.expression(ty, &[])))
    }

    fn call_tree(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        shape.is_empty().then(|| self.need(TREE))?;
        let length = Extent::fixed(1 + self.choices.below(5));
        Some(format!("tree({}, {})", self.function_argument(ty, 2), self.expression(ty, &[length])))
    }

    fn call_butterflies(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let suits =
            matches!(shape, [extent] if matches!(extent.as_fixed(), Some(1..=16))) && ty != Type::BOOL;
        suits.then(|| self.need(BUTTERFLIES))?;
        Some(format!("butterflies({})", self.expression(ty, shape)))
    }
}
