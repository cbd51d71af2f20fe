//! The decisions of the cost models that tuning may overrule.
//!
//! A pass offers the values that are legal where it stands, and takes a setting only if it is one of them. So no setting
//! can make wrong code.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault};
use std::sync::Mutex;

use rustc_hash::FxHasher;

use crate::{Function, Op, Span};

macro_rules! knobs {
    ($($(#[$doc:meta])* $knob:ident $name:literal,)*) => {
        /// `docs/tuning.md` says what the values of each mean. Those that matter most come first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Knob {
            $($(#[$doc])* $knob,)*
        }

        impl Knob {
            pub const ALL: &[Knob] = &[$(Knob::$knob,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }
        }
    };
}

knobs! {
    Order "order",
    Lanes "lanes",
    Vectors "vectors",
    Rows "rows",
    Unroll "unroll",
    Blocks "blocks",
    BlockDepth "block_depth",
    Prefetch "prefetch",
    BlockColumns "block_columns",
    BlockRows "block_rows",
    PackColumns "pack_columns",
    PackRows "pack_rows",
    Band "band",
    VectorBytes "vector_bytes",
    Fuse "fuse_loops",
    Overlap "overlap",
    Layouts "layouts",
    Permutes "permutes",
    Windows "windows",
}

/// A knob, and the number of its loop: from 1 in the order of the source, or 0 for the whole kernel.
pub type Dial = (Knob, u32);

/// The dials that are not left to the cost models.
pub type Settings = BTreeMap<Dial, u32>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// What the cost model would take.
    pub usual: u32,
    pub values: BTreeSet<u32>,
}

/// The settings for one compilation of a kernel, and what its passes have offered.
#[derive(Debug)]
pub struct Knobs {
    loops: Vec<Span>,
    pub settings: Settings,
    /// For tests: the seed from which every other dial is set at random.
    seed: Option<u64>,
    offers: Mutex<BTreeMap<Dial, Offer>>,
}

impl Knobs {
    /// For a kernel on which no pass has run.
    pub fn new(kernel: &Function, settings: Settings) -> Knobs {
        let loops = kernel.ops_in(&[kernel.body]).filter(|&op| kernel[op].kind.is_loop());
        let loops: BTreeSet<Span> =
            loops.map(|op| kernel[op].span).filter(|&span| span != kernel.span).collect();
        Knobs { loops: loops.into_iter().collect(), settings, seed: None, offers: Mutex::default() }
    }

    pub fn by_chance(kernel: &Function, seed: u64) -> Knobs {
        Knobs { seed: Some(seed), ..Knobs::new(kernel, Settings::new()) }
    }

    pub fn offers(&self) -> BTreeMap<Dial, Offer> {
        self.offers.lock().expect("no pass panics while it holds them").clone()
    }

    /// The settings that no pass has taken.
    pub fn refused(&self) -> Settings {
        let offers = self.offers();
        let is_refused =
            |(dial, value): &(Dial, u32)| offers.get(dial).is_none_or(|offer| !offer.values.contains(value));
        self.settings.clone().into_iter().filter(is_refused).collect()
    }

    fn choose(&self, dial: Dial, usual: u32, mut values: Vec<u32>) -> u32 {
        values.push(usual);
        let mut offers = self.offers.lock().expect("no pass panics while it holds them");
        offers.entry(dial).or_insert(Offer { usual, values: BTreeSet::new() }).values.extend(&values);
        let drawn =
            self.seed.map(|seed| BuildHasherDefault::<FxHasher>::default().hash_one((seed, dial)) as usize);
        let drawn = drawn.and_then(|number| values.get(number % (2 * values.len())));
        self.settings.get(&dial).filter(|value| values.contains(value)).or(drawn).copied().unwrap_or(usual)
    }
}

impl Function {
    /// The value of a knob at a loop, or for the whole kernel. `legal` gives the others besides the cost model's.
    pub fn choose<Values: IntoIterator<Item = u32>>(
        &self,
        knob: Knob,
        looped: Option<Op>,
        usual: u32,
        legal: impl FnOnce() -> Values,
    ) -> u32 {
        let Some(knobs) = &self.knobs else { return usual };
        let number =
            looped.map_or(Ok(0), |op| knobs.loops.binary_search(&self[op].span).map(|at| at as u32 + 1));
        number.map_or(usual, |number| knobs.choose((knob, number), usual, legal().into_iter().collect()))
    }

    /// As [`Function::choose`], for a knob that is on or off.
    pub fn switch(&self, knob: Knob, looped: Option<Op>, usual: bool) -> bool {
        self.choose(knob, looped, usual.into(), || [0, 1]) == 1
    }
}

/// A copy of a kernel with other settings, for calls of some sizes.
#[derive(Clone, Debug)]
pub struct Version {
    /// The position of each size, and its least and greatest values.
    pub sizes: Vec<(usize, [i64; 2])>,
    pub kernel: Function,
}
