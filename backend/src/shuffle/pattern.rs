//! What a shuffle should do, byte by byte, so that one description serves every width of element.

/// The size of the widest register.
const LONGEST: usize = 64;

/// Wide registers are made of blocks of this size. Most shuffles treat each by itself.
pub(crate) const BLOCK: usize = 16;

/// Added to a position in the second source.
pub(crate) const SECOND: u8 = LONGEST as u8;
pub(crate) const ZERO: u8 = 0x80;
pub(crate) const ANY: u8 = 0xff;

/// For each element of the result: its position in a source, [`ZERO`] or [`ANY`]. The elements are bytes,
/// except in what [`Pattern::widened`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern(pub [u8; LONGEST]);

impl Pattern {
    pub const EMPTY: Pattern = Pattern([ANY; LONGEST]);

    /// A pattern that starts with these bytes.
    pub fn new(bytes: impl IntoIterator<Item = u8>) -> Pattern {
        let mut pattern = Pattern::EMPTY;
        pattern.0.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
        pattern
    }

    /// Each position that takes something from a source, and from where.
    pub fn moves(&self) -> impl Iterator<Item = (usize, u8)> + '_ {
        self.0.iter().copied().enumerate().filter(|&(_, from)| from < ZERO)
    }

    /// Changes where those positions take it from.
    pub fn map(&self, mut map: impl FnMut(usize, u8) -> u8) -> Pattern {
        let mut mapped = *self;
        self.moves().for_each(|(to, from)| mapped.0[to] = map(to, from));
        mapped
    }

    /// With [`ANY`] at each position that `drop` is true of.
    pub fn without(&self, drop: impl Fn(usize, u8) -> bool) -> Pattern {
        Pattern(std::array::from_fn(|to| if drop(to, self.0[to]) { ANY } else { self.0[to] }))
    }

    /// The size of the smallest register that holds the result and what it needs of the sources.
    pub fn size(&self) -> usize {
        let last = self.0.iter().rposition(|&from| from != ANY).unwrap_or(0);
        let furthest = self.moves().fold(last, |furthest, (_, from)| furthest.max(position(from)));
        (furthest + 1).next_power_of_two().max(BLOCK)
    }

    /// Whether it draws on the first source and on the second.
    pub fn sources(&self) -> [bool; 2] {
        let mut used = [false; 2];
        self.moves().for_each(|(_, from)| used[source(from)] = true);
        used
    }

    pub fn has_zeros(&self) -> bool {
        self.0.contains(&ZERO)
    }

    /// Whether no byte leaves its aligned span of this size.
    pub fn stays_within(&self, span: usize) -> bool {
        self.moves().all(|(to, from)| to / span == position(from) / span)
    }

    /// The same pattern in elements twice as wide, if they move whole.
    pub fn widened(&self) -> Option<Pattern> {
        let mut wide = Pattern::EMPTY;
        for (pair, joined) in self.0.chunks(2).zip(&mut wide.0) {
            let whole = |from: u8, half: u8| match from {
                ANY | ZERO => Some(from),
                _ => (from % 2 == half).then_some((from & SECOND) + from % SECOND / 2),
            };
            *joined = match (whole(pair[0], 0)?, whole(pair[1], 1)?) {
                (low, high) if low == high || high == ANY => low,
                (ANY, high) => high,
                _ => return None,
            };
        }
        Some(wide)
    }

    /// The size of the widest elements that move whole, up to half a register.
    pub fn granule(&self) -> usize {
        1 << (std::iter::successors(Some(*self), Pattern::widened).take(6).count() - 1)
    }

    /// Sets a position, unless it holds something else.
    pub fn put(&mut self, to: usize, from: u8) -> Option<()> {
        let slot = self.0.get_mut(to)?;
        (from == ANY || *slot == ANY || *slot == from).then(|| *slot = (*slot).min(from))
    }
}

/// 0 for the first source and 1 for the second.
pub(super) fn source(from: u8) -> usize {
    usize::from(from / SECOND)
}

pub(super) fn position(from: u8) -> usize {
    usize::from(from % SECOND)
}

pub(super) fn place(source: usize, position: usize) -> u8 {
    source as u8 * SECOND + position as u8
}
