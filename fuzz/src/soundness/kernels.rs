//! Random kernels whose inputs all have ranges: one row for each shape of loop that has a bound of its own kind.

use nc_dialects::{Arith, Scalar};

use super::formulas::Term;
use crate::choices::Choices;
use crate::generate::{Generated, KERNEL};

pub struct Writer {
    pub choices: Choices,
    /// What a formula may use again.
    pub scope: Vec<Term>,
    /// Whether ranges may lie near underflow and overflow.
    pub is_extreme: bool,
    /// The shape and the index of each kind of array that the open loops can read.
    accesses: Vec<(&'static str, &'static str)>,
    parameters: Vec<String>,
    /// The upper limit of each size.
    length: u32,
}

pub fn generate(mut choices: Choices) -> Generated {
    let (is_extreme, length) = (choices.percent(20), choices.pick(&[2, 3, 7, 16, 33, 70, 200]));
    let (scope, accesses, parameters) = Default::default();
    let mut writer = Writer { choices, scope, is_extreme, accesses, parameters, length };
    type Row = fn(&mut Writer, Scalar) -> String;
    let rows: [(u32, Row); 12] = [
        (40, Writer::straight),
        (6, Writer::map),
        (10, Writer::reduction),
        (8, Writer::accumulation),
        (5, Writer::nest),
        (5, Writer::scratch),
        (5, Writer::in_place),
        (8, Writer::recurrence),
        (5, Writer::normalised),
        (4, Writer::iteration),
        (4, Writer::short_array),
        (3, Writer::records),
    ];
    let (row, scalar) = (writer.choices.weighted(&rows), writer.any_type());
    let body = row(&mut writer, scalar);
    let signature = writer.parameters.join(", ");
    let sizes = ["m", "n"]
        .into_iter()
        .filter(|size| signature.contains(&format!("; {size}")) || signature.contains(&format!(", {size}]")));
    let sizes: String =
        sizes.map(|size| format!("{size}: size in 1..={}, ", if size == "m" { 3 } else { length })).collect();
    let items = [("THIRD", "const THIRD = 1.0 / 3.0;\n".into()), ("Pair", pair(scalar))];
    let items: String = items
        .into_iter()
        .filter(|(name, _)| body.contains(name) || signature.contains(name))
        .map(|(_, item)| item)
        .collect();
    let source = format!("{items}kernel {KERNEL}({sizes}{signature}) {{\n{body}\n}}\n");
    let options = nc::Options::default();
    Generated {
        source,
        options,
        is_relaxed: false,
        has_random_schedules: false,
        data_seed: 0,
        choices: writer.choices,
    }
}

fn pair(scalar: Scalar) -> String {
    format!("struct Pair {{ a: {scalar} in 1.0..=2.0, b: {scalar} in -30.0..=-0.5 }}\n")
}

impl Writer {
    pub fn any_type(&mut self) -> Scalar {
        self.choices.weighted(&[(50, Scalar::F32), (38, Scalar::F64), (7, Scalar::F16), (5, Scalar::Bf16)])
    }

    /// A new parameter, or within a loop mostly an element of one.
    pub fn input(&mut self, scalar: Scalar) -> Term {
        let is_array = !self.accesses.is_empty() && !self.choices.percent(25);
        let access = is_array.then(|| self.choices.pick(&self.accesses));
        self.declare("", scalar, access)
    }

    fn declare(&mut self, mode: &str, scalar: Scalar, access: Option<(&str, &str)>) -> Term {
        let (name, range) = (format!("x{}", self.parameters.len()), self.any_range(scalar));
        let (ty, text) = match access {
            Some((shape, index)) => (format!("[{scalar}; {shape}]"), format!("{name}[{index}]")),
            None => (scalar.to_string(), name.clone()),
        };
        let carries = self.choices.weighted(&[(60, ""), (1, " carries abs 1e-3"), (1, " carries rel 1e-2")]);
        self.parameters.push(format!("{name}: {mode}{ty} in {:?}..={:?}{carries}", range[0], range[1]));
        let term = Term { text, scalar, range };
        self.scope.push(term.clone());
        term
    }

    /// Declares an output with this shape, or with none a scalar.
    fn output(&mut self, scalar: Scalar, shape: &str) -> String {
        let name = format!("y{}", self.parameters.len());
        let ty = if shape.is_empty() { scalar.to_string() } else { format!("[{scalar}; {shape}]") };
        self.parameters.push(format!("{name}: out {ty}"));
        name
    }

    fn inside<T>(
        &mut self,
        accesses: &[(&'static str, &'static str)],
        write: impl FnOnce(&mut Writer) -> T,
    ) -> T {
        let outer = (self.scope.clone(), std::mem::replace(&mut self.accesses, accesses.into()));
        let written = write(self);
        (self.scope, self.accesses) = outer;
        written
    }

    /// A formula that uses an element of an array of `n`, at `i`.
    fn element(&mut self, scalar: Scalar, depth: u32) -> Term {
        self.inside(&[("n", "i"), ("n", "i"), ("n + 1", "i + 1"), ("n", "n - 1 - i")], |writer| {
            writer.declare("", scalar, Some(("n", "i")));
            writer.formula(scalar, depth)
        })
    }

    fn known(&mut self, text: &str, scalar: Scalar, range: [f64; 2]) -> Term {
        self.scope.push(Term { text: text.into(), scalar, range });
        self.scope[self.scope.len() - 1].clone()
    }

    /// Stores a value, or a formula of it.
    fn finish(&mut self, term: Term, shape: &str, index: &str) -> String {
        let (scalar, mut text) = (term.scalar, term.text.clone());
        if self.choices.percent(40) {
            let (op, other) =
                (self.choices.pick(&[Arith::Mul, Arith::Sub, Arith::Div]), self.formula(scalar, 1));
            text = self.apply(op, vec![term, other]).text;
        }
        format!("{}{index} = {text};", self.output(scalar, shape))
    }

    fn straight(&mut self, scalar: Scalar) -> String {
        let mut lines = Vec::new();
        for number in 0..self.choices.below(4) {
            let term = self.formula(scalar, 2);
            let name = self.known(&format!("v{number}"), scalar, term.range).text;
            let model = self.choices.weighted(&[
                (20, ""),
                (1, "#[fp_model(fast)] "),
                (1, "#[fp_model(consistent, double)] "),
            ]);
            lines.push(format!("{model}let {name} = {};", term.text));
        }
        for _ in 0..1 + self.choices.below(3) {
            let depth = 1 + self.choices.below(3) as u32;
            let text = self.formula(scalar, depth).text;
            lines.push(format!("{} = {text};", self.output(scalar, "")));
        }
        lines.join("\n")
    }

    fn map(&mut self, scalar: Scalar) -> String {
        let (term, output) = (self.element(scalar, 3), self.output(scalar, "n"));
        let store = format!("{output}[i] = {};", term.text);
        let store = match self.choices.below(4) {
            2 => format!(
                "if {} {{ {store} }}",
                self.inside(&[("n", "i")], |writer| writer.condition(scalar, 1).1)
            ),
            3 => format!("{output}[i] = {} * (i as {scalar} / n as {scalar});", term.text),
            _ => store,
        };
        format!("for i in 0..n {{ {store} }}")
    }

    fn total_range(&self, term: &Term) -> [f64; 2] {
        let [low, high] = term.range;
        [low.min(low * f64::from(self.length)), high.max(high * f64::from(self.length))]
    }

    fn reduction(&mut self, scalar: Scalar) -> String {
        let mut term = self.element(scalar, 2);
        let name = self.choices.pick(&["sum", "sum", "sum", "sum", "prod", "maximum", "minimum"]);
        if name == "prod" && term.magnitude() > 1.01 {
            term = Term { text: format!("(1.0 + 0.01 * tanh({}))", term.text), range: [0.99, 1.01], ..term };
        }
        let total =
            self.known("total", scalar, if name == "sum" { self.total_range(&term) } else { term.range });
        let share = self.choices.weighted(&[(6, ""), (1, "n"), (1, "(n + 3)")]);
        let share = if share.is_empty() { String::new() } else { format!(" / ({share} as {scalar})") };
        format!(
            "let total = {name}([for i in 0..n {{ {} }}]){share};\n{}",
            term.text,
            self.finish(total, "", "")
        )
    }

    fn accumulation(&mut self, scalar: Scalar) -> String {
        let (start, term) = (self.formula(scalar, 0), self.element(scalar, 2));
        let (text, shape) = (&term.text, self.choices.below(9));
        let step = match shape {
            1 => format!("s -= {text};"),
            2 => format!("s += {text}; {}[i] = s;", self.output(scalar, "n")),
            3 => format!(
                "if {} {{ s += {text}; }}",
                self.inside(&[("n", "i")], |writer| writer.condition(scalar, 1).1)
            ),
            4 => format!("let d = {text} - c; let t = s + d; c = (t - s) - d; s = t;"),
            5 => format!("s += {text}; c += s;"),
            6 => format!("s = max(s, {text}); c = fma(s, 0.3, c);"),
            7 => format!("s += {text}; if s > {:.2e} {{ break; }}", term.magnitude().min(1e3) * 1.5),
            _ => format!("s += {text};"),
        };
        let most = term.magnitude() * f64::from(self.length) + start.magnitude();
        let total = self.known(if matches!(shape, 5 | 6) { "c" } else { "s" }, scalar, [-most, most]);
        let last = self.finish(total, "", "");
        format!("let mut s = {};\nlet mut c: {scalar} = 0.0;\nfor i in 0..n {{ {step} }}\n{last}", start.text)
    }

    fn nest(&mut self, scalar: Scalar) -> String {
        let term = self.inside(&[("m, n", "i, k"), ("n, m", "k, j"), ("n", "k")], |writer| {
            let factors =
                [("m, n", "i, k"), ("n, m", "k, j")].map(|access| writer.declare("", scalar, Some(access)));
            if writer.choices.percent(50) {
                writer.formula(scalar, 2)
            } else {
                writer.apply(Arith::Mul, factors.into())
            }
        });
        let (text, target) = (term.text, self.output(scalar, "m, m"));
        match self.choices.below(4) {
            0 => {
                format!("for i in 0..m, j in 0..m {{ {target}[i, j] = sum([for k in 0..n {{ {text} }}]); }}")
            }
            1 => format!(
                "{target}[..] = 0.0;\nfor i in 0..m, k in 0..n, j in 0..m {{ {target}[i, j] += {text}; }}"
            ),
            2 => format!(
                "{target}[..] = 0.0;\nfor k in 0..n, i in 0..m, j in 0..=i {{ {target}[j, 0] -= {text}; }}"
            ),
            _ => format!(
                "let mut s: {scalar} = 0.0;\nfor i in 0..m, j in 0..m {{ for k in j..n {{ s += {text}; }} {target}[i, j] = s; }}"
            ),
        }
    }

    fn scratch(&mut self, scalar: Scalar) -> String {
        let first = self.element(scalar, 2);
        let second = self.inside(&[("n", "i")], |writer| {
            let range = [first.range[0].min(0.1), first.range[1].max(0.1)];
            let both = ["t[i]", "t[i + 1]"].map(|text| writer.known(text, scalar, range));
            let op = writer.choices.pick(&[Arith::Sub, Arith::Add, Arith::Mul]);
            let term = writer.apply(op, both.into());
            writer.finish(term, "n", "[i]")
        });
        let assign = self.choices.pick(&["=", "+=", "*="]);
        format!(
            "let mut t: [{scalar}; n + 1] = 0.1;\nfor i in 0..n {{ t[i] {assign} {}; }}\nfor i in 0..n {{ {second} }}",
            first.text
        )
    }

    fn in_place(&mut self, scalar: Scalar) -> String {
        self.inside(&[("n", "i")], |writer| {
            let target = writer.declare("mut ", scalar, Some(("n", "i"))).text;
            let (array, text) = (target.trim_end_matches("[i]"), writer.formula(scalar, 2).text);
            match writer.choices.below(6) {
                0 => format!("for i in 0..n {{ {target} = {text}; }}"),
                1 => format!("for i in 0..n {{ {target} += {text}; }}"),
                2 => format!("for i in 1..n {{ {target} += {array}[i - 1]; }}"),
                3 => format!("for pass in 0..3, i in 0..n {{ {target} = 0.3 * {target} + {text}; }}"),
                4 => format!("for i in 0..n {{ {array}[i / 2] += {text}; }}"),
                _ => format!("for i in 1..n - 1 {{ {target} = 0.3 * ({array}[i - 1] + {array}[i + 1]); }}"),
            }
        })
    }

    fn recurrence(&mut self, scalar: Scalar) -> String {
        let (text, output) = (self.element(scalar, 1).text, self.output(scalar, "n"));
        let (a, b) = self.choices.pick(&[
            (0.5, 0.0),
            (0.9, 0.0),
            (-0.7, 0.2),
            (1.143, -0.413),
            (1.8, -0.9),
            (0.0, -0.95),
        ]);
        let step = match self.choices.below(6) {
            0 => format!("p = {:?} * p + {text}; let v = p;", a / 2.0),
            1 => format!("let v = {text} + {a:?} * p + {b:?} * q; q = p; p = v;"),
            2 => format!(
                "let u = {text}; let v = 0.2 * u + p; p = 0.4 * u + q + {a:?} * v; q = 0.2 * u + {b:?} * v;"
            ),
            3 => {
                self.parameters.push(format!("weight: {scalar} in 0.1..=0.9"));
                format!("p += weight * ({text} - p); let v = p;")
            }
            4 => format!("p = tanh(0.8 * p + {text}); let v = p;"),
            _ => format!("let v = 0.6 * p - 0.7 * q + {text}; q = 0.7 * p + 0.6 * q; p = v;"),
        };
        format!(
            "let mut p: {scalar} = 0.0;\nlet mut q: {scalar} = 0.0;\nfor i in 0..n {{ {step} {output}[i] = v; }}"
        )
    }

    fn normalised(&mut self, scalar: Scalar) -> String {
        let (text, y) = (self.element(scalar, 1).text, self.output(scalar, "n"));
        let rest = match self.choices.below(6) {
            0 => "let e = exp(x - maximum(x));\ny[..] = e / sum(e);",
            1 => "let e = exp(x - maximum(x));\ny[..] = e * (1.0 / sum(e));",
            2 => "let top = maximum(x);\ny[..] = x - top - log(sum(exp(x - top)));",
            3 => "y[..] = x / sqrt(sum(x * x) + 0.1);",
            4 => "let e = abs(x) + 0.3;\ny[..] = e / sum(e);",
            _ => "let d = x - sum(x) / n as T;\ny[..] = d / sqrt(sum(d * d) / n as T + 0.01);",
        };
        let rest = rest.replace("y[", &format!("{y}[")).replace('T', scalar.name());
        format!("let x = [for i in 0..n {{ {text} }}];\n{rest}")
    }

    /// A loop of constant length, or one that ends when its values say so.
    fn iteration(&mut self, scalar: Scalar) -> String {
        let (start, count) = (self.formula(scalar, 1), self.length.min(40));
        let state = self.known("s", scalar, start.range);
        let (other, step) = (self.formula(scalar, 1).text, self.choices.below(5));
        let step = match step {
            0 => format!("for k in 0..3 {{ s = {other}; }}"),
            1 => format!("for k in 0..{count} {{ s = 0.9 * s + 0.1; }}"),
            2 => format!("for k in 0..{count} {{ s += 0.1 * k as {scalar}; }}"),
            3 => "let a = 1.0 + abs(sin(s)); s = a;\nfor k in 0..4 { s = 0.5 * (s + a / s); }".into(),
            _ => "while abs(s) > 0.3 { s *= 0.7; }".into(),
        };
        format!("let mut s = {};\n{step}\n{}", start.text, self.finish(state, "", ""))
    }

    fn short_array(&mut self, scalar: Scalar) -> String {
        let x = self.declare("", scalar, Some(("4", ".."))).text;
        self.scope.clear();
        let table =
            format!("let w: [{scalar}; 4] = [for k in 0..4 {{ cos(PI * k as f64 / 7.0) as {scalar} }}];");
        let value = match self.choices.below(5) {
            0 => "w * x + reverse(x)".into(),
            1 => "concat(x[..2] + x[2..] * w[2..], x[..2] - x[2..] * w[2..])".into(),
            2 => "x - sum(x * w)".into(),
            3 => format!("x * w[clamp({} as i64, 0, 3)]", self.formula(scalar, 1).text),
            _ => "w * x[argmax(x * w)]".into(),
        };
        format!("{table}\nlet x = {x};\n{}[..] = {value};", self.output(scalar, "4"))
    }

    fn records(&mut self, scalar: Scalar) -> String {
        self.parameters.push("pairs: mut [Pair; n]".into());
        let text = self.inside(&[("n", "i")], |writer| {
            let fields = [("pairs[i].a", [1.0, 2.0]), ("pairs[i].b", [-30.0, -0.5])];
            let fields = fields.map(|(text, range)| writer.known(text, scalar, range));
            let quotient = writer.apply(Arith::Div, fields.into());
            writer.finish(quotient, "n", "[i]")
        });
        format!("for i in 0..n {{ {text} pairs[i].a = 1.1 - pairs[i].b / 70.0; }}")
    }
}
