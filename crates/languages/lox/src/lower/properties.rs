//! Fields, methods and calls, in jlox's order: the object is checked and the name looked up before any argument runs.

use dragoman_base::Span;
use dragoman_ir::{Const, Set, Shape, Trait, Type, Value};

use super::Body;
use super::classes::binder_name;
use super::faults::{self, Fault};
use crate::ast::{Expression, ExpressionKind, Link, Name};

const UNSET: Set = Set::only(Shape::UNSET);

/// A property that is known to exist, and that has not yet been made a value.
struct Found<'n> {
    name: &'n Name,
    /// The field's value, or unset for a method.
    field: Value,
    /// Where the search for the method starts, and the method's receiver.
    start: Value,
    this: Value,
}

impl Body<'_, '_> {
    pub(super) fn set(&mut self, object: &Expression, field: &Name, value: &Expression) -> Value {
        let object = self.value(object);
        self.require_instance(object, field, faults::NO_FIELDS);
        let (value, name) = (self.value(value), self.b.module.name(&field.text));
        self.b.at(field.span).set_property(object, name, value);
        value
    }

    pub(super) fn chain(&mut self, first: &Expression, links: &[Link]) -> Value {
        let mut links = links.iter().peekable();
        let (mut value, mut found) = if let ExpressionKind::Super(parts) = &first.kind {
            let (start, this, field) =
                (self.read(&parts.superclass), self.read(&parts.this), self.b.constant(Const::UNSET));
            self.require_method(start, &parts.method);
            (this, Some(Found { name: &parts.method, field, start, this }))
        } else {
            (self.value(first), None)
        };
        loop {
            let call = links.next_if(|link| matches!(link, Link::Call { .. }));
            value = match (found.take(), call) {
                (found, Some(Link::Call { arguments, parentheses })) => {
                    let arguments: Vec<Value> = arguments.iter().map(|argument| self.value(argument)).collect();
                    let start = found.as_ref().map_or(first.span, |found| found.name.span).start;
                    self.b.at(Span { start, end: parentheses.end });
                    match found {
                        Some(found) => self.use_property(&found, Some(&arguments)),
                        None => self.b.call_value(value, &arguments),
                    }
                }
                (Some(found), _) => self.use_property(&found, None),
                (None, _) => {
                    let Some(Link::Get(name)) = links.next() else { return value };
                    found = Some(self.find(value, name));
                    value
                }
            };
        }
    }

    fn require_instance(&mut self, object: Value, name: &Name, fault: Fault) {
        let (failure, is_instance) = (fault.block(self.b.at(name.span), &[object]), self.b.has(object, Trait::Open));
        self.b.require(is_instance, failure);
    }

    fn require_method(&mut self, object: Value, name: &Name) {
        let (failure, method) =
            (faults::undefined_property(self.b.at(name.span), object, &name.text), self.b.module.name(&name.text));
        let responds = self.b.has(object, Trait::Responds(method));
        self.b.require(responds, failure);
    }

    /// A field hides a method.
    fn find<'n>(&mut self, object: Value, name: &'n Name) -> Found<'n> {
        self.require_instance(object, name, faults::NO_PROPERTIES);
        let (key, no_field, done) = (self.b.module.name(&name.text), self.b.block(), self.b.block());
        let field = self.b.get_property(object, key);
        self.b.branch_on_shape(field, UNSET, no_field, done);
        self.b.switch_to(no_field);
        self.require_method(object, name);
        self.b.jump(done, &[]);
        self.b.switch_to(done);
        Found { name, field, start: object, this: object }
    }

    /// Calls the property, or without `arguments` gives it as a value. A method that is called is never bound.
    fn use_property(&mut self, found: &Found, arguments: Option<&[Value]>) -> Value {
        let (method, field, join) = (self.b.block(), self.b.block(), self.b.join(Type::Any));
        self.b.branch_on_shape(found.field, UNSET, method, field);
        let name = match arguments {
            Some(_) => self.b.module.name(&found.name.text),
            None => self.b.module.name(&binder_name(&found.name.text)),
        };
        let with_this = [&[found.this], arguments.unwrap_or_default()].concat();
        let result = self.b.switch_to(method).invoke(found.start, name, &with_this, Type::Any);
        self.b.jump(join, &[result]);
        self.b.switch_to(field);
        let result = arguments.map_or(found.field, |arguments| self.b.call_value(found.field, arguments));
        self.b.jump(join, &[result]);
        self.b.enter_join(join)
    }
}
