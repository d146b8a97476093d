//! The evaluating side of the REPL. Each entry goes through the same pipeline as a file, with the globals open.

use std::cell::RefCell;
use std::io::{self, BufRead, IsTerminal, Read};
use std::ops::ControlFlow;
use std::rc::Rc;

use dragoman_base::{Editing, Sources, View};
use dragoman_ir::{FrontEnd, Module};
use dragoman_native::Processor;
use dragoman_runtime::{Budget, Console, Image, Instance, Stop};

use super::backend::{self, Backend};
use super::growing::Growing;
use super::{is_shared_stage, stops};
use crate::failure::{Failure, SOURCE_ERROR, SUCCESS};
use crate::repl::Session;
use crate::report::Reporter;

struct OpenProgram<L: 'static> {
    language: &'static L,
    growing: Rc<RefCell<Growing>>,
    instance: Instance,
    reporter: Reporter,
    /// What the last entry added, if it had no errors.
    last_piece: Option<Module>,
}

pub fn start<L: FrontEnd + Editing>(language: &'static L, reporter: Reporter) -> Result<Box<dyn Session>, Failure> {
    let budget = Budget::from_environment().map_err(Failure::usage)?;
    let (backend, console) = (Backend::new(Processor::Host, true)?, Console::standard_with_input(Box::new(LineByLine)));
    let (growing, instance) = Growing::start(language.session(), Sources::default(), backend, budget, console)?;
    Ok(Box::new(OpenProgram { language, growing, instance, reporter, last_piece: None }))
}

impl<L: FrontEnd> OpenProgram<L> {
    /// The code of an entry, unless it has errors.
    fn compile_entry(&mut self, name: &str, entry: &str) -> Result<Option<Image>, Failure> {
        self.last_piece = None;
        let growing = &mut *self.growing.borrow_mut();
        growing.sources.add(name, entry.into()).map_err(|error| Failure::new(SOURCE_ERROR, error))?;
        let diagnostics = growing.front_end.add(&mut growing.sources);
        if self.reporter.report(self.language, &growing.sources, &diagnostics) != SUCCESS {
            return Ok(None);
        }
        let piece = self.last_piece.insert(growing.next_piece()).clone();
        growing.compile(piece, &mut self.instance.symbols).map(Some)
    }

    fn run_entry(&mut self, name: &str, entry: &str) -> Result<ControlFlow<u8>, Failure> {
        let Some(image) = self.compile_entry(name, entry)? else { return Ok(ControlFlow::Continue(())) };
        let outcome = backend::run(&mut self.instance, image)?;
        if io::stdout().is_terminal() && !std::mem::replace(&mut self.instance.console.at_line_start, true) {
            crate::output::print("\n")?;
        }
        Ok(match outcome {
            Ok(_) => ControlFlow::Continue(()),
            Err(stop @ (Stop::Exit(_) | Stop::OutputFailed(_))) => ControlFlow::Break(stop.announce()),
            Err(stop) => {
                stops::report(&stop, self.reporter, &self.growing.borrow().sources);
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
        self.growing.borrow().front_end.names()
    }

    fn show(&mut self, stage: &str) -> Option<View> {
        let Growing { front_end, sources, .. } = &*self.growing.borrow();
        if is_shared_stage(stage) {
            return Backend::new(Processor::Host, true).ok()?.show(stage, self.last_piece.clone()?, sources).ok();
        }
        front_end.show(stage, sources)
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
