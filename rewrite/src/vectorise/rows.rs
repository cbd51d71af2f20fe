//! Accesses to neighbouring elements of a row, where each lane has a row of its own. A block of columns is
//! a contiguous access in each lane and a transpose, and happens as near to its members as it can.

use std::ops::Range;

use nc_analysis::Poly;
use nc_dialects::{Access, Arith, Builder, Function, Memory, Op, Scalar, Value};

use super::accesses::Family;
use super::lanes::Lanes;
use super::offset_address;
use crate::emit::emit;

/// Loads this many elements apart are still cheaper in one block than in two.
const WIDEST_STEP: i64 = 4;

/// Loads that may all happen at the first of them, or stores that may all happen at the last.
pub struct Row {
    element: Scalar,
    /// The constant offset of column 0.
    start: i64,
    /// By column. Loads may repeat a column or skip a few.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub op: Op,
    pub column: u32,
    /// Its place in program order.
    turn: usize,
}

impl Row {
    /// Cuts accesses, given in program order with their constant offsets, at the gaps that must not be touched.
    pub fn all(function: &Function, element: Scalar, is_dense: bool, accesses: &[(Op, i64)]) -> Vec<Row> {
        let loads = !function[accesses[0].0].results.is_empty();
        let step = if loads && is_dense { WIDEST_STEP } else { 1 };
        let mut sorted: Vec<_> = accesses.iter().zip(0..).map(|(&(op, at), turn)| (at, turn, op)).collect();
        sorted.sort_unstable();
        let row = |near: &[(i64, usize, Op)]| {
            let start = near[0].0;
            let members = near.iter().map(|&(at, turn, op)| Member { op, column: (at - start) as u32, turn });
            Row { element, start, members: members.collect() }
        };
        sorted.chunk_by(|a, b| b.0 - a.0 <= step).map(row).collect()
    }

    pub fn width(&self) -> u32 {
        self.members[self.members.len() - 1].column + 1
    }

    /// Where a column lies in lane 0, in elements.
    pub fn offset(&self, family: &Family, column: u32) -> Poly {
        &family.offset + &Poly::constant(self.start + i64::from(column))
    }

    /// The columns of each block. A block is a power of two wide, so the last may overlap the one before.
    pub fn blocks(&self, widest: u32) -> impl Iterator<Item = Range<u32>> + use<> {
        let width = self.width();
        let widest = widest.min(1 << width.ilog2());
        (0..width).step_by(widest as usize).map(move |first| {
            let length = (width - first).next_power_of_two().clamp(2, widest);
            let end = width.min(first + length);
            end - length..end
        })
    }

    pub fn members_in(&self, columns: &Range<u32>) -> &[Member] {
        let position = |column| self.members.partition_point(|member| member.column < column);
        &self.members[position(columns.start)..position(columns.end)]
    }

    /// Reads a block in each lane, and gives the vector of each of its members.
    pub fn read_block(
        &self,
        builder: &mut Builder,
        addresses: &[Value],
        access: Access,
        block: &Range<u32>,
    ) -> Vec<Value> {
        let (width, lanes) = (block.len() as u32, addresses.len() as u32);
        let read = |&address: &Value| builder.value(Memory::Read(access), &[address], self.element.by(width));
        let parts: Vec<Value> = addresses.iter().map(read).collect();
        let column = |member: &Member| {
            builder.permute(&parts, (0..lanes).map(|lane| lane * width + member.column - block.start))
        };
        self.members_in(block).iter().map(column).collect()
    }
}

impl Lanes<'_, '_, '_> {
    pub(super) fn in_row(&mut self, op: Op, family: &Family, row: &Row, column: u32) {
        let result = self.body.function[op].results.first();
        let is_safe = |member: &Member| self.body.accesses.is_safe_when_idle(member.op);
        let reads_safely = result.is_some() && (self.condition.is_none() || row.members.iter().all(is_safe));
        if !(reads_safely || self.has_first_lane()) {
            return self.strided(op, &row.offset(family, column), &family.stride);
        }
        let widest = self.widest_block(family.element);
        let mut blocks = row.blocks(widest).filter(|block| block.contains(&column));
        if result.is_some() {
            return self.load_block(op, family, row, blocks.next().expect("the blocks cover the row"));
        }
        let last =
            |block: &Range<u32>| row.members_in(block).iter().max_by_key(|member| member.turn).copied();
        for block in blocks.filter(|block| last(block).is_some_and(|member| member.op == op)) {
            self.store_block(family, row, block);
        }
    }

    /// The transpose of a block needs about a register for each column.
    pub(super) fn widest_block(&self, element: Scalar) -> u32 {
        let target = self.vectoriser.target;
        target.lanes(element.bytes()).min(target.vector_registers / 2)
    }

    /// Loads the block, unless an earlier one has served `op`.
    fn load_block(&mut self, op: Op, family: &Family, row: &Row, block: Range<u32>) {
        let function = self.body.function;
        if self.vectors.contains_key(&function[op].results[0]) {
            return;
        }
        let addresses = self.row_addresses(family, row, block.start);
        let vectors =
            row.read_block(self.as_mut(), &addresses, Access { space: family.space, offset: 0 }, &block);
        for (member, vector) in row.members_in(&block).iter().zip(vectors) {
            self.vectors.entry(function[member.op].results[0]).or_insert(vector);
        }
    }

    fn store_block(&mut self, family: &Family, row: &Row, block: Range<u32>) {
        let (function, lanes) = (self.body.function, self.strip.lanes);
        let columns: Vec<Value> = row
            .members_in(&block)
            .iter()
            .map(|member| self.vector(function[member.op].operands[0]))
            .collect();
        let access = Access { space: family.space, offset: 0 };
        let mut addresses: Vec<(Value, u32)> =
            self.row_addresses(family, row, block.start).into_iter().zip(0..).collect();
        if self.strip.count.is_some() {
            addresses.reverse();
        }
        for (address, lane) in addresses {
            let part = self.as_mut().permute(&columns, (0..block.len() as u32).map(|k| k * lanes + lane));
            self.as_mut().statement(Memory::Write(access), &[part, address]);
        }
    }

    /// The address of a column in each lane. Idle lanes have that of the last at work, which stores after them.
    fn row_addresses(&mut self, family: &Family, row: &Row, column: u32) -> Vec<Value> {
        let first = offset_address(self.rewriter, family.view, &row.offset(family, column));
        let (stride, builder) = (emit(self.rewriter, &family.stride), &mut self.rewriter.new);
        let bytes = i64::from(family.element.bytes());
        let last = self.strip.count.map(|count| {
            let count = if self.may_be_empty { builder.arith_with(Arith::Max, count, 1) } else { count };
            builder.arith_with(Arith::Sub, count, 1)
        });
        let address = |lane: u32| {
            let distance = match last.filter(|_| lane > 0) {
                Some(last) => {
                    let factors = [
                        builder.arith_with(Arith::Min, last, lane.into()),
                        builder.arith_with(Arith::Mul, stride, bytes),
                    ];
                    builder.arith(Arith::Mul, &factors)
                }
                None => builder.arith_with(Arith::Mul, stride, bytes * i64::from(lane)),
            };
            builder.arith(Arith::Add, &[first, distance])
        };
        (0..self.strip.lanes).map(address).collect()
    }
}
