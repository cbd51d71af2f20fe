//! Removes what a kernel's results do not depend on: ops, carried values, the results of an `if`, whole
//! loops, and scratch that is never read. A `while` always stays, since it may not end.

mod liveness;
mod unchanged;

use nc_dialects::{Control, Function, Kind, Op, Region, RegionRole, Rewrite, Rewriter, Value, rebuild};

use liveness::Liveness;
use unchanged::Unchanged;

pub fn dce(function: &Function) -> Function {
    let unchanged = Unchanged::new(function);
    let live = Liveness::new(function, &unchanged);
    rebuild(function, &mut Sweep { unchanged: &unchanged, live })
}

/// Where the entries of [`Function::handed_along`] begin in an op's lists. `None` if the list has none.
struct Layout {
    operands: Option<usize>,
    parameters: Option<usize>,
    /// For the first region. In a second, they begin at once.
    yields: usize,
}

impl Layout {
    fn of(kind: &Kind) -> Layout {
        if matches!(kind, Kind::Control(Control::For(_))) {
            Layout { operands: Some(3), parameters: Some(1), yields: 0 }
        } else if *kind == Control::While.into() {
            Layout { operands: Some(0), parameters: Some(0), yields: 1 }
        } else {
            Layout { operands: None, parameters: None, yields: 0 }
        }
    }

    fn yields_of(&self, region: usize) -> Option<usize> {
        Some(if region == 0 { self.yields } else { 0 })
    }
}

/// `values` without those, counted from `first`, whose entry in `keep` is false.
fn kept(values: &[Value], first: Option<usize>, keep: &[bool]) -> Vec<Value> {
    let slot = |position: usize| keep.get(position.checked_sub(first?)?);
    (0..values.len()).filter(|&position| slot(position) != Some(&false)).map(|k| values[k]).collect()
}

struct Sweep<'a> {
    unchanged: &'a Unchanged,
    live: Liveness,
}

impl Rewrite for Sweep<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if self.live.ops[op] && data.regions.is_empty() {
            rewriter.copy(op, self);
        } else if self.live.ops[op] {
            self.copy_live_parts(rewriter, op);
        }
        self.forward(rewriter, &data.results);
    }
}

impl Sweep<'_> {
    fn copy_live_parts(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        let layout = Layout::of(&data.kind);
        let keep: Vec<bool> = data.results.iter().map(|&result| self.live.values[result]).collect();
        let operands = rewriter.get_all(&kept(&data.operands, layout.operands, &keep));
        let role = if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
        let copy_region = |(position, &region): (usize, &Region)| {
            let parameters = kept(&old[region].parameters, layout.parameters, &keep);
            let arguments = rewriter.new.open(role, &old.types(&parameters));
            rewriter.set_all(&parameters, &arguments);
            self.forward(rewriter, &old[region].parameters);
            for &inner in &old[region].ops {
                rewriter.locate(inner);
                self.op(rewriter, inner);
            }
            let yields = rewriter.get_all(&kept(&old[region].yields, layout.yields_of(position), &keep));
            rewriter.new.close(&yields)
        };
        let regions: Vec<Region> = data.regions.iter().enumerate().map(copy_region).collect();
        let results = kept(&data.results, Some(0), &keep);
        rewriter.locate(op);
        let new =
            rewriter.new.push_with_regions(data.kind.clone(), &operands, &regions, &old.types(&results));
        rewriter.set_all(&results, &new);
    }

    /// Maps those of `values` that only repeat an earlier value.
    fn forward(&self, rewriter: &mut Rewriter, values: &[Value]) {
        for &value in values {
            let original = self.unchanged.original(value);
            if original != value && self.live.values[original] {
                rewriter.set(value, rewriter.get(original));
            }
        }
    }
}
