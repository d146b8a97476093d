//! The front end for Lisp and Scheme: the reader, a hygienic expander, the prelude, and lowering to the IR.
//!
//! Invariant: the two dialects are one implementation. They differ in the prelude's table of bindings, in what is
//! false, in `def`, and in how numbers are read and values are printed.

mod ast;
mod balance;
mod closures;
mod compiler;
mod editing;
mod expand;
mod globals;
mod intrinsics;
mod lints;
mod lower;
mod order;
mod prelude;
mod reader;
mod show;
mod simplify;
mod syntax;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use dragoman_base::{Diagnostic, Language, Sources, Stage, View};
use dragoman_ir::{FrontEnd, Lowered, Module, Session};
pub use dragoman_runtime::lisp::Dialect;

use crate::compiler::Compiler;

/// Reads a file for `include` or `import`. The front end does no I/O of its own.
pub type FileReader = fn(&Path) -> io::Result<Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Lisp {
    pub dialect: Dialect,
    pub read_file: FileReader,
}

impl Language for Lisp {
    fn check(&self, sources: &mut Sources) -> Vec<Diagnostic> {
        Compiler::new(self).check(sources)
    }

    fn stages(&self) -> &'static [Stage] {
        &[
            Stage { name: "tokens", summary: "The lexer cuts the text into parentheses and atoms." },
            Stage { name: "ast", summary: "The reader makes lists of the tokens. So far, code is only data." },
            Stage {
                name: "expanded",
                summary: "The expander rewrites macros and derived forms into a few core forms.",
            },
            Stage { name: "symbols", summary: "Each variable gets the cheapest place that its uses allow." },
        ]
    }

    fn show(&self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>) {
        Compiler::new(self).show_program(stage, sources)
    }
}

impl FrontEnd for Lisp {
    fn lower(&self, sources: &mut Sources) -> (Option<Module>, Vec<Diagnostic>) {
        let (lowered, diagnostics) = self.start(sources);
        (lowered.map(Lowered::into_module), diagnostics)
    }

    fn start(&self, sources: &mut Sources) -> (Option<Lowered>, Vec<Diagnostic>) {
        Compiler::new(self).compile_program(sources)
    }

    fn session(&self) -> Box<dyn Session> {
        Box::new(Compiler::for_repl(self))
    }
}
