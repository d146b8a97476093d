//! Stage 5: the bodies. Finds what each name means, and the type of each expression.
//!
//! An expression that holds an error has the type [`Type::ERROR`], about which nothing more is said.

mod calls;
mod expressions;
mod matches;
mod overrides;
mod scopes;

use dragoman_base::{Diagnostic, Span};

pub use scopes::Scopes;

use crate::ast::{Ast, Definition, ExprId, Feature, Statement, VariableId};
use crate::classes::{Body, ClassTable, MethodId, Type};
use crate::program::{Facts, Program};
use crate::report::Report;

pub fn class(program: &mut Program, class: Type, report: &mut Report) {
    Checker::new(program, class, &mut Scopes::default(), report).class();
}

/// Checks a statement typed at the prompt, where `this` is an `IO`. A variable that it defines stays in `scopes`.
pub fn prompt(program: &mut Program, statement: Statement, scopes: &mut Scopes, report: &mut Report) {
    scopes.open();
    Checker::new(program, Type::IO, scopes, report).statement(statement, Context::Value);
}

struct Checker<'a, 'r> {
    ast: &'a Ast,
    table: &'a ClassTable,
    facts: &'a mut Facts,
    /// The type of `this`.
    class: Type,
    scopes: &'a mut Scopes,
    report: &'a mut Report<'r>,
}

/// An assignment has the value stored, except where `Unit` is expected.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Value,
    Unit,
}

/// A type that an expression must conform to, and where that comes from.
#[derive(Clone, Copy)]
struct Expected {
    ty: Type,
    /// [`Span::NONE`] for a built-in.
    origin: Span,
}

impl<'a, 'r> Checker<'a, 'r> {
    fn new(program: &'a mut Program, class: Type, scopes: &'a mut Scopes, report: &'a mut Report<'r>) -> Self {
        Self { ast: &program.ast, table: &program.table, facts: &mut program.facts, class, scopes, report }
    }

    fn class(&mut self) {
        let class = &self.table.classes[self.class];
        let (Some(declaration), Some(parent)) = (class.declaration, class.parent) else { return };
        let declaration = &self.ast.classes[declaration];
        if let Some(extends) = &declaration.parent {
            self.constructor_call(parent, extends);
        }
        declaration.attributes().for_each(|definition| self.attribute(definition));
        for feature in &declaration.features {
            if let Feature::Block(block) = *feature {
                self.expr(block, Context::Value);
            }
        }
        self.table.own_methods(self.class).into_iter().for_each(|method| self.method(method));
    }

    fn attribute(&mut self, Definition { variable, value }: Definition) {
        let name = &self.ast.variables[variable].name.text;
        self.require(value, self.declared(variable), |found, declared| {
            format!(
                "The initial expression's type '{found}' does not conform to the '{name}' attribute's type '{declared}'"
            )
        });
    }

    fn method(&mut self, id: MethodId) {
        let method = &self.table.methods[id];
        let Body::Written { parameters, expr } = &method.body else { return };
        if let Some(overridden) = self.table.overridden(id) {
            self.override_of(method, &self.table.methods[overridden]);
        }
        self.scopes.open();
        for &parameter in parameters {
            self.scopes.declare(&self.ast.variables[parameter].name.text, parameter);
        }
        self.require(*expr, Expected { ty: method.result, origin: method.result_span }, |found, declared| {
            format!("The method body's type '{found}' does not conform to the declared return type '{declared}'")
        });
        self.scopes.close();
    }

    fn declared(&self, variable: VariableId) -> Expected {
        Expected { ty: self.facts.variable_types[variable], origin: self.ast.variables[variable].type_name.span }
    }

    /// Checks `expr`, and that it conforms. `message` is given the names of the found and the expected type.
    fn require(&mut self, expr: ExprId, expected: Expected, message: impl FnOnce(&str, &str) -> String) -> bool {
        self.expr(expr, expected.context()) != Type::ERROR && self.conforms(expr, expected, message)
    }

    fn conforms(&mut self, expr: ExprId, expected: Expected, message: impl FnOnce(&str, &str) -> String) -> bool {
        let found = self.facts.expr_types[expr];
        if self.table.conforms(found, expected.ty) {
            return true;
        }
        let (found_name, expected_name) = (self.table.name(found), self.table.name(expected.ty));
        let mut error = self.label_type(Diagnostic::error(message(found_name, expected_name)), expr);
        if expected.origin != Span::NONE {
            error = error.label(expected.origin, format!("`{expected_name}` is expected because of this"));
        }
        if expected.ty == Type::UNIT {
            error = error.help("a value is never discarded; follow it with `()`, as in `{ value; () }`");
        } else if self.table.conforms(expected.ty, found) {
            error = error.help(format!("narrow it with `match {{ case it: {expected_name} => it }}`"));
        }
        self.report.add(error);
        false
    }

    /// Says what type `expr` has. A block is pointed at by its brace, and the type is shown at its last expression.
    fn label_type(&self, error: Diagnostic, expr: ExprId) -> Diagnostic {
        let (whole, tail) = (self.ast.span(expr), self.ast.span(self.ast.tail(expr)));
        let error = if whole == tail { error } else { error.label(Span { end: whole.start + 1, ..whole }, "") };
        error.label(tail, format!("this is `{}`", self.table.name(self.facts.expr_types[expr])))
    }

    fn fail(&mut self, error: Diagnostic) -> Type {
        self.report.add(error);
        Type::ERROR
    }
}

impl Expected {
    fn context(self) -> Context {
        if self.ty == Type::UNIT { Context::Unit } else { Context::Value }
    }
}

/// `ty`, if the parts of an expression are sound.
fn provided(is_sound: bool, ty: Type) -> Type {
    if is_sound { ty } else { Type::ERROR }
}
