//! Asks for the cache lines that lie some way past the vectors that an innermost loop reads and writes.

use nc_analysis::Facts;
use nc_dialects::{Arith, Function, Kind, Knob, Memory, Op, Rewrite, Rewriter, Space, rebuild};
use rustc_hash::FxHashSet;

use crate::addresses::access_of;

const LINE_BYTES: i32 = 64;
const DISTANCES: [u32; 6] = [128, 256, 512, 1024, 2048, 4096];

pub fn prefetch(function: &Function) -> Function {
    if function.knobs.is_none() {
        return function.clone();
    }
    let accesses = streams(function);
    match (!accesses.is_empty()).then(|| function.choose(Knob::Prefetch, None, 0, || DISTANCES)) {
        None | Some(0) => function.clone(),
        Some(distance) => rebuild(function, &mut Prefetch { accesses, distance }),
    }
}

/// One access for each line that an iteration reaches.
fn streams(function: &Function) -> FxHashSet<Op> {
    let (facts, is_loop) = (Facts::new(function), |op: &Op| function[*op].kind.is_loop());
    let innermost = function.ops_in(&[function.body]).filter(is_loop);
    let mut chosen = FxHashSet::default();
    for looped in innermost.filter(|&op| !function.ops_in(&function[op].regions).any(|inner| is_loop(&inner)))
    {
        let mut lines = FxHashSet::default();
        for &op in function[looped].regions.iter().flat_map(|&region| &function[region].ops) {
            let data = &function[op];
            let Some((access, position)) = access_of(data) else { continue };
            let is_stream = !matches!(data.kind, Kind::Memory(Memory::Gather(_) | Memory::Scatter(_)))
                && data.operands.len() == position + 1
                && function.ty(*data.results.first().unwrap_or(&data.operands[0])).is_vector()
                && ![Space::SPILL, Space::TABLES].contains(&access.space)
                && facts.nesting().defines(looped, data.operands[position]);
            let address = facts.poly(data.operands[position]) + i128::from(access.offset);
            if is_stream
                && lines.insert((
                    address.without_constant(),
                    address.constant_term().div_euclid(LINE_BYTES.into()),
                ))
            {
                chosen.insert(op);
            }
        }
    }
    chosen
}

struct Prefetch {
    accesses: FxHashSet<Op>,
    distance: u32,
}

impl Rewrite for Prefetch {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if let Some((access, position)) = access_of(&rewriter.old[op]).filter(|_| self.accesses.contains(&op))
        {
            let address = rewriter.get(rewriter.old[op].operands[position]);
            let ahead = rewriter.new.arith_with(
                Arith::Add,
                address,
                i64::from(access.offset) + i64::from(self.distance),
            );
            rewriter.new.statement(Memory::Prefetch, &[ahead]);
        }
        rewriter.copy(op, self);
    }
}
