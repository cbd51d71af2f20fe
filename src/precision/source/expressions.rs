//! Values as expressions. Each comes in parentheses unless it needs none anywhere.

use nc_analysis::Nesting;
use nc_dialects::{Arith, Definition, FpModel, Function, Kind, Memory, Mode, Op, Provision, Scalar, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, Written};

/// How many ops one expression may have.
const LONGEST: usize = 12;

/// Constants, and the values that have one use, in their own region, and that nothing in between can change.
pub fn inlined(function: &Function) -> FxHashSet<Value> {
    let (uses, nesting) = (function.use_counts(), Nesting::new(function));
    let (mut inlined, mut lengths) = (FxHashSet::default(), FxHashMap::<Value, usize>::default());
    let is_input = |view: Value| {
        let position = function[function.body]
            .parameters
            .iter()
            .position(|&parameter| parameter == function.view(view).address);
        position.is_some_and(|position| function.signature.parameters[position].mode == Mode::In)
    };
    let mut take = |value: Value, region, lengths: &FxHashMap<Value, usize>| {
        let Definition::Result(op, _) = function.definition(value) else { return 0 };
        let data = &function[op];
        let is_pure = matches!(data.kind, Kind::Arith(_)) && !data.model.is_strict()
            || data.kind == Memory::Load.into() && is_input(data.operands[0]);
        let is_near =
            is_pure && uses[value] == 1 && nesting.region(op) == region && lengths[&value] <= LONGEST;
        let is_argument = data.kind == Arith::Bitcast.into() && function.ty(value).scalar.is_fixed();
        inlined.extend((is_near || is_argument || function.constant(value).is_some()).then_some(value));
        if is_near { lengths[&value] } else { 0 }
    };
    for op in function.ops_in(&[function.body]) {
        let length: usize =
            function[op].operands.iter().map(|&operand| take(operand, nesting.region(op), &lengths)).sum();
        lengths.extend(function[op].results.iter().map(|&result| (result, length + 1)));
    }
    for region in
        function.ops_in(&[function.body]).flat_map(|op| function[op].regions.clone()).chain([function.body])
    {
        function[region].yields.iter().for_each(|&value| _ = take(value, region, &lengths));
    }
    inlined
}

/// The model that source needs for an op, if any can change it. Only `fast` gives the looser math functions.
pub fn model_of(function: &Function, op: Op) -> Option<FpModel> {
    let data = &function[op];
    let Kind::Arith(arith) = data.kind else { return None };
    let result = function.ty(data.results[0]).scalar;
    if !result.is_real()
        || matches!(arith, Arith::Min | Arith::Max | Arith::Select | Arith::Bitcast) && result.is_fixed()
    {
        return None;
    }
    let named = [
        (Provision::Rounding, FpModel::STRICT),
        (Provision::Finite, FpModel::FAST_2),
        (Provision::LooseMath, FpModel::FAST),
        (Provision::Fuse, FpModel::PRECISE),
    ];
    let named = named.into_iter().find(|&(provision, _)| data.model.has(provision));
    Some(named.map_or(data.model.for_fixed(), |(_, model)| model))
}

pub fn attribute(model: FpModel) -> String {
    let wrap = if model.has(Provision::Wraps) { ", wrap" } else { "" };
    format!("#[fp_model({}{wrap})]", model.without(Provision::Wraps))
}

/// An expression without the parentheses around it all.
pub fn bare(text: String) -> String {
    let mut depths = text.chars().scan(0, |depth, letter| {
        *depth += i32::from(letter == '(') - i32::from(letter == ')');
        Some(*depth)
    });
    let is_wrapped =
        text.starts_with('(') && depths.position(|depth| depth == 0) == Some(text.chars().count() - 1);
    if is_wrapped && !text.starts_with("(#") { text[1..text.len() - 1].into() } else { text }
}

pub fn literal(scalar: Scalar, bits: u64) -> String {
    let value = scalar.to_float(bits);
    let text = match scalar {
        Scalar::Bool | Scalar::I64 => scalar.format(bits),
        Scalar::Fix(_) => return format!("({value:?} as {scalar})"),
        _ if scalar.is_nan(bits) => return format!("(NAN as {scalar})"),
        _ if scalar.is_float() && value.is_infinite() => {
            return format!("({}INF as {scalar})", if value < 0.0 { "-" } else { "" });
        }
        _ => format!("{}{scalar}", scalar.format(bits)),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

impl Printer<'_> {
    /// For a place where `model` holds.
    pub(super) fn operand(&self, value: Value, model: FpModel) -> Written<String> {
        match self.function.definition(value) {
            Definition::Result(op, _) if self.inlined.contains(&value) => self.computed(op, model),
            _ => Ok(self.names[&value].clone()),
        }
    }

    pub(super) fn bare(&self, value: Value) -> Written<String> {
        self.operand(value, self.model).map(bare)
    }

    pub(super) fn all(&self, values: &[Value]) -> Written<Vec<String>> {
        values.iter().map(|&value| self.bare(value)).collect()
    }

    pub(super) fn computed(&self, op: Op, around: FpModel) -> Written<String> {
        let (function, data) = (self.function, &self.function[op]);
        let to = function.ty(data.results[0]).scalar;
        let arith = match &data.kind {
            Kind::Const(lanes) => return Ok(literal(to, lanes[0])),
            Kind::Memory(Memory::Load) => {
                return self
                    .element(op)
                    .map(|(place, is_bool)| if is_bool { format!("({place} as u8)") } else { place });
            }
            &Kind::Arith(arith) => arith,
            _ => return Err(self.refusal(op)),
        };
        let model = model_of(function, op).unwrap_or(around);
        let operands: Vec<String> =
            data.operands.iter().map(|&value| self.operand(value, model)).collect::<Written<_>>()?;
        let (first, from) = (&operands[0], function.ty(data.operands[0]).scalar);
        let call = |name: &str| {
            format!("{name}({})", operands.iter().cloned().map(bare).collect::<Vec<String>>().join(", "))
        };
        let mut text = match arith {
            _ if let Some(symbol) = symbol(arith) => format!("({first} {symbol} {})", operands[1]),
            Arith::Neg => format!("(-{first})"),
            Arith::Not => format!("(!{first})"),
            Arith::Cast => format!("({first} as {to})"),
            Arith::Bitcast if to.is_fixed() => first.clone(),
            Arith::Bitcast if from.is_real() => format!("({} as {to})", call("to_bits")),
            Arith::Bitcast if to.is_float() => {
                format!("{{ let float: {to} = from_bits({first} as {}); float }}", to.unsigned())
            }
            Arith::AbsDiff => format!("({} as {to})", call("abs_diff")),
            Arith::Fence | Arith::Pin => first.clone(),
            _ => call(arith.name()),
        };
        let has_one_format = data.operands.iter().all(|&value| function.ty(value).scalar == to);
        // Where it is inlined, a conversion of it would otherwise take the place of its own rounding.
        if arith.mixes_formats()
            && to.is_fixed()
            && (!has_one_format || self.inlined.contains(&data.results[0]))
        {
            text = format!("({text} as {to})");
        }
        Ok(if model == around { text } else { format!("({} {{ {} }})", attribute(model), bare(text)) })
    }
}

fn symbol(op: Arith) -> Option<&'static str> {
    use Arith::{Add, And, Div, Eq, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub, Xor};
    let arithmetic = [(Add, "+"), (Sub, "-"), (Mul, "*"), (Div, "/"), (Rem, "%"), (Shl, "<<"), (Shr, ">>")];
    let logic = [(And, "&"), (Or, "|"), (Xor, "^"), (Eq, "=="), (Ne, "!="), (Lt, "<"), (Le, "<=")];
    arithmetic.into_iter().chain(logic).find(|&(known, _)| known == op).map(|(_, symbol)| symbol)
}
