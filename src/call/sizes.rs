//! Finds a call's sizes from the shapes of its arrays.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use nc_dialects::{Extent, ExtentOp, MAX_EXTENT, Parameter, ParameterType, Signature, read_lane};

use crate::error::quoted_list;
use crate::{Array, Error, Result, describe};

pub struct Sizes<'s> {
    signature: &'s Signature,
    names: Vec<String>,
    /// By position, each size that is known, and the array that it follows from unless it was given.
    known: Vec<Option<(i64, Option<usize>)>>,
    equations: Vec<Equation>,
}

/// What one array says about the sizes.
struct Equation {
    extent: Extent,
    actual: i64,
    /// The position of the array.
    parameter: usize,
    /// `None` where the equation counts all of its elements.
    axis: Option<usize>,
}

enum Solution {
    Impossible,
    Unique(i64),
    Ambiguous,
}

impl<'s> Sizes<'s> {
    pub fn new(signature: &'s Signature) -> Sizes<'s> {
        let names = describe::names(signature);
        Sizes { signature, known: vec![None; names.len()], names, equations: Vec::new() }
    }

    /// Takes note of the argument for the parameter at this position.
    pub fn observe(&mut self, parameter: usize, array: &Array, may_be_flat: bool) -> Result<()> {
        self.observe_shape(parameter, &array.shape, may_be_flat)?;
        if is_size(self.signature, parameter) {
            self.give(parameter, read_lane(&array.bytes) as i64)
        } else {
            Ok(())
        }
    }

    pub fn give(&mut self, position: usize, size: i64) -> Result<()> {
        if size < 0 && self.signature.parameters[position].ty == ParameterType::Size {
            return Err(Error::input(format!(
                "the size `{}` must be at least 0, not {size}",
                self.names[position]
            )));
        }
        self.known[position] = Some((size, None));
        Ok(())
    }

    pub fn observe_shape(&mut self, parameter: usize, shape: &[usize], may_be_flat: bool) -> Result<()> {
        let declared = &self.signature.parameters[parameter];
        let (name, extents) = (&declared.name, describe::shape(declared));
        let equation =
            |extent, actual: usize, axis| Equation { extent, actual: actual as i64, parameter, axis };
        if extents.len() == shape.len() {
            let axes = extents.iter().zip(shape).enumerate();
            let several = extents.len() > 1;
            self.equations.extend(
                axes.map(|(axis, (extent, &actual))| {
                    equation(extent.clone(), actual, several.then_some(axis))
                }),
            );
        } else if may_be_flat && shape.len() <= 1 && !extents.is_empty() {
            let times = |a, b| Extent::Binary(ExtentOp::Mul, Box::new(a), Box::new(b));
            let count = extents[1..].iter().cloned().fold(extents[0].clone(), times);
            self.equations.push(equation(count, shape.iter().product(), None));
        } else {
            let help = match extents.len() {
                0 => "give a single value".into(),
                1 => "give an array with 1 axis".into(),
                axes => format!("give an array with {axes} axes"),
            };
            let ty = describe::parameter_type(declared, &self.names);
            return Err(
                Error::input(format!("`{name}` is `{ty}`, but its value has shape {shape:?}")).help(help)
            );
        }
        Ok(())
    }

    /// Settles the sizes that it can, one unknown at a time, and demands that all the arrays agree with them.
    pub fn infer(&mut self) -> Result<()> {
        // A plain `n` goes first, so that a mismatch is blamed on the array with the harder extent.
        self.equations.sort_by_key(|equation| matches!(equation.extent, Extent::Binary(..)));
        while let Some((size, value, array)) = self.next_size()? {
            self.known[size] = Some((value, Some(array)));
        }
        Ok(())
    }

    /// Settles every size.
    pub fn solve(&mut self) -> Result<()> {
        self.infer()?;
        self.pack_strides();
        self.infer()?;
        let is_open = |&position: &usize| is_size(self.signature, position) && self.known[position].is_none();
        let open: Vec<&str> =
            (0..self.names.len()).filter(is_open).map(|size| &self.names[size][..]).collect();
        match open.first() {
            None => Ok(()),
            Some(first) => Err(Error::usage(format!(
                "the arrays do not determine {}",
                quoted_list(open.iter().copied())
            ))
            .help(format!("add `{first}=VALUE`"))),
        }
    }

    /// Gives each stride that is still open the least value that keeps its arrays' elements apart, last axes first.
    fn pack_strides(&mut self) {
        let axes =
            |parameter: &'s Parameter| describe::shape(parameter).iter().zip(&parameter.layout.strides);
        let parameters = &self.signature.parameters;
        for (position, (_, stride)) in
            parameters.iter().enumerate().flat_map(|(k, array)| axes(array).rev().map(move |axis| (k, axis)))
        {
            let Extent::Size(open) = *stride else { continue };
            let value = |extent: &Extent| extent.evaluate(&|size| self.value(size));
            let users = parameters.iter().filter(|array| array.layout.strides.contains(stride));
            let reaches = users
                .flat_map(axes)
                .filter_map(|(extent, stride)| value(extent)?.checked_mul(value(stride)?));
            let least = reaches.fold(1, i64::max);
            self.known[open].get_or_insert((least, Some(position)));
        }
    }

    /// A size that can now be found, its value, and the array that gives it.
    fn next_size(&self) -> Result<Option<(usize, i64, usize)>> {
        for equation in &self.equations {
            let mut unknown = sizes_in(&equation.extent);
            unknown.retain(|&size| self.known[size].is_none());
            let at = |guess| equation.extent.evaluate(&|size| self.value(size).or(Some(guess)));
            match (unknown.first(), unknown.len()) {
                (None, _) if at(0) != Some(equation.actual) => return Err(self.mismatch(equation, None)),
                (Some(&size), 1) => match find_root(at, equation.actual) {
                    Solution::Impossible => return Err(self.mismatch(equation, Some(size))),
                    Solution::Unique(value) => return Ok(Some((size, value, equation.parameter))),
                    Solution::Ambiguous => {}
                },
                _ => {}
            }
        }
        Ok(None)
    }

    fn mismatch(&self, equation: &Equation, unknown: Option<usize>) -> Error {
        let Equation { extent, actual, parameter, axis } = equation;
        let (name, text) = (&self.names[*parameter], describe::extent(extent, &self.names));
        let place = axis.map_or(format!("`{name}`"), |axis| format!("axis {axis} of `{name}`"));
        let needed = match (unknown, extent.evaluate(&|size| self.value(size))) {
            (Some(size), _) => format!("`{text}` is not {actual} for any `{}`", self.names[size]),
            (None, Some(_)) if sizes_in(extent).is_empty() => format!("it must be {text}"),
            (None, Some(value)) => format!("it must be `{text}`, which is {value}"),
            (None, None) => format!("`{text}` has no value"),
        };
        self.explain(Error::input(format!("{place} has length {actual}, but {needed}")), *parameter, extent)
    }

    /// Adds a parameter's type, and where the sizes in one of its extents came from.
    fn explain(&self, error: Error, parameter: usize, extent: &Extent) -> Error {
        let ty = describe::parameter_type(&self.signature.parameters[parameter], &self.names);
        let error = error.note(format!("`{}` is `{ty}`", self.names[parameter]));
        sizes_in(extent).into_iter().fold(error, |error, size| {
            let Some((value, array)) = self.known[size] else { return error };
            let origin = array.map_or("as given".into(), |array| format!("from `{}`", self.names[array]));
            error.note(format!("`{}` is {value}, {origin}", self.names[size]))
        })
    }

    /// The size at this position, if it is one and is known.
    pub fn value(&self, position: usize) -> Option<i64> {
        self.known[position].map(|(value, _)| value)
    }

    /// The shape of the parameter at this position, once the sizes are solved.
    pub fn shape(&self, parameter: usize) -> Result<Vec<usize>> {
        self.lengths(parameter, "extent", describe::shape(&self.signature.parameters[parameter]))
    }

    /// Its strides, if it states any.
    pub fn strides(&self, parameter: usize) -> Result<Vec<usize>> {
        let strides = self.lengths(parameter, "stride", &self.signature.parameters[parameter].layout.strides);
        strides.map_err(|error| error.note("nc lays out arrays only by strides of at least 0"))
    }

    fn lengths(&self, parameter: usize, noun: &str, extents: &[Extent]) -> Result<Vec<usize>> {
        let length = |extent: &Extent| {
            let value = extent.evaluate(&|size| self.value(size));
            value.and_then(|value| value.try_into().ok()).ok_or_else(|| {
                let cause = value.map_or("has no value".into(), |value| format!("is {value}"));
                let (name, text) = (&self.names[parameter], describe::extent(extent, &self.names));
                self.explain(
                    Error::input(format!("the {noun} `{text}` of `{name}` {cause}")),
                    parameter,
                    extent,
                )
            })
        };
        extents.iter().map(length).collect()
    }
}

/// Whether the parameter at this position is a `size` or makes a stride, and so may follow from the arrays.
pub fn is_size(signature: &Signature, position: usize) -> bool {
    let mut strides = signature.parameters.iter().flat_map(|parameter| &parameter.layout.strides);
    signature.parameters[position].ty == ParameterType::Size
        || strides.any(|stride| sizes_in(stride).contains(&position))
}

fn sizes_in(extent: &Extent) -> BTreeSet<usize> {
    match extent {
        Extent::Constant(_) => BTreeSet::new(),
        Extent::Size(position) => BTreeSet::from([*position]),
        Extent::Binary(_, left, right) => &sizes_in(left) | &sizes_in(right),
    }
}

/// The size at which `extent` reaches `target`. An extent is taken to rise or to fall steadily; one that
/// does neither may need its size given.
fn find_root(extent: impl Fn(i64) -> Option<i64>, target: i64) -> Solution {
    let side = |size| extent(size).map(|value| value.cmp(&target));
    // A size that divides has no meaning at 0.
    let first = i64::from(side(0).is_none());
    let mut root = first;
    if side(first) != Some(Ordering::Equal) {
        let mut before = first;
        while side(root) == side(first) {
            if root > MAX_EXTENT {
                return Solution::Impossible;
            }
            (before, root) = (root, (2 * root).max(1));
        }
        while root - before > 1 {
            let middle = before.midpoint(root);
            *(if side(middle) == side(first) { &mut before } else { &mut root }) = middle;
        }
    }
    match [root, root + 1].map(|size| extent(size) == Some(target)) {
        [false, _] => Solution::Impossible,
        [true, false] => Solution::Unique(root),
        [true, true] => Solution::Ambiguous,
    }
}
