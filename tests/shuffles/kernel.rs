//! Builds kernels in the vector dialect, and checks what becomes of them.

use std::ops::{Deref, DerefMut};

use nc_backend::{TARGET_NAMES, allocate, encode, schedule, select, target};
use nc_dialects::{
    Access, Argument, Builder, Dialect, Element, Extent, Function, Kind, Memory, Mode, Parameter,
    ParameterType, Scalar, Signature, Space, Span, Target, Type, Value, Vector, compare, verify,
};
use nc_rewrite::{dce, legalise, split};
use nc_testing::Loaded;

pub const INPUT_BYTES: u32 = 4096;
const OUTPUT_BYTES: u32 = 1 << 16;

/// `(input: mut [u8], output: mut [u8], count: i64)`
pub struct Kernel {
    builder: Builder,
    written: u32,
}

impl Deref for Kernel {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Kernel {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Kernel {
    pub fn new() -> Kernel {
        let parameter = |name: &str, scalar, bytes: Option<u32>, mode| {
            let shape = bytes.map(|bytes| Extent::Constant(bytes.into())).into_iter().collect();
            Parameter {
                layout: Default::default(),
                name: name.into(),
                ty: ParameterType::Data { element: Element::Scalar(scalar), shape },
                mode,
            }
        };
        let parameters = vec![
            parameter("input", Scalar::U8, Some(INPUT_BYTES), Mode::Mut),
            parameter("output", Scalar::U8, Some(OUTPUT_BYTES), Mode::Mut),
            parameter("count", Scalar::I64, None, Mode::In),
        ];
        let signature = Signature { name: "test".into(), parameters, ..Signature::default() };
        Kernel { builder: Builder::new(signature, Span::default(), Dialect::Vector), written: 0 }
    }

    pub fn input(&self, offset: u32) -> (Access, Value) {
        (Access { space: Space(1), offset: offset as i32 }, self.arguments()[0])
    }

    /// A place for this many bytes that nothing else has.
    pub fn output(&mut self, bytes: u32) -> (Access, Value) {
        let offset = self.written as i32;
        self.written += bytes.next_multiple_of(8) + 8;
        (Access { space: Space(2), offset }, self.arguments()[1])
    }

    pub fn count(&self) -> Value {
        self.arguments()[2]
    }

    pub fn read(&mut self, ty: Type, offset: u32) -> Value {
        let (access, address) = self.input(offset);
        self.value(Memory::Read(access), &[address], ty)
    }

    /// As [`Kernel::read`], but a write then keeps users from going back to memory.
    pub fn read_once(&mut self, ty: Type, offset: u32) -> Value {
        let value = self.read(ty, offset);
        let ((access, address), zero) = (self.input(offset), self.int(Scalar::U8, 0));
        self.statement(Memory::Write(access), &[zero, address]);
        value
    }

    pub fn write(&mut self, value: Value) {
        let (access, address) = self.output(self.ty(value).bytes());
        self.statement(Memory::Write(access), &[value, address]);
    }

    pub fn finish(mut self) -> Function {
        let status = self.int(Type::I32, 0);
        self.builder.finish(status)
    }
}

pub fn targets() -> impl Iterator<Item = Target> {
    TARGET_NAMES.into_iter().filter_map(target).filter(|target| nc_backend::levels(target).len() == 1)
}

/// The function after `split` and after `allocate`.
pub fn compile(function: &Function, target: &Target) -> (Function, Function) {
    let pieces = dce(&split(&legalise(function, target), target));
    let machine = select(&pieces, target).and_then(|code| schedule(&code)).and_then(|code| allocate(&code));
    let machine = machine.unwrap_or_else(|errors| panic!("{}: {errors:?}\n{pieces}", target.name));
    (pieces, machine)
}

/// Demands registers throughout and the interpreter's results, from machine code too if it can run here.
pub fn check(function: &Function, target: &Target, counts: &[i64]) {
    let (pieces, machine) = compile(function, target);
    let context = || format!("on {}:\n{function}\n{pieces}\n{machine}", target.name);
    assert!(verify(&pieces).is_ok(), "{:?} {}", verify(&pieces), context());
    assert!(is_split(&pieces, target), "a vector is not one register {}", context());
    let loaded = Loaded::new(&encode(std::slice::from_ref(&machine)).unwrap(), target);
    for &count in counts {
        let arguments = arguments(count);
        let expected =
            compare(function, &pieces, &arguments).unwrap_or_else(|error| panic!("{error} {}", context()));
        if let Some(loaded) = &loaded {
            // SAFETY: the buffers have the signature's shapes.
            #[allow(unsafe_code)]
            let verdict = unsafe {
                loaded.check(&function.signature, &arguments, |actual| {
                    expected.expect_same(actual, &function.signature)
                })
            };
            verdict.unwrap_or_else(|error| panic!("compiled, {error} {}", context()));
        }
    }
}

pub fn arguments(count: i64) -> [Argument; 3] {
    let mut random = fastrand::Rng::with_seed(count as u64);
    // No float made of these bytes is a NaN, whose bits arithmetic may change.
    let input = (0..INPUT_BYTES).map(|_| random.u8(..) & !0x40).collect();
    [Argument::Buffer(input), Argument::Buffer(vec![0xa5; OUTPUT_BYTES as usize]), Argument::scalar(count)]
}

fn is_split(function: &Function, target: &Target) -> bool {
    let fits = |&value: &Value| {
        let ty = function.ty(value);
        let has_register = ty.scalar != Scalar::Bool || !ty.is_vector() || target.mask_registers;
        has_register && ty.lanes.is_power_of_two() && ty.bytes() <= target.vector_bytes
    };
    function.ops_within(function.body).into_iter().map(|op| &function[op]).all(|op| {
        let sources =
            op.operands.iter().filter(|&&value| function.uniform_constant(value) != Some(0)).count();
        op.results.iter().all(fits) && (sources <= 2 || !matches!(op.kind, Kind::Vector(Vector::Permute(_))))
    })
}
