//! Where variables live.

use dragoman_ir::{Const, Field, Global, ShapeData, Type, Value};

use super::{Body, faults, natives};
use crate::ast::Mention;
use crate::resolution::{VariableId, VariableKind};

#[derive(Clone, Copy)]
pub struct GlobalSlot {
    value: Global,
    is_defined: Global,
    /// Whether any text so far declares it.
    pub is_declared: bool,
}

/// Where a function finds a local, or the cell that holds it.
#[derive(Clone, Copy)]
pub enum Place {
    Fixed(Value),
    Variable(Value),
    /// A field of the function's first parameter.
    Captured(Field),
}

impl Body<'_, '_> {
    /// Gives a variable its first value. A declaration in a loop makes a new variable each time.
    pub(super) fn declare(&mut self, variable: VariableId, value: Value) {
        let facts = &self.script.resolution.variables[variable];
        if facts.is_global() {
            let (slot, yes) = (self.global(variable, true), self.b.bool(true));
            self.b.store_global(slot.value, value);
            self.b.store_global(slot.is_defined, yes);
            return;
        }
        let place = if self.needs_cell(variable) {
            let field = self.b.module.add_field(&*facts.name, Type::Any, true);
            let shape = self.b.module.add_shape(ShapeData::record(format!("{}.cell", facts.name), vec![field]));
            self.script.cells.insert(variable, shape);
            Place::Fixed(self.b.new_object(shape, &[value]))
        } else if facts.is_reassigned {
            let variable = self.b.variable(Type::Any);
            self.b.assign(variable, value);
            Place::Variable(variable)
        } else {
            Place::Fixed(value)
        };
        self.places.insert(variable, place);
    }

    pub(super) fn read(&mut self, mention: &Mention) -> Value {
        let variable = self.script.resolution.variable_of(mention);
        if self.script.resolution.variables[variable].is_global() {
            let global = self.defined_global(variable, mention);
            return self.b.load_global(global);
        }
        let held = self.held(variable);
        self.cell_field(variable).map_or(held, |field| self.b.load(held, field))
    }

    pub(super) fn assign(&mut self, mention: &Mention, value: Value) {
        let variable = self.script.resolution.variable_of(mention);
        if self.script.resolution.variables[variable].is_global() {
            let global = self.defined_global(variable, mention);
            self.b.store_global(global, value);
        } else if let Some(field) = self.cell_field(variable) {
            let cell = self.held(variable);
            self.b.store(cell, field, value);
        } else if let Some(&Place::Variable(variable)) = self.places.get(&variable) {
            self.b.assign(variable, value);
        }
        // Otherwise this is the variable's own initializer, whose value is about to replace this one.
    }

    /// What a closure copies to capture a local: its value, or its cell.
    pub(super) fn held(&mut self, variable: VariableId) -> Value {
        match self.places[&variable] {
            Place::Fixed(value) => value,
            Place::Variable(variable) => self.b.read(variable),
            Place::Captured(field) => self.b.load(self.b.param(0), field),
        }
    }

    pub(super) fn needs_cell(&self, variable: VariableId) -> bool {
        let facts = &self.script.resolution.variables[variable];
        facts.is_captured && facts.is_reassigned
    }

    fn cell_field(&self, variable: VariableId) -> Option<Field> {
        self.script.cells.get(&variable).map(|&shape| self.b.module[shape].fields[0])
    }

    /// Says that a global has been defined wherever the text from `position` on is running.
    pub(super) fn note_defined(&mut self, mention: &Mention, position: u32) {
        self.script.defined_from.entry(self.script.resolution.variable_of(mention)).or_insert(position);
    }

    fn defined_global(&mut self, variable: VariableId, mention: &Mention) -> Global {
        let slot = self.global(variable, false);
        if self.script.defined_from.get(&variable).is_none_or(|&position| mention.name.span.start < position) {
            let is_defined = self.b.at(mention.name.span).load_global(slot.is_defined);
            let undefined = faults::undefined_variable(&mut self.b, &mention.name.text);
            self.b.require(is_defined, undefined);
        }
        slot.value
    }

    fn global(&mut self, variable: VariableId, declares: bool) -> GlobalSlot {
        let (facts, module) = (&self.script.resolution.variables[variable], &mut *self.b.module);
        let slot = self.script.lasting.globals.entry(facts.name.clone()).or_insert_with(|| {
            let native = if let VariableKind::Native(native) = facts.kind {
                Some(natives::define(module, native))
            } else {
                None
            };
            GlobalSlot {
                value: module.add_global(&*facts.name, Type::Any, native.unwrap_or(Const::Undefined)),
                is_defined: module.add_global(
                    format!("{}.defined", facts.name),
                    Type::Bool,
                    Const::Bool(native.is_some()),
                ),
                is_declared: false,
            }
        });
        slot.is_declared |= declares;
        *slot
    }
}
