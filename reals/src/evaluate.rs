//! Runs the front end's IR with real numbers for floats.

use cranelift_entity::EntityRef;
use nc_dialects::{
    Argument, Arith, ArithShape, Control, For, Function, Kind, Memory, Mode, OpData, Region, Scalar, Status,
    Traced, Value,
};
use smallvec::SmallVec;

use crate::Real;
use crate::constants::Constants;
use crate::memory::Blocks;
use crate::settle::{Arithmetic, LEAST_PRECISION, Number, Step, Stop, settle};

/// What a call writes to each lane of a parameter, in the order of `Parameter::unpack`. An input has no lanes.
pub type Lanes = Vec<Option<Real>>;

/// The digits of each output that its shadow must have. About twenty more are right.
const SETTLED_DIGITS: usize = 64;

/// Calls one kernel, as the front end gave it with its constants traced, and remembers those.
///
/// Casts between floats do nothing, sums have no order, and branches and casts to integers follow the real values.
/// `to_bits` sees the nearest float. Declared ranges are left for the caller to keep.
pub struct Evaluator<'f> {
    function: &'f Function,
    constants: Constants,
}

impl<'f> Evaluator<'f> {
    pub fn new(function: &'f Function) -> Evaluator<'f> {
        Evaluator { function, constants: Constants::default() }
    }

    /// The lanes of each parameter, with 80 binary digits right. It takes from `fuel` about one unit for the
    /// time of each integer op, some fifty million a second.
    pub fn run(&mut self, arguments: &[Argument], fuel: &mut u64) -> Result<Vec<Lanes>, Stop> {
        self.function.signature.accept(arguments).map_err(|_| Stop::Undefined)?;
        settle(LEAST_PRECISION, fuel, |arithmetic| {
            let arrays = call(self.function, arguments, &mut self.constants, arithmetic)?;
            if !arrays.iter().flatten().flatten().all(|number| number.is_good_to(SETTLED_DIGITS)) {
                return Err(Stop::Unsettled);
            }
            let values =
                |lanes: Vec<Option<Number>>| lanes.into_iter().map(|lane| Some(lane?.value)).collect();
            Ok(arrays.into_iter().map(values).collect())
        })
    }
}

#[derive(Clone)]
pub(crate) enum Datum {
    Bits(u64),
    Float(Number),
}

impl Datum {
    pub fn new(scalar: Scalar, bits: u64) -> Datum {
        if scalar.is_real() { Datum::Float(Real::from_bits(scalar, bits).into()) } else { Datum::Bits(bits) }
    }

    pub fn float(&self) -> Step<&Number> {
        if let Datum::Float(number) = self { Ok(number) } else { Err(Stop::Undefined) }
    }

    fn bits(&self, scalar: Scalar) -> u64 {
        match self {
            Datum::Bits(bits) => *bits,
            Datum::Float(number) => number.value.round(scalar),
        }
    }
}

/// One op, where `from` is the type of the last operand and `to` that of the result.
pub(crate) fn operate(
    op: Arith,
    from: Scalar,
    to: Scalar,
    operands: &[&Datum],
    arithmetic: &mut Arithmetic,
) -> Step<Datum> {
    Ok(match (op, from.is_real(), to.is_real()) {
        (Arith::Select, ..) => operands[if operands[0].bits(Scalar::Bool) != 0 { 1 } else { 2 }].clone(),
        (Arith::Bitcast, ..) => Datum::new(to, operands[0].bits(from)),
        (_, false, false) => {
            let bits: SmallVec<[u64; 3]> = operands.iter().map(|operand| operand.bits(from)).collect();
            Datum::Bits(op.evaluate(from, to, &bits).ok_or(Stop::Undefined)?)
        }
        (_, false, true) => Datum::Float(Real::from_bits(from, operands[0].bits(from)).into()),
        (_, true, false) if op.shape() == ArithShape::Compare => {
            Datum::Bits(arithmetic.compare(op, operands[0].float()?, operands[1].float()?)?.into())
        }
        (_, true, false) => {
            let (lowest, highest) = to.integer_range();
            let whole = arithmetic.apply(Arith::Trunc, &[operands[0].float()?])?;
            Datum::Bits(to.wrap(whole.value.to_integer().clamp(lowest, highest)))
        }
        (_, true, true) => {
            let numbers =
                operands.iter().map(|operand| operand.float()).collect::<Step<SmallVec<[_; 3]>>>()?;
            Datum::Float(arithmetic.apply(op, &numbers)?)
        }
    })
}

/// What a call writes to each lane of each parameter, at one precision.
pub(crate) fn call(
    function: &Function,
    arguments: &[Argument],
    constants: &mut Constants,
    arithmetic: &mut Arithmetic,
) -> Step<Vec<Vec<Option<Number>>>> {
    let (values, memory) = (vec![Datum::Bits(0); function.value_count()], Blocks::default());
    let mut machine = Machine { function, values, memory, constants, arithmetic };
    let body = &function[function.body];
    for (&parameter, argument) in body.parameters.iter().zip(arguments) {
        let bytes = match argument {
            Argument::Buffer(bytes) => bytes.clone(),
            Argument::Scalar(_) | Argument::Null => Vec::new(),
            Argument::Inside { .. } => return Err(Stop::Undefined),
        };
        machine.arithmetic.spend(bytes.len() as u64 / 8)?;
        let address = machine.memory.add(bytes);
        machine.values[parameter.index()] = match *argument {
            Argument::Scalar(bits) => Datum::new(function.ty(parameter).scalar, bits),
            Argument::Buffer(_) | Argument::Null | Argument::Inside { .. } => Datum::Bits(address),
        };
    }
    machine.region(function.body)?;
    match Status(machine.integer(body.yields[0]) as i32) {
        Status::OK => {}
        status => return Err(Stop::Failed(status)),
    }
    let parameters = function.signature.parameters.iter().enumerate();
    Ok(parameters
        .map(|(position, parameter)| match parameter.mode {
            Mode::In => Vec::new(),
            Mode::Mut | Mode::Out | Mode::Result => machine.memory.take_written(position, parameter),
        })
        .collect())
}

struct Machine<'a, 'b> {
    function: &'a Function,
    values: Vec<Datum>,
    memory: Blocks,
    constants: &'a mut Constants,
    arithmetic: &'a mut Arithmetic<'b>,
}

impl Machine<'_, '_> {
    fn region(&mut self, region: Region) -> Step {
        let (function, blocks) = (self.function, self.memory.count());
        self.arithmetic.spend(function[region].ops.len() as u64 + 1)?;
        function[region].ops.iter().try_for_each(|&op| self.op(&function[op]))?;
        self.memory.keep_first(blocks);
        Ok(())
    }

    fn op(&mut self, data: &OpData) -> Step {
        let scalar = |value: &Value| self.function.ty(*value).scalar;
        let result = match &data.kind {
            Kind::Const(lanes) => match self.function.origins.get(&data.results[0]) {
                Some(traced) => self.constant(&traced[0])?,
                None => Datum::new(scalar(&data.results[0]), lanes[0]),
            },
            Kind::Arith(op) => {
                let operands: SmallVec<[&Datum; 3]> =
                    data.operands.iter().map(|operand| &self.values[operand.index()]).collect();
                let from = scalar(&data.operands[operands.len() - 1]);
                operate(*op, from, scalar(&data.results[0]), &operands, self.arithmetic)?
            }
            Kind::Control(control) => return self.control(*control, data),
            Kind::Memory(Memory::Store) => {
                let (address, scalar) = self.element(data.operands[1], &data.operands[2..])?;
                return self.memory.write(address, scalar, self.values[data.operands[0].index()].clone());
            }
            Kind::Memory(Memory::Load) => {
                let (address, scalar) = self.element(data.operands[0], &data.operands[1..])?;
                self.arithmetic.spend(2)?;
                self.memory.read(address, scalar)?
            }
            Kind::Memory(Memory::View(_)) => self.values[data.operands[0].index()].clone(),
            Kind::Memory(Memory::Alloc) => {
                let bytes = self.integer(data.operands[0]) as u64;
                self.arithmetic.spend(bytes)?;
                let bytes = u32::try_from(bytes).map_err(|_| Stop::Failed(Status::ALLOC))?;
                Datum::Bits(self.memory.add(vec![0; bytes as usize]))
            }
            Kind::Memory(Memory::Table(bytes)) => Datum::Bits(self.table(data.results[0], bytes)?),
            Kind::Memory(_) | Kind::Vector(_) | Kind::Machine(_) => return Err(Stop::Undefined),
        };
        self.values[data.results[0].index()] = result;
        Ok(())
    }

    fn constant(&mut self, constant: &Traced) -> Step<Datum> {
        if constant.origin.is_none() {
            return Ok(Datum::new(constant.scalar, constant.bits));
        }
        self.arithmetic.spend(20)?;
        let rounded = self.constants.settled(constant, self.arithmetic.precision, self.arithmetic.fuel)?;
        Ok(Datum::Float(self.arithmetic.shade(rounded)))
    }

    fn table(&mut self, result: Value, bytes: &[u8]) -> Step<u64> {
        self.arithmetic.spend(bytes.len() as u64 / 64)?;
        let start = self.memory.add(bytes.to_vec());
        let mut address = start;
        for element in self.function.origins.get(&result).into_iter().flat_map(|elements| elements.iter()) {
            let datum = self.constant(element)?;
            self.memory.write(address, element.scalar, datum)?;
            address += u64::from(element.scalar.bytes());
        }
        Ok(start)
    }

    fn element(&self, view: Value, indices: &[Value]) -> Step<(u64, Scalar)> {
        let (parts, mut offset) = (self.function.view(view), 0i64);
        for ((&index, &extent), &stride) in indices.iter().zip(parts.extents).zip(parts.strides) {
            if !(0..self.integer(extent)).contains(&self.integer(index)) {
                return Err(Stop::Undefined);
            }
            offset = offset.wrapping_add(self.integer(index).wrapping_mul(self.integer(stride)));
        }
        let address = self.integer(view).wrapping_add(offset.wrapping_mul(parts.element.bytes().into()));
        Ok((address as u64, parts.element))
    }

    fn control(&mut self, control: Control, data: &OpData) -> Step {
        match control {
            Control::For(form) => self.for_loop(form, data),
            Control::While => self.while_loop(data),
            Control::Reduce(op) => self.reduce(op, data),
            Control::If => {
                let branch = data.regions[usize::from(self.integer(data.operands[0]) == 0)];
                self.region(branch)?;
                self.assign(&data.results, &self.function[branch].yields);
                Ok(())
            }
            // The float nearest to the end of a range is in it, even where it lies beyond the literal.
            Control::Check(Status::RANGE) | Control::Declare(_) => Ok(()),
            Control::Check(status) if self.integer(data.operands[0]) == 0 => Err(Stop::Failed(status)),
            Control::Check(_)
            | Control::Shield(_)
            | Control::Unshield
            | Control::Raised
            | Control::Watch(_) => Ok(()),
            Control::Parallel(_) | Control::Attempt => Err(Stop::Undefined),
        }
    }

    fn for_loop(&mut self, form: For, data: &OpData) -> Step {
        let [start, end, step] = [0, 1, 2].map(|position| self.integer(data.operands[position]));
        let body = &self.function[data.regions[0]];
        let mut carried = &data.operands[3..];
        for index in (start..end).step_by(step.max(1) as usize) {
            self.assign(&body.parameters[1..], carried);
            self.values[body.parameters[0].index()] = Datum::Bits(index as u64);
            self.region(data.regions[0])?;
            carried = &body.yields[..data.results.len()];
            if form.exits_early && self.integer(body.yields[carried.len()]) != 0 {
                break;
            }
        }
        self.assign(&data.results, carried);
        Ok(())
    }

    fn while_loop(&mut self, data: &OpData) -> Step {
        let [test, body] = [0, 1].map(|position| &self.function[data.regions[position]]);
        self.assign(&test.parameters, &data.operands);
        self.region(data.regions[0])?;
        while self.integer(test.yields[0]) != 0 {
            self.assign(&body.parameters, &test.yields[1..]);
            self.region(data.regions[1])?;
            self.assign(&test.parameters, &body.yields);
            self.region(data.regions[0])?;
        }
        self.assign(&data.results, &test.yields[1..]);
        Ok(())
    }

    fn reduce(&mut self, op: Arith, data: &OpData) -> Step {
        let body = &self.function[data.regions[0]];
        let counts: SmallVec<[i64; 4]> =
            data.operands.iter().map(|&count| self.integer(count).max(0)).collect();
        let empty = Number::from(Real::from(if op == Arith::Mul { 1.0 } else { 0.0 }));
        let mut totals = vec![empty; data.results.len()];
        for term in 0..counts.iter().copied().fold(1, i64::saturating_mul) {
            let mut rest = term;
            for (index, count) in body.parameters.iter().zip(&counts).rev() {
                self.values[index.index()] = Datum::Bits((rest % count) as u64);
                rest /= count;
            }
            self.region(data.regions[0])?;
            for (total, yielded) in totals.iter_mut().zip(&body.yields) {
                let next = self.values[yielded.index()].float()?;
                *total = if term == 0 { next.clone() } else { self.arithmetic.apply(op, &[total, next])? };
            }
        }
        for (result, total) in data.results.iter().zip(totals) {
            self.values[result.index()] = Datum::Float(total);
        }
        Ok(())
    }

    fn integer(&self, value: Value) -> i64 {
        self.values[value.index()].bits(Scalar::I64) as i64
    }

    /// Copies values all at once, since a loop may swap those that it carries.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let staged: SmallVec<[Datum; 4]> =
            sources.iter().map(|source| self.values[source.index()].clone()).collect();
        targets.iter().zip(staged).for_each(|(target, datum)| self.values[target.index()] = datum);
    }
}
