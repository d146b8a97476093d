//! Choosing raw types for what only ever holds floats, or only truths.
//!
//! Each such parameter, result, field and global gets a box where it is read and an unbox where it is written.
//! The next clean-up cancels them against those that were there.

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Block, Exit, Func, Function, Inst, Module, Op, Set, Shape, Site, Type, Value};

use crate::call_graph::CallGraph;

/// The collector's mask of raw floats is one word.
const MOST_FIELDS: usize = 63;

pub fn unbox(module: &mut Module) {
    module.remove_unreachable();
    let calls = CallGraph::new(module);
    if !module.is_open {
        retype_memory(module);
    }
    let results = results(module, &calls);
    let mut parameters: SecondaryMap<Func, Vec<Type>> = SecondaryMap::new();
    for func in module.defined() {
        let function = &module[func];
        let choose = |&param: &Value| {
            if calls[func].is_root { function[param].ty } else { raw_type(function[param].ty, function[param].shapes) }
        };
        parameters[func] = function.params().iter().map(choose).collect();
    }
    for func in module.defined() {
        let mut function = std::mem::take(&mut module[func]);
        function.result = results[func].unwrap_or(function.result);
        Retyper {
            module,
            function: &mut function,
            parameters: &parameters,
            results: &results,
            boxes: SecondaryMap::new(),
        }
        .run(func);
        module[func] = function;
    }
}

fn raw_type(ty: Type, shapes: Set) -> Type {
    match shapes {
        Set::FLOAT if ty == Type::Any => Type::Float,
        _ if ty == Type::Any && !shapes.is_empty() && shapes.without(Set::BOOL).is_empty() => Type::Bool,
        _ => ty,
    }
}

fn retype_memory(module: &mut Module) {
    let mut is_fixed: SecondaryMap<_, bool> = SecondaryMap::new();
    for data in module.declared_shapes().chain([Shape::PAIR]).map(|shape| &module[shape]) {
        if data.is_read_by_runtime || data.form == dragoman_ir::Form::Pair || data.fields.len() > MOST_FIELDS {
            data.fields.iter().for_each(|&field| is_fixed[field] = true);
        }
    }
    for (_, data) in module.fields.iter_mut().filter(|&(field, _)| !is_fixed[field]) {
        data.ty = raw_type(data.ty, data.shapes);
    }
    module.globals.values_mut().for_each(|data| data.ty = raw_type(data.ty, data.shapes));
}

/// A tail call passes its result on untouched, so the functions that tail calls connect get one type.
fn results(module: &mut Module, calls: &CallGraph) -> SecondaryMap<Func, Option<Type>> {
    let mut neighbours: SecondaryMap<Func, Vec<Func>> = SecondaryMap::new();
    let mut returned: SecondaryMap<Func, Set> = SecondaryMap::new();
    for func in module.defined() {
        returned[func] = if calls[func].is_root { Set::ALL } else { Set::EMPTY };
        for data in module.functions[func].blocks.values() {
            let Exit::Return(result) = data.exit else { continue };
            let inst = &module.functions[func][result];
            let shapes = if inst.is_tail && inst.op.is_dynamic_call() { Set::ALL } else { inst.shapes };
            returned[func] = module.sets.union(returned[func], shapes);
            if let (Op::Call(callee), true) = (inst.op, inst.is_tail) {
                neighbours[func].push(callee);
                neighbours[callee].push(func);
            }
        }
    }
    let mut results: SecondaryMap<Func, Option<Type>> = SecondaryMap::new();
    for first in module.defined() {
        let (mut group, mut next) = (vec![first], 0);
        if results[first].is_some() {
            continue;
        }
        results[first] = Some(Type::Any);
        while let Some(&member) = group.get(next) {
            group.extend(neighbours[member].iter().filter(|&&other| results[other].replace(Type::Any).is_none()));
            next += 1;
        }
        let shapes = group.iter().fold(Set::EMPTY, |all, &member| module.sets.union(all, returned[member]));
        group.into_iter().for_each(|member| results[member] = Some(raw_type(module[member].result, shapes)));
    }
    results
}

struct Retyper<'a> {
    module: &'a Module,
    function: &'a mut Function,
    parameters: &'a SecondaryMap<Func, Vec<Type>>,
    results: &'a SecondaryMap<Func, Option<Type>>,
    /// For each value that has become raw, the box that its old uses get.
    boxes: SecondaryMap<Value, Option<Value>>,
}

impl Retyper<'_> {
    fn run(mut self, func: Func) {
        let graph = self.function.graph();
        let mut wanted: SecondaryMap<Block, Vec<Type>> = SecondaryMap::new();
        for (block, data) in self.function.blocks.iter() {
            wanted[block] = data
                .params
                .iter()
                .map(|&param| raw_type(self.function[param].ty, self.function[param].shapes))
                .collect();
        }
        wanted[Block::ENTRY] = self.parameters[func].clone();
        for &block in graph.order() {
            let insts = std::mem::take(&mut self.function[block].insts);
            for (param, &ty) in self.function[block].params.clone().into_iter().zip(&wanted[block]) {
                self.retype(block, param, ty);
            }
            insts.into_iter().for_each(|value| self.inst(block, value));
            let mut exit = std::mem::take(&mut self.function[block].exit);
            let types = match exit {
                Exit::Jump(target, _) => wanted[target].clone(),
                Exit::Return(_) => vec![self.function.result],
                _ => Vec::new(),
            };
            self.adapt(block, exit.args_mut(), &types);
            self.function[block].exit = exit;
        }
    }

    fn inst(&mut self, block: Block, value: Value) {
        let (module, op) = (self.module, self.function[value].op);
        let (types, result) = match op {
            Op::Call(callee) => (self.parameters[callee].clone(), self.results[callee]),
            Op::New(shape) => (module[shape].fields.iter().map(|&field| module[field].ty).collect(), None),
            Op::Store(field) => (vec![Type::Any, module[field].ty], None),
            Op::StoreGlobal(global) => (vec![module[global].ty], None),
            Op::Load(field) => (Vec::new(), Some(module[field].ty)),
            Op::LoadGlobal(global) => (Vec::new(), Some(module[global].ty)),
            _ => (Vec::new(), None),
        };
        let mut args = std::mem::take(&mut self.function[value].args);
        self.adapt(block, &mut args, &types);
        self.function[value].args = args;
        self.function[block].insts.push(value);
        self.retype(block, value, result.unwrap_or(self.function[value].ty));
    }

    fn retype(&mut self, block: Block, value: Value, ty: Type) {
        let inst = &mut self.function[value];
        if std::mem::replace(&mut inst.ty, ty) != ty {
            inst.shapes = inst.shapes.built_in_common(Set::of_type(ty));
            let boxed = Inst { shapes: inst.shapes, ..Inst::new(Op::Box, &[value], Type::Any, inst.site) };
            self.boxes[value] = (!inst.is_tail).then(|| self.function.append(block, boxed));
        }
    }

    /// Gives the first arguments these types, and the others the types that they had.
    fn adapt(&mut self, block: Block, args: &mut [Value], types: &[Type]) {
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = self.boxes[*arg].unwrap_or(*arg);
            if let Some(&ty) = types.get(index).filter(|&&ty| ty != self.function[*arg].ty) {
                *arg = self.function.append(block, Inst::new(Op::Unbox, &[*arg], ty, Site::NONE));
            }
        }
    }
}
