//! Rewrites that take the whole program's knowledge of which standard names still have their standard meaning.
//! Each removes a lambda or a value, so that what is left can be lowered to jumps.

use std::rc::Rc;

use dragoman_runtime::lisp::read::Atom;

use crate::ast::{Clause, Expr, ExprKind, Lambda, Statement};
use crate::expand::Expander;
use crate::intrinsics::Intrinsic;

pub const CALL_CC: [&str; 2] = ["call-with-current-continuation", "call/cc"];

/// The procedures of the article's dialect that give a boolean, which needs no conversion to a truth.
const ARTICLE_TESTS: [&str; 8] = ["lisp:=", "lisp:<", "lisp:>", "lisp:<=", "lisp:>=", "null?", "pair?", "eq?"];

pub fn simplify(expr: &mut Expr, expander: &mut Expander) {
    expr.for_each_child(&mut |child| simplify(child, expander));
    let span = expr.span;
    match &mut expr.kind {
        ExprKind::Shadowed(local, meanings) if !expander.tables.locals[*local].is_used_early => {
            *expr = meanings[0].take()
        }
        ExprKind::Call(operator, operands) => {
            if let Some(clause) =
                only_clause(operator).filter(|clause| !clause.has_rest && clause.parameters.len() == operands.len())
            {
                let bindings =
                    clause.parameters.iter().zip(operands).map(|(&local, value)| Statement::Let(local, value.take()));
                *expr = Expr::block(bindings.collect(), clause.body.take(), span);
            } else if let Some(simpler) =
                expander.tables.prelude_name(operator).and_then(|name| standard_call(name, operands, expander))
            {
                *expr = Expr { span, ..simpler };
            }
        }
        ExprKind::Block(statements, _) => {
            statements.iter_mut().for_each(|statement| bind_as_procedure(statement, expander))
        }
        _ => {}
    }
}

fn standard_call(name: &str, operands: &mut [Expr], expander: &mut Expander) -> Option<Expr> {
    let negation = |test: Expr| Expr::intrinsic(Intrinsic::Not, vec![test], Default::default());
    match (name, operands) {
        ("not", [test]) => Some(negation(test.take())),
        ("lisp:not", [test]) if is_boolean(test, expander) => Some(negation(test.take())),
        ("lisp:not", [test]) => Some(negation(expander.call_prelude("%true?", vec![test.take()], test.span))),
        ("%true?", [test]) if is_boolean(test, expander) => Some(test.take()),
        ("call-with-values", [producer, consumer]) => {
            let producer = only_clause(producer).filter(|clause| clause.parameters.is_empty())?;
            let consumer = only_clause(consumer)?;
            Some(receive(producer.body.take(), consumer, expander))
        }
        (_, [receiver]) if CALL_CC.contains(&name) => {
            only_clause(receiver).filter(|clause| !clause.has_rest && clause.parameters.len() == 1)?;
            let Expr { kind: ExprKind::Lambda(lambda), span } = receiver.take() else { return None };
            Some(Expr::new(ExprKind::WithContinuation(lambda), span))
        }
        _ => None,
    }
}

fn is_boolean(expr: &Expr, expander: &Expander) -> bool {
    match &expr.kind {
        ExprKind::Intrinsic(Intrinsic::Not, _) => true,
        ExprKind::Call(operator, _) => {
            expander.tables.prelude_name(operator).is_some_and(|name| ARTICLE_TESTS.contains(&name))
        }
        _ => false,
    }
}

/// Binds the parameters of `consumer` to the values of `producer`.
fn receive(producer: Expr, consumer: &mut Clause, expander: &mut Expander) -> Expr {
    let (span, arity) = (producer.span, consumer.arity());
    let mut statements = Vec::new();
    if let ([first, second], false) = (&consumer.parameters[..], arity.has_rest) {
        let checked = expander.call_prelude("%two-values", vec![producer], span);
        let both = expander.hold(checked, &mut statements);
        statements.push(Statement::Let(*first, expander.call_prelude("%first-value", vec![both.clone()], span)));
        statements.push(Statement::Let(*second, expander.call_prelude("%second-value", vec![both], span)));
        return Expr::block(statements, consumer.body.take(), span);
    }
    let expected = [Atom::Number((arity.required as i64).into()), Atom::Boolean(arity.has_rest)]
        .map(|atom| Expr::atom(atom, span));
    let mut rest = expander.call_prelude("%counted-values", [producer].into_iter().chain(expected).collect(), span);
    for &parameter in &consumer.parameters[..arity.required] {
        let pair = expander.hold(rest, &mut statements);
        statements.push(Statement::Let(parameter, expander.call_prelude("car", vec![pair.clone()], span)));
        rest = expander.call_prelude("cdr", vec![pair], span);
    }
    statements.push(match consumer.parameters.get(arity.required) {
        Some(&parameter) => Statement::Let(parameter, rest),
        None => Statement::Evaluate(rest),
    });
    Expr::block(statements, consumer.body.take(), span)
}

/// A lambda that `let` binds is as well known as one that `define` does.
fn bind_as_procedure(statement: &mut Statement, expander: &Expander) {
    if let Statement::Let(local, Expr { kind: ExprKind::Lambda(lambda), .. }) = statement
        && !expander.tables.locals[*local].is_assigned
    {
        *statement = Statement::Procedures(vec![(*local, lambda.clone())]);
    }
}

fn only_clause(expr: &mut Expr) -> Option<&mut Clause> {
    match &mut expr.kind {
        ExprKind::Lambda(lambda) if lambda.clauses.len() == 1 => Rc::<Lambda>::make_mut(lambda).clauses.first_mut(),
        _ => None,
    }
}
