//! Stages of like operations on a small fixed array, which is the code that gets packed into vectors.

use super::Generator;
use super::places::Use;
use super::scopes::{Scope, Variable};
use super::subscripts::Subscript;
use super::types::{Extent, Type, list};

const LENGTHS: [usize; 14] = [4, 2, 3, 4, 6, 8, 8, 8, 12, 16, 16, 24, 32, 64];

/// The array that a stage reads.
struct Row {
    name: String,
    ty: Type,
    length: usize,
}

/// Gives the next array, which has the same type and length.
type Stage = fn(&mut Generator, &Row) -> Option<String>;

const STAGES: &[(u32, Stage)] = &[
    (10, Generator::butterflies),
    (4, Generator::exchanges),
    (5, Generator::scaled_lanes),
    (3, Generator::mixed_lanes),
    (2, Generator::zero_padded),
    (3, |generator, row| Some(generator.shuffled(row))),
    (2, |generator, row| {
        let other = generator.expression(row.ty, &[Extent::fixed(row.length)]);
        Some(format!("{} {} {other}", row.name, generator.operator(row.ty)))
    }),
];

impl Generator {
    /// Alone, or once for each row of a matrix.
    pub fn network(&mut self) {
        if !self.counters().is_empty() || !self.choices.percent(50) {
            return self.network_on_row();
        }
        let bound = self.choices.pick(&[Extent::SHORT, Extent::LONG]);
        let counter = Subscript { text: self.name("row"), bound };
        let header = format!("for {} in 0..{bound}", counter.text);
        let scope = Scope { counter: Some(counter), is_loop: true, ..Scope::default() };
        let body = self.block_with(scope, |generator| {
            generator.network_on_row();
            None
        });
        self.line(format!("{header} {body}"));
    }

    fn network_on_row(&mut self) {
        let (ty, length) = (self.type_that(|ty| ty != Type::BOOL), self.choices.pick(&LENGTHS));
        let in_place = self.choices.percent(35);
        let source = self.row_place(ty, length, if in_place { Use::Write } else { Use::Read });
        let mut row = Row { name: self.name("w"), ty, length };
        self.line(format!("let {}: [{ty}; {length}] = {source};", row.name));
        for _ in 0..=self.choices.below(5) {
            self.spanned(|generator| {
                let Some(value) = generator.choices.weighted(STAGES)(generator, &row) else { return };
                row.name = generator.name("w");
                let model = generator.model(5);
                generator.line(format!("{model}let {}: [{ty}; {length}] = {value};", row.name));
            });
        }
        match self.choices.weighted(&[(6, 0), (3 * self.counters().len() as u32, 1), (1, 2)]) {
            1 => self.accumulate_row(&row),
            2 => {
                let total = Variable::new(self.name("v"), ty, &[], false);
                self.declare(self.frame.scopes.len() - 1, &total, &format!("sum({})", row.name));
            }
            _ => {
                let target = if in_place { source } else { self.row_place(ty, length, Use::Write) };
                self.store_row(&target, &row);
            }
        }
    }

    /// Into the same elements in each iteration.
    fn accumulate_row(&mut self, Row { name, ty, length }: &Row) {
        let totals = Variable::new(self.name("a"), *ty, &[Extent::fixed(*length)], true);
        self.add_parameter(totals.clone());
        let operator = if self.choices.percent(30) { self.operator(*ty) } else { "+" };
        self.line(format!("{} {operator}= {name};", totals.at(&["..".into()])));
    }

    /// Butterflies whose second inputs are all zero.
    fn zero_padded(&mut self, Row { name, ty, length }: &Row) -> Option<String> {
        let half = Some(length / 2).filter(|half| 2 * half == *length)?;
        Some(format!("concat({name}[..{half}] + (0 as {ty}), {name}[..{half}] - (0 as {ty}))"))
    }

    /// Mostly a contiguous row of an array of its own.
    fn row_place(&mut self, ty: Type, length: usize, usage: Use) -> String {
        if self.choices.percent(25) {
            return self.place(ty, &[Extent::fixed(length)], usage);
        }
        let counter = self.counters().pop();
        let shape: Vec<Extent> =
            counter.iter().map(|counter| counter.bound).chain([Extent::fixed(length)]).collect();
        let array = Variable::new(self.name("a"), ty, &shape, matches!(usage, Use::Write));
        self.add_parameter(array.clone());
        array.at(&counter.into_iter().map(|counter| counter.text).chain(["..".into()]).collect::<Vec<_>>())
    }

    /// Whole, or an element at a time, with some left out or read back.
    fn store_row(&mut self, target: &str, Row { name, ty, length }: &Row) {
        let operator = if self.choices.percent(20) { self.operator(*ty) } else { "" };
        if *length > 16 || !self.choices.percent(35) {
            return self.line(format!("{target} {operator}= {name};"));
        }
        let first = self.choices.below(*length);
        for lane in (0..*length).map(|lane| (first + lane) % length) {
            match self.choices.weighted(&[(20, 0), (1, 1), (1, 2)]) {
                0 => self.line(format!("{target}[{lane}] {operator}= {name}[{lane}];")),
                1 => self.line(format!("{target}[{lane}] = {name}[{lane}] - {target}[{first}];")),
                _ => {}
            }
        }
        if self.choices.percent(25) {
            let escaping = Variable::new(self.name("v"), *ty, &[], false);
            self.declare(self.frame.scopes.len() - 1, &escaping, &format!("{name}[{first}]"));
        }
    }

    /// The two results of a pair of elements: their sum and difference, the lesser and the greater, or a rotation.
    fn pair(&mut self, ty: Type) -> fn(&str, &str) -> [String; 2] {
        match self.choices.weighted(&[(4, 0), (1, 1), (3 * u32::from(ty.ordered().is_some()), 2), (1, 3)]) {
            1 => |a, b| [format!("{b} - {a}"), format!("{a} + {b}")],
            2 if ty.ordered().is_some() => |a, b| [format!("min({a}, {b})"), format!("max({a}, {b})")],
            3 => |a, b| [format!("{a} + {b} * 3"), format!("{b} - {a} * 3")],
            _ => |a, b| [format!("{a} + {b}"), format!("{a} - {b}")],
        }
    }

    /// Pairs all the elements by one regular rule.
    fn butterflies(&mut self, row: &Row) -> Option<String> {
        let Row { name, ty, length } = row;
        let half = Some(length / 2).filter(|half| 2 * half == *length)?;
        let (first, mut second) = self.choices.pick(&[
            (format!("{name}[..{half}]"), format!("{name}[{half}..]")),
            (format!("{name}[0.. step 2]"), format!("{name}[1.. step 2]")),
            (format!("{name}[..{half}]"), format!("reverse({name}[{half}..])")),
        ]);
        if self.choices.percent(30) {
            second = format!("({second} * [{}])", list((0..half).map(|_| self.factor(*ty))));
        }
        let results = self.pair(*ty)(&first, &second);
        Some(format!("{}({})", self.choices.pick(&["concat", "interleave"]), list(results)))
    }

    /// Pairs elements whose positions differ in some bits, and leaves a few alone.
    fn exchanges(&mut self, row: &Row) -> Option<String> {
        let (pair, bits) = (self.pair(row.ty), 1 + self.choices.below(row.length - 1));
        let mut lanes = row.lanes();
        for (low, high) in (0..row.length).map(|low| (low, low ^ bits)) {
            if low < high && high < row.length && !self.choices.percent(8) {
                [lanes[low], lanes[high]] = pair(&lanes[low], &lanes[high]);
            }
        }
        Some(format!("[{}]", list(lanes)))
    }

    /// Each lane is left, negated, scaled, or rotated with its neighbour.
    fn scaled_lanes(&mut self, row: &Row) -> Option<String> {
        let lanes = row.lanes();
        let can_negate = row.ty.integer().is_none_or(|scalar| scalar.is_signed());
        let scaled = lanes.iter().enumerate().map(|(position, lane)| match self.choices.below(6) {
            1 if can_negate => format!("-{lane}"),
            2 | 3 => format!("{lane} * {}", self.factor(row.ty)),
            4 => {
                let neighbour = &lanes[(position ^ 1) % row.length];
                format!("{lane} * {} - {neighbour} * {}", self.factor(row.ty), self.factor(row.ty))
            }
            _ => lane.clone(),
        });
        Some(format!("[{}]", list(scaled)))
    }

    /// Each lane meets any other, by one of two operators, or is an expression of its own.
    fn mixed_lanes(&mut self, row: &Row) -> Option<String> {
        let (lanes, operators) = (row.lanes(), [self.operator(row.ty), self.operator(row.ty)]);
        let mixed = lanes.iter().map(|lane| match self.choices.percent(5) {
            true => self.expression(row.ty, &[]),
            false => format!("{lane} {} {}", self.choices.pick(&operators), self.choices.pick(&lanes)),
        });
        Some(format!("[{}]", list(mixed)))
    }

    fn shuffled(&mut self, row: &Row) -> String {
        let mut rest: Vec<usize> = (0..row.length).collect();
        let order = (0..row.length).map(|_| rest.remove(self.choices.below(rest.len())));
        format!("permute({}, [{}])", row.name, list(order))
    }

    /// Often 0 or 1, which make a product vanish.
    fn factor(&mut self, ty: Type) -> String {
        match self.choices.below(8) {
            0 | 1 => format!("(1 as {ty})"),
            2 => format!("(0 as {ty})"),
            3 => self.scalar_variable(ty),
            _ => format!("({})", self.constant(ty)),
        }
    }
}

impl Row {
    fn lanes(&self) -> Vec<String> {
        (0..self.length).map(|lane| format!("{}[{lane}]", self.name)).collect()
    }
}
