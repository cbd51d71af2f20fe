//! The words of a report on floating-point checks, and its form for a terminal.

use std::collections::BTreeMap;
use std::fmt;

use nc_checks::log::{Position, Role};
use nc_dialects::Event;

use super::merge::{CheckReport, Finding, narrowest};
use crate::excerpts::{columns, printable};

impl fmt::Display for CheckReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for finding in self.events() {
            let [before, own, after] = finding.tally.place.source.each_ref().map(|text| printable(text));
            writeln!(out, "{}: {}", place(&finding.tally.place.at), finding.headline())?;
            let (indent, marks) =
                (" ".repeat(before.chars().count()), "^".repeat(own.chars().count().max(1)));
            writeln!(out, "    {before}{own}{after}\n    {indent}{marks}")?;
            finding.details().iter().try_for_each(|detail| writeln!(out, "    {detail}"))?;
            writeln!(out)?;
        }
        for (title, rows) in self.tables() {
            writeln!(out, "{title}\n{}", columns(&rows))?;
        }
        writeln!(out, "{}", self.summary())
    }
}

impl CheckReport {
    pub(super) fn summary(&self) -> String {
        let mut totals: BTreeMap<String, u64> = BTreeMap::new();
        for finding in self.events() {
            let total = totals.entry(finding.name()).or_default();
            *total = total.saturating_add(finding.tally.count);
        }
        let list: Vec<String> = totals.iter().map(|(name, count)| format!("{count} {name}")).collect();
        let logs = if self.logs > 1 { format!(" in {} logs", self.logs) } else { String::new() };
        match list.is_empty() {
            true => format!("No floating-point events{logs}."),
            false => format!("Floating-point events{logs}: {}.", list.join(", ")),
        }
    }

    /// Those that have any rows, each with its title.
    pub(super) fn tables(&self) -> Vec<(&'static str, Vec<Vec<String>>)> {
        let head = |names: &[&str]| vec![names.iter().map(|&name| name.into()).collect::<Vec<String>>()];
        let line = |(file, line): (&str, usize)| format!("{file}:{line}");
        let mut passed: BTreeMap<((&str, usize), &str), u64> = BTreeMap::new();
        for finding in self.propagation() {
            let count = passed.entry((finding.line(), &finding.tally.kind)).or_default();
            *count = count.saturating_add(finding.tally.count);
        }
        let mut propagation = head(&["line", "kind", "count"]);
        propagation.extend(
            passed.into_iter().map(|((at, kind), count)| vec![line(at), kind.into(), count.to_string()]),
        );
        let mut errors = head(&["line", "relative error", "of", "at"]);
        errors.extend(self.errors().into_iter().map(|worst| {
            vec![
                line(worst.line()),
                format!("{:.2e}", worst.relative_error()),
                worst.tally.place.source[1].clone(),
                worst.occurrence(),
            ]
        }));
        let mut exponents = head(&["line", "lowest", "highest", "in the range of", "source"]);
        exponents.extend(self.histograms.iter().map(|((file, number), (text, counts))| {
            let [lowest, highest] =
                [counts.keys().next(), counts.keys().last()].map(|end| format!("2^{}", end.unwrap_or(&0)));
            vec![line((file, *number)), lowest, highest, narrowest(counts).name().into(), text.clone()]
        }));
        let all = [
            ("Passed on", propagation),
            ("Worst errors against the shadow", errors),
            ("Exponents of results", exponents),
        ];
        all.into_iter().filter(|(_, rows)| rows.len() > 1).collect()
    }
}

impl Finding {
    fn name(&self) -> String {
        let kind = printable(&self.tally.kind);
        match self.tally.role {
            Role::Input => format!("{kind} input"),
            Role::Benign => format!("benign {kind}"),
            Role::Origin | Role::Propagation => kind,
        }
    }

    pub(super) fn headline(&self) -> String {
        let times = if self.tally.count == 1 { "once".into() } else { format!("{} times", self.tally.count) };
        let meaning = if self.is(Event::Flip) { "; its shadow came out the other way" } else { "" };
        format!("{}, {times}{meaning}", self.name())
    }

    pub(super) fn details(&self) -> Vec<String> {
        let thread =
            if self.tally.thread == 0 { String::new() } else { format!(", on thread {}", self.tally.thread) };
        let calls = self.tally.place.calls.iter().rev().map(|call| format!("called at {}", place(call)));
        [format!("first: {}{thread}", self.occurrence())].into_iter().chain(calls).collect()
    }

    /// The numbers, and the indices.
    fn occurrence(&self) -> String {
        let (place, result) = (&self.tally.place, self.result());
        let work = match (&place.operation[..], &self.operands()[..]) {
            (_, []) => result,
            (total @ ("sum" | "prod"), [largest, ..]) => {
                format!("a {total} of terms up to {largest} in size is {result}")
            }
            ("as", [operand]) => format!("{operand} as {} is {result}", place.result_type),
            (symbol, [left, right]) if !symbol.starts_with(char::is_alphabetic) => {
                format!("{left} {symbol} {right} is {result}")
            }
            (symbol, parts) if !symbol.starts_with(char::is_alphabetic) => {
                format!("a complex {symbol} of {} has the part {result}", parts.join(", "))
            }
            (function, operands) => format!("{function}({}) is {result}", operands.join(", ")),
        };
        let index = |(looped, index): (&nc_checks::log::Loop, &i64)| match &looped.name[..] {
            "" => format!(", element {index}"),
            "while" => format!(", round {index}"),
            name => format!(", {name} = {index}"),
        };
        printable(&(work + &place.loops.iter().zip(&self.tally.indices).map(index).collect::<String>()))
    }
}

pub(super) fn place(Position { file, line, column }: &Position) -> String {
    format!("{}:{line}:{column}", printable(file))
}
