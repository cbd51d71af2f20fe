//! Tests of the IR's core.

mod arith;
mod builder;
mod halves;
mod interpret;
mod text;
mod verify;

use nc_dialects::Function;

/// The text of a kernel that returns `NC_OK` after `body`, which may use `%c0`, `%c1` and `%c2` of type `i64`.
fn kernel_text(dialect: &str, parameters: &str, body: &str) -> String {
    let constants = "%c0 = const 0 : i64\n%c1 = const 1 : i64\n%c2 = const 2 : i64";
    format!(
        "{dialect} kernel @test({parameters}) {{\n{constants}\n{body}\n%ok = const 0 : i32\nyield %ok\n}}\n"
    )
}

fn kernel(dialect: &str, parameters: &str, body: &str) -> Function {
    kernel_text(dialect, parameters, body).parse().unwrap()
}
