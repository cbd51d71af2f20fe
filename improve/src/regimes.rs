//! Joins forms that are good in different places, by tests of one term against thresholds.

use egg::Id;
use nc_dialects::Arith;

use crate::estimate::Format;
use crate::pool::{Candidate, Pool};
use crate::term::Terms;

const MOST_REGIMES: usize = 4;
/// The bits of mean error that a branch has to save.
const BRANCH: f32 = 0.06;

/// The best chain of `if`s on `key`, unless one form is best throughout.
pub fn split(terms: &mut Terms, pool: &mut Pool, key: Id) -> Option<Id> {
    // A NaN fails every test, as an infinity does.
    let sortable = |value: f64| if value.is_nan() { f64::INFINITY } else { value + 0.0 };
    let keys: Vec<f64> = pool.table.column(terms, key).iter().map(|key| sortable(key.value)).collect();
    let mut rows: Vec<usize> = (0..keys.len()).collect();
    rows.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let groups: Vec<&[usize]> = rows.chunk_by(|&a, &b| keys[a] == keys[b]).collect();

    let mut regimes = cheapest_path(&pool.candidates, &groups, BRANCH * keys.len() as f32);
    let (mut start, mut form) = regimes.pop().filter(|_| !regimes.is_empty())?;
    for (earlier_start, earlier) in regimes.into_iter().rev() {
        let [below, above] = [start - 1, start].map(|group| keys[groups[group][0]]);
        let (op, limit) = threshold(terms.format, below, above);
        let limit = terms.threshold(limit);
        let test = terms.apply(op, &[key, limit]);
        (start, form) = (earlier_start, terms.apply(Arith::Select, &[test, earlier, form]));
    }
    Some(form)
}

/// `form` where it is finite, and elsewhere `spare`.
pub fn guarded(terms: &mut Terms, form: Id, spare: Id) -> Id {
    let operands = [terms.apply(Arith::Abs, &[form]), terms.threshold(f64::INFINITY)];
    let is_finite = terms.apply(Arith::Lt, &operands);
    terms.apply(Arith::Select, &[is_finite, form, spare])
}

/// The group at which each regime starts, and its form.
fn cheapest_path(forms: &[Candidate], groups: &[&[usize]], branch: f32) -> Vec<(usize, Id)> {
    #[derive(Clone, Copy)]
    struct Path {
        cost: f32,
        starts: [(usize, Id); MOST_REGIMES],
    }
    let cheapest = |paths: &[Path]| paths.iter().copied().min_by(|a, b| a.cost.total_cmp(&b.cost));
    let start = |form: &Candidate| Path { cost: form.price, starts: [(0, form.term); MOST_REGIMES] };
    // For each number of cuts, the cheapest path that ends in each form.
    let mut layers = vec![forms.iter().map(start).collect::<Vec<Path>>(); MOST_REGIMES];
    layers[1..].iter_mut().flatten().for_each(|path| path.cost = f32::INFINITY);
    for (position, group) in groups.iter().enumerate() {
        for cuts in (1..MOST_REGIMES).rev().filter(|_| position > 0) {
            let Some(before) = cheapest(&layers[cuts - 1]) else { continue };
            for (path, form) in layers[cuts].iter_mut().zip(forms) {
                let cost = before.cost + branch + form.price;
                if cost < path.cost {
                    *path = Path { cost, ..before };
                    path.starts[cuts] = (position, form.term);
                }
            }
        }
        for (k, form) in forms.iter().enumerate() {
            let cost: f32 = group.iter().map(|&row| form.costs[row]).sum();
            layers.iter_mut().for_each(|layer| layer[k].cost += cost);
        }
    }
    let ends = layers.iter().enumerate().filter_map(|(cuts, layer)| Some((cuts, cheapest(layer)?)));
    let best = ends.min_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
    best.map_or_else(Vec::new, |(cuts, path)| path.starts[..=cuts].to_vec())
}

/// A test that is true of `below` and false of `above`, against a number with few digits.
fn threshold(format: Format, below: f64, above: f64) -> (Arith, f64) {
    if above == 0.0 || above == f64::INFINITY {
        return (Arith::Lt, above);
    } else if below <= 0.0 && above > 0.0 {
        return (Arith::Le, 0.0);
    }
    let middle = format.at_ordinal(format.ordinal(below).midpoint(format.ordinal(above)));
    let decade = format!("{}1e{}", if middle < 0.0 { "-" } else { "" }, libm::log10(middle.abs()).round());
    let texts = [decade].into_iter().chain((0..17).map(|digits| format!("{middle:.digits$e}")));
    let mut limits = texts.map(|text| format.parse(&text));
    (Arith::Le, limits.find(|limit| (below..above).contains(limit)).unwrap_or(below))
}
