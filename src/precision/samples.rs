//! Ranges of parameters from sample data, as annotations for the user to take.

use std::collections::BTreeMap;
use std::fmt;

use nc_dialects::{Arith, Element, Mode, Scalar, Signature, read_lane};

use crate::call::read;
use crate::{Error, Input, Result, quoted_list};

/// What the samples of one parameter, or of one field of it, hold.
#[derive(Clone, Debug)]
pub struct SampleRange {
    pub name: String,
    pub scalar: Scalar,
    /// The least and the greatest finite number. `None` if there is none.
    pub ends: Option<[f64; 2]>,
    pub count: usize,
    pub not_finite: usize,
}

impl SampleRange {
    /// A parameter may be given any number of times, with data of any shape.
    pub fn of(signature: &Signature, inputs: &[(String, Input)]) -> Result<Vec<SampleRange>> {
        let mut ranges: BTreeMap<(usize, u32), SampleRange> = BTreeMap::new();
        let known = || {
            signature.parameters.iter().enumerate().filter(|(_, parameter)| parameter.mode != Mode::Result)
        };
        for (name, input) in inputs {
            let Some((position, parameter)) = known().find(|(_, parameter)| parameter.name == *name) else {
                let names = quoted_list(known().map(|(_, parameter)| &parameter.name[..]));
                return Err(Error::usage(format!("`{}` has no parameter `{name}`", signature.name))
                    .note(format!("its parameters: {names}")));
            };
            let array = read(parameter, input)?;
            let fields = match &array.element {
                Element::Struct(layout) => layout
                    .fields
                    .iter()
                    .map(|field| {
                        (
                            format!("{}.{}", layout.name, field.name),
                            field.offset,
                            field.bytes(),
                            field.element.lane_type(),
                        )
                    })
                    .collect(),
                element => vec![(name.clone(), 0, element.bytes(), element.lane_type())],
            };
            for (name, offset, bytes, scalar) in
                fields.into_iter().filter(|&(.., scalar)| scalar != Scalar::Bool)
            {
                let range = ranges.entry((position, offset)).or_insert(SampleRange {
                    name,
                    scalar,
                    ends: None,
                    count: 0,
                    not_finite: 0,
                });
                let parts = array
                    .bytes
                    .chunks(array.element.bytes() as usize)
                    .map(|element| &element[offset as usize..][..bytes as usize]);
                parts
                    .flat_map(|part| part.chunks(scalar.bytes() as usize))
                    .for_each(|lane| range.add(read_lane(lane)));
            }
        }
        Ok(ranges.into_values().collect())
    }

    fn add(&mut self, bits: u64) {
        let value = if self.scalar.is_real() {
            self.scalar.to_float(bits)
        } else {
            self.scalar.to_integer(bits) as f64
        };
        self.count += 1;
        if value.is_finite() {
            self.ends = Some(self.ends.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]));
        } else {
            self.not_finite += 1;
        }
    }

    /// The annotation, with its ends rounded outwards to two digits of the larger.
    pub fn annotation(&self) -> Option<String> {
        let [low, high] = self.ends?;
        let place = high.max(-low).max(f64::MIN_POSITIVE).log10().floor() as i32 - 1;
        let place = if self.scalar.is_real() { place } else { place.max(0) };
        let end = |sign: f64, end: f64| {
            let first = (sign * end / 10_f64.powi(place.max(-300))).floor() as i64;
            let mut round =
                (first..).filter_map(|count| format!("{count}e{}", place.max(-300)).parse::<f64>().ok());
            let mut bits = round.by_ref().map(|value| {
                Arith::Cast.evaluate(Scalar::F64, self.scalar, &[(sign * value + 0.0).to_bits()]).unwrap_or(0)
            });
            let number = |bits: u64| {
                if self.scalar.is_real() {
                    self.scalar.to_float(bits)
                } else {
                    self.scalar.to_integer(bits) as f64
                }
            };
            let bits =
                bits.find(|&bits| sign * number(bits) >= sign * end).expect("the numbers rise without end");
            if number(bits).is_finite() { self.scalar.format(bits) } else { format!("{end:?}") }
        };
        Some(format!("in {}..={}", end(-1.0, low), end(1.0, high)))
    }
}

impl fmt::Display for SampleRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((annotation, [low, high])) = self.annotation().zip(self.ends) else {
            return write!(out, "{}: no finite number", self.name);
        };
        let shown = |end: f64| {
            self.scalar.format(Arith::Cast.evaluate(Scalar::F64, self.scalar, &[end.to_bits()]).unwrap_or(0))
        };
        write!(
            out,
            "{} {annotation}    // {} numbers, from {} to {}",
            self.name,
            self.count,
            shown(low),
            shown(high)
        )?;
        if self.not_finite > 0 {
            write!(out, "; {} are NaN or infinite, and no range takes those", self.not_finite)?;
        }
        Ok(())
    }
}
