//! What only Cool needs: strings that count in UTF-16 units, the class `IO`, and the aborts.

mod aborts;
mod io;
mod strings;

use crate::primitive::primitive;
use crate::{Machine, Never, Primitive, Shape, Value};

pub(crate) use aborts::MANNER;
use aborts::*;
use io::*;
use strings::*;

const NEW_STRING: &[Shape] = &[Shape::SHORT_TEXT, Shape::FLAT_TEXT, Shape::WIDE_TEXT];

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(cool_wide_length(string: Value) -> i32).pure(),
    primitive!(cool_wide_join(left: Value, right: Value) -> Value).pure().allocates().gives(&[Shape::WIDE_TEXT]),
    primitive!(cool_wide_slice(string: Value, start: i32, end: i32) -> Value).pure().allocates().gives(NEW_STRING),
    primitive!(cool_wide_equal(left: Value, right: Value) -> bool).pure().allocates(),
    primitive!(cool_out_string(string: Value)),
    primitive!(cool_out_int(number: i32)),
    primitive!(cool_out_value(value: Value)),
    primitive!(cool_start_line()),
    primitive!(cool_in_string() -> Value).allocates().gives(NEW_STRING),
    primitive!(cool_in_int() -> i32).traces(),
    primitive!(cool_abort(receiver: Value) -> Never),
    primitive!(cool_null_receiver() -> Never),
    primitive!(cool_null_suffix() -> Never),
    primitive!(cool_no_match(subject: Value) -> Never),
    primitive!(cool_zero_divisor() -> Never),
    primitive!(cool_negative_length(length: i32) -> Never),
    primitive!(cool_bad_get(index: i32, length: i32) -> Never),
    primitive!(cool_bad_set(index: i32, length: i32) -> Never),
    primitive!(cool_bad_substring(start: i32, end: i32, length: i32) -> Never),
];

/// The name of a value's class at run time.
fn class_of(machine: &Machine, value: Value) -> String {
    match value.shape() {
        Shape::NIL => "null",
        Shape::UNIT => "Unit",
        Shape::INT => "Int",
        Shape::TRUE | Shape::FALSE => "Boolean",
        shape if shape.is_built_in() => "String",
        shape => &machine.shape(shape).label,
    }
    .to_owned()
}
