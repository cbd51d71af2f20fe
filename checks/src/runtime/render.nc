// Writes the tallies as JSON, by filling numbers into phrases that the compiler has made.

// A phrase ends at a zero byte. These bytes stand for the next number, in decimal or in hexadecimal.
const DECIMAL = 1;
const HEXADECIMAL = 2;

// The phrase that starts a row is at this many bytes times its event. The fixed ones follow those.
const PHRASE_BYTES = 96;
const HEAD = 64 * PHRASE_BYTES;
const MIDDLE = HEAD + 512;
const BIN = MIDDLE + PHRASE_BYTES;
const LIST_END = BIN + PHRASE_BYTES;
const END = LIST_END + PHRASE_BYTES;

// What does not fit is only counted.
fn put<T>(text: mut T, length: mut i64, byte: u8) {
    if length < len(text) { text[length] = byte; }
    length += 1;
}

fn put_number<T>(text: mut T, length: mut i64, number: i64, form: u8) {
    let (base, is_negative) = (if form == DECIMAL { 10u64 } else { 16 }, form == DECIMAL && number < 0);
    if is_negative { put(text, length, 45); }
    let (digits, mut unit) = ((if is_negative { -number } else { number }) as u64, 1u64);
    while digits / unit >= base { unit *= base; }
    while unit != 0 {
        let digit = (digits / unit % base) as u8;
        put(text, length, digit + if digit < 10 { 48 } else { 87 });
        unit /= base;
    }
}

fn fill<T, P, N>(text: mut T, length: mut i64, phrases: P, start: i64, numbers: N, first: i64) {
    let (mut at, mut next) = (start, first);
    while phrases[at] != 0 {
        if phrases[at] <= HEXADECIMAL {
            put_number(text, length, numbers[next], phrases[at]);
            next += 1;
        } else {
            put(text, length, phrases[at]);
        }
        at += 1;
    }
}

fn separate<T>(text: mut T, length: mut i64, is_first: mut bool) {
    if !is_first { put(text, length, 44); }
    is_first = false;
}

// `total` gets the length of the whole log, however much of it fits.
kernel render(
    sites: size, rules: [Rule; sites], bytes: size, phrases: [u8; bytes], cells: size, tallies: [i64; cells], process: i64,
    capacity: size, text: out [u8; capacity], total: out [i64; 1],
) {
    let (mut length, mut is_first) = (0, true);
    let mut numbers: [i64; 2] = process;
    fill(text, length, phrases, HEAD, numbers, 0);
    for site in 0..sites {
        let mut rows = rules[site].rows;
        while rows != 0 {
            let event = trailing_zeros(rows);
            rows &= rows - 1;
            let row = row_of(rules[site], event);
            if tallies[row + COUNT] == 0 { continue; }
            separate(text, length, is_first);
            fill(text, length, phrases, event * PHRASE_BYTES, tallies, row);
            fill(text, length, phrases, rules[site].phrases[0], tallies, row);
        }
    }
    fill(text, length, phrases, MIDDLE, numbers, 0);
    is_first = true;
    for site in 0..sites {
        let (rule, mut is_first_bin) = (rules[site], true);
        for bin in 0..if rule.first_bin < 0 { 0 } else { rule.bins } {
            if tallies[rule.first_bin + bin] == 0 { continue; }
            numbers[..] = [rule.lowest_exponent + bin, tallies[rule.first_bin + bin]];
            if is_first_bin {
                separate(text, length, is_first);
                fill(text, length, phrases, rule.phrases[1], numbers, 0);
            }
            separate(text, length, is_first_bin);
            fill(text, length, phrases, BIN, numbers, 0);
        }
        if !is_first_bin { fill(text, length, phrases, LIST_END, numbers, 0); }
    }
    fill(text, length, phrases, END, numbers, 0);
    total[0] = length;
}
