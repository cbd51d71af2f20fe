//! Grows an e-graph from some forms of a formula, where error arises, and takes new forms out of it.

mod extract;
mod facts;
mod rules;
#[cfg(test)]
mod tests;

use egg::{EGraph, ENodeOrVar, Id, Language, PatternAst, Searcher, Subst};
use nc_dialects::Arith;
use rustc_hash::FxHashMap;

use self::extract::Extraction;
use self::facts::{Facts, Signs};
use self::rules::{REPAIRS, Rule, TIDYING};
use crate::estimate::Estimate;
use crate::normal;
use crate::points::{Domain, Point};
use crate::table::estimate;
use crate::term::{Head, Node, Terms};

type Graph = EGraph<Node, Signs>;

/// How often rules and normal forms take turns.
const STEPS: usize = 4;
/// The nodes that either may add in one turn.
const NODES_PER_TURN: usize = 600;
const MATCHES_PER_CLASS: usize = 6;
/// The bits of error that an op has to add, somewhere, to be repaired.
const LOCAL_ERROR: f32 = 2.0;
/// The bits of mean error that a unit of weight has to save, for accurate forms and for short ones.
const THRIFTS: [f32; 2] = [0.03, 0.4];

/// The points at which the e-graph is watched.
pub struct Probes {
    /// Where little overflows, so that a divisor which vanishes there is suspect.
    pub tame: Vec<Point>,
    /// Where the forms so far do badly.
    pub hard: Vec<Point>,
}

/// What lasts from one e-graph to the next.
pub struct Explorer {
    tidying: Vec<Rule>,
    repairs: Vec<Rule>,
    normal_forms: FxHashMap<Id, Vec<Id>>,
}

impl Explorer {
    pub fn new(terms: &mut Terms) -> Explorer {
        let [tidying, repairs] =
            [TIDYING, REPAIRS].map(|rows| rows.iter().map(|row| Rule::new(row, terms)).collect());
        Explorer { tidying, repairs, normal_forms: FxHashMap::default() }
    }

    /// Forms that equal the seeds: the best at all probes, on each side of zero, and at each hard one.
    pub fn explore(&mut self, terms: &mut Terms, domain: &Domain, seeds: &[Id], probes: &Probes) -> Vec<Id> {
        let points: Vec<&Point> = probes.tame.iter().chain(&probes.hard).collect();
        let mut growth =
            Growth { graph: Graph::default(), terms, classes: FxHashMap::default(), probes, points };
        let root = growth.plant(seeds, domain);
        growth.normalise(&mut self.normal_forms);
        for step in 1..=STEPS {
            growth.graph.analysis.step = step;
            growth.rewrite(&self.tidying, &self.repairs);
            growth.normalise(&mut self.normal_forms);
        }
        growth.rewrite(&self.tidying, &[]);

        let Growth { graph, points, terms, .. } = growth;
        let mut groups: Vec<Vec<&Point>> = probes.hard.iter().map(|point| vec![point]).collect();
        for variable in 0..domain.bounds.len().min(4) {
            let (below, above) = points.iter().partition(|point| point[variable] < 0.0);
            groups.extend([below, above].into_iter().filter(|side: &Vec<_>| side.len() < points.len()));
        }
        let aims =
            groups.iter().map(|group| (group, THRIFTS[0])).chain(THRIFTS.map(|thrift| (&points, thrift)));
        aims.map(|(group, thrift)| {
            Extraction::new(&graph, terms, group, thrift).term(graph.find(root), terms)
        })
        .collect()
    }
}

struct Growth<'a> {
    graph: Graph,
    terms: &'a mut Terms,
    /// The class of each term that has been added.
    classes: FxHashMap<Id, Id>,
    probes: &'a Probes,
    /// The tame probes, and then the hard ones.
    points: Vec<&'a Point>,
}

impl Growth<'_> {
    fn plant(&mut self, seeds: &[Id], domain: &Domain) -> Id {
        let root = self.add_term(seeds[0]);
        for &seed in seeds {
            let class = self.add_term(seed);
            self.graph.union(root, class);
        }
        // Rounding may give a sign to what a rewritten form cancels, so only the user's own form is asked.
        for (part, facts) in facts::signs(self.terms, seeds[0], domain) {
            self.learn(self.classes[&part], facts);
        }
        self.graph.rebuild();
        root
    }

    fn learn(&mut self, class: Id, facts: Facts) {
        self.graph.set_analysis_data(class, self.graph[class].data.and(facts));
    }

    fn add_term(&mut self, term: Id) -> Id {
        if let Some(&class) = self.classes.get(&term) {
            return class;
        }
        let node = self.terms[term];
        let node = node.map_children(|operand| self.add_term(operand));
        let class = self.add(node);
        self.classes.insert(term, class);
        class
    }

    fn add(&mut self, node: Node) -> Id {
        let commuted = node.commuted().and_then(|commuted| self.graph.lookup(commuted));
        let class = commuted.unwrap_or_else(|| self.graph.add(node));
        if let Head::Constant(position) = node.head {
            let value = self.terms.constants[position].estimate.value;
            self.graph[class].data = self.graph[class].data.and(Facts::between(value, value));
        }
        class
    }

    /// Every class, the oldest first, and of those first the ones whose ops add most error.
    fn by_urgency(&self, best: &Extraction) -> Vec<(Id, f32)> {
        let classes = self.graph.classes().map(|class| (class.id, best.local_error(class.id, self.terms)));
        let mut classes: Vec<(Id, f32)> = classes.collect();
        classes.sort_by_key(|&(class, error)| (self.graph[class].data.age, -error as i32, class));
        classes
    }

    fn rewrite(&mut self, tidying: &[Rule], repairs: &[Rule]) {
        let best = Extraction::new(&self.graph, self.terms, &self.points, THRIFTS[0]);
        let classes = self.by_urgency(&best);
        let is_urgent =
            |&&(class, error): &&(Id, f32)| error > LOCAL_ERROR || self.graph[class].data.age == 0;
        let everywhere = classes.iter().flat_map(|&(class, _)| self.matches(class, tidying));
        let focused = classes.iter().filter(is_urgent).flat_map(|&(class, _)| self.matches(class, repairs));
        let matches = everywhere.take(2 * NODES_PER_TURN).chain(focused.take(4 * NODES_PER_TURN));
        let matches: Vec<_> = matches.collect();
        let limit = self.graph.total_size() + NODES_PER_TURN;
        for (class, rule, bindings) in matches {
            if self.graph.total_size() < limit && self.holds(&best, class, &rule.to, &bindings) {
                let new = self.instantiate(&rule.to, &bindings);
                self.graph.union(class, new);
            }
        }
        self.graph.rebuild();
    }

    fn matches<'r>(&self, class: Id, rules: &'r [Rule]) -> Vec<(Id, &'r Rule, Subst)> {
        let mut found = Vec::new();
        for rule in rules {
            let ENodeOrVar::ENode(top) = &rule.patterns[0].ast[rule.patterns[0].ast.root()] else { continue };
            if self.graph[class].nodes.iter().all(|node| !node.matches(top)) {
                continue;
            }
            let search = |pattern: &egg::Pattern<Node>| {
                pattern
                    .search_eclass_with_limit(&self.graph, class, MATCHES_PER_CLASS)
                    .map(|found| found.substs)
            };
            for bindings in rule.patterns.iter().filter_map(search).flatten() {
                let facts = |name| bindings.get(name).map_or_else(Facts::default, |&id| self.graph[id].data);
                if (rule.guard)(facts(rule.guarded[0]), facts(rule.guarded[1])) {
                    found.push((class, rule, bindings));
                }
            }
        }
        found
    }

    /// Whether a rule's right side has the class's value at the tame probes. It has none where a new divisor
    /// is zero all over, as `abs(x) + x` is below zero, and cancelling that would merge unequal classes.
    fn holds(&self, best: &Extraction, class: Id, to: &PatternAst<Node>, bindings: &Subst) -> bool {
        self.probes.tame.iter().enumerate().all(|(column, point)| {
            let mut parts: Vec<Estimate> = Vec::with_capacity(to.len());
            for part in to.iter() {
                parts.push(match part {
                    ENodeOrVar::Var(name) => best.estimates(bindings[*name])[column],
                    ENodeOrVar::ENode(node) => {
                        estimate(self.terms, node.head, point, |k| parts[usize::from(node.children()[k])])
                    }
                });
            }
            let (old, new) = (best.estimates(class)[column], parts[parts.len() - 1]);
            let slack = 16.0 * (old.error + new.error + self.terms.format.step(old.value));
            !old.is_finite() || new.is_finite() && (old.value - new.value).abs() <= slack
        })
    }

    fn instantiate(&mut self, pattern: &PatternAst<Node>, bindings: &Subst) -> Id {
        let mut parts: Vec<Id> = Vec::with_capacity(pattern.len());
        for part in pattern.iter() {
            parts.push(match part {
                ENodeOrVar::Var(name) => bindings[*name],
                ENodeOrVar::ENode(node) => self.add(node.map_children(|operand| parts[usize::from(operand)])),
            });
        }
        parts[parts.len() - 1]
    }

    /// Adds the normal forms of each node that are lighter than its class, or where error arises not much heavier.
    fn normalise(&mut self, known: &mut FxHashMap<Id, Vec<Id>>) {
        let best = Extraction::new(&self.graph, self.terms, &self.points, THRIFTS[0]);
        let mut lightest = Extraction::new(&self.graph, self.terms, &[], 1.0);
        let mut work = Vec::new();
        for (class, error) in self.by_urgency(&best) {
            let shortest = lightest.term(class, self.terms);
            let weight = self.terms.weight(shortest);
            let is_urgent = error > LOCAL_ERROR || self.graph[class].data.age == 0;
            let allowance = if is_urgent { 1.5 * weight + 8.0 } else { weight - 0.05 };
            for node in
                self.graph[class].nodes.iter().filter(|node| !node.is_leaf() && node.op() != Some(Arith::Fma))
            {
                let node = node.map_children(|operand| lightest.term(operand, self.terms));
                work.push((class, self.terms.add(node), weight, allowance));
            }
        }
        let limit = self.graph.total_size() + NODES_PER_TURN;
        for (class, term, weight, allowance) in work {
            for &form in &*known.entry(term).or_insert_with(|| normal::forms(self.terms, term)) {
                let allowance = if self.graph.total_size() < limit { allowance } else { weight - 0.05 };
                if self.terms.weight(form) < allowance {
                    let new = self.add_term(form);
                    self.graph.union(class, new);
                }
            }
        }
        self.graph.rebuild();
    }
}
