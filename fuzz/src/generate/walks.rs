//! Loops whose indices wrap, stop at an edge, repeat or come from data, with little else to keep them out of lanes.

use super::Generator;
use super::scopes::{Scope, Variable};
use super::subscripts::Subscript;
use super::types::{Extent, Type};

/// Writes an index that stays below `2 * n + 70`, for the iteration with this one.
type Walk = fn(&mut Generator, &str) -> String;

const WALKS: &[(u32, Walk)] = &[
    (8, |_, i| i.into()),
    (4, |generator, i| format!("({i} + {}) % {}", generator.displacement(), generator.period())),
    (1, |generator, i| format!("(n + {} - {i}) % {}", generator.displacement(), generator.period())),
    (1, |generator, i| format!("({i} + {}) / {}", generator.displacement(), generator.period())),
    (1, |generator, i| {
        format!("({i} - {}) % {} + 40", generator.displacement(), generator.choices.pick(&[3, 37]))
    }),
    (2, |generator, i| {
        format!("({i} - {}) & {}", generator.displacement(), generator.choices.pick(&[31, 63, 3]))
    }),
    (3, |generator, i| {
        let division = generator.choices.pick(&["/ 2", "% 3", ">> 1", "/ 3", "% 2", ">> 2"]);
        format!("({i} + {}) {division}", generator.displacement())
    }),
    (2, |generator, i| format!("clamp({i} + {}, 0, n - 1)", generator.choices.pick(&["-2", "1", "m", "-m"]))),
    (1, |generator, i| format!("abs({i} - {})", generator.displacement())),
    (1, |_, i| format!("if {i} + 1 < n {{ {i} + 1 }} else {{ 0 }}")),
    (1, |_, i| format!("min(2 * {i} + 3, 2 * n - 1)")),
    (4, |generator, i| format!("{i} + {}", generator.displacement())),
    (2, |generator, _| generator.displacement().into()),
    (2, |generator, i| {
        format!("({i} as f32 * {}) as i64", generator.choices.pick(&["0.7", "1.9", "(m as f32 * 0.3)"]))
    }),
    (3, Generator::wrapping_counter),
    (1, Generator::trailing_index),
];

/// Writes a statement on elements of this type, for the iteration with this index.
type Form = fn(&mut Generator, Type, &str) -> String;

const FORMS: &[(u32, Form)] = &[
    (12, Generator::walked_update),
    (3, |generator, ty, i| {
        let (low, high) = (generator.displacement(), generator.choices.pick(&["1", "3", "m", "n / 2"]));
        let tests =
            [format!("{i} >= {low} && {i} + {high} < n"), format!("{i} != {low}"), format!("{i} < {low}")];
        format!("if {} {{ {} }}", generator.choices.pick(&tests), generator.walked_update(ty, i))
    }),
    (3, Generator::window),
    (4, Generator::linear_recurrence),
    (3, Generator::interpolation),
    (2, Generator::quantisation),
    (2, Generator::filtering),
];

impl Generator {
    pub fn walking_loop(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let index = self.name("i");
        let counter = Some(Subscript { text: index.clone(), bound: Extent::LONG });
        let body = self.block_with(Scope { counter, is_loop: true, ..Scope::default() }, |generator| {
            for _ in 0..generator.choices.weighted(&[(3, 1), (1, 2)]) {
                let ty = generator.type_that(|ty| ty.ordered().is_some());
                let line = generator.choices.weighted(FORMS)(generator, ty, &index);
                generator.line(line);
            }
            None
        });
        let range = self.choices.weighted(&[(8, "0..n"), (2, "m..n"), (1, "0..n - 2"), (1, "rev(0..n)")]);
        self.line(format!("for {index} in {range} {body}"));
    }

    fn displacement(&mut self) -> &'static str {
        self.choices.pick(&["1", "0", "2", "m", "9 * m", "n / 2", "n / 7"])
    }

    fn period(&mut self) -> &'static str {
        self.choices.pick(&["n", "(n / 2 + 1)", "33", "64", "(10 * m + 1)", "m"])
    }

    fn walk(&mut self, i: &str) -> String {
        self.choices.weighted(WALKS)(self, i)
    }

    fn long_array(&mut self, ty: Type, is_written: bool) -> String {
        self.array_of(ty, &[Extent::LONG.times(2).plus(70)], is_written).whole()
    }

    /// An index that the loop carries. Gives its name, and that of its value in this iteration.
    fn carried_index(&mut self) -> (String, String) {
        let carried = Variable { is_shared: false, ..Variable::new(self.name("at"), Type::I64, &[], true) };
        let (level, start, now) = (self.frame.scopes.len() - 2, self.displacement(), self.name("now"));
        self.declare(level, &carried, start);
        self.line(format!("let {now} = {};", carried.name));
        (carried.name, now)
    }

    fn wrapping_counter(&mut self, _: &str) -> String {
        let ((at, now), period) = (self.carried_index(), self.period());
        let line = self.choices.pick(&[
            format!("{at} = ({at} + 1) % {period};"),
            format!("{at} += 1; if {at} == {period} {{ {at} = 0; }}"),
            format!("{at} += 1; if {at} >= {period} {{ {at} -= {period}; }}"),
            format!("{at} = if {at} > 0 {{ {at} - 1 }} else {{ {period} }};"),
            format!("{at} = ({at} + {period} - 1) % {period};"),
            format!("{at} = ({at} - 1) & 31;"),
        ]);
        self.line(line);
        if self.choices.percent(30) { at } else { now }
    }

    fn trailing_index(&mut self, i: &str) -> String {
        let (at, now) = self.carried_index();
        self.line(format!("{at} = {i};"));
        now
    }

    fn walked_update(&mut self, ty: Type, i: &str) -> String {
        let output = self.long_array(ty, true);
        let [first, second] = [50, 15].map(|chance| {
            let array =
                if self.choices.percent(chance) { output.clone() } else { self.long_array(ty, false) };
            format!("{array}[{}]", self.walk(i))
        });
        format!("{output}[{}] = {first} {} {second};", self.walk(i), self.operator(ty))
    }

    fn window(&mut self, ty: Type, i: &str) -> String {
        let (input, output) = (self.long_array(ty, false), self.long_array(ty, true));
        let radius = self.choices.pick(&["1", "2", "m", "9"]);
        let inner = self.choices.pick(&[
            format!("k in -{radius}..={radius} {{ t += {input}[clamp({i} + k, 0, n - 1)]; }}"),
            format!(
                "k in -{radius}..={radius} {{ if {i} + k >= 0 && {i} + k < n {{ t += {input}[{i} + k]; }} }}"
            ),
            format!("k in max({i} - {radius}, 0)..min({i} + {radius}, n) {{ t += {input}[k]; }}"),
            format!("k in 0..{radius} {{ t += {input}[abs({i} - k)]; }}"),
        ]);
        format!("{{ let mut t: {ty} = {}; for {inner} {output}[{i}] = t; }}", self.literal(ty))
    }

    fn linear_recurrence(&mut self, ty: Type, i: &str) -> String {
        let ([p, q], output) = ([(); 2].map(|()| self.accumulator(ty)), self.long_array(ty, true));
        let [a, b, x] = [20, 20, 100].map(|chance| match self.choices.percent(chance) {
            true => format!("{}[{i}]", self.long_array(ty, false)),
            false => self.literal(ty),
        });
        let step = self.choices.pick(&[
            format!("{p} = {a} * {p} + {x};"),
            format!("{p} = {x} - {p} * {a} + {p};"),
            format!("({p}, {q}) = ({a} * {p} - {q} + {x}, {p});"),
            format!("{p} += {q} * {a}; {q} -= {p} * {b} + {x};"),
            format!("{p} = {a} * {p} + {x}; {q} = {b} * {q} + {p};"),
        ]);
        let store = format!("{output}[{i}] = {};", self.choices.pick(&[p, q]));
        self.choices.pick(&[format!("{step} {store}"), format!("{store} {step}"), step])
    }

    /// Neighbouring entries of a table, at a place that the data or a smooth function gives.
    fn interpolation(&mut self, ty: Type, i: &str) -> String {
        let short = Extent::SHORT.times(self.choices.pick(&[1, 7, 30])).plus(3);
        let (extent, key) = (self.choices.pick(&[short, Extent::fixed(19)]), self.integer_type());
        let (table, output) = (self.array_of(ty, &[extent], false).whole(), self.long_array(ty, true));
        let place = match self.choices.percent(40) {
            true => self.walk(i),
            false => format!("{}[{i}] as i64", self.long_array(key, false)),
        };
        let (spare, other) = (self.choices.pick(&[3, 3, 3, 2]), self.choices.pick(&["k + 1", "k + 2", "k"]));
        let value = format!("{table}[k] {} {table}[{other}]", self.operator(ty));
        format!("{{ let k = clamp({place}, 0, {extent} - {spare}); {output}[{i}] = {value}; }}")
    }

    fn quantisation(&mut self, _: Type, i: &str) -> String {
        let (from, to) = (self.type_that(|ty| ty.float().is_some()), self.integer_type());
        let (input, output) = (self.long_array(from, false), self.long_array(to, true));
        let mut value = format!("{input}[{i}]");
        for _ in 0..self.choices.below(4) {
            let limit = self.choices.pick(&["0.0", "-127.0", "127.0", "1.0", "255.0", "2.5", "-3.0"]);
            value = match self.choices.pick(&["min", "max", "floor", "round", "ceil"]) {
                name @ ("min" | "max") => format!("{name}({value}, {limit})"),
                name => format!("{name}({value})"),
            };
        }
        format!("{output}[{i}] = {value} as {to};")
    }

    fn filtering(&mut self, ty: Type, i: &str) -> String {
        let ((at, _), output) = (self.carried_index(), self.long_array(ty, true));
        let [key, limit] = [(); 2].map(|()| format!("{}[{}]", self.long_array(ty, false), self.walk(i)));
        format!("if {key} > {limit} {{ {output}[{at}] = {key}; {at} += 1; }}")
    }
}
