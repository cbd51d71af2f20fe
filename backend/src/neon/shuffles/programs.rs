//! Asks the search for programs, remembers them, and emits them.

use std::rc::Rc;

use nc_dialects::machine::Register;
use nc_dialects::{Scalar, Type};

use super::super::Selector;
use super::super::emit::{arranged, whole_register};
use super::lanes::on_element;
use super::table::{Control, ROWS, Row};
use crate::select::operands;
use crate::shuffle::ops::plain;
use crate::shuffle::{Action, BLOCK, Pattern, Program, Remembered, Slot, Table, synthesise};

thread_local! {
    static REMEMBERED: Remembered<Pattern> = Remembered::new();
}

pub(super) fn program(pattern: Pattern) -> Rc<Program> {
    let with = |rows| {
        synthesise(
            &Table { natives: ROWS, available: (0..rows).collect(), has_write_masks: false },
            plain(pattern),
        )
    };
    // The search stops at the first row that does the whole pattern, which the last always does.
    let search = || {
        let (single, composed) = (with(ROWS.len()), with(ROWS.len() - 1));
        if composed.cost().throughput < single.cost().throughput { composed } else { single }
    };
    REMEMBERED.with(|remembered| remembered.get(pattern, search))
}

/// Shuffles two registers whose lanes are of this type.
pub(super) fn shuffle(
    selector: &mut Selector,
    pattern: Pattern,
    scalar: Scalar,
    sources: [Register; 2],
) -> Register {
    let (program, ty) = (program(pattern), whole_register(scalar.into()));
    let mut results = Vec::new();
    let register = |selector: &mut Selector, results: &[Register], slot| match slot {
        Slot::Source(source) => sources[source],
        Slot::Zero => selector.uniform(ty, 0),
        Slot::Result(step) => results[step],
    };
    for step in &program.steps {
        let [first, second] = step.operands.map(|slot| register(selector, &results, slot));
        results.push(match &step.action {
            Action::Shuffle { row, controls } => native(selector, &ROWS[*row], controls, ty, [first, second]),
            Action::Or => selector.bytewise("orr", ty, operands![first, second]),
        });
    }
    register(selector, &results, program.result)
}

fn native(
    selector: &mut Selector,
    row: &Row,
    controls: &[u8],
    ty: Type,
    [first, second]: [Register; 2],
) -> Register {
    let (name, choice) = (row.encoding.name, i64::from(controls[0]));
    let on_lanes = |bytes: u32| arranged(name, Scalar::integer(8 * bytes, false));
    let mnemonic = on_lanes(row.element as u32);
    let mut constant = |byte: fn(u8) -> u8| {
        let bytes: Vec<u8> = controls.iter().copied().map(byte).collect();
        selector.constant(Scalar::U8.by(BLOCK as u32), &bytes)
    };
    match row.encoding.control {
        Control::None => selector.op(mnemonic, ty, &operands![first, second][..row.sources]),
        Control::Lane => selector.op(mnemonic, ty, operands![first, choice]),
        Control::Bytes => selector.op(mnemonic, ty, operands![first, second, choice]),
        Control::Shift(bytes) => selector.op(on_lanes(bytes), ty, operands![first, 8 * (choice + 1)]),
        Control::Insert => {
            let lanes = (BLOCK / row.element) as i64;
            selector.op(
                on_element(name, row.element as u32),
                ty,
                operands![first, choice % lanes, second, choice / lanes],
            )
        }
        Control::Mask => {
            let mask = constant(u8::wrapping_neg);
            let sources = operands![first, second, mask];
            selector.op(
                mnemonic,
                ty,
                if row.sources == 1 { operands![first, mask].to_vec() } else { sources.to_vec() },
            )
        }
        Control::Lookup => {
            let indices = constant(|index| index);
            selector.op(mnemonic, ty, operands![first, indices])
        }
        Control::TwoLookups => {
            let indices = [constant(|index| index), constant(|index| index.wrapping_sub(BLOCK as u8))];
            let partial = selector.op(mnemonic, ty, operands![first, indices[0]]);
            selector.bytewise("tbx", ty, operands![partial, second, indices[1]])
        }
    }
}
