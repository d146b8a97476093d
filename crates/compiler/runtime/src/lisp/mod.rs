//! What only Lisp and Scheme need: the numeric tower, the reader and printer, and ports.
//!
//! A primitive cannot raise an exception, since that runs the program's handler. One that fails records a problem and
//! gives unset, and its caller in the prelude raises the error.

pub(crate) mod arithmetic;
pub(crate) mod data;
pub(crate) mod input;
pub mod number;
pub(crate) mod output;
pub(crate) mod port;
mod print;
pub mod read;
pub(crate) mod strings;
pub(crate) mod system;
mod unicode;

use std::fmt::Display;

pub use arithmetic::NumberStore;
pub use system::{CompileHook, Request, features};

use crate::stop::GENERIC;
use crate::{Machine, Manner, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The article's, in which values print as in Python.
    Lisp,
    Scheme,
}

pub(crate) static ARTICLE: Manner = Manner { name: "lisp", ..GENERIC };
pub(crate) static SCHEME: Manner = Manner { name: "scheme", ..GENERIC };

impl Dialect {
    pub fn manner(self) -> &'static Manner {
        if self == Dialect::Lisp { &ARTICLE } else { &SCHEME }
    }

    fn of(machine: &Machine) -> Dialect {
        if std::ptr::eq(machine.loaded.manner, &ARTICLE) { Dialect::Lisp } else { Dialect::Scheme }
    }
}

/// Why the last primitive that failed did so.
#[derive(Default)]
struct LastProblem(String);

fn fail(machine: &mut Machine, problem: impl Display) -> Value {
    machine.state::<LastProblem>().0 = problem.to_string();
    Value::UNSET
}

/// Lends out an empty string that is kept between calls, which saves an allocation each time.
fn with_scratch(machine: &mut Machine, work: impl FnOnce(&mut Machine, &mut String) -> Value) -> Value {
    #[derive(Default)]
    struct Scratch(String);

    let mut text = std::mem::take(&mut machine.state::<Scratch>().0);
    text.clear();
    let result = work(machine, &mut text);
    machine.state::<Scratch>().0 = text;
    result
}

fn list(machine: &mut Machine, items: &[Value], tail: Value) -> Value {
    items.iter().rfold(tail, |rest, &item| machine.pair(item, rest))
}

/// The cars of a chain of pairs.
fn items(mut list: Value) -> impl Iterator<Item = Value> + Clone {
    std::iter::from_fn(move || {
        let (item, rest) = list.as_pair()?;
        list = rest;
        Some(item)
    })
}
