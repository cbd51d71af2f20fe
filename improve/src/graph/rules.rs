//! Identities of real numbers.
//!
//! Wherever the left side is defined and the guard holds, every part of the right side is defined too, but for the
//! zeros of a divisor. So each class of the e-graph is one function on the whole domain, and no chain of rules can
//! equate `sqrt(x * x)` with `x`. Patterns match operands that commute in either order.

use egg::{ENodeOrVar, Id, Language, Pattern, PatternAst, RecExpr, SymbolLang, Var};
use nc_dialects::Arith;

use super::facts::Facts;
use crate::ratio::Ratio;
use crate::term::{Head, Node, Terms};

#[derive(Clone, Copy)]
pub struct Row {
    pub from: &'static str,
    pub to: &'static str,
    /// What must hold of the classes `?a` and `?b`.
    pub guard: fn(Facts, Facts) -> bool,
}

const fn rule(from: &'static str, to: &'static str) -> Row {
    Row { from, to, guard: |_, _| true }
}

impl Row {
    const fn when(self, guard: fn(Facts, Facts) -> bool) -> Row {
        Row { guard, ..self }
    }
}

const FIRST_NOT_NEGATIVE: fn(Facts, Facts) -> bool = |a, _| a.not_negative;
const SECOND_NOT_NEGATIVE: fn(Facts, Facts) -> bool = |_, b| b.not_negative;
const NEITHER_NEGATIVE: fn(Facts, Facts) -> bool = |a, b| a.not_negative && b.not_negative;
const HAS_ROOT: fn(Facts, Facts) -> bool = |a, b| a.is_root || b.is_root;

/// These add few nodes, and show other rules what to match, so they apply everywhere.
#[rustfmt::skip]
pub const TIDYING: &[Row] = &[
    rule("(add (neg ?a) ?b)", "(sub ?b ?a)"),
    rule("(sub ?a (neg ?b))", "(add ?a ?b)"),
    rule("(abs ?a)", "?a").when(FIRST_NOT_NEGATIVE),
    rule("(abs ?a)", "(neg ?a)").when(|a, _| a.not_positive),
    rule("(abs (neg ?a))", "(abs ?a)"),
    rule("(sqrt (mul ?a ?a))", "(abs ?a)"),
    rule("(sqrt (abs (mul ?a ?b)))", "(mul (sqrt (abs ?a)) (sqrt (abs ?b)))"),
    rule("(sqrt (abs (div ?a ?b)))", "(div (sqrt (abs ?a)) (sqrt (abs ?b)))"),
    rule("(pow ?a 2)", "(mul ?a ?a)"),
    rule("(pow ?a 1/2)", "(sqrt ?a)"),
    rule("(pow ?a -1/2)", "(div 1 (sqrt ?a))"),
    rule("(pow ?a 3/2)", "(mul ?a (sqrt ?a))"),
    rule("(pow ?a 1/3)", "(cbrt ?a)"),
    rule("(pow 2 ?a)", "(exp2 ?a)"),
    rule("(log (exp ?a))", "?a"),
    rule("(exp (log ?a))", "?a"),
    rule("(log1p (expm1 ?a))", "?a"),
    rule("(expm1 (log1p ?a))", "?a"),
    rule("(sub (exp ?a) 1)", "(expm1 ?a)"),
    rule("(sub 1 (exp ?a))", "(neg (expm1 ?a))"),
    rule("(log (add 1 ?a))", "(log1p ?a)"),
    rule("(log (sub 1 ?a))", "(log1p (neg ?a))"),
    rule("(sin (neg ?a))", "(neg (sin ?a))"),
    rule("(cos (neg ?a))", "(cos ?a)"),
    rule("(tan (neg ?a))", "(neg (tan ?a))"),
    rule("(sinh (neg ?a))", "(neg (sinh ?a))"),
    rule("(cosh (neg ?a))", "(cosh ?a)"),
    rule("(div (sin ?a) (cos ?a))", "(tan ?a)"),
    rule("(div (sinh ?a) (cosh ?a))", "(tanh ?a)"),
    rule("(sin (mul PI ?a))", "(sinpi ?a)"),
    rule("(cos (mul PI ?a))", "(cospi ?a)"),
    rule("(sin (mul (mul PI ?a) ?b))", "(sinpi (mul ?a ?b))"),
    rule("(cos (mul (mul PI ?a) ?b))", "(cospi (mul ?a ?b))"),
    rule("(sin (div (mul PI ?a) ?b))", "(sinpi (div ?a ?b))"),
    rule("(cos (div (mul PI ?a) ?b))", "(cospi (div ?a ?b))"),
];

/// These apply only where error arises.
#[rustfmt::skip]
pub const REPAIRS: &[Row] = &[
    // Conjugates, and differences of powers.
    rule("(sub ?a ?b)", "(div (sub (mul ?a ?a) (mul ?b ?b)) (add ?a ?b))").when(HAS_ROOT),
    rule("(add ?a ?b)", "(div (sub (mul ?a ?a) (mul ?b ?b)) (sub ?a ?b))").when(HAS_ROOT),
    rule("(sub (cbrt ?a) ?b)", "(div (sub ?a (mul ?b (mul ?b ?b))) (add (mul (cbrt ?a) (add (cbrt ?a) ?b)) (mul ?b ?b)))"),
    rule("(sub ?b (cbrt ?a))", "(neg (sub (cbrt ?a) ?b))"),
    rule("(sub (mul ?a ?a) (mul ?b ?b))", "(mul (sub ?a ?b) (add ?a ?b))"),
    rule("(sub (mul ?a ?a) 1)", "(mul (sub ?a 1) (add ?a 1))"),
    rule("(sub 1 (mul ?a ?a))", "(mul (sub 1 ?a) (add 1 ?a))"),
    rule("(sub (mul ?a (mul ?a ?a)) (mul ?b (mul ?b ?b)))", "(mul (sub ?a ?b) (add (mul ?a (add ?a ?b)) (mul ?b ?b)))"),
    rule("(sub (pow ?a ?c) (pow ?b ?c))", "(mul (pow ?b ?c) (expm1 (mul ?c (log1p (div (sub ?a ?b) ?b)))))").when(NEITHER_NEGATIVE),
    rule("(sub (pow ?a ?c) (pow ?b ?c))", "(neg (mul (pow ?a ?c) (expm1 (neg (mul ?c (log (div ?a ?b)))))))").when(NEITHER_NEGATIVE),
    // Roots.
    rule("(sqrt (add (mul ?a ?a) (mul ?b ?b)))", "(hypot ?a ?b)"),
    rule("(sqrt (add (mul ?a ?a) ?b))", "(hypot ?a (sqrt ?b))").when(SECOND_NOT_NEGATIVE),
    rule("(sqrt (add ?a ?b))", "(hypot (sqrt ?a) (sqrt ?b))").when(NEITHER_NEGATIVE),
    rule("(sqrt (sub (mul ?a ?a) ?b))", "(mul (sqrt (sub (abs ?a) (sqrt ?b))) (sqrt (add (abs ?a) (sqrt ?b))))").when(SECOND_NOT_NEGATIVE),
    // `copysign` still sees the sign of a product that has underflowed.
    rule("(sqrt (sub (mul ?a ?a) ?b))", "(select (lt (copysign 1 ?b) 0) (hypot ?a (sqrt (abs ?b)))
        (mul (sqrt (abs (sub (abs ?a) (sqrt (abs ?b))))) (sqrt (add (abs ?a) (sqrt (abs ?b))))))").when(|_, b| !b.not_negative),
    rule("(sqrt (add (mul ?a ?a) ?b))", "(sqrt (sub (mul ?a ?a) (neg ?b)))").when(|_, b| !b.not_negative),
    rule("(sqrt (mul ?a ?b))", "(mul (sqrt (abs ?a)) (sqrt (abs ?b)))"),
    rule("(sqrt (div ?a ?b))", "(div (sqrt (abs ?a)) (sqrt (abs ?b)))"),
    rule("(sqrt (exp ?a))", "(exp (mul 1/2 ?a))"),
    rule("(cbrt (mul ?a ?b))", "(mul (cbrt ?a) (cbrt ?b))"),
    // Logarithms.
    rule("(log ?a)", "(log1p (sub ?a 1))"),
    rule("(log1p ?a)", "(log (add 1 ?a))"),
    rule("(log2 ?a)", "(div (log ?a) (log 2))"),
    rule("(log10 ?a)", "(div (log ?a) (log 10))"),
    rule("(sub (log ?a) (log ?b))", "(log (div ?a ?b))"),
    rule("(sub (log ?a) (log ?b))", "(log1p (div (sub ?a ?b) ?b))"),
    rule("(sub (log1p ?a) (log1p ?b))", "(log1p (div (sub ?a ?b) (add 1 ?b)))"),
    rule("(add (log ?a) (log ?b))", "(log (mul ?a ?b))"),
    rule("(add (log1p ?a) (log1p ?b))", "(log1p (add (add ?a ?b) (mul ?a ?b)))"),
    rule("(log (mul ?a ?b))", "(add (log (abs ?a)) (log (abs ?b)))"),
    rule("(log (div ?a ?b))", "(sub (log (abs ?a)) (log (abs ?b)))"),
    rule("(log (sqrt ?a))", "(mul 1/2 (log ?a))"),
    rule("(log (pow ?a ?b))", "(mul ?b (log (abs ?a)))"),
    rule("(log (add (exp ?a) (exp ?b)))", "(add (max ?a ?b) (log1p (exp (neg (abs (sub ?a ?b))))))"),
    rule("(log1p (exp ?a))", "(add (max ?a 0) (log1p (exp (neg (abs ?a)))))"),
    rule("(log (expm1 ?a))", "(add ?a (log (neg (expm1 (neg ?a)))))"),
    rule("(log (cosh ?a))", "(add (abs ?a) (log1p (mul 1/2 (expm1 (mul -2 (abs ?a))))))"),
    // Exponentials and powers.
    rule("(exp (add ?a ?b))", "(mul (exp ?a) (exp ?b))"),
    rule("(exp (sub ?a ?b))", "(div (exp ?a) (exp ?b))"),
    rule("(exp (mul (log ?a) ?b))", "(pow ?a ?b)"),
    rule("(mul (exp ?a) (exp ?b))", "(exp (add ?a ?b))"),
    rule("(div (exp ?a) (exp ?b))", "(exp (sub ?a ?b))"),
    rule("(div ?a (exp ?b))", "(mul ?a (exp (neg ?b)))"),
    rule("(div (exp ?a) (add (exp ?a) ?b))", "(div 1 (add 1 (mul ?b (exp (neg ?a)))))"),
    rule("(div (exp ?a) (expm1 ?a))", "(div -1 (expm1 (neg ?a)))"),
    rule("(sub (exp ?a) (exp ?b))", "(mul (exp ?b) (expm1 (sub ?a ?b)))"),
    rule("(sub (exp ?a) (exp ?b))", "(neg (mul (exp ?a) (expm1 (sub ?b ?a))))"),
    rule("(div (expm1 (mul 2 ?a)) (expm1 ?a))", "(add (exp ?a) 1)"),
    rule("(expm1 (add ?a ?b))", "(add (add (expm1 ?a) (expm1 ?b)) (mul (expm1 ?a) (expm1 ?b)))"),
    rule("(expm1 (mul ?c (add ?a ?b)))", "(add (add (expm1 (mul ?c ?a)) (expm1 (mul ?c ?b))) (mul (expm1 (mul ?c ?a)) (expm1 (mul ?c ?b))))"),
    rule("(sub (exp2 ?a) 1)", "(expm1 (mul ?a (log 2)))"),
    rule("(pow ?a ?b)", "(exp (mul ?b (log ?a)))").when(FIRST_NOT_NEGATIVE),
    rule("(pow ?a (add ?b ?c))", "(mul (pow ?a ?b) (pow ?a ?c))").when(FIRST_NOT_NEGATIVE),
    rule("(pow (mul ?a ?b) ?c)", "(mul (pow ?a ?c) (pow ?b ?c))").when(NEITHER_NEGATIVE),
    rule("(mul (pow ?a ?b) (pow ?a ?c))", "(pow ?a (add ?b ?c))"),
    rule("(div (pow ?a ?c) (pow ?b ?c))", "(pow (div ?a ?b) ?c)"),
    // Hyperbolic functions.
    rule("(sub (exp ?a) (exp (neg ?a)))", "(mul 2 (sinh ?a))"),
    rule("(add (exp ?a) (exp (neg ?a)))", "(mul 2 (cosh ?a))"),
    rule("(div (mul ?c (sinh ?a)) (mul ?c (cosh ?a)))", "(tanh ?a)"),
    rule("(div (expm1 ?a) (add (exp ?a) 1))", "(tanh (mul 1/2 ?a))"),
    rule("(add (expm1 ?a) (expm1 (neg ?a)))", "(mul (mul 2 (sinh (mul 1/2 ?a))) (mul 2 (sinh (mul 1/2 ?a))))"),
    rule("(sub (cosh ?a) (sinh ?a))", "(exp (neg ?a))"),
    rule("(add (cosh ?a) (sinh ?a))", "(exp ?a)"),
    rule("(sub 1 (tanh ?a))", "(div 2 (add (exp (mul 2 ?a)) 1))"),
    rule("(add 1 (tanh ?a))", "(div 2 (add (exp (mul -2 ?a)) 1))"),
    rule("(sub (sinh ?a) (sinh ?b))", "(mul (mul 2 (sinh (mul 1/2 (sub ?a ?b)))) (cosh (mul 1/2 (add ?a ?b))))"),
    rule("(sub (cosh ?a) (cosh ?b))", "(mul (mul 2 (sinh (mul 1/2 (sub ?a ?b)))) (sinh (mul 1/2 (add ?a ?b))))"),
    rule("(sub (tanh ?a) (tanh ?b))", "(div (div (sinh (sub ?a ?b)) (cosh ?a)) (cosh ?b))"),
    // Trigonometry.
    rule("(sin (add ?a ?b))", "(add (mul (sin ?a) (cos ?b)) (mul (cos ?a) (sin ?b)))"),
    rule("(sin (sub ?a ?b))", "(sub (mul (sin ?a) (cos ?b)) (mul (cos ?a) (sin ?b)))"),
    rule("(cos (add ?a ?b))", "(sub (mul (cos ?a) (cos ?b)) (mul (sin ?a) (sin ?b)))"),
    rule("(cos (sub ?a ?b))", "(add (mul (cos ?a) (cos ?b)) (mul (sin ?a) (sin ?b)))"),
    rule("(tan (add ?a ?b))", "(div (add (tan ?a) (tan ?b)) (sub 1 (mul (tan ?a) (tan ?b))))"),
    rule("(tan (sub ?a ?b))", "(div (sub (tan ?a) (tan ?b)) (add 1 (mul (tan ?a) (tan ?b))))"),
    rule("(sub (sin ?a) (sin ?b))", "(mul (mul 2 (sin (mul 1/2 (sub ?a ?b)))) (cos (mul 1/2 (add ?a ?b))))"),
    rule("(sub (cos ?a) (cos ?b))", "(mul (mul -2 (sin (mul 1/2 (sub ?a ?b)))) (sin (mul 1/2 (add ?a ?b))))"),
    rule("(sub (tan ?a) (tan ?b))", "(div (sin (sub ?a ?b)) (mul (cos ?a) (cos ?b)))"),
    rule("(sub (tan ?a) (sin ?a))", "(mul (tan ?a) (sub 1 (cos ?a)))"),
    rule("(sub 1 (cos ?a))", "(mul (sin ?a) (tan (mul 1/2 ?a)))"),
    rule("(add 1 (cos ?a))", "(mul 2 (mul (cos (mul 1/2 ?a)) (cos (mul 1/2 ?a))))"),
    rule("(sub 1 (sin ?a))", "(div (mul (cos ?a) (cos ?a)) (add 1 (sin ?a)))"),
    rule("(add 1 (sin ?a))", "(div (mul (cos ?a) (cos ?a)) (sub 1 (sin ?a)))"),
    rule("(sub 1 (mul (cos ?a) (cos ?a)))", "(mul (sin ?a) (sin ?a))"),
    rule("(sub 1 (mul (sin ?a) (sin ?a)))", "(mul (cos ?a) (cos ?a))"),
    rule("(sub (mul (cos ?a) (cos ?a)) (mul (sin ?a) (sin ?a)))", "(cos (mul 2 ?a))"),
    rule("(sub (atan ?a) (atan ?b))", "(atan2 (sub ?a ?b) (add 1 (mul ?a ?b)))"),
    rule("(add (atan ?a) (atan ?b))", "(atan2 (add ?a ?b) (sub 1 (mul ?a ?b)))"),
    rule("(sub (div PI 2) (atan ?a))", "(atan2 1 ?a)"),
    rule("(sub (div PI 2) (asin ?a))", "(acos ?a)"),
    rule("(sub (div PI 2) (acos ?a))", "(asin ?a)"),
    rule("(acos ?a)", "(mul 2 (asin (sqrt (mul 1/2 (sub 1 ?a)))))"),
    // Differences of products and of quotients.
    rule("(sub (mul ?a ?b) (mul ?c ?d))", "(add (mul (sub ?a ?c) ?b) (mul ?c (sub ?b ?d)))"),
    rule("(sub (div ?a ?b) (div ?c ?d))", "(div (div (sub (mul ?a ?d) (mul ?c ?b)) ?b) ?d)"),
    rule("(add (mul ?a ?b) ?c)", "(fma ?a ?b ?c)"),
    rule("(sub (mul ?a ?b) ?c)", "(fma ?a ?b (neg ?c))"),
    rule("(sub ?c (mul ?a ?b))", "(fma (neg ?a) ?b ?c)"),
    // Other groupings, in which nothing need overflow or be absorbed.
    rule("(add (add ?a ?b) ?c)", "(add ?a (add ?b ?c))"),
    rule("(sub (add ?a ?b) ?c)", "(add ?a (sub ?b ?c))"),
    rule("(add (sub ?a ?b) ?c)", "(sub (add ?a ?c) ?b)"),
    rule("(add (sub ?a ?b) ?c)", "(add ?a (sub ?c ?b))"),
    rule("(sub (sub ?a ?b) ?c)", "(sub (sub ?a ?c) ?b)"),
    rule("(sub ?c (add ?a ?b))", "(sub (sub ?c ?a) ?b)"),
    rule("(sub ?c (sub ?a ?b))", "(add (sub ?c ?a) ?b)"),
    rule("(mul (mul ?a ?b) ?c)", "(mul ?a (mul ?b ?c))"),
    rule("(mul (div ?a ?b) ?c)", "(div (mul ?a ?c) ?b)"),
    rule("(mul (div ?a ?b) ?c)", "(mul ?a (div ?c ?b))"),
    rule("(div (mul ?a ?b) ?c)", "(mul ?a (div ?b ?c))"),
    rule("(div (mul ?a ?b) (mul ?c ?d))", "(mul (div ?a ?c) (div ?b ?d))"),
    rule("(div ?a (mul ?b ?c))", "(div (div ?a ?b) ?c)"),
    rule("(div (div ?a ?b) ?c)", "(div (div ?a ?c) ?b)"),
    rule("(div (add ?a ?b) ?c)", "(add (div ?a ?c) (div ?b ?c))"),
    rule("(div (sub ?a ?b) ?c)", "(sub (div ?a ?c) (div ?b ?c))"),
    rule("(div ?a (add (mul ?a ?b) ?c))", "(div 1 (add ?b (div ?c ?a)))"),
    rule("(div (mul ?a ?b) (add ?a ?b))", "(div ?a (add 1 (div ?a ?b)))"),
];

pub struct Rule {
    /// One for each order of the operands that commute.
    pub patterns: Vec<Pattern<Node>>,
    pub to: PatternAst<Node>,
    pub guard: fn(Facts, Facts) -> bool,
    /// `?a` and `?b`.
    pub guarded: [Var; 2],
}

impl Rule {
    pub fn new(row: &Row, terms: &mut Terms) -> Rule {
        let mut orders = vec![parse(row.from, terms)];
        for position in (0..orders[0].len()).map(Id::from) {
            let ENodeOrVar::ENode(node) = orders[0][position] else { continue };
            let Some(commuted) = node.commuted() else { continue };
            for mut order in orders.clone() {
                order[position] = ENodeOrVar::ENode(commuted);
                if orders.iter().all(|known| known.to_string() != order.to_string()) {
                    orders.push(order);
                }
            }
        }
        let guarded = ["?a", "?b"].map(|name| name.parse().expect("it is a variable"));
        let patterns = orders.into_iter().map(Pattern::new).collect();
        Rule { patterns, to: parse(row.to, terms), guard: row.guard, guarded }
    }
}

fn parse(text: &str, terms: &mut Terms) -> PatternAst<Node> {
    let tree: RecExpr<SymbolLang> = text.parse().expect("a rule is an s-expression");
    let convert = |symbol: &SymbolLang| {
        let name = symbol.op.as_str();
        if let Some(op) = Arith::from_name(name) {
            ENodeOrVar::ENode(Node::new(Head::Op(op), symbol.children()))
        } else if let Ok(variable) = name.parse() {
            ENodeOrVar::Var(variable)
        } else {
            let number = match name {
                "PI" => terms.pi(),
                _ => terms.number(Ratio::parse(name).expect("the other words of a rule are numbers")),
            };
            ENodeOrVar::ENode(terms[number])
        }
    };
    tree.iter().map(convert).collect()
}
