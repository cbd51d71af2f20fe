//! Runs numeric and vector IR. This is the definition of what each op means, and the oracle for every
//! pass and target, so whatever the IR leaves undefined is either a [`Fault`] or conspicuous junk.

mod access;
mod address_space;
mod control;
mod lanes;

pub(crate) use lanes::junk;

use std::fmt;
use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{
    Argument, Dialect, Environment, Function, Kind, Op, Outcome, Region, Rounding, Span, Status, Value, Watch,
};
use address_space::AddressSpace;

/// Calls a function that [`verify`](crate::verify) accepts.
pub fn interpret(function: &Function, arguments: &[Argument]) -> Result<Outcome, Fault> {
    interpret_with_fuel(function, arguments, u64::MAX)
}

/// As [`interpret`], but gives up once the ops and regions that it has run outnumber `fuel`.
pub fn interpret_with_fuel(function: &Function, arguments: &[Argument], fuel: u64) -> Result<Outcome, Fault> {
    run(function, arguments, fuel, &mut None, &mut |_, _| {})
}

/// As [`interpret`]. `watcher` sees the bits of the operands of each `Watch`, one lane at a time.
pub fn interpret_watched(
    function: &Function,
    arguments: &[Argument],
    watcher: Watcher,
) -> Result<Outcome, Fault> {
    run(function, arguments, u64::MAX, &mut None, watcher)
}

type Watcher<'w> = &'w mut dyn FnMut(Watch, &[u64]);

/// As [`interpret`], for a caller with these modes, whose flags it raises. That is several times slower.
pub fn interpret_in(
    function: &Function,
    arguments: &[Argument],
    environment: &mut Environment,
) -> Result<Outcome, Fault> {
    let mut callers = Some(*environment);
    let outcome = run(function, arguments, u64::MAX, &mut callers, &mut |_, _| {});
    environment.flags = callers.unwrap_or_default().flags;
    outcome
}

fn run(
    function: &Function,
    arguments: &[Argument],
    fuel: u64,
    environment: &mut Option<Environment>,
    watcher: Watcher,
) -> Result<Outcome, Fault> {
    if function.signature.ftz {
        environment.get_or_insert_default().flush = true;
    }
    if let Some(environment) = environment {
        environment.flush &= !function.signature.unflushed;
        if function.signature.nearest {
            environment.rounding = Rounding::Nearest;
        }
    }
    let whole_kernel = |cause| Fault::Undefined { cause, span: function.span };
    if function.dialect == Dialect::Machine {
        return Err(whole_kernel("the machine dialect cannot be interpreted".into()));
    }
    function.signature.accept(arguments).map_err(whole_kernel)?;
    let (memory, passed) = AddressSpace::new(&function.signature, arguments);
    let mut interpreter = Interpreter::new(function, memory, fuel, *environment, watcher);
    let body = &function[function.body];
    body.parameters.iter().zip(passed).for_each(|(&parameter, bits)| interpreter.set(parameter, bits));
    let status = match interpreter.region(function.body) {
        Ok(()) => Status(interpreter.get(body.yields[0]) as i32),
        Err(Stop::Failed(status)) => status,
        Err(Stop::OutOfFuel) => return Err(Fault::OutOfFuel),
        Err(Stop::Undefined(cause)) => return Err(Fault::Undefined { cause, span: interpreter.span }),
    };
    *environment = interpreter.environment;
    Ok(Outcome {
        status,
        broken_range: interpreter.broken_range,
        arguments: interpreter.memory.finish(arguments).map_err(whole_kernel)?,
    })
}

/// Interprets two functions of one signature, and demands the same outcome, as [`Outcome::expect_same`] does.
pub fn compare(expected: &Function, actual: &Function, arguments: &[Argument]) -> Result<Outcome, String> {
    let wanted = interpret(expected, arguments).map_err(|fault| format!("in the reference: {fault}"))?;
    let outcome = interpret(actual, arguments).map_err(|fault| fault.to_string())?;
    wanted.expect_same(&outcome, &expected.signature).map(|()| outcome)
}

/// Why a call has no outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfFuel,
    /// The IR did something that has no meaning. With the right arguments, IR made from source never does.
    Undefined {
        cause: String,
        span: Span,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::OutOfFuel => out.write_str("the computation takes too many steps"),
            Fault::Undefined { cause, .. } => out.write_str(cause),
        }
    }
}

impl std::error::Error for Fault {}

/// Each byte of what is unspecified. As a float it is too large to vanish in a sum, and it is no mask.
const JUNK: u8 = 0xdb;

/// Why a region ended before its last op.
enum Stop {
    Failed(Status),
    OutOfFuel,
    Undefined(String),
}

impl From<String> for Stop {
    fn from(cause: String) -> Stop {
        Stop::Undefined(cause)
    }
}

type Step<T = ()> = Result<T, Stop>;

struct Interpreter<'f> {
    function: &'f Function,
    /// The lanes of every value, end to end.
    lanes: Vec<u64>,
    /// Where each value's lanes start, and then where the last one's end.
    starts: Vec<usize>,
    /// Lanes on their way from some values to others.
    staged: Vec<u64>,
    memory: AddressSpace,
    /// The address from each `Alloc` whose region is still running.
    scratch: Vec<u64>,
    /// The address of each `Table` and `Stack` that has run.
    fixed: FxHashMap<Op, u64>,
    /// `None` for the default, if nobody wants the flags.
    environment: Option<Environment>,
    /// What each `Shield` that is still in force has saved.
    shielded: Vec<Option<Environment>>,
    fuel: u64,
    watcher: Watcher<'f>,
    has_fixed: bool,
    broken_range: Option<Span>,
    /// That of the op being run.
    span: Span,
}

impl<'f> Interpreter<'f> {
    fn new(
        function: &'f Function,
        memory: AddressSpace,
        fuel: u64,
        environment: Option<Environment>,
        watcher: Watcher<'f>,
    ) -> Interpreter<'f> {
        let mut starts = vec![0];
        for value in 0..function.value_count() {
            starts.push(starts[value] + function.ty(Value::new(value)).lanes as usize);
        }
        let lanes = vec![0; starts[function.value_count()]];
        let (staged, scratch, fixed, shielded) = Default::default();
        Interpreter {
            function,
            lanes,
            starts,
            staged,
            memory,
            scratch,
            fixed,
            environment,
            shielded,
            watcher,
            broken_range: None,
            has_fixed: function.has_type(|ty| ty.scalar.is_fixed()),
            fuel,
            span: function.span,
        }
    }

    fn region(&mut self, region: Region) -> Step {
        let ops = &self.function[region].ops;
        self.fuel = self.fuel.checked_sub(ops.len() as u64 + 1).ok_or(Stop::OutOfFuel)?;
        let outer_scratch = self.scratch.len();
        let ended = ops.iter().try_for_each(|&op| self.op(op));
        while self.scratch.len() > outer_scratch {
            self.memory.release(self.scratch.pop().expect("it is not empty"));
        }
        ended
    }

    fn op(&mut self, op: Op) -> Step {
        let data = &self.function[op];
        self.span = data.span;
        match &data.kind {
            Kind::Const(lanes) => {
                self.set_lanes(data.results[0], lanes);
                Ok(())
            }
            Kind::Arith(math) if math.is_math() => self.math(*math, data),
            Kind::Arith(arith) if self.has_fixed && self.fixed(*arith, data) => Ok(()),
            Kind::Arith(arith) => self.arith(*arith, &data.operands, data.results[0]),
            Kind::Vector(vector) => self.vector(vector, &data.operands, data.results[0]),
            Kind::Control(control) => self.control(*control, data),
            Kind::Memory(memory) => self.access(op, memory, data),
            Kind::Machine(_) => unreachable!("machine code is refused before it starts"),
        }
    }

    #[inline(always)]
    fn range(&self, value: Value) -> Range<usize> {
        self.starts[value.index()]..self.starts[value.index() + 1]
    }

    #[inline(always)]
    fn lane(&self, value: Value, lane: usize) -> u64 {
        self.lanes[self.starts[value.index()] + lane]
    }

    #[inline(always)]
    fn set_lane(&mut self, value: Value, lane: usize, bits: u64) {
        self.lanes[self.starts[value.index()] + lane] = bits;
    }

    #[inline(always)]
    fn get(&self, scalar: Value) -> u64 {
        self.lane(scalar, 0)
    }

    #[inline(always)]
    fn set(&mut self, scalar: Value, bits: u64) {
        self.set_lane(scalar, 0, bits);
    }

    fn set_lanes(&mut self, value: Value, lanes: &[u64]) {
        let range = self.range(value);
        self.lanes[range].copy_from_slice(lanes);
    }

    fn stage(&mut self, values: &[Value]) {
        self.staged.clear();
        for &value in values {
            let range = self.range(value);
            self.staged.extend_from_slice(&self.lanes[range]);
        }
    }

    /// Copies values all at once, since a loop may swap those that it carries.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        self.stage(sources);
        let mut next = 0;
        for &target in targets {
            let range = self.range(target);
            let count = range.len();
            self.lanes[range].copy_from_slice(&self.staged[next..next + count]);
            next += count;
        }
    }
}
