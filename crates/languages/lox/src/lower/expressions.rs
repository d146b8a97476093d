//! Expressions. One whose type is plain from its operator gives a raw number or truth.

use dragoman_ir::{Block, Const, Set, Shape, Type, Unary, Value};

use super::{Body, faults, operators};
use crate::ast::{Expression, ExpressionKind, LogicalOperator, UnaryOperator};

const FALSY: Set = Set::built_in(&[Shape::NIL, Shape::FALSE]);

impl Body<'_, '_> {
    /// The expression's value, boxed.
    pub(super) fn value(&mut self, expression: &Expression) -> Value {
        let value = self.expression(expression);
        self.b.boxed(value)
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Value {
        match &expression.kind {
            ExpressionKind::Nil => self.b.constant(Const::NIL),
            ExpressionKind::Boolean(truth) => self.b.bool(*truth),
            ExpressionKind::Number(number) => self.b.float(*number),
            ExpressionKind::String(text) => self.b.text(text),
            ExpressionKind::Variable(mention) | ExpressionKind::This(mention) => self.read(mention),
            ExpressionKind::Group(inner) => self.expression(inner),
            ExpressionKind::Assign { variable, value } => {
                let value = self.value(value);
                self.assign(variable, value);
                value
            }
            ExpressionKind::Unary { operator: UnaryOperator::Negate, sign, operand } => {
                let operand = self.expression(operand);
                let [number] = operators::numbers(self.b.at(*sign), [operand], faults::NOT_A_NUMBER);
                self.b.unary(Unary::Neg, number)
            }
            ExpressionKind::Unary { operator: UnaryOperator::Not, operand, .. } => {
                let operand = self.value(operand);
                self.b.is(operand, FALSY)
            }
            ExpressionKind::Binary { first, rest } => rest.iter().fold(self.expression(first), |left, operation| {
                let right = self.expression(&operation.operand);
                operators::apply(self.b.at(operation.sign), operation.operator, left, right)
            }),
            ExpressionKind::Logical { operator, operands } => self.logical(*operator, operands),
            ExpressionKind::Set { object, field, value } => self.set(object, field, value),
            ExpressionKind::Super(_) => self.chain(expression, &[]),
            ExpressionKind::Chain { first, links } => self.chain(first, links),
        }
    }

    /// Goes to `yes` if the expression is truthy, without making the value of `and`, `or` or `!`.
    pub(super) fn test(&mut self, expression: &Expression, yes: Block, no: Block) {
        match &expression.kind {
            ExpressionKind::Group(inner) => self.test(inner, yes, no),
            ExpressionKind::Unary { operator: UnaryOperator::Not, operand, .. } => self.test(operand, no, yes),
            ExpressionKind::Logical { operator, operands } => {
                let is_and = *operator == LogicalOperator::And;
                for operand in operands {
                    let next = self.b.block();
                    self.test(operand, if is_and { next } else { yes }, if is_and { no } else { next });
                    self.b.switch_to(next);
                }
                self.b.jump(if is_and { yes } else { no }, &[]);
            }
            _ => match self.expression(expression) {
                truth if self.b.type_of(truth) == Type::Bool => self.b.branch(truth, yes, no),
                value => {
                    let value = self.b.boxed(value);
                    self.b.branch_on_shape(value, FALSY, no, yes);
                }
            },
        }
    }

    fn logical(&mut self, operator: LogicalOperator, operands: &[Expression]) -> Value {
        let join = self.b.join(Type::Any);
        for (index, operand) in operands.iter().enumerate() {
            let (value, next) = (self.value(operand), self.b.block());
            if index + 1 < operands.len() {
                let decided = self.b.block();
                let (falsy, truthy) = if operator == LogicalOperator::And { (decided, next) } else { (next, decided) };
                self.b.branch_on_shape(value, FALSY, falsy, truthy);
                self.b.switch_to(decided);
            }
            self.b.jump(join, &[value]);
            self.b.switch_to(next);
        }
        self.b.enter_join(join)
    }
}
