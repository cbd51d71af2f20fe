//! Finds the row for an op. The first that matches wins, so each table lists its best rows first.
//!
//! Costs are round figures for Skylake and Zen, and serve to rank one choice against another.

use nc_dialects::machine::Register;
use nc_dialects::{Arith, Cost, Instructions, Kind, Type, Vector};

use super::emit::suffix;
use super::{
    Features, Selector, X86, conversions, floats, logic, lookups, masks, memory, products, scalars, shifts,
    shuffles, vectors,
};
use crate::isa::Unsupported;
use crate::select::{Node, Query};
use crate::shuffle::ops::is_shuffle;

pub(super) type Row<K = Arith, L = Lowering> = crate::select::Row<K, Features, L>;

#[derive(Clone, Copy)]
pub(super) enum Lowering {
    /// One SSE or AVX instruction: this stem and the type's suffix. With AVX-512 it takes a write mask.
    One(&'static str),
    Idiom(fn(&mut Selector, &Node) -> Register),
}

pub(super) static TABLES: &[&[Row]] = &[
    floats::ROWS,
    scalars::ROWS,
    vectors::ROWS,
    products::ROWS,
    logic::ROWS,
    shifts::ROWS,
    masks::ROWS,
    conversions::ROWS,
];

impl Instructions for X86 {
    fn cost(
        &self,
        kind: &Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Option<Cost> {
        let query = Query::within(self.vector_bytes(), kind, operands, constants, result)?;
        match kind {
            Kind::Const(_) => Some(Cost::default()),
            Kind::Vector(Vector::Lookup(entries)) => lookups::cost(*self, entries, &query),
            Kind::Vector(Vector::Pack) => products::cost_of_pack(*self, query.ty.scalar),
            _ if is_shuffle(&query) => shuffles::cost(*self, &query),
            Kind::Arith(op) => self.arith_row(*op, &query).map(|row| row.cost),
            _ => memory::row_for(*self, &query).map(|row| memory::cost(row, &query)),
        }
    }
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Result<Option<Register>, Unsupported> {
    if let Some(result) = lookups::select(selector, node).or_else(|| products::select(selector, node)) {
        return Ok(Some(result));
    }
    let mut query = selector.query(node);
    if is_shuffle(&query) {
        return shuffles::select(selector, node).map(Some).ok_or(Unsupported);
    }
    let &Kind::Arith(op) = node.kind else {
        return Ok((memory::row_for(selector.isa, &query).ok_or(Unsupported)?.lowering)(selector, node));
    };
    let mut row = selector.isa.arith_row(op, &query);
    if row.is_none()
        && matches!(op, Arith::Shl | Arith::Shr)
        && shifts::splatted_count(selector, node).is_some()
    {
        query.constants[1] = Some(1);
        row = selector.isa.arith_row(op, &query);
    }
    Ok(Some(match row.ok_or(Unsupported)?.lowering {
        Lowering::One(stem) => {
            let sources = selector.sources(node.operands);
            selector.simd([stem, suffix(node.ty)], node.ty, sources)
        }
        Lowering::Idiom(lower) => lower(selector, node),
    }))
}

impl X86 {
    pub(super) fn arith_row(self, op: Arith, query: &Query) -> Option<&'static Row> {
        TABLES.iter().copied().flatten().find(|row| self.has(row.needs) && row.matches(&op, query))
    }
}
