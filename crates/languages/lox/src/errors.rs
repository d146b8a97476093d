//! Collects compile errors, and gives each the line that jlox prints for it.

use dragoman_base::{Diagnostic, SourceFile, Span};

/// A binary file has an error in nearly every byte, and all of them would not fit in memory.
const MOST_ERRORS: usize = 5_000;

pub struct Errors<'a> {
    file: &'a SourceFile,
    found: Vec<Diagnostic>,
    first_is_at_end: bool,
}

impl<'a> Errors<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        Self { file, found: Vec::new(), first_is_at_end: false }
    }

    /// An error of the parser or the resolver, which jlox blames on `token`.
    pub fn at(&mut self, token: Span, error: impl FnOnce() -> Diagnostic) {
        self.first_is_at_end |= self.found.is_empty() && token == self.file.span().after();
        let place = match &self.file.text[self.file.range(token)] {
            "" => " at end".to_owned(),
            lexeme => format!(" at '{lexeme}'"),
        };
        self.add(token, &place, error);
    }

    /// An error of the scanner, which has no token to blame.
    pub fn on_line_of(&mut self, text: Span, error: impl FnOnce() -> Diagnostic) {
        self.add(text, "", error);
    }

    /// Whether nothing was wrong until the tokens ran out, so that more text could make it right.
    pub fn first_is_at_end(&self) -> bool {
        self.first_is_at_end
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.found
    }

    fn add(&mut self, span: Span, place: &str, error: impl FnOnce() -> Diagnostic) {
        let (place, error) = match self.found.len() {
            ..MOST_ERRORS => (place, error()),
            MOST_ERRORS => ("", Diagnostic::error("Too many errors.").label(span, "none is reported from here on")),
            _ => return,
        };
        let line = format!("[line {}] Error{place}: {}", self.file.line(span.end), error.message);
        self.found.push(error.plain(line));
    }
}
