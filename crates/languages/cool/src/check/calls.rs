//! Calls of methods and constructors.

use dragoman_base::{Diagnostic, Span};

use super::{Checker, Expected, provided};
use crate::ast::{Call, ExprId};
use crate::classes::{Parameter, Type};
use crate::report::error_at;
use crate::signatures::resolve_type;

struct Callee<'a> {
    owner: &'a str,
    /// Absent for a constructor.
    method: Option<&'a str>,
    parameters: &'a [Parameter],
    /// Where its name is declared.
    origin: Span,
}

impl Checker<'_, '_> {
    pub(super) fn method_call(&mut self, expr: ExprId, receiver: Type, call: &Call) -> Type {
        let (owner, name) = (self.table.name(receiver), call.name.text.as_str());
        let Some(id) = self.table.method(receiver, name) else {
            let error = Diagnostic::error(format!("'{owner}' does not contain a definition for '{name}'"))
                .label(call.name.span, format!("`{owner}` has no such method"));
            return self.unknown_method(error, receiver, name);
        };
        self.facts.targets.insert(expr, id);
        let method = &self.table.methods[id];
        let callee = Callee { owner, method: Some(name), parameters: &method.parameters, origin: method.name_span };
        provided(self.arguments(call, &callee), method.result)
    }

    fn unknown_method(&mut self, mut error: Diagnostic, receiver: Type, name: &str) -> Type {
        if self.table.attribute(receiver, name).is_some() {
            error = error.note(format!("`{name}` is an attribute, which only its own object can read, by bare name"));
        } else if self.table.method(Type::IO, name).is_some() {
            error = error.help(format!("`{name}` is a method of `IO`; extend `IO()`, or call it on `new IO()`"));
        }
        let methods = self.table.ancestry(receiver).flat_map(|class| self.table.classes[class].methods.keys());
        self.report.add_unknown(error, methods.map(String::as_str));
        Type::ERROR
    }

    pub(super) fn instantiation(&mut self, call: &Call) -> Type {
        match resolve_type(&call.name, self.table, self.report) {
            Type::ERROR => Type::ERROR,
            class if class.is_instantiable() => provided(self.constructor_call(class, call), class),
            _ => self.fail(error_at(call.name.span, format!("'new {}' is not allowed", call.name.text))),
        }
    }

    pub(super) fn constructor_call(&mut self, class: Type, call: &Call) -> bool {
        let class = &self.table.classes[class];
        let origin = class.declaration.map_or(Span::NONE, |id| self.ast.classes[id].name.span);
        self.arguments(call, &Callee { owner: &class.name, method: None, parameters: &class.parameters, origin })
    }

    fn arguments(&mut self, call: &Call, callee: &Callee) -> bool {
        let expected = |parameter: &Parameter| Expected { ty: parameter.ty, origin: parameter.type_span };
        let mut is_sound = true;
        for (index, &argument) in call.arguments.iter().enumerate() {
            let expected =
                callee.parameters.get(index).map_or(Expected { ty: Type::ANY, origin: Span::NONE }, expected);
            is_sound &= self.expr(argument, expected.context()) != Type::ERROR;
        }
        if !is_sound {
            return false;
        }
        if call.arguments.len() != callee.parameters.len() {
            self.report.add(self.wrong_count(call, callee));
            return false;
        }
        let formal = if callee.method.is_some() { "formal" } else { "varformal" };
        for (&argument, parameter) in call.arguments.iter().zip(callee.parameters) {
            is_sound &= self.conforms(argument, expected(parameter), |found, declared| {
                format!("The actual's type '{found}' does not conform to the {formal}'s type '{declared}'")
            });
        }
        is_sound
    }

    fn wrong_count(&self, call: &Call, callee: &Callee) -> Diagnostic {
        let owner = callee.owner;
        let name =
            callee.method.map_or_else(|| format!("Constructor of '{owner}'"), |name| format!("'{owner}.{name}'"));
        let (wanted, given) = (callee.parameters.len(), call.arguments.len());
        let error = Diagnostic::error(format!("{name} takes {wanted} formal(s) but was passed {given} actual(s)"))
            .label(call.name.span, format!("takes `{}`", self.table.describe_parameters(callee.parameters)));
        if callee.origin == Span::NONE { error } else { error.label(callee.origin, "declared here") }
    }
}
