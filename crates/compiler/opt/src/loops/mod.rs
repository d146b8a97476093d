//! Taking out of loops what is the same in every turn.

mod hoist;
mod peel;

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::{Dominators, Graph, Loops};
use dragoman_ir::{Block, Function, Module, Value};

use self::hoist::Hoister;
use crate::effects::{Effects, Places};
use crate::simplify::simplify;

/// What peeling may add to a program.
const PEELING_BUDGET: usize = 4000;

pub fn optimize_loops(module: &mut Module) {
    let (effects, hoister, mut budget) = (Effects::of(module), Hoister::new(module), PEELING_BUDGET);
    for func in module.defined() {
        let mut function = module.take(func);
        if let Some(mut nest) = Nest::of(module, &effects, &function) {
            let has_hoisted = hoister.hoist(module, &mut function, &mut nest);
            if peel::peel(module, &mut function, &nest, &mut budget) || has_hoisted {
                simplify(module, &effects, &mut function);
            }
        }
        module[func] = function;
    }
}

/// The loops of one function, each named by its header.
struct Nest {
    graph: Graph<Block>,
    dominators: Dominators<Block>,
    loops: Loops<Block>,
    cold: Vec<bool>,
    /// Where each value is defined. A constant is taken to be in the entry block.
    homes: Vec<Block>,
    /// What each loop may write, with the loops inside it.
    writes: SecondaryMap<Block, Places>,
}

impl Nest {
    fn of(module: &Module, effects: &Effects, function: &Function) -> Option<Self> {
        let graph = function.graph();
        graph.order().iter().find(|&&block| graph.is_loop_header(block))?;
        let dominators = Dominators::new(&graph);
        let loops = Loops::new(&graph, &dominators);
        let (mut homes, mut writes) = (vec![Block::ENTRY; function.values.len()], SecondaryMap::new());
        // Backwards, so that a loop is complete when its header passes it on to the loop around it.
        for &block in graph.order().iter().rev() {
            let data = &function[block];
            data.params.iter().chain(&data.insts).for_each(|value| homes[value.index()] = block);
            let Some(header) = loops.innermost(block) else { continue };
            data.insts.iter().for_each(|&value| writes[header] |= effects.writes(module, function, value));
            if let Some(outer) = loops.outer(header).filter(|_| block == header) {
                writes[outer] |= writes[header];
            }
        }
        Some(Self { cold: function.cold_blocks(&graph), graph, dominators, loops, homes, writes })
    }

    /// The one block from which the loop is entered.
    fn preheader(&self, header: Block) -> Option<Block> {
        let mut entries =
            self.graph.predecessors(header).iter().filter(|&&from| !self.dominators.dominates(header, from));
        entries.next().copied().filter(|_| entries.next().is_none())
    }

    /// Whether a value that the loop uses is defined before it.
    fn is_outside(&self, value: Value, header: Block) -> bool {
        !self.dominators.dominates(header, self.homes[value.index()])
    }
}
