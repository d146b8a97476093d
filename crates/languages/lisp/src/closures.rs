//! Finds how little each local procedure can cost, and which variables must live in the heap.
//!
//! A group of procedures whose every call from outside has the same continuation, and that call each other only in
//! tail position, is a set of labels: a loop, or code that runs in one place. Other procedures that are only called
//! can take their free variables as arguments. Only the rest need a closure.

use std::rc::Rc;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ast::{Arm, Expr, ExprKind, Lambda, LambdaId, Local, Statement, Tables};
use crate::simplify::CALL_CC;

/// The facts about all the code that has been analyzed so far.
#[derive(Default)]
pub struct Closures {
    pub roles: SecondaryMap<Local, Role>,
    /// The assigned locals that more than one function uses.
    pub shared: EntitySet<Local>,
    /// The locals that a lambda mentions and does not bind.
    pub free: SecondaryMap<LambdaId, Vec<Local>>,
    /// Whether some continuation is more than a jump.
    pub captures_continuations: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    #[default]
    Value,
    /// A procedure that is only called, as are the others in its group.
    Called,
    Label,
    /// A continuation that is only called, in the function that made it.
    Exit,
}

/// Two expressions have the same context if their values go to the same place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Context(u32);
entity_impl!(Context);

/// The code of a lambda, or that of the top level.
type Function = Option<LambdaId>;

#[derive(Default)]
struct Uses {
    calls: Vec<Call>,
    escapes: bool,
}

#[derive(Clone, Copy)]
struct Call {
    count: usize,
    context: Context,
    function: Function,
}

struct Walker<'a> {
    facts: &'a mut Closures,
    tables: &'a Tables,
    /// The lambdas around the expression at hand, each with its free locals so far.
    around: Vec<(LambdaId, Vec<Local>)>,
    /// How many lambdas are around each local's binding, and the innermost.
    homes: FxHashMap<Local, (usize, Function)>,
    /// How the procedures and continuations that are in scope have been used so far.
    uses: FxHashMap<Local, Uses>,
    assigned_uses: Vec<(Local, Function)>,
    /// For a context or a lambda that has turned out to be part of another, that other.
    merged: PrimaryMap<Context, Option<Context>>,
    hosts: FxHashMap<LambdaId, Function>,
}

impl Closures {
    pub fn analyze<'a>(&mut self, forms: impl IntoIterator<Item = &'a Expr>, tables: &Tables) {
        let (around, homes, uses, assigned_uses, merged, hosts) = Default::default();
        let mut walker = Walker { facts: self, tables, around, homes, uses, assigned_uses, merged, hosts };
        forms.into_iter().for_each(|form| walker.operand(form));
        for (local, function) in std::mem::take(&mut walker.assigned_uses) {
            if walker.host(function) != walker.host(walker.homes[&local].1) {
                walker.facts.shared.insert(local);
            }
        }
    }
}

impl Walker<'_> {
    fn operand(&mut self, expr: &Expr) {
        let context = self.merged.push(None);
        self.expr(expr, context);
    }

    fn expr(&mut self, expr: &Expr, context: Context) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Unspecified => {}
            ExprKind::Global(global) => {
                let mut entries = self.tables.meanings(*global).filter_map(|global| self.tables.globals[global].entry);
                self.facts.captures_continuations |= entries.any(|entry| CALL_CC.contains(&entry.name));
            }
            ExprKind::Local(local) => {
                self.mention(*local);
                self.uses.entry(*local).and_modify(|uses| uses.escapes = true);
            }
            ExprKind::SetLocal(local, value) => {
                self.mention(*local);
                self.operand(value);
            }
            ExprKind::SetGlobal(_, value) | ExprKind::Define(_, value) => self.operand(value),
            ExprKind::Shadowed(_, meanings) => meanings.iter().for_each(|meaning| self.expr(meaning, context)),
            ExprKind::Cond(arms, otherwise) => {
                arms.iter().for_each(|arm| self.arm(arm, context));
                self.expr(otherwise, context);
            }
            ExprKind::Block(statements, result) => self.block(statements, result, context),
            ExprKind::Lambda(lambda) => {
                let context = self.merged.push(None);
                self.lambda(lambda, context);
            }
            ExprKind::Call(operator, operands) => {
                let call = Call { count: operands.len(), context, function: self.function() };
                match operator.kind {
                    ExprKind::Local(local) if let Some(uses) = self.uses.get_mut(&local) => {
                        uses.calls.push(call);
                        self.mention(local);
                    }
                    _ => self.operand(operator),
                }
                operands.iter().for_each(|operand| self.operand(operand));
            }
            ExprKind::Intrinsic(_, operands) => operands.iter().for_each(|operand| self.operand(operand)),
            ExprKind::WithContinuation(lambda) => self.with_continuation(lambda, context),
        }
    }

    fn arm(&mut self, arm: &Arm, context: Context) {
        if let Some((local, value)) = &arm.subject {
            self.bind(*local);
            self.operand(value);
        }
        self.operand(&arm.test);
        arm.body.iter().for_each(|body| self.expr(body, context));
    }

    /// Groups are decided last first, so that by then all their callers are.
    fn block(&mut self, statements: &[Statement], result: &Expr, context: Context) {
        for statement in statements {
            match statement {
                Statement::Evaluate(value) => self.operand(value),
                Statement::Declare(local) => self.bind(*local),
                Statement::Let(local, value) => {
                    self.bind(*local);
                    self.operand(value);
                }
                Statement::Procedures(group) => group.iter().for_each(|&(local, _)| self.watch(local)),
            }
        }
        self.expr(result, context);
        for statement in statements.iter().rev() {
            if let Statement::Procedures(group) = statement {
                self.group(group);
            }
        }
    }

    fn group(&mut self, group: &[(Local, Rc<Lambda>)]) {
        let outside: Vec<Call> = group.iter().flat_map(|(local, _)| &self.uses[local].calls).copied().collect();
        let inside = self.merged.push(None);
        group.iter().for_each(|(_, lambda)| self.lambda(lambda, inside));

        let uses: Vec<Uses> = group.iter().filter_map(|(local, _)| self.uses.remove(local)).collect();
        let lambdas = || group.iter().map(|(_, lambda)| lambda);
        let takes =
            |lambda: &Lambda, call: &Call| lambda.clauses.iter().any(|clause| clause.arity().accepts(call.count));
        if lambdas().zip(&uses).any(|(lambda, uses)| uses.escapes || !uses.calls.iter().all(|call| takes(lambda, call)))
        {
            return;
        }
        let mut count_in = |context: Context| {
            let context = self.representative(context);
            uses.iter().flat_map(|uses| &uses.calls).filter(|call| self.representative(call.context) == context).count()
        };
        let total: usize = uses.iter().map(|uses| uses.calls.len()).sum();
        let entry = outside
            .first()
            .filter(|entry| count_in(entry.context) == outside.len() && count_in(inside) == total - outside.len());
        let entry = entry.filter(|_| lambdas().all(|lambda| lambda.clauses.len() == 1));
        if let Some(entry) = entry {
            self.merged[inside] = Some(entry.context);
            self.hosts.extend(lambdas().map(|lambda| (lambda.id, entry.function)));
        }
        group
            .iter()
            .for_each(|(local, _)| self.facts.roles[*local] = if entry.is_some() { Role::Label } else { Role::Called });
    }

    fn with_continuation(&mut self, lambda: &Lambda, context: Context) {
        let continuation = lambda.clauses[0].parameters[0];
        self.uses
            .insert(continuation, Uses { escapes: self.tables.locals[continuation].is_assigned, calls: Vec::new() });
        let inside = self.merged.push(None);
        self.lambda(lambda, inside);
        let uses = self.uses.remove(&continuation).unwrap_or_default();
        if !uses.escapes && uses.calls.iter().all(|call| call.count == 1 && self.host(call.function) == Some(lambda.id))
        {
            self.facts.roles[continuation] = Role::Exit;
            self.merged[inside] = Some(context);
            self.hosts.insert(lambda.id, self.function());
        } else {
            self.facts.captures_continuations = true;
        }
    }

    fn lambda(&mut self, lambda: &Lambda, context: Context) {
        self.around.push((lambda.id, Vec::new()));
        for clause in &lambda.clauses {
            clause.parameters.iter().for_each(|&parameter| self.bind(parameter));
            self.expr(&clause.body, context);
        }
        let mut free = self.around.pop().map(|(_, free)| free).unwrap_or_default();
        free.sort_unstable();
        free.dedup();
        free.iter().for_each(|&local| self.note_if_free(local));
        self.facts.free[lambda.id] = free;
    }

    fn watch(&mut self, procedure: Local) {
        self.bind(procedure);
        self.uses.insert(procedure, Uses::default());
    }

    fn bind(&mut self, local: Local) {
        self.homes.insert(local, (self.around.len(), self.function()));
    }

    fn mention(&mut self, local: Local) {
        self.note_if_free(local);
        if self.tables.locals[local].is_assigned {
            self.assigned_uses.push((local, self.function()));
        }
    }

    fn note_if_free(&mut self, local: Local) {
        let is_free = self.homes[&local].0 < self.around.len();
        if let Some((_, free)) = self.around.last_mut().filter(|_| is_free) {
            free.push(local);
        }
    }

    fn function(&self) -> Function {
        self.around.last().map(|&(id, _)| id)
    }

    /// The function whose machine code will hold this one's.
    fn host(&mut self, function: Function) -> Function {
        let Some((id, &outer)) = function.and_then(|id| Some((id, self.hosts.get(&id)?))) else { return function };
        let host = self.host(outer);
        self.hosts.insert(id, host);
        host
    }

    fn representative(&mut self, context: Context) -> Context {
        let Some(outer) = self.merged[context] else { return context };
        let representative = self.representative(outer);
        *self.merged[context].insert(representative)
    }
}
