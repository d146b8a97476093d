//! An open module with its compiler, shared by the host and by the running program, which adds to it with `eval`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use dragoman_base::{Diagnostic, Sources, render_plain};
use dragoman_ir::{Module, Session};
use dragoman_opt::Increments;
use dragoman_runtime::lisp::{CompileHook, Request};
use dragoman_runtime::{Budget, Console, Image, Instance, Machine, Symbols};

use super::backend::{self, Backend};
use crate::failure::Failure;
use crate::program::add_source;

/// The room for the globals and constants of all the pieces. It is only address space until it is used.
const STATIC_BYTES: usize = 128 << 20;

pub struct Growing {
    pub front_end: Box<dyn Session>,
    pub sources: Sources,
    increments: Increments,
    backend: Backend,
}

impl Growing {
    /// The program, and a machine in which it can call the compiler. It must not be borrowed while that runs.
    pub fn start(
        front_end: Box<dyn Session>,
        sources: Sources,
        backend: Backend,
        budget: Budget,
        console: Console,
    ) -> Result<(Rc<RefCell<Growing>>, Instance), Failure> {
        let growing = Rc::new(RefCell::new(Growing { front_end, sources, increments: Increments::default(), backend }));
        let mut instance = backend::start(budget, STATIC_BYTES, console)?;
        let shared = growing.clone();
        instance.state::<CompileHook>().0 =
            Some(Box::new(move |machine, request| shared.borrow_mut().serve(machine, &request)));
        Ok((growing, instance))
    }

    /// What has been added since the last piece.
    pub fn next_piece(&mut self) -> Module {
        self.increments.next(self.front_end.module())
    }

    pub fn compile(&mut self, piece: Module, symbols: &mut Symbols) -> Result<Image, Failure> {
        Ok(self.backend.compile(piece, &self.sources, symbols)?.image)
    }

    fn serve(&mut self, machine: &mut Machine, request: &Request) -> Result<usize, String> {
        if request.is_path {
            add_source(&mut self.sources, &PathBuf::from(&request.source)).map_err(|failure| failure.to_string())?;
        }
        if let Some(error) = self.front_end.evaluate(request, &mut self.sources).into_iter().find(Diagnostic::is_error)
        {
            let has_place = self.sources.file(error.span()).is_some();
            return Err(if has_place { render_plain(&error, &self.sources) } else { error.message });
        }
        let piece = self.next_piece();
        let image = self.compile(piece, &mut machine.symbols).map_err(|failure| failure.to_string())?;
        machine.load(image).map_err(|error| error.to_string())
    }
}
