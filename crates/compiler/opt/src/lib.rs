//! The optimizer. `docs/optimizer.md` says how the passes work together.
//!
//! Invariant: the optimizer cannot tell which language a function came from.

mod increments;
mod lower;
mod outcome;

use dragoman_ir::Module;

pub use increments::Increments;

pub struct Pass {
    pub name: &'static str,
    /// One sentence that says what it does.
    pub summary: &'static str,
    pub run: fn(&mut Module),
    when: When,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    Optimizing,
    /// When optimizing a module to which no code can be added.
    WholeProgram,
}

const LOWER: Pass = Pass {
    name: "lower",
    summary: "Turns the calls and properties that stay dynamic into table lookups.",
    run: lower::lower,
    when: When::Always,
};

pub const PIPELINE: &[Pass] = &[LOWER];

/// Makes a module ready for an engine.
///
/// # Panics
/// In a debug build, if the module is ill-formed or a pass makes it so.
pub fn optimize(module: &mut Module, optimizes: bool) {
    check(module, "the front end");
    for pass in PIPELINE {
        if pass.when == When::Always || (optimizes && (pass.when == When::Optimizing || !module.is_open)) {
            (pass.run)(module);
            check(module, pass.name);
        }
    }
}

fn check(module: &Module, culprit: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = dragoman_ir::verify(module)
    {
        panic!("the IR is ill-formed after {culprit}: {fault}");
    }
}
