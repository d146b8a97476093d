//! Runs programs against their expectations, each in a process of its own, and reports what differs.
//!
//! Invariant: all that this crate knows of any language is in `formats`, and it is only how expectations are written.

mod difference;
mod formats;
mod gradebook;
mod parallel;
pub mod process;
mod report;
mod runner;
mod search;

pub use formats::{Book, Interpreter};
pub use gradebook::{Gradebook, Question, Submission};
pub use parallel::in_parallel;
pub use report::{Problem, Report, Verdict, junit, summary};
pub use runner::{Implementation, Runner, Step};
pub use search::find_programs;
