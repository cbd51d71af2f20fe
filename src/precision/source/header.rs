//! A kernel's signature as source. Its results are written as `out` parameters, which is the same to C.

use std::collections::BTreeSet;

use nc_dialects::{Element, FpModel, Mode, Parameter, Signature};

use super::expressions::attribute;
use crate::analyse::spelt;
use crate::describe;

/// One that has only the checks on its addresses and sizes.
pub fn empty_kernel(signature: &Signature) -> String {
    let bare =
        Signature { name: "entry".into(), parameters: signature.parameters.clone(), ..Signature::default() };
    structs(signature).into_iter().chain([header(&bare, FpModel::CONSISTENT), "{}".into()]).collect()
}

pub fn structs(signature: &Signature) -> BTreeSet<String> {
    let item = |parameter: &Parameter| {
        let Element::Struct(layout) = parameter.element() else { return None };
        let fields = layout.fields.iter().map(|field| {
            let (element, extents) = (
                describe::element_name(&field.element),
                field.shape.iter().map(u32::to_string).collect::<Vec<String>>(),
            );
            format!(
                "{}: {}",
                field.name,
                if extents.is_empty() { element } else { format!("[{element}; {}]", extents.join(", ")) }
            )
        });
        Some(format!("struct {} {{ {} }}", layout.name, fields.collect::<Vec<String>>().join(", ")))
    };
    signature.parameters.iter().filter_map(item).collect()
}

/// All that comes before the body.
pub fn header(signature: &Signature, model: FpModel) -> String {
    let names = describe::names(signature);
    let parameter = |(position, parameter): (usize, &Parameter)| {
        let mode = if parameter.mode == Mode::Result { "out " } else { "" };
        let mut premises = signature.premises.iter().filter(|_| signature.ranges.contains_key(&position));
        let range = premises.find_map(|premise| {
            premise.strip_prefix(&parameter.name).filter(|rest| rest.starts_with(" in "))
        });
        let all = signature.tolerances.get(&position).copied().unwrap_or_default();
        let clauses =
            [all.within.map(spelt), all.carries.map(|carries| spelt(carries).replace("within", "carries"))];
        let clauses: String = clauses.into_iter().flatten().map(|clause| format!(" {clause}")).collect();
        format!(
            "    {}: {mode}{}{}{clauses},\n",
            parameter.name,
            describe::parameter_type(parameter, &names),
            range.unwrap_or_default()
        )
    };
    let doc = signature.doc.trim_end().lines().map(|line| format!("/// {line}").trim_end().to_string());
    let attributes = [
        (signature.no_alloc, "#[no_alloc]".into()),
        (signature.ftz, "#[ftz]".into()),
        (true, attribute(model)),
    ];
    let attributes = attributes.into_iter().filter_map(|(holds, text)| holds.then_some(text));
    let parameters: String = signature.parameters.iter().enumerate().map(parameter).collect();
    doc.chain(attributes).map(|line| line + "\n").collect::<String>()
        + &format!("kernel {}(\n{parameters})", signature.name)
}
