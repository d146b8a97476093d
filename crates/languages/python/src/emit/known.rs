//! The values inside a fast path. They live in C variables, and none of them holds a reference.

use std::rc::Rc;

use super::numbers::Formula;
use super::put;
use super::run::FastPath;
use crate::analysis::Guess;
use crate::bytecode::ConstantKind;

#[derive(Clone)]
pub enum Known {
    Null,
    /// A Ref.
    Word(Word),
    /// A `PyObject *` that something on the heap keeps alive, until the first store.
    Object(String, Guess),
    Constant(String, ConstantKind),
    Int(String),
    Float(String),
    Bool(String),
    /// Arithmetic that waits to learn whether an int, a float or a comparison is wanted of it.
    Formula(Rc<Formula>),
}

#[derive(Clone)]
pub struct Word {
    pub name: String,
    pub source: Source,
    pub guess: Guess,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A local that outlasts the value.
    Lender,
    /// A stack slot from before the run, whose reference the run must drop or pass on.
    Slot(u32),
    /// Arithmetic, so that it is a number without an object or a copy.
    Arithmetic,
    Other,
}

impl Known {
    pub fn word(name: String, source: Source) -> Self {
        Known::Word(Word { name, source, guess: Guess::Unknown })
    }

    pub fn guessed(self, guess: Guess) -> Self {
        match self {
            Known::Word(word) => Known::Word(Word { guess, ..word }),
            Known::Object(name, _) => Known::Object(name, guess),
            other => other,
        }
    }

    /// The same value, with no claim on where it came from.
    pub fn copied(&self) -> Self {
        match self {
            Known::Word(word) => Known::Word(Word { source: Source::Other, ..word.clone() }),
            other => other.clone(),
        }
    }

    /// Whether it is a number that has been computed, and so has no object.
    pub fn is_computed(&self) -> bool {
        matches!(
            self,
            Known::Int(_) | Known::Float(_) | Known::Formula(_) | Known::Word(Word { source: Source::Arithmetic, .. })
        )
    }
}

impl FastPath<'_, '_> {
    /// Declares a variable of a C type, with a value.
    pub fn bind(&mut self, c_type: &str, value: impl std::fmt::Display) -> String {
        let name = self.c.fresh("v");
        put!(self.c, "{c_type}{name} = {value};");
        name
    }

    pub fn declare(&mut self, c_type: &str) -> String {
        let name = self.c.fresh("v");
        put!(self.c, "{c_type}{name};");
        name
    }

    /// An object that a lookup gives, where NULL means that only the general form can tell.
    pub fn found(&mut self, lookup: impl std::fmt::Display) -> Known {
        let name = self.bind("PyObject *", lookup);
        self.guard(&name);
        Known::Object(name, Guess::Unknown)
    }

    /// An answer of 1 or 0, where -1 means that only the general form can tell.
    pub fn answer(&mut self, question: impl std::fmt::Display) -> String {
        let name = self.bind("int ", question);
        self.guard(format!("{name} >= 0"));
        name
    }

    /// The value as a Ref that holds no reference, whatever its low bit says.
    pub fn as_word(&mut self, value: &Known) -> String {
        match value {
            Known::Null => "DG_NULL".into(),
            Known::Word(Word { name, .. }) | Known::Constant(name, _) => name.clone(),
            Known::Object(name, _) => format!("(Ref){name}"),
            Known::Bool(truth) => format!("dg_bool({truth})"),
            Known::Int(name) => {
                self.guard(format!("dg_fits({name})"));
                format!("dg_tag_int({name})")
            }
            Known::Float(name) => {
                let word = self.declare("Ref ");
                self.guard(format!("dg_tag_float({name}, &{word})"));
                word
            }
            Known::Formula(formula) => {
                let number = self.evaluate(formula);
                self.as_word(&number)
            }
        }
    }

    /// Works a formula out now, because it is used twice, or not at all.
    pub fn force(&mut self, value: Known) -> Known {
        if let Known::Formula(formula) = &value { self.evaluate(formula) } else { value }
    }

    pub fn as_object(&mut self, value: &Known) -> String {
        if let Known::Object(name, _) = value {
            return name.clone();
        }
        let word = self.as_word(value);
        self.guard(format!("!dg_is_number({word})"));
        format!("dg_object({word})")
    }

    pub fn as_truth(&mut self, value: &Known) -> String {
        match self.force(value.clone()) {
            Known::Bool(truth) => truth,
            Known::Int(number) | Known::Float(number) => format!("({number} != 0)"),
            Known::Object(name, _) => self.answer(format!("dg_truth_in({name})")),
            other => {
                let word = self.as_word(&other);
                self.answer(format!("dg_truth_of({word})"))
            }
        }
    }

    pub fn is_none(&mut self, value: &Known) -> String {
        match value {
            Known::Object(name, _) => format!("({name} == Py_None)"),
            other => format!("(({} | DG_LENT) == DG_NONE)", self.as_word(other)),
        }
    }
}
