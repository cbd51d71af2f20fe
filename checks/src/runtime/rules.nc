// What the compiler tells the runtime of each site. `tables.rs` fills it in this order.
struct Rule {
    // A bit for each role and kind that has a row of tallies here.
    rows: i64,
    // Where its first row is among the tallies, and its histogram or -1.
    first_row: i64,
    first_bin: i64,
    counters: i64,
    // A bit for each counter that runs downwards.
    descending: i64,
    operands: i64,
    // The role of an event that starts here, and of a cancellation.
    role: i64,
    cancellation_role: i64,
    // The magnitudes at which each class begins, for the result and for the operands.
    normal: [i64; 2],
    safe: [i64; 2],
    huge: [i64; 2],
    infinity: [i64; 2],
    sign: [i64; 2],
    // Sets of operands, a bit for each. See `rule.rs`.
    nonzero_in_underflow: i64,
    zero_in_underflow: i64,
    divisor: i64,
    cancelled: i64,
    gap: i64,
    lowest_exponent: i64,
    bins: i64,
    // Where its phrases start: that for a row, for its histogram, and for a trap.
    phrases: [i64; 3],
}

const KINDS = 16;
const PROPAGATION = 2;
const BENIGN = 3;

// A row has the count, and then of the first event the call, the thread and the values of the watch but the first.
const COUNT = 0;
const CALL = 1;
const THREAD = 2;
const RESULT = 3;
const ERROR = 4;
const COUNTERS = 5;

fn row_of(rule: Rule, event: i64) -> i64 {
    rule.first_row + popcount(rule.rows & ((1 << event) - 1)) * (COUNTERS + rule.counters + rule.operands)
}
