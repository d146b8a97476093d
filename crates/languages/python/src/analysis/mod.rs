//! What the emitter needs to know: facts that it can rely on, and guesses that its guards will check.

mod guesses;
mod inlining;
mod locals;
mod module;
mod runs;

pub use guesses::{Guess, Guesses, iterates_over_range};
pub use module::Facts;
pub use runs::{Intrinsic, Planner, Segment};

use crate::ir::Function;

/// The passes that rewrite one function.
pub fn refine(function: &mut Function) {
    locals::remove_needless_checks(function);
    locals::box_where_identity_shows(function);
    locals::mark_lendable_loads(function);
    locals::mark_assigned_sums(function);
}
