//! A shape is what a value is at run time: one of the built-in kinds below, or a class, closure or record of a program.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Shape(pub u32);

/// How the values of a shape are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Int,
    Float,
    Pair,
    /// An immediate that is the only value of its shape.
    Singleton,
    /// An immediate with a payload.
    Immediate,
    Record,
    Array(Element),
    /// A copy of a native stack frame.
    Frame,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Value,
    Byte,
    /// 32 bits: a character's code.
    Unit,
}

impl Element {
    /// The logarithm of an element's size in bytes.
    pub const fn size_shift(self) -> u32 {
        match self {
            Element::Value => 3,
            Element::Byte => 0,
            Element::Unit => 2,
        }
    }
}

macro_rules! built_in_shapes {
    ($($(#[$doc:meta])* $constant:ident $name:literal $form:expr;)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($constant),* }
        impl Shape { $($(#[$doc])* pub const $constant: Shape = Shape(Number::$constant as u32);)* }
        /// The name and form of each built-in shape, by number.
        pub const BUILT_IN: &[(&str, Form)] = &[$(($name, $form)),*];
    };
}

built_in_shapes! {
    NIL "nil" Form::Singleton;
    FALSE "false" Form::Singleton;
    TRUE "true" Form::Singleton;
    /// What a missing property or an undefined variable holds. No program sees it.
    UNSET "unset" Form::Singleton;
    UNIT "unit" Form::Singleton;
    /// The empty list.
    EMPTY "empty" Form::Singleton;
    EOF "eof" Form::Singleton;
    CHAR "char" Form::Immediate;
    SYMBOL "symbol" Form::Immediate;
    /// The four forms of immutable text; see [`crate::text`].
    SHORT_TEXT "short_text" Form::Immediate;
    LITERAL_TEXT "literal_text" Form::Array(Element::Byte);
    FLAT_TEXT "flat_text" Form::Array(Element::Byte);
    ROPE "rope" Form::Array(Element::Value);
    /// Wraps a text whose bytes are UTF-16.
    WIDE_TEXT "wide_text" Form::Array(Element::Value);
    INT "int" Form::Int;
    FLOAT "float" Form::Float;
    PAIR "pair" Form::Pair;
    VECTOR "vector" Form::Array(Element::Value);
    BYTES "bytes" Form::Array(Element::Byte);
    /// A mutable string of characters.
    STRING "string" Form::Array(Element::Unit);
    BIG_INT "big_int" Form::Array(Element::Byte);
    RATIO "ratio" Form::Array(Element::Value);
    /// A complex number with exact parts, and one whose parts are floats.
    COMPLEX "complex" Form::Array(Element::Value);
    FLOAT_COMPLEX "float_complex" Form::Array(Element::Value);
    PORT "port" Form::Array(Element::Value);
    /// An error object: its kind, its message and its irritants.
    CONDITION "condition" Form::Array(Element::Value);
    /// A captured stack, as its newest frame.
    FRAME "frame" Form::Frame;
}

/// Programs number their shapes from here, so that a set of built-in shapes fits 32 bits.
pub const FIRST_DECLARED: u32 = 32;
const _: () = assert!(BUILT_IN.len() <= FIRST_DECLARED as usize);

impl Shape {
    pub const fn is_built_in(self) -> bool {
        self.0 < FIRST_DECLARED
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Built-in shapes as a set of bits.
pub const fn mask(shapes: &[Shape]) -> u32 {
    match shapes {
        [] => 0,
        [first, rest @ ..] => 1 << first.0 | mask(rest),
    }
}
