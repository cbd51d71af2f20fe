//! Rules that are written as a pair of patterns, such as `(add ?a (neg ?b))` and `(sub ?a ?b)`.
//!
//! A pattern is an [`Arith`] op on patterns, a variable from `?a` to `?d`, or a number that stands in every
//! lane of whatever type is needed. Unlike egg's own patterns, these match at every type and with
//! commuted operands, so one row does for all of those. The floating-point ops of a match must have one
//! model, which the new ops take.

#[cfg(test)]
mod trial;

use egg::{Id, RecExpr, SymbolLang};
use nc_analysis::FloatRange;
use nc_dialects::{Arith, ArithShape, FpModel, Function, Kind, OpData, Provision, Scalar, Type};
use smallvec::{SmallVec, smallvec};

use super::graph::Class;
use super::{Graph, Head, Node};

const VARIABLES: [&str; 4] = ["?a", "?b", "?c", "?d"];

pub struct Rule {
    name: String,
    left: Pattern,
    right: Pattern,
    types: fn(Scalar) -> bool,
    guard: fn(&Match) -> bool,
    licence: Option<Licence>,
    /// Whether the facts make the rule exact.
    proof: Option<fn(&Match) -> bool>,
}

/// What lets a rule change a value.
#[derive(Clone, Copy)]
struct Licence {
    /// A remark names the first.
    provisions: &'static [Provision],
    remark: &'static str,
    /// How many ULP the sides may be apart. Without that they are only the same in real numbers.
    #[cfg_attr(not(test), expect(dead_code, reason = "it is a claim, which the tests try"))]
    ulps: Option<u64>,
}

/// A rule that says that `left` has exactly the value of `right`, for all inputs and in every model,
/// unless [`Rule::needs`] or [`Rule::proved_by`] makes it conditional.
pub fn rule(name: &str, left: &str, right: &str) -> Rule {
    let [left, right] = [left, right].map(|text| {
        let terms: RecExpr<SymbolLang> = text.parse().expect("a pattern is an s-expression");
        Pattern::new(&terms, terms.root())
    });
    Rule { name: name.into(), left, right, types: |_| true, guard: |_| true, licence: None, proof: None }
}

impl Rule {
    /// Limits the rule by the type of the last operand of its outermost op.
    pub fn on(self, types: fn(Scalar) -> bool) -> Rule {
        Rule { types, ..self }
    }

    pub fn when(self, guard: fn(&Match) -> bool) -> Rule {
        Rule { guard, ..self }
    }

    /// Lets the rule change values under a model with all of these provisions. A NaN must still propagate, unless
    /// [`Provision::Finite`] is among them.
    pub fn needs(self, provisions: &'static [Provision], remark: &'static str) -> Rule {
        Rule { licence: Some(Licence { provisions, remark, ulps: None }), ..self }
    }

    /// Claims that the sides of a rule that [`Rule::needs`] provisions are at most this far apart.
    pub fn within(self, ulps: u64) -> Rule {
        Rule { licence: self.licence.map(|licence| Licence { ulps: Some(ulps), ..licence }), ..self }
    }

    /// Lets the rule apply in any model where this holds, which must make it exact.
    pub fn proved_by(self, proof: fn(&Match) -> bool) -> Rule {
        Rule { proof: Some(proof), ..self }
    }

    /// The rule as far as models allow it.
    pub fn by_model(self) -> Option<Rule> {
        self.licence.is_some().then_some(Rule { proof: None, ..self })
    }

    /// The rule as far as facts prove it.
    pub fn by_proof(self) -> Option<Rule> {
        self.proof.is_some().then_some(Rule { licence: None, ..self })
    }

    fn is_conditional(&self) -> bool {
        self.licence.is_some() || self.proof.is_some()
    }

    fn suits(&self, model: FpModel) -> bool {
        let is_allowed =
            self.licence.is_none_or(|licence| licence.provisions.iter().all(|&needed| model.has(needed)));
        is_allowed && !(self.is_conditional() && model.is_strict())
    }

    fn apply(&self, graph: &mut Graph, node: &Node) -> Vec<Id> {
        let operand = graph[node.children[node.children.len() - 1]].ty.scalar;
        if !(self.types)(operand) {
            return Vec::new();
        }
        let mut found = self.left.match_node(graph, node, Bindings::default());
        found.retain(|bindings| {
            let found = Match { graph, bindings, operand, result: node.ty.scalar };
            self.suits(bindings.model.unwrap_or_default())
                && (self.guard)(&found)
                && self.proof.is_none_or(|proof| proof(&found))
        });
        found.iter().map(|bindings| self.offer(graph, bindings, node.ty)).collect()
    }

    /// A class that may join that of the left side.
    fn offer(&self, graph: &mut Graph, bindings: &Bindings, ty: Type) -> Id {
        let right = self.right.build(graph, bindings, ty);
        if !self.is_conditional() {
            return right;
        }
        let remark = self.licence.map(|licence| (licence.remark, licence.provisions[0]));
        let substitute = Node::new(Head::Substitute { replaces: graph.subject, remark }, &[right], ty);
        graph.add(Node { model: bindings.model.unwrap_or_default(), ..substitute })
    }
}

/// Rules, by their outermost op.
pub struct RuleSet(Vec<Vec<Rule>>);

impl RuleSet {
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> RuleSet {
        let mut by_op: Vec<Vec<Rule>> = Arith::ALL.iter().map(|_| Vec::new()).collect();
        for rule in rules {
            let Pattern::Op(op, _) = rule.left else {
                panic!("the rule `{}` must start at an op", rule.name)
            };
            by_op[op as usize].push(rule);
        }
        RuleSet(by_op)
    }

    /// Whether some rule starts at such an op, with its type and its model.
    pub fn may_start_at(&self, function: &Function, data: &OpData) -> bool {
        let Kind::Arith(op) = data.kind else { return false };
        let operand = function.ty(data.operands[op.arity() - 1]).scalar;
        let has_constant = data.operands.iter().any(|&value| function.constant(value).is_some());
        let may_match = |rule: &Rule| has_constant || !rule.left.has_number_for_operand();
        self.0[op as usize]
            .iter()
            .any(|rule| (rule.types)(operand) && rule.suits(data.model) && may_match(rule))
    }

    pub fn offer(&self, graph: &mut Graph, node: &Node) -> Vec<Id> {
        let rules = node.arith().into_iter().flat_map(|op| &self.0[op as usize]);
        rules.flat_map(|rule| rule.apply(graph, node)).collect()
    }
}

/// What a guard may ask about. Indexing it by a variable gives what is known of that.
pub struct Match<'m> {
    graph: &'m Graph,
    bindings: &'m Bindings,
    /// The type of the last operand of the outermost op.
    pub operand: Scalar,
    pub result: Scalar,
}

impl std::ops::Index<&str> for Match<'_> {
    type Output = Class;

    fn index(&self, variable: &str) -> &Class {
        let position = VARIABLES.iter().position(|&name| name == variable);
        &self.graph[self.bindings.class(position.expect("a guard names a variable"))]
    }
}

impl Match<'_> {
    pub fn scalar(&self, variable: &str) -> Scalar {
        self[variable].ty.scalar
    }

    /// The values that a float may have where the outermost op runs.
    pub fn range(&self, variable: &str) -> FloatRange {
        let (class, facts) = (&self[variable], &self.graph.facts);
        let known =
            facts.operand_ranges.get(&(self.graph.subject, class.oldest)).or(facts.ranges.get(&class.oldest));
        known.copied().unwrap_or_else(|| FloatRange::anything(class.ty.scalar))
    }

    /// Whether the outermost op may be the update of a reduction that is yet to be vectorised.
    pub fn may_be_reduction(&self) -> bool {
        self.graph.facts.recurrent.contains(&self.graph.subject)
    }

    /// Whether the variable is a constant, and the bits of each of its lanes pass the test.
    pub fn all_lanes(&self, variable: &str, test: impl Fn(u64) -> bool) -> bool {
        self[variable].constant.as_ref().is_some_and(|lanes| lanes.iter().all(|&bits| test(bits)))
    }
}

#[derive(Clone, Copy, Default)]
struct Bindings {
    classes: [Option<Id>; VARIABLES.len()],
    model: Option<FpModel>,
}

impl Bindings {
    fn class(&self, variable: usize) -> Id {
        self.classes[variable].expect("the left side binds every variable")
    }
}

type Matches = SmallVec<[Bindings; 2]>;

enum Pattern {
    Variable(usize),
    Number(f64),
    Op(Arith, Vec<Pattern>),
}

impl Pattern {
    fn new(terms: &RecExpr<SymbolLang>, id: Id) -> Pattern {
        let word = terms[id].op.as_str();
        if let Some(variable) = VARIABLES.iter().position(|&name| name == word) {
            Pattern::Variable(variable)
        } else if let Some(op) = Arith::from_name(word) {
            Pattern::Op(op, terms[id].children.iter().map(|&child| Pattern::new(terms, child)).collect())
        } else {
            Pattern::Number(word.parse().expect("a word is a variable, an op or a number"))
        }
    }

    fn has_number_for_operand(&self) -> bool {
        matches!(self, Pattern::Op(_, operands) if operands.iter().any(|operand| matches!(operand, Pattern::Number(_))))
    }

    fn match_class(&self, graph: &Graph, class: Id, mut bindings: Bindings) -> Matches {
        let matches = match *self {
            Pattern::Variable(variable) => *bindings.classes[variable].get_or_insert(class) == class,
            Pattern::Number(number) => graph[class].uniform_constant() == Some(bits(number, graph[class].ty)),
            Pattern::Op(..) => {
                return graph.nodes(class).flat_map(|node| self.match_node(graph, node, bindings)).collect();
            }
        };
        matches.then_some(bindings).into_iter().collect()
    }

    fn match_node(&self, graph: &Graph, node: &Node, mut bindings: Bindings) -> Matches {
        let Pattern::Op(op, operands) = self else { return Matches::new() };
        if node.arith() != Some(*op)
            || graph.computes_with_floats(node) && *bindings.model.get_or_insert(node.model) != node.model
        {
            return Matches::new();
        }
        let mut found = Matches::new();
        for order in &[[0, 1, 2], [1, 0, 2]][..1 + usize::from(op.is_commutative())] {
            let mut partial: Matches = smallvec![bindings];
            for (operand, &position) in operands.iter().zip(order) {
                let class = graph.find(node.children[position]);
                partial =
                    partial.iter().flat_map(|&so_far| operand.match_class(graph, class, so_far)).collect();
            }
            found.extend(partial);
        }
        found
    }

    fn build(&self, graph: &mut Graph, bindings: &Bindings, ty: Type) -> Id {
        let (op, operands) = match self {
            Pattern::Variable(variable) => return bindings.class(*variable),
            Pattern::Number(number) => return graph.bits(ty, bits(*number, ty)),
            Pattern::Op(op, operands) => (*op, operands),
        };
        let own = operands.iter().find_map(|operand| operand.ty(graph, bindings));
        let build = |(position, operand): (usize, &Pattern)| {
            let wanted = operand_type(op, position, ty).or(own);
            operand.build(
                graph,
                bindings,
                wanted.expect("a variable gives the type of what is compared or cast"),
            )
        };
        let children: SmallVec<[Id; 3]> = operands.iter().enumerate().map(build).collect();
        graph.arith(op, &children, ty, bindings.model.unwrap_or_default())
    }

    /// The type, if the variables settle it.
    fn ty(&self, graph: &Graph, bindings: &Bindings) -> Option<Type> {
        match self {
            Pattern::Variable(variable) => Some(graph[bindings.class(*variable)].ty),
            Pattern::Number(_) => None,
            Pattern::Op(op, operands) => {
                let of =
                    |operands: &[Pattern]| operands.iter().find_map(|operand| operand.ty(graph, bindings));
                match op.shape() {
                    ArithShape::Same(_) => of(operands),
                    ArithShape::Select => of(&operands[1..]),
                    ArithShape::Compare => of(operands).map(|ty| ty.of(Scalar::Bool)),
                    ArithShape::Convert => None,
                }
            }
        }
    }
}

/// The type of an operand, if that of the result settles it.
fn operand_type(op: Arith, position: usize, result: Type) -> Option<Type> {
    match op.shape() {
        ArithShape::Select if position == 0 => Some(result.of(Scalar::Bool)),
        ArithShape::Select | ArithShape::Same(_) => Some(result),
        ArithShape::Compare | ArithShape::Convert => None,
    }
}

fn bits(number: f64, ty: Type) -> u64 {
    if ty.scalar.is_float() { ty.scalar.round(number) } else { ty.scalar.wrap(number as i128) }
}
