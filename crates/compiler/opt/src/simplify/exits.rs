//! Deciding a block's exit, and telling its successors what they may assume.

use dragoman_ir::{Args, Binary, Block, Exit, Form, Op, Set, Type, Unary, Value};

use super::Simplifier;
use super::control::Shortcut;

/// The most instructions that are copied to let a jump skip a test.
const MOST_COPIED: usize = 4;

impl Simplifier<'_> {
    pub(super) fn exit(&mut self, block: Block) {
        let mut exit = std::mem::take(&mut self.function[block].exit);
        exit.args_mut().iter_mut().for_each(|arg| *arg = self.operand(*arg));
        let exit = match exit {
            Exit::Branch(condition, targets) => self.branch(condition, targets),
            Exit::Switch(value, cases) => self.switch(value, cases),
            exit => exit,
        };
        match &exit {
            Exit::Jump(target, args) => self.pass(*target, args),
            Exit::Branch(condition, [yes, no]) => {
                self.teach(*yes, *condition, Set::of_truth(true));
                self.teach(*no, *condition, Set::of_truth(false));
            }
            Exit::Switch(value, cases) => cases.iter().for_each(|&(shapes, target)| self.teach(target, *value, shapes)),
            Exit::Return(_) | Exit::Unreachable => {}
        }
        self.function[block].exit = exit;
    }

    fn teach(&mut self, target: Block, value: Value, shapes: Set) {
        (self.edges[target].is_taken, self.edges[target].fact) = (true, Some((value, shapes)));
    }

    fn branch(&mut self, condition: Value, [yes, no]: [Block; 2]) -> Exit {
        let (op, args) = (self.function[condition].op, self.function[condition].args.clone());
        let can_be = |truth: bool| !self.shapes(condition).built_in_common(Set::of_truth(truth)).is_empty();
        match (can_be(true) && self.may_be_taken(yes), can_be(false) && self.may_be_taken(no)) {
            (true, true) => {}
            (can_hold, can_fail) => return self.decided(can_hold.then_some(yes).or(can_fail.then_some(no))),
        }
        match op {
            Op::Unary(Unary::Not) => self.branch(args[0], [no, yes]),
            Op::Unbox => self.switch(args[0], vec![(Set::of_truth(true), yes), (Set::of_truth(false), no)]),
            Op::Binary(Binary::Eq) if self.function[args[0]].ty == Type::Any && self.is_singleton(args[1]) => {
                self.switch(args[0], vec![(self.shapes(args[1]), yes), (Set::ALL, no)])
            }
            _ => Exit::Branch(condition, [yes, no]),
        }
    }

    fn is_singleton(&self, value: Value) -> bool {
        self.shapes(value).single().is_some_and(|shape| self.module[shape].form == Form::Singleton)
    }

    /// Leaves each case exactly the shapes that reach it.
    fn switch(&mut self, value: Value, mut cases: Vec<(Set, Block)>) -> Exit {
        let mut remaining = self.shapes(value);
        cases.retain_mut(|(shapes, target)| {
            let matched = self.module.sets.intersection(remaining, *shapes);
            remaining = self.module.sets.difference(remaining, *shapes);
            *shapes = matched;
            !matched.is_empty() && self.may_be_taken(*target)
        });
        let inst = &self.function[value];
        match cases[..] {
            [] => self.decided(None),
            [(shapes, only)] => {
                self.narrowed.set(value, shapes);
                self.decided(Some(only))
            }
            [(first, yes), (_, no)] if inst.op == Op::Box && self.function[inst.args[0]].ty == Type::Bool => {
                let (truth, targets) = (inst.args[0], if first == Set::of_truth(true) { [yes, no] } else { [no, yes] });
                if self.function[truth].op == Op::Unbox {
                    Exit::Branch(truth, targets)
                } else {
                    self.branch(truth, targets)
                }
            }
            _ => Exit::Switch(value, cases),
        }
    }

    /// A block that is nothing but `unreachable` is never entered.
    fn may_be_taken(&self, target: Block) -> bool {
        !self.function[target].insts.is_empty() || !matches!(self.function[target].exit, Exit::Unreachable)
    }

    fn decided(&mut self, target: Option<Block>) -> Exit {
        self.progress.has_changed_control = true;
        // Being the only way on, it is no rarer than the block before it.
        target
            .inspect(|&target| self.function[target].is_cold = false)
            .map_or(Exit::Unreachable, |target| Exit::Jump(target, Args::new()))
    }

    fn pass(&mut self, target: Block, args: &[Value]) {
        if self.graph.rank(target) <= self.graph.rank(self.block) {
            return;
        }
        let mut incoming = std::mem::take(&mut self.edges[target]);
        if !std::mem::replace(&mut incoming.is_taken, true) {
            incoming.arguments = args.iter().map(|&arg| (Some(arg), Set::EMPTY)).collect();
        }
        for ((agreed, shapes), &arg) in incoming.arguments.iter_mut().zip(args) {
            *agreed = agreed.filter(|&agreed| agreed == arg);
            let passed = self.shapes(arg);
            *shapes = self.module.sets.union(*shapes, passed);
        }
        self.edges[target] = incoming;
        let shortcut = self.shortcut(target, args);
        self.progress.shortcuts.extend(shortcut);
    }

    /// Whether the test that ends a small join is better made here, or needs no making.
    fn shortcut(&mut self, join: Block, args: &[Value]) -> Option<Shortcut> {
        let data = &self.function[join];
        let (Exit::Branch(tested, _) | Exit::Switch(tested, _)) = data.exit else { return None };
        let is_cheap = data.insts.len() <= MOST_COPIED
            && data.insts.iter().all(|&value| value != tested && !self.function[value].op.is_call());
        if !is_cheap || self.graph.predecessors(join).len() < 2 || self.graph.is_loop_header(join) {
            return None;
        }
        let passed = data.params.iter().position(|&param| param == tested).map(|index| args[index]);
        let shapes = self.shapes(passed.unwrap_or(self.replaced(tested)));
        let beyond = match &data.exit {
            Exit::Branch(_, [yes, no]) => {
                shapes.single().map(|_| if shapes == Set::of_truth(true) { *yes } else { *no })
            }
            Exit::Switch(_, cases) => {
                let sets = &mut self.module.sets;
                let mut possible = cases.iter().filter(|&&(case, _)| !sets.intersection(shapes, case).is_empty());
                let (&(case, target), is_alone) = (possible.next()?, possible.next().is_none());
                (is_alone || self.module.sets.is_subset(shapes, case)).then_some(target)
            }
            _ => None,
        };
        // A comparison that is branched on where it is made needs no register for its truth.
        let is_comparison = shapes == Set::BOOL
            && passed.is_some_and(|truth| matches!(self.function[truth].op, Op::Binary(_) | Op::Unary(_) | Op::Box));
        (beyond.is_some() || is_comparison).then_some(Shortcut { from: self.block, beyond })
    }
}
