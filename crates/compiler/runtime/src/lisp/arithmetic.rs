//! Arithmetic that compiled code leaves to the runtime: all but small integers and doubles.

use std::fmt::Write;

use dashu_int::ops::{BitTest, Gcd, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign};
use dashu_ratio::Relaxed;

use super::number::{ArithmeticError, Division, Number, Real, Rounding, check_width, python};
use super::strings::{characters, new_string};
use super::{Dialect, fail, with_scratch};
use crate::primitive::primitive;
use crate::shape::Element;
use crate::value::{MAX_INT, MIN_INT};
use crate::{Machine, Primitive, Shape, Value};

const NUMBER_OR_UNSET: &[Shape] =
    &[Shape::UNSET, Shape::INT, Shape::FLOAT, Shape::BIG_INT, Shape::RATIO, Shape::COMPLEX, Shape::FLOAT_COMPLEX];
pub const NUMBERS: &[Shape] = NUMBER_OR_UNSET.split_at(1).1;

/// Makes the table, with a primitive for each function of doubles.
macro_rules! with_float_functions {
    ([$($row:expr),* $(,)?] $($name:ident($($parameter:ident),*) = $function:path;)*) => {
        pub(crate) static PRIMITIVES: &[Primitive] = &[$($row,)* $(primitive!($name($($parameter: f64),*) -> f64).pure()),*];
        $(fn $name(_: &mut Machine, $($parameter: f64),*) -> f64 { $function($($parameter),*) })*
    };
}

with_float_functions! {
    [
        primitive!(lisp_arithmetic(operation: Value, left: Value, right: Value) -> Value).allocates().gives(NUMBER_OR_UNSET),
        primitive!(lisp_compare(left: Value, right: Value) -> f64).pure(),
        primitive!(lisp_to_float(real: Value) -> f64).pure(),
        primitive!(lisp_python_math(name: Value, first: Value, second: Value) -> Value).allocates().gives(&[Shape::FLOAT, Shape::UNSET]),
        primitive!(lisp_number_to_string(number: Value, radix: i64) -> Value).allocates().gives(&[Shape::STRING]),
        primitive!(lisp_string_to_number(string: Value, radix: i64) -> Value).allocates().gives(NUMBER_OR_UNSET),
    ]
    lisp_exp(x) = f64::exp;
    lisp_log(x) = f64::ln;
    lisp_sin(x) = f64::sin;
    lisp_cos(x) = f64::cos;
    lisp_tan(x) = f64::tan;
    lisp_asin(x) = f64::asin;
    lisp_acos(x) = f64::acos;
    lisp_atan(x) = f64::atan;
    lisp_atan2(y, x) = f64::atan2;
    lisp_hypot(x, y) = f64::hypot;
    lisp_pow(x, y) = f64::powf;
}

pub fn to_number(value: Value) -> Number {
    match value.shape() {
        Shape::COMPLEX | Shape::FLOAT_COMPLEX => {
            Number { real: to_real(value.get(0)), imaginary: to_real(value.get(1)) }
        }
        _ => to_real(value).into(),
    }
}

fn to_real(value: Value) -> Real {
    match value.as_float() {
        Some(float) => float.into(),
        None if value.shape() == Shape::RATIO => {
            Real::Ratio(Relaxed::from_parts_signed(to_integer(value.get(0)), to_integer(value.get(1))))
        }
        None => to_integer(value).into(),
    }
}

/// A big integer is its bytes in two's complement, lowest first.
fn to_integer(value: Value) -> IBig {
    value.as_int().map_or_else(|| IBig::from_le_bytes(value.bytes()), IBig::from)
}

/// A way to store numbers: in a machine's heap, or among a program's constants.
pub trait NumberStore {
    type Stored;

    fn small(&mut self, integer: i64) -> Self::Stored;
    fn double(&mut self, float: f64) -> Self::Stored;
    fn big(&mut self, bytes: &[u8]) -> Self::Stored;
    fn of_two(&mut self, shape: Shape, parts: [Self::Stored; 2]) -> Self::Stored;

    fn number(&mut self, number: &Number) -> Self::Stored {
        let real = self.real(&number.real);
        if number.is_real() {
            return real;
        }
        let imaginary = self.real(&number.imaginary);
        self.of_two(if number.real.is_exact() { Shape::COMPLEX } else { Shape::FLOAT_COMPLEX }, [real, imaginary])
    }

    fn real(&mut self, real: &Real) -> Self::Stored {
        match real {
            Real::Integer(integer) => self.integer(integer),
            Real::Float(float) => self.double(*float),
            Real::Ratio(ratio) => {
                let parts = [self.integer(ratio.numerator()), self.integer(ratio.denominator().as_ibig())];
                self.of_two(Shape::RATIO, parts)
            }
        }
    }

    fn integer(&mut self, integer: &IBig) -> Self::Stored {
        match i64::try_from(integer) {
            Ok(small @ MIN_INT..=MAX_INT) => self.small(small),
            _ => self.big(&integer.to_le_bytes()),
        }
    }
}

impl NumberStore for Machine {
    type Stored = Value;

    fn small(&mut self, integer: i64) -> Value {
        Value::int(integer)
    }

    fn double(&mut self, float: f64) -> Value {
        self.float(float)
    }

    fn big(&mut self, bytes: &[u8]) -> Value {
        let big = self.raw_array(Shape::BIG_INT, Element::Byte, bytes.len());
        big.bytes().copy_from_slice(bytes);
        big
    }

    fn of_two(&mut self, shape: Shape, parts: [Value; 2]) -> Value {
        self.array_of(shape, &parts)
    }
}

/// The operation that a symbol names, on numbers that the prelude has checked. Those of one operand ignore `right`.
fn lisp_arithmetic(machine: &mut Machine, operation: Value, left: Value, right: Value) -> Value {
    match compute(machine.symbols.name(operation), to_number(left), to_number(right)) {
        Ok(number) => machine.number(&number),
        Err(error) => fail(machine, error),
    }
}

fn compute(operation: &str, left: Number, right: Number) -> Result<Number, ArithmeticError> {
    Ok(match operation {
        "+" => left.add(&right),
        "-" => left.subtract(&right),
        "*" => left.multiply(&right)?,
        "/" => left.divide(&right)?,
        "exact" => left.to_exact()?,
        "inexact" => left.to_inexact(),
        "make-rectangular" => Number::rectangular(left.real, right.real),
        "make-polar" => Number::polar(left.real, &right.real),
        "real-part" => left.real.into(),
        "imag-part" => left.imaginary.into(),
        "numerator" => left.real.to_fraction()?.canonicalize().into_parts().0.into(),
        "denominator" => IBig::from(left.real.to_fraction()?.canonicalize().into_parts().1).into(),
        "floor" => left.real.round(Rounding::Floor).into(),
        "ceiling" => left.real.round(Rounding::Ceiling).into(),
        "truncate" => left.real.round(Rounding::Truncate).into(),
        "round" => left.real.round(Rounding::NearestEven).into(),
        "sqrt" => left.real.nearest_root()?.into(),
        "expt" => left.real.power(right.real.to_f64() as usize)?.into(),
        _ => match (left.real, right.real) {
            (Real::Integer(left), Real::Integer(right)) => compute_with_integers(operation, left, right)?.into(),
            _ => return Err(ArithmeticError::Domain),
        },
    })
}

fn compute_with_integers(operation: &str, left: IBig, right: IBig) -> Result<IBig, ArithmeticError> {
    Ok(match operation {
        "quotient" => Division::Truncate.apply(&left, &right)?.0,
        "remainder" => Division::Truncate.apply(&left, &right)?.1,
        "floor-quotient" => Division::Floor.apply(&left, &right)?.0,
        "modulo" => Division::Floor.apply(&left, &right)?.1,
        "gcd" if left.is_zero() && right.is_zero() => left,
        "gcd" => left.gcd(right).into(),
        "exact-integer-sqrt" => left.unsigned_abs().sqrt().into(),
        "integer-length" => left.bit_len().into(),
        "bitwise-and" => left & right,
        "bitwise-ior" => left | right,
        "bitwise-xor" => left ^ right,
        "arithmetic-shift" => {
            let distance = usize::try_from((&right).unsigned_abs()).unwrap_or(usize::MAX);
            if right.sign() == Sign::Negative || left.is_zero() {
                &left >> distance.min(left.bit_len() + 1)
            } else {
                check_width(distance.saturating_add(left.bit_len()))?;
                left << distance
            }
        }
        _ => return Err(ArithmeticError::Domain),
    })
}

/// -1, 0, 1 or NaN, which compares with zero as `left` does with `right`.
fn lisp_compare(_: &mut Machine, left: Value, right: Value) -> f64 {
    to_real(left).compare(&to_real(right)).map_or(f64::NAN, |order| f64::from(order as i8))
}

fn lisp_to_float(_: &mut Machine, real: Value) -> f64 {
    to_real(real).to_f64()
}

fn lisp_python_math(machine: &mut Machine, name: Value, first: Value, second: Value) -> Value {
    let (name, first) = (machine.symbols.name(name), to_real(first));
    let binary = || {
        let (x, y) = (python::to_float(&first)?, python::to_float(&to_real(second))?);
        python::binary(name, x, y).unwrap_or(Err(ArithmeticError::Domain))
    };
    match python::unary(name, &first).unwrap_or_else(binary) {
        Ok(float) => machine.float(float),
        Err(error) => fail(machine, error),
    }
}

fn lisp_number_to_string(machine: &mut Machine, number: Value, radix: i64) -> Value {
    with_scratch(machine, |machine, text| {
        match number.as_int() {
            Some(integer) if radix == 10 => drop(write!(text, "{integer}")),
            _ => text.push_str(&to_number(number).to_text(radix as u8, Dialect::of(machine))),
        }
        new_string(machine, text)
    })
}

fn lisp_string_to_number(machine: &mut Machine, string: Value, radix: i64) -> Value {
    with_scratch(machine, |machine, text| {
        text.extend(characters(string));
        parse(machine, text, radix)
    })
}

fn parse(machine: &mut Machine, text: &str, radix: i64) -> Value {
    match i64::from_str_radix(text, radix as u32) {
        Ok(small @ MIN_INT..=MAX_INT) => Value::int(small),
        _ => Number::parse(text, radix as u32, Dialect::of(machine))
            .map_or(Value::UNSET, |number| machine.number(&number)),
    }
}
