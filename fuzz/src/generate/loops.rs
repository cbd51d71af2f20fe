//! `for`, `while` and `loop`. Each ends, whatever its data.

use super::Generator;
use super::scopes::Scope;
use super::subscripts::Subscript;
use super::types::Extent;

impl Generator {
    pub fn counted_loop(&mut self) {
        let is_nest = self.counters().is_empty() && self.choices.percent(14);
        let bound = if is_nest && !self.choices.percent(40) { Extent::SHORT } else { self.any_extent() };
        let name = self.name("i");
        let mut scope = Scope {
            counter: Some(Subscript { text: name.clone(), bound }),
            is_loop: true,
            ..Scope::default()
        };
        let head = if self.choices.percent(7) {
            self.hand_counted(&name, bound, &mut scope)
        } else {
            format!("{}for {name} in {}", self.model(15), self.range(bound))
        };
        let body = self.block_with(scope, |generator| {
            if is_nest {
                generator.counted_loop();
            }
            if !is_nest || generator.choices.percent(30) {
                generator.statements(45);
            }
            None
        });
        // A loop that holds nothing but another has a short form.
        let lines: Vec<&str> = body.lines().map(|line| line.strip_prefix("    ").unwrap_or(line)).collect();
        if let ["{", first, inner @ .., "}", "}"] = &lines[..]
            && let Some(ranges) = first.strip_prefix("for ")
            && head.contains("for ")
            && inner.iter().all(|line| line.starts_with(' '))
        {
            return self.line(format!("{head}, {ranges}\n{}\n}}", inner.join("\n")));
        }
        self.line(format!("{head} {body}"));
    }

    /// Some of the values in `0..bound`.
    fn range(&mut self, bound: Extent) -> String {
        let outer = self.counters().pop();
        let mut range =
            match (self.choices.weighted(&[(30, 0), (4, 1), (2, 2), (2, 3), (1, 4), (10, 5), (6, 6)]), outer)
            {
                (1, _) => format!("{}..{bound}", self.choices.pick(&["1", "2", "5", "m"])),
                (2, _) => format!("0..{bound} - {}", self.choices.pick(&["1", "3", "m"])),
                (3, _) => format!("0..={bound} - 1"),
                (4, _) => {
                    format!("0..(({bound}) as {})", self.choices.pick(&["i32", "u32", "u8", "i16", "u64"]))
                }
                (5, Some(outer)) if outer.bound == bound => {
                    format!("0..{}{}", self.choices.pick(&["", "="]), outer.text)
                }
                (6, Some(outer)) => format!("{}..{bound}", outer.text),
                _ => format!("0..{bound}"),
            };
        if self.choices.percent(12) {
            range += " step ";
            range += self.choices.weighted(&[(6, "2"), (3, "3"), (2, "4"), (1, "7"), (2, "m + 1"), (1, "m")]);
        }
        if self.choices.percent(14) { format!("rev({range})") } else { range }
    }

    /// The head of a loop that keeps its own counter. The lines that step it open the body.
    fn hand_counted(&mut self, name: &str, bound: Extent, body: &mut Scope) -> String {
        let (next, step) = (self.name("next"), self.choices.pick(&[1, 1, 2]));
        let (start, test, sign) = if self.choices.percent(25) {
            (format!("{bound} - 1"), format!("{next} >= 0"), '-')
        } else {
            ("0".into(), format!("{next} < {bound}"), '+')
        };
        self.line(format!("let mut {next}: i64 = {start};"));
        let head = if self.choices.percent(25) {
            body.lines.push(format!("if !({test}) {{ break; }}"));
            "loop".into()
        } else {
            format!("while {test}")
        };
        body.lines.extend([format!("let {name} = {next};"), format!("{next} {sign}= {step};")]);
        head
    }

    /// A loop whose length depends on data.
    pub fn data_loop(&mut self) {
        let (ty, rounds) = (self.any_type(), self.name("rounds"));
        let value = self.bind(ty, &[], true);
        self.line(format!("let mut {rounds} = 0;"));
        let condition = self.condition();
        let scope = Scope { lines: vec![format!("{rounds} += 1;")], is_loop: true, ..Scope::default() };
        let body = self.block_with(scope, |generator| {
            let line = format!("{value} {}= {};", generator.operator(ty), generator.operand(ty, &[]));
            generator.line(line);
            if generator.choices.percent(30) {
                generator.statements(10);
            }
            None
        });
        self.line(format!("while {rounds} < 5 && {condition} {body}"));
    }
}
