//! Conditions in a form into which a loop's first and last index can be substituted.

use nc_analysis::{Claim, Clause, Facts, Poly};
use nc_dialects::{Arith, Rewriter, Scalar, Value};

/// How deep a condition is taken apart.
const MAX_DEPTH: u32 = 6;

/// Polynomials here are over the values of the old function, and wrap to 64 bits.
#[derive(Clone, Debug)]
pub(super) enum Predicate {
    Holds(Claim),
    Compare(Comparison),
    /// `|stride| * steps <= limit` with no overflow, where `steps` is unsigned and `limit` is not negative.
    Span {
        stride: Poly,
        steps: Poly,
        limit: Poly,
    },
    All(Vec<Predicate>),
    /// The guards that excuse a check come first, and the check last.
    Any(Vec<Predicate>),
}

#[derive(Clone, Debug)]
pub(super) struct Comparison {
    pub op: Arith,
    /// `i64` or `u64`.
    pub scalar: Scalar,
    pub sides: [Poly; 2],
}

impl Predicate {
    pub fn of(facts: &Facts, claim: Claim) -> Predicate {
        Predicate::parse(facts, claim, 0)
    }

    fn parse(facts: &Facts, claim: Claim, depth: u32) -> Predicate {
        let function = facts.function();
        if let Some(value) = function.integer(claim.condition) {
            return if value == i64::from(claim.truth) {
                Predicate::All(Vec::new())
            } else {
                Predicate::any([])
            };
        }
        // The values inside an `if` are out of reach.
        if depth == MAX_DEPTH
            || function.producer(claim.condition).is_some_and(|data| !data.regions.is_empty())
        {
            return Predicate::Holds(claim);
        }
        let parse = |part| Predicate::parse(facts, part, depth + 1);
        let compare = |op, left, right| match function.ty(left).scalar {
            scalar @ (Scalar::I64 | Scalar::U64) => {
                Predicate::compare(op, scalar, facts.poly(left), facts.poly(right))
            }
            _ => Predicate::Holds(claim),
        };
        match claim.clause(function) {
            Clause::Same(inner) => parse(inner),
            Clause::Both(parts) => Predicate::All(parts.map(parse).into()),
            Clause::Either(parts) => Predicate::any(parts.map(parse)),
            Clause::Ordered { left, right, gap } => {
                compare(if gap == 0 { Arith::Le } else { Arith::Lt }, left, right)
            }
            Clause::Equal(left, right) => compare(Arith::Eq, left, right),
            Clause::Unequal(left, right) => compare(Arith::Ne, left, right),
            Clause::Opaque => Predicate::Holds(claim),
        }
    }

    pub fn compare(op: Arith, scalar: Scalar, left: Poly, right: Poly) -> Predicate {
        Predicate::Compare(Comparison { op, scalar, sides: [left, right] })
    }

    /// One flat disjunction.
    pub fn any(members: impl IntoIterator<Item = Predicate>) -> Predicate {
        let flatten = |member| if let Predicate::Any(inner) = member { inner } else { vec![member] };
        Predicate::Any(members.into_iter().flat_map(flatten).collect())
    }

    pub fn mentions(&self, is_wanted: &impl Fn(Value) -> bool) -> bool {
        match self {
            Predicate::Holds(claim) => is_wanted(claim.condition),
            Predicate::Compare(comparison) => comparison.sides.iter().flat_map(Poly::symbols).any(is_wanted),
            Predicate::Span { stride, steps, limit } => {
                [stride, steps, limit].into_iter().flat_map(Poly::symbols).any(is_wanted)
            }
            Predicate::All(members) | Predicate::Any(members) => {
                members.iter().any(|member| member.mentions(is_wanted))
            }
        }
    }

    pub fn emit(&self, rewriter: &mut Rewriter) -> Value {
        let mut number = |poly: &Poly, scalar| {
            let value = crate::emit::emit(rewriter, poly);
            rewriter.new.cast(value, scalar)
        };
        match self {
            Predicate::Holds(claim) if claim.truth => rewriter.get(claim.condition),
            Predicate::Holds(claim) => rewriter.new.arith(Arith::Not, &[rewriter.get(claim.condition)]),
            Predicate::Compare(Comparison { op, scalar, sides }) => {
                let sides = sides.each_ref().map(|side| number(side, *scalar));
                rewriter.new.arith(*op, &sides)
            }
            Predicate::Span { stride, steps, limit } => {
                let (stride, steps, limit) =
                    (number(stride, Scalar::I64), number(steps, Scalar::U64), number(limit, Scalar::U64));
                let new = &mut rewriter.new;
                let magnitude = new.arith(Arith::Abs, &[stride]);
                let factors = [new.cast(magnitude, Scalar::U64), steps];
                let (high, low) = (new.arith(Arith::MulHigh, &factors), new.arith(Arith::Mul, &factors));
                let tests = [new.arith_with(Arith::Eq, high, 0), new.arith(Arith::Le, &[low, limit])];
                new.arith(Arith::And, &tests)
            }
            Predicate::All(members) => join(rewriter, Arith::And, members),
            Predicate::Any(members) => join(rewriter, Arith::Or, members),
        }
    }
}

fn join(rewriter: &mut Rewriter, connective: Arith, members: &[Predicate]) -> Value {
    let neutral = rewriter.new.boolean(connective == Arith::And);
    members.iter().fold(neutral, |joined, member| {
        let member = member.emit(rewriter);
        rewriter.new.arith(connective, &[joined, member])
    })
}
