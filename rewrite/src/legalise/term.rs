//! Lets rules be written as formulas: a [`Term`] is a value with Rust's operators, each of which adds an op.

use std::cell::{RefCell, RefMut};
use std::ops;

use nc_dialects::{
    ANY_LANE, Arith, ArithShape, Builder, Control, Kind, RegionRole, Scalar, Shield, Target, Type, Value,
    Vector,
};

use super::native;
use super::rules::Rule;
use super::site::{Form, Site};

/// Applies a rule to operands that fit `site`.
pub fn expand(
    rule: Rule,
    site: &Site,
    operands: &[Value],
    builder: &mut Builder,
    target: &Target,
) -> Option<Value> {
    let builder = &RefCell::new(builder);
    rule(Case { site, operands, builder, target }).map(|term| term.value)
}

/// Makes a rule decline, with `?`, unless the condition holds.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// An op that is being expanded.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub site: &'a Site,
    operands: &'a [Value],
    builder: &'a RefCell<&'a mut Builder>,
    target: &'a Target,
}

impl<'a> Case<'a> {
    pub fn op(self) -> Arith {
        let Kind::Arith(op) = self.site.kind else { unreachable!("the rule is listed under arithmetic") };
        op
    }

    pub fn all_operands(self) -> Vec<Term<'a>> {
        self.operands.iter().map(|&value| Term { value, builder: self.builder }).collect()
    }

    pub fn operands<const N: usize>(self) -> [Term<'a>; N] {
        std::array::from_fn(|position| Term { value: self.operands[position], builder: self.builder })
    }

    pub fn integers<const N: usize>(self) -> Option<[Term<'a>; N]> {
        self.scalar().is_integer().then(|| self.operands())
    }

    pub fn floats<const N: usize>(self) -> Option<[Term<'a>; N]> {
        self.scalar().is_float().then(|| self.operands())
    }

    /// The type that an arithmetic op works on.
    pub fn ty(self) -> Type {
        self.site.operands[self.operands.len() - 1].0
    }

    pub fn scalar(self) -> Scalar {
        self.ty().scalar
    }

    /// The type of the result, or of the value that is written.
    pub fn result(self) -> Type {
        self.site.result.unwrap_or(self.site.operands[0].0)
    }

    /// Whether the target needs no expansion for `op`, on as many lanes of `scalar`.
    pub fn has(self, op: Arith, scalar: Scalar) -> bool {
        let ty = self.ty().of(scalar);
        let mut operands: Vec<Type> = vec![ty; op.arity()];
        if op == Arith::Select {
            operands[0] = ty.of(Scalar::Bool);
        }
        let result = Some(if op.shape() == ArithShape::Compare { ty.of(Scalar::Bool) } else { ty });
        let operands = operands.into_iter().map(|ty| (ty, Form::Unknown)).collect();
        self.has_site(&Site { kind: op.into(), operands, result })
    }

    pub fn has_site(self, site: &Site) -> bool {
        native::cost(self.target, site).is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Term<'a> {
    value: Value,
    builder: &'a RefCell<&'a mut Builder>,
}

/// A term, or a number that takes the type of the term that it meets.
pub trait Operand<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.pattern(other.scalar().wrap(self.into()))
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.pattern(other.scalar().round(self))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Term<'a> {
            type Output = Term<'a>;

            fn $method(self, other: T) -> Term<'a> {
                self.with(Arith::$op, other)
            }
        }
    )*};
}
operators!(
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr
);

impl<'a> ops::Neg for Term<'a> {
    type Output = Term<'a>;

    fn neg(self) -> Term<'a> {
        self.apply(Arith::Neg)
    }
}

impl<'a> ops::Not for Term<'a> {
    type Output = Term<'a>;

    fn not(self) -> Term<'a> {
        self.apply(Arith::Not)
    }
}

/// What is known of a term.
impl<'a> Term<'a> {
    pub fn ty(self) -> Type {
        self.builder().ty(self.value)
    }

    pub fn scalar(self) -> Scalar {
        self.ty().scalar
    }

    pub fn lanes(self) -> u32 {
        self.ty().lanes
    }

    /// The bits in a lane.
    pub fn width(self) -> i64 {
        self.scalar().bits().into()
    }

    /// Whether the kernel flushes subnormals.
    pub fn flushes(self) -> bool {
        self.builder().signature.ftz
    }

    pub fn is(self, other: Term<'a>) -> bool {
        self.value == other.value
    }

    pub fn uniform(self) -> Option<u64> {
        self.builder().uniform_constant(self.value)
    }

    pub fn constant(self) -> Option<Vec<u64>> {
        self.builder().constant(self.value).map(<[u64]>::to_vec)
    }

    /// The first operand of the op that computes this, if it is of this kind.
    pub fn source(self, kind: impl Into<Kind>) -> Option<Term<'a>> {
        let value = self.builder().operands_of(self.value, kind)?[0];
        Some(Term { value, ..self })
    }

    /// The arithmetic op that computes this, and its operands.
    pub fn definition(self) -> Option<(Arith, Vec<Term<'a>>)> {
        let builder = self.builder();
        let data = builder.producer(self.value)?;
        let Kind::Arith(op) = data.kind else { return None };
        Some((op, data.operands.iter().map(|&value| Term { value, ..self }).collect()))
    }

    fn builder(self) -> RefMut<'a, &'a mut Builder> {
        self.builder.borrow_mut()
    }

    fn make(self, add: impl FnOnce(&mut Builder) -> Value) -> Term<'a> {
        let value = add(&mut self.builder());
        Term { value, ..self }
    }
}

/// Arithmetic.
impl<'a> Term<'a> {
    /// A constant of this type, with these bits in each lane.
    pub fn pattern(self, bits: u64) -> Term<'a> {
        self.constant_of(self.ty(), bits)
    }

    pub fn constant_of(self, ty: Type, bits: u64) -> Term<'a> {
        self.make(|builder| builder.bits(ty, bits & ty.scalar.all_ones()))
    }

    /// A number in this type.
    pub fn like(self, number: impl Operand<'a>) -> Term<'a> {
        number.beside(self)
    }

    pub fn sign_bit(self) -> Term<'a> {
        self.pattern(self.scalar().sign_bit())
    }

    pub fn apply(self, op: Arith) -> Term<'a> {
        Term::arith(op, &[self])
    }

    pub fn with(self, op: Arith, other: impl Operand<'a>) -> Term<'a> {
        Term::arith(op, &[self, other.beside(self)])
    }

    pub fn arith(op: Arith, operands: &[Term<'a>]) -> Term<'a> {
        operands[0].make(|builder| builder.arith(op, &values(operands)))
    }

    pub fn below(self, other: impl Operand<'a>) -> Term<'a> {
        self.with(Arith::Lt, other)
    }

    pub fn above(self, other: impl Operand<'a>) -> Term<'a> {
        other.beside(self).below(self)
    }

    pub fn at_most(self, other: impl Operand<'a>) -> Term<'a> {
        self.with(Arith::Le, other)
    }

    pub fn at_least(self, other: impl Operand<'a>) -> Term<'a> {
        other.beside(self).at_most(self)
    }

    pub fn equals(self, other: impl Operand<'a>) -> Term<'a> {
        self.with(Arith::Eq, other)
    }

    pub fn min(self, other: impl Operand<'a>) -> Term<'a> {
        self.with(Arith::Min, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Term<'a> {
        self.with(Arith::Max, other)
    }

    pub fn abs(self) -> Term<'a> {
        self.apply(Arith::Abs)
    }

    pub fn select(self, if_true: Term<'a>, if_false: impl Operand<'a>) -> Term<'a> {
        Term::arith(Arith::Select, &[self, if_true, if_false.beside(if_true)])
    }

    pub fn cast(self, to: Scalar) -> Term<'a> {
        self.make(|builder| builder.cast(self.value, to))
    }

    pub fn bitcast(self, to: Scalar) -> Term<'a> {
        self.make(|builder| builder.bitcast(self.value, to))
    }

    /// The same bits as a signed integer.
    pub fn signed(self) -> Term<'a> {
        self.bitcast(self.scalar().signed())
    }

    /// The same bits as an unsigned integer.
    pub fn unsigned(self) -> Term<'a> {
        self.bitcast(self.scalar().unsigned())
    }

    /// All ones where the top bit is set, and zero elsewhere.
    pub fn sign_mask(self) -> Term<'a> {
        (self.signed() >> (self.width() - 1)).bitcast(self.scalar())
    }
}

/// Lanes, memory and control flow.
impl<'a> Term<'a> {
    pub fn extract(self, lane: u32) -> Term<'a> {
        self.make(|builder| builder.extract(self.value, lane))
    }

    pub fn slice(self, first: u32, count: u32) -> Term<'a> {
        self.make(|builder| builder.slice(self.value, first, count))
    }

    pub fn build(scalars: &[Term<'a>]) -> Term<'a> {
        scalars[0].make(|builder| builder.build(&values(scalars)))
    }

    pub fn permute(vectors: &[Term<'a>], indices: impl IntoIterator<Item = u32>) -> Term<'a> {
        let indices: Vec<u32> = indices.into_iter().collect();
        vectors[0].make(|builder| builder.permute(&values(vectors), indices))
    }

    /// The low and the high half of each lane of a vector.
    pub fn halves(self, half: Scalar) -> [Term<'a>; 2] {
        let lanes = self.lanes();
        [0, 1].map(|side| Term::permute(&[self.bitcast(half)], (0..lanes).map(|lane| 2 * lane + side)))
    }

    /// A vector with each pair of neighbours as one lane of `wide`. [`Term::unpair`] undoes it.
    pub fn pairs(self, wide: Scalar) -> Term<'a> {
        let lanes = self.lanes();
        let padded = lanes.next_multiple_of(2).max(4);
        let vector = match self.uniform() {
            Some(bits) => self.constant_of(self.scalar().by(padded), bits),
            None => {
                Term::permute(&[self], (0..padded).map(|lane| if lane < lanes { lane } else { ANY_LANE }))
            }
        };
        vector.bitcast(wide)
    }

    pub fn unpair(self, ty: Type) -> Term<'a> {
        self.bitcast(ty.scalar).slice(0, ty.lanes)
    }

    pub fn any(self) -> Term<'a> {
        if self.ty().is_vector() { self.emit(Vector::Any, &[self], Some(Type::BOOL)) } else { self }
    }

    /// Adds any op without regions. If it has no result, this returns `self`.
    pub fn emit(self, kind: impl Into<Kind>, operands: &[Term<'a>], result: Option<Type>) -> Term<'a> {
        self.make(|builder| match result {
            Some(ty) => builder.value(kind, &values(operands), ty),
            None => {
                builder.statement(kind, &values(operands));
                self.value
            }
        })
    }

    pub fn pin(self) -> Term<'a> {
        self.apply(Arith::Pin)
    }

    /// Runs `work` on these operands so that it rounds to nearest and raises nothing.
    pub fn shielded<const N: usize>(
        shield: Shield,
        operands: &[Term<'a>],
        work: impl FnOnce(&[Term<'a>]) -> [Term<'a>; N],
    ) -> [Term<'a>; N] {
        let first = operands[0];
        let (saved, inner) = first.builder().shield(shield, &values(operands));
        let results = work(&Vec::from_iter(inner.into_iter().map(|value| Term { value, ..first })));
        let results = first.builder().unshield(saved, &values(&results));
        std::array::from_fn(|position| Term { value: results[position], ..first })
    }

    /// An `if` on this condition. `side` is called for true and then for false.
    pub fn branch<const N: usize>(self, side: impl Fn(bool) -> [Term<'a>; N]) -> [Term<'a>; N] {
        let regions = [true, false].map(|taken| {
            self.builder().open(RegionRole::Once, &[]);
            let yields = values(&side(taken));
            self.builder().close(&yields)
        });
        let mut builder = self.builder();
        let types = builder.types(&builder[regions[0]].yields);
        let results = builder.push_with_regions(Control::If, &[self.value], &regions, &types);
        std::array::from_fn(|position| Term { value: results[position], ..self })
    }

    /// Applies `step` to this for as long as `test` is true.
    pub fn repeat(
        self,
        test: impl Fn(Term<'a>) -> Term<'a>,
        step: impl Fn(Term<'a>) -> Term<'a>,
    ) -> Term<'a> {
        let types = [self.ty()];
        let open = || self.make(|builder| builder.open(RegionRole::Loop, &types)[0]);
        let carried = open();
        let yields = values(&[test(carried), carried]);
        let test = self.builder().close(&yields);
        let next = step(open()).value;
        let body = self.builder().close(&[next]);
        self.make(|builder| {
            builder.push_with_regions(Control::While, &[self.value], &[test, body], &types)[0]
        })
    }
}

fn values(terms: &[Term]) -> nc_dialects::Values {
    terms.iter().map(|term| term.value).collect()
}
