//! Structs. Their fields are variables like any other, and a few statements move whole ones.

use super::Generator;
use super::scopes::{Parameter, Variable};
use super::types::{Extent, Type, list};

#[derive(Clone)]
struct Record {
    name: String,
    /// The name, type and shape of each.
    fields: Vec<(String, Type, Vec<Extent>)>,
}

impl Generator {
    /// A field of a new parameter of the kernel: of one struct for an empty shape, and else of an array of them.
    pub fn new_field(&mut self, ty: Type, shape: &[Extent], is_writable: bool) -> Variable {
        let record = self.record(ty);
        self.record_parameter(&record, shape, is_writable);
        let fields = &self.frame.parameters.last().expect("it was added").variables;
        fields.iter().find(|field| field.field == ".f0").expect("every struct has one").clone()
    }

    /// Declares a struct whose field `f0` has this type.
    fn record(&mut self, ty: Type) -> Record {
        let mut fields = vec![("f0".to_owned(), ty, Vec::new())];
        for number in 1..=self.choices.weighted(&[(3, 1), (1, 0), (3, 2), (2, 3)]) {
            let other = if self.choices.percent(35) { self.any_type() } else { ty };
            let length = self.choices.weighted(&[(12, None), (1, Some(2)), (1, Some(3))]);
            let position = self.choices.below(number + 1);
            fields.insert(
                position,
                (format!("f{number}"), other, length.map(Extent::fixed).into_iter().collect()),
            );
        }
        let name = self.name("Record");
        let declared = list(fields.iter().map(|(field, ty, shape)| format!("{field}: {}", ty.spell(shape))));
        self.items.push(format!("struct {name} {{ {declared} }}"));
        Record { name, fields }
    }

    fn record_parameter(&mut self, record: &Record, shape: &[Extent], is_writable: bool) -> String {
        let name = self.name("r");
        let variable = |(field, ty, own): &(String, Type, Vec<Extent>)| match own[..] {
            [] => Variable {
                field: format!(".{field}"),
                ..Variable::new(name.clone(), *ty, shape, is_writable)
            },
            _ => Variable::new(format!("{name}.{field}"), *ty, &[shape, own].concat(), is_writable),
        };
        let ty = if shape.is_empty() {
            record.name.clone()
        } else {
            format!("[{}; {}]", record.name, list(shape))
        };
        let declaration = format!("{name}: {}{ty}", if is_writable { "mut " } else { "" });
        self.frame
            .parameters
            .push(Parameter { declaration, variables: record.fields.iter().map(variable).collect() });
        name
    }

    pub fn record_statement(&mut self) {
        if !self.frame.is_kernel {
            return self.assignment(&[]);
        }
        let (ty, counter) = (self.any_type(), self.counters().pop());
        let record = self.record(ty);
        let length = counter.as_ref().map_or(Extent::LONG, |counter| counter.bound);
        let target = self.record_parameter(&record, &[length.plus(1)], true);
        let source = if self.choices.percent(60) {
            self.record_parameter(&record, &[length.plus(1)], false)
        } else {
            target.clone()
        };
        let (to, from) = self.choices.pick(&[(0, 0), (0, 1), (1, 0)]);
        let Some(counter) = counter else {
            let (place, value) =
                (format!("{target}[{to}..n + {to}]"), format!("{source}[{from}..n + {from}]"));
            let line = match self.choices.below(4) {
                0 => format!("{place} = {value};"),
                1 => format!("{place} = reverse({value});"),
                2 => format!("{place} = {};", self.record_literal(&record)),
                _ => {
                    format!("{place} = select({}, {value}, {place});", self.expression(Type::BOOL, &[length]))
                }
            };
            return self.line(line);
        };
        let (place, value) =
            (format!("{target}[{} + {to}]", counter.text), format!("{source}[{} + {from}]", counter.text));
        let line = match self.choices.below(4) {
            0 => format!("{place} = {};", self.record_literal(&record)),
            1 => format!(
                "{place} = if {} {{ {value} }} else {{ {} }};",
                self.condition(),
                self.record_literal(&record)
            ),
            2 => format!("if {} {{ {place} = {value}; }}", self.condition()),
            _ => {
                let (function, name, operator) = (self.name("function"), &record.name, self.operator(ty));
                self.items.push(format!(
                    "fn {function}(r: {name}, x: {ty}) -> {name} {{ let mut s = r; s.f0 {operator}= x; s }}"
                ));
                format!("{place} = {function}({value}, {});", self.expression(ty, &[]))
            }
        };
        self.line(line);
    }

    fn record_literal(&mut self, record: &Record) -> String {
        let fields =
            record.fields.iter().map(|(field, ty, shape)| format!("{field}: {}", self.operand(*ty, shape)));
        format!("{} {{ {} }}", record.name, list(fields))
    }
}
