//! What a program is shown as: IR text, assembly, a header and explanations.

use std::borrow::Cow;
use std::iter::once;

use nc_dialects::{Function, Module, Target};

use super::Program;
use crate::analyse::{Analysis, annotated};
use crate::explain::{Explanation, explain};
use crate::{Result, header, with_large_stack};

impl Program {
    /// The IR as text. A kernel's versions for higher levels follow, with names such as `saxpy_avx2`.
    pub fn text(&self) -> String {
        self.text_with(|_, kernel| kernel.to_string())
    }

    fn text_with(&self, print: impl Fn(usize, &Function) -> String + Sync) -> String {
        let renamed = self.higher_levels.iter().map(|(level, module)| {
            let mut module = module.clone();
            module.kernels.iter_mut().for_each(|kernel| kernel.signature.name += &format!("_{level}"));
            Cow::Owned(module)
        });
        let kernels = |module: Cow<Module>| {
            module
                .kernels
                .iter()
                .enumerate()
                .map(|(position, kernel)| print(position, kernel))
                .collect::<Vec<_>>()
        };
        with_large_stack(|| {
            once(Cow::Borrowed(&self.module)).chain(renamed).flat_map(kernels).collect::<Vec<_>>().join("\n")
        })
    }

    /// The machine code as assembly text, once the program has been through every pass.
    pub fn assembly(&self) -> Result<String> {
        nc_backend::assembly(&self.versions()).map_err(|errors| self.error(errors))
    }

    /// The C and C++ header for these kernels.
    pub fn header(&self, target: &Target) -> Result<String> {
        self.check_symbols()?;
        Ok(header::header(&self.module.kernels, target.name, self.log_function().map(|log| log.name)))
    }

    /// As [`Program::text`] for the numeric dialect, with comments from what [`Program::analyse`] gave before the passes.
    pub fn annotated_text(&self, analyses: &[Analysis]) -> String {
        self.text_with(|position, kernel| match analyses[position].report.inputs.is_empty() {
            true => kernel.to_string(),
            false => annotated(kernel, &analyses[position].report),
        })
    }

    /// What compiling would do to each kernel, on each level of the target. No pass may have run yet.
    pub fn explain(&self, target: &Target) -> Result<Vec<Explanation>> {
        self.explain_with(target, true)
    }

    /// As [`Program::explain`], with the optimisation of permutes on or off.
    pub fn explain_with(&self, target: &Target, optimises_permutes: bool) -> Result<Vec<Explanation>> {
        let (kernels, levels) = (self.kernels()?, nc_backend::levels(target));
        let mut cases = Vec::new();
        for (position, kernel) in kernels.iter().enumerate() {
            for (number, level) in levels.iter().enumerate() {
                let higher = number.checked_sub(1).and_then(|number| self.higher_levels.get(number));
                let mut kernel = higher.map_or(kernel, |(_, module)| &module.kernels[position]).clone();
                let versions = std::mem::take(&mut kernel.versions)
                    .into_iter()
                    .map(|version| (version.kernel, Some(version.sizes)));
                cases.extend(
                    once((kernel, None)).chain(versions).map(|(kernel, sizes)| (kernel, sizes, level)),
                );
            }
        }
        let explain = |(kernel, sizes, level): (Function, Option<Vec<_>>, _)| {
            let explanation = explain(&kernel, level, &self.sources, optimises_permutes)
                .map_err(|errors| self.error(errors))?;
            let named =
                |(position, range): (usize, _)| (kernel.signature.parameters[position].name.clone(), range);
            Ok(Explanation {
                tuned_for: sizes.map(|sizes| sizes.into_iter().map(named).collect()),
                ..explanation
            })
        };
        with_large_stack(|| cases.into_iter().map(explain).collect())
    }
}
