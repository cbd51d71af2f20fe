//! The built-ins that move structs about, which do so field by field.

use super::builtins::{Builtin, Whole};
use super::value::{Data, Numeric, Tree, Val};
use super::{Lowered, Lowering};
use crate::ast::Expr;

impl Lowering<'_> {
    /// Applies a built-in to values of any type.
    pub(super) fn builtin_on_values(
        &mut self,
        builtin: Builtin,
        name: &str,
        values: Vec<Val>,
        origins: &[&Expr],
    ) -> Lowered<Val> {
        let role = &format!("an argument of `{name}`");
        let subject = usize::from(matches!(builtin, Builtin::Select));
        match (builtin, &values[subject]) {
            (Builtin::Select, Tree::Struct(..)) => return self.select_structs(&values, origins, role),
            (Builtin::Whole(whole), Tree::Struct(..))
                if !matches!(whole, Whole::Reduce(_) | Whole::Position(_)) =>
            {
                return self.rearrange_structs(whole, name, &values, origins, role);
            }
            _ => {}
        }
        let operands = self
            .each(values.into_iter().zip(origins), |this, (value, origin)| this.leaf(value, origin, role))?;
        self.builtin(builtin, name, operands, origins).map(Tree::Leaf)
    }

    fn rearrange_structs(
        &mut self,
        whole: Whole,
        name: &str,
        values: &[Val],
        origins: &[&Expr],
        role: &str,
    ) -> Lowered<Val> {
        let Some(shape @ [_, ..]) = values[0].shape() else {
            let message = format!("`{name}` needs an array, found `{}`", self.show(&values[0].map(Data::ty)));
            return Err(self.error(origins[0].span, message, "one struct"));
        };
        let mut indices = None;
        let arrays = match whole {
            Whole::Len => return Ok(Tree::Leaf(Data::scalar(Numeric::I64, shape[0]))),
            Whole::Transpose => return values[0].try_map(&mut |field| self.transpose(field, shape.len())),
            Whole::Permute => {
                indices = Some(self.leaf(values[1].clone(), origins[1], role)?);
                &values[..1]
            }
            _ => values,
        };
        self.fieldwise(arrays, origins, role, |this, mut operands| {
            operands.extend(indices.clone());
            this.builtin(Builtin::Whole(whole), name, operands, origins)
        })
    }

    fn select_structs(&mut self, values: &[Val], origins: &[&Expr], role: &str) -> Lowered<Val> {
        let condition = self.leaf(values[0].clone(), origins[0], role)?;
        self.demand_bool(&condition, origins[0])?;
        let mut shapes = values.iter().filter_map(Tree::shape).filter(|shape| !shape.is_empty());
        let first = shapes.next().unwrap_or_default().to_vec();
        let shape = shapes.try_fold(first, |shape, other| self.equal_shapes(&shape, other))?;
        let sides = [1, 2].map(|side| self.repeat_struct(values[side].clone(), &shape));
        let condition = self.share(&condition)?;
        self.fieldwise(&sides, &origins[1..], role, |this, mut operands| {
            let axes = this.whole_axes(condition.shape.len());
            let repeated = this.reindex(&condition, axes, operands[0].shape.clone());
            operands.insert(0, repeated);
            this.builtin(Builtin::Select, "select", operands, origins)
        })
    }

    /// Combines scalars or arrays, or else each field of structs that have one type and rank.
    pub(super) fn fieldwise(
        &mut self,
        values: &[Val],
        origins: &[&Expr],
        role: &str,
        mut combine: impl FnMut(&mut Self, Vec<Data>) -> Lowered<Data>,
    ) -> Lowered<Val> {
        let (first, pairs) = (&values[0], values.iter().zip(origins));
        let Tree::Struct(layout, fields) = first else {
            let operands = self.each(pairs, |this, (value, origin)| match value {
                Tree::Struct(..) => Err(this.mismatch(&first.map(Data::ty), &value.map(Data::ty), origin)),
                _ => this.leaf(value.clone(), origin, role),
            })?;
            return combine(self, operands).map(Tree::Leaf);
        };
        let rank = |value: &Val| value.shape().map(<[_]>::len);
        let rows = self.each(pairs, |this, (value, origin)| {
            match first.matches(value) && rank(first) == rank(value) {
                true => Ok(value.leaves()),
                false => Err(this.mismatch(&first.map(Data::ty), &value.map(Data::ty), origin.tail())),
            }
        })?;
        let field = |position: usize| combine(self, rows.iter().map(|row| row[position].clone()).collect());
        Ok(Tree::Struct(layout.clone(), (0..fields.len()).map(field).collect::<Lowered<_>>()?))
    }
}
