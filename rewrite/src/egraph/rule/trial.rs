//! Tries rules on values: at every type, with each variable as an unknown or as a constant.

use cranelift_entity::EntityRef;
use egg::Id;
use fastrand::Rng;
use nc_dialects::{Arith, ArithShape, FpModel, Scalar, Type, Value};

use super::{Pattern, Rule, VARIABLES, bits, operand_type};
use crate::egraph::testing::awkward;
use crate::egraph::{Graph, Head, Node};

/// The fewest instances of each rule, shared among its types, and the inputs on which each is evaluated.
const INSTANCES: usize = 400;
const INPUTS: usize = 25;

impl Rule {
    /// Panics if the two sides ever differ, or if the rule never applies.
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
            let node = instance.graph.origin(left);
            for right in self.apply(&mut instance.graph, &node) {
                instance.assert_equal(left, right, &format!("`{}` at {types:?}", self.name));
                applied += 1;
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
        let mut instance =
            Instance { graph: Graph::default(), variables: Default::default(), special, rng: rng.fork() };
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
            .then(|| self.graph.arith(op, &children, ty, FpModel::CONSISTENT))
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
        awkward(scalar, &self.special[scalar as usize], &mut self.rng)
    }

    fn assert_equal(&mut self, left: Id, right: Id, rule: &str) {
        let ty = self.graph[left].ty;
        assert_eq!(self.graph[right].ty, ty, "{rule}");
        for _ in 0..INPUTS {
            let inputs =
                self.variables.map(|class| class.map_or(0, |class| self.value(self.graph[class].ty.scalar)));
            let Some(expected) = self.evaluate(left, &inputs) else { continue };
            let actual = self.evaluate(right, &inputs);
            assert!(
                actual.is_some_and(|actual| ty.scalar.same(expected, actual)),
                "{rule} gives {actual:x?}, not {expected:x}, on {inputs:x?}"
            );
        }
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
                op.evaluate(from, node.ty.scalar, &operands)
            }
            Head::Vector(_) => unreachable!("patterns have only lane-wise ops"),
        }
    }
}

fn is_valid(op: Arith, from: Scalar, to: Scalar) -> bool {
    match op.shape() {
        ArithShape::Convert => from != to && to != Scalar::Bool && (from != Scalar::Bool || to.is_integer()),
        ArithShape::Compare => to == Scalar::Bool && op.accepts(from),
        ArithShape::Same(_) | ArithShape::Select => op.accepts(from),
    }
}
