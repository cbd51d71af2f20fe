//! Says whether IR is well formed. Passes, the builder and the interpreter take for granted what it checks.

mod typing;

use cranelift_entity::{EntityRef, EntitySet};

use crate::text::list;
use crate::{
    Control, Definition, Diagnostic, Dialect, Effect, Extent, Function, Kind, MAX_LANES, Memory, Mode, Op,
    OpData, ParameterType, Region, Signature, Span, Type, Value, machine,
};

/// Checks scopes, types, the shapes of regions, and that every op belongs to the function's dialect.
pub fn verify(function: &Function) -> Result<(), Vec<Diagnostic>> {
    Verifier::new(function).kernel().map_err(|(span, message)| {
        let place = format!("in the {} IR of `{}`", function.dialect, function.signature.name);
        vec![Diagnostic::new(message).label(span, place)]
    })
}

type Verified = Result<(), (Span, String)>;

struct Verifier<'f> {
    function: &'f Function,
    visible: EntitySet<Value>,
    /// The ops and the regions met so far. None may come twice.
    ops: EntitySet<Op>,
    regions: EntitySet<Region>,
    in_reduce: bool,
}

impl Verifier<'_> {
    fn new(function: &Function) -> Verifier<'_> {
        let (visible, ops, regions) = Default::default();
        Verifier { function, visible, ops, regions, in_reduce: false }
    }

    fn kernel(&mut self) -> Verified {
        let function = self.function;
        let located = |message| (function.span, message);
        let body = &function[function.body];
        signature(&function.signature).map_err(located)?;
        let declared: Vec<Type> =
            function.signature.parameters.iter().map(|parameter| parameter.ir_type()).collect();
        same_types("the kernel's parameters", &function.types(&body.parameters), &declared)
            .map_err(located)?;
        if function.dialect == Dialect::Machine {
            for worker in &function.layout.workers {
                if worker.dialect != Dialect::Machine || worker.layout.target != function.layout.target {
                    return Err((
                        worker.span,
                        "a worker must be machine code for its kernel's target".into(),
                    ));
                }
                Verifier::new(worker).kernel()?;
            }
            return machine::verify(function);
        }
        self.region(function.body, function.span)?;
        same_types("what the kernel yields", &function.types(&body.yields), &[Type::I32]).map_err(located)
    }

    fn region(&mut self, region: Region, owner: Span) -> Verified {
        let function = self.function;
        let data = &function[region];
        if !self.regions.insert(region) {
            return Err((owner, "a region has two owners".into()));
        }
        self.define(&data.parameters, |position| Definition::Parameter(region, position), owner)?;
        data.ops.iter().try_for_each(|&op| self.op(op))?;
        self.all_visible(&data.yields, "yield", owner)?;
        for &value in data.ops.iter().flat_map(|&op| &function[op].results).chain(&data.parameters) {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Verified {
        let data = &self.function[op];
        let located = |message| (data.span, format!("`{}` {message}", data.kind.name()));
        if !self.ops.insert(op) {
            return Err(located("stands in two places".into()));
        }
        self.all_visible(&data.operands, data.kind.name(), data.span)?;
        self.placement(data).map_err(located)?;
        let outer = self.in_reduce;
        self.in_reduce |= matches!(data.kind, Kind::Control(Control::Reduce(_)));
        data.regions.iter().try_for_each(|&region| self.region(region, data.span))?;
        self.in_reduce = outer;
        self.define(&data.results, |position| Definition::Result(op, position), data.span)?;
        typing::check(self.function, data).map_err(|message| (data.span, message))
    }

    /// Whether an op may stand where it does.
    fn placement(&self, data: &OpData) -> Result<(), String> {
        let dialect = self.function.dialect;
        let home = match &data.kind {
            Kind::Arith(op) if op.is_math() => Dialect::Numeric,
            Kind::Control(Control::Reduce(_))
            | Kind::Memory(Memory::View(_) | Memory::Load | Memory::Store) => Dialect::Numeric,
            Kind::Vector(_)
            | Kind::Memory(
                Memory::Read(_)
                | Memory::Write(_)
                | Memory::ReadField(..)
                | Memory::WriteFields(_)
                | Memory::Gather(_)
                | Memory::Scatter(_),
            ) => Dialect::Vector,
            Kind::Control(Control::Declare(_)) => Dialect::Numeric,
            Kind::Machine(_) | Kind::Memory(Memory::Worker(_)) => Dialect::Machine,
            Kind::Memory(Memory::Support(_) | Memory::Invoke | Memory::Prefetch) => Dialect::Vector,
            Kind::Const(_)
            | Kind::Arith(_)
            | Kind::Control(
                Control::For(_)
                | Control::Parallel(_)
                | Control::While
                | Control::If
                | Control::Check(_)
                | Control::Attempt
                | Control::Shield(_)
                | Control::Unshield
                | Control::Raised
                | Control::Watch(_),
            )
            | Kind::Memory(Memory::Alloc | Memory::Table(_) | Memory::Stack(_) | Memory::Call(_)) => dialect,
        };
        if home != dialect {
            return Err(format!("is not an op of the {dialect} dialect"));
        }
        if self.in_reduce && data.kind.effect() == Effect::Writes {
            return Err("writes memory inside a `reduce`".into());
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value], definition: impl Fn(usize) -> Definition, span: Span) -> Verified {
        let function = self.function;
        for (position, &value) in values.iter().enumerate() {
            if value.index() >= function.value_count() || function.definition(value) != definition(position) {
                return Err((span, "a value is listed away from its definition".into()));
            }
            let ty = function.ty(value);
            let most = if function.dialect == Dialect::Numeric { 1 } else { MAX_LANES };
            if !(1..=most).contains(&ty.lanes) {
                let (scalar, lanes, dialect) = (ty.scalar, ty.lanes, function.dialect);
                return Err((span, format!("`{scalar}x{lanes}` is not a type of the {dialect} dialect")));
            }
            self.visible.insert(value);
        }
        Ok(())
    }

    fn all_visible(&self, values: &[Value], user: &str, span: Span) -> Verified {
        match values.iter().position(|&value| !self.visible.contains(value)) {
            Some(position) => {
                Err((span, format!("operand {position} of `{user}` is not defined where it is used")))
            }
            None => Ok(()),
        }
    }
}

fn signature(signature: &Signature) -> Result<(), String> {
    for parameter in &signature.parameters {
        let flaw = match &parameter.ty {
            ParameterType::Size if parameter.mode != Mode::In => "is a `size`, so it cannot be written",
            ParameterType::Data { shape, .. }
                if !shape.iter().all(|extent| names_only_sizes(extent, signature)) =>
            {
                "has an extent that names something other than a `size`"
            }
            ParameterType::Data { shape, .. }
                if ![0, shape.len()].contains(&parameter.layout.strides.len()) =>
            {
                "does not have one stride for each axis"
            }
            ParameterType::Size | ParameterType::Data { .. } => continue,
        };
        return Err(format!("the parameter `{}` {flaw}", parameter.name));
    }
    Ok(())
}

fn names_only_sizes(extent: &Extent, signature: &Signature) -> bool {
    match extent {
        Extent::Constant(_) => true,
        Extent::Size(position) => {
            signature.parameters.get(*position).is_some_and(|parameter| parameter.ty == ParameterType::Size)
        }
        Extent::Binary(_, left, right) => {
            names_only_sizes(left, signature) && names_only_sizes(right, signature)
        }
    }
}

fn same_types(what: impl std::fmt::Display, found: &[Type], wanted: &[Type]) -> Result<(), String> {
    if found == wanted {
        Ok(())
    } else {
        Err(format!("{what} must be ({}), not ({})", list(wanted), list(found)))
    }
}
