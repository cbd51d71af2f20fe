//! The attributes that steer precision tuning.

use nc_dialects::{Diagnostic, Element, Mode, Parameter, ParameterType, Span, Wish, Wishes};

use super::value::Tree;
use super::{Lowered, Lowering};
use crate::ast::{self, Routine};
use crate::spelling::not_found;

impl<'p> Lowering<'p> {
    pub(super) fn wish(&mut self, wish: &'p ast::Wish) -> Lowered<Wish> {
        Ok(match &wish.kind {
            ast::WishKind::Keep => Wish::Keep,
            ast::WishKind::Retype => Wish::Retype,
            ast::WishKind::Format(ty) => match self.resolve(ty)? {
                Tree::Leaf(leaf)
                    if leaf.shape.is_empty()
                        && !leaf.element.complex
                        && self.scalar(leaf.element).is_real() =>
                {
                    Wish::Format(self.scalar(leaf.element))
                }
                _ => {
                    return Err(self.error(
                        ty.span,
                        "a format is a floating-point or fixed-point type",
                        "neither",
                    ));
                }
            },
        })
    }

    /// Those on the parameters and on the kernel itself.
    pub(super) fn wishes(&mut self, kernel: &'p Routine, parameters: &[Parameter]) -> Lowered<Wishes> {
        let mut wishes = Wishes::default();
        let has_floats = |parameter: &Parameter| matches!(&parameter.ty, ParameterType::Data { element: Element::Scalar(part) | Element::Complex(part), .. } if part.is_float());
        for (position, parameter) in parameters.iter().enumerate() {
            // Its type decides whether C passes it by value.
            let is_scalar_input = parameter.mode == Mode::In
                && matches!(&parameter.ty, ParameterType::Data { element: Element::Scalar(_), shape } if shape.is_empty());
            let is_small = is_scalar_input && parameter.lane_type().is_half();
            let Some(written) = kernel.parameters.get(position).and_then(|parameter| parameter.wish.as_ref())
            else {
                wishes.parameters.extend(
                    (kernel.retypes && has_floats(parameter) && !is_small)
                        .then_some((position, Wish::Retype)),
                );
                continue;
            };
            let wish = self.wish(written)?;
            let is_complex = matches!(parameter.element(), Element::Complex(_));
            if wish != Wish::Keep && !has_floats(parameter) {
                return Err(
                    self.misplaced(written.span, "only floats, and arrays of them, can change their type")
                );
            } else if is_complex && matches!(wish, Wish::Format(part) if part.is_half() || part.is_fixed()) {
                return Err(
                    self.misplaced(written.span, "the parts of a complex parameter are `f32` or `f64`")
                );
            } else if is_small && wish == Wish::Retype
                || is_scalar_input && matches!(wish, Wish::Format(new) if new.is_half() != is_small)
            {
                let reason =
                    "a scalar input cannot become or stop being a 16-bit float, which C passes by pointer";
                return Err(self.misplaced(written.span, reason));
            }
            wishes.parameters.insert(position, wish);
        }
        let outputs = || parameters.iter().enumerate().filter(|(_, parameter)| parameter.mode != Mode::In);
        for name in &kernel.tuned_outputs {
            let Some((position, _)) = outputs().find(|(_, parameter)| parameter.name == name.text) else {
                let known = outputs().map(|(_, parameter)| &parameter.name[..]);
                return Err(self.report(not_found("the output", &name.text, name.span, known)));
            };
            wishes.outputs.insert(position);
        }
        Ok(wishes)
    }

    fn misplaced(&mut self, span: Span, reason: &str) -> super::Stop {
        self.report(Diagnostic::new(reason).label(span, "not possible for this parameter"))
    }
}
