//! What an expression stands for while it is lowered.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use nc_dialects::{Arith, Builder, FpModel, Scalar, Span, Struct, Value};

use super::declared::Declared;
use super::lanes::Lanes;
use super::lessons::{Base, Site};
use super::memory::Reader;
use super::packed::Packing;
use super::template::Template;
use super::watch::Scene;

/// The type of a number or a `bool`.
#[derive(Clone, Copy, Debug)]
pub struct Numeric {
    pub base: Base,
    pub complex: bool,
    /// A division of integer literals that left a remainder on the way to this value.
    pub truncated: Option<Span>,
}

impl Numeric {
    pub const BOOL: Numeric = Numeric::known(Scalar::Bool);
    pub const I64: Numeric = Numeric::known(Scalar::I64);

    pub const fn known(scalar: Scalar) -> Numeric {
        Numeric::real(Base::Known(scalar))
    }

    pub const fn real(base: Base) -> Numeric {
        Numeric { base, complex: false, truncated: None }
    }

    pub fn is_open(self) -> bool {
        matches!(self.base, Base::Open(_))
    }

    pub fn part_count(self) -> usize {
        1 + usize::from(self.complex)
    }
}

/// Tuples of tuples of leaves: the form that values, types, places and constants share.
#[derive(Clone, Debug)]
pub enum Tree<T> {
    Leaf(T),
    Tuple(Vec<Tree<T>>),
    /// A struct or an array of them, as a leaf for each field.
    Struct(Arc<Struct>, Vec<T>),
}

impl<T> Tree<T> {
    pub const UNIT: Tree<T> = Tree::Tuple(Vec::new());

    pub fn leaves(&self) -> Vec<&T> {
        match self {
            Tree::Leaf(leaf) => vec![leaf],
            Tree::Tuple(parts) => parts.iter().flat_map(Tree::leaves).collect(),
            Tree::Struct(_, fields) => fields.iter().collect(),
        }
    }

    /// The leaves and the structs.
    pub fn without_tuples(&self) -> Vec<&Tree<T>> {
        match self {
            Tree::Tuple(parts) => parts.iter().flat_map(Tree::without_tuples).collect(),
            _ => vec![self],
        }
    }

    /// How many leaves and tuples there are.
    pub fn size(&self) -> usize {
        match self {
            Tree::Leaf(_) | Tree::Struct(..) => 1,
            Tree::Tuple(parts) => 1 + parts.iter().map(Tree::size).sum::<usize>(),
        }
    }

    pub fn try_map<U, E>(&self, change: &mut impl FnMut(&T) -> Result<U, E>) -> Result<Tree<U>, E> {
        Ok(match self {
            Tree::Leaf(leaf) => Tree::Leaf(change(leaf)?),
            Tree::Struct(layout, fields) => {
                Tree::Struct(layout.clone(), fields.iter().map(change).collect::<Result<_, _>>()?)
            }
            Tree::Tuple(parts) => {
                Tree::Tuple(parts.iter().map(|part| part.try_map(change)).collect::<Result<_, _>>()?)
            }
        })
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Tree<U> {
        let Ok(changed) = self.try_map(&mut |leaf| Ok::<U, std::convert::Infallible>(change(leaf)));
        changed
    }

    /// The same tuples, around other leaves.
    pub fn with_leaves<U>(&self, leaves: impl IntoIterator<Item = U>) -> Tree<U> {
        let mut leaves = leaves.into_iter();
        self.map(|_| leaves.next().expect("there is one for each leaf"))
    }

    /// Whether two trees differ only in their leaves.
    pub fn matches<U>(&self, other: &Tree<U>) -> bool {
        match (self, other) {
            (Tree::Leaf(_), Tree::Leaf(_)) => true,
            (Tree::Struct(ours, _), Tree::Struct(theirs, _)) => Arc::ptr_eq(ours, theirs),
            (Tree::Tuple(ours), Tree::Tuple(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(our, their)| our.matches(their))
            }
            _ => false,
        }
    }
}

pub trait Shaped {
    fn extents(&self) -> &[Value];
}

impl Shaped for DataType {
    fn extents(&self) -> &[Value] {
        &self.shape
    }
}

impl Shaped for Data {
    fn extents(&self) -> &[Value] {
        &self.shape
    }
}

impl<T: Shaped> Tree<T> {
    /// The shape of an array of numbers or of structs, which is empty for one of them. A tuple has none.
    pub fn shape(&self) -> Option<&[Value]> {
        match self {
            Tree::Leaf(leaf) => Some(leaf.extents()),
            Tree::Struct(layout, fields) => {
                let extents = fields[0].extents();
                Some(&extents[..extents.len() - layout.fields[0].shape.len()])
            }
            Tree::Tuple(_) => None,
        }
    }
}

/// The type of an array, or with no axes of a scalar.
#[derive(Clone, Debug)]
pub struct DataType {
    pub element: Numeric,
    pub shape: Vec<Value>,
}

pub type Type = Tree<DataType>;
pub type Val = Tree<Data>;

/// One number: its real part, and its imaginary part if it is complex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parts {
    pub re: Value,
    pub im: Option<Value>,
}

impl From<Value> for Parts {
    fn from(re: Value) -> Parts {
        Parts { re, im: None }
    }
}

impl Parts {
    pub fn complex(re: Value, im: Value) -> Parts {
        Parts { re, im: Some(im) }
    }

    /// From one value or two.
    pub fn of(values: &[Value]) -> Parts {
        Parts { re: values[0], im: values.get(1).copied() }
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        std::iter::once(self.re).chain(self.im)
    }

    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Parts {
        Parts { re: change(self.re), im: self.im.map(change) }
    }
}

/// An array, or with no axes a scalar. The node of a scalar is `Number`, except in a place.
#[derive(Clone)]
pub struct Data {
    pub element: Numeric,
    pub shape: Vec<Value>,
    pub node: Rc<Node>,
    /// About how many ops one element takes.
    pub weight: usize,
    /// Whether computing an element again costs more than loading it.
    pub dear: bool,
    /// Whether computing an element runs an operation that the floating-point checks count.
    pub is_watched: bool,
}

impl Data {
    pub fn new(element: Numeric, shape: Vec<Value>, node: Node) -> Data {
        let (sources, own_weight, dear) = match &node {
            Node::Number(_) => (&[][..], 0, false),
            Node::Elements(..) | Node::Constant(_) | Node::Memory(_) => (&[][..], 1, false),
            Node::Slice(source, _) | Node::Unrounded(source) => (std::slice::from_ref(source), 1, false),
            Node::Gather(sources) => (&sources[..], 1, false),
            Node::Map(map) => (&map.operands[..], 1, map.dear),
            Node::Concat(parts, _) | Node::Interleave(parts) => (&parts[..], 1, false),
            Node::Template(template) => (&[][..], template.weight, template.dear),
            Node::Held(held) => (std::slice::from_ref(&held.source), 1, false),
        };
        let weight = own_weight + sources.iter().map(|source| source.weight).sum::<usize>();
        // A `Held` sees to it that its source is computed only once.
        let dear = !matches!(node, Node::Held(_)) && (dear || sources.iter().any(|source| source.dear));
        let is_watched = sources.iter().any(|source| source.is_watched)
            || matches!(
                node,
                Node::Map(Map { watched: Some(_), .. }) | Node::Template(Template { is_watched: true, .. })
            );
        Data { element, shape, node: Rc::new(node), weight, dear, is_watched }
    }

    pub fn scalar(element: Numeric, parts: impl Into<Parts>) -> Data {
        Data::new(element, Vec::new(), Node::Number(parts.into()))
    }

    pub fn ty(&self) -> DataType {
        DataType { element: self.element, shape: self.shape.clone() }
    }

    pub fn is_scalar(&self) -> bool {
        self.shape.is_empty()
    }
}

/// How to get the element at given indices. Doing so never fails and writes nothing: the checks of an array
/// expression are made where it is written.
pub enum Node {
    /// The same number at all indices.
    Number(Parts),
    /// Each element in row-major order, and where they were made.
    Elements(Vec<Parts>, Site),
    Constant(Table),
    Memory(Window),
    /// With one `Axis` for each axis of the source.
    Slice(Data, Vec<Axis>),
    /// The rows of the first array, at the indices in the second.
    Gather([Data; 2]),
    Map(Map),
    /// With the row at which each part starts.
    Concat(Vec<Data>, Vec<Value>),
    Interleave(Vec<Data>),
    Template(Template),
    Held(Held),
    /// The result of an operator under `double`, as `f64`. Only the next operator sees it.
    Unrounded(Data),
}

/// Constant elements in row-major order.
#[derive(Clone)]
pub struct Table {
    pub scalar: Scalar,
    pub complex: bool,
    pub lanes: Lanes,
    /// Made when the table is first indexed at run time.
    pub view: OnceCell<Value>,
}

/// Some of the elements of a view. A view of complex numbers has one more axis, for their parts.
#[derive(Clone)]
pub struct Window {
    pub view: Value,
    pub axes: Vec<Axis>,
    pub complex: bool,
    /// For a field of structs that have C's layout.
    pub packing: Option<Rc<Packing>>,
    /// What the source says of each element.
    pub range: Option<Declared>,
}

/// Where one index of a source comes from.
#[derive(Clone, Copy)]
pub struct Axis {
    pub start: Value,
    /// The axis of the slice that moves this index, and the step by which it does.
    pub along: Option<(usize, Value)>,
}

pub type Formula = Rc<dyn Fn(&mut Builder, &[Parts]) -> Parts>;

/// A formula, element by element. A scalar operand is repeated.
#[derive(Clone)]
pub struct Map {
    pub formula: Formula,
    pub operands: Vec<Data>,
    /// The type that the formula takes each operand to have.
    pub scalars: Vec<Scalar>,
    pub dear: bool,
    pub span: Span,
    pub model: FpModel,
    /// Only if floats are watched.
    pub scene: Option<Rc<Scene>>,
    /// What the checks then take the formula for, unless nothing can go wrong in it.
    pub watched: Option<Arith>,
}

/// An array that may be used long after it was written down. If that goes wrong, because its memory has
/// changed or because dear work is done twice, the next walk stores it instead.
pub struct Held {
    pub source: Data,
    pub reader: Reader,
    /// How many loops were open.
    pub loops: usize,
    /// The first indices, not all constant, at which it was read.
    pub first_use: RefCell<Option<Vec<Value>>>,
}
