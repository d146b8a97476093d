//! Which pointers the collector must find in a function's frame, and where.
//!
//! The collector moves objects, and looks only at stack slots. A pointer that is live across a call that usually
//! happens is *resident*: it is stored to its slot once, and loaded again where it is next needed. Any other pointer
//! stays in a register, and is saved only around the rare paths that collect.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::Graph;
use dragoman_ir::{Block, Function, Module, Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::layout::Layouts;

/// With more live pointers than this, saving them around each rare path would take too much code.
const MOST_SAVED: usize = 12;

pub struct Roots {
    pub reserved: Reservations,
    /// For each instruction that may collect, the pointers that must survive it.
    pub live: SecondaryMap<Value, Vec<Value>>,
    pub homes: SecondaryMap<Value, Home>,
    /// The slots of resident values. Those for saving the others follow them.
    pub resident_slots: u32,
    pub slots: u32,
    /// For each block, a number that two places share only if nothing between them may collect. The number after an
    /// instruction that may collect is [`epoch_after`] it.
    pub epochs: SecondaryMap<Block, u32>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Never live across a collection, or not a pointer.
    #[default]
    Register,
    Saved,
    Resident(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collects {
    Never,
    /// On a rare path before the instruction, so its arguments must survive.
    Before,
    /// On a rare path after it, so its result must survive.
    After,
    During,
}

/// For each `new`, the bytes that it takes from the nursery. The first of a run takes them for the whole run.
pub type Reservations = SecondaryMap<Value, u32>;

pub fn reservations(module: &Module, layouts: &Layouts, function: &Function) -> Reservations {
    const MOST_RESERVED: u32 = 1024;
    let mut reserved = Reservations::new();
    for data in function.blocks.values() {
        let mut first: Option<Value> = None;
        for &value in &data.insts {
            match function[value].op {
                Op::New(shape) => {
                    let bytes = layouts.object_bytes(module, shape, function[value].args.len());
                    let taker = first.filter(|&first| reserved[first] + bytes <= MOST_RESERVED).unwrap_or(value);
                    reserved[*first.insert(taker)] += bytes;
                }
                _ if collects(function, &reserved, value) != Collects::Never => first = None,
                _ => {}
            }
        }
    }
    reserved
}

pub fn collects(function: &Function, reserved: &Reservations, value: Value) -> Collects {
    let inst = &function[value];
    match inst.op {
        Op::New(_) if reserved[value] > 0 => Collects::Before,
        Op::Box if function[inst.args[0]].ty == Type::Float => Collects::After,
        Op::Primitive(primitive) if primitive.suspends => Collects::During,
        Op::Primitive(primitive) if primitive.allocates && primitive.returns => Collects::After,
        op if op.is_call() && !inst.is_tail => Collects::During,
        _ => Collects::Never,
    }
}

pub fn epoch_after(value: Value) -> u32 {
    2 * value.as_u32() + 1
}

/// Whether a value can point to an object that moves.
pub fn is_pointer(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    inst.ty == Type::Any && inst.shapes.may_be_pointer() && !matches!(inst.op, Op::Const(_))
}

impl Roots {
    pub fn new(module: &Module, layouts: &Layouts, function: &Function, graph: &Graph<Block>, cold: &[bool]) -> Self {
        let reserved = reservations(module, layouts, function);
        let (live, homes, epochs) = (SecondaryMap::new(), SecondaryMap::new(), epochs(function, &reserved, graph));
        let mut roots = Self { reserved, live, homes, resident_slots: 0, slots: 0, epochs };
        let live_out = live_out(function, graph);
        // Where each pointer is live, as one range of positions in the order of the blocks.
        let mut extents: SecondaryMap<Value, (u32, u32)> = SecondaryMap::with_default((u32::MAX, 0));
        let mut position = 0;
        for &block in graph.order() {
            let data = &function[block];
            let (start, end) = (position, position + data.insts.len() as u32 + 1);
            position = end + 1;
            let mut extend =
                |value: Value, at: u32| extents[value] = (extents[value].0.min(at), extents[value].1.max(at));
            let pointers = |values: &[Value]| {
                values.iter().copied().filter(|&value| is_pointer(function, value)).collect::<Vec<_>>()
            };
            let mut live: FxHashSet<Value> =
                live_out[block].iter().copied().chain(pointers(data.exit.args())).collect();
            live.iter().for_each(|&value| extend(value, end));
            for (at, &value) in (start + 1..end).zip(&data.insts).rev() {
                let when = collects(function, &roots.reserved, value);
                let result_is_live = live.remove(&value);
                let mut survivors =
                    if when == Collects::Never { Vec::new() } else { Vec::from_iter(live.iter().copied()) };
                for arg in pointers(&function[value].args) {
                    extend(arg, at);
                    if live.insert(arg) && when == Collects::Before {
                        survivors.push(arg);
                    }
                }
                if result_is_live {
                    extend(value, at);
                    survivors.extend((when == Collects::After).then_some(value));
                }
                roots.keep(value, survivors, when == Collects::During && !cold[block.index()]);
            }
            live.iter().chain(&data.params).for_each(|&value| extend(value, start));
        }
        roots.assign_slots(&extents);
        roots
    }

    fn keep(&mut self, inst: Value, mut survivors: Vec<Value>, is_usual: bool) {
        survivors.sort_unstable();
        for &value in &survivors {
            if is_usual || survivors.len() > MOST_SAVED {
                self.homes[value] = Home::Resident(0);
            } else if self.homes[value] == Home::Register {
                self.homes[value] = Home::Saved;
            }
        }
        if !survivors.is_empty() {
            self.live[inst] = survivors;
        }
    }

    /// Linear scan: values that are never live together share a slot, which keeps frames small.
    fn assign_slots(&mut self, extents: &SecondaryMap<Value, (u32, u32)>) {
        let residents = self.homes.iter().filter(|(_, home)| matches!(home, Home::Resident(_)));
        let mut residents: Vec<Value> = residents.map(|(value, _)| value).collect();
        residents.sort_by_key(|&value| extents[value]);
        let mut taken: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
        for value in residents {
            let (start, end) = extents[value];
            let is_free = taken.peek().is_some_and(|&Reverse((until, _))| until < start);
            let slot = is_free.then(|| taken.pop()).flatten().map_or(taken.len() as u32, |Reverse((_, slot))| slot);
            taken.push(Reverse((end, slot)));
            self.homes[value] = Home::Resident(slot);
        }
        let saved = |values: &Vec<Value>| values.iter().filter(|&&value| self.homes[value] == Home::Saved).count();
        self.resident_slots = taken.len() as u32;
        self.slots = self.resident_slots + self.live.values().map(saved).max().unwrap_or(0) as u32;
    }
}

/// The pointers that are live at the end of each block, found by walking back from each use to the definition.
fn live_out(function: &Function, graph: &Graph<Block>) -> SecondaryMap<Block, Vec<Value>> {
    let mut homes = vec![Block::ENTRY; function.values.len()];
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in graph.order() {
        let data = &function[block];
        data.params.iter().chain(&data.insts).for_each(|value| homes[value.index()] = block);
        let args = data.insts.iter().flat_map(|&value| &function[value].args).chain(data.exit.args());
        uses.extend(
            args.filter(|&&arg| is_pointer(function, arg) && homes[arg.index()] != block).map(|&arg| (arg, block)),
        );
    }
    uses.sort_unstable();
    let mut live_out: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for (value, block) in uses {
        pending.extend(graph.predecessors(block));
        while let Some(block) = pending.pop() {
            let block: Block = block;
            if live_out[block].last() != Some(&value) {
                live_out[block].push(value);
                if block != homes[value.index()] {
                    pending.extend(graph.predecessors(block));
                }
            }
        }
    }
    live_out
}

/// A block inherits the epoch that all its predecessors end in, and otherwise starts one of its own.
fn epochs(function: &Function, reserved: &Reservations, graph: &Graph<Block>) -> SecondaryMap<Block, u32> {
    const UNKNOWN: u32 = u32::MAX;
    let own = |block: Block| 2 * block.as_u32();
    let last_epoch = |block: &dragoman_ir::BlockData| {
        block
            .insts
            .iter()
            .rfind(|&&value| collects(function, reserved, value) != Collects::Never)
            .map(|&value| epoch_after(value))
    };
    let last: Vec<Option<u32>> = function.blocks.values().map(last_epoch).collect();
    let mut epochs = SecondaryMap::with_default(UNKNOWN);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in graph.order() {
            let ends = graph.predecessors(block).iter().map(|&from| last[from.index()].unwrap_or(epochs[from]));
            let agreed = ends.filter(|&end| end != UNKNOWN).reduce(|a, b| if a == b { a } else { own(block) });
            // A join that has had to change once keeps its own epoch, so that the iteration ends.
            let epoch = match agreed {
                Some(epoch)
                    if epochs[block] == UNKNOWN || epochs[block] == epoch || graph.predecessors(block).len() == 1 =>
                {
                    epoch
                }
                Some(epoch) if epochs[block] != own(block) && !graph.is_loop_header(block) => epoch,
                _ => own(block),
            };
            changed |= std::mem::replace(&mut epochs[block], epoch) != epoch;
        }
    }
    epochs
}
