//! Asks for the cache lines that lie some way past the vectors that an innermost loop reads and writes.

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Demand, Effect, Function, Kind, Knob, Memory, Op, Rewrite, Rewriter, Space, rebuild,
};
use rustc_hash::FxHashSet;

use crate::addresses::access_of;

pub const LINE_BYTES: i32 = 64;
const DISTANCES: [u32; 6] = [128, 256, 512, 1024, 2048, 4096];

/// For a loop that is known to outrun the caches. Only tuning can tell whether any other gains.
const STREAMED_DISTANCE: u32 = 2048;

pub fn prefetch(function: &Function) -> Function {
    let is_streamed = |op: Op| function[op].kind.demand() == Some(Demand::Streamed);
    if function.knobs.is_none() && !function.ops_in(&[function.body]).any(is_streamed) {
        return function.clone();
    }
    let all = streams(function, |_| true);
    let pass = match (!all.is_empty()).then(|| function.choose(Knob::Prefetch, None, 0, || DISTANCES)) {
        None | Some(0) => {
            let writes =
                function.ops_in(&[function.body]).filter(|&op| function[op].kind.effect() == Effect::Writes);
            let written: FxHashSet<Space> = writes.filter_map(|op| function.space(op)).collect();
            let mut accesses = streams(function, is_streamed);
            accesses.retain(|&op| function.space(op).is_some_and(|space| !written.contains(&space)));
            Prefetch { accesses, distance: STREAMED_DISTANCE }
        }
        Some(distance) => Prefetch { accesses: all, distance },
    };
    if pass.accesses.is_empty() { function.clone() } else { rebuild(function, &mut { pass }) }
}

/// One access for each line that an iteration reaches.
fn streams(function: &Function, is_wanted: impl Fn(Op) -> bool) -> FxHashSet<Op> {
    let (facts, is_loop) = (Facts::shallow(function), |op: &Op| function[*op].kind.is_loop());
    let innermost = function.ops_in(&[function.body]).filter(|op| is_loop(op) && is_wanted(*op));
    let mut chosen = FxHashSet::default();
    for looped in innermost.filter(|&op| !function.ops_in(&function[op].regions).any(|inner| is_loop(&inner)))
    {
        let mut lines = FxHashSet::default();
        for &op in function[looped].regions.iter().flat_map(|&region| &function[region].ops) {
            let data = &function[op];
            let Some((access, position)) = access_of(data) else { continue };
            let is_stream = !matches!(data.kind, Kind::Memory(Memory::Gather(_) | Memory::Scatter(_)))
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
