//! One kernel as a loaded shared object, with the IR that it went through.

use nc::{Program, pipeline};
use nc_dialects::Target;
use nc_testing::{Loaded, Stages};

pub struct Compiled {
    pub stages: Stages,
    pub loaded: Loaded,
}

impl Compiled {
    /// Compiles a program that has one kernel.
    pub fn new(mut program: Program, target: &Target) -> Result<Compiled, String> {
        let mut stages = Stages::new(&program.module.kernels[0]);
        let passes = program.run_observed(pipeline::PASSES, target, |pass, module, _| {
            stages.record(pass.name, &module.kernels[0])
        });
        passes.map_err(|error| error.render(false))?;
        let library = nc::Library::new(&program, target).map_err(|error| error.render(false))?;
        Ok(Compiled { stages, loaded: Loaded::new(&library.image, target).expect("the target can run here") })
    }
}
