//! Removes the parameters, fields and globals whose values nothing ever uses, in the whole program at once.

use cranelift_entity::{EntityRef, entity_impl};
use dragoman_ir::graph::Graph;
use dragoman_ir::{Block, Element, Exit, Field, Form, Func, Global, Module, Op, Set, Shape, Value};
use rustc_hash::FxHashMap;

use crate::layout::rearrange;

/// What can be needed. A value that is only passed on is needed just if the place that it goes to is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Value(Func, Value),
    Field(Field),
    Global(Global),
}

struct Needs {
    values: Vec<Vec<bool>>,
    fields: Vec<bool>,
    globals: Vec<bool>,
    /// What becomes needed once a parameter, a field or a global is.
    sources: FxHashMap<Need, Vec<Need>>,
    pending: Vec<Need>,
}

pub fn prune(module: &mut Module) {
    module.remove_unreachable();
    let needs = Needs::find(module);
    let kept_params =
        |func: Func| module[func].params().iter().map(|param| needs.values[func.index()][param.index()]).collect();
    let kept: FxHashMap<Func, Vec<bool>> = module.defined().into_iter().map(|func| (func, kept_params(func))).collect();
    for func in module.defined() {
        let function = &mut module[func];
        for data in function.blocks.values_mut() {
            data.insts.retain(|&value| match function.values[value].op {
                Op::Store(field) => needs.fields[field.index()],
                Op::StoreGlobal(global) => needs.globals[global.index()],
                op => op.has_effect() || needs.values[func.index()][value.index()],
            });
            for &value in &data.insts {
                if let Op::Call(callee) = function.values[value].op {
                    let mut is_kept = kept[&callee].iter();
                    function.values[value].args.retain(|_| is_kept.next() == Some(&true));
                }
            }
        }
        function[Block::ENTRY].params.retain(|param| needs.values[func.index()][param.index()]);
    }
    rearrange(module, |_, fields| fields.iter().copied().filter(|field| needs.fields[field.index()]).collect());
    module.defined().into_iter().for_each(|func| module[func].compact());
}

impl Needs {
    fn find(module: &Module) -> Self {
        let mut needs = Self {
            values: module.functions.values().map(|function| vec![false; function.values.len()]).collect(),
            fields: vec![false; module.fields.len()],
            globals: vec![false; module.globals.len()],
            sources: FxHashMap::default(),
            pending: Vec::new(),
        };
        for root in module.roots() {
            needs.pending.extend(module[root].params().iter().map(|&param| Need::Value(root, param)));
        }
        for shape in module.declared_shapes().chain([Shape::PAIR]) {
            let data = &module[shape];
            let fixed = data.fields.iter().filter(|_| data.is_read_by_runtime || shape == Shape::PAIR);
            needs.pending.extend(fixed.copied().chain(data.delegate).map(Need::Field));
        }
        needs.pending.extend(links(module).into_iter().map(Need::Field));
        module.defined().into_iter().for_each(|func| needs.scan(module, func));
        while let Some(need) = needs.pending.pop() {
            needs.meet(module, need);
        }
        needs
    }

    fn scan(&mut self, module: &Module, func: Func) {
        let (function, own) = (&module[func], |value: &Value| Need::Value(func, *value));
        for (block, data) in function.blocks.iter() {
            for inst in data.insts.iter().map(|&value| &function[value]) {
                match inst.op {
                    Op::Call(callee) => self.pass(callee, module[callee].params(), func, &inst.args),
                    Op::Store(field) => {
                        self.sources.entry(Need::Field(field)).or_default().extend(inst.args.iter().map(own))
                    }
                    Op::StoreGlobal(global) => {
                        self.sources.entry(Need::Global(global)).or_default().push(own(&inst.args[0]))
                    }
                    Op::LoadGlobal(global) if can_grow(module, inst.shapes) => self.pending.push(Need::Global(global)),
                    op if op.has_effect() => self.pending.extend(inst.args.iter().map(own)),
                    _ => {}
                }
            }
            match &data.exit {
                Exit::Jump(target, args) => {
                    self.pass(func, &function[*target].params, func, args);
                    if *target <= block {
                        self.pending.extend(function.accumulated(block).map(|value| own(&value)));
                    }
                }
                exit => self.pending.extend(exit.args().iter().map(own)),
            }
        }
    }

    fn pass(&mut self, callee: Func, params: &[Value], caller: Func, args: &[Value]) {
        for (&param, &arg) in params.iter().zip(args) {
            self.sources.entry(Need::Value(callee, param)).or_default().push(Need::Value(caller, arg));
        }
    }

    fn meet(&mut self, module: &Module, need: Need) {
        let is_needed = match need {
            Need::Value(func, value) => &mut self.values[func.index()][value.index()],
            Need::Field(field) => &mut self.fields[field.index()],
            Need::Global(global) => &mut self.globals[global.index()],
        };
        if std::mem::replace(is_needed, true) {
            return;
        }
        self.pending.extend(self.sources.remove(&need).unwrap_or_default());
        let Need::Value(func, value) = need else { return };
        let inst = &module[func][value];
        match inst.op {
            Op::Call(_) => return,
            Op::Load(field) => self.pending.push(Need::Field(field)),
            Op::LoadGlobal(global) => self.pending.push(Need::Global(global)),
            Op::New(shape) if !module[shape].fields.is_empty() => {
                for (&field, &arg) in module[shape].fields.iter().zip(&inst.args) {
                    let list = if self.fields[field.index()] {
                        &mut self.pending
                    } else {
                        self.sources.entry(Need::Field(field)).or_default()
                    };
                    list.push(Need::Value(func, arg));
                }
                return;
            }
            _ => {}
        }
        self.pending.extend(inst.args.iter().map(|&arg| Need::Value(func, arg)));
    }
}

/// Whether such a value can hold on to others.
fn can_grow(module: &Module, shapes: Set) -> bool {
    let is_container = |shape: Shape| matches!(module[shape].form, Form::Array(_)) || !module[shape].fields.is_empty();
    shapes.is_unbounded() || module.sets.iter(shapes).any(is_container)
}

/// The fields through which objects can form a chain of any length. They are kept even if nothing reads them, so
/// that a program which would exhaust the heap still does.
fn links(module: &Module) -> Vec<Field> {
    // The nodes are the fields, then the shapes, then one that leads to them all.
    let (fields, root) = (module.fields.len(), module.fields.len() + module.shape_count());
    let graph = Graph::new(root + 1, Node::new(root), |node| -> Vec<Node> {
        let Some(shape) = node.index().checked_sub(fields).map(|index| Shape(index as u32)) else {
            let shapes = module[Field::new(node.index())].shapes;
            let reaches_anything = shapes.is_unbounded() || !shapes.built_in_common(CONTAINERS).is_empty();
            let held = module.sets.iter(shapes).map(|shape| Node::new(fields + shape.index()));
            return held.chain(reaches_anything.then_some(Node::new(root))).collect();
        };
        if node.index() == root {
            return (fields..root).map(Node::new).collect();
        }
        let elements = (module[shape].form == Form::Array(Element::Value) && !shape.is_built_in()).then_some(root);
        module[shape].fields.iter().map(|field| field.index()).chain(elements).map(Node::new).collect()
    });
    let cycles = graph.components().into_iter().filter(|members| members.len() > 1).flatten();
    cycles.filter(|node| node.index() < fields).map(|node| Field::new(node.index())).collect()
}

const CONTAINERS: Set = Set::built_in(&[Shape::PAIR, Shape::VECTOR]);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);
