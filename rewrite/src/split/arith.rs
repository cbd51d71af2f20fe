//! Splits the ops that act lane by lane.

use nc_dialects::{Arith, ArithShape, Kind, OpData, Scalar, Type, Value, Values, Vector};

use super::{Pieces, Splitter};

impl Splitter<'_> {
    pub(super) fn arith(&mut self, op: Arith, data: &OpData) {
        let (result, last) = (data.results[0], data.operands[data.operands.len() - 1]);
        let (from, to) = (self.old.ty(last), self.old.ty(result));
        let pieces = match op.shape() {
            ArithShape::Convert if op == Arith::Bitcast => return self.bitcast(last, result),
            ArithShape::Convert => self.cast(op, last, result),
            _ if from.scalar == Scalar::Bool => return self.postpone(data),
            ArithShape::Same(_) | ArithShape::Compare | ArithShape::Select => {
                let piece = self.usual_type(last);
                let mut operands: Vec<Pieces> = data
                    .operands
                    .iter()
                    .map(|&value| self.pieces(value, self.beside(value, piece)))
                    .collect();
                if matches!(op, Arith::Div | Arith::Rem) && to.scalar.is_integer() {
                    operands[1] = self.pad_with_last_lane(&operands[1], to.lanes);
                }
                self.piecewise(op, &operands, self.beside(result, piece))
            }
        };
        self.held[result] = Some(pieces);
    }

    /// For an op whose operands and result all have as many bytes.
    pub(super) fn register_by_register(&mut self, data: &OpData) {
        let operands: Vec<Pieces> = data.operands.iter().map(|&value| self.usual_pieces(value)).collect();
        let piece = self.usual_type(data.results[0]);
        self.held[data.results[0]] = Some(self.piecewise(data.kind.clone(), &operands, piece));
    }

    /// For an op across lanes, which `legalise` has left only if it fits.
    pub(super) fn in_one_register(&mut self, data: &OpData) {
        let types = self.old.types(&data.operands);
        let operands = self.flatten(&data.operands, &types);
        let result = self.new.value(data.kind.clone(), &operands, self.old.ty(data.results[0]));
        self.define(&data.results, &[result]);
    }

    /// One op on the first piece of each operand, one on the second, and so on.
    pub(super) fn piecewise(&mut self, op: impl Into<Kind>, operands: &[Pieces], result: Type) -> Pieces {
        let op = op.into();
        let piece = |k: usize| {
            let operands: Values = operands.iter().map(|pieces| pieces[k]).collect();
            self.new.value(op.clone(), &operands, result)
        };
        (0..operands[0].len()).map(piece).collect()
    }

    fn bitcast(&mut self, value: Value, result: Value) {
        let pieces = self.flatten(&[value], &[self.usual_type(value)]);
        let pieces = self.bitcast_all(&pieces, self.old.ty(result).scalar);
        self.define(&[result], &pieces);
    }

    pub(super) fn bitcast_all(&mut self, pieces: &[Value], to: Scalar) -> Pieces {
        pieces.iter().map(|&piece| self.new.bitcast(piece, to)).collect()
    }

    fn cast(&mut self, op: Arith, value: Value, result: Value) -> Pieces {
        let (from, to) = (self.old.ty(value), self.old.ty(result));
        let lanes = self.piece_lanes(to, from.scalar.bytes().max(to.scalar.bytes()));
        let piece = to.scalar.by(lanes);
        if from.scalar == Scalar::Bool {
            let masks = self.pieces(value, self.beside(value, piece));
            return masks.iter().map(|&mask| self.mask_as_number(mask, piece)).collect();
        }
        let several = from.scalar.is_integer() && to.scalar.is_integer() && lanes < to.lanes;
        if several && to.scalar.bytes() < from.scalar.bytes() {
            let wide = self.usual_pieces(value);
            return self.truncate(&wide, to.lanes, self.usual_type(result));
        }
        let adds_zeros = from.scalar == from.scalar.unsigned()
            && to.scalar.is_integer()
            && to.scalar.bytes() > from.scalar.bytes();
        // The zeros come free with a shuffle that is needed anyway.
        let is_shuffled = match self.held[value] {
            Some(_) => {
                several
                    && (!self.can_read_again(value)
                        || adds_zeros && self.shuffle_beats_cast(from.scalar, piece))
            }
            None => matches!(
                self.old.producer(value),
                Some(OpData { kind: Kind::Vector(Vector::Permute(_)), .. })
            ),
        };
        if adds_zeros && is_shuffled {
            return self.pieces(value, piece);
        }
        let operand = self.pieces(value, from.scalar.by(lanes));
        self.piecewise(op, &[operand], piece)
    }

    /// Whether to extend unsigned lanes by shuffling zeros into a whole register, and not a piece at a time.
    fn shuffle_beats_cast(&self, from: Scalar, piece: Type) -> bool {
        let (spread, whole) = (piece.scalar.bytes() / from.bytes(), from.by(piece.bytes() / from.bytes()));
        let indices =
            (0..whole.lanes).map(|lane| if lane % spread == 0 { lane / spread } else { whole.lanes });
        let instructions = &self.target.instructions;
        let shuffle = instructions.cost(
            &Vector::Permute(indices.collect()).into(),
            &[whole; 2],
            &[None, Some(0)],
            Some(whole),
        );
        let cast = instructions.cost(&Arith::Cast.into(), &[piece.of(from)], &[], Some(piece));
        shuffle.zip(cast).is_some_and(|(shuffle, cast)| shuffle.throughput < cast.throughput)
    }

    /// The low part of each of the first `lanes` integers in `wide`.
    fn truncate(&mut self, wide: &[Value], lanes: u32, piece: Type) -> Pieces {
        let ratio = self.new.ty(wide[0]).scalar.bytes() / piece.scalar.bytes();
        let parts = self.bitcast_all(wide, piece.scalar);
        self.arrange(&parts, (0..lanes).map(|lane| lane * ratio), piece.lanes)
    }

    /// Fills the padding after `lanes` lanes with a value that is known to be harmless.
    pub(super) fn pad_with_last_lane(&mut self, pieces: &[Value], lanes: u32) -> Pieces {
        let length = self.new.ty(pieces[0]).lanes;
        self.arrange(pieces, (0..lanes.next_multiple_of(length)).map(|lane| lane.min(lanes - 1)), length)
    }
}
