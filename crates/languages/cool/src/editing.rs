//! Cool in the REPL's line editor.

use std::ops::Range;

use dragoman_base::{Editing, Sources, TokenClass};

use crate::Cool;
use crate::ast::Ast;
use crate::parser::Parser;
use crate::report::Report;
use crate::scanner::scan;
use crate::token::{KEYWORDS, Kind};

impl Editing for Cool {
    fn prompt(&self) -> &'static str {
        "cool> "
    }

    fn is_finished(&self, entry: &str) -> bool {
        let mut sources = Sources::default();
        if sources.add("", entry.into()).is_err() {
            return true;
        }
        let mut report = Report::new(&sources);
        let scanned = scan(&sources.files()[0], &mut report);
        let count = |kind| scanned.tokens.iter().filter(|token| token.kind == kind).count();
        // Open braces are read to their end even after an error, or the rest of them would run by itself.
        if scanned.is_cut_short || count(Kind::LeftBrace) > count(Kind::RightBrace) {
            return false;
        }
        Parser::new(&sources, &scanned, &mut Ast::default(), &mut report).entry();
        let end = scanned.tokens.last().map(|token| token.span);
        report.finish().first().is_none_or(|error| error.labels.iter().all(|label| Some(label.span) != end))
    }

    fn classify(&self, entry: &str) -> Vec<(Range<usize>, TokenClass)> {
        let mut sources = Sources::default();
        if sources.add("", entry.into()).is_err() || sources.files()[0].text != entry {
            return Vec::new();
        }
        let file = &sources.files()[0];
        let scanned = scan(file, &mut Report::new(&sources));
        let tokens = scanned.tokens.iter().filter_map(|token| Some((token.span, class_of(token.kind)?)));
        let comments = scanned.comments.iter().map(|&span| (span, TokenClass::Comment));
        let strays = scanned.strays.iter().map(|&span| (span, TokenClass::Invalid));
        let mut pieces: Vec<_> =
            tokens.chain(comments).chain(strays).map(|(span, class)| (file.range(span), class)).collect();
        pieces.sort_unstable_by_key(|(range, _)| range.start);
        pieces
    }

    fn keywords(&self) -> Vec<&'static str> {
        KEYWORDS.iter().map(|&(keyword, _)| keyword).collect()
    }
}

fn class_of(kind: Kind) -> Option<TokenClass> {
    Some(match kind {
        Kind::Identifier => TokenClass::Name,
        Kind::Integer(_) | Kind::True | Kind::False | Kind::Null => TokenClass::Constant,
        Kind::String(_) => TokenClass::String,
        Kind::LeftParen | Kind::LeftBrace => TokenClass::Open,
        Kind::RightParen | Kind::RightBrace => TokenClass::Close,
        Kind::Reserved | Kind::LeftBracket | Kind::RightBracket => TokenClass::Invalid,
        _ if kind.is_keyword() => TokenClass::Keyword,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_goes_on_while_more_lines_could_complete_it() {
        for entry in ["class A() {", "class A()", "1 +", "if (a) 1", "f(1,", "/* a", "\"\"\"a", "{ 1 2", "var x: Int ="]
        {
            assert!(!Cool.is_finished(entry), "{entry}");
        }
        for entry in ["", "1 + 2", "1;", "class A() {}", "var x: Int = 1", "1 2", "\"open", ")", "1 % "] {
            assert!(Cool.is_finished(entry), "{entry}");
        }
    }

    #[test]
    fn tokens_comments_and_strays_are_classified_in_order() {
        use TokenClass::{Comment, Constant, Invalid, Keyword, Name};
        let expected = [(0..3, Keyword), (4..8, Comment), (9..11, Name), (12..13, Invalid), (14..15, Constant)];
        assert_eq!(Cool.classify("new /**/ é % 1"), expected);
    }
}
