//! `nc run`

use std::path::{Path, PathBuf};

use crate::{Array, Call, CheckReport, Error, FileMode, Library, Mode, Outputs, Result, Signature, pipeline};
use clap::Args;

use super::options::{
    CheckOptions, PassOptions, PrecisionOptions, ScheduleOption, SourceOptions, assignment, input,
    kernel_and_rest,
};

#[derive(Args)]
#[command(override_usage = "nc run [OPTIONS] <FILE> [KERNEL] [NAME=VALUE]...")]
pub struct Run {
    /// The source file
    file: PathBuf,
    /// The kernel, if the file has several, and its arguments: a=2 x=data.npy t=log.csv:time y=1,2,3 w=[[1,2],[3,4]] z=1+2i
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Save an output as a .npy file, or as .csv, instead of printing it
    #[arg(long, value_name = "NAME=PATH", value_parser = assignment)]
    save: Vec<(String, String)>,
    /// Run the program as written, in the interpreter that defines its meaning
    #[arg(long)]
    interpret: bool,
    /// Print the outputs, and what floating-point checks have found, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checks: CheckOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    schedules: ScheduleOption,
    #[command(flatten)]
    passes: PassOptions,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let (kernel, assignments) = kernel_and_rest(&self.arguments);
        let inputs = assignments.iter().map(|text| input(text)).collect::<Result<Vec<_>>>()?;

        let mut program = self.source.read(&self.file)?;
        let signature = program.keep_only(kernel)?;
        self.precision.tune(&mut program, &self.passes.on.target)?;
        self.save.iter().try_for_each(|(name, _)| expect_output(&signature, name))?;
        self.checks.add(&mut program, false, &self.passes.on.target)?;
        let mut call = Call::bind(&signature, &inputs)?;
        let (outcome, log) = if self.interpret {
            program.interpret_and_log(&signature.name, call.arguments())?
        } else {
            self.schedules.apply(&mut program, &self.passes.on.target);
            self.passes.run(&mut program, pipeline::PASSES)?;
            Library::new(&program, &self.passes.on.target)?.call_and_log(&mut call)?
        };
        let mut report = CheckReport::default();
        log.iter().try_for_each(|log| report.add(log.as_bytes())).map_err(Error::internal)?;
        program.broken_range(&outcome).iter().for_each(|warning| super::aside(format!("warning: {warning}")));
        if log.is_some() && !self.json {
            super::aside(report.to_string().trim_end());
        }
        let printed = call
            .outputs(outcome)
            .and_then(|arrays| save(arrays, &self.save, Outputs::new(program.source_paths())));
        if self.json {
            let mut json = if log.is_some() { report.json() } else { serde_json::json!({}) };
            json["outputs"] =
                printed.iter().flatten().map(|(name, array)| (name.clone(), array.json())).collect();
            super::print(|out| writeln!(out, "{json}"))?;
            return printed.map(drop);
        }
        let printed = printed?;
        super::print(|out| {
            printed
                .iter()
                .try_for_each(|(name, array)| writeln!(out, "{name} = {}", array.display(name.len() + 3)))
        })
    }
}

fn expect_output(signature: &Signature, name: &str) -> Result<()> {
    let outputs = signature.parameters.iter().filter(|parameter| parameter.mode != Mode::In);
    let names: Vec<&str> = outputs.map(|parameter| &parameter.name[..]).collect();
    if names.contains(&name) {
        return Ok(());
    }
    Err(Error::usage(format!("`{}` has no output `{name}` to save", signature.name))
        .note(format!("its outputs: {}", crate::quoted_list(names))))
}

/// Saves the outputs that have a path, and gives the others.
fn save(
    mut arrays: Vec<(String, Array)>,
    paths: &[(String, String)],
    mut files: Outputs,
) -> Result<Vec<(String, Array)>> {
    for (name, array) in &arrays {
        let mut paths = paths.iter().filter(|(saved, _)| saved == name);
        paths.try_for_each(|(_, path)| {
            files.add(Path::new(path), FileMode::Data, |file| {
                if path.ends_with(".csv") { array.write_csv(file) } else { array.write_npy(file) }
            })
        })?;
    }
    files.commit()?;
    arrays.retain(|(name, _)| paths.iter().all(|(saved, _)| saved != name));
    Ok(arrays)
}
