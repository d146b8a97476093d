//! Fields, methods and calls, in jlox's order: the object is checked and the name looked up before any argument runs.

use dragoman_base::Span;
use dragoman_ir::{Builder, Set, Shape, Trait, Type, Value};

use super::Body;
use super::classes::binder_name;
use super::faults::{self, Fault};
use crate::ast::{Expression, ExpressionKind, Link, Name};

const UNSET: Set = Set::only(Shape::UNSET);

/// A property that is known to exist, and that has not yet been made a value.
struct Found<'n> {
    name: &'n Name,
    /// If it can be a field: the field's value, or unset where it is a method after all.
    field: Option<Value>,
    /// If it can be a method: where the search for it starts, and its receiver.
    method: Option<(Value, Value)>,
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
            let (start, this) = (self.read(&parts.superclass), self.read(&parts.this));
            self.require_method(start, &parts.method);
            (this, Some(Found { name: &parts.method, field: None, method: Some((start, this)) }))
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
        self.b.at(name.span);
        if self.this == Some(object) {
            return;
        }
        let (failure, is_instance) = (fault.block(&mut self.b, &[object]), self.b.has(object, Trait::Open));
        self.b.require(is_instance, failure);
    }

    fn require_method(&mut self, object: Value, name: &Name) {
        let (failure, method) =
            (faults::undefined_property(self.b.at(name.span), object, &name.text), self.b.module.name(&name.text));
        let responds = self.b.has(object, Trait::Responds(method));
        self.b.require(responds, failure);
    }

    /// A field hides a method. Most names are only ever one or the other, which saves the optimizer half its work.
    fn find<'n>(&mut self, object: Value, name: &'n Name) -> Found<'n> {
        self.require_instance(object, name, faults::NO_PROPERTIES);
        let (resolution, is_open) = (self.script.resolution, self.b.module.is_open);
        let may_be_method = is_open || resolution.method_names.contains(&name.text);
        if !is_open && !resolution.field_names.contains(&name.text) {
            self.require_method(object, name);
            return Found { name, field: None, method: Some((object, object)) };
        }
        let (key, done) = (self.b.module.name(&name.text), self.b.block());
        let field = self.b.get_property(object, key);
        let no_field =
            if may_be_method { self.b.block() } else { faults::undefined_property(&mut self.b, object, &name.text) };
        self.b.branch_on_shape(field, UNSET, no_field, done);
        if may_be_method {
            self.b.switch_to(no_field);
            self.require_method(object, name);
            self.b.jump(done, &[]);
        }
        self.b.switch_to(done);
        Found { name, field: Some(field), method: may_be_method.then_some((object, object)) }
    }

    /// Calls the property, or without `arguments` gives it as a value. A method that is called is never bound.
    fn use_property(&mut self, found: &Found, arguments: Option<&[Value]>) -> Value {
        let as_field =
            |b: &mut Builder, field: Value| arguments.map_or(field, |arguments| b.call_value(field, arguments));
        let as_method = |b: &mut Builder, (start, this): (Value, Value)| {
            let name = match arguments {
                Some(_) => b.module.name(&found.name.text),
                None => b.module.name(&binder_name(&found.name.text)),
            };
            b.invoke(start, name, &[&[this], arguments.unwrap_or_default()].concat(), Type::Any)
        };
        let b = &mut self.b;
        match (found.field, found.method) {
            (Some(field), Some(method)) => {
                let (is_method, is_field, join) = (b.block(), b.block(), b.join(Type::Any));
                b.branch_on_shape(field, UNSET, is_method, is_field);
                let result = as_method(b.switch_to(is_method), method);
                b.jump(join, &[result]);
                let result = as_field(b.switch_to(is_field), field);
                b.jump(join, &[result]);
                b.enter_join(join)
            }
            (Some(field), None) => as_field(b, field),
            (None, method) => as_method(b, method.expect("a property is a field or a method")),
        }
    }
}
