//! An explanation as text: source lines with notes under them, and a summary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use nc_dialects::{Fate, Remark, Span, Target, Verdict, counted};

use super::wording;
use super::{Explanation, Shuffles};
use crate::excerpts::{Line, Text, printable};

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = Text::new(&self.sources);
        let mut notes: BTreeMap<Line, Vec<String>> = BTreeMap::new();
        for verdict in &self.loops {
            notes.entry(text.line(verdict.span)).or_default().extend(loop_notes(verdict, &text));
        }
        let mut seen = BTreeSet::new();
        for remark in &self.rewrites {
            let (line, note) = (text.line(remark.span), value_note(remark, &text));
            if seen.insert((line, note.clone())) {
                notes.entry(line).or_default().push(note);
            }
        }
        let sizes = self
            .tuned_for
            .iter()
            .flatten()
            .map(|(name, [least, most])| format!(", {name} in {least}..={most}"));
        let tuned = if self.tuned_for.is_some() { ", as tuned" } else { "" };
        writeln!(
            out,
            "kernel {} on {}{tuned}{}",
            printable(&self.kernel),
            self.target.name,
            sizes.collect::<String>()
        )?;
        machine(&self.target, out)?;
        let width = notes.keys().map(|(_, line)| (line + 1).to_string().len()).max().unwrap_or(0);
        let mut file = None;
        for (&line, notes) in &notes {
            writeln!(out)?;
            if file.replace(line.0) != Some(line.0) {
                writeln!(out, "{}", text.name(line.0))?;
            }
            writeln!(out, "  {:>width$} | {}", line.1 + 1, text.whole_line(line))?;
            notes.iter().try_for_each(|note| writeln!(out, "  {:width$} |   {}", "", printable(note)))?;
        }
        writeln!(out, "\n{}\n{}", self.value_summary(&text), self.loop_summary())?;
        if let Shuffles { before: before @ 1.., after } | Shuffles { before, after: after @ 1.. } =
            self.shuffles
        {
            match self.optimises_permutes {
                true => writeln!(out, "Shuffles: {before} before they are optimised, {after} after.")?,
                false => writeln!(out, "Shuffles: {before}, which are not optimised.")?,
            }
        }
        for refusal in &self.refusals {
            let place =
                refusal.labels.first().map(|&(span, _)| text.place(text.line(span))).unwrap_or_default();
            writeln!(out, "`nc compile` refuses {place}: {}.", printable(&refusal.message))?;
        }
        Ok(())
    }
}

impl Explanation {
    fn value_summary(&self, text: &Text) -> String {
        let lines: BTreeSet<Line> = self.rewrites.iter().map(|remark| text.line(remark.span)).collect();
        let flushing = if self.flushes { " Subnormals are flushed to zero." } else { "" };
        match lines.len() {
            0 if self.flushes => format!("No rewrite changed a value.{flushing}"),
            0 => "No rewrite changed a value: every result is that of the source as written.".into(),
            count => format!("Rewrites may change values on {}.{flushing}", counted(count, "line", "lines")),
        }
    }

    fn loop_summary(&self) -> String {
        let mut counts: Vec<(&str, usize)> = Vec::new();
        let verdicts = self.loops.iter().filter(|verdict| !verdict.is_spare && is_loop(verdict));
        let mut words: Vec<(Span, &str)> =
            verdicts.map(|verdict| (verdict.span, wording::fate(&verdict.fate))).collect();
        words.dedup();
        for (_, word) in words {
            match counts.iter_mut().find(|(known, _)| *known == word) {
                Some((_, count)) => *count += 1,
                None => counts.push((word, 1)),
            }
        }
        let counts: Vec<String> = counts.iter().map(|(word, count)| format!("{count} {word}")).collect();
        if counts.is_empty() {
            "There are no loops.".into()
        } else {
            format!("Loops: {}.", counts.join(", "))
        }
    }
}

fn machine(target: &Target, out: &mut fmt::Formatter) -> fmt::Result {
    let Target { vector_registers, vector_bytes, general_registers, chip, .. } = target;
    let [first, second, third] = [chip.first_cache, chip.second_cache, chip.third_cache].map(|bytes| {
        if bytes % (1 << 20) == 0 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
    });
    let masks = if target.mask_registers { ", and masks" } else { "" };
    writeln!(out, "  instructions: {}", target.instruction_sets.join(" "))?;
    writeln!(
        out,
        "  registers:    {vector_registers} of {vector_bytes} bytes, {general_registers} general{masks}"
    )?;
    writeln!(out, "  caches:       {first} and {second} for each core, {third} shared")?;
    writeln!(out, "  cores:        {}", chip.cores)
}

fn is_loop(verdict: &Verdict) -> bool {
    !matches!(verdict.fate, Fate::Packed { is_loop: false, .. })
}

fn value_note(remark: &Remark, text: &Text) -> String {
    let excerpt = text.excerpt(remark.span, text.line(remark.span));
    format!("value: {excerpt}: {}, as `{}` allows", remark.rewrite, wording::permission(remark))
}

fn loop_notes(verdict: &Verdict, text: &Text) -> Vec<String> {
    let line = text.line(verdict.span);
    let subject = match verdict.is_spare {
        true => "its spare copy, for calls that the main one cannot take: ".into(),
        false if text.is_whole_loop(verdict.span) => String::new(),
        false => format!("{}: ", text.excerpt(verdict.span, line)),
    };
    let located = |span: Span, note: String| match span == verdict.span {
        true => note,
        false => format!("{}: {note}", text.excerpt(span, line)),
    };
    let details = match &verdict.fate {
        Fate::Vectorised(vectorised) => {
            let details =
                vectorised.details.iter().map(|(span, detail)| located(*span, wording::detail(detail)));
            wording::tail(vectorised.tail).map(String::from).into_iter().chain(details).collect()
        }
        Fate::Rescheduled(_) | Fate::InLanes { .. } | Fate::Flattened(_) => Vec::new(),
        Fate::Fused(leader) => vec![format!("see {}", text.excerpt(*leader, line))],
        Fate::Scalar(obstacle) if obstacle.span != verdict.span => {
            vec![format!("see {}", text.excerpt(obstacle.span, line))]
        }
        Fate::Scalar(_)
        | Fate::Packed { .. }
        | Fate::Outer
        | Fate::Threaded { .. }
        | Fate::OneThread
        | Fate::Tiled(_)
        | Fate::Unrolled(_)
        | Fate::Removed => Vec::new(),
    };
    let label = if is_loop(verdict) { "loop" } else { "pack" };
    let headline = format!("{label}:  {subject}{}", wording::headline(&verdict.fate));
    std::iter::once(headline).chain(details.into_iter().map(|note| format!("       - {note}"))).collect()
}
