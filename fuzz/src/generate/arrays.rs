//! Comprehensions, rearrangements and reductions.

use super::Generator;
use super::expressions::Form;
use super::scopes::Scope;
use super::subscripts::Subscript;
use super::types::{Extent, Type, list};

pub const FORMS: &[(u32, Form)] = &[
    (3, |generator, ty, shape| {
        (!shape.is_empty()).then(|| format!("reverse({})", generator.expression(ty, shape)))
    }),
    (4, Generator::comprehension),
    (3, Generator::concat),
    (5, Generator::interleave),
    (6, Generator::permute),
    (3, Generator::array_literal),
    (5, Generator::transpose),
    (2, Generator::slice_of_value),
    // Within a loop, a reduction is the loop that vectorises, so there it is kept rare.
    (8, |generator, ty, shape| {
        (shape.is_empty() && (generator.counters().is_empty() || generator.choices.percent(25)))
            .then(|| generator.reduction(ty))
    }),
];

fn with_first(first: Extent, shape: &[Extent]) -> Vec<Extent> {
    [&[first], &shape[1..]].concat()
}

impl Generator {
    pub fn reduction(&mut self, ty: Type) -> String {
        let shape = self.any_shape();
        if ty.integer().is_some() && self.choices.percent(15) {
            let compared = self.type_that(|ty| ty.ordered().is_some());
            return format!(
                "({}({}) as {ty})",
                self.choices.pick(&["argmin", "argmax"]),
                self.expression(compared, &shape)
            );
        }
        let name = self.choices.weighted(match ty {
            Type::BOOL => &[(1, "any"), (1, "all")],
            Type::Complex(_) => &[(3, "sum"), (1, "prod")],
            Type::Real(_) => &[(5, "sum"), (1, "prod"), (1, "minimum"), (1, "maximum")],
        });
        format!("{name}({})", self.expression(ty, &shape))
    }

    fn comprehension(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let (&bound, rest) = shape.split_first()?;
        let name = self.name("k");
        let scope = Scope { counter: Some(Subscript { text: name.clone(), bound }), ..Scope::default() };
        let body = self.block_with(scope, |generator| Some(generator.expression(ty, rest)));
        let range = if self.choices.percent(10) { format!("rev(0..{bound})") } else { format!("0..{bound}") };
        Some(format!("[for {name} in {range} {body}]"))
    }

    fn concat(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let whole = *shape.first()?;
        let (scale, constant) = (self.choices.below(whole.scale + 1), self.choices.below(whole.constant + 1));
        let parts = [(scale, constant), (whole.scale - scale, whole.constant - constant)];
        let parts =
            parts.map(
                |(scale, constant)| {
                    if scale == 0 { Extent::fixed(constant) } else { Extent { scale, constant, ..whole } }
                },
            );
        Some(format!("concat({})", list(parts.map(|part| self.expression(ty, &with_first(part, shape))))))
    }

    fn interleave(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let (whole, ways) = (*shape.first()?, self.choices.pick(&[2, 2, 3, 4]));
        let part = Extent { scale: whole.scale / ways, constant: whole.constant / ways, ..whole };
        (part.times(ways) == whole).then(|| {
            format!("interleave({})", list((0..ways).map(|_| self.expression(ty, &with_first(part, shape)))))
        })
    }

    fn permute(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let count = shape.first()?.as_fixed().filter(|count| (1..=32).contains(count))?;
        let length = self.choices.pick(&[count, count, 3, 8]);
        let source = self.expression(ty, &with_first(Extent::fixed(length), shape));
        Some(format!("permute({source}, [{}])", list((0..count).map(|_| self.choices.below(length)))))
    }

    fn array_literal(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let count = shape.first()?.as_fixed().filter(|count| (1..=5).contains(count))?;
        Some(format!("[{}]", list((0..count).map(|_| self.expression(ty, &shape[1..])))))
    }

    fn transpose(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let &[rows, columns] = shape else { return None };
        Some(format!("transpose({})", self.expression(ty, &[columns, rows])))
    }

    fn slice_of_value(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let (first, start, stride) = (*shape.first()?, self.choices.below(3), self.choices.pick(&[1, 2]));
        let source = self.expression(ty, &with_first(first.times(stride).plus(start), shape));
        Some(format!("{source}[{start}.. step {stride}]"))
    }
}
