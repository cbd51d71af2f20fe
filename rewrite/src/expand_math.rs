//! Replaces each math op with the code that defines it.

use nc_dialects::{
    Accuracy, Arith, Control, Diagnostic, FpModel, Function, Kind, Memory, Op, Provision, Rewrite, Rewriter,
    Routine, Scalar, Shield, Space, Span, Target, Type, Value, View, rebuild,
};
use rustc_hash::FxHashMap;

pub fn expand_math(function: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    let is_math = |op: &Op| matches!(function[*op].kind, Kind::Arith(op) if op.is_math());
    match function.ops_in(&[function.body]).find(is_math) {
        None => Ok(function.clone()),
        Some(op) if function.library.is_none() => {
            Err(vec![Diagnostic::new("this IR has no math library").label(function[op].span, "needed here")])
        }
        Some(_) => Ok(crate::dce(&rebuild(function, &mut Expand { tables: Tables::default(), target }))),
    }
}

/// The view of each table, which all calls share.
type Tables = FxHashMap<(Scalar, Vec<Value>), Value>;

struct Expand<'t> {
    tables: Tables,
    target: &'t Target,
}

impl Rewrite for Expand<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let math = match data.kind {
            Kind::Arith(math) if math.is_math() => math,
            _ => return rewriter.copy(op, self),
        };
        let ty = rewriter.old.ty(data.results[0]);
        let has_fma = self.target.instructions.cost(&Arith::Fma.into(), &[ty; 3], &[], Some(ty)).is_some();
        let accuracy = Accuracy::of(if has_fma { data.model } else { data.model.without(Provision::Fuse) });
        if accuracy != Accuracy::Tight {
            rewriter.new.remark("used a math function that is within 4 ULP", Provision::LooseMath);
        }
        let routine = rewriter.old.routine(Routine { op: math, scalar: ty.scalar, accuracy });
        let routine = routine.expect("there is a library");
        let mut arguments = rewriter.get_all(&data.operands);
        // The routines count on rounding to nearest, and their flags mean nothing to the caller.
        let mut saved = None;
        if data.model.is_strict() {
            let (environment, pinned) = rewriter.new.shield(Shield::Nearest, &arguments);
            (saved, arguments) = (Some(environment), pinned);
        }
        arguments.push(rewriter.new.index(0));
        let mut inline = Inline { tables: &mut self.tables, call: data.span, result: None };
        rewriter.inline_other(routine, &arguments, &mut inline);
        let result = inline.result.expect("a routine stores its result");
        let result = saved.map_or(result, |saved| rewriter.new.unshield(saved, &[result])[0]);
        rewriter.set(data.results[0], result);
    }
}

/// Copies a routine, but for what it does with the pointer to its result.
struct Inline<'t> {
    tables: &'t mut Tables,
    /// The call is the site of all that the routine does.
    call: Span,
    result: Option<Value>,
}

impl Rewrite for Inline<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        (rewriter.new.span, rewriter.new.model) = (self.call, FpModel::CONSISTENT);
        match data.kind {
            Kind::Control(Control::Check(_)) => {}
            Kind::Memory(Memory::Store) => self.result = Some(rewriter.get(data.operands[0])),
            Kind::Memory(Memory::View(view)) => {
                let operands = rewriter.get_all(&data.operands);
                if rewriter.old.producer(data.operands[0]).is_some() {
                    let table = Memory::View(View { space: Space::TABLES, ..view });
                    let known = self.tables.entry((view.element, operands.clone()));
                    let view =
                        known.or_insert_with(|| rewriter.new.value_in_body(table, &operands, Type::I64));
                    rewriter.set(data.results[0], *view);
                }
            }
            _ => rewriter.copy(op, self),
        }
    }
}
