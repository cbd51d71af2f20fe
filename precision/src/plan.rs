//! One choice of type for each group, and the formats in which its ops then take their operands.

use nc_dialects::{Arith, Element, Fix, Function, Memory, Op, Scalar, Value, Wish};

use crate::Palette;
use crate::graph::{Edge, Graph, Use};
use crate::scales::{Scales, whole_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub scalar: Scalar,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Each value has the type that the source gives it.
    AsWritten,
    Plain,
    /// With the math functions that are within 4 ULP.
    Loose,
    /// Its products are the exact ones of factors that are half as wide.
    Widening,
}

pub fn format(bits: u32, whole: i64) -> Option<Scalar> {
    Fix::new(whole, i64::from(bits) - whole, true).map(Scalar::Fix)
}

/// What a group may be. The first is the most accurate.
pub fn choices(graph: &Graph, scales: &Scales, number: usize, palette: Palette) -> Vec<Choice> {
    let group = &graph.groups[number];
    let (written, plain) = (Choice { scalar: group.declared, manner: Manner::AsWritten }, |scalar| Choice {
        scalar,
        manner: Manner::Plain,
    });
    match group.wish {
        Some(Wish::Format(scalar)) => return vec![plain(scalar)],
        Some(_) => return vec![written],
        None => {}
    }
    let ops: Vec<Arith> = graph.arithmetic(number).map(|(_, op)| op).collect();
    let parameters =
        || group.parameters.iter().map(|&position| &graph.function.signature.parameters[position]);
    let is_complex = parameters().any(|parameter| matches!(parameter.element(), Element::Complex(_)));
    let has_math = ops.iter().any(|op| op.is_math());
    let mut choices = Vec::new();
    if palette != Palette::Float && !is_complex && unfit_op(graph, number).is_none() {
        let formats = [64, 32, 16, 8].map(|bits| format(bits, scales.whole_bits[number]?));
        let formats =
            formats.into_iter().flatten().filter(|scalar| palette == Palette::Fixed || scalar.bits() < 64);
        choices.extend(formats.map(plain));
        let single = choices.iter().find(|choice| choice.scalar.bits() == 32).copied();
        let multiplies =
            ops.contains(&Arith::Mul) && ops.iter().all(|op| *op == Arith::Mul || !op.mixes_formats());
        choices.extend(
            single.filter(|_| multiplies).map(|choice| Choice { manner: Manner::Widening, ..choice }),
        );
    }
    if palette == Palette::Fixed {
        return if choices.is_empty() { vec![written] } else { choices };
    }
    // Arithmetic in 16-bit floats is done in `f32`, so they only pay in memory.
    let may_be_half = group.is_memory && !is_complex && !has_math;
    let fits = |scalar: &Scalar| {
        scales.computed[number] < scalar.to_float(scalar.infinity() - 1) / 2.0
            && (may_be_half || !scalar.is_half())
    };
    let floats = [Scalar::F64, Scalar::F32, Scalar::F16, Scalar::Bf16]
        .into_iter()
        .filter(|scalar| *scalar == group.declared || fits(scalar));
    let versions = |scalar: Scalar| {
        let loose = (has_math && !scalar.is_half()).then_some(Choice { scalar, manner: Manner::Loose });
        [if scalar == group.declared { written } else { plain(scalar) }].into_iter().chain(loose)
    };
    floats.flat_map(versions).chain(choices).collect()
}

/// An op of the group that has no fixed-point form.
pub fn unfit_op(graph: &Graph, group: usize) -> Option<(Op, Arith)> {
    let is_product = |op: Op, arith: Arith| arith == Arith::Mul && !graph.function[op].regions.is_empty();
    graph.arithmetic(group).find(|&(op, arith)| !arith.accepts_fixed() || is_product(op, arith))
}

/// The type in which a group takes the values that come along an edge.
pub fn taken(scales: &Scales, edge: Edge, from: Scalar, to: Choice) -> Scalar {
    if edge.is_factor && to.scalar.is_fixed() {
        as_factor(from, scales.whole_bits[edge.from], to)
    } else {
        to.scalar
    }
}

fn as_factor(own: Scalar, whole: Option<i64>, user: Choice) -> Scalar {
    let bits = user.scalar.bits() / if user.manner == Manner::Widening { 2 } else { 1 };
    match own {
        Scalar::Fix(_)
            if own.bits() == bits || own.bits() < bits && bits > 16 && user.manner == Manner::Plain =>
        {
            own
        }
        Scalar::Fix(known) => format(bits, known.whole() + i64::from(!known.is_signed())).unwrap_or(own),
        _ => whole.and_then(|whole| format(bits, whole)).unwrap_or(user.scalar),
    }
}

/// How a fixed-point product, quotient or root is made.
pub struct Product {
    pub operands: Vec<Scalar>,
    /// The format that it is rounded to first.
    pub result: Scalar,
    /// The fraction bits that its operands have given up for the sake of the instruction.
    pub given_up: i64,
}

/// `own` gives the type of each operand that is no constant.
pub fn product(
    graph: &Graph,
    scales: &Scales,
    op: Op,
    choice: Choice,
    own: impl Fn(Value) -> Scalar,
) -> Product {
    let (function, data) = (graph.function, &graph.function[op]);
    let operand = |&value: &Value| match graph.group(value) {
        Some(group) => as_factor(own(value), scales.whole_bits[group], choice),
        None => as_factor(Scalar::F64, whole_bits(number(function, value).abs()), choice),
    };
    let mut product =
        Product { operands: data.operands.iter().map(operand).collect(), result: choice.scalar, given_up: 0 };
    let is_shift = |&value: &Value| {
        graph.group(value).is_none()
            && number(function, value) > 0.0
            && number(function, value).to_bits() << 12 == 0
    };
    let is_short = data.kind == Arith::Mul.into()
        && product.operands.iter().all(|scalar| scalar.storage() == Scalar::I16);
    if !is_short
        || data.operands.iter().any(is_shift)
        || choice.scalar.bits() != 16 && choice.manner != Manner::Widening
    {
        return product;
    }
    // The one instruction for 16-bit results drops 15 digits, and those for sums of 32-bit ones drop none.
    let dropped = if choice.manner == Manner::Widening { 0 } else { 15 };
    let excess =
        product.operands[0].fraction() + product.operands[1].fraction() - dropped - choice.scalar.fraction();
    let coarser = |scalar: Scalar, by: i64| {
        format(scalar.bits(), i64::from(scalar.bits()) - scalar.fraction() + by).unwrap_or(scalar)
    };
    if excess < 0 {
        return Product { result: coarser(choice.scalar, -excess), ..product };
    }
    let steadier = usize::from(graph.steadiness(data.operands[1]) >= graph.steadiness(data.operands[0]));
    let others = if choice.manner == Manner::Widening { excess / 2 } else { 0 };
    product.operands[steadier] = coarser(product.operands[steadier], excess - others);
    product.operands[1 - steadier] = coarser(product.operands[1 - steadier], others);
    Product { given_up: excess, ..product }
}

pub fn number(function: &Function, constant: Value) -> f64 {
    function.ty(constant).scalar.to_float(function.uniform_constant(constant).expect("it is a constant"))
}

impl Graph<'_> {
    /// Higher for a value that is converted less often: a constant, an argument, or an element of a short array.
    fn steadiness(&self, value: Value) -> u8 {
        let function = self.function;
        let is_short = |view: Value| {
            function.view(view).extents.iter().all(|&extent| function.integer(extent).is_some())
        };
        match (self.group(value), function.operands_of(value, Memory::Load)) {
            (None, _) => 3,
            _ if function[function.body].parameters.contains(&value) => 2,
            (_, Some(operands)) if is_short(operands[0]) => 1,
            _ => 0,
        }
    }
}

/// A choice for each group.
#[derive(Clone, PartialEq)]
pub struct Plan(pub Vec<Choice>);

impl Plan {
    /// That of a float that is no constant, or of the elements at an address.
    pub fn scalar(&self, graph: &Graph, value: Value, written: Scalar) -> Scalar {
        let choice =
            graph.group(value).map(|group| self.0[group]).filter(|choice| choice.manner != Manner::AsWritten);
        choice.filter(|_| written.is_float()).map_or(written, |choice| choice.scalar)
    }

    pub fn product(&self, graph: &Graph, scales: &Scales, op: Op) -> Product {
        let choice = self.0[graph.host(op).expect("it is an op on floats")];
        product(graph, scales, op, choice, |value| self.scalar(graph, value, graph.function.ty(value).scalar))
    }

    /// The same widths, with the binary points of `scales`, but for those that products would only shift again.
    pub fn placed(&self, graph: &Graph, scales: &Scales) -> Plan {
        let mut plan = self.clone();
        let is_free = |group: usize| graph.groups[group].wish.is_none() && self.0[group].scalar.is_fixed();
        let groups = || (0..self.0.len()).filter(|&group| is_free(group));
        for group in groups() {
            let own = &mut plan.0[group].scalar;
            *own = scales.whole_bits[group].and_then(|whole| format(own.bits(), whole)).unwrap_or(*own);
        }
        let products =
            |group: usize| graph.arithmetic(group).filter(|&(_, op)| op == Arith::Mul).map(|(op, _)| op);
        for group in groups().filter(|&group| self.0[group].manner == Manner::Widening) {
            let coarsest = products(group)
                .map(|op| plan.product(graph, scales, op).result)
                .min_by_key(|scalar| scalar.fraction());
            let family = groups().filter(|&other| {
                scales.families[other] == scales.families[group] && self.0[other].scalar.bits() == 32
            });
            family.for_each(|other| plan.0[other].scalar = coarsest.unwrap_or(plan.0[other].scalar));
        }
        for source in groups().filter(|&group| graph.is_source(group)) {
            let uses =
                graph.uses.iter().filter(|found| graph.edge(found).is_some_and(|edge| edge.from == source));
            let wanted = |found: &Use| {
                let data = &graph.function[found.user];
                let is_product = data.kind == Arith::Mul.into() && plan.0[found.to].scalar.is_fixed();
                let position = data
                    .operands
                    .iter()
                    .position(|&operand| operand == found.value)
                    .filter(|_| is_product)?;
                Some(plan.product(graph, scales, found.user).operands[position])
            };
            let mut wanted: Vec<Option<Scalar>> = uses.map(wanted).collect();
            wanted.dedup();
            if let [Some(only)] = wanted[..]
                && only.bits() == plan.0[source].scalar.bits()
            {
                plan.0[source].scalar = only;
            }
        }
        plan
    }
}
