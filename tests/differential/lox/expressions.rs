//! Expressions of a wanted type. `depth` bounds how far they nest.

use super::{Family, Generator, Type};
use crate::code::Code;

/// Values at which a narrower representation than a double would go wrong.
const EDGE_NUMBERS: &[&str] = &[
    "0.5",
    "0.1",
    "2.25",
    "(-0)",
    "(-1)",
    "(-7.5)",
    "255",
    "65536",
    "2147483647",
    "2147483648",
    "4294967296",
    "4503599627370496",
    "9007199254740991",
    "9007199254740992",
    "9223372036854775808",
    "0.000001",
    "(0 / 0)",
    "(1 / 0)",
];

const STRINGS: &[&str] =
    &["\"\"", "\"a\"", "\"b\"", "\"ab\"", "\"é\"", "\"a string that is longer than a word or two\""];

impl Generator {
    pub(super) fn expression(&mut self, type_: Type, depth: usize) -> Code {
        let code = match self.random.below(12) {
            _ if self.is_careless && self.random.one_in(150) => Some(self.mistake(depth.min(1))),
            _ if depth == 0 => None,
            0..=1 => self.call(type_, depth - 1),
            2..=3 => self.field(type_, depth - 1),
            4 if self.random.one_in(2) => {
                self.assignment(type_, depth - 1).map(|assignment| code!["(", assignment, ")"])
            }
            5..=9 => Some(self.operation(type_, depth - 1)),
            _ => None,
        };
        let variable = self.scope.readable(type_, &self.random).filter(|_| !self.random.one_in(5));
        code.or(variable.map(Code::from)).unwrap_or_else(|| self.literal(type_)).or(self.simplest(type_))
    }

    /// What is particular to a type.
    fn operation(&mut self, type_: Type, depth: usize) -> Code {
        match (type_, self.random.below(8)) {
            (Type::Number, 0) => code!["(-", self.expression(type_, depth), ")"],
            (Type::Number, 1..=6) => self.binary(type_, &["+", "+", "-", "-", "*", "*", "/"], depth),
            // One side is a literal, or a string could double in each round of a loop.
            (Type::String, 0..=3) => code!["(", self.expression(type_, depth), " + ", self.literal(type_), ")"],
            (Type::String, 4..=5) => code!["(", self.literal(type_), " + ", self.expression(type_, depth), ")"],
            (Type::Boolean, 0..=3) => self.binary(Type::Number, &["<", "<=", ">", ">=", "==", "!="], depth),
            (Type::Boolean, 4..=5) => self.binary(self.type_(), &["==", "!="], depth),
            (Type::Boolean, 6) => code!["(!", self.expression(Type::Mixed, depth), ")"],
            (Type::Boolean, _) | (Type::Mixed, 0..=1) => self.binary(type_, &["and", "or"], depth),
            (Type::Mixed, _) => self.expression(self.type_(), depth + 1),
            (Type::Instance(family), 0..=1) => {
                code!["(", self.expression(Type::Optional(family), depth), " or ", self.expression(type_, depth), ")"]
            }
            (Type::Instance(family), 2..=6) => {
                let parameters = self.families[family].initializer.clone();
                code![self.expression(Type::Class(family), depth), self.arguments(&parameters, depth)]
            }
            (Type::Optional(family), 0..=6) => self.expression(Type::Instance(family), depth + 1),
            (Type::Function(signature), 0..=5) => {
                self.method_of(signature, depth).unwrap_or_else(|| self.literal(type_))
            }
            _ => {
                let condition = self.expression(Type::Boolean, depth);
                code![
                    "(",
                    condition,
                    " and ",
                    self.expression(type_, depth),
                    " or ",
                    self.expression(type_, depth),
                    ")"
                ]
            }
        }
    }

    fn binary(&mut self, operands: Type, operators: &[&str], depth: usize) -> Code {
        let operator = self.random.pick(operators);
        code!["(", self.expression(operands, depth), " ", operator, " ", self.expression(operands, depth), ")"]
    }

    /// Something that is likely to be a run-time error, or to cause one. It is never a function, which could recurse.
    fn mistake(&mut self, depth: usize) -> Code {
        let plain = self.random.pick(&[Type::Number, Type::String, Type::Boolean]);
        match self.random.below(8) {
            0 => "nowhere".into(),
            1 => "nil".into(),
            2 => code!["(-", self.expression(Type::Mixed, depth), ")"],
            3 => self.binary(Type::Mixed, &["<", "*"], depth),
            4 => code!["(", self.expression(Type::Mixed, depth), " + ", self.literal(plain), ")"],
            5 => code![self.expression(Type::Mixed, depth), self.arguments(&[plain; 5], 0)],
            6 => code!["(!(", self.expression(Type::Mixed, depth), ").x", self.random.below(4), ")"],
            _ => code!["(", self.expression(plain, depth), ")"],
        }
    }

    fn call(&mut self, result: Type, depth: usize) -> Option<Code> {
        self.call_where(|found| found == result, depth)
    }

    pub(super) fn any_call(&mut self, depth: usize) -> Option<Code> {
        self.call_where(|_| true, depth)
    }

    fn call_where(&mut self, gives: impl Fn(Type) -> bool, depth: usize) -> Option<Code> {
        let callable = self
            .signatures
            .iter()
            .enumerate()
            .filter(|(_, found)| found.level < self.place.level && gives(found.result));
        let (signature, parameters) =
            self.random.any(callable).map(|(index, found)| (index, found.parameters.clone()))?;
        let method = if self.random.one_in(3) { None } else { self.method_of(signature, depth) };
        let callee = method.unwrap_or_else(|| self.expression(Type::Function(signature), depth));
        Some(code![callee, self.arguments(&parameters, depth)])
    }

    pub(super) fn arguments(&mut self, types: &[Type], depth: usize) -> Code {
        code!["(", Code::join(types.iter().map(|&type_| self.expression(type_, depth)), ", "), ")"]
    }

    fn method_of(&mut self, signature: usize, depth: usize) -> Option<Code> {
        let (family, index) = self.member(|family| &family.methods, signature)?;
        let is_super = self.place.inherits == Some(family) && self.random.one_in(2);
        Some(code![if is_super { "super".into() } else { self.expression(Type::Instance(family), depth) }, ".m", index])
    }

    fn field(&mut self, type_: Type, depth: usize) -> Option<Code> {
        let (family, index) = self.member(|family| &family.fields, type_)?;
        Some(code![self.expression(Type::Instance(family), depth), ".x", index])
    }

    /// A family that has `wanted` among some of its members, and its index there.
    fn member<T: PartialEq>(&self, members: fn(&Family) -> &Vec<T>, wanted: T) -> Option<(usize, usize)> {
        let all = self.families.iter().enumerate().flat_map(|(family, found)| {
            members(found).iter().enumerate().map(move |(index, member)| (family, index, member))
        });
        self.random.any(all.filter(|(.., member)| **member == wanted).map(|(family, index, _)| (family, index)))
    }

    pub(super) fn assignment(&mut self, type_: Type, depth: usize) -> Option<Code> {
        Some(code![self.target(type_, depth.min(1))?, " = ", self.expression(type_, depth)])
    }

    pub(super) fn target(&mut self, type_: Type, depth: usize) -> Option<Code> {
        match self.scope.assignable(type_, &self.random).filter(|_| !self.random.one_in(3)) {
            Some(variable) => Some(variable.into()),
            None => self.field(type_, depth),
        }
    }

    /// A value that needs no variable, and runs no code but initializers.
    pub(super) fn literal(&self, type_: Type) -> Code {
        match type_ {
            Type::Number if self.random.one_in(5) => self.random.pick(EDGE_NUMBERS).into(),
            Type::Number => self.random.below(10).into(),
            Type::String => self.random.pick(STRINGS).into(),
            Type::Boolean => self.random.pick(&["true", "false"]).into(),
            Type::Mixed if self.random.one_in(4) => "nil".into(),
            Type::Mixed => self.literal(self.random.pick(&[Type::Number, Type::String, Type::Boolean])),
            Type::Instance(family) => {
                let arguments = self.families[family].initializer.iter().map(|&type_| self.literal(type_));
                code![self.literal(Type::Class(family)), "(", Code::join(arguments, ", "), ")"]
            }
            Type::Class(family) => code!["C", family, "_", self.random.below(self.families[family].classes)],
            Type::Optional(_) | Type::Function(_) => self.simplest(type_).into(),
        }
    }

    fn simplest(&self, type_: Type) -> String {
        match type_ {
            Type::Number => "1".into(),
            Type::String => "\"\"".into(),
            Type::Boolean => "true".into(),
            Type::Mixed | Type::Optional(_) => "nil".into(),
            Type::Instance(family) => {
                let arguments: Vec<String> =
                    self.families[family].initializer.iter().map(|&type_| self.simplest(type_)).collect();
                format!("C{family}_0({})", arguments.join(", "))
            }
            Type::Class(family) => format!("C{family}_0"),
            Type::Function(signature) => format!("f{signature}"),
        }
    }
}
