use nc_rewrite::{bounds, promote, unroll};

use super::outlines::outline_after;
use super::random::check_pass;

fn promoted(body: &str) -> String {
    outline_after(promote, body)
}

const SCRATCH: &str = "%t = alloc %c8 : i64\n%ts = view<f32, @3> %t[%c2] strides[%c1] : i64\n\
    store %zero, %ts[%c0]\nstore %zero, %ts[%c1]";

/// `total += x[j, 0]`, for an element of any array.
fn accumulate(total: &str) -> String {
    format!(
        "%v = load %xs[%j, %c0] : f32\n%old = load {total} : f32\n%new = add %old, %v : f32\nstore %new, {total}"
    )
}

#[test]
fn random_nests_keep_their_meaning() {
    assert!(check_pass(promote) > 60);
    assert!(check_pass(|function| promote(&bounds(&unroll(&bounds(function))))) > 60);
}

#[test]
fn scratch_becomes_values_through_loops_and_branches() {
    let body = |index: &str| {
        format!(
            "{SCRATCH}\nfor %c0 to %n step %c1 (%j: i64) {{\n%k = and %j, %c1 : i64\n%late = lt %p, %j : bool\n\
             if %late {{\n{}\n}} else {{\n}}\n}}\n%total = load %ts[%c1] : f32\nstore %total, %ys[%c0, %c0]",
            accumulate(&format!("%ts[{index}]"))
        )
    };
    assert_eq!(promoted(&body("%c1")), "for(if(load)) store");
    assert_eq!(promoted(&body("%k")), "alloc store store for(if(load load store)) load store");
}

#[test]
fn accesses_are_shared_only_across_stores_that_cannot_alias() {
    let body = |between: &str| {
        format!(
            "%q = add %p, %c1 : i64\n%a = load %xs[%c0, %c0] : f32\nstore %a, %ys[%c0, %p]\nstore %zero, %ys[{between}]\n\
             %b = load %ys[%c0, %p] : f32\n%c = load %xs[%c0, %c0] : f32\n%d = add %b, %c : f32\nstore %d, %ys[%c0, %p]"
        )
    };
    assert_eq!(promoted(&body("%c0, %q")), "load store store");
    assert_eq!(promoted(&body("%c1, %c2")), "load store store");
    assert_eq!(promoted(&body("%c0, %c2")), "load store store load store");
}

#[test]
fn table_entries_fold() {
    let body = "%t = table<0000803f00000040> : i64\n%ts = view<f32, @3> %t[%c2] strides[%c1] : i64\n\
        %v = load %ts[%c1] : f32\nstore %v, %ys[%c0, %c0]";
    assert_eq!(promoted(body), "store");
}

#[test]
fn an_invariant_load_leaves_every_loop_that_cannot_write_it() {
    let body = |source: &str| {
        format!(
            "for %c0 to %n step %c1 (%i: i64) {{\nfor %c1 to %c64 step %c1 (%j: i64) {{\n\
             %v = load {source} : f32\nstore %v, %ys[%i, %j]\n}}\n}}"
        )
    };
    assert_eq!(promoted(&body("%xs[%c0, %c5]")), "load for(for(store))");
    assert_eq!(promoted(&body("%xs[%i, %c5]")), "for(load for(store))");
    assert_eq!(promoted(&body("%ys[%c0, %c0]")), "load for(for(store))");
    assert_eq!(promoted(&body("%ys[%c0, %c5]")), "for(for(load store))");
}

#[test]
fn an_invariant_element_is_carried() {
    let body = format!(
        "for %c0 to %c64 step %c1 (%i: i64) {{\nstore %zero, %ys[%c0, %i]\nfor %c0 to %n step %c1 (%j: i64) {{\n{}\n}}\n}}",
        accumulate("%ys[%c0, %i]")
    );
    assert_eq!(promoted(&body), "for(for(load) store)");
}

#[test]
fn an_element_that_may_not_exist_is_guarded() {
    // The row is -1 when the loop is empty.
    let body = format!(
        "%last = sub %n, %c1 : i64\nfor %c0 to %n step %c1 (%j: i64) {{\n{}\n}}",
        accumulate("%ys[%last, %c0]")
    );
    assert_eq!(promoted(&body), "if(load) for(load) if(store)");
}

#[test]
fn thousands_of_accesses_are_all_matched() {
    let step = |k: usize| {
        let (from, to) =
            (format!("%c{}, %c{}", k / 64, k % 64), format!("%c{}, %c{}", (k + 1) / 64, (k + 1) % 64));
        format!("%v{k} = load %ys[{from}] : f32\nstore %zero, %ys[{to}]\nstore %v{k}, %ys[{to}]\n")
    };
    assert_eq!(promoted(&(0..4000).map(step).collect::<String>()), format!("load{}", " store".repeat(4000)));
}
