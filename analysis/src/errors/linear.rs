//! Reads a node as a linear form in other nodes.

use std::collections::BTreeMap;

use nc_dialects::Arith;
use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::tape::{Id, Kind, Tape};

/// A longer form is taken as one unknown, which keeps the time linear.
const MOST_TERMS: usize = 64;

/// The exact value is `constant` plus each coefficient times the exact value of its node.
#[derive(Clone)]
pub struct Form {
    pub constant: Bounds,
    pub terms: BTreeMap<Id, Bounds>,
}

impl Form {
    fn atom(id: Id) -> Form {
        Form { constant: Bounds::ZERO, terms: [(id, Bounds::ONE)].into() }
    }

    pub fn scaled(&self, factor: Bounds) -> Form {
        Form {
            constant: self.constant * factor,
            terms: self.terms.iter().map(|(&id, &own)| (id, own * factor)).collect(),
        }
    }

    pub fn plus(mut self, other: &Form) -> Form {
        self.constant = self.constant + other.constant;
        for (&id, &coefficient) in &other.terms {
            let own = self.terms.entry(id).or_insert(Bounds::ZERO);
            *own = *own + coefficient;
        }
        self.terms.retain(|_, own| *own != Bounds::ZERO);
        self
    }

    pub fn range(&self, tape: &Tape) -> Bounds {
        self.terms.iter().fold(self.constant, |sum, (&id, &own)| sum + own * tape.state(id).exact)
    }
}

#[derive(Default)]
pub struct Forms {
    known: FxHashMap<Id, Form>,
    /// The nodes that depend on these states are the variables. Any other may then be a coefficient, however wide.
    pub unknowns: u128,
}

impl Forms {
    pub fn in_states(unknowns: u128) -> Forms {
        Forms { unknowns, ..Forms::default() }
    }

    pub fn of(&mut self, tape: &Tape, id: Id) -> Form {
        let id = tape.bare(id);
        if !self.known.contains_key(&id) {
            let form = self.read(tape, id).filter(|form| form.terms.len() <= MOST_TERMS);
            self.known.insert(id, form.unwrap_or_else(|| Form::atom(id)));
        }
        self.known[&id].clone()
    }

    fn read(&mut self, tape: &Tape, id: Id) -> Option<Form> {
        let (node, exact) = (&tape[id], tape.state(id).exact);
        if node.unknowns == 0 && exact.width() <= 1e-12 * exact.least() {
            return Some(Form { constant: exact, terms: BTreeMap::new() });
        }
        let Kind::Op(op, _) = node.kind else { return None };
        let operands = &node.operands;
        Some(match op {
            Arith::Add => self.of(tape, operands[0]).plus(&self.of(tape, operands[1])),
            Arith::Sub => self.of(tape, operands[0]).plus(&self.of(tape, operands[1]).scaled(-Bounds::ONE)),
            Arith::Neg => self.of(tape, operands[0]).scaled(-Bounds::ONE),
            Arith::Cast => self.of(tape, operands[0]),
            Arith::Mul => self.product(tape, operands[0], operands[1])?,
            Arith::Fma => self.product(tape, operands[0], operands[1])?.plus(&self.of(tape, operands[2])),
            Arith::Div => {
                let divisor = self.coefficient(tape, operands[1], operands[0])?;
                self.of(tape, operands[0]).scaled(Bounds::ONE / divisor)
            }
            _ => return None,
        })
    }

    fn product(&mut self, tape: &Tape, a: Id, b: Id) -> Option<Form> {
        let (factor, variable) =
            [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((self.coefficient(tape, a, b)?, b)))?;
        Some(self.of(tape, variable).scaled(factor))
    }

    /// The range of a node, if it may stand as the coefficient of another.
    fn coefficient(&mut self, tape: &Tape, id: Id, variable: Id) -> Option<Bounds> {
        let (exact, varies) = (tape.state(id).exact, |id: Id| tape[id].unknowns & self.unknowns != 0);
        (!varies(id) && (varies(variable) || exact.width() <= 1e-3 * exact.least())).then_some(exact)
    }
}
