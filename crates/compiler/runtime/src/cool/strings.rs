//! A Cool string counts in UTF-16 units.
//!
//! One that is all ASCII is an ordinary [text](crate::text), whose bytes are its units. Any other is *wide*: it wraps
//! a text that holds two bytes for each unit, low byte first. So both kinds are indexed in constant time and joined
//! as ropes, and strings of different kinds are never equal.

use crate::text::{self, text_equal, text_join};
use crate::{Machine, Shape, Value};

pub fn from_utf8(machine: &mut Machine, bytes: &[u8]) -> Value {
    if bytes.is_ascii() {
        return machine.text(bytes);
    }
    let pairs: Vec<u8> = String::from_utf8_lossy(bytes).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pairs = machine.text(&pairs);
    wrap(machine, pairs)
}

/// Visits the units of a string of either kind.
pub fn for_each_unit(string: Value, mut visit: impl FnMut(u16)) {
    if string.shape() == Shape::WIDE_TEXT {
        text::for_each_piece(string.get(0), |piece| units(piece).for_each(&mut visit));
    } else {
        text::for_each_piece(string, |piece| piece.iter().for_each(|&byte| visit(byte.into())));
    }
}

fn units(pairs: &[u8]) -> impl Iterator<Item = u16> {
    pairs.as_chunks().0.iter().copied().map(u16::from_le_bytes)
}

fn wrap(machine: &mut Machine, pairs: Value) -> Value {
    machine.array_of(Shape::WIDE_TEXT, &[pairs])
}

/// The text with two bytes for each unit of a string.
fn widen(machine: &mut Machine, string: Value) -> Value {
    if string.shape() == Shape::WIDE_TEXT {
        return string.get(0);
    }
    let pairs = machine.raw_array(Shape::FLAT_TEXT, crate::shape::Element::Byte, 2 * text::length(string));
    let mut places = pairs.bytes().as_chunks_mut().0.iter_mut();
    for_each_unit(string, |unit| *places.next().expect("every unit has a place") = unit.to_le_bytes());
    pairs
}

pub fn cool_wide_length(_: &mut Machine, string: Value) -> i32 {
    (text::length(string.get(0)) / 2) as i32
}

/// At least one of the two is wide.
pub fn cool_wide_join(machine: &mut Machine, left: Value, right: Value) -> Value {
    let (left, right) = (widen(machine, left), widen(machine, right));
    let pairs = text_join(machine, left, right);
    wrap(machine, pairs)
}

pub fn cool_wide_slice(machine: &mut Machine, string: Value, start: i32, end: i32) -> Value {
    let whole = machine.flatten(string.get(0));
    let pairs = &text::flat_bytes(&whole)[2 * start as usize..2 * end as usize];
    if units(pairs).all(|unit| unit < 0x80) {
        return machine.text(&units(pairs).map(|unit| unit as u8).collect::<Vec<_>>());
    }
    let pairs = machine.text(pairs);
    wrap(machine, pairs)
}

pub fn cool_wide_equal(machine: &mut Machine, left: Value, right: Value) -> bool {
    text_equal(machine, left.get(0), right.get(0))
}
