//! The forms that give a value of any type: binding, calling, looping and jumping. `depth` bounds how far they nest.

use super::{Generator, Place, Type, form};
use crate::code::Code;

const MOST_NESTED_LOOPS: usize = 2;

impl Generator {
    pub(super) fn expression(&mut self, type_: Type, depth: usize) -> Code {
        let slips =
            if self.place.is_guarded { self.random.one_in(15) } else { self.is_careless && self.random.one_in(200) };
        let code = match (self.random.below(24), depth.checked_sub(1)) {
            _ if slips => {
                Some(self.random.pick(&["'wrong", "(raise 7)", "(error \"failed:\" 1)", "(car '())", "(/ 1 0)"]).into())
            }
            (0..=3, Some(depth)) => self.call(|result| result == type_, depth),
            (4..=5, Some(depth)) => Some(self.branch(type_, depth)),
            (6..=7, Some(depth)) => Some(self.inside(|this| this.binding(type_, depth))),
            (8..=9, Some(depth)) if self.place.loops < MOST_NESTED_LOOPS => {
                Some(self.inside(|this| this.repetition(type_, depth)))
            }
            (10, Some(depth)) => Some(self.inside(|this| this.jump(type_, depth))),
            (11..=12, Some(depth)) => self.field(type_, depth),
            (13..=21, Some(depth)) => Some(self.operation(type_, depth)),
            _ => None,
        };
        let variable = self.scope.readable(type_, &self.random).filter(|_| !self.random.one_in(5));
        code.or(variable.map(Code::from)).unwrap_or_else(|| self.literal(type_)).or(self.simplest(type_))
    }

    pub(super) fn statement(&mut self, depth: usize) -> Code {
        let type_ = self.type_();
        let exit = self.random.any(self.place.exits.clone());
        let statement = match (self.random.below(10), self.scope.assignable(type_, &self.random), exit) {
            (0..=2, Some(variable), _) => code!["(set! ", variable, " ", self.expression(type_, depth), ")"],
            (3..=4, ..) => self.mutation(depth),
            (5..=7, _, Some((exit, taken))) => {
                code![
                    "(when ",
                    self.expression(Type::Boolean, depth),
                    " (",
                    exit,
                    " ",
                    self.expression(taken, depth),
                    "))"
                ]
            }
            (5..=6, ..) => code!["(show ", self.call(|_| true, depth).unwrap_or_else(|| self.literal(type_)), ")"],
            _ => code!["(show ", self.expression(type_, depth), ")"],
        };
        statement.line()
    }

    /// Statements, then a value.
    fn body(&mut self, type_: Type, depth: usize) -> Code {
        let statements: Code = (0..self.random.below(3)).map(|_| self.statement(depth.saturating_sub(1))).collect();
        code!["\n", statements, self.expression(type_, depth)]
    }

    pub(super) fn lambda(&mut self, signature: usize, depth: usize) -> Code {
        let signature = self.signatures[signature].clone();
        self.inside(|this| {
            this.place = Place::at(signature.level);
            let parameters = Code::join(signature.parameters.iter().map(|&type_| this.scope.declare("p", type_)), " ");
            let has_rest = !signature.parameters.is_empty() && this.random.one_in(6);
            let rest = if has_rest { code![" . ", this.scope.declare("p", Type::List)] } else { code![] };
            code!["(lambda (", parameters, rest, ")", this.body(signature.result, depth), ")"]
        })
    }

    fn call(&mut self, gives: impl Fn(Type) -> bool, depth: usize) -> Option<Code> {
        let callable = self
            .signatures
            .iter()
            .enumerate()
            .filter(|(_, found)| found.level < self.place.level && gives(found.result));
        let (signature, parameters) =
            self.random.any(callable).map(|(index, found)| (index, found.parameters.clone()))?;
        let callee = self.expression(Type::Procedure(signature), depth);
        Some(match self.random.below(6) {
            0 => code!["(apply ", callee, " ", self.apply("list", &parameters, depth), ")"],
            _ => self.apply(callee, &parameters, depth),
        })
    }

    pub(super) fn apply(&mut self, callee: impl Into<Code>, arguments: &[Type], depth: usize) -> Code {
        form([callee.into()].into_iter().chain(arguments.iter().map(|&type_| self.expression(type_, depth))))
    }

    fn branch(&mut self, type_: Type, depth: usize) -> Code {
        match self.random.below(4) {
            0 => {
                let key = self.expression(Type::Any, depth);
                code![
                    "(case ",
                    key,
                    " ((0 1 a) ",
                    self.expression(type_, depth),
                    ") (else ",
                    self.expression(type_, depth),
                    "))"
                ]
            }
            1 => self.inside(|this| {
                let (value, otherwise) = (this.expression(Type::Any, depth), this.expression(type_, depth));
                let (test, narrowed) = this.random.pick(&[
                    ("exact-integer?", Type::Integer),
                    ("real?", Type::Real),
                    ("string?", Type::String),
                    ("r0?", Type::Record(0)),
                ]);
                let name = this.scope.declare("v", narrowed);
                code![
                    "(let ((",
                    &name,
                    " ",
                    value,
                    format!(")) (if ({test} {name}) "),
                    this.expression(type_, depth),
                    " ",
                    otherwise,
                    "))"
                ]
            }),
            _ => self.apply("if", &[Type::Boolean, type_, type_], depth),
        }
    }

    fn binding(&mut self, type_: Type, depth: usize) -> Code {
        let types = self.types(1, 3);
        let values: Vec<Code> = types.iter().map(|&type_| self.expression(type_, depth)).collect();
        let names: Vec<String> = types.iter().map(|&type_| self.scope.declare("v", type_)).collect();
        let pairs = |open: &str| -> Code {
            names.iter().zip(&values).map(|(name, value)| code![open, name, " ", value.clone(), ")"]).collect()
        };
        let (formals, many) = (Code::join(&names, " "), code!["(values ", Code::join(values.clone(), " "), ")"]);
        let body = self.body(type_, depth);
        match self.random.below(5) {
            0 => code!["(let ()", pairs("\n(define "), body, ")"],
            1 => code!["(let-values (((", formals, ") ", many, "))", body, ")"],
            2 => code!["(call-with-values (lambda () ", many, ") (lambda (", formals, ")", body, "))"],
            _ => code!["(let (", pairs("("), ")", body, ")"],
        }
    }

    fn repetition(&mut self, type_: Type, depth: usize) -> Code {
        let (start, limit) = (self.expression(type_, depth), self.random.below(5));
        let (i, again, carried) = (self.scope.fresh("i"), self.scope.fresh("again"), self.scope.declare("v", type_));
        self.scope.add(&i, Type::Integer, false);
        self.place.loops += 1;
        let step = code!["(begin", self.body(type_, depth), ")"];
        let named = code![
            format!("(let {again} (({i} {limit}) ({carried} "),
            start.clone(),
            format!(")) (if (zero? {i}) {carried} ")
        ];
        match self.random.below(5) {
            0 => code![
                format!("(do (({i} 0 (+ {i} 1)) ({carried} "),
                start,
                " ",
                step,
                format!(")) ((>= {i} {limit}) {carried}))")
            ],
            1 => code![named, format!("(let (({carried} ({again} (- {i} 1) {carried}))) "), step, ")))"],
            2 => {
                let each = code![format!("(for-each (lambda ({i}) (set! {carried} "), step, ")) '(1 2 3))"];
                code!["(let ((", &carried, " ", start, ")) ", each, " ", &carried, ")"]
            }
            3 => {
                // The same loop, by entering a continuation again.
                let head = code![
                    format!("(let (({i} 0) ({again} #f) ({carried} "),
                    start,
                    format!("))\n(call/cc (lambda (k) (set! {again} k)))")
                ];
                code![
                    head,
                    format!("\n(set! {carried} "),
                    step,
                    format!(")\n(set! {i} (+ {i} 1))\n(if (< {i} {limit}) ({again} #f) {carried}))")
                ]
            }
            _ => code![named, format!("({again} (- {i} 1) "), step, ")))"],
        }
    }

    fn jump(&mut self, type_: Type, depth: usize) -> Code {
        match self.random.below(6) {
            0 => code![
                "(dynamic-wind (lambda () (show 'in)) (lambda ()",
                self.body(type_, depth),
                ") (lambda () (show 'out)))"
            ],
            1 => code![
                "(parameterize ((setting ",
                self.expression(Type::Integer, depth),
                "))",
                self.body(type_, depth),
                ")"
            ],
            2..=3 => {
                let fallback = self.expression(type_, depth);
                self.place.is_guarded = true;
                code!["(guard (e (#t (show (error-object? e)) ", fallback, "))", self.body(type_, depth), ")"]
            }
            _ => {
                let exit = self.scope.fresh("k");
                self.place.exits.push((exit.clone(), type_));
                code!["(call/cc (lambda (", exit, ")", self.body(type_, depth), "))"]
            }
        }
    }
}
