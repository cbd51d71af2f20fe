//! Finds the reductions that have a like term for every field of some records.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{
    Arith, Definition, Effect, FpModel, Function, Kind, Op, OpData, Scalar, Type, Value, Vector,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Beside a term of more ops than this, the shuffles hardly count.
const MOST_OPS: u32 = 48;

/// Parting fewer fields than this, over all the arrays, takes no more shuffles than folding does.
const LEAST_FIELDS: usize = 4;

pub struct Fold {
    pub join: Arith,
    /// Like terms, one for each field in order.
    pub sets: Vec<Vec<Value>>,
    /// The other terms.
    pub rest: Vec<Value>,
}

/// How a vector is computed, but for its field and the scalars that it repeats.
#[derive(PartialEq, Eq, Hash)]
enum Form {
    Field { records: Value, fields: u32 },
    Repeated(Type),
    Arith(Arith, FpModel, Type, SmallVec<[usize; 3]>),
}

#[derive(Clone, Copy, PartialEq)]
struct Field {
    position: u32,
    count: u32,
}

#[derive(Clone, Copy)]
struct Shape {
    /// Like vectors have the same.
    form: usize,
    /// The one field that it reads.
    field: Option<Field>,
    ops: u32,
}

struct Finder<'f> {
    function: &'f Function,
    nesting: Nesting<'f>,
    uses: SecondaryMap<Value, u32>,
    shapes: SecondaryMap<Value, Option<Shape>>,
}

/// By the last op of each reduction.
pub fn folds(function: &Function) -> FxHashMap<Op, Fold> {
    let ops = function.ops_within(function.body);
    if !ops.iter().any(|&op| field(function, &function[op]).is_some()) {
        return FxHashMap::default();
    }
    let (nesting, uses) = (Nesting::new(function), function.use_counts());
    let finder = Finder { function, nesting, uses, shapes: shapes(function, &ops) };
    let (mut folds, mut partials) = (FxHashMap::default(), FxHashSet::default());
    for &root in ops.iter().rev() {
        if let Some(join) = join_of(function, &function[root]).filter(|_| !partials.contains(&root)) {
            let terms = finder.terms(root, &mut partials);
            folds.extend(finder.fold(root, join, terms).map(|fold| (root, fold)));
        }
    }
    folds
}

/// The op, if it joins vectors and may do so in any order.
fn join_of(function: &Function, data: &OpData) -> Option<Arith> {
    let Kind::Arith(op) = data.kind else { return None };
    let ty = function.ty(data.results[0]);
    let is_free = matches!(op, Arith::Min | Arith::Max | Arith::And | Arith::Or | Arith::Xor)
        || op == Arith::Add && (ty.scalar.is_integer() || data.model.may_reorder());
    (is_free && ty.is_vector() && ty.scalar != Scalar::Bool && !function.is_strict(data)).then_some(op)
}

/// Which field a permute takes from whole records.
fn field(function: &Function, data: &OpData) -> Option<Field> {
    let (Kind::Vector(Vector::Permute(indices)), &[records]) = (&data.kind, &data.operands[..]) else {
        return None;
    };
    let (lanes, first) = (function.ty(records).lanes, indices[0]);
    let fields = lanes / indices.len() as u32;
    let is_field = fields > 1
        && fields.is_power_of_two()
        && lanes == fields * indices.len() as u32
        && first < fields
        && indices.iter().copied().eq((first..lanes).step_by(fields as usize));
    is_field.then_some(Field { position: first, count: fields })
}

fn shapes(function: &Function, ops: &[Op]) -> SecondaryMap<Value, Option<Shape>> {
    let (mut shapes, mut forms) = (SecondaryMap::new(), FxHashMap::default());
    for data in ops.iter().map(|&op| &function[op]) {
        if let Some((form, field, ops)) = describe(function, data, &shapes) {
            let next = forms.len();
            shapes[data.results[0]] = Some(Shape { form: *forms.entry(form).or_insert(next), field, ops });
        }
    }
    shapes
}

fn describe(
    function: &Function,
    data: &OpData,
    shapes: &SecondaryMap<Value, Option<Shape>>,
) -> Option<(Form, Option<Field>, u32)> {
    let result = *data.results.first().filter(|&&result| function.ty(result).is_vector())?;
    let ty = function.ty(result);
    if function.is_repeated(result) {
        return Some((Form::Repeated(ty), None, 0));
    } else if let Some(field) = field(function, data) {
        return Some((Form::Field { records: data.operands[0], fields: field.count }, Some(field), 0));
    }
    let Kind::Arith(op) = data.kind else { return None };
    let operands: SmallVec<[Shape; 3]> =
        data.operands.iter().map(|&value| shapes[value]).collect::<Option<_>>()?;
    let mut fields = operands.iter().filter_map(|shape| shape.field);
    let (field, ops) = (fields.next(), 1 + operands.iter().map(|shape| shape.ops).sum::<u32>());
    let is_plain = fields.all(|other| Some(other) == field)
        && ops <= MOST_OPS
        && function.ty(data.operands[0]).lanes == ty.lanes
        && function.effect_of(data) == Effect::None;
    is_plain.then(|| {
        (Form::Arith(op, data.model, ty, operands.iter().map(|shape| shape.form).collect()), field, ops)
    })
}

impl Finder<'_> {
    /// From left to right. The ops that join them are added to `partials`.
    fn terms(&self, root: Op, partials: &mut FxHashSet<Op>) -> Vec<Value> {
        let (function, mut terms) = (self.function, Vec::new());
        let mut pending: Vec<Value> = function[root].operands.iter().rev().copied().collect();
        while let Some(value) = pending.pop() {
            if let Definition::Result(op, _) = function.definition(value)
                && (&function[op].kind, function[op].model) == (&function[root].kind, function[root].model)
                && self.uses[value] == 1
                && self.nesting.region(op) == self.nesting.region(root)
            {
                partials.insert(op);
                pending.extend(function[op].operands.iter().rev());
            } else {
                terms.push(value);
            }
        }
        terms
    }

    fn fold(&self, root: Op, join: Arith, terms: Vec<Value>) -> Option<Fold> {
        let (mut sets, mut rest) = (Vec::new(), Vec::new());
        let mut waiting: FxHashMap<usize, Vec<Option<Value>>> = FxHashMap::default();
        for term in terms {
            let Some(Shape { form, field: Some(field), .. }) = self.shapes[term] else {
                rest.push(term);
                continue;
            };
            let slots = waiting.entry(form).or_insert_with(|| vec![None; field.count as usize]);
            rest.extend(slots[field.position as usize].replace(term));
            if slots.iter().all(Option::is_some) {
                sets.push(slots.iter_mut().filter_map(Option::take).collect());
            }
        }
        rest.extend(waiting.into_values().flatten().flatten());
        self.pays(root, &sets).then_some(Fold { join, sets, rest })
    }

    /// Whether enough fields are no longer parted, and no scalars have to be interleaved in each iteration.
    fn pays(&self, root: Op, sets: &[Vec<Value>]) -> bool {
        let function = self.function;
        let (mut pending, mut uses) = (sets.concat(), FxHashMap::<Value, u32>::default());
        let mut fields = 0;
        while let Some(value) = pending.pop() {
            let count = uses.entry(value).or_default();
            *count += 1;
            match function.arith_of(value).filter(|_| *count == 1) {
                Some((_, operands)) => pending.extend(operands),
                None => fields += usize::from(*count == 1 && !function.is_repeated(value)),
            }
        }
        let innermost = self.nesting.innermost_loop(root);
        let is_spared =
            |(&value, &count): (&Value, &u32)| match self.shapes[value].and_then(|shape| shape.field) {
                Some(_) => count == self.uses[value],
                None => innermost.is_none_or(|innermost| !self.nesting.defines(innermost, value)),
            };
        fields >= LEAST_FIELDS && uses.iter().all(is_spared)
    }
}
