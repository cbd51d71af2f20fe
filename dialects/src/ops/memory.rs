//! Ops on memory: by n-d index in the numeric dialect, and by address in the vector dialect.
//!
//! Memory never holds `bool`: a `bool` array is `u8` data. Accesses need only their element's alignment.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Definition, Effect, Function, Kind, Op, OpData, Scalar, Value};

/// The functions of the C library that generated code may call. All but the first two are for floating-point checks.
#[rustfmt::skip]
pub const LIBRARY_FUNCTIONS: &[&str] = &[
    "malloc", "free", "memset", "strlen", "strcpy", "strcat", "getenv", "mkdir", "mkstemps", "fdopen", "fwrite", "fclose",
    "perror", "write", "raise", "getpid", "gettid", "pthread_self", "pthread_mutex_lock", "pthread_mutex_unlock",
];

/// The parts of a library with floating-point checks that only its own code reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Support {
    /// The function that counts events.
    Record,
    /// The function that writes them as JSON.
    Render,
    /// The function that runs when the library is unloaded.
    Exit,
    /// This many writable bytes, which start as zeros.
    State(u32),
}

impl Support {
    /// No kernel has a dot in its name.
    pub fn symbol(self) -> &'static str {
        match self {
            Support::Record => "nc.record",
            Support::Render => "nc.render",
            Support::Exit => "nc.exit",
            Support::State(_) => "nc.state",
        }
    }
}

/// Those of the OpenMP runtime, which only the back end's own code calls.
pub const THREAD_FUNCTIONS: &[&str] = &[
    "GOMP_parallel",
    "GOMP_loop_runtime_start",
    "GOMP_loop_runtime_next",
    "GOMP_loop_end_nowait",
    "GOMP_atomic_start",
    "GOMP_atomic_end",
];

/// Accesses in different spaces never touch the same bytes, unless both only read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Space(pub u32);

impl Space {
    /// May overlap any other. It holds the scalars that go by pointer, which no entry check keeps apart.
    pub const SHARED: Space = Space(0);
    /// The buffers on the stack through which passes move lanes. No array lives there.
    pub const SPILL: Space = Space(u32::MAX);
    /// The tables of the math functions.
    pub const TABLES: Space = Space(u32::MAX - 1);

    pub fn may_overlap(self, other: Space) -> bool {
        self == other || self == Space::SHARED || other == Space::SHARED
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub element: Scalar,
    pub space: Space,
}

/// The fixed part of an access by address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Bytes to add to the address.
    pub offset: i32,
}

/// One of the `count` elements that make up each record of an interleaved array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub index: u32,
    pub count: u32,
}

impl Field {
    /// How many fields a record may have.
    pub const COUNTS: RangeInclusive<u32> = 2..=4;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// `(address, extents…, strides…) -> address`: names an array, for `Load` and `Store`. Strides count
    /// elements. The result is the same address. If it is written, different indices reach different elements.
    ///
    /// By the time that it runs, each extent and their product lie in `0..=MAX_EXTENT`. If the address is
    /// a parameter of the kernel, the arithmetic that gave the extents has not wrapped either.
    View(View),
    /// `(view, indices…) -> element`. Each index is an `i64` within its own extent.
    Load,
    /// `(element, view, indices…)`
    Store,
    /// `(bytes) -> address`: scratch that lasts to the end of the op's region, its contents unspecified.
    /// Ends the kernel with `NC_ERR_ALLOC` if there is no room.
    Alloc,
    /// `() -> address` of these constant bytes, aligned to 64.
    Table(Arc<[u8]>),
    /// `(address[, mask]) -> value`: consecutive elements. Idle lanes touch nothing and give zero.
    Read(Access),
    /// `(value, address[, mask])`
    Write(Access),
    /// `(address) -> vector`: reads a whole record for each lane, of which there are a power of two, and
    /// gives one field. Its cost is that of all the fields, which a target reads at once if they are adjacent ops.
    ReadField(Access, Field),
    /// `(vectors…, address)`: writes a record for each lane, with a field from each vector.
    WriteFields(Access),
    /// `(address, indices[, mask]) -> vector`: each lane lies its index, an `i32` or `i64`, times the
    /// element's size past the address. Idle lanes touch nothing and give zero.
    Gather(Access),
    /// `(vector, address, indices[, mask])`. Where indices repeat, the highest lane wins.
    Scatter(Access),
    /// `(address)`: hints that its cache line will be read soon. Any address will do.
    Prefetch,
    /// `() -> address` of this many bytes in the kernel's stack frame, aligned to 64. Each op has bytes
    /// of its own, the same ones every time that it runs.
    Stack(u32),
    /// `(arguments…) -> [result]`, all `i64`: calls one of [`LIBRARY_FUNCTIONS`].
    Call(&'static str),
    /// `() -> address` of the kernel's worker at this position. It exists only on the way into the machine dialect.
    Worker(u32),
    /// `() -> address`
    Support(Support),
    /// `(function, arguments…) -> i32`: calls a worker or a function of the support code.
    Invoke,
}

impl Memory {
    pub(crate) fn effect(&self) -> Effect {
        match self {
            Memory::Table(_) => Effect::None,
            Memory::View(_) | Memory::Stack(_) | Memory::Worker(_) | Memory::Support(_) => Effect::Pinned,
            Memory::Load | Memory::Read(_) | Memory::ReadField(..) | Memory::Gather(_) => Effect::Reads,
            Memory::Store
            | Memory::Write(_)
            | Memory::WriteFields(_)
            | Memory::Scatter(_)
            | Memory::Prefetch
            | Memory::Call(_)
            | Memory::Invoke => Effect::Writes,
            Memory::Alloc => Effect::Fails,
        }
    }
}

/// A `View` op, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct ViewParts<'f> {
    pub element: Scalar,
    pub space: Space,
    pub address: Value,
    pub extents: &'f [Value],
    pub strides: &'f [Value],
}

impl ViewParts<'_> {
    /// Whether these are fields of different types in the same structs. Loads and stores through views of one
    /// address with different elements never touch the same bytes.
    pub fn is_beside(&self, other: &ViewParts) -> bool {
        self.address == other.address && self.element != other.element
    }
}

impl Function {
    /// The parts of the `View` op that gives `view`, which the verifier demands of loads and stores.
    pub fn view(&self, view: Value) -> ViewParts<'_> {
        let Some(OpData { kind: Kind::Memory(Memory::View(View { element, space })), operands, .. }) =
            self.producer(view)
        else {
            unreachable!("{view} is not a view")
        };
        let (extents, strides) = operands[1..].split_at(operands.len() / 2);
        ViewParts { element: *element, space: *space, address: operands[0], extents, strides }
    }

    /// Whether two views can only meet at equal indices, since they lay out alike two arguments that
    /// either coincide or lie apart. Arguments share a space other than [`Space::SHARED`] only on those terms.
    pub fn meet_index_for_index(&self, views: [Value; 2]) -> bool {
        let [a, b] = views.map(|view| self.view(view));
        let strides = |view: ViewParts| match self.definition(view.address) {
            Definition::Parameter(region, position) if region == self.body => {
                Some(self.signature.parameters[position].layout.strides.len())
            }
            Definition::Parameter(..) | Definition::Result(..) => None,
        };
        let Some(stated) = strides(a).zip(strides(b)) else { return false };
        // Rows of contiguous arrays line up however many each has.
        let free_axes = usize::from(stated == (0, 0));
        (a.element, a.space, a.strides) == (b.element, b.space, b.strides)
            && a.space != Space::SHARED
            && a.extents.get(free_axes..) == b.extents.get(free_axes..)
    }

    /// The view and the indices of a `Load` or `Store`.
    pub fn indexed_access(&self, op: Op) -> Option<(Value, &[Value])> {
        let data = &self[op];
        let Kind::Memory(memory @ (Memory::Load | Memory::Store)) = &data.kind else { return None };
        let position = usize::from(*memory == Memory::Store);
        Some((data.operands[position], &data.operands[position + 1..]))
    }

    /// The space that an op reads or writes. A call may touch any.
    pub fn space(&self, op: Op) -> Option<Space> {
        let Kind::Memory(memory) = &self[op].kind else { return None };
        match memory {
            Memory::Load | Memory::Store => self.indexed_access(op).map(|(view, _)| self.view(view).space),
            Memory::Read(access)
            | Memory::Write(access)
            | Memory::ReadField(access, _)
            | Memory::WriteFields(access)
            | Memory::Gather(access)
            | Memory::Scatter(access) => Some(access.space),
            Memory::Call(_) | Memory::Invoke => Some(Space::SHARED),
            Memory::View(_)
            | Memory::Alloc
            | Memory::Prefetch
            | Memory::Table(_)
            | Memory::Stack(_)
            | Memory::Worker(_)
            | Memory::Support(_) => None,
        }
    }
}
