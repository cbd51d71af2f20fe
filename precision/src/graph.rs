//! Puts a kernel's floats into groups that share a type, and finds where a value passes from one to another.
//!
//! A group is one expression of the source with all its unrolled copies, or an array with what is loaded from it, or a
//! variable that a loop or a branch hands on. All that lies on a cycle is one group, so no recurrence holds a conversion.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use nc_dialects::{
    Arith, ArithShape, Control, Definition, Diagnostic, Element, Function, Kind, Memory, Op, Scalar, Span,
    Value, Wish,
};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond this many, neighbouring expressions share a group, which keeps the linear program small.
const MOST_GROUPS: usize = 96;

pub struct Graph<'f> {
    pub function: &'f Function,
    pub groups: Vec<Group>,
    pub edges: Vec<Edge>,
    pub uses: Vec<Use>,
    /// Of each float that is no constant, and of the address of each array of floats.
    group_of: FxHashMap<Value, usize>,
    /// The group in whose type each op on floats computes.
    hosts: FxHashMap<Op, usize>,
    /// The ops that only serve a check.
    pub checking: FxHashSet<Op>,
}

pub struct Group {
    pub span: Span,
    /// The widest type that the source gives any of it.
    pub declared: Scalar,
    pub wish: Option<Wish>,
    pub values: Vec<Value>,
    pub ops: Vec<Op>,
    /// The positions of the parameters in it.
    pub parameters: Vec<usize>,
    pub is_memory: bool,
}

/// How an op takes an operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It hands it on, or only its size, so one that has saturated stays out of range.
    Copied,
    /// In its own format.
    Aligned,
    /// In any format, as a product does.
    Factor,
}

pub struct Use {
    pub value: Value,
    pub user: Op,
    pub role: Role,
    /// The user's group.
    pub to: usize,
}

/// All uses of one group's values by another, as factors or not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub is_factor: bool,
}

/// The address that a view starts from.
pub fn root(function: &Function, view: Value) -> Value {
    match function.producer(view) {
        Some(data) if matches!(data.kind, Kind::Memory(Memory::View(_)) | Kind::Arith(Arith::Add)) => {
            root(function, data.operands[0])
        }
        _ => view,
    }
}

/// Where the values for an op's results start among its operands, or among what its region at a position yields.
pub fn first_carried(function: &Function, op: Op, region: Option<usize>) -> usize {
    let data = &function[op];
    match (&data.kind, region) {
        (Kind::Control(Control::For(_) | Control::While), None) => data.operands.len() - data.results.len(),
        (_, None) => data.operands.len(),
        (kind, Some(position)) => usize::from(*kind == Control::While.into() && position == 0),
    }
}

impl<'f> Graph<'f> {
    /// The values in `untouched` keep their types.
    pub fn new(function: &'f Function, untouched: &FxHashSet<Value>) -> Result<Graph<'f>, Vec<Diagnostic>> {
        let mut survey = Survey::of(function);
        survey.wishes.extend(
            survey.members.keys().filter(|value| untouched.contains(value)).map(|&value| (value, Wish::Keep)),
        );
        survey.join_cycles();
        if survey.thin_out() {
            survey.join_cycles();
        }
        let (mut groups, mut numbers, mut group_of) =
            (Vec::<Group>::new(), FxHashMap::default(), FxHashMap::default());
        for (&value, &(declared, span)) in &survey.members {
            let number = *numbers.entry(survey.sets.find(value.index())).or_insert(groups.len());
            if number == groups.len() {
                let (values, ops, parameters) = Default::default();
                groups.push(Group { span, declared, wish: None, values, ops, parameters, is_memory: false });
            }
            let group = &mut groups[number];
            group.declared = std::cmp::max_by_key(group.declared, declared, |scalar| scalar.digits());
            group.is_memory |= !function.ty(value).scalar.is_float();
            group
                .parameters
                .extend(function[function.body].parameters.iter().position(|&parameter| parameter == value));
            group.values.push(value);
            group_of.insert(value, number);
        }
        for (value, wish) in survey.wishes {
            let Some(group) = group_of.get(&value).map(|&number| &mut groups[number]) else { continue };
            let wanted = |wish: Wish| if let Wish::Format(scalar) = wish { scalar } else { group.declared };
            if let Some(earlier) = group.wish.filter(|&earlier| wanted(earlier) != wanted(wish)) {
                let error = Diagnostic::new(format!(
                    "this would have to be both `{}` and `{}`",
                    wanted(earlier),
                    wanted(wish)
                ));
                let note = "values share a type if they lie on one cycle, or are read from one array; and a parameter keeps its type unless it is `#[retype]`";
                return Err(vec![error.label(group.span, "").note(note)]);
            }
            group.wish = Some(if group.wish == Some(Wish::Keep) { Wish::Keep } else { wish });
        }
        survey.hosts.iter().for_each(|(op, host)| groups[group_of[host]].ops.push(*op));
        let hosts = survey.hosts.iter().map(|(op, host)| (*op, group_of[host])).collect();
        let uses = survey
            .uses
            .into_iter()
            .map(|(value, user, role, host)| Use { value, user, role, to: group_of[&host] })
            .collect();
        let mut graph =
            Graph { function, groups, edges: Vec::new(), uses, group_of, hosts, checking: survey.checking };
        graph.edges = graph.uses.iter().filter_map(|found| graph.edge(found)).collect();
        graph.edges.sort_unstable();
        graph.edges.dedup();
        Ok(graph)
    }

    pub fn group(&self, value: Value) -> Option<usize> {
        self.group_of.get(&value).copied()
    }

    pub fn host(&self, op: Op) -> Option<usize> {
        self.hosts.get(&op).copied()
    }

    /// `None` for the use of a constant, or one within a group.
    pub fn edge(&self, found: &Use) -> Option<Edge> {
        let from = self.group(found.value).filter(|&from| from != found.to)?;
        Some(Edge { from, to: found.to, is_factor: found.role == Role::Factor })
    }

    /// Its arithmetic, and for a `sum` or a `prod` the op that combines the terms.
    pub fn arithmetic(&self, group: usize) -> impl Iterator<Item = (Op, Arith)> {
        self.groups[group].ops.iter().filter_map(|&op| match self.function[op].kind {
            Kind::Arith(arith) | Kind::Control(Control::Reduce(arith)) => Some((op, arith)),
            _ => None,
        })
    }

    /// Whether it is a parameter or a table that nothing is stored to.
    pub fn is_source(&self, group: usize) -> bool {
        let writes = |user: Op| {
            let result = self.function[user].results.first();
            !self.checking.contains(&user)
                && result.is_none_or(|&result| self.function.ty(result).scalar != Scalar::Bool)
        };
        let is_written = self.uses.iter().any(|found| found.to == group && writes(found.user));
        !is_written && (self.groups[group].is_memory || !self.groups[group].parameters.is_empty())
    }
}

/// The graph while its groups are still being joined. Each is known by any of its values.
struct Survey<'f> {
    function: &'f Function,
    sets: UnionFind<usize>,
    members: BTreeMap<Value, (Scalar, Span)>,
    by_span: FxHashMap<(Span, Scalar), Value>,
    wishes: Vec<(Value, Wish)>,
    hosts: Vec<(Op, Value)>,
    uses: Vec<(Value, Op, Role, Value)>,
    checking: FxHashSet<Op>,
}

impl<'f> Survey<'f> {
    fn of(function: &'f Function) -> Survey<'f> {
        let (members, by_span, wishes, hosts, uses) = Default::default();
        let (sets, checking) = (UnionFind::new(function.value_count()), checking(function));
        let mut survey = Survey { function, sets, members, by_span, wishes, hosts, uses, checking };
        let arguments = &function[function.body].parameters;
        for (position, (parameter, &value)) in function.signature.parameters.iter().zip(arguments).enumerate()
        {
            let wish = function.signature.wishes.parameters.get(&position).copied().unwrap_or(Wish::Keep);
            if let Element::Scalar(scalar) | Element::Complex(scalar) = parameter.element()
                && scalar.is_float()
            {
                survey.members.insert(value, (scalar, function.span));
                parameter.layout.may_be.into_iter().for_each(|twin| survey.join(value, arguments[twin]));
            }
            survey.wishes.extend((wish != Wish::Retype).then_some((value, wish)));
        }
        function.ops_in(&[function.body]).for_each(|op| survey.op(op));
        survey
    }

    fn join(&mut self, a: Value, b: Value) {
        self.sets.union(a.index(), b.index());
    }

    fn is_float(&self, value: Value) -> bool {
        self.function.ty(value).scalar.is_float()
    }

    fn add(&mut self, value: Value, span: Span) {
        self.members.insert(value, (self.function.ty(value).scalar, span));
    }

    /// The result of an op, with its other unrolled copies.
    fn add_result(&mut self, op: Op, value: Value) {
        let span = self.function[op].span;
        self.add(value, span);
        let first = *self.by_span.entry((span, self.function.ty(value).scalar)).or_insert(value);
        self.join(first, value);
    }

    fn op(&mut self, op: Op) {
        let (function, data) = (self.function, &self.function[op]);
        match data.kind {
            Kind::Arith(arith) => self.arithmetic(op, arith),
            Kind::Memory(Memory::View(view)) if view.element.is_float() => {
                let array = root(function, data.results[0]);
                self.members.entry(array).or_insert((view.element, data.span));
                // An offset counts bytes.
                let has_offset = function.operands_of(data.operands[0], Arith::Add).is_some();
                self.wishes.extend(has_offset.then_some((array, Wish::Keep)));
            }
            Kind::Memory(Memory::Load) if self.is_float(data.results[0]) => {
                self.add(data.results[0], data.span);
                self.join(data.results[0], root(function, data.operands[0]));
                self.hosts.push((op, data.results[0]));
            }
            Kind::Memory(Memory::Store) if self.is_float(data.operands[0]) => {
                let array = root(function, data.operands[1]);
                self.uses.push((data.operands[0], op, Role::Copied, array));
                self.hosts.push((op, array));
            }
            Kind::Control(_) => self.control(op),
            _ => {}
        }
    }

    fn control(&mut self, op: Op) {
        let (function, data) = (self.function, &self.function[op]);
        let is_total = matches!(data.kind, Kind::Control(Control::Reduce(_)));
        for (position, &result) in
            data.results.iter().enumerate().filter(|(_, result)| function.ty(**result).scalar.is_float())
        {
            if is_total {
                self.add_result(op, result);
                self.hosts.extend((position == 0).then_some((op, result)));
                self.wishes.extend(data.model.is_strict().then_some((result, Wish::Keep)));
            } else {
                self.add(result, data.span);
            }
            for value in function.handed_along(op).into_iter().map(|list| list[position]) {
                if data.regions.iter().any(|&region| function[region].parameters.contains(&value)) {
                    self.add(value, data.span);
                    self.join(value, result);
                } else {
                    self.uses.push((value, op, if is_total { Role::Aligned } else { Role::Copied }, result));
                }
            }
        }
    }

    fn arithmetic(&mut self, op: Op, arith: Arith) {
        let (function, data) = (self.function, &self.function[op]);
        let floats: Vec<Value> =
            data.operands.iter().copied().filter(|&value| self.is_float(value)).collect();
        let (result, mut varying) = (data.results[0], floats.clone());
        varying.retain(|&value| function.constant(value).is_none());
        if let (Arith::Pin, Some(&wish)) = (arith, function.signature.wishes.variables.get(&data.span)) {
            return self.wishes.extend(varying.first().map(|&value| (value, wish)));
        }
        let host = if !self.is_float(result) {
            // A comparison is made in the type of one operand: a check in that of its subject, or else a computed one.
            let is_read = |value: &&Value| {
                function.producer(**value).is_some_and(|data| data.kind == Memory::Load.into())
            };
            let computed =
                varying.iter().find(|value| !is_read(value)).filter(|_| !self.checking.contains(&op));
            let Some(&host) = computed.or(varying.iter().max()) else { return };
            host
        } else if self.checking.contains(&op) && !varying.is_empty() {
            self.add(result, data.span);
            self.join(result, varying[0]);
            result
        } else {
            self.add_result(op, result);
            result
        };
        self.hosts.push((op, host));
        self.wishes.extend((arith == Arith::Bitcast || data.model.is_strict()).then_some((host, Wish::Keep)));
        let role = match arith {
            Arith::Select | Arith::Abs | Arith::Neg | Arith::Fence => Role::Copied,
            Arith::Cast if self.is_float(result) => Role::Copied,
            _ if arith.mixes_formats() => Role::Factor,
            _ => Role::Aligned,
        };
        self.uses.extend(floats.into_iter().map(|value| (value, op, role, host)));
    }

    fn join_cycles(&mut self) {
        // What only a comparison takes does not flow on.
        let flows = |&&(_, user, ..): &&(Value, Op, Role, Value)| !matches!(self.function[user].kind, Kind::Arith(op) if op.shape() == ArithShape::Compare);
        let ends = |&(value, _, _, host): &(Value, Op, Role, Value)| {
            (self.sets.find(value.index()), self.sets.find(host.index()))
        };
        let flow: DiGraphMap<usize, ()> = self.uses.iter().filter(flows).map(ends).collect();
        for cycle in kosaraju_scc(&flow) {
            cycle.iter().for_each(|&member| _ = self.sets.union(member, cycle[0]));
        }
    }

    /// Whether there were too many groups.
    fn thin_out(&mut self) -> bool {
        let is_held = |value: &Value| !self.is_float(*value) || self.function.producer(*value).is_none();
        let held =
            self.members.keys().copied().filter(is_held).chain(self.wishes.iter().map(|&(value, _)| value));
        let mut seen: FxHashSet<usize> = held.map(|value| self.sets.find(value.index())).collect();
        let sets = self.members.keys().map(|value| self.sets.find(value.index()));
        let free: Vec<usize> = sets.filter(|&set| seen.insert(set)).collect();
        for run in free.chunks(free.len().div_ceil(MOST_GROUPS).max(1)) {
            run.iter().for_each(|&set| _ = self.sets.union(set, run[0]));
        }
        free.len() > MOST_GROUPS
    }
}

/// The comparisons that checks and declared ranges are made of, with the `abs` under them.
fn checking(function: &Function) -> FxHashSet<Op> {
    let is_check =
        |op: &Op| matches!(function[*op].kind, Kind::Control(Control::Check(_) | Control::Declare(_)));
    let mut pending: Vec<Value> =
        function.ops_in(&[function.body]).filter(is_check).map(|op| function[op].operands[0]).collect();
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Definition::Result(op, _) = function.definition(value)
            && matches!(function[op].kind, Kind::Arith(Arith::And | Arith::Le | Arith::Lt | Arith::Abs))
            && found.insert(op)
            && function[op].kind != Arith::Abs.into()
        {
            pending.extend(&function[op].operands);
        }
    }
    found
}
