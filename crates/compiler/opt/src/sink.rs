//! Boxing a float where the box is needed, which is often only in an error message.
//!
//! The back end moves plain arithmetic down to its uses by itself, but a box has a branch in it.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::{Dominators, Loops};
use dragoman_ir::{Block, Function, Module, Op, Type, Value};

pub fn sink_boxes(module: &mut Module) {
    for function in module.functions.values_mut() {
        if function.insts().any(|value| is_float_box(function, value)) {
            sink(function);
        }
    }
}

fn is_float_box(function: &Function, value: Value) -> bool {
    function[value].op == Op::Box && function[function[value].args[0]].ty == Type::Float
}

/// For each box, the lowest block above all its hot uses that is in no more loops than the box was.
fn hot_homes(function: &Function) -> (SecondaryMap<Value, Option<Block>>, Vec<bool>) {
    let graph = function.graph();
    let (dominators, cold) = (Dominators::new(&graph), function.cold_blocks(&graph));
    let loops = Loops::new(&graph, &dominators);
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in graph.order().iter().rev().filter(|block| !cold[block.index()]) {
        let data = &function[block];
        let args = data.insts.iter().flat_map(|&value| &function[value].args).chain(data.exit.args());
        for &arg in args.filter(|&&arg| is_float_box(function, arg)) {
            homes[arg] = Some(homes[arg].map_or(block, |home| dominators.common(block, home)));
        }
        for &value in &data.insts {
            while let Some(home) =
                homes[value].filter(|&home| loops.innermost(home).is_some_and(|header| !loops.contains(header, block)))
            {
                homes[value] = dominators.parent(home);
            }
        }
    }
    (homes, cold)
}

fn sink(function: &mut Function) {
    let (homes, cold) = hot_homes(function);
    let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    let mut is_moved: SecondaryMap<Value, bool> = SecondaryMap::new();
    for block in function.blocks.keys().filter(|block| !cold[block.index()]) {
        for &value in
            function[block].insts.iter().filter(|&&value| is_float_box(function, value) && homes[value] != Some(block))
        {
            is_moved[value] = true;
            homes[value].inspect(|&home| arrivals[home].push(value));
        }
    }
    for block in function.blocks.keys() {
        let insts = std::mem::replace(&mut function[block].insts, std::mem::take(&mut arrivals[block]));
        // A cold use gets a box of its own.
        let copy_boxes = |function: &mut Function, args: &mut [Value]| {
            for arg in args.iter_mut().filter(|arg| cold[block.index()] && is_moved[**arg]) {
                *arg = function.append(block, function[*arg].clone());
            }
        };
        for value in insts.into_iter().filter(|&value| !is_moved[value]) {
            let mut args = std::mem::take(&mut function[value].args);
            copy_boxes(function, &mut args);
            function[value].args = args;
            function[block].insts.push(value);
        }
        let mut exit = std::mem::take(&mut function[block].exit);
        copy_boxes(function, exit.args_mut());
        function[block].exit = exit;
    }
}
