//! Types: reading them from the source, making two agree, and saying how they differ.

use nc_dialects::{Arith, Diagnostic, Scalar, Span, Status, Value};

use super::lessons::{Base, Class};
use super::scope::Frame;
use super::value::{Data, DataType, Numeric, Tree, Type, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{self, Expr, ExprKind, TypeKind};
use crate::limits::{NESTING, RANK, TUPLE_SIZE};
use crate::program::{Item, Namespace};
use crate::spelling::{after, not_found};

const OTHER_TYPES: [(&str, Scalar, bool); 3] =
    [("size", Scalar::I64, false), ("c32", Scalar::F32, true), ("c64", Scalar::F64, true)];

impl<'p> Lowering<'p> {
    pub(super) fn resolve(&mut self, ty: &'p ast::Type) -> Lowered<Type> {
        self.at(ty.span, |this| match &ty.kind {
            TypeKind::Named(name) => this.named_type(name, ty.span),
            TypeKind::Fixed(is_signed, counts) => this.fixed_type(*is_signed, counts),
            TypeKind::Array(element, extents) => {
                let (inner, shape) = (this.resolve(element), this.each(extents, Self::extent));
                let inner = inner?;
                if inner.shape().is_none() {
                    return Err(this.error(element.span, "an array cannot hold tuples", "a tuple"));
                }
                let outer = shape?;
                inner.try_map(&mut |inner| {
                    let shape = [&outer[..], &inner.shape].concat();
                    this.within(&RANK, shape.len()).map(|()| DataType { element: inner.element, shape })
                })
            }
            TypeKind::Struct(name, fields) => this.struct_item(name, fields),
            TypeKind::Tuple(parts) => {
                let parts = this.each(parts, Self::resolve)?;
                this.tuple(parts)
            }
            TypeKind::Function(..) => Err(this.error(
                ty.span,
                "only a parameter of a `fn` can have a function type",
                "a function type",
            )),
        })
    }

    /// A type that may be left out to mean `()`.
    pub(super) fn resolve_result(&mut self, ty: Option<&'p ast::Type>) -> Lowered<Type> {
        ty.map_or(Ok(Tree::UNIT), |ty| self.resolve(ty))
    }

    pub(super) fn tuple<T>(&mut self, parts: Vec<Tree<T>>) -> Lowered<Tree<T>> {
        let tuple = Tree::Tuple(parts);
        self.within(&TUPLE_SIZE, tuple.size() - 1).map(|()| tuple)
    }

    fn extent(&mut self, extent: &'p Expr) -> Lowered<Value> {
        let value = self.bound(extent, "an extent")?;
        match self.builder.integer(value) {
            Some(negative @ ..0) => {
                Err(self.error(extent.span, "an extent cannot be negative", format!("this is {negative}")))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn named_type(&mut self, name: &str, span: Span) -> Lowered<Type> {
        if let Some(generic) = self.frame.types.get(name) {
            return Ok(generic.clone());
        }
        if let Some(alias) = self.find(Namespace::Type, name, span)? {
            return self.alias(alias, span);
        }
        let built_in =
            || Scalar::ALL.into_iter().map(|scalar| (scalar.name(), scalar, false)).chain(OTHER_TYPES);
        if let Some((_, scalar, complex)) = built_in().find(|&(known, ..)| known == name) {
            return Ok(Tree::Leaf(DataType {
                element: Numeric { complex, ..Numeric::known(scalar) },
                shape: Vec::new(),
            }));
        }
        let foreign =
            [("usize", "size"), ("isize", "i64"), ("int", "i32"), ("float", "f32"), ("double", "f64")];
        let error = if let Some(&(_, ours)) = foreign.iter().find(|&&(theirs, _)| theirs == name) {
            not_found("the type", name, span, []).fix(format!("did you mean `{ours}`?"), span, ours)
        } else {
            let declared =
                self.program.names(self.frame.file, Namespace::Type).chain(self.frame.types.keys().copied());
            not_found("the type", name, span, built_in().map(|(name, ..)| name).chain(declared))
        };
        Err(self.report(error))
    }

    /// Whether a parameter of this type is a size, perhaps by way of aliases.
    pub(super) fn is_size(&self, mut ty: &'p ast::Type) -> bool {
        let mut file = self.frame.file;
        for _ in 0..NESTING.most {
            let TypeKind::Named(name) = &ty.kind else { break };
            let Ok(Some(alias)) = self.program.find(file, Namespace::Type, name, ty.span) else {
                return name == "size";
            };
            (file, ty) = (alias.file, &self.program.files[alias.file].aliases[alias.position].ty);
        }
        false
    }

    /// The type that an alias, named at `span`, stands for.
    pub(super) fn alias(&mut self, item: Item, span: Span) -> Lowered<Type> {
        let alias = &self.program.files[item.file].aliases[item.position];
        if self.expanding.contains(&item) {
            let message = format!("the type `{}` is defined in terms of itself", alias.name.text);
            return Err(self.error(span, message, "used inside its own definition"));
        }
        self.expanding.push(item);
        let path = self.lessons.path(0, alias.name.span);
        let ty = self.in_frame(Frame::new(item.file, path), |this| this.resolve(&alias.ty));
        self.expanding.pop();
        ty
    }

    pub(super) fn scalar(&self, element: Numeric) -> Scalar {
        self.lessons.scalar(element.base)
    }

    /// The type that both can have. A real literal can stand for a complex number.
    pub(super) fn join(&mut self, first: Numeric, second: Numeric) -> Option<Numeric> {
        let complex = first.complex || second.complex;
        let fits = |side: Numeric| side.complex == complex || side.is_open();
        if fits(first) && fits(second) { self.mix(first, second) } else { None }
    }

    /// The type of arithmetic on both, where a real number may meet a complex one of its precision.
    pub(super) fn mix(&mut self, first: Numeric, second: Numeric) -> Option<Numeric> {
        let base = self.lessons.unify(first.base, second.base)?;
        let truncated = first.truncated.or(second.truncated).filter(|_| matches!(base, Base::Open(_)));
        Some(Numeric { base, complex: first.complex || second.complex, truncated })
    }

    /// The type of several operands, each of which is compared with those before it.
    pub(super) fn join_all(&mut self, operands: &[Data], origins: &[&Expr]) -> Lowered<Numeric> {
        let mut joined = operands[0].element;
        for (operand, origin) in operands.iter().zip(origins).skip(1) {
            let Some(next) = self.join(joined, operand.element) else {
                return Err(self.operands_differ([joined, operand.element], [origins[0], origin]));
            };
            joined = next;
        }
        Ok(joined)
    }

    /// `value`, which `origin` gave, as a value of this type. With `fill`, a scalar may fill an array.
    pub(super) fn conform(&mut self, value: Val, ty: &Type, origin: &Expr, fill: bool) -> Lowered<Val> {
        let origin = origin.tail();
        if let (Tree::Tuple(values), Tree::Tuple(types), ExprKind::Tuple(origins)) =
            (&value, ty, &origin.kind)
            && values.len() == types.len()
        {
            let parts = values.iter().zip(types).zip(origins);
            return self
                .each(parts, |this, ((value, ty), origin)| this.conform(value.clone(), ty, origin, fill))
                .map(Tree::Tuple);
        }
        let value = if fill { self.repeat_structs(value, ty) } else { value };
        let fits = |this: &mut Self, (data, ty): (&&Data, &DataType)| {
            (data.shape.len() == ty.shape.len() || fill && data.is_scalar())
                && this
                    .join(data.element, ty.element)
                    .is_some_and(|joined| joined.complex == ty.element.complex)
        };
        let leaves = value.leaves();
        if !value.matches(ty) || !leaves.iter().zip(ty.leaves()).all(|pair| fits(self, pair)) {
            return Err(self.mismatch(ty, &value.map(Data::ty), origin));
        }
        let conformed = self.each(leaves.into_iter().zip(ty.leaves()), |this, (data, ty)| {
            let shape = match data.is_scalar() {
                true => ty.shape.clone(),
                false => this.at(origin.span, |this| this.equal_shapes(&ty.shape, &data.shape))?,
            };
            Ok(Data { element: ty.element, shape, ..data.clone() })
        });
        Ok(value.with_leaves(conformed?))
    }

    /// Fills each array of structs in `ty` for which `value` has one struct.
    fn repeat_structs(&mut self, value: Val, ty: &Type) -> Val {
        match (value, ty) {
            (Tree::Tuple(values), Tree::Tuple(types)) if values.len() == types.len() => Tree::Tuple(
                values.into_iter().zip(types).map(|(value, ty)| self.repeat_structs(value, ty)).collect(),
            ),
            (value, _) if value.matches(ty) => self.repeat_struct(value, ty.shape().unwrap_or_default()),
            (value, _) => value,
        }
    }

    /// The shape that both have, by a run-time check if need be.
    pub(super) fn equal_shapes(&mut self, first: &[Value], second: &[Value]) -> Lowered<Vec<Value>> {
        let differ =
            |(&first, &second): (&Value, &Value)| self.difference(first, second).is_some_and(|by| by != 0);
        if first.len() != second.len() || first.iter().zip(second).any(differ) {
            let [first, second] = [first, second].map(|shape| self.show_shape(shape));
            let error = Diagnostic::new(format!("unequal shapes: `[{first}]` and `[{second}]`"));
            return Err(self.always_fails(error.label(self.builder.span, "these shapes never agree")));
        }
        let equal = |(&first, &second): (&Value, &Value)| {
            if self.difference(first, second).is_none() {
                self.require(Arith::Eq, first, second, Status::BOUNDS);
            }
            if self.builder.integer(second).is_some() { second } else { first }
        };
        Ok(first.iter().zip(second).map(equal).collect())
    }

    /// Demands real numbers of a class. `user` names what demands it.
    pub(super) fn demand(
        &mut self,
        element: Numeric,
        class: Class,
        user: &str,
        origin: &Expr,
    ) -> Lowered<()> {
        if !element.complex && self.lessons.constrain(element.base, class) {
            return Ok(());
        }
        let wanted = match class {
            Class::Number if element.complex => "a real number",
            Class::Number => "a number",
            Class::Integer => "an integer",
            Class::Real if element.complex => "a real number",
            Class::Float if element.complex => "a real floating-point number",
            Class::Real | Class::Float => "a floating-point number",
        };
        let found = self.show_element(element);
        let error = Diagnostic::new(format!("{user} needs {wanted}, found `{found}`"));
        let error = error.label(origin.span, format!("this is `{found}`"));
        let to = Numeric::known(class.usual());
        Err(self.report(self.suggest_cast(error, element, to, origin)))
    }

    pub(super) fn mismatch(&mut self, expected: &Type, found: &Type, origin: &Expr) -> Stop {
        let [wanted, given] = [expected, found].map(|ty| self.show(ty));
        let error = Diagnostic::new(format!("mismatched types: expected `{wanted}`, found `{given}`"));
        let mut error = error.label(origin.span, format!("expected `{wanted}`"));
        match (expected, found, &origin.kind) {
            (Tree::Leaf(expected), Tree::Leaf(found), _)
                if found.shape.is_empty() || found.shape.len() == expected.shape.len() =>
            {
                error = self.suggest_cast(error, found.element, expected.element, origin);
            }
            (_, _, ExprKind::Block(statements)) => {
                let last = statements.last().map(|last| after(last.value().span));
                let semicolon =
                    last.map(|end| Span { end: end.end + 1, ..end }).filter(|&span| self.text(span) == ";");
                if let Some(semicolon) =
                    semicolon.filter(|_| has_value(statements.last().map(ast::Statement::value)))
                {
                    error = error.fix("remove this `;` to give the block a value", semicolon, "");
                }
            }
            (Tree::Tuple(parts), ..) if parts.is_empty() => {
                error = error.help("end the statement with `;`, or declare a result with `-> T`");
            }
            _ => {}
        }
        self.report(error)
    }

    /// Reports two operands that should have had one type.
    pub(super) fn operands_differ(&mut self, elements: [Numeric; 2], origins: [&Expr; 2]) -> Stop {
        let [first, second] = elements.map(|element| self.show_element(element));
        let error = Diagnostic::new(format!("mismatched types: `{first}` and `{second}`"))
            .label(origins[1].span, format!("this is `{second}`"))
            .label(origins[0].span, format!("this is `{first}`"));
        let rank = |element: Numeric| {
            (self.scalar(element).is_float(), !element.is_open(), self.scalar(element).bits())
        };
        let lesser = usize::from(rank(elements[1]) <= rank(elements[0]));
        let to = Numeric { complex: elements[lesser].complex, ..elements[1 - lesser] };
        self.report(self.suggest_cast(error, elements[lesser], to, origins[lesser]))
    }

    pub(super) fn suggest_cast(
        &self,
        error: Diagnostic,
        from: Numeric,
        to: Numeric,
        origin: &Expr,
    ) -> Diagnostic {
        let [source, target] = [from, to].map(|element| self.scalar(element));
        let name = self.show_element(to);
        if from.complex && !to.complex {
            return error.help("take `.re`, `.im` or `abs(…)` of a complex number");
        } else if (source, from.complex) == (target, to.complex) || source == Scalar::Bool && target.is_real()
        {
            return error;
        } else if target == Scalar::Bool {
            return error.help("nothing converts to `bool`: compare, as in `x != 0`");
        }
        let help = format!("nothing converts by itself: add `as {name}`");
        match &origin.kind {
            ExprKind::Binary(_, left, right) | ExprKind::Logical(_, left, right)
                if left.span.to(right.span) == origin.span =>
            {
                error.fix(help, origin.span, format!("({}) as {name}", self.text(origin.span)))
            }
            ExprKind::If(..) | ExprKind::Block(_) => error.help(help),
            _ => error.fix(help, after(origin.span), format!(" as {name}")),
        }
    }

    pub(super) fn show(&self, ty: &Type) -> String {
        match ty {
            Tree::Leaf(DataType { element, shape }) if shape.is_empty() => self.show_element(*element),
            Tree::Leaf(DataType { element, shape }) => {
                format!("[{}; {}]", self.show_element(*element), self.show_shape(shape))
            }
            Tree::Struct(layout, _) => match ty.shape().unwrap_or_default() {
                [] => layout.name.clone(),
                shape => format!("[{}; {}]", layout.name, self.show_shape(shape)),
            },
            Tree::Tuple(parts) => {
                format!("({})", parts.iter().map(|part| self.show(part)).collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub(super) fn show_data(&self, data: &Data) -> String {
        self.show(&Tree::Leaf(data.ty()))
    }

    pub(super) fn show_element(&self, element: Numeric) -> String {
        let scalar = self.scalar(element);
        if element.complex { format!("c{}", scalar.bits()) } else { scalar.to_string() }
    }

    fn show_shape(&self, shape: &[Value]) -> String {
        shape.iter().map(|&extent| self.show_integer(extent)).collect::<Vec<_>>().join(", ")
    }
}

fn has_value(statement: Option<&Expr>) -> bool {
    statement.is_some_and(|value| {
        !matches!(value.kind, ExprKind::Assign(..) | ExprKind::For(..) | ExprKind::While(..))
    })
}
