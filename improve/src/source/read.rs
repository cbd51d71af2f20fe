//! From IR to terms, with the user's names and literals.

use egg::Id;
use nc_analysis::{FloatRange, Ranges};
use nc_dialects::{Arith, ArithShape, Definition, Kind, Memory, Origin, Sources, Span, Traced, Value};
use rustc_hash::FxHashMap;

use super::outline::{Outline, Site};
use super::{Formula, Variable, is_name, is_within};
use crate::Refusal;
use crate::ratio::Ratio;
use crate::term::{Constant, Head, Node};

pub const MOST_OPS: usize = 200;
pub const MOST_VARIABLES: usize = 24;

pub struct Reader<'a> {
    outline: &'a Outline<'a>,
    sources: &'a Sources,
    formula: &'a mut Formula,
    known: FxHashMap<Value, Id>,
    /// How many more ops may be read.
    budget: usize,
    /// The value of each variable that this has added. With `None` it may add none, and looks into branches.
    leaves: Option<Vec<Value>>,
}

impl<'a> Reader<'a> {
    pub fn new(outline: &'a Outline<'a>, sources: &'a Sources, formula: &'a mut Formula) -> Reader<'a> {
        Reader {
            outline,
            sources,
            formula,
            known: FxHashMap::default(),
            budget: MOST_OPS,
            leaves: Some(Vec::new()),
        }
    }

    /// Fills in an empty formula.
    pub fn read(mut self, site: &Site) -> Result<(), Refusal> {
        let (kernel, scalar) = (self.outline.kernel, self.formula.terms.format.scalar);
        let parameters =
            kernel[kernel.body].parameters.iter().filter(|&&value| kernel.ty(value).scalar == scalar);
        for &parameter in parameters.take(MOST_VARIABLES / 2) {
            self.term(parameter, site.span)?;
        }
        self.formula.root = self.term(site.value, site.span)?;
        let leaves = self.leaves.take().unwrap_or_default();
        let (ranges, most) = (Ranges::new(kernel), self.formula.terms.format.most);
        for (position, &leaf) in leaves.iter().enumerate() {
            self.formula.variables[position].text =
                self.spell(leaf, site, &leaves).ok_or(Refusal::Unnamed)?;
            let bounds = ranges.of(leaf).float().map(FloatRange::finite).and_then(FloatRange::bounds);
            self.formula.domain.bounds.push(bounds.map_or([-most, most], Into::into));
        }
        let conditions = self.outline.conditions(site);
        let stated = conditions.stated.iter().map(|&condition| (condition, true));
        stated.chain(conditions.branched).for_each(|(condition, truth)| self.assume(condition, truth));
        let is_empty = self.formula.domain.bounds.iter().any(|[low, high]| low > high);
        if is_empty { Err(Refusal::FewPoints) } else { Ok(()) }
    }

    /// What two values share only if they are one formula of different variables.
    pub fn read_shape(mut self, value: Value) -> Option<(Vec<Node>, Vec<u64>)> {
        let root = self.term(value, Span::default()).ok()?;
        let terms = &self.formula.terms;
        let constants = terms.constants.iter().map(|constant| constant.estimate.value.to_bits());
        Some((terms.parts(root).into_iter().map(|part| terms[part]).collect(), constants.collect()))
    }

    /// A value of another lowering, if it needs only the variables that the formula has.
    pub fn read_again(mut self, value: Value) -> Option<Id> {
        (self.leaves, self.budget) = (None, 16 * MOST_OPS);
        self.term(value, Span::default()).ok()
    }

    /// `user` is the span of the op that takes the value.
    fn term(&mut self, value: Value, user: Span) -> Result<Id, Refusal> {
        if let Some(&term) = self.known.get(&value) {
            return Ok(term);
        }
        self.budget = self.budget.checked_sub(1).ok_or(Refusal::TooLarge)?;
        let (kernel, key) = (self.outline.kernel, self.outline.key(value));
        let term = if let Some(position) = self.formula.variables.iter().position(|known| known.key == key) {
            self.formula.terms.variable(position)
        } else if let Some(traced) = kernel.traced(value).filter(|traced| traced.scalar.is_float()) {
            let spelling = self.mentions(value).find(|&(span, _)| is_within(span, user));
            self.constant(&traced, spelling.map(|(_, text)| text))?
        } else if let Some((op, operands, span)) = self.operation(value) {
            let operands =
                operands.iter().map(|&operand| self.term(operand, span)).collect::<Result<Vec<_>, _>>()?;
            if op == Arith::Fence { operands[0] } else { self.formula.terms.apply(op, &operands) }
        } else {
            let leaves = self.leaves.as_mut().ok_or(Refusal::Unnamed)?;
            if leaves.len() == MOST_VARIABLES {
                return Err(Refusal::TooLarge);
            }
            leaves.push(value);
            self.formula.variables.push(Variable { key, text: String::new(), ends: [None, None] });
            self.formula.terms.variable(leaves.len() - 1)
        };
        let is_computed = self.formula.terms[term].op().is_some() && self.leaves.is_some();
        if let Some((_, name)) = self.mentions(value).find(|(_, text)| is_computed && is_name(text)) {
            self.formula.names.insert(term, name.into());
        }
        self.known.insert(value, term);
        Ok(term)
    }

    fn operation(&self, value: Value) -> Option<(Arith, Vec<Value>, Span)> {
        let (kernel, scalar) = (self.outline.kernel, self.formula.terms.format.scalar);
        let data = kernel.producer(value)?;
        let is_test = |op: Arith| match op {
            Arith::And | Arith::Or | Arith::Not => !kernel.ty(value).scalar.is_integer(),
            _ => op.shape() == ArithShape::Compare && kernel.ty(data.operands[0]).scalar == scalar,
        };
        match data.kind {
            Kind::Arith(op) if is_test(op) || self.outline.arithmetic(value).is_some() => {
                Some((op, data.operands.to_vec(), data.span))
            }
            _ if self.leaves.is_none() => Some((Arith::Select, self.outline.sides(value)?.into(), data.span)),
            _ => None,
        }
    }

    /// A `const` keeps its name, and so stays right under `-D`.
    fn constant(&mut self, traced: &Traced, spelling: Option<&str>) -> Result<Id, Refusal> {
        let (format, value) = (self.formula.terms.format, traced.scalar.to_float(traced.bits));
        let name = spelling.filter(|text| is_name(text) && text.contains(char::is_uppercase));
        let (ratio, written) = match traced.origin.as_deref() {
            _ if name.is_some() => (None, name),
            None => (Ratio::of_float(value), None),
            Some(Origin::Literal(text)) => (Ratio::parse(text), Some(&text[..])),
            Some(Origin::Pi) => (None, Some("PI")),
            Some(Origin::Op { op, operands, .. })
                if operands.iter().all(|part| part.scalar == format.scalar) =>
            {
                self.budget = self.budget.checked_sub(1).ok_or(Refusal::TooLarge)?;
                let operands =
                    operands.iter().map(|part| self.constant(part, None)).collect::<Result<Vec<_>, _>>()?;
                return Ok(self.formula.terms.apply(*op, &operands));
            }
            Some(Origin::Op { .. } | Origin::Run { .. }) => (None, None),
        };
        let is_literal = |text: &&str| text.replace('_', "").parse::<f64>().is_ok() && !is_name(text);
        let text =
            spelling.filter(is_literal).or(written).map_or_else(|| format.literal(value), String::from);
        let estimate = format
            .constant(value, traced.origin.is_none() || ratio.is_some() && ratio == Ratio::of_float(value));
        Ok(self.formula.terms.add_constant(Constant { text, ratio, estimate, traced: Some(traced.clone()) }))
    }

    fn mentions(&self, value: Value) -> impl DoubleEndedIterator<Item = (Span, &'a str)> + use<'a> {
        let (spans, sources) = (self.outline.kernel.mentions.get(&value), self.sources);
        spans.into_iter().flatten().map(move |&span| (span, sources.text(span)))
    }

    /// Source that gives a variable, in or near the site.
    fn spell(&mut self, leaf: Value, site: &Site, leaves: &[Value]) -> Option<String> {
        let kernel = self.outline.kernel;
        if let Definition::Parameter(region, position) = kernel.definition(leaf)
            && region == kernel.body
        {
            return Some(kernel.signature.parameters[position].name.clone());
        }
        let statement = kernel[site.owner].span;
        let rank = |&(span, text): &(Span, &str)| (!is_within(span, site.span), !is_name(text));
        let load = kernel.producer(leaf).filter(|data| data.kind == Memory::Load.into());
        if let Some((_, text)) = self.mentions(leaf).min_by_key(rank) {
            return Some(text.into());
        }
        let load = load?;
        let own = self.sources.text(load.span);
        if load.span != statement && is_within(load.span, site.span) && own.ends_with(']') {
            self.formula.is_whole_array |= own.contains("..");
            return Some(own.into());
        }
        // In a statement on whole arrays, the slices of a view are read in the order in which they are written.
        self.formula.is_whole_array = true;
        let is_sibling = |&&other: &&Value| {
            kernel
                .producer(other)
                .is_some_and(|data| data.kind == load.kind && data.operands[0] == load.operands[0])
        };
        let position = leaves.iter().filter(is_sibling).position(|&other| other == leaf)?;
        let mut slices: Vec<(Span, &str)> = self.mentions(load.operands[0]).collect();
        slices.sort_by_key(|&(span, _)| !is_within(span, statement));
        let is_target = kernel[site.owner].operands.get(1..) == Some(&load.operands[..]);
        let target = kernel.assignments.get(&statement).filter(|_| is_target).map(String::as_str);
        let mut distinct = Vec::new();
        slices.iter().for_each(|&(_, text)| distinct.extend((!distinct.contains(&text)).then_some(text)));
        target.or(distinct.get(position).copied()).map(String::from)
    }

    /// Narrows the domain, unless the condition is about other values.
    fn assume(&mut self, condition: Value, truth: bool) {
        let kernel = self.outline.kernel;
        if let Some(&[opposite]) = kernel.operands_of(condition, Arith::Not) {
            return self.assume(opposite, !truth);
        } else if let Some(parts) = kernel.operands_of(condition, if truth { Arith::And } else { Arith::Or })
        {
            return parts.iter().for_each(|&part| self.assume(part, truth));
        }
        self.budget = MOST_OPS;
        let Ok(test) = self.term(condition, Span::default()) else { return };
        let terms = &mut self.formula.terms;
        let test = match (truth, terms.operands_of(test, Arith::Lt), terms.operands_of(test, Arith::Le)) {
            (true, ..) => test,
            (false, Some(&[a, b]), _) => terms.apply(Arith::Le, &[b, a]),
            (false, _, Some(&[a, b])) => terms.apply(Arith::Lt, &[b, a]),
            (false, ..) => terms.apply(Arith::Not, &[test]),
        };
        if self.bound(test).is_none() {
            self.formula.domain.conditions.push(test);
        }
    }

    /// Narrows the bounds of a variable that is compared with a constant. Gives `None` unless that says it all.
    fn bound(&mut self, test: Id) -> Option<()> {
        let Formula { terms, domain, variables, .. } = &mut *self.formula;
        let &[low, high] = terms.operands_of(test, Arith::Le).or(terms.operands_of(test, Arith::Lt))? else {
            return None;
        };
        let (subject, limit, side) =
            if terms.constant(low).is_some() { (high, low, 0) } else { (low, high, 1) };
        let magnitude =
            terms.operands_of(subject, Arith::Abs).filter(|_| side == 1).map(|operands| operands[0]);
        let Head::Variable(position) = terms[magnitude.unwrap_or(subject)].head else { return None };
        let (limit, is_closed) = (terms.constant(limit)?.estimate.value, terms[test].op() == Some(Arith::Le));
        for (side, limit) in [(side, limit)].into_iter().chain(magnitude.map(|_| (0, -limit))) {
            let end = &mut domain.bounds[position][side];
            *end = if side == 0 { end.max(limit) } else { end.min(limit) };
            if is_closed && *end == limit {
                variables[position].ends[side] = Some(limit);
            }
        }
        is_closed.then_some(())
    }
}
