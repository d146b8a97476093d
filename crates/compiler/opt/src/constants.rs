//! Constants that travel through the whole program: in parameters, in fields, and as the lengths of arrays.
//!
//! Every place starts with no value and takes on what is copied to it, so a size that objects only hand on to each
//! other is still found to be constant. A known length decides bounds checks, and a known divisor needs no division.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Const, Exit, Field, Form, Func, Module, Op, Set, Shape, StaticData, Type, Value};

use crate::effects::Effects;
use crate::simplify::simplify;

/// The length of an array with more shapes than this is not followed.
const MOST_SHAPES: usize = 8;

pub fn propagate_constants(module: &mut Module) {
    let places = Places::solve(module);
    let mut effects = None;
    for func in module.defined() {
        let found = |value: Value| match places.states[places.value(func, value)] {
            State::One(constant) if module[func].as_constant(value).is_none() => Some((value, constant)),
            _ => None,
        };
        let found: Vec<(Value, Const)> = module[func].values.keys().filter_map(found).collect();
        if found.is_empty() {
            continue;
        }
        let effects = effects.get_or_insert_with(|| Effects::of(module));
        let mut function = module.take(func);
        let mut constants: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        for (value, constant) in found {
            let (ty, shapes) = (function[value].ty, module.shapes_of(constant));
            let fits = module.sets.is_subset(shapes, Set::of_type(ty));
            constants[value] = fits.then(|| function.constant(module, constant, ty));
        }
        function.map_uses(|value| constants[value].unwrap_or(value));
        simplify(module, effects, &mut function);
        module[func] = function;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Nothing,
    One(Const),
    Many,
}

/// The fields, then the length of each shape, then the values of each function.
struct Places {
    states: Vec<State>,
    first_length: usize,
    first_values: SecondaryMap<Func, usize>,
    /// From where to where a value is copied.
    copies: Vec<(usize, usize)>,
}

impl Places {
    fn solve(module: &Module) -> Self {
        let first_length = module.fields.len();
        let shared = first_length + module.shape_count();
        let (mut first_values, mut count) = (SecondaryMap::new(), shared);
        for (func, function) in module.functions.iter() {
            first_values[func] = count;
            count += function.values.len();
        }
        let mut places = Self { states: vec![State::Nothing; count], first_length, first_values, copies: Vec::new() };
        module.defined().into_iter().for_each(|func| places.scan(module, func));
        // What compiled code never fills is filled by the runtime.
        places.states[..shared].fill(State::Many);
        places.copies.iter().filter(|copy| copy.1 < shared).for_each(|copy| places.states[copy.1] = State::Nothing);
        places.open_to_the_runtime(module);
        places.propagate();
        places
    }

    fn open_to_the_runtime(&mut self, module: &Module) {
        for root in module.roots() {
            module[root].params().iter().for_each(|&param| self.vary(self.value(root, param)));
        }
        let shapes = (0..module.shape_count() as u32).map(Shape);
        let shared = shapes.filter(|&shape| shape.is_built_in() || module[shape].is_read_by_runtime);
        let mut open: Vec<Shape> = shared.chain(module.statics.values().map(StaticData::shape)).collect();
        open.sort_unstable();
        open.dedup();
        for shape in open {
            self.vary(self.length(shape));
            module[shape].fields.iter().for_each(|field| self.vary(field.index()));
        }
    }

    fn scan(&mut self, module: &Module, func: Func) {
        let function = &module[func];
        for value in function.values.keys() {
            let place = self.value(func, value);
            match function.as_constant(value) {
                None | Some(Const::Undefined) => {}
                // Conversions pass an integer on unchanged only if it fits every type.
                Some(Const::Int(number)) if i32::try_from(number).is_err() => self.vary(place),
                Some(constant) => self.states[place] = State::One(constant),
            }
        }
        for data in function.blocks.values() {
            data.insts.iter().for_each(|&value| self.instruction(module, func, value));
            if let Exit::Jump(target, args) = &data.exit {
                self.pass((func, args), (func, &function[*target].params));
            }
        }
    }

    fn instruction(&mut self, module: &Module, func: Func, value: Value) {
        let (inst, result, first) = (&module[func][value], self.value(func, value), self.first_values[func]);
        let arg = |index: usize| first + inst.args[index].index();
        match inst.op {
            Op::Load(field) => return self.copies.push((field.index(), result)),
            Op::Convert if inst.ty != Type::Float && module[func][inst.args[0]].ty != Type::Float => {
                return self.copies.push((arg(0), result));
            }
            Op::Length => return self.read_length(module, module[func][inst.args[0]].shapes, result),
            Op::Store(field) => self.copies.push((arg(1), field.index())),
            Op::NewArray(shape) => self.copies.push((arg(0), self.length(shape))),
            Op::New(shape) if matches!(module[shape].form, Form::Array(_)) => {
                self.copies.push((result, self.length(shape)))
            }
            Op::New(shape) => {
                let fill = |(index, field): (usize, &Field)| (arg(index), field.index());
                self.copies.extend(module[shape].fields.iter().enumerate().take(inst.args.len()).map(fill));
            }
            Op::Call(callee) => self.pass((func, &inst.args), (callee, module[callee].params())),
            _ => {}
        }
        self.vary(result);
    }

    fn read_length(&mut self, module: &Module, shapes: Set, result: usize) {
        if shapes.is_unbounded() || module.sets.iter(shapes).nth(MOST_SHAPES).is_some() {
            return self.vary(result);
        }
        for shape in module.sets.iter(shapes).filter(|&shape| matches!(module[shape].form, Form::Array(_))) {
            self.copies.push((self.length(shape), result));
        }
    }

    fn pass(&mut self, (caller, args): (Func, &[Value]), (callee, params): (Func, &[Value])) {
        for (&arg, &param) in args.iter().zip(params) {
            self.copies.push((self.value(caller, arg), self.value(callee, param)));
        }
    }

    fn propagate(&mut self) {
        self.copies.sort_unstable();
        let mut pending: Vec<usize> = self.copies.chunk_by(|a, b| a.0 == b.0).map(|copies| copies[0].0).collect();
        while let Some(from) = pending.pop() {
            let copies = &self.copies[self.copies.partition_point(|copy| copy.0 < from)..];
            for &(_, to) in copies.iter().take_while(|copy| copy.0 == from) {
                let joined = match (self.states[to], self.states[from]) {
                    (State::Nothing, state) | (state, State::Nothing) => state,
                    (old, new) if old == new => old,
                    _ => State::Many,
                };
                if std::mem::replace(&mut self.states[to], joined) != joined {
                    pending.push(to);
                }
            }
        }
    }

    fn vary(&mut self, place: usize) {
        self.states[place] = State::Many;
    }

    fn value(&self, func: Func, value: Value) -> usize {
        self.first_values[func] + value.index()
    }

    fn length(&self, shape: Shape) -> usize {
        self.first_length + shape.index()
    }
}
