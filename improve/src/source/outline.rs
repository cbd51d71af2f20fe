//! Finds the formulas of a kernel, and names its values in a way that survives an edit of one of them.

use std::hash::{BuildHasher, Hash};

use nc_dialects::{
    Arith, Control, Definition, Element, Function, Kind, Memory, Mode, Op, OpData, Region, Space, Span, Value,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Equal for two values that are computed alike, also in two lowerings of nearly the same source.
pub type Key = u64;

/// Where a formula's value goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The store at this position among those to outputs.
    Store(usize),
    /// One side of an `if` or a `select`.
    Branch(Key, usize),
}

/// Float arithmetic, whose operands are inputs, loads, or the results of loops and branches.
#[derive(Clone)]
pub struct Site {
    /// The output that it goes into.
    pub parameter: usize,
    /// Where the source has it.
    pub span: Span,
    pub(super) slot: Slot,
    pub(super) value: Value,
    /// The store, `if` or `select` that takes the value.
    pub(super) owner: Op,
    /// It counts only once this region has run as far as the op, or with none to its end.
    pub(super) reached: (Region, Option<Op>),
    /// And only if these conditions of `select`s are so.
    pub(super) selected: Vec<(Value, bool)>,
    /// The values of the other copies, if the front end has unrolled it.
    pub(super) copies: Vec<Value>,
}

pub struct Outline<'k> {
    pub kernel: &'k Function,
    keys: FxHashMap<Value, Key>,
    /// How many ops so far had each key.
    counts: FxHashMap<Key, usize>,
    /// How many stores so far may have written each space.
    writes: FxHashMap<Space, usize>,
    /// Each store to an output, with that output and its own region.
    stores: Vec<(Op, usize, Region)>,
    choices: FxHashMap<Key, Value>,
}

fn hash(parts: impl Hash) -> Key {
    FxBuildHasher.hash_one(parts)
}

impl<'k> Outline<'k> {
    pub fn new(kernel: &'k Function) -> Outline<'k> {
        let (keys, counts, writes, stores, choices) = Default::default();
        let mut outline = Outline { kernel, keys, counts, writes, stores, choices };
        outline.walk(kernel.body, 0);
        outline
    }

    pub fn key(&self, value: Value) -> Key {
        self.keys[&value]
    }

    fn walk(&mut self, region: Region, owner: Key) {
        let kernel = self.kernel;
        self.keys
            .extend(kernel[region].parameters.iter().zip(1..).map(|(&value, k)| (value, hash((owner, k)))));
        for &op in &kernel[region].ops {
            let data = &kernel[op];
            let key = self.key_of(op);
            if data.kind.is_loop() {
                // What a loop writes, its own next round may read.
                kernel.ops_in(&data.regions).for_each(|inner| self.note_write(inner));
            }
            data.regions.iter().zip(1..).for_each(|(&inner, k)| self.walk(inner, hash((key, k))));
            for (&result, position) in data.results.iter().zip(0usize..) {
                let own =
                    if is_choice(data) { self.next(key) } else { hash((key, position, kernel.ty(result))) };
                self.keys.insert(result, own);
                self.choices.extend(is_choice(data).then_some((own, result)));
            }
            self.note_write(op);
            self.stores.extend(self.output_of(data).map(|output| (op, output, region)));
        }
    }

    fn key_of(&mut self, op: Op) -> Key {
        let data = &self.kernel[op];
        let operands: Vec<Key> = data.operands.iter().map(|&operand| self.key(operand)).collect();
        match data.kind {
            _ if is_choice(data) => hash(("choice", operands[0])),
            _ if !data.regions.is_empty() => self.next(hash(&data.kind)),
            Kind::Memory(Memory::Alloc) => self.next(hash(&data.kind)),
            Kind::Memory(Memory::Load) => {
                hash((operands, self.kernel.space(op).and_then(|space| self.writes.get(&space))))
            }
            _ => hash((&data.kind, operands)),
        }
    }

    fn next(&mut self, key: Key) -> Key {
        let count = self.counts.entry(key).or_default();
        *count += 1;
        hash((key, *count))
    }

    fn note_write(&mut self, op: Op) {
        let space = self.kernel.space(op).filter(|_| self.kernel[op].kind == Memory::Store.into());
        space.into_iter().for_each(|space| *self.writes.entry(space).or_default() += 1);
    }

    fn output_of(&self, data: &OpData) -> Option<usize> {
        let view = *data.operands.get(1).filter(|_| data.kind == Memory::Store.into())?;
        let Definition::Parameter(region, position) = self.kernel.definition(self.kernel.view(view).address)
        else {
            return None;
        };
        let parameter =
            self.kernel.signature.parameters.get(position).filter(|_| region == self.kernel.body)?;
        (parameter.mode != Mode::In && !matches!(parameter.element(), Element::Complex(_)))
            .then_some(position)
    }

    /// The condition of the `if` or `select` that gives a value, and what each side gives.
    pub fn sides(&self, value: Value) -> Option<[Value; 3]> {
        let Definition::Result(op, position) = self.kernel.definition(value) else { return None };
        let data = Some(&self.kernel[op]).filter(|data| is_choice(data))?;
        let yields = data.regions.iter().map(|&region| self.kernel[region].yields[position]);
        data.operands.iter().copied().chain(yields).collect::<Vec<_>>().try_into().ok()
    }

    /// The value in a slot, before it is rounded to a narrower type.
    pub fn value_in(&self, slot: Slot) -> Option<Value> {
        let mut value = match slot {
            Slot::Store(position) => self.kernel[self.stores.get(position)?.0].operands[0],
            Slot::Branch(key, side) => self.sides(*self.choices.get(&key)?)?[1 + side],
        };
        while let Some(&[wider]) = self.kernel.operands_of(value, Arith::Cast)
            && self.kernel.ty(wider).scalar.is_float()
        {
            value = wider;
        }
        Some(value)
    }

    /// The op that gives a value, if that is arithmetic on floats of the value's own type.
    pub fn arithmetic(&self, value: Value) -> Option<(Arith, &'k OpData)> {
        let (data, ty) = (self.kernel.producer(value)?, self.kernel.ty(value));
        let Kind::Arith(op) = data.kind else { return None };
        let is_plain =
            ty.scalar.is_float() && data.operands.iter().all(|&operand| self.kernel.ty(operand) == ty);
        is_plain.then_some((op, data))
    }

    /// In the order of the stores, each before the sides of the branches that it uses.
    pub fn sites(&self) -> Vec<Site> {
        let (mut sites, mut seen) = (Vec::<Site>::new(), FxHashSet::default());
        let mut by_span = FxHashMap::<(usize, Span), usize>::default();
        for (position, &(owner, parameter, region)) in self.stores.iter().enumerate() {
            let (slot, reached) = (Slot::Store(position), (region, Some(owner)));
            let mut pending = Vec::from_iter(self.site(parameter, slot, owner, reached, Vec::new()));
            while let Some(site) = pending.pop() {
                pending.extend(self.branches(&site, &mut seen).into_iter().rev());
                if self.arithmetic(site.value).is_none() {
                    continue;
                }
                let first = *by_span.entry((parameter, site.span)).or_insert(sites.len());
                match sites.get_mut(first) {
                    Some(first) => first.copies.push(site.value),
                    None => sites.push(site),
                }
            }
        }
        sites
    }

    fn site(
        &self,
        parameter: usize,
        slot: Slot,
        owner: Op,
        reached: (Region, Option<Op>),
        selected: Vec<(Value, bool)>,
    ) -> Option<Site> {
        let value = self.value_in(slot)?;
        let mention = self.kernel.mentions.get(&value).and_then(|spans| spans.first().copied());
        let span = mention.or(self.kernel.producer(value).map(|data| data.span))?;
        Some(Site { parameter, span, slot, value, owner, reached, selected, copies: Vec::new() })
    }

    fn branches(&self, site: &Site, seen: &mut FxHashSet<Value>) -> Vec<Site> {
        let (mut pending, mut found) = (vec![site.value], Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            pending.extend(self.arithmetic(value).into_iter().flat_map(|(_, data)| &data.operands));
            let (Some([condition, ..]), Definition::Result(owner, _)) =
                (self.sides(value), self.kernel.definition(value))
            else {
                continue;
            };
            for side in 0..2 {
                let (reached, selected) = match self.kernel[owner].regions.get(side) {
                    Some(&region) => ((region, None), Vec::new()),
                    None => (site.reached, vec![(condition, side == 0)]),
                };
                found.extend(self.site(
                    site.parameter,
                    Slot::Branch(self.key(value), side),
                    owner,
                    reached,
                    selected,
                ));
            }
        }
        found
    }

    /// What is checked or declared on the way to a site, and what its branches make true or false.
    pub fn conditions(&self, site: &Site) -> Conditions {
        let mut conditions = Conditions { stated: Vec::new(), branched: site.selected.clone() };
        self.reaches(self.kernel.body, site.reached, &mut conditions);
        conditions
    }

    fn reaches(&self, region: Region, goal: (Region, Option<Op>), conditions: &mut Conditions) -> bool {
        let before = conditions.stated.len();
        for &op in self.kernel[region].ops.iter().take_while(|&&op| Some(op) != goal.1) {
            let data = &self.kernel[op];
            if matches!(data.kind, Kind::Control(Control::Check(_) | Control::Declare(_))) {
                conditions.stated.push(data.operands[0]);
            } else if let Some(side) =
                data.regions.iter().position(|&inner| self.reaches(inner, goal, conditions))
            {
                conditions.branched.extend(is_choice(data).then(|| (data.operands[0], side == 0)));
                return true;
            }
        }
        if region != goal.0 {
            conditions.stated.truncate(before);
        }
        region == goal.0
    }
}

pub struct Conditions {
    pub stated: Vec<Value>,
    pub branched: Vec<(Value, bool)>,
}

fn is_choice(data: &OpData) -> bool {
    matches!(data.kind, Kind::Control(Control::If) | Kind::Arith(Arith::Select))
}
