//! `if`, `while` and `match`.

use dragoman_ir::{Block, Trait, Value};

use super::layout::marker;
use super::{Writer, representation};
use crate::ast::{Branch, Case, ExprId, ExprKind, UnaryOp};
use crate::classes::Type;

impl Writer<'_> {
    pub(super) fn conditional(&mut self, expr: ExprId, branches: &[Branch], otherwise: ExprId) -> Value {
        let join = self.b.join(representation(self.type_of(expr)));
        self.for_each_arm(branches, otherwise, &|writer, arm| {
            let value = writer.expr(arm);
            writer.give(value, join);
        });
        self.b.enter_join(join)
    }

    /// Writes the tests of an `if`, and has `write` end each of its arms.
    fn for_each_arm(&mut self, branches: &[Branch], otherwise: ExprId, write: &dyn Fn(&mut Self, ExprId)) {
        for branch in branches {
            let (taken, next) = (self.b.block(), self.b.block());
            self.test(branch.condition, taken, next);
            self.b.switch_to(taken);
            write(self, branch.body);
            self.b.switch_to(next);
        }
        write(self, otherwise);
    }

    /// Goes to `yes` or `no`. Cool spells `a && b` as `if (a) b else false`, which thus never becomes a value.
    fn test(&mut self, condition: ExprId, yes: Block, no: Block) {
        match &self.ast.exprs[condition].kind {
            ExprKind::Boolean(truth) => self.b.jump(if *truth { yes } else { no }, &[]),
            ExprKind::Parentheses(inner) => self.test(*inner, yes, no),
            ExprKind::Unary(UnaryOp::Not, inner) => self.test(*inner, no, yes),
            ExprKind::If(branches, otherwise) => {
                self.for_each_arm(branches, *otherwise, &|writer, arm| writer.test(arm, yes, no));
            }
            _ => {
                let value = self.expr(condition);
                let truth = self.coerce(value, representation(Type::BOOLEAN));
                self.b.branch(truth, yes, no);
            }
        }
    }

    pub(super) fn repetition(&mut self, Branch { condition, body }: Branch) -> Value {
        let (head, turn, exit) = (self.b.block(), self.b.block(), self.b.block());
        self.b.jump(head, &[]);
        self.b.switch_to(head);
        self.test(condition, turn, exit);
        self.b.switch_to(turn);
        self.expr(body);
        self.b.jump(head, &[]);
        self.b.switch_to(exit);
        self.unit()
    }

    pub(super) fn cases(&mut self, expr: ExprId, subject: Value, cases: &[Case]) -> Value {
        let subject = self.b.at(self.ast.span(expr)).boxed(subject);
        let type_of = |case: &Case| case.variable.map_or(Type::NULL, |id| self.program.facts.variable_types[id]);
        let arms: Vec<(Type, Block)> = cases.iter().map(|case| (type_of(case), self.b.block())).collect();
        let failure = self.abort("cool_no_match", &[subject]);
        self.dispatch(subject, &arms, failure);
        let join = self.b.join(representation(self.type_of(expr)));
        for (case, (_, block)) in cases.iter().zip(arms) {
            self.b.switch_to(block).at(case.type_span);
            if let Some(variable) = case.variable {
                self.define_local(variable, subject);
            }
            let value = self.expr(case.body);
            self.give(value, join);
        }
        self.b.enter_join(join)
    }

    /// Goes to the first arm whose type the subject has. In a whole program that is one switch.
    fn dispatch(&mut self, subject: Value, arms: &[(Type, Block)], otherwise: Block) {
        let mut known = Vec::new();
        for &(ty, arm) in arms {
            if let Some(shapes) = self.layout.shapes(ty, self.b.module) {
                known.push((shapes, arm));
                continue;
            }
            let (asking, next, marker) = (self.b.block(), self.b.block(), marker(ty, self.b.module));
            self.b.switch(subject, &std::mem::take(&mut known), asking);
            let is_instance = self.b.switch_to(asking).has(subject, Trait::Responds(marker));
            self.b.branch(is_instance, arm, next);
            self.b.switch_to(next);
        }
        self.b.switch(subject, &known, otherwise);
    }
}
