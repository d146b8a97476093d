//! One operation in the notation of Python, given its operands in the same.

use super::listing::detail;
use crate::ir::{Function, InstData, Name, Op};

#[derive(Clone, Default)]
pub struct Phrase {
    /// Empty for the slot of a call that holds nothing.
    pub text: String,
    /// Whether it needs brackets to be an operand.
    pub is_compound: bool,
}

impl Phrase {
    pub fn simple(text: String) -> Self {
        Self { text, is_compound: false }
    }

    pub fn operand(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }
}

fn list(phrases: &[Phrase]) -> String {
    phrases.iter().map(|phrase| phrase.text.as_str()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
}

/// An expression if the operation has results, and otherwise a statement.
pub fn phrase(function: &Function, inst: &InstData, operands: &[Phrase]) -> Phrase {
    use Op::*;
    let name = detail(function, inst);
    let compound = |text| Phrase { text, is_compound: true };
    let bound = |phrase: &Phrase| if phrase.text == "None" { String::new() } else { phrase.text.clone() };
    Phrase::simple(match (inst.op, operands) {
        (Constant | SmallInt | Null | LoadLocal | LoadCell | LoadGlobal | LoadName, _) => name,
        (StoreLocal | StoreCell | StoreGlobal | StoreName, [value]) => format!("{name} = {}", value.text),
        (DeleteLocal | DeleteCell | DeleteGlobal | DeleteName, _) => format!("del {name}"),
        (LoadAttribute | LoadMethod, [owner]) => format!("{}.{name}", owner.operand()),
        (StoreAttribute, [value, owner]) => format!("{}.{name} = {}", owner.operand(), value.text),
        (LoadItem, [container, key]) => format!("{}[{}]", container.operand(), key.text),
        (LoadSlice, [container, start, stop]) => format!("{}[{}:{}]", container.operand(), bound(start), bound(stop)),
        (StoreItem, [value, container, key]) => format!("{}[{}] = {}", container.operand(), key.text, value.text),
        (Unary, [value]) => return compound(format!("{name}{}", value.operand())),
        (Not, [value]) => return compound(format!("not {}", value.operand())),
        (Binary | Compare | Is | Contains, [left, right]) => {
            let operator = match inst.op {
                Is => format!("is {name}"),
                Contains => format!("{name} in"),
                _ => inst.operator().into(),
            };
            return compound(format!("{} {} {}", left.operand(), operator.trim(), right.operand()));
        }
        (BuildTuple, [only]) => format!("({},)", only.text),
        (BuildTuple, items) => format!("({})", list(items)),
        (BuildList, items) => format!("[{}]", list(items)),
        (Call, [first, second, arguments @ ..]) => {
            let keywords = if inst.name == Name::None { String::new() } else { format!("; keywords {name}") };
            let callee = if first.text.is_empty() { second } else { first };
            let receiver = if first.text.is_empty() { &[][..] } else { std::slice::from_ref(second) };
            format!("{}({}{keywords})", callee.operand(), list(&[receiver, arguments].concat()))
        }
        (GetIterator, [source]) => format!("iter({})", source.text),
        (Unpack, [source]) => source.text.clone(),
        (Return | Raise | Yield, values) => format!("{} {}", inst.op.name(), list(values)).trim_end().into(),
        (op, operands) => format!("{}({})", op.name(), list(&[&[Phrase::simple(name)], operands].concat())),
    })
}
