//! The LC-2, the LC-3 and a three-instruction accumulator machine.
//!
//! A [`machine::Machine`] is a table of instruction forms. The assembler reads it to make an [`Image`], and the
//! [`simulator`] reads it to run one.
//!
//! Invariant: this crate does no I/O and does not know the terminal. A program's keys and output go through
//! [`simulator::Console`].

mod assembler;
pub mod debugger;
mod formats;
pub mod grading;
mod image;
pub mod machine;
mod memory_map;
mod place;
pub mod simulator;
mod stages;
pub mod syntax;

pub use formats::Format;
pub use image::{Block, Image, Symbol, Symbols, Word, WordKind};
pub use place::Place;

/// A number with its noun: `1 word`, `2 words`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
