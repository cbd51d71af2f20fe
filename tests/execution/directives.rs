//! The comments that make a source file a test. `run` and `sweep` belong to the kernel that follows them.
//!
//! | comment | meaning |
//! |---|---|
//! | `// types: f32 f64` | the file is tested once with each of these in its `type T = …;` |
//! | `// models: strict fast=2`, `// models: all` | the file is tested under these too, beside `consistent` and `fast` |
//! | `// run: n=2 x=1,2 -> y=2,4 6` | a call, then the right values of arrays by name and of results in order |
//! | `// run: n=1 x=null y=&x[0] -> NC_ERR_ARGUMENT` | a status, and pointers that own no buffer |
//! | `// sweep: m=1,50 index=0..m` | the sizes to try, and the values from which to draw data |
//! | `// sweep: none` | no sweep; a kernel that says nothing gets the default one |
//! | `// run fast:`, `// sweep i8 u8:` | only under one of these models or types; `consistent` stands for `strict` too, and `fast` for `precise` |
//!
//! Whatever a sweep lists, each size also takes every length from 0 to past four of the widest vectors.
//!
//! In a list of values, `7*3` is `7,7,7` and `2..5` is `2,3,4`. `0x` gives bits. In a `run`, what is left out is zero.

use nc_dialects::{Parameter, Scalar};

pub struct Directive<'t> {
    /// Counted from 1.
    pub line: usize,
    /// In bytes.
    pub offset: usize,
    pub keyword: &'t str,
    pub conditions: Vec<&'t str>,
    pub body: &'t str,
}

pub fn directives(text: &str) -> Vec<Directive<'_>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for (line, content) in (1..).zip(text.split_inclusive('\n')) {
        if let Some((head, body)) = content.strip_prefix("// ").and_then(|comment| comment.split_once(':'))
            && let [keyword @ ("types" | "models" | "run" | "sweep"), conditions @ ..] =
                &head.split(' ').collect::<Vec<_>>()[..]
        {
            found.push(Directive {
                line,
                offset,
                keyword,
                conditions: conditions.to_vec(),
                body: body.trim(),
            });
        }
        offset += content.len();
    }
    found
}

/// Each type of the `types` comment with the text for it, or else the text alone.
pub fn variants(text: &str) -> Vec<(String, String)> {
    let Some(types) = directives(text).into_iter().find(|directive| directive.keyword == "types") else {
        return vec![(String::new(), text.into())];
    };
    let alias = text.lines().find(|line| line.starts_with("type T = ")).expect("`types` needs a `type T`");
    types.body.split(' ').map(|ty| (ty.into(), text.replace(alias, &format!("type T = {ty};")))).collect()
}

/// The `name=values` items of a directive.
pub fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|item| item.split_once('=').unwrap_or_else(|| panic!("`{item}` has no `=`")))
}

/// The bits of each value in a list for `parameter`, whose lanes may differ in type.
pub fn lanes(list: &str, parameter: &Parameter) -> Vec<u64> {
    let scalars = parameter.lane_places().map(|(_, scalar)| scalar);
    words(list, &|_| None).iter().zip(scalars).map(|(word, scalar)| bits(word, scalar)).collect()
}

/// The bits of each value in a list. The ends of a range may be sizes, which `size` knows by name.
pub fn values(list: &str, scalar: Scalar, size: &dyn Fn(&str) -> Option<i64>) -> Vec<u64> {
    words(list, size).iter().map(|word| bits(word, scalar)).collect()
}

fn bits(text: &str, scalar: Scalar) -> u64 {
    let scalar = if scalar == Scalar::Bool { Scalar::U8 } else { scalar };
    let truth = text.parse::<bool>().ok().map(u64::from);
    scalar.parse(text).or(truth).unwrap_or_else(|| panic!("`{text}` is not a value of `{scalar}`"))
}

/// The values of a list, with repeats and ranges written out.
fn words(list: &str, size: &dyn Fn(&str) -> Option<i64>) -> Vec<String> {
    let end = |text: &str| {
        text.parse().ok().or_else(|| size(text)).unwrap_or_else(|| panic!("`{text}` is not a size"))
    };
    let item = |item: &str| match (item.split_once('*'), item.split_once("..")) {
        (Some((value, count)), _) => vec![value.to_string(); end(count) as usize],
        (None, Some((low, high))) => (end(low)..end(high)).map(|value| value.to_string()).collect(),
        (None, None) => vec![item.to_string()],
    };
    list.split(',').flat_map(item).collect()
}
