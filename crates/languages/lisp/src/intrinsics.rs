//! The operations in which the prelude is written. Each is one IR instruction or a fact about the program, and none
//! checks its operands.

use dragoman_ir::{Binary, Field, Primitive, Set, Shape, Type, Unary};
use dragoman_runtime::shape::BUILT_IN;

use crate::ast::RecordType;

#[derive(Debug, Clone, Copy)]
pub enum Intrinsic {
    Not,
    Same,
    Callable,
    /// Whether lowering knows its operand to be a constant.
    IsConstant,
    /// `(%is:int+float x)`
    HasShape(Set),
    /// `(%the:eof)`
    Singleton(Shape),
    /// `(%int:add a b)`, `(%float:lt a b)`
    Binary(Type, Binary),
    /// `(%float:sqrt x)`
    Unary(Type, Unary),
    Convert {
        from: Type,
        to: Type,
    },
    Payload,
    Character,
    Cons,
    Load(Field),
    Store(Field),
    /// `(%new:string length fill)`
    NewArray(Shape),
    /// `(%array:vector element ...)`
    Array(Shape),
    Length,
    /// `(%ref:bytes array index)`
    LoadElement(Shape),
    /// `(%set:bytes array index value)`
    StoreElement(Shape),
    Make(RecordType),
    Is(RecordType),
    Field(RecordType, usize),
    SetField(RecordType, usize),
    /// `(%rust:lisp_print port value style)`
    Primitive(&'static Primitive),
    Apply,
    CallCode,
    /// Marks the path that it is on as seldom taken.
    Cold,
    Unreachable,
    Fact(Fact),
    ProgramName,
}

/// What is known of the whole program, so that the prelude can leave out what it does not need.
#[derive(Debug, Clone, Copy)]
pub enum Fact {
    IsArticle,
    /// It may install an exception handler.
    Handles,
    /// It may return twice from one call.
    Reenters,
}

impl Intrinsic {
    pub fn named(name: &str) -> Option<Intrinsic> {
        use Intrinsic::*;
        let name = name.strip_prefix('%')?;
        Some(match name.split_once(':').unwrap_or((name, "")) {
            ("not", "") => Not,
            ("same?", "") => Same,
            ("constant?", "") => IsConstant,
            ("callable?", "") => Callable,
            ("is", shapes) => HasShape(Set::built_in(&shapes.split('+').map(shape).collect::<Option<Vec<_>>>()?)),
            ("the", name) => Singleton(shape(name)?),
            ("int", operator) => arithmetic(Type::Int, operator)?,
            ("float", operator) => arithmetic(Type::Float, operator)?,
            ("int->float", "") => Convert { from: Type::Int, to: Type::Float },
            ("float->int", "") => Convert { from: Type::Float, to: Type::Int },
            ("payload", "") => Payload,
            ("int->char", "") => Character,
            ("cons", "") => Cons,
            ("car", "") => Load(dragoman_ir::Field::CAR),
            ("cdr", "") => Load(dragoman_ir::Field::CDR),
            ("set-car!", "") => Store(dragoman_ir::Field::CAR),
            ("set-cdr!", "") => Store(dragoman_ir::Field::CDR),
            ("new", name) => NewArray(shape(name)?),
            ("array", name) => Array(shape(name)?),
            ("length", "") => Length,
            ("ref", name) => LoadElement(shape(name)?),
            ("set", name) => StoreElement(shape(name)?),
            ("rust", name) => Primitive(dragoman_ir::Primitive::named(name)?),
            ("apply", "") => Apply,
            ("call-code", "") => CallCode,
            ("cold", "") => Cold,
            ("unreachable", "") => Unreachable,
            ("article?", "") => Fact(self::Fact::IsArticle),
            ("handles?", "") => Fact(self::Fact::Handles),
            ("reenters?", "") => Fact(self::Fact::Reenters),
            ("program-name", "") => ProgramName,
            _ => return None,
        })
    }
}

fn shape(name: &str) -> Option<Shape> {
    BUILT_IN.iter().position(|(known, _)| *known == name).map(|index| Shape(index as u32))
}

fn arithmetic(ty: Type, name: &str) -> Option<Intrinsic> {
    let binary = Binary::ALL.iter().find(|operator| operator.name() == name).map(|&it| Intrinsic::Binary(ty, it));
    binary.or_else(|| Unary::ALL.iter().find(|operator| operator.name() == name).map(|&it| Intrinsic::Unary(ty, it)))
}
