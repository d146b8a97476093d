//! Reshaping the control-flow graph.

use cranelift_entity::EntityRef;
use dragoman_ir::{Args, Block, Exit, Function, Inst, Module, Op, Set, Site, Type, Value};
use rustc_hash::FxHashMap;

/// A block that jumps to a test, and where that will send it if it knows.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub from: Block,
    pub beyond: Option<Block>,
}

/// Jump threading. Each block gets its own copy of the join that it jumps to, without the test if that is decided.
pub fn take_shortcuts(function: &mut Function, shortcuts: &[Shortcut]) {
    // The walk has simplified each join since its shortcuts were found.
    let is_current = |shortcut: &&Shortcut| {
        let Exit::Jump(join, _) = function[shortcut.from].exit else { return false };
        let exit = &function[join].exit;
        !matches!(exit, Exit::Jump(..))
            && exit.successors().any(|next| shortcut.beyond.is_none_or(|beyond| beyond == next))
    };
    let shortcuts: Vec<Shortcut> = shortcuts.iter().filter(is_current).copied().collect();
    for &Shortcut { from, beyond } in &shortcuts {
        let Exit::Jump(join, args) = std::mem::take(&mut function[from].exit) else { continue };
        function[from].exit =
            beyond.map_or_else(|| function[join].exit.clone(), |beyond| Exit::Jump(beyond, Args::new()));
        for (param, arg) in function[join].params.clone().into_iter().zip(args) {
            assign(function, from, param, arg);
        }
        for original in function[join].insts.clone() {
            let copy = function.append(from, function[original].clone());
            if function[original].ty != Type::Void {
                assign(function, from, original, copy);
            }
        }
    }
    if !shortcuts.is_empty() {
        function.split_edges();
        function.repair_ssa();
    }
}

pub fn assign(function: &mut Function, block: Block, variable: Value, value: Value) {
    function.append(block, Inst::new(Op::Assign(variable), &[value], Type::Void, Site::NONE));
}

/// Skips empty blocks, merges the cases of a test that lead to one place, and joins blocks that always run in turn.
/// Gives whether a test became simpler, or a jump now leads to one.
pub fn tidy(module: &mut Module, function: &mut Function) -> bool {
    let (mut has_progressed, mut uses) = (false, count_uses(function));
    // Going backwards, what a block leads to is already tidy.
    for block in function.blocks.keys().rev() {
        let mut exit = std::mem::take(&mut function[block].exit);
        match &mut exit {
            Exit::Jump(target, args) => {
                if *target > block
                    && let Some((next, passed)) = forwarded(function, &uses, *target, args)
                {
                    has_progressed |=
                        !passed.is_empty() && matches!(function[next].exit, Exit::Branch(..) | Exit::Switch(..));
                    args.iter().for_each(|arg| uses[arg.index()] -= 1);
                    passed.iter().for_each(|arg| uses[arg.index()] += 1);
                    (*target, *args) = (next, passed);
                }
            }
            Exit::Branch(_, [yes, no])
                if destination(function, *yes).is_some_and(|one| Some(one) == destination(function, *no)) =>
            {
                (exit, has_progressed) = (Exit::Jump(*yes, Args::new()), true);
            }
            Exit::Switch(_, cases) => {
                has_progressed |= merge_cases(module, function, cases);
                if let [(_, only)] = cases[..] {
                    exit = Exit::Jump(only, Args::new());
                }
            }
            _ => {}
        }
        function[block].exit = exit;
    }
    merge_blocks(function);
    has_progressed
}

fn destination(function: &Function, block: Block) -> Option<(Block, &[Value])> {
    let Exit::Jump(target, args) = &function[block].exit else { return None };
    function[block].insts.is_empty().then_some((*target, args))
}

/// Where an empty block leads, and with what, if its parameters serve only that jump.
fn forwarded(function: &Function, uses: &[u32], block: Block, args: &[Value]) -> Option<(Block, Args)> {
    let ((next, passed), params) = (destination(function, block)?, &function[block].params);
    let is_only_passed =
        |param: &Value| passed.iter().filter(|&value| value == param).count() == uses[param.index()] as usize;
    let argument = |&value: &Value| params.iter().position(|&param| param == value).map_or(value, |index| args[index]);
    (next > block && params.iter().all(is_only_passed)).then(|| (next, passed.iter().map(argument).collect()))
}

fn count_uses(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.values.len()];
    let exits = function.blocks.values().flat_map(|block| block.exit.args());
    function.insts().flat_map(|value| &function[value].args).chain(exits).for_each(|arg| uses[arg.index()] += 1);
    uses
}

fn merge_cases(module: &mut Module, function: &Function, cases: &mut Vec<(Set, Block)>) -> bool {
    // A case that takes all declared shapes overlaps the earlier ones, so their order matters.
    if cases.iter().any(|(shapes, _)| shapes.is_unbounded()) && cases.len() > 2 {
        return false;
    }
    let (mut merged, mut first_to): (Vec<(Set, Block)>, FxHashMap<_, usize>) = Default::default();
    for &(shapes, target) in cases.iter() {
        let index =
            destination(function, target).map_or(merged.len(), |place| *first_to.entry(place).or_insert(merged.len()));
        match merged.get_mut(index) {
            Some((earlier, _)) => *earlier = module.sets.union(*earlier, shapes),
            None => merged.push((shapes, target)),
        }
    }
    std::mem::replace(cases, merged).len() != cases.len()
}

fn merge_blocks(function: &mut Function) {
    let graph = function.graph();
    let mut replacements: Vec<Value> = function.values.keys().collect();
    let mut has_merged = false;
    for &block in graph.order() {
        while let Exit::Jump(next, _) = function[block].exit
            && graph.predecessors(next).len() == 1
        {
            let absorbed = std::mem::take(&mut function[next]);
            for (param, &arg) in absorbed.params.iter().zip(function[block].exit.args()) {
                replacements[param.index()] = replacements[arg.index()];
            }
            function[block].insts.extend(absorbed.insts);
            function[block].exit = absorbed.exit;
            function[block].is_cold |= absorbed.is_cold;
            has_merged = true;
        }
    }
    if has_merged || graph.order().len() < function.blocks.len() {
        function.map_uses(|value| replacements[value.index()]);
        function.compact();
    }
}
