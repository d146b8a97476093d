//! A function's tail calls of itself become a loop.

use dragoman_ir::{Args, Block, Exit, Func, Function, Op};

pub fn make_loops(func: Func, function: &mut Function) {
    let is_self_call = |function: &Function, block: Block| {
        function[block].insts.last().is_some_and(|&last| function[last].is_tail && function[last].op == Op::Call(func))
    };
    if !function.blocks.keys().any(|block| is_self_call(function, block)) {
        return;
    }
    // The old parameters move to the loop's header, so their uses need no change.
    let header = function.split_block(Block::ENTRY, 0);
    function[header].params = std::mem::take(&mut function[Block::ENTRY].params);
    let mut arguments = Args::new();
    for old in function[header].params.clone() {
        let new = function.add_param(Block::ENTRY, function[old].ty);
        function[new].shapes = function[old].shapes;
        arguments.push(new);
    }
    function[Block::ENTRY].exit = Exit::Jump(header, arguments);
    for block in function.blocks.keys() {
        if is_self_call(function, block)
            && let Some(call) = function[block].insts.pop()
        {
            function[block].exit = Exit::Jump(header, std::mem::take(&mut function[call].args));
        }
    }
}
