//! The forms of instructions. Each is declared once, and that declaration says which operands it takes,
//! encodes them through dynasm, and prints them.
//!
//! A form's mnemonic is its name, then the arrangement or element of its first operand that has one, and
//! then its keyword, if any: `add`, `add.4s`, `umov.b`, `add.lsl`, `csel.lt`, `movi.4s.lsl`. Forms that
//! share a mnemonic differ in their operands.

use std::sync::LazyLock;

use dynasmrt::VecAssembler;
use dynasmrt::aarch64::Aarch64Relocation;
use nc_dialects::machine::{Instruction, Mnemonic};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::field::{Argument, Field};
use super::{forms, idioms, lookups, records, shuffles};

pub(super) type Assembler = VecAssembler<Aarch64Relocation>;

/// The functions that declare forms.
const DECLARATIONS: &[fn(&mut Forms)] = &[
    forms::integers,
    forms::accesses,
    forms::floats,
    forms::vectors,
    shuffles::forms,
    idioms::forms,
    records::forms,
    lookups::forms,
];

pub(super) static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let mut forms = Forms::default();
    DECLARATIONS.iter().for_each(|declare| declare(&mut forms));
    forms
});

/// Declares forms. A row has names, a variable and a [`Field`] for each operand, and dynasm's operands.
/// Each `for` repeats its row, and each variable is an [`Argument`].
///
/// ```text
/// declare! { forms;
///     for ($T $E) in [(S4 S) (D2 D)]
///     [fmla fmls] (d: InOut($T), n: In($T), m: Element(Reads, $E)) => (V(d).$T, V(n).$T, V(m).$E[m.unsigned()]);
/// }
/// ```
macro_rules! declare {
    ($forms:ident; $($(for $variables:tt in $values:tt)* [$($name:tt)*] $fields:tt => $syntax:tt;)*) => {
        $($crate::neon::form::declare!(@row $forms [$($variables $values)*] [$($name)*] $fields $syntax);)*
    };
    (@row $forms:ident [] [$($name:tt)*] $fields:tt $syntax:tt) => {
        $($crate::neon::form::declare!(@form $forms $name $fields $syntax);)*
    };
    (@row $forms:ident [($($dollar:tt $variable:ident)*) [$($values:tt)*] $($inner:tt)*] $($row:tt)*) => {{
        macro_rules! instance {
            (($($dollar $variable:tt)*)) => { $crate::neon::form::declare!(@row $forms [$($inner)*] $($row)*); };
        }
        $(instance!($values);)*
    }};
    (@form $forms:ident $name:tt ($($variable:ident: $field:expr),*) ($($syntax:tt)*)) => {{
        #[allow(unused_imports)]
        use {dynasmrt::DynasmApi, $crate::neon::field::{Field::*, Usage::*, View::*}};
        #[allow(unused_variables, clippy::useless_conversion)]
        $forms.add(stringify!($name), const { &[$($field),*] }, |assembler, arguments| {
            let &[$($variable),*] = arguments else { unreachable!("each field has an argument") };
            dynasmrt::dynasm!(assembler; .arch aarch64; $name $($syntax)*);
        });
    }};
}
pub(super) use declare;

pub(super) struct Form {
    /// As an assembler spells it.
    pub name: &'static str,
    pub fields: &'static [Field],
    encode: fn(&mut Assembler, &[Argument]),
}

#[derive(Default)]
pub(super) struct Forms {
    pub by_mnemonic: FxHashMap<Mnemonic, Vec<Form>>,
}

impl Forms {
    pub fn add(
        &mut self,
        name: &'static str,
        fields: &'static [Field],
        encode: fn(&mut Assembler, &[Argument]),
    ) {
        let arrangement = fields.iter().find_map(|field| field.arrangement());
        let keyword = fields.iter().find_map(|field| field.keyword());
        let mnemonic = arrangement.into_iter().chain(keyword).fold(name.into(), qualified);
        self.by_mnemonic.entry(mnemonic).or_default().push(Form { name, fields, encode });
    }
}

/// A mnemonic with one more part.
pub(super) fn qualified(mnemonic: Mnemonic, part: &str) -> Mnemonic {
    [mnemonic.as_str(), ".", part].into()
}

/// A form, with operands that dynasm can encode: it would mask a bad register, and panic on a bad number.
pub(super) struct Filled {
    pub form: &'static Form,
    pub arguments: SmallVec<[Argument; 4]>,
}

impl Filled {
    /// The first form that takes this instruction's operands.
    pub fn new(instruction: &Instruction) -> Option<Filled> {
        let forms = FORMS.by_mnemonic.get(&instruction.mnemonic).filter(|_| instruction.mask.is_none())?;
        forms.iter().find_map(|form| Filled::with(form, instruction))
    }

    pub fn with(form: &'static Form, instruction: &Instruction) -> Option<Filled> {
        let mut operands = &instruction.operands[..];
        let arguments = form.fields.iter().map(|field| field.take(&mut operands)).collect::<Option<_>>()?;
        operands.is_empty().then_some(Filled { form, arguments })
    }

    pub fn encode(&self, assembler: &mut Assembler) {
        (self.form.encode)(assembler, &self.arguments);
    }

    /// In GNU's syntax. `symbol` stands for the page or the offset that a fix-up fills in.
    pub fn text(&self, symbol: Option<&str>) -> String {
        let fields = self.form.fields.iter().zip(&self.arguments);
        let operands: Vec<String> = fields.map(|(field, &argument)| field.text(argument, symbol)).collect();
        format!("{} {}", self.form.name, operands.join(", ")).trim_end().into()
    }
}
