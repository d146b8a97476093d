//! Immutable strings of bytes, in four shapes.
//!
//! - Up to seven bytes without a NUL are always *short*: an immediate, which is never allocated.
//! - A longer constant is a *literal*, of which a machine has one per content.
//! - Other texts are *flat* arrays, or *ropes* that join two texts without copying them.
//!
//! So two texts are equal if they are identical, and otherwise unequal if either is short or both are literals.

use crate::primitive::primitive;
use crate::shape::Element;
use crate::value::{MAX_LENGTH, PAYLOAD_SHIFT};
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(text_join(left: Value, right: Value) -> Value).pure().allocates().gives(SHAPES),
    primitive!(text_equal(left: Value, right: Value) -> bool).pure().allocates(),
    primitive!(text_slice(text: Value, start: i32, end: i32) -> Value)
        .pure()
        .allocates()
        .gives(&[Shape::SHORT_TEXT, Shape::FLAT_TEXT]),
];

pub const SHAPES: &[Shape] = &[Shape::SHORT_TEXT, Shape::LITERAL_TEXT, Shape::FLAT_TEXT, Shape::ROPE];
pub const EMPTY: Value = Value::immediate(Shape::SHORT_TEXT, 0);

const MOST_SHORT_BYTES: usize = 7;
/// Up to this length, copying is cheaper than a rope and the work of reading it later.
const MOST_COPIED_BYTES: usize = 256;

// A rope's elements. Once it has been flattened, its left part is the whole text and its right part is empty.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;
pub const LENGTH: usize = 2;

/// The short form of `bytes`, if they have one.
#[inline]
pub fn short(bytes: &[u8]) -> Option<Value> {
    let payload = || bytes.iter().rfold(0, |payload, &byte| payload << 8 | u64::from(byte));
    (bytes.len() <= MOST_SHORT_BYTES && !bytes.contains(&0)).then(|| Value::immediate(Shape::SHORT_TEXT, payload()))
}

/// The number of bytes.
#[inline]
pub fn length(text: Value) -> usize {
    if !text.is_pointer() {
        // Counts the bytes that are not zero. Finding the highest bit is slow on processors without `lzcnt`.
        const ONES: u64 = u64::MAX / 0xff;
        let nonzero = (((text.payload() & (0x7f * ONES)) + 0x7f * ONES) | text.payload()) >> 7 & ONES;
        (nonzero.wrapping_mul(ONES) >> 56) as usize
    } else if text.shape() == Shape::ROPE {
        text.get(LENGTH).as_int().unwrap_or_default() as usize
    } else {
        text.length()
    }
}

/// The bytes of a text that is not a rope. A short text's bytes are in the value itself.
#[inline]
pub fn flat_bytes(text: &Value) -> &[u8] {
    if text.is_pointer() {
        return text.bytes();
    }
    // SAFETY: a value is eight bytes, and both processors that we run on put the tag's byte first.
    let word = unsafe { &*std::ptr::from_ref(text).cast::<[u8; 8]>() };
    &word[1..=length(*text)]
}

/// Visits a text from left to right, without recursion: a rope may be as deep as it is long.
pub fn for_each_piece(text: Value, mut visit: impl FnMut(&[u8])) {
    let mut pending = Vec::new();
    let mut next = Some(text);
    while let Some(piece) = next {
        if piece.shape() == Shape::ROPE {
            pending.push(piece.get(RIGHT));
            next = Some(piece.get(LEFT));
        } else {
            visit(flat_bytes(&piece));
            next = pending.pop();
        }
    }
}

pub fn to_string(text: Value) -> String {
    let mut bytes = Vec::new();
    for_each_piece(text, |piece| bytes.extend_from_slice(piece));
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Machine {
    #[inline]
    pub fn text(&mut self, bytes: &[u8]) -> Value {
        short(bytes).unwrap_or_else(|| {
            let text = self.raw_array(Shape::FLAT_TEXT, Element::Byte, bytes.len());
            text.bytes().copy_from_slice(bytes);
            text
        })
    }

    /// The same text in a shape that [`flat_bytes`] takes. A rope remembers the result.
    #[inline(always)]
    pub fn flatten(&mut self, text: Value) -> Value {
        if text.shape() != Shape::ROPE {
            return text;
        }
        if text.get(RIGHT) != EMPTY {
            self.flatten_rope(text);
        }
        text.get(LEFT)
    }

    #[inline(never)]
    fn flatten_rope(&mut self, rope: Value) {
        let flat = self.raw_array(Shape::FLAT_TEXT, Element::Byte, length(rope));
        let mut filled = 0;
        for_each_piece(rope, |piece| {
            flat.bytes()[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        });
        self.set(rope, LEFT, flat);
        self.set(rope, RIGHT, EMPTY);
    }
}

/// The bytes of a text that is not a rope, eight at a time. What follows its last byte is undefined.
#[inline(always)]
fn words(text: Value, length: usize) -> impl Iterator<Item = u64> {
    (0..length.div_ceil(8)).map(move |index| if text.is_pointer() { text.get(index).0 } else { text.payload() })
}

/// The bits of a text's last word that hold its bytes.
#[inline(always)]
fn last_word_mask(length: usize) -> u64 {
    u64::MAX >> (8 * (length.wrapping_neg() % 8))
}

#[inline]
pub fn text_join(machine: &mut Machine, left: Value, right: Value) -> Value {
    let (left_length, right_length) = (length(left), length(right));
    let total = left_length + right_length;
    if left_length == 0 || right_length == 0 {
        if left_length == 0 { right } else { left }
    } else if total <= MOST_SHORT_BYTES && !left.is_pointer() && !right.is_pointer() {
        Value(left.0 | right.payload() << (8 * left_length as u32 + PAYLOAD_SHIFT))
    } else if total <= MOST_COPIED_BYTES {
        let text = machine.raw_array(Shape::FLAT_TEXT, Element::Byte, total);
        join_words(text, (left, left_length), (right, right_length));
        text
    } else {
        join_long(machine, left, right, total)
    }
}

/// Copies in whole, aligned words. The parts were usually written a moment ago, and a processor hands a store on to
/// a load only if they cover the same bytes, so `memcpy` would stall.
#[inline(always)]
fn join_words(text: Value, (left, left_length): (Value, usize), (right, right_length): (Value, usize)) {
    let mut next = text.address();
    let mut push = |word: u64| {
        next = next.wrapping_add(1);
        // SAFETY: exactly as many words are pushed as the text has. Being volatile keeps them single words.
        unsafe { next.write_volatile(word) }
    };
    let (mut left_words, shift) = (words(left, left_length), 8 * (left_length % 8) as u32);
    left_words.by_ref().take(left_length / 8).for_each(&mut push);
    let mut carry = left_words.next().map_or(0, |last| last & last_word_mask(left_length));
    for word in words(right, right_length) {
        push(carry | word << shift);
        carry = word >> 1 >> (63 - shift);
    }
    if left_length / 8 + right_length.div_ceil(8) < (left_length + right_length).div_ceil(8) {
        push(carry);
    }
}

/// A small piece is merged with the rope's nearest part, so a text built byte by byte has no node for each byte.
#[inline(never)]
fn join_long(machine: &mut Machine, mut left: Value, mut right: Value, total: usize) -> Value {
    if total > MAX_LENGTH {
        machine.run_out_of_memory();
    }
    let is_small = |a: Value, b: Value| length(a) + length(b) <= MOST_COPIED_BYTES / 2;
    if left.shape() == Shape::ROPE && is_small(left.get(RIGHT), right) {
        (left, right) = (left.get(LEFT), text_join(machine, left.get(RIGHT), right));
    } else if right.shape() == Shape::ROPE && is_small(left, right.get(LEFT)) {
        (left, right) = (text_join(machine, left, right.get(LEFT)), right.get(RIGHT));
    }
    machine.array_of(Shape::ROPE, &[left, right, Value::int(total as i64)])
}

#[inline]
pub fn text_equal(machine: &mut Machine, left: Value, right: Value) -> bool {
    let length = length(left);
    if length != self::length(right) {
        return false;
    }
    let (left, right) = (machine.flatten(left), machine.flatten(right));
    if length > MOST_COPIED_BYTES {
        return left.bytes() == right.bytes();
    }
    let mut differences = words(left, length).zip(words(right, length)).map(|(a, b)| a ^ b);
    differences.by_ref().take(length / 8).all(|bits| bits == 0)
        && differences.all(|bits| bits & last_word_mask(length) == 0)
}

#[inline]
fn text_slice(machine: &mut Machine, text: Value, start: i32, end: i32) -> Value {
    let whole = machine.flatten(text);
    machine.text(&flat_bytes(&whole)[start as usize..end as usize])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Budget, Console, Instance};

    #[test]
    fn joining_and_comparing_agree_with_slices() {
        let budget = Budget { heap: 256 << 20, stack: 1 << 16, stress: false };
        let machine = &mut *Instance::new(budget, 0, Console::standard()).unwrap();
        let bytes: Vec<u8> = (0..=255).rev().chain(1..40).collect();
        for (split, end) in (0..bytes.len()).flat_map(|end| (0..=end).map(move |split| (split, end))) {
            let [left, right, whole] = [0..split, split..end, 0..end].map(|range| machine.text(&bytes[range]));
            let (joined, other) = (
                text_join(machine, left, right),
                machine.text(&[&bytes[..end.saturating_sub(1)], b"\x80\x80"].concat()[..end]),
            );
            assert!(text_equal(machine, joined, whole), "{split} {end}");
            assert_eq!(text_equal(machine, joined, other), end == 0 || bytes[end - 1] == 0x80, "{split} {end}");
            assert_eq!(flat_bytes(&machine.flatten(joined)), &bytes[..end]);
        }
    }
}
