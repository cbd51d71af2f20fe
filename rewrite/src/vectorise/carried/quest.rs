//! Recognises the loops that do nothing but look for one iteration, and give what that one gives.

use nc_analysis::{Assumptions, Claim};
use nc_dialects::{Effect, Op, Value};

use super::excerpt::is_loose;
use super::looped::{Looped, dependents};
use super::selection::{Contest, Selection};

/// Running that iteration alone on the initial values gives the loop's results.
pub struct Quest {
    /// What must hold of the iteration.
    pub guards: Vec<Claim>,
    /// If its key must also be the best, the contest and the position of the carried value that is the incumbent.
    pub contest: Option<(Contest, usize)>,
    /// Whether it is the last such iteration, and not the first.
    pub is_last: bool,
}

impl Quest {
    pub fn of(looped: &Looped) -> Option<Quest> {
        let function = looped.function;
        if looped.carried.is_empty() || looped.stores().chain(looped.checks()).next().is_some() {
            return None;
        }
        let quest =
            looped.stop.map_or_else(|| Quest::of_selection(looped), |stop| Quest::of_exit(looped, stop))?;
        let criteria = quest.criteria();
        let tainted = dependents(function, looped.region, looped.carried);
        let is_separable = |&op: &Op| {
            !function[op].results.iter().any(|result| tainted.contains(result))
                || function.effect_of(&function[op]) == Effect::None
        };
        let is_at_hand = |&value: &Value| {
            !tainted.contains(&value) && looped.source(value).is_none_or(|op| looped.is_unconditional(op))
        };
        let slice = looped.slice(&criteria, &[], &Assumptions::default(), |_| false);
        (!criteria.is_empty()
            && criteria.iter().all(is_at_hand)
            && looped.ops.iter().all(is_separable)
            && !slice.ops.iter().any(|&op| is_loose(&function[op])))
        .then_some(quest)
    }

    /// The conditions of the guards, and then the key.
    pub fn criteria(&self) -> Vec<Value> {
        self.guards
            .iter()
            .map(|guard| guard.condition)
            .chain(self.contest.map(|(contest, _)| contest.key))
            .collect()
    }

    fn of_exit(looped: &Looped, stop: Value) -> Option<Quest> {
        let function = looped.function;
        let goes_on = Assumptions::default().and(function, Claim::new(stop, false))?;
        let is_kept = |slot: usize| {
            let (next, initial) = (goes_on.resolve(function, looped.next[slot]), looped.initial()[slot]);
            let truth = goes_on.truth(function, next).filter(|_| function.integer(next).is_none());
            [looped.carried[slot], initial].contains(&next)
                || truth.is_some_and(|truth| function.integer(initial) == Some(truth.into()))
        };
        let guards = vec![Claim::new(stop, true)];
        (0..looped.carried.len()).all(is_kept).then_some(Quest { guards, contest: None, is_last: false })
    }

    fn of_selection(looped: &Looped) -> Option<Quest> {
        let slots = 0..looped.carried.len();
        let is_whole = |selection: &Selection| selection.members.len() == looped.carried.len();
        let selection = slots
            .filter(|&slot| !looped.is_reduction(slot))
            .filter_map(|slot| Selection::of(looped, slot))
            .find(is_whole)?;
        let contest = match selection.contest {
            Some(contest) => Some((contest, selection.incumbent_slot(looped)?)),
            None => None,
        };
        let is_last = selection.contest.is_none_or(|contest| contest.takes_ties);
        Some(Quest { guards: selection.guards, contest, is_last })
    }
}
