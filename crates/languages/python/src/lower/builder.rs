//! Keeps the stack, the blocks and the edges while the readers say what each instruction does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{Code, Instruction};
use crate::ir::{Block, BlockData, Edge, Function, InstData, Name, Op, Value};

#[derive(Clone, Copy)]
struct Slot {
    value: Value,
    /// Whether it is the offset of a raising instruction, which a handler was given.
    is_offset: bool,
}

/// Where an edge leads: to an instruction, after some steps that belong to the edge alone.
#[derive(Clone, Copy)]
pub struct Destination {
    pub start: u32,
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Pop,
    Swap,
    Reraise,
}

pub struct Builder<'a> {
    function: Function<'a>,
    /// The places at which a block must start.
    leaders: FxHashSet<u32>,
    blocks_at: FxHashMap<u32, Block>,
    pending: BinaryHeap<Reverse<(u32, Block)>>,
    entry_stacks: SecondaryMap<Block, Vec<Slot>>,
    /// The stacks with which each block is reached, by an edge or by an exception.
    arrivals: SecondaryMap<Block, Vec<Vec<Value>>>,
    /// `None` once the block has its terminator.
    block: Option<Block>,
    stack: Vec<Slot>,
    /// The instruction being read, and the one to read after it.
    index: usize,
    next_index: usize,
}

impl Destination {
    pub fn at(start: u32) -> Self {
        Self { start, steps: &[] }
    }

    pub fn after(self, steps: &'static [Step]) -> Self {
        Self { steps, ..self }
    }
}

impl<'a> Builder<'a> {
    pub fn new(code: &'a Code, minor: u8) -> Self {
        let targets = code.instructions.iter().filter_map(|instruction| instruction.target);
        let function =
            Function { code, minor, blocks: PrimaryMap::new(), insts: PrimaryMap::new(), makers: PrimaryMap::new() };
        let mut builder = Self {
            function,
            leaders: targets.chain(code.handlers.iter().map(|handler| handler.target)).collect(),
            blocks_at: FxHashMap::default(),
            pending: BinaryHeap::new(),
            entry_stacks: SecondaryMap::new(),
            arrivals: SecondaryMap::new(),
            block: None,
            stack: Vec::new(),
            index: 0,
            next_index: 0,
        };
        builder.block_at(0, &[]);
        builder
    }

    pub fn finish(self) -> (Function<'a>, SecondaryMap<Block, Vec<Vec<Value>>>) {
        (self.function, self.arrivals)
    }

    pub fn minor(&self) -> u8 {
        self.function.minor
    }

    pub fn instruction(&self) -> &'a Instruction {
        &self.function.code.instructions[self.index]
    }

    /// The instruction that comes `distance` before this one.
    pub fn behind(&self, distance: usize) -> Option<&'a Instruction> {
        self.function.code.instructions.get(self.index.checked_sub(distance)?)
    }

    /// The next instruction, if it can only be reached from this one.
    pub fn follower(&self) -> Option<&'a Instruction> {
        self.function.code.instructions.get(self.index + 1).filter(|next| !self.leaders.contains(&next.start))
    }

    /// Goes on to the next instruction at once, to read the two as one.
    pub fn fuse(&mut self) {
        self.index += 1;
        self.next_index += 1;
    }

    /// The destination `count` instructions past this one's target.
    pub fn past_target(&self, count: usize) -> Destination {
        let code = self.function.code;
        let target = code.index_at(self.instruction().target.expect("a jump has a target"));
        Destination::at(code.instructions[target + count].start)
    }

    pub fn target(&self) -> Destination {
        self.past_target(0)
    }

    pub fn onward(&self) -> Destination {
        Destination::at(self.instruction().next)
    }

    pub fn start_next_block(&mut self) -> bool {
        let Some(Reverse((start, block))) = self.pending.pop() else { return false };
        let code = self.function.code;
        self.block = Some(block);
        self.stack = self.entry_stacks[block].clone();
        self.index = code.index_at(start);
        self.next_index = self.index;
        if self.arrivals[block].first().is_some_and(|stack| stack.len() < self.stack.len()) {
            self.emit(Op::Catch, 0, 0);
        }
        true
    }

    /// Moves to the block's next instruction, if it has one.
    pub fn advance(&mut self) -> bool {
        let Some(block) = self.block else { return false };
        let next = &self.function.code.instructions[self.next_index];
        if self.next_index > self.index {
            self.mark_resumable(block);
            if self.leaders.contains(&next.start) {
                self.jump(Destination::at(next.start));
                return false;
            }
        }
        self.index = self.next_index;
        self.next_index += 1;
        true
    }

    /// The last operation of an instruction leaves the stack as the interpreter would.
    fn mark_resumable(&mut self, block: Block) {
        let instruction = self.instruction();
        if let Some(&last) = self.function.blocks[block].insts.last()
            && std::ptr::eq(self.function.insts[last].source, instruction)
        {
            self.function.insts[last].resume = Some(instruction.next);
        }
    }

    fn block_at(&mut self, start: u32, stack: &[Slot]) -> Block {
        if let Some(&block) = self.blocks_at.get(&start) {
            return block;
        }
        let makers = &mut self.function.makers;
        let entry: Vec<Slot> = stack.iter().map(|slot| Slot { value: makers.push(None), ..*slot }).collect();
        let parameters = entry.iter().map(|slot| slot.value).enumerate().collect();
        let block = self.function.blocks.push(BlockData { offset: start, parameters, insts: Vec::new() });
        self.entry_stacks[block] = entry;
        self.blocks_at.insert(start, block);
        self.leaders.insert(start);
        self.pending.push(Reverse((start, block)));
        block
    }

    fn values(slots: &[Slot]) -> impl Iterator<Item = Value> {
        slots.iter().map(|slot| slot.value)
    }

    fn handler(&mut self) -> Option<Block> {
        let handler = self.function.code.handler_at(self.instruction().offset)?;
        let mut stack = self.stack[..self.stack.len().min(handler.depth as usize)].to_vec();
        let arrival: Vec<Value> = Self::values(&stack).collect();
        // Only the shape of these matters: the block makes its own parameters.
        let pushed = |is_offset| Slot { value: Value::from_u32(0), is_offset };
        stack.resize(handler.depth as usize, pushed(false));
        stack.extend(handler.wants_offset.then(|| pushed(true)));
        stack.push(pushed(false));
        let block = self.block_at(handler.target, &stack);
        if self.arrivals[block].last() != Some(&arrival) {
            self.arrivals[block].push(arrival);
        }
        Some(block)
    }

    /// Adds an operation that replaces the top `inputs` values with `outputs` new ones.
    pub fn emit(&mut self, op: Op, inputs: u32, outputs: u32) -> &mut InstData<'a> {
        self.emit_keeping(op, 0, inputs, outputs)
    }

    /// The same, for one that also reads the value that lies `depth` under its inputs.
    pub fn emit_keeping(&mut self, op: Op, depth: u32, inputs: u32, outputs: u32) -> &mut InstData<'a> {
        let handler = if op.has_helper() { self.handler() } else { None };
        let top = self.function.code.local_count() + self.stack.len() as u32;
        let offset_slots =
            self.stack.iter().take(32).enumerate().map(|(place, slot)| u32::from(slot.is_offset) << place).sum();
        let base = self.stack.len() - inputs as usize;
        let kept = (depth > 0).then(|| self.stack[base - depth as usize].value).into_iter().collect();
        let inputs = Self::values(&self.stack.split_off(base)).collect();
        let inst = self.function.insts.next_key();
        self.stack
            .extend((0..outputs).map(|_| Slot { value: self.function.makers.push(Some(inst)), is_offset: false }));
        self.function.insts.push(InstData {
            op,
            argument: 0,
            name: Name::None,
            kept,
            inputs,
            outputs: Self::values(&self.stack[base..]).collect(),
            edges: Default::default(),
            handler,
            top,
            offset_slots,
            source: self.instruction(),
            resume: None,
            may_lend: false,
        });
        self.function.blocks[self.block.expect("a block is open")].insts.push(inst);
        &mut self.function.insts[inst]
    }

    /// Exchanges the top value with the one at `depth`, counting the top as 1.
    pub fn swap(&mut self, depth: u32) {
        let base = self.stack.len() - depth as usize;
        let mut were_offsets: Vec<bool> = self.stack[base..].iter().map(|slot| slot.is_offset).collect();
        were_offsets.swap(0, depth as usize - 1);
        self.emit(Op::Swap, depth, depth);
        self.stack[base..].iter_mut().zip(were_offsets).for_each(|(slot, is_offset)| slot.is_offset = is_offset);
    }

    pub fn jump(&mut self, destination: Destination) {
        self.emit(Op::Jump, 0, 0);
        self.end_block(&[destination]);
    }

    /// Makes the last operation the block's terminator. Its outputs exist only on the last edge of [`Op::Next`].
    pub fn end_block(&mut self, destinations: &[Destination]) {
        let block = self.block.take().expect("a block is open");
        let inst = *self.function.blocks[block].insts.last().expect("a terminator has been emitted");
        let stack = std::mem::take(&mut self.stack);
        for (place, &destination) in destinations.iter().enumerate() {
            self.stack = stack.clone();
            if self.function.insts[inst].op == Op::Next && place == 0 {
                self.stack.pop();
            }
            let edge = self.edge(destination);
            self.function.insts[inst].edges.push(edge);
        }
    }

    fn edge(&mut self, destination: Destination) -> Edge {
        let instruction = self.instruction();
        let stack: Vec<Value> = Self::values(&self.stack).collect();
        let polls = destination.start <= instruction.start && !instruction.name.ends_with("NO_INTERRUPT");
        if destination.steps.is_empty() && !polls {
            let block = self.block_at(destination.start, &self.stack.clone());
            self.arrivals[block].push(stack.clone());
            return Edge { block, stack };
        }
        let block = self.function.blocks.push(BlockData { offset: instruction.offset, ..BlockData::default() });
        self.block = Some(block);
        for step in destination.steps {
            match step {
                Step::Pop => _ = self.emit(Op::Pop, 1, 0),
                Step::Swap => self.swap(2),
                Step::Reraise => _ = self.emit(Op::Reraise, 1, 0),
            }
        }
        if polls {
            self.emit(Op::Poll, 0, 0).resume = Some(destination.start);
        }
        if destination.steps != [Step::Reraise] {
            let onward = Edge {
                block: self.block_at(destination.start, &self.stack.clone()),
                stack: Self::values(&self.stack).collect(),
            };
            self.arrivals[onward.block].push(onward.stack.clone());
            self.emit(Op::Jump, 0, 0).edges.push(onward);
        }
        self.block = None;
        Edge { block, stack }
    }
}
