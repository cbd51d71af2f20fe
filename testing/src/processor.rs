//! The processors on which tests can run code, and the tools for each.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use nc_backend::Registers;
use nc_dialects::Target;

use crate::child::build_server;
use crate::tools::{has_tool, is_set, lacking, skip};

/// All but the host are emulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Processor {
    Host,
    /// The base of x86-64.
    Qemu64,
    /// x86-64-v2.
    Nehalem,
    /// x86-64-v3.
    Haswell,
    /// Armv8.0-A, with no later extension.
    CortexA53,
}

impl Processor {
    /// Where code for a target runs. If nowhere, this says that it is skipped, as [`has_tool`] does.
    pub fn for_target(target: &Target) -> Option<Processor> {
        let emulated = match target.name {
            "sse2" => Some(Processor::Qemu64),
            "sse4" => Some(Processor::Nehalem),
            "avx2" | "x86-64" => Some(Processor::Haswell),
            "neon" => Some(Processor::CortexA53),
            _ => None,
        };
        let is_old = matches!(emulated, Some(Processor::Qemu64 | Processor::Nehalem));
        if nc_backend::host_can_run(target) && !(is_old && is_set("NC_EMULATE")) {
            return Some(Processor::Host);
        }
        if emulated.is_none() {
            skip(&format!("running {} code", target.name), "neither this processor nor QEMU can");
        }
        emulated.filter(|processor| processor.is_available())
    }

    /// Whether the emulator and the C compiler are there. If not, this says so, as [`has_tool`] does.
    pub fn is_available(self) -> bool {
        self == Processor::Host || self.server().is_some()
    }

    /// As Rust and QEMU spell it.
    pub fn architecture(self) -> &'static str {
        match self {
            Processor::Host => std::env::consts::ARCH,
            Processor::Qemu64 | Processor::Nehalem | Processor::Haswell => "x86_64",
            Processor::CortexA53 => "aarch64",
        }
    }

    /// The name of a GNU tool, such as `gcc`, that works on code for this processor.
    pub fn tool(self, name: &str) -> String {
        if self.is_foreign() { format!("{}-linux-gnu-{name}", self.architecture()) } else { name.into() }
    }

    /// A command that runs a program on this processor.
    pub fn command(self, program: &Path) -> Command {
        let model = match self {
            Processor::Host => return Command::new(program),
            Processor::Qemu64 => "qemu64",
            Processor::Nehalem => "Nehalem",
            // QEMU warns of each feature that it does not emulate.
            Processor::Haswell => "Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid",
            Processor::CortexA53 => "cortex-a53",
        };
        let mut command = Command::new(self.emulator());
        if self.is_foreign() {
            command.arg("-L").arg(self.system_root());
        }
        command.args(["-cpu", model]).arg(program);
        command
    }

    pub(crate) fn registers(self) -> Registers {
        match self {
            Processor::Host => Registers::of_host(),
            Processor::Qemu64 | Processor::Nehalem => Registers::Sse,
            Processor::Haswell => Registers::Avx { xinuse: false },
            Processor::CortexA53 => Registers::Neon,
        }
    }

    /// The program that makes calls under the emulator.
    pub(crate) fn server(self) -> Option<&'static Path> {
        static SERVERS: [OnceLock<Option<PathBuf>>; 2] = [const { OnceLock::new() }; 2];
        let build = || {
            let (compiler, purpose) = (self.tool("gcc"), format!("emulating {}", self.architecture()));
            let has_tools = has_tool(&self.emulator(), &purpose) && has_tool(&compiler, &purpose);
            let built = has_tools.then(|| build_server(&compiler))?;
            built.inspect_err(|problem| lacking(&purpose, &format!("`{compiler}` fails: {problem}"))).ok()
        };
        SERVERS[usize::from(self.is_foreign())].get_or_init(build).as_deref()
    }

    fn emulator(self) -> String {
        format!("qemu-{}", self.architecture())
    }

    fn is_foreign(self) -> bool {
        self.architecture() != std::env::consts::ARCH
    }

    /// The directory that holds the cross compiler's `lib/libc.so.6`.
    fn system_root(self) -> &'static Path {
        static ROOT: OnceLock<PathBuf> = OnceLock::new();
        ROOT.get_or_init(|| {
            let output = Command::new(self.tool("gcc")).arg("-print-file-name=libc.so.6").output().unwrap();
            let library = PathBuf::from(String::from_utf8(output.stdout).unwrap().trim());
            library.ancestors().nth(2).expect("the cross compiler has a C library").into()
        })
    }
}
