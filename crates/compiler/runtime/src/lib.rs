//! What a compiled program needs while it runs. The same code serves `dragoman run` and standalone executables.
//!
//! Invariant: this crate does not know the compiler. It is handed an [`Image`], and offers [`Primitive`]s.

mod arch;
mod budget;
mod collector;
mod console;
mod continuation;
mod cool;
#[cfg(feature = "entry")]
mod entry;
mod heap;
pub mod image;
pub mod lisp;
mod loader;
mod lox;
mod machine;
mod objects;
mod primitive;
pub mod shape;
mod stack;
mod stop;
mod symbols;
pub mod text;
pub mod value;

pub use budget::{Budget, parse_size};
pub use console::Console;
pub use image::Image;
pub use machine::{Instance, Machine, interrupt, layout};
pub use primitive::{Abi, Effect, Never, Primitive, Type};
pub use shape::Shape;
pub use stop::{Call, Fault, Manner, Stop, Trace};
pub use symbols::Symbols;
pub use value::Value;

/// Every module's primitives.
static PRIMITIVES: &[&[Primitive]] = &[
    collector::PRIMITIVES,
    console::PRIMITIVES,
    continuation::PRIMITIVES,
    cool::PRIMITIVES,
    lisp::arithmetic::PRIMITIVES,
    lisp::data::PRIMITIVES,
    lisp::input::PRIMITIVES,
    lisp::output::PRIMITIVES,
    lisp::port::PRIMITIVES,
    lisp::strings::PRIMITIVES,
    lisp::system::PRIMITIVES,
    lox::PRIMITIVES,
    objects::PRIMITIVES,
    stop::PRIMITIVES,
    text::PRIMITIVES,
];

/// Every language's way of reporting a fault.
static MANNERS: &[&Manner] = &[&stop::GENERIC, &cool::MANNER, &lisp::ARTICLE, &lisp::SCHEME, &lox::MANNER];
