//! Prints IR, valid or not, so that a verifier's complaint can come with the text.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::scanner::is_word_character;
use super::{signature, spelling};
use crate::{Dialect, FpModel, Function, Kind, Module, Op, Region, Type, Value, machine};

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, kernel) in self.kernels.iter().enumerate() {
            write!(out, "{}{kernel}", if position == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.print(&|_| None, out)
    }
}

/// What to say after an op that has no regions, or after the last of them.
type Comments<'a> = &'a dyn Fn(Op) -> Option<String>;

impl Function {
    pub fn with_comments<'a>(&'a self, comments: Comments<'a>) -> impl fmt::Display + 'a {
        fmt::from_fn(move |out| self.print(comments, out))
    }

    fn print(&self, comments: Comments, out: &mut fmt::Formatter) -> fmt::Result {
        let mut names = Names::new(self);
        signature::print(self, &mut names, out)?;
        if self.dialect == Dialect::Machine {
            machine::print(self, names, out)?;
            return self.layout.workers.iter().try_for_each(|worker| write!(out, "worker {worker}"));
        }
        Printer { function: self, names, comments, out }.region(self.body, 0)?;
        writeln!(out)
    }
}

/// What the text calls each value: arguments keep their names, and the rest are numbered as they appear.
pub(crate) struct Names {
    labels: SecondaryMap<Value, Option<String>>,
    numbered: usize,
}

impl Names {
    fn new(function: &Function) -> Names {
        let (mut labels, mut taken) = (SecondaryMap::new(), FxHashSet::default());
        for (parameter, &value) in
            function.signature.parameters.iter().zip(&function[function.body].parameters)
        {
            let name = &parameter.name;
            let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
                && name.chars().all(is_word_character);
            labels[value] = (is_word && taken.insert(name)).then(|| format!("%{name}"));
        }
        Names { labels, numbered: 0 }
    }

    pub fn of(&mut self, value: Value) -> String {
        let number = || {
            self.numbered += 1;
            format!("%{}", self.numbered - 1)
        };
        self.labels[value].get_or_insert_with(number).clone()
    }

    pub fn list(&mut self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.of(value)))
    }
}

/// The items, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

struct Printer<'a, 'b> {
    function: &'a Function,
    names: Names,
    comments: Comments<'a>,
    out: &'a mut fmt::Formatter<'b>,
}

impl Printer<'_, '_> {
    /// Prints from the opening brace to the closing one, which is indented by `indent`.
    fn region(&mut self, region: Region, indent: usize) -> fmt::Result {
        let data = &self.function[region];
        writeln!(self.out, " {{")?;
        data.ops.iter().try_for_each(|&op| self.op(op, indent + 2))?;
        if !data.yields.is_empty() {
            writeln!(self.out, "{:indent$}  yield {}", "", self.names.list(&data.yields))?;
        }
        write!(self.out, "{:indent$}}}", "")
    }

    fn op(&mut self, op: Op, indent: usize) -> fmt::Result {
        let function = self.function;
        let data = &function[op];
        let types = function.types(&data.results);
        write!(self.out, "{:indent$}", "")?;
        if !data.results.is_empty() {
            write!(self.out, "{} = ", self.names.list(&data.results))?;
        }
        write!(self.out, "{}", data.kind)?;
        if data.model != FpModel::default() {
            write!(self.out, " {}", data.model)?;
        }
        if let (Kind::Const(lanes), [ty]) = (&data.kind, &types[..]) {
            write!(self.out, " {}", constant_text(lanes, *ty))?;
        }
        for (position, &operand) in data.operands.iter().enumerate() {
            let after = spelling::punctuation(&data.kind, position, data.operands.len());
            write!(self.out, "{}{}{after}", if position == 0 { " " } else { "" }, self.names.of(operand))?;
        }
        if !types.is_empty() {
            write!(self.out, " : {}", list(types))?;
        }
        for (position, &region) in data.regions.iter().enumerate() {
            if position > 0 {
                write!(self.out, " {}", spelling::region_joiner(&data.kind))?;
            }
            let parameters = &function[region].parameters;
            if !parameters.is_empty() {
                let declare = |&value: &Value| format!("{}: {}", self.names.of(value), function.ty(value));
                write!(self.out, " ({})", list(parameters.iter().map(declare)))?;
            }
            self.region(region, indent)?;
        }
        (self.comments)(op).iter().try_for_each(|comment| write!(self.out, "  // {comment}"))?;
        writeln!(self.out)
    }
}

fn constant_text(lanes: &[u64], ty: Type) -> String {
    if lanes.len() == ty.lanes as usize && lanes.iter().all(|&lane| lane == lanes[0]) {
        ty.scalar.format(lanes[0])
    } else {
        format!("[{}]", list(lanes.iter().map(|&lane| ty.scalar.format(lane))))
    }
}
