//! Lisp in the REPL's line editor.

use std::ops::Range;

use dragoman_base::{Editing, TokenClass};
use dragoman_runtime::lisp::Dialect;
use dragoman_runtime::lisp::read::{Atom, Lexer, Text, Token};

use crate::expand::KEYWORDS;
use crate::{Lisp, prelude};

impl Editing for Lisp {
    fn prompt(&self) -> &'static str {
        match self.dialect {
            Dialect::Lisp => "lispy> ",
            Dialect::Scheme => "scheme> ",
        }
    }

    fn is_finished(&self, entry: &str) -> bool {
        let (mut depth, mut awaits_more) = (0_usize, false);
        for (token, _) in Lexer::new(Text(entry, 0), self.dialect) {
            awaits_more = matches!(token, Token::Abbreviation(_) | Token::DatumComment | Token::Unterminated(_));
            match token {
                Token::Open(_) => depth += 1,
                Token::Close(_) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        depth == 0 && !awaits_more
    }

    fn classify(&self, entry: &str) -> Vec<(Range<usize>, TokenClass)> {
        let keywords = self.keywords();
        let mut classes = Vec::new();
        let mut covered = 0;
        for (token, place) in Lexer::new(Text(entry, 0), self.dialect) {
            classes.extend(comment_in(entry, std::mem::replace(&mut covered, place.end)..place.start));
            classes.push(match token {
                Token::Atom(Atom::Symbol(name)) if keywords.contains(&name.as_str()) => (place, TokenClass::Keyword),
                Token::Atom(Atom::Symbol(_)) => (place, TokenClass::Name),
                Token::Atom(Atom::String(_)) | Token::Unterminated("string") => (place, TokenClass::String),
                Token::Atom(_) => (place, TokenClass::Constant),
                Token::DatumComment | Token::Unterminated("comment") => (place, TokenClass::Comment),
                Token::Open(_) => (place.end - 1..place.end, TokenClass::Open),
                Token::Close(_) => (place, TokenClass::Close),
                Token::Invalid(_) | Token::Unterminated(_) => (place, TokenClass::Invalid),
                Token::Dot | Token::Abbreviation(_) | Token::Label(_) => continue,
            });
        }
        classes.extend(comment_in(entry, covered..entry.len()));
        classes
    }

    fn keywords(&self) -> Vec<&'static str> {
        let names = KEYWORDS.iter().map(|&(name, _)| prelude::as_seen(name, self.dialect));
        names.filter(|name| prelude::is_public(name)).collect()
    }
}

/// What lies between two tokens and is not white space is a comment.
fn comment_in(entry: &str, gap: Range<usize>) -> Option<(Range<usize>, TokenClass)> {
    let text = &entry[gap.clone()];
    let range = gap.end - text.trim_start().len()..gap.start + text.trim_end().len();
    (!range.is_empty()).then_some((range, TokenClass::Comment))
}
