//! Procedures as functions, closures and labels.

use std::rc::Rc;

use cranelift_entity::entity_impl;
use dragoman_ir::{Const, Func, Hint, Shape, ShapeData, StaticData, Type, Value};

use super::Body;
use super::control::Destination;
use crate::ast::{Lambda, Local};
use crate::closures::Role;
use crate::prelude::{self, Style};

/// With more free variables than this, passing each one costs more than a closure.
const MOST_LIFTED: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProcedureId(u32);
entity_impl!(ProcedureId);

pub struct Procedure {
    pub lambda: Rc<Lambda>,
    /// Whether its functions take the captures as their first parameters. Otherwise they take the closure.
    pub is_direct: bool,
    pub captures: Vec<Local>,
    /// The local through which a closure knows itself.
    own: Option<Local>,
    is_standard: bool,
    /// The function of each clause, once it is needed.
    functions: Vec<Option<Func>>,
    shape: Option<Shape>,
    constant: Option<Const>,
}

/// A local whose value is known to be a certain lambda.
#[derive(Clone)]
pub enum Known {
    Procedure(ProcedureId),
    /// With the locals that it needs from the function in which it ends up.
    Label(Rc<Lambda>, Rc<[Local]>),
}

/// A function that is declared and not yet written.
pub struct Job {
    pub func: Func,
    task: Task,
}

enum Task {
    Clause(ProcedureId, usize),
    /// What a dynamic call of a direct procedure runs.
    Adapter(ProcedureId, usize),
    BadCall,
}

impl Body<'_> {
    pub(super) fn top_level_procedure(&mut self, lambda: &Rc<Lambda>) -> ProcedureId {
        let procedure = self.new_procedure(lambda, true, Vec::new(), None);
        self.program.procedures[procedure].is_standard = lambda.style.is_some();
        self.program.top_level.insert(lambda.id, procedure);
        procedure
    }

    fn new_procedure(
        &mut self,
        lambda: &Rc<Lambda>,
        is_direct: bool,
        captures: Vec<Local>,
        own: Option<Local>,
    ) -> ProcedureId {
        let (functions, is_standard) = (vec![None; lambda.clauses.len()], self.is_standard || lambda.style.is_some());
        let lambda = lambda.clone();
        self.program.procedures.push(Procedure {
            lambda,
            is_direct,
            captures,
            own,
            is_standard,
            functions,
            shape: None,
            constant: None,
        })
    }

    /// The values that these lambdas need from around them. A label or a direct procedure stands for what it needs.
    fn needs<'l>(
        &self,
        lambdas: impl IntoIterator<Item = &'l Rc<Lambda>>,
        is_own: impl Fn(Local) -> bool,
    ) -> Vec<Local> {
        let mut needs = Vec::new();
        for &local in lambdas
            .into_iter()
            .flat_map(|lambda| &self.program.closures.free[lambda.id])
            .filter(|&&local| !is_own(local))
        {
            match self.program.known.get(&local) {
                Some(Known::Label(_, inner)) => needs.extend_from_slice(inner),
                Some(&Known::Procedure(id)) if self.program.procedures[id].is_direct => {
                    needs.extend(&self.program.procedures[id].captures)
                }
                _ => needs.push(local),
            }
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// The value of a lambda expression.
    pub(super) fn closure(&mut self, lambda: &Rc<Lambda>) -> Value {
        let procedure = self.program.top_level.get(&lambda.id).copied();
        let procedure =
            procedure.unwrap_or_else(|| self.new_procedure(lambda, false, self.needs([lambda], |_| false), None));
        if self.program.procedures[procedure].captures.is_empty() {
            let constant = self.procedure_constant(procedure);
            return self.ir.constant(constant);
        }
        self.allocate(procedure)
    }

    pub(super) fn bind_procedures(&mut self, group: &[(Local, Rc<Lambda>)]) {
        let mut members: Vec<Local> = group.iter().map(|&(local, _)| local).collect();
        members.sort_unstable();
        let needs = self.needs(group.iter().map(|(_, lambda)| lambda), |local| members.binary_search(&local).is_ok());
        let role = self.program.closures.roles[members[0]];
        let is_direct = needs.is_empty() || (role == Role::Called && needs.len() <= MOST_LIFTED);
        let shared_needs: Rc<[Local]> = needs.as_slice().into();
        let mut closures = Vec::new();
        for (local, lambda) in group {
            let known = if role == Role::Label {
                Known::Label(lambda.clone(), shared_needs.clone())
            } else if is_direct {
                Known::Procedure(self.new_procedure(lambda, true, needs.clone(), None))
            } else {
                let procedure =
                    self.new_procedure(lambda, false, self.needs([lambda], |other| other == *local), Some(*local));
                closures.push((*local, procedure));
                Known::Procedure(procedure)
            };
            self.program.known.insert(*local, known);
        }
        self.allocate_together(&closures);
    }

    /// Closures that capture each other are made in turn, and then given the ones that came after them.
    fn allocate_together(&mut self, closures: &[(Local, ProcedureId)]) {
        let mut holes = Vec::new();
        for &(local, procedure) in closures {
            let missing = self.program.procedures[procedure]
                .captures
                .iter()
                .enumerate()
                .filter(|(_, capture)| !self.locals.contains_key(capture));
            holes.extend(missing.map(|(index, &capture)| (local, procedure, index, capture)));
            let closure = self.allocate(procedure);
            self.locals.insert(local, closure);
        }
        for (local, procedure, index, capture) in holes {
            let shape = self.shape_of(procedure);
            let field = self.ir.module[shape].fields[index];
            self.ir.module[field].is_mutable = true;
            self.ir.store(self.locals[&local], field, self.locals[&capture]);
        }
    }

    fn allocate(&mut self, procedure: ProcedureId) -> Value {
        let (shape, captures) = (self.shape_of(procedure), self.captured_values(procedure));
        self.ir.new_object(shape, &captures)
    }

    pub(super) fn captured_values(&mut self, procedure: ProcedureId) -> Vec<Value> {
        let captures = self.program.procedures[procedure].captures.iter();
        captures
            .map(|capture| match self.locals.get(capture) {
                Some(&value) => self.ir.boxed(value),
                None => self.ir.constant(Const::Undefined),
            })
            .collect()
    }

    /// The one closure of a procedure that captures nothing.
    pub(super) fn procedure_constant(&mut self, procedure: ProcedureId) -> Const {
        self.program.procedures[procedure].constant.unwrap_or_else(|| {
            let shape = self.shape_of(procedure);
            *self.program.procedures[procedure]
                .constant
                .insert(self.ir.module.add_static(StaticData::Values(shape, Vec::new())))
        })
    }

    fn shape_of(&mut self, id: ProcedureId) -> Shape {
        let procedure = &self.program.procedures[id];
        if let Some(shape) = procedure.shape {
            return shape;
        }
        let (lambda, is_direct, tables) = (procedure.lambda.clone(), procedure.is_direct, &self.expander.tables);
        let field =
            |&local: &Local| self.ir.module.add_field(tables.names.text(tables.locals[local].name), Type::Any, false);
        let mut data = ShapeData::record("", procedure.captures.iter().map(field).collect());
        data.name = self.name_of(&lambda).into();
        data.label = if lambda.name.is_some() { format!("procedure {}", data.name) } else { "procedure".into() };
        data.arity = lambda.clauses.is_empty().then_some(0);
        let shape = *self.program.procedures[id].shape.insert(self.ir.module.add_shape(data));
        for (index, clause) in lambda.clauses.iter().enumerate() {
            let func = if is_direct {
                self.declare(&lambda, 1 + clause.parameters.len(), Task::Adapter(id, index))
            } else {
                self.function_of(id, index)
            };
            self.ir.module[func].has_rest = clause.has_rest;
            self.ir.module.add_clause(shape, func);
        }
        shape
    }

    pub(super) fn function_of(&mut self, id: ProcedureId, clause: usize) -> Func {
        let procedure = &self.program.procedures[id];
        if let Some(func) = procedure.functions[clause] {
            return func;
        }
        let (lambda, leading) =
            (procedure.lambda.clone(), if procedure.is_direct { procedure.captures.len() } else { 1 });
        let func = self.declare(&lambda, leading + lambda.clauses[clause].parameters.len(), Task::Clause(id, clause));
        if let Some(Style::Cold | Style::Failure) = lambda.style {
            self.ir.module[func].hint = Hint::Cold;
        }
        *self.program.procedures[id].functions[clause].insert(func)
    }

    fn declare(&mut self, lambda: &Lambda, parameters: usize, task: Task) -> Func {
        let name = self.name_of(lambda).to_owned();
        let func = self.ir.module.declare(name, &vec![Type::Any; parameters], Type::Any);
        self.program.jobs.push(Job { func, task });
        func
    }

    fn name_of(&self, lambda: &Lambda) -> &str {
        lambda
            .name
            .map_or("lambda", |name| prelude::as_seen(self.expander.tables.names.text(name), self.expander.dialect))
    }

    /// Gives the module a function for calls that go wrong, once it has a call that can.
    pub(super) fn expect_bad_calls(&mut self) {
        if self.ir.module.bad_call.is_none() {
            let func = self.ir.module.declare("bad-call", &[Type::Any, Type::Int, Type::Int], Type::Any);
            self.program.jobs.push(Job { func, task: Task::BadCall });
            self.ir.module.bad_call = Some(func);
        }
    }

    pub(super) fn do_job(&mut self, job: Job) {
        let parameters = self.ir.function.params().to_vec();
        self.is_standard = true;
        match job.task {
            Task::BadCall => self.call_prelude("%bad-call", &parameters, Destination::Return),
            Task::Adapter(id, clause) => self.call_clause(id, clause, None, &parameters[1..], Destination::Return),
            Task::Clause(id, clause) => {
                let procedure = &self.program.procedures[id];
                let lambda = procedure.lambda.clone();
                let clause = &lambda.clauses[clause];
                let (leading, arguments) = parameters.split_at(parameters.len() - clause.parameters.len());
                self.is_standard = procedure.is_standard;
                self.at(lambda.span).receive_captures(id, leading);
                clause.parameters.iter().zip(arguments).for_each(|(&parameter, &value)| self.bind(parameter, value));
                self.lower(&clause.body, Destination::Return);
            }
        }
    }

    fn receive_captures(&mut self, id: ProcedureId, leading: &[Value]) {
        let Procedure { is_direct, captures, own, shape, .. } = &self.program.procedures[id];
        match shape.filter(|_| !is_direct) {
            None => self.locals.extend(captures.iter().copied().zip(leading.iter().copied())),
            Some(shape) => {
                self.locals.extend(own.map(|own| (own, leading[0])));
                for (&capture, field) in captures.iter().zip(self.ir.module[shape].fields.clone()) {
                    self.locals.insert(capture, self.ir.load(leading[0], field));
                }
            }
        }
    }
}
