//! The limits that keep the time, memory and stack of a compilation bounded.

use nc_dialects::{Diagnostic, Span};

pub struct Limit {
    name: &'static str,
    pub most: usize,
    unit: &'static str,
}

pub const SOURCE_SIZE: Limit = Limit { name: "source size", most: 4 << 20, unit: "bytes" };
pub const NESTING: Limit = Limit { name: "nesting", most: 256, unit: "levels" };
pub const FPCORE_NESTING: Limit = Limit { name: "nesting", most: 2048, unit: "levels" };
pub const FPCORE_SIZE: Limit = Limit { name: "the size of a core", most: 100_000, unit: "operations" };
pub const OPERATORS: Limit = Limit { name: "expression length", most: 12_000, unit: "operators" };
pub const INLINING_DEPTH: Limit = Limit { name: "inlining depth", most: 1024, unit: "nested calls" };
pub const INLINED_NESTING: Limit = Limit { name: "nesting after inlining", most: 16_384, unit: "levels" };
pub const CONTROL_NESTING: Limit =
    Limit { name: "control flow", most: 2048, unit: "nested branches, loops and early exits" };
pub const UNROLLED_SIZE: Limit = Limit { name: "unrolled size", most: 2_000_000, unit: "steps" };
pub const CONSTANT_STEPS: Limit = Limit { name: "constant evaluation", most: 20_000_000, unit: "steps" };
pub const CONSTANT_SIZE: Limit = Limit { name: "constant size", most: 1 << 20, unit: "elements" };
pub const RANK: Limit = Limit { name: "rank", most: 32, unit: "axes" };
pub const TUPLE_SIZE: Limit = Limit { name: "tuple size", most: 1024, unit: "parts" };
pub const STRUCT_FIELDS: Limit = Limit { name: "struct size", most: 1024, unit: "fields" };
pub const ARRAY_PAIRS: Limit = Limit { name: "overlap checks", most: 10_000, unit: "pairs of arrays" };
pub const INFERENCE_ROUNDS: Limit = Limit { name: "type inference", most: 32, unit: "rounds" };

impl Limit {
    pub fn message(&self) -> String {
        format!("over the limit on {}: more than {} {}", self.name, self.most, self.unit)
    }

    pub fn exceeded(&self, span: Span) -> Diagnostic {
        Diagnostic::new(self.message()).label(span, "the limit is passed here")
    }
}
