//! Tables of text: CSV and its kin, or numbers with spaces between them.

use std::io::{self, Write};

use nc_dialects::{Element, Scalar};

use super::Array;

/// What stands for a missing value in some programs, and so is not the name of a column.
const MISSING: [&str; 4] = ["na", "n/a", "null", "none"];

struct Row {
    line: u64,
    cells: csv::StringRecord,
}

impl Array {
    /// Reads a table as an array of so many axes, or just its `column`, which is a name or a number from 1. The error gives the cause.
    pub(super) fn from_table(
        bytes: &[u8],
        element: &Element,
        axes: usize,
        column: Option<&str>,
    ) -> Result<Array, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let mut rows = rows(&text).peekable();
        let is_header =
            |row: &Result<Row, String>| row.as_ref().is_ok_and(|row| is_header(&row.cells, element));
        let header = rows.next_if(is_header).transpose()?;
        let first = rows.peek().and_then(|row| row.as_ref().ok()).map(|row| (row.line, row.cells.clone()));
        let width = header
            .as_ref()
            .map(|row| &row.cells)
            .or(first.as_ref().map(|(_, cells)| cells))
            .map_or(1, |cells| cells.len());
        let (columns, lane) = columns(header.as_ref(), width, element, column)?;
        let (mut array, mut count) =
            (Array { element: element.clone(), shape: Vec::new(), bytes: Vec::new() }, 0);
        let mut are_later_cells_real = true;
        for row in rows {
            let Row { line, cells } = row?;
            if cells.len() != width {
                return Err(format!(
                    "line {line} has {} values, but the first row has {width}; put `#` before any title",
                    cells.len()
                ));
            }
            let start = array.bytes.len();
            array.bytes.resize(start + lane, 0);
            for (position, element, offset) in &columns {
                let bytes = cell(&cells[*position], element)
                    .map_err(|cause| format!("line {line}, column {}: {cause}", position + 1))?;
                array.bytes[start + offset..][..bytes.len()].copy_from_slice(&bytes);
            }
            are_later_cells_real &= count == 0 || cells.iter().all(|cell| cell.contains(['.', 'e']));
            count += 1;
        }
        let counts_columns = |cells: &csv::StringRecord| {
            cells.iter().zip(0..).all(|(cell, number)| cell == number.to_string())
        };
        if let Some((line, _)) = first.filter(|(_, cells)| {
            header.is_none() && count > 1 && are_later_cells_real && counts_columns(cells)
        }) {
            return Err(format!(
                "line {line} may be data, or the numbers of the columns as pandas writes them; start it with `0.0` or with `#`"
            ));
        }
        array.shape = shape(count, lane / element.bytes() as usize, axes)?;
        Ok(array)
    }

    /// A line for each index of the first axis.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        if self.shape.len() > 2 || matches!(self.element, Element::Struct(_)) {
            return Err(io::Error::other("a table holds numbers on up to 2 axes; save it as `.npy`"));
        }
        let (mut writer, size) = (csv::Writer::from_writer(out), self.element.bytes() as usize);
        let text =
            |bytes| std::fmt::from_fn(|out| super::write_element(out, &self.element, bytes)).to_string();
        for row in self.bytes.chunks(size * self.shape.get(1).map_or(1, |&width| width.max(1))) {
            writer.write_record(row.chunks(size).map(text))?;
        }
        writer.flush()
    }
}

/// The first line that is no comment says what separates the values. Empty cells at the end of a row do not count.
fn rows(text: &str) -> impl Iterator<Item = Result<Row, String>> {
    let is_comment = |line: &str| line.starts_with('#') && !is_spreadsheet_error(line);
    let first = text
        .split(['\n', '\r'])
        .map(str::trim)
        .find(|line| !line.is_empty() && !is_comment(line))
        .unwrap_or_default();
    let unquoted: String = first.split('"').step_by(2).collect();
    let delimiter = [b';', b'\t', b','].into_iter().find(|&byte| unquoted.as_bytes().contains(&byte));
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter.unwrap_or(0))
        .from_reader(text.as_bytes());
    let mut last: Option<(usize, usize)> = None;
    reader.into_records().filter_map(move |record| {
        let mut cells = match record {
            Ok(cells) => cells,
            Err(cause) => return Some(Err(cause.to_string())),
        };
        // A record's position is before the empty lines that lead up to it.
        let (start, line) =
            cells.position().map_or((0, 0), |position| (position.byte() as usize, position.line()));
        let gap =
            text[start..].bytes().take_while(u8::is_ascii_whitespace).filter(|&byte| byte == b'\n').count();
        let (line, is_after_gap) = (line + gap as u64, gap > usize::from(text[..start].ends_with('\r')));
        if delimiter.is_none() && !text[start..].trim_start().starts_with('"') {
            cells = cells[0].split_whitespace().collect();
        }
        cells.truncate(
            (0..cells.len())
                .rfind(|&position| !cells[position].is_empty())
                .map_or(0, |position| position + 1),
        );
        if cells.get(0).is_some_and(is_comment) {
            return None;
        }
        let has_hole = last.is_some_and(|(width, empty)| width == 1 && (is_after_gap || empty > 0));
        if cells.is_empty() {
            last = last.map(|(width, empty)| (width, empty + 1));
            return None;
        }
        last = Some((cells.len(), 0));
        Some(if has_hole {
            Err(format!("a value is missing before line {line}; write `nan`, take the empty line out, or put `#` before a title"))
        } else {
            Ok(Row { line, cells })
        })
    })
}

/// Whether text starts with such as `#DIV/0!` or `#N/A`, in any language.
fn is_spreadsheet_error(text: &str) -> bool {
    let word =
        text.strip_prefix('#').and_then(|rest| rest.split([',', ';', '\t', ' ']).next()).unwrap_or_default();
    !word.contains(char::is_lowercase) && (word.ends_with(['!', '?']) || ["N/A", "NV", "N/D"].contains(&word))
}

/// Every cell is a word, and none could be a value that has been mistyped or left out.
fn is_header(cells: &csv::StringRecord, element: &Element) -> bool {
    let numbers = [Scalar::F64, Scalar::Bool].map(Element::Scalar);
    cells.iter().all(|name| {
        !name.starts_with(|first: char| first.is_numeric() || "+-−.$€£".contains(first))
            && !is_spreadsheet_error(name)
            && !MISSING.contains(&&name.to_lowercase()[..])
            && numbers.iter().chain([element]).all(|element| cell(name, element).is_err())
    })
}

type Columns = (Vec<(usize, Element, usize)>, usize);

/// Each column to read, with its type and its offset in the bytes of a row, and how many those are.
fn columns(
    header: Option<&Row>,
    width: usize,
    element: &Element,
    chosen: Option<&str>,
) -> Result<Columns, String> {
    let names: Vec<&str> = header.iter().flat_map(|row| &row.cells).collect();
    let find =
        |name: &str| match Vec::from_iter((0..names.len()).filter(|&position| names[position] == name))[..] {
            [position] => Ok(position),
            [] => name
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=width).contains(number))
                .map(|number| number - 1)
                .ok_or_else(|| {
                    format!(
                        "it has no column `{name}`; {}",
                        if names.is_empty() {
                            format!("they go from 1 to {width}")
                        } else {
                            format!("it has {}", crate::quoted_list(names.clone()))
                        }
                    )
                }),
            _ => Err(format!("it has several columns `{name}`; give the number of one")),
        };
    let size = element.bytes() as usize;
    match (element, chosen) {
        (Element::Struct(layout), _) => {
            let field = |field: &nc_dialects::StructField| match field.shape.is_empty() {
                true => Ok((find(&field.name)?, field.element.clone(), field.offset as usize)),
                false => Err(format!("a column cannot hold the array `{}`; use a `.npy` file", field.name)),
            };
            Ok((layout.fields.iter().map(field).collect::<Result<_, String>>()?, size))
        }
        (_, Some(name)) => Ok((vec![(find(name)?, element.clone(), 0)], size)),
        _ if names.contains(&"") => Err("a column has no name, so it may be an index; save the table without it, or choose a column as in `FILE:NAME`".into()),
        _ => Ok(((0..width).map(|position| (position, element.clone(), position * size)).collect(), width * size)),
    }
}

fn cell(text: &str, element: &Element) -> Result<Vec<u8>, String> {
    match text {
        "" => Err("it is empty; write `nan` for a missing number".into()),
        _ if text.contains(',') => Err(format!(
            "`{text}` has a comma, which may mark decimals or thousands; write numbers as in `1234.5`"
        )),
        _ if matches!(element, Element::Struct(_)) => Err("it is not a struct".into()),
        _ => super::inline::word(&text.replace('−', "-"), element),
    }
}

fn shape(rows: usize, width: usize, axes: usize) -> Result<Vec<usize>, String> {
    match (axes, rows, width) {
        (_, 0, _) => Err("it has no data".into()),
        (0, 1, 1) => Ok(Vec::new()),
        (1, 1, length) | (1, length, 1) => Ok(vec![length]),
        (1, ..) => Err(format!(
            "it has {rows} rows of {width} columns, and one is needed; choose it as in `FILE:NAME` or `FILE:2`. If the commas mark decimals, write points"
        )),
        _ => Ok(vec![rows, width]),
    }
}
