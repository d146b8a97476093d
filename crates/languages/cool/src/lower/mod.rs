//! From a checked program to IR.
//!
//! `Int` and `Boolean` are raw wherever the static type says so, and boxed where they meet `Any`. Every check that
//! the language asks for is a branch to a cold abort, which the optimizer removes where it can.

mod calls;
mod constructors;
mod control;
mod expressions;
mod layout;
mod prompt;
mod rules;
mod strings;

use dragoman_base::Span;
use dragoman_ir::{self as ir, Block, Builder, Const, Func, Hint, Module, Set, Shape, Value};

use crate::ast::{Ast, VariableId};
use crate::classes::{Body, MethodId, Type};
use crate::program::Program;
use layout::{Layout, Place, Routine};

const NULL: Set = Set::only(Shape::NIL);

/// A module, and where the classes and variables of a program are in it.
pub struct Lowering {
    pub module: Module,
    layout: Layout,
}

/// The module for a program that has no errors.
pub fn whole_program(program: &Program, main: Type) -> Module {
    let mut lowering = Lowering::new(false);
    lowering.add_classes(program);
    lowering.write(program, lowering.module.entry, |writer| {
        writer.call(Routine::New(main), &[]);
        writer.unit()
    });
    lowering.write_pending(program);
    lowering.module
}

impl Lowering {
    pub fn new(is_open: bool) -> Self {
        let mut module = Module::new("cool");
        module.is_open = is_open;
        Self { module, layout: Layout::default() }
    }

    /// Lays out the classes that are new since the last call, and asks for their code.
    fn add_classes(&mut self, program: &Program) {
        for class in self.layout.add_classes(program, &mut self.module) {
            if !class.is_built_in() {
                let methods = program.table.own_methods(class).into_iter().map(Routine::Method);
                for routine in std::iter::once(Routine::Initialize(class)).chain(methods) {
                    self.layout.function(routine, program, &mut self.module);
                }
            }
        }
    }

    /// Writes every function that has been asked for, and those that they ask for.
    fn write_pending(&mut self, program: &Program) {
        while let Some((routine, func)) = self.layout.pending.pop_front() {
            self.write(program, func, |writer| writer.routine(routine));
        }
    }

    fn write(&mut self, program: &Program, func: Func, body: impl FnOnce(&mut Writer) -> Value) {
        let b = Builder::new(&mut self.module, func);
        let mut writer = Writer { program, ast: &program.ast, layout: &mut self.layout, b, this: None };
        let result = body(&mut writer);
        let result = writer.coerce(result, writer.b.function.result);
        writer.b.ret(result);
        writer.b.finish();
    }
}

/// Writes the body of one function.
struct Writer<'a> {
    program: &'a Program,
    ast: &'a Ast,
    layout: &'a mut Layout,
    b: Builder<'a>,
    this: Option<Value>,
}

impl Writer<'_> {
    /// The body, and its result.
    fn routine(&mut self, routine: Routine) -> Value {
        match routine {
            Routine::Method(method) => self.method(method),
            Routine::New(class) => self.allocation(class),
            Routine::Initialize(class) => self.initialization(class),
            Routine::Show(class) => self.show_attributes(class),
            Routine::Rule(rule) => {
                self.b.function.hint = Hint::Inline;
                self.rule(rule)
            }
        }
    }

    fn method(&mut self, method: MethodId) -> Value {
        self.this = Some(self.b.param(0));
        match &self.program.table.methods[method].body {
            Body::Builtin(builtin) => {
                self.b.function.hint = Hint::Inline;
                self.builtin(*builtin)
            }
            Body::Written { parameters, expr } => {
                self.b.at(self.program.table.methods[method].name_span);
                for (index, &parameter) in parameters.iter().enumerate() {
                    self.define_local(parameter, self.b.param(1 + index));
                }
                self.expr(*expr)
            }
        }
    }

    fn this(&self) -> Value {
        self.this.expect("every expression is inside a class")
    }

    fn define_local(&mut self, variable: VariableId, value: Value) {
        let local = self.b.variable(representation(self.program.facts.variable_types[variable]));
        self.layout.places.insert(variable, Place::Local(local));
        self.store(variable, value);
    }

    fn load(&mut self, variable: VariableId) -> Value {
        match self.layout.places[&variable] {
            Place::Local(local) => self.b.read(local),
            Place::Field(field) => self.b.load(self.this(), field),
            Place::Global(global) => self.b.load_global(global),
        }
    }

    /// Gives the value as it was stored.
    fn store(&mut self, variable: VariableId, value: Value) -> Value {
        let value = self.coerce(value, representation(self.program.facts.variable_types[variable]));
        match self.layout.places[&variable] {
            Place::Local(local) => self.b.assign(local, value),
            Place::Field(field) => self.b.store(self.this(), field, value),
            Place::Global(global) => self.b.store_global(global, value),
        }
        value
    }

    fn coerce(&mut self, value: Value, ty: ir::Type) -> Value {
        if ty == ir::Type::Any { self.b.boxed(value) } else { self.b.unbox(value, ty) }
    }

    fn unit(&mut self) -> Value {
        self.b.constant(Const::UNIT)
    }

    fn at(&mut self, span: Span) -> &mut Self {
        self.b.at(span);
        self
    }

    /// A cold block that aborts through a primitive.
    fn abort(&mut self, primitive: &str, arguments: &[Value]) -> Block {
        self.b.aside(|b| _ = b.primitive(primitive, arguments))
    }

    /// The value of `yes` if the subject has one of these shapes, and otherwise that of `no`.
    fn by_shape(
        &mut self,
        (subject, shapes): (Value, Set),
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.choose(|b, [yes, no]| b.branch_on_shape(subject, shapes, yes, no), yes, no)
    }

    fn by_truth(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.choose(|b, [yes, no]| b.branch(condition, yes, no), yes, no)
    }

    fn choose(
        &mut self,
        test: impl FnOnce(&mut Builder, [Block; 2]),
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let arms = [self.b.block(), self.b.block()];
        test(&mut self.b, arms);
        self.b.switch_to(arms[0]);
        let value = yes(self);
        let join = self.b.join(self.b.type_of(value));
        self.give(value, join);
        self.b.switch_to(arms[1]);
        let value = no(self);
        self.give(value, join);
        self.b.enter_join(join)
    }

    /// Passes a value to the block where several ways of computing it meet.
    fn give(&mut self, value: Value, join: Block) {
        let value = self.coerce(value, self.b.type_of(self.b.function[join].params[0]));
        self.b.jump(join, &[value]);
    }
}

/// How a value of a static type is held.
fn representation(ty: Type) -> ir::Type {
    match ty {
        Type::INT => ir::Type::I32,
        Type::BOOLEAN => ir::Type::Bool,
        _ => ir::Type::Any,
    }
}

/// What an attribute holds before its initializer has run.
fn default_value(ty: Type) -> Const {
    match ty {
        Type::INT => Const::Int(0),
        Type::BOOLEAN => Const::Bool(false),
        Type::UNIT => Const::UNIT,
        _ => Const::NIL,
    }
}
