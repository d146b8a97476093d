//! The evaluating side of the REPL. Each entry goes through the same pipeline as a file, with the globals open.

use std::io::{self, BufRead, IsTerminal, Read};
use std::ops::ControlFlow;

use dragoman_base::{Editing, Sources, View};
use dragoman_ir::{FrontEnd, Module};
use dragoman_native::Processor;
use dragoman_opt::Increments;
use dragoman_runtime::{Budget, Console, Instance, Stop};

use super::backend::{self, Backend};
use super::{is_shared_stage, stops};
use crate::failure::{Failure, SOURCE_ERROR, SUCCESS};
use crate::repl::Session;
use crate::report::Reporter;

/// The room for the globals and constants of all entries. It is only address space until it is used.
const STATIC_BYTES: usize = 128 << 20;

struct OpenProgram<L: 'static> {
    language: &'static L,
    front_end: Box<dyn dragoman_ir::Session>,
    sources: Sources,
    increments: Increments,
    backend: Backend,
    instance: Instance,
    reporter: Reporter,
    /// What the last entry added, if it had no errors.
    last_piece: Option<Module>,
}

pub fn start<L: FrontEnd + Editing>(language: &'static L, reporter: Reporter) -> Result<Box<dyn Session>, Failure> {
    let budget = Budget::from_environment().map_err(Failure::usage)?;
    Ok(Box::new(OpenProgram {
        language,
        front_end: language.session(),
        sources: Sources::default(),
        increments: Increments::default(),
        backend: Backend::new(Processor::Host, true)?,
        instance: backend::start(budget, STATIC_BYTES, Console::standard_with_input(Box::new(LineByLine)))?,
        reporter,
        last_piece: None,
    }))
}

impl<L: FrontEnd> OpenProgram<L> {
    fn run_entry(&mut self, name: &str, entry: &str) -> Result<ControlFlow<u8>, Failure> {
        self.last_piece = None;
        self.sources.add(name, entry.into()).map_err(|error| Failure::new(SOURCE_ERROR, error))?;
        let diagnostics = self.front_end.add(&mut self.sources);
        if self.reporter.report(self.language, &self.sources, &diagnostics) != SUCCESS {
            return Ok(ControlFlow::Continue(()));
        }
        let piece = self.last_piece.insert(self.increments.next(self.front_end.module())).clone();
        let image = self.backend.compile(piece, &self.sources, &mut self.instance.symbols)?.image;
        let outcome = backend::run(&mut self.instance, image)?;
        if io::stdout().is_terminal() && !std::mem::replace(&mut self.instance.console.at_line_start, true) {
            crate::output::print("\n")?;
        }
        Ok(match outcome {
            Ok(_) => ControlFlow::Continue(()),
            Err(stop @ (Stop::Exit(_) | Stop::OutputFailed(_))) => ControlFlow::Break(stop.announce()),
            Err(stop) => {
                stops::report(&stop, self.reporter, &self.sources);
                ControlFlow::Continue(())
            }
        })
    }
}

impl<L: FrontEnd + Editing> Session for OpenProgram<L> {
    fn editing(&self) -> &'static dyn Editing {
        self.language
    }

    fn evaluate(&mut self, name: &str, entry: &str) -> ControlFlow<u8> {
        self.run_entry(name, entry).unwrap_or_else(|failure| {
            failure.announce();
            ControlFlow::Continue(())
        })
    }

    fn names(&self) -> Vec<String> {
        self.front_end.names()
    }

    fn show(&mut self, stage: &str) -> Option<View> {
        if is_shared_stage(stage) {
            return Backend::new(Processor::Host, true).ok()?.show(stage, self.last_piece.clone()?, &self.sources).ok();
        }
        self.front_end.show(stage, &self.sources)
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        Box::new(dragoman_runtime::interrupt)
    }
}

/// Stdin for a program at the REPL, which must leave the later entries unread.
struct LineByLine;

impl Read for LineByLine {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = io::stdin().lock();
        let count = stdin.fill_buf()?.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default().read(buffer)?;
        stdin.consume(count);
        Ok(count)
    }
}
