//! What the tools need to know of a language.

use crate::{Diagnostic, Sources, View};

/// A language's front end, as `check`, `show` and the other tools see it.
///
/// The sources are mutable because a front end may add the files that a program includes.
pub trait Language: Sync {
    /// All the errors and warnings that can be found without running the program.
    fn check(&self, sources: &mut Sources) -> Vec<Diagnostic>;

    /// The stages that [`Language::show`] has, in the order in which they happen.
    fn stages(&self) -> &'static [Stage];

    /// One of [`Language::stages`], as far as it exists for a broken program, with the problems found on the way.
    fn show(&self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>);

    /// Whether the plain form has warnings. It has none where it imitates a tool that has none.
    fn warns_in_plain_form(&self) -> bool {
        true
    }

    /// The line that ends the plain report of `check` and `build`.
    fn verdict(&self, _diagnostics: &[Diagnostic]) -> Option<String> {
        None
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stage {
    pub name: &'static str,
    /// One sentence that says what the stage does.
    pub summary: &'static str,
}
