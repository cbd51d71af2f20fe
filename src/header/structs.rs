//! The typedefs of the structs that kernels take, with assertions of their layout.

use std::hash::Hasher;
use std::sync::Arc;

use nc_dialects::{Diagnostic, Element, Function, Struct};
use rustc_hash::{FxHashMap, FxHasher};

use super::{c_element, names};

/// C99 has no static assertion, but it does refuse an array of negative length.
pub const ASSERTION: &str = "\
#include <stddef.h>

#ifndef NC_ASSERT_LAYOUT
#if defined(__cplusplus) && __cplusplus >= 201103L
#define NC_ASSERT_LAYOUT(holds) static_assert(holds, \"the kernel expects another layout\")
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define NC_ASSERT_LAYOUT(holds) _Static_assert(holds, \"the kernel expects another layout\")
#else
#define NC_ASSERT_LAYOUT(holds) extern char nc_expected_layout[(holds) ? 1 : -1]
#endif
#endif
";

/// Each struct that the kernels take, with the first that does.
pub fn used(kernels: &[Function]) -> Vec<(&Function, Arc<Struct>)> {
    let mut found: Vec<(&Function, Arc<Struct>)> = Vec::new();
    for kernel in kernels {
        for parameter in &kernel.signature.parameters {
            if let Element::Struct(layout) = parameter.element()
                && found.iter().all(|(_, known)| *known != layout)
            {
                found.push((kernel, layout));
            }
        }
    }
    found
}

/// C has one namespace for structs and kernels, whatever files they come from.
pub fn clashes(kernels: &[Function]) -> Vec<Diagnostic> {
    let mut taken: FxHashMap<String, &str> =
        kernels.iter().map(|kernel| (kernel.signature.name.clone(), "a kernel")).collect();
    let clash = |(kernel, layout): (&Function, Arc<Struct>)| {
        let other = taken.insert(names::struct_name(&layout), "another struct")?;
        let error =
            Diagnostic::new(format!("C cannot tell the struct `{}` from {other} of that name", layout.name));
        Some(error.label(kernel.span, "takes that struct").help("rename one of them"))
    };
    used(kernels).into_iter().filter_map(clash).collect()
}

/// The guard depends on the fields, so headers can share a struct, and C refuses two that disagree on one.
pub fn typedef(layout: &Struct) -> String {
    let name = names::struct_name(layout);
    let mut fields = String::new();
    let mut assertions = format!("NC_ASSERT_LAYOUT(sizeof({name}) == {});\n", layout.bytes);
    for (field, member) in layout.fields.iter().zip(names::field_names(layout)) {
        let extents: String = field.shape.iter().map(|extent| format!("[{extent}]")).collect();
        fields += &format!("    {} {member}{extents};\n", c_element(&field.element));
        assertions += &format!("NC_ASSERT_LAYOUT(offsetof({name}, {member}) == {});\n", field.offset);
    }
    let mut hasher = FxHasher::default();
    hasher.write(fields.as_bytes());
    let guard = format!("NC_STRUCT_{}_{:016X}", layout.name, hasher.finish());
    format!(
        "#ifndef {guard}\n#define {guard}\ntypedef struct {name} {{\n{fields}}} {name};\n{assertions}#endif\n"
    )
}
