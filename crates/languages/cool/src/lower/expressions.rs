//! Literals, variables and operators.

use dragoman_ir::{self as ir, Binary, Const, Unary, Value};

use super::Writer;
use super::calls::Receiver;
use super::layout::Routine;
use super::rules::Rule;
use crate::ast::{BinaryOp, ExprId, ExprKind, Link, Statement, Step, UnaryOp};
use crate::classes::Type;

impl Writer<'_> {
    /// The value, in the representation of the expression's type.
    pub(super) fn expr(&mut self, expr: ExprId) -> Value {
        let (span, bindings) = (self.ast.span(expr), &self.program.facts.bindings);
        match &self.ast.exprs[expr].kind {
            ExprKind::Integer(number) => self.b.i32(*number),
            ExprKind::String(text) => self.string(text),
            ExprKind::Boolean(truth) => self.b.bool(*truth),
            ExprKind::Unit => self.unit(),
            ExprKind::Null => self.b.constant(Const::NIL),
            ExprKind::This => self.this(),
            ExprKind::Variable(_) => self.at(span).load(bindings[&expr]),
            ExprKind::Assign(_, value) => {
                let value = self.expr(*value);
                let stored = self.at(span).store(bindings[&expr], value);
                if self.type_of(expr) == Type::UNIT { self.unit() } else { stored }
            }
            ExprKind::Parentheses(inner) => self.expr(*inner),
            ExprKind::Unary(op, operand) => {
                let operand = self.expr(*operand);
                self.b.at(span).unary(if *op == UnaryOp::Not { Unary::Not } else { Unary::Neg }, operand)
            }
            ExprKind::Block(statements) => {
                let unit = self.unit();
                statements.iter().fold(unit, |_, &statement| self.statement(statement))
            }
            ExprKind::If(branches, otherwise) => self.conditional(expr, branches, *otherwise),
            ExprKind::While(branch) => self.repetition(*branch),
            ExprKind::New(call) => self.instantiation(expr, call),
            ExprKind::SelfCall(call) => self.method_call(expr, Receiver::This, call),
            ExprKind::SuperCall(call) => self.method_call(expr, Receiver::Super, call),
            ExprKind::Apply(..) => {
                let (first, links) = self.ast.chain(expr);
                let first = self.expr(first);
                links.into_iter().fold(first, |operand, link| self.link(operand, link))
            }
        }
    }

    pub(super) fn type_of(&self, expr: ExprId) -> Type {
        self.program.facts.expr_types[expr]
    }

    fn statement(&mut self, statement: Statement) -> Value {
        match statement {
            Statement::Expr(expr) => self.expr(expr),
            Statement::Local(definition) => {
                let value = self.expr(definition.value);
                self.define_local(definition.variable, value);
                self.unit()
            }
        }
    }

    fn link(&mut self, operand: Value, link: Link) -> Value {
        match link.step {
            Step::Call(call) => self.method_call(link.whole, Receiver::Expr(operand), call),
            Step::Match(cases) => self.cases(link.whole, operand, cases),
            Step::Binary(op, right) => {
                let types = [self.type_of(link.operand), self.type_of(*right)];
                let right = self.expr(*right);
                self.at(self.ast.span(link.whole)).binary(*op, operand, right, types)
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value, types: [Type; 2]) -> Value {
        match op {
            BinaryOp::Add if types[0] == Type::STRING => self.call(Routine::Rule(Rule::Join), &[left, right]),
            BinaryOp::Add => self.b.binary(Binary::Add, left, right),
            BinaryOp::Subtract => self.b.binary(Binary::Sub, left, right),
            BinaryOp::Multiply => self.b.binary(Binary::Mul, left, right),
            BinaryOp::Divide => self.call(Routine::Rule(Rule::Divide), &[left, right]),
            BinaryOp::Less => self.b.binary(Binary::Lt, left, right),
            BinaryOp::LessEqual => self.b.binary(Binary::Le, left, right),
            BinaryOp::Greater => self.b.binary(Binary::Lt, right, left),
            BinaryOp::GreaterEqual => self.b.binary(Binary::Le, right, left),
            BinaryOp::Equal => self.equality(left, right, types),
            BinaryOp::NotEqual => {
                let are_equal = self.equality(left, right, types);
                self.b.unary(Unary::Not, are_equal)
            }
        }
    }

    fn equality(&mut self, left: Value, right: Value, types: [Type; 2]) -> Value {
        if self.b.type_of(left) != ir::Type::Any && types[0] == types[1] {
            return self.b.binary(Binary::Eq, left, right);
        }
        let (left, right) = (self.b.boxed(left), self.b.boxed(right));
        let equals = |writer: &mut Self| writer.call(Routine::Rule(Rule::Equals), &[left, right]);
        match types {
            [Type::NULL, _] => self.b.is(right, super::NULL),
            [_, Type::NULL] => self.b.is(left, super::NULL),
            [Type::STRING, _] => self.call(Routine::Method(self.program.table.equals()), &[left, right]),
            [ty, _] if !ty.is_extensible() => self.b.binary(Binary::Eq, left, right),
            // As in Scala, an object that is held as `Any` is equal to itself without being asked.
            [Type::ANY, _] | [_, Type::ANY] => {
                let are_one = self.b.binary(Binary::Eq, left, right);
                self.by_truth(are_one, |writer| writer.b.bool(true), equals)
            }
            _ => equals(self),
        }
    }
}
