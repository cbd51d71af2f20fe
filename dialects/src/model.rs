//! Floating-point models: what the compiler may do to the value of an op, and what it must keep.

use std::fmt;

/// One thing that a model allows or demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Provision {
    /// `a * b + c` may be rounded once.
    Fuse,
    /// Identities of real numbers may be used, and a zero may lose its sign. A NaN still propagates.
    Reorder,
    /// A quotient may be 4 ULP off, and may be a product with a reciprocal.
    LooseDivision,
    /// A square root may be 4 ULP off.
    LooseRoot,
    /// A math function may be 4 ULP off.
    LooseMath,
    /// Values may be taken as finite, and divisors as not zero.
    Finite,
    /// The op rounds in the caller's mode, so it cannot be run at compile time unless it is exact.
    Rounding,
    /// The op raises exactly the exception flags that it does in the source.
    Flags,
    /// The op is part of compensated arithmetic, and has given up the model that it had.
    Compensated,
    /// The operators of one expression compute in `f64`. The front end writes the conversions.
    Double,
    /// A fixed-point result that is out of range keeps its low bits, and does not saturate.
    Wraps,
}

/// Each provision, as IR text spells it.
const PROVISIONS: &[(Provision, &str)] = &[
    (Provision::Fuse, "fuse"),
    (Provision::Reorder, "reorder"),
    (Provision::LooseDivision, "loose_division"),
    (Provision::LooseRoot, "loose_root"),
    (Provision::LooseMath, "loose_math"),
    (Provision::Finite, "finite"),
    (Provision::Rounding, "rounding"),
    (Provision::Flags, "flags"),
    (Provision::Compensated, "compensated"),
    (Provision::Double, "double"),
    (Provision::Wraps, "wraps"),
];

/// A set of [`Provision`]s. The default has none: every target gives the same bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FpModel(u16);

impl FpModel {
    pub const CONSISTENT: FpModel = FpModel(0);
    pub const PRECISE: FpModel = FpModel::CONSISTENT.with(Provision::Fuse);
    pub const STRICT: FpModel = FpModel::CONSISTENT.with(Provision::Rounding).with(Provision::Flags);
    pub const FAST: FpModel = FpModel::PRECISE
        .with(Provision::Reorder)
        .with(Provision::LooseDivision)
        .with(Provision::LooseRoot)
        .with(Provision::LooseMath);
    pub const FAST_2: FpModel = FpModel::FAST.with(Provision::Finite);

    /// The models that users can name.
    pub const NAMED: [(FpModel, &str); 5] = [
        (FpModel::CONSISTENT, "consistent"),
        (FpModel::PRECISE, "precise"),
        (FpModel::STRICT, "strict"),
        (FpModel::FAST, "fast"),
        (FpModel::FAST_2, "fast=2"),
    ];

    pub fn from_name(name: &str) -> Option<FpModel> {
        FpModel::NAMED.iter().find(|&&(_, known)| known == name).map(|&(model, _)| model)
    }

    /// The model that displays as `text`.
    pub fn parse(text: &str) -> Option<FpModel> {
        let mut words = text.split(['+', '-']);
        let named = FpModel::from_name(words.next()?)?;
        words.zip(text.matches(['+', '-'])).try_fold(named, |model, (word, sign)| {
            let &(provision, _) = PROVISIONS.iter().find(|&&(_, known)| known == word)?;
            Some(if sign == "+" { model.with(provision) } else { model.without(provision) })
        })
    }

    pub const fn has(self, provision: Provision) -> bool {
        self.0 & 1 << provision as u16 != 0
    }

    pub const fn with(self, provision: Provision) -> FpModel {
        FpModel(self.0 | 1 << provision as u16)
    }

    pub const fn without(self, provision: Provision) -> FpModel {
        FpModel(self.0 & !(1 << provision as u16))
    }

    /// Whether an op under this model must stay exactly as it is, since the caller can see how it rounds or what
    /// it raises. No pass may rewrite it, or take it to round to nearest.
    pub fn is_strict(self) -> bool {
        self.has(Provision::Rounding) || self.has(Provision::Flags)
    }

    /// The model that allows nothing, and demands what this one does.
    pub fn demands(self) -> FpModel {
        FpModel(self.0 & FpModel::STRICT.0)
    }

    /// The model that allows what this one does, and demands nothing.
    pub fn permissions(self) -> FpModel {
        FpModel(self.0 & !FpModel::STRICT.0)
    }

    /// What is left of it for an op on fixed-point numbers.
    pub fn for_fixed(self) -> FpModel {
        FpModel(self.0 & 1 << Provision::Wraps as u16)
    }

    /// Fusing would lose the flags of the product.
    pub fn may_fuse(self) -> bool {
        self.has(Provision::Fuse) && !self.is_strict()
    }

    pub fn may_reorder(self) -> bool {
        self.has(Provision::Reorder)
    }
}

/// The nearest model that has a name, and how this one differs from it: `fast-fuse`.
impl fmt::Display for FpModel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let distance = |(named, _): &(FpModel, &str)| (named.0 ^ self.0).count_ones();
        let (nearest, name) = FpModel::NAMED.into_iter().min_by_key(distance).expect("some have names");
        out.write_str(name)?;
        PROVISIONS
            .iter()
            .filter(|&&(provision, _)| self.has(provision) != nearest.has(provision))
            .try_for_each(|&(provision, word)| {
                write!(out, "{}{word}", if self.has(provision) { '+' } else { '-' })
            })
    }
}

impl fmt::Debug for FpModel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
