//! Makes the pieces of a vector on demand, in the type that its user wants.

use cranelift_entity::SecondaryMap;
use nc_dialects::{Arith, Kind, OpData, Scalar, Type, Value, Vector};
use rustc_hash::FxHashMap;

use super::{Pieces, Splitter};

/// The longest chain of postponed ops. It bounds the recursion that makes their pieces.
const LONGEST_CHAIN: u8 = 12;

/// The pieces that have been made so far and are still in scope.
#[derive(Default)]
pub(super) struct Made {
    pieces: FxHashMap<(Value, Type), Pieces>,
    order: Vec<(Value, Type)>,
    /// The length of the chain of postponed ops that ends in each value.
    chain: SecondaryMap<Value, u8>,
}

impl Made {
    pub fn insert(&mut self, value: Value, piece: Type, pieces: Pieces) {
        if self.pieces.insert((value, piece), pieces).is_none() {
            self.order.push((value, piece));
        }
    }

    pub fn open_scope(&self) -> usize {
        self.order.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for key in self.order.drain(scope..) {
            self.pieces.remove(&key);
        }
    }
}

impl Splitter<'_> {
    /// The pieces of an old vector, each of type `piece`. For a mask that may be any type of mask. For
    /// unsigned integers that are held or permuted it may be a wider integer, which extends them.
    pub(super) fn pieces(&mut self, value: Value, piece: Type) -> Pieces {
        if let Some(pieces) = self.made.pieces.get(&(value, piece)) {
            return pieces.clone();
        }
        let own = self.own_type(value, piece);
        let pieces = match &self.held[value] {
            _ if own != piece => self.convert(value, own, piece),
            Some(held) => return held.clone(),
            None => self.make(value, piece),
        };
        self.made.insert(value, piece, pieces.clone());
        pieces
    }

    pub(super) fn usual_pieces(&mut self, value: Value) -> Pieces {
        self.pieces(value, self.usual_type(value))
    }

    /// The pieces that take the least work, for a user to whom their length does not matter.
    pub(super) fn handiest_pieces(&mut self, value: Value) -> Pieces {
        self.held[value].clone().unwrap_or_else(|| self.usual_pieces(value))
    }

    /// The longest piece of `value` that fits a register. A scalar is its own piece.
    pub(super) fn usual_type(&self, value: Value) -> Type {
        let ty = self.old.ty(value);
        if ty.is_vector() && ty.scalar == Scalar::Bool {
            self.mask_type(ty, self.mask_widths.usual(value))
        } else {
            ty.scalar.by(self.piece_lanes(ty, ty.scalar.bytes()))
        }
    }

    /// The lanes in each piece of an op on vectors as long as `ty`, whose widest element has this size.
    pub(super) fn piece_lanes(&self, ty: Type, widest_bytes: u32) -> u32 {
        self.target.lanes(widest_bytes).min(ty.lanes.next_power_of_two())
    }

    pub(super) fn piece_count(&self, value: Value, piece: Type) -> usize {
        self.old.ty(value).lanes.div_ceil(piece.lanes) as usize
    }

    /// Leaves an op until its pieces are asked for.
    pub(super) fn postpone(&mut self, data: &OpData) {
        let result = data.results[0];
        let chain = data.operands.iter().map(|&operand| self.made.chain[operand]).max().unwrap_or(0) + 1;
        if chain < LONGEST_CHAIN {
            self.made.chain[result] = chain;
        } else {
            self.held[result] = Some(self.usual_pieces(result));
        }
    }

    /// The type in which to compute `value` for a user that wants `wanted`.
    fn own_type(&self, value: Value, wanted: Type) -> Type {
        match &self.held[value] {
            Some(held) => self.new.ty(held[0]),
            None if self.old.ty(value).scalar == Scalar::Bool => self.own_mask_type(value, wanted),
            None => wanted,
        }
    }

    fn convert(&mut self, value: Value, own: Type, wanted: Type) -> Pieces {
        let ty = self.old.ty(value);
        if ty.scalar == Scalar::Bool && own.scalar != wanted.scalar {
            return self.resize_mask(value, own, wanted);
        }
        if own.scalar == wanted.scalar && self.can_read_again(value) {
            return self.read_pieces(value, wanted);
        }
        let pieces = self.pieces(value, own);
        self.regroup(&pieces, ty.lanes, wanted)
    }

    /// Splits a postponed op.
    fn make(&mut self, value: Value, piece: Type) -> Pieces {
        let data = self.old.producer(value).expect("parameters are held");
        let user = std::mem::replace(&mut self.new.span, data.span);
        let pieces = match &data.kind {
            Kind::Const(lanes) => {
                let is_mask = self.old.ty(value).scalar == Scalar::Bool;
                let widen = |&bits: &u64| if is_mask { bits * piece.scalar.all_ones() } else { bits };
                let lanes: Vec<u64> = lanes.iter().map(widen).collect();
                padded_chunks(&lanes, piece.lanes).map(|lanes| self.new.lanes(piece.scalar, lanes)).collect()
            }
            Kind::Vector(Vector::Splat) => {
                let scalar = self.scalar(data.operands[0]);
                vec![self.build(&vec![scalar; piece.lanes as usize], piece); self.piece_count(value, piece)]
                    .into()
            }
            Kind::Vector(Vector::Build) => {
                let scalars: Vec<Value> = data.operands.iter().map(|&value| self.scalar(value)).collect();
                padded_chunks(&scalars, piece.lanes).map(|scalars| self.build(&scalars, piece)).collect()
            }
            Kind::Vector(Vector::FirstLanes) => self.first_lanes(value, data.operands[0], 1, piece),
            Kind::Vector(Vector::Permute(indices)) => self.permute(value, &data.operands, indices, piece),
            Kind::Arith(op) => {
                let operands: Vec<Pieces> =
                    data.operands.iter().map(|&mask| self.pieces(mask, piece)).collect();
                self.piecewise(*op, &operands, piece)
            }
            Kind::Vector(Vector::Extract(_) | Vector::Lookup(_) | Vector::Pack | Vector::Any)
            | Kind::Vector(Vector::Pick | Vector::Compress | Vector::Count)
            | Kind::Control(_)
            | Kind::Memory(_)
            | Kind::Machine(_) => {
                unreachable!("{:?} is not postponed", data.kind)
            }
        };
        self.new.span = user;
        pieces
    }

    fn build(&mut self, scalars: &[Value], piece: Type) -> Value {
        if self.new.ty(scalars[0]) == Type::BOOL {
            self.build_mask(scalars, piece)
        } else {
            self.new.build(scalars)
        }
    }

    pub(super) fn extract(&mut self, vector: Value, lane: u32) -> Value {
        if let Some(data) = self.old.producer(vector).filter(|_| self.held[vector].is_none())
            && let Kind::Vector(Vector::Permute(indices)) = &data.kind
            && let Some((operand, lane)) = self.locate(&data.operands, indices[lane as usize])
        {
            return self.extract(operand, lane);
        }
        if self.can_read_part(vector) {
            return self.read_part(vector, lane, 1);
        }
        let pieces = self.handiest_pieces(vector);
        let lanes = self.new.ty(pieces[0]).lanes;
        let (piece, lane) = (pieces[(lane / lanes) as usize], lane % lanes);
        if self.old.ty(vector).scalar == Scalar::Bool {
            let integers = self.mask_as_integers(piece, self.width_for(lanes));
            let lane = self.new.extract(integers, lane);
            self.new.arith_with(Arith::Ne, lane, 0)
        } else {
            self.new.extract(piece, lane)
        }
    }
}

/// Chunks of exactly `lanes` items, the last one filled up with copies of the last item.
fn padded_chunks<T: Copy>(items: &[T], lanes: u32) -> impl Iterator<Item = Vec<T>> {
    items
        .chunks(lanes as usize)
        .map(move |chunk| (0..lanes as usize).map(|lane| chunk[lane.min(chunk.len() - 1)]).collect())
}
