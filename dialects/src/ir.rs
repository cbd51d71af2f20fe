//! The one container that holds every dialect: SSA values, ops, and the regions that ops own.
//!
//! Dominance is lexical: an op sees its region's parameters, the results of the ops before it, and
//! whatever the op that owns its region sees.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::machine::Layout;
use crate::{
    Arith, FpModel, Kind, Knobs, MathLibrary, Remark, Signature, Span, Traced, Type, Vector, Verdict,
    Version, Watching,
};

/// An SSA value. A [`Builder`](crate::Builder) numbers each after those that it is computed from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(u32);
entity_impl!(Op, "op");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "^");

pub type Values = SmallVec<[Value; 4]>;

/// How far a function has been lowered, which decides the ops that it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// Scalars, n-d indices and structured loops.
    Numeric,
    /// Vectors of any length, masks, and plain addresses in place of views and indices.
    Vector,
    /// Target instructions in basic blocks.
    Machine,
}

/// The kernels of one source file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub kernels: Vec<Function>,
}

/// One kernel. The body's parameters are those of the signature, and it yields the `i32` status.
#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    /// Where the source names the kernel.
    pub span: Span,
    pub dialect: Dialect,
    pub body: Region,
    pub layout: Layout,
    /// What the math ops mean.
    pub library: Option<MathLibrary>,
    /// The rewrites that may have changed a value, in all the passes so far.
    pub remarks: BTreeSet<Remark>,
    /// What those passes have made of each loop.
    pub verdicts: BTreeSet<Verdict>,
    /// What they have done to the integers of the loop at each span.
    pub notes: BTreeSet<(Span, &'static str)>,
    /// For messages: the target, as written, of the assignment whose store or value has this span.
    pub assignments: Arc<BTreeMap<Span, String>>,
    /// Only if the front end was asked to trace constants, and only until the first pass: for the result of a `Const`
    /// its one element, and for that of a `Table` all of them.
    pub origins: BTreeMap<Value, Arc<[Traced]>>,
    /// On the same terms: the expressions in the kernel's own text that give each real number, or name some of each view.
    pub mentions: BTreeMap<Value, Vec<Span>>,
    /// Only in a kernel with floating-point checks.
    pub watching: Option<Arc<Watching>>,
    /// A version of such a kernel that only tells whether there is anything to report. It goes through the same passes.
    pub rehearsal: Option<Arc<Function>>,
    /// Only in a kernel that is tuned, or being tuned.
    pub knobs: Option<Arc<Knobs>>,
    /// Those that run in its place for some sizes. They too go through the same passes.
    pub versions: Vec<Version>,
    values: PrimaryMap<Value, (Type, Definition)>,
    ops: PrimaryMap<Op, OpData>,
    regions: PrimaryMap<Region, RegionData>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The result of an op at this position.
    Result(Op, usize),
    /// The parameter of a region at this position.
    Parameter(Region, usize),
}

#[derive(Clone, Debug)]
pub struct OpData {
    pub kind: Kind,
    pub operands: Values,
    pub results: Values,
    pub regions: SmallVec<[Region; 2]>,
    pub span: Span,
    pub model: FpModel,
}

impl OpData {
    /// An op with no regions, whose results [`Function::append`] will make.
    pub fn new(kind: Kind, operands: &[Value], span: Span, model: FpModel) -> OpData {
        OpData {
            kind,
            operands: operands.into(),
            results: Values::new(),
            regions: SmallVec::new(),
            span,
            model,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub parameters: Vec<Value>,
    pub ops: Vec<Op>,
    /// What the region hands to the op that owns it.
    pub yields: Vec<Value>,
}

impl Function {
    /// A function whose body has its parameters and nothing else.
    pub fn new(signature: Signature, span: Span, dialect: Dialect) -> Function {
        let types: Vec<Type> = signature.parameters.iter().map(|parameter| parameter.ir_type()).collect();
        let mut regions = PrimaryMap::new();
        let body = regions.push(RegionData::default());
        let (values, ops) = (PrimaryMap::new(), PrimaryMap::new());
        let (layout, library, remarks, verdicts, notes, assignments) = Default::default();
        let mut function = Function {
            signature,
            span,
            dialect,
            body,
            layout,
            library,
            remarks,
            verdicts,
            notes,
            assignments,
            origins: BTreeMap::new(),
            mentions: BTreeMap::new(),
            watching: None,
            rehearsal: None,
            knobs: None,
            versions: Vec::new(),
            values,
            ops,
            regions,
        };
        for ty in types {
            function.add_parameter(body, ty);
        }
        function
    }

    pub fn add_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    pub fn add_parameter(&mut self, region: Region, ty: Type) -> Value {
        let position = self.regions[region].parameters.len();
        let value = self.values.push((ty, Definition::Parameter(region, position)));
        self.regions[region].parameters.push(value);
        value
    }

    /// Adds an op at the end of `region` exactly as given, with new results of these types.
    pub fn append(&mut self, region: Region, mut data: OpData, results: &[Type]) -> Op {
        let op = self.ops.next_key();
        let define = |(position, &ty)| self.values.push((ty, Definition::Result(op, position)));
        data.results = results.iter().enumerate().map(define).collect();
        self.regions[region].ops.push(op);
        self.ops.push(data)
    }

    /// A value for an instruction that is yet to be made, which will define it.
    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push((ty, Definition::Parameter(self.body, usize::MAX)))
    }

    /// Makes these values the parameters of a block, in place of those that it has.
    pub fn set_parameters(&mut self, region: Region, parameters: Vec<Value>) {
        for (position, &value) in parameters.iter().enumerate() {
            self.values[value].1 = Definition::Parameter(region, position);
        }
        self.regions[region].parameters = parameters;
    }

    pub(crate) fn add_op(&mut self, data: OpData) -> Op {
        self.ops.push(data)
    }

    pub(crate) fn set_results(&mut self, op: Op, results: Values) {
        for (position, &value) in results.iter().enumerate() {
            self.values[value].1 = Definition::Result(op, position);
        }
        self.ops[op].results = results;
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// How many ops have been made, counting those that no region holds any more.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Whether some value has a type that passes this test.
    pub fn has_type(&self, test: impl Fn(Type) -> bool) -> bool {
        self.values.values().any(|&(ty, _)| test(ty))
    }

    /// A copy in which values have other types, and ops are as they were: for a pass to [`rebuild`](crate::rebuild).
    pub fn retyped(&self, change: impl Fn(Type) -> Type) -> Function {
        let mut copy = self.clone();
        copy.values.values_mut().for_each(|(ty, _)| *ty = change(*ty));
        copy
    }

    pub fn definition(&self, value: Value) -> Definition {
        self.values[value].1
    }

    /// The op that computes `value`, unless it is a parameter.
    pub fn producer(&self, value: Value) -> Option<&OpData> {
        match self.definition(value) {
            Definition::Result(op, _) => Some(&self[op]),
            Definition::Parameter(..) => None,
        }
    }

    /// The operands of the op that computes `value`, if that op is of this kind.
    pub fn operands_of(&self, value: Value, kind: impl Into<Kind>) -> Option<&[Value]> {
        self.producer(value).filter(|op| op.kind == kind.into()).map(|op| &op.operands[..])
    }

    /// The arithmetic that computes `value`, and its operands.
    pub fn arith_of(&self, value: Value) -> Option<(Arith, &[Value])> {
        let data = self.producer(value)?;
        if let Kind::Arith(op) = data.kind { Some((op, &data.operands)) } else { None }
    }

    /// Whether a vector is plainly the same in all lanes.
    pub fn is_repeated(&self, value: Value) -> bool {
        self.uniform_constant(value).is_some() || self.operands_of(value, Vector::Splat).is_some()
    }

    /// The bits of each lane, if `value` is a constant.
    pub fn constant(&self, value: Value) -> Option<&[u64]> {
        if let Kind::Const(lanes) = &self.producer(value)?.kind { Some(lanes) } else { None }
    }

    /// A scalar constant, with its origin if it has one.
    pub fn traced(&self, value: Value) -> Option<Traced> {
        let &[bits] = self.constant(value)? else { return None };
        let origin = self.origins.get(&value).and_then(|traced| traced[0].origin.clone());
        Some(Traced { scalar: self.ty(value).scalar, bits, origin })
    }

    /// The bits of a constant whose lanes are all the same.
    pub fn uniform_constant(&self, value: Value) -> Option<u64> {
        let lanes = self.constant(value)?;
        lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0])
    }

    /// The number in every lane of a constant integer or `bool`, if it fits an `i64`.
    pub fn integer(&self, value: Value) -> Option<i64> {
        let scalar = self.ty(value).scalar;
        let bits = self.uniform_constant(value).filter(|_| !scalar.is_real())?;
        scalar.to_integer(bits).try_into().ok()
    }

    /// What an index is when the loops that it depends on start.
    pub fn constant_part(&self, index: Value) -> i64 {
        match self.operands_of(index, Arith::Add) {
            Some(terms) => terms.iter().map(|&term| self.constant_part(term)).fold(0, i64::wrapping_add),
            None => self.integer(index).unwrap_or(0),
        }
    }

    /// The ops of `region` and of the regions inside it, in program order, owners first.
    pub fn ops_within(&self, region: Region) -> Vec<Op> {
        self.ops_in(&[region]).collect()
    }

    /// The same for several regions, one op at a time. A search of each op's regions must stop early,
    /// or it takes time in the square of the depth.
    pub fn ops_in(&self, regions: &[Region]) -> impl Iterator<Item = Op> + use<'_> {
        let ops_of = |&region: &Region| self[region].ops.iter();
        let mut open: SmallVec<[_; 8]> = regions.iter().rev().map(ops_of).collect();
        std::iter::from_fn(move || {
            loop {
                if let Some(&op) = open.last_mut()?.next() {
                    open.extend(self[op].regions.iter().rev().map(ops_of));
                    return Some(op);
                }
                open.pop();
            }
        })
    }

    /// How often each value is an operand or is yielded.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.value_count());
        for op in self.ops_within(self.body) {
            let yields = self[op].regions.iter().flat_map(|&region| &self[region].yields);
            self[op].operands.iter().chain(yields).for_each(|&value| counts[value] += 1);
        }
        self[self.body].yields.iter().for_each(|&value| counts[value] += 1);
        counts
    }
}

impl Index<Op> for Function {
    type Output = OpData;

    fn index(&self, op: Op) -> &OpData {
        &self.ops[op]
    }
}

impl IndexMut<Op> for Function {
    fn index_mut(&mut self, op: Op) -> &mut OpData {
        &mut self.ops[op]
    }
}

impl Index<Region> for Function {
    type Output = RegionData;

    fn index(&self, region: Region) -> &RegionData {
        &self.regions[region]
    }
}

impl IndexMut<Region> for Function {
    fn index_mut(&mut self, region: Region) -> &mut RegionData {
        &mut self.regions[region]
    }
}
