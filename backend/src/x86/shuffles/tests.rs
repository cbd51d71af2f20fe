//! Emits each row of the table, whether or not the search would ever prefer it.

use nc_dialects::machine::Instruction;
use nc_dialects::{Cost, Scalar};
use rustc_hash::FxHashSet;

use super::super::tests::{RowId, row_id};
use super::super::{Features, X86};
use super::programs::emit;
use super::table::{ROWS, Row};
use crate::select::Selector;
use crate::shuffle::{Action, Program, Slot, Step};

pub(in crate::x86) fn rows() -> Vec<RowId> {
    ROWS.iter().map(row_id).collect()
}

/// For each size of register, kind of lane and kind of mask. Notes each row that it takes.
pub(in crate::x86) fn instructions(isa: X86, reached: &mut FxHashSet<RowId>) -> Vec<Instruction> {
    Selector::emitted(isa, &isa.describe("any"), |selector| {
        for (position, row) in ROWS.iter().enumerate().filter(|(_, row)| isa.has(row.encoding.needs)) {
            for (step, scalar) in
                steps(isa, position, row).flat_map(|step| [(step.clone(), Scalar::U8), (step, Scalar::F32)])
            {
                let (size, ty) = (step.size, scalar.by(step.size as u32 / scalar.bytes()));
                let sources = [(); 2].map(|()| selector.new_register(ty));
                emit(selector, &Program::from(step), size, scalar, sources);
                reached.insert(row_id(row));
            }
        }
    })
}

fn steps(isa: X86, position: usize, row: &Row) -> impl Iterator<Item = Step> {
    let masks = [None, Some((1, Slot::Zero)), Some((1, Slot::Source(1)))];
    let mask_count = if row.takes_mask && isa.has(Features::AVX512) { masks.len() } else { 1 };
    let sizes = [16, 32, 64]
        .into_iter()
        .filter(move |&size| row.sizes & size != 0 && size as u32 <= isa.vector_bytes());
    sizes.flat_map(move |size| {
        let lanes = size / row.element;
        let controls = vec![(row.choices)(lanes as u8) - 1; row.fields.min(lanes)];
        let (action, operands) = (Action::Shuffle { row: position, controls }, [0, 1].map(Slot::Source));
        masks.into_iter().take(mask_count).map(move |mask| Step {
            action: action.clone(),
            size,
            operands,
            mask,
            cost: Cost::default(),
        })
    })
}
