//! What the commands do for each family of languages. This is where the core meets files, processes and terminals.

pub mod assembly;
pub mod compiled;
pub mod python;

use dragoman_base::{Language, Sources, Stage, View};

use crate::commands::{BuildArgs, CheckArgs, RunArgs, ShowArgs};
use crate::failure::{Failure, Outcome};
use crate::program::Program;
use crate::repl::Session;
use crate::report::Reporter;

pub trait Toolchain: Sync {
    fn run(&self, program: &Program, args: &RunArgs) -> Outcome;
    fn build(&self, program: &Program, args: &BuildArgs) -> Outcome;
    fn check(&self, program: &Program, args: &CheckArgs) -> Outcome;
    fn stages(&self) -> Vec<Stage>;
    /// Reports the program's problems, and gives as much of one of [`Toolchain::stages`] as exists.
    fn show(&self, stage: &str, program: &Program, args: &ShowArgs) -> Result<Shown, Failure>;

    /// Whether what [`Toolchain::build`] writes runs by itself.
    fn builds_executables(&self) -> bool {
        false
    }

    /// Starts the evaluating side of a REPL, if the language has one.
    fn session(&self, _reporter: Reporter) -> Option<Result<Box<dyn Session>, Failure>> {
        None
    }

    /// What `debug` and the grader need, if the language is an assembly language.
    fn assembly(&self) -> Option<&assembly::Assembly> {
        None
    }
}

pub struct Shown {
    pub view: View,
    pub sources: Sources,
    pub status: u8,
}

/// `check`, for a language that needs nothing but its sources.
pub fn check_sources(language: &dyn Language, program: &Program) -> Outcome {
    let mut sources = program.read()?;
    let diagnostics = language.check(&mut sources);
    let status = program.reporter.report(language, &sources, &diagnostics);
    program.reporter.conclude(language, &diagnostics);
    Ok(status)
}

/// `show`, for a stage that needs nothing but the sources.
pub fn show_sources(
    language: &dyn Language,
    stage: &str,
    program: &Program,
    args: &ShowArgs,
) -> Result<Shown, Failure> {
    let mut sources = program.read()?;
    let (mut view, diagnostics) = language.show(stage, &mut sources);
    let status = program.reporter.report(language, &sources, &diagnostics);
    if let Some(name) = &args.function {
        // Tables have no functions of their own, so the tree says where this one lies.
        let extents = language.show("ast", &mut sources).0.extents_of(name);
        view.narrow(name, &extents);
    }
    Ok(Shown { view, sources, status })
}
