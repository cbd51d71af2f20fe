//! `nc report`

use std::path::PathBuf;

use crate::{CheckReport, Error, Event, Result};
use clap::Args;

use super::options::ReportOptions;

#[derive(Args)]
pub struct Report {
    /// The logs that checked libraries have written
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    pub forms: ReportOptions,
    /// The kinds whose origins and bad inputs make the exit status 1: those of --fp-check, flip, or none
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "all,flip")]
    fail_on: Vec<String>,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let words = || self.fail_on.iter().map(String::as_str);
        let flips = words().any(|word| word == Event::Flip.name()).then_some(Event::Flip);
        let kinds = crate::kinds(words().filter(|&word| word != "none" && word != Event::Flip.name()))?;
        let mut report = CheckReport::default();
        self.logs.iter().try_for_each(|log| report.add_file(log))?;
        self.forms.deliver(super::Report {
            text: report.to_string(),
            json: report.json(),
            html: report.html(),
            sources: self.logs,
        })?;
        match report.faults(kinds.iter().chain(flips).collect()) {
            0 => Ok(()),
            1 => Err(Error::input("the checks have found a floating-point event")),
            count => Err(Error::input(format!("the checks have found {count} floating-point events"))),
        }
    }
}
