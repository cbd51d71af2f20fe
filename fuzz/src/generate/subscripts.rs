//! Indices, each with an extent that it stays below.

use super::Generator;
use super::scopes::Variable;
use super::types::{Extent, Type};

/// An array with such a name holds values that are, with rare exceptions, in `0..n`.
pub const INDEX_PREFIX: &str = "index";

#[derive(Clone)]
pub struct Subscript {
    /// An `i64` that binds as tightly as a name.
    pub text: String,
    pub bound: Extent,
}

type Form = fn(&mut Generator, &Subscript) -> Option<Subscript>;

const FORMS: &[(u32, Form)] = &[
    (140, |_, counter| Some(counter.clone())),
    (12, |_, Subscript { text, bound }| subscript(format!("({bound} - 1 - {text})"), *bound)),
    (3, |_, _| None),
    (2, |_, Subscript { text, bound }| subscript(format!("({text} / 2)"), *bound)),
    (2, |_, Subscript { text, .. }| subscript(format!("({text} % 4)"), Extent::fixed(4))),
    (2, |_, Subscript { text, bound }| subscript(format!("({text} ^ 1)"), bound.plus(1))),
    (2, |_, Subscript { text, bound }| subscript(format!("max({text} - 1, 0)"), *bound)),
    (2, |_, Subscript { text, bound }| subscript(format!("min({text} + 2, {bound} - 1)"), *bound)),
    (1, |_, Subscript { text, bound }| subscript(format!("(({text} + m) % ({bound}))"), *bound)),
    (4, |_, Subscript { text, bound }| subscript(format!("({text} + (m & 3))"), bound.plus(3))),
    (1, |_, Subscript { text, bound }| subscript(format!("({text} * (m & 3))"), bound.times(3))),
    (1, |_, Subscript { text, bound }| subscript(format!("({text} as i32 as i64)"), *bound)),
    // These two leave their bounds in some calls, so their checks must stay.
    (2, |_, Subscript { text, bound }| subscript(format!("({text} + m)"), bound.plus(4))),
    (1, |_, Subscript { text, bound }| subscript(format!("({text} + 1 - m / 2)"), bound.plus(1))),
    (16, Generator::combined),
    (8, Generator::computed),
    (5, Generator::loaded),
];

fn subscript(text: String, bound: Extent) -> Option<Subscript> {
    Some(Subscript { text, bound })
}

impl Generator {
    /// One that moves with this loop variable, or without one a constant.
    pub fn subscript(&mut self, counter: Option<&Subscript>) -> Subscript {
        let moving = counter.and_then(|counter| self.choices.weighted(FORMS)(self, counter));
        moving.unwrap_or(Subscript { text: "0".into(), bound: Extent::fixed(1) })
    }

    /// With an outer loop's variable: a sliding window, or the rows of a flat matrix.
    fn combined(&mut self, inner: &Subscript) -> Option<Subscript> {
        let Some(outer) = self.counters().into_iter().rfind(|outer| outer.text != inner.text) else {
            return Some(inner.clone());
        };
        let (i, j) = (&outer.text, &inner.text);
        match (outer.bound.as_fixed(), inner.bound.as_fixed()) {
            (_, Some(width)) if self.choices.percent(60) => {
                subscript(format!("({width} * {i} + {j})"), outer.bound.times(width))
            }
            (_, Some(width)) => subscript(format!("({i} + {j})"), outer.bound.plus(width)),
            (Some(width), _) => subscript(format!("({i} + {j})"), inner.bound.plus(width)),
            _ if outer.bound == inner.bound => subscript(format!("({i} + {j})"), inner.bound.times(2)),
            _ if [[outer.bound, inner.bound], [inner.bound, outer.bound]]
                .contains(&[Extent::SHORT, Extent::LONG]) =>
            {
                subscript(format!("({i} * {} + {j})", inner.bound), Extent::AREA)
            }
            _ => Some(outer),
        }
    }

    /// Any integer, forced into range.
    fn computed(&mut self, counter: &Subscript) -> Option<Subscript> {
        self.spend().then_some(())?;
        let ty = self.integer_type();
        let (value, bound) = (self.expression(ty, &[]), counter.bound);
        match self.choices.pick(&[0, 4, 16, 64]) {
            0 => subscript(format!("clamp({value} as i64, 0, {bound} - 1)"), bound),
            length => subscript(format!("(({value} & {}) as i64)", length - 1), Extent::fixed(length)),
        }
    }

    /// An index that only the data keeps in range.
    fn loaded(&mut self, counter: &Subscript) -> Option<Subscript> {
        self.frame.is_kernel.then_some(())?;
        let ty: Type = self.integer_type();
        let indices = Variable::new(self.name(INDEX_PREFIX), ty, &[counter.bound], false);
        let text = format!("({}[{}] as i64)", indices.name, counter.text);
        self.add_parameter(indices);
        subscript(text, Extent::LONG.plus(1))
    }
}
