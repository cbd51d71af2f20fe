//! How passes change IR: they copy a function into a new one, and say what each op turns into.
//! Analyses of the old function stay valid throughout, and the builder tidies the new one.

use cranelift_entity::SecondaryMap;

use crate::{Builder, Control, Function, Kind, Op, Region, RegionRole, Value};

/// A pass in progress.
pub trait Rewrite {
    /// Adds to `rewriter.new` whatever replaces `op`, and maps its results.
    /// [`Rewriter::copy`] keeps the op as it is.
    fn op(&mut self, rewriter: &mut Rewriter, op: Op);
}

/// Copies every op.
pub struct Verbatim;

impl Rewrite for Verbatim {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        rewriter.copy(op, self);
    }
}

pub struct Rewriter<'f> {
    pub old: &'f Function,
    pub new: Builder,
    map: SecondaryMap<Value, Option<Value>>,
}

/// The function that `pass` makes of `old`.
pub fn rebuild(old: &Function, pass: &mut impl Rewrite) -> Function {
    rebuild_with(old, Builder::succeeding(old), pass)
}

/// As [`rebuild`], but the origins of constants and the mentions of values are kept.
pub fn rebuild_traced(old: &Function, pass: &mut impl Rewrite) -> Function {
    rebuild_with(
        old,
        Builder::succeeding(old).tracing(!old.origins.is_empty() || !old.mentions.is_empty()),
        pass,
    )
}

fn rebuild_with(old: &Function, builder: Builder, pass: &mut impl Rewrite) -> Function {
    let mut rewriter = Rewriter::new(old, builder);
    let arguments = rewriter.new.arguments();
    let status = rewriter.inline(old.body, &arguments, pass);
    for (&value, spans) in &old.mentions {
        let Some(new) = rewriter.map[value] else { continue };
        spans.iter().for_each(|&span| rewriter.new.mention(new, span));
    }
    rewriter.new.finish(status[0])
}

impl AsMut<Builder> for Rewriter<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.new
    }
}

impl<'f> Rewriter<'f> {
    /// One that has mapped no value yet.
    pub fn new(old: &'f Function, new: Builder) -> Rewriter<'f> {
        Rewriter { old, new, map: SecondaryMap::with_capacity(old.value_count()) }
    }

    /// The new value that stands for an old one.
    pub fn get(&self, old: Value) -> Value {
        self.map[old].expect("a value is defined before it is used")
    }

    pub fn get_all(&self, old: &[Value]) -> Vec<Value> {
        old.iter().map(|&value| self.get(value)).collect()
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old] = Some(new);
    }

    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        debug_assert_eq!(old.len(), new.len());
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// Gives the ops added from now on the span and model of `op`.
    pub fn locate(&mut self, op: Op) {
        (self.new.span, self.new.model) = (self.old[op].span, self.old[op].model);
    }

    /// Rewrites the ops of an old region into the open one, with `arguments` for its parameters, and
    /// returns what it yields. A region may be inlined any number of times.
    pub fn inline(&mut self, region: Region, arguments: &[Value], pass: &mut impl Rewrite) -> Vec<Value> {
        let region = &self.old[region];
        let outer = (self.new.span, self.new.model);
        self.set_all(&region.parameters, arguments);
        for &op in &region.ops {
            self.locate(op);
            pass.op(self, op);
        }
        (self.new.span, self.new.model) = outer;
        self.get_all(&region.yields)
    }

    /// As [`Rewriter::inline`], for the body of another function.
    pub fn inline_other(&mut self, other: &'f Function, arguments: &[Value], pass: &mut impl Rewrite) {
        let outer = (std::mem::replace(&mut self.old, other), std::mem::take(&mut self.map));
        self.inline(other.body, arguments, pass);
        (self.old, self.map) = outer;
    }

    /// Copies an op, handing the ops in its regions to `pass`. An `if` whose condition has become
    /// constant gives way to its branch.
    pub fn copy(&mut self, op: Op, pass: &mut impl Rewrite) {
        let old = self.old;
        let data = &old[op];
        let operands: crate::Values = data.operands.iter().map(|&value| self.get(value)).collect();
        if data.regions.is_empty() {
            match data.results.first() {
                Some(&result) => {
                    let new = match old.origins.get(&result) {
                        Some(elements) => self.new.with_origins(data.kind.clone(), old.ty(result), elements),
                        None => self.new.value(data.kind.clone(), &operands, old.ty(result)),
                    };
                    self.set(result, new);
                }
                None => self.new.statement(data.kind.clone(), &operands),
            }
            return;
        }
        let taken =
            (data.kind == Kind::Control(Control::If)).then(|| self.new.integer(operands[0])).flatten();
        let results = if let Some(condition) = taken {
            self.inline(data.regions[usize::from(condition == 0)], &[], pass)
        } else {
            let role = if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
            let copy_region = |&region: &Region| {
                let parameters = self.new.open(role, &old.types(&old[region].parameters));
                let yields = self.inline(region, &parameters, pass);
                self.new.close(&yields)
            };
            let regions: Vec<Region> = data.regions.iter().map(copy_region).collect();
            self.new.push_with_regions(data.kind.clone(), &operands, &regions, &old.types(&data.results))
        };
        self.set_all(&data.results, &results);
    }
}
