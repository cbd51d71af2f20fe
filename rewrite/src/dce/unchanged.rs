//! Finds the values that pass through a loop or an `if` and come out as they went in.

use cranelift_entity::SecondaryMap;
use nc_dialects::{Control, Function, Kind, OpData, Region, Value};

pub(super) struct Unchanged {
    earlier: SecondaryMap<Value, Option<Value>>,
}

impl Unchanged {
    pub fn new(function: &Function) -> Unchanged {
        let mut unchanged = Unchanged { earlier: SecondaryMap::new() };
        unchanged.search(function, function.body);
        unchanged
    }

    /// The earliest value that `value` always equals.
    pub fn original(&self, mut value: Value) -> Value {
        while let Some(earlier) = self.earlier[value] {
            value = earlier;
        }
        value
    }

    fn search(&mut self, function: &Function, region: Region) {
        for &op in &function[region].ops {
            let data = &function[op];
            data.regions.iter().for_each(|&inner| self.search(function, inner));
            let lists = function.handed_along(op);
            for (slot, &result) in data.results.iter().enumerate().filter(|_| !lists.is_empty()) {
                let values: Vec<Value> = lists.iter().map(|list| self.original(list[slot])).collect();
                if let Some(repeats) = repeats(function, data, &values) {
                    let original = Some(values[0]);
                    repeats.into_iter().chain([result]).for_each(|value| self.earlier[value] = original);
                }
            }
        }
    }
}

/// If a result is the first of the `values` that are handed along to it, the parameters that are too.
fn repeats(function: &Function, data: &OpData, values: &[Value]) -> Option<Vec<Value>> {
    match (&data.kind, values) {
        (Kind::Control(Control::For(_)), &[initial, carried, next]) => {
            (next == carried || next == initial || never_runs(function, data)).then(|| vec![carried])
        }
        (Kind::Control(Control::While), &[initial, tested, passed, carried, next]) => {
            (passed == tested && (next == carried || next == initial)).then(|| vec![tested, carried])
        }
        (Kind::Control(Control::If), &[if_true, if_false]) => (if_true == if_false).then(Vec::new),
        _ => None,
    }
}

/// Whether an op is a `for` over a constant, empty range.
pub(super) fn never_runs(function: &Function, data: &OpData) -> bool {
    let bound = |position: usize| function.integer(data.operands[position]);
    matches!(data.kind, Kind::Control(Control::For(_)))
        && bound(0).zip(bound(1)).is_some_and(|(start, end)| start >= end)
}
