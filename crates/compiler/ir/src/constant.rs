//! Values that are known before the program starts.

use dragoman_runtime::text;

use crate::{Module, Name, Set, Shape, Static};

/// A constant. The type of the value that holds it says whether a truth or a number is boxed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Const {
    /// What a variable holds before it is set. Nothing that runs may use it.
    Undefined,
    Bool(bool),
    Int(i64),
    /// A float's bits, so that `0.0` and `-0.0` differ and NaN equals itself.
    Float(u64),
    /// An immediate, other than the kinds that have their own case here.
    Immediate(Shape, u32),
    Symbol(Name),
    Text(Name),
    Static(Static),
}

/// An object that exists once, before the program starts. It can be stored into like any other.
#[derive(Debug, Clone)]
pub enum StaticData {
    /// A pair, a record or an array of values.
    Values(Shape, Vec<Const>),
    Bytes(Shape, Vec<u8>),
    Units(Shape, Vec<u32>),
}

impl Const {
    pub const NIL: Const = Const::Immediate(Shape::NIL, 0);
    pub const UNSET: Const = Const::Immediate(Shape::UNSET, 0);
    pub const UNIT: Const = Const::Immediate(Shape::UNIT, 0);
    pub const EMPTY: Const = Const::Immediate(Shape::EMPTY, 0);

    pub fn float(number: f64) -> Const {
        Const::Float(number.to_bits())
    }

    /// The one value of a shape whose form is [`crate::Form::Singleton`].
    pub fn singleton(shape: Shape) -> Const {
        match shape {
            Shape::TRUE | Shape::FALSE => Const::Bool(shape == Shape::TRUE),
            _ => Const::Immediate(shape, 0),
        }
    }
}

impl StaticData {
    pub fn shape(&self) -> Shape {
        let (StaticData::Values(shape, _) | StaticData::Bytes(shape, _) | StaticData::Units(shape, _)) = self;
        *shape
    }
}

impl Module {
    pub fn shapes_of(&self, constant: Const) -> Set {
        let shape = match constant {
            Const::Undefined => return Set::EMPTY,
            Const::Bool(true) => Shape::TRUE,
            Const::Bool(false) => Shape::FALSE,
            Const::Int(_) => Shape::INT,
            Const::Float(_) => Shape::FLOAT,
            Const::Immediate(shape, _) => shape,
            Const::Symbol(_) => Shape::SYMBOL,
            Const::Text(name) if text::short(self[name].as_bytes()).is_some() => Shape::SHORT_TEXT,
            Const::Text(_) => Shape::LITERAL_TEXT,
            Const::Static(object) => self[object].shape(),
        };
        Set::only(shape)
    }
}
