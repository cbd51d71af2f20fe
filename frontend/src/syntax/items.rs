//! Items, their parameters and attributes, and types.

use nc_dialects::{Diagnostic, FpModel, Mode};
use pest::iterators::Pairs;

use super::{Children, Pair, Rule, Tree, comments};
use crate::ast::{Alias, Const, File, Name, Parameter, Range, Routine, Type, TypeKind};
use crate::spelling::{not_found, unsupported};

const LATER_ATTRIBUTES: [&str; 3] = ["must_vectorize", "no_alloc", "ftz"];
const LATER_MODELS: [&str; 3] = ["precise", "strict", "fast=2"];

impl Tree<'_> {
    /// Adds an item to `file` and returns where it ends. The item before it ended at `previous_end`.
    pub(super) fn item(&mut self, pairs: Pairs<Rule>, previous_end: usize, file: &mut File) -> usize {
        let mut attributes: Vec<Pair> = pairs.collect();
        let item = attributes.pop().expect("an item follows its attributes");
        let (rule, span) = (item.as_rule(), self.span(&item));
        let misplaced = attributes.first().filter(|_| rule != Rule::routine).map(|first| self.span(first));
        let model = self.attributes(attributes);
        if let Some(attribute) = misplaced.filter(|_| model.is_some()) {
            let message = "`#[fp_model]` goes on a kernel, a fn, a statement or a block";
            self.errors.push(Diagnostic::new(message).label(attribute, "not allowed on this item"));
        }
        match rule {
            Rule::use_item => file.uses.extend(self.use_item(Children::of(item).required())),
            Rule::const_item => file.constants.push(self.constant(item)),
            Rule::alias => {
                let mut children = Children::of(item);
                file.aliases
                    .push(Alias { name: self.name(&children.required()), ty: self.ty(children.required()) });
            }
            Rule::struct_item => self.unsupported("`struct`", &Children::of(item).required()),
            _ => {
                let mut children = Children::of(item);
                let is_kernel = children.required().as_str() == "kernel";
                let doc = comments::documentation(&self.source[previous_end..span.start as usize]);
                let routine = self.routine(children, doc, model);
                if is_kernel { &mut file.kernels } else { &mut file.functions }.push(routine);
            }
        }
        span.end as usize
    }

    fn use_item(&mut self, target: Pair) -> Option<Name> {
        let Name { text, span } = self.name(&target);
        if target.as_rule() == Rule::string {
            return Some(Name { text: text.trim_matches('"').to_string(), span });
        }
        self.errors.push(if text.starts_with("std::") {
            unsupported(&format!("the standard library (`{text}`)"), span)
        } else {
            let error = Diagnostic::new("`use` takes a path in quotes").label(span, "not in quotes");
            error.fix("name the file", span, format!("\"{text}.nc\""))
        });
        None
    }

    pub(super) fn constant(&mut self, pair: Pair) -> Const {
        let mut children = Children::of(pair);
        let name = self.name(&children.required());
        let ty = children.accept(Rule::ty).map(|ty| self.ty(ty));
        Const { name, ty, value: self.expression(children.required()) }
    }

    fn routine(&mut self, mut children: Children, doc: String, model: Option<FpModel>) -> Routine {
        let name = self.name(&children.required());
        let generics = children.accept(Rule::generics).into_iter().flat_map(Children::of);
        let generics = generics.map(|generic| self.name(&generic)).collect();
        let parameters =
            children.several(Rule::parameter).into_iter().map(|pair| self.parameter(pair)).collect();
        let result = children.accept(Rule::ty).map(|ty| self.ty(ty));
        if let Some(within) = children.accept(Rule::within) {
            self.unsupported("`within`", &within);
        }
        let conditions = children.accept(Rule::conditions).into_iter().flat_map(Children::of);
        let conditions = conditions.map(|condition| self.expression(condition)).collect();
        let body = self.block(children.required());
        Routine { name, doc, model, generics, parameters, result, conditions, body }
    }

    fn parameter(&mut self, pair: Pair) -> Parameter {
        let mut children = Children::of(pair);
        let early = children.accept(Rule::mutable);
        let name = self.name(&children.required());
        if let Some(early) = early {
            let help = format!(
                "write `{0}: mut …` to change the caller's value, or `let mut {0} = {0};` for a copy",
                name.text
            );
            let error = Diagnostic::new("`mut` goes before a parameter's type");
            self.errors.push(error.label(self.span(&early), "not here").help(help));
        }
        let mutable = children.accept(Rule::mutable).map(|_| Mode::Mut);
        let mode = mutable.or_else(|| children.accept(Rule::out).map(|_| Mode::Out)).unwrap_or(Mode::In);
        let mut parameter = Parameter { name, mode, ty: self.ty(children.required()), range: None };
        for clause in children {
            match clause.as_rule() {
                Rule::in_range if parameter.range.is_none() => parameter.range = Some(self.in_range(clause)),
                Rule::in_range => {
                    let error = Diagnostic::new("a parameter has only one `in` range");
                    self.errors.push(error.label(self.span(&clause), "a second range"));
                }
                later => self.unsupported(&format!("`{later:?}`"), &clause),
            }
        }
        parameter
    }

    pub(super) fn in_range(&mut self, pair: Pair) -> Range {
        let range = self.range(Children::of(pair).required());
        if range.step.is_some() || range.start.is_none() && range.end.is_none() {
            let error = Diagnostic::new("an `in` range has at least one end, and no step");
            self.errors.push(error.label(range.span, "write `low..=high`"));
        }
        range
    }

    /// The model that these attributes set, which is all that any attribute does so far.
    pub(super) fn attributes(&mut self, attributes: Vec<Pair>) -> Option<FpModel> {
        attributes.into_iter().filter_map(|attribute| self.attribute(attribute)).last()
    }

    fn attribute(&mut self, pair: Pair) -> Option<FpModel> {
        let mut children = Children::of(pair);
        let Name { text, span } = self.name(&children.required());
        let error = match (text.as_str(), children.next()) {
            ("fp_model", Some(setting)) => {
                let (model, span) = (setting.as_str().replace(' ', ""), self.span(&setting));
                if let Some(model) = FpModel::from_name(if model == "fast=1" { "fast" } else { &model }) {
                    return Some(model);
                } else if LATER_MODELS.contains(&model.as_str()) {
                    unsupported(&format!("the floating-point model `{model}`"), span)
                } else {
                    not_found("the floating-point model", &model, span, FpModel::ALL.map(FpModel::name))
                }
            }
            ("fp_model", None) => {
                Diagnostic::new("`#[fp_model]` needs a model").label(span, "write `#[fp_model(fast)]`")
            }
            (later, _) if LATER_ATTRIBUTES.contains(&later) => unsupported(&format!("`#[{later}]`"), span),
            _ => not_found("the attribute", &text, span, LATER_ATTRIBUTES.into_iter().chain(["fp_model"])),
        };
        self.errors.push(error);
        None
    }

    pub(super) fn ty(&mut self, pair: Pair) -> Type {
        let span = self.span(&pair);
        let kind = self.nested(span, |tree| tree.type_kind(Children::of(pair).required()));
        Type { kind: kind.unwrap_or(TypeKind::Tuple(Vec::new())), span }
    }

    fn type_kind(&mut self, pair: Pair) -> TypeKind {
        let rule = pair.as_rule();
        if rule == Rule::name {
            return TypeKind::Named(pair.as_str().to_string());
        }
        let mut children = Children::of(pair);
        let mut types: Vec<Type> = children.several(Rule::ty).into_iter().map(|ty| self.ty(ty)).collect();
        let trailing_comma = children.accept(Rule::trailing_comma).is_some();
        match rule {
            Rule::array_type => TypeKind::Array(Box::new(types.remove(0)), self.expressions(&mut children)),
            Rule::tuple_type if types.len() == 1 && !trailing_comma => types.remove(0).kind,
            Rule::tuple_type => TypeKind::Tuple(types),
            _ => {
                let result = children.next().map(|result| self.ty(Children::of(result).required()));
                TypeKind::Function(types, result.map(Box::new))
            }
        }
    }
}
