//! Finds the row for an op. The first that matches wins, so each table lists its best rows first.
//!
//! Costs are round figures for Neoverse V2, which has four vector pipelines and three that load.

use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Arith, Cost, Instructions, Kind, Type, Vector};

use super::emit::by_sign;
use super::{
    Neon, Selector, conversions, floats, idioms, lookups, masks, memory, records, scalars, shuffles, vectors,
};
use crate::isa::Unsupported;
use crate::select::{Node, Query, Scalars, Shape};
use crate::shuffle::ops::is_shuffle;

pub(super) type Row<K = Arith, L = Lowering> = crate::select::Row<K, (), L>;

#[derive(Clone, Copy)]
pub(super) enum Lowering {
    /// One instruction of this name, on scalars or on lanes.
    One(&'static str),
    /// The same, with a name for signed types and one for unsigned types.
    BySign(&'static str, &'static str),
    Idiom(fn(&mut Selector, &Node) -> Register),
}

pub(super) const fn row<K, L>(
    ops: &'static [K],
    shape: Shape,
    scalars: Scalars,
    cost: (f32, f32),
    lowering: L,
) -> Row<K, L> {
    crate::select::row(ops, shape, scalars, (), cost, lowering)
}

static TABLES: &[&[Row]] = &[floats::ROWS, scalars::ROWS, vectors::ROWS, masks::ROWS, conversions::ROWS];

impl Instructions for Neon {
    fn cost(
        &self,
        kind: &Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Option<Cost> {
        let query = Query::within(16, kind, operands, constants, result)?;
        match kind {
            Kind::Const(_) => Some(Cost::default()),
            Kind::Vector(Vector::Lookup(entries)) => lookups::cost(entries, query.ty),
            _ if is_shuffle(&query) => shuffles::cost(&query),
            Kind::Arith(op) => arith_row(*op, &query).map(|row| row.cost),
            _ => records::cost(&query).or_else(|| memory::row_for(&query).map(|row| row.cost)),
        }
    }
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Result<Option<Register>, Unsupported> {
    if let Some(result) = idioms::select(selector, node).or_else(|| lookups::select(selector, node)) {
        return Ok(Some(result));
    }
    let query = selector.query(node);
    if records::cost(&query).is_some() {
        return Ok(records::select(selector, node));
    }
    if is_shuffle(&query) {
        return shuffles::select(selector, node).map(Some).ok_or(Unsupported);
    }
    let &Kind::Arith(op) = node.kind else {
        return Ok((memory::row_for(&query).ok_or(Unsupported)?.lowering)(selector, node));
    };
    Ok(Some(match arith_row(op, &query).ok_or(Unsupported)?.lowering {
        Lowering::One(name) => one(selector, name, node),
        Lowering::BySign(signed, unsigned) => one(selector, by_sign(node.ty.scalar, signed, unsigned), node),
        Lowering::Idiom(lower) => lower(selector, node),
    }))
}

fn arith_row(op: Arith, query: &Query) -> Option<&'static Row> {
    TABLES.iter().copied().flatten().find(|row| row.matches(&op, query))
}

/// The instruction of this name, on a node's operands as they are.
pub(super) fn one(selector: &mut Selector, name: &str, node: &Node) -> Register {
    let sources: Vec<Operand> = node.operands.iter().map(|&value| selector.scalar(value).into()).collect();
    selector.lanewise(name, node.ty, sources)
}

/// For an op that changes no bit of its operand.
pub(super) fn unchanged(selector: &mut Selector, node: &Node) -> Register {
    selector.register(node.operands[0])
}
