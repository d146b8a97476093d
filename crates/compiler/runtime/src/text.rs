//! Immutable strings of bytes, in four shapes.
//!
//! - Up to seven bytes without a NUL are always *short*: an immediate, which is never allocated.
//! - A longer constant is a *literal*, of which a machine has one per content.
//! - Other texts are *flat* arrays, or *ropes* that join two texts without copying them.
//!
//! So two texts are equal if they are identical, and otherwise unequal if either is short or both are literals.

use crate::heap::OVERRUN_BYTES;
use crate::primitive::primitive;
use crate::shape::Element;
use crate::value::{MAX_LENGTH, PAYLOAD_SHIFT};
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(text_join(left: Value, right: Value) -> Value).pure().allocates().gives(SHAPES),
    primitive!(text_equal(left: Value, right: Value) -> bool).pure().allocates(),
    primitive!(text_length(text: Value) -> i32).pure(),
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

/// Short texts are copied in pieces of this size, whatever is left over.
type Chunk = [u8; OVERRUN_BYTES];

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned(u128);

// A rope's elements. Once it has been flattened, its left part is the whole text and its right part is empty.
const LEFT: usize = 0;
const RIGHT: usize = 1;
const LENGTH: usize = 2;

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
        8 - text.payload().leading_zeros() as usize / 8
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
    #[inline]
    pub fn flatten(&mut self, text: Value) -> Value {
        if text.shape() != Shape::ROPE {
            return text;
        }
        if text.get(RIGHT) != EMPTY {
            self.flatten_rope(text);
        }
        text.get(LEFT)
    }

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

/// A text that is not a rope, as a place from which whole chunks can be read.
#[inline(always)]
fn chunks_of(text: &Value, spare: &mut Chunk) -> *const Chunk {
    *spare = u128::from(text.payload()).to_le_bytes();
    if text.is_pointer() { text.bytes().as_ptr().cast() } else { spare }
}

#[inline]
pub fn text_join(machine: &mut Machine, left: Value, right: Value) -> Value {
    let (left_length, right_length) = (length(left), length(right));
    let total = left_length + right_length;
    if left_length == 0 || right_length == 0 {
        return if left_length == 0 { right } else { left };
    }
    if total <= MOST_SHORT_BYTES && !left.is_pointer() && !right.is_pointer() {
        return Value(left.0 | right.payload() << (8 * left_length as u32 + PAYLOAD_SHIFT));
    }
    let Some(text) = (total <= MOST_COPIED_BYTES).then(|| machine.young_bytes(Shape::FLAT_TEXT, total)).flatten()
    else {
        return join_slowly(machine, left, right, total);
    };
    let mut spare = Chunk::default();
    for (part, start, length) in [(left, 0, left_length), (right, left_length, right_length)] {
        let (from, to) = (chunks_of(&part, &mut spare), text.bytes()[start..].as_mut_ptr().cast::<Chunk>());
        for index in 0..length.div_ceil(size_of::<Chunk>()) {
            // SAFETY: the last chunk reaches less than `OVERRUN_BYTES` past either array, which the heap allows for.
            // The accesses are volatile so that they do not become a call of `memcpy`, which costs more than they do.
            unsafe { to.add(index).cast::<Unaligned>().write_volatile(from.add(index).cast::<Unaligned>().read()) };
        }
    }
    text
}

#[inline(never)]
fn join_slowly(machine: &mut Machine, left: Value, right: Value, total: usize) -> Value {
    if total > MOST_COPIED_BYTES {
        return join_long(machine, left, right, total);
    }
    machine.text(&[flat_bytes(&left), flat_bytes(&right)].concat())
}

/// A small piece is merged with the rope's nearest part, so a text built byte by byte has no node for each byte.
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
    length(left) == length(right) && flat_bytes(&machine.flatten(left)) == flat_bytes(&machine.flatten(right))
}

fn text_length(_: &mut Machine, text: Value) -> i32 {
    length(text) as i32
}

#[inline]
fn text_slice(machine: &mut Machine, text: Value, start: i32, end: i32) -> Value {
    let whole = machine.flatten(text);
    machine.text(&flat_bytes(&whole)[start as usize..end as usize])
}
