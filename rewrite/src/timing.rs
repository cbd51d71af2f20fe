//! When a value is ready, as an op in a loop sees it: before the loop, or only after the iteration before.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{Control, Function, Kind, Op, Region, Value};

pub struct Timing<'f> {
    function: &'f Function,
    nesting: &'f Nesting<'f>,
    /// The values that depend on what their innermost loop carries.
    is_recurrent: SecondaryMap<Value, bool>,
}

impl<'f> Timing<'f> {
    pub fn new(function: &'f Function, nesting: &'f Nesting<'f>) -> Timing<'f> {
        let mut timing = Timing { function, nesting, is_recurrent: SecondaryMap::new() };
        timing.region(function.body, None);
        timing
    }

    /// Whether a value is the same throughout a loop. With no loop, only constants are.
    pub fn is_invariant(&self, value: Value, innermost: Option<Op>) -> bool {
        self.function.constant(value).is_some()
            || innermost.is_some_and(|op| !self.nesting.defines(op, value))
    }

    /// Whether a value has to wait for the iteration before.
    pub fn is_late(&self, value: Value, innermost: Option<Op>) -> bool {
        self.is_recurrent[value] && !self.is_invariant(value, innermost)
    }

    fn region(&mut self, region: Region, innermost: Option<Op>) {
        let function = self.function;
        for &op in &function[region].ops {
            let data = &function[op];
            for &inner in &data.regions {
                let indices = match data.kind {
                    Kind::Control(Control::While) => 0,
                    Kind::Control(Control::For(_)) => 1,
                    _ => usize::MAX,
                };
                for &carried in function[inner].parameters.iter().skip(indices) {
                    self.is_recurrent[carried] = true;
                }
                self.region(inner, if data.kind.is_loop() { Some(op) } else { innermost });
            }
            let yields = data.regions.iter().flat_map(|&inner| &function[inner].yields);
            let mut inputs = data.operands.iter().chain(yields.filter(|_| !data.kind.is_loop()));
            let is_recurrent = inputs.any(|&input| self.is_late(input, innermost));
            data.results.iter().for_each(|&result| self.is_recurrent[result] = is_recurrent);
        }
    }
}
