//! Replacing a branch between two cheap values by a `select`, which cannot be mispredicted.

use cranelift_entity::EntityRef;
use dragoman_ir::{Args, Binary, Block, Exit, Function, Inst, Module, Op, Type, Unary, Value};

/// The most instructions and selects that may stand for one branch. Both arms run, whichever is needed.
const MOST_COST: usize = 4;

pub fn make_selects(module: &mut Module) {
    for func in module.defined() {
        let mut function = module.take(func);
        let cold = function.cold_blocks(&function.graph());
        let mut has_changed = false;
        for block in function.blocks.keys() {
            if let Exit::Branch(condition, arms) = function[block].exit
                && arms.iter().all(|arm| !cold[arm.index()])
            {
                has_changed |= merge_arms(module, &mut function, block, condition, arms).is_some();
            }
        }
        if has_changed {
            function.compact();
        }
        module[func] = function;
    }
}

fn merge_arms(
    module: &mut Module,
    function: &mut Function,
    block: Block,
    condition: Value,
    arms: [Block; 2],
) -> Option<()> {
    let [Exit::Jump(join, yes), Exit::Jump(other, no)] = arms.map(|arm| &function[arm].exit) else { return None };
    let (join, pairs): (Block, Vec<(Value, Value)>) = (*join, yes.iter().copied().zip(no.iter().copied()).collect());
    let insts = [&function[arms[0]].insts[..], &function[arms[1]].insts].concat();
    let cost = insts.len() + pairs.iter().filter(|(yes, no)| yes != no).count();
    if join != *other || cost > MOST_COST || !insts.iter().all(|&value| is_cheap_and_safe(function, value)) {
        return None;
    }
    function[block].insts.extend(insts);
    let mut args = Args::new();
    for (index, (yes, no)) in pairs.into_iter().enumerate() {
        let mut select = Inst::new(Op::Select, &[condition, yes, no], function[yes].ty, function[condition].site);
        let either = module.sets.union(function[yes].shapes, function[no].shapes);
        select.shapes = module.sets.intersection(either, function[function[join].params[index]].shapes);
        args.push(if yes == no { yes } else { function.append(block, select) });
    }
    function[block].exit = Exit::Jump(join, args);
    Some(())
}

fn is_cheap_and_safe(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Binary(operator) => !matches!(operator, Binary::Div | Binary::Rem),
        Op::Unary(operator) => operator != Unary::Sqrt,
        Op::Box => function[inst.args[0]].ty != Type::Float,
        _ => false,
    }
}
