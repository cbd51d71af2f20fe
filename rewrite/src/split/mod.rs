//! Splits vectors of any length into *pieces*: vectors of a power of two lanes that fit one register.
//!
//! All pieces of a value have one type, so the last may end in padding, whose lanes hold anything.
//! Arithmetic, reads and carried values are *held*: split where they stand. Constants, data movement and
//! the logic of masks wait for a user, who says which type of piece it wants. Some pieces end up
//! unused, so dead code should be removed afterwards.

mod arith;
mod fields;
mod masks;
mod memory;
mod permute;
mod pieces;
mod route;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use nc_dialects::{
    Builder, Function, Kind, Memory, Op, OpData, Region, RegionRole, Target, Type, Value, Values, Vector,
};

use masks::MaskWidths;
use memory::Reads;
use permute::Siblings;
use pieces::Made;
pub(crate) use route::Router;

type Pieces = Rc<[Value]>;

struct Splitter<'a> {
    old: &'a Function,
    target: &'a Target,
    new: Builder,
    /// The old region whose ops are being split.
    region: Region,
    scalars: SecondaryMap<Value, Option<Value>>,
    held: SecondaryMap<Value, Option<Pieces>>,
    made: Made,
    mask_widths: MaskWidths,
    reads: Reads,
    siblings: Siblings<'a>,
    router: Router<'a>,
}

/// Makes every vector fit one register of `target`, and every permute draw on at most two vectors and a
/// constant zero. Masks become integer vectors unless the target has registers for them.
pub fn split(old: &Function, target: &Target) -> Function {
    let ops = old.ops_within(old.body);
    let mut splitter = Splitter {
        old,
        target,
        new: Builder::succeeding(old),
        region: old.body,
        scalars: SecondaryMap::new(),
        held: SecondaryMap::new(),
        made: Made::default(),
        mask_widths: MaskWidths::new(old, &ops),
        reads: Reads::default(),
        siblings: Siblings::new(old, &ops),
        router: Router::new(target),
    };
    let arguments = splitter.new.arguments();
    splitter.define(&old[old.body].parameters, &arguments);
    old[old.body].ops.iter().for_each(|&op| splitter.op(op));
    let status = splitter.scalar(old[old.body].yields[0]);
    splitter.new.finish(status)
}

impl Splitter<'_> {
    fn op(&mut self, op: Op) {
        let old = self.old;
        let data = &old[op];
        (self.new.span, self.new.model) = (data.span, data.model);
        if !data.regions.is_empty() {
            return self.control(data);
        }
        let has_vectors = data.operands.iter().chain(&data.results).any(|&value| old.ty(value).is_vector());
        match &data.kind {
            _ if !has_vectors => self.copy(data),
            Kind::Vector(Vector::Permute(_)) if self.try_reading_fields(data).is_some() => {}
            Kind::Const(_)
            | Kind::Vector(Vector::Permute(_) | Vector::Splat | Vector::Build | Vector::FirstLanes) => {
                self.postpone(data)
            }
            Kind::Vector(Vector::Extract(lane)) => {
                self.scalars[data.results[0]] = Some(self.extract(data.operands[0], *lane));
            }
            Kind::Vector(Vector::Lookup(_) | Vector::Pack) => self.register_by_register(data),
            Kind::Vector(Vector::Pick | Vector::Compress | Vector::Count) => self.in_one_register(data),
            Kind::Vector(Vector::Any) => self.scalars[data.results[0]] = Some(self.any(data.operands[0])),
            Kind::Arith(op) => self.arith(*op, data),
            Kind::Memory(Memory::Read(access)) => self.read(*access, data),
            Kind::Memory(Memory::Write(access)) => self.write(*access, &data.operands),
            Kind::Memory(Memory::ReadField(access, field)) => self.read_field(*access, *field, data),
            Kind::Memory(Memory::WriteFields(access)) => self.write_fields(*access, &data.operands),
            Kind::Memory(Memory::Gather(_)) => self.gather(data),
            Kind::Memory(Memory::Scatter(_)) => self.scatter(data),
            Kind::Memory(_) | Kind::Control(_) | Kind::Machine(_) => {
                unreachable!("{:?} takes no vectors", data.kind)
            }
        }
        self.reads.note_effect(old, op);
    }

    fn copy(&mut self, data: &OpData) {
        let operands: Values = data.operands.iter().map(|&value| self.scalar(value)).collect();
        match data.results.first() {
            Some(&result) => {
                self.scalars[result] = Some(self.new.value(data.kind.clone(), &operands, self.old.ty(result)))
            }
            None => self.new.statement(data.kind.clone(), &operands),
        }
    }

    /// An op with regions carries each piece of a vector as a value of its own.
    fn control(&mut self, data: &OpData) {
        let old = self.old;
        let carried: Vec<Type> = vectors(old, &data.results).map(|value| self.usual_type(value)).collect();
        let operands = self.flatten(&data.operands, &carried);
        let role = if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
        let outer = self.region;
        let mut regions = Vec::new();
        for &region in &data.regions {
            let scope = self.made.open_scope();
            let parameters = self.new.open(role, &self.flat_types(&old[region].parameters));
            self.define(&old[region].parameters, &parameters);
            self.region = region;
            old[region].ops.iter().for_each(|&op| self.op(op));
            let yields = self.flatten(&old[region].yields, &carried);
            regions.push(self.new.close(&yields));
            self.made.close_scope(scope);
        }
        (self.region, self.new.span, self.new.model) = (outer, data.span, data.model);
        let types = self.flat_types(&data.results);
        let results = self.new.push_with_regions(data.kind.clone(), &operands, &regions, &types);
        self.define(&data.results, &results);
    }

    /// The new values for a list of old ones, whose vectors take these types of piece in turn.
    fn flatten(&mut self, values: &[Value], piece_types: &[Type]) -> Vec<Value> {
        let (mut flat, mut vectors_seen) = (Vec::new(), 0);
        for &value in values {
            if self.old.ty(value).is_vector() {
                flat.extend_from_slice(&self.pieces(value, piece_types[vectors_seen]));
                vectors_seen += 1;
            } else {
                flat.push(self.scalar(value));
            }
        }
        flat
    }

    fn flat_types(&self, values: &[Value]) -> Vec<Type> {
        let types_of = |&value: &Value| {
            let piece = self.usual_type(value);
            std::iter::repeat_n(piece, self.piece_count(value, piece))
        };
        values.iter().flat_map(types_of).collect()
    }

    /// Shares out new values, of the [`Self::flat_types`], among the old ones.
    fn define(&mut self, old: &[Value], mut new: &[Value]) {
        for &value in old {
            let own;
            (own, new) = new.split_at(self.piece_count(value, self.usual_type(value)));
            if self.old.ty(value).is_vector() {
                self.held[value] = Some(own.into());
            } else {
                self.scalars[value] = Some(own[0]);
            }
        }
    }

    fn scalar(&self, old: Value) -> Value {
        self.scalars[old].expect("a value is defined before it is used")
    }
}

/// The vectors among `values`. In each list of an op with regions, these are just the carried ones.
fn vectors<'a>(function: &'a Function, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    values.iter().copied().filter(|&value| function.ty(value).is_vector())
}
