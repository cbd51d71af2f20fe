//! Looks for forms of a kernel's formulas with less round-off, and proves a bound for the kernel with each in place.

use std::path::Path;

use nc_analysis::errors::Output;
use nc_dialects::{Function, Sources, Span};
use nc_improve::{Edit, Errors, Refusal, Search, Site, Text};

use super::Analysis;
use crate::{Options, Program, with_large_stack};

/// How many formulas of one kernel are searched, and how many of those for a promise that has failed.
const MOST_SITES: usize = 16;
const MOST_SITES_FOR_A_PROMISE: usize = 4;

/// How many forms of one formula are tried for such a promise.
const MOST_OFFERS: usize = 4;

/// What the search made of one formula.
#[derive(Clone, Debug)]
pub struct Improvement {
    /// The output that the formula goes into.
    pub output: String,
    pub span: Span,
    /// The errors of the formula as it is written.
    pub before: Result<Errors, Refusal>,
    pub better: Option<Form>,
}

#[derive(Clone, Debug)]
pub struct Form {
    pub text: Text,
    pub errors: Errors,
    /// What is proved of the output with this form.
    pub proved: Option<Output>,
}

impl Form {
    pub fn source(&self) -> &str {
        match &self.text {
            Text::Edit(Edit { text, .. }) | Text::Kernel(text) => text,
        }
    }

    /// The source, without the indent of the line that it is to go in.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let last = self.source().lines().last().unwrap_or_default();
        let indent = &last[..last.len() - last.trim_start().len()];
        self.source().lines().map(move |line| line.strip_prefix(indent).unwrap_or(line))
    }
}

/// Compiles the texts that a search proposes for one kernel.
struct Trials<'a> {
    program: &'a Program,
    analysis: &'a Analysis,
    last: Option<Program>,
}

impl Program {
    /// Searches each formula that goes into an output of one kernel. No pass may have run yet.
    pub fn improve(&self, analysis: &Analysis) -> Vec<Improvement> {
        let mut trials = Trials { program: self, analysis, last: None };
        with_large_stack(|| {
            let sites = nc_improve::sites(&analysis.kernel);
            sites.iter().take(MOST_SITES).map(|site| trials.improve(site)).collect()
        })
    }

    /// An edit of one formula with which the promise on an output is proved.
    pub(crate) fn offer(&self, analysis: &Analysis, output: &Output) -> Option<Edit> {
        let mut trials = Trials { program: self, analysis, last: None };
        with_large_stack(|| {
            let sites = nc_improve::sites(&analysis.kernel);
            let own = sites.iter().filter(|site| site.parameter == output.parameter);
            own.take(MOST_SITES_FOR_A_PROMISE).find_map(|site| trials.keep_promise(site))
        })
    }
}

impl Trials<'_> {
    fn improve(&mut self, site: &Site) -> Improvement {
        let Analysis { kernel, sources, .. } = self.analysis;
        let mut better = None;
        let before = Search::run(kernel, sources, site).map(|mut search| {
            let (before, after) = search.measure();
            better = after.filter(|after| after.is_clearly_below(&before)).and_then(|errors| {
                let text = search.text(0, &mut |text| self.lower(text))?;
                Some(Form { proved: self.proved(site, &text), text, errors })
            });
            before
        });
        let output = kernel.signature.parameters[site.parameter].name.clone();
        Improvement { output, span: site.span, before, better }
    }

    fn keep_promise(&mut self, site: &Site) -> Option<Edit> {
        let mut search = Search::run(&self.analysis.kernel, &self.analysis.sources, site).ok()?;
        (0..search.form_count().min(MOST_OFFERS)).find_map(|rank| {
            let text = search.text(rank, &mut |text| self.lower(text))?;
            let is_kept = self.proved(site, &text)?.is_within?;
            if let Text::Edit(edit) = text { is_kept.then_some(edit) } else { None }
        })
    }

    fn lower(&mut self, text: &Text) -> Option<(Function, Sources)> {
        let (sources, options) = (&self.analysis.sources, self.program.options()?);
        let file = &sources.files()[0].name;
        let program = match text {
            Text::Edit(_) if nc_frontend::is_fpcore(file) => return None,
            Text::Edit(edit) => {
                let mut program =
                    Program::from_source(Path::new(file), &edit.apply(sources), options).ok()?;
                program
                    .keep_only(Some(self.program.without_prefix(&self.analysis.kernel.signature.name)))
                    .ok()?;
                program
            }
            Text::Kernel(text) => {
                let options = Options { defines: Vec::new(), ..options.clone() };
                Program::from_source(Path::new("improved.nc"), text, &options).ok()?
            }
        };
        let lowered = (program.traced().ok()?.kernels.pop()?, program.sources().clone());
        self.last = Some(program);
        Some(lowered)
    }

    /// For the text that was lowered last.
    fn proved(&self, site: &Site, text: &Text) -> Option<Output> {
        let analysis = self.last.as_ref()?.analyse(&self.analysis.target).ok()?.pop()?;
        let is_own = |output: &Output| matches!(text, Text::Kernel(_)) || output.parameter == site.parameter;
        analysis.report.outputs.into_iter().find(is_own)
    }
}
