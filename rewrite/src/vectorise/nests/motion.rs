//! How an access moves from one iteration of a loop to the next.

use nc_dialects::{Control, Kind, Op, Value};

use super::band::{Band, index_of};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Motion {
    None,
    Contiguous,
    Near,
    /// By the same distance each time.
    Far,
    Irregular,
}

impl Band<'_> {
    pub fn motion(&self, access: Op, looped: Op) -> Motion {
        let (function, nesting) = (self.function(), self.facts.nesting());
        let is_counted = function[looped].kind != Control::While.into();
        let Some(offset) = self.facts.offset(access).filter(|_| is_counted) else { return Motion::Irregular };
        let index = index_of(function, looped);
        // What the nest computes may follow the index. So may the index of an inner loop, by way of its start.
        let counts = |op: Op, symbol: Value| match function[op].kind {
            Kind::Control(Control::For(_)) => {
                let start = self.facts.poly(function[op].operands[0]);
                let is_apart =
                    |symbol| symbol != index && self.is_index(symbol) || !nesting.defines(looped, symbol);
                index_of(function, op) == symbol
                    && (self.loops.contains(&op) || start.symbols().all(is_apart))
            }
            Kind::Control(Control::Reduce(_)) => {
                function[function[op].regions[0]].parameters.contains(&symbol)
            }
            _ => false,
        };
        let scope = if self.loops.contains(&looped) { self.loops[0] } else { looped };
        let is_steady = |symbol| {
            !nesting.defines(scope, symbol) || nesting.enclosing(access).any(|op| counts(op, symbol))
        };
        match offset.split(index).0.as_constant().map(i64::unsigned_abs) {
            _ if !offset.symbols().all(is_steady) => Motion::Irregular,
            Some(0) => Motion::None,
            Some(1) => Motion::Contiguous,
            Some(2..=4) => Motion::Near,
            _ => Motion::Far,
        }
    }

    fn is_index(&self, value: Value) -> bool {
        (0..self.loops.len()).any(|position| self.index(position) == value)
    }
}
