//! Lox in the REPL's line editor.

use std::ops::Range;

use dragoman_base::{Editing, Sources, TokenClass};

use crate::errors::Errors;
use crate::scanner::{self, Scanner};
use crate::token::{self, TokenKind};
use crate::{Lox, Unit, parser};

impl Editing for Lox {
    fn prompt(&self) -> &'static str {
        "lox> "
    }

    fn is_finished(&self, entry: &str) -> bool {
        if Scanner::new(entry, 0).any(|(kind, _)| kind == TokenKind::UnterminatedString) {
            return false;
        }
        let mut sources = Sources::default();
        let Ok(file) = sources.add("", entry.into()) else { return true };
        let mut errors = Errors::new(file);
        let tokens = scanner::scan(file, &mut errors);
        parser::parse(Unit::Entry { globals: &[] }, file, &tokens, &mut errors);
        // An entry with an error in an open block is read to its end, or the rest of the block would run by itself.
        let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
        !errors.first_is_at_end() && count(TokenKind::LeftBrace) <= count(TokenKind::RightBrace)
    }

    fn classify(&self, entry: &str) -> Vec<(Range<usize>, TokenClass)> {
        Scanner::new(entry, 0).filter_map(|(kind, range)| Some((range, class_of(kind)?))).collect()
    }

    fn keywords(&self) -> Vec<&'static str> {
        token::keywords().collect()
    }
}

fn class_of(kind: TokenKind) -> Option<TokenClass> {
    Some(match kind {
        TokenKind::Identifier => TokenClass::Name,
        TokenKind::Number | TokenKind::Nil | TokenKind::True | TokenKind::False => TokenClass::Constant,
        TokenKind::String | TokenKind::UnterminatedString => TokenClass::String,
        TokenKind::Comment => TokenClass::Comment,
        TokenKind::LeftParen | TokenKind::LeftBrace => TokenClass::Open,
        TokenKind::RightParen | TokenKind::RightBrace => TokenClass::Close,
        TokenKind::Stray => TokenClass::Invalid,
        _ if kind.is_keyword() => TokenClass::Keyword,
        _ => return None,
    })
}
