//! Turning assignments into static single assignment form.
//!
//! Front ends assign to variables. Passes that copy code assign to *values*, to say that a copy now stands for the
//! original. Either way this finds where the definitions meet, and renames every use.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::graph::{Dominators, Graph};
use crate::{Block, Exit, Function, Op, Scoped, Value};

/// For each block, the variables that meet there, each with its new parameter.
type Phis = SecondaryMap<Block, Vec<(Value, Value)>>;

type Variables = SecondaryMap<Value, Option<Box<Occurrences>>>;

#[derive(Default, Clone)]
struct Occurrences {
    definitions: SmallVec<[Block; 4]>,
    uses: SmallVec<[Block; 4]>,
}

impl Function {
    /// Removes every [`Op::Assign`] and [`Op::Copy`]. A variable must be assigned on every path to each of its uses.
    pub fn repair_ssa(&mut self) {
        let graph = self.graph();
        let dominators = Dominators::new(&graph);
        let variables = self.occurrences(&graph);
        let phis = self.place_phis(&graph, &variables);
        let mut current: Scoped<Value, Value> = Scoped::default();
        for &block in dominators.preorder() {
            current.enter(block, &dominators);
            phis[block].iter().for_each(|&(variable, phi)| current.set(variable, phi));
            self.rename(block, &mut current, &variables);
            if let Exit::Jump(target, _) = self[block].exit {
                for &(variable, _) in &phis[target] {
                    let value = current.get(variable).unwrap_or_else(|| self.undefined(self[variable].ty));
                    let Exit::Jump(_, args) = &mut self[block].exit else { unreachable!("the exit is still a jump") };
                    args.push(value);
                }
            }
        }
    }

    /// Where each value that is assigned to is defined, and where it is used before that block defines it.
    fn occurrences(&self, graph: &Graph<Block>) -> Variables {
        let mut variables = Variables::new();
        for value in graph.order().iter().flat_map(|&block| &self[block].insts) {
            if let Op::Assign(variable) = self[*value].op {
                variables[variable].get_or_insert_default();
            }
        }
        for &block in graph.order() {
            let data = &self[block];
            for value in data.params.iter().chain(&data.insts).map(Some).chain([None]) {
                for &arg in value.map_or(data.exit.args(), |&value| &self[value].args) {
                    let variable = variables.get_mut(arg).and_then(Option::as_mut);
                    if let Some(variable) = variable.filter(|variable| variable.definitions.last() != Some(&block)) {
                        variable.uses.push(block);
                    }
                }
                let defined =
                    value.map(|&value| if let Op::Assign(variable) = self[value].op { variable } else { value });
                if let Some(variable) = defined.and_then(|value| variables.get_mut(value)?.as_mut()) {
                    variable.definitions.push(block);
                }
            }
        }
        variables
    }

    fn place_phis(&mut self, graph: &Graph<Block>, variables: &Variables) -> Phis {
        let mut phis = Phis::new();
        let mut states = vec![State::default(); self.blocks.len()];
        for (variable, occurrences) in variables.iter() {
            let Some(occurrences) = occurrences.as_ref().filter(|found| found.definitions.len() > 1) else { continue };
            for join in meeting_points(graph, occurrences, &mut states) {
                let phi = self.add_param(join, self[variable].ty);
                self[phi].shapes = self[variable].shapes;
                phis[join].push((variable, phi));
            }
        }
        phis
    }

    fn rename(&mut self, block: Block, current: &mut Scoped<Value, Value>, variables: &Variables) {
        let is_assigned = |value: &Value| variables[*value].is_some();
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

/// What one block knows about the variable that is being placed.
#[derive(Default, Clone, Copy)]
struct State {
    defines: bool,
    is_live: bool,
    /// The definition that holds on entry: the end of a block, or with `true` the phi at its start.
    reaching: Option<(Block, bool)>,
}

/// The blocks where the variable is live and different definitions arrive. The work is proportional to the
/// variable's live range, which for most is a few blocks however large the function.
fn meeting_points(graph: &Graph<Block>, variable: &Occurrences, states: &mut [State]) -> Vec<Block> {
    variable.definitions.iter().for_each(|block| states[block.index()].defines = true);
    let (mut live, mut pending) = (Vec::new(), variable.uses.to_vec());
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut states[block.index()].is_live, true) {
            live.push(block);
            pending.extend(graph.predecessors(block).iter().filter(|from| !states[from.index()].defines));
        }
    }
    live.sort_unstable_by_key(|&block| graph.rank(block));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &live {
            let phi = Some((block, true));
            let leaving = |&from: &Block| {
                if states[from.index()].defines { Some((from, false)) } else { states[from.index()].reaching }
            };
            let mut arriving = graph.predecessors(block).iter().filter_map(leaving);
            let first = arriving.next();
            let is_agreed = states[block.index()].reaching != phi && arriving.all(|other| Some(other) == first);
            let reaching = if is_agreed { first } else { phi };
            changed |= std::mem::replace(&mut states[block.index()].reaching, reaching) != reaching;
        }
    }
    let joins = live.iter().copied().filter(|&block| states[block.index()].reaching == Some((block, true))).collect();
    live.iter().chain(&variable.definitions).for_each(|block| states[block.index()] = State::default());
    joins
}
