//! A primitive is a Rust function that compiled code calls. Its row in a table tells the optimizer what it may do.
//!
//! No collection happens while one runs, so it holds values in plain variables. It cannot call compiled code.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{Shape, Value, shape};

/// How compiled code holds a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    /// A [`Value`], of any shape.
    Any,
    Bool,
    /// A 61-bit integer. It is held shifted, with the same bits as its [`Value`].
    Int,
    I32,
    Float,
    /// No value: the type of a store.
    Void,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the arguments alone, so a repeated or unused call is dropped.
    Pure,
    /// Does I/O or reads what can change, but changes no field or element that compiled code reads.
    Acts,
    Writes,
}

pub struct Primitive {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    pub returns: bool,
    pub effect: Effect,
    pub allocates: bool,
    /// Whether it may ask for a stack trace. Its arguments, four at most, are then not floats, and nor is its result.
    pub traces: bool,
    /// Whether other code may run before it returns, or it may return twice.
    pub suspends: bool,
    /// The built-in shapes of the result. Without this the optimizer assumes the worst: that any value which
    /// the runtime has ever seen may come back, as the result or in any pair or vector.
    pub gives: Option<u32>,
    address: fn() -> usize,
}

/// Makes the table row of a function that takes `&mut Machine` first:
/// `primitive!(text_join(left: Value, right: Value) -> Value).allocates()`.
macro_rules! primitive {
    ($name:ident($($argument:ident: $type:ty),*)) => { $crate::primitive::primitive!($name($($argument: $type),*) -> ()) };
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        use $crate::Abi;
        #[allow(unreachable_code)]
        extern "C" fn wrapper(machine: &mut $crate::Machine, $($argument: <$type as Abi>::Raw),*) -> <$result as Abi>::Raw {
            <$result as Abi>::to_raw($name(machine, $(<$type as Abi>::from_raw($argument)),*))
        }
        $crate::Primitive::new::<$result>(stringify!($name), &[$(<$type as Abi>::TYPE),*], || wrapper as *const () as usize)
    }};
}
pub(crate) use primitive;

impl Primitive {
    pub(crate) const fn new<R: Abi>(name: &'static str, parameters: &'static [Type], address: fn() -> usize) -> Self {
        Self {
            name,
            parameters,
            result: R::TYPE,
            returns: R::EXISTS,
            effect: Effect::Acts,
            allocates: false,
            traces: !R::EXISTS,
            suspends: false,
            gives: R::SHAPES,
            address,
        }
    }

    pub(crate) const fn pure(self) -> Self {
        Self { effect: Effect::Pure, ..self }
    }

    pub(crate) const fn writes(self) -> Self {
        Self { effect: Effect::Writes, ..self }
    }

    pub(crate) const fn allocates(self) -> Self {
        Self { allocates: true, ..self }
    }

    pub(crate) const fn traces(self) -> Self {
        Self { traces: true, ..self }
    }

    /// Promises that the result has one of these shapes, and that no pair or vector is made or changed.
    pub(crate) const fn gives(self, shapes: &[Shape]) -> Self {
        Self { gives: Some(shape::mask(shapes)), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Primitive> {
        static BY_NAME: LazyLock<FxHashMap<&str, &Primitive>> =
            LazyLock::new(|| crate::PRIMITIVES.iter().copied().flatten().map(|row| (row.name, row)).collect());
        BY_NAME.get(name).copied()
    }

    pub(crate) fn address(&self) -> usize {
        (self.address)()
    }
}

impl PartialEq for Primitive {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Primitive {}

impl Hash for Primitive {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl fmt::Debug for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The result of a primitive that does not return.
pub enum Never {}

/// A Rust type that crosses between compiled code and a primitive.
pub trait Abi {
    type Raw;
    const TYPE: Type;
    const SHAPES: Option<u32>;
    const EXISTS: bool = true;
    fn from_raw(raw: Self::Raw) -> Self;
    fn to_raw(self) -> Self::Raw;
}

macro_rules! abi {
    ($rust:ty as $raw:ty, $type:ident, $shapes:expr, $from:expr, $to:expr) => {
        impl Abi for $rust {
            type Raw = $raw;
            const TYPE: Type = Type::$type;
            const SHAPES: Option<u32> = $shapes;
            #[inline]
            fn from_raw(raw: $raw) -> Self {
                $from(raw)
            }
            #[inline]
            fn to_raw(self) -> $raw {
                $to(self)
            }
        }
    };
}

const INT: Option<u32> = Some(shape::mask(&[Shape::INT]));
abi!(Value as u64, Any, None, Value, |value: Value| value.0);
abi!(bool as u8, Bool, Some(shape::mask(&[Shape::FALSE, Shape::TRUE])), |raw| raw != 0, u8::from);
abi!(i64 as i64, Int, INT, |raw| raw >> crate::value::TAG_BITS, |number| Value::int(number).0 as i64);
abi!(i32 as i32, I32, INT, std::convert::identity, std::convert::identity);
abi!(f64 as f64, Float, Some(shape::mask(&[Shape::FLOAT])), std::convert::identity, std::convert::identity);
abi!(() as u64, Any, Some(shape::mask(&[Shape::UNIT])), |_| (), |()| Value::UNIT.0);

impl Abi for Never {
    type Raw = u64;
    const TYPE: Type = Type::Any;
    const SHAPES: Option<u32> = Some(0);
    const EXISTS: bool = false;

    fn from_raw(_: u64) -> Self {
        unreachable!("no primitive takes a value that cannot exist")
    }

    fn to_raw(self) -> u64 {
        match self {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_well_formed() {
        for row in crate::PRIMITIVES.iter().copied().flatten() {
            assert_eq!(Primitive::named(row.name), Some(row), "two primitives share a name");
            let has_float = row.result == Type::Float || row.parameters.contains(&Type::Float);
            assert!(!row.traces || (row.parameters.len() <= 4 && !has_float), "{} cannot trace", row.name);
        }
    }
}
