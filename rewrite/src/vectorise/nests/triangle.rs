//! Two loops of which the inner starts or ends at the index of the outer. They run as the tiles of a rectangle
//! that touch the triangle, and a tile stores only what lies inside it.

use nc_analysis::{Interval, Poly};
use nc_dialects::{Arith, Builder, Control, Effect, Kind, Memory, Op, Rewriter, Scalar, Value};

use super::band::{Band, bounds, is_counted};
use super::ranges::Range;
use super::writes::within;
use crate::emit::emit;

pub struct Triangle {
    /// The operand of the inner loop that moves: 0 for its start, and 1 for its end.
    bound: usize,
    /// What that adds to the outer index.
    offset: Poly,
}

/// A triangle as its tiles see it: a row's index, less a column's, is at least `offset` or else at most that.
#[derive(Clone, Copy)]
pub struct Diagonal {
    offset: Value,
    rows_are_past: bool,
}

impl Triangle {
    /// For a loop directly inside the last of a band.
    pub fn of(band: &Band, inner: Op) -> Option<Triangle> {
        let (function, outer) = (band.function(), band.loops[band.last()]);
        let bound = usize::from(band.is_invariant(function[inner].operands[0]));
        let (moving, fixed) = (function[inner].operands[bound], function[inner].operands[1 - bound]);
        let offset = band.facts.exact(moving, inner) - &Poly::symbol(band.index(band.last()));
        let parts = [fixed, function[outer].operands[0], function[outer].operands[1]];
        let is_modest = |poly: &Poly| {
            poly.symbols().all(|symbol| band.is_invariant(symbol))
                && band.facts.is_within(poly, Interval::MODEST, band.loops[0])
        };
        let fits = band.is_invariant(fixed) && is_modest(&offset);
        (fits && parts.iter().all(|&part| is_modest(&band.facts.exact(part, band.loops[0]))))
            .then_some(Triangle { bound, offset })
    }

    /// The diagonal, and the indices that the columns and the rows take at some point of the triangle.
    pub fn place(&self, rewriter: &mut Rewriter, band: &Band, column: usize) -> (Diagonal, [Range; 2]) {
        let [outer, inner] =
            [band.last() - 1, band.last()].map(|position| &rewriter.old[band.loops[position]].operands);
        let offset = emit(rewriter, &(self.offset.clone() - &Poly::constant(self.bound as i64)));
        let outer = [rewriter.get(outer[0]), rewriter.get(outer[1])];
        let (fixed, builder) = (rewriter.get(inner[1 - self.bound]), &mut rewriter.new);
        let mut inner = [fixed; 2];
        inner[self.bound] = builder.arith(Arith::Add, &[outer[self.bound], offset]);
        let inner_as_rows = Diagonal { offset, rows_are_past: self.bound == 0 };
        let outer_as_rows = inner_as_rows.turned(builder);
        let outer = outer_as_rows.rows_for(builder, inner, outer);
        if column == band.last() { (outer_as_rows, [inner, outer]) } else { (inner_as_rows, [outer, inner]) }
    }
}

impl Diagonal {
    fn turned(self, builder: &mut Builder) -> Diagonal {
        Diagonal { offset: builder.arith(Arith::Neg, &[self.offset]), rows_are_past: !self.rows_are_past }
    }

    /// Those of the rows that have a point in these columns, if there are any columns.
    pub fn rows_for(self, builder: &mut Builder, columns: Range, mut rows: Range) -> Range {
        let (side, tighter) = if self.rows_are_past { (0, Arith::Max) } else { (1, Arith::Min) };
        let edge = builder.arith(Arith::Add, &[columns[side], self.offset]);
        rows[side] = builder.arith(tighter, &[rows[side], edge]);
        rows
    }

    /// Whether a point is in the triangle. Its column is less than `width` past `first`, so narrow lanes will do.
    pub fn holds(self, builder: &mut Builder, [column, row]: [Value; 2], first: Value, width: u32) -> Value {
        let edge = builder.arith(Arith::Sub, &[row, self.offset]);
        let [lane, edge] = [column, edge].map(|index| builder.arith(Arith::Sub, &[index, first]));
        let edge = builder.arith_with(Arith::Max, edge, -1);
        let edge = builder.arith_with(Arith::Min, edge, width.into());
        let [lane, edge] = [lane, edge].map(|index| builder.cast(index, Scalar::I32));
        builder.arith(Arith::Le, &if self.rows_are_past { [lane, edge] } else { [edge, lane] })
    }
}

impl Band<'_> {
    /// Whether all but the stores may run at a point whose row and whose column each have a point in the triangle.
    pub(super) fn can_run_outside_triangle(&self) -> bool {
        let function = self.function();
        let [rows, columns] =
            [self.last() - 1, self.last()].map(|position| self.followers([self.index(position)]));
        let unrepeatable = self.unrepeatable();
        let is_harmless = |op: Op| match &function[op].kind {
            Kind::Memory(Memory::Store) => self.ops.contains(&op),
            Kind::Memory(Memory::Load) => function[op].operands.iter().all(|index| {
                !(unrepeatable.contains(index) || rows.contains(index) && columns.contains(index))
            }),
            Kind::Control(Control::For(_) | Control::Reduce(_)) => {
                is_counted(function, op) && bounds(function, op).iter().all(|&bound| self.is_invariant(bound))
            }
            kind => {
                matches!(kind, Kind::Arith(_) | Kind::Const(_))
                    && function.effect_of(&function[op]) == Effect::None
            }
        };
        within(function, &self.ops).all(is_harmless)
    }
}
