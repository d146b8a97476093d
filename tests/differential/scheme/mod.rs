//! Random Scheme programs. They all end, because each signature has a level, and code calls only what has a lower
//! level than its own.

mod control;
mod data;

use crate::code::Code;
use crate::random::Random;
use crate::scope::Scope;

const TOP_LEVEL: usize = 4;

const PRELUDE: &str = "\
(define (show value) (write value) (newline))
(define setting (make-parameter 0))
";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Type {
    /// An exact integer of any size.
    Integer,
    /// An integer, a fraction or an inexact number.
    Real,
    Boolean,
    String,
    Any,
    /// A list of integers.
    List,
    /// A vector of three reals.
    Vector,
    Record(usize),
    Procedure(usize),
}

#[derive(Debug, Clone)]
struct Signature {
    level: usize,
    parameters: Vec<Type>,
    result: Type,
}

/// Where the code that is being made stands.
#[derive(Debug, Clone)]
struct Place {
    level: usize,
    loops: usize,
    /// The continuations that are still active, and the type that each takes.
    exits: Vec<(String, Type)>,
    /// Whether a handler would catch an error.
    is_guarded: bool,
}

struct Generator {
    random: Random,
    signatures: Vec<Signature>,
    /// The types of the fields of each record.
    records: Vec<Vec<Type>>,
    scope: Scope<Type>,
    place: Place,
    /// Whether a value sometimes has the wrong type where no handler waits.
    is_careless: bool,
}

pub fn program(random: Random) -> Code {
    let (is_careless, signatures, records) = (random.one_in(4), Vec::new(), Vec::new());
    let mut generator =
        Generator { random, signatures, records, scope: Scope::new(), place: Place::at(TOP_LEVEL), is_careless };
    generator.plan();
    generator.program()
}

impl Place {
    fn at(level: usize) -> Self {
        Self { level, loops: 0, exits: Vec::new(), is_guarded: false }
    }
}

/// A form: its parts, between parentheses.
fn form(parts: impl IntoIterator<Item = Code>) -> Code {
    code!["(", Code::join(parts, " "), ")"]
}

impl Generator {
    /// Each type is made of earlier ones, so each has a finite simplest value.
    fn plan(&mut self) {
        for _ in 0..self.random.within(1..=3) {
            self.records.push(self.types(1, 3));
            for _ in 0..self.random.within(1..=3) {
                let signature = Signature {
                    level: self.random.below(TOP_LEVEL),
                    parameters: self.types(0, 4),
                    result: self.type_(),
                };
                self.signatures.push(signature);
            }
        }
    }

    fn program(&mut self) -> Code {
        let records: Code =
            self.records.iter().enumerate().map(|(record, fields)| record_type(record, fields.len())).collect();
        let globals: Code = (0..self.random.within(2..=6)).map(|_| self.global()).collect();
        let procedures: Code = (0..self.signatures.len())
            .map(|index| code!["(define f", index, " ", self.lambda(index, 3), ")"].line())
            .collect();
        let main: Code = (0..self.random.within(6..=12)).map(|_| self.statement(4)).collect();
        let results: Code = self.scope.names().map(|name| code!["(show ", name, ")"].line()).collect();
        code![PRELUDE, records, procedures, globals, main, results]
    }

    fn global(&mut self) -> Code {
        let type_ = self.type_();
        code!["(define ", self.scope.declare("g", type_), " ", self.literal(type_), ")"].line()
    }

    fn type_(&self) -> Type {
        match (self.random.below(16), self.records.len(), self.signatures.len()) {
            (0..=1, records @ 1.., _) => Type::Record(self.random.below(records)),
            (2..=3, _, signatures @ 1..) => Type::Procedure(self.random.below(signatures)),
            (4..=5, ..) => Type::Any,
            (6..=7, ..) => Type::List,
            (8..=9, ..) => Type::Real,
            (10, ..) => self.random.pick(&[Type::Boolean, Type::String]),
            (11, ..) => Type::Vector,
            _ => Type::Integer,
        }
    }

    fn types(&self, least: usize, most: usize) -> Vec<Type> {
        (0..self.random.within(least..=most)).map(|_| self.type_()).collect()
    }

    /// Makes code in a scope of its own, in which the place may change too.
    fn inside(&mut self, make: impl FnOnce(&mut Self) -> Code) -> Code {
        let (outer, mark) = (self.place.clone(), self.scope.enter());
        let code = make(self);
        self.scope.leave(mark);
        self.place = outer;
        code
    }
}

fn record_type(record: usize, fields: usize) -> Code {
    let names = Code::join((0..fields).map(|field| format!("x{field}")), " ");
    let accessors =
        Code::join((0..fields).map(|field| format!("(x{field} r{record}-x{field} set-r{record}-x{field}!)")), " ");
    code![format!("(define-record-type r{record} (make-r{record} "), names, format!(") r{record}? "), accessors, ")"]
        .line()
}
