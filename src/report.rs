//! Printing diagnostics on stderr, in the form that the user chose.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use dragoman_base::{Diagnostic, Language, Sources, has_errors, render_json, render_plain, render_rich};

use crate::failure::{SOURCE_ERROR, SUCCESS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// Source excerpts, labels and hints
    Rich,
    /// The lines of the language's reference tool
    Plain,
    /// One JSON object per line
    Json,
}

/// Nobody reads more excerpts than this, and a binary file would give thousands.
const MOST_RICH: usize = 50;

#[derive(Debug, Clone, Copy)]
pub struct Reporter {
    pub form: Form,
}

impl Reporter {
    pub fn new(form: Option<Form>) -> Self {
        Self { form: form.unwrap_or(if io::stderr().is_terminal() { Form::Rich } else { Form::Plain }) }
    }

    /// Prints what a front end found, and gives the exit status that it calls for.
    pub fn report(self, language: &dyn Language, sources: &Sources, diagnostics: &[Diagnostic]) -> u8 {
        let warns = self.form != Form::Plain || language.warns_in_plain_form();
        self.print(sources, diagnostics.iter().filter(|diagnostic| warns || diagnostic.is_error()));
        if has_errors(diagnostics) { SOURCE_ERROR } else { SUCCESS }
    }

    /// Ends the report of `check` or `build` as the language's reference tool would.
    pub fn conclude(self, language: &dyn Language, diagnostics: &[Diagnostic]) {
        if let Some(verdict) = language.verdict(diagnostics).filter(|_| self.form == Form::Plain) {
            let _ = writeln!(io::stderr(), "{verdict}");
        }
    }

    pub fn print<'a>(self, sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        let mut diagnostics: Vec<&Diagnostic> = diagnostics.into_iter().collect();
        let mut unshown = 0;
        if self.form == Form::Rich && diagnostics.len() > MOST_RICH {
            diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
            unshown = diagnostics.drain(MOST_RICH..).len();
        }
        let coloured = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let mut stderr = BufWriter::new(io::stderr().lock());
        // There is nowhere left to report a failure to write to stderr.
        for diagnostic in diagnostics {
            let _ = match self.form {
                Form::Rich => writeln!(stderr, "{}\n", render_rich(diagnostic, sources, coloured)),
                Form::Plain => writeln!(stderr, "{}", render_plain(diagnostic, sources)),
                Form::Json => writeln!(stderr, "{}", render_json(diagnostic, sources)),
            };
        }
        if unshown > 0 {
            let _ = writeln!(stderr, "{unshown} more are not shown; `--diagnostics plain` lists every error");
        }
    }
}
