//! Variables, elements and slices, to read or to write.

use super::Generator;
use super::scopes::Variable;
use super::subscripts::Subscript;
use super::types::{Extent, Type, affine};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

/// What is wanted of one axis: an index or else a range of `count` elements, with `stride` between them.
struct Axis {
    index: Option<String>,
    count: Extent,
    stride: usize,
}

impl Axis {
    fn reach(&self) -> Extent {
        self.count.times(self.stride)
    }
}

impl Generator {
    /// A place of this type and shape that is in bounds, unless a subscript breaks its promise.
    pub fn place(&mut self, ty: Type, shape: &[Extent], usage: Use) -> String {
        let axes = self.axes(shape);
        let fits = |variable: &Variable| {
            variable.ty == ty
                && (variable.is_writable || usage == Use::Read)
                && variable.shape.len() == axes.len()
                && variable.shape.iter().zip(&axes).all(|(extent, axis)| extent.slack(axis.reach()).is_some())
        };
        let reuse = if self.is_crowded() { 97 } else { 60 };
        let variable = self.existing(reuse, fits).unwrap_or_else(|| {
            let mut spare = || self.choices.weighted(&[(7, 0), (2, 1), (2, 4), (1, 9), (1, 18)]);
            let shape: Vec<Extent> = axes.iter().map(|axis| axis.reach().plus(spare())).collect();
            self.new_array(ty, &shape, usage)
        });
        let subscripts: Vec<String> =
            axes.iter().zip(&variable.shape).map(|(axis, &extent)| self.spell_axis(axis, extent)).collect();
        variable.at(&subscripts)
    }

    /// Whether to make do with the parameters that there are. The checks on entry grow with their square.
    pub fn is_crowded(&self) -> bool {
        self.frame.parameters.len() >= 4
    }

    fn axes(&mut self, shape: &[Extent]) -> Vec<Axis> {
        let mut axes: Vec<Axis> = shape.iter().map(|&count| Axis { index: None, count, stride: 1 }).collect();
        let mut counters = self.counters();
        if self.is_crowded() && !self.choices.percent(25) {
            let index = counters.pop().filter(|_| shape.is_empty());
            axes.extend(index.map(|Subscript { text, bound }| Axis {
                index: Some(text),
                count: bound,
                stride: 1,
            }));
            if !axes.is_empty() {
                return axes;
            }
        }
        let second_axis = if counters.len() + shape.len() >= 2 { 55 } else { 5 };
        while axes.is_empty() || axes.len() == 1 && self.choices.percent(second_axis) {
            let Subscript { text, bound } = self.subscript(counters.pop().as_ref());
            let position = if self.choices.percent(15) { axes.len() } else { 0 };
            axes.insert(position, Axis { index: Some(text), count: bound, stride: 1 });
            if self.choices.percent(50) && counters.is_empty() {
                break;
            }
        }
        let last = axes.last_mut().expect("there is an axis");
        last.stride = self.choices.weighted(&[(80, 1), (10, 2), (5, 3), (4, 4), (1, 5), (1, 8), (1, 17)]);
        axes
    }

    fn spell_axis(&mut self, axis: &Axis, extent: Extent) -> String {
        let slack = extent.slack(axis.reach()).expect("the array fits");
        let offset = self.choices.below(slack + axis.stride);
        if let Some(index) = &axis.index {
            return if index == "0" { offset.to_string() } else { affine(axis.stride, index, offset) };
        }
        // With no elements a range must still start within the array.
        let start = offset.min(slack);
        let end = axis.reach().plus(start);
        let start = if start == 0 { String::new() } else { start.to_string() };
        match axis.stride {
            1 if end == extent => format!("{start}.."),
            1 => format!("{start}..{end}"),
            stride => format!("{start}..{end} step {stride}"),
        }
    }

    fn new_array(&mut self, ty: Type, shape: &[Extent], usage: Use) -> Variable {
        if usage == Use::Write && self.choices.percent(8) {
            let scratch = Variable::new(self.name("scratch"), ty, shape, true);
            let fill = self.literal(ty);
            self.declare(0, &scratch, &fill);
            return scratch;
        }
        if let [extent] = shape
            && let Some(length @ 1..=20) = extent.as_fixed()
            && usage == Use::Read
            && self.choices.percent(30)
        {
            return self.constant_array(ty, length);
        }
        let is_writable = usage == Use::Write || self.choices.percent(25);
        if self.frame.is_kernel && self.choices.percent(5) {
            return self.new_field(ty, shape, is_writable);
        }
        let array = Variable::new(self.name(if is_writable { "y" } else { "x" }), ty, shape, is_writable);
        self.add_parameter(array.clone());
        array
    }

    /// A variable or parameter that is no array.
    pub fn scalar_variable(&mut self, ty: Type) -> String {
        let found = self.existing(85, |variable| variable.ty == ty && variable.shape.is_empty());
        let variable = found.unwrap_or_else(|| {
            if self.frame.is_kernel && self.choices.percent(5) {
                let is_writable = self.choices.percent(50);
                return self.new_field(ty, &[], is_writable);
            }
            let parameter = Variable::new(self.name("a"), ty, &[], false);
            self.add_parameter(parameter.clone());
            parameter
        });
        variable.whole()
    }
}
