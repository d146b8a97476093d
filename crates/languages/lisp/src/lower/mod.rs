//! From the core language to the IR.
//!
//! Functions are lowered on demand, starting from the top level, so the prelude costs only what is reached. Its inline
//! procedures are lowered in place, and a test that a constant or a raw type decides leaves no code.

mod calls;
mod constants;
mod control;
mod intrinsics;
mod procedures;
mod variables;

use cranelift_entity::{EntitySet, PrimaryMap};
use dragoman_base::Span;
use dragoman_ir::{self as ir, Block, Builder, Const, Field, Func, Module, Shape, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::control::Destination;
use self::procedures::{Job, Known, Procedure, ProcedureId};
use self::variables::Plan;
use crate::ast::{Expr, ExprKind, Global, LambdaId, Local, RecordType};
use crate::closures::Closures;
use crate::expand::Expander;

/// What lowering remembers from one function to the next, and from one entry of the REPL to the next.
#[derive(Default)]
pub struct Lowering {
    pub closures: Closures,
    pub handles_exceptions: bool,
    pub reenters: bool,
    pub program_name: String,
    plans: FxHashMap<Global, Plan>,
    procedures: PrimaryMap<ProcedureId, Procedure>,
    /// The procedures that top-level definitions make.
    top_level: FxHashMap<LambdaId, ProcedureId>,
    known: FxHashMap<Local, Known>,
    jobs: Vec<Job>,
    records: FxHashMap<RecordType, Shape>,
    /// The record in which each assigned variable lives, if it needs one.
    cells: FxHashMap<Local, (Shape, Field)>,
    /// The prelude's strings, each of which serves every place where its code is lowered.
    messages: FxHashMap<String, Const>,
}

/// One function that is being written.
struct Body<'a> {
    ir: Builder<'a>,
    expander: &'a mut Expander,
    program: &'a mut Lowering,
    /// Each local's value. For one that is assigned, this is its IR variable or its cell.
    locals: FxHashMap<Local, Value>,
    labels: FxHashMap<Local, Block>,
    exits: FxHashMap<Local, Destination>,
    /// For each place where values meet, the blocks that have come with one.
    meetings: Vec<Vec<(Block, Value)>>,
    reached: EntitySet<Block>,
    /// Whether nothing leads to the code that comes next.
    is_dead: bool,
    /// Whether this function is the prelude's.
    is_standard: bool,
    /// How many inline procedures are being lowered. Their code is blamed on the outermost call.
    inlining: usize,
}

impl Lowering {
    /// An assigned local lives in the heap if several functions use it, or if a copy of the stack could undo a store.
    pub fn needs_cell(&self, local: Local) -> bool {
        self.reenters || self.closures.shared.contains(local)
    }

    /// Writes the module's entry, which runs `forms` and gives the value of the last, and all that it reaches.
    /// The globals in `ready` are defined before any use.
    pub fn lower(&mut self, forms: &[Expr], ready: &FxHashSet<Global>, module: &mut Module, expander: &mut Expander) {
        let entry = module.entry;
        let mut body = Body::new(self, module, expander, entry);
        body.ir.set_title("the top level");
        body.plan_definitions(forms, ready);
        let is_open = body.ir.module.is_open;
        if is_open {
            body.expect_bad_calls();
        }
        match forms.split_last() {
            Some((last, others)) if is_open => {
                others.iter().for_each(|form| body.effect(form));
                body.lower(last, Destination::Return);
            }
            _ => {
                forms.iter().for_each(|form| body.effect(form));
                body.deliver_constant(Const::UNIT, Destination::Return);
            }
        }
        body.ir.finish();
        while let Some(job) = self.jobs.pop() {
            let mut body = Body::new(self, module, expander, job.func);
            body.do_job(job);
            body.ir.finish();
        }
    }
}

impl<'a> Body<'a> {
    fn new(program: &'a mut Lowering, module: &'a mut Module, expander: &'a mut Expander, func: Func) -> Self {
        let (locals, labels, exits, meetings, reached) = Default::default();
        let ir = Builder::new(module, func);
        Self {
            ir,
            expander,
            program,
            locals,
            labels,
            exits,
            meetings,
            reached,
            is_dead: false,
            is_standard: false,
            inlining: 0,
        }
    }

    fn lower(&mut self, expr: &Expr, destination: Destination) {
        if self.is_dead {
            return;
        }
        let span = expr.span;
        match &expr.kind {
            ExprKind::Literal(datum) => {
                let value = self.literal(datum);
                self.deliver(value, destination);
            }
            ExprKind::Unspecified => self.deliver_constant(Const::UNIT, destination),
            ExprKind::Local(local) => self.at(span).read_local(*local, destination),
            ExprKind::Global(global) => self.at(span).read_global(*global, destination),
            ExprKind::SetLocal(local, value) => {
                let value = self.value(value);
                self.assign_local(*local, value);
                self.deliver_constant(Const::UNIT, destination);
            }
            ExprKind::SetGlobal(global, value) | ExprKind::Define(global, value) => {
                self.store_global(*global, value, matches!(expr.kind, ExprKind::Define(..)), span);
                self.deliver_constant(Const::UNIT, destination);
            }
            ExprKind::Shadowed(local, meanings) => {
                let value = self.local_contents(*local);
                let (undefined, defined) = self.split_on_shape(value, ir::Set::only(Shape::UNSET));
                self.enter(defined).lower(&meanings[0], destination);
                self.enter(undefined).lower(&meanings[1], destination);
            }
            ExprKind::Cond(arms, otherwise) => self.cond(arms, otherwise, destination),
            ExprKind::Block(statements, result) => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.lower(result, destination);
            }
            ExprKind::Lambda(lambda) => {
                let closure = self.at(span).closure(lambda);
                self.deliver(closure, destination);
            }
            ExprKind::Call(operator, operands) => self.call(operator, operands, span, destination),
            ExprKind::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands, span, destination),
            ExprKind::WithContinuation(lambda) => self.with_continuation(lambda, span, destination),
        }
    }

    fn at(&mut self, span: Span) -> &mut Self {
        if self.inlining == 0 && !self.is_standard {
            self.ir.at(span);
        }
        self
    }

    fn boxed(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.ir.boxed(value)).collect()
    }

    /// A value as the type that an operation needs, which the prelude has made sure that it can be.
    fn coerce(&mut self, value: Value, ty: Type) -> Value {
        match (self.ir.function.as_constant(value), ty) {
            _ if self.ir.type_of(value) == ty => value,
            (Some(constant @ Const::Int(_)), Type::Int | Type::I32)
            | (Some(constant @ Const::Float(_)), Type::Float)
            | (Some(constant @ Const::Bool(_)), Type::Bool) => self.ir.raw(constant, ty),
            _ => {
                let boxed = self.ir.boxed(value);
                self.ir.unbox(boxed, ty)
            }
        }
    }
}
