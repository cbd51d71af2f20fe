//! The graph of how floats pass into others whole: as a term of a sum, or through a variable.

use nc_analysis::Facts;
use nc_dialects::{Arith, Control, Function, Kind, Memory, Op, OpData, Region, Type, Value};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::cells::Cells;
use crate::sums::Term;

pub type Flow = DiGraph<Vertex, Link>;

pub struct Vertex {
    pub value: Value,
    /// It is the sum of what its two edges bring.
    pub adds: bool,
}

#[derive(Clone, Copy)]
pub enum Link {
    Same,
    Negated,
    /// Around this loop.
    NextIteration(Op),
}

pub fn of(function: &Function) -> Flow {
    let ((flow, vertices), cells) = (Default::default(), Cells::new(Facts::new(function)));
    let mut tracer = Tracer { function, flow, vertices, cells };
    tracer.region(function.body);
    tracer.flow
}

/// What a vertex stands for. Ops that give the same number but for its sign share one of the last two.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Value(Value),
    Product([Value; 2]),
    Magnitude(Type, u64),
}

struct Tracer<'f> {
    function: &'f Function,
    flow: Flow,
    vertices: FxHashMap<Key, NodeIndex>,
    cells: Cells<'f>,
}

impl Tracer<'_> {
    fn region(&mut self, region: Region) {
        let function = self.function;
        for &op in &function[region].ops {
            let data = &function[op];
            match &data.kind {
                Kind::Control(control) => self.control(op, *control),
                Kind::Memory(Memory::Load | Memory::Store) => self.access(op),
                _ if !data.results.iter().any(|&result| function.ty(result).scalar.is_float()) => {}
                Kind::Const(lanes) => {
                    let (value, ty) = (data.results[0], function.ty(data.results[0]));
                    let sign = lanes[0] & ty.scalar.sign_bit();
                    self.link_key(Key::Magnitude(ty, lanes[0] ^ sign), value, value, signed(sign != 0));
                }
                Kind::Arith(op) => self.arith(*op, data),
                Kind::Memory(_) | Kind::Vector(_) | Kind::Machine(_) => {}
            }
        }
    }

    fn arith(&mut self, op: Arith, data: &OpData) {
        let (operands, result) = (&data.operands[..], data.results[0]);
        let scales = matches!(op, Arith::Mul | Arith::Fma | Arith::Div);
        if let Some((operand, link)) = scales.then(|| self.unscaled(op, operands)).flatten() {
            self.link(&[operand], &[result], link);
        } else if matches!(op, Arith::Mul | Arith::Fma) {
            let [a, b] =
                [0, 1].map(|position| Term::without_negations(self.function, operands[position], false));
            let key = Key::Product([a.value.min(b.value), a.value.max(b.value)]);
            self.link_key(key, result, result, signed(a.is_negative != b.is_negative));
        }
        match op {
            Arith::Add | Arith::Sub => {
                self.link(&operands[..1], &[result], Link::Same);
                self.link(&operands[1..], &[result], signed(op == Arith::Sub));
            }
            Arith::Fma => self.link(&operands[2..], &[result], Link::Same),
            Arith::Neg | Arith::Cast | Arith::Fence => {
                self.link(operands, &[result], signed(op == Arith::Neg))
            }
            Arith::Select => self.link(&operands[1..], &[result; 2], Link::Same),
            _ => return,
        }
        let vertex = self.vertex(Key::Value(result), result);
        self.flow[vertex].adds = matches!(op, Arith::Add | Arith::Sub | Arith::Fma);
    }

    fn control(&mut self, op: Op, control: Control) {
        let function = self.function;
        let data = &function[op];
        let region = |position: usize| &function[data.regions[position]];
        let carried = match control {
            Control::For(_) => Some((&data.operands[3..], &region(0).parameters[1..], &region(0).yields)),
            Control::While => Some((&data.operands[..], &region(0).parameters[..], &region(1).yields)),
            Control::If
            | Control::Parallel(_)
            | Control::Reduce(_)
            | Control::Check(_)
            | Control::Declare(_)
            | Control::Attempt
            | Control::Shield(_)
            | Control::Unshield
            | Control::Raised
            | Control::Watch(_) => None,
        };
        if let Some((initial, parameters, _)) = carried {
            self.link(initial, parameters, Link::Same);
        }
        if data.kind.is_loop() {
            let indices = &region(0).parameters;
            self.cells
                .enter_loop(&indices[..indices.len() - carried.map_or(0, |(initial, ..)| initial.len())]);
        }
        for (position, &inner) in data.regions.iter().enumerate() {
            self.region(inner);
            let yields = &function[inner].yields;
            if control != Control::While {
                self.link(yields, &data.results, Link::Same);
            } else if position == 0 {
                self.link(&yields[1..], &region(1).parameters, Link::Same);
                self.link(&yields[1..], &data.results, Link::Same);
            }
        }
        for (left, loaded) in if data.kind.is_loop() { self.cells.leave_loop() } else { Vec::new() } {
            self.link(&[left], &[loaded], Link::NextIteration(op));
        }
        if let Some((_, parameters, next)) = carried {
            self.link(next, parameters, Link::NextIteration(op));
        }
    }

    fn access(&mut self, op: Op) {
        let data = &self.function[op];
        if self.function.ty(*data.results.first().unwrap_or(&data.operands[0])).scalar.is_float() {
            for earlier in self.cells.access(op) {
                self.link(&[earlier], &data.results, Link::Same);
            }
        }
    }

    /// The operand of a product or a quotient that the other leaves as it is but for its sign.
    fn unscaled(&self, op: Arith, operands: &[Value]) -> Option<(Value, Link)> {
        let by = |position: usize| {
            let factor = self
                .function
                .ty(operands[position])
                .scalar
                .to_float(self.function.uniform_constant(operands[position])?);
            (factor.abs() == 1.0).then(|| (operands[1 - position], signed(factor < 0.0)))
        };
        by(1).or_else(|| by(0).filter(|_| op != Arith::Div))
    }

    /// Links each float to its match.
    fn link(&mut self, from: &[Value], to: &[Value], link: Link) {
        for (&from, &to) in from.iter().zip(to) {
            if self.function.ty(from).scalar.is_float() {
                self.link_key(Key::Value(from), from, to, link);
            }
        }
    }

    fn link_key(&mut self, key: Key, from: Value, to: Value, link: Link) {
        let (from, to) = (self.vertex(key, from), self.vertex(Key::Value(to), to));
        self.flow.add_edge(from, to, link);
    }

    fn vertex(&mut self, key: Key, value: Value) -> NodeIndex {
        *self.vertices.entry(key).or_insert_with(|| self.flow.add_node(Vertex { value, adds: false }))
    }
}

fn signed(is_negative: bool) -> Link {
    if is_negative { Link::Negated } else { Link::Same }
}
