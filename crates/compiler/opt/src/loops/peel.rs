//! Running the first turn of a loop by itself.
//!
//! A check cannot move before a loop, which might not reach it. But once a copy of the first turn has passed the check,
//! simplification drops it from the loop, with all the loads and computations that are the same in every turn.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Block, Exit, Function, Module, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Nest;
use crate::effects::touched;
use crate::simplify::assign;

/// The most instructions and blocks in a loop that is copied.
const MOST_PEELED: usize = 120;

/// Peels the innermost loops that repeat a check, and gives whether there were any.
pub fn peel(module: &Module, function: &mut Function, nest: &Nest, budget: &mut usize) -> bool {
    let mut bodies: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &block in nest.graph.order() {
        nest.loops.innermost(block).into_iter().for_each(|header| bodies[header].push(block));
    }
    let outer: FxHashSet<Block> = bodies.keys().filter_map(|header| nest.loops.outer(header)).collect();
    let mut chosen = Vec::new();
    for (header, body) in bodies.iter().filter(|(header, body)| !body.is_empty() && !outer.contains(header)) {
        let size: usize = body.iter().map(|&block| 1 + function[block].insts.len()).sum();
        if let Some(preheader) = nest.preheader(header)
            && size <= MOST_PEELED.min(*budget)
            && !nest.cold[header.index()]
            && repeats_a_check(module, function, nest, body)
        {
            *budget -= size;
            chosen.push((preheader, body));
        }
    }
    chosen.iter().for_each(|&(preheader, body)| copy_first_turn(function, preheader, body));
    if !chosen.is_empty() {
        function.split_edges();
        function.repair_ssa();
    }
    !chosen.is_empty()
}

/// Whether every turn makes the same test, and leaves the loop unless it has one outcome.
fn repeats_a_check(module: &Module, function: &Function, nest: &Nest, body: &[Block]) -> bool {
    let header = body[0];
    let is_inside = |block: &Block| nest.loops.innermost(*block) == Some(header);
    let latches: Vec<Block> = nest.graph.predecessors(header).iter().copied().filter(is_inside).collect();
    let mut invariants: FxHashSet<Value> = FxHashSet::default();
    body.iter().filter(|&&block| latches.iter().all(|&latch| nest.dominators.dominates(block, latch))).any(|&block| {
        let is_invariant =
            |value: &Value, known: &FxHashSet<Value>| known.contains(value) || nest.is_outside(*value, header);
        for &value in &function[block].insts {
            let inst = &function[value];
            let is_load = matches!(inst.op, Op::Load(_) | Op::LoadGlobal(_) | Op::LoadElement(_));
            let is_stable =
                inst.op.is_pure() || (is_load && touched(module, function, value) & nest.writes[header] == 0);
            if is_stable && inst.args.iter().all(|arg| is_invariant(arg, &invariants)) {
                invariants.insert(value);
            }
        }
        let exit = &function[block].exit;
        matches!(exit, Exit::Branch(tested, _) | Exit::Switch(tested, _) if is_invariant(tested, &invariants))
            && exit.successors().filter(is_inside).count() == 1
    })
}

/// The copies use the original values, and say that they stand for them. Repairing the SSA form sorts that out.
fn copy_first_turn(function: &mut Function, preheader: Block, body: &[Block]) {
    let copies: FxHashMap<Block, Block> = body.iter().map(|&block| (block, function.add_block(&[]))).collect();
    for &block in body {
        let (copy, data) = (copies[&block], function[block].clone());
        for &param in &data.params {
            let twin = function.values.push(function[param].clone());
            function[copy].params.push(twin);
            assign(function, copy, param, twin);
        }
        for &value in &data.insts {
            let twin = function.append(copy, function[value].clone());
            if function[value].ty != Type::Void {
                assign(function, copy, value, twin);
            }
        }
        (function[copy].exit, function[copy].is_cold) = (data.exit, data.is_cold);
        for target in function[copy].exit.successors_mut().filter(|target| **target != body[0]) {
            *target = copies.get(target).copied().unwrap_or(*target);
        }
    }
    function[preheader].exit.successors_mut().for_each(|target| *target = copies[&body[0]]);
}
