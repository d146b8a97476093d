//! Control flow. An expression is lowered with the destination of its value, so a test becomes a branch, a call at the
//! end becomes a tail call, and nested choices need no values in between.

use dragoman_ir::{Block, Const, Set, Shape, Type, Value};

use super::Body;
use crate::ast::{Arm, Expr, Statement};

const FALSE: Set = Set::only(Shape::FALSE);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Return,
    /// An index in `Body::meetings`.
    Meeting(usize),
    /// To the second block if the value is false, and otherwise to the first.
    Branch(Block, Block),
}

impl Body<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        self.meet(|body, destination| body.lower(expr, destination))
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn effect(&mut self, expr: &Expr) {
        let mut arrivals = self.arrivals(|body, destination| body.lower(expr, destination));
        let nothing = self.ir.constant(Const::UNIT);
        arrivals.iter_mut().for_each(|(_, value)| *value = nothing);
        self.join(&arrivals);
    }

    /// Has `write` deliver a value by any number of paths, and goes on where they meet.
    pub(super) fn meet(&mut self, write: impl FnOnce(&mut Self, Destination)) -> Value {
        let arrivals = self.arrivals(write);
        self.join(&arrivals)
    }

    fn arrivals(&mut self, write: impl FnOnce(&mut Self, Destination)) -> Vec<(Block, Value)> {
        self.meetings.push(Vec::new());
        write(self, Destination::Meeting(self.meetings.len() - 1));
        self.meetings.pop().unwrap_or_default()
    }

    fn join(&mut self, arrivals: &[(Block, Value)]) -> Value {
        self.is_dead = arrivals.is_empty();
        let Some(&(first_block, first)) = arrivals.first() else { return self.ir.constant(Const::Undefined) };
        if arrivals.len() == 1 {
            self.ir.switch_to(first_block);
            return first;
        }
        // Values that are all of one raw type stay raw.
        let mut all_are = |ty: &Type| {
            arrivals
                .iter()
                .all(|&(_, value)| self.ir.module.sets.is_subset(self.ir.function[value].shapes, Set::of_type(*ty)))
        };
        let ty = [Type::Int, Type::Float, Type::Bool].into_iter().find(&mut all_are).unwrap_or(Type::Any);
        let is_one_value = arrivals.iter().all(|&(_, value)| value == first);
        let join = if is_one_value { self.ir.block() } else { self.ir.join(ty) };
        for &(block, value) in arrivals {
            self.ir.switch_to(block);
            let value = (!is_one_value).then(|| self.coerce(value, ty));
            self.ir.jump(join, value.as_slice());
        }
        self.ir.switch_to(join).function[join].params.first().copied().unwrap_or(first)
    }

    pub(super) fn deliver(&mut self, value: Value, destination: Destination) {
        if self.is_dead {
            return;
        }
        match destination {
            Destination::Return => {
                let value = self.ir.boxed(value);
                self.ir.ret(value);
            }
            Destination::Meeting(index) => self.meetings[index].push((self.ir.current_block(), value)),
            Destination::Branch(yes, no)
                if self.ir.type_of(value) == Type::Bool && self.ir.function.as_constant(value).is_none() =>
            {
                self.reached.extend([yes, no]);
                self.ir.branch(value, yes, no);
            }
            Destination::Branch(yes, no) => self.branch_on_shape(value, FALSE, no, yes),
        }
        self.is_dead = true;
    }

    pub(super) fn deliver_constant(&mut self, constant: Const, destination: Destination) {
        let value = self.ir.constant(constant);
        self.deliver(value, destination);
    }

    /// Delivers the outcome of a test that `write` makes by going to one of two blocks.
    pub(super) fn deliver_test(&mut self, destination: Destination, write: impl FnOnce(&mut Self, Block, Block)) {
        if let Destination::Branch(yes, no) = destination {
            return write(self, yes, no);
        }
        let (yes, no) = (self.ir.block(), self.ir.block());
        write(self, yes, no);
        self.enter(yes).deliver_constant(Const::Bool(true), destination);
        self.enter(no).deliver_constant(Const::Bool(false), destination);
    }

    pub(super) fn branch_on_shape(&mut self, value: Value, shapes: Set, yes: Block, no: Block) {
        if std::mem::replace(&mut self.is_dead, true) {
            return;
        }
        let possible = self.ir.function[value].shapes;
        let sets = &mut self.ir.module.sets;
        let certain = if sets.intersection(possible, shapes).is_empty() {
            Some(no)
        } else {
            sets.is_subset(possible, shapes).then_some(yes)
        };
        if let Some(target) = certain {
            self.reached.insert(target);
            self.ir.jump(target, &[]);
        } else {
            self.reached.extend([yes, no]);
            let value = self.ir.boxed(value);
            self.ir.branch_on_shape(value, shapes, yes, no);
        }
    }

    /// The blocks in which the value has one of these shapes, and in which it has not.
    pub(super) fn split_on_shape(&mut self, value: Value, shapes: Set) -> (Block, Block) {
        let (yes, no) = (self.ir.block(), self.ir.block());
        self.branch_on_shape(value, shapes, yes, no);
        (yes, no)
    }

    pub(super) fn split_on(&mut self, condition: Value) -> (Block, Block) {
        let (yes, no) = (self.ir.block(), self.ir.block());
        self.deliver(condition, Destination::Branch(yes, no));
        (yes, no)
    }

    /// Goes on in a block, once all the branches to it are written.
    pub(super) fn enter(&mut self, block: Block) -> &mut Self {
        self.is_dead = !self.reached.contains(block);
        self.ir.switch_to(block);
        self
    }

    pub(super) fn mark_cold(&mut self) {
        let block = self.ir.current_block();
        self.ir.function[block].is_cold = true;
    }

    pub(super) fn end_path(&mut self) {
        if !std::mem::replace(&mut self.is_dead, true) {
            self.ir.unreachable();
        }
    }

    pub(super) fn cond(&mut self, arms: &[Arm], otherwise: &Expr, destination: Destination) {
        for Arm { subject, test, body } in arms {
            if let Some((local, value)) = subject {
                let value = self.value(value);
                self.bind(*local, value);
            }
            let no = self.ir.block();
            match (body, destination) {
                (None, Destination::Branch(yes, _)) => self.lower(test, Destination::Branch(yes, no)),
                (None, _) => {
                    let (value, yes) = (self.value(test), self.ir.block());
                    self.deliver(value, Destination::Branch(yes, no));
                    self.enter(yes).deliver(value, destination);
                }
                (Some(body), _) => {
                    let yes = self.ir.block();
                    self.lower(test, Destination::Branch(yes, no));
                    self.enter(yes).lower(body, destination);
                }
            }
            if self.enter(no).is_dead {
                return;
            }
        }
        self.lower(otherwise, destination);
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        match statement {
            _ if self.is_dead => {}
            Statement::Evaluate(expr) => self.effect(expr),
            Statement::Let(local, expr) => {
                let value = self.value(expr);
                self.bind(*local, value);
            }
            Statement::Declare(local) => {
                let unset = self.ir.constant(Const::UNSET);
                self.bind(*local, unset);
            }
            Statement::Procedures(group) => self.bind_procedures(group),
        }
    }
}
