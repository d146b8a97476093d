//! A dynamic value is one word, and its low three bits say how to read the rest.
//!
//! ```text
//! iiiiiiii ... iiiii000   a 61-bit integer, so sums and comparisons need no untagging
//! ffffffff ... ffffff10   a float, rotated so that two bits of its exponent become the tag
//! pppppppp ... sssss100   an immediate: 56 bits of payload and a shape (nil, a character, a symbol)
//! aaaaaaaa ... aaaaa001   the address of an object that starts with a header
//! aaaaaaaa ... aaaaa011   the address of a float that the rotation cannot hold
//! aaaaaaaa ... aaaaa101   the address of a pair: two words and no header
//! llllllll ... sssss111   never a value, but a header: 32 bits of length and 29 of shape
//! ```
//!
//! So bit 0 says "pointer" and bit 1 says "float". The rotation holds zero, the infinities, NaN and every magnitude
//! from 6e-39 to 6e38, so a float is almost never allocated.
//!
//! The accessors trust their caller about a value's shape. A pointer stays valid until the next collection, and
//! none happens while a primitive runs.

use crate::Shape;

pub const TAG_BITS: u32 = 3;
pub const TAG_MASK: u64 = 0b111;
pub const POINTER_BIT: u64 = 0b001;
pub const FLOAT_BIT: u64 = 0b010;
pub const OBJECT_TAG: u64 = 0b001;
pub const HEAP_FLOAT_TAG: u64 = 0b011;
pub const IMMEDIATE_TAG: u64 = 0b100;
pub const PAIR_TAG: u64 = 0b101;
pub const HEADER_TAG: u64 = 0b111;
pub const PAYLOAD_SHIFT: u32 = 8;

/// Added to a float's bits so that, for the common exponents, the two bits that rotate into the tag read `10`.
pub const FLOAT_BIAS: u64 = (128 + 512) << 52;
pub const FLOAT_ROTATION: u32 = 4;

pub const MAX_INT: i64 = i64::MAX >> TAG_BITS;
pub const MIN_INT: i64 = i64::MIN >> TAG_BITS;
/// The most elements in an array: compiled code reads a length as a signed 32-bit integer.
pub const MAX_LENGTH: usize = i32::MAX as usize;

/// `==` is identity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub u64);

pub const fn header(shape: Shape, length: usize) -> u64 {
    (length as u64) << 32 | (shape.0 as u64) << TAG_BITS | HEADER_TAG
}

impl Value {
    pub const NIL: Value = Value::immediate(Shape::NIL, 0);
    pub const FALSE: Value = Value::immediate(Shape::FALSE, 0);
    pub const TRUE: Value = Value::immediate(Shape::TRUE, 0);
    pub const UNSET: Value = Value::immediate(Shape::UNSET, 0);
    pub const UNIT: Value = Value::immediate(Shape::UNIT, 0);
    pub const EMPTY: Value = Value::immediate(Shape::EMPTY, 0);
    pub const EOF: Value = Value::immediate(Shape::EOF, 0);

    pub const fn immediate(shape: Shape, payload: u64) -> Value {
        Value(payload << PAYLOAD_SHIFT | (shape.0 as u64) << TAG_BITS | IMMEDIATE_TAG)
    }

    pub const fn bool(truth: bool) -> Value {
        if truth { Value::TRUE } else { Value::FALSE }
    }

    pub const fn char(character: char) -> Value {
        Value::immediate(Shape::CHAR, character as u64)
    }

    /// An integer from [`MIN_INT`] to [`MAX_INT`].
    pub const fn int(number: i64) -> Value {
        debug_assert!(MIN_INT <= number && number <= MAX_INT);
        Value((number << TAG_BITS) as u64)
    }

    /// The float as one word, if it has such a form. [`crate::Machine::float`] takes any float.
    pub const fn rotated_float(number: f64) -> Option<Value> {
        let word = number.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(FLOAT_ROTATION);
        if word & (FLOAT_BIT | POINTER_BIT) == FLOAT_BIT { Some(Value(word)) } else { None }
    }

    #[inline]
    pub fn shape(self) -> Shape {
        match self.0 & TAG_MASK {
            0 => Shape::INT,
            OBJECT_TAG => Shape(self.word(0) as u32 >> TAG_BITS),
            IMMEDIATE_TAG => Shape(u32::from(self.0 as u8) >> TAG_BITS),
            PAIR_TAG => Shape::PAIR,
            _ => Shape::FLOAT,
        }
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        (self.0 & TAG_MASK == 0).then_some(self.0 as i64 >> TAG_BITS)
    }

    #[inline]
    pub fn as_float(self) -> Option<f64> {
        (self.0 & FLOAT_BIT != 0).then(|| {
            let rotated_back = self.0.rotate_right(FLOAT_ROTATION).wrapping_sub(FLOAT_BIAS);
            f64::from_bits(if self.is_pointer() { self.word(1) } else { rotated_back })
        })
    }

    /// The car and the cdr.
    #[inline]
    pub fn as_pair(self) -> Option<(Value, Value)> {
        (self.0 & TAG_MASK == PAIR_TAG).then(|| (Value(self.word(0)), Value(self.word(1))))
    }

    /// An immediate's payload: a character's code, or a symbol's number.
    #[inline]
    pub fn payload(self) -> u64 {
        self.0 >> PAYLOAD_SHIFT
    }

    /// The number of an array's elements.
    #[inline]
    pub fn length(self) -> usize {
        (self.word(0) >> 32) as usize
    }

    /// A record's field or an array's element.
    #[inline]
    pub fn get(self, index: usize) -> Value {
        Value(self.word(1 + index))
    }

    /// The elements of an array of values.
    #[inline]
    pub fn values<'a>(self) -> &'a [Value] {
        self.elements()
    }

    /// The elements of an array of bytes.
    #[inline]
    pub fn bytes<'a>(self) -> &'a mut [u8] {
        self.elements()
    }

    /// The elements of an array of 32-bit units.
    #[inline]
    pub fn units<'a>(self) -> &'a mut [u32] {
        self.elements()
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.0 & POINTER_BIT != 0
    }

    #[inline]
    pub(crate) fn address(self) -> *mut u64 {
        debug_assert!(self.is_pointer());
        (self.0 & !TAG_MASK) as *mut u64
    }

    #[inline]
    pub(crate) fn elements<'a, T>(self) -> &'a mut [T] {
        // SAFETY: an array's header counts the elements that follow it.
        unsafe { std::slice::from_raw_parts_mut(self.address().add(1).cast(), self.length()) }
    }

    #[inline]
    fn word(self, index: usize) -> u64 {
        // SAFETY: the value points at a live object, whose shape the caller knows to have this word.
        unsafe { *self.address().add(index) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_floats_need_no_allocation() {
        for number in [0.0, -0.0, 1.0, -0.1, 1e-38, 6e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN] {
            let value = Value::rotated_float(number).unwrap();
            assert_eq!((value.shape(), value.as_float().unwrap().to_bits()), (Shape::FLOAT, number.to_bits()));
        }
        assert_eq!((Value::rotated_float(1e39), Value::rotated_float(1e-39)), (None, None));
    }

    #[test]
    fn integers_keep_their_sign_at_both_ends() {
        for number in [MIN_INT, -1, 0, MAX_INT] {
            assert_eq!(Value::int(number).as_int(), Some(number));
        }
    }
}
