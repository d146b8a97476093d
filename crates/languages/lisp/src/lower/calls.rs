//! Calls: as jumps, in line, direct, and dynamic, whichever is the cheapest that is known to be right.

use std::rc::Rc;

use dragoman_base::Span;
use dragoman_ir::{Binary, Const, Shape, Value};

use super::Body;
use super::control::Destination;
use super::procedures::{Known, ProcedureId};
use super::variables::{Plan, UNSET};
use crate::ast::{Clause, Expr, ExprKind, Global, Lambda, Local};
use crate::closures::Role;
use crate::prelude::Style;

impl Body<'_> {
    pub(super) fn call(&mut self, operator: &Expr, operands: &[Expr], span: Span, destination: Destination) {
        match operator.kind {
            ExprKind::Local(local) if let Some(&exit) = self.exits.get(&local) => self.lower(&operands[0], exit),
            ExprKind::Local(local) if let Some(known) = self.program.known.get(&local).cloned() => {
                let arguments = self.values(operands);
                match known {
                    Known::Label(lambda, _) => {
                        self.at(span).jump_to_label(local, &lambda.clauses[0], &arguments, destination)
                    }
                    Known::Procedure(procedure) => {
                        let closure = self.locals.get(&local).copied();
                        self.at(span).call_procedure(procedure, closure, &arguments, destination);
                    }
                }
            }
            ExprKind::Global(global) => self.call_global(global, operator.span, operands, span, destination),
            _ => {
                let (callee, arguments) = (self.value(operator), self.values(operands));
                self.at(span).call_value(callee, &arguments, destination);
            }
        }
    }

    /// A variable is read before the operands are evaluated. If it then holds what it was expected to, or is still
    /// unset so that a standard procedure is meant, the call is as cheap as that of a constant, but for the test.
    fn call_global(&mut self, global: Global, name: Span, operands: &[Expr], span: Span, destination: Destination) {
        let global = self.expander.tables.resolve(global);
        let plan = self.plan(global);
        if let Plan::Procedure(procedure) = plan {
            let arguments = self.values(operands);
            return self.at(span).call_procedure(procedure, None, &arguments, destination);
        }
        let fallback = self.expander.tables.globals[global].fallback.map(|fallback| self.plan(fallback));
        let (callee, standard) = match (plan, fallback) {
            (Plan::Variable { place, is_checked: true, .. }, Some(Plan::Procedure(standard))) => {
                (self.ir.load_global(place), Some(standard))
            }
            _ => (self.at(name).meet(|body, destination| body.read_global(global, destination)), None),
        };
        let arguments = self.values(operands);
        self.at(span);
        if let Some(standard) = standard {
            let (unset, set) = self.split_on_shape(callee, UNSET);
            self.enter(unset).call_procedure(standard, None, &arguments, destination);
            self.ir.function[set].is_cold = !self.expander.tables.globals[global].is_defined;
            self.enter(set);
        }
        if let Plan::Variable { guess: Some(guess), .. } = plan {
            let expected = self.procedure_constant(guess);
            let (expected, callee) = (self.ir.constant(expected), self.ir.boxed(callee));
            let is_expected = self.ir.binary(Binary::Eq, callee, expected);
            let (same, other) = self.split_on(is_expected);
            self.enter(same).call_procedure(guess, None, &arguments, destination);
            self.enter(other);
        }
        self.call_value(callee, &arguments, destination);
    }

    /// # Panics
    /// If the prelude has no such procedure.
    pub(super) fn call_prelude(&mut self, name: &str, arguments: &[Value], destination: Destination) {
        let global = self.expander.prelude_global(name);
        let Plan::Procedure(procedure) = self.plan(global) else { panic!("`{name}` is a procedure") };
        self.call_procedure(procedure, None, arguments, destination);
    }

    fn call_procedure(
        &mut self,
        id: ProcedureId,
        closure: Option<Value>,
        arguments: &[Value],
        destination: Destination,
    ) {
        if self.is_dead {
            return;
        }
        let lambda = self.program.procedures[id].lambda.clone();
        if let (Some(Style::Folding), [first, middle @ .., last]) = (lambda.style, arguments)
            && !middle.is_empty()
        {
            let step = |left, &right| {
                self.meet(|body, destination| body.call_procedure(id, None, &[left, right], destination))
            };
            let left = middle.iter().fold(*first, step);
            return self.call_procedure(id, None, &[left, *last], destination);
        }
        if lambda.style.is_some() && lambda.name.is_some_and(|name| self.expander.tables.names.text(name) == "vector") {
            let vector = self.array(Shape::VECTOR, arguments);
            return self.deliver(vector, destination);
        }
        match lambda.clauses.iter().position(|clause| clause.arity().accepts(arguments.len())) {
            Some(_) if self.ir.module.is_open && matches!(lambda.style, Some(Style::Cold | Style::Failure)) => {
                self.call_compiled_once(id, arguments, destination);
            }
            Some(index) => {
                let arguments = self.parameter_values(&lambda.clauses[index], arguments);
                self.call_clause(id, index, closure, &arguments, destination);
            }
            None => {
                let callee = closure.unwrap_or_else(|| {
                    let constant = self.procedure_constant(id);
                    self.ir.constant(constant)
                });
                let counts = [arguments.len() as i64, 0].map(|count| self.ir.int(count));
                self.call_prelude("%bad-call", &[callee, counts[0], counts[1]], destination);
            }
        }
    }

    /// Each piece of an open module is compiled with all that it calls directly. That is wasted on a cold procedure,
    /// which is therefore called through its closure.
    fn call_compiled_once(&mut self, id: ProcedureId, arguments: &[Value], destination: Destination) {
        self.mark_cold();
        let constant = self.procedure_constant(id);
        let callee = self.ir.constant(constant);
        let result = self.meet(|body, destination| body.call_value(callee, arguments, destination));
        if self.program.procedures[id].lambda.style == Some(Style::Failure) {
            self.end_path();
        }
        self.deliver(result, destination);
    }

    /// The arguments, with those that a rest parameter takes made into a list.
    fn parameter_values(&mut self, clause: &Clause, arguments: &[Value]) -> Vec<Value> {
        let (required, further) = arguments.split_at(clause.arity().required);
        let list = clause.has_rest.then(|| {
            further.iter().rfold(self.ir.constant(Const::EMPTY), |rest, &item| {
                let item = self.ir.boxed(item);
                self.ir.new_object(Shape::PAIR, &[item, rest])
            })
        });
        required.iter().copied().chain(list).collect()
    }

    pub(super) fn call_clause(
        &mut self,
        id: ProcedureId,
        index: usize,
        closure: Option<Value>,
        values: &[Value],
        destination: Destination,
    ) {
        let procedure = &self.program.procedures[id];
        let lambda = procedure.lambda.clone();
        if matches!(lambda.style, Some(Style::Inline | Style::Folding)) && procedure.is_direct {
            self.inlining += 1;
            self.run_here(&lambda.clauses[index], values, destination);
            self.inlining -= 1;
            return;
        }
        let leading = if procedure.is_direct { self.captured_values(id) } else { closure.into_iter().collect() };
        let (func, values) = (self.function_of(id, index), self.boxed(values));
        let result = self.ir.call(func, &[leading, values].concat());
        match lambda.style {
            Some(Style::Failure) => self.end_path(),
            Some(Style::Plain | Style::Cold | Style::Inline) if !self.is_standard => self.deliver(result, destination),
            _ => self.deliver_call(result, destination),
        }
    }

    fn run_here(&mut self, clause: &Clause, values: &[Value], destination: Destination) {
        clause.parameters.iter().zip(values).for_each(|(&parameter, &value)| self.bind(parameter, value));
        self.lower(&clause.body, destination);
    }

    fn call_value(&mut self, callee: Value, arguments: &[Value], destination: Destination) {
        if !self.is_dead {
            self.expect_bad_calls();
            let (callee, arguments) = (self.ir.boxed(callee), self.boxed(arguments));
            let result = self.ir.call_value(callee, &arguments);
            self.deliver_call(result, destination);
        }
    }

    /// Delivers the result of the call that was just written, which is a tail call if it is to be returned.
    pub(super) fn deliver_call(&mut self, result: Value, destination: Destination) {
        if destination == Destination::Return && !std::mem::replace(&mut self.is_dead, true) {
            self.ir.tail_return(result);
        } else {
            self.deliver(result, destination);
        }
    }

    /// All the calls of a label have the same destination, so its body is lowered at the first.
    fn jump_to_label(&mut self, label: Local, clause: &Clause, arguments: &[Value], destination: Destination) {
        if std::mem::replace(&mut self.is_dead, true) {
            return;
        }
        let values = self.parameter_values(clause, arguments);
        let values = self.boxed(&values);
        if let Some(&block) = self.labels.get(&label) {
            return self.ir.jump(block, &values);
        }
        let block = self.ir.function.add_block(&vec![dragoman_ir::Type::Any; values.len()]);
        self.labels.insert(label, block);
        self.reached.insert(block);
        self.ir.jump(block, &values);
        let parameters = self.ir.function[block].params.clone();
        self.enter(block).run_here(clause, &parameters, destination);
    }

    pub(super) fn with_continuation(&mut self, lambda: &Rc<Lambda>, span: Span, destination: Destination) {
        let Clause { parameters, body, .. } = &lambda.clauses[0];
        if self.program.closures.roles[parameters[0]] == Role::Exit {
            self.exits.insert(parameters[0], destination);
            self.lower(body, destination);
        } else {
            let receiver = self.at(span).closure(lambda);
            self.call_prelude("call/cc", &[receiver], destination);
        }
    }
}
