//! The names that a kernel's symbol may not have.

use std::collections::HashSet;
use std::sync::LazyLock;

use nc_dialects::{Diagnostic, Function, Status, THREAD_FUNCTIONS};

use super::names;

/// From glibc 2.36; `glibc.sh` makes it again. It is data so that every host refuses the same names.
static C_LIBRARY: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("glibc.txt").lines().collect());

/// What the linker and the static parts of the C library define in each program.
const START_UP: &str = "_edata _end _etext _fini _init _start at_quick_exit atexit data_start pthread_atfork";

/// An error for each kernel whose symbol, which starts with `prefix`, C cannot declare or already has.
pub(crate) fn check_symbols(kernels: &[Function], prefix: &str) -> Result<(), Vec<Diagnostic>> {
    let refusals: Vec<Diagnostic> = kernels
        .iter()
        .filter_map(|kernel| refusal(kernel, prefix))
        .chain(super::structs::clashes(kernels))
        .collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

fn refusal(kernel: &Function, prefix: &str) -> Option<Diagnostic> {
    let symbol = &kernel.signature.name;
    let (consequence, cause) = clash(symbol)?;
    let help = match prefix {
        "" => format!("pass `--prefix my_` to export it as `my_{symbol}`, or rename the kernel"),
        _ => format!("choose another `--prefix` than `{prefix}`, or rename the kernel"),
    };
    let error =
        Diagnostic::new(format!("a kernel exported as `{symbol}` {consequence}")).label(kernel.span, cause);
    let name = symbol.strip_prefix(prefix).unwrap_or(symbol);
    let can_rename = clash(&format!("{prefix}my_{name}")).is_none();
    Some(if can_rename {
        error.fix(help, kernel.span, format!("my_{name}"))
    } else {
        error.help("choose another `--prefix`")
    })
}

/// What would go wrong with this symbol, and why.
fn clash(symbol: &str) -> Option<(&'static str, &'static str)> {
    const UNDECLARABLE: &str = "cannot be called from C";
    Some(if names::is_c_keyword(symbol) {
        (UNDECLARABLE, "this is a keyword of C")
    } else if names::is_cpp_keyword(symbol) {
        ("cannot be called from C++", "this is a keyword of C++")
    } else if symbol == "std" {
        ("cannot be called from C++", "this is the namespace of its standard library")
    } else if symbol == "main" {
        ("would clash with the program that calls it", "a C program starts at `main`")
    } else if C_LIBRARY.contains(symbol) || names::lists(START_UP, symbol) {
        ("would replace the C library's own throughout the program", "libc or libm defines this symbol")
    } else if THREAD_FUNCTIONS.contains(&symbol) {
        ("would replace the OpenMP runtime's own throughout the program", "`parallel for` calls this symbol")
    } else if names::is_reserved(symbol) {
        (
            "may clash with the C library or compiler",
            "C reserves names that start with `__`, or `_` and a capital",
        )
    } else if names::is_disguised_macro(symbol) {
        (UNDECLARABLE, "a C compiler or a standard header defines this as a macro")
    } else if is_in_every_header(symbol) {
        (UNDECLARABLE, "the header already uses this name")
    } else {
        return None;
    })
}

fn is_in_every_header(symbol: &str) -> bool {
    let is_integer_type = symbol.ends_with("_t") && symbol.trim_start_matches('u').starts_with("int");
    is_integer_type
        || Status::NAMED.iter().any(|&(_, name, _)| name == symbol)
        || names::lists("NC_MUST_CHECK nc_bf16 nc_c32 nc_c64 nc_f16", symbol)
}
