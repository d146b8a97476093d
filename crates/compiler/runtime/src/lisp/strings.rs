//! Strings, which are arrays of characters, and what Unicode says about characters.

use super::unicode::{digit_value, fold_case, single};
use super::{fail, items, with_scratch};
use crate::primitive::primitive;
use crate::shape::Element;
use crate::{Machine, Primitive, Shape, Value};

const STRING: &[Shape] = &[Shape::STRING];

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lisp_symbol_to_string(symbol: Value) -> Value).allocates().gives(STRING),
    primitive!(lisp_string_to_symbol(string: Value) -> Value).gives(&[Shape::SYMBOL]),
    primitive!(lisp_compare_strings(left: Value, right: Value) -> i64),
    primitive!(lisp_join_strings(list: Value) -> Value).allocates().gives(STRING),
    primitive!(lisp_copy_raw(target: Value, at: i64, source: Value, start: i64, end: i64)).writes(),
    primitive!(lisp_encode(string: Value) -> Value).allocates().gives(&[Shape::BYTES]),
    primitive!(lisp_decode(bytes: Value) -> Value).allocates().gives(&[Shape::STRING, Shape::UNSET]),
    primitive!(lisp_string_case(case: Value, string: Value) -> Value).allocates().gives(STRING),
    primitive!(lisp_character_case(case: Value, character: Value) -> Value).pure().gives(&[Shape::CHAR]),
    primitive!(lisp_character_has(property: Value, character: Value) -> bool).pure(),
    primitive!(lisp_digit_value(character: Value) -> Value).pure().gives(&[Shape::INT, Shape::FALSE]),
];

pub fn to_char(character: Value) -> char {
    from_unit(character.payload() as u32)
}

fn from_unit(unit: u32) -> char {
    char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
}

pub fn characters(string: Value) -> impl Iterator<Item = char> {
    string.units().iter().map(|&unit| from_unit(unit))
}

pub fn to_string(string: Value) -> String {
    characters(string).collect()
}

pub fn new_string(machine: &mut Machine, text: &str) -> Value {
    let string = machine.raw_array(Shape::STRING, Element::Unit, text.chars().count());
    string.units().iter_mut().zip(text.chars()).for_each(|(unit, character)| *unit = character.into());
    string
}

pub fn new_bytevector(machine: &mut Machine, bytes: &[u8]) -> Value {
    let bytevector = machine.raw_array(Shape::BYTES, Element::Byte, bytes.len());
    bytevector.bytes().copy_from_slice(bytes);
    bytevector
}

fn lisp_symbol_to_string(machine: &mut Machine, symbol: Value) -> Value {
    with_scratch(machine, |machine, name| {
        name.push_str(machine.symbols.name(symbol));
        new_string(machine, name)
    })
}

fn lisp_string_to_symbol(machine: &mut Machine, string: Value) -> Value {
    with_scratch(machine, |machine, name| {
        name.extend(characters(string));
        machine.symbols.intern(name)
    })
}

fn lisp_compare_strings(_: &mut Machine, left: Value, right: Value) -> i64 {
    if left == right { 0 } else { (*left.units()).cmp(right.units()) as i64 }
}

fn lisp_join_strings(machine: &mut Machine, list: Value) -> Value {
    let joined = machine.raw_array(Shape::STRING, Element::Unit, items(list).map(Value::length).sum());
    let mut unfilled = joined.units();
    for piece in items(list).map(Value::units) {
        let (place, rest) = unfilled.split_at_mut(piece.len());
        // Most pieces are a separator or two, for which a call of `memcpy` is most of the cost.
        match *piece {
            [] => {}
            [first] => place[0] = first,
            [first, second] => place.copy_from_slice(&[first, second]),
            _ => place.copy_from_slice(piece),
        }
        unfilled = rest;
    }
    joined
}

/// Copies between two strings or two bytevectors, which may be the same one.
fn lisp_copy_raw(_: &mut Machine, target: Value, at: i64, source: Value, start: i64, end: i64) {
    fn copy<T: Copy>(target: Value, at: usize, source: Value, range: std::ops::Range<usize>) {
        if target == source {
            target.elements::<T>().copy_within(range, at);
        } else {
            target.elements::<T>()[at..][..range.len()].copy_from_slice(&source.elements()[range]);
        }
    }
    let copy = if target.shape() == Shape::STRING { copy::<u32> } else { copy::<u8> };
    copy(target, at as usize, source, start as usize..end as usize);
}

fn lisp_encode(machine: &mut Machine, string: Value) -> Value {
    new_bytevector(machine, to_string(string).as_bytes())
}

fn lisp_decode(machine: &mut Machine, bytes: Value) -> Value {
    match str::from_utf8(bytes.bytes()) {
        Ok(text) => new_string(machine, text),
        Err(error) => fail(machine, error),
    }
}

fn lisp_string_case(machine: &mut Machine, case: Value, string: Value) -> Value {
    let text = match machine.symbols.name(case) {
        "upper" => to_string(string).to_uppercase(),
        "lower" => to_string(string).to_lowercase(),
        _ => fold_case(characters(string)).collect(),
    };
    new_string(machine, &text)
}

fn lisp_character_case(machine: &mut Machine, case: Value, character: Value) -> Value {
    let character = to_char(character);
    Value::char(match machine.symbols.name(case) {
        "upper" => single(character.to_uppercase(), character),
        "lower" => single(character.to_lowercase(), character),
        _ => single(fold_case([character].into_iter()), single(character.to_lowercase(), character)),
    })
}

fn lisp_character_has(machine: &mut Machine, property: Value, character: Value) -> bool {
    let character = to_char(character);
    match machine.symbols.name(property) {
        "upper" => character.is_uppercase(),
        "lower" => character.is_lowercase(),
        "alphabetic" => character.is_alphabetic(),
        _ => character.is_whitespace(),
    }
}

fn lisp_digit_value(_: &mut Machine, character: Value) -> Value {
    digit_value(to_char(character)).map_or(Value::FALSE, |digit| Value::int(digit as i64))
}
