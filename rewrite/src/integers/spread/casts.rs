//! Casts between widths, part by part.

use nc_dialects::{Arith, Rewriter, Scalar, Target, Value, Vector};

use super::lanes::{Slot, assemble, gather, gather_extended, sources};
use super::{Order, Spreader};

pub fn has_pack(target: &Target, narrow: Scalar) -> bool {
    let [wide, narrow] = [Scalar::integer(2 * narrow.bits(), true), narrow]
        .map(|scalar| scalar.by(target.lanes(scalar.bytes())));
    target.instructions.cost(&Vector::Pack.into(), &[wide; 2], &[], Some(narrow)).is_some()
}

impl Spreader<'_> {
    pub(super) fn extend(&mut self, rewriter: &mut Rewriter, narrow: Value, value: Value) -> Value {
        let wide = rewriter.old.ty(value).scalar;
        if self.order == Order::Alternate {
            self.notes.push("even and odd lanes are widened apart, with no shuffles");
        }
        self.by_parts(rewriter, value, wide.bytes(), |spreader, rewriter, lanes| {
            spreader.extended(rewriter, narrow, lanes, wide)
        })
    }

    /// These lanes of an old value, cast to a type that is no narrower.
    pub(super) fn extended(
        &mut self,
        rewriter: &mut Rewriter,
        value: Value,
        lanes: &[u32],
        wide: Scalar,
    ) -> Value {
        let scalar = rewriter.old.ty(value).scalar;
        if self.order == Order::Natural || scalar.bits() == wide.bits() {
            let part = self.part(rewriter, value, lanes);
            return rewriter.new.cast(part, wide);
        }
        let sources = self.locate(rewriter, value, lanes, wide.bytes() / scalar.bytes());
        let slots: Vec<Slot> = sources.into_iter().map(Slot::From).collect();
        let extended = gather_extended(&mut rewriter.new, scalar, &slots, wide.signed());
        rewriter.new.cast(extended, wide)
    }

    /// What a shift takes the bytes of a truncated value from, and the position of those in each lane.
    fn field(&self, wide: Value, narrow: Scalar) -> Option<(Value, u32)> {
        let shapes = &self.sums.shapes;
        let (source, count) = shapes.shifted(shapes.same_bits(wide), Arith::Shr)?;
        count.is_multiple_of(narrow.bits()).then(|| (shapes.same_bits(source), count / narrow.bits()))
    }

    /// Narrows by saturating packs, if those do the work of a clamp, or if nothing saturates and they suit the order.
    pub(super) fn pack(&mut self, rewriter: &mut Rewriter, wide: Value, value: Value) -> Option<Value> {
        let (shapes, ty) = (&self.sums.shapes, rewriter.old.ty(value));
        let is_packable = |&source: &Value| {
            let scalar = shapes.scalar(source);
            ty.lanes.is_power_of_two()
                && (2 * ty.scalar.bits()..=32).contains(&scalar.bits())
                && shapes.fits(source, scalar.signed())
                && has_pack(self.target, ty.scalar)
        };
        let suits_order = self.order == Order::Blocks
            || self.order == Order::Natural && self.field(wide, ty.scalar).is_none();
        let clamped = shapes.saturated(wide, ty.scalar).filter(is_packable);
        let source = clamped
            .or(Some(wide).filter(|wide| suits_order && is_packable(wide) && shapes.fits(*wide, ty.scalar)))?;
        // One pack then serves both signednesses.
        let is_unsigned = clamped.is_none()
            && shapes.interval(wide).low >= 0
            && has_pack(self.target, ty.scalar.unsigned());
        let (mut scalar, last) =
            (shapes.scalar(source).signed(), if is_unsigned { ty.scalar.unsigned() } else { ty.scalar });
        let mut layout = match self.spread.contains_key(&source) && self.order != Order::Natural {
            true => self.layout(self.order, ty.lanes, self.survey.narrowest, scalar.bytes()),
            false => self.layout(Order::Natural, ty.lanes, ty.scalar.bytes(), scalar.bytes()),
        };
        let mut parts: Vec<Value> =
            layout.iter().map(|lanes| self.extended(rewriter, source, lanes, scalar)).collect();
        while scalar != last {
            scalar = if scalar.bits() == 2 * ty.scalar.bits() { last } else { Scalar::I16 };
            let packed = scalar.by(2 * layout[0].len() as u32);
            let order =
                |pair: Vec<u32>| Vector::packed_lanes(packed).map(|index| pair[index as usize]).collect();
            parts = parts.chunks(2).map(|pair| rewriter.new.value(Vector::Pack, pair, packed)).collect();
            layout = layout.chunks(2).map(<[_]>::concat).map(order).collect();
        }
        parts.iter_mut().for_each(|part| *part = rewriter.new.cast(*part, ty.scalar));
        if clamped.is_some() {
            self.notes.push("a saturating pack clamps and narrows at once");
        }
        if self.spread.contains_key(&source) {
            self.spread.insert(value, scalar.bytes());
        }
        Some(assemble(&mut rewriter.new, &parts, &layout))
    }

    /// Narrows by taking bytes out of the parts.
    pub(super) fn truncate(&mut self, rewriter: &mut Rewriter, wide: Value, value: Value) -> Option<Value> {
        let scalar = rewriter.old.ty(value).scalar;
        let is_spread = self.spread.contains_key(&wide) && self.order != Order::Natural;
        let (source, position) = self.field(wide, scalar).or(is_spread.then_some((wide, 0)))?;
        let ratio = rewriter.old.ty(wide).scalar.bytes() / scalar.bytes();
        self.spread.contains_key(&source).then_some(())?;
        Some(self.by_parts(rewriter, value, scalar.bytes(), |_, rewriter, lanes| {
            let found = sources(&rewriter.new, rewriter.get(source), lanes);
            let mut narrow = |(vector, lane)| (rewriter.new.bitcast(vector, scalar), ratio * lane + position);
            let slots: Vec<Slot> =
                found.into_iter().map(|source| Slot::From(source.map(&mut narrow))).collect();
            gather(&mut rewriter.new, scalar, &slots)
        }))
    }
}
