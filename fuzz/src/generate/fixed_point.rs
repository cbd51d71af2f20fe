//! Loops that widen narrow integers, compute with them, and narrow or add up the results.

use nc_dialects::Scalar;

use super::Generator;
use super::scopes::Variable;
use super::types::{Extent, Type, affine};

const NARROW: [Scalar; 6] = [Scalar::U8, Scalar::U8, Scalar::I8, Scalar::I16, Scalar::I16, Scalar::U16];
const WIDE: [(u32, Scalar); 6] = [
    (8, Scalar::I32),
    (2, Scalar::I64),
    (2, Scalar::U32),
    (1, Scalar::U64),
    (1, Scalar::I16),
    (1, Scalar::U16),
];
const WEIGHTS: [i64; 14] = [1, 2, 3, 29, 64, 77, 127, 128, 150, 255, 256, 4899, 23170, 32767];
const SHIFTS: [usize; 9] = [1, 1, 2, 7, 8, 8, 14, 15, 15];
/// How far past its own elements an iteration may read.
const REACH: usize = 4;

/// The arrays that one loop reads, and the type that it computes in.
struct Inputs {
    arrays: [Variable; 2],
    counter: String,
    stride: usize,
    wide: Scalar,
}

impl Generator {
    pub fn fixed_point_loop(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let (stride, narrow) =
            (self.choices.weighted(&[(6, 1), (1, 2), (1, 3), (1, 4)]), self.choices.pick(&NARROW));
        let other = if self.choices.percent(70) { narrow } else { self.choices.pick(&NARROW) };
        let arrays = [narrow, other]
            .map(|scalar| self.integer_array("x", scalar, Extent::LONG.times(stride).plus(REACH), false));
        let inputs = Inputs { arrays, counter: self.name("i"), stride, wide: self.choices.weighted(&WIDE) };
        let (head, wide) = (format!("for {} in 0..{}", inputs.counter, Extent::LONG), inputs.wide);
        let value = self.scaled_sum(&inputs);
        if self.choices.percent(65) {
            let scalar = self.choices.weighted(&[
                (5, narrow),
                (2, other),
                (1, Scalar::U8),
                (1, Scalar::I16),
                (1, wide),
            ]);
            let (output, value) =
                (self.integer_array("y", scalar, Extent::LONG, true), self.clamped(value, wide, scalar));
            return self
                .line(format!("{head} {{ {} = ({value}) as {scalar}; }}", output.at(&[inputs.counter])));
        }
        let (total, output) = (self.name("t"), self.integer_array("y", wide, Extent::fixed(1), true));
        let update = match self.choices.below(8) {
            0 => format!("{total} = max({total}, {value});"),
            1 => format!("if {} > {} {{ {total} += 1; }}", self.sample(&inputs), self.sample(&inputs)),
            2 => format!("if {} > 9 {{ {total} -= {value}; }}", self.sample(&inputs)),
            _ => format!("{total} += {value};"),
        };
        self.line(format!("let mut {total}: {wide} = 3;"));
        self.line(format!("{head} {{ {update} }}"));
        self.line(format!("{} = {total};", output.at(&["0".into()])));
    }

    fn integer_array(&mut self, stem: &str, scalar: Scalar, length: Extent, is_written: bool) -> Variable {
        let array = Variable::new(self.name(stem), Type::Real(scalar), &[length], is_written);
        self.add_parameter(array.clone());
        array
    }

    /// An element, widened. A few are the same in all iterations.
    fn sample(&mut self, inputs: &Inputs) -> String {
        let (array, offset) =
            (&inputs.arrays[usize::from(self.choices.percent(35))], self.choices.below(REACH));
        let index = if self.choices.percent(10) {
            offset.to_string()
        } else {
            affine(inputs.stride, &inputs.counter, offset)
        };
        format!("({} as {})", array.at(&[index]), inputs.wide)
    }

    fn product(&mut self, inputs: &Inputs) -> String {
        let [a, b] = [(); 2].map(|()| self.sample(inputs));
        match self.choices.weighted(&[(4, 0), (5, 1), (4, 2), (1, 3), (1, 4), (1, 5), (1, 6)]) {
            0 => a,
            1 => format!("{a} * {}", self.choices.pick(&WEIGHTS)),
            2 => format!("{a} * {b}"),
            3 => format!("abs({a} - {b})"),
            4 => format!("({a} - {b}) * ({a} - {b})"),
            5 => format!("({a} & {})", self.choices.pick(&WEIGHTS)),
            _ => format!("select({a} < {b}, {a} << 3, {b} / 3)"),
        }
    }

    /// A sum of products, which may be rounded and shifted.
    fn scaled_sum(&mut self, inputs: &Inputs) -> String {
        let mut sum = self.product(inputs);
        for _ in 0..self.choices.weighted(&[(4, 0), (4, 1), (2, 2), (2, 5)]) {
            sum = format!("{sum} {} {}", self.choices.pick(&["+", "+", "-"]), self.product(inputs));
        }
        let shift =
            self.choices.pick(&SHIFTS) + usize::from(inputs.wide.bits() > 16 && self.choices.percent(15));
        match self.choices.below(4) {
            0 => format!("(({sum}) >> {shift})"),
            1 => format!("(({sum} + {}) >> {shift})", 1 << (shift - 1)),
            _ => format!("({sum})"),
        }
    }

    /// A value that may be clamped to about the range of `scalar`.
    fn clamped(&mut self, value: String, wide: Scalar, scalar: Scalar) -> String {
        let ((lowest, highest), (low, high)) = (wide.integer_range(), scalar.integer_range());
        let (low, high) = (low.max(lowest), high.min(highest) - i128::from(self.choices.percent(10)));
        match self.choices.below(if scalar == wide { 1 } else { 6 }) {
            0 | 1 => value,
            2 => format!("min({value}, {high})"),
            3 => format!(
                "if {value} > {high} {{ {high} }} else if {value} < {low} {{ {low} }} else {{ {value} }}"
            ),
            _ => format!("clamp({value}, {low}, {high})"),
        }
    }
}
