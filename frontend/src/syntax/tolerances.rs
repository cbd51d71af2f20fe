//! `within` and `carries`, and where each may stand.

use nc_dialects::{Diagnostic, Mode};

use super::{Children, Pair, Rule, Tree};
use crate::ast::{Parameter, Routine, Tolerance, Type, TypeKind};

impl Tree<'_> {
    pub(super) fn tolerance(&mut self, pair: Pair) -> Tolerance {
        let mut tolerance = Tolerance { absolute: None, relative: None, span: self.span(&pair) };
        let mut children = Children::of(pair);
        while let Some(measure) = children.next() {
            let term =
                if measure.as_str() == "abs" { &mut tolerance.absolute } else { &mut tolerance.relative };
            if term.replace(self.expression(children.required())).is_some() {
                let error = Diagnostic::new(format!("`{}` is given twice", measure.as_str()));
                self.errors.push(error.label(self.span(&measure), "a second one"));
            }
        }
        tolerance
    }

    /// A routine's result type, and its promises.
    pub(super) fn result(
        &mut self,
        children: &mut Children,
    ) -> (Option<Type>, Vec<(Option<usize>, Tolerance)>) {
        let mut promises = Vec::new();
        let mut ty = children.accept(Rule::ty).map(|ty| self.ty(ty));
        if let Some(tuple) = children.accept(Rule::promised_parts) {
            let (span, mut children, mut parts) = (self.span(&tuple), Children::of(tuple), Vec::new());
            while let Some(part) = children.accept(Rule::ty) {
                let clauses = children.several(Rule::within);
                promises
                    .extend(clauses.into_iter().map(|clause| (Some(parts.len()), self.tolerance(clause))));
                parts.push(self.ty(part));
            }
            if parts.len() == 1 && children.accept(Rule::trailing_comma).is_none() {
                promises.iter_mut().for_each(|(part, _)| *part = None);
                ty = parts.pop();
            } else {
                ty = Some(Type { kind: TypeKind::Tuple(parts), span });
            }
        }
        while let Some(clause) = children.accept(Rule::within).or_else(|| children.accept(Rule::carries)) {
            if clause.as_rule() == Rule::within {
                promises.push((None, self.tolerance(clause)));
            } else {
                self.errors.push(not_an_input(self.span(&clause)));
            }
        }
        for pair in promises.windows(2).filter(|pair| pair[0].0 == pair[1].0 || pair[1].0.is_none()) {
            let error =
                Diagnostic::new("a result has only one `within`").label(pair[1].1.span, "a second one");
            self.errors.push(error.label(pair[0].1.span, "the first"));
        }
        (ty, promises)
    }

    /// Refuses the tolerances that say nothing where they stand.
    pub(super) fn place_tolerances(&mut self, routine: &Routine, is_kernel: bool) {
        if !is_kernel {
            let of_parameters =
                routine.parameters.iter().flat_map(|parameter| [&parameter.within, &parameter.carries]);
            let all = of_parameters.flatten().chain(routine.promises.iter().map(|(_, promise)| promise));
            return self.errors.extend(all.map(|tolerance| {
                Diagnostic::new("only a kernel can have `within` or `carries`")
                    .label(tolerance.span, "on a `fn`")
                    .help("a `fn` is inlined, so state it on the kernel that calls this one")
            }));
        }
        for Parameter { name, mode, within, carries, .. } in &routine.parameters {
            self.errors.extend(carries.iter().filter(|_| *mode == Mode::Out).map(|it| not_an_input(it.span)));
            self.errors.extend(within.iter().filter(|_| *mode == Mode::In).map(|within| {
                Diagnostic::new("`within` is a promise about an output")
                    .label(within.span, format!("`{}` is an input", name.text))
                    .help("to state the error that an input already has, write `carries`")
            }));
        }
    }
}

fn not_an_input(span: nc_dialects::Span) -> Diagnostic {
    Diagnostic::new("`carries` states the error of an input")
        .label(span, "this is only written")
        .help("to promise a bound on the error of an output, write `within`")
}
