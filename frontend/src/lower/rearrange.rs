//! Array literals, `concat`, `interleave`, `permute`, `reverse` and `transpose`.

use nc_dialects::{Arith, Diagnostic, Value};

use super::arrays::{MOST_UNROLLED, SMALL};
use super::lessons::Class;
use super::memory::Reader;
use super::slice::Pick;
use super::value::{Axis, Data, DataType, Node, Numeric, Parts};
use super::{Lowered, Lowering};
use crate::ast::Expr;
use crate::limits::RANK;

/// The most elements that `permute` moves one by one. Beyond that it loops over a table of indices.
const MOST_PERMUTED: usize = 256;

impl Lowering<'_> {
    /// The array whose rows these are.
    pub(super) fn stack(&mut self, rows: &[Data], origins: &[&Expr]) -> Lowered<Data> {
        if let Some(odd) = rows.iter().position(|row| row.shape.len() != rows[0].shape.len()) {
            let [first, other] = [0, odd].map(|position| self.show_data(&rows[position]));
            let error = Diagnostic::new("the elements of an array must have one shape");
            let error = error.label(origins[odd].span, format!("this is `{other}`"));
            return Err(self.report(error.label(origins[0].span, format!("this is `{first}`"))));
        }
        self.within(&RANK, rows[0].shape.len() + 1)?;
        if rows[0].is_scalar() {
            let shape = vec![self.builder.index(rows.len() as i64)];
            return self.of_scalars(shape, rows, origins);
        }
        let lifted: Vec<Data> = rows.iter().map(|row| self.lift(row)).collect();
        let ready = rows.iter().all(|row| self.is_unrolled(row));
        self.concatenate(lifted, origins, ready)
    }

    pub(super) fn of_scalars(
        &mut self,
        shape: Vec<Value>,
        scalars: &[Data],
        origins: &[&Expr],
    ) -> Lowered<Data> {
        let element = self.join_all(scalars, origins)?;
        let elements =
            scalars.iter().map(|scalar| self.number(&Data { element, ..scalar.clone() })).collect();
        self.of_elements(DataType { element, shape }, elements)
    }

    /// `row` as an array of one row.
    pub(super) fn lift(&mut self, row: &Data) -> Data {
        let axes = self.whole_axes(row.shape.len() + 1).split_off(1);
        let shape = [&[self.builder.index(1)], &row.shape[..]].concat();
        self.reindex(row, axes, shape)
    }

    pub(super) fn concat(&mut self, parts: Vec<Data>, origins: &[&Expr]) -> Lowered<Data> {
        let ready = self.few_to_compute(&parts);
        self.concatenate(parts, origins, ready)
    }

    fn few_to_compute(&self, parts: &[Data]) -> bool {
        let lazy = parts.iter().filter(|part| !self.is_unrolled(part));
        lazy.map(|part| self.count(&part.shape))
            .try_fold(0usize, |sum, count| sum.checked_add(count?))
            .is_some_and(|sum| sum <= SMALL)
    }

    fn concatenate(&mut self, mut parts: Vec<Data>, origins: &[&Expr], ready: bool) -> Lowered<Data> {
        let element = self.join_all(&parts, origins)?;
        let (mut starts, mut length) = (Vec::new(), self.builder.index(0));
        let mut row = parts[0].shape[1..].to_vec();
        for part in &mut parts {
            row = self.equal_shapes(&row, &part.shape[1..])?;
            part.element = element;
            starts.push(length);
            length = self.arith(Arith::Add, length, part.shape[0]);
        }
        let shape = [vec![length], row].concat();
        if parts.iter().all(|part| self.fixed(&part.shape).is_some())
            && self.at_most(&shape, if ready { MOST_UNROLLED } else { SMALL })
        {
            let elements = parts.iter().flat_map(|part| self.elements(part)).collect();
            return self.of_elements(DataType { element, shape }, elements);
        }
        self.lighten(Data::new(element, shape, Node::Concat(parts, starts)))
    }

    pub(super) fn interleave(&mut self, mut parts: Vec<Data>, origins: &[&Expr]) -> Lowered<Data> {
        let element = self.join_all(&parts, origins)?;
        let mut shape = self.common_shape(&parts)?;
        shape[0] = self.builder.arith_with(Arith::Mul, shape[0], parts.len() as i64);
        parts.iter_mut().for_each(|part| part.element = element);
        let at_once = self.few_to_compute(&parts) && self.at_most(&shape, MOST_UNROLLED);
        let mixed = Data::new(element, shape, Node::Interleave(parts));
        if at_once { self.unroll(&mixed) } else { self.lighten(mixed) }
    }

    pub(super) fn concatenated(
        &mut self,
        element: Numeric,
        parts: &[Data],
        starts: &[Value],
        indices: &[Value],
        reader: Option<Reader>,
    ) -> Parts {
        self.choose(element, indices[0], starts, 0, &mut |this, part| {
            let row = this.arith(Arith::Sub, indices[0], starts[part]);
            this.element(&parts[part], &[&[row], &indices[1..]].concat(), reader)
        })
    }

    pub(super) fn interleaved(
        &mut self,
        element: Numeric,
        parts: &[Data],
        indices: &[Value],
        reader: Option<Reader>,
    ) -> Parts {
        let [turn, row] =
            [Arith::Rem, Arith::Div].map(|op| self.builder.arith_with(op, indices[0], parts.len() as i64));
        let turns: Vec<Value> = (0..parts.len()).map(|turn| self.builder.index(turn as i64)).collect();
        self.choose(element, turn, &turns, 0, &mut |this, part| {
            this.element(&parts[part], &[&[row], &indices[1..]].concat(), reader)
        })
    }

    /// Computes only the last case whose start is at most `key`. The cases are numbered from `first`.
    fn choose(
        &mut self,
        element: Numeric,
        key: Value,
        starts: &[Value],
        first: usize,
        case: &mut dyn FnMut(&mut Self, usize) -> Parts,
    ) -> Parts {
        let half = starts.len() / 2;
        if half == 0 {
            let parts = case(self, first);
            return self.as_element(parts, element);
        }
        let is_lower = self.arith(Arith::Lt, key, starts[half]);
        Parts::of(&self.either(is_lower, |this, is_lower| {
            let (starts, first) =
                if is_lower { (&starts[..half], first) } else { (&starts[half..], first + half) };
            this.choose(element, key, starts, first, case).values().collect()
        }))
    }

    /// Where `source` has parts, the piece of `target` for each, so that no loop has to choose among them.
    pub(super) fn split_for_store(&mut self, target: &Data, source: &Data) -> Option<Vec<(Data, Data)>> {
        let (parts, starts, step) = match &*source.node {
            Node::Concat(parts, starts) => (parts, starts.clone(), 1),
            Node::Interleave(parts) => {
                (parts, (0..parts.len()).map(|turn| self.builder.index(turn as i64)).collect(), parts.len())
            }
            _ => return None,
        };
        let step = self.builder.index(step as i64);
        let piece = |(part, start): (&Data, Value)| {
            (self.pick(target, &[Pick::Range { start, step, length: part.shape[0] }]), part.clone())
        };
        Some(parts.iter().zip(starts).map(piece).collect())
    }

    pub(super) fn permute(&mut self, array: Data, rows: Data, origin: &Expr) -> Lowered<Data> {
        self.demand(rows.element, Class::Integer, "`permute`", origin)?;
        if rows.shape.len() != 1 {
            let caption = format!("this is `{}`", self.show_data(&rows));
            return Err(self.error(origin.span, "the indices of `permute` must have one axis", caption));
        }
        let Some(bits) = self.constant_bits(&rows) else {
            let error = Diagnostic::new("the indices of `permute` must be constants")
                .label(origin.span, "known only at run time");
            return Err(self.not_constant(
                error.help("gather with a comprehension: `[for k in 0..n { v[indices[k]] }]`"),
            ));
        };
        let indices = bits.iter().map(|&bits| self.scalar(rows.element).to_integer(bits));
        for extreme in indices.clone().min().into_iter().chain(indices.max()).collect::<Vec<_>>() {
            let extreme = self.builder.index(extreme.min(i64::MAX.into()) as i64);
            self.check_index(extreme, array.shape[0], origin.span)?;
        }
        let shape = [&rows.shape, &array.shape[1..]].concat();
        let at_once =
            self.at_most(&shape, if self.is_unrolled(&array) { MOST_UNROLLED } else { MOST_PERMUTED });
        let permuted = Data::new(array.element, shape, Node::Gather([array, rows]));
        if at_once { self.unroll(&permuted) } else { self.lighten(permuted) }
    }

    pub(super) fn reverse(&mut self, array: &Data) -> Lowered<Data> {
        let (length, step) = (array.shape[0], self.builder.index(-1));
        let start = self.arith(Arith::Add, length, step);
        let reversed = self.pick(array, &[Pick::Range { start, step, length }]);
        self.taken(reversed)
    }

    /// Reverses the order of the first `rank` axes.
    pub(super) fn transpose(&mut self, array: &Data, rank: usize) -> Lowered<Data> {
        let (mut axes, mut shape): (Vec<Axis>, _) = (self.whole_axes(array.shape.len()), array.shape.clone());
        axes[..rank].reverse();
        shape[..rank].reverse();
        let transposed = self.reindex(array, axes, shape);
        self.taken(transposed)
    }
}
