//! Kernels that are all one nest over square arrays: products, recurrences and updates in any order of loops,
//! with triangular bounds, statements between the loops, and now and then a dependence that forbids a schedule.

use super::{Generator, KERNEL};

/// Every index lies below this, and every array is a little longer.
const SIDE: &str = "8 * m";

const HOMES: &[&[&str]] = &[&["i", "j"], &["j", "i"], &["j"], &["i"], &["q", "i", "j"]];

#[derive(Default)]
struct Nest {
    element: &'static str,
    /// Each array, with the indices by which it is written if it is.
    arrays: Vec<(String, usize, Option<&'static [&'static str]>)>,
    /// The loops that are open, outermost first.
    open: Vec<&'static str>,
    /// Loops of one name mostly have one range, so that they can join.
    ranges: Vec<(&'static str, String)>,
    statements: usize,
}

impl Generator {
    pub fn nest_kernel(&mut self) -> String {
        let model = self.model(95);
        let element =
            self.choices.weighted(&[(5, "f64"), (4, "f32"), (3, "i32"), (1, "i16"), (1, "u8"), (1, "c32")]);
        let mut nest = Nest { element, ..Nest::default() };
        let body = self.nest_statement(&mut nest);
        let declare = |(name, rank, home): &(String, usize, Option<_>)| {
            let extents = vec![format!("{SIDE} + 2"); *rank].join(", ");
            format!(", {name}: {}[{element}; {extents}]", if home.is_some() { "mut " } else { "" })
        };
        let arrays: String = nest.arrays.iter().map(declare).collect();
        format!("{model}kernel {KERNEL}(m: size, n: size, k: {element}{arrays}) {{\n{body}\n}}")
    }

    /// Writes an array, in whatever loops that needs beyond the open ones.
    fn nest_statement(&mut self, nest: &mut Nest) -> String {
        nest.statements += 1;
        let written: Vec<_> =
            nest.arrays.iter().filter_map(|(name, _, home)| Some((name.clone(), (*home)?))).collect();
        let (array, home) = if !written.is_empty() && self.choices.percent(70) {
            self.choices.pick(&written)
        } else {
            let homes = [
                (12, HOMES[0]),
                (3, HOMES[1]),
                (3, HOMES[2]),
                (2, HOMES[3]),
                (u32::from(nest.statements == 1), HOMES[4]),
            ];
            let (name, home) = (self.name("y"), self.choices.weighted(&homes));
            nest.arrays.push((name.clone(), home.len(), Some(home)));
            (name, home)
        };
        let place = format!("{array}[{}]", home.join(", "));
        let mut loops: Vec<&str> = home.iter().copied().filter(|index| !nest.open.contains(index)).collect();
        let has_depth = nest.open.len() + loops.len() < 3
            && !nest.open.contains(&"p")
            && self.choices.percent(if nest.statements == 1 { 90 } else { 30 });
        let is_update = !has_depth || self.choices.percent(40);
        loops.extend((has_depth && is_update).then_some("p"));
        let order =
            (1..=loops.len()).rev().map(|count| loops.remove(self.choices.below(count))).collect::<Vec<_>>();
        self.nest_loops(nest, &order, &mut |generator, nest| {
            if is_update { generator.update(nest, &place) } else { generator.accumulation(nest, &place) }
        })
    }

    fn nest_loops(
        &mut self,
        nest: &mut Nest,
        loops: &[&'static str],
        body: &mut dyn FnMut(&mut Generator, &mut Nest) -> String,
    ) -> String {
        let Some((&index, rest)) = loops.split_first() else {
            return self.spanned(|generator| body(generator, nest));
        };
        let range = self.nest_range(nest, index);
        nest.open.push(index);
        let inner = self.nest_loops(nest, rest, body);
        let [before, after] = [(); 2].map(|()| {
            self.spanned(|generator| {
                let has_one = nest.statements < 3 && generator.choices.percent(12);
                if has_one { generator.nest_statement(nest) + "\n" } else { String::new() }
            })
        });
        nest.open.pop();
        format!("for {index} in {range} {{\n{before}{inner}\n{after}}}")
    }

    fn nest_range(&mut self, nest: &mut Nest, index: &'static str) -> String {
        if !nest.open.is_empty() && self.choices.percent(18) {
            let outer = self.choices.pick(&nest.open);
            return self
                .choices
                .pick(&["0..#", "0..=#", "#..SIDE", "# + 1..SIDE", "0..SIDE - #"])
                .replace('#', outer)
                .replace("SIDE", SIDE);
        }
        if let Some((_, range)) =
            nest.ranges.iter().find(|(name, _)| *name == index).filter(|_| !self.choices.percent(10))
        {
            return range.clone();
        }
        let ranges =
            [(6, "0..SIDE"), (3, "0..7 * m"), (2, "1..5 * m"), (3, "0..min(n, SIDE)"), (1, "rev(0..SIDE)")];
        let range =
            if index == "q" { "0..m".into() } else { self.choices.weighted(&ranges).replace("SIDE", SIDE) };
        nest.ranges.push((index, range.clone()));
        range
    }

    fn update(&mut self, nest: &mut Nest, place: &str) -> String {
        let term = self.nest_term(nest);
        let orders = nest.element != "c32";
        match self.choices.weighted(&[(8, 0), (2, 1), (2, 2), (u32::from(orders), 3), (u32::from(orders), 4)])
        {
            0 => format!("{place} += {term};"),
            1 => format!("{place} = {term};"),
            2 => format!("{place} = {place} * k - ({term});"),
            3 => format!("{place} = min({place}, {term});"),
            _ => format!("if {} < k {{ {place} -= {term}; }}", self.nest_element(nest)),
        }
    }

    /// A value that an inner loop builds up, and its store.
    fn accumulation(&mut self, nest: &mut Nest, place: &str) -> String {
        let (total, first) = (self.name("s"), self.nest_element(nest));
        let form = self.choices.weighted(&[
            (8, 0),
            (4, 1),
            (2, 2),
            (u32::from(nest.element != "c32"), 3),
            (u32::from(nest.element != "c32"), 4),
        ]);
        let range = self.nest_range(nest, "p");
        nest.open.push("p");
        let term = self.nest_term(nest);
        let inner = match form {
            0 => format!("for p in {range} {{ {} }}", self.update(nest, &total)),
            1 if !range.starts_with("rev") => format!("{total} -= sum([for p in {range} {{ {term} }}]);"),
            1 | 2 => {
                let (output, outer) = (self.name("y"), nest.open[0]);
                nest.arrays.push((output.clone(), 2, Some(HOMES[0])));
                format!(
                    "for p in {range} {{ {total} = {total} * k + {term}; {output}[{outer}, p] = {total}; }}"
                )
            }
            3 => format!("for p in {range} {{ {total} += {term}; if {total} > k {{ break; }} }}"),
            _ => format!(
                "let mut left = n % 9; while left > 0 && {total} < k {{ {total} = {total} * {total} - {first}; left -= 1; }}"
            ),
        };
        nest.open.pop();
        format!("let mut {total} = {first};\n{inner}\n{place} = {total};")
    }

    fn nest_term(&mut self, nest: &mut Nest) -> String {
        let forms = [
            (8, "# * #"),
            (2, "#"),
            (2, "# + #"),
            (2, "k * # * #"),
            (2, "(# - #) * #"),
            (2, "# * # + # * #"),
        ];
        let mut parts = self.choices.weighted(&forms).split('#');
        let first = parts.next().unwrap_or_default().to_string();
        parts.fold(first, |text, part| text + &self.nest_element(nest) + part)
    }

    /// Mostly of an input, along the depth and one other loop.
    fn nest_element(&mut self, nest: &mut Nest) -> String {
        let is_output = self.choices.percent(12);
        let rank = self.choices.weighted(&[(5, 2), (1, 1)]);
        let fitting = nest
            .arrays
            .iter()
            .filter(|(_, own, home)| home.is_some() == is_output && (is_output || *own == rank));
        let fitting: Vec<_> = fitting.cloned().collect();
        let (array, rank, home) = if !fitting.is_empty() && (is_output || self.choices.percent(30)) {
            self.choices.pick(&fitting)
        } else {
            nest.arrays.push((self.name("x"), rank, None));
            nest.arrays[nest.arrays.len() - 1].clone()
        };
        let (deep, special) =
            (nest.open.contains(&"p") && !self.choices.percent(12), self.choices.below(rank));
        let others: Vec<&str> = nest
            .open
            .iter()
            .copied()
            .filter(|&index| index != "p")
            .chain((nest.open == ["p"]).then_some("p"))
            .collect();
        let subscript = |axis: usize| {
            let index = match home.map(|home| home[axis]).filter(|index| nest.open.contains(index)) {
                _ if axis == special && deep => "p",
                Some(index) if !self.choices.percent(15) => index,
                _ => self.choices.pick(&others),
            };
            format!("{index}{}", self.choices.weighted(&[(12, ""), (2, " + 1"), (1, " + 2")]))
        };
        format!("{array}[{}]", (0..rank).map(subscript).collect::<Vec<_>>().join(", "))
    }
}
