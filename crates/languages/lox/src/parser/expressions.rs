//! Expressions, from the loosest binding to the tightest.

use dragoman_base::{Diagnostic, Span};

use super::{Parsed, Parser};
use crate::ast::{
    BinaryOperator, Expression, ExpressionKind, Link, LogicalOperator, Name, Operation, Super, UnaryOperator,
};
use crate::token::TokenKind;

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let target = self.logical(LogicalOperator::Or)?;
        if !self.eat(TokenKind::Equal) {
            return Ok(target);
        }
        let sign = self.previous().span;
        let value = Box::new(self.nested(Self::expression)?);
        let span = target.span.to(value.span);
        let kind = match target.kind {
            ExpressionKind::Variable(variable) => ExpressionKind::Assign { variable, value },
            ExpressionKind::Chain { first, mut links } => match links.pop() {
                Some(Link::Get(field)) => ExpressionKind::Set { object: Box::new(chain(*first, links)), field, value },
                _ => self.invalid_target(target.span, sign, *value),
            },
            _ => self.invalid_target(target.span, sign, *value),
        };
        Ok(Expression { kind, span })
    }

    /// The parser is not confused by this error, so it goes on with the value alone.
    fn invalid_target(&mut self, target: Span, sign: Span, value: Expression) -> ExpressionKind {
        self.errors.at(sign, || {
            Diagnostic::error("Invalid assignment target.")
                .label(sign, "")
                .label(target, "this is neither a variable nor a field")
                .fix("to compare, use `==`", sign, "==")
        });
        value.kind
    }

    fn logical(&mut self, operator: LogicalOperator) -> Parsed<Expression> {
        let (keyword, operand): (_, fn(&mut Self) -> _) = match operator {
            LogicalOperator::Or => (TokenKind::Or, |parser| parser.logical(LogicalOperator::And)),
            LogicalOperator::And => (TokenKind::And, |parser| parser.binary(0)),
        };
        let first = operand(self)?;
        if !self.at(keyword) {
            return Ok(first);
        }
        let start = first.span;
        let mut operands = vec![first];
        while self.eat(keyword) {
            operands.push(operand(self)?);
        }
        Ok(Expression { kind: ExpressionKind::Logical { operator, operands }, span: self.since(start) })
    }

    /// Precedence climbing over the operators that bind at least as tightly as `loosest`.
    fn binary(&mut self, loosest: u8) -> Parsed<Expression> {
        let mut left = self.unary()?;
        while let Some((_, level)) = binary_operator(self.peek().kind).filter(|&(_, level)| level >= loosest) {
            let mut rest = Vec::with_capacity(1);
            while let Some((operator, _)) = binary_operator(self.peek().kind).filter(|&(_, next)| next == level) {
                rest.push(Operation { operator, sign: self.advance().span, operand: self.binary(level + 1)? });
            }
            let span = self.since(left.span);
            left = Expression { kind: ExpressionKind::Binary { first: Box::new(left), rest }, span };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        let operator = match self.peek().kind {
            TokenKind::Minus => UnaryOperator::Negate,
            TokenKind::Bang => UnaryOperator::Not,
            _ => return self.calls(),
        };
        let sign = self.advance().span;
        let operand = Box::new(self.nested(Self::unary)?);
        Ok(Expression { kind: ExpressionKind::Unary { operator, sign, operand }, span: self.since(sign) })
    }

    fn calls(&mut self) -> Parsed<Expression> {
        let first = self.primary()?;
        let mut links = Vec::new();
        loop {
            if self.eat(TokenKind::LeftParen) {
                let open = self.previous().span;
                let arguments = self.list(open, "arguments", |parser| parser.nested(Self::expression))?;
                links.push(Link::Call { arguments, parentheses: self.since(open) });
            } else if self.eat(TokenKind::Dot) {
                links.push(Link::Get(self.name("property name after '.'")?));
            } else {
                return Ok(chain(first, links));
            }
        }
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let start = self.peek().span;
        let rule: fn(&mut Self) -> Parsed<ExpressionKind> = match self.peek().kind {
            TokenKind::Nil => |_| Ok(ExpressionKind::Nil),
            TokenKind::True => |_| Ok(ExpressionKind::Boolean(true)),
            TokenKind::False => |_| Ok(ExpressionKind::Boolean(false)),
            TokenKind::Number => |parser| Ok(number(parser.text(parser.previous().span))),
            TokenKind::String => |parser| Ok(string(parser.text(parser.previous().span))),
            TokenKind::Identifier => |parser| Ok(ExpressionKind::Variable(parser.mention(parser.previous_as_name()))),
            TokenKind::This => |parser| Ok(ExpressionKind::This(parser.mention(parser.previous_as_name()))),
            TokenKind::Super => Self::super_method,
            TokenKind::LeftParen => Self::group,
            _ => return self.fail(|found| found.missing_expression()),
        };
        self.advance();
        Ok(Expression { kind: rule(self)?, span: self.since(start) })
    }

    fn super_method(&mut self) -> Parsed<ExpressionKind> {
        let superclass = self.mention(self.previous_as_name());
        let this = self.mention(Name { text: "this".into(), span: superclass.name.span });
        self.expect(TokenKind::Dot, '.', "after 'super'")?;
        let method = self.name("superclass method name")?;
        Ok(ExpressionKind::Super(Box::new(Super { superclass, this, method })))
    }

    fn group(&mut self) -> Parsed<ExpressionKind> {
        let open = self.previous().span;
        let inner = self.nested(Self::expression)?;
        self.close_parenthesis(open, "expression")?;
        Ok(ExpressionKind::Group(Box::new(inner)))
    }
}

/// The operator that a token stands for, and how tightly it binds.
fn binary_operator(token: TokenKind) -> Option<(BinaryOperator, u8)> {
    Some(match token {
        TokenKind::EqualEqual => (BinaryOperator::Equal, 0),
        TokenKind::BangEqual => (BinaryOperator::NotEqual, 0),
        TokenKind::Less => (BinaryOperator::Less, 1),
        TokenKind::LessEqual => (BinaryOperator::LessEqual, 1),
        TokenKind::Greater => (BinaryOperator::Greater, 1),
        TokenKind::GreaterEqual => (BinaryOperator::GreaterEqual, 1),
        TokenKind::Plus => (BinaryOperator::Add, 2),
        TokenKind::Minus => (BinaryOperator::Subtract, 2),
        TokenKind::Star => (BinaryOperator::Multiply, 3),
        TokenKind::Slash => (BinaryOperator::Divide, 3),
        _ => return None,
    })
}

fn chain(first: Expression, links: Vec<Link>) -> Expression {
    match links.last().map(|last| first.span.to(last.span())) {
        Some(span) => Expression { kind: ExpressionKind::Chain { first: Box::new(first), links }, span },
        None => first,
    }
}

fn number(digits: &str) -> ExpressionKind {
    ExpressionKind::Number(digits.parse().expect("the scanner accepts only digits and one point"))
}

fn string(quoted: &str) -> ExpressionKind {
    ExpressionKind::String(quoted.trim_matches('"').into())
}
