//! Expressions of a wanted type, and statements. `depth` bounds how far they nest.

use super::{Generator, Type};
use crate::code::Code;

const MOST_NESTED_LOOPS: usize = 2;

/// Values at which wrapping, boxing or a shift in place of a division would go wrong.
const EDGE_INTEGERS: &[&str] =
    &["(-1)", "(-7)", "16", "255", "65536", "46341", "1073741824", "2147483647", "(-2147483647)", "(-2147483647 - 1)"];
const DIVISORS: &[&str] = &["1", "2", "3", "7", "8", "1000", "(-1)", "(-4)", "2147483647"];

impl Generator {
    /// The inside of a block.
    pub(super) fn block(&mut self, type_: Type, depth: usize) -> Code {
        let mark = self.scope.enter();
        let statements: Code = (0..self.random.within(0..=3)).map(|_| self.statement(depth)).collect();
        let code = code![statements, self.expression(type_, 2)];
        self.scope.leave(mark);
        code
    }

    pub(super) fn statement(&mut self, depth: usize) -> Code {
        let type_ = self.type_();
        let statement =
            match (self.random.below(if depth == 0 { 11 } else { 17 }), self.scope.assignable(type_, &self.random)) {
                (0..=2, _) => {
                    let value = self.expression(type_, 3);
                    code!["var ", self.scope.declare("v", type_), ": ", type_.name(), " = ", value]
                }
                (3..=5, Some(variable)) => code![variable, " = ", self.expression(type_, 3)],
                (6, _) => code![
                    self.expression(Type::Array, 1),
                    ".set(",
                    self.index(),
                    ", ",
                    self.expression(Type::Any, 2),
                    ")"
                ],
                (7..=8, _) => code!["show(", self.call(|_| true, 2).unwrap_or_else(|| self.literal(type_)), ")"],
                (11..=13, _) if self.loops < MOST_NESTED_LOOPS => self.counted_loop(depth - 1),
                (14..=16, _) => {
                    let condition = self.expression(Type::Boolean, 2);
                    code![
                        "if (",
                        condition,
                        ") {\n",
                        self.block(type_, depth - 1),
                        "\n} else {\n",
                        self.block(Type::Any, depth - 1),
                        "\n}"
                    ]
                }
                _ => code!["show(", self.expression(type_, 3), ")"],
            };
        code![statement, ";"].line()
    }

    fn counted_loop(&mut self, depth: usize) -> Code {
        let (i, array, limit) = (self.scope.fresh("i"), self.scope.fresh("a"), self.random.below(6));
        let array_value = self.expression(Type::Array, 1);
        let (start, test, step) = match self.random.below(6) {
            0 => (limit.to_string(), format!("{i} > 0"), "- 1"),
            1 => ("2147483645".into(), format!("0 < {i}"), "+ 1"),
            2 => ("1".into(), format!("{i} != 0"), "* 256"),
            3 | 4 => ("0".into(), format!("{i} {} {array}.length()", if self.slips() { "<=" } else { "<" }), "+ 1"),
            _ => ("0".into(), format!("{i} < {limit}"), "+ 1"),
        };
        let mark = self.scope.enter();
        self.scope.add(&i, Type::Int, false);
        self.loops += 1;
        let element = test.contains("length").then(|| {
            let stored = self.expression(Type::Any, 1);
            code![
                "var ",
                self.scope.declare("v", Type::Any),
                format!(": Any = {array}.get({i});\n{array}.set({i}, "),
                stored,
                ");"
            ]
            .line()
        });
        let body = self.block(Type::Any, depth);
        self.loops -= 1;
        self.scope.leave(mark);
        let head = code![
            format!("{{\nvar {array}: ArrayAny = "),
            array_value,
            format!(";\nvar {i}: Int = {start};\nwhile ({test}) {{\n")
        ];
        code![head, Code::from_iter(element), body, format!(";\n{i} = {i} {step}\n}}\n}}")]
    }

    fn expression(&mut self, type_: Type, depth: usize) -> Code {
        let code = match (self.random.below(14), depth.checked_sub(1)) {
            (0..=2, Some(depth)) => self.call(|result| result == type_, depth),
            (3, Some(depth)) => {
                let condition = self.expression(Type::Boolean, depth);
                Some(code![
                    "(if (",
                    condition,
                    ") ",
                    self.expression(type_, depth),
                    " else ",
                    self.expression(type_, depth),
                    ")"
                ])
            }
            (4..=5, Some(depth)) => Some(self.matching(type_, depth)),
            (6, Some(depth)) => self
                .scope
                .assignable(type_, &self.random)
                .map(|name| code!["(", name, " = ", self.expression(type_, depth), ")"]),
            (7..=12, Some(depth)) => Some(self.operation(type_, depth)),
            _ => None,
        };
        let variable = self.scope.readable(type_, &self.random).filter(|_| !self.random.one_in(5));
        code.or(variable.map(Code::from)).unwrap_or_else(|| self.literal(type_)).or(self.simplest(type_))
    }

    fn operation(&mut self, type_: Type, depth: usize) -> Code {
        match (type_, self.random.below(10)) {
            (Type::Int, 0) => code!["(-", self.expression(type_, depth), ")"],
            (Type::Int, 1) if self.slips() => self.binary(type_, &["/"], depth),
            (Type::Int, 1..=2) => code!["(", self.expression(type_, depth), " / ", self.random.pick(DIVISORS), ")"],
            (Type::Int, 3) => {
                code![self.expression(self.random.pick(&[Type::String, Type::Array]), depth), ".length()"]
            }
            (Type::Int, _) => self.binary(type_, &["+", "-", "*"], depth),
            (Type::Boolean, 0) => code!["(!", self.expression(type_, depth), ")"],
            (Type::Boolean, 1..=5) => self.binary(Type::Int, &["<", "<=", ">", ">=", "==", "!="], depth),
            (Type::Boolean, _) => {
                let (compared, operator) = (self.type_(), self.random.pick(&[" == ", " != "]));
                let (declaration, name) = self.temporary(compared, depth);
                code!["{ ", declaration, name, operator, self.expression(compared, depth), " }"]
            }
            // One side is a literal, or a string could double in each round of a loop.
            (Type::String, 0..=4) => code!["(", self.expression(type_, depth), " + ", self.literal(type_), ")"],
            (Type::String, 5..=6) => code![self.literal(type_), ".concat(", self.expression(type_, depth), ")"],
            (Type::String, _) => {
                code!["(", self.expression(type_, depth), " + \"wxyz\").substring(", self.index(), ", 4)"]
            }
            (Type::Any, 0..=2) => code![self.expression(Type::Array, depth), ".get(", self.index(), ")"],
            (Type::Any, _) => self.expression(self.type_(), depth + 1),
            (Type::Array, _) => self.literal(type_),
            (Type::Nullable(class), _) => self.expression(Type::Object(class), depth + 1),
            (Type::Object(class), _) if self.slips() => {
                let (declaration, name) = self.temporary(Type::Nullable(class), depth);
                code!["{ ", declaration, name, " }"]
            }
            (Type::Object(class), _) => {
                let class = self.random.pick(&self.lineage(class));
                code!["new C", class, self.arguments(&self.parameters(class), depth)]
            }
        }
    }

    fn binary(&mut self, operands: Type, operators: &[&str], depth: usize) -> Code {
        let operator = self.random.pick(operators);
        code!["(", self.expression(operands, depth), " ", operator, " ", self.expression(operands, depth), ")"]
    }

    /// An expression's static type may be narrower than the wanted one, which a variable restores.
    fn temporary(&mut self, type_: Type, depth: usize) -> (Code, String) {
        let name = self.scope.fresh("t");
        (code!["var ", &name, ": ", type_.name(), " = ", self.expression(type_, depth), "; "], name)
    }

    fn matching(&mut self, result: Type, depth: usize) -> Code {
        let class = self.random.below(self.classes.len());
        let subject = self.random.pick(&[Type::Any, Type::Nullable(class)]);
        let mut cases: Vec<Type> = self.lineage(class).into_iter().map(Type::Object).collect();
        if subject == Type::Any {
            cases.extend([Type::Int, Type::Boolean, Type::String, Type::Array, Type::Any]);
        }
        // The last case takes all that the others leave.
        let last = cases.pop();
        cases.retain(|_| self.random.one_in(2));
        cases.extend(last.filter(|_| !self.slips()));
        let (declaration, name) = self.temporary(subject, depth);
        let case = |type_: Type| {
            let mark = self.scope.enter();
            let code = code![
                "case ",
                self.scope.declare("c", type_),
                ": ",
                type_.name(),
                " => { ",
                self.expression(result, depth),
                " }"
            ];
            self.scope.leave(mark);
            code.line()
        };
        let cases: Code = cases.into_iter().map(case).collect();
        code!["{ ", declaration, name, " match {\n", cases, "case null => { ", self.expression(result, 0), " }\n} }"]
    }

    fn call(&mut self, gives: impl Fn(Type) -> bool, depth: usize) -> Option<Code> {
        let callable =
            self.methods.iter().enumerate().filter(|(_, method)| method.level < self.level && gives(method.result));
        let (index, method) = self.random.any(callable).map(|(index, method)| (index, method.clone()))?;
        let is_own = self.class.is_some_and(|class| self.ancestry(class).contains(&method.owner));
        let receiver = match self.random.below(3) {
            0 if is_own => code![],
            _ => code![self.expression(Type::Object(self.random.pick(&self.lineage(method.owner))), depth), "."],
        };
        Some(code![receiver, "m", index, self.arguments(&method.parameters, depth)])
    }

    fn arguments(&mut self, types: &[Type], depth: usize) -> Code {
        code!["(", Code::join(types.iter().map(|&type_| self.expression(type_, depth)), ", "), ")"]
    }

    fn index(&mut self) -> Code {
        if self.slips() { self.expression(Type::Int, 1) } else { self.random.below(4).into() }
    }

    fn slips(&self) -> bool {
        self.is_careless && self.random.one_in(12)
    }

    fn parameters(&self, class: usize) -> Vec<Type> {
        self.classes[class].attributes[..self.classes[class].parameters].to_vec()
    }

    fn literal(&self, type_: Type) -> Code {
        self.literal_below(type_, self.classes.len())
    }

    /// A value that needs no variable, and makes only objects of the first `limit` classes.
    pub(super) fn literal_below(&self, type_: Type, limit: usize) -> Code {
        match type_ {
            Type::Int if self.random.one_in(4) => self.random.pick(EDGE_INTEGERS).into(),
            Type::Int => self.random.below(10).into(),
            Type::Boolean => self.random.pick(&["true", "false"]).into(),
            Type::String => self.random.pick(&["\"\"", "\"a\"", "\"ab\"", "\"a string of more than a word\""]).into(),
            Type::Any if self.random.one_in(4) => self.random.pick(&["null", "()"]).into(),
            Type::Any => self.literal(self.random.pick(&[Type::Int, Type::Boolean, Type::String])),
            Type::Array => code!["new ArrayAny(", self.random.within(4..=6), ")"],
            Type::Nullable(_) => "null".into(),
            Type::Object(class) => {
                let class =
                    self.random.any(self.lineage(class).into_iter().filter(|&other| other < limit)).unwrap_or(class);
                code!["new C", class, self.literal_arguments(class)]
            }
        }
    }

    pub(super) fn literal_arguments(&self, class: usize) -> Code {
        code![
            "(",
            Code::join(self.parameters(class).into_iter().map(|type_| self.literal_below(type_, class)), ", "),
            ")"
        ]
    }

    fn simplest(&self, type_: Type) -> String {
        match type_ {
            Type::Int => "1".into(),
            Type::Boolean => "true".into(),
            Type::String => "\"\"".into(),
            Type::Any | Type::Nullable(_) => "null".into(),
            Type::Array => "new ArrayAny(4)".into(),
            Type::Object(class) => {
                let arguments: Vec<String> =
                    self.parameters(class).into_iter().map(|type_| self.simplest(type_)).collect();
                format!("new C{class}({})", arguments.join(", "))
            }
        }
    }
}
