//! The arithmetic of shadows, from `wide.nc`.

use nc_dialects::{
    Arith, ArithShape, Builder, Control, Dialect, FpModel, Function, Kind, Memory, Op, Rewrite, Rewriter,
    Scalar, Signature, Span, Value,
};
use rustc_hash::FxHashMap;

const SOURCE: &str = include_str!("wide.nc");

/// A float, and the `f64` that has to be added to it to give its shadow.
#[derive(Clone, Copy)]
pub struct Shadowed {
    pub value: Value,
    pub offset: Value,
}

/// By the expression that each computes.
#[derive(Default)]
pub struct Routines(FxHashMap<String, Function>);

impl Routines {
    pub fn has(op: Arith) -> bool {
        SOURCE.contains(&format!("fn wide_{}(", op.name()))
    }

    /// The offset of an op's result. For a comparison, it is 1 if the shadows compare the other way and otherwise 0.
    pub fn offset(
        &mut self,
        builder: &mut Builder,
        op: Arith,
        operands: &[Shadowed],
        result: Value,
    ) -> Value {
        let shadows: Vec<String> = (0..operands.len())
            .map(|position| format!("shadow(x{}, x{})", 2 * position, 2 * position + 1))
            .collect();
        let (exact, last) = (format!("wide_{}({})", op.name(), shadows.join(", ")), 2 * operands.len());
        let (formula, result) = match op.shape() {
            ArithShape::Compare => {
                (format!("abs({exact} as u8 as f64 - x{last})"), builder.cast(result, Scalar::U8))
            }
            _ => (format!("offset({exact}, x{last})"), result),
        };
        let arguments: Vec<Value> =
            operands.iter().flat_map(|operand| [operand.value, operand.offset]).chain([result]).collect();
        self.inline(builder, formula, &arguments)
    }

    pub fn relative_error(&mut self, builder: &mut Builder, number: Shadowed) -> Value {
        self.inline(builder, "relative_error(x0, x1)".into(), &[number.value, number.offset])
    }

    /// A formula of `x0`, `x1` and so on, which are these arguments as `f64`.
    fn inline(&mut self, builder: &mut Builder, formula: String, arguments: &[Value]) -> Value {
        let routine = self.0.entry(formula).or_insert_with_key(|formula| lower(formula, arguments.len()));
        let outer = std::mem::replace(&mut builder.model, FpModel::CONSISTENT);
        let mut arguments: Vec<Value> =
            arguments.iter().map(|&argument| builder.cast(argument, Scalar::F64)).collect();
        arguments.push(builder.index(1));
        let mut inline = Inline { span: builder.span, result: None };
        let spare = Builder::new(Signature::default(), Span::default(), Dialect::Numeric);
        let mut rewriter = Rewriter::new(routine, std::mem::replace(builder, spare));
        rewriter.inline(routine.body, &arguments, &mut inline);
        *builder = rewriter.new;
        builder.model = outer;
        inline.result.expect("a routine stores its result")
    }
}

fn lower(formula: &str, count: usize) -> Function {
    let parameters: Vec<String> = (0..count).map(|position| format!("x{position}: f64")).collect();
    let kernel = format!("kernel routine({}) -> f64 {{ {formula} }}", parameters.join(", "));
    let module = nc_frontend::compile_own(&format!("{SOURCE}{kernel}"));
    nc_rewrite::dce(&module.kernels[0])
}

/// Copies a routine, but for what it does with the pointer to its result.
struct Inline {
    span: Span,
    result: Option<Value>,
}

impl Rewrite for Inline {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        rewriter.new.span = self.span;
        match rewriter.old[op].kind {
            Kind::Control(Control::Check(_)) | Kind::Memory(Memory::View(_)) => {}
            Kind::Memory(Memory::Store) => self.result = Some(rewriter.get(rewriter.old[op].operands[0])),
            _ => rewriter.copy(op, self),
        }
    }
}
