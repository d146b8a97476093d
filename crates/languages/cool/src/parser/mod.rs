//! Stage 2: tokens to a syntax tree, by recursive descent.
//!
//! A rule that fails has reported why. The nearest list around it (of classes, features, statements, cases or
//! arguments) skips to a place where it can go on, so a broken file still gives a tree. The wording and the places of
//! the messages are those of `clc`.

mod classes;
mod expressions;
mod statements;

use dragoman_base::{Diagnostic, Sources, Span};

use crate::ast::{Ast, ClassDeclId, Name, Statement, Variable, VariableId};
use crate::report::Report;
use crate::scanner::Tokens;
use crate::token::{Kind, Token};

/// What is typed at the prompt.
#[derive(Default)]
pub struct Entry {
    pub classes: Vec<ClassDeclId>,
    pub statements: Vec<Statement>,
}

pub struct Parser<'a, 'r> {
    sources: &'a Sources,
    scanned: &'a Tokens,
    ast: &'a mut Ast,
    report: &'a mut Report<'r>,
    next: usize,
    depth: usize,
    /// Whether recovery has run to the end of the file, after which every open bracket is unclosed.
    is_exhausted: bool,
}

/// A rule failed, and the error is reported.
struct Failed;

type Parsed<T> = Result<T, Failed>;

/// The words with which messages name one kind of `name: Type`.
struct Role {
    /// With its article: "An attribute".
    one: &'static str,
    noun: &'static str,
    capitalized: &'static str,
}

/// The words with which messages name one kind of list in parentheses, and how it recovers.
struct List {
    /// With its article: "An actuals list".
    one: &'static str,
    elements_of: &'static str,
    /// The token at which the list goes on after an error.
    resume_at: Kind,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(sources: &'a Sources, scanned: &'a Tokens, ast: &'a mut Ast, report: &'a mut Report<'r>) -> Self {
        Self { sources, scanned, ast, report, next: 0, depth: 0, is_exhausted: false }
    }

    pub fn file(mut self) -> Vec<ClassDeclId> {
        let mut classes = Vec::new();
        while !self.at(Kind::End) {
            match self.class() {
                Ok(class) => classes.push(class),
                Err(Failed) => self.skip_flat(&[Kind::Class]),
            }
        }
        classes
    }

    /// Classes and statements, up to the first error.
    pub fn entry(mut self) -> Entry {
        let mut entry = Entry::default();
        while !self.at(Kind::End) && self.item(&mut entry).is_ok() {}
        entry
    }

    fn item(&mut self, entry: &mut Entry) -> Parsed<()> {
        if self.at(Kind::Class) {
            entry.classes.push(self.class()?);
            self.take(Kind::Semicolon);
            return Ok(());
        }
        if self.at(Kind::Def) {
            return Err(self.unexpected("A method can only be defined inside a class"));
        }
        entry.statements.push(self.statement()?);
        if self.at(Kind::End) || self.at(Kind::Class) {
            return Ok(());
        }
        self.expect(Kind::Semicolon, "Statements must be delimited by ';'")
    }

    /// `name: Type`, which began at `start`.
    fn variable(&mut self, start: Span, role: &Role) -> Parsed<VariableId> {
        let Role { one, noun, capitalized } = role;
        let name = self.name(format_args!("{one} name expected. {capitalized} name must be an identifier"))?;
        self.expect(Kind::Colon, format_args!("{one}'s name and type must be delimited by ':'"))?;
        let type_name =
            self.name(format_args!("The {noun}'s type name expected. The type name must be an identifier"))?;
        Ok(self.ast.variables.push(Variable { name, type_name, span: self.since(start) }))
    }

    fn list<T>(&mut self, list: &List, element: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let List { one, elements_of, resume_at } = *list;
        let open = self.token().span;
        self.expect(Kind::LeftParen, format_args!("{one} must start with '('; an empty one is denoted by '()'"))?;
        let mut elements = Vec::new();
        let mut outcome = Ok(());
        let mut is_due = false;
        while (is_due || !self.at(Kind::RightParen)) && !self.at(Kind::End) {
            let parsed = element(self).and_then(|parsed| {
                elements.push(parsed);
                is_due = !self.at(Kind::RightParen) && !self.at(Kind::End);
                if !is_due {
                    return Ok(());
                }
                self.expect(Kind::Comma, format_args!("Elements of {elements_of} must be delimited by ','"))
            });
            if parsed.is_err() {
                (outcome, is_due) = (parsed, false);
                self.skip_to(&[resume_at, Kind::RightParen]);
                if self.at(Kind::RightBrace) {
                    return Err(Failed);
                }
                self.take(Kind::Comma);
            }
        }
        self.close(Kind::RightParen, open, format_args!("{one} must end with ')'"))?;
        outcome.map(|()| elements)
    }

    fn name(&mut self, message: impl std::fmt::Display) -> Parsed<Name> {
        let Token { kind, span } = self.token();
        let text = self.sources.text(span);
        if self.take(Kind::Identifier) {
            return Ok(Name { text: text.to_owned(), span });
        }
        let is_word = kind == Kind::Reserved || kind.is_keyword();
        let reason = if is_word { format!("; '{text}' is a {}", kind.category()) } else { String::new() };
        Err(self.fail(self.missing(format!("{message}{reason}"), "a name")))
    }

    fn expect(&mut self, kind: Kind, rule: impl std::fmt::Display) -> Parsed<()> {
        if self.take(kind) {
            return Ok(());
        }
        let spelling = kind.spelling();
        let mut error = self.missing(format!("'{spelling}' expected. {rule}"), &format!("`{spelling}`"));
        if kind == Kind::Semicolon {
            let place = error.span();
            error = error.fix("add `;`", place, ";");
        } else if kind == Kind::Else {
            error = error.help("where there is nothing else to do, write `else ()`");
        }
        Err(self.fail(error))
    }

    /// Ends a list that was opened at `open`.
    fn close(&mut self, kind: Kind, open: Span, rule: impl std::fmt::Display) -> Parsed<()> {
        if self.take(kind) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("'{}' expected. {rule}", kind.spelling()));
        let failed = self.fail(error.label(self.token().span, self.found()).label(open, "this is never closed"));
        self.is_exhausted = self.at(Kind::End);
        Err(failed)
    }

    /// The error for a token that should follow the previous one.
    fn missing(&self, message: String, wanted: &str) -> Diagnostic {
        let place = if self.next == 0 { self.token().span } else { self.previous().after() };
        let error = Diagnostic::error(message).label(place, format!("expected {wanted}"));
        if place.start == self.token().span.start { error } else { error.label(self.token().span, self.found()) }
    }

    /// Reports that the current token cannot start what must come here.
    fn unexpected(&mut self, message: impl std::fmt::Display) -> Failed {
        let span = self.token().span;
        let mut error = Diagnostic::error(message.to_string()).label(span, self.found());
        match self.sources.text(span) {
            "val" => error = error.fix("every variable is a `var`", span, "var"),
            "return" => error = error.help("a method returns the value of its last expression"),
            "for" | "do" => error = error.help("the only loop is `while`"),
            _ => {}
        }
        self.fail(error)
    }

    fn fail(&mut self, error: Diagnostic) -> Failed {
        if self.is_exhausted {
            self.report.add_follow_on(error)
        } else {
            self.report.add(error)
        }
        Failed
    }

    fn found(&self) -> String {
        let Token { kind, span } = self.token();
        match kind {
            Kind::End => "the file ends here".into(),
            Kind::String(_) => "found a string".into(),
            Kind::Reserved => format!("`{}` is reserved, and has no use in Cool", self.sources.text(span)),
            _ => format!("found `{}`", self.sources.text(span)),
        }
    }

    /// Skips to one of `stops` or to the `}` of the enclosing braces, passing over whole inner braces.
    fn skip_to(&mut self, stops: &[Kind]) {
        let (start, mut open) = (self.next, 0_usize);
        loop {
            match self.token().kind {
                Kind::End => return self.is_exhausted |= self.next > start,
                kind if open == 0 && (kind == Kind::RightBrace || stops.contains(&kind)) => return,
                Kind::LeftBrace => open += 1,
                Kind::RightBrace => open -= 1,
                _ => {}
            }
            self.next += 1;
        }
    }

    /// Skips to one of `stops`, whatever braces lie between.
    fn skip_flat(&mut self, stops: &[Kind]) {
        while !self.at(Kind::End) && !stops.contains(&self.token().kind) {
            self.next += 1;
        }
        self.is_exhausted |= self.at(Kind::End);
    }

    fn take(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.next += usize::from(found);
        found
    }

    fn at(&self, kind: Kind) -> bool {
        self.token().kind == kind
    }

    fn token(&self) -> Token {
        self.scanned.tokens[self.next]
    }

    fn previous(&self) -> Span {
        self.scanned.tokens[self.next - 1].span
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }
}
