//! What the binary operators mean.

use dragoman_ir::{Binary, Builder, Set, Shape, Type, Unary, Value};

use super::faults::{self, Fault};
use crate::ast::BinaryOperator;

/// The texts that can be equal without being identical.
const LONG_TEXTS: Set = Set::built_in(&[Shape::LITERAL_TEXT, Shape::FLAT_TEXT, Shape::ROPE]);
const BUILT_TEXTS: Set = LONG_TEXTS.without(Set::only(Shape::LITERAL_TEXT));
const TEXTS: Set = Set::built_in(&[Shape::SHORT_TEXT, Shape::LITERAL_TEXT, Shape::FLAT_TEXT, Shape::ROPE]);

pub fn apply(b: &mut Builder, operator: BinaryOperator, left: Value, right: Value) -> Value {
    let (operation, is_mirrored) = match operator {
        BinaryOperator::Add => return add(b, left, right),
        BinaryOperator::Equal => return equal(b, left, right),
        BinaryOperator::NotEqual => {
            let is_equal = equal(b, left, right);
            return b.unary(Unary::Not, is_equal);
        }
        BinaryOperator::Subtract => (Binary::Sub, false),
        BinaryOperator::Multiply => (Binary::Mul, false),
        BinaryOperator::Divide => (Binary::Div, false),
        BinaryOperator::Less => (Binary::Lt, false),
        BinaryOperator::LessEqual => (Binary::Le, false),
        BinaryOperator::Greater => (Binary::Lt, true),
        BinaryOperator::GreaterEqual => (Binary::Le, true),
    };
    let [left, right] = numbers(b, [left, right], faults::NOT_NUMBERS);
    if is_mirrored { b.binary(operation, right, left) } else { b.binary(operation, left, right) }
}

/// The operands as raw floats, or the fault if one is not a number.
pub fn numbers<const N: usize>(b: &mut Builder, operands: [Value; N], fault: Fault) -> [Value; N] {
    let mut failure = None;
    operands.map(|operand| {
        if b.type_of(operand) == Type::Float {
            return operand;
        }
        let (failure, boxed) = (*failure.get_or_insert_with(|| fault.block(b, &operands)), b.boxed(operand));
        b.require_shape(boxed, Set::FLOAT, failure);
        b.unbox(boxed, Type::Float)
    })
}

fn add(b: &mut Builder, left: Value, right: Value) -> Value {
    let sum = |b: &mut Builder| {
        let [left, right] = numbers(b, [left, right], faults::NOT_ADDABLE);
        b.binary(Binary::Add, left, right)
    };
    if b.type_of(left) != Type::Any || b.type_of(right) != Type::Any {
        return sum(b);
    }
    let (number, text, join) = (b.block(), b.block(), b.join(Type::Any));
    let failure = faults::NOT_ADDABLE.block(b, &[left, right]);
    b.switch(left, &[(Set::FLOAT, number), (TEXTS, text)], failure);
    let total = sum(b.switch_to(number));
    let total = b.boxed(total);
    b.jump(join, &[total]);
    b.switch_to(text).require_shape(right, TEXTS, failure);
    let joined = b.primitive("text_join", &[left, right]);
    b.jump(join, &[joined]);
    b.enter_join(join)
}

fn equal(b: &mut Builder, left: Value, right: Value) -> Value {
    // The operand whose shape is known, if either is, goes first: its tests are then decided at once.
    let (left, right) = (b.boxed(left), b.boxed(right));
    let (left, right) = if b.function[right].shapes.single().is_some() { (right, left) } else { (left, right) };
    let shapes = b.function[left].shapes;
    if shapes.built_in_common(Set::FLOAT).is_empty() && shapes.built_in_common(LONG_TEXTS).is_empty() {
        return b.binary(Binary::Eq, left, right);
    }
    let [number, literal, built, by_identity, by_content] = [(); 5].map(|()| b.block());
    let (join, unequal) = (b.join(Type::Bool), b.block());
    b.switch(left, &[(Set::FLOAT, number), (BUILT_TEXTS, built), (LONG_TEXTS, literal)], by_identity);
    b.switch_to(literal).branch_on_shape(right, BUILT_TEXTS, by_content, by_identity);
    b.switch_to(built).branch_on_shape(right, LONG_TEXTS, by_content, unequal);

    b.switch_to(number).require_shape(right, Set::FLOAT, unequal);
    let [first, second] = [left, right].map(|operand| b.unbox(operand, Type::Float));
    let is_equal = b.binary(Binary::Eq, first, second);
    b.jump(join, &[is_equal]);
    let is_equal = b.switch_to(by_identity).binary(Binary::Eq, left, right);
    b.jump(join, &[is_equal]);
    // Most unequal strings differ in length, which saves the call unless one is a rope.
    let compare = b.block();
    b.switch_to(by_content);
    let [first, second] = [left, right].map(|text| {
        b.require_shape(text, LONG_TEXTS.without(Set::only(Shape::ROPE)), compare);
        b.length(text, Type::I32)
    });
    let same_length = b.binary(Binary::Eq, first, second);
    b.branch(same_length, compare, unequal);
    let is_equal = b.switch_to(compare).primitive("text_equal", &[left, right]);
    b.jump(join, &[is_equal]);
    let is_equal = b.switch_to(unequal).bool(false);
    b.jump(join, &[is_equal]);
    b.enter_join(join)
}
