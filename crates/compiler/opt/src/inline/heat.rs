//! Guessing how often code runs, and what it costs to copy.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::{Dominators, Loops};
use dragoman_ir::{Block, Exit, Func, Function, Hint, Module, Op};

use crate::call_graph::CallGraph;

/// About how many loops are around a piece of code, counting those around its callers, and recursion as two.
/// Zero is code that runs a few times at most.
pub type Heat = u32;

const RECURSION: Heat = 2;
const HOTTEST: Heat = 6;

pub fn of_functions(module: &Module, calls: &CallGraph) -> SecondaryMap<Func, Heat> {
    let mut heat: SecondaryMap<Func, Heat> = SecondaryMap::new();
    for group in calls.groups.iter().rev() {
        // Nothing is known about the callers of a closure.
        let from_callers = group.iter().map(|&func| {
            if calls[func].is_root && func != module.entry { heat[func].max(RECURSION) } else { heat[func] }
        });
        let own = from_callers.max().unwrap_or(0) + if calls[group[0]].is_recursive { RECURSION } else { 0 };
        for &func in group {
            heat[func] = if module[func].hint == Hint::Cold { 0 } else { own.min(HOTTEST) };
        }
        for &func in group {
            let (function, depths) = (&module[func], of_blocks(&module[func]));
            for (block, data) in function.blocks.iter() {
                for &value in &data.insts {
                    if let (Op::Call(callee), Some(depth)) = (function[value].op, depths[block.index()])
                        && calls[callee].group != calls[func].group
                    {
                        heat[callee] = heat[callee].max(heat[func] + depth);
                    }
                }
            }
        }
    }
    heat
}

/// The number of loops around each block, or nothing for a cold one.
pub fn of_blocks(function: &Function) -> Vec<Option<Heat>> {
    let graph = function.graph();
    let (cold, loops) = (function.cold_blocks(&graph), Loops::new(&graph, &Dominators::new(&graph)));
    let depth = |block: Block| (graph.is_reachable(block) && !cold[block.index()]).then(|| loops.depth(block));
    function.blocks.keys().map(depth).collect()
}

/// About the number of machine instructions. Cold code counts less: it costs compile time, but no cache.
pub fn size(function: &Function) -> usize {
    let cold = function.cold_blocks(&function.graph());
    let cost = |&value: &dragoman_ir::Value| match function[value].op {
        Op::New(_) => 4 + function[value].args.len(),
        op if op.is_call() || matches!(op, Op::Primitive(_)) => 3 + function[value].args.len(),
        _ => 1,
    };
    let sizes = function.blocks.iter().map(|(block, data)| {
        let exit = if matches!(data.exit, Exit::Branch(..) | Exit::Switch(..)) {
            data.exit.successors().count() - 1
        } else {
            0
        };
        (exit + data.insts.iter().map(cost).sum::<usize>()) * if cold[block.index()] { 1 } else { 4 }
    });
    sizes.sum::<usize>() / 4
}

/// What a copy of the function costs to compile, where cold code counts in full.
pub fn bulk(function: &Function) -> usize {
    function.values.len() + function.blocks.len()
}
