//! Stage 1: text to tokens.

use dragoman_base::{Diagnostic, SourceFile, Span, spelling};

use crate::report::{Report, error_at};
use crate::token::{Kind, SYMBOLS, Token};

const RAW_QUOTE: &str = "\"\"\"";

#[derive(Debug, Default)]
pub struct Tokens {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    /// The values of the string literals.
    pub strings: Vec<String>,
    pub comments: Vec<Span>,
    /// The characters that start no token.
    pub strays: Vec<Span>,
    /// Whether the text ends inside a comment or a raw string, which more lines could close.
    pub is_cut_short: bool,
}

pub fn scan(file: &SourceFile, report: &mut Report) -> Tokens {
    let mut scanner = Scanner { file, report, start: 0, offset: file.code_start(), scanned: Tokens::default() };
    loop {
        scanner.take_while(char::is_whitespace);
        scanner.start = scanner.offset;
        let Some(kind) = scanner.token() else { continue };
        scanner.scanned.tokens.push(Token { kind, span: scanner.span_from(scanner.start) });
        if kind == Kind::End {
            return scanner.scanned;
        }
    }
}

struct Scanner<'a, 'r> {
    file: &'a SourceFile,
    report: &'a mut Report<'r>,
    /// Where the current token starts.
    start: usize,
    offset: usize,
    scanned: Tokens,
}

impl<'a> Scanner<'a, '_> {
    /// The next token, or none after a comment or a stray character.
    fn token(&mut self) -> Option<Kind> {
        let Some(first) = self.rest().chars().next() else { return Some(Kind::End) };
        if first.is_alphabetic() || first == '_' {
            return Some(Kind::of_word(self.take_while(|next| next.is_alphanumeric() || next == '_')));
        }
        if first.is_ascii_digit() {
            return Some(self.integer());
        }
        if first == '"' {
            let text = if self.take(RAW_QUOTE) { self.raw_string() } else { self.string() };
            self.scanned.strings.push(text);
            return Some(Kind::String(self.scanned.strings.len() as u32 - 1));
        }
        if self.comment() {
            self.scanned.comments.push(self.span_from(self.start));
            return None;
        }
        if let Some(&(_, kind)) = SYMBOLS.iter().find(|(text, _)| self.take(text)) {
            return Some(kind);
        }
        self.offset += first.len_utf8();
        self.stray(first, self.start);
        self.scanned.strays.push(self.span_from(self.start));
        None
    }

    fn comment(&mut self) -> bool {
        if self.take("//") {
            self.take_while(|next| next != '\n');
            true
        } else if self.take("/*") {
            self.take_through("*/", "Unterminated comment");
            true
        } else {
            false
        }
    }

    fn integer(&mut self) -> Kind {
        let value = self.take_while(|next| next.is_ascii_digit()).parse().unwrap_or_else(|_| {
            let error = Diagnostic::error("Invalid integer literal")
                .label(self.span_from(self.start), format!("more than {}, the largest Int", i32::MAX));
            self.report.add(error.note("the smallest Int is written `-2147483647 - 1`"));
            0
        });
        Kind::Integer(value)
    }

    fn raw_string(&mut self) -> String {
        let start = self.offset;
        let text = self.take_through(RAW_QUOTE, "Unterminated string literal");
        for (index, character) in text.char_indices().filter(|&(_, character)| self.file.is_undecodable(character)) {
            self.stray(character, start + index);
        }
        text.to_owned()
    }

    /// Scanning goes on past a line end, as the reference requires, but the string then counts as one mistake.
    fn string(&mut self) -> String {
        self.offset += 1;
        let quote = self.span_from(self.start);
        let mut text = String::new();
        let mut is_broken = false;
        let last = loop {
            let start = self.offset;
            match self.next() {
                None => break Diagnostic::error("Unterminated string literal").label(quote, "this is never closed"),
                Some('"') => return text,
                Some('\\') => text.extend(self.escape(start)),
                Some('\n') if is_broken => self.report.add_follow_on(self.line_break(start, quote)),
                Some('\n') => {
                    self.report.add(self.line_break(start, quote));
                    is_broken = true;
                }
                Some(character) if self.file.is_undecodable(character) => self.stray(character, start),
                Some(character) => text.push(character),
            }
        };
        if is_broken {
            self.report.add_follow_on(last)
        } else {
            self.report.add(last)
        }
        text
    }

    fn line_break(&self, offset: usize, quote: Span) -> Diagnostic {
        error_at(self.file.span_of(offset..offset), "String literals cannot contain line breaks")
            .label(quote, "the string starts here")
            .help("close the string, write `\\n`, or put text of several lines between `\"\"\"`")
    }

    fn escape(&mut self, backslash: usize) -> Option<char> {
        // A backslash does not continue a line: the caller reports the line end.
        if self.rest().trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| next == '\n') {
            return None;
        }
        Some(match self.next()? {
            '0' => '\0',
            'b' => '\u{8}',
            't' => '\t',
            'n' => '\n',
            'r' => '\r',
            'f' => '\u{c}',
            character @ ('"' | '\\') => character,
            _ => {
                let error = error_at(self.span_from(backslash), "Invalid escaped char in the string literal");
                self.report.add(error.help(r#"the escapes are \0 \b \t \n \r \f \" and \\"#));
                return None;
            }
        })
    }

    fn stray(&mut self, character: char, offset: usize) {
        let shown: String =
            if character.is_control() { character.escape_default().collect() } else { character.into() };
        let cause = spelling::explain_stray(character, self.file).map(|cause| format!("; {cause}")).unwrap_or_default();
        let span = self.file.span_of(offset..offset + character.len_utf8());
        let mut error = error_at(span, format!("Unexpected character '{shown}'{cause}"));
        error.help = replacement_for(character).map(String::from);
        self.report.add(error);
    }

    /// Takes the text before `closer`, and `closer` too.
    fn take_through(&mut self, closer: &str, unterminated: &str) -> &'a str {
        let rest = self.rest();
        let length = rest.find(closer).unwrap_or_else(|| {
            let error = Diagnostic::error(unterminated);
            self.report.add(error.label(self.span_from(self.start), format!("no `{closer}` closes this")));
            self.scanned.is_cut_short = true;
            rest.len()
        });
        self.offset += length;
        self.take(closer);
        &rest[..length]
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|next| !accepts(next)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.offset += text.len();
        }
        found
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|next| self.offset += next.len_utf8())
    }

    fn rest(&self) -> &'a str {
        &self.file.text[self.offset..]
    }

    fn span_from(&self, start: usize) -> Span {
        self.file.span_of(start..self.offset)
    }
}

/// What Cool has in place of a character that Scala programmers reach for.
fn replacement_for(character: char) -> Option<&'static str> {
    match character {
        '%' => Some("there is no remainder operator; write `a - a / b * b`"),
        '&' => Some("there is no `&&`; write `if (a) b else false`"),
        '|' => Some("there is no `||`; write `if (a) true else b`"),
        '\'' => Some("there are no characters; write a string, between `\"`"),
        _ => None,
    }
}
