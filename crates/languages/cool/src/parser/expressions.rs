//! Expressions, by precedence climbing.

use std::fmt::Display;

use dragoman_base::Span;
use dragoman_base::limits::MAX_NESTING;

use super::{Failed, List, Parsed, Parser};
use crate::ast::{BinaryOp, Branch, Call, Expr, ExprId, ExprKind, Name, Step, UnaryOp};
use crate::report::error_at;
use crate::token::{Kind, Token};

const ARGUMENTS: List = List { one: "An actuals list", elements_of: "an actuals list", resume_at: Kind::Comma };

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Anything,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
}

fn binary_operator(kind: Kind) -> Option<(BinaryOp, Precedence)> {
    Some(match kind {
        Kind::Star => (BinaryOp::Multiply, Precedence::Product),
        Kind::Slash => (BinaryOp::Divide, Precedence::Product),
        Kind::Plus => (BinaryOp::Add, Precedence::Sum),
        Kind::Minus => (BinaryOp::Subtract, Precedence::Sum),
        Kind::Less => (BinaryOp::Less, Precedence::Comparison),
        Kind::LessEqual => (BinaryOp::LessEqual, Precedence::Comparison),
        Kind::Greater => (BinaryOp::Greater, Precedence::Comparison),
        Kind::GreaterEqual => (BinaryOp::GreaterEqual, Precedence::Comparison),
        Kind::EqualEqual => (BinaryOp::Equal, Precedence::Equality),
        Kind::BangEqual => (BinaryOp::NotEqual, Precedence::Equality),
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// A whole expression, which is one level of nesting. `missing` is the error if none starts here.
    pub(super) fn expr(&mut self, missing: &dyn Display) -> Parsed<ExprId> {
        self.nested(|parser| parser.tighter_than(Precedence::Anything, missing))
    }

    /// A name, which is `missing` if there is none, and its arguments.
    pub(super) fn call(&mut self, missing: &str) -> Parsed<Call> {
        let name = self.name(missing)?;
        self.arguments(name)
    }

    pub(super) fn node(&mut self, start: Span, kind: ExprKind) -> ExprId {
        let span = self.since(start);
        self.ast.exprs.push(Expr { kind, span })
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        if self.depth > MAX_NESTING {
            self.fail(error_at(self.token().span, format!("Expressions can nest at most {MAX_NESTING} levels deep")));
            // Every enclosing level is about to fail as well.
            self.report.end_stage();
            self.skip_flat(&[]);
            return Err(Failed);
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn tighter_than(&mut self, floor: Precedence, missing: &dyn Display) -> Parsed<ExprId> {
        let start = self.token().span;
        let mut operand = self.operand(missing)?;
        while let Some(step) = self.step(floor)? {
            operand = self.node(start, ExprKind::Apply(operand, step));
        }
        Ok(operand)
    }

    fn step(&mut self, floor: Precedence) -> Parsed<Option<Step>> {
        if self.take(Kind::Dot) {
            return Ok(Some(Step::Call(self.call("An identifier expected. '.' must be followed by a method name")?)));
        }
        if floor == Precedence::Anything && self.take(Kind::Match) {
            return Ok(Some(Step::Match(self.cases()?)));
        }
        let Some((op, precedence)) = binary_operator(self.token().kind).filter(|&(_, found)| found > floor) else {
            return Ok(None);
        };
        self.next += 1;
        Ok(Some(Step::Binary(op, self.operand_of(op.symbol(), precedence)?)))
    }

    fn operand_of(&mut self, symbol: &str, floor: Precedence) -> Parsed<ExprId> {
        self.tighter_than(floor, &format_args!("An expression expected. '{symbol}' must be followed by an expression"))
    }

    fn operand(&mut self, missing: &dyn Display) -> Parsed<ExprId> {
        let Token { kind, span } = self.token();
        if kind == Kind::LeftBrace {
            return self.braced_block();
        }
        self.next += 1;
        let expr = match kind {
            Kind::Integer(value) => Ok(ExprKind::Integer(value)),
            Kind::String(index) => Ok(ExprKind::String(self.scanned.strings[index as usize].clone())),
            Kind::True | Kind::False => Ok(ExprKind::Boolean(kind == Kind::True)),
            Kind::Null => Ok(ExprKind::Null),
            Kind::This => Ok(ExprKind::This),
            Kind::Identifier => self.after_name(Name { text: self.sources.text(span).to_owned(), span }),
            Kind::Bang => self.unary(UnaryOp::Not),
            Kind::Minus => self.unary(UnaryOp::Negate),
            Kind::LeftParen => self.parentheses(),
            Kind::If => self.conditional(),
            Kind::While => self.branch("while", "A while loop must have a body").map(ExprKind::While),
            Kind::New => self.call("A type name expected. Type name must be an identifier").map(ExprKind::New),
            Kind::Super => self.super_call(),
            _ => {
                self.next -= 1;
                Err(self.unexpected(missing))
            }
        }?;
        Ok(self.node(span, expr))
    }

    fn after_name(&mut self, name: Name) -> Parsed<ExprKind> {
        if self.take(Kind::Equal) {
            Ok(ExprKind::Assign(name, self.expr(&"An expression expected. '=' must be followed by an expression")?))
        } else if self.at(Kind::LeftParen) {
            self.arguments(name).map(ExprKind::SelfCall)
        } else {
            Ok(ExprKind::Variable(name))
        }
    }

    fn arguments(&mut self, name: Name) -> Parsed<Call> {
        let argument = |parser: &mut Self| parser.expr(&"An expression expected. Actuals must be an expression");
        Ok(Call { name, arguments: self.list(&ARGUMENTS, argument)? })
    }

    fn unary(&mut self, op: UnaryOp) -> Parsed<ExprKind> {
        Ok(ExprKind::Unary(op, self.nested(|parser| parser.operand_of(op.symbol(), Precedence::Unary))?))
    }

    fn parentheses(&mut self) -> Parsed<ExprKind> {
        if self.take(Kind::RightParen) {
            return Ok(ExprKind::Unit);
        }
        let inner = self.expr(&"A parenthesized expression expected")?;
        self.expect(Kind::RightParen, "'(expression' must be followed by ')'")?;
        Ok(ExprKind::Parentheses(inner))
    }

    fn super_call(&mut self) -> Parsed<ExprKind> {
        self.expect(Kind::Dot, "'super' can only be used in a super dispatch expression")?;
        self.call("A method name expected. Method name must be an identifier").map(ExprKind::SuperCall)
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let mut branches = Vec::new();
        loop {
            branches.push(self.branch("if", "A conditional expression must have a then branch")?);
            self.expect(Kind::Else, "A conditional expression must have an else branch")?;
            if !self.take(Kind::If) {
                let missing = "An expression required. A conditional expression must have an else branch";
                return Ok(ExprKind::If(branches, self.expr(&missing)?));
            }
        }
    }

    /// `(condition) body`, after `keyword`.
    fn branch(&mut self, keyword: &str, needs_body: &str) -> Parsed<Branch> {
        self.expect(Kind::LeftParen, "The condition must be enclosed in '(' and ')'")?;
        let condition =
            self.expr(&format_args!("An expression expected. '{keyword} (' must be followed by a boolean expression"))?;
        self.expect(Kind::RightParen, "The conditional expression must be enclosed in '(' and ')'")?;
        Ok(Branch { condition, body: self.expr(&format_args!("An expression expected. {needs_body}"))? })
    }
}
