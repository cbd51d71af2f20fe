//! Bindings, assignments, branches and early exits.

use super::Generator;
use super::places::Use;
use super::scopes::Variable;
use super::types::{Extent, Type};

type Form = fn(&mut Generator);

/// Each form with its weight outside any loop, and then inside one.
const FORMS: &[([u32; 2], Form)] = &[
    ([2, 100], |generator| generator.assignment(&[])),
    ([110, 9], Generator::counted_loop),
    ([36, 4], |generator| {
        let shape = generator.any_shape();
        generator.assignment(&shape);
    }),
    ([8, 0], Generator::transposing_nest),
    ([24, 1], Generator::irregular_loop),
    ([30, 0], Generator::walking_loop),
    ([5, 0], Generator::long_chain),
    ([16, 0], Generator::fixed_point_loop),
    ([8, 0], Generator::loops_to_fuse),
    ([5, 0], Generator::row_reductions),
    ([8, 0], Generator::record_reduction),
    ([5, 0], Generator::stencil),
    ([5, 0], Generator::small_product),
    ([12, 2], Generator::store_reduction),
    ([8, 16], Generator::declaration),
    ([3, 22], Generator::branch),
    ([1, 26], Generator::carry),
    ([1, 5], Generator::tuple_assignment),
    ([0, 12], Generator::group_store),
    ([2, 5], Generator::exit),
    ([1, 2], Generator::data_loop),
    ([6, 2], Generator::call_statement),
    ([3, 7], Generator::record_statement),
    ([40, 6], Generator::network),
];

const DEEPEST_SCOPE: usize = 5;

impl Generator {
    /// One statement, and after each another with this chance in a hundred.
    pub fn statements(&mut self, chance: u32) {
        self.spanned(Generator::statement);
        let another = |generator: &mut Generator| {
            (generator.budget > 0 && generator.choices.percent(chance)).then(|| generator.statement())
        };
        while self.spanned(another).is_some() {}
    }

    fn statement(&mut self) {
        if !self.spend() || self.frame.scopes.len() >= DEEPEST_SCOPE {
            return self.assignment(&[]);
        }
        let column = usize::from(self.innermost_loop().is_some());
        let forms: Vec<(u32, Form)> = FORMS.iter().map(|&(weights, form)| (weights[column], form)).collect();
        self.choices.weighted(&forms)(self);
    }

    pub fn assignment(&mut self, shape: &[Extent]) {
        let mut ty = self.any_type();
        let mut place = self.writable(ty, shape);
        if let Type::Complex(part) = ty
            && self.choices.percent(15)
        {
            place += self.choices.pick(&[".re", ".im"]);
            ty = Type::Real(part);
        }
        let operator = if self.choices.percent(30) { self.operator(ty) } else { "" };
        let value =
            if self.choices.percent(8) { self.operand(ty, shape) } else { self.expression(ty, shape) };
        let model = self.model(15);
        self.line(format!("{model}{place} {operator}= {value};"));
    }

    fn writable(&mut self, ty: Type, shape: &[Extent]) -> String {
        let variable = self.existing(40, |variable| {
            variable.is_writable && variable.ty == ty && variable.shape.is_empty() && shape.is_empty()
        });
        variable.map_or_else(|| self.place(ty, shape, Use::Write), |variable| variable.whole())
    }

    fn store_reduction(&mut self) {
        let ty = self.any_type();
        let line = format!("{} = {};", self.writable(ty, &[]), self.reduction(ty));
        self.line(line);
    }

    fn declaration(&mut self) {
        let chance = if self.innermost_loop().is_some() { 10 } else { 70 };
        let shape = if self.choices.percent(chance) { self.any_shape() } else { Vec::new() };
        let (ty, is_writable) = (self.any_type(), self.choices.percent(30));
        self.bind(ty, &shape, is_writable);
        self.statement();
    }

    /// Declares a variable here, and gives its name.
    pub fn bind(&mut self, ty: Type, shape: &[Extent], is_writable: bool) -> String {
        let (variable, value) =
            (Variable::new(self.name("v"), ty, shape, is_writable), self.expression(ty, shape));
        self.declare(self.frame.scopes.len() - 1, &variable, &value);
        variable.name
    }

    fn branch(&mut self) {
        let arm = |generator: &mut Generator| generator.block(|generator| generator.statements(20));
        let mut text = format!("if {} {}", self.condition(), arm(self));
        if self.choices.percent(10) {
            text += &format!(" else if {} {}", self.condition(), arm(self));
        }
        if self.choices.percent(40) {
            text += &format!(" else {}", arm(self));
        }
        self.line(text);
    }

    /// Two places at once, or one place from either branch of an `if`.
    fn tuple_assignment(&mut self) {
        let ty = self.any_type();
        let (a, b) = (self.writable(ty, &[]), self.writable(ty, &[]));
        let (x, y) = (self.expression(ty, &[]), self.expression(ty, &[]));
        let line = match self.choices.below(4) {
            0 => format!("({a}, {b}) = ({x}, {y});"),
            1 => format!("({a}, {b}) = ({b}, {a} {} {x});", self.operator(ty)),
            2 => format!("{{ let (p, mut q) = ({x}, {y}); q {}= p; {a} = q; }}", self.operator(ty)),
            _ => format!("if {} {{ {a} = {x}; }} else {{ {a} = {y}; }}", self.condition()),
        };
        self.line(line);
    }

    /// Neighbouring elements, as when interleaving channels. Some may be left out, or come out of order.
    fn group_store(&mut self) {
        let Some(counter) = self.counters().pop() else { return self.assignment(&[]) };
        let (ty, ways) = (self.any_type(), self.choices.pick(&[2, 2, 3, 4]));
        let array = Variable::new(self.name("y"), ty, &[counter.bound.times(ways)], true);
        self.add_parameter(array.clone());
        let first = self.choices.below(ways);
        for way in 0..ways {
            if way == 0 || !self.choices.percent(10) {
                let value = self.expression(ty, &[]);
                self.line(format!(
                    "{}[{ways} * {} + {}] = {value};",
                    array.name,
                    counter.text,
                    (first + way) % ways
                ));
            }
        }
    }

    fn exit(&mut self) {
        let mut condition = self.condition();
        let in_loop = u32::from(self.innermost_loop().is_some());
        let keyword = self.choices.weighted(&[
            (2, "return"),
            (1, "fail"),
            (3 * in_loop, "continue"),
            (2 * in_loop, "break"),
        ]);
        let exit = match keyword {
            "continue" | "break" if in_loop == 1 => keyword.into(),
            "fail" => {
                condition += " && m == 2";
                format!("fail {}", self.choices.below(3))
            }
            _ if self.frame.results.is_empty() => "return".into(),
            _ => format!("return {}", self.result_value()),
        };
        self.line(format!("if {condition} {{ {exit}; }}"));
        self.statement();
    }
}
