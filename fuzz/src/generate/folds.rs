//! Reductions over the fields of short records, with a like term for each.

use super::Generator;
use super::scopes::Scope;
use super::subscripts::Subscript;
use super::types::{Extent, Type};

impl Generator {
    pub fn record_reduction(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let stored = self.type_that(|ty| ty.ordered().is_some());
        let is_widened = stored.integer().is_some() && self.choices.percent(70);
        let ty = if is_widened { self.integer_type() } else { stored };
        let (fields, rows) = (self.choices.pick(&[4, 2, 8, 8, 16, 6]), self.choices.pick(&[1, 1, 2, 3]));
        let [total, record, row, field] = ["s", "i", "p", "q"].map(|stem| self.name(stem));
        let counter = Subscript { text: record.clone(), bound: Extent::LONG };
        let scope = Scope { counter: Some(counter), is_loop: true, ..Scope::default() };
        let body = self.block_with(scope, |generator| {
            let [first, second] = [0, 1].map(|side| {
                let (shape, column) = match generator.choices.weighted(&[(8, 0), (4 * side, 1), (1, 2)]) {
                    0 => (Extent::LONG.times(fields), format!("{fields} * {record} + {field}")),
                    1 => (Extent::fixed(fields), field.clone()),
                    _ => (
                        Extent::LONG.times(fields),
                        format!("{fields} * {record} + {} - {field}", fields - 1),
                    ),
                };
                let array = generator.array_of(stored, &[Extent::fixed(rows), shape], false);
                format!("({} as {ty})", array.at(&[row.clone(), column]))
            });
            let term = generator.like_term(ty, &first, &second);
            let next = match generator.choices.weighted(&[(6, 0), (2, 1), (1, 2)]) {
                0 => format!("{total} + {term}"),
                1 => format!("{}({total}, {term})", generator.choices.pick(&["min", "max"])),
                _ => format!("{total} {} {term}", generator.operator(ty)),
            };
            let initial = generator.operand(ty, &[]);
            generator.line(format!("let mut {total}: {ty} = {initial};"));
            generator.line(format!("for {row} in 0..{rows}, {field} in 0..{fields} {{ {total} = {next}; }}"));
            let results = generator.array_of(ty, &[Extent::LONG], true);
            generator.line(format!("{} = {total};", results.at(std::slice::from_ref(&record))));
            None
        });
        self.line(format!("for {record} in 0..{} {body}", Extent::LONG));
    }

    fn like_term(&mut self, ty: Type, first: &str, second: &str) -> String {
        match self.choices.below(6) {
            0 => first.into(),
            1 => format!("({first} * {second})"),
            2 => format!("(max({first}, {second}) - min({first}, {second}))"),
            3 => format!("(({first} - {second}) * ({first} - {second}))"),
            4 => format!("select({first} < {second}, {first}, {})", self.operand(ty, &[])),
            _ => format!("({first} {} {second})", self.operator(ty)),
        }
    }
}
