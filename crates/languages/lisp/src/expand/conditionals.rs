//! `cond`, `case`, `and` and `or`. Each becomes one flat choice, however many clauses it has.

use dragoman_base::Span;
use dragoman_runtime::lisp::read::Atom;

use super::keywords::Keyword;
use super::{Expander, Outcome};
use crate::ast::{Arm, Expr, Local, Statement};
use crate::intrinsics::Intrinsic;
use crate::syntax::{Scope, Syntax};

impl Expander {
    pub(super) fn test(&mut self, syntax: &Syntax, scope: Scope) -> Expr {
        let value = self.expression(syntax, scope);
        self.truth(value)
    }

    pub(super) fn connective(&mut self, keyword: Keyword, operands: &[Syntax], span: Span, scope: Scope) -> Expr {
        let mut operands = self.expressions(operands, scope);
        let last = operands.pop().unwrap_or(Self::boolean(keyword == Keyword::And, span));
        let arms = operands.into_iter().map(|operand| self.deciding_arm(operand, keyword == Keyword::Or)).collect();
        Expr::cond(arms, last, span)
    }

    /// An arm that gives `value` if its truth is `wanted`.
    fn deciding_arm(&mut self, value: Expr, wanted: bool) -> Arm {
        let span = value.span;
        match (self.follows_article, wanted) {
            (false, true) => Arm { subject: None, test: value, body: None },
            (false, false) => Arm::new(Self::negation(value), Self::boolean(false, span)),
            (true, _) => {
                let subject = self.temporary("test");
                let test = self.truth(Expr::local(subject, span));
                let test = if wanted { test } else { Self::negation(test) };
                Arm { subject: Some((subject, value)), test, body: Some(Expr::local(subject, span)) }
            }
        }
    }

    pub(super) fn cond(&mut self, clauses: &[Syntax], span: Span, scope: Scope) -> Outcome {
        let mut arms = Vec::new();
        for (index, clause) in clauses.iter().enumerate() {
            let (test, body) = self.split_clause(clause)?;
            if self.is_else(test, &clauses[index + 1..], scope)? {
                return Ok(Expr::cond(arms, self.sequence(body, clause, scope)?, span));
            }
            let value = self.expression(test, scope);
            arms.push(match body {
                [] => self.deciding_arm(value, true),
                [arrow, _] if self.is_keyword(arrow, Keyword::Arrow, scope) => {
                    let subject = self.temporary("test");
                    let test = self.truth(Expr::local(subject, test.span));
                    Arm {
                        subject: Some((subject, value)),
                        test,
                        body: Some(self.consequent(body, subject, clause, scope)?),
                    }
                }
                _ => Arm::new(self.truth(value), self.sequence(body, clause, scope)?),
            });
        }
        Ok(Expr::cond(arms, Expr::unspecified(span), span))
    }

    pub(super) fn case(&mut self, key: &Syntax, clauses: &[Syntax], span: Span, scope: Scope) -> Outcome {
        let subject = self.temporary("key");
        let binding = Statement::Let(subject, self.expression(key, scope));
        let (mut arms, mut otherwise) = (Vec::new(), Expr::unspecified(span));
        for (index, clause) in clauses.iter().enumerate() {
            let (data, body) = self.split_clause(clause)?;
            if self.is_else(data, &clauses[index + 1..], scope)? {
                otherwise = self.consequent(body, subject, clause, scope)?;
                continue;
            }
            let data = self.expect_list(data, "the data of a clause")?;
            let matches = data.iter().map(|datum| self.key_test(subject, datum)).collect::<Outcome<_>>()?;
            let test = Expr::cond(matches, Self::boolean(false, span), clause.span);
            arms.push(Arm::new(test, self.consequent(body, subject, clause, scope)?));
        }
        Ok(Expr::block(vec![binding], Expr::cond(arms, otherwise, span), span))
    }

    fn key_test(&mut self, key: Local, datum: &Syntax) -> Outcome<Arm> {
        let operands = vec![Expr::local(key, datum.span), self.literal(datum)?];
        let test = match datum.as_atom() {
            Some(Atom::Number(_)) => self.call_prelude("eqv?", operands, datum.span),
            _ => Expr::intrinsic(Intrinsic::Same, operands, datum.span),
        };
        Ok(Arm { subject: None, test, body: None })
    }

    /// The expressions of a clause, or `=> receiver`.
    fn consequent(&mut self, body: &[Syntax], subject: Local, clause: &Syntax, scope: Scope) -> Outcome {
        match body {
            [arrow, receiver] if self.is_keyword(arrow, Keyword::Arrow, scope) => {
                Ok(Expr::call(self.expression(receiver, scope), vec![Expr::local(subject, arrow.span)], receiver.span))
            }
            _ => self.sequence(body, clause, scope),
        }
    }

    fn split_clause<'a>(&mut self, clause: &'a Syntax) -> Outcome<(&'a Syntax, &'a [Syntax])> {
        let parts = clause.as_list().and_then(<[Syntax]>::split_first);
        parts.ok_or_else(|| self.error(clause, "a clause is written (test expression ...)"))
    }

    fn is_else(&mut self, test: &Syntax, later: &[Syntax], scope: Scope) -> Outcome<bool> {
        match (self.is_keyword(test, Keyword::Else, scope), later) {
            (true, [next, ..]) => Err(self.error(next, "no clause may follow the `else` clause")),
            (is_else, _) => Ok(is_else),
        }
    }
}
