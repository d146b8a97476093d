//! Whole-program flow analysis: which shapes each value can have, and so where each call goes.
//!
//! It is sparse, conditional 0-CFA with bounded cloning. Every set starts empty and only grows, so code that cannot
//! run is never looked at. Each field, property, global and array shape has one *cell* for all its objects. A
//! function is analyzed once for each *instance*: each way of passing it floats, closures and receivers.

mod calls;
mod cells;
mod dispatch;
mod evaluate;
mod methods;
mod properties;
mod specialize;
mod variants;
mod vectors;

use std::collections::VecDeque;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use dragoman_ir::graph::Dominators;
use dragoman_ir::{Block, Func, Function, Module, Set, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::calls::{Hub, Target};
use self::cells::{Cell, Cells};
use self::methods::Methods;
use self::variants::Variants;
use self::vectors::Vectors;

/// The analysis gives up after this many steps for each instruction of the program, and changes nothing.
const STEPS_PER_INSTRUCTION: usize = 400;
const LEAST_STEPS: usize = 2_000_000;

pub fn specialize(module: &mut Module) {
    let mut analysis = Analysis::new(module);
    if let Some(entry) = analysis.solve() {
        analysis.apply(entry);
    }
    module.remove_unreachable();
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Instance(u32);
entity_impl!(Instance);

type Sets = SmallVec<[Set; 4]>;

struct InstanceData {
    func: Func,
    params: Sets,
    result: Cell,
    /// Absent while the instance is being evaluated.
    facts: Option<Facts>,
    is_queued: bool,
    /// Whether it is the instance for particular closures.
    knows_closures: bool,
}

/// What is known inside one instance.
#[derive(Default)]
struct Facts {
    values: Vec<Set>,
    reached: Vec<bool>,
    plans: FxHashMap<Value, Plan>,
}

/// What an operation that depends on shapes can turn into.
#[derive(Clone)]
enum Plan {
    Call(Instance),
    /// A call of a shared dispatcher, with these of the arguments.
    Hub(Instance, SmallVec<[usize; 4]>),
    /// A switch over the operand's shapes, and the instance that each callee has there.
    Cases(Set, Vec<Target>),
    /// The call stays as it is, and goes through the table of dynamic calls.
    Dynamic,
    /// The length that the array has, if that is known.
    Length(Option<usize>),
    /// The shapes of the object whose property is accessed.
    Operand(Set),
    /// The shapes that may have a trait, and those that may not.
    Split(Set, Set),
}

/// A function that is being analyzed. It is a copy, so that the module can change meanwhile.
struct Source {
    function: Function,
    dominators: Dominators<Block>,
    ranks: Vec<u32>,
}

struct Analysis<'m> {
    module: &'m mut Module,
    sources: SecondaryMap<Func, Option<Rc<Source>>>,
    instances: PrimaryMap<Instance, InstanceData>,
    by_key: FxHashMap<(Func, Sets), Instance>,
    clones: SecondaryMap<Func, usize>,
    clone_budget: usize,
    /// The instance that a clause or handler has when it is reached through the table of dynamic calls.
    dynamic: FxHashMap<Func, Instance>,
    hubs: FxHashMap<Hub, Func>,
    is_hub: SecondaryMap<Func, bool>,
    cells: Cells,
    methods: Methods,
    variants: Variants,
    vectors: Vectors,
    queue: VecDeque<Instance>,
    /// The instances that are being evaluated, innermost last.
    active: Vec<Instance>,
    steps_left: usize,
}

impl<'m> Analysis<'m> {
    fn new(module: &'m mut Module) -> Self {
        let size: usize = module.functions.values().map(|function| function.values.len()).sum();
        Self {
            cells: Cells::default(),
            methods: Methods::new(module),
            variants: Variants::new(module),
            vectors: Vectors::default(),
            module,
            sources: SecondaryMap::new(),
            instances: PrimaryMap::new(),
            by_key: FxHashMap::default(),
            clones: SecondaryMap::new(),
            clone_budget: 5000 + size / 4,
            dynamic: FxHashMap::default(),
            hubs: FxHashMap::default(),
            is_hub: SecondaryMap::new(),
            queue: VecDeque::new(),
            active: Vec::new(),
            steps_left: LEAST_STEPS + STEPS_PER_INSTRUCTION * size,
        }
    }

    /// Gives the entry function's instance, unless the analysis took too long.
    fn solve(&mut self) -> Option<Instance> {
        let entry = self.instance(self.module.entry, Sets::new());
        self.evaluate(entry);
        while let Some(instance) = self.queue.pop_front().filter(|_| self.steps_left > 0) {
            // The entry function is often the largest, so it waits until all else has settled.
            if instance == entry && !self.queue.is_empty() {
                self.queue.push_back(entry);
            } else if std::mem::take(&mut self.instances[instance].is_queued) {
                self.evaluate(instance);
            }
        }
        (self.steps_left > 0).then_some(entry)
    }

    fn enqueue(&mut self, instance: Instance) {
        if !std::mem::replace(&mut self.instances[instance].is_queued, true) {
            self.queue.push_back(instance);
        }
    }

    fn source(&mut self, func: Func) -> Rc<Source> {
        let source = self.sources[func].get_or_insert_with(|| {
            let function = self.module[func].clone();
            let graph = function.graph();
            let ranks = function.blocks.keys().map(|block| graph.rank(block)).collect();
            Rc::new(Source { dominators: Dominators::new(&graph), function, ranks })
        });
        source.clone()
    }
}
