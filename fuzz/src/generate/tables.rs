//! Kernels that work through a table row by row: sweeps whose rows depend on each other, rows with scratch or a search
//! of their own, and totals over all rows.

use super::{Generator, KERNEL};

/// Indices lie below this, and the arrays are three longer.
const SIDE: &str = "8 * m";

type Row = fn(&mut Generator) -> String;

impl Generator {
    pub fn table_kernel(&mut self) -> String {
        let model = self.model(95);
        let element = self.choices.weighted(&[(4, "f64"), (4, "f32"), (3, "i32"), (1, "i16")]);
        let forms: [(u32, Row); 4] = [
            (6, Generator::sweep_of_table),
            (3, Generator::row_with_scratch),
            (1, Generator::row_with_search),
            (2, Generator::total_of_row),
        ];
        let (rows, row) = (self.table_range(false), self.choices.weighted(&forms));
        let text = format!(
            "{model}kernel {KERNEL}(m: size, n: size, k: E, x: [E; LONG, LONG], b: [u8; LONG, LONG], \
             t: mut [E; LONG, LONG], r: mut [E; LONG]) -> (E, i32) {{\n\
             let (mut most, mut count) = (k, 0i32);\nfor i in {rows} {{\n{}\n}}\n(most, count)\n}}",
            row(self)
        );
        text.replace("LONG", "SIDE + 3").replace("SIDE", SIDE).replace('E', element)
    }

    fn table_range(&mut self, is_inner: bool) -> &'static str {
        let triangular = u32::from(is_inner);
        self.choices.weighted(&[
            (8, "0..SIDE"),
            (3, "1..5 * m"),
            (4, "0..min(n, SIDE)"),
            (2, "rev(0..SIDE)"),
            (triangular, "0..i"),
            (triangular, "i..SIDE"),
        ])
    }

    /// An element of an output, near row `i` and some column.
    fn table_place(&mut self, column: &str) -> String {
        let [down, along] = [(); 2].map(|()| self.choices.weighted(&[(5, ""), (5, " + 1"), (1, " + 2")]));
        match self.choices.weighted(&[(10, 0), (3, 1), (u32::from(column != "j"), 2)]) {
            0 => format!("t[i{down}, {column}{along}]"),
            1 => format!("r[{column}{along}]"),
            _ => format!("r[i{down}]"),
        }
    }

    fn table_formula(&mut self, mut operand: impl FnMut(&mut Generator) -> String) -> String {
        let forms = [(4, "# * k + #"), (3, "min(#, #) + #"), (2, "(# + #) * #"), (2, "select(# < k, #, -#)")];
        let mut parts = self.choices.weighted(&forms).split('#');
        let first = parts.next().unwrap_or_default().to_string();
        parts.fold(first, |text, part| text + &operand(self) + part)
    }

    fn table_statement(&mut self, column: &str) -> String {
        let value =
            self.table_formula(|generator| match generator.choices.weighted(&[(5, 0), (2, 1), (2, 2)]) {
                0 => generator.table_place(column),
                1 => "s".into(),
                _ => format!("x[i, {column}]"),
            });
        let place = self.table_place(column);
        match self.choices.weighted(&[(5, 0), (3, 1), (2, 2), (1, 3)]) {
            0 => format!("{place} = {value};"),
            1 => format!("s = {value}; {place} = s;"),
            2 => format!("{place} += {value};"),
            _ => format!("s = {value};"),
        }
    }

    fn sweep_of_table(&mut self) -> String {
        let [before, after] = ["0", "SIDE"].map(|column| {
            self.spanned(|generator| {
                let column = if generator.choices.percent(15) { "m" } else { column };
                if generator.choices.percent(30) { generator.table_statement(column) } else { String::new() }
            })
        });
        let body: Vec<String> = (0..=self.choices.below(3)).map(|_| self.table_statement("j")).collect();
        let columns = self.table_range(true);
        format!("let mut s = k;\n{before}\nfor j in {columns} {{\n{}\n}}\n{after}", body.join("\n"))
    }

    fn row_with_scratch(&mut self) -> String {
        let first = self.choices.pick(&["x[i]", "x[.., i]", "x[0]", "k"]);
        let pass = |generator: &mut Generator| {
            let operands = ["w[j]", "w[j + 1]", "s", "x[i, j]", "x[j, i]", "t[i, j + 1]"];
            let value = generator.table_formula(|generator| generator.choices.pick(&operands).into());
            let place = generator.choices.pick(&["w[j]", "w[j + 1]", "t[i, j]", "s"]);
            let rounds = generator.choices.weighted(&[(3, ""), (1, "p in 0..m, ")]);
            format!("for {rounds}j in {} {{ {place} = {value}; }}", generator.table_range(true))
        };
        let passes: Vec<String> = (0..=self.choices.below(3)).map(|_| self.spanned(pass)).collect();
        format!("let mut w: [E; LONG] = {first};\nlet mut s = k;\n{}\nr[i] = w[m] + s;", passes.join("\n"))
    }

    fn row_with_search(&mut self) -> String {
        let end = self.choices.weighted(&[(4, "SIDE"), (1, "n")]);
        let result = self.choices.pick(&["low as E", "x[1, low]"]);
        format!(
            "let (mut low, mut high) = (0, {end});\nwhile low < high {{ let middle = (low + high) / 2; \
             if x[0, middle] < x[1, i] {{ low = middle + 1; }} else {{ high = middle; }} }}\nr[i] = {result};"
        )
    }

    fn total_of_row(&mut self) -> String {
        let key = self.choices.pick(&["x[i, j]", "abs(x[i, j])", "abs(x[i, j] - x[j, i])"]);
        let order = self.choices.pick(&[">", "<", ">=", "<="]);
        let contest = format!("let key = {key}; if key {order} most {{ most = key; }}");
        let terms =
            ["abs(b[i, j] as i32 - b[i + 1, j + 2] as i32)", "(x[i, j] < k) as i32", "b[i, j] as i32"];
        let total = format!("count += {};", self.choices.pick(&terms));
        let body = self.choices.pick(&[total.clone(), contest.clone(), total + &contest]);
        let columns = if self.choices.percent(25) { "0..16" } else { self.table_range(true) };
        format!("for j in {columns} {{ {body} }}")
    }
}
