//! Comprehensions. A small or a constant one is unrolled; any other is lowered once, as a template.

use nc_dialects::{Arith, Control, Effect, Kind, MAX_EXTENT, Memory, Region, Status, Type, Value};

use super::arrays::MOST_UNROLLED;
use super::lessons::Lesson;
use super::loops::{Enclosing, Steps};
use super::scope::Binding;
use super::slice::Pick;
use super::template::{Instance, Template};
use super::value::{Data, DataType, Node, Parts, Tree, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Expr, ExprKind, Iteration};
use crate::limits::RANK;

/// A comprehension of at most this many rows is always unrolled.
const TINY: usize = 16;
/// An element of more ops than this is dear, whatever they are.
const CHEAP_OPS: usize = 32;

const ROLE: &str = "an element of a comprehension";

/// The parts of one comprehension.
struct Comprehension<'p> {
    iterations: &'p [Iteration],
    body: &'p Expr,
    steps: Vec<Steps>,
    counts: Vec<Value>,
}

impl<'p> Lowering<'p> {
    pub(super) fn comprehension(&mut self, iterations: &'p [Iteration], body: &'p Expr) -> Lowered<Val> {
        self.demand_rectangular(iterations)?;
        let steps = self.each(iterations, Self::steps)?;
        let counts = steps.iter().map(|steps| self.row_count(steps)).collect();
        let comprehension = Comprehension { iterations, body, steps, counts };
        if self.should_unroll(&comprehension) {
            self.unrolled(&comprehension)
        } else {
            self.rolled(&comprehension)
        }
    }

    fn demand_rectangular(&mut self, iterations: &'p [Iteration]) -> Lowered<()> {
        for (position, iteration) in iterations.iter().enumerate() {
            let mut dependent = None;
            iteration.range.walk(&mut |expr| {
                if matches!(&expr.kind, ExprKind::Name(name) if iterations[..position].iter().any(|outer| outer.variable.text == *name)) {
                    dependent = Some(expr.span);
                }
            });
            if let Some(span) = dependent {
                return Err(self.error(
                    span,
                    "a comprehension must be rectangular",
                    "this range depends on an earlier one",
                ));
            }
        }
        Ok(())
    }

    fn row_count(&mut self, steps: &Steps) -> Value {
        let [start, end, step] = steps.bounds;
        let distance = self.distance(start, end);
        let (low, high) = (self.range(end).0 - self.range(start).1, self.range(end).1 - self.range(start).0);
        let distance = match self.difference(end, start) {
            _ if high <= 0 => self.builder.index(0),
            Some(distance) => self.builder.index(distance.max(0)),
            None if low >= 0 => distance,
            None if low >= i64::MIN.into() && high <= i64::MAX.into() => {
                self.builder.arith_with(Arith::Max, distance, 0)
            }
            None => {
                let (any, zero) = (self.arith(Arith::Lt, start, end), self.builder.index(0));
                self.builder.select(any, distance, zero)
            }
        };
        self.limit(distance, MAX_EXTENT, Status::ARGUMENT);
        self.step_count(distance, step)
    }

    /// Unrolling keeps constants constant and SSA values out of memory. A small one costs nothing.
    fn should_unroll(&self, comprehension: &Comprehension) -> bool {
        let counts = &comprehension.counts;
        if !self.at_most(counts, MOST_UNROLLED)
            || self.count(counts) == Some(0)
            || self.lessons.knows(Lesson::Roll, self.site())
        {
            return false;
        }
        let mut constant =
            comprehension.steps.iter().all(|steps| self.builder.constant(steps.bounds[0]).is_some());
        let mut reads_unrolled = false;
        comprehension.body.walk(&mut |expr| {
            let ExprKind::Name(name) = &expr.kind else { return };
            if comprehension.iterations.iter().any(|iteration| iteration.variable.text == *name) {
                return;
            }
            match self.frame.get(name) {
                Some(Binding::Value(value, _)) => {
                    constant &= value.leaves().iter().all(|data| self.is_constant(data));
                    reads_unrolled |=
                        value.leaves().iter().any(|data| matches!(*data.node, Node::Elements(..)));
                }
                Some(Binding::Place(_)) => constant = false,
                _ => {}
            }
        });
        constant || reads_unrolled || self.at_most(counts, TINY)
    }

    /// The value of the body at these positions along the ranges.
    fn row(&mut self, comprehension: &Comprehension<'p>, positions: &[Value]) -> Lowered<Val> {
        self.enclosed(Enclosing::Barrier("a comprehension"), |this| {
            this.row_from(comprehension, 0, positions)
        })
    }

    /// Binds the variables of the ranges from this one on, around the body.
    fn row_from(
        &mut self,
        comprehension: &Comprehension<'p>,
        range: usize,
        positions: &[Value],
    ) -> Lowered<Val> {
        let Some((iteration, steps)) =
            comprehension.iterations.get(range).zip(comprehension.steps.get(range))
        else {
            return match self.expression(comprehension.body)? {
                tuple @ Tree::Tuple(_) => self.leaf(tuple, comprehension.body, ROLE).map(Tree::Leaf),
                row => Ok(row),
            };
        };
        let counter = self.advance(steps.bounds[0], steps.bounds[2], positions[range]);
        self.with_loop_variable(iteration, steps, counter, |this| {
            this.row_from(comprehension, range + 1, positions)
        })
    }

    fn unrolled(&mut self, comprehension: &Comprehension<'p>) -> Lowered<Val> {
        self.walk.unrolling.push((self.site(), self.walk.flow.regions));
        let positions = self.all_indices(&comprehension.counts);
        let rows: Lowered<Vec<Val>> =
            positions.iter().map(|positions| self.row(comprehension, positions)).collect();
        self.walk.unrolling.pop();
        let (counts, origins) = (&comprehension.counts, &vec![comprehension.body; positions.len()]);
        self.fieldwise(&rows?, origins, ROLE, |this, mut rows| {
            if rows.iter().all(Data::is_scalar) {
                return this.of_scalars(counts.clone(), &rows, origins);
            }
            for extent in this.fixed(counts).expect("the counts are fixed").into_iter().rev() {
                rows = this.each(rows.chunks(extent), |this, rows| this.stack(rows, origins))?;
            }
            Ok(rows.remove(0))
        })
    }

    fn rolled(&mut self, comprehension: &Comprehension<'p>) -> Lowered<Val> {
        let (counts, changed) = (&comprehension.counts, self.changed_slots(&[comprehension.body]));
        let before = self.walk.flow.slots.clone();
        let initial = self.slot_values(&changed);
        let types = [vec![Type::I64; counts.len()], self.builder.types(&initial)].concat();
        let parameters = self.open_loop(counts.len(), &types);
        self.set_slots(&changed, &parameters[counts.len()..]);
        let never_runs = self.walk.never_runs;
        self.walk.never_runs |= counts.iter().any(|&count| self.builder.integer(count) == Some(0));
        let row = self.row(comprehension, &parameters[..counts.len()]);
        self.walk.never_runs = never_runs;
        let row = row.map(|row| {
            row.map(|row| {
                let indices = self.open_loop(row.shape.len(), &vec![Type::I64; row.shape.len()]);
                let element: Vec<Value> = self.element(row, &indices, None).values().collect();
                (self.close_loop(&element), row.ty())
            })
        });
        let outer = self.close_loop(&self.slot_values(&changed));
        self.walk.flow.slots = before;
        let row = row.map_err(|stop| match stop {
            Stop::Diverged => {
                self.error(comprehension.body.span, "this comprehension has no elements", "this always fails")
            }
            Stop::Reported => stop,
        })?;

        let parts = row.try_map(&mut |(inner, row)| {
            let shape = [&counts[..], &self.row_shape(&row.shape, outer, comprehension.body)?].concat();
            self.within(&RANK, shape.len()).map(|()| (*inner, DataType { element: row.element, shape }))
        })?;
        self.of_regions(outer, &parts, counts, &changed)
    }

    /// The value of a comprehension that has the regions of a `Template`, with an inner one for each field.
    fn of_regions(
        &mut self,
        outer: Region,
        parts: &Tree<(Region, DataType)>,
        counts: &[Value],
        changed: &[usize],
    ) -> Lowered<Val> {
        let all_kinds = |region| self.builder.ops_within(region).into_iter().map(|op| &self.builder[op].kind);
        let kinds = |region| all_kinds(region).filter(|kind| !kind.is_watch());
        let is_watched = |region| all_kinds(region).any(Kind::is_watch);
        let acts =
            kinds(outer).any(|kind| kind.effect() == Effect::Writes || *kind == Kind::Memory(Memory::Alloc));
        let may_fail = kinds(outer).any(|kind| matches!(kind, Kind::Control(Control::Check(_))));
        let is_dear = |region| {
            kinds(region).any(|kind| {
                kind.is_loop() || matches!(kind, Kind::Arith(op) if super::operators::is_dear(*op))
            })
        };
        let (outer_weight, outer_is_dear) = (kinds(outer).count(), is_dear(outer));
        let lazy = parts.map(|(inner, ty)| {
            let weight = outer_weight + kinds(*inner).count();
            let dear = outer_is_dear || is_dear(*inner) || weight > CHEAP_OPS;
            Data::new(
                ty.element,
                ty.shape.clone(),
                Node::Template(Template {
                    outer,
                    inner: *inner,
                    weight,
                    dear,
                    is_watched: is_watched(outer) || is_watched(*inner),
                }),
            )
        });
        // Fields that are computed side by side share their arithmetic, but not their loops.
        let repeats_dear_work = outer_is_dear
            && lazy.leaves().iter().any(|part| part.shape.len() > counts.len())
            || lazy.leaves().len() > 1 && kinds(outer).any(Kind::is_loop);
        let repeats_watches =
            is_watched(outer) && (lazy.leaves().len() > 1 || lazy.leaves()[0].shape.len() > counts.len());
        if acts
            || !changed.is_empty()
            || repeats_dear_work
            || repeats_watches
            || self.lessons.knows(Lesson::Store, self.site())
        {
            return self.fill(outer, parts, counts, changed);
        }
        if may_fail {
            self.for_each(counts, &[], &mut |this, positions, _| {
                this.unwatched(|this| this.replay(outer, positions, &mut Instance::default()))
            });
        }
        lazy.try_map(&mut |lazy| self.hold(lazy.clone()).and_then(|held| self.lighten(held)))
    }

    /// The shape that every row has, computed outside the region that computes a row.
    fn row_shape(&mut self, shape: &[Value], region: Region, body: &Expr) -> Lowered<Vec<Value>> {
        let outside = |&extent: &Value| {
            let extent = self.hoist(extent, region).ok_or_else(|| {
                let caption = "the shape of this may differ from row to row";
                self.error(body.tail().span, "a comprehension must be rectangular", caption)
            })?;
            // With no rows, the checks that would keep a row's extents from being negative never run.
            Ok(if self.range(extent).0 >= 0 {
                extent
            } else {
                self.builder.arith_with(Arith::Max, extent, 0)
            })
        };
        shape.iter().map(outside).collect()
    }

    /// Runs a comprehension now, into scratch.
    fn fill(
        &mut self,
        outer: Region,
        parts: &Tree<(Region, DataType)>,
        counts: &[Value],
        changed: &[usize],
    ) -> Lowered<Val> {
        let scratch = parts.try_map(&mut |(_, ty)| self.allocate(ty))?;
        let last = self.for_each(counts, &self.slot_values(changed), &mut |this, positions, carried| {
            let mut instance = Instance::default();
            let next = this.replay(outer, &[positions, carried].concat(), &mut instance);
            for (&(inner, ref ty), scratch) in parts.leaves().into_iter().zip(scratch.leaves()) {
                this.for_each(&ty.shape[counts.len()..], &[], &mut |this, indices, _| {
                    let element = Parts::of(&this.replay(inner, indices, &mut instance));
                    let picks: Vec<Pick> =
                        positions.iter().chain(indices).copied().map(Pick::Index).collect();
                    let target = this.pick(scratch, &picks);
                    this.store_all(&target, &Data::scalar(ty.element, element));
                    Vec::new()
                });
            }
            next
        });
        self.set_slots(changed, &last);
        Ok(scratch)
    }
}
