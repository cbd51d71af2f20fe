//! Values as typed on a command line: `2`, `1,2,3`, `[[1,2],[3,4]]`, `1-2i`, `{x: 1, v: [2, 3]}`.

use nc_dialects::{Element, Scalar, Struct, StructField};

use super::Array;
use crate::describe::element_name;

/// NumPy's limit too.
const MAX_AXES: usize = 64;

impl Array {
    /// Reads one element or nested lists of them. The outermost brackets may be left out. Each number
    /// is rounded once, to `element`. The error gives the cause.
    pub fn parse(text: &str, element: &Element) -> Result<Array, String> {
        let mut parser = Parser { rest: text.trim(), element, bytes: Vec::new() };
        let mut shape = parser.items(0)?;
        if let Some(stray) = parser.rest.chars().next() {
            return Err(format!("expected `,` or the end, found `{stray}`"));
        }
        if shape[0] == 1 && !text.trim_end().ends_with(',') {
            shape.remove(0);
        }
        Ok(Array { element: element.clone(), shape, bytes: parser.bytes })
    }
}

struct Parser<'t> {
    rest: &'t str,
    element: &'t Element,
    bytes: Vec<u8>,
}

impl Parser<'_> {
    fn take(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// Reads items with commas between them, and returns the shape of the list.
    fn items(&mut self, depth: usize) -> Result<Vec<usize>, String> {
        if depth > MAX_AXES {
            return Err(format!("lists may nest {MAX_AXES} deep at most"));
        }
        let (mut count, mut inner) = (0, Vec::new());
        while !self.rest.is_empty() && !self.rest.starts_with(']') {
            let shape = self.item(depth)?;
            if count > 0 && shape != inner {
                return Err(format!("item {} of a list differs in shape from the first", count + 1));
            }
            (count, inner) = (count + 1, shape);
            if !self.take(',') {
                break;
            }
        }
        inner.insert(0, count);
        Ok(inner)
    }

    fn item(&mut self, depth: usize) -> Result<Vec<usize>, String> {
        if self.take('[') {
            let shape = self.items(depth + 1)?;
            return if self.take(']') { Ok(shape) } else { Err("expected `,` or `]` in a list".into()) };
        }
        if let Element::Struct(layout) = self.element {
            return self.record(layout).map(|()| Vec::new());
        }
        let (word, rest) =
            self.rest.split_at(self.rest.find([',', '[', ']', '}']).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.bytes.extend(self::word(word.trim_end(), self.element)?);
        Ok(Vec::new())
    }

    /// Reads `{x: 1, y: 2}` with the fields in any order.
    fn record(&mut self, layout: &Struct) -> Result<(), String> {
        let name = &layout.name;
        if !self.take('{') {
            let fields: Vec<String> =
                layout.fields.iter().map(|field| format!("{}: …", field.name)).collect();
            return Err(format!(
                "a `{name}` is written `{{{}}}`, in quotes for the shell",
                fields.join(", ")
            ));
        }
        let (start, mut given) = (self.bytes.len(), vec![false; layout.fields.len()]);
        self.bytes.resize(start + layout.bytes as usize, 0);
        while !self.rest.starts_with('}') {
            let (label, rest) =
                self.rest.split_once(':').ok_or(format!("expected `FIELD: VALUE` in a `{name}`"))?;
            let label = label.trim_end();
            let position = layout.position(label).ok_or(format!("`{name}` has no field `{label}`"))?;
            if std::mem::replace(&mut given[position], true) {
                return Err(format!("the field `{label}` is given twice"));
            }
            self.rest = rest.trim_start();
            self.field(&layout.fields[position], start)?;
            if !self.take(',') {
                break;
            }
        }
        if !self.take('}') {
            return Err(format!("expected `,` or `}}` in a `{name}`"));
        }
        match given.iter().position(|given| !given) {
            Some(missing) => {
                Err(format!("the field `{}` of a `{name}` is missing", layout.fields[missing].name))
            }
            None => Ok(()),
        }
    }

    /// Reads a field of the struct at `start`. One number fills an array.
    fn field(&mut self, field: &StructField, start: usize) -> Result<(), String> {
        let mut parser = Parser { rest: self.rest, element: &field.element, bytes: Vec::new() };
        let shape = parser.item(0)?;
        if !shape.is_empty() && !shape.iter().copied().eq(field.shape.iter().map(|&extent| extent as usize)) {
            return Err(format!("the field `{}` has the shape {:?}, not {shape:?}", field.name, field.shape));
        }
        let target = &mut self.bytes[start + field.offset as usize..][..field.bytes() as usize];
        target.chunks_mut(parser.bytes.len()).for_each(|chunk| chunk.copy_from_slice(&parser.bytes));
        self.rest = &self.rest[self.rest.len() - parser.rest.len()..];
        Ok(())
    }
}

/// The bytes of one number.
pub(super) fn word(word: &str, element: &Element) -> Result<Vec<u8>, String> {
    let (scalar, mut bytes) = (element.lane_type(), Vec::new());
    let mut add = |part: &str| {
        number(part, scalar).map(|bits| bytes.extend(&bits.to_le_bytes()[..scalar.bytes() as usize]))
    };
    let added = if let Element::Complex(_) = element {
        complex_parts(word).iter().try_for_each(|part| add(part))
    } else {
        add(word)
    };
    added.map(|()| bytes).ok_or_else(|| complaint(word, element))
}

fn complaint(word: &str, element: &Element) -> String {
    let (lowest, highest) = element.lane_type().integer_range();
    let wanted = match element {
        _ if word.is_empty() => return "a list has a comma with no number before it".into(),
        Element::Scalar(Scalar::Bool) => "`true` or `false`".into(),
        Element::Scalar(scalar) if scalar.is_integer() => {
            format!("an integer from {lowest} to {highest}")
        }
        Element::Scalar(Scalar::Fix(format)) => {
            format!(
                "a number from {:?} to below {:?}",
                lowest as f64 * format.step(),
                (highest + 1) as f64 * format.step()
            )
        }
        Element::Complex(_) => "a number in its range, such as `1.5-2i`".into(),
        _ => "a number in its range, such as `-1.5e3`, or `inf` or `NaN`".into(),
    };
    format!("`{word}` is not a value of type `{}`, which needs {wanted}", element_name(element))
}

/// The real and imaginary parts of `1`, `2i`, `1 - i`, or Python's `(1e-3+2j)`.
fn complex_parts(word: &str) -> [String; 2] {
    let word = word.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(word);
    let Some(both) = word.strip_suffix(['i', 'j']) else { return [word.into(), "0".into()] };
    let mut signs = both.rmatch_indices(['+', '-']).map(|(position, _)| position);
    let (real, imaginary) =
        both.split_at(signs.find(|&sign| !both[..sign].ends_with(['e', 'E'])).unwrap_or(0));
    let digits = imaginary.strip_prefix(['+', '-']).unwrap_or(imaginary);
    let sign = &imaginary[..imaginary.len() - digits.len()];
    let or = |part: &str, absent: &str| if part.is_empty() { absent } else { part }.to_owned();
    [or(real.trim_end(), "0"), format!("{sign}{}", or(digits.trim_start(), "1"))]
}

fn number(word: &str, scalar: Scalar) -> Option<u64> {
    let word = word.replace('_', "");
    match (scalar, &word[..]) {
        (Scalar::Bool, "0" | "False" | "FALSE") => Some(0),
        (Scalar::Bool, "1" | "True" | "TRUE") => Some(1),
        // To `Scalar::parse` this is a pattern of bits, which is not what someone who types it means.
        _ if word.starts_with("0x") => scalar.parse(&Scalar::U64.parse(&word)?.to_string()),
        _ if scalar.is_float() && word.eq_ignore_ascii_case("nan") => Some(scalar.quiet_nan()),
        // `numpy.savetxt` writes integers as floats, which are exact up to here.
        _ if scalar.is_integer() && word.contains(['.', 'e', 'E']) => {
            let whole = word.parse::<f64>().ok().filter(|real| real.fract() == 0.0 && real.abs() < 1e15)?;
            scalar.parse(&(whole as i64).to_string())
        }
        _ => {
            let has_digits = word.contains(|character: char| character.is_ascii_digit());
            let overflows =
                |&bits: &u64| scalar.is_float() && has_digits && scalar.to_float(bits).is_infinite();
            scalar.parse(&word).filter(|bits| !overflows(bits))
        }
    }
}
