//! The types of each op's operands, results and regions.
//!
//! Each rule takes what the op is free to choose from the op itself, and says what all the types must
//! then be. Comparing the two is written once.

use super::same_types;
use crate::{
    ANY_LANE, Arith, ArithShape, Control, Dialect, Field, Function, Kind, Memory, OpData, Scalar, Type,
    Vector,
};

pub(super) fn check(function: &Function, data: &OpData) -> Result<(), String> {
    let name = data.kind.name();
    let found = Found {
        function,
        data,
        operands: function.types(&data.operands),
        results: function.types(&data.results),
    };
    let wanted = match &data.kind {
        Kind::Const(lanes) => found.constant(lanes),
        Kind::Arith(op) => found.arith(*op),
        Kind::Control(op) => found.control(*op),
        Kind::Memory(op) => found.memory(op),
        Kind::Vector(op) => found.vector(op),
        Kind::Machine(_) => Err("must be in a block of a machine function".into()),
    };
    let wanted = wanted.map_err(|flaw| format!("`{name}` {flaw}"))?;
    same_types(format_args!("the operands of `{name}`"), &found.operands, &wanted.operands)?;
    same_types(format_args!("the results of `{name}`"), &found.results, &wanted.results)?;
    if data.regions.len() != wanted.regions.len() {
        return Err(format!(
            "`{name}` must have {} regions, not {}",
            wanted.regions.len(),
            data.regions.len()
        ));
    }
    for (&region, [parameters, yields]) in data.regions.iter().zip(&wanted.regions) {
        let region = &function[region];
        same_types(
            format_args!("the parameters of `{name}`"),
            &function.types(&region.parameters),
            parameters,
        )?;
        same_types(format_args!("what `{name}` yields"), &function.types(&region.yields), yields)?;
    }
    Ok(())
}

struct Found<'f> {
    function: &'f Function,
    data: &'f OpData,
    operands: Vec<Type>,
    results: Vec<Type>,
}

struct Wanted {
    operands: Vec<Type>,
    results: Vec<Type>,
    /// The parameters of each, and what it yields.
    regions: Vec<[Vec<Type>; 2]>,
}

type Rule = Result<Wanted, String>;

fn plain(operands: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Rule {
    Ok(Wanted { operands: operands.into(), results: results.into(), regions: Vec::new() })
}

fn demand(holds: bool, flaw: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(flaw.into()) }
}

/// `found`, if it can be the mask for lanes of `data`, and otherwise a type that can.
fn mask_for(data: Type, found: Type) -> Type {
    let as_integers = data.is_vector() && data.scalar != Scalar::Bool && found.scalar != Scalar::Bool;
    data.of(if as_integers { data.scalar.signed() } else { Scalar::Bool })
}

impl Found<'_> {
    fn operand(&self, position: usize) -> Result<Type, String> {
        self.operands.get(position).copied().ok_or_else(|| "has too few operands".into())
    }

    fn result(&self) -> Result<Type, String> {
        self.results.first().copied().ok_or_else(|| "must have a result".into())
    }

    fn constant(&self, lanes: &[u64]) -> Rule {
        let scalar = self.result()?.scalar;
        demand(lanes.iter().all(|&lane| lane <= scalar.all_ones()), "has bits beyond the width of its type")?;
        plain([], [scalar.by(lanes.len() as u32)])
    }

    fn arith(&self, op: Arith) -> Rule {
        let (from, to) = (self.operand(op.arity() - 1)?, self.result()?);
        if !op.accepts(from.scalar) {
            return Err(format!("is not defined on `{from}`"));
        }
        if from.scalar.is_fixed() || to.scalar.is_fixed() {
            demand(!from.is_vector() && !to.is_vector(), "has no fixed-point vectors")?;
            demand(op.accepts_fixed(), "is not defined on fixed-point numbers")?;
            let is_all_fixed =
                self.operands.iter().chain([&to]).all(|ty| ty.scalar.is_fixed() && !ty.is_vector());
            if op.mixes_formats() && is_all_fixed {
                return plain(&self.operands[..op.arity()], [to]);
            }
        }
        match op.shape() {
            ArithShape::Same(count) => plain(vec![from; count], [from]),
            ArithShape::Compare => plain([from, from], [mask_for(from, to)]),
            ArithShape::Select => plain([mask_for(from, self.operands[0]), from, from], [from]),
            ArithShape::Convert => {
                let from_bool = from.scalar == Scalar::Bool;
                let possible = match op {
                    Arith::Bitcast => !from_bool && from.bytes() == to.bytes(),
                    _ => from.lanes == to.lanes && !(from_bool && to.scalar.is_real()),
                };
                let fits = op.fixed_types().is_none_or(|(_, only)| only == to.scalar)
                    && (op != Arith::Chop || to.scalar == Scalar::I32);
                if !possible || !fits || to.scalar == Scalar::Bool {
                    return Err(format!("cannot turn `{from}` into `{to}`"));
                }
                plain([from], [to])
            }
        }
    }

    fn control(&self, op: Control) -> Rule {
        let results = self.results.clone();
        let after = |first: &[Type]| [first, &self.results].concat();
        let (operands, regions) = match op {
            Control::For(kind) => {
                self.operand(2)?;
                let step = self.function.integer(self.data.operands[2]);
                let may_vary = self.function.dialect == Dialect::Numeric;
                demand(may_vary || step.is_some_and(|step| step > 0), "must have a constant, positive step")?;
                let yields = results.iter().copied().chain(kind.exits_early.then_some(Type::BOOL)).collect();
                (after(&[Type::I64; 3]), vec![[after(&[Type::I64]), yields]])
            }
            Control::Parallel(_) => {
                let mut inside = self.function.ops_in(&self.data.regions);
                demand(inside.all(|op| self.function[op].kind.threads().is_none()), "cannot hold threads")?;
                let regions = vec![[vec![Type::I64; 2], Vec::new()]];
                return Ok(Wanted { operands: vec![Type::I64; 3], results: Vec::new(), regions });
            }
            Control::While => {
                (after(&[]), vec![[after(&[]), after(&[Type::BOOL])], [after(&[]), after(&[])]])
            }
            Control::If => (vec![Type::BOOL], vec![[Vec::new(), after(&[])]; 2]),
            Control::Reduce(combine) => {
                demand(matches!(combine, Arith::Add | Arith::Mul), "must add or multiply")?;
                demand(results.iter().all(|ty| ty.scalar.is_float()), "is only for floats")?;
                let counts = vec![Type::I64; self.operands.len()];
                (counts.clone(), vec![[counts, after(&[])]])
            }
            Control::Check(_) | Control::Declare(_) => return plain([Type::BOOL], []),
            Control::Shield(_) => return plain([], [Type::I64]),
            Control::Unshield => return plain([Type::I64], []),
            Control::Raised => return plain([], [Type::I64]),
            Control::Watch(_) => {
                let site = self.function.watch(self.data).ok_or("does not match any site")?.site;
                let counters = site.counters.iter().map(|_| Scalar::I64);
                let scalars = [Scalar::Bool, site.result, Scalar::F64]
                    .into_iter()
                    .chain(counters)
                    .chain(site.operands.iter().copied());
                return plain(scalars.map(|scalar| self.operands[0].of(scalar)).collect::<Vec<_>>(), []);
            }
            Control::Attempt => {
                let regions = vec![[Vec::new(), vec![Type::I32]]];
                return Ok(Wanted { operands: Vec::new(), results: vec![Type::I32], regions });
            }
        };
        Ok(Wanted { operands, results, regions })
    }

    fn memory(&self, op: &Memory) -> Rule {
        match op {
            Memory::View(view) => {
                demand(view.element != Scalar::Bool, "cannot hold `bool`")?;
                plain(vec![Type::I64; self.operands.len() | 1], [Type::I64])
            }
            Memory::Load => self.by_index(0).and_then(|(element, place)| plain(place, [element])),
            Memory::Store => {
                self.by_index(1).and_then(|(element, place)| plain([vec![element], place].concat(), []))
            }
            Memory::Read(_) | Memory::Gather(_) => {
                let value = self.result()?;
                plain(self.by_address(value, 0, matches!(op, Memory::Gather(_)))?, [value])
            }
            Memory::Write(_) | Memory::Scatter(_) => {
                let value = self.operand(0)?;
                plain(
                    [vec![value], self.by_address(value, 1, matches!(op, Memory::Scatter(_)))?].concat(),
                    [],
                )
            }
            Memory::ReadField(_, field) => {
                demand(field.index < field.count, "names a field that its records lack")?;
                plain([Type::I64], [field_type(self.result()?, field.count)?])
            }
            Memory::WriteFields(_) => {
                let count = self.operands.len().saturating_sub(1);
                plain(
                    [vec![field_type(self.operand(0)?, count as u32)?; count], vec![Type::I64]].concat(),
                    [],
                )
            }
            Memory::Table(_) | Memory::Stack(_) | Memory::Support(_) => plain([], [Type::I64]),
            Memory::Alloc | Memory::Call("malloc") => plain([Type::I64], [Type::I64]),
            Memory::Call("free") | Memory::Prefetch => plain([Type::I64], []),
            Memory::Worker(_) => Err("is only for the back end".into()),
            Memory::Invoke => plain(vec![Type::I64; self.operands.len().max(1)], [Type::I32]),
            Memory::Call(_) => {
                plain(vec![Type::I64; self.operands.len()], vec![Type::I64; self.results.len().min(1)])
            }
        }
    }

    /// The element of the view at `position`, and the types of the view and its indices.
    fn by_index(&self, position: usize) -> Result<(Type, Vec<Type>), String> {
        self.operand(position)?;
        let view = self.data.operands[position];
        let is_view =
            self.function.producer(view).is_some_and(|op| matches!(op.kind, Kind::Memory(Memory::View(_))));
        demand(is_view, "must be given the result of a `view`")?;
        let parts = self.function.view(view);
        Ok((parts.element.into(), vec![Type::I64; 1 + parts.extents.len()]))
    }

    /// The types of the address at `position` and of the indices and mask after it.
    fn by_address(&self, value: Type, position: usize, indexed: bool) -> Result<Vec<Type>, String> {
        demand(value.scalar != Scalar::Bool, "cannot move `bool` to or from memory")?;
        let mut types = vec![Type::I64];
        if indexed {
            demand(value.is_vector(), "is only for vectors")?;
            let narrow = self.operand(position + 1)?.scalar == Scalar::I32;
            types.push(value.of(if narrow { Scalar::I32 } else { Scalar::I64 }));
        }
        types.extend(self.operands.get(position + types.len()).map(|&mask| mask_for(value, mask)));
        Ok(types)
    }

    fn vector(&self, op: &Vector) -> Rule {
        let (first, result) = (self.operand(0)?, self.result()?);
        let element = Type::from(first.scalar);
        if matches!(op, Vector::Permute(_) | Vector::Lookup(_) | Vector::Splat | Vector::Build) {
            demand(result.is_vector(), "must give a vector")?;
        }
        if matches!(op, Vector::Permute(_) | Vector::Extract(_)) {
            demand(self.operands.iter().all(|ty| ty.is_vector()), "takes only vectors")?;
        }
        if matches!(op, Vector::Pick | Vector::Compress | Vector::Count) {
            demand(
                first.is_vector() && first.lanes.is_power_of_two(),
                "is for vectors of a power of two lanes",
            )?;
            demand(
                result.scalar != Scalar::Bool && !result.scalar.is_half(),
                "cannot give `bool` or 16-bit floats",
            )?;
        }
        let lanes: u64 = self.operands.iter().map(|ty| u64::from(ty.lanes)).sum();
        let exists = |lane: u32| demand(u64::from(lane) < lanes, "names a lane that its operands lack");
        match op {
            Vector::Permute(indices) => {
                indices.iter().filter(|&&lane| lane != ANY_LANE).try_for_each(|&lane| exists(lane))?;
                let operands: Vec<Type> = self.operands.iter().map(|ty| ty.of(first.scalar)).collect();
                plain(operands, [first.scalar.by(indices.len() as u32)])
            }
            Vector::Lookup(entries) => {
                demand(result.scalar != Scalar::Bool, "cannot give `bool`")?;
                demand(entries.len() > 1 && entries.len().is_power_of_two(), "needs a power of two entries")?;
                let mut numbers = entries.iter().copied().chain([entries.len() as u64 - 1]);
                demand(
                    numbers.all(|bits| bits <= result.scalar.all_ones()),
                    "has a table too large for its lanes",
                )?;
                plain([result.of(result.scalar.unsigned())], [result])
            }
            Vector::Pick => {
                let tables = vec![result; self.operands.len().clamp(2, 3) - 1];
                plain([vec![result.of(result.scalar.unsigned())], tables].concat(), [result])
            }
            Vector::Compress => plain([result, result.of(Scalar::Bool)], [result]),
            Vector::Count => plain([first.of(Scalar::Bool)], [Type::I64]),
            Vector::Pack => {
                demand(
                    result.scalar.is_integer() && result.scalar.bits() <= 16,
                    "must give integers of 8 or 16 bits",
                )?;
                demand(
                    result.bytes().is_multiple_of(Vector::PACKED_BLOCK),
                    "is for whole blocks of 16 bytes",
                )?;
                plain([Scalar::integer(2 * result.scalar.bits(), true).by(result.lanes / 2); 2], [result])
            }
            Vector::Splat => plain([element], [result.of(first.scalar)]),
            Vector::Build => plain(vec![element; result.lanes as usize], [result.of(first.scalar)]),
            Vector::Extract(lane) => exists(*lane).and_then(|()| plain([first], [element])),
            Vector::FirstLanes => plain([Type::I64], [mask_for(result, result)]),
            Vector::Any => plain([mask_for(first, first)], [Type::BOOL]),
        }
    }
}

/// `ty`, if it can hold one of `count` fields of some records.
fn field_type(ty: Type, count: u32) -> Result<Type, String> {
    demand(Field::COUNTS.contains(&count), "is for records of two to four fields")?;
    demand(ty.scalar != Scalar::Bool, "cannot move `bool` to or from memory")?;
    demand(ty.is_vector() && ty.lanes.is_power_of_two(), "is for vectors of a power of two lanes")?;
    Ok(ty)
}
