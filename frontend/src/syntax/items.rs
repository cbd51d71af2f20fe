//! Items, their parameters and attributes, and types.

use nc_dialects::{Diagnostic, Mode};
use pest::iterators::Pairs;

use super::attributes::{Attributes, Subject};
use super::{Children, Pair, Rule, Tree, comments};
use crate::ast::{Alias, Bound, Const, Field, File, Import, Name, Parameter, Range, Routine, Type, TypeKind};
use crate::spelling::not_found;

impl Tree<'_> {
    /// Adds an item to `file` and returns where it ends. The item before it ended at `previous_end`.
    pub(super) fn item(&mut self, pairs: Pairs<Rule>, previous_end: usize, file: &mut File) -> usize {
        let mut attributes: Vec<Pair> = pairs.collect();
        let item = attributes.pop().expect("an item follows its attributes");
        let (rule, span) = (item.as_rule(), self.span(&item));
        let subject = match rule {
            Rule::routine if item.as_str().starts_with("kernel") => Subject::Kernel,
            Rule::routine => Subject::Code,
            _ => Subject::OtherItem,
        };
        let attributes = self.attributes(attributes, subject);
        match rule {
            Rule::use_item => file.uses.extend(self.use_item(Children::of(item))),
            Rule::const_item => file.constants.push(self.constant(item)),
            Rule::alias => {
                let mut children = Children::of(item);
                file.aliases
                    .push(Alias { name: self.name(&children.required()), ty: self.ty(children.required()) });
            }
            Rule::struct_item => file.aliases.push(self.struct_item(item)),
            _ => {
                let mut children = Children::of(item);
                let is_kernel = children.required().as_str() == "kernel";
                let doc = comments::documentation(&self.source[previous_end..span.start as usize]);
                let routine = self.routine(children, doc, attributes, is_kernel);
                self.place_tolerances(&routine, is_kernel);
                if is_kernel { &mut file.kernels } else { &mut file.functions }.push(routine);
            }
        }
        span.end as usize
    }

    fn struct_item(&mut self, pair: Pair) -> Alias {
        let mut children = Children::of(pair);
        let name = self.name(&children.required());
        let field = |member| {
            let mut children = Children::of(member);
            let (name, ty) = (self.name(&children.required()), self.ty(children.required()));
            Field { name, ty, range: children.accept(Rule::in_range).map(|range| self.in_range(range)) }
        };
        let fields = children.several(Rule::member).into_iter().map(field).collect();
        Alias { ty: Type { kind: TypeKind::Struct(name.clone(), fields), span: name.span }, name }
    }

    /// The path, if the item names a file.
    fn use_item(&mut self, mut children: Children) -> Option<Name> {
        let target = children.required();
        if target.as_rule() == Rule::string {
            return Some(Name { text: target.as_str().trim_matches('"').into(), span: self.span(&target) });
        }
        let (path, rest) = (self.path(target), children.next());
        let error = |message: &str, caption: &str| Diagnostic::new(message).label(path.span, caption);
        match rest {
            Some(rest) if path.text == "std" => {
                let items =
                    if rest.as_rule() == Rule::glob { vec![rest] } else { Children::of(rest).collect() };
                for item in items {
                    self.imports.push(Import { item: self.name(&item), is_used: true });
                }
            }
            Some(_) => self.errors.push(error("only `std` has items to choose from", "not `std`")),
            None if path.text == "std" => self.errors.push(
                error("`use std` names no item", "no item")
                    .help("write `use std::fft;`, or `use std::*;` for them all"),
            ),
            None if self.import(&path, true) => {}
            None => self.errors.push(error("`use` takes a path in quotes", "not in quotes").fix(
                "name the file",
                path.span,
                format!("\"{}.nc\"", path.text),
            )),
        }
        None
    }

    fn bound(&mut self, pair: &Pair) -> Option<Bound> {
        let found = Bound::NAMED.into_iter().find(|&(name, _)| name == pair.as_str());
        if found.is_none() {
            let names = Bound::NAMED.map(|(name, _)| name);
            let error = not_found("the bound", pair.as_str(), self.span(pair), names);
            self.errors.push(error.note(format!("the bounds are `{}`", names.join("`, `"))));
        }
        found.map(|(_, bound)| bound)
    }

    pub(super) fn constant(&mut self, pair: Pair) -> Const {
        let mut children = Children::of(pair);
        let name = self.name(&children.required());
        let ty = children.accept(Rule::ty).map(|ty| self.ty(ty));
        Const { name, ty, value: self.expression(children.required()) }
    }

    fn routine(
        &mut self,
        mut children: Children,
        doc: String,
        attributes: Attributes,
        is_kernel: bool,
    ) -> Routine {
        let Attributes { model, no_alloc, ftz, wish, tuned_outputs, bench, .. } = attributes;
        let name = self.name(&children.required());
        let (mut generics, mut bounds) = (Vec::new(), Vec::new());
        for generic in children.accept(Rule::generics).into_iter().flat_map(Children::of) {
            let mut parts = Children::of(generic);
            let name = self.name(&parts.required());
            bounds
                .extend(parts.next().and_then(|bound| self.bound(&bound)).map(|bound| (name.clone(), bound)));
            generics.push(name);
        }
        let parameters = children
            .several(Rule::parameter)
            .into_iter()
            .map(|pair| self.parameter(pair, is_kernel))
            .collect();
        let (result, promises) = self.result(&mut children);
        let conditions = children.accept(Rule::conditions).into_iter().flat_map(Children::of);
        let conditions = conditions.map(|condition| self.expression(condition)).collect();
        let body = self.block(children.required());
        Routine {
            name,
            title: None,
            doc,
            model,
            no_alloc,
            ftz,
            retypes: wish.is_some(),
            tuned_outputs,
            bench,
            generics,
            bounds,
            parameters,
            result,
            promises,
            conditions,
            body,
        }
    }

    fn parameter(&mut self, pair: Pair, is_of_kernel: bool) -> Parameter {
        let mut children = Children::of(pair);
        let subject = if is_of_kernel { Subject::Parameter } else { Subject::OtherItem };
        let wish = self.attributes(children.several(Rule::attribute), subject).wish;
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
        let mut parameter = Parameter {
            name,
            mode,
            ty: self.ty(children.required()),
            range: None,
            strides: None,
            may_be: None,
            within: None,
            carries: None,
            wish,
        };
        for clause in children {
            match clause.as_rule() {
                Rule::in_range if parameter.range.is_none() => parameter.range = Some(self.in_range(clause)),
                Rule::stride if parameter.strides.is_none() => {
                    let span = self.span(&clause);
                    parameter.strides = Some((self.expressions(&mut Children::of(clause)), span));
                }
                Rule::may_be if parameter.may_be.is_none() => {
                    parameter.may_be = Some(self.name(&Children::of(clause).required()));
                }
                Rule::within if parameter.within.is_none() => parameter.within = Some(self.tolerance(clause)),
                Rule::carries if parameter.carries.is_none() => {
                    parameter.carries = Some(self.tolerance(clause))
                }
                repeated => {
                    let clause_name = if repeated == Rule::in_range {
                        "`in` range".into()
                    } else {
                        format!("`{repeated:?}`")
                    };
                    let error = Diagnostic::new(format!("a parameter has only one {clause_name}"));
                    self.errors.push(error.label(self.span(&clause), "a second one"));
                }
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
        if let Some(start) = children.accept(Rule::fixed_start) {
            let counts = children.map(|count| self.expression(count)).collect();
            return TypeKind::Fixed(!start.as_str().starts_with('u'), counts);
        }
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
