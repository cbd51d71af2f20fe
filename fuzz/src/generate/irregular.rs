//! Loops that stop early, pick a winner or use a running value, with little else to keep them out of lanes.

use super::Generator;
use super::scopes::{Scope, Variable};
use super::subscripts::Subscript;
use super::types::{Extent, Type};

/// Writes a statement on the element at an index, of this type.
type Form = fn(&mut Generator, Type, &str) -> String;

const FORMS: &[(u32, Form)] = &[
    (6, Generator::stop),
    (6, Generator::contest),
    (2, Generator::contest_by_index),
    (2, Generator::first_where),
    (2, Generator::last_where),
    (6, Generator::running_total),
    (2, Generator::delay),
    (2, Generator::stored_recurrence),
];

impl Generator {
    pub fn irregular_loop(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let (index, bound) = (self.name("i"), Extent::LONG);
        let is_while = self.choices.percent(25);
        if is_while {
            let counter = Variable { is_shared: false, ..Variable::new(index.clone(), Type::I64, &[], true) };
            self.declare(self.frame.scopes.len() - 1, &counter, "0");
        }
        let scope = Scope {
            counter: Some(Subscript { text: index.clone(), bound }),
            is_loop: true,
            ..Scope::default()
        };
        let mut test = format!("{index} < {bound}");
        let body = self.block_with(scope, |generator| {
            for _ in 0..generator.choices.weighted(&[(4, 1), (3, 2), (1, 3)]) {
                let ty = generator.type_that(|ty| ty.ordered().is_some());
                let line = generator.choices.weighted(FORMS)(generator, ty, &index);
                generator.line(line);
            }
            if is_while {
                let ty = generator.type_that(|ty| ty.ordered().is_some());
                let goes_on = format!("{} != {}", generator.series(ty, &index, false), generator.literal(ty));
                if generator.choices.percent(25) {
                    generator.scope().lines.insert(0, format!("if !({test}) {{ break; }}"));
                    test = "true".into();
                }
                test = generator.choices.pick(&[test.clone(), format!("{test} && {goes_on}"), goes_on]);
                generator.line(format!("{index} += 1;"));
            }
            None
        });
        let range = self.choices.weighted(&[
            (6, format!("0..{bound}")),
            (2, format!("m..{bound}")),
            (1, format!("rev(0..{bound})")),
        ]);
        self.line(if is_while {
            format!("while {test} {body}")
        } else {
            format!("for {index} in {range} {body}")
        });
    }

    /// An element of an array that is one longer than the loop.
    fn series(&mut self, ty: Type, index: &str, is_written: bool) -> String {
        self.array_of(ty, &[Extent::LONG.plus(1)], is_written).at(&[index.into()])
    }

    fn term(&mut self, ty: Type, index: &str) -> String {
        if self.choices.percent(25) {
            format!("({})", self.expression(ty, &[]))
        } else {
            self.series(ty, index, false)
        }
    }

    fn order(&mut self) -> &'static str {
        self.choices.pick(&[">", "<", ">=", "<="])
    }

    /// A test that some elements pass.
    fn sieve(&mut self, ty: Type, index: &str) -> String {
        format!("{} {} {}", self.term(ty, index), self.order(), self.series(ty, index, false))
    }

    fn stop(&mut self, ty: Type, index: &str) -> String {
        let condition = match self.choices.below(4) {
            0 => format!("{} == {}", self.term(ty, index), self.literal(ty)),
            1 => format!("{} && {index} > 20 * m", self.sieve(ty, index)),
            2 => {
                let total = self.accumulator(ty);
                let line = format!("{total} += {};", self.term(ty, index));
                self.line(line);
                format!("{index} % 32 == 19 && {total} {} {}", self.order(), self.literal(ty))
            }
            _ => format!("{} == {}", self.term(ty, index), self.series(ty, "m % 2 * n / 2", false)),
        };
        let exit = match self.choices.below(5) {
            0 => format!("fail {};", self.choices.below(3)),
            1 => "break;".into(),
            _ => format!("{} break;", self.prize(index)),
        };
        format!("if {condition} {{ {exit} }}")
    }

    /// Keeps something of this iteration.
    fn prize(&mut self, index: &str) -> String {
        let ty = if self.choices.percent(60) { Type::I64 } else { self.any_type() };
        let value = if ty == Type::I64 { index.into() } else { self.term(ty, index) };
        format!("{} = {value};", self.accumulator(ty))
    }

    fn contest(&mut self, ty: Type, index: &str) -> String {
        let (best, key, order, prize) =
            (self.accumulator(ty), self.term(ty, index), self.order(), self.prize(index));
        let extreme = if order.starts_with('>') { "max" } else { "min" };
        let wins = format!("{key} {order} {best}");
        match self.choices.below(10) {
            0 => format!("if {wins} {{ {prize} }} {best} = {extreme}({best}, {key});"),
            1 => format!("if {} && {wins} {{ {best} = {key}; {prize} }}", self.sieve(ty, index)),
            2 => format!("if {wins} && {} {{ {best} = {key}; {prize} }}", self.sieve(ty, index)),
            3 => format!("if {key} * {key} {order} {best} * {best} {{ {best} = {key}; {prize} }}"),
            4 => format!("if {wins} {{ {best} = {key}; }}"),
            5 => format!("if {index} == 0 || {wins} {{ {best} = {key}; {prize} }}"),
            6 => format!("if !({best} {order} {key}) {{ {best} = {key}; {prize} }}"),
            7 => {
                let (open, close) = self.latch(index);
                format!("if {open} || {wins} {{ {best} = {key}; {close} {prize} }}")
            }
            _ => format!("if {wins} {{ {best} = {key}; {prize} {} }}", self.prize(index)),
        }
    }

    fn contest_by_index(&mut self, ty: Type, index: &str) -> String {
        let (key, at) = (self.series(ty, index, false), self.accumulator(Type::I64));
        let incumbent = key.replace(&format!("[{index}]"), &format!("[{at}]"));
        format!("if {key} {} {incumbent} {{ {at} = {index}; }}", self.order())
    }

    /// A condition, and a statement after which it is false.
    fn latch(&mut self, index: &str) -> (String, String) {
        if self.choices.percent(50) {
            let found = self.accumulator(Type::BOOL);
            return (format!("!{found}"), format!("{found} = true;"));
        }
        let at = self.accumulator(Type::I64);
        (format!("{at} {}", self.choices.pick(&["< 0", "== -1", "< 1"])), format!("{at} = {index};"))
    }

    fn first_where(&mut self, ty: Type, index: &str) -> String {
        let (open, close) = self.latch(index);
        format!("if {open} && {} {{ {close} {} }}", self.sieve(ty, index), self.prize(index))
    }

    fn last_where(&mut self, ty: Type, index: &str) -> String {
        format!("if {} {{ {} }}", self.sieve(ty, index), self.prize(index))
    }

    fn running_total(&mut self, ty: Type, index: &str) -> String {
        let (total, term, place) = (self.accumulator(ty), self.term(ty, index), self.series(ty, index, true));
        let mut step = match self.choices.below(5) {
            0 => format!("{total} = {}({total}, {term});", self.choices.pick(&["min", "max"])),
            1 => format!("if {term} {} {total} {{ {total} = {term}; }}", self.order()),
            _ => format!("{total} {}= {term};", self.operator(ty)),
        };
        if self.choices.percent(20) {
            step = format!("if {} {{ {step} }}", self.sieve(ty, index));
        }
        if self.choices.percent(60) {
            format!("{step} {place} = {total};")
        } else {
            format!("{place} = {total}; {step}")
        }
    }

    fn delay(&mut self, ty: Type, index: &str) -> String {
        let [older, old] = [(); 2].map(|()| self.accumulator(ty));
        let (term, place, operator) = (self.term(ty, index), self.series(ty, index, true), self.operator(ty));
        let used = self.choices.pick(&[&old, &older]);
        format!("{place} = {term} {operator} {used}; {older} = {old}; {old} = {term};")
    }

    fn stored_recurrence(&mut self, ty: Type, index: &str) -> String {
        let before = self.series(ty, index, true);
        let place = before.replace(&format!("[{index}]"), &format!("[{index} + 1]"));
        format!("{place} = {before} {} {};", self.operator(ty), self.term(ty, index))
    }
}
