//! The numbers of a constant, apart from any function.

use std::rc::Rc;
use std::sync::Arc;

use nc_dialects::{Builder, Origin, Scalar, Traced, Value};

/// In row-major order, with the parts of a complex number side by side.
#[derive(Clone, Default)]
pub struct Lanes {
    pub bits: Rc<[u64]>,
    /// One for each number, unless none has any.
    origins: Option<Rc<[Option<Arc<Origin>>]>>,
}

impl Lanes {
    pub fn exact(bits: impl Into<Rc<[u64]>>) -> Lanes {
        Lanes { bits: bits.into(), origins: None }
    }

    /// `None` unless all are constants.
    pub fn of(builder: &Builder, values: impl IntoIterator<Item = Value>) -> Option<Lanes> {
        values.into_iter().map(|value| builder.traced(value)).collect()
    }

    pub fn get(&self, scalar: Scalar, position: usize) -> Traced {
        let origin = self.origins.as_ref().and_then(|origins| origins[position].clone());
        Traced { scalar, bits: self.bits[position], origin }
    }

    pub fn iter(&self, scalar: Scalar) -> impl Iterator<Item = Traced> {
        (0..self.bits.len()).map(move |position| self.get(scalar, position))
    }

    pub fn has_origins(&self) -> bool {
        self.origins.is_some()
    }

    pub fn repeat(&self, count: usize) -> Lanes {
        let repeat =
            |origins: &Rc<[_]>| origins.iter().cycle().take(count * origins.len()).cloned().collect();
        Lanes { bits: self.bits.repeat(count).into(), origins: self.origins.as_ref().map(repeat) }
    }
}

impl FromIterator<Traced> for Lanes {
    fn from_iter<I: IntoIterator<Item = Traced>>(constants: I) -> Lanes {
        let (mut bits, mut origins) = (Vec::new(), Vec::new());
        for constant in constants {
            if constant.origin.is_some() {
                origins.resize(bits.len(), None);
                origins.push(constant.origin);
            }
            bits.push(constant.bits);
        }
        let origins = (!origins.is_empty()).then(|| {
            origins.resize(bits.len(), None);
            origins.into()
        });
        Lanes { bits: bits.into(), origins }
    }
}
