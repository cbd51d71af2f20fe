//! Asks the search for programs, remembers them, and emits them.

use std::rc::Rc;

use nc_dialects::Scalar;
use nc_dialects::machine::{Mnemonic, Operand, Register};

use super::super::{Features, Selector, X86};
use super::table::{Control, ROWS, Row};
use crate::select::operands;
use crate::shuffle::{Action, BLOCK, Program, Remembered, Request, Slot, Step, Table, synthesise};

thread_local! {
    static REMEMBERED: Remembered<(Features, Request)> = Remembered::new();
}

pub(super) fn program(isa: X86, request: Request) -> Rc<Program> {
    let search = || {
        let available = (0..ROWS.len()).filter(|&row| isa.has(ROWS[row].encoding.needs)).collect();
        synthesise(&Table { natives: ROWS, available, has_write_masks: isa.has(Features::AVX512) }, request)
    };
    REMEMBERED.with(|remembered| remembered.get((isa.features, request), search))
}

/// Shuffles two registers whose lanes are of this type.
pub(super) fn shuffle(
    selector: &mut Selector,
    request: Request,
    scalar: Scalar,
    sources: [Register; 2],
) -> Register {
    emit(selector, &program(selector.isa, request), request.pattern.size(), scalar, sources)
}

/// Emits a program whose result has this size.
pub(super) fn emit(
    selector: &mut Selector,
    program: &Program,
    size: usize,
    scalar: Scalar,
    sources: [Register; 2],
) -> Register {
    let mut emitter = Emitter { selector, scalar, sources, results: Vec::new() };
    for step in &program.steps {
        let result = emitter.step(step);
        emitter.results.push(result);
    }
    emitter.register(program.result, size)
}

struct Emitter<'s, 'f> {
    selector: &'s mut Selector<'f>,
    scalar: Scalar,
    sources: [Register; 2],
    results: Vec<Register>,
}

impl Emitter<'_, '_> {
    fn register(&mut self, slot: Slot, size: usize) -> Register {
        let register = match slot {
            Slot::Source(source) => self.sources[source],
            Slot::Zero => self.selector.uniform(Scalar::U8.by(size as u32), 0),
            Slot::Result(step) => self.results[step],
        };
        register.view(size as u32)
    }

    fn step(&mut self, step: &Step) -> Register {
        match &step.action {
            Action::Shuffle { row, controls } => self.native(step, &ROWS[*row], controls),
            Action::Or => {
                let [left, right] = step.operands.map(|slot| self.register(slot, step.size));
                let name = self.name(["por", "orps"]);
                self.selector.op(
                    name,
                    self.scalar.by(step.size as u32 / self.scalar.bytes()),
                    operands![left, right],
                )
            }
        }
    }

    fn name(&self, names: [&str; 2]) -> Mnemonic {
        let name = names[usize::from(self.scalar.is_float())];
        if name.starts_with('v') { name.into() } else { self.selector.isa.simd(name) }
    }

    fn native(&mut self, step: &Step, row: &Row, controls: &[u8]) -> Register {
        let encoding = &row.encoding;
        let sizes = encoding.shrink.map(|shrink| (step.size / shrink).max(BLOCK));
        let (name, ty) = (self.name(encoding.names), self.scalar.by(sizes[0] as u32 / self.scalar.bytes()));
        let mut sources: Vec<Operand> =
            (0..row.sources).map(|k| self.register(step.operands[k], sizes[k + 1]).into()).collect();
        let packed =
            |bits: u32| controls.iter().rev().fold(0, |all: u64, &choice| all << bits | u64::from(choice));
        let mut mask = step.mask;
        match encoding.control {
            Control::None => {}
            Control::Fields(bits) => sources.push(Operand::Immediate(packed(bits) as i64)),
            Control::Immediate(encode) => sources.push(Operand::Immediate(encode(controls[0]).into())),
            Control::Vector(position, encode) => {
                let lanes: Vec<u64> = controls.iter().map(|&choice| encode(choice).into()).collect();
                let ty = Scalar::integer(8 * row.element as u32, false).by(lanes.len() as u32);
                sources.insert(position, self.selector.lanes(ty, &lanes).into());
            }
            Control::Mask => mask = Some((packed(1), Slot::Zero)),
        }
        let Some((bits, background)) = mask else { return self.selector.op(name, ty, sources) };
        let mask =
            self.selector.constant(Scalar::Bool.by((step.size / row.element) as u32), &bits.to_le_bytes());
        if matches!(encoding.control, Control::Mask) {
            return self.selector.op_with(name, ty, sources, |blend| blend.masked(mask, false));
        }
        let otherwise = (background != Slot::Zero).then(|| self.register(background, step.size));
        self.selector.masked(name, ty, sources, mask, otherwise)
    }
}
