//! Compiles CPython's bytecode to C that runs on a stock interpreter.
//!
//! The target interpreter compiles the source and reports its [`bytecode`]. That is lowered to one IR for all versions,
//! analysed, and emitted as C over the runtime in `runtime/`. Every operation has one general form, a call of the
//! runtime; rows of operations that need no Python code also get a fast path, which falls back on the general form.
//!
//! Invariant: this crate does no I/O. It hands the scripts and the runtime's sources to its caller as text.

mod analysis;
pub mod bytecode;
mod emit;
mod ir;
mod lower;
pub mod support;
mod views;

pub use emit::Packaging;
pub use views::STAGES;

use analysis::Facts;
use bytecode::Module;
use ir::Function;

/// A module, lowered and analysed.
pub struct Compilation<'a> {
    module: &'a Module,
    /// One for each of the module's code objects, in their order.
    functions: Vec<Function<'a>>,
    facts: Facts<'a>,
}

impl<'a> Compilation<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut functions: Vec<Function> = module.codes.iter().map(|code| lower::lower(code, module.minor)).collect();
        functions.iter_mut().for_each(analysis::refine);
        let facts = Facts::gather(&functions);
        Self { module, functions, facts }
    }

    /// The C source of the extension module.
    pub fn to_c(&self, packaging: Packaging) -> String {
        emit::module(self, packaging)
    }
}
