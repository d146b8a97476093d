//! Locals and globals.

use dragoman_base::Span;
use dragoman_ir::{self as ir, Const, Set, Shape, ShapeData, Type, Value};
use rustc_hash::FxHashSet;

use super::Body;
use super::control::Destination;
use super::procedures::{Known, ProcedureId};
use crate::ast::{Expr, ExprKind, Global, Local};
use crate::prelude::Style;
use crate::syntax::Name;

pub const UNSET: Set = Set::only(Shape::UNSET);

/// How a global is compiled.
#[derive(Debug, Clone, Copy)]
pub enum Plan {
    Constant(Const),
    Procedure(ProcedureId),
    Variable {
        place: ir::Global,
        /// Whether it may be read while it is still unset.
        is_checked: bool,
        /// The procedure that it probably holds.
        guess: Option<ProcedureId>,
    },
    /// The program never gives it a value.
    Unbound,
}

impl Body<'_> {
    pub(super) fn bind(&mut self, local: Local, value: Value) {
        let place = if !self.expander.tables.locals[local].is_assigned {
            value
        } else if let Some((shape, _)) = self.cell(local) {
            let contents = [self.ir.boxed(value)];
            self.ir.new_object(shape, &contents)
        } else {
            let (variable, value) = (self.ir.variable(Type::Any), self.ir.boxed(value));
            self.ir.assign(variable, value);
            variable
        };
        self.locals.insert(local, place);
    }

    /// Each cell has a shape of its own, so that the optimizer finds its type apart from the others'.
    fn cell(&mut self, local: Local) -> Option<(Shape, ir::Field)> {
        let module = &mut *self.ir.module;
        let name = self.expander.tables.names.text(self.expander.tables.locals[local].name);
        self.program.needs_cell(local).then(|| {
            *self.program.cells.entry(local).or_insert_with(|| {
                let field = module.add_field(name, Type::Any, true);
                (module.add_shape(ShapeData::record(format!("cell.{name}"), vec![field])), field)
            })
        })
    }

    /// What a local holds, which may be unset.
    pub(super) fn local_contents(&mut self, local: Local) -> Value {
        if let Some(&Known::Procedure(procedure)) = self.program.known.get(&local)
            && self.program.procedures[procedure].is_direct
        {
            let constant = self.procedure_constant(procedure);
            return self.ir.constant(constant);
        }
        let place = self.locals[&local];
        if !self.expander.tables.locals[local].is_assigned {
            return place;
        }
        match self.cell(local) {
            Some((_, field)) => self.ir.load(place, field),
            None => self.ir.read(place),
        }
    }

    pub(super) fn read_local(&mut self, local: Local, destination: Destination) {
        let value = self.local_contents(local);
        let info = &self.expander.tables.locals[local];
        if let (name, true) = (info.name, info.is_used_early) {
            let (unset, set) = self.split_on_shape(value, UNSET);
            self.enter(unset).fail("%used-early", name);
            self.enter(set);
        }
        self.deliver(value, destination);
    }

    pub(super) fn assign_local(&mut self, local: Local, value: Value) {
        let (place, value) = (self.locals[&local], self.ir.boxed(value));
        match self.cell(local) {
            Some((_, field)) => self.ir.store(place, field, value),
            None => self.ir.assign(place, value),
        }
    }

    fn fail(&mut self, failure: &str, name: Name) {
        let name = self.symbol(name);
        let name = self.ir.constant(name);
        self.call_prelude(failure, &[name], Destination::Return);
    }

    /// A global that is defined once, before any use, and never assigned, is whatever constant it is defined as.
    pub(super) fn plan_definitions(&mut self, forms: &[Expr], ready: &FxHashSet<Global>) {
        for form in forms {
            let ExprKind::Define(global, value) = &form.kind else { continue };
            let info = &self.expander.tables.globals[*global];
            let is_ready = ready.contains(global) && !info.is_open;
            let is_constant = is_ready && !info.is_assigned;
            let procedure =
                if let ExprKind::Lambda(lambda) = &value.kind { Some(self.top_level_procedure(lambda)) } else { None };
            let plan = match (procedure, self.program.plans.get(global)) {
                (Some(procedure), _) if is_constant => Plan::Procedure(procedure),
                (_, Some(&Plan::Variable { place, is_checked, guess })) => {
                    Plan::Variable { place, is_checked, guess: procedure.or(guess) }
                }
                // A macro that a library exports may assign the library's variables in a later entry.
                _ => match (is_constant && !self.ir.module.is_open).then(|| self.constant_plan(value)).flatten() {
                    Some(plan) => plan,
                    None => {
                        self.new_variable(*global, if is_ready { Const::Undefined } else { Const::UNSET }, procedure)
                    }
                },
            };
            self.program.plans.insert(*global, plan);
        }
    }

    fn constant_plan(&mut self, value: &Expr) -> Option<Plan> {
        match &value.kind {
            ExprKind::Lambda(lambda) => Some(Plan::Procedure(self.top_level_procedure(lambda))),
            ExprKind::Global(global) => {
                let global = self.expander.tables.resolve(*global);
                let is_planned =
                    self.program.plans.contains_key(&global) || self.expander.tables.globals[global].entry.is_some();
                is_planned
                    .then(|| self.plan(global))
                    .filter(|plan| matches!(plan, Plan::Constant(_) | Plan::Procedure(_)))
            }
            _ => self.constant_expression(value).map(Plan::Constant),
        }
    }

    fn new_variable(&mut self, global: Global, initial: Const, guess: Option<ProcedureId>) -> Plan {
        let name = self.expander.tables.names.text(self.expander.tables.globals[global].name);
        Plan::Variable {
            place: self.ir.module.add_global(name, Type::Any, initial),
            is_checked: initial == Const::UNSET,
            guess,
        }
    }

    /// # Panics
    /// If the prelude defines the global as anything but a constant.
    pub(super) fn plan(&mut self, global: Global) -> Plan {
        if let Some(&plan) = self.program.plans.get(&global) {
            return plan;
        }
        let info = &self.expander.tables.globals[global];
        let plan = match info.entry {
            Some(entry) => {
                let value = self.expander.prelude_value(global);
                self.program.closures.analyze([&value], &self.expander.tables);
                match self.constant_plan(&value).expect("the prelude runs no code at the start") {
                    Plan::Constant(initial) if entry.style == Style::Variable => {
                        self.new_variable(global, initial, None)
                    }
                    plan => plan,
                }
            }
            None if self.expander.is_unbound(global) && !info.is_open => Plan::Unbound,
            None => self.new_variable(global, Const::UNSET, None),
        };
        *self.program.plans.entry(global).or_insert(plan)
    }

    pub(super) fn read_global(&mut self, global: Global, destination: Destination) {
        let global = self.expander.tables.resolve(global);
        match self.plan(global) {
            Plan::Constant(constant) => self.deliver_constant(constant, destination),
            Plan::Procedure(procedure) => {
                let constant = self.procedure_constant(procedure);
                self.deliver_constant(constant, destination);
            }
            Plan::Variable { place, is_checked, .. } => {
                let value = self.ir.load_global(place);
                if is_checked {
                    let (unset, set) = self.split_on_shape(value, UNSET);
                    self.enter(unset).read_fallback(global, destination);
                    self.enter(set);
                }
                self.deliver(value, destination);
            }
            Plan::Unbound => self.read_fallback(global, destination),
        }
    }

    /// What a global means while it has no value.
    pub(super) fn read_fallback(&mut self, global: Global, destination: Destination) {
        let info = &self.expander.tables.globals[global];
        match info.fallback {
            _ if self.is_dead => {}
            Some(fallback) => self.read_global(fallback, destination),
            None => self.fail(if info.is_defined && !info.is_open { "%used-early" } else { "%unbound" }, info.name),
        }
    }

    pub(super) fn store_global(&mut self, global: Global, value: &Expr, is_definition: bool, span: Span) {
        let plan = self.plan(global);
        if is_definition && matches!(plan, Plan::Constant(_) | Plan::Procedure(_)) {
            return;
        }
        let value = self.value(value);
        let info = &self.expander.tables.globals[global];
        let (name, needs_value) = (info.name, !is_definition && info.fallback.is_none());
        match self.at(span).plan(global) {
            _ if self.is_dead => {}
            Plan::Variable { place, is_checked, .. } => {
                if is_checked && needs_value {
                    self.meet(|body, destination| body.read_global(global, destination));
                }
                let value = self.ir.boxed(value);
                self.ir.store_global(place, value);
            }
            Plan::Unbound => self.fail("%unbound", name),
            Plan::Constant(_) | Plan::Procedure(_) => self.fail("%immutable", name),
        }
    }
}
