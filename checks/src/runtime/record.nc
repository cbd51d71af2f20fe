// Sorts what a run of watches has seen into events, and counts them. This defines each kind.

const NAN_KIND = 0;
const POS_INF = 1;
const NEG_INF = 2;
const DIV_ZERO = 3;
const SUBNORMAL = 4;
const UNDERFLOW = 5;
const CANCELLATION = 6;
const EQUALITY = 7;
const LATENT_OVERFLOW = 8;
const LATENT_UNDERFLOW = 9;
const FLIP = 10;
const WORST_ERROR = 11;

// The entries of a plan for one value. See `plan.rs`.
const SLOT = 4;

fn value<P, B>(plan: P, buffer: B, slot: i64, lane: i64) -> i64 {
    let at = plan[slot] as i64 + lane * plan[slot + 2] as i64;
    let high = if plan[slot + 1] == 2 { (buffer[at + 1] as i64) << 32 } else { 0 };
    (high | buffer[at] as i64) + lane * plan[slot + 3] as i64
}

fn bit(holds: bool, position: i64) -> i64 { (holds as i64) << position }

// The kinds of bad value that some bits are. `side` is 0 for a result, and 1 for an operand.
fn classes(rule: Rule, side: i64, bits: i64) -> i64 {
    let (size, infinity) = (bits & (rule.sign[side] - 1), rule.infinity[side]);
    bit(size > infinity, NAN_KIND)
        | bit(size == infinity, if size == bits { POS_INF } else { NEG_INF })
        | bit(size > 0 && size < rule.normal[side], SUBNORMAL)
        | bit(size >= rule.huge[side] && size < infinity, LATENT_OVERFLOW)
        | bit(size >= rule.normal[side] && size < rule.safe[side], LATENT_UNDERFLOW)
}

// The kinds of bad result that operands of these kinds account for.
fn explained_by(kinds: i64) -> i64 {
    let (infinite, tiny) = (1 << POS_INF | 1 << NEG_INF, 1 << SUBNORMAL | 1 << LATENT_UNDERFLOW);
    kinds
        | (if kinds & (infinite | 1 << NAN_KIND) != 0 { infinite | 1 << LATENT_OVERFLOW } else { 0 })
        | bit(kinds & tiny != 0, LATENT_UNDERFLOW)
}

// A bit for each event of one lane, by role and kind.
fn events<P, B>(rule: Rule, plan: P, buffer: B, slots: i64, lane: i64) -> i64 {
    let result = value(plan, buffer, slots + SLOT, lane);
    let (size, own) = (result & (rule.sign[0] - 1), classes(rule, 0, result));
    let (mut kinds, mut zeros, mut largest, mut k) = (0, 0, 0, 0);
    let needs_operands = own != 0 || size == 0 || rule.rows & 1 << (KINDS * rule.cancellation_role + CANCELLATION) != 0;
    while needs_operands && k != rule.operands {
        let operand = value(plan, buffer, slots + SLOT * (3 + rule.counters + k), lane);
        let magnitude = operand & (rule.sign[1] - 1);
        kinds |= classes(rule, 1, operand);
        zeros |= bit(magnitude == 0, k);
        largest = max(largest, if rule.cancelled >> k & 1 != 0 { magnitude } else { 0 });
        k += 1;
    }
    let all_finite = kinds & (1 << NAN_KIND | 1 << POS_INF | 1 << NEG_INF) == 0;
    let divides_by_zero = zeros & rule.divisor == rule.divisor && zeros != (1 << rule.operands) - 1;
    let underflows = size == 0 && zeros & (rule.nonzero_in_underflow | rule.zero_in_underflow) == rule.zero_in_underflow;
    let cancels = largest > 0 && (size == 0 || size <= largest - rule.gap);
    let differs = value(plan, buffer, slots + 2 * SLOT, lane) != 0;
    let born = own & !explained_by(kinds)
        | bit(all_finite && divides_by_zero, DIV_ZERO)
        | bit(all_finite && underflows, UNDERFLOW)
        | 1 << EQUALITY
        | bit(differs, FLIP)
        | bit(differs, WORST_ERROR);
    rule.rows & (born << KINDS * rule.role
        | (own & explained_by(kinds)) << KINDS * PROPAGATION
        | bit(all_finite && cancels, KINDS * rule.cancellation_role + CANCELLATION))
}

// Whether an event comes before the one in a row, in the order of the source.
fn is_earlier<P, B, T>(rule: Rule, plan: P, buffer: B, slots: i64, lane: i64, call: i64, tallies: T, row: i64) -> bool {
    let (mut own, mut known, mut k) = (call, tallies[row + CALL], 0);
    while own == known && k != rule.counters {
        let flip = -(rule.descending >> min(k, 63) & 1);
        (own, known) = (value(plan, buffer, slots + SLOT * (3 + k), lane) ^ flip, tallies[row + COUNTERS + k] ^ flip);
        k += 1;
    }
    own < known
}

// Goes through the suspect lanes in order. With `traps` it stops at the first fault, and gives which watch that is, counting
// from 1, with the phrase for its place and its event. Otherwise the first is 0.
kernel record(
    sites: size, rules: [Rule; sites], entries: size, plan: [i32; entries], words: size, buffer: [u32; words],
    lanes: size, call: i64, thread: i64, traps: bool, cells: size, tallies: mut [i64; cells], trapped: mut [i64; 3],
) {
    trapped[0] = 0;
    for lane in 0..lanes {
        if buffer[lane] == 0 { continue; }
        let (mut next, mut number) = (0, 0);
        while next < entries {
            let (site, slots) = (plan[next] as i64, next + 1);
            let rule = rules[site];
            let values = 3 + rule.counters + rule.operands;
            (next, number) = (slots + SLOT * values, number + 1);
            if value(plan, buffer, slots, lane) == 0 { continue; }

            let size = value(plan, buffer, slots + SLOT, lane) & (rule.sign[0] - 1);
            if rule.first_bin >= 0 && size > 0 && size < rule.infinity[0] {
                let digits = trailing_zeros(rule.normal[0]);
                tallies[rule.first_bin + if size < rule.normal[0] { 63 - leading_zeros(size) } else { (size >> digits) + digits - 1 }] += 1;
            }
            let mut found = events(rule, plan, buffer, slots, lane);
            while found != 0 {
                let event = trailing_zeros(found);
                found &= found - 1;
                let row = row_of(rule, event);
                let excess = if event == WORST_ERROR { value(plan, buffer, slots + 2 * SLOT, lane) - tallies[row + ERROR] } else { 0 };
                if tallies[row + COUNT] == 0 || excess > 0 || excess == 0 && is_earlier(rule, plan, buffer, slots, lane, call, tallies, row) {
                    (tallies[row + CALL], tallies[row + THREAD]) = (call, thread);
                    let mut k = 1;
                    while k != values {
                        tallies[row + RESULT + k - 1] = value(plan, buffer, slots + SLOT * k, lane);
                        k += 1;
                    }
                }
                tallies[row + COUNT] += 1;
                if traps && event < KINDS * PROPAGATION && event != WORST_ERROR {
                    trapped[..] = [number, rule.phrases[2], event];
                    return;
                }
            }
        }
    }
}
