//! The operations. None of them checks anything: the front end tests what an operation needs, and the optimizer
//! removes the tests that it can decide.

use crate::{Const, Effect, Element, Field, Func, Global, Name, Primitive, Shape, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of a block. Those of the entry block are the function's.
    Param,
    /// Belongs to no block, and is available everywhere.
    Const(Const),

    Unary(Unary),
    Binary(Binary),
    /// `(condition, yes, no)`
    Select,
    /// Between `Int`, `I32` and `Float`. A float is truncated and clamped to 64 bits; an integer takes the low bits.
    Convert,

    /// From a raw type to `Any`.
    Box,
    /// From `Any` to the result's type. The value must be such a truth or number.
    Unbox,
    /// The payload of an immediate, as an `Int`.
    Payload,
    /// The immediate of this shape whose payload is an `Int`.
    Immediate(Shape),
    /// Whether a value's shape has a trait. To test for particular shapes, use [`crate::Exit::Switch`].
    Has(Trait),

    /// A pair or a record from its fields, or an array of values from its elements.
    New(Shape),
    /// `(object)`
    Load(Field),
    /// `(object, value)`
    Store(Field),
    /// `(length: Int, fill: Any)`. In an array of bytes or units, the fill is a boxed integer.
    NewArray(Shape),
    /// An array's length, as an `Int` or an `I32`.
    Length,
    /// `(array, index)`. The index is an `Int` or an `I32`; bytes and units are `Int`s.
    LoadElement(Element),
    /// `(array, index, value)`
    StoreElement(Element),
    /// `(object)`, whose shape is open. Gives unset if nothing has been stored under the name.
    GetProperty(Name),
    /// `(object, value)`
    SetProperty(Name),
    LoadGlobal(Global),
    StoreGlobal(Global),

    /// A rest parameter is passed as a list, like any other.
    Call(Func),
    /// `(callee, arguments...)`, all of type `Any`. Runs one of the callee's clauses, or the module's `bad_call`.
    CallValue,
    /// `(callee, list)`. The same with the arguments in a proper list, whose tail a rest parameter shares.
    Apply,
    /// `(object, arguments...)`. Calls a method that the object responds to, with the object that holds the method
    /// and then the arguments. The methods of one name agree in their result's type and their parameters' types.
    Invoke(Name),
    Primitive(&'static Primitive),

    /// `(object)`. The code in a column of its row in the table of dynamic calls.
    Entry(u8),
    /// `(code, arguments...)`, where the `Int` is an eighth of the address. It is for lowering and for open modules.
    CallCode,

    /// These three exist only until [`crate::Function::repair_ssa`]. A variable has no block, like a constant.
    Variable,
    /// `(value)`: from here on, this is what the variable, or the value that is named, stands for.
    Assign(Value),
    /// `(value)`: what it stands for here.
    Copy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trait {
    Callable,
    Open,
    /// It has the method, or its delegate responds to it.
    Responds(Name),
}

macro_rules! named_operators {
    ($name:ident { $($(#[$doc:meta])* $case:ident $text:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $case),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$case),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$case => $text),* }
            }
        }
    };
}

named_operators!(Unary {
    Not "not",
    Neg "neg",
    /// How many bits an `Int` that is not negative needs.
    BitLength "bit_length",
    /// This and the rest are for floats.
    Abs "abs",
    Sqrt "sqrt",
    Floor "floor",
    Ceil "ceil",
    Trunc "trunc",
    /// Ties go to the even neighbour.
    Round "round",
});

named_operators!(Binary {
    /// Integers wrap around.
    Add "add",
    Sub "sub",
    Mul "mul",
    /// For integers it rounds towards zero. The divisor is not 0, and not -1 under the smallest integer.
    Div "div",
    /// For integers, with the sign of the dividend and the conditions of `Div`.
    Rem "rem",
    /// For integers and truths.
    And "and",
    Or "or",
    Xor "xor",
    /// For integers, by less than their width. `Shr` keeps the sign.
    Shl "shl",
    Shr "shr",
    /// For floats as IEEE 754 says; for `Any`, identity, which means nothing between two floats.
    Eq "eq",
    Lt "lt",
    Le "le",
    /// Unsigned less-than: a whole bounds check.
    Below "below",
    /// Whether the exact result is too large for an `Int`.
    AddOverflows "add_overflows",
    SubOverflows "sub_overflows",
    MulOverflows "mul_overflows",
});

impl Binary {
    pub fn gives_bool(self) -> bool {
        use Binary::*;
        matches!(self, Eq | Lt | Le | Below | AddOverflows | SubOverflows | MulOverflows)
    }

    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | Eq | AddOverflows | MulOverflows)
    }
}

impl Op {
    /// Whether the result depends on the arguments alone, so that one such instruction can stand for another.
    #[inline]
    pub fn is_pure(self) -> bool {
        use Op::*;
        match self {
            Unary(_) | Binary(_) | Select | Convert | Box | Unbox | Payload | Immediate(_) | Has(_) | Length
            | Entry(_) => true,
            Primitive(primitive) => primitive.effect == Effect::Pure,
            _ => false,
        }
    }

    /// Whether the instruction must stay even if nothing uses its result.
    #[inline]
    pub fn has_effect(self) -> bool {
        use Op::*;
        !self.is_pure()
            && !matches!(
                self,
                Param | Const(_) | Variable | Copy | New(_) | Load(_) | LoadElement(_) | GetProperty(_) | LoadGlobal(_)
            )
    }

    /// Whether it runs compiled code that is not known until then.
    pub fn is_dynamic_call(self) -> bool {
        self.is_call() && !matches!(self, Op::Call(_))
    }

    /// Whether it runs compiled code.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::CallValue | Op::Apply | Op::Invoke(_) | Op::CallCode)
    }
}
