//! The log that a checked library writes. `docs/fp-checks.md` describes the format.

use nc_dialects::{Arith, Operation, Site, Sources, Span};
use serde::{Deserialize, Serialize};

pub const FORMAT: &str = "nc-fp-check";
pub const VERSION: u32 = 1;

/// The most characters of a line that a place quotes, and how many of them may come before the operation.
const LONGEST_LINE: usize = 200;
const LONGEST_LEAD: usize = 120;

/// What tells a log from any other JSON.
#[derive(Deserialize)]
pub struct Label {
    pub format: String,
    pub version: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Log {
    pub kinds: Vec<String>,
    pub process: i64,
    pub events: Vec<Tally>,
    pub histograms: Vec<Histogram>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It starts here.
    Origin,
    /// The caller has passed it in.
    Input,
    /// An operand had it already.
    Propagation,
    /// A cancellation of exact operands.
    Benign,
}

impl Role {
    pub const ALL: [Role; 4] = [Role::Origin, Role::Input, Role::Propagation, Role::Benign];

    pub fn name(self) -> &'static str {
        ["origin", "input", "propagation", "benign"][self as usize]
    }
}

/// How often one kind of event has happened at one site, and its first occurrence: for `error`, the worst.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Tally {
    pub kind: String,
    pub role: Role,
    #[serde(flatten)]
    pub place: Place,
    pub count: u64,
    /// Rises with each call that has something to record.
    pub call: i64,
    pub thread: i64,
    pub result: Bits,
    pub error: Bits,
    pub indices: Vec<i64>,
    pub operands: Vec<Bits>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Histogram {
    #[serde(flatten)]
    pub place: Place,
    /// Each binary exponent, with how many results had it.
    pub counts: Vec<(i32, u64)>,
}

/// Those of a float, in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Bits(pub u64);

impl TryFrom<String> for Bits {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Bits, Self::Error> {
        u64::from_str_radix(&digits, 16).map(Bits)
    }
}

/// Lines and columns count from 1, and columns are characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Loop {
    pub name: String,
    pub descends: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    #[serde(flatten)]
    pub at: Position,
    /// The text of the line before the operation, of the operation, and after it.
    pub source: [String; 3],
    pub kernel: String,
    /// Outermost first.
    pub calls: Vec<Position>,
    pub operation: String,
    #[serde(rename = "type")]
    pub result_type: String,
    pub operand_type: String,
    pub loops: Vec<Loop>,
}

impl Place {
    pub(crate) fn all(sites: &[Site], sources: &Sources) -> Vec<Place> {
        let place = |site: &Site| Place {
            at: position(sources, site.span),
            source: quote(sources, site.span),
            kernel: site.kernel.clone(),
            calls: site.calls.iter().map(|&call| position(sources, call)).collect(),
            operation: spelling(site.operation).into(),
            result_type: site.result.name().into(),
            operand_type: site.operands.first().unwrap_or(&site.result).name().into(),
            loops: site
                .counters
                .iter()
                .map(|counter| Loop { name: counter.name.clone(), descends: counter.descends })
                .collect(),
        };
        sites.iter().map(place).collect()
    }
}

fn spelling(operation: Operation) -> &'static str {
    match operation {
        Operation::Read | Operation::Entry => "read",
        Operation::Total(Arith::Add) => "sum",
        Operation::Total(_) => "prod",
        Operation::Arith(op) | Operation::Complex(op) => match op {
            Arith::Add => "+",
            Arith::Sub => "-",
            Arith::Mul => "*",
            Arith::Div => "/",
            Arith::Rem => "%",
            Arith::Eq => "==",
            Arith::Ne => "!=",
            Arith::Lt => "<",
            Arith::Le => "<=",
            Arith::Cast => "as",
            function => function.name(),
        },
    }
}

fn position(sources: &Sources, span: Span) -> Position {
    let (line, column) = (sources.line(span) + 1, sources.lead(span).chars().count() + 1);
    Position { file: sources.get(span.file).name.clone(), line, column }
}

fn quote(sources: &Sources, span: Span) -> [String; 3] {
    let (lead, text) = (sources.lead(span), &sources.get(span.file).text);
    let lead = lead[lead.char_indices().nth_back(LONGEST_LEAD).map_or(0, |(at, _)| at)..].trim_start();
    let rest = text[span.start as usize..].chars().take_while(|letter| !matches!(letter, '\n' | '\r'));
    let rest: String = rest.take(LONGEST_LINE - lead.chars().count()).collect();
    let (own, after) = rest.split_at(rest.len().min((span.end - span.start) as usize));
    [lead, own, after].map(String::from)
}
