//! Moving a load to before the loops that cannot change what it reads.
//!
//! The load then runs even if the loop would not have reached it. That is safe where every shape that its object can
//! have before the loop has the field.

use cranelift_entity::EntityRef;
use dragoman_ir::{Block, Const, Exit, Field, Form, Function, Module, Op, Set, Shape, StaticData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Nest;
use crate::effects::touched;

/// A load moves out of this many loops at most. Further out it would only hold a register for longer.
const MOST_LEVELS: usize = 2;
/// Checking an object of more shapes than this costs more than hoisting gains.
const MOST_SHAPES: usize = 64;

pub struct Hoister {
    /// The fields that start out undefined, and so may hold what is no object.
    late_fields: FxHashSet<Field>,
}

impl Hoister {
    pub fn new(module: &Module) -> Self {
        let mut late_fields = FxHashSet::default();
        for function in module.functions.values() {
            for inst in function.insts().map(|value| &function[value]) {
                if let Op::New(shape) = inst.op {
                    let contents = module[shape].fields.iter().zip(&inst.args);
                    late_fields.extend(contents.filter(|&(_, &arg)| is_undefined(function, arg)).map(|pair| *pair.0));
                }
            }
        }
        for data in module.statics.values() {
            if let StaticData::Values(shape, values) = data {
                let contents = module[*shape].fields.iter().zip(values);
                late_fields.extend(contents.filter(|&(_, &value)| value == Const::Undefined).map(|pair| *pair.0));
            }
        }
        Self { late_fields }
    }

    /// Gives whether anything moved.
    pub fn hoist(&self, module: &mut Module, function: &mut Function, nest: &mut Nest) -> bool {
        let (doubtful, mut has_moved) = (self.doubtful_values(module, function, nest), false);
        let tests = tests(function, nest);
        for index in 0..nest.graph.order().len() {
            let block = nest.graph.order()[index];
            if nest.cold[block.index()] || nest.loops.innermost(block).is_none() {
                continue;
            }
            for value in std::mem::take(&mut function[block].insts) {
                let is_sure = !function[value].args.iter().any(|arg| doubtful.contains(arg));
                let home =
                    is_sure.then(|| destination(module, function, nest, &tests, value)).flatten().unwrap_or(block);
                if let Op::Load(field) = function[value].op
                    && home != block
                {
                    // The tests in the loop may have ruled out some objects, and with them some contents.
                    function[value].shapes = module[field].shapes;
                }
                function[home].insts.push(value);
                nest.homes[value.index()] = home;
                has_moved |= home != block;
            }
        }
        has_moved
    }

    /// The values that may be undefined on a path that does not use them. Their shapes do not say so.
    fn doubtful_values(&self, module: &Module, function: &Function, nest: &Nest) -> FxHashSet<Value> {
        let mut doubtful: FxHashSet<Value> = (function.values.iter())
            .filter(|(_, inst)| match inst.op {
                Op::Const(constant) => constant == Const::Undefined,
                Op::Load(field) => self.late_fields.contains(&field),
                Op::LoadGlobal(global) => module[global].initial == Const::Undefined,
                _ => false,
            })
            .map(|(value, _)| value)
            .collect();
        let mut known = 0;
        while std::mem::replace(&mut known, doubtful.len()) != doubtful.len() {
            for &block in nest.graph.order() {
                let Exit::Jump(target, args) = &function[block].exit else { continue };
                for (&param, arg) in function[*target].params.iter().zip(args) {
                    if doubtful.contains(arg) {
                        doubtful.insert(param);
                    }
                }
            }
        }
        doubtful
    }
}

fn is_undefined(function: &Function, value: Value) -> bool {
    function.as_constant(value) == Some(Const::Undefined)
}

/// For each value, the blocks that are entered only if it has certain shapes.
type Tests = FxHashMap<Value, Vec<(Set, Block)>>;

fn tests(function: &Function, nest: &Nest) -> Tests {
    let mut tests = Tests::default();
    for &block in nest.graph.order() {
        if let Exit::Switch(value, cases) = &function[block].exit {
            let known = tests.entry(*value).or_default();
            known.extend(cases.iter().take(MOST_SHAPES - known.len()));
        }
    }
    tests
}

fn destination(module: &mut Module, function: &Function, nest: &Nest, tests: &Tests, value: Value) -> Option<Block> {
    let inst = &function[value];
    match inst.op {
        Op::Load(_) | Op::Length => {}
        Op::LoadGlobal(global) if module[global].initial != Const::Undefined => {}
        _ => return None,
    }
    let places = touched(module, function, value);
    let is_invariant = |&header: &Block| {
        nest.writes[header] & places == 0 && inst.args.iter().all(|&arg| nest.is_outside(arg, header))
    };
    let around =
        std::iter::successors(nest.loops.innermost(nest.homes[value.index()]), |&inner| nest.loops.outer(inner));
    let preheaders = around.take(MOST_LEVELS).take_while(is_invariant).filter_map(|header| nest.preheader(header));
    let is_safe = |&preheader: &Block| {
        inst.args.first().is_none_or(|object| {
            let passed =
                tests.get(object).into_iter().flatten().filter(|test| nest.dominators.dominates(test.1, preheader));
            let shapes = passed.fold(function[*object].shapes, |shapes, test| module.sets.intersection(shapes, test.0));
            can_all_be_read(module, shapes, inst.op)
        })
    };
    preheaders.take_while(is_safe).last()
}

fn can_all_be_read(module: &Module, shapes: Set, load: Op) -> bool {
    let can_be_read = |shape: Shape| match load {
        Op::Load(field) => module[shape].fields.contains(&field),
        _ => matches!(module[shape].form, Form::Array(_)),
    };
    let is_listed = !shapes.is_unbounded() && !shapes.is_empty();
    is_listed && module.sets.iter(shapes).enumerate().all(|(count, shape)| count < MOST_SHAPES && can_be_read(shape))
}
