//! What the compiler needs of a language.

use dragoman_base::{Diagnostic, Language, Sources, View};

use crate::Module;

pub trait FrontEnd: Language {
    /// The whole program, unless one of the diagnostics is an error.
    fn lower(&self, sources: &mut Sources) -> (Option<Module>, Vec<Diagnostic>);

    fn session(&self) -> Box<dyn Session>;
}

/// A program that grows by one entry at a time, as at the REPL.
pub trait Session {
    /// Adds the last file of `sources` to the module, and makes the module's entry a function that runs it and
    /// prints its value. After an error nothing is run, and the module must still be well formed.
    fn add(&mut self, sources: &mut Sources) -> Vec<Diagnostic>;

    /// An open module, to which entries only add. An earlier shape may gain methods and clauses, but no fields.
    fn module(&self) -> &Module;

    /// One of the language's own stages for the last entry.
    fn show(&self, stage: &str, sources: &Sources) -> Option<View>;

    /// The names that are defined so far, for completion.
    fn names(&self) -> Vec<String>;
}
