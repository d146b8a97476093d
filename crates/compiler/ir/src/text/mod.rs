//! The IR as text, for people to read and for tests to start from.

mod parse;
mod print;

pub use parse::parse;
pub use print::{to_string, view};

use crate::{Element, Hint, Op, Type};

const TYPES: &[(Type, &str)] = &[
    (Type::Any, "any"),
    (Type::Bool, "bool"),
    (Type::Int, "int"),
    (Type::I32, "i32"),
    (Type::Float, "float"),
    (Type::Void, "void"),
];
const ELEMENTS: &[(Element, &str)] = &[(Element::Value, "values"), (Element::Byte, "bytes"), (Element::Unit, "units")];
const HINTS: &[(Hint, &str)] = &[(Hint::Inline, "inline"), (Hint::Cold, "cold"), (Hint::Constructor, "constructor")];

fn word_for<T: PartialEq>(table: &[(T, &'static str)], wanted: T) -> &'static str {
    table.iter().find(|(item, _)| *item == wanted).map_or("", |&(_, word)| word)
}

/// Whether a name needs no quotes around this character.
fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_.#-+*/<>?!%$&^~".contains(character)
}

/// The operations that are one word.
const SIMPLE_OPS: &[(Op, &str)] = &[
    (Op::Select, "select"),
    (Op::Convert, "convert"),
    (Op::Box, "box"),
    (Op::Unbox, "unbox"),
    (Op::Payload, "payload"),
    (Op::Length, "length"),
    (Op::CallValue, "call_value"),
    (Op::Apply, "apply"),
    (Op::CallCode, "call_code"),
];
