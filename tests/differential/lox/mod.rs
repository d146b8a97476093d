//! Random Lox programs.
//!
//! The generator gives every value a static type, so most programs run to their end. They all end, because each
//! signature has a level, and code calls only what has a lower level than its own.

mod declarations;
mod expressions;
mod statements;

use crate::code::Code;
use crate::random::Random;
use crate::scope::Scope;

/// The level of the code outside every function.
const TOP_LEVEL: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Type {
    Number,
    String,
    Boolean,
    /// Any value at all.
    Mixed,
    /// An instance of a class of this family.
    Instance(usize),
    /// The same, or nil.
    Optional(usize),
    Class(usize),
    /// A function or a bound method with this signature.
    Function(usize),
}

#[derive(Debug, Clone)]
struct Signature {
    level: usize,
    parameters: Vec<Type>,
    result: Type,
}

/// Classes that are interchangeable, by inheritance or by chance. Members are named by their index, so families
/// share names that they use in different ways.
#[derive(Debug, Clone)]
struct Family {
    classes: usize,
    initializer: Vec<Type>,
    fields: Vec<Type>,
    /// The signature of each.
    methods: Vec<usize>,
}

/// Where the code that is being made stands.
#[derive(Debug, Clone, Copy)]
struct Place {
    level: usize,
    /// What `return` gives here.
    result: Option<Type>,
    /// The family of the superclass.
    inherits: Option<usize>,
    loops: usize,
}

struct Generator {
    random: Random,
    signatures: Vec<Signature>,
    families: Vec<Family>,
    scope: Scope<Type>,
    place: Place,
    /// Whether a value sometimes has the wrong type.
    is_careless: bool,
}

pub fn program(random: Random) -> Code {
    let is_careless = random.one_in(3);
    let place = Place { level: TOP_LEVEL, result: None, inherits: None, loops: 0 };
    let (signatures, families, scope) = (Vec::new(), Vec::new(), Scope::new());
    let mut generator = Generator { random, signatures, families, scope, place, is_careless };
    generator.plan();
    generator.program()
}

impl Generator {
    /// Each type is made of earlier ones, so each has a finite simplest value. Only `Optional` looks ahead.
    fn plan(&mut self) {
        for _ in 0..self.random.within(1..=3) {
            for _ in 0..self.random.within(1..=3) {
                let signature = Signature {
                    level: self.random.below(TOP_LEVEL),
                    parameters: self.types(0, 3),
                    result: self.type_(),
                };
                self.signatures.push(signature);
            }
            let mut fields = self.types(1, 4);
            fields.extend(self.random.one_in(2).then_some(Type::Optional(self.families.len())));
            let methods = (0..self.random.within(1..=3)).map(|_| self.random.below(self.signatures.len())).collect();
            let initializer = fields.iter().copied().filter(|_| self.random.one_in(2)).collect();
            self.families.push(Family { classes: self.random.within(1..=3), initializer, fields, methods });
        }
        for level in 1..TOP_LEVEL {
            self.signatures.push(Signature { level, parameters: self.types(0, 4), result: self.type_() });
        }
    }

    fn program(&mut self) -> Code {
        let globals: Code = (0..self.random.within(2..=6)).map(|_| self.global()).collect();
        let classes: Code = (0..self.families.len()).map(|family| self.family(family)).collect();
        let functions: Code = (0..self.signatures.len()).map(|signature| self.global_function(signature)).collect();
        let main: Code = (0..self.random.within(6..=14)).map(|_| self.top_level_statement()).collect();
        let results: Code = self.scope.names().map(|name| code!["print ", name, ";"].line()).collect();
        code!["var newest;\n", classes, functions, globals, main, results]
    }

    /// Only here can a global be declared again, after which it is no constant.
    fn top_level_statement(&mut self) -> Code {
        let (type_, signature) = (self.type_(), self.random.below(self.signatures.len()));
        match (self.random.below(40), self.scope.assignable(type_, &self.random)) {
            (0, _) => self.global_function(signature),
            (1, _) => self.family(self.random.below(self.families.len())),
            (2, _) => code!["f", signature, " = ", self.expression(Type::Function(signature), 2), ";"].line(),
            (3..=4, Some(name)) => code!["var ", name, " = ", self.expression(type_, 2), ";"].line(),
            (5, _) if self.is_careless => code!["var nowhere = ", self.literal(Type::Number), ";"].line(),
            _ => self.statement(3),
        }
    }

    fn global(&mut self) -> Code {
        let type_ = self.type_();
        code!["var ", self.scope.declare("g", type_), " = ", self.literal(type_), ";"].line()
    }

    fn type_(&self) -> Type {
        let (families, signatures) = (self.families.len(), self.signatures.len());
        match self.random.below(16) {
            0..=2 if families > 0 => Type::Instance(self.random.below(families)),
            3 if families > 0 => Type::Optional(self.random.below(families)),
            4 if families > 0 && self.random.one_in(2) => Type::Class(self.random.below(families)),
            5..=6 if signatures > 0 => Type::Function(self.random.below(signatures)),
            7 => Type::String,
            8 => Type::Boolean,
            9..=10 => Type::Mixed,
            _ => Type::Number,
        }
    }

    fn types(&self, least: usize, most: usize) -> Vec<Type> {
        (0..self.random.within(least..=most)).map(|_| self.type_()).collect()
    }

    /// Makes code in a scope of its own.
    fn inside(&mut self, place: Place, make: impl FnOnce(&mut Self) -> Code) -> Code {
        let (outer, mark) = (std::mem::replace(&mut self.place, place), self.scope.enter());
        let code = make(self);
        self.scope.leave(mark);
        self.place = outer;
        code
    }
}
