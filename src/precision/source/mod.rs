//! Writes numeric IR back as nc source, so that a tuned kernel can be read, kept and edited.

mod arrays;
mod expressions;
mod header;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use nc_dialects::{
    Arith, Control, Demand, Diagnostic, FpModel, Function, Kind, MAX_EXTENT, Memory, Op, Region, Rewrite,
    Rewriter, Status, Value, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Program, Result, with_large_stack};
use arrays::Array;
pub(super) use header::empty_kernel;

type Written<T = ()> = std::result::Result<T, Diagnostic>;

/// The functions through which source can fail with each status.
const AT_MOST: &str = "fn at_most<T>(limit: T, value: T in ..=limit) {}";
const BELOW: &str = "fn below<T>(limit: T, value: T in ..limit) {}";
const REQUIRE: &str = "fn require(holds: bool) where holds {}";
const IN_BOUNDS: &str = "fn in_bounds(holds: bool) { let _ = [0][1 - holds as i64]; }";

impl Program {
    /// The kernels as source, with the types that tuning has given them. No pass may have run yet.
    pub fn source(&self) -> Result<String> {
        self.kernels()?;
        let kernels = self.traced()?.kernels;
        let (mut items, mut texts) = (BTreeSet::new(), Vec::new());
        with_large_stack(|| {
            for kernel in &kernels {
                let kernel = nc_rewrite::dce(&rebuild(
                    &nc_rewrite::bounds(&super::unmarked(kernel)),
                    &mut Implied::of(kernel),
                ));
                items.extend(header::structs(&kernel.signature));
                texts.push(Printer::kernel(&kernel, &mut items).map_err(|error| self.error(vec![error]))?);
            }
            Ok(())
        })?;
        let items =
            (!items.is_empty()).then(|| items.into_iter().map(|item| item + "\n").collect::<String>());
        Ok(items.into_iter().chain(texts).collect::<Vec<String>>().join("\n"))
    }
}

/// Drops the checks that the source will bring about by itself.
struct Implied {
    has_promise: bool,
}

impl Implied {
    fn of(kernel: &Function) -> Implied {
        Implied { has_promise: kernel.signature.has_promise() }
    }
}

impl Rewrite for Implied {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let is_implied = match data.kind {
            Kind::Control(Control::Declare(_)) => self.has_promise && old.range_stated_by(op).is_some(),
            Kind::Control(Control::Check(Status::RANGE)) => {
                old.signature.ranges.values().any(|&span| span == data.span)
            }
            Kind::Control(Control::Check(Status::OVERLAP | Status::DIV_ZERO | Status::ALLOC)) => true,
            Kind::Control(Control::Check(Status::ARGUMENT)) => is_about_memory(old, data.operands[0], 12),
            Kind::Control(Control::Check(Status::BOUNDS)) => {
                let index = old
                    .operands_of(data.operands[0], Arith::Lt)
                    .and_then(|sides| old.operands_of(sides[0], Arith::Cast));
                let mut accesses = old
                    .ops_in(&[old.body])
                    .skip_while(|&other| other != op)
                    .take(64)
                    .filter_map(|other| old.indexed_access(other));
                index.is_some_and(|index| accesses.any(|(_, subscripts)| subscripts.contains(&index[0])))
            }
            _ => false,
        };
        if !is_implied {
            rewriter.copy(op, self);
        }
    }
}

/// Whether a condition is on an address, or holds a size to what memory allows.
fn is_about_memory(function: &Function, value: Value, horizon: u32) -> bool {
    let Some(data) = function.producer(value) else {
        let position = function[function.body].parameters.iter().position(|&parameter| parameter == value);
        return position.is_some_and(|position| function.signature.parameters[position].by_value().is_none());
    };
    let is_further = matches!(data.kind, Kind::Arith(_)) && horizon > 0;
    function.integer(value).is_some_and(|limit| (1 << 32..=1 + MAX_EXTENT).contains(&limit))
        || is_further && data.operands.iter().any(|&operand| is_about_memory(function, operand, horizon - 1))
}

struct Printer<'a> {
    function: &'a Function,
    items: &'a mut BTreeSet<String>,
    names: FxHashMap<Value, String>,
    /// The values that are written where they are used.
    inlined: FxHashSet<Value>,
    /// By address.
    arrays: FxHashMap<Value, Array>,
    /// That of the kernel.
    model: FpModel,
    text: String,
    depth: usize,
    count: usize,
}

impl<'a> Printer<'a> {
    fn kernel(function: &'a Function, items: &'a mut BTreeSet<String>) -> Written<String> {
        let mut models: BTreeMap<FpModel, usize> = BTreeMap::new();
        function
            .ops_in(&[function.body])
            .filter_map(|op| expressions::model_of(function, op))
            .for_each(|model| *models.entry(model).or_default() += 1);
        let model = models
            .into_iter()
            .max_by_key(|&(_, count)| count)
            .map_or(FpModel::CONSISTENT, |(model, _)| model);
        let names = function[function.body]
            .parameters
            .iter()
            .copied()
            .zip(function.signature.parameters.iter().map(|parameter| parameter.name.clone()));
        let (names, inlined, arrays) =
            (names.collect(), expressions::inlined(function), FxHashMap::default());
        let text = header::header(&function.signature, model) + " {\n";
        let mut printer =
            Printer { function, items, names, inlined, arrays, model, text, depth: 1, count: 0 };
        printer.ops(function.body)?;
        Ok(printer.text + "}\n")
    }

    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}{}", "    ".repeat(self.depth), line.as_ref())
            .expect("a string takes any text");
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.count += 1;
        let name = format!("{stem}{}", self.count);
        if self.function.signature.parameters.iter().any(|parameter| parameter.name == name) {
            self.fresh(stem)
        } else {
            name
        }
    }

    fn name(&mut self, values: &[Value], stem: &str) -> Vec<String> {
        let names: Vec<String> = values.iter().map(|_| self.fresh(stem)).collect();
        self.names.extend(values.iter().copied().zip(names.clone()));
        names
    }

    fn ops(&mut self, region: Region) -> Written {
        self.function[region].ops.iter().try_for_each(|&op| self.op(op))
    }

    /// A block that starts with `head`. `finish` writes what follows the region's ops.
    fn block(&mut self, head: &str, region: Region, finish: impl FnOnce(&mut Self) -> Written) -> Written {
        self.line(format!("{head} {{"));
        self.depth += 1;
        self.ops(region)?;
        finish(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn op(&mut self, op: Op) -> Written {
        let (function, data) = (self.function, &self.function[op]);
        match data.kind {
            _ if data.results.first().is_some_and(|result| self.inlined.contains(result)) => {}
            Kind::Memory(Memory::View(_)) => self.declare_array(op)?,
            Kind::Memory(Memory::Alloc | Memory::Table(_)) => {}
            Kind::Memory(Memory::Store) => {
                let ((place, is_bool), value) = (self.element(op)?, self.bare(data.operands[0])?);
                self.line(if is_bool {
                    format!("{place} = ({value}) != 0;")
                } else {
                    format!("{place} = {value};")
                });
            }
            Kind::Control(Control::Check(status)) => self.check(data.operands[0], status)?,
            Kind::Control(Control::Declare(_)) => self.check(data.operands[0], Status::RANGE)?,
            Kind::Control(Control::For(_) | Control::While) => self.looped(op)?,
            Kind::Control(Control::If) => {
                let (condition, names) = (self.bare(data.operands[0])?, self.name(&data.results, "v"));
                let binding =
                    if names.is_empty() { String::new() } else { format!("let {} = ", tuple(&names)) };
                for (head, &region) in
                    [format!("{binding}if {condition}"), "} else".into()].iter().zip(&data.regions)
                {
                    if !head.starts_with('}') || !function[region].ops.is_empty() || !names.is_empty() {
                        self.block(head, region, |printer| printer.tail(&function[region].yields))?;
                    }
                }
                self.line(if names.is_empty() { "}" } else { "};" });
            }
            Kind::Control(Control::Reduce(combine)) => {
                let region = &function[data.regions[0]];
                for (&result, term) in data.results.iter().zip(&region.yields) {
                    let (indices, counts) = (self.name(&region.parameters, "i"), self.all(&data.operands)?);
                    let ranges: Vec<String> = indices
                        .iter()
                        .zip(counts)
                        .map(|(index, count)| format!("{index} in 0..{count}"))
                        .collect();
                    let (name, builtin) = (
                        self.name(&[result], "v").remove(0),
                        if combine == Arith::Add { "sum" } else { "prod" },
                    );
                    self.block(
                        &format!("let {name} = {builtin}([for {}", ranges.join(", ")),
                        data.regions[0],
                        |printer| printer.tail(&[*term]),
                    )?;
                    self.line("}]);");
                }
            }
            _ => {
                let value = expressions::bare(self.computed(op, self.model)?);
                let name = self.name(&data.results, "v").remove(0);
                self.line(format!("let {name} = {value};"));
            }
        }
        Ok(())
    }

    fn tail(&mut self, values: &[Value]) -> Written {
        if !values.is_empty() {
            let values = tuple(&self.all(values)?);
            self.line(values);
        }
        Ok(())
    }

    fn assign(&mut self, variables: &[String], values: &[Value]) -> Written {
        if !variables.is_empty() {
            let values = tuple(&self.all(values)?);
            self.line(format!("{} = {values};", tuple(variables)));
        }
        Ok(())
    }

    fn looped(&mut self, op: Op) -> Written {
        let (function, data) = (self.function, &self.function[op]);
        let (first, count) = (&function[data.regions[0]], data.results.len());
        let (operands, variables) = (self.all(&data.operands)?, self.name(&data.results, "s"));
        for ((variable, initial), &result) in
            variables.iter().zip(&operands[operands.len() - count..]).zip(&data.results)
        {
            self.line(format!("let mut {variable}: {} = {initial};", function.ty(result).scalar));
        }
        for parameters in data.regions.iter().map(|&region| &function[region].parameters) {
            self.names.extend(parameters[parameters.len() - count..].iter().copied().zip(variables.clone()));
        }
        let leave = |printer: &mut Self, condition: Option<(&str, Value)>, next: &[Value]| {
            let Some((negation, condition)) = condition else { return printer.assign(&variables, next) };
            let (name, value) = (printer.fresh("stops"), printer.operand(condition, printer.model)?);
            printer.line(format!("let {name} = {negation}{value};"));
            printer.assign(&variables, next).map(|()| printer.line(format!("if {name} {{ break; }}")))
        };
        if let Kind::Control(Control::For(form)) = data.kind {
            let (index, step) = (self.name(&first.parameters[..1], "i").remove(0), &operands[2]);
            let attribute = if form.demand == Demand::MustVectorise { "#[must_vectorize] " } else { "" };
            let (keyword, step) = (
                if form.threads.is_some() { "parallel for" } else { "for" },
                if step == "1" { String::new() } else { format!(" step {step}") },
            );
            let head = format!("{attribute}{keyword} {index} in {}..{}{step}", operands[0], operands[1]);
            self.block(&head, data.regions[0], |printer| {
                leave(printer, first.yields.get(count).map(|&stops| ("", stops)), &first.yields[..count])
            })?;
        } else {
            self.block("loop", data.regions[0], |printer| {
                leave(printer, Some(("!", first.yields[0])), &first.yields[1..])?;
                printer.ops(data.regions[1])?;
                leave(printer, None, &function[data.regions[1]].yields)
            })?;
        }
        self.line("}");
        Ok(())
    }

    fn check(&mut self, condition: Value, status: Status) -> Written {
        let data = self.function.producer(condition).filter(|_| status == Status::RANGE);
        let (helper, call) = match (data.map(|data| (&data.kind, &data.operands)), status) {
            (Some((Kind::Arith(Arith::And), sides)), _) => {
                return sides.iter().try_for_each(|&side| self.check(side, status));
            }
            (Some((Kind::Arith(op @ (Arith::Le | Arith::Lt)), sides)), _) => {
                let (helper, name) = if *op == Arith::Le { (AT_MOST, "at_most") } else { (BELOW, "below") };
                (helper, format!("{name}({}, {})", self.bare(sides[1])?, self.bare(sides[0])?))
            }
            (_, Status::RANGE) => {
                (AT_MOST, format!("at_most({} as u8, 1u8)", self.operand(condition, self.model)?))
            }
            (_, Status::ARGUMENT) => (REQUIRE, format!("require({})", self.bare(condition)?)),
            (_, Status::BOUNDS) => (IN_BOUNDS, format!("in_bounds({})", self.bare(condition)?)),
            (_, Status(code)) => {
                let holds = self.operand(condition, self.model)?;
                self.line(format!("if !{holds} {{ fail {}; }}", code - Status::FAIL_BASE));
                return Ok(());
            }
        };
        self.items.insert(helper.into());
        self.line(call + ";");
        Ok(())
    }

    fn refusal(&self, op: Op) -> Diagnostic {
        Diagnostic::new("this cannot be written back as source")
            .label(self.function[op].span, "the language has no form for what it has become")
    }
}

fn tuple(parts: &[String]) -> String {
    if let [only] = parts { only.clone() } else { format!("({})", parts.join(", ")) }
}
