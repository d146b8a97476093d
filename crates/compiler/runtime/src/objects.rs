//! The operations of the IR that are too long to be inline. Properties and methods are looked up by name only in
//! programs that are not analyzed whole: at the REPL, and with `-O0`.

use crate::primitive::primitive;
use crate::shape::Form;
use crate::value::TAG_BITS;
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(new_array(shape: i32, length: i64, fill: Value) -> Value).allocates(),
    primitive!(box_float(number: f64) -> Value).allocates(),
    primitive!(is_open(value: Value) -> bool).pure(),
    primitive!(get_property(object: Value, name: Value) -> Value),
    primitive!(set_property(object: Value, name: Value, value: Value)).allocates(),
    primitive!(find_holder(object: Value, name: Value) -> Value),
    primitive!(find_method(holder: Value, name: Value, arguments: i64) -> i64),
    primitive!(method_arity(holder: Value, name: Value) -> i64),
    primitive!(call_arity(callee: Value) -> i64).pure(),
];

/// The field of an open record that is nil, or a vector of names and values in turn.
const PROPERTIES: usize = 0;

/// For an array of bytes or units, `fill` is an integer.
fn new_array(machine: &mut Machine, shape: i32, length: i64, fill: Value) -> Value {
    use crate::shape::Element::{Byte, Unit};
    let (shape, length) = (Shape(shape as u32), length as usize);
    let Form::Array(element @ (Byte | Unit)) = machine.shape(shape).form else {
        return machine.filled_array(shape, length, fill);
    };
    let (array, fill) = (machine.raw_array(shape, element, length), fill.as_int().unwrap_or_default());
    if element == Byte {
        array.bytes().fill(fill as u8);
    } else {
        array.units().fill(fill as u32);
    }
    array
}

fn box_float(machine: &mut Machine, number: f64) -> Value {
    machine.float(number)
}

fn is_open(machine: &mut Machine, value: Value) -> bool {
    machine.shape(value.shape()).is_open
}

fn properties<'a>(object: Value) -> &'a [Value] {
    let vector = object.get(PROPERTIES);
    if vector == Value::NIL { &[] } else { vector.values() }
}

fn get_property(_: &mut Machine, object: Value, name: Value) -> Value {
    properties(object).chunks_exact(2).find(|entry| entry[0] == name).map_or(Value::UNSET, |entry| entry[1])
}

fn set_property(machine: &mut Machine, object: Value, name: Value, value: Value) {
    let entries = properties(object);
    let found = entries.chunks_exact(2).position(|entry| entry[0] == name || entry[0] == Value::UNSET);
    if found.is_none() {
        let grown = machine.filled_array(Shape::VECTOR, (2 * entries.len()).max(8), Value::UNSET);
        grown.elements()[..entries.len()].copy_from_slice(entries);
        machine.set(object, PROPERTIES, grown);
    }
    let index = found.map_or(entries.len(), |entry| 2 * entry);
    machine.set(object.get(PROPERTIES), index, name);
    machine.set(object.get(PROPERTIES), index + 1, value);
}

fn method(machine: &Machine, holder: Value, name: Value) -> Option<(usize, u32)> {
    machine.loaded.methods.get(&(holder.shape(), name.payload() as u32)).copied()
}

/// The first object with the method, along the chain of delegates; unset if there is none.
fn find_holder(machine: &mut Machine, object: Value, name: Value) -> Value {
    let delegate = |holder: &Value| Some(holder.get(machine.shape(holder.shape()).delegate? as usize));
    let mut chain = std::iter::successors(Some(object), delegate);
    chain.find(|&holder| method(machine, holder, name).is_some()).unwrap_or(Value::UNSET)
}

/// The method's code, or 0 if it takes another number of arguments. Code is aligned, so an address is the way that
/// compiled code holds an eighth of it.
fn find_method(machine: &mut Machine, holder: Value, name: Value, arguments: i64) -> i64 {
    let found = method(machine, holder, name).filter(|&(_, arity)| i64::from(arity) == arguments);
    found.map_or(0, |(code, _)| code as i64 >> TAG_BITS)
}

fn method_arity(machine: &mut Machine, holder: Value, name: Value) -> i64 {
    method(machine, holder, name).map_or(-1, |(_, arity)| arity.into())
}

/// The number of arguments that a value expects, or -1 if it cannot be called.
fn call_arity(machine: &mut Machine, callee: Value) -> i64 {
    machine.shape(callee.shape()).arity.map_or(-1, i64::from)
}
