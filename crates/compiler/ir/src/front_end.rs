//! What the compiler needs of a language.

use dragoman_base::{Diagnostic, Language, Sources, View};
use dragoman_runtime::lisp::Request;

use crate::Module;

pub trait FrontEnd: Language {
    /// The whole program, unless one of the diagnostics is an error.
    fn lower(&self, sources: &mut Sources) -> (Option<Module>, Vec<Diagnostic>);

    /// The same, for a language whose programs may call the compiler while they run.
    fn start(&self, sources: &mut Sources) -> (Option<Lowered>, Vec<Diagnostic>) {
        let (module, diagnostics) = self.lower(sources);
        (module.map(|module| Lowered::Closed(Box::new(module))), diagnostics)
    }

    fn session(&self) -> Box<dyn Session>;
}

pub enum Lowered {
    Closed(Box<Module>),
    /// The program may add to itself, with [`Session::evaluate`].
    Open(Box<dyn Session>),
}

impl Lowered {
    pub fn into_module(self) -> Module {
        match self {
            Lowered::Closed(module) => *module,
            Lowered::Open(session) => session.module().clone(),
        }
    }
}

/// A program that grows by one entry at a time, as at the REPL.
pub trait Session {
    /// Adds the last file of `sources` to the module, and makes the module's entry a function that runs it and
    /// prints its value. After an error nothing is run, and the module must still be well formed.
    fn add(&mut self, sources: &mut Sources) -> Vec<Diagnostic>;

    /// Like [`Session::add`], for code that the running program asks for. The entry function gives its value.
    /// If the request is for a file, that is the last one of `sources`.
    fn evaluate(&mut self, _request: &Request, _sources: &mut Sources) -> Vec<Diagnostic> {
        vec![Diagnostic::error("this language cannot compile code while a program runs")]
    }

    /// An open module, to which entries only add. An earlier shape may gain methods and clauses, but no fields.
    fn module(&self) -> &Module;

    /// One of the language's own stages for the last entry.
    fn show(&self, stage: &str, sources: &Sources) -> Option<View>;

    /// The names that are defined so far, for completion.
    fn names(&self) -> Vec<String>;
}
