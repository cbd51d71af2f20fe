use nc_rewrite::unroll;

use super::outlines::outline_after;
use super::random::check_pass;

fn unrolled(body: &str) -> String {
    outline_after(unroll, body)
}

fn each(index: &str, range: &str, body: &str) -> String {
    format!("for {range} step %c1 (%{index}: i64) {{\n{body}\n}}")
}

fn in_rows(body: &str) -> String {
    each("i", "%c0 to %n", body)
}

fn copy(row: &str, column: &str) -> String {
    format!("%v = load %xs[{row}, {column}] : f32\nstore %v, %ys[{row}, {column}]")
}

/// Stores the sum, over these counts of `%u` and `%k`, of `x` at this subscript. `%w` is `%i + %k`.
fn sum(counts: &str, subscript: &str) -> String {
    format!(
        "%s = reduce<add> {counts} : f32 (%u: i64, %k: i64) {{\n%w = add %i, %k : i64\n\
         %v = load %xs[{subscript}] : f32\nyield %v\n}}\nstore %s, %ys[%i, %c0]"
    )
}

fn times(count: usize, words: &str) -> String {
    vec![words; count].join(" ")
}

#[test]
fn random_nests_keep_their_meaning() {
    assert!(check_pass(unroll) > 60);
}

#[test]
fn short_loops_give_way_to_the_loop_around_them() {
    let three = format!("for({})", times(3, "load store"));
    assert_eq!(unrolled(&in_rows(&each("k", "%c0 to %c3", &copy("%i", "%k")))), three);
    let window = format!("%end = add %i, %c3 : i64\n{}", each("k", "%i to %end", &copy("%k", "%c0")));
    assert_eq!(unrolled(&in_rows(&window)), three);
    assert_eq!(unrolled(&in_rows(&each("k", "%c3 to %c0", &copy("%i", "%k")))), "");
}

#[test]
fn an_outer_loop_makes_inner_counts_constant() {
    let inner = format!("%end = shl %c1, %j : i64\n{}", each("k", "%j to %end", &copy("%j", "%k")));
    assert_eq!(unrolled(&each("j", "%c0 to %c3", &inner)), times(1 + 1 + 2, "load store"));
}

#[test]
fn a_loop_that_holds_a_run_time_loop_stays() {
    assert_eq!(unrolled(&each("k", "%c0 to %c2", &in_rows(&copy("%i", "%k")))), "for(for(load store))");
}

#[test]
fn loops_that_fill_vectors_stay() {
    assert_eq!(unrolled(&each("k", "%c0 to %c64", &copy("%c0", "%k"))), "for(load store)");
    assert_eq!(unrolled(&each("i", "%c0 to %c1", &sum("%c1, %c64", "%c0, %k"))), "for(reduce(load) store)");
    assert_eq!(unrolled(&in_rows(&each("k", "%c0 to %c16", &copy("%i", "%k")))), "for(for(load store))");
    assert_eq!(unrolled(&in_rows(&sum("%c1, %c64", "%i, %k"))), "for(reduce(load) store)");
}

#[test]
fn a_contiguous_loop_that_is_not_independent_is_unrolled() {
    let shift = "%v = load %ys[%i, %k] : f32\n%next = add %k, %c1 : i64\nstore %v, %ys[%i, %next]";
    assert_eq!(
        unrolled(&in_rows(&each("k", "%c0 to %c16", shift))),
        format!("for({})", times(16, "load store"))
    );
}

#[test]
fn sums_unroll_in_their_exact_order() {
    for (rows, columns) in [(0, 3), (1, 1), (1, 3), (1, 16), (5, 5), (7, 7), (6, 11)] {
        let outline = unrolled(&in_rows(&sum(&format!("%c{rows}, %c{columns}"), "%u, %k")));
        assert_eq!(outline, format!("for({}store)", "load ".repeat(rows * columns)));
    }
    let window = unrolled(&in_rows(&sum("%c1, %c48", "%c0, %w")));
    assert_eq!(window, format!("for({} store)", times(48, "load")));
}

#[test]
fn the_budget_bounds_the_growth() {
    let nest = ["a", "b", "d", "e", "f", "g"]
        .iter()
        .fold(copy("%c0", "%c0"), |body, index| each(index, "%c0 to %c5", &body));
    assert_eq!(unrolled(&nest), format!("for(for({}))", times(625, "load store")));
}
