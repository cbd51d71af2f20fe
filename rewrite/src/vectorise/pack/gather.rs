//! Brings lanes that have been computed or loaded together in one permute.

use nc_dialects::{ANY_LANE, Access, Arith, Memory, Value};

use super::block::{Place, Source};
use super::packer::{Lane, Packer, Wanted};
use crate::permute::unit;
use crate::sums::Term;
use crate::vectorise::offset_address;

/// Where a lane comes from.
#[derive(Clone, Copy)]
enum Origin {
    Anywhere,
    Constant(u64),
    /// A value of the new function.
    Scalar(Value),
    Vector(Value, u32),
}

impl Packer<'_, '_, '_> {
    pub fn gather(&mut self, wanted: &Wanted) -> Value {
        let copied = self.copied(wanted);
        let mut origin = |(position, &lane): (usize, &Lane)| match (lane, &copied) {
            (Lane::Any, _) => (Origin::Anywhere, false),
            (Lane::Constant(bits), _) => (Origin::Constant(bits), false),
            (Lane::Term(_), Some((vector, lanes))) => (Origin::Vector(*vector, lanes[position]), false),
            (Lane::Term(term), None) => self.origin(term),
        };
        let (mut origins, signs): (Vec<Origin>, Vec<bool>) =
            wanted.lanes.iter().enumerate().map(&mut origin).unzip();
        self.shuffles += origins.chunks(self.plan.lanes as usize).map(layers).sum::<usize>();
        self.join_scalars(wanted, &mut origins);
        let mut sources: Vec<Value> = origins
            .iter()
            .filter_map(|origin| if let Origin::Vector(vector, _) = origin { Some(*vector) } else { None })
            .collect();
        sources.sort_unstable();
        sources.dedup();
        let builder = self.as_mut();
        let lengths = sources.iter().map(|&source| builder.ty(source).lanes);
        let starts: Vec<u32> =
            lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
        let index = |origin: &Origin| match origin {
            Origin::Vector(vector, lane) => starts[sources.partition_point(|source| source < vector)] + lane,
            Origin::Anywhere | Origin::Constant(_) | Origin::Scalar(_) => ANY_LANE,
        };
        let vector = builder.permute(&sources, origins.iter().map(index));
        self.flip(vector, &signs)
    }

    /// A vector that has all the terms already, with the lane of each. One shuffle of it is likely to be
    /// cheaper than going back to their homes.
    fn copied(&self, wanted: &Wanted) -> Option<(Value, Vec<u32>)> {
        let first = wanted.lanes.iter().find_map(|lane| lane.term())?;
        let &(vector, _, is_padded) = self.copies.get(&first)?;
        let position = |lane: &Lane| match lane.term() {
            Some(term) => self.copies.get(&term).filter(|copy| copy.0 == vector).map(|copy| copy.1),
            None => Some(ANY_LANE),
        };
        let is_loaded = matches!(self.block.source(first.value), None | Some(Source::Loaded { .. }));
        let positions = wanted.lanes.iter().map(position).collect::<Option<_>>()?;
        (!is_loaded && (wanted.may_pad || !is_padded)).then_some((vector, positions))
    }

    /// Where a term is, and whether what is there has yet to be negated.
    fn origin(&mut self, term: Term) -> (Origin, bool) {
        if let Some(&(vector, lane)) = self.homes.get(&term) {
            return (Origin::Vector(vector, lane), false);
        } else if let Some(&(vector, lane)) = self.homes.get(&Term::positive(term.value)) {
            return (Origin::Vector(vector, lane), true);
        }
        if let Some(&Source::Loaded { run, position }) = self.block.source(term.value)
            && self.block.reads[run].values.len() > 1
        {
            return (Origin::Vector(self.read(run), position), term.is_negative);
        }
        self.scalars.insert(term.value);
        let scalar = self.rewriter.get(term.value);
        (
            Origin::Scalar(if term.is_negative {
                self.as_mut().arith(Arith::Neg, &[scalar])
            } else {
                scalar
            }),
            false,
        )
    }

    fn read(&mut self, position: usize) -> Value {
        *self.reads.entry(position).or_insert_with(|| {
            let run = &self.block.reads[position];
            match run.place {
                Place::Memory { view, ref offset, .. } => {
                    let address = offset_address(self.rewriter, view, offset);
                    let access = Access { space: self.rewriter.old.view(view).space, offset: 0 };
                    self.rewriter.new.value(
                        Memory::Read(access),
                        &[address],
                        run.element.by(run.values.len() as u32),
                    )
                }
                Place::Carried(group) => self.vectoriser.packing.carried[group],
                Place::Tree(_) => unreachable!("a tree is only ever a result"),
            }
        })
    }

    /// Puts the constants and the scalars in one vector, each in the lane that wants it.
    fn join_scalars(&mut self, wanted: &Wanted, origins: &mut [Origin]) {
        let builder = self.as_mut();
        let scalar = |origin: &Origin| match *origin {
            Origin::Constant(bits) => Some(builder.bits(wanted.scalar, bits)),
            Origin::Scalar(value) => Some(value),
            Origin::Anywhere | Origin::Vector(..) => None,
        };
        let scalars: Vec<Option<Value>> = origins.iter().map(scalar).collect();
        let Some(&filler) = scalars.iter().flatten().next() else { return };
        let vector =
            builder.build(&scalars.iter().map(|scalar| scalar.unwrap_or(filler)).collect::<Vec<_>>());
        for ((origin, scalar), lane) in origins.iter_mut().zip(scalars).zip(0..) {
            if scalar.is_some() {
                *origin = Origin::Vector(vector, lane);
            }
        }
    }

    /// Negates some lanes.
    pub fn flip(&mut self, vector: Value, signs: &[bool]) -> Value {
        let builder = self.as_mut();
        let scalar = builder.ty(vector).scalar;
        if !signs.contains(&true) {
            vector
        } else if !signs.contains(&false) {
            builder.arith(Arith::Neg, &[vector])
        } else if scalar.is_float() {
            let bits: Vec<u64> = signs.iter().map(|&flips| u64::from(flips) * scalar.sign_bit()).collect();
            let operands = [builder.bitcast(vector, scalar.signed()), builder.lanes(scalar.signed(), bits)];
            let flipped = builder.arith(Arith::Xor, &operands);
            builder.bitcast(flipped, scalar)
        } else {
            let units =
                builder.lanes(scalar, signs.iter().map(|&flips| unit(scalar, flips)).collect::<Vec<_>>());
            builder.arith(Arith::Mul, &[vector, units])
        }
    }
}

/// How many shuffles make a register, if those of a transpose are shared.
fn layers(register: &[Origin]) -> usize {
    let place = |(origin, position): (&Origin, u32)| match *origin {
        Origin::Vector(vector, lane) => {
            Some(((vector, lane / register.len() as u32), lane % register.len() as u32 == position))
        }
        Origin::Anywhere | Origin::Constant(_) | Origin::Scalar(_) => None,
    };
    let (mut sources, in_place): (Vec<_>, Vec<bool>) = register.iter().zip(0..).filter_map(place).unzip();
    sources.sort_unstable();
    sources.dedup();
    (sources.len().next_power_of_two().ilog2() as usize).max(usize::from(in_place.contains(&false)))
}
