//! Text to tokens.

use std::ops::Range;

use dragoman_base::{Diagnostic, SourceFile, Span, spelling};

use crate::errors::Errors;
use crate::token::{Token, TokenKind};

/// The tokens that the parser reads, ending with [`TokenKind::Eof`]. Text that is no token is reported and skipped.
pub fn scan(file: &SourceFile, errors: &mut Errors) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (kind, range) in Scanner::new(&file.text, file.code_start()) {
        let span = file.span_of(range.clone());
        match kind {
            TokenKind::Comment => {}
            TokenKind::Stray => errors.on_line_of(span, || stray(file, range.start)),
            TokenKind::UnterminatedString => errors.on_line_of(span, || unterminated(file, span, &tokens)),
            _ => tokens.push(Token { kind, span }),
        }
        if kind == TokenKind::String
            && let Some(offset) = file.text[range.clone()].find(|character| file.is_undecodable(character))
        {
            errors.on_line_of(span, || stray(file, range.start + offset));
        }
    }
    tokens.push(Token { kind: TokenKind::Eof, span: file.span().after() });
    tokens
}

/// Yields every piece of a text but its white space, and never fails.
pub struct Scanner<'a> {
    text: &'a str,
    offset: usize,
}

impl Iterator for Scanner<'_> {
    type Item = (TokenKind, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_while(|character| matches!(character, ' ' | '\t' | '\r' | '\n' | '\u{a0}'));
        let start = self.offset;
        let first = self.rest().chars().next()?;
        self.offset += first.len_utf8();
        let kind = match first {
            '(' => TokenKind::LeftParen,
            ')' => TokenKind::RightParen,
            '{' => TokenKind::LeftBrace,
            '}' => TokenKind::RightBrace,
            ',' => TokenKind::Comma,
            '.' => TokenKind::Dot,
            '-' => TokenKind::Minus,
            '+' => TokenKind::Plus,
            ';' => TokenKind::Semicolon,
            '*' => TokenKind::Star,
            '!' if self.eat('=') => TokenKind::BangEqual,
            '!' => TokenKind::Bang,
            '=' if self.eat('=') => TokenKind::EqualEqual,
            '=' => TokenKind::Equal,
            '<' if self.eat('=') => TokenKind::LessEqual,
            '<' => TokenKind::Less,
            '>' if self.eat('=') => TokenKind::GreaterEqual,
            '>' => TokenKind::Greater,
            '/' if self.eat('/') => self.comment(),
            '/' => TokenKind::Slash,
            '"' => self.string(),
            '0'..='9' => self.number(),
            'a'..='z' | 'A'..='Z' | '_' => self.word(start),
            _ => TokenKind::Stray,
        };
        Some((kind, start..self.offset))
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
    }

    fn comment(&mut self) -> TokenKind {
        self.skip_while(|character| character != '\n');
        TokenKind::Comment
    }

    fn string(&mut self) -> TokenKind {
        self.skip_while(|character| character != '"');
        if self.eat('"') { TokenKind::String } else { TokenKind::UnterminatedString }
    }

    fn number(&mut self) -> TokenKind {
        self.skip_while(|character| character.is_ascii_digit());
        if let [b'.', b'0'..=b'9', ..] = self.rest().as_bytes() {
            self.offset += 1;
            self.skip_while(|character| character.is_ascii_digit());
        }
        TokenKind::Number
    }

    fn word(&mut self, start: usize) -> TokenKind {
        self.skip_while(|character| character.is_ascii_alphanumeric() || character == '_');
        TokenKind::of_word(&self.text[start..self.offset])
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn eat(&mut self, expected: char) -> bool {
        let found = self.rest().starts_with(expected);
        self.offset += if found { expected.len_utf8() } else { 0 };
        found
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.offset = self.text.len() - self.rest().trim_start_matches(wanted).len();
    }
}

fn stray(file: &SourceFile, offset: usize) -> Diagnostic {
    let rest = &file.text[offset..];
    let character = rest.chars().next().unwrap_or_default();
    let label = spelling::explain_stray(character, file).unwrap_or("no token starts with this");
    let error = Diagnostic::error("Unexpected character.");
    let error = error.label(file.span_of(offset..offset + character.len_utf8()), label);
    let spell_out = |error: Diagnostic, word| {
        let length = if rest[1..].starts_with(character) { 2 } else { 1 };
        error.fix(format!("Lox spells this operator `{word}`"), file.span_of(offset..offset + length), word)
    };
    match character {
        '&' if !file.text[..offset].ends_with('&') => spell_out(error, "and"),
        '|' if !file.text[..offset].ends_with('|') => spell_out(error, "or"),
        '\'' | '`' => error.help("a string stands between double quotes"),
        '#' => error.help("a comment starts with `//`"),
        '%' => error.help("Lox has no remainder operator"),
        '?' => error.help("Lox has no conditional operator; use `if`, or `and` and `or`"),
        '[' => error.help("Lox has no arrays; link instances to make a list"),
        '\\' => error.help("strings have no escapes, so a string cannot hold a `\"`"),
        _ if character.is_alphabetic() => error.help("a name holds only ASCII letters, digits and `_`"),
        _ => error,
    }
}

fn unterminated(file: &SourceFile, string: Span, earlier: &[Token]) -> Diagnostic {
    let quote = |span: Span| Span { start: span.start, end: span.start + 1 };
    let error = Diagnostic::error("Unterminated string.").label(quote(string), "this string is never closed");
    // Strings may span lines, so a lost quote turns all the later ones inside out.
    let spans_lines =
        |token: &&Token| token.kind == TokenKind::String && file.text[file.range(token.span)].contains('\n');
    match earlier.iter().find(spans_lines) {
        Some(suspect) => {
            error.label(quote(suspect.span), "this one runs past its line, so it may lack its closing quote")
        }
        None => error,
    }
}
