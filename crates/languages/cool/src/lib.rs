//! The Cool 2020 front end: text to tokens, tokens to a tree, the class table, types, and IR.
//!
//! Invariant: a broken program still gives a tree, and its errors are those of `clc`, in `clc`'s order.

mod ast;
mod builtins;
mod check;
mod classes;
mod editing;
mod lower;
mod parser;
mod program;
mod report;
mod scanner;
mod session;
mod show;
mod signatures;
mod token;

use dragoman_base::{Diagnostic, Language, Sources, Stage, View};
use dragoman_ir::{FrontEnd, Module, Session};

use crate::program::{Extent, Program};

pub struct Cool;

impl Language for Cool {
    fn check(&self, sources: &mut Sources) -> Vec<Diagnostic> {
        Program::analyze(sources, Extent::Whole).1
    }

    fn stages(&self) -> &'static [Stage] {
        show::STAGES
    }

    fn show(&self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>) {
        show::stage(stage, sources)
    }

    fn warns_in_plain_form(&self) -> bool {
        false
    }

    fn verdict(&self, diagnostics: &[Diagnostic]) -> Option<String> {
        Some(report::verdict(diagnostics))
    }
}

impl FrontEnd for Cool {
    fn lower(&self, sources: &mut Sources) -> (Option<Module>, Vec<Diagnostic>) {
        let (program, errors) = Program::analyze(sources, Extent::Whole);
        let main = program.main().filter(|_| errors.is_empty());
        (main.map(|main| lower::whole_program(&program, main)), errors)
    }

    fn session(&self) -> Box<dyn Session> {
        Box::new(session::Prompt::new())
    }
}
