//! Names that C and C++ keep for themselves, and what parameters are called instead.

use std::collections::HashSet;

use nc_dialects::{Element, Signature, Struct};

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do \
    double else enum extern false float for goto if inline int long nullptr register restrict return short \
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union \
    unsigned void volatile while";

const FURTHER_CPP_KEYWORDS: &str = "and and_eq bitand bitor catch class co_await co_return co_yield compl \
    concept const_cast consteval constinit contract_assert decltype delete dynamic_cast explicit export \
    friend mutable namespace new noexcept not not_eq operator or or_eq private protected public \
    reinterpret_cast requires static_cast template this throw try typeid typename using virtual xor xor_eq";

/// The macros of compilers and standard headers that are not spelt as macros usually are.
const DISGUISED_MACROS: &str =
    "I complex errno i386 imaginary linux math_errhandling noreturn stderr stdin stdout unix";

pub fn lists(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

pub fn is_c_keyword(name: &str) -> bool {
    lists(C_KEYWORDS, name)
}

pub fn is_cpp_keyword(name: &str) -> bool {
    lists(FURTHER_CPP_KEYWORDS, name)
}

pub fn is_disguised_macro(name: &str) -> bool {
    lists(DISGUISED_MACROS, name)
}

/// Whether the name is the implementation's, whatever it ends in.
pub fn is_reserved(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
}

/// A distinct name for each parameter that is safe in any C or C++ file.
pub fn parameter_names(signature: &Signature) -> Vec<String> {
    let originals: Vec<&str> = signature.parameters.iter().map(|parameter| &parameter.name[..]).collect();
    let types = signature.parameters.iter().filter_map(|parameter| match parameter.element() {
        Element::Struct(layout) => Some(struct_name(&layout)),
        _ => None,
    });
    distinct_names(&originals, &types.collect::<Vec<_>>())
}

pub fn field_names(layout: &Struct) -> Vec<String> {
    distinct_names(&layout.fields.iter().map(|field| &field.name[..]).collect::<Vec<_>>(), &[])
}

/// Users write this name, so unlike a parameter's it changes only if it cannot stay: `RGB` does.
pub fn struct_name(layout: &Struct) -> String {
    let name = &layout.name;
    let is_taken = is_c_keyword(name) || is_cpp_keyword(name) || lists(DISGUISED_MACROS, name);
    if is_taken { format!("{name}_") } else { name.clone() }
}

/// None of the names hides one of `types`.
fn distinct_names(originals: &[&str], types: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = types.iter().cloned().collect();
    let written: HashSet<&str> = originals.iter().copied().collect();
    let distinct = |&original: &&str| {
        let mut name = safe_spelling(original);
        while name != original && written.contains(&name[..]) || !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    originals.iter().map(distinct).collect()
}

fn safe_spelling(name: &str) -> String {
    let like_a_macro = matches!(name.as_bytes(), [b'A'..=b'Z', second, ..] if !second.is_ascii_lowercase());
    let like_a_type = name.ends_with("_t") || name.starts_with("nc_");
    if is_reserved(name) {
        format!("p{name}")
    } else if like_a_macro
        || like_a_type
        || is_c_keyword(name)
        || is_cpp_keyword(name)
        || is_disguised_macro(name)
    {
        format!("{name}_")
    } else {
        name.into()
    }
}
