//! Keeping a float raw in a variable that may also hold something else, as in "a number, or nil at the end".
//!
//! Such a block parameter becomes two: the float, and a *marker* that is tested in its place. The marker is the value
//! itself if that is not a float, and otherwise any boxed float. The real box is made only where it is needed.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Binary, Block, Builder, Const, Exit, Func, Function, Inst, Module, Op, Set, Site, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn split_unions(module: &mut Module) {
    for func in module.defined() {
        let chosen = choose(&module[func]);
        if !chosen.is_empty() {
            split(module, func, &chosen);
        }
    }
}

fn may_be_float(shapes: Set) -> bool {
    !shapes.built_in_common(Set::FLOAT).is_empty()
}

fn boxed_float(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    inst.args.first().copied().filter(|&raw| inst.op == Op::Box && function[raw].ty == Type::Float)
}

/// The unions that a float is boxed to enter and unboxed to leave, on hot paths. Where the value may be an integer,
/// it probably is one.
fn choose(function: &Function) -> FxHashSet<Value> {
    let is_union = |value: Value| {
        let Inst { op, ty, shapes, .. } = function[value];
        let is_mixed = may_be_float(shapes) && shapes != Set::FLOAT && shapes.built_in_common(Set::INT).is_empty();
        op == Op::Param && ty == Type::Any && is_mixed && !function.params().contains(&value)
    };
    if !function.blocks.values().flat_map(|data| &data.params).any(|&param| is_union(param)) {
        return FxHashSet::default();
    }
    let cold = function.cold_blocks(&function.graph());
    let (mut entered, mut left) = (Vec::new(), Vec::new());
    let (mut forwards, mut backwards) =
        (SecondaryMap::<Value, Vec<Value>>::new(), SecondaryMap::<Value, Vec<Value>>::new());
    for (_, data) in function.blocks.iter().filter(|(block, _)| !cold[block.index()]) {
        let unboxes = data
            .insts
            .iter()
            .map(|&value| &function[value])
            .filter(|inst| inst.op == Op::Unbox && inst.ty == Type::Float);
        left.extend(unboxes.map(|inst| inst.args[0]).filter(|&arg| is_union(arg)));
        let Exit::Jump(target, args) = &data.exit else { continue };
        for (&param, &arg) in function[*target].params.iter().zip(args).filter(|(param, _)| is_union(**param)) {
            entered.extend(boxed_float(function, arg).map(|_| param));
            if is_union(arg) {
                forwards[arg].push(param);
                backwards[param].push(arg);
            }
        }
    }
    let [fed, used] = [(entered, forwards), (left, backwards)].map(|(mut pending, edges)| {
        let mut reached = FxHashSet::default();
        while let Some(value) = pending.pop() {
            pending.extend(reached.insert(value).then(|| &edges[value]).into_iter().flatten());
        }
        reached
    });
    &fed & &used
}

fn split(module: &mut Module, func: Func, chosen: &FxHashSet<Value>) {
    let mut function = std::mem::take(&mut module[func]);
    let mut floats: FxHashMap<Value, Value> = FxHashMap::default();
    for block in function.blocks.keys() {
        for param in function[block].params.clone().into_iter().filter(|param| chosen.contains(param)) {
            floats.insert(param, function.add_param(block, Type::Float));
        }
    }
    let mut guarded = FxHashSet::default();
    for block in function.blocks.keys() {
        adapt_exit(module, &mut function, block, &floats, &mut guarded);
    }
    module[func] = function;
    Builder::rewrite(module, func, |builder, value| {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let is_other_constant = |value: Value| {
            builder.function.as_constant(value).is_some() && !may_be_float(builder.function[value].shapes)
        };
        match op {
            Op::Unbox if guarded.contains(&value) => {
                let other = builder.function.undefined(Type::Float);
                return Some(if_float(builder, args[0], other, |builder| builder.unbox(args[0], ty)));
            }
            Op::Unbox if ty == Type::Float => return floats.get(&args[0]).copied(),
            Op::Binary(Binary::Eq) if is_other_constant(args[1]) => return None,
            _ => {}
        }
        for (index, &marker) in args.iter().enumerate() {
            if let Some(&float) = floats.get(&marker) {
                builder.function[value].args[index] = if_float(builder, marker, marker, |builder| builder.boxed(float));
            }
        }
        (op == Op::Copy).then(|| builder.function[value].args[0])
    });
}

/// Passes each split parameter its two halves. What needs a test is left as an instruction for the rewrite: a copy
/// where a whole value is wanted, and a guarded unbox where a float is.
fn adapt_exit(
    module: &Module,
    function: &mut Function,
    block: Block,
    floats: &FxHashMap<Value, Value>,
    guarded: &mut FxHashSet<Value>,
) {
    let mut exit = std::mem::take(&mut function[block].exit);
    let params = match exit {
        Exit::Jump(target, _) => function[target].params.clone(),
        Exit::Return(_) => Vec::new(),
        _ => return function[block].exit = exit,
    };
    let mut halves = Vec::new();
    for (index, arg) in exit.args_mut().iter_mut().enumerate() {
        if !params.get(index).is_some_and(|param| floats.contains_key(param)) {
            if floats.contains_key(arg) {
                *arg = function.append(block, Inst::new(Op::Copy, &[*arg], Type::Any, Site::NONE));
            }
        } else if let Some(&float) = floats.get(arg) {
            halves.push(float);
        } else if let Some(float) = boxed_float(function, *arg) {
            halves.push(float);
            *arg = function.constant(module, Const::float(0.0), Type::Any);
        } else {
            let unbox = function.append(block, Inst::new(Op::Unbox, &[*arg], Type::Float, Site::NONE));
            guarded.insert(unbox);
            halves.push(unbox);
        }
    }
    if let Exit::Jump(_, args) = &mut exit {
        args.extend(halves);
    }
    function[block].exit = exit;
}

/// What `then` gives if `tested` is a float, and otherwise `other`.
fn if_float(builder: &mut Builder, tested: Value, other: Value, then: impl FnOnce(&mut Builder) -> Value) -> Value {
    let (yes, no, join) = (builder.block(), builder.block(), builder.join(builder.type_of(other)));
    builder.branch_on_shape(tested, Set::FLOAT, yes, no);
    let value = then(builder.switch_to(yes));
    builder.jump(join, &[value]);
    builder.switch_to(no).jump(join, &[other]);
    builder.enter_join(join)
}
