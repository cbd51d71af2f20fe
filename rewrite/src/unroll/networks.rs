//! Finds the nests that spell out a fixed network on a small array, as the three loops of an FFT do.
//!
//! Their subscripts or bounds are no polynomials in the indices, so nothing can be proved of them as loops.
//! Unrolled, they are straight-line code that can be packed.

use nc_analysis::Facts;
use nc_dialects::{Control, Definition, Kind, Memory, Op, Value};
use rustc_hash::FxHashSet;

/// The most elements of an array that such a nest may store to.
const MOST_ELEMENTS: i64 = 512;

/// The values that hide the nest's geometry, which unrolling has to make constant. `None` if it is no network.
pub fn hidden_geometry(facts: &Facts, nest: Op) -> Option<FxHashSet<Value>> {
    let function = facts.function();
    let varies = |value: Value| facts.nesting().defines(nest, value);
    let (mut geometry, mut stores, mut has_while) = (Vec::new(), false, false);
    for op in [nest].into_iter().chain(function.ops_in(&function[nest].regions)) {
        let data = &function[op];
        match data.kind {
            Kind::Control(Control::For(_)) => geometry.extend(&data.operands[..3]),
            Kind::Control(Control::While) => has_while = true,
            _ => {}
        }
        let Some((view, indices)) = function.indexed_access(op) else { continue };
        geometry.extend(indices);
        if data.kind == Memory::Store.into() {
            let mut extents =
                function.view(view).extents.iter().zip(indices).filter(|&(_, &index)| varies(index));
            extents
                .try_fold(1, |count: i64, (&extent, _)| count.checked_mul(function.integer(extent)?))
                .filter(|&count| count <= MOST_ELEMENTS)?;
            stores = true;
        }
    }
    let is_index = |value: Value| match function.definition(value) {
        Definition::Parameter(region, position) => {
            facts.nesting().owner(region).is_some_and(|owner| match function[owner].kind {
                Kind::Control(Control::For(_)) => position == 0,
                ref kind => matches!(kind, Kind::Control(Control::Reduce(_))),
            })
        }
        Definition::Result(..) => false,
    };
    let symbols = geometry.into_iter().flat_map(|value| facts.poly(value).symbols().collect::<Vec<_>>());
    let hidden: FxHashSet<Value> = symbols.filter(|&symbol| varies(symbol) && !is_index(symbol)).collect();
    (stores && (has_while || !hidden.is_empty())).then_some(hidden)
}
