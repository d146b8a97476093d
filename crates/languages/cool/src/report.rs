//! Collects errors, and gives each the line that `clc`, the language's reference compiler, prints for it.

use dragoman_base::{Diagnostic, Sources, Span, spelling};

/// A binary file has an error at nearly every byte, and nobody reads this many.
const MOST_ERRORS: usize = 1000;

pub struct Report<'a> {
    sources: &'a Sources,
    diagnostics: Vec<Diagnostic>,
    count: usize,
    is_closed: bool,
}

impl<'a> Report<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, diagnostics: Vec::new(), count: 0, is_closed: false }
    }

    pub fn add(&mut self, error: Diagnostic) {
        if let Some(line) = self.admit(&error) {
            self.diagnostics.push(error.plain(line));
        }
    }

    /// Adds an error that has the same cause as the one before it. Only the plain form shows it.
    pub fn add_follow_on(&mut self, error: Diagnostic) {
        if let Some(line) = self.admit(&error)
            && let Some(lines) = self.diagnostics.last_mut().and_then(|cause| cause.plain.as_mut())
        {
            lines.extend(["\n", &line]);
        }
    }

    /// Adds an error about the unknown name at its span, and offers the candidate that is most like it.
    pub fn add_unknown<'n>(&mut self, error: Diagnostic, candidates: impl IntoIterator<Item = &'n str>) {
        let span = error.span();
        let similar = if self.is_closed { None } else { spelling::closest(self.sources.text(span), candidates) };
        self.add(match similar {
            Some(name) => error.did_you_mean(span, name),
            None => error,
        });
    }

    /// After a stage with errors the later stages still run, for `show` and editors, but what they find is dropped.
    pub fn end_stage(&mut self) {
        self.is_closed |= self.count > 0;
    }

    pub fn place(&self, span: Span) -> String {
        if self.is_closed { String::new() } else { place(self.sources, span) }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    fn admit(&mut self, error: &Diagnostic) -> Option<String> {
        if self.is_closed {
            return None;
        }
        let place = self.place(error.span());
        self.count += 1;
        if self.count > MOST_ERRORS {
            let message = format!("Stopping after {MOST_ERRORS} errors");
            self.diagnostics.push(error_at(error.span(), &message).plain(format!("{place}: Error: {message}")));
            self.is_closed = true;
            return None;
        }
        Some(format!("{place}: Error: {}", error.message))
    }
}

pub fn error_at(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).label(span, "")
}

/// `FILE(LINE,COLUMN)`.
pub fn place(sources: &Sources, span: Span) -> String {
    sources.file(span).map_or_else(String::new, |file| {
        let position = file.position(span.start);
        format!("{}({},{})", file.name, position.line, position.column)
    })
}

/// The line that ends a build.
pub fn verdict(diagnostics: &[Diagnostic]) -> String {
    let lines = |error: &Diagnostic| error.plain.as_deref().map_or(1, |plain| plain.lines().count());
    let errors: usize = diagnostics.iter().map(lines).sum();
    format!("Build {}: Errors: {errors}. Warnings: 0", if errors == 0 { "succeeded" } else { "failed" })
}
