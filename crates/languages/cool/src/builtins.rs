//! The classes that every program has.

use dragoman_base::Span;

use crate::classes::{Body, Class, ClassTable, Method, Parameter, Type};

/// Names that the language keeps for itself.
pub const FORBIDDEN_NAMES: [&str; 3] = ["Nothing", "Null", "Symbol"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Abort,
    Equals,
    StringLength,
    Concat,
    Substring,
    ArrayLength,
    Get,
    Set,
    OutString,
    OutInt,
    OutNewline,
    InString,
    InInt,
}

const CLASSES: &[(Type, &str)] = &[
    (Type::ERROR, "?"),
    (Type::NOTHING, "Nothing"),
    (Type::NULL, "Null"),
    (Type::ANY, "Any"),
    (Type::UNIT, "Unit"),
    (Type::INT, "Int"),
    (Type::BOOLEAN, "Boolean"),
    (Type::STRING, "String"),
    (Type::ARRAY, "ArrayAny"),
    (Type::IO, "IO"),
];

type Parameters = &'static [(&'static str, Type)];

const METHODS: &[(Type, &str, Parameters, Type, Builtin)] = &[
    (Type::ANY, "abort", &[], Type::NOTHING, Builtin::Abort),
    (Type::ANY, "equals", &[("other", Type::ANY)], Type::BOOLEAN, Builtin::Equals),
    (Type::STRING, "length", &[], Type::INT, Builtin::StringLength),
    (Type::STRING, "concat", &[("suffix", Type::STRING)], Type::STRING, Builtin::Concat),
    (Type::STRING, "substring", &[("start", Type::INT), ("end", Type::INT)], Type::STRING, Builtin::Substring),
    (Type::ARRAY, "length", &[], Type::INT, Builtin::ArrayLength),
    (Type::ARRAY, "get", &[("index", Type::INT)], Type::ANY, Builtin::Get),
    (Type::ARRAY, "set", &[("index", Type::INT), ("value", Type::ANY)], Type::UNIT, Builtin::Set),
    (Type::IO, "out_string", &[("value", Type::STRING)], Type::UNIT, Builtin::OutString),
    (Type::IO, "out_int", &[("value", Type::INT)], Type::UNIT, Builtin::OutInt),
    (Type::IO, "out_nl", &[], Type::UNIT, Builtin::OutNewline),
    (Type::IO, "in_string", &[], Type::STRING, Builtin::InString),
    (Type::IO, "in_int", &[], Type::INT, Builtin::InInt),
];

pub fn declare(table: &mut ClassTable) {
    for &(ty, name) in CLASSES {
        let parent = (!matches!(ty, Type::ERROR | Type::NOTHING | Type::ANY)).then_some(Type::ANY);
        let depth = usize::from(parent.is_some());
        assert_eq!(table.classes.push(Class { name: name.into(), parent, depth, ..Class::default() }), ty);
        if ty != Type::ERROR && !FORBIDDEN_NAMES.contains(&name) {
            table.by_name.insert(name.into(), ty);
        }
    }
    table.classes[Type::ARRAY].parameters = parameters(&[("length", Type::INT)]);
    for &(owner, name, list, result, builtin) in METHODS {
        table.add_method(Method {
            owner,
            name: name.into(),
            parameters: parameters(list),
            result,
            body: Body::Builtin(builtin),
            span: Span::NONE,
            name_span: Span::NONE,
            result_span: Span::NONE,
        });
    }
}

fn parameters(list: Parameters) -> Vec<Parameter> {
    list.iter().map(|&(name, ty)| Parameter { name: name.into(), ty, type_span: Span::NONE }).collect()
}
