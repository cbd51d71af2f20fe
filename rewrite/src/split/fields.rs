//! Accesses that sort the fields of records into registers as they go, where that beats shuffling.

use nc_dialects::{ANY_LANE, Access, Field, Kind, Memory, OpData, Value, Values, Vector};

use super::permute::LOAD_COST;
use super::route::sources_of;
use super::{Pieces, Splitter};

/// One piece of a permute of a read: a field of the records that start at this lane of the read.
#[derive(Clone, Copy)]
struct Column {
    first: u32,
    field: Field,
}

impl<'a> Splitter<'a> {
    /// Holds a permute of a read and its siblings, if each is a field and the target reads those for less
    /// than it shuffles them.
    pub(super) fn try_reading_fields(&mut self, data: &'a OpData) -> Option<()> {
        let (&[read], value) = (&data.operands[..], data.results[0]) else { return None };
        if self.held[value].is_some() {
            return Some(());
        }
        self.can_read_part(read).then_some(())?;
        let (whole, piece, length) = (self.old.ty(value), self.usual_type(value), self.old.ty(read).lanes);
        whole.lanes.is_multiple_of(piece.lanes).then_some(())?;
        let siblings = self.siblings.of(value, &data.operands, whole);
        let indices: Vec<u32> = siblings.iter().flat_map(|&(_, indices)| indices).copied().collect();
        let columns: Vec<Column> =
            indices.chunks(piece.lanes as usize).map(|row| column(row, length)).collect::<Option<_>>()?;

        let (access, address) = self.reads.place(read);
        let mut records: Vec<(u32, u32)> =
            columns.iter().map(|column| (column.first, column.field.count)).collect();
        records.sort_unstable();
        records.dedup();
        let cost = records
            .iter()
            .map(|&(_, count)| self.target.cost_of_reading_fields(count, piece))
            .sum::<Option<f32>>()?;
        let (_, problem) = self.in_pieces(&data.operands, &indices, piece);
        let loading = LOAD_COST * sources_of(&problem.outputs).len() as f32;
        (cost <= self.router.plan(&problem).cost + loading).then_some(())?;

        // The fields of the same records go side by side, for the selector to join.
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&k| (columns[k].first, columns[k].field.count));
        let mut pieces = vec![value; columns.len()];
        for k in order {
            let Column { first, field } = columns[k];
            let (access, address) = self.advance(access, address, first * piece.scalar.bytes());
            pieces[k] = self.new.value(Memory::ReadField(access, field), &[address], piece);
        }
        for (&(sibling, _), own) in siblings.iter().zip(pieces.chunks(self.piece_count(value, piece))) {
            self.held[sibling] = Some(own.into());
        }
        Some(())
    }

    /// Writes a permute as the fields of records, if those cost less to make and write than it does.
    pub(super) fn try_writing_fields(&mut self, access: Access, value: Value, address: Value) -> Option<()> {
        let data = self.old.producer(value).filter(|_| self.held[value].is_none())?;
        let Kind::Vector(Vector::Permute(indices)) = &data.kind else { return None };
        let (scalar, lanes) = (self.old.ty(value).scalar, indices.len() as u32);
        let mut options = Vec::new();
        // Of equally cheap ways, the first has the fewest instructions.
        for count in Field::COUNTS.rev().filter(|&count| lanes.is_multiple_of(count) && lanes > count) {
            let piece = scalar.by(self.piece_lanes(scalar.by(lanes / count), scalar.bytes()));
            let each = self.target.cost_of_writing_fields(count, piece);
            let Some(each) = each.filter(|_| (lanes / count).is_multiple_of(piece.lanes)) else { continue };
            let sorted: Vec<u32> = (0..count as usize)
                .flat_map(|field| indices[field..].iter().step_by(count as usize).copied())
                .collect();
            let (registers, problem) = self.in_pieces(&data.operands, &sorted, piece);
            let writing = each * (lanes / count / piece.lanes) as f32;
            options.push((self.router.plan(&problem).cost + writing, count, registers, problem));
        }
        let (cost, count, registers, problem) = options.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let piece = self.usual_type(value);
        let ([_, each], (_, whole)) =
            (self.target.costs_of_plain_accesses(piece)?, self.in_pieces(&data.operands, indices, piece));
        (cost <= self.router.plan(&whole).cost + each * whole.outputs.len() as f32).then_some(())?;
        let pieces = self.connect(&registers, &problem);
        let fields: Vec<Pieces> = pieces.chunks(pieces.len() / count as usize).map(Pieces::from).collect();
        self.write_pieces_of_fields(access, &fields, address);
        Some(())
    }

    pub(super) fn read_field(&mut self, access: Access, field: Field, data: &OpData) {
        let (value, piece) = (data.results[0], self.usual_type(data.results[0]));
        let is_native = self.target.cost_of_reading_fields(field.count, piece).is_some();
        let mut pieces = Vec::new();
        for first in (0..self.piece_count(value, piece) as u32).map(|k| k * field.count) {
            let mut read = |kind: &dyn Fn(Access) -> Memory, position: u32| {
                let (access, address) = self.advance(access, data.operands[0], position * piece.bytes());
                self.new.value(kind(access), &[address], piece)
            };
            pieces.push(if is_native {
                read(&|access| Memory::ReadField(access, field), first)
            } else {
                let parts: Values = (first..first + field.count).map(|k| read(&Memory::Read, k)).collect();
                self.arrange(
                    &parts,
                    (0..piece.lanes).map(|lane| lane * field.count + field.index),
                    piece.lanes,
                )[0]
            });
        }
        self.held[value] = Some(pieces.into());
    }

    pub(super) fn write_fields(&mut self, access: Access, operands: &[Value]) {
        let (&address, fields) = operands.split_last().expect("a write has an address");
        let fields: Vec<Pieces> = fields.iter().map(|&field| self.usual_pieces(field)).collect();
        self.write_pieces_of_fields(access, &fields, address);
    }

    fn write_pieces_of_fields(&mut self, access: Access, fields: &[Pieces], address: Value) {
        let (count, piece) = (fields.len() as u32, self.new.ty(fields[0][0]));
        let is_native = self.target.cost_of_writing_fields(count, piece).is_some();
        for (k, first) in (0..fields[0].len()).zip((0..).step_by(fields.len())) {
            let parts: Values = fields.iter().map(|pieces| pieces[k]).collect();
            let write = |splitter: &mut Self, kind: fn(Access) -> Memory, data: &[Value], position: u32| {
                let (access, address) = splitter.advance(access, address, position * piece.bytes());
                splitter.new.statement(kind(access), &[data, &[address]].concat());
            };
            if is_native {
                write(self, Memory::WriteFields, &parts, first);
                continue;
            }
            let order = (0..count * piece.lanes).map(|lane| lane % count * piece.lanes + lane / count);
            for (&part, position) in self.arrange(&parts, order, piece.lanes).iter().zip(first..) {
                write(self, Memory::Write, &[part], position);
            }
        }
    }
}

/// The field that these lanes of a read are, of records that lie within its `length` lanes. A read may end
/// with the last lane that is wanted, so the last records may have to start early.
fn column(indices: &[u32], length: u32) -> Option<Column> {
    let (start, lanes) = (indices[0], indices.len() as u32);
    let count = indices.get(1)?.checked_sub(start).filter(|count| Field::COUNTS.contains(count))?;
    let is_even = (0..).zip(indices).all(|(k, &index)| index == ANY_LANE || index == start + k * count);
    let first = (start - start % count).min(length.checked_sub(count * lanes)?);
    (is_even && start - first < count)
        .then_some(Column { first, field: Field { index: start - first, count } })
}
