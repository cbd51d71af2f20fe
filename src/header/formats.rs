//! Helpers that convert between `double` and the formats that C has no arithmetic for.

use std::collections::BTreeSet;

use nc_dialects::{Element, Fix, Function, Parameter, Scalar, Signature, Wish};

use super::c_element;

/// They go through `double`'s own bits, so that a value is rounded only once.
const HALVES: &str = "\
#ifndef NC_HALF_HELPERS_DEFINED
#define NC_HALF_HELPERS_DEFINED
/* The bits of the nearest 16-bit float that has `digits` bits after its point. Ties go to even. */
static inline uint16_t nc_half_bits(double value, int digits) {
    const int bias = (1 << (14 - digits)) - 1, infinity = (2 * bias + 1) << digits;
    uint64_t bits, kept, rest, half;
    int exponent, dropped;
    memcpy(&bits, &value, sizeof bits);
    exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    dropped = 52 - digits + (exponent < 1 ? 1 - exponent : 0);
    if (value != value) return (uint16_t)(infinity | infinity >> 1);
    if (dropped > 54) return (uint16_t)(bits >> 63 << 15);
    kept = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    half = UINT64_C(1) << (dropped - 1);
    rest = kept & (2 * half - 1);
    kept >>= dropped;
    kept += (uint64_t)(rest > half || (rest == half && (kept & 1))) + ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << digits);
    return (uint16_t)(bits >> 63 << 15 | (kept < (uint64_t)infinity ? kept : (uint64_t)infinity));
}
static inline double nc_half_value(uint16_t half, int digits) {
    const int bias = (1 << (14 - digits)) - 1, exponent = (half & 0x7fff) >> digits, fraction = half & ((1 << digits) - 1);
    const uint64_t bits = (uint64_t)(exponent > 2 * bias ? 2047 : (exponent ? exponent : 1) - bias - digits + 1023) << 52;
    double unit;
    memcpy(&unit, &bits, sizeof unit);
    if (exponent > 2 * bias && fraction) return unit - unit;
    return (half >> 15 ? -unit : unit) * (fraction + (exponent ? 1 << digits : 0));
}
static inline nc_f16 nc_f16_from_double(double value) { nc_f16 half; half.bits = nc_half_bits(value, 10); return half; }
static inline double nc_f16_to_double(nc_f16 half) { return nc_half_value(half.bits, 10); }
static inline nc_bf16 nc_bf16_from_double(double value) { nc_bf16 half; half.bits = nc_half_bits(value, 7); return half; }
static inline double nc_bf16_to_double(nc_bf16 half) { return nc_half_value(half.bits, 7); }
#endif
";

/// A type and two helpers for each fixed-point format in use, and the helpers for the 16-bit floats if tuning has chosen one.
pub fn definitions(kernels: &[Function]) -> Vec<String> {
    let parameters = kernels.iter().flat_map(|kernel| &kernel.signature.parameters);
    let formats: BTreeSet<Fix> =
        parameters.flat_map(|parameter| lane_types(&parameter.element())).filter_map(Scalar::fixed).collect();
    let has_halves =
        kernels.iter().flat_map(|kernel| retyped(&kernel.signature)).any(|(_, scalar)| scalar.is_half());
    let halves = has_halves.then(|| format!("#include <string.h>\n\n{HALVES}"));
    formats.into_iter().map(fixed).chain(halves).collect()
}

fn lane_types(element: &Element) -> Vec<Scalar> {
    match element {
        Element::Struct(layout) => layout.fields.iter().map(|field| field.element.lane_type()).collect(),
        _ => vec![element.lane_type()],
    }
}

fn retyped(signature: &Signature) -> impl Iterator<Item = (usize, Scalar)> {
    signature.retyped.keys().map(|&position| (position, signature.parameters[position].lane_type()))
}

fn fixed(format: Fix) -> String {
    let (word, storage) = (format.word(), Scalar::Fix(format).storage());
    let (integer, prefix) =
        (c_element(&Element::Scalar(storage)), if format.is_signed() { "INT" } else { "UINT" });
    let (lowest, highest) = storage.integer_range();
    let (bits, least) =
        (format.bits(), if format.is_signed() { format!("INT{}_MIN", format.bits()) } else { "0".into() });
    format!(
        "#ifndef NC_{upper}_DEFINED\n#define NC_{upper}_DEFINED\n\
         /* {format}: a count of steps of 2^{power}. */\n\
         typedef {integer} nc_{word};\n\
         /* Rounds to nearest, with ties to even. What is out of range saturates, and NaN gives the lowest value. */\n\
         static inline nc_{word} nc_{word}_from_double(double value) {{\n    \
             const double steps = value * {scale:e};\n    \
             nc_{word} whole;\n    \
             double rest;\n    \
             if (!(steps > {lowest}.0)) return {least};\n    \
             if (steps >= {highest}.0) return {prefix}{bits}_MAX;\n    \
             whole = (nc_{word})steps;\n    \
             rest = steps - (double)whole;\n    \
             if (rest > 0.5 || (rest == 0.5 && (whole & 1))) return (nc_{word})(whole + 1);\n    \
             return rest < -0.5 || (rest == -0.5 && (whole & 1)) ? (nc_{word})(whole - 1) : whole;\n\
         }}\n\
         static inline double nc_{word}_to_double(nc_{word} steps) {{ return (double)steps * {step:e}; }}\n\
         #endif\n",
        upper = word.to_uppercase(),
        power = -format.fraction(),
        scale = 1.0 / format.step(),
        step = format.step(),
    )
}

/// For each parameter that may be retyped, names that stay the same whatever tuning picks.
pub fn aliases(signature: &Signature, names: &[String]) -> Option<String> {
    let alias = |(position, parameter): (usize, &Parameter)| {
        let wish = signature.wishes.parameters.get(&position).filter(|&&wish| wish != Wish::Keep);
        let (name, element) =
            (format!("{}_{}", signature.name, names[position]), wish.map(|_| parameter.element())?);
        let ty = c_element(&element);
        let (from, to) = match element {
            Element::Scalar(Scalar::F32 | Scalar::F64) => (format!("({ty})value"), "(double)value".into()),
            Element::Scalar(scalar) if scalar.is_fixed() || signature.retyped.contains_key(&position) => {
                (format!("{ty}_from_double(value)"), format!("{ty}_to_double(value)"))
            }
            _ => return Some(format!("typedef {ty} {name}_t;\n")),
        };
        Some(format!(
            "typedef {ty} {name}_t;\n\
             static inline {name}_t {name}_from_double(double value) {{ return {from}; }}\n\
             static inline double {name}_to_double({name}_t value) {{ return {to}; }}\n"
        ))
    };
    let aliases: String = signature.parameters.iter().enumerate().filter_map(alias).collect();
    (!aliases.is_empty())
        .then(|| format!("/* The types that tuning may change, for {}. */\n{aliases}", signature.name))
}
