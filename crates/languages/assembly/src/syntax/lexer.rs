//! Text to tokens, a line at a time.

use dragoman_base::{SourceFile, Span};

use super::literal::number;
use crate::machine::{Machine, Register};

/// A longer line is prose or binary data, and the rest of it is one invalid token.
const MOST_TOKENS_IN_LINE: usize = 256;

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Mnemonic,
    Directive,
    Name,
    Register(Register),
    Number(i32),
    Cell(i32),
    /// A string or a character, with its quotes; the closing one may be missing.
    Quoted,
    Comma,
    Colon,
    Comment,
    Invalid,
}

/// The tokens of each line of a file.
pub fn lines<'a>(machine: &'static Machine, file: &'a SourceFile) -> impl Iterator<Item = Vec<Token<'a>>> {
    let mut start = file.code_start();
    file.text[start..].split(['\n', '\r']).map(move |line| {
        let tokens = tokenize(machine, line, file.span_of(start..start).start);
        start += line.len() + 1;
        tokens
    })
}

/// The tokens of a line that starts at `position`.
pub fn tokenize<'a>(machine: &Machine, line: &'a str, position: u32) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start_matches(is_blank);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            ';' => (TokenKind::Comment, rest.len()),
            _ if tokens.len() == MOST_TOKENS_IN_LINE => (TokenKind::Invalid, rest.len()),
            ',' => (TokenKind::Comma, 1),
            ':' => (TokenKind::Colon, 1),
            '"' | '\'' => (TokenKind::Quoted, quoted_length(rest, first)),
            _ => {
                let end = rest.char_indices().skip(1).find(|&(_, character)| ends_word(character));
                let length = end.map_or(rest.len(), |(offset, _)| offset);
                (classify(machine, &rest[..length]), length)
            }
        };
        let start = position + (line.len() - rest.len()) as u32;
        tokens.push(Token { kind, text: &rest[..length], span: Span { start, end: start + length as u32 } });
        rest = rest[length..].trim_start_matches(is_blank);
    }
    tokens
}

/// DOS editors end a file with Ctrl-Z.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\x1A'
}

fn ends_word(character: char) -> bool {
    is_blank(character) || matches!(character, ';' | ',' | ':' | '"' | '#' | '.')
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            return offset + 1;
        }
        if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

fn classify(machine: &Machine, word: &str) -> TokenKind {
    if let Some(register) = machine.register(word) {
        TokenKind::Register(register)
    } else if let Some(value) = number(word) {
        TokenKind::Number(value)
    } else if let Some(offset) = word.strip_prefix('@').and_then(number).filter(|_| machine.is_accumulator()) {
        TokenKind::Cell(offset)
    } else if word.strip_prefix('.').is_some_and(is_name) {
        TokenKind::Directive
    } else if machine.forms_called(word).next().is_some() {
        TokenKind::Mnemonic
    } else if is_name(word) {
        TokenKind::Name
    } else {
        TokenKind::Invalid
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_numeric()) && word.chars().all(is_name_character)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl TokenKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mnemonic => "mnemonic",
            Self::Directive => "directive",
            Self::Name => "label",
            Self::Register(_) => "register",
            Self::Number(_) => "number",
            Self::Cell(_) => "cell",
            Self::Quoted => "string",
            Self::Comma => "comma",
            Self::Colon => "colon",
            Self::Comment => "comment",
            Self::Invalid => "invalid",
        }
    }
}
