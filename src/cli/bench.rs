//! `nc bench`

use std::path::PathBuf;
use std::time::Duration;

use crate::{Build, Options, Program, Result, Target};
use clap::Args;

use super::Report;
use super::options::{
    PrecisionOptions, ReportOptions, SourceOptions, TargetOption, input, kernel_and_rest, target,
};

#[derive(Args)]
#[command(override_usage = "nc bench [OPTIONS] <FILE> [KERNEL] [NAME=VALUE]...")]
pub struct Bench {
    /// The source file
    file: PathBuf,
    /// The kernel, if the file has several, and its sizes and inputs: n=1000 m=n=100:1000:100 a=0.5 x=-1..1 y=data.npy
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Compare these floating-point models, such as consistent,fast
    #[arg(long, value_name = "MODELS", value_delimiter = ',', conflicts_with = "fp_model")]
    models: Vec<String>,
    /// Compare these targets, such as sse4,avx2
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', value_parser = target, conflicts_with = "target")]
    targets: Vec<Target>,
    /// How long to time each build at each size
    #[arg(long, value_name = "TIME", default_value = "300ms", value_parser = super::options::duration)]
    time: Duration,
    #[command(flatten)]
    pub forms: ReportOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Bench {
    pub fn report(&self) -> Result<Report> {
        let (kernel, assignments) = kernel_and_rest(&self.arguments);
        let inputs = assignments.iter().map(|text| input(text)).collect::<Result<Vec<_>>>()?;
        let (options, mut builds) = (self.source.options()?, Vec::new());
        let models =
            self.models.iter().map(|word| crate::fp_model([&word[..]]).map_err(crate::Error::in_options));
        let models =
            if self.models.is_empty() { vec![options.fp_model] } else { models.collect::<Result<_>>()? };
        let targets =
            if self.targets.is_empty() { std::slice::from_ref(&self.on.target) } else { &self.targets };
        for (fp_model, target) in
            models.into_iter().flat_map(|model| targets.iter().map(move |target| (model, target)))
        {
            let mut program = self.source.read_with(&self.file, &Options { fp_model, ..options.clone() })?;
            program.keep_only(kernel)?;
            self.precision.tune(&mut program, target)?;
            let (label, mut tuned) = (format!("{fp_model} {}", target.name), program.clone());
            tuned.use_schedules(target).iter().for_each(super::aside);
            let build = |label: String, program: Program| Build { label, program, target: target.clone() };
            builds.push(build(label.clone(), program));
            builds.extend(tuned.has_schedules().then(|| build(label + " tuned", tuned)));
        }
        let benchmark = crate::bench(&builds, &inputs, self.time)?;
        Ok(Report {
            text: benchmark.to_string(),
            json: benchmark.json(),
            html: benchmark.html(),
            sources: builds[0].program.source_paths(),
        })
    }
}
