//! `nc report`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use nc::{CheckReport, Error, Event, FileMode, Outputs, Result};

#[derive(Args)]
pub struct Report {
    /// The logs that checked libraries have written
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write the report as a page
    #[arg(long, value_name = "PATH")]
    html: Option<PathBuf>,
    /// The kinds whose origins and bad inputs make the exit status 1: those of --fp-check, flip, or none
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "all,flip")]
    fail_on: Vec<String>,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let words = || self.fail_on.iter().map(String::as_str);
        let flips = words().any(|word| word == Event::Flip.name()).then_some(Event::Flip);
        let kinds = nc::kinds(words().filter(|&word| word != "none" && word != Event::Flip.name()))?;
        let mut report = CheckReport::default();
        self.logs.iter().try_for_each(|log| report.add_file(log))?;
        if let Some(path) = &self.html {
            let mut files = Outputs::new(self.logs.clone());
            files.add(path, FileMode::Data, |file| file.write_all(report.html().as_bytes()))?;
            files.commit()?;
        }
        super::print(
            |out| if self.json { writeln!(out, "{}", report.json()) } else { write!(out, "{report}") },
        )?;
        match report.faults(kinds.iter().chain(flips).collect()) {
            0 => Ok(()),
            1 => Err(Error::input("the checks have found a floating-point event")),
            count => Err(Error::input(format!("the checks have found {count} floating-point events"))),
        }
    }
}
