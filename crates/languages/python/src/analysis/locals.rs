//! Passes that follow a function's local variables.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::bytecode::ConstantKind;
use crate::ir::{Block, Function, Inst, InstData, Op, Value};

/// Drops the check before each load of a local that is bound on every path.
pub fn remove_needless_checks(function: &mut Function) {
    if function.minor > 11 {
        return;
    }
    let code = function.code;
    let mut bound_at: SecondaryMap<Block, Option<Vec<bool>>> = SecondaryMap::new();
    bound_at[Function::ENTRY] = Some((0..code.local_count()).map(|local| local < code.parameter_count()).collect());
    let mut needed = FxHashSet::default();
    let mut pending = std::collections::BTreeSet::from([Function::ENTRY]);
    while let Some(block) = pending.pop_first() {
        let mut bound = bound_at[block].clone().expect("a pending block has been reached");
        let mut reach = |block: Block, bound: &[bool]| {
            let met: Vec<bool> = match &bound_at[block] {
                Some(old) => old.iter().zip(bound).map(|(&old, &new)| old && new).collect(),
                None => bound.to_vec(),
            };
            if bound_at[block].as_ref() != Some(&met) {
                bound_at[block] = Some(met);
                pending.insert(block);
            }
        };
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            data.handler.into_iter().for_each(|handler| reach(handler, &bound));
            if data.op == Op::CheckLocal && !bound[data.argument as usize] {
                needed.insert(inst);
            }
            if matches!(data.op, Op::CheckLocal | Op::StoreLocal | Op::DeleteLocal) {
                bound[data.argument as usize] = data.op != Op::DeleteLocal;
            }
        }
        function.successors(block).for_each(|successor| reach(successor, &bound));
    }
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| function.insts[*inst].op != Op::CheckLocal || needed.contains(inst));
    }
}

/// The values whose identity the function asks about, with `is` or `id`.
pub fn identity_operands<'f>(function: &'f Function) -> impl Iterator<Item = Value> + 'f {
    let is_singleton = |value| matches!(function.literal(value), Some(ConstantKind::None | ConstantKind::Bool(_)));
    let operands = move |inst: &'f InstData| match inst.op {
        Op::Is if !inst.inputs.iter().any(|&value| is_singleton(value)) => &inst.inputs[..],
        Op::Call if function.call(inst).loader.is_some_and(|loader| function.name_of(loader) == "id") => {
            &inst.inputs[2..]
        }
        _ => &[],
    };
    function.insts.values().flat_map(operands).copied()
}

/// Equal numbers without objects are one object to `is`. Where that could show, each result gets an object at once.
pub fn box_where_identity_shows(function: &mut Function) {
    let watched: FxHashSet<Value> = identity_operands(function).collect();
    let loads = watched.iter().filter_map(|&value| function.maker(value)).filter(|maker| maker.op == Op::LoadLocal);
    let locals: FxHashSet<u32> = loads.map(|load| load.argument).collect();
    let stored = function.insts.values().filter(|inst| inst.op == Op::StoreLocal && locals.contains(&inst.argument));
    let shown = stored.map(|store| store.inputs[0]).chain(watched.iter().copied());
    let makers: FxHashSet<Inst> = shown.filter_map(|value| function.origin(value)).collect();
    for block in function.blocks.keys() {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            function.blocks[block].insts.push(inst);
            let maker = &function.insts[inst];
            if makers.contains(&inst) && matches!(maker.op, Op::Binary | Op::Unary) {
                let (kept, top) = (maker.outputs.clone(), maker.top_after());
                let boxing =
                    InstData { op: Op::Box, kept, top, inputs: [][..].into(), outputs: [][..].into(), ..maker.clone() };
                let boxing = function.insts.push(boxing);
                function.blocks[block].insts.push(boxing);
            }
        }
    }
}

/// A loaded value needs no reference of its own if its slot is emptied within the block, before its local changes.
pub fn mark_lendable_loads(function: &mut Function) {
    let mut lendable = Vec::new();
    for block in function.blocks.values() {
        // The loads whose values may still be on the stack, each with the lowest slot that it can be in.
        let mut live: Vec<(Inst, u32)> = Vec::new();
        for &inst in &block.insts {
            let data = &function.insts[inst];
            if matches!(data.op, Op::StoreLocal | Op::DeleteLocal | Op::TakeLocal | Op::MakeCell) {
                live.retain(|&(load, _)| function.insts[load].argument != data.argument);
            }
            if data.op == Op::LoadLocal {
                live.push((inst, data.top));
            } else if may_pass_operand_on(data.op) {
                live.iter_mut().for_each(|(_, slot)| *slot = data.base().min(*slot));
            } else {
                lendable.extend(live.extract_if(.., |(_, slot)| *slot >= data.base()).map(|(load, _)| load));
            }
        }
    }
    lendable.into_iter().for_each(|load| function.insts[load].may_lend = true);
}

/// Whether the runtime may leave one of the operands on the stack, as it is, among the results.
fn may_pass_operand_on(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Swap | LoadMethod
            | LoadSpecial
            | LoadSuper
            | GetIterator
            | GetDelegate
            | GetAwaitable
            | Format
            | SetFunctionAttribute
    )
}

/// Tells each sum which local it is stored in, since `text += more` may then grow the string in place.
pub fn mark_assigned_sums(function: &mut Function) {
    for pair in function.blocks.values().flat_map(|block| block.insts.windows(2)) {
        let (sum, store) = (&function.insts[pair[0]], &function.insts[pair[1]]);
        if sum.op == Op::Binary && sum.operator() == "+" && store.op == Op::StoreLocal {
            function.insts[pair[0]].argument |= (store.argument + 1) << 8;
        }
    }
}
