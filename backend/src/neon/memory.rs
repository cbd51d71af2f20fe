//! Reads and writes, and the ops on the masks of loops. There is no masked access, gather or scatter.

use nc_dialects::Type;
use nc_dialects::machine::{Class, Register, Touch};

use super::conditions::{self, Condition, on_flags};
use super::emit::whole_register;
use super::table::{self, row};
use super::{Selector, moves};
use crate::select::Action::{self, Any, FirstLanes, Read, Write};
use crate::select::{Node, Query, Scalars as S, Shape, operands};

type Row = table::Row<Action, fn(&mut Selector, &Node) -> Option<Register>>;

#[rustfmt::skip]
static ROWS: &[Row] = &[
    row(&[Read],       Shape::Both,   S::NUMBERS,            (0.33, 6.0), read),
    row(&[Write],      Shape::Both,   S::NUMBERS,            (0.5, 2.0),  write),
    row(&[FirstLanes], Shape::Vector, S::SIGNED.or(S::BOOL), (1.5, 8.0),  first_lanes),
    row(&[Any],        Shape::Scalar, S::BOOL,               (1.0, 5.0),  any),
];

pub(super) fn row_for(query: &Query) -> Option<&'static Row> {
    let action = query.action()?;
    ROWS.iter().find(|row| row.matches(&action, query))
}

fn read(selector: &mut Selector, node: &Node) -> Option<Register> {
    let address = selector.place(node, node.operands[0], Touch::Read);
    Some(selector.fetch(node.ty, address))
}

fn write(selector: &mut Selector, node: &Node) -> Option<Register> {
    let address = selector.place(node, node.operands[1], Touch::Write);
    let is_zero =
        selector.source.uniform_constant(node.operands[0]) == Some(0) && Class::of(node.ty) == Class::General;
    let value = if is_zero { 0.into() } else { selector.register(node.operands[0]).into() };
    selector.emit(moves::transfer(address.into(), value));
    None
}

/// Compares the count with the number of each lane.
fn first_lanes(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (ty, mut count) = (whole_register(node.ty), selector.register(node.operands[0]));
    if ty.scalar.bytes() < 8 {
        let lanes = selector.uniform(Type::I64, ty.lanes.into());
        for (bound, limit, within) in
            [(ty.lanes, lanes.into(), Condition::Less), (0, 0.into(), Condition::Greater)]
        {
            selector.statement("cmp", operands![count, i64::from(bound)]);
            count = on_flags(selector, within.after("csel"), Type::I64, &[count.into(), limit]);
        }
        count = count.view(4);
    }
    let numbers = selector.lanes(ty, &Vec::from_iter(0..u64::from(ty.lanes)));
    let counts = selector.lanewise("dup", ty, operands![count]);
    Some(selector.lanewise("cmgt", ty, operands![counts, numbers]))
}

fn any(selector: &mut Selector, node: &Node) -> Option<Register> {
    Some(conditions::materialise(selector, node))
}
