//! The C compiler for each architecture, and the way to run what it makes on this host.

use std::env::consts::ARCH;

use crate::sandbox::Sandbox;

pub struct Toolchain {
    /// What comes before `gcc` and the names of binutils.
    pub prefix: String,
    /// What comes before the name of a program to run it.
    pub launcher: String,
}

impl Toolchain {
    /// The tools for one of nc's targets, if they are installed and can run its code.
    pub fn of(sandbox: &Sandbox, target: &str) -> Option<Toolchain> {
        let architecture = if target == "neon" { "aarch64" } else { "x86_64" };
        if architecture == ARCH {
            let can_run = nc::host_can_run(&nc::target(target).unwrap());
            let native = Toolchain { prefix: String::new(), launcher: String::new() };
            return (can_run && sandbox.has(&["gcc", "readelf", "addr2line"])).then_some(native);
        }
        let (triple, emulator) = (format!("{architecture}-linux-gnu"), format!("qemu-{architecture}"));
        // The emulator has no AVX-512.
        (target != "avx512" && sandbox.has(&[&format!("{triple}-gcc"), &emulator])).then(|| Toolchain {
            prefix: format!("{triple}-"),
            launcher: format!("{emulator} -L /usr/{triple} "),
        })
    }

    /// Runs `gcc` or one of binutils, which must not even warn.
    #[track_caller]
    pub fn tool(&self, sandbox: &Sandbox, line: &str) -> String {
        let finished = sandbox.shell(&format!("{}{line}", self.prefix));
        assert_eq!(finished.stderr, "", "{line}");
        finished.succeeds()
    }

    /// Builds a program, which may use the libraries beside it, and gives what it prints.
    #[track_caller]
    pub fn build_and_run(&self, sandbox: &Sandbox, arguments: &str) -> String {
        let search = if arguments.contains("-static") { "" } else { "-L. '-Wl,-rpath,$ORIGIN'" };
        self.tool(sandbox, &format!("gcc {arguments} {search} -o program"));
        sandbox.shell(&format!("{}./program", self.launcher)).succeeds()
    }
}
