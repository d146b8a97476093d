//! One line of IR as tokens, and a cursor over them.

use std::str::FromStr;

use dragoman_base::{Diagnostic, SourceFile, Span};

use crate::text::is_word_character;

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

pub fn error<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(message).label(span, "")))
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    /// A word, a sign, or a string with its quotes. It is empty at the end of the line.
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Line<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

/// The lines that hold more than a comment, which starts with `;`.
pub fn lines(file: &SourceFile) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    let lines = file.text.split('\n').map(move |text| {
        let (mut tokens, mut rest) = (Vec::new(), text);
        let end = start + text.len();
        start = end + 1;
        loop {
            rest = rest.trim_start();
            let (offset, length) = (end - rest.len(), token_length(rest));
            tokens.push(Token { text: &rest[..length], span: file.span_of(offset..offset + length) });
            rest = &rest[length..];
            if length == 0 {
                return Line { tokens, next: 0 };
            }
        }
    });
    lines.filter(|line| !line.is_done())
}

fn token_length(text: &str) -> usize {
    let mut is_escaped = true;
    let closes = |character| {
        let closes = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    };
    match text.chars().next() {
        None | Some(';') => 0,
        Some('"') => text.find(closes).map_or(text.len(), |quote| quote + 1),
        Some(first) if is_word_character(first) => text.len() - text.trim_start_matches(is_word_character).len(),
        Some(sign) => sign.len_utf8(),
    }
}

impl<'a> Line<'a> {
    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    pub fn is_done(&self) -> bool {
        self.peek().text.is_empty()
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(!self.is_done());
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { self.expected("the end of the line") }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        error(self.peek().span, format!("expected {what}"))
    }

    /// Reads the next token as whatever `read` makes of it.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let found = read(self.peek().text).map_or_else(|| self.expected(what), Ok)?;
        self.advance();
        Ok(found)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a number that fits", |text| text.parse().ok())
    }

    /// A word, or any text between quotes.
    pub fn name(&mut self) -> Parsed<String> {
        self.take("a name", |text| {
            if text.starts_with(is_word_character) { Some(text.to_owned()) } else { serde_json::from_str(text).ok() }
        })
    }

    /// One of the words of a table, if one comes next.
    pub fn word_of<T: Copy>(&mut self, table: &[(T, &str)]) -> Option<T> {
        table.iter().find(|(_, word)| self.eat(word)).map(|&(item, _)| item)
    }

    /// Items between parentheses, with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return self.expected("`,` or `)`");
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
