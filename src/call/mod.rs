//! From named inputs to a kernel's arguments, and from its outcome to named outputs.

mod sizes;

use std::path::{Path, PathBuf};

use nc_dialects::{Argument, Extent, MAX_EXTENT, Mode, Outcome, Parameter, Signature, Status, read_lane};

use crate::data::{Placement, room_for};
use crate::error::quoted_list;
use crate::{Array, Error, Result, describe};
pub(crate) use sizes::{Sizes, is_size};

/// Where the value of one parameter comes from.
#[derive(Clone, Debug)]
pub enum Input {
    /// What [`Array::parse`] reads. A flat list may also fill an array of several axes, row by row.
    Text(String),
    /// A `.npy` file or a table of text, and for that the name or the number of one column.
    File(PathBuf, Option<String>),
}

impl Input {
    /// A value as a command line has it. No number starts with a slash, as the shell's `<(…)` does, or ends in a dot and letters.
    pub fn new(value: &str) -> Input {
        let has_extension = |path: &str| {
            let extension =
                Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            extension.len() > 1 && extension.chars().all(|letter| letter.is_ascii_alphabetic())
        };
        match value.split_once(':').filter(|(path, _)| has_extension(path)) {
            Some((path, column)) => Input::File(path.into(), Some(column.into())),
            None if has_extension(value) || value.starts_with('/') => Input::File(value.into(), None),
            None => Input::Text(value.into()),
        }
    }

    /// The same, with any file somewhere else.
    pub(crate) fn located(self, locate: &dyn Fn(&Path) -> PathBuf) -> Input {
        match self {
            Input::File(path, column) => Input::File(locate(&path), column),
            text => text,
        }
    }
}

/// Makes up so many elements for the parameter at a position.
type Filler<'f> = &'f mut dyn FnMut(usize, usize) -> Vec<u8>;

/// The arguments of one call of a kernel.
#[derive(Clone, Debug)]
pub struct Call {
    arguments: Vec<Argument>,
    signature: Signature,
    placements: Vec<Placement>,
}

impl Call {
    /// Matches inputs to parameters by name. Sizes that are not given follow from the arrays, and `out`
    /// arrays that are not given start as zeros.
    pub fn bind(signature: &Signature, inputs: &[(String, Input)]) -> Result<Call> {
        Call::bind_or(signature, inputs, None)
    }

    /// The same, with a filler for the inputs that are missing.
    pub(crate) fn bind_or(
        signature: &Signature,
        inputs: &[(String, Input)],
        mut filler: Option<Filler>,
    ) -> Result<Call> {
        let (mut sizes, given) = observe(signature, by_position(signature, inputs, filler.is_none())?)?;
        sizes.solve()?;

        let mut call = Call { arguments: Vec::new(), signature: signature.clone(), placements: Vec::new() };
        for (position, (parameter, bytes)) in signature.parameters.iter().zip(given).enumerate() {
            let (shape, strides) = (sizes.shape(position)?, sizes.strides(position)?);
            let placement = Placement { shape, strides, element_bytes: parameter.element().bytes() as usize };
            let is_open = sizes.value(position).is_none() && matches!(parameter.mode, Mode::In | Mode::Mut);
            let bytes = bytes.or_else(|| {
                Some(filler.as_mut().filter(|_| is_open)?(position, placement.shape.iter().product()))
            });
            call.arguments.push(match (sizes.value(position), bytes) {
                (Some(size), _) => Argument::scalar(size),
                (None, Some(bytes)) if parameter.by_value().is_some() => Argument::Scalar(read_lane(&bytes)),
                (None, Some(bytes)) if placement.strides.is_empty() => Argument::Buffer(bytes),
                (None, elements) => {
                    let mut buffer = zeros(parameter, &placement, &sizes)?;
                    placement.scatter(&parameter.name, &elements.unwrap_or_default(), &mut buffer)?;
                    Argument::Buffer(buffer)
                }
            });
            call.placements.push(placement);
        }
        Ok(call)
    }

    /// By position, the sizes that some inputs settle.
    pub(crate) fn known_sizes(signature: &Signature, inputs: &[(String, Input)]) -> Result<Vec<Option<i64>>> {
        let (mut sizes, _) = observe(signature, by_position(signature, inputs, false)?)?;
        sizes.infer()?;
        Ok((0..signature.parameters.len()).map(|position| sizes.value(position)).collect())
    }

    pub fn into_arguments(self) -> Vec<Argument> {
        self.arguments
    }

    /// Leaves the call with no arguments, so that it can only name its outputs.
    pub(crate) fn take_arguments(&mut self) -> Vec<Argument> {
        std::mem::take(&mut self.arguments)
    }

    /// The value of each of these arguments, whose shapes are valid.
    pub(crate) fn arrays(signature: &Signature, arguments: &[Argument]) -> Vec<Array> {
        let size = |position: usize| arguments[position].values().first().copied();
        let lengths = |extents: &[Extent]| {
            extents.iter().map(|extent| extent.evaluate(&size).expect("it is valid") as usize).collect()
        };
        let array = |(parameter, argument): (&Parameter, &Argument)| {
            let (element, element_bytes) = (parameter.element(), parameter.element().bytes() as usize);
            let (shape, strides) = (lengths(describe::shape(parameter)), lengths(&parameter.layout.strides));
            let placement = Placement { shape, strides, element_bytes };
            let bytes = match argument {
                Argument::Scalar(bits) => bits.to_le_bytes()[..element_bytes].to_vec(),
                Argument::Buffer(bytes) => placement.gather(bytes.clone()),
                Argument::Null | Argument::Inside { .. } => Vec::new(),
            };
            Array { element, shape: placement.shape, bytes }
        };
        signature.parameters.iter().zip(arguments).map(array).collect()
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// Each `mut` and `out` parameter and each result, by name. A status other than `NC_OK` is an error.
    pub fn outputs(self, outcome: Outcome) -> Result<Vec<(String, Array)>> {
        if outcome.status != Status::OK {
            return Err(status_error(&self.signature, outcome.status));
        }
        let all = self.signature.parameters.into_iter().zip(self.placements).zip(outcome.arguments);
        let output = |((parameter, placement), argument): ((Parameter, Placement), _)| match argument {
            Argument::Buffer(bytes) if parameter.mode != Mode::In => {
                let element = parameter.element();
                Some((
                    parameter.name,
                    Array { element, bytes: placement.gather(bytes), shape: placement.shape },
                ))
            }
            _ => None,
        };
        Ok(all.filter_map(output).collect())
    }
}

pub fn status_error(signature: &Signature, status: Status) -> Error {
    let row = Status::NAMED.iter().find(|(named, ..)| *named == status);
    let by_user = || format!(": it ran `fail {}`", status.0 - Status::FAIL_BASE);
    let cause = row.map_or_else(by_user, |(_, symbol, meaning)| format!(" ({symbol}): {meaning}"));
    Error::input(format!("`{}` returned status {}{cause}", signature.name, status.0))
}

/// The elements of each input, and what they say of the sizes.
fn observe<'s>(
    signature: &'s Signature,
    inputs: Vec<Option<&Input>>,
) -> Result<(Sizes<'s>, Vec<Option<Vec<u8>>>)> {
    let (mut sizes, mut given) = (Sizes::new(signature), Vec::new());
    for (position, (parameter, input)) in signature.parameters.iter().zip(inputs).enumerate() {
        let array = input.map(|input| read(parameter, input)).transpose()?;
        if let Some(array) = &array {
            sizes.observe(position, array, matches!(input, Some(Input::Text(_))))?;
        }
        given.push(array.map(|array| array.bytes));
    }
    Ok((sizes, given))
}

/// The input for each parameter. Every name must be known.
fn by_position<'i>(
    signature: &Signature,
    inputs: &'i [(String, Input)],
    needs_all: bool,
) -> Result<Vec<Option<&'i Input>>> {
    let names = describe::names(signature);
    let written = || signature.parameters.iter().filter(|parameter| parameter.mode != Mode::Result);
    let refuse = |message: String| {
        let typed = |parameter: &Parameter| {
            format!("{}: {}", parameter.name, describe::parameter_type(parameter, &names))
        };
        let list: Vec<String> = written().map(typed).collect();
        Error::usage(message).note(format!("the kernel is `{}({})`", signature.name, list.join(", ")))
    };
    let mut found = vec![None; names.len()];
    for (name, input) in inputs {
        let Some(position) = written().position(|parameter| parameter.name == *name) else {
            return Err(refuse(format!("`{}` has no parameter `{name}`", signature.name)));
        };
        if found[position].replace(input).is_some() {
            return Err(Error::usage(format!("`{name}` is given twice")));
        }
    }
    let is_needed = |&(position, parameter): &(usize, &Parameter)| {
        needs_all && found[position].is_none() && !is_size(signature, position) && parameter.mode != Mode::Out
    };
    let missing: Vec<&str> =
        written().enumerate().filter(is_needed).map(|(_, parameter)| &parameter.name[..]).collect();
    match missing.first() {
        None => Ok(found),
        Some(first) => Err(refuse(format!("no value is given for {}", quoted_list(missing.iter().copied())))
            .help(format!("add `{first}=VALUE` or `{first}=FILE.npy`"))),
    }
}

pub(crate) fn read(parameter: &Parameter, input: &Input) -> Result<Array> {
    let (name, element) = (&parameter.name, parameter.element());
    match input {
        Input::File(path, column) => Array::read(path, column.as_deref(), parameter),
        Input::Text(text) => Array::parse(text, &element)
            .map_err(|cause| Error::input(format!("cannot read the value of `{name}`: {cause}"))),
    }
}

fn zeros(parameter: &Parameter, placement: &Placement, sizes: &Sizes) -> Result<Vec<u8>> {
    let (count, shape) = (parameter.element_count(&|size| sizes.value(size)), &placement.shape);
    let total = count.unwrap_or(usize::MAX).saturating_mul(placement.element_bytes);
    let mut bytes = room_for(total).filter(|_| total <= MAX_EXTENT as usize).ok_or_else(|| {
        Error::input(format!("there is no memory for `{}`, of shape {shape:?}", parameter.name))
    })?;
    bytes.resize(total, 0);
    Ok(bytes)
}
