//! The optimizer. `docs/optimizer.md` says how the passes work together.
//!
//! Invariant: the optimizer cannot tell which language a function came from.

mod call_graph;
mod constants;
mod effects;
mod escape;
mod flow;
mod globals;
mod increments;
mod inline;
mod layout;
mod loops;
mod lower;
mod outcome;
mod prune;
mod ranges;
mod select;
mod simplify;
mod sink;
mod tail_calls;
mod unbox;
mod unions;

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

macro_rules! passes {
    ($($constant:ident $name:literal, $when:ident, $run:path, $summary:literal;)*) => {
        $(const $constant: Pass = Pass { name: $name, summary: $summary, run: $run, when: When::$when };)*
    };
}

passes! {
    RULES "rules", Optimizing, inline::inline_rules,
        "Inlines the language's own rules, and turns tail calls of a function to itself into loops.";
    SPECIALIZE "specialize", WholeProgram, flow::specialize,
        "Finds the shapes of all values, and with them makes calls direct and properties into fields.";
    GLOBALS "globals", WholeProgram, globals::fold_constant_globals,
        "Replaces the globals that only ever hold one constant.";
    CONSTANTS "constants", WholeProgram, constants::propagate_constants,
        "Replaces the parameters, fields and array lengths that are one constant throughout the program.";
    PRUNE "prune", WholeProgram, prune::prune,
        "Removes the parameters, fields and globals that nothing reads.";
    SIMPLIFY "simplify", Optimizing, simplify::simplify_all,
        "Folds constants, and drops repeated work and the tests that are already decided.";
    INLINE "inline", Optimizing, inline::inline,
        "Copies small functions into their callers, and removes the allocations that then go nowhere.";
    UNBOX "unbox", Optimizing, unbox::unbox,
        "Keeps floats and truths raw in variables, calls and fields.";
    UNROLL "unroll", Optimizing, inline::unroll_recursion,
        "Inlines small recursive functions into themselves.";
    EARLY_EXITS "early-exits", Optimizing, inline::inline_early_exits,
        "Tests for a function's base case before calling it.";
    SINK "sink", Optimizing, sink::sink_boxes,
        "Boxes a float only on the paths that need the box.";
    UNIONS "unions", Optimizing, unions::split_unions,
        "Keeps a float raw in a variable that may also hold something else.";
    LOOPS "loops", Optimizing, loops::optimize_loops,
        "Takes out of each loop the loads and checks that are the same in every turn.";
    RANGES "ranges", Optimizing, ranges::decide_by_ranges,
        "Finds the bounds of integers, and with them decides checks of indices, divisors and overflow.";
    SELECT "select", Optimizing, select::make_selects,
        "Chooses between two cheap values without a branch.";
    LAYOUT "layout", WholeProgram, layout::align_fields,
        "Puts a field at the same place in all the shapes that share it.";
    LOWER "lower", Always, lower::lower,
        "Turns the calls and properties that stay dynamic into table lookups.";
}

/// The analysis runs twice. Inlining gives it each use of a small function by itself, and shows it objects that are
/// made with their fields already set, so only the second run can prove that a field holds nothing but floats.
#[rustfmt::skip]
pub const PIPELINE: &[Pass] = &[
    RULES,
    SPECIALIZE, GLOBALS, PRUNE, SIMPLIFY, PRUNE, INLINE,
    SPECIALIZE, GLOBALS, CONSTANTS, PRUNE, UNBOX, SIMPLIFY, INLINE,
    CONSTANTS, UNROLL, EARLY_EXITS, LOOPS, RANGES,
    PRUNE, LAYOUT, LOWER, UNIONS, UNBOX, SIMPLIFY, SINK, SELECT,
];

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
