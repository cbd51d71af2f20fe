//! Masked accesses, gathers and scatters, made of plain reads and writes.

use nc_dialects::{ANY_LANE, Access, Arith, Kind, Memory, Scalar, Type, Vector};

use super::term::{Case, Term, require};

/// The parts of an access, whichever of the four it is.
#[derive(Clone, Copy)]
struct Parts<'a> {
    access: Access,
    /// The type of the data.
    ty: Type,
    written: Option<Term<'a>>,
    address: Term<'a>,
    indices: Option<Term<'a>>,
    mask: Option<Term<'a>>,
}

impl<'a> Parts<'a> {
    fn of(case: Case<'a>) -> Option<Parts<'a>> {
        let (access, is_indexed) = match case.site.kind {
            Kind::Memory(Memory::Read(access) | Memory::Write(access)) => (access, false),
            Kind::Memory(Memory::Gather(access) | Memory::Scatter(access)) => (access, true),
            _ => return None,
        };
        let mut operands = case.all_operands().into_iter();
        let written = if case.site.result.is_none() { operands.next() } else { None };
        let address = operands.next()? + i64::from(access.offset);
        let indices = if is_indexed { operands.next() } else { None };
        let access = Access { offset: 0, ..access };
        Some(Parts { access, ty: case.result(), written, address, indices, mask: operands.next() })
    }

    fn element_bytes(self) -> i64 {
        self.ty.scalar.bytes().into()
    }

    fn zeros(self, lanes: u32) -> Term<'a> {
        self.address.constant_of(self.ty.scalar.by(lanes), 0)
    }

    /// Reads `lanes` elements, or writes `value`, starting `first` elements past `address`.
    fn plain(self, value: Option<Term<'a>>, address: Term<'a>, first: u32, lanes: u32) -> Term<'a> {
        let access = Access { offset: (first * self.ty.scalar.bytes()) as i32, ..self.access };
        match value {
            Some(value) => value.emit(Memory::Write(access), &[value, address], None),
            None => address.emit(Memory::Read(access), &[address], Some(self.ty.scalar.by(lanes))),
        }
    }

    /// Accesses just these lanes, at their own place past `address`.
    fn run(self, address: Term<'a>, first: u32, lanes: u32) -> Term<'a> {
        self.plain(self.written.map(|value| value.slice(first, lanes)), address, first, lanes)
    }
}

/// For a mask that is true in every lane.
pub fn whole(case: Case) -> Option<Term> {
    let parts = Parts::of(case)?;
    (parts.mask?.uniform()? != 0).then(|| parts.run(parts.address, 0, parts.ty.lanes))
}

/// One access for each run of true lanes in a constant mask.
pub fn constant_runs(case: Case) -> Option<Term> {
    let parts = Parts::of(case)?;
    let mut pieces = Vec::new();
    let mut first = 0;
    for run in parts.mask?.constant()?.chunk_by(|a, b| a == b) {
        let lanes = run.len() as u32;
        pieces.push(if run[0] != 0 { parts.run(parts.address, first, lanes) } else { parts.zeros(lanes) });
        first += lanes;
    }
    Some(parts.written.unwrap_or_else(|| concatenate(&pieces)))
}

fn concatenate<'a>(pieces: &[Term<'a>]) -> Term<'a> {
    if pieces.iter().all(|piece| piece.lanes() == 1) {
        return Term::build(pieces);
    }
    // A permute takes no scalars.
    let as_vector = |&piece: &Term<'a>| if piece.lanes() == 1 { Term::build(&[piece; 2]) } else { piece };
    let vectors: Vec<Term> = pieces.iter().map(as_vector).collect();
    let (mut indices, mut start) = (Vec::new(), 0);
    for (piece, vector) in pieces.iter().zip(&vectors) {
        indices.extend(start..start + piece.lanes());
        start += vector.lanes();
    }
    Term::permute(&vectors, indices)
}

/// A loop's tail: one conditional access for each bit of the count. The data stays in registers, since
/// reading a buffer back in other pieces than it was written in would stall.
pub fn first_lanes(case: Case) -> Option<Term> {
    let parts = Parts::of(case)?;
    let (count, lanes) = (parts.mask?.source(Vector::FirstLanes)?, parts.ty.lanes);
    let is_full = count.at_least(i64::from(lanes));
    let all = || parts.run(parts.address, 0, lanes);
    let Some(value) = parts.written else {
        return Some(
            is_full.branch(|is_full| [if is_full { all() } else { read_some(parts, count.max(0)) }])[0],
        );
    };
    is_full.branch(|is_full| {
        if is_full {
            all();
        } else {
            write_some(parts, value, count.max(0));
        }
        []
    });
    Some(value)
}

/// The sizes of the pieces that can make up less than a whole vector, smallest first.
fn piece_sizes(parts: Parts) -> impl DoubleEndedIterator<Item = u32> {
    (0..parts.ty.lanes.next_power_of_two().ilog2()).map(|log| 1 << log)
}

/// Whether `count` has a piece of this size, and its address: it follows all larger pieces.
fn piece<'a>(parts: Parts<'a>, count: Term<'a>, size: u32) -> (Term<'a>, impl Fn() -> Term<'a>) {
    let size = i64::from(size);
    ((count & size).with(Arith::Ne, 0), move || parts.address + (count & (-2 * size)) * parts.element_bytes())
}

/// Puts each piece in front of the smaller ones.
fn read_some<'a>(parts: Parts<'a>, count: Term<'a>) -> Term<'a> {
    piece_sizes(parts).fold(parts.zeros(1), |smaller, size| {
        let (is_present, address) = piece(parts, count, size);
        is_present.branch(|is_present| {
            let halves = if is_present {
                [parts.plain(None, address(), 0, size), smaller]
            } else {
                [smaller, parts.zeros(size)]
            };
            [concatenate(&halves).slice(0, parts.ty.lanes.min(2 * size))]
        })[0]
    })
}

/// Takes each piece off the front of what is left.
fn write_some<'a>(parts: Parts<'a>, value: Term<'a>, count: Term<'a>) {
    let mut rest = value;
    for size in piece_sizes(parts).rev() {
        let (is_present, address) = piece(parts, count, size);
        let write = || parts.plain(Some(rest.slice(0, size)), address(), 0, size);
        if size == 1 {
            is_present.branch(|is_present| {
                if is_present {
                    write();
                }
                []
            });
            return;
        }
        [rest] = is_present.branch(|is_present| {
            if is_present {
                write();
            }
            let first = if is_present { size } else { 0 };
            let within = |lane| if lane < rest.lanes() { lane } else { ANY_LANE };
            [Term::permute(&[rest], (first..first + size).map(within))]
        });
    }
}

pub fn wider_indices(case: Case) -> Option<Term> {
    let position = 1 + usize::from(case.site.result.is_none());
    let mut wider = case.site.clone();
    wider.operands[position].0.scalar = Scalar::I64;
    require(wider != *case.site && case.has_site(&wider))?;
    let mut operands = case.all_operands();
    operands[position] = operands[position].cast(Scalar::I64);
    Some(operands[0].emit(wider.kind, &operands, wider.result))
}

/// One plain access for each lane, lowest first. A branch on data would be mispredicted, so an idle lane
/// goes to a decoy instead: it reads from a table of zeros, or writes to bytes that nothing reads.
pub fn each_lane(case: Case) -> Option<Term> {
    let parts = Parts::of(case)?;
    let bytes = if parts.indices.is_some() { parts.ty.scalar.bytes() } else { parts.ty.bytes() };
    let decoy = parts.mask.map(|_| {
        let zeros = || Memory::Table(vec![0; bytes as usize].into());
        parts.address.emit(parts.written.map_or_else(zeros, |_| Memory::Stack(bytes)), &[], Some(Type::I64))
    });
    let access = |lane| {
        let index = parts.indices.map(|indices| indices.extract(lane).cast(Scalar::I64));
        let address = index.map_or(parts.address, |index| parts.address + index * parts.element_bytes());
        let address =
            parts.mask.zip(decoy).map_or(address, |(mask, decoy)| mask.extract(lane).select(address, decoy));
        let first = if index.is_some() { 0 } else { lane };
        parts.plain(parts.written.map(|value| value.extract(lane)), address, first, 1)
    };
    let lanes: Vec<Term> = (0..parts.ty.lanes).map(access).collect();
    Some(parts.written.unwrap_or_else(|| Term::build(&lanes)))
}
