//! Decides, from what a processor says of itself, which levels it can run.

use nc_dialects::{
    Arith, Builder, Dialect, Element, Function, Mode, Parameter, ParameterType, Scalar, Signature, Span,
};

use super::super::features::{Features, Word};

/// A function of the highest leaf of `cpuid` and each of [`Word::ALL`], in vector IR with only integer
/// scalars. Bit `k` of its result says whether `levels[k]` can run.
pub(super) fn decision(levels: &[Features]) -> Function {
    let names = std::iter::once("highest_leaf".into()).chain(Word::ALL.map(|word| format!("{word:?}")));
    let ty = ParameterType::Data { element: Element::Scalar(Scalar::I32), shape: Vec::new() };
    let parameters = names
        .map(|name| Parameter { name, ty: ty.clone(), mode: Mode::In, layout: Default::default() })
        .collect();
    let signature = Signature { name: "nc.decide".into(), parameters, ..Signature::default() };
    let mut builder = Builder::new(signature, Span::default(), Dialect::Vector);
    let (arguments, zero) = (builder.arguments(), builder.int(Scalar::I32, 0));

    // Asked for a leaf that it lacks, a processor may answer with another.
    let lacks_leaf_7 = builder.arith_with(Arith::Lt, arguments[0], 7);
    let mut words = arguments[1..].to_vec();
    for word in [Word::Leaf7Ebx, Word::Leaf7Ecx] {
        words[word as usize] = builder.select(lacks_leaf_7, zero, words[word as usize]);
    }

    let mut usable = zero;
    for (position, level) in levels.iter().enumerate() {
        let mut missing = zero;
        for (word, &value) in Word::ALL.into_iter().zip(&words) {
            let required = level.required_bits(word);
            if required != 0 {
                let clear = builder.arith(Arith::Not, &[value]);
                let absent = builder.arith_with(Arith::And, clear, required.cast_signed().into());
                missing = builder.arith(Arith::Or, &[missing, absent]);
            }
        }
        let has_all = builder.arith(Arith::Eq, &[missing, zero]);
        let with_level = builder.arith_with(Arith::Or, usable, 1 << position);
        usable = builder.select(has_all, with_level, usable);
    }
    builder.finish(usable)
}
