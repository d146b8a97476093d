//! Loads whose value is already at hand, from an earlier load, store or allocation.

use cranelift_entity::{EntityRef, entity_impl};
use dragoman_ir::graph::{Dominators, Graph};
use dragoman_ir::{Block, Element, Function, Module, Op, Scoped, Type, Value};
use rustc_hash::FxHashMap;

use super::{Key, key};
use crate::effects::{Effects, Places, touched};

/// How many blocks are searched for the stores on the ways to a join. Past that, it has all of the function's.
const MOST_SEARCHED: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Bit(u32);
entity_impl!(Bit);

/// Stands for all the bits, so that a call which may write anything is recorded in one step.
const EVERY_BIT: Bit = Bit(Places::BITS);

pub struct Memory {
    /// What a load would give, with the block and the time from which that was so.
    known: FxHashMap<Key, (Value, Block, u32)>,
    made: FxHashMap<Value, u32>,
    /// When each place was last written on the way to the current instruction.
    written: Scoped<Bit, u32>,
    time: u32,
    block: Block,
    block_writes: Vec<Places>,
    all_writes: Places,
    /// For each block, the last join whose search reached it.
    searched_by: Vec<Option<Block>>,
}

fn bits(mut places: Places) -> impl Iterator<Item = Bit> {
    std::iter::from_fn(move || {
        let lowest = (places != 0).then(|| Bit(places.trailing_zeros()));
        places &= places.wrapping_sub(1);
        lowest
    })
}

impl Memory {
    pub fn new(module: &Module, effects: &Effects, function: &Function) -> Self {
        let writes =
            |insts: &[Value]| insts.iter().fold(0, |all, &value| all | effects.writes(module, function, value));
        let block_writes: Vec<Places> = function.blocks.values().map(|block| writes(&block.insts)).collect();
        Self {
            known: FxHashMap::default(),
            made: FxHashMap::default(),
            written: Scoped::default(),
            time: 0,
            block: Block::ENTRY,
            all_writes: block_writes.iter().fold(0, |all, own| all | own),
            searched_by: vec![None; block_writes.len()],
            block_writes,
        }
    }

    pub fn enter(&mut self, block: Block, graph: &Graph<Block>, dominators: &Dominators<Block>) {
        self.block = block;
        self.written.enter(block, dominators);
        if graph.predecessors(block).len() > 1 && self.all_writes != 0 {
            let writes = self.writes_since_dominator(block, graph, dominators);
            self.write(writes);
        }
    }

    fn writes_since_dominator(&mut self, join: Block, graph: &Graph<Block>, dominators: &Dominators<Block>) -> Places {
        let (mut pending, mut writes) = (graph.predecessors(join).to_vec(), 0);
        for _ in 0..MOST_SEARCHED {
            let Some(block) = pending.pop() else { return writes };
            if Some(block) != dominators.parent(join) && self.searched_by[block.index()].replace(join) != Some(join) {
                writes |= self.block_writes[block.index()];
                pending.extend(graph.predecessors(block));
            }
        }
        self.all_writes
    }

    fn write(&mut self, places: Places) {
        self.time += 1;
        if places.count_ones() > Places::BITS / 4 {
            self.written.set(EVERY_BIT, self.time);
        } else {
            bits(places).for_each(|bit| self.written.set(bit, self.time));
        }
    }

    fn last_write(&self, places: Places) -> Option<u32> {
        bits(places).chain((places != 0).then_some(EVERY_BIT)).filter_map(|bit| self.written.get(bit)).max()
    }

    /// Whether nothing has been stored to these places since a new array was made.
    pub fn is_as_made(&self, array: Value, places: Places) -> bool {
        self.made.get(&array).copied() >= self.last_write(places).or(Some(0))
    }

    /// Takes note of what an instruction does to memory. If it is a load whose value is known, gives that value.
    pub fn visit(
        &mut self,
        module: &Module,
        effects: &Effects,
        function: &Function,
        value: Value,
        dominators: &Dominators<Block>,
    ) -> Option<Value> {
        let inst = &function[value];
        if matches!(inst.op, Op::Load(_) | Op::LoadGlobal(_) | Op::LoadElement(_)) {
            let last_write = self.last_write(touched(module, function, value));
            let found = self.known.get(&key(inst.op, Type::Void, &inst.args)).copied();
            let found =
                found.filter(|&(_, block, time)| Some(time) >= last_write && dominators.dominates(block, self.block));
            if found.is_none() {
                self.remember(inst.op, &inst.args, value);
            }
            return found.map(|(known, ..)| known);
        }
        self.write(effects.writes(module, function, value));
        match (inst.op, &inst.args[..]) {
            (Op::Store(field), &[object, stored]) => self.remember(Op::Load(field), &[object], stored),
            (Op::StoreGlobal(global), &[stored]) => self.remember(Op::LoadGlobal(global), &[], stored),
            (Op::StoreElement(Element::Value), &[array, index, stored]) => {
                self.remember(Op::LoadElement(Element::Value), &[array, index], stored);
            }
            (Op::New(shape), contents) => {
                self.made.insert(value, self.time);
                for (&field, &content) in module[shape].fields.iter().zip(contents) {
                    self.remember(Op::Load(field), &[value], content);
                }
            }
            _ => {}
        }
        None
    }

    fn remember(&mut self, load: Op, args: &[Value], value: Value) {
        self.known.insert(key(load, Type::Void, args), (value, self.block, self.time));
    }
}
