//! The floating-point models under which a file runs, and what its comments claim under each.

use nc_dialects::{FpModel, Function, Provision};

use crate::directives::Directive;

/// `consistent`, `fast`, and those that the file or `NC_MODELS` asks for.
pub fn models(directives: &[Directive]) -> Vec<FpModel> {
    let everywhere = std::env::var("NC_MODELS").unwrap_or_default();
    let own = directives.iter().filter(|directive| directive.keyword == "models");
    let names =
        own.map(|directive| directive.body).chain([&everywhere[..]]).flat_map(|list| list.split([' ', ',']));
    let mut models = vec![FpModel::CONSISTENT, FpModel::FAST];
    for name in names.filter(|name| !name.is_empty()) {
        match name {
            "all" => models.extend(FpModel::NAMED.map(|(model, _)| model)),
            _ => models.push(FpModel::from_name(name).unwrap_or_else(|| panic!("`{name}` is no model"))),
        }
    }
    models.sort();
    models.dedup();
    models
}

/// Whether what a comment says for the model `named` holds under `model`, which allows no more.
/// A sweep's data suit `fast=2` as they do `fast`.
pub fn covers(directive: &Directive, named: FpModel, model: FpModel) -> bool {
    let standing_for = match model {
        FpModel::STRICT => FpModel::CONSISTENT,
        FpModel::PRECISE => FpModel::FAST,
        FpModel::FAST_2 if directive.keyword == "sweep" => FpModel::FAST,
        _ => model,
    };
    named == model || named == standing_for
}

/// Whether a `run` that names no model has values of which `fast=2` promises nothing.
pub fn is_out_of_scope(directive: &Directive, model: FpModel) -> bool {
    let names_a_model = directive.conditions.iter().any(|name| FpModel::from_name(name).is_some());
    let is_special = |word: &str| ["NaN", "inf", "-inf", "-0.0"].contains(&word);
    model.has(Provision::Finite)
        && !names_a_model
        && directive.body.split([' ', '=', ',', '*']).any(is_special)
}

/// Whether every pass must keep every bit of a kernel's results.
pub fn is_exact(kernel: &Function) -> bool {
    let unexcused = |model: FpModel| {
        [Provision::Double, Provision::Rounding, Provision::Flags].into_iter().fold(model, FpModel::without)
    };
    kernel.ops_in(&[kernel.body]).all(|op| unexcused(kernel[op].model) == FpModel::CONSISTENT)
}
