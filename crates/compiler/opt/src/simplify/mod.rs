//! Local clean-up, in one walk of the dominator tree.
//!
//! On the way down it keeps what the tests above have found out about each value, and which computations and loads
//! are already available. With that it folds constants, drops repeated work, and decides tests.

mod control;
mod exits;
mod fold;
mod memory;
mod numbers;

use cranelift_entity::SecondaryMap;
use dragoman_ir::graph::{Dominators, Graph};
use dragoman_ir::{Block, Const, Exit, Form, Function, Hint, Module, Op, Scoped, Set, Type, Value};
use rustc_hash::FxHashMap;

pub use self::control::assign;
use self::memory::Memory;
use crate::effects::Effects;

/// Each round can expose more, but the later ones seldom pay.
const MOST_ROUNDS: usize = 5;

pub fn simplify_all(module: &mut Module) {
    module.remove_unreachable();
    let effects = Effects::of(module);
    for func in module.defined() {
        let mut function = module.take(func);
        simplify(module, &effects, &mut function);
        module[func] = function;
    }
}

pub fn simplify(module: &mut Module, effects: &Effects, function: &mut Function) {
    for _ in 0..MOST_ROUNDS {
        let Progress { shortcuts, has_changed_control } = Simplifier::new(module, effects, function).walk();
        control::take_shortcuts(function, &shortcuts);
        function.compact();
        let has_tidied = control::tidy(module, function);
        if !has_changed_control && !has_tidied && shortcuts.is_empty() {
            break;
        }
    }
}

#[derive(Default)]
struct Progress {
    shortcuts: Vec<control::Shortcut>,
    has_changed_control: bool,
}

/// A computation, as its operation, type and operands. None that is pure and worth sharing has more than three.
type Key = (Op, Type, [Option<Value>; 3]);

struct Simplifier<'a> {
    module: &'a mut Module,
    effects: &'a Effects,
    function: &'a mut Function,
    graph: Graph<Block>,
    dominators: Dominators<Block>,
    block: Block,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// What the tests above have left of a value's shapes.
    narrowed: Scoped<Value, Set>,
    computed: FxHashMap<Key, (Value, Block)>,
    memory: Memory,
    edges: SecondaryMap<Block, Incoming>,
    progress: Progress,
}

/// What the predecessors that have been walked pass to a block.
#[derive(Default, Clone)]
struct Incoming {
    is_taken: bool,
    fact: Option<(Value, Set)>,
    /// For each parameter, the one value that all pass if they agree, and the shapes of what they pass.
    arguments: Vec<(Option<Value>, Set)>,
}

impl<'a> Simplifier<'a> {
    fn new(module: &'a mut Module, effects: &'a Effects, function: &'a mut Function) -> Self {
        let graph = function.graph();
        Self {
            memory: Memory::new(module, effects, function),
            computed: FxHashMap::with_capacity_and_hasher(function.values.len() / 2, Default::default()),
            replacements: SecondaryMap::with_capacity(function.values.len()),
            edges: SecondaryMap::with_capacity(function.blocks.len()),
            dominators: Dominators::new(&graph),
            module,
            effects,
            function,
            graph,
            block: Block::ENTRY,
            narrowed: Scoped::default(),
            progress: Progress::default(),
        }
    }

    fn walk(mut self) -> Progress {
        for index in 0..self.dominators.preorder().len() {
            let block = self.dominators.preorder()[index];
            if block == Block::ENTRY || self.can_run(block) {
                self.enter(block);
                self.instructions(block);
                self.exit(block);
            } else {
                (self.function[block].insts, self.function[block].exit) = (Vec::new(), Exit::Unreachable);
            }
        }
        self.progress
    }

    /// A later block that this one does not dominate may yet turn out to lead here.
    fn can_run(&self, block: Block) -> bool {
        self.edges[block].is_taken || self.later_predecessors(block).any(|from| !self.dominators.dominates(block, from))
    }

    fn later_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.graph
            .predecessors(block)
            .iter()
            .copied()
            .filter(move |&from| self.graph.rank(from) >= self.graph.rank(block))
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        self.narrowed.enter(block, &self.dominators);
        self.memory.enter(block, &self.graph, &self.dominators);
        let Incoming { fact, arguments, .. } = std::mem::take(&mut self.edges[block]);
        if let Some((value, shapes)) = fact {
            self.narrowed.set(value, shapes);
        }
        let later: Vec<Block> = self.later_predecessors(block).collect();
        for (index, (mut agreed, mut shapes)) in arguments.into_iter().enumerate() {
            let param = self.function[block].params[index];
            for &from in &later {
                let Some(&passed) = self.function[from].exit.args().get(index).filter(|&&passed| passed != param)
                else {
                    continue;
                };
                agreed = agreed.filter(|&agreed| agreed == self.replaced(passed));
                shapes = self.module.sets.union(shapes, self.function[passed].shapes);
            }
            let shapes = self.module.sets.intersection(shapes, self.function[param].shapes);
            self.function[param].shapes = shapes;
            if let Some(value) = agreed {
                self.replace(param, value);
                self.progress.has_changed_control |= !later.is_empty();
            }
        }
    }

    fn instructions(&mut self, block: Block) {
        for value in std::mem::take(&mut self.function[block].insts) {
            for index in 0..self.function[value].args.len() {
                self.function[value].args[index] = self.operand(self.function[value].args[index]);
            }
            self.place(value);
            if let Op::Call(callee) = self.function[value].op {
                self.function[block].is_cold |= self.module[callee].hint == Hint::Cold;
            }
        }
    }

    /// Appends an instruction to the current block, unless another value can stand for it. Gives the one that does.
    fn place(&mut self, value: Value) -> Value {
        let found = self.fold(value).or_else(|| self.recall(value));
        match found {
            Some(other) => self.replace(value, other),
            None => self.function[self.block].insts.push(value),
        }
        found.unwrap_or(value)
    }

    /// Writes a new instruction before the current one.
    fn emit(&mut self, op: Op, args: &[Value], ty: Type, beside: Value) -> Value {
        let value = self.function.values.push(dragoman_ir::Inst::new(op, args, ty, self.function[beside].site));
        self.place(value)
    }

    /// An earlier instruction with the same result. If there is none, this one is remembered.
    fn recall(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        if !inst.op.is_pure() || inst.args.len() > 3 {
            return self.memory.visit(self.module, self.effects, self.function, value, &self.dominators);
        }
        let known = self.computed.entry(key(inst.op, inst.ty, &inst.args)).or_insert((value, self.block));
        if !self.dominators.dominates(known.1, self.block) {
            *known = (value, self.block);
        }
        Some(known.0).filter(|&earlier| earlier != value)
    }

    /// What was known of the old value now holds for the new one.
    fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = Some(new);
        let (known, shapes) = (self.shapes(new), self.function[old].shapes);
        let both = self.module.sets.intersection(known, shapes);
        if both != known && !both.is_empty() {
            self.narrowed.set(new, both);
        }
    }

    fn replaced(&self, value: Value) -> Value {
        self.replacements[value].unwrap_or(value)
    }

    /// What to use for a value here: its replacement, or a constant if it can be only one thing.
    fn operand(&mut self, value: Value) -> Value {
        let value = self.replaced(value);
        match self.shapes(value).single() {
            Some(shape) if self.module[shape].form == Form::Singleton && !self.function[value].is_tail => {
                self.constant(Const::singleton(shape), self.function[value].ty)
            }
            _ => value,
        }
    }

    fn shapes(&self, value: Value) -> Set {
        self.narrowed.get(value).unwrap_or(self.function[value].shapes)
    }

    fn constant(&mut self, constant: Const, ty: Type) -> Value {
        self.function.constant(self.module, constant, ty)
    }
}

fn key(op: Op, ty: Type, args: &[Value]) -> Key {
    (op, ty, [0, 1, 2].map(|index| args.get(index).copied()))
}
