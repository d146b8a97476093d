//! Tokens to a tree, by recursive descent, with jlox's messages and jlox's recovery.

mod advice;
mod expressions;
mod statements;

use cranelift_entity::PrimaryMap;
use dragoman_base::limits::MAX_NESTING;
use dragoman_base::{Diagnostic, SourceFile, Span};

use crate::Unit;
use crate::ast::{ClassId, FunctionId, Mention, MentionId, Name, Program, Statement, StatementKind};
use crate::errors::Errors;
use crate::token::{Token, TokenKind};

/// The most arguments of a call and parameters of a function. clox counts them in a byte, and jlox follows it.
const MOST_ARGUMENTS: usize = 255;

pub fn parse<'a>(unit: Unit, file: &'a SourceFile, tokens: &[Token], errors: &mut Errors<'a>) -> Program {
    let mut parser = Parser {
        file,
        tokens,
        errors,
        is_entry: matches!(unit, Unit::Entry { .. }),
        next: 0,
        statement_start: 0,
        depth: 0,
        gave_up: false,
        misaligned_braces: None,
        mentions: PrimaryMap::new(),
        functions: PrimaryMap::new(),
        classes: PrimaryMap::new(),
    };
    parser.functions.push(()); // `FunctionId::SCRIPT`
    parser.program()
}

/// An error was reported, and the innermost declaration is given up.
struct Abandoned;

type Parsed<T> = Result<T, Abandoned>;

struct Parser<'a, 'b> {
    file: &'a SourceFile,
    tokens: &'b [Token],
    errors: &'b mut Errors<'a>,
    is_entry: bool,
    /// The index of the token to read next.
    next: usize,
    /// The index of the first token of the statement that was last begun.
    statement_start: usize,
    depth: usize,
    /// Whether the nesting limit was passed, after which nothing is read or reported.
    gave_up: bool,
    /// The first `{` and `}` that paired up although their lines are indented differently.
    misaligned_braces: Option<(Span, Span)>,
    mentions: PrimaryMap<MentionId, ()>,
    functions: PrimaryMap<FunctionId, ()>,
    classes: PrimaryMap<ClassId, ()>,
}

impl<'a> Parser<'a, '_> {
    fn program(&mut self) -> Program {
        let mut statements = Vec::new();
        while !self.at(TokenKind::Eof) {
            statements.push(self.declaration());
        }
        let has_result = self.is_entry && self.previous().kind != TokenKind::Semicolon;
        let result = match statements.pop() {
            Some(Statement { kind: StatementKind::Expression(value), .. }) if has_result => Some(value),
            last => {
                statements.extend(last);
                None
            }
        };
        Program { statements, result }
    }

    /// Skips to where the next statement probably starts.
    fn synchronize(&mut self) {
        use TokenKind::{Class, Eof, For, Fun, If, Print, Return, Semicolon, Var, While};
        while self.advance().kind != Semicolon
            && !matches!(self.peek().kind, Class | Fun | Var | For | If | While | Print | Return | Eof)
        {}
    }

    /// Parses one level deeper.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let span = self.previous().span;
            let label = format!("this is more than {MAX_NESTING} levels deep");
            self.errors.at(span, || Diagnostic::error("Too much nesting.").label(span, label));
            self.gave_up = true;
            self.next = self.tokens.len() - 1;
            return Err(Abandoned);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses what stands between `open`, which has been read, and its `)`.
    fn list<T>(&mut self, open: Span, what: &str, element: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut elements = Vec::new();
        let mut has_more = !self.at(TokenKind::RightParen);
        while has_more {
            if elements.len() >= MOST_ARGUMENTS {
                let (span, number) = (self.peek().span, elements.len() + 1);
                self.errors.at(span, || {
                    Diagnostic::error(format!("Can't have more than {MOST_ARGUMENTS} {what}."))
                        .label(span, format!("this is number {number}"))
                });
            }
            elements.push(element(self)?);
            has_more = self.eat(TokenKind::Comma);
        }
        self.close_parenthesis(open, what)?;
        Ok(elements)
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.eat(TokenKind::Identifier) {
            return Ok(self.previous_as_name());
        }
        self.fail(|found| found.missing_name(what))
    }

    fn variable(&mut self, what: &str) -> Parsed<Mention> {
        let name = self.name(what)?;
        Ok(self.mention(name))
    }

    fn mention(&mut self, name: Name) -> Mention {
        Mention { id: self.mentions.push(()), name }
    }

    fn previous_as_name(&self) -> Name {
        let span = self.previous().span;
        Name { text: self.text(span).into(), span }
    }

    /// Reads a token that must come next. `sign` is its text, and `place` says where it belongs.
    fn expect(&mut self, kind: TokenKind, sign: char, place: &str) -> Parsed<Span> {
        if self.eat(kind) { Ok(self.previous().span) } else { self.fail(|found| found.missing_sign(sign, place)) }
    }

    fn semicolon(&mut self, after: &str) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) || (self.is_entry && self.at(TokenKind::Eof)) {
            return Ok(());
        }
        self.fail(|found| found.missing_semicolon(after))
    }

    fn close_parenthesis(&mut self, open: Span, after: &str) -> Parsed<()> {
        if self.eat(TokenKind::RightParen) {
            Ok(())
        } else {
            self.fail(|found| found.unclosed_parenthesis(open, after))
        }
    }

    fn close_brace(&mut self, open: Span, after: &str) -> Parsed<()> {
        if !self.eat(TokenKind::RightBrace) {
            let suspects = self.misaligned_braces.filter(|(suspect, _)| suspect.start > open.start);
            return self.fail(|found| found.unclosed_brace(open, after, suspects));
        }
        let close = self.previous().span;
        if self.misaligned_braces.is_none() && advice::are_misaligned(self.file, open, close) {
            self.misaligned_braces = Some((open, close));
        }
        Ok(())
    }

    /// Blames the next token.
    fn fail<T>(&mut self, error: impl FnOnce(advice::Unexpected) -> Diagnostic) -> Parsed<T> {
        let (before, rest) = self.tokens.split_at(self.next);
        let found = advice::Unexpected { file: self.file, before, rest, statement_start: self.statement_start };
        if !self.gave_up {
            self.errors.at(rest[0].span, || error(found));
        }
        Err(Abandoned)
    }

    fn peek(&self) -> Token {
        self.tokens[self.next]
    }

    fn previous(&self) -> Token {
        self.tokens[self.next.saturating_sub(1)]
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.peek().kind == kind
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.next += usize::from(token.kind != TokenKind::Eof);
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    /// The span from `start` to the token that was last read.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }

    fn text(&self, span: Span) -> &'a str {
        &self.file.text[self.file.range(span)]
    }
}
