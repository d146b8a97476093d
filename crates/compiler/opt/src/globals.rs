//! Globals that only ever receive one constant.

use cranelift_entity::SecondaryMap;
use dragoman_ir::graph::Dominators;
use dragoman_ir::{Block, Const, Func, Global, Module, Op, Value};

/// A place in the entry function: before the instruction with this index.
type Point = (Block, usize);

#[derive(Default, Clone, Copy, PartialEq)]
enum Stored {
    #[default]
    Nothing,
    /// Always this constant, and first at this point if the entry function stores it.
    Always(Const, Option<Point>),
    Various,
}

/// A load gives the constant if the global starts as that too, or has no start, or if the store has certainly happened.
pub fn fold_constant_globals(module: &mut Module) {
    let dominators = Dominators::new(&module[module.entry].graph());
    let (stored, earliest) = (stores(module), earliest_calls(module, &dominators));
    for func in module.defined() {
        let mut function = std::mem::take(&mut module[func]);
        let mut constants: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        for (point, value) in points(&function) {
            let Op::LoadGlobal(global) = function[value].op else { continue };
            let (initial, here) =
                (module[global].initial, if func == module.entry { Some(point) } else { earliest[func] });
            let constant = match stored[global] {
                Stored::Nothing => initial,
                Stored::Always(constant, _) if initial == constant || initial == Const::Undefined => constant,
                Stored::Always(constant, Some(store))
                    if here.is_some_and(|here| precedes(&dominators, store, here)) =>
                {
                    constant
                }
                _ => continue,
            };
            constants[value] = Some(function.constant(module, constant, function[value].ty));
        }
        function.map_uses(|value| constants[value].unwrap_or(value));
        module[func] = function;
    }
}

fn points(function: &dragoman_ir::Function) -> Vec<(Point, Value)> {
    let in_block =
        |block: Block| function[block].insts.iter().enumerate().map(move |(index, &value)| ((block, index), value));
    function.blocks.keys().flat_map(in_block).collect()
}

fn precedes(dominators: &Dominators<Block>, first: Point, second: Point) -> bool {
    if first.0 == second.0 { first.1 < second.1 } else { dominators.dominates(first.0, second.0) }
}

fn stores(module: &Module) -> SecondaryMap<Global, Stored> {
    let mut stored = SecondaryMap::new();
    for (func, function) in module.functions.iter() {
        for (point, value) in points(function) {
            let Op::StoreGlobal(global) = function[value].op else { continue };
            let point = (func == module.entry).then_some(point);
            stored[global] = match (stored[global], function.as_constant(function[value].args[0])) {
                (Stored::Nothing, Some(constant)) => Stored::Always(constant, point),
                (Stored::Always(known, first), Some(constant)) if known == constant => {
                    Stored::Always(known, first.or(point))
                }
                _ => Stored::Various,
            };
        }
    }
    stored
}

/// For each function, a point of the entry function that has been passed whenever it runs.
fn earliest_calls(module: &Module, dominators: &Dominators<Block>) -> SecondaryMap<Func, Option<Point>> {
    let meet = |a: Point, b: Point| match dominators.common(a.0, b.0) {
        _ if a.0 == b.0 => a.min(b),
        block if block == a.0 => a,
        block if block == b.0 => b,
        block => (block, usize::MAX),
    };
    // The entry function is never called, so here it stands for all that a dynamic call can start.
    let callee =
        |op: Op| if let Op::Call(callee) = op { Some(callee) } else { op.is_dynamic_call().then_some(module.entry) };
    let mut earliest: SecondaryMap<Func, Option<Point>> = SecondaryMap::new();
    for (point, value) in points(&module[module.entry]) {
        let mut pending = Vec::from_iter(callee(module[module.entry][value].op));
        while let Some(func) = pending.pop() {
            let met = earliest[func].map_or(point, |known| meet(known, point));
            if earliest[func].replace(met) == Some(met) {
                continue;
            }
            if func == module.entry {
                pending.extend(module.roots());
            } else {
                pending.extend(module[func].insts().filter_map(|value| callee(module[func][value].op)));
            }
        }
    }
    earliest
}
