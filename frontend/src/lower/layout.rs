//! How a kernel's arrays lie in memory: `stride(…)` and `may_be`.

use nc_dialects::{Arith, Diagnostic, MAX_EXTENT, Mode, Status, Value, counted};

use super::kernel::LONGEST_EXTENT;
use super::overlap::Footprint;
use super::value::{Tree, Type};
use super::{Lowered, Lowering};
use crate::ast::{Parameter, Routine};
use crate::spelling::not_found;

impl<'p> Lowering<'p> {
    /// The strides that a parameter states, in elements. None means contiguous and row-major.
    pub(super) fn strides(&mut self, parameter: &'p Parameter, shape: &[Value]) -> Lowered<Vec<Value>> {
        let Some((strides, span)) = &parameter.strides else { return Ok(Vec::new()) };
        if shape.is_empty() {
            return Err(self.error(*span, "only an array has strides", "on a parameter that is not one"));
        } else if strides.len() != shape.len() {
            let caption = format!(
                "{}, for an array of rank {}",
                counted(strides.len(), "stride", "strides"),
                shape.len()
            );
            return Err(self.error(*span, "`stride` needs one stride for each axis", caption));
        }
        self.each(strides, |this, stride| this.bound(stride, "a stride"))
    }

    /// The position of the parameter that this one may be.
    pub(super) fn twin(
        &mut self,
        kernel: &'p Routine,
        parameter: &'p Parameter,
        arrays: &[(&str, Type)],
    ) -> Lowered<Option<usize>> {
        let Some(name) = &parameter.may_be else { return Ok(None) };
        let names = kernel.parameters.iter().map(|other| other.name.text.as_str());
        let Some(position) = names.clone().position(|other| other == name.text) else {
            return Err(self.report(not_found("the parameter", &name.text, name.span, names)));
        };
        let type_of = |parameter: &Parameter| {
            arrays.iter().find(|(name, _)| *name == parameter.name.text).map(|(_, ty)| ty)
        };
        let is = |parameter: &Parameter, read_only| {
            type_of(parameter).is_some() && (parameter.mode == Mode::In) == read_only
        };
        let other = &kernel.parameters[position];
        if !is(parameter, false) {
            let error = Diagnostic::new("`may_be` goes on a `mut` or `out` array");
            let error = error.label(parameter.name.span, "this is not one");
            return Err(self.report(error.note("arrays that are only read may overlap in any case")));
        } else if !is(other, true) {
            let error = Diagnostic::new("`may_be` must name an array that the kernel only reads");
            return Err(
                self.report(error.label(name.span, "this is not one").label(other.ty.span, "its type"))
            );
        } else if type_of(parameter).zip(type_of(other)).is_some_and(|(ours, theirs)| !ours.matches(theirs)) {
            // Later passes take fields of different types to lie apart.
            let error = Diagnostic::new("an array of structs can only be another array of the same struct");
            return Err(
                self.report(error.label(name.span, "has other elements").label(other.ty.span, "its type"))
            );
        }
        Ok(Some(position))
    }

    /// Where an array of this many bytes of elements lies. Strides that would overflow are refused.
    pub(super) fn footprint(
        &mut self,
        address: Value,
        ty: &Type,
        strides: &[Value],
        bytes: Value,
    ) -> Footprint {
        let shape = ty.shape().unwrap_or_default();
        let element_bytes = match ty {
            Tree::Struct(layout, _) => layout.bytes.into(),
            _ => self.element_bytes(ty.leaves()[0].element),
        };
        let most = MAX_EXTENT / element_bytes;
        for (&extent, &stride) in shape.iter().zip(strides) {
            self.require_no_overflow(stride, LONGEST_EXTENT);
            let step = self.builder.arith(Arith::Abs, &[stride]);
            self.limit(step, most, Status::ARGUMENT);
            let last = self.builder.arith_with(Arith::Max, extent, 1);
            let last = self.builder.arith_with(Arith::Sub, last, 1);
            let reach = self.exact_product(last, step, Status::ARGUMENT);
            self.limit(reach, most, Status::ARGUMENT);
        }
        let stride_in_bytes = |axis: usize| {
            let stride = strides.get(axis).copied().unwrap_or_else(|| self.product(&shape[axis + 1..]));
            (shape[axis], self.builder.arith_with(Arith::Mul, stride, element_bytes))
        };
        let axes: Vec<(Value, Value)> = (0..shape.len()).map(stride_in_bytes).collect();
        let is_strided = !strides.is_empty();
        let (start, bytes) = if is_strided {
            let (lowest, spanned) = self.builder.spanned_bytes(&axes, element_bytes);
            (self.arith(Arith::Add, address, lowest), spanned)
        } else {
            (address, bytes)
        };
        Footprint { address, start, bytes, element_bytes, axes, is_strided }
    }
}
