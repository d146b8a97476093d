//! Calls of methods.

use dragoman_ir::{self as ir, Func, Set, Value};

use super::layout::Routine;
use super::rules::Rule;
use super::{NULL, Writer, representation};
use crate::ast::{Call, ExprId};
use crate::builtins::Builtin;
use crate::classes::{Body, MethodId};

/// How a call's receiver is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    Expr(Value),
    This,
    Super,
}

impl Writer<'_> {
    pub(super) fn method_call(&mut self, expr: ExprId, receiver: Receiver, call: &Call) -> Value {
        let object = if let Receiver::Expr(value) = receiver { self.b.boxed(value) } else { self.this() };
        let arguments = self.arguments(Some(object), call);
        self.at(self.ast.span(expr));
        if let Receiver::Expr(_) = receiver {
            self.require_non_null(object, "cool_null_receiver");
        }
        let method = self.program.facts.targets[&expr];
        let result = if receiver == Receiver::Super || !self.layout.is_virtual(method, self.program, self.b.module) {
            self.call(Routine::Method(method), &arguments)
        } else if matches!(self.program.table.methods[method].body, Body::Builtin(Builtin::Equals)) {
            self.call(Routine::Rule(Rule::Equals), &arguments)
        } else {
            self.invoke(method, &arguments)
        };
        // An override may promise an `Int` where the method that it overrides gives `Any`.
        self.coerce(result, representation(self.program.facts.expr_types[expr]))
    }

    /// Evaluates the arguments, and puts the receiver before them.
    pub(super) fn arguments(&mut self, receiver: Option<Value>, call: &Call) -> Vec<Value> {
        receiver.into_iter().chain(call.arguments.iter().map(|&argument| self.expr(argument))).collect()
    }

    pub(super) fn call(&mut self, routine: Routine, arguments: &[Value]) -> Value {
        let (func, arguments) = self.prepare(routine, arguments);
        self.b.call(func, &arguments)
    }

    pub(super) fn invoke(&mut self, method: MethodId, arguments: &[Value]) -> Value {
        let (func, arguments) = self.prepare(Routine::Method(method), arguments);
        let selector = self.layout.selector(method, self.program, self.b.module);
        self.b.invoke(arguments[0], selector, &arguments[1..], self.b.module[func].result)
    }

    /// The routine's function, and the arguments as it takes them.
    fn prepare(&mut self, routine: Routine, arguments: &[Value]) -> (Func, Vec<Value>) {
        let func = self.layout.function(routine, self.program, self.b.module);
        let callee = &self.b.module[func];
        let types: Vec<ir::Type> = callee.params().iter().map(|&parameter| callee[parameter].ty).collect();
        (func, arguments.iter().zip(types).map(|(&argument, ty)| self.coerce(argument, ty)).collect())
    }

    pub(super) fn require_non_null(&mut self, value: Value, abort: &str) {
        let failure = self.abort(abort, &[]);
        self.b.require_shape(value, Set::ALL.without(NULL), failure);
    }
}
