//! The way into a kernel, which makes sure that the processor can run it.
//!
//! An image has one writable word, its state. That is zero until the first call, and then has a bit for
//! each level that the processor can run. Threads that race to set it all store the same value. The code
//! here is SSE2, and comes before any prologue.

mod decide;
mod probe;
#[cfg(test)]
mod tests;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use nc_dialects::{Diagnostic, Function, Status};

use super::assemble::{Assembler, Writer};
use super::{Features, X86};
use crate::Symbol;
use probe::{load_state, probe};

/// The length of the test that starts a kernel of one level.
const GUARD_BYTES: usize = 14;

const BASELINE: X86 = X86 { features: Features::SSE2 };

/// One kernel, compiled for one level or for several, the lowest first.
pub(super) type Versions<'f> = [(X86, &'f Function)];

/// Splits functions into kernels. The versions of one stand together, and share its name.
pub(super) fn kernels<'a, 'f>(functions: &'a Versions<'f>) -> impl Iterator<Item = &'a Versions<'f>> {
    functions.chunk_by(|(_, one), (_, next)| one.signature.name == next.signature.name)
}

/// The symbol of one of a kernel's versions.
pub(super) fn version_name(versions: &Versions, function: &Function) -> String {
    let name = &function.signature.name;
    if versions.len() == 1 { name.clone() } else { format!("{name}.{}", function.layout.target) }
}

/// How far from its symbol a version's own code starts.
pub(super) fn guard_bytes(versions: &Versions) -> usize {
    if matches!(versions, [(isa, _)] if isa.features != Features::SSE2) { GUARD_BYTES } else { 0 }
}

pub(super) struct Dispatch {
    /// What each bit of the state stands for. The first is SSE2, so that a known state is never zero.
    levels: Vec<Features>,
    probe: DynamicLabel,
    /// The out-of-line half of each guard: the kernel's name, its label, and the way back.
    retries: Vec<(String, DynamicLabel, Choice)>,
}

/// Where to go if the processor has a level.
type Choice = (Features, DynamicLabel);

impl Dispatch {
    pub fn new(functions: &Versions, writer: &mut Writer) -> Dispatch {
        let mut levels: Vec<_> = functions.iter().map(|(isa, _)| isa.features).collect();
        levels.push(Features::SSE2);
        levels.sort_unstable();
        levels.dedup();
        Dispatch { levels, probe: writer.code.new_dynamic_label(), retries: Vec::new() }
    }

    /// Writes a kernel's versions, and its entry.
    pub fn kernel(&mut self, writer: &mut Writer, versions: &Versions) -> Result<(), Diagnostic> {
        let entry = if let &[(isa, function)] = versions {
            let workers = writer.workers(isa, function, &function.signature.name)?;
            let start = writer.align();
            if guard_bytes(versions) > 0 {
                self.guard(writer, isa.features, &function.signature.name);
            }
            debug_assert_eq!(writer.code.offset().0 - start, guard_bytes(versions));
            writer.function(isa, function, start, &workers)?
        } else {
            self.several(writer, versions)?
        };
        writer.image.kernels.push(entry);
        Ok(())
    }

    fn guard(&mut self, writer: &mut Writer, level: Features, name: &str) {
        let [retry, body] = [(); 2].map(|()| writer.code.new_dynamic_label());
        load_state(writer);
        dynasm!(writer.code ; .arch x64 ; test al, self.bit(level) ; jz =>retry ; =>body);
        self.retries.push((format!("{name}.first_call"), retry, (level, body)));
    }

    fn several(&self, writer: &mut Writer, versions: &Versions) -> Result<Symbol, Diagnostic> {
        let start = writer.align();
        let choices: Vec<Choice> =
            versions.iter().map(|(isa, _)| (isa.features, writer.code.new_dynamic_label())).collect();
        load_state(writer);
        self.choose(&mut writer.code, &choices);
        self.probe_and_choose(&mut writer.code, &choices);
        let (name, span) = (versions[0].1.signature.name.clone(), versions[0].1.span);
        let entry = Symbol { span, ..stub(writer, name, start) };
        for (&(isa, function), (_, label)) in versions.iter().zip(choices) {
            let name = version_name(versions, function);
            let workers = writer.workers(isa, function, &name)?;
            let start = writer.align();
            writer.code.dynamic_label(label);
            let symbol = writer.function(isa, function, start, &workers)?;
            writer.image.locals.push(Symbol { name, ..symbol });
        }
        Ok(entry)
    }

    /// Jumps to the best choice that the state in `eax` allows, if there is one.
    fn choose(&self, code: &mut Assembler, choices: &[Choice]) {
        for &(level, label) in choices.iter().rev() {
            dynasm!(code ; .arch x64 ; test al, self.bit(level) ; jnz =>label);
        }
    }

    fn probe_and_choose(&self, code: &mut Assembler, choices: &[Choice]) {
        dynasm!(code ; .arch x64 ; call =>self.probe);
        self.choose(code, choices);
        dynasm!(code ; .arch x64 ; mov eax, Status::CPU.0 ; ret);
    }

    fn bit(&self, level: Features) -> i8 {
        1 << self.levels.partition_point(|&lower| lower < level)
    }

    /// Writes what only a first call runs.
    pub fn finish(self, writer: &mut Writer) -> Result<(), Diagnostic> {
        if self.levels == [Features::SSE2] {
            return Ok(());
        }
        writer.image.state_bytes = writer.image.state_bytes.max(size_of::<u32>());
        for (name, retry, choice) in &self.retries {
            let start = writer.code.offset().0;
            writer.code.dynamic_label(*retry);
            self.probe_and_choose(&mut writer.code, &[*choice]);
            let symbol = stub(writer, name.clone(), start);
            writer.image.locals.push(symbol);
        }
        let decide = writer.code.new_dynamic_label();
        writer.code.dynamic_label(self.probe);
        let symbol = probe(writer, decide);
        writer.image.locals.push(symbol);

        let start = writer.code.offset().0;
        writer.code.dynamic_label(decide);
        let symbol = writer.function(BASELINE, &compiled(&decide::decision(&self.levels))?, start, &[])?;
        writer.image.locals.push(symbol);
        Ok(())
    }
}

fn compiled(function: &Function) -> Result<Function, Diagnostic> {
    let selected = crate::select::select(BASELINE, function, &BASELINE.describe("sse2"))?;
    crate::allocate::allocate(BASELINE, &selected)
}

/// The symbol for the code from `start` on, which has no frame.
fn stub(writer: &Writer, name: String, start: usize) -> Symbol {
    Symbol { name, offset: start, size: writer.code.offset().0 - start, ..Symbol::default() }
}
