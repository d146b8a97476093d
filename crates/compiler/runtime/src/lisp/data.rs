//! `eqv?` and `equal?` for what identity does not decide.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arithmetic::{NUMBERS, to_number};
use crate::primitive::primitive;
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] =
    &[primitive!(lisp_equal(left: Value, right: Value, is_numeric: bool) -> bool)];

/// So many pairs and vectors are compared before cycles are looked for, since that is slow and they are rare.
const UNTRACKED_STEPS: usize = 100_000;

/// Compares without recursion. Once two objects have been assumed equal they are not compared again, so cycles end.
/// With `is_numeric` this is the article's `=`, to which `1`, `1.0` and true are the same.
fn lisp_equal(_: &mut Machine, mut left: Value, mut right: Value, is_numeric: bool) -> bool {
    let mut pending = SmallVec::<[_; 16]>::new();
    let mut assumed = Classes::default();
    let mut steps = 0;
    loop {
        let shape = left.shape();
        if left != right {
            steps += 1;
            match shape {
                _ if is_numeric && is_same_number(left, right) => {}
                _ if shape != right.shape() => return false,
                Shape::PAIR | Shape::VECTOR if steps > UNTRACKED_STEPS && !assumed.join(left, right) => {}
                Shape::PAIR if let (Some(one), Some(other)) = (left.as_pair(), right.as_pair()) => {
                    if one.0 != other.0 && one.1 != other.1 {
                        pending.push((one.1, other.1));
                    }
                    (left, right) = if one.0 == other.0 { (one.1, other.1) } else { (one.0, other.0) };
                    continue;
                }
                Shape::VECTOR | Shape::RATIO | Shape::COMPLEX | Shape::FLOAT_COMPLEX
                    if left.length() == right.length() =>
                {
                    steps += left.length();
                    let elements = left.values().iter().copied().zip(right.values().iter().copied());
                    pending.extend(elements.filter(|(one, other)| one != other).rev());
                }
                Shape::STRING if left.units() == right.units() => {}
                Shape::BYTES | Shape::BIG_INT if left.bytes() == right.bytes() => {}
                Shape::FLOAT if float_identity(left) == float_identity(right) => {}
                _ => return false,
            }
        }
        match pending.pop() {
            Some(next) => (left, right) = next,
            None => return true,
        }
    }
}

fn is_same_number(left: Value, right: Value) -> bool {
    let number = |value: Value| match value.shape() {
        Shape::FALSE | Shape::TRUE => Some(i64::from(value == Value::TRUE).into()),
        shape if NUMBERS.contains(&shape) => Some(to_number(value)),
        _ => None,
    };
    number(left).zip(number(right)).is_some_and(|(left, right)| {
        [left.real.compare(&right.real), left.imaginary.compare(&right.imaginary)] == [Some(Ordering::Equal); 2]
    })
}

/// `0.0` and `-0.0` differ, and all NaNs are one.
fn float_identity(float: Value) -> Option<u64> {
    float.as_float().filter(|float| !float.is_nan()).map(f64::to_bits)
}

/// Disjoint sets of objects, as links towards each set's representative.
#[derive(Default)]
struct Classes(FxHashMap<Value, Value>);

impl Classes {
    /// Merges two sets, and tells whether they were different.
    fn join(&mut self, one: Value, other: Value) -> bool {
        let (one, other) = (self.representative(one), self.representative(other));
        one != other && self.0.insert(one, other).is_none()
    }

    fn representative(&mut self, mut member: Value) -> Value {
        while let Some(&parent) = self.0.get(&member) {
            if let Some(&grandparent) = self.0.get(&parent) {
                self.0.insert(member, grandparent);
            }
            member = parent;
        }
        member
    }
}
