//! The one list of passes, and the one loop that runs them.

use std::time::{Duration, Instant};

use nc_backend as backend;
use nc_checks as checks;
use nc_dialects::Dialect::{Machine, Numeric, Vector};
use nc_dialects::{Diagnostic, Dialect, Function, Knob, Module, Target, Version, verify};
use nc_rewrite as rewrite;

/// Every pass that `nc compile` runs, in order. The names are also what `nc opt` takes.
#[rustfmt::skip]
pub const PASSES: &[Pass] = &[
    FIXED,
    numeric("declared", "checks the declared ranges that are of use, and drops the rest", |f, t| Ok(rewrite::settle_declared_ranges(f, t))),
    BOUNDS,
    DCE,
    numeric("unroll", "unrolls short loops of constant length", |f, _| Ok(rewrite::unroll(f))),
    BOUNDS,
    numeric("promote", "keeps array elements in values", |f, _| Ok(rewrite::promote(f))),
    DCE,
    numeric("normalise", "gives loops a step of 1 and no other counters", |f, _| Ok(rewrite::normalise(f))),
    BOUNDS,
    numeric("segments", "runs a loop in segments, in which no index wraps round", |f, _| Ok(rewrite::segments(f))),
    numeric("edges", "runs apart the iterations at which an index is clamped", |f, _| Ok(rewrite::cut_edges(f))),
    numeric("hoist-checks", "takes checks out of loops", |f, _| Ok(rewrite::hoist_checks(f))),
    numeric("merge-stores", "stores once after an `if` whose branches both store", |f, _| Ok(rewrite::merge_stores(f))),
    DCE,
    numeric("compensation", "shields compensated sums from the `fast` model", |f, _| Ok(rewrite::keep_compensation(f))),
    numeric("reorder-sums", "turns the sums that may be reordered into plain loops", |f, _| Ok(rewrite::reorder_sums(f))),
    DCE,
    numeric("fuse-loops", "merges loops over one range, and drops the scratch between them", |f, t| Ok(rewrite::fuse_loops(f, t))).switched_by(Knob::Fuse),
    numeric("collapse", "makes one loop of two that walk straight through their arrays", |f, _| Ok(rewrite::collapse(f))),
    numeric("algebra", "simplifies by identities that change no value", |f, t| Ok(rewrite::algebra(f, t))),
    numeric("identities", "applies the identities that each op's model allows", |f, t| Ok(rewrite::identities(f, t))),
    numeric("reassociate", "regroups the sums, products and polynomials that may be reordered", |f, t| Ok(rewrite::reassociate(f, t))),
    numeric("proved", "applies the identities that ranges prove exact", |f, t| Ok(rewrite::proved_identities(f, t))),
    numeric("watches", "drops the floating-point checks that ranges prove needless", |f, _| Ok(checks::narrow(f))),
    numeric("quotients", "multiplies in place of dividing and taking roots", |f, t| Ok(rewrite::quotients(f, t))),
    numeric("math", "replaces each math function with its code", rewrite::expand_math),
    numeric("ranges", "drops the paths and checks that the ranges of values rule out", |f, _| Ok(rewrite::apply_ranges(f))),
    numeric("threads", "cuts each `parallel for` into chunks, with a plain loop in each", |f, t| Ok(rewrite::share_loops(f, t))),
    numeric("narrow", "computes integers in the narrowest types that are exact", |f, t| Ok(rewrite::narrow(f, t))),
    numeric("casts", "converts floats to short ranges of integers with two comparisons", |f, t| Ok(rewrite::clamped_casts(f, t))),
    numeric("nests", "orders nests of loops, and picks their lanes and register tiles", |f, t| Ok(rewrite::schedule_nests(f, t))),
    numeric("carried", "takes searches out of loops, and computes running values before their uses", |f, _| Ok(rewrite::untangle(f))),
    numeric("skew", "runs rows that depend on each other together, each a step behind the one before", |f, t| Ok(rewrite::skew_rows(f, t))),
    numeric("masks", "runs apart the iterations in which a test of the index may fail", |f, t| Ok(rewrite::cut_masks(f, t))),
    numeric("keys", "finds the least or greatest of many floats as that of integers", |f, t| Ok(rewrite::keys(f, t))),
    numeric("vectorise", "runs loops in lanes, and lowers to the vector dialect", rewrite::vectorise).lowering_to(Vector),
    DCE,
    DEMANDS,
    vector("filters", "puts a quick test before each run of floating-point checks", |f, t| Ok(checks::expand(f, t))),
    vector("chunks", "fits the size of chunks to the lanes and tiles in them", |f, _| Ok(rewrite::fit_chunks(f))),
    vector("scratch", "puts scratch on the stack or the heap", |f, _| Ok(rewrite::scratch(f))),
    vector("totals", "lets neighbouring lanes of a narrow integer sum share a partial result", |f, t| Ok(rewrite::totals(f, t))),
    vector("folds", "reduces short records where their fields lie", |f, t| Ok(rewrite::folds(f, t))).switched_by(Knob::Permutes),
    vector("permutes", "merges permutes, and moves them to where they cost least", |f, t| Ok(rewrite::permutes(f, t))).switched_by(Knob::Permutes),
    vector("spread", "orders widened lanes to suit dot products and packs", |f, t| Ok(rewrite::spread(f, t))),
    vector("windows", "slides windows by shifts, in place of overlapping reads", |f, t| Ok(rewrite::windows(f, t))).switched_by(Knob::Windows),
    vector("extremes", "takes `min` and `max` of finite values by one comparison", |f, t| Ok(rewrite::extremes(f, t))),
    vector("networks", "takes many `min` and `max` by one comparison each, after one test of their inputs", |f, t| Ok(rewrite::networks(f, t))),
    vector("fuse", "fuses multiplications into additions", |f, t| Ok(rewrite::fuse(f, t))),
    vector("probes", "makes bad inputs raise a flag in the rehearsal of a checked kernel", |f, t| Ok(checks::probe(f, t))),
    vector("legalise", "expands the ops that the target lacks", |f, t| Ok(rewrite::legalise(f, t))),
    vector("split", "splits vectors into registers", |f, t| Ok(rewrite::split(f, t))),
    DCE,
    vector("overlap", "runs the stages of a long loop body on different iterations", |f, t| Ok(rewrite::overlap(f, t))).switched_by(Knob::Overlap),
    vector("addresses", "steps addresses along loops, in place of multiplying", |f, t| Ok(rewrite::addresses(f, t))),
    DCE,
    vector("prefetch", "asks for the cache lines that a loop will reach", |f, _| Ok(rewrite::prefetch(f))),
    REHEARSE,
    VERSIONS,
    vector("select", "picks instructions, and lowers to the machine dialect", backend::select).lowering_to(Machine),
    machine("schedule", "orders the instructions of each block", |f, _| backend::schedule(f)),
    machine("allocate", "gives each value a register", |f, _| backend::allocate(f)),
];

const FIXED: Pass =
    numeric("fixed", "computes fixed-point numbers as integers", |f, _| Ok(rewrite::lower_fixed(f)));

const REHEARSE: Pass =
    vector("rehearse", "joins a checked kernel and its rehearsal", |f, _| Ok(checks::merge(f)));

const VERSIONS: Pass =
    vector("versions", "joins the tuned versions of a kernel", |f, _| Ok(rewrite::join_versions(f)));

const BOUNDS: Pass = numeric("bounds", "removes the checks that cannot fail", |f, _| Ok(rewrite::bounds(f)));

/// It changes nothing, so `nc explain` can go on where it fails.
pub(crate) const DEMANDS: Pass =
    vector("demands", "enforces `#[must_vectorize]` and `#[no_alloc]`", |f, _| {
        let broken = [rewrite::diagnose_scalar_loops(f), rewrite::diagnose_heap(f)];
        let errors: Vec<Diagnostic> = broken.into_iter().filter_map(Result::err).flatten().collect();
        // Floating-point checks may need scratch, or keep a loop scalar.
        if errors.is_empty() || f.watching.is_some() { Ok(f.clone()) } else { Err(errors) }
    });

const DCE: Pass = Pass {
    takes: &[Numeric, Vector],
    ..numeric("dce", "removes what no result depends on", |f, _| Ok(rewrite::dce(f)))
};

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The dialects that it works on.
    takes: &'static [Dialect],
    /// The dialect that it turns them into, if that is another.
    lowers_to: Option<Dialect>,
    /// What lets tuning leave it out.
    switch: Option<Knob>,
    apply: Apply,
}

type Apply = fn(&Function, &Target) -> Result<Function, Vec<Diagnostic>>;

const fn numeric(name: &'static str, summary: &'static str, apply: Apply) -> Pass {
    Pass { name, summary, takes: &[Numeric], lowers_to: None, switch: None, apply }
}

const fn vector(name: &'static str, summary: &'static str, apply: Apply) -> Pass {
    Pass { name, summary, takes: &[Vector], lowers_to: None, switch: None, apply }
}

const fn machine(name: &'static str, summary: &'static str, apply: Apply) -> Pass {
    Pass { name, summary, takes: &[Machine], lowers_to: None, switch: None, apply }
}

/// The passes up to the last that leaves the IR in this dialect.
pub fn through(dialect: Dialect) -> &'static [Pass] {
    &PASSES[..PASSES.iter().position(|pass| pass.lowers_to > Some(dialect)).unwrap_or(PASSES.len())]
}

/// These passes, but with straight-line code packed in its written order and every permute left where it arises.
pub fn without_permute_optimisation(passes: &[Pass]) -> Vec<Pass> {
    let plain = |pass: &Pass| match pass.name {
        "vectorise" => Some(pass.with(rewrite::vectorise_plainly)),
        "folds" | "permutes" | "windows" => None,
        _ => Some(*pass),
    };
    passes.iter().filter_map(plain).collect()
}

/// Each pass once, in the order in which they first run.
pub fn distinct() -> impl Iterator<Item = Pass> {
    let is_first = |&(position, pass): &(usize, &Pass)| {
        PASSES[..position].iter().all(|earlier| earlier.name != pass.name)
    };
    PASSES.iter().enumerate().filter(is_first).map(|(_, pass)| *pass)
}

/// Runs passes over every kernel. After each, `observe` sees the IR and the time that the pass took.
pub(crate) fn run(
    module: &mut Module,
    passes: &[Pass],
    target: &Target,
    verify_each: bool,
    mut observe: impl FnMut(&Pass, &Module, Duration),
) -> Result<(), Vec<Diagnostic>> {
    for pass in passes {
        let start = Instant::now();
        module.kernels = for_each_kernel(module, |kernel| pass.run(kernel, target))?;
        let time = start.elapsed();
        if verify_each {
            verify_after(module, &format!("the pass `{}`", pass.name))?;
        }
        observe(pass, module, time);
    }
    Ok(())
}

/// The result for each kernel, or else the errors of them all.
pub(crate) fn for_each_kernel<T>(
    module: &Module,
    work: impl Fn(&Function) -> Result<T, Vec<Diagnostic>>,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    let (mut results, mut errors) = (Vec::new(), Vec::new());
    for kernel in &module.kernels {
        match work(kernel) {
            Ok(result) => results.push(result),
            Err(found) => errors.extend(found),
        }
    }
    if errors.is_empty() { Ok(results) } else { Err(errors) }
}

/// Verifies IR that nc has made itself, so that a fault in it is the fault of `maker`.
pub(crate) fn verify_after(module: &Module, maker: &str) -> Result<(), Vec<Diagnostic>> {
    let blame = |error: Diagnostic| Diagnostic {
        message: format!("internal error: {maker} made wrong IR: {}", error.message),
        ..error
    };
    let both =
        |kernel: &Function| verify(kernel).and_then(|()| kernel.rehearsal.as_deref().map_or(Ok(()), verify));
    for_each_kernel(module, both).map(drop).map_err(|errors| errors.into_iter().map(blame).collect())
}

impl Pass {
    /// The same pass, done in another way.
    pub fn with(self, apply: Apply) -> Pass {
        Pass { apply, ..self }
    }

    const fn lowering_to(self, dialect: Dialect) -> Pass {
        Pass { lowers_to: Some(dialect), ..self }
    }

    const fn switched_by(self, knob: Knob) -> Pass {
        Pass { switch: Some(knob), ..self }
    }

    fn run(&self, kernel: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
        self.accept(kernel)?;
        let mut result = self.apply_as_tuned(kernel, target)?;
        if let Some(rehearsal) = kernel.rehearsal.as_ref().filter(|_| self.name != REHEARSE.name) {
            result.rehearsal = Some(self.run(rehearsal, target)?.into());
        }
        result.versions.clear();
        for version in kernel.versions.iter().filter(|_| self.name != VERSIONS.name) {
            let kernel = self.run(&version.kernel, target)?;
            result.versions.push(Version { sizes: version.sizes.clone(), kernel });
        }
        Ok(result)
    }

    fn apply_as_tuned(&self, kernel: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
        if kernel.knobs.is_none() || kernel.dialect == Machine || self.lowers_to == Some(Machine) {
            return (self.apply)(kernel, target);
        }
        let narrower = || [16, 32].into_iter().filter(|&bytes| bytes < target.vector_bytes);
        let vector_bytes = kernel.choose(Knob::VectorBytes, None, target.vector_bytes, narrower);
        let result = (self.apply)(kernel, &Target { vector_bytes, ..target.clone() })?;
        let size = |function: &Function| function.ops_in(&[function.body]).count();
        let is_left_out = |knob: Knob| size(&result) != size(kernel) && !kernel.switch(knob, None, true);
        Ok(if self.switch.is_some_and(is_left_out) { kernel.clone() } else { result })
    }

    fn accept(&self, kernel: &Function) -> Result<(), Vec<Diagnostic>> {
        if self.name != FIXED.name && kernel.has_type(|ty| ty.scalar.is_fixed()) {
            let error = Diagnostic::new(format!("the pass `{}` takes no fixed-point values", self.name));
            return Err(vec![error.label(kernel.span, "this has some").help("run the pass `fixed` first")]);
        } else if self.takes.contains(&kernel.dialect) {
            return Ok(());
        }
        let wanted: Vec<String> = self.takes.iter().map(Dialect::to_string).collect();
        let error = Diagnostic::new(format!("the pass `{}` takes {} IR", self.name, wanted.join(" or ")))
            .label(kernel.span, format!("by then this is {} IR", kernel.dialect))
            .help("`nc opt --list` shows the passes in order");
        Err(vec![error])
    }
}
