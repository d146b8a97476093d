//! Closures: what they capture, and their bodies.

use std::rc::Rc;

use dragoman_ir::{Builder, Const, Field, Func, Module, Shape, ShapeData, StaticData, Type, Value};

use super::variables::Place;
use super::{Body, Script};
use crate::ast::{Function, Mention};
use crate::resolution::{FunctionKind, VariableId};

/// What the first parameter of a function holds: it is the closure, or for a method the class.
pub struct Environment {
    pub captures: Vec<(VariableId, Field)>,
    /// The variable that names the closure or class itself, where it can never name anything else.
    itself: Option<VariableId>,
}

/// A function whose body is yet to be written.
pub struct Pending<'a> {
    pub func: Func,
    pub function: &'a Function,
    pub environment: Rc<Environment>,
}

impl<'a> Pending<'a> {
    pub(super) fn write(self, module: &mut Module, script: &mut Script<'a>) {
        let (resolution, title) = (script.resolution, format!("{}()", self.function.name.text));
        let facts = &resolution.functions[self.function.id];
        let mut body = Body::new(Builder::new(module, self.func), script, &title);
        let params = body.b.function.params().to_vec();
        body.places
            .extend(self.environment.captures.iter().map(|&(variable, field)| (variable, Place::Captured(field))));
        body.places.extend(self.environment.itself.map(|variable| (variable, Place::Fixed(params[0]))));
        let named = self.function.parameters.iter().map(|parameter| resolution.variable_of(parameter));
        for (variable, &value) in facts.this.into_iter().chain(named).zip(&params[1..]) {
            body.declare(variable, value);
        }
        body.this = facts.this.map(|_| params[1]);
        if facts.kind == FunctionKind::Initializer {
            body.default_result = params[1];
        }
        body.statements(&self.function.body);
        body.finish();
    }
}

impl<'a> Body<'a, '_> {
    pub(super) fn function(&mut self, mention: &Mention, function: &'a Function) {
        let (name, environment) = (&*function.name.text, self.environment(mention, std::slice::from_ref(function)));
        let fields = environment.captures.iter().map(|&(_, field)| field).collect();
        let shape =
            self.b.module.add_shape(ShapeData { label: format!("<fn {name}>"), ..ShapeData::record(name, fields) });
        let func = self.b.module.declare(name, &vec![Type::Any; 1 + function.parameters.len()], Type::Any);
        self.b.module.add_clause(shape, func);
        self.close(mention, shape, &environment, None);
        self.script.pending.push(Pending { func, function, environment });
    }

    /// A field for each variable that any of `functions` captures.
    pub(super) fn environment(&mut self, mention: &Mention, functions: &[Function]) -> Rc<Environment> {
        let resolution = self.script.resolution;
        let itself = Some(resolution.variable_of(mention)).filter(|&variable| !self.needs_cell(variable));
        let captured = functions.iter().flat_map(|function| resolution.functions[function.id].captures.iter().copied());
        let mut variables: Vec<VariableId> = captured.filter(|&variable| Some(variable) != itself).collect();
        variables.sort_unstable();
        variables.dedup();
        let mut field =
            |variable: VariableId| self.b.module.add_field(&*resolution.variables[variable].name, Type::Any, false);
        Rc::new(Environment {
            captures: variables.into_iter().map(|variable| (variable, field(variable))).collect(),
            itself,
        })
    }

    /// Makes a closure or a class, whose fields are its superclass and its captures, and declares its variable.
    pub(super) fn close(
        &mut self,
        mention: &Mention,
        shape: Shape,
        environment: &Environment,
        superclass: Option<Value>,
    ) {
        let variable = self.script.resolution.variable_of(mention);
        if environment.itself.is_none() {
            let nil = self.b.constant(Const::NIL);
            self.declare(variable, nil);
        }
        let captured = environment.captures.iter().map(|&(variable, _)| self.held(variable));
        let contents: Vec<Value> = superclass.into_iter().chain(captured).collect();
        // A global's declaration runs only once, so no other run can tell that its object was there before.
        let object = if contents.is_empty() && self.script.resolution.variables[variable].is_global() {
            let object = self.b.module.add_static(StaticData::Values(shape, Vec::new()));
            self.b.constant(object)
        } else {
            self.b.at(mention.name.span).new_object(shape, &contents)
        };
        if environment.itself.is_none() { self.assign(mention, object) } else { self.declare(variable, object) }
    }
}
