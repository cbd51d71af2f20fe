//! What one walk learns for the next: the types of literals, and the places that need another treatment.

use nc_dialects::{Scalar, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// A place in the source, in one inlined copy of its function. It is the same in every walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub path: u32,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lesson {
    /// The array made here must be in memory: its sources change, it is dear to compute again, or it is
    /// held in SSA values and indexed at run time.
    Store,
    /// This comprehension must be a loop, since an unrolled element is wrong in a branch that may not run.
    Roll,
    /// This call returns arrays from inside a branch or a loop, so they need scratch from its start.
    ReturnInMemory,
    /// The code that a doubtful condition skips here has given what types it has.
    Looked,
}

/// The real type of a number, or of each part of a complex number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Known(Scalar),
    /// It comes from literals alone, and is inferred.
    Open(Variable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Number,
    Integer,
    /// Floating-point or fixed-point.
    Real,
    Float,
}

impl Class {
    pub fn holds(self, scalar: Scalar) -> bool {
        match self {
            Class::Number => scalar != Scalar::Bool,
            Class::Integer => scalar.is_integer(),
            Class::Real => scalar.is_real(),
            Class::Float => scalar.is_float(),
        }
    }

    /// The type of a value of which nothing else is known.
    pub fn usual(self) -> Scalar {
        if matches!(self, Class::Real | Class::Float) { Scalar::F64 } else { Scalar::I64 }
    }

    fn includes(self, other: Class) -> bool {
        self == other || self == Class::Number || (self, other) == (Class::Real, Class::Float)
    }
}

/// What is known of a set of variables that have one type.
#[derive(Clone, Copy)]
struct Knowledge {
    class: Class,
    exactly: Option<Scalar>,
    /// What to take in place of `i64` or `f64` if nothing decides.
    preferred: Option<Scalar>,
}

impl Knowledge {
    fn guess(self) -> Scalar {
        self.exactly.or(self.preferred).unwrap_or(self.class.usual())
    }

    fn meet(self, other: Knowledge) -> Option<Knowledge> {
        let class = if self.class.includes(other.class) { other.class } else { self.class };
        let exactly = self.exactly.or(other.exactly);
        let agrees = other.class.includes(class)
            && other.exactly.is_none_or(|scalar| Some(scalar) == exactly)
            && exactly.is_none_or(|scalar| class.holds(scalar));
        agrees.then_some(Knowledge { class, exactly, preferred: self.preferred.or(other.preferred) })
    }
}

#[derive(Default)]
pub struct Lessons {
    /// Goes up whenever a guess turns out wrong.
    pub revision: u64,
    paths: FxHashMap<Site, u32>,
    learnt: FxHashSet<(Lesson, Site)>,
    variables: FxHashMap<(Site, usize), Variable>,
    /// A union-find forest: each variable's parent, the size of its tree, and at a root what is known.
    forest: Vec<(Variable, usize, Knowledge)>,
    /// The variables of those `let mut` that start as a real literal and are given a complex number.
    complex: FxHashSet<Variable>,
}

impl Lessons {
    /// The number of the chain of calls that extends `parent` by the call at `span`. The empty chain is 0.
    pub fn path(&mut self, parent: u32, span: Span) -> u32 {
        let next = self.paths.len() as u32 + 1;
        *self.paths.entry(Site { path: parent, span }).or_insert(next)
    }

    pub fn learn(&mut self, lesson: Lesson, site: Site) {
        self.revision += u64::from(self.learnt.insert((lesson, site)));
    }

    pub fn knows(&self, lesson: Lesson, site: Site) -> bool {
        self.learnt.contains(&(lesson, site))
    }

    pub fn learn_complex(&mut self, variable: Variable) {
        self.revision += u64::from(self.complex.insert(variable));
    }

    pub fn is_complex(&self, base: Base) -> bool {
        matches!(base, Base::Open(variable) if self.complex.contains(&variable))
    }

    /// The type of the `number`th open value at `site`.
    pub fn open(&mut self, site: Site, number: usize, class: Class, preferred: Option<Scalar>) -> Base {
        let next = Variable(self.forest.len());
        let variable = *self.variables.entry((site, number)).or_insert(next);
        if variable == next {
            self.forest.push((next, 1, Knowledge { class, exactly: None, preferred }));
        }
        Base::Open(variable)
    }

    fn root(&self, mut variable: Variable) -> usize {
        while self.forest[variable.0].0 != variable {
            variable = self.forest[variable.0].0;
        }
        variable.0
    }

    fn knowledge(&self, base: Base) -> Knowledge {
        match base {
            Base::Known(scalar) => Knowledge { class: Class::Number, exactly: Some(scalar), preferred: None },
            Base::Open(variable) => self.forest[self.root(variable)].2,
        }
    }

    fn update(&mut self, base: Base, knowledge: Knowledge) {
        if let Base::Open(variable) = base {
            let root = self.root(variable);
            let earlier = std::mem::replace(&mut self.forest[root].2, knowledge);
            self.revision += u64::from(earlier.guess() != knowledge.guess());
        }
    }

    /// The type, or the best guess at it.
    pub fn scalar(&self, base: Base) -> Scalar {
        self.knowledge(base).guess()
    }

    /// The type, if it is more than a guess.
    pub fn decided(&self, base: Base) -> Option<Scalar> {
        self.knowledge(base).exactly
    }

    /// Whether two types are one, which nothing has yet tied to integers or to floats.
    pub fn may_become_float_with(&self, first: Base, second: Base) -> bool {
        let (Base::Open(a), Base::Open(b), known) = (first, second, self.knowledge(first)) else {
            return false;
        };
        self.root(a) == self.root(b) && known.class == Class::Number && known.exactly.is_none()
    }

    /// Makes two types the same, if they can be.
    pub fn unify(&mut self, first: Base, second: Base) -> Option<Base> {
        if first == second {
            return Some(first);
        }
        let joined = self.knowledge(first).meet(self.knowledge(second))?;
        self.update(first, joined);
        self.update(second, joined);
        let (Base::Open(first), Base::Open(second)) = (first, second) else {
            return joined.exactly.map(Base::Known);
        };
        let mut roots = [self.root(first), self.root(second)];
        roots.sort_by_key(|&root| self.forest[root].1);
        if roots[0] != roots[1] {
            self.forest[roots[0]].0 = Variable(roots[1]);
            self.forest[roots[1]].1 += self.forest[roots[0]].1;
        }
        Some(Base::Open(first))
    }

    /// Confines a type to a class, if it can be.
    pub fn constrain(&mut self, base: Base, class: Class) -> bool {
        let joined = self.knowledge(base).meet(Knowledge { class, exactly: None, preferred: None });
        joined.inspect(|&joined| self.update(base, joined)).is_some()
    }
}
