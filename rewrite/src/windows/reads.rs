//! Finds the reads of a loop that are windows on the same elements.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Effect, Function, Kind, Memory, Op, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Reads that differ only by a constant offset, and that each go on where they ended in the iteration before.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub address: Poly,
    pub space: Space,
    pub ty: Type,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window {
    /// A position among the streams.
    pub stream: usize,
    /// In bytes.
    pub offset: i32,
}

pub struct Windows {
    /// The loop.
    pub op: Op,
    pub streams: Vec<Stream>,
    /// In program order.
    pub reads: Vec<(Value, Window)>,
    /// The results of all the ops in the loop.
    pub defined: FxHashSet<Value>,
}

/// Whether `op` is a loop that has several reads, and does all of its ops in every iteration. Any of the
/// reads may then come first.
pub fn may_have_windows(function: &Function, op: Op) -> bool {
    if !matches!(function[op].kind, Kind::Control(Control::For(form)) if !form.exits_early) {
        return false;
    }
    let kinds = || function[function[op].regions[0]].ops.iter().map(|&op| &function[op].kind);
    kinds().all(|kind| !matches!(kind, Kind::Control(_)))
        && kinds().filter(|kind| matches!(kind, Kind::Memory(Memory::Read(_)))).count() > 1
}

impl Windows {
    /// `None` unless some stream has more than one.
    pub fn of(facts: &Facts, op: Op) -> Option<Windows> {
        let function = facts.function();
        let body = &function[function[op].regions[0]];
        let step = function.integer(function[op].operands[2]).filter(|&step| step > 1)?;
        let writes = body.ops.iter().filter(|&&op| function[op].kind.effect() == Effect::Writes);
        let written: FxHashSet<Space> =
            writes.map(|&op| function.space(op).unwrap_or(Space::SHARED)).collect();
        let place = |&read: &Op| {
            let data = &function[read];
            let (Kind::Memory(Memory::Read(access)), &[address]) = (&data.kind, &data.operands[..]) else {
                return None;
            };
            let (address, ty) = (facts.poly(address), function.ty(data.results[0]));
            let (slope, rest) = address.split(body.parameters[0]);
            let offset = i32::try_from(address.constant_term()).ok()?.checked_add(access.offset)?;
            let is_stream = slope.as_constant()?.checked_mul(step)? == i64::from(ty.bytes())
                && ty.is_vector()
                && facts.nesting().is_invariant(op, &rest)
                && !written.iter().any(|space| space.may_overlap(access.space));
            let stream = Stream { address: address.without_constant(), space: access.space, ty };
            is_stream.then_some((data.results[0], stream, offset))
        };
        let defined = body.ops.iter().flat_map(|&op| function[op].results.iter().copied()).collect();
        let mut windows = Windows { op, streams: Vec::new(), reads: Vec::new(), defined };
        let mut positions = FxHashMap::default();
        for (value, stream, offset) in body.ops.iter().filter_map(place) {
            let stream = *positions.entry(stream).or_insert_with_key(|stream| {
                windows.streams.push(stream.clone());
                windows.streams.len() - 1
            });
            windows.reads.push((value, Window { stream, offset }));
        }
        (windows.reads.len() > windows.streams.len()).then_some(windows)
    }

    /// The window that lies some lanes further on.
    pub fn ahead(&self, window: Window, lanes: u32) -> Option<Window> {
        let bytes = lanes * self.streams[window.stream].ty.scalar.bytes();
        Some(Window { offset: window.offset.checked_add_unsigned(bytes)?, ..window })
    }
}
