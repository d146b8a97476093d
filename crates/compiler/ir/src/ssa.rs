//! Turning assignments into static single assignment form (Cytron and others, 1991).
//!
//! Front ends assign to variables. Passes that copy code assign to *values*, to say that a copy now stands for the
//! original. Either way this finds where the definitions meet, and renames every use.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::graph::{Dominators, Graph};
use crate::{Block, Exit, Function, Op, Scoped, Value};

/// For each block, the variables that meet there, each with its new parameter.
type Phis = SecondaryMap<Block, Vec<(Value, Value)>>;

impl Function {
    /// Removes every [`Op::Assign`] and [`Op::Copy`]. A variable must be assigned on every path to each of its uses.
    pub fn repair_ssa(&mut self) {
        let graph = self.graph();
        let dominators = Dominators::new(&graph);
        let definitions = self.definitions(&graph);
        let phis = self.place_phis(&graph, &dominators, &definitions);
        let mut current: Scoped<Value, Value> = Scoped::default();
        for &block in dominators.preorder() {
            current.enter(block, &dominators);
            phis[block].iter().for_each(|&(variable, phi)| current.set(variable, phi));
            self.rename(block, &mut current, &definitions);
            if let Exit::Jump(target, _) = self[block].exit {
                for &(variable, _) in &phis[target] {
                    let value = current.get(variable).unwrap_or_else(|| self.undefined(self[variable].ty));
                    let Exit::Jump(_, args) = &mut self[block].exit else { unreachable!("the exit is still a jump") };
                    args.push(value);
                }
            }
        }
    }

    /// The blocks that define each value which is assigned to.
    fn definitions(&self, graph: &Graph<Block>) -> SecondaryMap<Value, SmallVec<[Block; 2]>> {
        let mut definitions: SecondaryMap<Value, SmallVec<[Block; 2]>> = SecondaryMap::new();
        let members =
            |block: Block| self[block].params.iter().chain(&self[block].insts).map(move |&value| (block, value));
        for (block, value) in graph.order().iter().copied().flat_map(members) {
            if let Op::Assign(variable) = self[value].op {
                definitions[variable].push(block);
            }
        }
        for (block, value) in graph.order().iter().copied().flat_map(members) {
            if !definitions[value].is_empty() {
                definitions[value].push(block);
            }
        }
        definitions
    }

    fn place_phis(
        &mut self,
        graph: &Graph<Block>,
        dominators: &Dominators<Block>,
        definitions: &SecondaryMap<Value, SmallVec<[Block; 2]>>,
    ) -> Phis {
        let frontiers = dominators.frontiers(graph);
        let mut phis = Phis::new();
        for (variable, blocks) in definitions.iter().filter(|(_, blocks)| blocks.len() > 1) {
            // Outside this block's subtree the variable can be unassigned, so it is not used there.
            let scope = blocks.iter().fold(blocks[0], |scope, &block| dominators.common(scope, block));
            let mut pending = blocks.to_vec();
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block.index()] {
                    let is_new = phis[join].last().is_none_or(|&(last, _)| last != variable);
                    if is_new && join != scope && dominators.dominates(scope, join) {
                        let phi = self.add_param(join, self[variable].ty);
                        self[phi].shapes = self[variable].shapes;
                        phis[join].push((variable, phi));
                        pending.push(join);
                    }
                }
            }
        }
        phis
    }

    fn rename(
        &mut self,
        block: Block,
        current: &mut Scoped<Value, Value>,
        definitions: &SecondaryMap<Value, SmallVec<[Block; 2]>>,
    ) {
        let is_assigned = |value: &Value| !definitions[*value].is_empty();
        self[block].params.iter().copied().filter(is_assigned).for_each(|param| current.set(param, param));
        let mut insts = std::mem::take(&mut self[block].insts);
        insts.retain(|&value| {
            for index in 0..self[value].args.len() {
                self[value].args[index] = self.current_value(self[value].args[index], current);
            }
            match self[value].op {
                Op::Assign(variable) => current.set(variable, self[value].args[0]),
                Op::Copy => current.set(value, self[value].args[0]),
                _ if is_assigned(&value) => current.set(value, value),
                _ => {}
            }
            !matches!(self[value].op, Op::Assign(_) | Op::Copy)
        });
        self[block].insts = insts;
        let mut exit = std::mem::take(&mut self[block].exit);
        exit.args_mut().iter_mut().for_each(|arg| *arg = self.current_value(*arg, current));
        self[block].exit = exit;
    }

    fn current_value(&mut self, value: Value, current: &Scoped<Value, Value>) -> Value {
        match current.get(value) {
            Some(definition) => definition,
            None if self[value].op == Op::Variable => self.undefined(self[value].ty),
            None => value,
        }
    }
}
