//! From regions to blocks. Loops test at the bottom, and failed checks share one cold exit per status.

use std::collections::BTreeMap;

use nc_dialects::machine::{Block, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Arith, Control, Diagnostic, For, OpData, Region, Status, Type, Value};

use super::Selector;
use crate::isa::{Isa, ModeChange};

/// How many levels of `and`, `or` and `not` turn into branches. It bounds the recursion.
const DEEPEST_CONDITION: u32 = 64;

pub(super) type Failures = BTreeMap<Status, Region>;

/// A block, and the arguments for it.
#[derive(Clone, Copy)]
struct Edge<'a>(Region, &'a [Register]);

#[derive(Clone, Copy)]
struct Splitting {
    levels: u32,
    /// The condition is all but sure to hold.
    is_check: bool,
    is_cold: bool,
}

impl From<Edge<'_>> for Operand {
    fn from(Edge(block, arguments): Edge) -> Operand {
        Operand::Block(block, arguments.to_vec())
    }
}

impl<I: Isa> Selector<'_, I> {
    pub(super) fn body(&mut self) -> Result<(), Diagnostic> {
        let &nc_dialects::Signature { ftz, unflushed, nearest, .. } = &self.source.signature;
        let flush = (ftz || unflushed).then_some(ftz);
        let saved = (flush.is_some() || nearest)
            .then(|| self.apart(|selector| I::change_modes(selector, ModeChange::Call { flush, nearest })));
        self.attempt(self.source.body, |selector, status| {
            if let Some(saved) = saved {
                selector.apart(|selector| I::restore_modes(selector, saved, true));
            }
            let status = Operand::Use(status.fixed(I::CONVENTION.result));
            selector.emit(Instruction::new(Mnemonic::RETURN, []).with_implicit([status]));
        })
    }

    /// Selects an op of structured control flow, and gives its results.
    pub(super) fn control(&mut self, control: Control, data: &OpData) -> Result<Vec<Register>, Diagnostic> {
        let (after, results) = self.new_block(&data.results);
        match control {
            Control::Shield(shield) => {
                let saved = self.apart(|selector| I::change_modes(selector, ModeChange::Shield(shield)));
                self.jump(Edge(after, &[saved]));
            }
            Control::Unshield => {
                let saved = self.register(data.operands[0]);
                self.apart(|selector| I::restore_modes(selector, saved, false));
                self.jump(Edge(after, &[]));
            }
            Control::Raised => {
                let raised = self.apart(I::raised);
                self.jump(Edge(after, &[raised]));
            }
            Control::For(attributes) => self.for_loop(attributes, data, after)?,
            Control::While => self.while_loop(data, after)?,
            Control::If => self.if_else(data, after)?,
            Control::Check(status) => {
                let failures = self.failures.last_mut().expect("the kernel is an attempt");
                let failure = *failures.entry(status).or_insert_with(|| self.code.add_region());
                let splitting = Splitting { levels: DEEPEST_CONDITION, is_check: true, is_cold: false };
                self.split(splitting, data.operands[0], Edge(after, &[]), Edge(failure, &[]));
            }
            Control::Declare(_) => unreachable!("it is an op of the numeric dialect"),
            Control::Attempt => {
                self.attempt(data.regions[0], |selector, status| selector.jump(Edge(after, &[status])))?
            }
            Control::Reduce(_) | Control::Parallel(_) | Control::Watch(_) => {
                return Err(self.unsupported(data));
            }
        }
        self.start(after);
        Ok(results)
    }

    /// Emits code in a block of its own, so that scheduling moves nothing across it.
    fn apart<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let is_cold = self.code.layout.blocks.last().is_some_and(|block| block.cold);
        let go_on = |selector: &mut Self| {
            let next = selector.code.add_region();
            selector.jump(Edge(next, &[]));
            selector.start_as(next, is_cold);
        };
        go_on(self);
        let result = emit(self);
        go_on(self);
        result
    }

    /// Selects a region that ends with a status, one way or another, and has `finish` deal with each.
    fn attempt(&mut self, region: Region, finish: impl Fn(&mut Self, Register)) -> Result<(), Diagnostic> {
        self.failures.push(Failures::new());
        let yields = self.region(region, &[])?;
        let status = self.arguments(yields)[0];
        finish(self, status);
        for (Status(status), region) in self.failures.pop().into_iter().flatten() {
            self.start_as(region, true);
            let status = I::constant(self, Type::I32, &status.to_le_bytes());
            finish(self, status);
        }
        Ok(())
    }

    fn if_else(&mut self, data: &OpData, after: Region) -> Result<(), Diagnostic> {
        let sides = [self.code.add_region(), self.code.add_region()];
        self.branch(data.operands[0], Edge(sides[0], &[]), Edge(sides[1], &[]));
        let outer = (self.is_cold, self.preheader);
        if self.source.operands_of(data.operands[0], Arith::Rarely).is_some() {
            (self.is_cold, self.preheader) = (true, None);
        }
        for (side, &region) in sides.into_iter().zip(&data.regions) {
            self.start(side);
            let yields = self.region(region, &[])?;
            let results = self.arguments(yields);
            self.jump(Edge(after, &results));
            (self.is_cold, self.preheader) = outer;
        }
        Ok(())
    }

    fn for_loop(&mut self, attributes: For, data: &OpData, after: Region) -> Result<(), Diagnostic> {
        let (start, end, step, body) =
            (data.operands[0], data.operands[1], data.operands[2], data.regions[0]);
        let mut initial = self.arguments(&[&[start], &data.operands[3..]].concat());
        let bounds = self.source.integer(start).zip(self.source.integer(end));
        if bounds.is_none_or(|(start, end)| start >= end) {
            let preheader = self.code.add_region();
            let below = I::test_index(self, initial[0], end);
            self.branch_on_flags(below, Edge(preheader, &[]), Edge(after, &initial[1..]));
            self.start(preheader);
        }
        // An index that nothing reads gives way to what is left of its range, which needs no comparison.
        let counts_down = self.use_counts[self.source[body].parameters[0]] == 0;
        if counts_down {
            initial[0] = self.arguments(&[end])[0];
            if self.source.integer(start) != Some(0) {
                initial[0] = I::count_down(self, initial[0], start).0;
            }
        }
        self.in_loop(data, body, &initial, |selector, header, parameters| {
            let yields = selector.region(body, parameters)?;
            let (carried, stop) = yields.split_at(yields.len() - usize::from(attributes.exits_early));
            let next = selector.arguments(carried);
            if let &[stop] = stop {
                let latch = selector.code.add_region();
                selector.branch(stop, Edge(after, &next), Edge(latch, &[]));
                selector.start(latch);
            }
            let (index, goes_on) = if counts_down {
                I::count_down(selector, parameters[0], step)
            } else {
                let index = I::advance(selector, parameters[0], step);
                (index, I::test_index(selector, index, end))
            };
            selector.branch_on_flags(
                goes_on,
                Edge(header, &[&[index], &next[..]].concat()),
                Edge(after, &next),
            );
            Ok(())
        })
    }

    fn while_loop(&mut self, data: &OpData, after: Region) -> Result<(), Diagnostic> {
        let (test, body) = (data.regions[0], data.regions[1]);
        let initial = self.arguments(&data.operands);
        // A test with regions is not copied, since copies within copies would multiply.
        if self.source[test].ops.iter().any(|&op| !self.source[op].regions.is_empty()) {
            return self.in_loop(data, test, &initial, |selector, header, parameters| {
                let carried = selector.enter_if(test, parameters, after)?;
                let yields = selector.region(body, &carried)?;
                let next = selector.arguments(yields);
                selector.jump(Edge(header, &next));
                Ok(())
            });
        }
        let first = self.enter_if(test, &initial, after)?;
        self.in_loop(data, body, &first, |selector, header, parameters| {
            let yields = selector.region(body, parameters)?;
            let next = selector.arguments(yields);
            let yields = selector.region(test, &next)?;
            let carried = selector.arguments(&yields[1..]);
            selector.branch(yields[0], Edge(header, &carried), Edge(after, &carried));
            Ok(())
        })
    }

    /// Selects the test of a `While`, and goes on where it has passed, with the values that it hands on.
    fn enter_if(
        &mut self,
        test: Region,
        carried: &[Register],
        after: Region,
    ) -> Result<Vec<Register>, Diagnostic> {
        let yields = self.region(test, carried)?;
        let carried = self.arguments(&yields[1..]);
        let passed = self.code.add_region();
        self.branch(yields[0], Edge(passed, &[]), Edge(after, &carried));
        self.start(passed);
        Ok(carried)
    }

    /// Has `emit` fill a loop whose header has the parameters of `first`. The current block stays open
    /// until then, to take the loop's constants.
    fn in_loop(
        &mut self,
        data: &OpData,
        first: Region,
        initial: &[Register],
        emit: impl FnOnce(&mut Self, Region, &[Register]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let source = self.source;
        let mut inside = source.ops_in(&data.regions);
        let preheader = self.block;
        self.preheader = inside.all(|op| !source[op].kind.is_loop()).then_some(preheader);
        let (header, parameters) = self.new_block(&source[first].parameters);
        self.start(header);
        self.depth += 1;
        emit(self, header, &parameters)?;
        self.depth -= 1;
        self.preheader = None;
        self.within(preheader, |selector| selector.jump(Edge(header, initial)));
        Ok(())
    }

    fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        self.split(
            Splitting { levels: DEEPEST_CONDITION, is_check: false, is_cold: false },
            condition,
            if_true,
            if_false,
        );
    }

    /// Branches on the parts of a condition one at a time.
    fn split(&mut self, splitting: Splitting, condition: Value, if_true: Edge, if_false: Edge) {
        if let Some(&[hinted]) = self.source.operands_of(condition, Arith::Rarely) {
            return self.split(splitting, hinted, if_true, if_false);
        }
        let splits = splitting.levels > 0 && self.is_used_once(condition);
        let inner = Splitting { levels: splitting.levels.saturating_sub(1), ..splitting };
        let parts = |op| self.local_operands(condition, op).filter(|_| splits);
        match (parts(Arith::Not), parts(Arith::And), parts(Arith::Or)) {
            (Some(&[opposite]), ..) => {
                self.split(Splitting { is_check: false, ..inner }, opposite, if_false, if_true)
            }
            (_, Some(&[first, second]), _) => {
                let undecided = self.code.add_region();
                self.split(inner, first, Edge(undecided, &[]), if_false);
                self.start_as(undecided, inner.is_cold);
                self.split(inner, second, if_true, if_false);
            }
            (.., Some(&[left, right])) => {
                // Equality is rare. A check that can pass without it does so with no branch taken.
                let is = |value, op| splitting.is_check && self.source.operands_of(value, op).is_some();
                let swap = is(left, Arith::Eq) || is(right, Arith::Ne);
                let (first, second) = if swap { (right, left) } else { (left, right) };
                let rest = Splitting {
                    is_cold: inner.is_cold || is(first, Arith::Ne) || is(second, Arith::Eq),
                    ..inner
                };
                let undecided = self.code.add_region();
                self.split(inner, first, if_true, Edge(undecided, &[]));
                self.start_as(undecided, rest.is_cold);
                self.split(rest, second, if_true, if_false);
            }
            _ => {
                let holds = I::test(self, condition);
                self.branch_on_flags(holds, if_true, if_false);
            }
        }
    }

    fn branch_on_flags(&mut self, mnemonic: Mnemonic, taken: Edge, otherwise: Edge) {
        self.emit(Instruction::new(mnemonic, [taken.into(), otherwise.into()]).glued());
    }

    fn jump(&mut self, edge: Edge) {
        self.emit(Instruction::new(Mnemonic::JUMP, [edge.into()]));
    }

    /// A block with a parameter for each of these source values.
    fn new_block(&mut self, values: &[Value]) -> (Region, Vec<Register>) {
        let block = self.code.add_region();
        let types = values.iter().map(|&value| self.source.ty(value));
        (block, types.map(|ty| Register::of(self.code.add_parameter(block, ty), ty)).collect())
    }

    fn start(&mut self, region: Region) {
        self.start_as(region, false);
    }

    fn start_as(&mut self, region: Region, cold: bool) {
        self.code.layout.blocks.push(Block { region, cold: cold || self.is_cold });
        self.block = region;
    }
}
