//! The labels and data of assembly text, which are the same for every architecture.

use nc_dialects::Function;

pub(crate) fn block_label(function: &Function, position: usize) -> String {
    format!(".L{}.{position}", function.signature.name)
}

/// Names the place that lies `offset` bytes into a constant.
pub(crate) fn constant_label(function: &Function, index: u32, offset: i32) -> String {
    let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
    format!(".L{}.constant{index}{offset}", function.signature.name)
}

pub(crate) fn constant_lines(function: &Function, index: u32) -> impl Iterator<Item = String> {
    let constant = &function.layout.constants[index as usize];
    let heading =
        [format!("    .balign {}", constant.alignment), format!("{}:", constant_label(function, index, 0))];
    heading.into_iter().chain(constant.bytes.chunks(16).map(data_line))
}

fn data_line(bytes: &[u8]) -> String {
    let (directive, size) = if bytes.len().is_multiple_of(4) { ("long", 4) } else { ("byte", 1) };
    let number = |bytes: &[u8]| {
        bytes.iter().rev().fold(String::from("0x"), |text, byte| text + &format!("{byte:02x}"))
    };
    format!("    .{directive} {}", bytes.chunks(size).map(number).collect::<Vec<_>>().join(", "))
}
