//! The values of `within` and `carries`, and what a promise rests on.

use std::collections::BTreeMap;

use nc_dialects::{Diagnostic, FpModel, Scalar, Span, Tolerance, Tolerances, Value};

use super::value::{DataType, Numeric, Tree, Type};
use super::{Lowered, Lowering};
use crate::ast::{self, Expr, ExprKind, Range, Routine};

impl<'p> Lowering<'p> {
    /// `types` are those of the C function's parameters.
    pub(super) fn tolerances(
        &mut self,
        kernel: &'p Routine,
        types: &[&Type],
        result: &Type,
    ) -> Lowered<BTreeMap<usize, Tolerances>> {
        let mut clauses = Vec::new();
        for (position, parameter) in kernel.parameters.iter().enumerate() {
            clauses.extend(parameter.within.iter().map(|within| (position..position + 1, within, true)));
            clauses.extend(parameter.carries.iter().map(|carries| (position..position + 1, carries, false)));
        }
        let count = |parts: &[Type]| parts.iter().map(|part| part.without_tuples().len()).sum::<usize>();
        for (part, promise) in &kernel.promises {
            let first = kernel.parameters.len();
            let positions = match (*part, result) {
                (Some(part), Tree::Tuple(parts)) => {
                    first + count(&parts[..part])..first + count(&parts[..=part])
                }
                _ => first..types.len(),
            };
            clauses.push((positions, promise, true));
        }
        let mut all: BTreeMap<usize, Tolerances> = BTreeMap::new();
        self.each(clauses, |this, (positions, written, is_promise)| {
            let has_floats = |&position: &usize| {
                types[position].leaves().iter().any(|ty| this.scalar(ty.element).is_real())
            };
            let positions: Vec<usize> = positions.filter(has_floats).collect();
            if positions.is_empty() {
                let message = "only floating-point data have a rounding error";
                return Err(this.error(
                    written.span,
                    message,
                    "this is said of something with no float in it",
                ));
            }
            let tolerance = Some(this.tolerance(written, is_promise)?);
            for position in positions {
                let Tolerances { within, carries } = all.entry(position).or_default();
                *if is_promise { within } else { carries } = tolerance;
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// A promise is rounded down and a carried error up, so that neither is taken to say more than it does.
    fn tolerance(&mut self, written: &'p ast::Tolerance, is_promise: bool) -> Lowered<Tolerance> {
        let terms = self.each([&written.absolute, &written.relative], |this, term| {
            let Some(term) = term else { return Ok(0.0) };
            let value = this.with_model(Some(FpModel::CONSISTENT), |this| this.error_term(term))?;
            let is_exact = match &term.kind {
                ExprKind::Number(literal, _) => literal.is_exactly(value),
                _ => value == 0.0,
            };
            Ok(match (is_exact, is_promise) {
                (true, _) => value,
                (false, true) => value.next_down().max(0.0),
                (false, false) => value.next_up(),
            })
        })?;
        Ok(Tolerance { absolute: terms[0], relative: terms[1], span: written.span })
    }

    fn error_term(&mut self, term: &'p Expr) -> Lowered<f64> {
        let mut data = self.scalar_operand(term, "an error")?;
        let double = Numeric::known(Scalar::F64);
        if data.element.complex || self.scalar(data.element) == Scalar::Bool || data.element.is_open() {
            let ty = Tree::Leaf(DataType { element: double, shape: Vec::new() });
            data = self.conform(Tree::Leaf(data), &ty, term, false)?.leaves()[0].clone();
        }
        let data = self.converted(data, double)?;
        let Some(bits) = self.constant_bits(&data) else {
            let error =
                Diagnostic::new("an error must be a constant").label(term.span, "known only at run time");
            return Err(self.report(error));
        };
        let value = f64::from_bits(bits[0]);
        if value >= 0.0 && value.is_finite() {
            return Ok(value.abs());
        }
        Err(self.error(term.span, "an error must be finite and not negative", format!("this is {value:?}")))
    }

    /// Notes a range of one of the kernel's own parameters, with the values of its constant ends.
    pub(super) fn note_premise(&mut self, subject: &str, range: &Range, ends: [Option<Value>; 2]) {
        if self.walk.premises.is_none() || !self.walk.calls.is_empty() {
            return;
        }
        let end =
            |end: Option<Value>, written: &Option<Expr>| match end.and_then(|end| self.builder.traced(end)) {
                Some(constant) => constant.scalar.format(constant.bits),
                None => written.as_ref().map_or(String::new(), |written| self.on_one_line(written.span)),
            };
        let (low, high) = (end(ends[0], &range.start), end(ends[1], &range.end));
        let dots = if range.inclusive { "..=" } else { ".." };
        self.walk.premises.get_or_insert_default().push(format!("{subject} in {low}{dots}{high}"));
    }

    /// What the promises of a kernel rest on, for its callers to read.
    pub(super) fn premises(&mut self, kernel: &Routine, types: &[&Type]) -> Vec<String> {
        let Some(mut premises) = self.walk.premises.take() else { return Vec::new() };
        for (parameter, ty) in kernel.parameters.iter().zip(types) {
            if let Tree::Struct(layout, _) = ty {
                for (position, field) in layout.fields.iter().enumerate() {
                    let range = self.show_field_range(layout, position);
                    premises.extend(
                        range.map(|range| format!("{}.{} in {range}", parameter.name.text, field.name)),
                    );
                }
            }
        }
        let conditions = kernel.conditions.iter().map(|condition| self.on_one_line(condition.span));
        premises.into_iter().chain(conditions).collect()
    }

    fn on_one_line(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
