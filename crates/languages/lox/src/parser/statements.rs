//! Declarations and statements. Each rule starts after its keyword.

use dragoman_base::Span;

use super::{Parsed, Parser};
use crate::ast::{Branch, Class, Expression, For, Function, Name, Statement, StatementKind, Superclass};
use crate::token::TokenKind;

impl Parser<'_, '_> {
    /// The one rule that recovers from an error.
    pub(super) fn declaration(&mut self) -> Statement {
        let start = self.peek().span;
        self.statement_start = self.next;
        let kind = if self.eat(TokenKind::Class) {
            self.class()
        } else if self.eat(TokenKind::Fun) {
            self.function_declaration(start)
        } else if self.eat(TokenKind::Var) {
            self.var()
        } else {
            self.statement().map(|statement| statement.kind)
        };
        let kind = kind.unwrap_or_else(|_| {
            self.synchronize();
            StatementKind::Error
        });
        Statement { kind, span: self.since(start) }
    }

    fn class(&mut self) -> Parsed<StatementKind> {
        let id = self.classes.push(());
        let variable = self.variable("class name")?;
        let superclass = if self.eat(TokenKind::Less) { Some(self.superclass()?) } else { None };
        let open = self.expect(TokenKind::LeftBrace, '{', "before class body")?;
        let mut methods = Vec::new();
        while !self.at(TokenKind::RightBrace) && !self.at(TokenKind::Eof) {
            methods.push(self.function("method", self.peek().span)?);
        }
        self.close_brace(open, "class body")?;
        Ok(StatementKind::Class(Box::new(Class { id, variable, superclass, methods })))
    }

    fn superclass(&mut self) -> Parsed<Superclass> {
        let value = self.variable("superclass name")?;
        let variable = self.mention(Name { text: "super".into(), span: value.name.span });
        Ok(Superclass { value, variable })
    }

    fn function_declaration(&mut self, start: Span) -> Parsed<StatementKind> {
        let function = Box::new(self.function("function", start)?);
        Ok(StatementKind::Function { variable: self.mention(function.name.clone()), function })
    }

    /// `kind` is "function" or "method".
    fn function(&mut self, kind: &str, start: Span) -> Parsed<Function> {
        let id = self.functions.push(());
        let name = self.name(&format!("{kind} name"))?;
        let open = self.expect(TokenKind::LeftParen, '(', &format!("after {kind} name"))?;
        let parameters = self.list(open, "parameters", |parser| parser.variable("parameter name"))?;
        self.expect(TokenKind::LeftBrace, '{', &format!("before {kind} body"))?;
        let body = self.block()?;
        Ok(Function { id, name, parameters, body, span: self.since(start) })
    }

    fn var(&mut self) -> Parsed<StatementKind> {
        let variable = self.variable("variable name")?;
        let initializer = if self.eat(TokenKind::Equal) { Some(self.expression()?) } else { None };
        self.semicolon("variable declaration")?;
        Ok(StatementKind::Var { variable, initializer })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.peek().span;
        self.statement_start = self.next;
        let kind = if self.eat(TokenKind::For) {
            self.for_loop()
        } else if self.eat(TokenKind::If) {
            self.conditional()
        } else if self.eat(TokenKind::Print) {
            self.terminated("value").map(StatementKind::Print)
        } else if self.eat(TokenKind::Return) {
            self.optional("return value").map(|value| StatementKind::Return { keyword: start, value })
        } else if self.eat(TokenKind::While) {
            self.branch("after 'while'", "condition").map(|branch| StatementKind::While(Box::new(branch)))
        } else if self.eat(TokenKind::LeftBrace) {
            self.block().map(StatementKind::Block)
        } else {
            self.terminated("expression").map(StatementKind::Expression)
        }?;
        Ok(Statement { kind, span: self.since(start) })
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        let open = self.previous().span;
        self.nested(|parser| {
            let mut statements = Vec::new();
            while !parser.at(TokenKind::RightBrace) && !parser.at(TokenKind::Eof) {
                statements.push(parser.declaration());
            }
            parser.close_brace(open, "block")?;
            Ok(statements)
        })
    }

    /// The body of a branch or a loop is one level of nesting, with braces or without.
    fn body(&mut self) -> Parsed<Statement> {
        if self.at(TokenKind::LeftBrace) { self.statement() } else { self.nested(Self::statement) }
    }

    fn conditional(&mut self) -> Parsed<StatementKind> {
        let mut branches = Vec::new();
        loop {
            branches.push(self.branch("after 'if'", "if condition")?);
            if !self.eat(TokenKind::Else) {
                return Ok(StatementKind::If { branches, otherwise: None });
            }
            if !self.eat(TokenKind::If) {
                return Ok(StatementKind::If { branches, otherwise: Some(Box::new(self.body()?)) });
            }
        }
    }

    fn branch(&mut self, open_place: &str, close_after: &str) -> Parsed<Branch> {
        let open = self.expect(TokenKind::LeftParen, '(', open_place)?;
        let condition = self.expression()?;
        self.close_parenthesis(open, close_after)?;
        Ok(Branch { condition, body: self.body()? })
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        let open = self.expect(TokenKind::LeftParen, '(', "after 'for'")?;
        let start = self.peek().span;
        let initializer = if self.eat(TokenKind::Var) {
            Some(self.var()?)
        } else {
            self.optional("expression")?.map(StatementKind::Expression)
        };
        let initializer = initializer.map(|kind| Statement { kind, span: self.since(start) });
        let condition = self.optional("loop condition")?;
        let increment = if self.at(TokenKind::RightParen) { None } else { Some(self.expression()?) };
        self.close_parenthesis(open, "for clauses")?;
        Ok(StatementKind::For(Box::new(For { initializer, condition, increment, body: self.body()? })))
    }

    /// An expression and its `;`.
    fn terminated(&mut self, what: &str) -> Parsed<Expression> {
        let expression = self.expression()?;
        self.semicolon(what)?;
        Ok(expression)
    }

    /// A `;`, perhaps after an expression.
    fn optional(&mut self, what: &str) -> Parsed<Option<Expression>> {
        if self.eat(TokenKind::Semicolon) { Ok(None) } else { self.terminated(what).map(Some) }
    }
}
