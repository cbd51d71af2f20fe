//! How a loop's loads and stores move from lane to lane. Those with the same small stride join in
//! groups, each of which becomes one contiguous access and a permute. With any other stride, neighbours
//! join in rows, which are transposed.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Effect, Function, Kind, Op, Region, Scalar, Space, Value, ViewParts};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::loops::is_lock_step;
use super::records::parted;
use super::rows::Row;

/// Past this many elements from lane to lane, a contiguous access would be mostly gaps or shuffles.
const MAX_GROUP_STRIDE: u64 = 16;

/// Longer rows are cut, as each store that joins one is compared with all the others.
const MAX_ROW: i64 = 256;

#[derive(Default)]
pub struct Accesses {
    patterns: FxHashMap<Op, Pattern>,
    pub groups: Vec<Group>,
    pub rows: Vec<(Family, Row)>,
    /// Each load at computed indices is in one, with its neighbours.
    pub records: Vec<Row>,
    record_of: FxHashMap<Op, usize>,
    /// The accesses under a varying condition that are in bounds whatever it says.
    safe_when_idle: FxHashSet<Op>,
}

pub enum Pattern {
    /// A member of the group at this position.
    Grouped(usize),
    /// At this column of the row at this position.
    InRow { row: usize, column: u32 },
    /// At `offset` elements, which grows by `stride` from lane to lane.
    Strided { offset: Poly, stride: Poly },
    /// At this offset in scratch of which each lane has its own.
    Private { offset: Poly },
    /// Each lane has indices of its own. They may be known to lie within an `i32` of each other.
    Indexed { is_narrow: bool },
}

/// Accesses whose offsets differ only by constants.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    pub view: Value,
    pub element: Scalar,
    pub space: Space,
    /// The offset in elements, without its constant.
    pub offset: Poly,
    /// Elements from one lane to the next.
    pub stride: Poly,
    /// Whether all that lies between the array's elements is the array's own.
    pub is_dense: bool,
}

impl Family {
    fn small_stride(&self) -> Option<i64> {
        self.stride.as_constant().filter(|stride| (1..=MAX_GROUP_STRIDE).contains(&stride.unsigned_abs()))
    }

    /// The most elements that one group or row may span.
    fn window(&self) -> i64 {
        self.stride.as_constant().map_or(MAX_ROW, |stride| stride.saturating_abs().min(MAX_ROW))
    }
}

/// Loads that all happen at the first of them, or stores that all happen at the last.
pub struct Group {
    pub family: Family,
    /// That of the family.
    pub stride: i64,
    /// In program order, each with its constant offset. They lie less than one stride apart.
    pub members: Vec<(Op, i64)>,
}

impl Group {
    pub fn lowest(&self) -> i64 {
        self.members.iter().map(|&(_, offset)| offset).min().unwrap_or(0)
    }

    /// Whether its members leave out some of the elements in each stride.
    pub fn has_gaps(&self) -> bool {
        (0..self.stride.abs()).any(|offset| self.member_at(offset as u32).is_none())
    }

    /// The position of the member that lies this far past the lowest.
    pub fn member_at(&self, offset: u32) -> Option<usize> {
        let wanted = self.lowest() + i64::from(offset);
        self.members.iter().position(|&(_, offset)| offset == wanted)
    }

    /// How many elements there are from the lowest member to the highest.
    pub fn span(&self) -> u32 {
        self.members.iter().map(|&(_, offset)| (offset - self.lowest()) as u32 + 1).max().unwrap_or(0)
    }
}

impl Accesses {
    pub fn of(
        function: &Function,
        facts: &Facts,
        region: Region,
        index: Value,
        varying: &FxHashSet<Value>,
    ) -> Accesses {
        let mut survey = Survey { function, facts, index, varying, found: Accesses::default() };
        survey.region(region, None);
        survey.found
    }

    /// The pattern of a store, or of a load that differs between lanes.
    pub fn pattern(&self, op: Op) -> Option<&Pattern> {
        self.patterns.get(&op)
    }

    pub fn record(&self, load: Op) -> Option<&Row> {
        self.record_of.get(&load).map(|&position| &self.records[position])
    }

    pub fn is_safe_when_idle(&self, op: Op) -> bool {
        self.safe_when_idle.contains(&op)
    }
}

struct Survey<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    index: Value,
    varying: &'a FxHashSet<Value>,
    found: Accesses,
}

/// One access, as far as grouping cares.
struct Site<'f> {
    op: Op,
    stores: bool,
    view: ViewParts<'f>,
    /// Its index on each axis where that is the same in all lanes.
    fixed: SmallVec<[Option<Poly>; 4]>,
    place: Option<(Family, i64)>,
}

impl Site<'_> {
    /// Whether the two must stay in order, as they may meet in some pair of iterations.
    fn conflicts_with(&self, other: &Site) -> bool {
        (self.stores || other.stores)
            && self.view.space.may_overlap(other.view.space)
            && !self.interleaves_with(other)
            && !self.view.is_beside(&other.view)
    }

    fn interleaves_with(&self, other: &Site) -> bool {
        let (Some((family, offset)), Some((same, other_offset))) = (&self.place, &other.place) else {
            return false;
        };
        // An array that is written does not overlap itself, whatever its strides.
        let differ = |pair: (&Option<Poly>, &Option<Poly>)| match pair {
            (Some(a), Some(b)) => (a - b).as_constant().is_some_and(|gap| gap != 0),
            _ => false,
        };
        family == same
            && match family.stride.as_constant() {
                Some(stride) => (offset - other_offset) % stride != 0,
                None => self.fixed.iter().zip(&other.fixed).any(differ),
            }
    }
}

impl<'a> Survey<'a> {
    /// `guard` is the outermost `if` around the region whose condition varies.
    fn region(&mut self, region: Region, guard: Option<Op>) {
        let mut run = Vec::new();
        for &op in &self.function[region].ops {
            let data = &self.function[op];
            if let Some((view, indices)) = self.function.indexed_access(op) {
                run.push(self.site(op, view, indices, guard));
            } else if let Kind::Control(control) = &data.kind
                && data.kind.effect() != Effect::Environment
            {
                let is_masked = match control {
                    Control::If => self.varying.contains(&data.operands[0]),
                    _ => data.kind.is_loop() && !is_lock_step(self.function, op, self.varying),
                };
                // In a masked loop, no fact about an index holds for the lanes that have left.
                let guard = if is_masked && data.kind.is_loop() {
                    Some(op)
                } else {
                    guard.or(is_masked.then_some(op))
                };
                data.regions.iter().for_each(|&branch| self.region(branch, guard));
                // No access moves past a check, which may be what makes it valid, or past other accesses.
                if *control != Control::If || self.has_effects(op) {
                    self.group(&std::mem::take(&mut run));
                }
            }
        }
        self.group(&run);
    }

    fn has_effects(&self, op: Op) -> bool {
        self.function
            .ops_in(&self.function[op].regions)
            .any(|op| matches!(self.function[op].kind, Kind::Memory(_) | Kind::Control(Control::Check(_))))
    }

    fn site(&mut self, op: Op, view: Value, indices: &[Value], guard: Option<Op>) -> Site<'a> {
        let data = &self.function[op];
        let parts = self.function.view(view);
        let fixed = indices
            .iter()
            .map(|index| (!self.varying.contains(index)).then(|| self.facts.poly(*index)))
            .collect();
        let mut site = Site { op, stores: data.results.is_empty(), view: parts, fixed, place: None };
        if !site.stores && !self.varying.contains(&data.results[0]) {
            return site;
        }
        let Some((offset, stride)) = self.linear_offset(op) else {
            self.found.patterns.insert(op, Pattern::Indexed { is_narrow: self.is_narrow(op) });
            return site;
        };
        if self.varying.contains(&view) {
            self.found.patterns.insert(op, Pattern::Private { offset });
            return site;
        }
        let moves = stride.as_constant() != Some(0);
        let Some(constant) = i32::try_from(offset.constant_term()).ok().filter(|_| moves) else {
            self.found.patterns.insert(op, Pattern::Strided { offset, stride });
            return site;
        };
        let offset = offset.without_constant();
        site.place = Some((
            Family {
                view,
                element: parts.element,
                space: parts.space,
                offset,
                stride,
                is_dense: is_dense(self.facts, parts),
            },
            constant.into(),
        ));
        if guard
            .is_some_and(|guard| !self.function[guard].kind.is_loop() && self.facts.is_in_bounds(op, guard))
        {
            self.found.safe_when_idle.insert(op);
        }
        site
    }

    /// The access's offset in elements and its growth from lane to lane, if that is the same for all.
    fn linear_offset(&self, op: Op) -> Option<(Poly, Poly)> {
        let offset = self.facts.offset(op)?;
        let (stride, rest) = offset.split(self.index);
        let is_linear = !stride.symbols().chain(rest.symbols()).any(|symbol| self.varying.contains(&symbol));
        is_linear.then_some((offset, stride))
    }

    /// Whether the indices that vary add less than `i32::MAX` elements.
    fn is_narrow(&self, op: Op) -> bool {
        let Some((view, indices)) = self.function.indexed_access(op) else { return false };
        let axes = indices
            .iter()
            .zip(self.function.view(view).extents)
            .zip(self.function.view(view).strides)
            .filter(|((index, _), _)| self.varying.contains(index));
        let mut reaches = axes.map(|((&index, &extent), &stride)| {
            let extent = self.function.integer(extent).map_or(i128::MAX, i128::from);
            self.facts
                .bounds(index, op)
                .high
                .min(extent)
                .checked_mul(self.function.integer(stride)?.unsigned_abs().into())
        });
        reaches
            .try_fold(0i128, |sum, reach| sum.checked_add(reach?))
            .is_some_and(|reach| reach <= i32::MAX.into())
    }

    /// Groups a run of accesses, moving none past another that it conflicts with.
    fn group(&mut self, run: &[Site]) {
        self.gather_records(run);
        let windows = windows(run);
        let mut sets: Vec<(&Family, Vec<(usize, i64)>)> = Vec::new();
        let mut latest: FxHashMap<(&Family, bool, i64), usize> = FxHashMap::default();
        for (position, site) in run.iter().enumerate() {
            let Some((family, offset)) = &site.place else { continue };
            let key = (family, site.stores, windows[&(family, site.stores, *offset)]);
            let may_join = |&set: &usize| {
                let passes = |moved: usize, from: usize, to: usize| {
                    run[from..to].iter().all(|other| !run[moved].conflicts_with(other))
                };
                let members = &sets[set].1;
                if site.stores {
                    let after_last = members[members.len() - 1].0 + 1;
                    members.iter().all(|&(member, _)| passes(member, after_last, position + 1))
                } else {
                    passes(position, members[0].0, position)
                }
            };
            let set = latest.get(&key).copied().filter(may_join).unwrap_or_else(|| {
                sets.push((family, Vec::new()));
                sets.len() - 1
            });
            latest.insert(key, set);
            sets[set].1.push((position, *offset));
        }
        for (family, members) in sets {
            let members = members.iter().map(|&(position, offset)| (run[position].op, offset)).collect();
            self.add(family, members);
        }
    }

    /// Joins the loads at computed indices that differ only by constants, on axes of constant strides.
    fn gather_records(&mut self, run: &[Site]) {
        let function = self.function;
        let mut sets: Vec<(usize, Vec<(Op, i64)>)> = Vec::new();
        let mut latest = FxHashMap::default();
        for (position, site) in run.iter().enumerate().filter(|(_, site)| !site.stores) {
            let Some(Pattern::Indexed { .. }) = self.found.pattern(site.op) else { continue };
            let Some((view, indices)) = function.indexed_access(site.op) else { continue };
            let part = |(&index, &stride): (&Value, &Value)| match function
                .integer(stride)
                .filter(|stride| (1..MAX_ROW).contains(stride))
            {
                Some(stride) => {
                    let (base, constant) = parted(function, index);
                    (base, constant * stride)
                }
                None => (Some(index), 0),
            };
            let (bases, offsets): (Vec<_>, Vec<i64>) =
                indices.iter().zip(site.view.strides).map(part).unzip();
            let (key, column) = ((view, bases), offsets.iter().sum());
            let may_join =
                |&set: &usize| !run[sets[set].0..position].iter().any(|other| site.conflicts_with(other));
            let set = latest.get(&key).copied().filter(may_join).unwrap_or_else(|| {
                sets.push((position, Vec::new()));
                sets.len() - 1
            });
            latest.insert(key, set);
            sets[set].1.push((site.op, column));
        }
        for (first, members) in sets {
            let view = run[first].view;
            for record in Row::all(function, view.element, is_dense(self.facts, view), &members) {
                let Accesses { records, record_of, .. } = &mut self.found;
                record_of.extend(record.members.iter().map(|member| (member.op, records.len())));
                records.push(record);
            }
        }
    }

    /// Gives a pattern to accesses that may happen together, which are in program order.
    fn add(&mut self, family: &Family, members: Vec<(Op, i64)>) {
        let Accesses { patterns, groups, rows, .. } = &mut self.found;
        if let Some(stride) = family.small_stride() {
            patterns.extend(members.iter().map(|&(op, _)| (op, Pattern::Grouped(groups.len()))));
            return groups.push(Group { family: family.clone(), stride, members });
        }
        for row in Row::all(self.function, family.element, family.is_dense, &members) {
            for member in &row.members {
                let pattern = if row.width() == 1 {
                    Pattern::Strided { offset: row.offset(family, 0), stride: family.stride.clone() }
                } else {
                    Pattern::InRow { row: rows.len(), column: member.column }
                };
                patterns.insert(member.op, pattern);
            }
            rows.push((family.clone(), row));
        }
    }
}

/// Cuts each family's loads, and its stores, into windows of one stride, named by their lowest offset.
fn windows<'r>(run: &'r [Site]) -> FxHashMap<(&'r Family, bool, i64), i64> {
    let mut places: Vec<_> = run
        .iter()
        .filter_map(|site| site.place.as_ref().map(|(family, offset)| (family, site.stores, *offset)))
        .collect();
    places.sort_by_key(|&(.., offset)| offset);
    let mut starts = FxHashMap::default();
    let window = |place @ (family, stores, offset): (_, _, i64)| {
        let family: &Family = family;
        let start = starts.entry((family, stores)).or_insert(offset);
        if offset - *start >= family.window() {
            *start = offset;
        }
        (place, *start)
    };
    places.into_iter().map(window).collect()
}

/// Whether a view is contiguous and row-major.
pub fn is_dense(facts: &Facts, view: ViewParts) -> bool {
    let mut axes = view.extents.iter().zip(view.strides).rev();
    let size = axes.try_fold(Poly::constant(1), |inner, (&extent, &stride)| {
        inner.times(&facts.poly(extent)).filter(|_| facts.poly(stride) == inner)
    });
    size.is_some()
}
