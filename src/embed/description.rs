//! What a library says of its own kernels. `docs/embedding.md` describes the format.

use nc_dialects::{
    Element, Extent, ExtentOp, Layout, Mode, Parameter, ParameterType, Scalar, Signature, Struct,
};
use serde::{Deserialize, Serialize};

use crate::Program;

const FORMAT: &str = "nc-library";
const VERSION: u32 = 1;

// These spellings are stored in users' libraries, so they do not follow those of the IR's text.
const MODES: [(Mode, &str); 4] =
    [(Mode::In, "in"), (Mode::Mut, "mut"), (Mode::Out, "out"), (Mode::Result, "result")];

const OPS: [(ExtentOp, &str); 9] = [
    (ExtentOp::Add, "+"),
    (ExtentOp::Sub, "-"),
    (ExtentOp::Mul, "*"),
    (ExtentOp::Div, "/"),
    (ExtentOp::Rem, "%"),
    (ExtentOp::Shl, "<<"),
    (ExtentOp::Shr, ">>"),
    (ExtentOp::Min, "min"),
    (ExtentOp::Max, "max"),
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    format: String,
    version: u32,
    pub target: String,
    /// The symbol of the function that gives the log of the floating-point checks.
    pub log: Option<String>,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    symbol: String,
    doc: String,
    pub brief_up_to: Option<i64>,
    parameters: Vec<Port>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Port {
    name: String,
    mode: String,
    #[serde(rename = "type")]
    ty: Type,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shape: Vec<Length>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    strides: Vec<Length>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    may_be: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Type {
    Word(String),
    Struct { name: String, fields: Vec<(String, Type, Vec<u32>)> },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Length {
    Number(i64),
    Size(String),
    Binary(String, Box<Length>, Box<Length>),
}

impl Description {
    pub fn of(program: &Program, target: &str) -> Description {
        let kernel = |signature: &Signature| {
            let lengths =
                |extents: &[Extent]| extents.iter().map(|extent| Length::of(extent, signature)).collect();
            let port = |parameter: &Parameter| Port {
                name: parameter.name.clone(),
                mode: spelling(&MODES, parameter.mode),
                ty: if parameter.ty == ParameterType::Size {
                    Type::Word("size".into())
                } else {
                    Type::of(&parameter.element())
                },
                shape: lengths(crate::describe::shape(parameter)),
                strides: lengths(&parameter.layout.strides),
                may_be: parameter.layout.may_be.map(|twin| signature.parameters[twin].name.clone()),
            };
            let brief_up_to = program
                .brief_up_to
                .get(program.without_prefix(&signature.name))
                .copied()
                .filter(|_| program.watching.is_none());
            let (name, parameters) = (
                program.without_prefix(&signature.name).into(),
                signature.parameters.iter().map(port).collect(),
            );
            Kernel {
                name,
                symbol: signature.name.clone(),
                doc: signature.doc.trim_end().into(),
                brief_up_to,
                parameters,
            }
        };
        let kernels = program.module.kernels.iter().map(|function| kernel(&function.signature)).collect();
        let log = program.log_function().map(|log| log.name);
        Description { format: FORMAT.into(), version: VERSION, target: target.into(), log, kernels }
    }

    pub fn line(&self) -> Vec<u8> {
        (serde_json::to_string(self).expect("it is plain data") + "\n").into()
    }

    /// A linker puts those of several objects one after another.
    pub fn parse(section: &[u8]) -> Result<Vec<Description>, String> {
        let damaged = |cause: serde_json::Error| format!("its description is damaged: {cause}");
        let each = |json: serde_json::Result<serde_json::Value>| match json.map_err(damaged)? {
            json if json["format"] == FORMAT && json["version"] == VERSION => {
                serde_json::from_value(json).map_err(damaged)
            }
            json => {
                Err(format!("its description has version {}, and this nc reads {VERSION}", json["version"]))
            }
        };
        serde_json::Deserializer::from_slice(section).into_iter().map(each).collect()
    }
}

impl Kernel {
    /// Its name is the symbol. `None` if the description makes no sense.
    pub fn signature(&self) -> Option<Signature> {
        let position = |name: &str| self.parameters.iter().position(|port| port.name == name);
        let extents = |lengths: &[Length]| {
            lengths.iter().map(|length| length.extent(&position)).collect::<Option<Vec<Extent>>>()
        };
        let parameter = |port: &Port| {
            let ty = match &port.ty {
                Type::Word(word) if word == "size" => ParameterType::Size,
                ty => ParameterType::Data { element: ty.element()?, shape: extents(&port.shape)? },
            };
            let layout = Layout {
                strides: extents(&port.strides)?,
                may_be: port.may_be.as_deref().and_then(position),
            };
            [0, port.shape.len()].contains(&port.strides.len()).then_some(())?;
            Some(Parameter { name: port.name.clone(), ty, mode: meaning(&MODES, &port.mode)?, layout })
        };
        let parameters = self.parameters.iter().map(parameter).collect::<Option<_>>()?;
        Some(Signature {
            name: self.symbol.clone(),
            doc: self.doc.clone(),

            parameters,
            ..Signature::default()
        })
    }
}

impl Type {
    fn of(element: &Element) -> Type {
        let layout = match element {
            Element::Scalar(scalar) => return Type::Word(scalar.word()),
            Element::Complex(_) => return Type::Word(crate::describe::element_name(element)),
            Element::Struct(layout) => layout,
        };
        let fields = layout
            .fields
            .iter()
            .map(|field| (field.name.clone(), Type::of(&field.element), field.shape.clone()));
        Type::Struct { name: layout.name.clone(), fields: fields.collect() }
    }

    fn element(&self) -> Option<Element> {
        match self {
            Type::Word(word) if word == "c32" => Some(Element::Complex(Scalar::F32)),
            Type::Word(word) if word == "c64" => Some(Element::Complex(Scalar::F64)),
            Type::Word(word) => Scalar::from_name(word).map(Element::Scalar),
            Type::Struct { name, fields } => {
                let fields =
                    fields.iter().map(|(name, ty, shape)| Some((name.clone(), ty.element()?, shape.clone())));
                Some(Element::Struct(Struct::new(name.clone(), fields.collect::<Option<_>>()?).ok()?.into()))
            }
        }
    }
}

impl Length {
    fn of(extent: &Extent, signature: &Signature) -> Length {
        match extent {
            Extent::Constant(number) => Length::Number(*number),
            Extent::Size(position) => Length::Size(signature.parameters[*position].name.clone()),
            Extent::Binary(op, left, right) => Length::Binary(
                spelling(&OPS, *op),
                Length::of(left, signature).into(),
                Length::of(right, signature).into(),
            ),
        }
    }

    fn extent(&self, position: &impl Fn(&str) -> Option<usize>) -> Option<Extent> {
        Some(match self {
            Length::Number(number) => Extent::Constant(*number),
            Length::Size(name) => Extent::Size(position(name)?),
            Length::Binary(op, left, right) => Extent::Binary(
                meaning(&OPS, op)?,
                left.extent(position)?.into(),
                right.extent(position)?.into(),
            ),
        })
    }
}

fn spelling<T: PartialEq>(table: &[(T, &str)], item: T) -> String {
    table.iter().find(|(known, _)| *known == item).expect("all are listed").1.into()
}

fn meaning<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    table.iter().find(|(_, known)| *known == word).map(|&(item, _)| item)
}
