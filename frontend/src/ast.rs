//! The syntax tree of one file.

use nc_dialects::{Diagnostic, FpModel, Span};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct File {
    /// The path in each `use "path";`.
    pub uses: Vec<Name>,
    /// The items of the standard library that it names, in a `use` or in a call.
    pub imports: Vec<Import>,
    pub kernels: Vec<Routine>,
    pub functions: Vec<Routine>,
    pub constants: Vec<Const>,
    pub aliases: Vec<Alias>,
    /// Its kernels stand alone, so one that has an error is only left out.
    pub is_fpcore: bool,
    /// Why parts of such a file have been left out.
    pub skipped: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Import {
    /// What follows `std::`. It is `*` for every item.
    pub item: Name,
    /// It is in a `use`, so the name is visible without `std::`.
    pub is_used: bool,
}

/// The types that a generic may stand for. Each is a set of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Integer,
    Float,
    Real,
    Complex,
    Number,
}

impl Bound {
    pub const NAMED: [(&str, Bound); 5] = [
        ("integer", Bound::Integer),
        ("float", Bound::Float),
        ("real", Bound::Real),
        ("complex", Bound::Complex),
        ("number", Bound::Number),
    ];
}

/// A `kernel` or a `fn`.
#[derive(Debug)]
pub struct Routine {
    pub name: Name,
    /// The name of a core, as it is written.
    pub title: Option<String>,
    pub doc: String,
    pub model: Option<FpModel>,
    pub no_alloc: bool,
    pub bench: Vec<(String, String)>,
    pub ftz: bool,
    /// It is `#[retype]`, which goes for each float parameter and result that says nothing itself.
    pub retypes: bool,
    /// The names in `#[tune(…)]`.
    pub tuned_outputs: Vec<Name>,
    pub generics: Vec<Name>,
    /// The generics that are written `T: bound`.
    pub bounds: Vec<(Name, Bound)>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    /// Each `within` on the result, with the position of the part of a tuple that it is on.
    pub promises: Vec<(Option<usize>, Tolerance)>,
    /// The conditions after `where`.
    pub conditions: Vec<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub mode: nc_dialects::Mode,
    pub ty: Type,
    pub range: Option<Range>,
    /// With the span of the whole clause.
    pub strides: Option<(Vec<Expr>, Span)>,
    pub may_be: Option<Name>,
    pub within: Option<Tolerance>,
    pub carries: Option<Tolerance>,
    pub wish: Option<Wish>,
}

/// An attribute for precision tuning.
#[derive(Clone, Debug)]
pub struct Wish {
    pub kind: WishKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum WishKind {
    Keep,
    Retype,
    Format(Type),
}

/// `abs A rel R`, with the span of its whole clause.
#[derive(Debug)]
pub struct Tolerance {
    pub absolute: Option<Expr>,
    pub relative: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Const {
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Expr,
}

/// A `type` or a `struct` item.
#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Named(String),
    /// `fix<I, F>`, or if false `ufix<I, F>`.
    Fixed(bool, Vec<Expr>),
    Array(Box<Type>, Vec<Expr>),
    Tuple(Vec<Type>),
    Function(Vec<Type>, Option<Box<Type>>),
    /// Only as what a `struct` item stands for.
    Struct(Name, Vec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub range: Option<Range>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name { name: Name, mutable: bool },
    Ignore,
    Tuple(Vec<Pattern>, Span),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub model: Option<FpModel>,
    pub kind: StatementKind,
    /// It is an `if`, a block or a loop with no `;`, and another statement follows.
    pub lacks_semicolon: bool,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Let(Box<Let>),
    Const(Box<Const>),
    /// `static_assert`, with its message.
    Assert(Expr, Option<String>),
    /// An expression whose value is dropped.
    Effect(Expr),
    /// The last expression of a block, with no `;`.
    Tail(Expr),
}

#[derive(Clone, Debug)]
pub struct Let {
    pub pattern: Pattern,
    pub ty: Option<Type>,
    pub range: Option<Range>,
    pub wish: Option<Wish>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// With its type suffix.
    Number(Literal, Option<Box<Type>>),
    Bool(bool),
    Name(String),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `&&` if true, else `||`.
    Logical(bool, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Call(Box<Call>),
    Index(Box<Expr>, Vec<Subscript>),
    Field(Box<Expr>, Name),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Struct(Name, Vec<(Name, Expr)>),
    Comprehension(Vec<Iteration>, Box<Expr>),
    Block(Vec<Statement>),
    /// A block with an `#[fp_model]`.
    WithModel(FpModel, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `=`, or with an operator `op=`.
    Assign(Option<Operator>, Box<Expr>, Box<Expr>),
    /// A `for` over several ranges is a `for` in a `for`.
    For(Box<Iteration>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    Break,
    Continue,
    Return(Option<Box<Expr>>),
    Fail(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Integer(u128),
    /// The bits when it is rounded once to each of [`Scalar::FLOATS`](nc_dialects::Scalar::FLOATS), and its text
    /// with no sign, suffix or underscore.
    Float([u64; 4], Box<str>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Name,
    pub generics: Vec<GenericArgument>,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum GenericArgument {
    Type(Type),
    Integer(Expr),
    /// A bare name, read both ways.
    Either(Type, Expr),
}

#[derive(Clone, Debug)]
pub enum Subscript {
    Index(Expr),
    Range(Box<Range>),
}

#[derive(Clone, Debug)]
pub struct Range {
    pub start: Option<Expr>,
    pub end: Option<Expr>,
    pub inclusive: bool,
    pub step: Option<Expr>,
    pub span: Span,
}

/// `i in rev(a..b step s)`. The range has both of its ends.
#[derive(Clone, Debug)]
pub struct Iteration {
    pub variable: Name,
    pub range: Range,
    pub reversed: bool,
    pub must_vectorize: bool,
    pub parallel: bool,
}

macro_rules! operators {
    ($($operator:ident $symbol:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator {
            $($operator,)*
        }

        impl Operator {
            pub fn symbol(self) -> &'static str {
                match self {
                    $(Operator::$operator => $symbol,)*
                }
            }

            pub fn from_symbol(symbol: &str) -> Option<Operator> {
                [$(Operator::$operator,)*].into_iter().find(|operator| operator.symbol() == symbol)
            }
        }
    };
}

operators! {
    Add "+" Sub "-" Mul "*" Div "/" Rem "%" And "&" Or "|" Xor "^" Shl "<<" Shr ">>"
    Eq "==" Ne "!=" Lt "<" Le "<=" Gt ">" Ge ">="
}

impl Routine {
    pub fn has_promise(&self) -> bool {
        !self.promises.is_empty() || self.parameters.iter().any(|parameter| parameter.within.is_some())
    }
}

impl Range {
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        [&self.start, &self.end, &self.step].into_iter().flatten().for_each(|bound| bound.walk(visit));
    }
}

impl Expr {
    /// Visits this expression and every one inside it, except those in types.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use ExprKind as Kind;
        visit(self);
        match &self.kind {
            Kind::Number(..) | Kind::Bool(_) | Kind::Name(_) | Kind::Break | Kind::Continue => {}
            Kind::Negate(inner)
            | Kind::Not(inner)
            | Kind::Cast(inner, _)
            | Kind::Field(inner, _)
            | Kind::WithModel(_, inner)
            | Kind::Fail(inner) => inner.walk(visit),
            Kind::Binary(_, first, second)
            | Kind::Logical(_, first, second)
            | Kind::Assign(_, first, second)
            | Kind::While(first, second) => [first, second].iter().for_each(|part| part.walk(visit)),
            Kind::Call(call) => call.arguments.iter().for_each(|argument| argument.walk(visit)),
            Kind::Index(array, subscripts) => {
                array.walk(visit);
                subscripts.iter().for_each(|subscript| match subscript {
                    Subscript::Index(index) => index.walk(visit),
                    Subscript::Range(range) => range.walk(visit),
                });
            }
            Kind::Tuple(parts) | Kind::Array(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Kind::Struct(_, fields) => fields.iter().for_each(|(_, value)| value.walk(visit)),
            Kind::Comprehension(iterations, body) => {
                iterations.iter().for_each(|iteration| iteration.range.walk(visit));
                body.walk(visit);
            }
            Kind::Block(statements) => statements.iter().for_each(|statement| statement.value().walk(visit)),
            Kind::If(condition, then, otherwise) => {
                [condition, then].into_iter().chain(otherwise).for_each(|part| part.walk(visit));
            }
            Kind::For(iteration, body) => {
                iteration.range.walk(visit);
                body.walk(visit);
            }
            Kind::Return(value) => value.iter().for_each(|value| value.walk(visit)),
        }
    }

    /// The expression that gives a tuple this part, or else this one.
    pub fn part(&self, position: usize) -> &Expr {
        if let ExprKind::Tuple(parts) = &self.tail().kind {
            parts.get(position).unwrap_or(self)
        } else {
            self
        }
    }

    /// The expression that gives a block its value, or else this one.
    pub fn tail(&self) -> &Expr {
        match &self.kind {
            ExprKind::Block(statements) => match statements.last() {
                Some(Statement { kind: StatementKind::Tail(tail), .. }) => tail.tail(),
                _ => self,
            },
            _ => self,
        }
    }
}

impl Pattern {
    fn has_mutable(&self) -> bool {
        match self {
            Pattern::Name { mutable, .. } => *mutable,
            Pattern::Ignore => false,
            Pattern::Tuple(parts, _) => parts.iter().any(Pattern::has_mutable),
        }
    }
}

impl Statement {
    pub fn declares_mutable(&self) -> bool {
        matches!(&self.kind, StatementKind::Let(binding) if binding.pattern.has_mutable())
    }

    pub fn value(&self) -> &Expr {
        match &self.kind {
            StatementKind::Let(binding) => &binding.value,
            StatementKind::Const(constant) => &constant.value,
            StatementKind::Assert(value, _) | StatementKind::Effect(value) | StatementKind::Tail(value) => {
                value
            }
        }
    }
}
