//! How a loop's loads and stores move from lane to lane. Those with the same small stride join in
//! groups, each of which becomes one contiguous access and a permute.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Effect, Function, Kind, Op, Region, Scalar, Space, Value, ViewParts};
use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many elements from lane to lane, a contiguous access would be mostly gaps or shuffles.
const MAX_GROUP_STRIDE: u64 = 16;

#[derive(Default)]
pub struct Accesses {
    patterns: FxHashMap<Op, Pattern>,
    pub groups: Vec<Group>,
    /// The accesses under a varying condition that are in bounds whatever it says.
    safe_when_idle: FxHashSet<Op>,
}

pub enum Pattern {
    /// A member of the group at this position.
    Grouped(usize),
    /// At `offset` elements, which grows by `stride` from lane to lane.
    Strided { offset: Poly, stride: Poly },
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
    pub stride: i64,
    /// Whether all that lies between the array's elements is the array's own.
    pub is_dense: bool,
}

/// Loads that all happen at the first of them, or stores that all happen at the last.
pub struct Group {
    pub family: Family,
    /// In program order, each with its constant offset. They lie less than one stride apart.
    pub members: Vec<(Op, i64)>,
}

impl Group {
    pub fn lowest(&self) -> i64 {
        self.members.iter().map(|&(_, offset)| offset).min().unwrap_or(0)
    }

    /// Whether its members leave out some of the elements in each stride.
    pub fn has_gaps(&self) -> bool {
        (0..self.family.stride.abs()).any(|offset| self.member_at(offset as u32).is_none())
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
    place: Option<(Family, i64)>,
}

impl Site<'_> {
    /// Whether the two must stay in order, as they may meet in some pair of iterations.
    fn conflicts_with(&self, other: &Site) -> bool {
        let interleaved = match (&self.place, &other.place) {
            (Some((family, offset)), Some((same, other))) => {
                family == same && (offset - other) % family.stride != 0
            }
            _ => false,
        };
        (self.stores || other.stores)
            && self.view.space.may_overlap(other.view.space)
            && !interleaved
            && !self.view.is_beside(&other.view)
    }
}

impl<'a> Survey<'a> {
    /// `guard` is the outermost `if` around the region whose condition varies.
    fn region(&mut self, region: Region, guard: Option<Op>) {
        let mut run = Vec::new();
        for &op in &self.function[region].ops {
            let data = &self.function[op];
            if let Some((view, _)) = self.function.indexed_access(op) {
                run.push(self.site(op, view, guard));
            } else if let Kind::Control(control) = &data.kind
                && data.kind.effect() != Effect::Environment
            {
                let guard = guard.or(self.varying.contains(&data.operands[0]).then_some(op));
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

    fn site(&mut self, op: Op, view: Value, guard: Option<Op>) -> Site<'a> {
        let data = &self.function[op];
        let parts = self.function.view(view);
        let mut site = Site { op, stores: data.results.is_empty(), view: parts, place: None };
        if !site.stores && !self.varying.contains(&data.results[0]) {
            return site;
        }
        let Some((offset, stride)) = self.linear_offset(op) else {
            self.found.patterns.insert(op, Pattern::Indexed { is_narrow: self.is_narrow(op) });
            return site;
        };
        let small =
            stride.as_constant().filter(|stride| (1..=MAX_GROUP_STRIDE).contains(&stride.unsigned_abs()));
        let Some((stride, constant)) = small.zip(i32::try_from(offset.constant_term()).ok()) else {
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
        if guard.is_some_and(|guard| self.facts.is_in_bounds(op, guard)) {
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
        let windows = windows(run);
        let mut latest: FxHashMap<(&Family, bool, i64), (usize, Vec<usize>)> = FxHashMap::default();
        for (position, site) in run.iter().enumerate() {
            let Some((family, offset)) = &site.place else { continue };
            let key = (family, site.stores, windows[&(family, site.stores, *offset)]);
            let may_join = |(_, members): &&mut (usize, Vec<usize>)| {
                let passes = |moved: usize, from: usize, to: usize| {
                    run[from..to].iter().all(|other| !run[moved].conflicts_with(other))
                };
                if site.stores {
                    members.iter().all(|&member| passes(member, member + 1, position + 1))
                } else {
                    passes(position, members[0], position)
                }
            };
            let group = if let Some((group, members)) = latest.get_mut(&key).filter(may_join) {
                members.push(position);
                *group
            } else {
                self.found.groups.push(Group { family: family.clone(), members: Vec::new() });
                latest.insert(key, (self.found.groups.len() - 1, vec![position]));
                self.found.groups.len() - 1
            };
            self.found.groups[group].members.push((site.op, *offset));
            self.found.patterns.insert(site.op, Pattern::Grouped(group));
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
        if offset - *start >= family.stride.abs() {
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
