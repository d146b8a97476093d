//! The variables that generated code can see.

use crate::random::Random;

pub struct Scope<T> {
    variables: Vec<Variable<T>>,
    names: usize,
}

struct Variable<T> {
    name: String,
    type_: T,
    is_assignable: bool,
}

impl<T: Copy + PartialEq> Scope<T> {
    pub fn new() -> Self {
        Self { variables: Vec::new(), names: 0 }
    }

    /// A name that the program has not used.
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, prefix: &str, type_: T) -> String {
        let name = self.fresh(prefix);
        self.add(&name, type_, true);
        name
    }

    pub fn add(&mut self, name: &str, type_: T, is_assignable: bool) {
        self.variables.push(Variable { name: name.to_owned(), type_, is_assignable });
    }

    /// A mark for [`Scope::leave`].
    pub fn enter(&self) -> usize {
        self.variables.len()
    }

    pub fn leave(&mut self, mark: usize) {
        self.variables.truncate(mark);
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.variables.iter().map(|variable| &variable.name)
    }

    /// Recent variables are preferred, so that locals are used.
    pub fn readable(&self, type_: T, random: &Random) -> Option<String> {
        random.any(self.of_type(type_).take(random.pick(&[2, 100]))).map(|variable| variable.name.clone())
    }

    pub fn assignable(&self, type_: T, random: &Random) -> Option<String> {
        random.any(self.of_type(type_).filter(|variable| variable.is_assignable)).map(|variable| variable.name.clone())
    }

    /// Latest first. Only a name such as `this` is ever declared twice, and then the later hides the earlier.
    fn of_type(&self, type_: T) -> impl Iterator<Item = &Variable<T>> {
        let is_hidden =
            |index: usize| self.variables[index + 1..].iter().any(|later| later.name == self.variables[index].name);
        let fitting = self.variables.iter().enumerate().rev().filter(move |(_, variable)| variable.type_ == type_);
        fitting.filter(move |&(index, _)| !is_hidden(index)).map(|(_, variable)| variable)
    }
}
