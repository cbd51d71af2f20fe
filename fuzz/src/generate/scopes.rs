//! Blocks, and the variables and parameters that are in reach.

use super::Generator;
use super::subscripts::Subscript;
use super::types::{Extent, Type, list};

#[derive(Default)]
pub struct Frame {
    pub is_kernel: bool,
    pub parameters: Vec<Parameter>,
    pub results: Vec<(Type, Vec<Extent>)>,
    pub scopes: Vec<Scope>,
}

#[derive(Clone)]
pub struct Parameter {
    pub declaration: String,
    /// One for each field of a struct, and otherwise one.
    pub variables: Vec<Variable>,
}

#[derive(Default)]
pub struct Scope {
    pub lines: Vec<String>,
    pub variables: Vec<Variable>,
    /// The variable of the loop or comprehension whose body this is.
    pub counter: Option<Subscript>,
    pub is_loop: bool,
    /// Whether expressions keep to this scope's own variables where they can.
    pub is_closed: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// What follows the subscripts, such as `.x`.
    pub field: String,
    pub ty: Type,
    pub shape: Vec<Extent>,
    pub is_writable: bool,
    /// Whether other statements may pick it.
    pub is_shared: bool,
    /// Whether its last value has yet to reach anything.
    pub is_pending: bool,
}

impl Variable {
    pub fn new(name: String, ty: Type, shape: &[Extent], is_writable: bool) -> Variable {
        let (field, shape) = (String::new(), shape.into());
        Variable { name, field, ty, shape, is_writable, is_shared: true, is_pending: true }
    }

    pub fn whole(&self) -> String {
        format!("{}{}", self.name, self.field)
    }

    pub fn at(&self, subscripts: &[String]) -> String {
        if subscripts.is_empty() {
            self.whole()
        } else {
            format!("{}[{}]{}", self.name, list(subscripts), self.field)
        }
    }
}

impl Generator {
    /// The block of the lines that `write` adds, which ends with the expression that it returns.
    pub fn block_with(
        &mut self,
        scope: Scope,
        write: impl FnOnce(&mut Generator) -> Option<String>,
    ) -> String {
        self.frame.scopes.push(scope);
        let value = write(self);
        if value.is_none() {
            self.observe_pending();
        }
        let mut lines = self.frame.scopes.pop().expect("it was pushed").lines;
        match value {
            Some(value) if lines.is_empty() => return format!("{{ {value} }}"),
            _ => lines.extend(value),
        }
        let indented: String =
            lines.iter().flat_map(|line| line.lines()).map(|line| format!("    {line}\n")).collect();
        format!("{{\n{indented}}}")
    }

    pub fn block(&mut self, write: impl FnOnce(&mut Generator)) -> String {
        self.block_with(Scope::default(), |generator| {
            write(generator);
            None
        })
    }

    pub fn scope(&mut self) -> &mut Scope {
        self.frame.scopes.last_mut().expect("a body is open")
    }

    pub fn line(&mut self, line: String) {
        self.scope().lines.push(line);
    }

    /// From the outermost to the innermost.
    pub fn counters(&self) -> Vec<Subscript> {
        self.frame.scopes.iter().filter_map(|scope| scope.counter.clone()).collect()
    }

    pub fn innermost_loop(&self) -> Option<usize> {
        self.frame.scopes.iter().rposition(|scope| scope.is_loop)
    }

    /// Usually one of the variables that suit, if there are any. It counts as used from here on.
    pub fn existing(&mut self, chance: u32, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let Frame { parameters, scopes, .. } = &mut self.frame;
        let outer = parameters.iter_mut().flat_map(|parameter| &mut parameter.variables);
        let all = outer.chain(scopes.iter_mut().flat_map(|scope| &mut scope.variables));
        let mut found: Vec<&mut Variable> =
            all.filter(|variable| variable.is_shared && suits(variable)).collect();
        if found.is_empty() || self.choices.percent(100 - chance) {
            return None;
        }
        let variable = found.swap_remove(found.len() - 1 - self.choices.below(found.len()));
        variable.is_pending = variable.is_writable;
        Some(variable.clone())
    }

    /// Declares a variable in the scope at this level, ahead of the statement being written there.
    pub fn declare(&mut self, level: usize, variable: &Variable, value: &str) {
        let mode = if variable.is_writable { "mut " } else { "" };
        let scope = &mut self.frame.scopes[level];
        scope.lines.push(format!(
            "let {mode}{}: {} = {value};",
            variable.name,
            variable.ty.spell(&variable.shape)
        ));
        scope.variables.push(variable.clone());
    }

    /// Stores each variable of this scope that could otherwise be computed for nothing.
    pub fn observe_pending(&mut self) {
        let counters = self.counters();
        for variable in self.scope().variables.clone().into_iter().filter(|variable| variable.is_pending) {
            let counters = &counters[counters.len().saturating_sub(2)..];
            let shape: Vec<Extent> =
                counters.iter().map(|counter| counter.bound).chain(variable.shape.clone()).collect();
            let output =
                Variable { is_shared: false, ..Variable::new(self.name("seen"), variable.ty, &shape, true) };
            let ranges = variable.shape.iter().map(|_| "..".to_owned());
            let subscripts: Vec<String> =
                counters.iter().map(|counter| counter.text.clone()).chain(ranges).collect();
            self.line(format!("{} = {};", output.at(&subscripts), variable.whole()));
            self.add_parameter(output);
        }
        self.scope().variables.iter_mut().for_each(|variable| variable.is_pending = false);
    }
}
