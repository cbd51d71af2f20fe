//! How each op is spelt. The printer and the parser both work from this.

use std::fmt;
use std::sync::Arc;

use crate::{
    ANY_LANE, Access, Arith, Control, Demand, Field, For, Kind, LIBRARY_FUNCTIONS, Memory, Ownership,
    Reliance, Scalar, Shield, Space, Status, Vector, View,
};

const DEMANDS: [(Demand, &str); 5] = [
    (Demand::Aligned, "aligned"),
    (Demand::Streamed, "streamed"),
    (Demand::Jammed, "jammed"),
    (Demand::MustVectorise, "must_vectorize"),
    (Demand::Waived, "waived"),
];

const OWNERSHIPS: [(Ownership, &str); 3] = [
    (Ownership::Elements, "owns_elements"),
    (Ownership::Slices, "owns_slices"),
    (Ownership::Rows, "owns_rows"),
];

fn ownership_word(ownership: Ownership) -> String {
    OWNERSHIPS[ownership as usize].1.into()
}

fn ownership(word: &str) -> Option<Ownership> {
    OWNERSHIPS.iter().find(|(_, known)| *known == word).map(|(ownership, _)| *ownership)
}

impl Kind {
    /// The op's name in the text form.
    pub fn name(&self) -> &str {
        match self {
            Kind::Const(_) => "const",
            Kind::Arith(op) => op.name(),
            Kind::Control(Control::For(_)) => "for",
            Kind::Control(Control::Parallel(_)) => "parallel",
            Kind::Control(Control::While) => "while",
            Kind::Control(Control::If) => "if",
            Kind::Control(Control::Reduce(_)) => "reduce",
            Kind::Control(Control::Check(_)) => "check",
            Kind::Control(Control::Declare(Reliance::Checked)) => "declare",
            Kind::Control(Control::Declare(Reliance::Assumed)) => "assume",
            Kind::Control(Control::Attempt) => "attempt",
            Kind::Control(Control::Shield(_)) => "shield",
            Kind::Control(Control::Unshield) => "unshield",
            Kind::Control(Control::Raised) => "raised",
            Kind::Control(Control::Watch(_)) => "watch",
            Kind::Memory(Memory::Support(_)) => "support",
            Kind::Memory(Memory::View(_)) => "view",
            Kind::Memory(Memory::Load) => "load",
            Kind::Memory(Memory::Store) => "store",
            Kind::Memory(Memory::Alloc) => "alloc",
            Kind::Memory(Memory::Prefetch) => "prefetch",
            Kind::Memory(Memory::Table(_)) => "table",
            Kind::Memory(Memory::Read(_)) => "read",
            Kind::Memory(Memory::Write(_)) => "write",
            Kind::Memory(Memory::ReadField(..)) => "read_field",
            Kind::Memory(Memory::WriteFields(_)) => "write_fields",
            Kind::Memory(Memory::Gather(_)) => "gather",
            Kind::Memory(Memory::Scatter(_)) => "scatter",
            Kind::Memory(Memory::Stack(_)) => "stack",
            Kind::Memory(Memory::Call(_)) => "call",
            Kind::Memory(Memory::Worker(_)) => "worker",
            Kind::Memory(Memory::Invoke) => "invoke",
            Kind::Vector(Vector::Permute(_)) => "permute",
            Kind::Vector(Vector::Lookup(_)) => "lookup",
            Kind::Vector(Vector::Pick) => "pick",
            Kind::Vector(Vector::Compress) => "compress",
            Kind::Vector(Vector::Count) => "count",
            Kind::Vector(Vector::Pack) => "pack",
            Kind::Vector(Vector::Splat) => "splat",
            Kind::Vector(Vector::Build) => "build",
            Kind::Vector(Vector::Extract(_)) => "extract",
            Kind::Vector(Vector::FirstLanes) => "first_lanes",
            Kind::Vector(Vector::Any) => "any",
            Kind::Machine(instruction) => instruction.mnemonic.as_str(),
        }
    }

    fn attributes(&self) -> Vec<String> {
        match self {
            Kind::Control(Control::For(For { exits_early, demand, threads })) => {
                let word = DEMANDS.iter().find(|(known, _)| known == demand).map(|(_, word)| *word);
                let words = exits_early.then_some("exits_early").into_iter().chain(word).map(String::from);
                let vectors =
                    if let Demand::Lanes(vectors) = demand { Some(format!("lanes{vectors}")) } else { None };
                words.chain(vectors).chain(threads.map(ownership_word)).collect()
            }
            Kind::Control(Control::Parallel(ownership)) => vec![ownership_word(*ownership)],
            Kind::Control(Control::Reduce(op)) => vec![op.name().into()],
            Kind::Control(Control::Shield(Shield::Unflushed)) => vec!["unflushed".into()],
            Kind::Control(Control::Shield(Shield::Alert)) => vec!["alert".into()],
            Kind::Control(Control::Watch(watch)) => [watch.site.to_string()]
                .into_iter()
                .chain(watch.events.iter().map(|event| event.name().into()))
                .collect(),
            Kind::Memory(Memory::Support(support)) => vec![support.symbol().into()],
            Kind::Control(Control::Check(status)) => vec![status.to_string()],
            Kind::Memory(Memory::View(view)) => vec![view.element.word(), format!("@{}", view.space.0)],
            Kind::Memory(Memory::Table(bytes)) => {
                bytes.chunks(8).map(|word| word.iter().map(|byte| format!("{byte:02x}")).collect()).collect()
            }
            Kind::Memory(
                Memory::Read(access)
                | Memory::Write(access)
                | Memory::WriteFields(access)
                | Memory::Gather(access)
                | Memory::Scatter(access),
            ) => access_attributes(access),
            Kind::Memory(Memory::ReadField(access, field)) => {
                [vec![field.index.to_string(), field.count.to_string()], access_attributes(access)].concat()
            }
            Kind::Memory(Memory::Stack(number) | Memory::Worker(number))
            | Kind::Vector(Vector::Extract(number)) => {
                vec![number.to_string()]
            }
            Kind::Memory(Memory::Call(name)) => vec![name.to_string()],
            Kind::Vector(Vector::Permute(indices)) => indices
                .iter()
                .map(|&index| if index == ANY_LANE { "_".into() } else { index.to_string() })
                .collect(),
            Kind::Vector(Vector::Lookup(entries)) => entries.iter().map(|bits| format!("{bits:x}")).collect(),
            Kind::Const(_)
            | Kind::Arith(_)
            | Kind::Machine(_)
            | Kind::Control(Control::While | Control::If | Control::Declare(_) | Control::Attempt)
            | Kind::Control(Control::Shield(Shield::Nearest) | Control::Unshield | Control::Raised)
            | Kind::Memory(
                Memory::Load | Memory::Store | Memory::Prefetch | Memory::Alloc | Memory::Invoke,
            )
            | Kind::Vector(Vector::Pick | Vector::Compress | Vector::Count)
            | Kind::Vector(Vector::Pack | Vector::Splat | Vector::Build | Vector::FirstLanes | Vector::Any) => {
                Vec::new()
            }
        }
    }
}

/// The name and the attributes. A constant's lanes are left out, since they need its type.
impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let attributes = self.attributes();
        out.write_str(self.name())?;
        if attributes.is_empty() { Ok(()) } else { write!(out, "<{}>", attributes.join(", ")) }
    }
}

/// The op that prints with this name and these attributes, unless it is a constant or is for floating-point checks.
pub(super) fn kind(name: &str, attributes: &[&str]) -> Option<Kind> {
    Some(match (name, attributes) {
        ("parallel", [word]) => Control::Parallel(ownership(word)?).into(),
        ("for", _) => {
            let threads = attributes.last().and_then(|word| ownership(word));
            let attributes = &attributes[..attributes.len() - usize::from(threads.is_some())];
            let rest = attributes.strip_prefix(&["exits_early"]).unwrap_or(attributes);
            let demand = DEMANDS.iter().find(|(_, word)| rest == [*word]).map(|(demand, _)| *demand);
            let vectors = || {
                rest.first()
                    .filter(|_| rest.len() == 1)?
                    .strip_prefix("lanes")?
                    .parse()
                    .ok()
                    .filter(|vectors| [1, 2, 4, 8].contains(vectors))
            };
            let demand =
                demand.or(rest.is_empty().then(Demand::default)).or_else(|| vectors().map(Demand::Lanes))?;
            Control::For(For { exits_early: rest.len() < attributes.len(), demand, threads }).into()
        }
        ("while", []) => Control::While.into(),
        ("if", []) => Control::If.into(),
        ("reduce", [op]) => Control::Reduce(Arith::from_name(op)?).into(),
        ("check", [status]) => Control::Check(Status::from_name(status)?).into(),
        ("declare", []) => Control::Declare(Reliance::Checked).into(),
        ("assume", []) => Control::Declare(Reliance::Assumed).into(),
        ("attempt", []) => Control::Attempt.into(),
        ("shield", []) => Control::Shield(Shield::Nearest).into(),
        ("shield", ["unflushed"]) => Control::Shield(Shield::Unflushed).into(),
        ("unshield", []) => Control::Unshield.into(),
        ("view", [element, place]) => {
            Memory::View(View { element: Scalar::from_name(element)?, space: space(place)? }).into()
        }
        ("load", []) => Memory::Load.into(),
        ("store", []) => Memory::Store.into(),
        ("alloc", []) => Memory::Alloc.into(),
        ("table", words) => Memory::Table(hexadecimal_bytes(&words.concat())?).into(),
        ("read", _) => Memory::Read(access(attributes)?).into(),
        ("write", _) => Memory::Write(access(attributes)?).into(),
        ("read_field", [index, count, rest @ ..]) => {
            Memory::ReadField(access(rest)?, Field { index: index.parse().ok()?, count: count.parse().ok()? })
                .into()
        }
        ("write_fields", _) => Memory::WriteFields(access(attributes)?).into(),
        ("gather", _) => Memory::Gather(access(attributes)?).into(),
        ("scatter", _) => Memory::Scatter(access(attributes)?).into(),
        ("prefetch", []) => Memory::Prefetch.into(),
        ("stack", [bytes]) => Memory::Stack(bytes.parse().ok()?).into(),
        ("call", [callee]) => {
            Memory::Call(LIBRARY_FUNCTIONS[..2].iter().find(|known| *known == callee)?).into()
        }
        ("permute", indices) => {
            let index = |&index: &&str| if index == "_" { Some(ANY_LANE) } else { index.parse().ok() };
            Vector::Permute(indices.iter().map(index).collect::<Option<_>>()?).into()
        }
        ("lookup", entries) => {
            let entries = entries.iter().map(|digits| u64::from_str_radix(digits, 16).ok());
            Vector::Lookup(entries.collect::<Option<_>>()?).into()
        }
        ("pick", []) => Vector::Pick.into(),
        ("compress", []) => Vector::Compress.into(),
        ("count", []) => Vector::Count.into(),
        ("pack", []) => Vector::Pack.into(),
        ("splat", []) => Vector::Splat.into(),
        ("build", []) => Vector::Build.into(),
        ("extract", [lane]) => Vector::Extract(lane.parse().ok()?).into(),
        ("first_lanes", []) => Vector::FirstLanes.into(),
        ("any", []) => Vector::Any.into(),
        (_, []) => Arith::from_name(name)?.into(),
        _ => return None,
    })
}

fn space(text: &str) -> Option<Space> {
    text.strip_prefix('@')?.parse().ok().map(Space)
}

fn access_attributes(access: &Access) -> Vec<String> {
    let offset = (access.offset != 0).then(|| format!("{:+}", access.offset));
    [format!("@{}", access.space.0)].into_iter().chain(offset).collect()
}

fn access(attributes: &[&str]) -> Option<Access> {
    match attributes {
        [place] => Some(Access { space: space(place)?, offset: 0 }),
        [place, offset] => Some(Access { space: space(place)?, offset: offset.parse().ok()? }),
        _ => None,
    }
}

fn hexadecimal_bytes(digits: &str) -> Option<Arc<[u8]>> {
    (0..digits.len()).step_by(2).map(|k| u8::from_str_radix(digits.get(k..k + 2)?, 16).ok()).collect()
}

/// The tokens that [`punctuation`] is made of.
pub(super) const PUNCTUATION: &[&str] = &[",", "[", "]", "to", "step", "carry", "strides", "if"];

/// What follows the operand at `position`, of `count` in all.
pub(super) fn punctuation(kind: &Kind, position: usize, count: usize) -> &'static str {
    let last = position + 1 == count;
    let (bracket, mask) = match kind {
        Kind::Control(Control::For(_) | Control::Parallel(_)) if !last && position < 3 => {
            return [" to ", " step ", " carry "][position];
        }
        Kind::Memory(Memory::View(_)) if !last && position > 0 && position == count / 2 => {
            return "] strides[";
        }
        Kind::Memory(Memory::View(_) | Memory::Load) => (Some(0), None),
        Kind::Memory(Memory::Store) => (Some(1), None),
        Kind::Memory(Memory::Read(_)) => (None, Some(1)),
        Kind::Memory(Memory::Write(_) | Memory::Gather(_)) => (None, Some(2)),
        Kind::Memory(Memory::Scatter(_)) => (None, Some(3)),
        _ => (None, None),
    };
    match last {
        true if bracket.is_some_and(|opened| opened < position) => "]",
        true => "",
        false if bracket == Some(position) => "[",
        false if mask == Some(position + 1) => " if ",
        false => ", ",
    }
}

/// The word before each region but the first.
pub(super) fn region_joiner(kind: &Kind) -> &'static str {
    if *kind == Kind::Control(Control::While) { "do" } else { "else" }
}
