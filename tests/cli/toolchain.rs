//! Builds and runs C programs for any target, on any host.

use nc_testing::Processor;

use crate::sandbox::Sandbox;

pub struct Toolchain<'s> {
    sandbox: &'s Sandbox,
    processor: Processor,
}

impl<'s> Toolchain<'s> {
    /// The tools for a target. If they are missing or nothing can run its code, says that it is skipped.
    pub fn of(sandbox: &'s Sandbox, target: &str) -> Option<Toolchain<'s>> {
        let processor = Processor::for_target(&nc::target(target).unwrap())?;
        let has = |name: &str| sandbox.has(&[&processor.tool(name)]);
        ["gcc", "objdump", "readelf", "addr2line"]
            .into_iter()
            .all(has)
            .then_some(Toolchain { sandbox, processor })
    }

    /// Runs a line of shell that starts with one of those tools, which must not even warn.
    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        let finished = self.sandbox.shell(&self.processor.tool(line));
        assert_eq!(finished.stderr, "", "{line}");
        finished.succeeds()
    }

    /// Builds `program`, which may use the libraries beside it, and gives what it prints.
    #[track_caller]
    pub fn build_and_run(&self, arguments: &str) -> String {
        self.tool(&format!("gcc {arguments} -L. '-Wl,-rpath,$ORIGIN' -o program"));
        let output = self.processor.command(&self.sandbox.path("program")).output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}
