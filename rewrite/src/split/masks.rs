//! Splits masks. A mask has a *width*: the size of the elements that it governs. That gives the lanes of
//! its pieces and, on a target without mask registers, their integer type.

use cranelift_entity::SecondaryMap;
use nc_dialects::{ANY_LANE, Arith, ArithShape, Function, Kind, Op, OpData, Scalar, Type, Value, Vector};

use super::route::BLOCK_BYTES;
use super::{Pieces, Splitter, vectors};

/// For a mask that no comparison gives a width.
const DEFAULT_WIDTH: u32 = 4;

/// The least and the greatest width of the comparisons that each mask is made from. One that has
/// none, such as a constant, can be made directly in any width.
pub(super) struct MaskWidths(SecondaryMap<Value, Option<(u32, u32)>>);

impl MaskWidths {
    pub fn new(function: &Function, ops: &[Op]) -> MaskWidths {
        let mut widths = MaskWidths(SecondaryMap::new());
        // A carried mask takes its width from what its regions yield, which the first round finds.
        for settle in [false, true] {
            for &op in ops {
                let data = &function[op];
                if !data.regions.is_empty() {
                    widths.carry(function, data, settle);
                } else if let Some(result) = masks(function, &data.results).next() {
                    widths.0[result] = match data.kind {
                        Kind::Arith(op) if op.shape() == ArithShape::Compare => {
                            let width = function.ty(data.operands[0]).scalar.bytes();
                            Some((width, width))
                        }
                        _ => widths.span(data.operands.iter().copied()),
                    };
                }
            }
        }
        widths
    }

    fn carry(&mut self, function: &Function, data: &OpData, settle: bool) {
        let regions = || data.regions.iter().map(|&region| &function[region]);
        let of = |values| masks(function, values).collect::<Vec<Value>>();
        let given: Vec<_> = regions().map(|region| of(&region.yields)).chain([of(&data.operands)]).collect();
        let taken: Vec<_> =
            regions().map(|region| of(&region.parameters)).chain([of(&data.results)]).collect();
        for k in 0..masks(function, &data.results).count() {
            let found = self.span(given.iter().filter_map(|list| list.get(k).copied())).map(|(_, most)| most);
            let width = found.or(settle.then_some(DEFAULT_WIDTH));
            for &mask in taken.iter().filter_map(|list| list.get(k)) {
                self.0[mask] = width.map(|width| (width, width));
            }
        }
    }

    fn span(&self, values: impl Iterator<Item = Value>) -> Option<(u32, u32)> {
        values.filter_map(|value| self.0[value]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub fn usual(&self, mask: Value) -> u32 {
        self.0[mask].map_or(DEFAULT_WIDTH, |(least, _)| least)
    }
}

fn masks<'a>(function: &'a Function, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    vectors(function, values).filter(|&value| function.ty(value).scalar == Scalar::Bool)
}

fn integer_of(width: u32) -> Scalar {
    Scalar::integer(width * 8, true)
}

impl Splitter<'_> {
    /// The type of the mask that governs a piece of data.
    fn mask_for(&self, data: Type) -> Type {
        data.of(if self.target.mask_registers { Scalar::Bool } else { data.scalar.signed() })
    }

    /// The type of the pieces of `value` that go with a piece of data. A mask that has been split before is
    /// integers already, and stays so.
    pub(super) fn beside(&self, value: Value, data: Type) -> Type {
        let scalar = self.old.ty(value).scalar;
        if scalar == Scalar::Bool { self.mask_for(data) } else { data.of(scalar) }
    }

    /// The longest piece of a mask of type `whole`, in this width.
    pub(super) fn mask_type(&self, whole: Type, width: u32) -> Type {
        self.mask_for(integer_of(width).by(self.piece_lanes(whole, width)))
    }

    /// The greatest width at which this many lanes fit a register.
    pub(super) fn width_for(&self, lanes: u32) -> u32 {
        (self.target.vector_bytes / lanes).min(8)
    }

    fn width_of(&self, piece: Type) -> u32 {
        if piece.scalar == Scalar::Bool { self.width_for(piece.lanes) } else { piece.scalar.bytes() }
    }

    /// Logic is done in the width nearest to its user's that some operand has, so masks of one width
    /// are combined before they are converted.
    pub(super) fn own_mask_type(&self, mask: Value, wanted: Type) -> Type {
        self.mask_widths.0[mask].map_or(wanted, |(least, most)| {
            self.mask_type(self.old.ty(mask), self.width_of(wanted).clamp(least, most))
        })
    }

    /// Converts an integer mask to another width.
    pub(super) fn resize_mask(&mut self, mask: Value, own: Type, wanted: Type) -> Pieces {
        let whole = self.old.ty(mask);
        let (from, to) = (own.scalar.bytes(), wanted.scalar.bytes());
        if to < from {
            // Each halving is one pack for two registers. The router cannot know that of any integers.
            let twice = self.pieces(mask, self.mask_type(whole, 2 * to));
            let halves = self.bitcast_all(&twice, wanted.scalar);
            let lanes = self.piece_lanes(whole, to);
            let pack = |pair: &[Value]| {
                let parts: u32 = pair.iter().map(|&half| self.new.ty(half).lanes).sum();
                self.new
                    .permute(pair, (0..lanes).map(|lane| if 2 * lane < parts { 2 * lane } else { ANY_LANE }))
            };
            let packed: Vec<Value> = halves.chunks(2).map(pack).collect();
            return self.regroup(&packed, whole.lanes, wanted);
        }
        if self.target.vector_bytes > BLOCK_BYTES {
            let narrow = self.pieces(mask, wanted.of(own.scalar));
            return self.piecewise(Arith::Cast, &[narrow], wanted);
        }
        // Within one block, repeating a lane is cheaper than moving it down to extend its sign.
        let (narrow, ratio) = (self.pieces(mask, own), to / from);
        let repeated =
            self.arrange(&narrow, (0..whole.lanes * ratio).map(|part| part / ratio), wanted.lanes * ratio);
        self.bitcast_all(&repeated, wanted.scalar)
    }

    /// The pieces of `mask`, which is true in its first `count * repeats` lanes.
    pub(super) fn first_lanes(&mut self, mask: Value, count: Value, repeats: u32, piece: Type) -> Pieces {
        let mut count = self.scalar(count);
        let pieces = self.piece_count(mask, piece) as i64;
        // The count is any `i64`, so it is clamped before arithmetic that could wrap.
        if pieces > 1 || repeats > 1 {
            let zero = self.new.index(0);
            let negative = self.new.arith(Arith::Lt, &[count, zero]);
            count = self.new.select(negative, zero, count);
        }
        if repeats > 1 {
            let lanes = self.new.index(self.old.ty(mask).lanes.into());
            let fewer = self.new.arith(Arith::Lt, &[count, lanes]);
            let clamped = self.new.select(fewer, count, lanes);
            count = self.new.arith_with(Arith::Mul, clamped, repeats.into());
        }
        // One mask register holds the bits of several pieces, and shifting them down beats clamping anew.
        let most =
            if piece.scalar == Scalar::Bool { self.target.lanes(1).max(piece.lanes) } else { piece.lanes };
        let joint = piece.scalar.by((pieces as u32 * piece.lanes).next_power_of_two().min(most));
        let make = |first: u32| {
            let left = self.new.arith_with(Arith::Sub, count, (first - first % joint.lanes).into());
            let all = self.new.value(Vector::FirstLanes, &[left], joint);
            if joint == piece { all } else { self.new.slice(all, first % joint.lanes, piece.lanes) }
        };
        (0..pieces as u32).map(|k| k * piece.lanes).map(make).collect()
    }

    pub(super) fn any(&mut self, mask: Value) -> Value {
        let piece = self.usual_type(mask);
        let pieces = self.mask_without_padding(mask, piece);
        let either = nc_dialects::combine_by_halving(pieces, |a, b| self.new.arith(Arith::Or, &[a, b]));
        self.new.value(Vector::Any, either.as_slice(), Type::BOOL)
    }

    /// The pieces of a mask, false in the padding.
    pub(super) fn mask_without_padding(&mut self, mask: Value, piece: Type) -> Vec<Value> {
        let mut pieces = self.pieces(mask, piece).to_vec();
        let used = self.old.ty(mask).lanes % piece.lanes;
        if used > 0
            && let Some(last) = pieces.last_mut()
        {
            let used = self.new.index(used.into());
            let used = self.new.value(Vector::FirstLanes, &[used], piece);
            *last = self.new.arith(Arith::And, &[*last, used]);
        }
        pieces
    }

    pub(super) fn build_mask(&mut self, bools: &[Value], piece: Type) -> Value {
        let integer = integer_of(self.width_of(piece));
        let widen = |&lane: &Value| {
            let number = self.new.cast(lane, integer);
            self.new.arith(Arith::Neg, &[number])
        };
        let lanes: Vec<Value> = bools.iter().map(widen).collect();
        let integers = self.new.build(&lanes);
        if piece.scalar == Scalar::Bool { self.integers_as_mask(integers) } else { integers }
    }

    /// One for true and zero for false.
    pub(super) fn mask_as_number(&mut self, mask: Value, number: Type) -> Value {
        if self.target.mask_registers {
            let [one, zero] = [1, 0].map(|value| self.new.int(number, value));
            return self.new.select(mask, one, zero);
        }
        let bit = self.new.arith_with(Arith::And, mask, 1);
        self.new.bitcast(bit, number.scalar)
    }

    /// A piece of a mask as integers, which have this width unless it is integers already.
    pub(super) fn mask_as_integers(&mut self, mask: Value, width: u32) -> Value {
        let ty = self.new.ty(mask);
        if ty.scalar != Scalar::Bool {
            return mask;
        }
        let [ones, zero] = [-1, 0].map(|value| self.new.int(ty.of(integer_of(width)), value));
        self.new.select(mask, ones, zero)
    }

    pub(super) fn integers_as_mask(&mut self, integers: Value) -> Value {
        self.new.arith_with(Arith::Lt, integers, 0)
    }
}
