//! Lines up the operands of the lanes of one op, swapping those that commute to make them alike.

use nc_dialects::{Arith, Value};
use smallvec::{SmallVec, smallvec};

use super::block::{Node, Source};
use super::packer::{Lane, Packer, Wanted, negated};
use crate::permute::unit;
use crate::sums::Term;

type Operands = SmallVec<[Lane; 3]>;

impl Packer<'_, '_, '_> {
    /// The vectors that an op on these `members` takes. Other lanes pass on the `padded` ones, if given.
    pub fn operands(
        &self,
        leader: &Node,
        members: &[Option<Term>],
        padded: &[Lane],
        numbers: &[Option<u32>],
    ) -> Vec<Wanted> {
        let of_member = |term: Term| -> Operands {
            let node = self.block.node(term.value).expect("members are computed");
            let mut operands: Operands = node.operands.iter().map(|&operand| self.lane(operand)).collect();
            operands[0] = negated(operands[0], leader.class.operand, term.is_negative);
            operands
        };
        let mut rows: Vec<Operands> = (0..members.len())
            .map(|lane| members[lane].map_or_else(|| padding(leader, padded.get(lane).copied()), of_member))
            .collect();
        let number = |lane: usize| numbers.get(lane).copied().flatten();
        // The model for the other lanes has to show where each operand goes, which a constant does not.
        let fixed = |lane: &usize| rows[*lane].iter().filter(|&&operand| !self.is_varying(operand)).count();
        let first = (0..members.len())
            .filter(|&lane| members[lane].is_some())
            .min_by_key(fixed)
            .expect("an op has members");
        if leader.op.is_commutative() && leader.class.comparison.is_none() {
            let key =
                |&operand: &Lane| (!self.is_varying(operand), self.displacement(operand, number(first)));
            rows[first][..2].sort_by_key(key);
            let model = rows[first].clone();
            for (lane, row) in rows.iter_mut().enumerate() {
                let score = |slots: [usize; 2]| -> u32 {
                    let pair =
                        |k: usize| self.likeness((model[k], number(first)), (row[slots[k]], number(lane)));
                    pair(0) + pair(1)
                };
                if score([1, 0]) > score([0, 1]) {
                    row.swap(0, 1);
                }
            }
        }
        if leader.op == Arith::Mul {
            for row in &mut rows {
                let flips = row[0].term().is_some_and(|term| term.is_negative);
                row.iter_mut().for_each(|lane| *lane = negated(*lane, leader.class.operand, flips));
            }
        }
        let function = self.rewriter.old;
        let may_pad = matches!(leader.op, Arith::Add | Arith::Mul | Arith::Fma) && !function.signature.ftz;
        let slot = |(slot, operand): (usize, &Term)| Wanted {
            scalar: function.ty(operand.value).scalar,
            lanes: rows.iter().map(|row| row[slot]).collect(),
            may_pad,
        };
        leader.operands.iter().enumerate().map(slot).collect()
    }

    fn is_varying(&self, lane: Lane) -> bool {
        lane.term().is_some_and(|term| !self.block.is_factor(term.value))
    }

    /// How an operand's number differs from that of the value that it is for. Where that is the same in all
    /// lanes, the operands are in one register and in order.
    fn displacement(&self, operand: Lane, number: Option<u32>) -> Option<u32> {
        let of = |value: &Value| Some(self.plan.numbers_as_operands.get(value)? ^ number?);
        let value = operand.term()?.value;
        of(&value).or_else(|| self.block.inputs(value).iter().filter_map(of).min())
    }

    /// How likely two operands are to go well in one vector.
    fn likeness(&self, a: (Lane, Option<u32>), b: (Lane, Option<u32>)) -> u32 {
        if !self.is_varying(a.0) || !self.is_varying(b.0) {
            return 8 * u32::from(self.is_varying(a.0) == self.is_varying(b.0));
        }
        if let Some((a, b)) = self.displacement(a.0, a.1).zip(self.displacement(b.0, b.1)) {
            return 32 - (a ^ b).count_ones().min(8) * 2;
        }
        a.0.term().zip(b.0.term()).map_or(0, |(a, b)| self.similarity(a, b, 2))
    }

    /// How alike the expressions are, down to this depth.
    fn similarity(&self, a: Term, b: Term, depth: u32) -> u32 {
        match (self.block.source(a.value), self.block.source(b.value)) {
            _ if a.value == b.value => 3 + 2 * depth,
            (Some(Source::Loaded { run, position }), Some(Source::Loaded { run: same, position: other })) => {
                u32::from(run == same) * (2 + u32::from(position.abs_diff(*other) < self.plan.lanes))
            }
            (Some(Source::Computed(a)), Some(Source::Computed(b))) if a.class == b.class && depth > 0 => {
                let best = |&own: &Term| {
                    b.operands.iter().map(|&other| self.similarity(own, other, depth - 1)).max()
                };
                2 + a.operands.iter().filter_map(best).sum::<u32>() / a.operands.len() as u32
            }
            (None, None) => 1,
            _ => 0,
        }
    }
}

/// The operands with which a light op gives exactly `lane`.
fn padding(leader: &Node, lane: Option<Lane>) -> Operands {
    let scalar = leader.class.operand;
    let nothing = Arith::Add.identity(scalar).map(Lane::Constant);
    match lane {
        None | Some(Lane::Any) => smallvec![Lane::Any; leader.operands.len()],
        Some(lane) if leader.op == Arith::Add => [lane].into_iter().chain(nothing).collect(),
        // Shuffles can put +0 in a lane at no cost.
        Some(_) if lane == nothing => smallvec![Lane::Constant(0), Lane::Constant(unit(scalar, true))],
        Some(lane) => smallvec![lane, Lane::Constant(unit(scalar, false))],
    }
}
