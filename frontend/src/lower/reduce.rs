//! The reductions of a whole array.

use nc_dialects::{
    Arith, Builder, Control, Diagnostic, For, Scalar, Type, Value, combine_by_halving, partial_sums,
};

use super::arrays::SMALL;
use super::slice::Pick;
use super::value::{Data, DataType, Numeric, Parts};
use super::{Lowered, Lowering, complex};

impl Lowering<'_> {
    /// Combines all elements by `op`, which is associative on everything but floats.
    pub(super) fn reduce(&mut self, op: Arith, array: &Data) -> Lowered<Data> {
        // A small array is better off with the constant indices that unrolling will give it.
        let has_rows = array.shape.len() > 1 && !self.at_most(&array.shape, SMALL);
        let flat = has_rows.then(|| self.flattened(array)).flatten();
        let (array, scalar) = (flat.as_ref().unwrap_or(array), self.scalar(array.element));
        match (op, scalar.fixed()) {
            (Arith::Add, Some(format)) => return Ok(self.fixed_sum(array, format)),
            (Arith::Mul, Some(_)) => {
                let error =
                    Diagnostic::new(format!("`prod` does not take `{scalar}`")).label(self.builder.span, "");
                return Err(self.report(error.help("multiply in a loop, which says in what order to round")));
            }
            _ => {}
        }
        let total = if !scalar.is_float() || !matches!(op, Arith::Add | Arith::Mul) {
            let initial =
                self.builder.bits(scalar, op.identity(scalar).expect("a reduction has an identity"));
            Parts::of(&self.fold(array, &[initial], |builder, total, element, _| {
                vec![builder.arith(op, &[total[0], element])]
            }))
        } else if self.is_unrolled(array) || self.count(&array.shape) == Some(0) {
            self.unrolled_total(op, array)
        } else if op == Arith::Mul && array.element.complex {
            self.complex_product(array)?
        } else {
            let indices = self.open_loop(array.shape.len(), &vec![Type::I64; array.shape.len()]);
            let terms: Vec<Value> = self.element(array, &indices, None).values().collect();
            let (region, types) = (self.close_loop(&terms), self.builder.types(&terms));
            let total = Parts::of(&self.builder.push_with_regions(
                Control::Reduce(op),
                &array.shape,
                &[region],
                &types,
            ));
            self.watch_total(op, &[], total);
            total
        };
        Ok(Data::scalar(array.element, total))
    }

    /// Goes through real elements in order. `next` gets the state, an element and its flat index.
    pub(super) fn fold(
        &mut self,
        array: &Data,
        initial: &[Value],
        next: impl Fn(&mut Builder, &[Value], Value, Value) -> Vec<Value>,
    ) -> Vec<Value> {
        let mut visit = |this: &mut Self, indices: &[Value], state: &[Value]| {
            let (element, position) =
                (this.element(array, indices, None).re, this.flat_index(&array.shape, indices));
            next(&mut this.builder, state, element, position)
        };
        if self.is_unrolled(array) {
            self.all_indices(&array.shape)
                .iter()
                .fold(initial.to_vec(), |state, indices| visit(self, indices, &state))
        } else {
            self.for_each(&array.shape, initial, &mut visit)
        }
    }

    /// A floating-point sum or product in the order of `Control::Reduce`, written out.
    fn unrolled_total(&mut self, op: Arith, array: &Data) -> Parts {
        let (scalar, terms) = (self.scalar(array.element), self.elements(array));
        let (first, rest) = terms.split_at(partial_sums(scalar).min(terms.len()));
        let mut partials = first.to_vec();
        for (position, &term) in rest.iter().enumerate() {
            partials[position % first.len()] = self.joined(op, partials[position % first.len()], term);
        }
        let Some(total) = combine_by_halving(partials, |lower, upper| self.joined(op, lower, upper)) else {
            let empty = self.builder.float(scalar, if op == Arith::Add { 0.0 } else { 1.0 });
            return self.as_element(empty.into(), array.element);
        };
        if op == Arith::Add || !array.element.complex {
            self.watch_total(op, &terms, total);
        }
        total
    }

    /// One step of a total. The floating-point checks look at those of a complex product one by one.
    fn joined(&mut self, op: Arith, partial: Parts, term: Parts) -> Parts {
        let joined = complex::arithmetic(&mut self.builder, op, partial, term);
        if let Some(scene) = self.scene().filter(|_| op == Arith::Mul && joined.im.is_some()) {
            self.watch_formula(&scene, op, &[], &[partial, term], joined);
        }
        joined
    }

    /// A complex product in the order of `Control::Reduce`, with its partial products in scratch.
    fn complex_product(&mut self, array: &Data) -> Lowered<Parts> {
        let (element, width) = (array.element, partial_sums(self.scalar(array.element)) as i64);
        let [zero, step, slots] = [0, 1, width].map(|value| self.builder.index(value));
        let partials = self.allocate(&DataType { element, shape: vec![slots] })?;
        let store = |this: &mut Self, slot: Value, value: Parts| {
            let target = this.pick(&partials, &[Pick::Index(slot)]);
            this.store_all(&target, &Data::scalar(element, value));
        };
        let multiply_into = |this: &mut Self, slot: Value, factor: Parts| {
            let earlier = this.element(&partials, &[slot], None);
            let product = this.joined(Arith::Mul, earlier, factor);
            store(this, slot, product);
        };
        let one = self.builder.float(self.scalar(element), 1.0);
        store(self, zero, one.into());
        self.for_each(&array.shape, &[], &mut |this, indices, _| {
            let (factor, position) =
                (this.element(array, indices, None), this.flat_index(&array.shape, indices));
            let (slot, is_first) = (
                this.builder.arith_with(Arith::And, position, width - 1),
                this.arith(Arith::Lt, position, slots),
            );
            this.either(is_first, |this, is_first| {
                if is_first {
                    store(this, slot, factor)
                } else {
                    multiply_into(this, slot, factor)
                }
                Vec::new()
            })
        });
        let count = self.product(&array.shape);
        for half in (0..width.ilog2()).rev().map(|power| 1 << power) {
            let filled = self.builder.arith_with(Arith::Min, count, 2 * half);
            let pairs = self.builder.arith_with(Arith::Sub, filled, half);
            self.counted_loop([zero, pairs, step], For::default(), &[], |this, slot, _| {
                let upper = this.builder.arith_with(Arith::Add, slot, half);
                let factor = this.element(&partials, &[upper], None);
                multiply_into(this, slot, factor);
                (Vec::new(), None)
            });
        }
        Ok(self.element(&partials, &[zero], None))
    }

    /// The flat index of the first lowest (`Min`) or highest (`Max`) element, or of the first NaN.
    pub(super) fn extreme_position(&mut self, op: Arith, array: &Data) -> Data {
        let scalar = self.scalar(array.element);
        let worst = self.builder.bits(scalar, op.identity(scalar).expect("`min` and `max` have identities"));
        let count = self.product(&array.shape);
        let first = self.builder.arith_with(Arith::Min, count, 1);
        let first = self.builder.arith_with(Arith::Sub, first, 1);
        let found = self.fold(array, &[worst, first], |builder, state, element, position| {
            let (best, at) = (state[0], state[1]);
            let holds =
                builder.arith(Arith::Le, &if op == Arith::Min { [best, element] } else { [element, best] });
            // A NaN beats everything but an earlier NaN.
            let (beaten, is_number) =
                (builder.arith(Arith::Not, &[holds]), builder.arith(Arith::Eq, &[best, best]));
            let takes = builder.arith(Arith::And, &[beaten, is_number]);
            vec![builder.select(takes, element, best), builder.select(takes, position, at)]
        });
        Data::scalar(Numeric::known(Scalar::I64), found[1])
    }
}
