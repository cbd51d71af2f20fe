//! The values that each input may take, and hard ones among them.

use std::collections::BTreeMap;

use fastrand::Rng;
use nc_dialects::{
    Arith, Control, Definition, Element, Function, Kind, Memory, Mode, Scalar, Signature, Tolerance, Value,
};

use crate::call::is_size;

/// An interval of one type. Its values are numbered in order by their *ranks*, and that of zero is 0.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    pub scalar: Scalar,
    pub low: i128,
    pub high: i128,
}

/// A way to draw values.
#[derive(Clone, Copy)]
pub enum Style {
    Uniform,
    /// The same, but from 0 to 1 if the range has no limit to speak of.
    Ordinary,
    /// Every binade is as likely.
    Binades,
    End,
    NearEnd,
    /// Just above a high power of two, where the spacing is widest for the size.
    AbovePower,
    /// Around 1, whatever the range.
    Moderate,
    /// Beside a multiple of a half, or of π/2.
    Landmark,
}

impl Style {
    pub fn any(random: &mut Rng) -> Style {
        use Style::{AbovePower, Binades, End, Landmark, Moderate, NearEnd, Uniform};
        let styles =
            [Uniform, Uniform, Uniform, Binades, End, NearEnd, NearEnd, AbovePower, Moderate, Landmark];
        styles[random.usize(..styles.len())]
    }
}

impl Domain {
    pub fn whole(scalar: Scalar) -> Domain {
        let largest = || i128::from(scalar.infinity()) - 1;
        let (low, high) = if scalar.is_float() { (-largest(), largest()) } else { scalar.integer_range() };
        Domain { scalar, low, high }
    }

    fn within(self, [low, high]: [f64; 2]) -> Domain {
        let [below, above] = [low, high].map(|end| self.nearest(end));
        let low = below + i128::from(self.value(below) < low);
        self.between(low, above - i128::from(self.value(above) > high))
    }

    /// It stays as it is if nothing would be left.
    fn between(self, low: i128, high: i128) -> Domain {
        let (low, high) = (low.max(self.low), high.min(self.high));
        if low <= high { Domain { low, high, ..self } } else { self }
    }

    pub fn clamp(self, rank: i128) -> i128 {
        rank.clamp(self.low, self.high)
    }

    pub fn bits(self, rank: i128) -> u64 {
        match self.scalar {
            scalar if !scalar.is_float() => scalar.wrap(rank),
            scalar => rank.unsigned_abs() as u64 | if rank < 0 { scalar.sign_bit() } else { 0 },
        }
    }

    fn rank(self, bits: u64) -> i128 {
        match self.scalar {
            scalar if !scalar.is_float() => scalar.to_integer(bits),
            scalar if bits & scalar.sign_bit() != 0 => -i128::from(bits ^ scalar.sign_bit()),
            _ => bits.into(),
        }
    }

    pub fn value(self, rank: i128) -> f64 {
        if self.scalar.is_real() { self.scalar.to_float(self.bits(rank)) } else { rank as f64 }
    }

    pub fn nearest(self, value: f64) -> i128 {
        self.clamp(if self.scalar.is_real() {
            self.rank(self.scalar.round(value))
        } else {
            value.round() as i128
        })
    }

    pub fn draw(self, style: Style, random: &mut Rng) -> i128 {
        let [low, high] = [self.low, self.high].map(|rank| self.value(rank));
        let (share, end) = (random.f64(), if random.bool() { self.low } else { self.high });
        let sign = if low >= 0.0 || high > 0.0 && random.bool() { 1.0 } else { -1.0 };
        match style {
            // An integer with no range is most often an index or a count.
            _ if !self.scalar.is_real()
                && high - low > 1e9
                && !matches!(style, Style::Binades | Style::End) =>
            {
                self.clamp(random.i128(0..4))
            }
            Style::Ordinary if high - low > 1e30 => self.nearest(share),
            Style::Uniform | Style::Ordinary => {
                self.scrambled(self.nearest(low * (1.0 - share) + high * share), random)
            }
            Style::Binades => random.i128(self.low..=self.high),
            Style::End => end,
            Style::NearEnd => self.nudged(end, random),
            Style::AbovePower => {
                let binade = if sign > 0.0 { high } else { -low }.log2().floor() - f64::from(random.u8(..3));
                self.scrambled(self.nearest(sign * binade.exp2() * (1.0 + share * share / 4.0)), random)
            }
            Style::Moderate => self.scrambled(self.nearest(sign * (share * 16.0 - 8.0).exp2()), random),
            Style::Landmark => {
                let unit = if random.u8(..4) == 0 { std::f64::consts::FRAC_PI_2 } else { 0.5 };
                let near =
                    if random.bool() { low * (1.0 - share) + high * share } else { sign * share * 1.2 };
                let landmark = self.nearest((near / unit).round() * unit);
                if random.bool() { landmark } else { self.nudged(landmark, random) }
            }
        }
    }

    /// A step of any scale, from one value to a few binades.
    pub fn step(self, random: &mut Rng) -> i128 {
        let digits = if self.scalar.is_float() { self.scalar.digits() + 2 } else { 8 };
        let span = (self.high - self.low).max(1).ilog2().min(digits);
        let most = 1 << random.u32(..=span);
        random.i128(1..=most) * if random.bool() { 1 } else { -1 }
    }

    /// A step that would leave the domain goes the other way.
    pub fn nudged(self, rank: i128, random: &mut Rng) -> i128 {
        let step = self.step(random);
        self.clamp(if self.clamp(rank + step) == rank + step { rank + step } else { rank - step })
    }

    /// A draw through `f64` arithmetic has zeros for its last digits, and those would hide errors.
    fn scrambled(self, rank: i128, random: &mut Rng) -> i128 {
        if self.scalar == Scalar::F64 { self.clamp(rank + random.i128(-64..64)) } else { rank }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Size,
    Input,
    /// It starts as zeros.
    Output,
}

pub struct Slot {
    pub role: Role,
    /// For each lane of one element.
    pub lanes: Vec<Domain>,
    pub carries: Option<Tolerance>,
}

impl Slot {
    pub fn lane(&self, position: usize) -> Domain {
        self.lanes[position % self.lanes.len()]
    }
}

/// One slot for each parameter.
pub struct Domains(pub Vec<Slot>);

impl Domains {
    pub fn new(kernel: &Function, declared: &BTreeMap<usize, [f64; 2]>) -> Domains {
        let signature = &kernel.signature;
        let slots = signature.parameters.iter().enumerate().map(|(position, parameter)| {
            let role = match parameter.mode {
                _ if is_size(signature, position) => Role::Size,
                Mode::In | Mode::Mut => Role::Input,
                Mode::Out | Mode::Result => Role::Output,
            };
            let element = parameter.element();
            let range = declared.get(&position).filter(|_| !matches!(element, Element::Struct(_)));
            let domain = |(_, scalar)| match Domain::whole(scalar) {
                whole if role == Role::Size => whole.between(0, i128::MAX),
                whole => whole,
            };
            let narrow = |domain: Domain| range.map_or(domain, |&range| domain.within(range));
            let carries = signature.tolerances.get(&position).and_then(|tolerances| tolerances.carries);
            Slot { role, lanes: element.lanes().into_iter().map(domain).map(narrow).collect(), carries }
        });
        let mut domains = Domains(slots.collect());
        for op in kernel.ops_in(&[kernel.body]) {
            if let Kind::Control(Control::Declare(_)) = kernel[op].kind {
                domains.obey(kernel, kernel[op].operands[0]);
            }
        }
        domains
    }

    /// Narrows each field of a struct by its own range. Only the statements of that range tell the fields apart.
    fn obey(&mut self, kernel: &Function, condition: Value) -> Option<()> {
        let test = kernel.producer(condition)?;
        let &[left, right] = &test.operands[..] else { return None };
        let gap = match test.kind {
            Kind::Arith(Arith::And) => return self.obey(kernel, left).and(self.obey(kernel, right)),
            Kind::Arith(Arith::Le) => 0,
            Kind::Arith(Arith::Lt) => 1,
            _ => return None,
        };
        let inner = |op: Arith| kernel.operands_of(left, op).map(|operands| operands[0]);
        let whole = Domain::whole(kernel.ty(left).scalar);
        let (subject, low, high) = match [left, right]
            .map(|side| Some(whole.rank(kernel.uniform_constant(side)?)))
        {
            [Some(low), None] => (right, low + gap, i128::MAX),
            [None, Some(high)] if let Some(signed) = inner(Arith::Abs) => (signed, gap - high, high - gap),
            [None, Some(high)] if let Some(signed) = inner(Arith::Cast) => (signed, 0, high - gap),
            [None, Some(high)] => (left, i128::MIN, high - gap),
            [Some(_), Some(_)] | [None, None] => return None,
        };
        let (view, indices) = kernel.operands_of(subject, Memory::Load)?.split_first()?;
        let view = kernel.view(*view);
        let Definition::Parameter(region, position) = kernel.definition(view.address) else { return None };
        let element = kernel.signature.parameters.get(position).filter(|_| region == kernel.body)?.element();
        let Element::Struct(layout) = &element else { return None };
        let offset = kernel.constant_part(*indices.last()?).checked_mul(view.element.bytes().into())?;
        let field = layout.fields.iter().rfind(|field| i64::from(field.offset) <= offset)?;
        for (domain, (offset, _)) in self.0[position].lanes.iter_mut().zip(element.lanes()) {
            if (field.offset..field.offset + field.bytes()).contains(&(offset as u32)) {
                *domain = domain.between(low, high);
            }
        }
        Some(())
    }

    /// A value for each parameter, of which only those of sizes count. Later attempts stray further from the goal.
    pub fn sizes_near(&self, goal: i64, attempt: usize, random: &mut Rng) -> Vec<i64> {
        let mut size = |slot: &Slot| {
            let (domain, near) = (slot.lanes[0], slot.lanes[0].clamp(goal.into()));
            let stray = match (attempt, random.u8(..3)) {
                (0, _) | (_, 0) => near,
                (_, 1) => near + random.i128(-8..=8),
                _ => random.i128(near / 4..=2 * near.max(1)),
            };
            domain.clamp(stray) as i64
        };
        self.0.iter().map(|slot| if slot.role == Role::Size { size(slot) } else { 0 }).collect()
    }

    pub fn sizes_end_by(&self, goal: i64) -> bool {
        self.0.iter().all(|slot| slot.role != Role::Size || slot.lanes[0].high <= goal.into())
    }

    /// How many lanes each parameter has. `None` if an extent is negative or overflows.
    pub fn lane_counts(&self, signature: &Signature, sizes: &[i64]) -> Option<Vec<usize>> {
        let size = |position: usize| Some(sizes[position]);
        let pairs = signature.parameters.iter().zip(&self.0);
        pairs.map(|(parameter, slot)| parameter.element_count(&size)?.checked_mul(slot.lanes.len())).collect()
    }
}
