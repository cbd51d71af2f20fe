//! Loops that may be fused, and nests whose rows may be jammed or flattened, with the near misses of each.

use super::Generator;
use super::scopes::Variable;
use super::types::{Extent, Type};

impl Generator {
    /// Statements over one range, which pass values on through scratch and through outputs.
    pub fn loops_to_fuse(&mut self) {
        let Some(ty) = self.type_for_nest() else { return };
        let is_nest = self.choices.percent(25);
        let shape = [Extent::SHORT, Extent::LONG.plus(1)][usize::from(!is_nest)..].to_vec();
        let (rows, row) = if is_nest { ("i in 0..m, ", "i, ") } else { ("", "") };
        let scratch = self.name("t");
        let arrays = [
            self.array_parameter(ty, &shape, false),
            self.array_parameter(ty, &shape, true),
            scratch.clone(),
            scratch,
        ];
        let totals = self.array_parameter(ty, &[Extent::fixed(6)], true);
        self.line(format!("let mut {}: {} = 1;", arrays[2], ty.spell(&shape)));
        for position in 0..2 + self.choices.below(5) {
            let [a, b] = [(); 2].map(|()| &arrays[self.choices.below(4)]);
            let (written, operator) = (&arrays[1 + self.choices.below(3)], self.operator(ty));
            let (range, usual) = self.choices.weighted(&[(8, ("0..n", "j")), (1, ("1..=n", "j - 1"))]);
            let [at, at_a, at_b] =
                [(); 3].map(|()| format!("{row}{usual}{}", self.choices.weighted(&[(12, ""), (1, " + 1")])));
            let (columns, reduce) = (format!("{}..n", if is_nest { ".., " } else { "" }), self.reducer(ty));
            let line = match self.choices.weighted(&[(5, 0), (2, 1), (3, 2)]) {
                0 => format!(
                    "for {rows}j in {range} {{ {written}[{at}] = {a}[{at_a}] {operator} {b}[{at_b}]; }}"
                ),
                1 => {
                    format!("{written}[{columns}] = {a}[{columns}] {operator} {b}[{columns}] + {totals}[0];")
                }
                _ => format!("{totals}[{position}] = {reduce}({a}[{columns}] {operator} {b}[{columns}]);"),
            };
            self.line(line);
        }
    }

    /// Each row is reduced, and then computed from that, by way of a temporary.
    pub fn row_reductions(&mut self) {
        let Some(ty) = self.type_for_nest() else { return };
        let shape = [Extent::SHORT.times(3), Extent::LONG];
        let (y, temporary) = (self.array_parameter(ty, &shape, true), self.name("e"));
        let x = if self.choices.percent(20) { y.clone() } else { self.array_parameter(ty, &shape, false) };
        let [first, second] = [(); 2].map(|()| (self.operator(ty), self.reducer(ty)));
        let source = self.choices.weighted(&[(6, "i"), (1, "0")]);
        self.line(format!("for i in 0..{} {{", shape[0]));
        self.line(format!("    let mut {temporary} = {x}[{source}] {} {}({x}[i]);", first.0, first.1));
        if self.choices.percent(30) {
            let operator = self.operator(ty);
            self.line(format!("    {temporary}[..] {operator}= {x}[i];"));
        }
        let operator = self.choices.weighted(&[(5, ""), (1, "+")]);
        self.line(format!("    {y}[i] {operator}= {temporary} {} {}({temporary});", second.0, second.1));
        self.line("}".to_string());
    }

    pub fn stencil(&mut self) {
        let Some(ty) = self.type_for_nest() else { return };
        let rows = Extent::SHORT.times(3);
        let shape = [rows.plus(3), Extent::LONG.plus(3)];
        let y = self.array_parameter(ty, &shape, true);
        let x = if self.choices.percent(15) { y.clone() } else { self.array_parameter(ty, &shape, false) };
        let mut value = format!("{x}[i + 1, j + 1]");
        for _ in 0..2 + self.choices.below(8) {
            let operator = if self.choices.percent(70) { "+" } else { self.operator(ty) };
            value +=
                &format!(" {operator} {x}[i + {}, j + {}]", self.choices.below(4), self.choices.below(3));
        }
        self.line(format!("for i in 0..{rows}, j in 0..n {{ {y}[i + 1, j] = {value}; }}"));
    }

    /// A batch of products of small matrices, either of which may be transposed or the same throughout.
    pub fn small_product(&mut self) {
        let Some(ty) = self.type_for_nest() else { return };
        let [rows, depth] = [(); 2].map(|()| self.choices.pick(&[1, 2, 3, 8, 9]));
        let columns = self.choices.pick(&[5, 6, 8, 9, 12, 16, 17]);
        let [a, b, c] = [
            ([("i", rows), ("p", depth)], false),
            ([("p", depth), ("j", columns)], false),
            ([("i", rows), ("j", columns)], true),
        ]
        .map(|(mut axes, is_written)| {
            axes.rotate_left(usize::from(self.choices.percent(if is_written { 5 } else { 25 })));
            let slack = usize::from(self.choices.percent(20));
            let shape = [Extent::SHORT, Extent::fixed(axes[0].1), Extent::fixed(axes[1].1 + slack)];
            let batch = if self.choices.percent(20) { "0" } else { "t" };
            format!("{}[{batch}, {}, {}]", self.array_parameter(ty, &shape, is_written), axes[0].0, axes[1].0)
        });
        let (i, j, p) = (format!("i in 0..{rows}"), format!("j in 0..{columns}"), format!("p in 0..{depth}"));
        let term = format!("{a} {} {b}", self.operator(ty));
        let line = match self.choices.below(3) {
            0 => format!("for t in 0..m, {i}, {j} {{ {c} = sum([for {p} {{ {term} }}]); }}"),
            1 => format!("for t in 0..m, {i}, {j}, {p} {{ {c} += {term}; }}"),
            _ => format!("for t in 0..m, {i}, {p}, {j} {{ {c} += {term}; }}"),
        };
        self.line(line);
    }

    /// `None`, after a plain loop, where there is no room for more arrays.
    fn type_for_nest(&mut self) -> Option<Type> {
        if !self.frame.is_kernel || self.is_crowded() {
            self.counted_loop();
            return None;
        }
        Some(self.type_that(|ty| ty != Type::BOOL))
    }

    fn array_parameter(&mut self, ty: Type, shape: &[Extent], is_written: bool) -> String {
        let name = self.name(if is_written { "y" } else { "x" });
        self.add_parameter(Variable::new(name.clone(), ty, shape, is_written));
        name
    }

    fn reducer(&mut self, ty: Type) -> &'static str {
        if ty.ordered().is_some() { self.choices.pick(&["sum", "sum", "minimum", "maximum"]) } else { "sum" }
    }
}
