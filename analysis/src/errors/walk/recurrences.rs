//! Linear recurrences. Ranges alone would grow without end round a stable filter whose coefficients differ in sign,
//! so its states, and their errors, are bounded by the sum of its impulse response.

use std::collections::BTreeMap;

use super::Walker;
use super::loops::Pass;
use super::regions::Entry;
use super::states::{Slot, Solution, States, unknown};
use crate::errors::bounds::Bounds;
use crate::errors::linear::Forms;
use crate::errors::state::{Parts, State};
use crate::errors::system::{Source, System};
use crate::errors::tape::{Cone, Id, Kind, Summary, fractions};

/// The most states of one recurrence.
const MOST_STATES: usize = 24;

/// The errors are worked out for states that have them already, so that has to be tried a few times.
const ROUNDS: usize = 12;

/// A state, or an element that was written so many iterations back.
type Variable = (Slot, u64);

impl Walker<'_> {
    /// `None` if the states are not such a recurrence, or no bound is found.
    pub(super) fn solve_linear(
        &mut self,
        level: usize,
        pass: &Pass,
        initial: &States,
    ) -> Option<BTreeMap<Slot, Solution>> {
        let variables = self.variables(pass, initial)?;
        let (system, inputs) = self.system(level, pass, &variables)?;
        let start = |part: fn(&State) -> Bounds| {
            variables.iter().map(|(slot, _)| part(&initial[slot].state)).collect::<Vec<_>>()
        };
        let ranges = system.bound(&inputs, &start(|state| state.exact))?;
        let mut states = initial.clone();
        for (&(slot, _), &range) in variables.iter().zip(&ranges) {
            let state = &mut states.get_mut(&slot)?.state;
            // That no value is negative is tried, since a root may rest on it.
            let signs = if initial[&slot].state.exact.hull(initial[&slot].state.computed).low >= 0.0 {
                Bounds::POSITIVE
            } else {
                Bounds::ALL
            };
            (state.exact, state.computed, state.grain) = (state.exact.hull(range).meet(signs), signs, 0.0);
            *state = state.with_error(state.error.max(f64::MIN_POSITIVE));
        }
        for _ in 0..ROUNDS {
            let ready = |(&slot, summary): (&Slot, &Summary)| {
                let state = summary.state.tightened();
                (
                    slot,
                    Summary {
                        state: State { parts: state.parts.join(Parts::alone(state.computed)), ..state },
                        ..summary.clone()
                    },
                )
            };
            let assumed: States = states.iter().map(ready).collect();
            let pass = self.pass_from(level, &assumed)?;
            let (sources, ids) = self.roundings(&pass, &variables)?;
            let errors = system.bound(&sources, &start(|state| Bounds::around(state.error)))?;
            let mut holds = true;
            for ((&(slot, _), error), &range) in variables.iter().zip(errors).zip(&ranges) {
                let (state, next) =
                    (&mut states.get_mut(&slot)?.state, *self.tape.state(pass.values(slot)[0]));
                if error.most() > state.error {
                    (*state, holds) = (state.with_error(error.most() * (1.0 + 1e-3)), false);
                }
                if state.computed == Bounds::POSITIVE && next.exact.hull(next.computed).low < 0.0 {
                    (state.computed, holds) = (Bounds::ALL, false);
                }
                state.exact =
                    if state.computed == Bounds::ALL { state.exact.hull(range) } else { state.exact };
                state.parts =
                    if self.frames[level].trips.as_point().is_some() { next.parts } else { state.parts };
            }
            if holds {
                let shares = self.shares(&system, &sources, &ids);
                let lasting = |(slot, summary): (Slot, Summary)| {
                    (slot, Solution::Lasting(Summary { shares: shares.clone(), ..summary }))
                };
                return Some(assumed.into_iter().map(lasting).collect());
            }
        }
        None
    }

    fn variables(&self, pass: &Pass, initial: &States) -> Option<Vec<Variable>> {
        let mut variables = Vec::new();
        for (&slot, summary) in initial {
            let mut sightings = pass.seen.iter().filter(|sighting| sighting.slot == slot).peekable();
            let is_float = self.tape[sightings.peek()?.node].scalar.is_real();
            let deepest = match slot {
                Slot::Carried(_) => 1,
                Slot::Array(key) if matches!(&pass.writes.get(&key)?[..], [Entry::Cells { cells, .. }] if cells.len() == 1) => {
                    sightings.try_fold(1, |deepest, sighting| Some(sighting.distance?.max(deepest)))?
                }
                Slot::Array(_) => return None,
            };
            if !is_float
                || !summary.state.is_bounded()
                || summary.unknowns != 0
                || deepest > (MOST_STATES - variables.len()) as u64
            {
                return None;
            }
            variables.extend((1..=deepest).map(|distance| (slot, distance)));
        }
        Some(variables)
    }

    /// How each variable follows from the earlier ones, and what else comes in.
    fn system(&mut self, level: usize, pass: &Pass, variables: &[Variable]) -> Option<(System, Vec<Source>)> {
        let (count, mut forms) = (variables.len(), Forms::in_states(unknown(level)));
        let (mut matrix, mut inputs) =
            (vec![Bounds::ZERO; count * count], BTreeMap::<Option<Id>, Vec<Bounds>>::new());
        for (row, &(slot, distance)) in variables.iter().enumerate() {
            if distance > 1 {
                matrix[row * count + row - 1] = Bounds::ONE;
                continue;
            }
            let form = forms.of(&self.tape, pass.values(slot)[0]);
            for (atom, coefficient) in
                form.terms.into_iter().map(|(atom, own)| (Some(atom), own)).chain([(None, form.constant)])
            {
                let sighting = pass.seen.iter().find(|sighting| Some(sighting.node) == atom);
                let variable = sighting.map(|sighting| (sighting.slot, sighting.distance.unwrap_or(1)));
                match variables.iter().position(|&known| Some(known) == variable) {
                    Some(column) => matrix[row * count + column] = matrix[row * count + column] + coefficient,
                    None if atom.is_some_and(|atom| self.tape[atom].unknowns != 0) => return None,
                    None => {
                        inputs.entry(atom).or_insert_with(|| vec![Bounds::ZERO; count])[row] = coefficient
                    }
                }
            }
        }
        let system = System::new(&matrix, count, self.frames[level].trips.high)?;
        self.tape.work += system.work();
        let source = |(atom, column): (Option<Id>, _)| Source {
            column,
            range: atom.map_or(Bounds::ONE, |atom| self.summarise(&[atom]).state.exact),
        };
        Some((system, inputs.into_iter().map(source).collect()))
    }

    /// Each error that an iteration adds, with how it enters the variables, and the nodes that have them.
    fn roundings(&mut self, pass: &Pass, variables: &[Variable]) -> Option<(Vec<Source>, Vec<Id>)> {
        let is_variable = |id: Id| {
            pass.seen.iter().any(|sighting| sighting.node == id && variables.contains(&(sighting.slot, 1)))
        };
        let mut sources: BTreeMap<Id, Source> = BTreeMap::new();
        for (row, &(slot, _)) in variables.iter().enumerate().filter(|(_, (_, distance))| *distance == 1) {
            let mut cone = Cone::of(&self.tape, pass.values(slot)[0]);
            cone.backward();
            for ((&id, local), &adjoint) in cone.ids.iter().zip(&cone.locals).zip(&cone.adjoints) {
                if !local.state.is_bounded() && adjoint != Bounds::ZERO {
                    return None;
                } else if local.own != Bounds::ZERO && !is_variable(id) {
                    let column = || vec![Bounds::ZERO; variables.len()];
                    sources
                        .entry(id)
                        .or_insert_with(|| Source { column: column(), range: local.own })
                        .column[row] = adjoint;
                }
            }
        }
        Some(sources.into_iter().map(|(id, source)| (source, id)).unzip())
    }

    fn shares(&self, system: &System, sources: &[Source], ids: &[Id]) -> Vec<(nc_dialects::Span, f64)> {
        let mut sizes = BTreeMap::new();
        for (source, &id) in sources.iter().zip(ids) {
            let size: f64 = system.response(source).iter().map(|range| range.most()).sum();
            let inherited =
                if let Kind::Leaf(summary) = &self.tape[id].kind { &summary.shares[..] } else { &[] };
            let own = inherited.is_empty().then_some((self.tape[id].span, 1.0));
            for (span, fraction) in inherited.iter().copied().chain(own) {
                *sizes.entry(span).or_default() += size * fraction;
            }
        }
        fractions(sizes)
    }
}
