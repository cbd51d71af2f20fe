//! One kernel as a loaded shared object, with the IR that it went through.

use nc::{Program, pipeline};
use nc_dialects::{Dialect, Function, Target};
use nc_testing::Loaded;

pub struct Compiled {
    /// Each function that the interpreter can run, after the pass that made it.
    pub stages: Vec<(&'static str, Function)>,
    pub loaded: Loaded,
}

impl Compiled {
    /// Compiles a program that has one kernel.
    pub fn new(mut program: Program, target: &Target) -> Result<Compiled, String> {
        let mut stages = vec![("the front end", program.module.kernels[0].clone())];
        let passes = program.run_observed(pipeline::PASSES, target, |pass, module, _| {
            let interpretable = module.kernels.iter().filter(|kernel| kernel.dialect != Dialect::Machine);
            stages.extend(interpretable.map(|kernel| (pass.name, kernel.clone())));
        });
        passes.map_err(|error| error.render(false))?;
        let library = nc::Library::new(&program, target).map_err(|error| error.render(false))?;
        Ok(Compiled { stages, loaded: Loaded::new(&library.image, target).expect("the target can run here") })
    }
}
