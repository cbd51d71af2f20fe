//! Parses IR exactly as it is written. Types and shapes are left to the verifier.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scanner::error;
use super::{Parsed, Scanner, signature, spelling};
use crate::{
    Diagnostic, Dialect, FileId, FpModel, Function, Kind, Module, OpData, Region, Span, Type, Value, machine,
};

/// The kernels in the text of `file`. Each op's span is its own line, up to its regions.
/// Run [`verify`](crate::verify) on them before anything else.
pub fn parse(text: &str, file: FileId) -> Result<Module, Vec<Diagnostic>> {
    module(&mut Scanner::new(text, file)).map_err(|diagnostic| vec![*diagnostic])
}

fn module(scanner: &mut Scanner) -> Parsed<Module> {
    let (mut module, mut names) = (Module::default(), FxHashSet::default());
    loop {
        let doc = scanner.skip_blank_lines();
        if scanner.rest().is_empty() {
            return Ok(module);
        }
        let owner = module
            .kernels
            .last_mut()
            .filter(|owner| owner.dialect == Dialect::Machine && scanner.eat("worker"));
        let mut function = signature::parse(scanner, doc)?;
        let name = &function.signature.name;
        if owner.is_none() && !names.insert(name.clone()) {
            return Err(error(function.span, format!("there are two kernels named `{name}`")));
        }
        let body = if function.dialect == Dialect::Machine { machine::parse } else { body };
        body(scanner, &mut function)?;
        match owner {
            Some(owner) => owner.layout.workers.push(function),
            None => module.kernels.push(function),
        }
    }
}

fn body(scanner: &mut Scanner, function: &mut Function) -> Parsed {
    let (parameters, body) = (function.signature.parameters.clone(), function.body);
    let names = parameters.iter().map(|parameter| parameter.name.as_str());
    let visible = names.zip(function[body].parameters.iter().copied()).collect();
    Parser { function, visible, defined: Vec::new() }.region(scanner, body, 0)
}

struct Parser<'a> {
    function: &'a mut Function,
    visible: FxHashMap<&'a str, Value>,
    /// The visible names other than arguments, oldest first.
    defined: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    /// Parses from brace to brace, and then forgets all but the first `outer` names defined.
    fn region<'t: 'a>(&mut self, scanner: &mut Scanner<'t>, region: Region, outer: usize) -> Parsed {
        scanner.expect("{")?;
        scanner.skip_blank_lines();
        while !scanner.rest().starts_with('}') {
            if scanner.eat("yield") {
                if scanner.rest().starts_with('%') {
                    self.function[region].yields = scanner.separated(|scanner| self.value(scanner))?;
                }
                scanner.skip_blank_lines();
                break;
            }
            self.op(scanner, region)?;
            scanner.skip_blank_lines();
        }
        for name in self.defined.drain(outer..) {
            self.visible.remove(name);
        }
        scanner.expect("}")
    }

    fn op<'t: 'a>(&mut self, scanner: &mut Scanner<'t>, region: Region) -> Parsed {
        let start = scanner.here();
        let mut names = Vec::new();
        if scanner.rest().starts_with('%') {
            names = scanner.separated(Scanner::value_name)?;
            scanner.expect("=")?;
        }
        let (mut data, types) =
            if scanner.eat("const") { constant(scanner)? } else { self.operation(scanner)? };
        data.span = scanner.since(start);
        if names.len() != types.len() {
            let message = format!("this op names {} results, and gives {} types", names.len(), types.len());
            return Err(error(data.span, message));
        }
        let mut more = scanner.rest().starts_with(['(', '{']);
        while more {
            data.regions.push(scanner.nested(|scanner| self.inner_region(scanner))?);
            more = scanner.eat(spelling::region_joiner(&data.kind));
        }
        let op = self.function.append(region, data, &types);
        let results = self.function[op].results.clone();
        names.into_iter().zip(results).try_for_each(|(name, value)| self.define(name, value))
    }

    /// Any op but a constant, from its name to its types.
    fn operation(&self, scanner: &mut Scanner) -> Parsed<(OpData, Vec<Type>)> {
        let start = scanner.here();
        let name = scanner.word("an op", Some)?;
        let attributes = scanner.bracketed(["<", ">"], |scanner| Ok(scanner.atom()?.0))?;
        let kind = spelling::kind(name, &attributes).ok_or_else(|| {
            let amount = if attributes.is_empty() { "no" } else { "these" };
            error(scanner.since(start), format!("there is no op `{name}` with {amount} attributes"))
        })?;
        let model = scanner.model().unwrap_or_default();
        let operands = self.operands(scanner, &kind)?;
        let types = if scanner.eat(":") { scanner.separated(Scanner::ty)? } else { Vec::new() };
        Ok((OpData::new(kind, &operands, start, model), types))
    }

    /// The right punctuation depends on how many operands there are, so it is checked after the last.
    fn operands(&self, scanner: &mut Scanner, kind: &Kind) -> Parsed<Vec<Value>> {
        let (mut operands, mut marks) = (Vec::new(), Vec::new());
        while scanner.rest().starts_with('%') {
            operands.push(self.value(scanner)?);
            let start = scanner.here();
            let found: String =
                std::iter::from_fn(|| scanner.eat_one_of(spelling::PUNCTUATION, |mark| mark)).collect();
            marks.push((found, scanner.since(start)));
        }
        for (position, (found, span)) in marks.into_iter().enumerate() {
            let wanted = spelling::punctuation(kind, position, operands.len()).trim();
            if found != wanted.replace(' ', "") {
                let message = format!("expected `{wanted}` after this operand of `{}`", kind.name());
                return Err(if wanted.is_empty() {
                    scanner.expected("a value")
                } else {
                    error(span, message)
                });
            }
        }
        Ok(operands)
    }

    fn inner_region<'t: 'a>(&mut self, scanner: &mut Scanner<'t>) -> Parsed<Region> {
        let (region, outer) = (self.function.add_region(), self.defined.len());
        scanner.bracketed(["(", ")"], |scanner| {
            let name = scanner.value_name()?;
            scanner.expect(":")?;
            let value = self.function.add_parameter(region, scanner.ty()?);
            self.define(name, value)
        })?;
        self.region(scanner, region, outer).map(|()| region)
    }

    fn define(&mut self, (name, span): (&'a str, Span), value: Value) -> Parsed {
        self.defined.push(name);
        match self.visible.insert(name, value) {
            Some(_) => Err(error(span, format!("`%{name}` is already defined"))),
            None => Ok(()),
        }
    }

    fn value(&self, scanner: &mut Scanner) -> Parsed<Value> {
        let (name, span) = scanner.value_name()?;
        self.visible.get(name).copied().ok_or_else(|| error(span, format!("`%{name}` is not defined here")))
    }
}

/// What follows `const`: one literal for all lanes or a list of them, and the type.
fn constant(scanner: &mut Scanner) -> Parsed<(OpData, Vec<Type>)> {
    let uniform = !scanner.rest().starts_with('[');
    let literals =
        if uniform { vec![scanner.atom()?] } else { scanner.bracketed(["[", "]"], Scanner::atom)? };
    scanner.expect(":")?;
    let ty = scanner.ty()?;
    let bits = |(literal, span)| {
        ty.scalar
            .parse(literal)
            .ok_or_else(|| error(span, format!("`{literal}` is not a value of `{}`", ty.scalar)))
    };
    let lanes: Vec<u64> = literals.into_iter().map(bits).collect::<Parsed<_>>()?;
    let lanes: Arc<[u64]> = lanes.repeat(if uniform { ty.lanes as usize } else { 1 }).into();
    Ok((OpData::new(Kind::Const(lanes), &[], scanner.here(), FpModel::default()), vec![ty]))
}
