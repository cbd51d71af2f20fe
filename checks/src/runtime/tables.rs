//! The constants that the runtime works from: a rule for each site, and the phrases of the log.

use nc_dialects::{Event, Events, Site, Sources, Watching};

use crate::log::{FORMAT, Place, Role, VERSION};
use crate::rule::Rule;

// These match `rules.nc` and `render.nc`.
const KINDS: usize = 16;
const ROW_HEAD: usize = 5;
pub const PHRASE_BYTES: usize = 96;
const HEAD_BYTES: usize = 512;
const DECIMAL: &str = "\u{1}";
const HEXADECIMAL: &str = "\"\u{2}\"";

#[derive(Default)]
pub struct Tables {
    pub sites: usize,
    pub rules: Vec<i64>,
    pub phrases: Vec<u8>,
    /// How many tallies there are.
    pub cells: usize,
    /// Where the words for a trap start, for the first event. Those for the others follow, [`PHRASE_BYTES`] apart.
    pub trap_phrases: usize,
}

impl Tables {
    pub fn new(watching: &Watching, sources: &Sources) -> Tables {
        let mut tables = Tables { sites: watching.sites.len(), ..Tables::default() };
        let events = || {
            Role::ALL.into_iter().flat_map(|role| (0..KINDS).map(move |kind| (role, Event::ALL.get(kind))))
        };
        let name = |event: Option<&Event>| event.map_or("", |event| event.name());
        for (role, event) in events() {
            tables.phrase(
                &format!("\n{{\"kind\":\"{}\",\"role\":\"{}\",", name(event), role.name()),
                PHRASE_BYTES,
            );
        }
        let kinds = serde_json::json!(watching.checks.events.iter().map(Event::name).collect::<Vec<_>>());
        let head = format!(
            r#"{{"format":"{FORMAT}","version":{VERSION},"kinds":{kinds},"process":{DECIMAL},"events":["#
        );
        tables.phrase(&head, HEAD_BYTES);
        for fixed in ["],\"histograms\":[", &format!("[{DECIMAL},{DECIMAL}]"), "]}", "]}\n"] {
            tables.phrase(fixed, PHRASE_BYTES);
        }
        tables.trap_phrases = tables.phrases.len();
        for (role, event) in events() {
            tables.phrase(
                &format!(
                    "floating-point trap: {}{}\n",
                    name(event),
                    if role == Role::Input { " in an input" } else { "" }
                ),
                PHRASE_BYTES,
            );
        }
        let places = Place::all(&watching.sites, sources);
        for (site, place) in watching.sites.iter().zip(places) {
            tables.add(site, &place, Rule::new(site, watching.checks));
        }
        tables
    }

    /// Adds one that takes at least so many bytes, and gives where it starts.
    fn phrase(&mut self, text: &str, bytes: usize) -> i64 {
        let start = self.phrases.len();
        self.phrases.extend(text.bytes());
        self.phrases.resize(start + bytes.max(text.len() + 1), 0);
        start as i64
    }

    fn reserve(&mut self, cells: usize) -> i64 {
        self.cells += cells;
        (self.cells - cells) as i64
    }

    fn add(&mut self, site: &Site, place: &Place, rule: Rule) {
        let role = if rule.is_input { Role::Input } else { Role::Origin };
        let cancellation_role = if site.is_exact { Role::Benign } else { Role::Origin };
        let rows = rows(rule, role, cancellation_role);
        let (counters, operands) = (site.counters.len(), site.operands.len());
        let first_row = self.reserve(rows.count_ones() as usize * (ROW_HEAD + counters + operands));
        let digits = i64::from(rule.result.normal.ilog2());
        let binades = rule.result.infinity / rule.result.normal - 1;
        let first_bin =
            if rule.events.has(Event::Exponent) { self.reserve((binades + digits) as usize) } else { -1 };
        let descending = site
            .counters
            .iter()
            .take(63)
            .rev()
            .fold(0, |bits, counter| bits << 1 | i64::from(counter.descends));
        self.rules.extend([
            rows,
            first_row,
            first_bin,
            counters as i64,
            descending,
            operands as i64,
            role as i64,
            cancellation_role as i64,
        ]);
        let limits = [rule.result, rule.operand]
            .map(|limits| [limits.normal, limits.safe, limits.huge, limits.infinity, limits.sign]);
        self.rules.extend(limits[0].into_iter().zip(limits[1]).flat_map(<[i64; 2]>::from));
        let [nonzero, zero] = rule.underflow.unwrap_or_default();
        self.rules.extend([nonzero, zero, rule.divisor, rule.cancelled].map(i64::from));
        self.rules.extend([rule.gap, 1 - binades / 2 - digits, binades + digits]);

        // JSON has no control characters, so nothing in a place is taken for a number.
        let fields = serde_json::to_string(place).expect("a place is plain data");
        let fields = &fields[1..fields.len() - 1];
        let [indices, values] =
            [(DECIMAL, counters), (HEXADECIMAL, operands)].map(|(form, count)| vec![form; count].join(","));
        let row = format!(
            r#"{fields},"count":{DECIMAL},"call":{DECIMAL},"thread":{DECIMAL},"result":{HEXADECIMAL},"error":{HEXADECIMAL},"indices":[{indices}],"operands":[{values}]}}"#
        );
        let histogram = if first_bin < 0 { String::new() } else { format!("\n{{{fields},\"counts\":[") };
        let file = place.at.file.replace(char::is_control, "\u{fffd}");
        let starts = [row, histogram, format!("{file}:{}:{}: ", place.at.line, place.at.column)]
            .map(|text| self.phrase(&text, 0));
        self.rules.extend(starts);
    }
}

/// A bit for each role and kind that a site can have.
fn rows(rule: Rule, role: Role, cancellation_role: Role) -> i64 {
    const PASSED_ON: Events = Events::of(&[
        Event::Nan,
        Event::PosInf,
        Event::NegInf,
        Event::Subnormal,
        Event::LatentOverflow,
        Event::LatentUnderflow,
    ]);
    let roles = |event: Event| match event {
        Event::Exponent => [None, None],
        Event::Cancellation => [Some(cancellation_role), None],
        _ => [Some(role), (PASSED_ON.has(event) && !rule.is_input).then_some(Role::Propagation)],
    };
    let bits = |event: Event| {
        roles(event).into_iter().flatten().map(move |role| 1 << (role as usize * KINDS + event as usize))
    };
    rule.events.iter().flat_map(bits).sum()
}
