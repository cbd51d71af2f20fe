//! Nests over matrices that lie either way round, which run in tiles if nothing stands in the way.

use super::Generator;
use super::scopes::{Scope, Variable};
use super::subscripts::Subscript;
use super::types::{Extent, Type};

impl Generator {
    pub fn transposing_nest(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let fixed = Extent::fixed(17 + self.choices.below(24));
        let other = self.choices.pick(&[Extent::LONG, Extent::SHORT, Extent::SHORT.times(5), fixed]);
        let bounds = if self.choices.percent(50) { [Extent::LONG, other] } else { [other, Extent::LONG] };
        let counters = bounds.map(|bound| Subscript { text: self.name("i"), bound });
        let ranges = counters.each_ref().map(|counter| format!("{} in 0..{}", counter.text, counter.bound));
        let scope = Scope { counter: Some(counters[1].clone()), is_loop: true, ..Scope::default() };
        let body = self.block_with(scope, |generator| {
            for _ in 0..generator.choices.weighted(&[(4, 1), (1, 2)]) {
                generator.matrix_assignment(&counters);
            }
            None
        });
        self.line(format!("for {}, {} {body}", ranges[0], ranges[1]));
    }

    fn matrix_assignment(&mut self, counters: &[Subscript; 2]) {
        let ty = self.any_type();
        let mut value = self.matrix_element(ty, counters, false);
        if self.choices.percent(50) {
            let operand = if self.choices.percent(70) {
                self.matrix_element(ty, counters, false)
            } else {
                self.operand(ty, &[])
            };
            value = format!("{value} {} {operand}", self.operator(ty));
        }
        let operator = if self.choices.percent(30) { self.operator(ty) } else { "" };
        let line = format!("{} {operator}= {value};", self.matrix_element(ty, counters, true));
        let guard = self.choices.percent(10).then(|| self.matrix_element(Type::BOOL, counters, false));
        self.line(guard.map_or(line.clone(), |guard| format!("if {guard} {{ {line} }}")));
    }

    /// An array in scope, or else a new parameter.
    pub fn array_of(&mut self, ty: Type, shape: &[Extent], is_written: bool) -> Variable {
        let suits =
            |array: &Variable| array.ty == ty && array.shape == shape && (array.is_writable || !is_written);
        self.existing(40, suits).unwrap_or_else(|| {
            let array = Variable::new(self.name(if is_written { "y" } else { "x" }), ty, shape, is_written);
            self.add_parameter(array.clone());
            array
        })
    }

    /// Each axis may run backwards or start late, and the last may have gaps.
    fn matrix_element(&mut self, ty: Type, counters: &[Subscript; 2], is_written: bool) -> String {
        let mut counters = counters.to_vec();
        counters.rotate_left(self.choices.below(2));
        let stride = self.choices.weighted(&[(10, 1), (1, 2), (1, 3)]);
        let shape = [counters[0].bound.plus(1), counters[1].bound.plus(1).times(stride)];
        let array = self.array_of(ty, &shape, is_written);
        let index = |(Subscript { text, bound }, stride): (&Subscript, usize)| match self.choices.weighted(&[
            (6, 0),
            (1, 1),
            (1, 2),
        ]) {
            0 => format!("{stride} * {text}"),
            1 => format!("{stride} * ({text} + 1)"),
            _ => format!("{stride} * ({bound} - {text})"),
        };
        array.at(&counters.iter().zip([1, stride]).map(index).collect::<Vec<_>>())
    }
}
