//! What may follow the type of a kernel's parameter: `stride`, `may_be` and `in`.

use super::Generator;
use super::scopes::Variable;
use super::types::list;

impl Generator {
    pub fn qualifiers(&mut self, variable: &Variable) -> String {
        if variable.shape.is_empty() {
            let has_range = variable.ty.ordered().is_some() && self.choices.percent(3);
            return if has_range { " in 0..=100".into() } else { String::new() };
        }
        if self.choices.percent(if variable.shape.len() == 1 { 4 } else { 20 }) {
            return format!(" stride({})", self.strides(variable));
        }
        String::new()
    }

    /// Only an input may reach one element by two indices.
    fn strides(&mut self, variable: &Variable) -> String {
        let overlap = u32::from(!variable.is_writable);
        let mut stride =
            self.choices.weighted(&[(4, "1"), (2, "2"), (1, "3"), (2, "m + 1"), (overlap, "m")]).to_owned();
        let is_column_major = self.choices.percent(30);
        let mut extents = variable.shape.clone();
        if !is_column_major {
            extents.reverse();
        }
        let mut strides = Vec::new();
        for extent in extents {
            let next = format!("({stride}) * ({})", extent.plus(self.choices.pick(&[1, 0, 3])));
            strides.push(std::mem::replace(&mut stride, next));
        }
        if !is_column_major {
            strides.reverse();
        }
        list(strides)
    }

    /// Lets one output be the same array as an input, if the kernel has two alike.
    pub fn allow_in_place(&mut self) {
        let parameters = &mut self.frame.parameters;
        let form = |position: usize| {
            let (name, ty) = parameters[position].declaration.split_once(": ")?;
            let (mode, array) = ty.split_at(ty.find('[')?);
            Some((name, !mode.is_empty(), array)).filter(|_| !name.starts_with(super::INDEX_PREFIX))
        };
        let pairs =
            (0..parameters.len()).flat_map(|output| (0..parameters.len()).map(move |input| (output, input)));
        let alike = pairs.filter_map(|(output, input)| match (form(output)?, form(input)?) {
            ((_, true, written), (name, false, read)) if written == read => Some((output, name.to_owned())),
            _ => None,
        });
        let alike: Vec<(usize, String)> = alike.collect();
        if !alike.is_empty() && self.choices.percent(50) {
            let (output, input) = self.choices.pick(&alike);
            parameters[output].declaration += &format!(" may_be {input}");
        }
    }
}
