//! Tries rules on values against what they claim: at every type, with each variable as an unknown or as a constant.

use cranelift_entity::EntityRef;
use egg::Id;
use fastrand::Rng;
use nc_analysis::FloatRange;
use nc_dialects::{Arith, ArithShape, FpModel, Provision, Scalar, Type, Value};

use super::{Licence, Pattern, Rule, VARIABLES, bits, operand_type};
use crate::egraph::testing::awkward;
use crate::egraph::{Graph, Head, Node};

/// The fewest instances of each rule, shared among its types, and the inputs on which each is evaluated.
const INSTANCES: usize = 400;
const INPUTS: usize = 25;

impl Rule {
    /// Panics if the two sides ever differ by more than the rule claims, if it applies under a model that lacks
    /// what it needs, or if it never applies.
    pub fn try_on_values(&self, rng: &mut Rng) {
        let special = Scalar::ALL.map(Scalar::special_values);
        let mut typings = vec![Vec::new()];
        for _ in 0..=self.left.free_types() {
            typings = typings
                .iter()
                .flat_map(|known| Scalar::ALL.map(|next| [&known[..], &[next]].concat()))
                .collect();
        }
        typings.retain(|types| (0..3).any(|_| self.instance(types, &special, rng).is_some()));
        // Many guards ask for a return to the first type.
        let round_trips = typings.iter().filter(|types| types.first() == types.last());
        let typings: Vec<&Vec<Scalar>> =
            typings.iter().chain(round_trips.flat_map(|types| [types; 8])).collect();
        let mut applied = 0;
        for types in typings.iter().cycle().take(INSTANCES.max(3 * typings.len())) {
            let Some((mut instance, left)) = self.instance(types, &special, rng) else { continue };
            if self.proof.is_some() {
                instance.limit_inputs();
            }
            let node = instance.graph.origin(left);
            instance.graph.locate(left);
            for right in self.apply(&mut instance.graph, &node) {
                applied +=
                    instance.compare(left, right, self.licence, &format!("`{}` at {types:?}", self.name));
            }
            for &needed in self.licence.map_or(&[][..], |licence| licence.provisions) {
                let unlicensed = Node { model: FpModel::FAST_2.without(needed), ..node.clone() };
                assert!(
                    self.apply(&mut instance.graph, &unlicensed).is_empty(),
                    "`{}` ignores {needed:?}",
                    self.name
                );
            }
        }
        assert!(applied > 0, "`{}` never applies", self.name);
    }

    /// The left side with this type and these for its open ones, if the rule is meant for them.
    fn instance<'t>(
        &self,
        types: &[Scalar],
        special: &'t [Vec<u64>],
        rng: &mut Rng,
    ) -> Option<(Instance<'t>, Id)> {
        let provisions = self.licence.iter().flat_map(|licence| licence.provisions);
        let model = provisions.fold(FpModel::CONSISTENT, |model, &provision| model.with(provision));
        let (graph, variables, choices) = Default::default();
        let mut instance = Instance { graph, variables, choices, model, special, rng: rng.fork() };
        let left = instance.build(&self.left, types[0].into(), &types[1..])?;
        let operand = instance.graph[*instance.graph.origin(left).children.last()?].ty.scalar;
        (self.types)(operand).then_some((instance, left))
    }
}

impl Pattern {
    /// How deeply casts and comparisons nest, each of which leaves the type of its operands open.
    fn free_types(&self) -> usize {
        let Pattern::Op(op, operands) = self else { return 0 };
        let own = usize::from(operand_type(*op, 0, Type::BOOL).is_none());
        own + operands.iter().map(Pattern::free_types).max().unwrap_or(0)
    }
}

struct Instance<'t> {
    graph: Graph,
    variables: [Option<Id>; VARIABLES.len()],
    /// The only inputs that the facts allow each variable, if there are facts.
    choices: [Vec<u64>; VARIABLES.len()],
    model: FpModel,
    /// By scalar.
    special: &'t [Vec<u64>],
    rng: Rng,
}

impl Instance<'_> {
    /// `None` if the types do not suit the pattern.
    fn build(&mut self, pattern: &Pattern, ty: Type, free: &[Scalar]) -> Option<Id> {
        let (op, operands) = match pattern {
            Pattern::Variable(variable) => {
                let class = self.variables[*variable].unwrap_or_else(|| self.operand(*variable, ty));
                self.variables[*variable] = Some(class);
                return (self.graph[class].ty == ty).then_some(class);
            }
            Pattern::Number(number) => return Some(self.graph.bits(ty, bits(*number, ty))),
            Pattern::Op(op, operands) => (*op, operands),
        };
        let mut children = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            // Now and then two casts start from different types.
            let stray = (op == Arith::Cast && self.rng.u32(0..8) == 0)
                .then(|| self.rng.choice(Scalar::ALL))
                .flatten();
            children.push(match operand_type(op, position, ty) {
                Some(ty) => self.build(operand, ty, free)?,
                None => self.build(operand, stray.unwrap_or(free[0]).into(), &free[1..])?,
            });
        }
        is_valid(op, self.graph[children[children.len() - 1]].ty.scalar, ty.scalar)
            .then(|| self.graph.arith(op, &children, ty, self.model))
    }

    fn operand(&mut self, variable: usize, ty: Type) -> Id {
        if variable > 0 && self.rng.bool() {
            let bits = self.value(ty.scalar);
            return self.graph.bits(ty, bits);
        }
        self.graph.add(Node::new(
            Head::Leaf { value: Value::new(variable), is_invariant: self.rng.bool() },
            &[],
            ty,
        ))
    }

    fn value(&mut self, scalar: Scalar) -> u64 {
        let position =
            Scalar::ALL.iter().position(|&known| known == scalar).expect("rules meet no fixed point");
        awkward(scalar, &self.special[position], &mut self.rng)
    }

    /// Gives each variable a few values, and the graph a range that holds just about those.
    fn limit_inputs(&mut self) {
        for (position, class) in self.variables.into_iter().enumerate() {
            let Some((oldest, ty)) =
                class.map(|class| (self.graph[class].oldest, self.graph[class].ty.scalar))
            else {
                continue;
            };
            let values: Vec<u64> = match self.graph[oldest].uniform_constant() {
                Some(bits) => vec![bits],
                None => (0..self.rng.usize(1..5)).map(|_| self.value(ty)).collect(),
            };
            let points =
                values.iter().filter(|_| ty.is_float()).map(|&bits| FloatRange::point(ty, ty.to_float(bits)));
            self.graph.facts.ranges.extend(points.reduce(FloatRange::join).map(|range| (oldest, range)));
            self.choices[position] = values;
        }
    }

    /// Returns on how many inputs the rule makes a claim.
    fn compare(&mut self, left: Id, right: Id, licence: Option<Licence>, rule: &str) -> usize {
        let ty = self.graph[left].ty;
        assert_eq!(self.graph[right].ty, ty, "{rule}");
        let mut claims = 0;
        for _ in 0..INPUTS {
            let inputs: [u64; VARIABLES.len()] = std::array::from_fn(|position| {
                let chosen = self.rng.choice(&self.choices[position]).copied();
                chosen
                    .or_else(|| Some(self.value(self.graph[self.variables[position]?].ty.scalar)))
                    .unwrap_or(0)
            });
            let Some(expected) = self.evaluate(left, &inputs) else { continue };
            let actual = self.evaluate(right, &inputs);
            let verdict = match licence.zip(actual) {
                Some((licence, actual)) => self.judge(licence, left, &inputs, [expected, actual]),
                None => Some(actual.is_some_and(|actual| ty.scalar.same(expected, actual))),
            };
            assert!(verdict != Some(false), "{rule} gives {actual:x?}, not {expected:x}, on {inputs:x?}");
            claims += usize::from(verdict.is_some());
        }
        claims
    }

    /// `None` if the rule claims nothing for these inputs.
    fn judge(
        &self,
        licence: Licence,
        left: Id,
        inputs: &[u64],
        [expected, actual]: [u64; 2],
    ) -> Option<bool> {
        let (ty, mut steps, mut pending) = (self.graph[left].ty.scalar, Vec::new(), vec![left]);
        let mut has_nan_input = false;
        while let Some(class) = pending.pop() {
            let (node, bits) = (self.graph.origin(class), self.evaluate(class, inputs)?);
            has_nan_input |= node.is_given() && ty.is_nan(bits);
            steps.push(bits);
            pending.extend(node.children);
        }
        if licence.provisions.contains(&Provision::Finite)
            && steps.iter().any(|&bits| !ty.to_float(bits).is_finite())
        {
            return None;
        }
        if has_nan_input && ty.is_nan(expected) {
            return Some(ty.is_nan(actual));
        }
        // An identity of real numbers may move an overflow or an underflow.
        (licence.ulps.is_some() || steps.iter().all(|&bits| ty.is_normal(bits)))
            .then(|| is_near(licence, ty, expected, actual))
    }

    fn evaluate(&self, class: Id, inputs: &[u64]) -> Option<u64> {
        let node = self.graph.origin(class);
        let operands: Vec<u64> =
            node.children.iter().map(|&child| self.evaluate(child, inputs)).collect::<Option<_>>()?;
        match node.head {
            Head::Leaf { value, .. } => Some(inputs[value.index()]),
            Head::Const(lanes) => Some(lanes[0]),
            Head::Arith(op) => {
                let from = self.graph[*node.children.last()?].ty.scalar;
                assert!(is_valid(op, from, node.ty.scalar), "a rule made {op:?} from {from} to {}", node.ty);
                if op.is_math() {
                    return Some(from.round(math(
                        op,
                        from.to_float(operands[0]),
                        from.to_float(operands[op.arity() - 1]),
                    )));
                }
                op.evaluate(from, node.ty.scalar, &operands)
            }
            Head::Substitute { .. } => Some(operands[0]),
            Head::Vector(_) => unreachable!("patterns have only lane-wise ops"),
        }
    }
}

/// Whether a rule keeps its promise, where `expected` is the left side and `actual` the right.
fn is_near(licence: Licence, ty: Scalar, expected: u64, actual: u64) -> bool {
    let (wanted, found) = (ty.to_float(expected), ty.to_float(actual));
    let Some(ulps) = licence.ulps else {
        // A rounding error of the left side may be magnified by as much as the largest logarithm.
        return (found - wanted).abs() <= 2f64.powi(10 - ty.digits() as i32) * wanted.abs().max(1.0);
    };
    let may_lose_sign = licence.provisions.contains(&Provision::Reorder) && wanted == 0.0 && found == 0.0;
    let is_special = !wanted.is_finite() || !found.is_finite();
    ty.same(expected, actual) || may_lose_sign || !is_special && expected.abs_diff(actual) <= ulps
}

/// The host's version of a math function.
fn math(op: Arith, x: f64, last: f64) -> f64 {
    match op {
        // The host treats a signalling NaN apart.
        Arith::Pow => if x.is_nan() { f64::NAN } else { x }.powf(last),
        Arith::Exp => x.exp(),
        Arith::Exp2 => x.exp2(),
        Arith::Log => x.ln(),
        Arith::Log2 => x.log2(),
        Arith::Sin => x.sin(),
        Arith::Cos => x.cos(),
        Arith::Tan => x.tan(),
        Arith::Asin => x.asin(),
        Arith::Atan => x.atan(),
        Arith::Sinh => x.sinh(),
        Arith::Cosh => x.cosh(),
        Arith::Tanh => x.tanh(),
        _ => panic!("a rule uses {op:?}, which has no reference here"),
    }
}

fn is_valid(op: Arith, from: Scalar, to: Scalar) -> bool {
    match op.shape() {
        ArithShape::Convert => from != to && to != Scalar::Bool && (from != Scalar::Bool || to.is_integer()),
        ArithShape::Compare => to == Scalar::Bool && op.accepts(from),
        ArithShape::Same(_) | ArithShape::Select => op.accepts(from),
    }
}
