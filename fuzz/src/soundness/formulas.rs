//! Random formulas, each with a guess at its range, so that most stay clear of poles and overflow.

use nc_dialects::{Arith, Scalar};
use nc_reals::Real;

use super::kernels::Writer;

#[derive(Clone)]
pub struct Term {
    pub text: String,
    pub scalar: Scalar,
    pub range: [f64; 2],
}

impl Term {
    pub fn magnitude(&self) -> f64 {
        self.range[0].abs().max(self.range[1].abs())
    }

    fn samples(&self) -> [f64; 4] {
        let [low, high] = self.range;
        [low, high, low / 2.0 + high / 2.0, 0f64.max(low).min(high)]
    }
}

const LITERALS: &[&str] = &[
    "1.0",
    "2.0",
    "0.1",
    "3.0",
    "0.5",
    "0.3",
    "-0.7",
    "1.1",
    "10.0",
    "0.001",
    "-1.0",
    "0.25",
    "7.0",
    "0.0",
    "255.0",
    "1.0000001",
    "0.999",
    "1e-9",
];

const FOLDED: &[(&str, f64)] = &[
    ("PI", std::f64::consts::PI),
    ("THIRD", 0.333),
    ("(0.1 + 0.2)", 0.3),
    ("(1.0 / 3.0)", 0.333),
    ("sqrt(2.0)", 1.4),
    ("exp(0.1)", 1.1),
    ("(1.001 - 1.0)", 0.001),
    ("sin(PI)", 0.0),
    ("(0.1 * 10.0)", 1.0),
    ("(0.7f32 as f64)", 0.7),
];

const RANGES: &[[f64; 2]] = &[
    [1.0, 2.0],
    [-1.0, 1.0],
    [0.0, 1.0],
    [0.1, 10.0],
    [-100.0, 100.0],
    [0.5, 0.75],
    [-3.0, -0.3],
    [0.999, 1.001],
    [1.9, 2.1],
    [0.001, 1000.0],
    [100.0, 101.0],
    [-0.01, 0.02],
    [-5.0, 9.0],
    [0.3, 0.3],
];

type Row = fn(&mut Writer, Scalar, u32) -> Term;

impl Writer {
    pub fn formula(&mut self, scalar: Scalar, depth: u32) -> Term {
        let start = self.choices.made.len();
        let rows: [(u32, Row); 9] = [
            (12, |writer, scalar, _| writer.leaf(scalar)),
            (50, Writer::arithmetic),
            (12, Writer::exact_builtin),
            (12, Writer::math),
            (5, Writer::cast),
            (6, Writer::branch),
            (6, Writer::repeated),
            (1, Writer::through_integer),
            (1, Writer::complex),
        ];
        let row = self.choices.weighted(&rows[..if depth == 0 { 1 } else { rows.len() }]);
        let term = row(self, scalar, depth.saturating_sub(1));
        self.choices.spans.push(start..self.choices.made.len());
        term
    }

    fn leaf(&mut self, scalar: Scalar) -> Term {
        let known: Vec<Term> = self.scope.iter().filter(|term| term.scalar == scalar).cloned().collect();
        let constant = |text: String, value| Term { text, scalar, range: [value; 2] };
        match self.choices.weighted(&[(30, 0), (45, 1), (20, 2), (5, 3)]) {
            1 if !known.is_empty() => self.choices.pick(&known),
            0 | 1 => self.input(scalar),
            2 => {
                let text = self.choices.pick(LITERALS);
                constant(format!("({text}{scalar})"), text.parse().expect("it is a number"))
            }
            _ => {
                let (text, value) = self.choices.pick(FOLDED);
                constant(format!("({text} as {scalar})"), value)
            }
        }
    }

    pub fn any_range(&mut self, scalar: Scalar) -> [f64; 2] {
        let range = self.choices.pick(RANGES);
        let (highest, digits) = (scalar.highest_exponent(), scalar.digits() as i32);
        let top = range[0].abs().max(range[1].abs()).log2().ceil() as i32;
        let binade = if self.is_extreme && self.choices.percent(60) {
            let lows =
                [-highest, 2 - highest, -highest - digits / 2, -highest / 2, -highest / 2 - digits / 4];
            self.choices.pick(&[&lows[..], &[highest - 1, highest - 4, highest / 2, digits]].concat()) - top
        } else {
            0
        };
        range.map(|end| end * f64::from(binade / 2).exp2() * f64::from(binade - binade / 2).exp2())
    }

    fn arithmetic(&mut self, scalar: Scalar, depth: u32) -> Term {
        let rows = [(30, Arith::Add), (25, Arith::Sub), (35, Arith::Mul), (15, Arith::Div), (1, Arith::Rem)];
        let op = self.choices.weighted(&rows);
        self.call(op, scalar, depth)
    }

    fn exact_builtin(&mut self, scalar: Scalar, depth: u32) -> Term {
        use Arith::{Abs, Ceil, CopySign, Floor, Fma, Max, Min, Neg, Round, RoundEven, Sqrt, Trunc};
        let common = [Neg, Abs, Sqrt, Sqrt, Sqrt, Fma, Fma, Min, Max];
        let op = self
            .choices
            .pick(&[&common[..], &common, &[Floor, Ceil, Trunc, Round, RoundEven, CopySign]].concat());
        self.call(op, scalar, depth)
    }

    fn math(&mut self, scalar: Scalar, depth: u32) -> Term {
        let op = self.choices.pick(Arith::MATH);
        self.call(op, scalar, depth)
    }

    fn call(&mut self, op: Arith, scalar: Scalar, depth: u32) -> Term {
        let operands: Vec<Term> = (0..op.arity()).map(|_| self.formula(scalar, depth)).collect();
        self.apply(op, operands)
    }

    /// The op on operands that have mostly been brought into its domain, or if it would overflow just the first.
    pub fn apply(&mut self, op: Arith, mut operands: Vec<Term>) -> Term {
        let is_careless = self.choices.percent(3);
        let guarded = usize::from(matches!(op, Arith::Div | Arith::Rem | Arith::Atan2));
        if !is_careless {
            operands[guarded] = into_domain(op, operands[guarded].clone());
        }
        let texts: Vec<&str> = operands.iter().map(|operand| &operand.text[..]).collect();
        let symbols =
            [(Arith::Add, '+'), (Arith::Sub, '-'), (Arith::Mul, '*'), (Arith::Div, '/'), (Arith::Rem, '%')];
        let text = match symbols.iter().find(|&&(known, _)| known == op) {
            Some((_, symbol)) => format!("({} {symbol} {})", texts[0], texts[1]),
            None if op == Arith::Neg => format!("(-{})", texts[0]),
            None => format!("{}({})", op.name(), texts.join(", ")),
        };
        let term = Term { text, scalar: operands[0].scalar, range: guess_range(op, &operands) };
        if is_careless || fits(&term) { term } else { operands.swap_remove(0) }
    }

    fn cast(&mut self, scalar: Scalar, depth: u32) -> Term {
        let from = self.any_type();
        let inner = self.formula(from, depth);
        let term = Term { text: format!("({} as {scalar})", inner.text), scalar, ..inner };
        if fits(&term) { term } else { self.leaf(scalar) }
    }

    fn through_integer(&mut self, scalar: Scalar, depth: u32) -> Term {
        let inner = self.formula(scalar, depth);
        let integer = self.choices.pick(&[Scalar::I32, Scalar::U8, Scalar::I64, Scalar::I16]);
        let (lowest, highest) = integer.integer_range();
        let range = inner.range.map(|end| end.trunc().clamp(lowest as f64, highest as f64));
        Term { text: format!("({} as {integer} as {scalar})", inner.text), scalar, range }
    }

    fn complex(&mut self, scalar: Scalar, depth: u32) -> Term {
        if scalar.is_half() {
            return self.leaf(scalar);
        }
        let [a, b, c, d] = [(); 4].map(|()| self.formula(scalar, depth.min(1)));
        let c = into_domain(Arith::Div, c);
        let most = 2.0 * a.magnitude().max(b.magnitude()) * c.magnitude().max(d.magnitude()).max(10.0);
        let (symbol, part) = (self.choices.pick(&['*', '/']), self.choices.pick(&["re", "im"]));
        let both = format!("(complex({}, {}) {symbol} complex({}, {}))", a.text, b.text, c.text, d.text);
        let text = if self.choices.percent(20) { format!("abs{both}") } else { format!("{both}.{part}") };
        Term { text, scalar, range: [-most, most] }
    }

    /// Its condition mostly falls inside the range, where rounding can flip it.
    pub fn condition(&mut self, scalar: Scalar, depth: u32) -> (Term, String) {
        let (left, symbol) =
            (self.formula(scalar, depth), self.choices.pick(&["<", ">", "<=", ">=", "<", "==", "!="]));
        let right = match self.choices.below(5) {
            4 => self.formula(scalar, depth).text,
            sample if left.magnitude().is_finite() => format!("{:.2e}", left.samples()[3 - sample]),
            _ => "0.0".into(),
        };
        let text = format!("{} {symbol} {right}", left.text);
        (left, text)
    }

    fn branch(&mut self, scalar: Scalar, depth: u32) -> Term {
        let (tested, condition) = self.condition(scalar, depth);
        self.scope.push(tested);
        let [yes, no] = [(); 2].map(|()| self.formula(scalar, depth));
        let text = match self.choices.percent(30) {
            false => format!("(if {condition} {{ {} }} else {{ {} }})", yes.text, no.text),
            true => format!("select({condition}, {}, {})", yes.text, no.text),
        };
        Term { text, scalar, range: [yes.range[0].min(no.range[0]), yes.range[1].max(no.range[1])] }
    }

    /// A value that meets itself, as in compensated sums and in what `fast` simplifies.
    fn repeated(&mut self, scalar: Scalar, depth: u32) -> Term {
        use Arith::{Add, Div, Mul, Sub};
        let [a, b] = [(); 2].map(|()| self.formula(scalar, depth));
        let (inner, outer) =
            self.choices.pick(&[(Add, Sub), (Mul, Div), (Sub, Add), (Mul, Add), (Div, Mul), (Add, Div)]);
        let first = self.apply(inner, vec![a.clone(), b.clone()]);
        let again = if self.choices.percent(50) { b } else { a };
        self.apply(outer, vec![first, again])
    }
}

fn fits(term: &Term) -> bool {
    term.magnitude() < term.scalar.to_float(term.scalar.infinity() - 1) * 0.99
}

fn into_domain(op: Arith, term: Term) -> Term {
    let ([low, high], most, text) = (term.range, term.magnitude(), &term.text);
    let clamped =
        |end: f64| (format!("clamp({text}, -{end:?}, {end:?})"), term.range.map(|x| x.clamp(-end, end)));
    let margin = (high - low) / 1e4;
    let (text, range) = match op {
        Arith::Div | Arith::Rem | Arith::Atan2 if high < -margin => return term,
        Arith::Div | Arith::Rem | Arith::Atan2 | Arith::Sqrt | Arith::Cbrt | Arith::Pow if low > margin => {
            return term;
        }
        Arith::Log | Arith::Log2 | Arith::Log10 | Arith::Log1p if low > margin => return term,
        Arith::Sqrt if low == 0.0 => return term,
        Arith::Div
        | Arith::Rem
        | Arith::Atan2
        | Arith::Sqrt
        | Arith::Pow
        | Arith::Log
        | Arith::Log2
        | Arith::Log10
        | Arith::Log1p => (format!("(abs({text}) + 0.7)"), [0.7, most + 0.7]),
        Arith::Asin | Arith::Acos if most >= 1.0 => clamped(0.99),
        Arith::Tan if most > 1.5 => clamped(1.5),
        Arith::Exp | Arith::Exp2 | Arith::Expm1 | Arith::Sinh | Arith::Cosh if high > 200.0 => clamped(9.0),
        _ => return term,
    };
    Term { text, range, ..term }
}

fn guess_range(op: Arith, operands: &[Term]) -> [f64; 2] {
    if matches!(op, Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi) && operands[0].magnitude() > 0.5 {
        return [-1.0, 1.0];
    } else if op == Arith::Rem {
        return [-operands[1].magnitude(), operands[1].magnitude()];
    }
    let value = |corner: usize| {
        let pick =
            |(position, operand): (usize, &Term)| operand.samples()[corner >> (2 * position) & 3].into();
        let values: Vec<Real> = operands.iter().enumerate().map(pick).collect();
        Real::apply(op, &values.iter().collect::<Vec<_>>(), 24).to_f64()
    };
    let widen = |[low, high]: [f64; 2], value: f64| match value.is_nan() {
        true => [f64::NEG_INFINITY, f64::INFINITY],
        false => [low.min(value), high.max(value)],
    };
    (0..1 << (2 * operands.len())).map(value).fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}
