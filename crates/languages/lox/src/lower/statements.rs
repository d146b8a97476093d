//! Statements.

use dragoman_ir::Const;

use super::Body;
use crate::ast::{Branch, Expression, Statement, StatementKind};

impl<'a> Body<'a, '_> {
    pub(super) fn statements(&mut self, statements: impl IntoIterator<Item = &'a Statement>) {
        statements.into_iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Statement) {
        self.b.at(statement.span);
        match &statement.kind {
            StatementKind::Expression(expression) => _ = self.expression(expression),
            StatementKind::Print(expression) => {
                let value = self.value(expression);
                self.b.at(statement.span).primitive("lox_print", &[value]);
            }
            StatementKind::Var { variable, initializer } => {
                let nil = self.b.constant(Const::NIL);
                let value = initializer.as_ref().map_or(nil, |initializer| self.value(initializer));
                self.declare(self.script.resolution.variable_of(variable), value);
                self.note_defined(variable, statement.span.end);
            }
            StatementKind::Function { variable, function } => {
                self.function(variable, function);
                self.note_defined(variable, statement.span.start);
            }
            StatementKind::Class(class) => {
                self.class(class);
                self.note_defined(&class.variable, statement.span.start);
            }
            StatementKind::Block(statements) => self.statements(statements),
            StatementKind::If { branches, otherwise } => self.choose(branches, otherwise.as_deref()),
            StatementKind::While(branch) => self.repeat(Some(&branch.condition), &branch.body, None),
            StatementKind::For(parts) => {
                self.statements(&parts.initializer);
                self.repeat(parts.condition.as_ref(), &parts.body, parts.increment.as_ref());
            }
            StatementKind::Return { value, .. } => {
                let result = self.default_result;
                let result = value.as_ref().map_or(result, |value| self.value(value));
                self.b.ret(result);
            }
            StatementKind::Error => unreachable!("a program with errors is not lowered"),
        }
    }

    fn choose(&mut self, branches: &'a [Branch], otherwise: Option<&'a Statement>) {
        let done = self.b.block();
        for branch in branches {
            let (yes, no) = (self.b.block(), self.b.block());
            self.test(&branch.condition, yes, no);
            self.b.switch_to(yes);
            self.statement(&branch.body);
            self.b.jump(done, &[]);
            self.b.switch_to(no);
        }
        self.statements(otherwise);
        self.b.jump(done, &[]);
        self.b.switch_to(done);
    }

    fn repeat(&mut self, condition: Option<&Expression>, body: &'a Statement, increment: Option<&Expression>) {
        let (header, again, done) = (self.b.block(), self.b.block(), self.b.block());
        self.b.jump(header, &[]);
        self.b.switch_to(header);
        match condition {
            Some(condition) => self.test(condition, again, done),
            None => self.b.jump(again, &[]),
        }
        self.b.switch_to(again);
        self.statement(body);
        if let Some(increment) = increment {
            self.expression(increment);
        }
        self.b.jump(header, &[]);
        self.b.switch_to(done);
    }
}
