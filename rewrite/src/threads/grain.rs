//! Rounds the size of chunks up to whole rounds of the loop inside, so that only the last one has a tail.

use nc_dialects::{
    Arith, Builder, Change, Control, Fate, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Span, Type,
    Value, Verdict, rebuild,
};

/// Takes a function whose loops have their verdicts.
pub fn fit_chunks(function: &Function) -> Function {
    let has_threads = function.ops_in(&[function.body]).any(|op| function[op].kind.threads().is_some());
    if has_threads { rebuild(function, &mut Fit) } else { function.clone() }
}

struct Fit;

impl Rewrite for Fit {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let Kind::Control(Control::Parallel(_)) = data.kind else { return rewriter.copy(op, self) };
        let (round, least) = grains(rewriter.old, data.span);
        let mut operands = rewriter.get_all(&data.operands);
        let builder = &mut rewriter.new;
        builder.judge(Verdict::new(data.span, Fate::Threaded { grain: round }));
        let count = builder.arith(Arith::Sub, &[operands[1], operands[0]]);
        let is_short = builder.arith_with(Arith::Lt, count, 2 * i64::from(round));
        let [fine, coarse] = [least, round].map(|grain| round_up(builder, operands[2], grain.into()));
        operands[2] = builder.select(is_short, fine, coarse);
        let chunk = builder.open(RegionRole::Loop, &[Type::I64; 2]);
        rewriter.inline(data.regions[0], &chunk, self);
        let region = rewriter.new.close(&[]);
        rewriter.new.push_with_regions(data.kind.clone(), &operands, &[region], &[]);
    }
}

/// How many iterations of the loop at `span` run together in its main round, and in its least.
fn grains(function: &Function, span: Span) -> (u32, u32) {
    let verdicts = function.verdicts.iter().filter(|verdict| verdict.span == span);
    let grains = verdicts.map(|verdict| match &verdict.fate {
        Fate::Vectorised(how) => (how.lanes * how.unroll, how.lanes),
        Fate::Tiled(how) if how.band_is_outer => (how.band, how.sides[0]),
        Fate::Tiled(how) => (how.sides[0], how.sides[0]),
        Fate::Rescheduled(changes) => (
            changes.iter().map(|change| if let Change::Jammed(rows) = change { *rows } else { 1 }).product(),
            1,
        ),
        _ => (1, 1),
    });
    grains.max().unwrap_or((1, 1))
}

fn round_up(builder: &mut Builder, size: Value, grain: i64) -> Value {
    let raised = builder.arith_with(Arith::Add, size, grain - 1);
    if grain.count_ones() == 1 {
        return builder.arith_with(Arith::And, raised, -grain);
    }
    let rounds = builder.arith_with(Arith::Div, raised, grain);
    builder.arith_with(Arith::Mul, rounds, grain)
}
