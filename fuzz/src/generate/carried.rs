//! Values that one iteration hands to the next: reductions, and recurrences that only resemble them.

use super::Generator;
use super::scopes::Variable;
use super::types::{Extent, Type};

type Form = fn(&mut Generator, Type, &str) -> Option<String>;

const FORMS: &[(u32, Form)] = &[
    (20, |generator, ty, total| {
        Some(format!("{total} {}= {};", generator.operator(ty), generator.expression(ty, &[])))
    }),
    (8, |generator, ty, total| {
        let name = ty.ordered().map(|_| generator.choices.pick(&["min", "max"]))?;
        Some(format!("{total} = {name}({total}, {});", generator.expression(ty, &[])))
    }),
    (2, |generator, ty, total| {
        Some(format!("{total} = {} {} {total};", generator.expression(ty, &[]), generator.operator(ty)))
    }),
    (3, |generator, ty, total| {
        let (first, x, second, y) = (
            generator.operator(ty),
            generator.operand(ty, &[]),
            generator.operator(ty),
            generator.expression(ty, &[]),
        );
        Some(format!("{total} = ({total} {first} {x}) {second} {y};"))
    }),
    (2, |generator, ty, last| Some(format!("{last} = {};", generator.expression(ty, &[])))),
    (2, |generator, ty, counter| {
        Some(format!("{counter} {}= {};", generator.operator(ty), generator.constant(ty)))
    }),
    (4, Generator::extreme),
    (3, Generator::widening_sum),
    (1, Generator::compensated_sum),
    (1, Generator::compaction),
];

impl Generator {
    pub fn carry(&mut self) {
        let ty = self.any_type();
        let total = self.accumulator(ty);
        let line = self.choices.weighted(FORMS)(self, ty, &total).or_else(|| FORMS[0].1(self, ty, &total));
        self.line(line.expect("the first form suits every type"));
    }

    /// A variable from outside the loop. Other statements rarely see it, as that keeps a loop scalar.
    pub fn accumulator(&mut self, ty: Type) -> String {
        let variable =
            Variable { is_shared: self.choices.percent(20), ..Variable::new(self.name("s"), ty, &[], true) };
        if self.choices.percent(50) {
            let start = self.literal(ty);
            let level =
                self.innermost_loop().filter(|_| !self.choices.percent(30)).map_or(0, |level| level - 1);
            self.declare(level, &variable, &start);
        } else {
            self.add_parameter(variable.clone());
        }
        variable.name
    }

    /// The best value so far, and perhaps where it was.
    fn extreme(&mut self, ty: Type, best: &str) -> Option<String> {
        let (counter, _) = self.counters().pop().zip(ty.ordered())?;
        let (value, operator) = (self.bind(ty, &[], false), self.choices.pick(&[">", "<", ">=", "<="]));
        let place =
            self.choices.percent(60).then(|| format!(" {} = {};", self.accumulator(Type::I64), counter.text));
        Some(format!("if {value} {operator} {best} {{ {best} = {value};{} }}", place.unwrap_or_default()))
    }

    /// Dot products and sums of differences of narrow integers, which have instructions of their own.
    fn widening_sum(&mut self, ty: Type, total: &str) -> Option<String> {
        let wide = ty.integer().filter(|scalar| scalar.bits() > 8)?;
        let narrow = self.type_that(|ty| ty.integer().is_some_and(|scalar| scalar.bits() < wide.bits()));
        let (x, y) = (self.expression(narrow, &[]), self.expression(narrow, &[]));
        let terms = [format!("({x} as {ty}) * ({y} as {ty})"), format!("abs_diff({x}, {y}) as {ty}")];
        Some(format!("{total} += {};", self.choices.pick(&terms)))
    }

    fn compensated_sum(&mut self, ty: Type, total: &str) -> Option<String> {
        let (lost, term) = (ty.float().map(|_| self.accumulator(ty))?, self.expression(ty, &[]));
        Some(format!(
            "{{ let y = {term} - {lost}; let t = {total} + y; {lost} = (t - {total}) - y; {total} = t; }}"
        ))
    }

    /// Keeps some values, packed together.
    fn compaction(&mut self, ty: Type, last: &str) -> Option<String> {
        let level = self.innermost_loop()?;
        let bound: Extent = self.frame.scopes[level].counter.as_ref()?.bound;
        let count = Variable { is_shared: false, ..Variable::new(self.name("count"), Type::I64, &[], true) };
        let kept = Variable::new(self.name("y"), ty, &[bound], true);
        self.declare(level - 1, &count, "0");
        self.add_parameter(kept.clone());
        let (condition, value, kept, count) =
            (self.condition(), self.expression(ty, &[]), kept.name, count.name);
        Some(format!("if {condition} {{ {last} = {value}; {kept}[{count}] = {last}; {count} += 1; }}"))
    }
}
