//! The rich form of syntax errors: a guess at what was meant, from the tokens around the one that is blamed.

use dragoman_base::{Diagnostic, SourceFile, Span, spelling};

use crate::token::{self, Token, TokenKind};

/// Words that start a statement in other languages, and what Lox has in their place.
const FOREIGN_WORDS: &[(&[&str], &str)] = &[
    (&["let", "const", "val", "local", "auto", "int"], "var"),
    (&["function", "func", "fn", "def"], "fun"),
    (&["elif", "elsif", "elseif"], "else if"),
    (&["echo", "puts", "println"], "print"),
];

/// The place where the parser is stuck.
pub struct Unexpected<'a> {
    pub file: &'a SourceFile,
    pub before: &'a [Token],
    /// Starts with the token that is blamed.
    pub rest: &'a [Token],
    /// The index in `before` of the first token of the statement.
    pub statement_start: usize,
}

impl Unexpected<'_> {
    pub fn missing_expression(&self) -> Diagnostic {
        use TokenKind::{Class, Comma, Dot, Else, Equal, EqualEqual, Fun, Minus, Number, Plus, Print};
        use TokenKind::{RightBrace, RightParen, Semicolon, Slash, Star, Var};
        let error = self.expected("expression", "an expression");
        let found = self.found();
        let starts_statement = self.statement_start == self.before.len();
        let Some(previous) = self.before.last().filter(|_| !starts_statement) else {
            return match found.kind {
                Var | Class | Fun => error.help("a declaration cannot be the body of a branch or a loop; add braces"),
                Else => error.help("no `if` goes with this `else`; a branch of several statements needs braces"),
                RightBrace => error.help("no `{` goes with this `}`, unless an earlier error hid it"),
                Semicolon => error.fix("Lox has no empty statement", found.span, ""),
                Slash if self.second() == Some(Star) => error.help("Lox has only `//` comments"),
                _ => error,
            };
        };
        match (previous.kind, found.kind) {
            (Plus | Minus | Star | Slash, Equal) => {
                let sign = self.text(previous.span);
                error.help(format!("Lox has no `{sign}=`; write `x = x {sign} y`"))
            }
            (Plus, Plus) => error.help("Lox has no `++`; write `x = x + 1`"),
            (Minus, Semicolon | RightParen) if self.before.iter().rev().nth(1).is_some_and(|t| t.kind == Minus) => {
                error.help("Lox has no `--`; write `x = x - 1`")
            }
            (EqualEqual, Equal) => error.fix("Lox compares with `==`", found.span, ""),
            (Comma, RightParen) => error.fix("a list cannot end with a comma", previous.span, ""),
            (_, Dot) if self.second() == Some(Number) => error.fix("a number starts with a digit", found.span, "0."),
            (_, Fun) => error.help("Lox has no anonymous functions; declare this one first, then use its name"),
            (_, Print) => error.help("`print` is a statement, so it has no value"),
            _ => error,
        }
    }

    pub fn missing_name(&self, what: &str) -> Diagnostic {
        let error = self.expected(what, "a name");
        let found = self.found();
        match (found.kind, self.before) {
            (TokenKind::Fun, _) if what == "method name" => error.fix("a method has no `fun`", found.span, ""),
            (TokenKind::Var, _) if what == "method name" => {
                error.help("fields are not declared; assign them in `init`, as in `this.x = 1;`")
            }
            (_, [.., number, dot]) if number.kind == TokenKind::Number && dot.kind == TokenKind::Dot => {
                error.fix("a number cannot end with its point", dot.span, ".0")
            }
            (kind, _) if kind.is_keyword() => error.note(format!("`{}` is a reserved word", self.text(found.span))),
            _ => error,
        }
    }

    pub fn missing_sign(&self, sign: char, place: &str) -> Diagnostic {
        let error = self.expected(&format!("'{sign}' {place}"), &format!("`{sign}`"));
        match (sign, self.text(self.found().span)) {
            ('{', "extends") => error.fix("a superclass follows `<`", self.found().span, "<"),
            ('.', "(") => error.fix("call the superclass's initializer by its name", self.gap(), ".init"),
            _ => error,
        }
    }

    pub fn missing_semicolon(&self, after: &str) -> Diagnostic {
        let what = format!("';' after {after}");
        if let Some((word, keyword)) = self.mistaken_keyword() {
            return self.expected(&what, "`;`").did_you_mean(word, keyword);
        }
        if self.starts_a_line() || self.found().kind == TokenKind::RightBrace {
            return Diagnostic::error(format!("Expect {what}."))
                .label(self.gap(), "the statement needs a `;` here")
                .fix("add it", self.gap(), ";");
        }
        let error = self.expected(&what, "`;`");
        match self.before.last() {
            Some(word) if self.text(word.span) == "new" => {
                let span = Span { start: word.span.start, end: self.found().span.start };
                error.fix("to make an instance, call the class", span, "")
            }
            _ => error,
        }
    }

    pub fn unclosed_parenthesis(&self, open: Span, after: &str) -> Diagnostic {
        use TokenKind::{Eof, Identifier, LeftBrace, Number, Semicolon, String};
        let error = self.expected(&format!("')' after {after}"), "`)`").label(open, "to close this");
        match self.found().kind {
            Semicolon | LeftBrace | Eof => error.fix("close it", self.gap(), ")"),
            Identifier | Number | String if matches!(after, "arguments" | "parameters") && !self.starts_a_line() => {
                error.fix(format!("{after} are separated by commas"), self.gap(), ",")
            }
            _ => error,
        }
    }

    /// `suspects` are a pair of braces inside this block that do not look like a pair.
    pub fn unclosed_brace(&self, open: Span, after: &str, suspects: Option<(Span, Span)>) -> Diagnostic {
        let error = self.expected(&format!("'}}' after {after}"), "`}`").label(open, "this is never closed");
        match suspects {
            Some((open, close)) => error
                .label(open, "this may be the one that lacks its `}`")
                .label(close, "because this closes it, but is indented differently"),
            None => error,
        }
    }

    /// The error that jlox words as "Expect `what`.", where `wanted` would have been right.
    fn expected(&self, what: &str, wanted: &str) -> Diagnostic {
        let error = Diagnostic::error(format!("Expect {what}."));
        let found = match self.found().kind {
            TokenKind::Eof => return error.label(self.gap(), format!("expected {wanted}, but the text ends here")),
            TokenKind::String => "a string".to_owned(),
            TokenKind::Number => "a number".to_owned(),
            _ => format!("`{}`", self.text(self.found().span)),
        };
        error.label(self.found().span, format!("expected {wanted}, found {found}"))
    }

    /// The name that starts the statement and the keyword that it is meant to be, as in `let x` and `whlie (x) {`.
    fn mistaken_keyword(&self) -> Option<(Span, &'static str)> {
        let statement = self.before.get(self.statement_start..)?;
        let first = statement.first().filter(|first| first.kind == TokenKind::Identifier)?;
        let has_block = self.found().kind == TokenKind::LeftBrace;
        if !has_block && (statement.len() > 1 || self.starts_a_line()) {
            return None;
        }
        let word = self.text(first.span);
        let foreign = FOREIGN_WORDS.iter().find(|(words, _)| words.contains(&word)).map(|&(_, keyword)| keyword);
        Some((first.span, foreign.or_else(|| spelling::closest(word, token::keywords()))?))
    }

    fn found(&self) -> Token {
        self.rest[0]
    }

    fn second(&self) -> Option<TokenKind> {
        self.rest.get(1).map(|token| token.kind)
    }

    /// The empty span just after the last token that was right.
    fn gap(&self) -> Span {
        self.before.last().unwrap_or(&self.found()).span.after()
    }

    fn starts_a_line(&self) -> bool {
        let between = Span { start: self.gap().end, end: self.found().span.start };
        self.found().kind == TokenKind::Eof || self.text(between).contains('\n')
    }

    fn text(&self, span: Span) -> &str {
        &self.file.text[self.file.range(span)]
    }
}

/// Whether `close` starts its line, and is indented less than the line of `open`.
pub fn are_misaligned(file: &SourceFile, open: Span, close: Span) -> bool {
    let before_close = &file.text[..file.range(close).start];
    let earlier_lines = before_close.trim_end_matches([' ', '\t']);
    earlier_lines.ends_with('\n') && {
        let open_line = file.line_text(file.line(open.start));
        before_close.len() - earlier_lines.len() < open_line.len() - open_line.trim_start().len()
    }
}
