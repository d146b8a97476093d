//! Commands from a file or a pipe. Replies and the program's output go to stdout, and problems to stderr.

use std::io::{self, Write};

use dragoman_assembly::debugger::{Debugger, Reply};
use dragoman_base::Sources;

use super::STEPS_AT_A_TIME;
use crate::failure::{BAD_USAGE, Failure, Outcome, SUCCESS};
use crate::output;
use crate::report::Reporter;

pub(super) struct Transcript<'a> {
    debugger: Debugger<'a>,
    sources: &'a Sources,
    reporter: Reporter,
}

impl<'a> Transcript<'a> {
    pub fn new(debugger: Debugger<'a>, sources: &'a Sources, reporter: Reporter) -> Self {
        Self { debugger, sources, reporter }
    }

    /// Carries out every line that it can. A bad one is reported, and sets the exit status.
    pub fn play(mut self, name: &str, lines: impl Iterator<Item = String>) -> Outcome {
        let mut status = SUCCESS;
        output::print(&self.debugger.position())?;
        for (line, number) in lines.zip(1..) {
            match self.debugger.command(&line) {
                Ok(Reply::Text(text) | Reply::Memory(text, _)) => output::print(&text)?,
                Ok(Reply::Moving) => self.follow()?,
                Ok(Reply::Quit) => break,
                Err(message) => {
                    let _ = writeln!(io::stderr(), "{name}:{number}: error: {message}");
                    status = BAD_USAGE;
                }
            }
        }
        Ok(status)
    }

    fn follow(&mut self) -> Result<(), Failure> {
        let start = self.debugger.output().len();
        let pause = loop {
            let pause = self.debugger.advance(STEPS_AT_A_TIME);
            self.reporter.print(self.sources, &self.debugger.take_warnings());
            if let Some(pause) = pause {
                break pause;
            }
        };
        let printed = String::from_utf8_lossy(self.debugger.output().get(start..).unwrap_or_default());
        let line_end = if printed.is_empty() || printed.ends_with('\n') { "" } else { "\n" };
        output::print(&format!("{printed}{line_end}"))?;
        let (text, diagnostic) = self.debugger.explain(pause);
        self.reporter.print(self.sources, &diagnostic);
        output::print(&text)
    }
}
