//! From terms to nc source.

use egg::{Id, Language};
use nc_dialects::Arith;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_name;
use crate::term::Terms;

/// How tightly the text of an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Loose,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

pub struct Printer<'a> {
    terms: &'a Terms,
    /// The text of each variable and constant, and of each term that has a name.
    texts: FxHashMap<Id, String>,
    /// The words that no new name may be.
    taken: FxHashSet<String>,
    /// Arrays have `select`, and no `if`.
    is_whole_array: bool,
}

impl<'a> Printer<'a> {
    /// New names differ from every word in `context`.
    pub fn new(
        terms: &'a Terms,
        texts: FxHashMap<Id, String>,
        context: &str,
        is_whole_array: bool,
    ) -> Printer<'a> {
        let words = context.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Printer { terms, texts, taken: words.map(String::from).collect(), is_whole_array }
    }

    /// The lines of a block that gives a term, without its braces.
    pub fn block(&mut self, root: Id) -> Vec<String> {
        let (outer, mut lines) = (self.texts.clone(), Vec::new());
        for part in self.to_bind(root) {
            let mut value = self.tail(part);
            let name = self.fresh_name();
            value[0].insert_str(0, &format!("let {name} = "));
            value.last_mut().expect("a term has text").push(';');
            lines.extend(value);
            self.texts.insert(part, name);
        }
        lines.extend(self.tail(root));
        self.texts = outer;
        lines
    }

    fn fresh_name(&mut self) -> String {
        let names = (0..).map(|k| if k < 4 { ["t", "u", "v", "w"][k].into() } else { format!("t{}", k - 3) });
        let name = { names }.find(|name| !self.taken.contains(name)).expect("there is no last name");
        self.taken.insert(name.clone());
        name
    }

    fn sides(&self, term: Id) -> Option<[Id; 3]> {
        let is_open = !self.is_whole_array && !self.texts.contains_key(&term);
        self.terms.operands_of(term, Arith::Select).filter(|_| is_open)?.try_into().ok()
    }

    /// How often each part is used, leaving out the insides of what has a name, and unless asked those of branches.
    fn uses(&self, root: Id, enters_branches: bool) -> FxHashMap<Id, usize> {
        let (mut uses, mut pending) = (FxHashMap::default(), vec![root]);
        while let Some(term) = pending.pop() {
            let count = uses.entry(term).or_default();
            *count += 1;
            if *count == 1 && !self.texts.contains_key(&term) {
                let operands = self.terms[term].children();
                pending.extend(if enters_branches || self.sides(term).is_none() {
                    operands
                } else {
                    &operands[..1]
                });
            }
        }
        uses
    }

    /// The branches inside an expression, and the shared parts that every path needs. Operands come first.
    fn to_bind(&self, root: Id) -> Vec<Id> {
        let mut needed: Vec<Id> = self.uses(root, false).into_keys().collect();
        for [_, yes, no] in needed.clone().into_iter().filter_map(|term| self.sides(term)) {
            let on_other_side = self.uses(no, true);
            needed.extend(self.uses(yes, true).into_keys().filter(|term| on_other_side.contains_key(term)));
        }
        needed.sort_unstable();
        needed.dedup();
        let uses = self.uses(root, true);
        let is_worth_a_name = |term: Id| match (self.texts.get(&term), self.terms[term].children()) {
            (Some(text), _) => {
                text.contains('(') || binding(text) == Binding::Loose && self.terms.constant(term).is_none()
            }
            (None, &[only]) if self.terms[term].weight() < 1.0 => !self.texts.contains_key(&only),
            (None, _) => !self.terms.variables(term).is_empty(),
        };
        needed.retain(|&term| {
            term != root && (self.sides(term).is_some() || uses[&term] > 1 && is_worth_a_name(term))
        });
        needed
    }

    fn tail(&mut self, term: Id) -> Vec<String> {
        let Some([test, yes, no]) = self.sides(term) else { return vec![self.expression(term)] };
        let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("    {line}"));
        let mut lines = vec![format!("if {} {{", self.expression(test))];
        lines.extend(indented(self.block(yes)));
        let mut otherwise = self.block(no);
        if otherwise[0].starts_with("if ") {
            otherwise[0].insert_str(0, "} else ");
            lines.extend(otherwise);
        } else {
            lines.extend(["} else {".into()].into_iter().chain(indented(otherwise)).chain(["}".into()]));
        }
        lines
    }

    pub fn expression(&self, term: Id) -> String {
        self.operand(term, Binding::Loose)
    }

    fn operand(&self, term: Id, least: Binding) -> String {
        let (text, binding) = self.spell(term);
        if binding < least { format!("({text})") } else { text }
    }

    fn spell(&self, term: Id) -> (String, Binding) {
        let operands = self.terms[term].children();
        let (None, Some(op)) = (self.texts.get(&term), self.terms[term].op()) else {
            return (self.texts[&term].clone(), binding(&self.texts[&term]));
        };
        let infix = |symbol: &str, own: Binding, right: Binding| {
            (format!("{} {symbol} {}", self.operand(operands[0], own), self.operand(operands[1], right)), own)
        };
        let is_infinity =
            |id| self.terms.constant(id).is_some_and(|limit| limit.estimate.value == f64::INFINITY);
        match op {
            Arith::Lt
                if is_infinity(operands[1])
                    && let Some(&[inner]) = self.terms.operands_of(operands[0], Arith::Abs) =>
            {
                (format!("is_finite({})", self.expression(inner)), Binding::Atom)
            }
            Arith::Add => infix("+", Binding::Sum, Binding::Product),
            Arith::Sub => infix("-", Binding::Sum, Binding::Product),
            Arith::Mul => infix("*", Binding::Product, Binding::Prefix),
            Arith::Div => infix("/", Binding::Product, Binding::Prefix),
            Arith::Rem => infix("%", Binding::Product, Binding::Prefix),
            Arith::Lt => infix("<", Binding::Comparison, Binding::Sum),
            Arith::Le => infix("<=", Binding::Comparison, Binding::Sum),
            Arith::Eq => infix("==", Binding::Comparison, Binding::Sum),
            Arith::Ne => infix("!=", Binding::Comparison, Binding::Sum),
            Arith::And => infix("&&", Binding::And, Binding::And),
            Arith::Or => infix("||", Binding::Or, Binding::Or),
            Arith::Neg => (format!("-{}", self.operand(operands[0], Binding::Atom)), Binding::Prefix),
            Arith::Not => (format!("!{}", self.operand(operands[0], Binding::Atom)), Binding::Prefix),
            _ => {
                let arguments: Vec<String> =
                    operands.iter().map(|&operand| self.expression(operand)).collect();
                (format!("{}({})", op.name(), arguments.join(", ")), Binding::Atom)
            }
        }
    }
}

/// That of text which the user or [`Terms::number`] wrote.
fn binding(text: &str) -> Binding {
    let magnitude = text.strip_prefix('-');
    let (bare, mut depth) = (magnitude.unwrap_or(text), 0);
    let is_outside = |letter: &char| {
        depth += i32::from("([".contains(*letter));
        let is_outside = depth == 0;
        depth -= i32::from(")]".contains(*letter));
        is_outside && *letter != '.'
    };
    let outside: String = bare.chars().filter(is_outside).collect();
    match (outside.is_empty() || is_name(&outside) || bare.replace('_', "").parse::<f64>().is_ok(), magnitude)
    {
        (false, _) => Binding::Loose,
        (true, Some(_)) => Binding::Prefix,
        (true, None) => Binding::Atom,
    }
}
