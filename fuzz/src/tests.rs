//! The fixed batch, and the generator's own promises.

use crate::campaign::Campaign;
use crate::choices::Choices;
use crate::generate::generate;
use crate::shrink::smallest;
use crate::soundness;

#[test]
fn a_fixed_batch_agrees_with_the_interpreter_and_tests_what_it_should() {
    let totals = Campaign::new(0..120, Vec::new()).run();
    assert!(totals.failed.is_empty(), "{totals}");
    assert!(totals.discarded * 20 < totals.passed, "{totals}");
    assert!(totals.coverage.successes.percent() >= 85, "{totals}");
    assert!(totals.coverage.vectorised.percent() >= 50, "{totals}");
    assert!(totals.coverage.packed.percent() >= 5, "{totals}");
    assert!(totals.coverage.live.percent() >= 90, "{totals}");
    assert!(totals.coverage.overlapped.part > 0, "{totals}");
}

#[test]
fn nests_agree_with_the_interpreter_under_any_legal_schedule() {
    let totals = Campaign { only_nests: true, ..Campaign::new(0..40, Vec::new()) }.run();
    assert!(totals.failed.is_empty(), "{totals}");
    assert!(totals.coverage.rescheduled.percent() >= 50, "{totals}");
    assert!(totals.coverage.blocked.percent() >= 5, "{totals}");
}

#[test]
fn the_choices_of_a_seed_give_the_same_program_again() {
    for seed in 0..300 {
        let program = generate(Choices::seeded(seed));
        assert_eq!(generate(Choices::scripted(program.choices.made)).source, program.source);
    }
}

#[test]
fn shrinking_leaves_little_but_what_is_asked_for() {
    for word in ["mul_high(", "while ", "interleave("] {
        let mut programs = (0..).map(|seed| generate(Choices::seeded(seed)));
        let large =
            programs.find(|program| program.source.contains(word) && program.source.len() > 900).unwrap();
        let small = smallest(large, generate, |program| program.source.contains(word)).source;
        assert!(small.contains(word) && small.len() < 400, "{small}");
    }
}

#[test]
fn no_error_that_a_search_finds_exceeds_its_bound_in_any_model() {
    let Campaign { seeds, targets, duration, .. } = Campaign::new(0..40, Vec::new());
    let targets: Vec<nc::Target> = targets.into_iter().filter(nc::host_can_run).collect();
    let tally =
        nc::with_large_stack(|| soundness::run(seeds, nc::FpModel::NAMED.len(), false, &targets, duration));
    assert!(tally.failed.is_empty(), "{tally}");
    assert!(tally.bounded.percent() >= 50 && tally.approached.percent() >= 25, "{tally}");
}

#[test]
fn no_error_of_a_tuned_kernel_exceeds_its_budget_on_any_target() {
    let Campaign { seeds, targets, duration, .. } = Campaign::new(100..150, Vec::new());
    let tally = nc::with_large_stack(|| soundness::run(seeds, 2, true, &targets, duration));
    assert!(tally.failed.is_empty() && tally.tuned.percent() >= 25, "{tally}");
}
