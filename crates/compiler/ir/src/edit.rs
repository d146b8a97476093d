//! Changes to a function that both the builder and the passes need.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::graph::Graph;
use crate::{Args, Block, BlockData, Exit, Function, Op, Set, Type, Value};

impl Function {
    /// Gives each branch and switch targets of its own, as [`Exit`] requires.
    pub fn split_edges(&mut self) {
        let graph = self.graph();
        for &block in
            graph.order().iter().filter(|&&block| !matches!(self[block].exit, Exit::Jump(..))).collect::<Vec<_>>()
        {
            let mut exit = std::mem::take(&mut self[block].exit);
            for target in exit.successors_mut().filter(|target| graph.predecessors(**target).len() > 1) {
                *target =
                    self.blocks.push(BlockData { exit: Exit::Jump(*target, Args::new()), ..BlockData::default() });
            }
            self[block].exit = exit;
        }
    }

    /// Moves the instructions from `index` on, and the exit, to a new block. The old block is left without an exit.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let (insts, exit) = (self[block].insts.split_off(index), std::mem::take(&mut self[block].exit));
        self.blocks.push(BlockData { insts, exit, ..BlockData::default() })
    }

    /// Replaces every use of a value by what `replace` gives for it.
    pub fn map_uses(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &value in &block.insts {
                self.values[value].args.iter_mut().for_each(|arg| *arg = replace(*arg));
            }
            block.exit.args_mut().iter_mut().for_each(|arg| *arg = replace(*arg));
        }
    }

    /// Drops the blocks that cannot run and the values that nothing needs, and numbers the rest afresh, with the
    /// blocks in reverse postorder.
    pub fn compact(&mut self) {
        let graph = self.graph();
        let live = self.live_values(&graph);
        let mut old_blocks = std::mem::take(&mut self.blocks);
        let mut old_values = std::mem::replace(&mut self.values, PrimaryMap::with_capacity(live.len()));
        self.constants.clear();

        for &block in graph.order() {
            if let Exit::Jump(target, _) = old_blocks[block].exit {
                let mut exit = std::mem::take(&mut old_blocks[block].exit);
                let (Exit::Jump(_, args), mut params) = (&mut exit, old_blocks[target].params.iter()) else { continue };
                args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
                old_blocks[block].exit = exit;
            }
        }
        // In this order a definition comes before its uses, so one pass renames them all.
        let mut renamed: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::with_capacity(live.len());
        for &block in graph.order() {
            let mut data = std::mem::take(&mut old_blocks[block]);
            for list in [&mut data.params, &mut data.insts] {
                list.retain(|value| live[value.index()]);
                for value in list {
                    let mut args = std::mem::take(&mut old_values[*value].args);
                    args.iter_mut().for_each(|arg| *arg = self.adopt(*arg, &old_values, &mut renamed));
                    let new = self.values.push(crate::Inst { args, ..old_values[*value] });
                    renamed[std::mem::replace(value, new)] = new.into();
                }
            }
            data.exit.args_mut().iter_mut().for_each(|arg| *arg = self.adopt(*arg, &old_values, &mut renamed));
            data.exit.successors_mut().for_each(|target| *target = Block::from_u32(graph.rank(*target)));
            self.blocks.push(data);
        }
    }

    /// The new number of a value that has been moved already, or of a constant.
    fn adopt(
        &mut self,
        old: Value,
        old_values: &PrimaryMap<Value, crate::Inst>,
        renamed: &mut SecondaryMap<Value, PackedOption<Value>>,
    ) -> Value {
        renamed[old].expand().unwrap_or_else(|| {
            let inst = &old_values[old];
            let Op::Const(constant) = inst.op else { panic!("{old} is used before its definition in `{}`", self.name) };
            let new = self.constant_of_shapes(constant, inst.ty, inst.shapes);
            renamed[old] = new.into();
            new
        })
    }

    /// The objects that a jump back to the start of a loop may have just made. They count as needed: a loop that
    /// builds an ever longer list must run out of memory, and not for ever, even if nothing reads the list.
    pub fn accumulated(&self, latch: Block) -> impl Iterator<Item = Value> {
        let Exit::Jump(header, args) = &self[latch].exit else { unreachable!("only a jump leads to a loop's header") };
        let may_be_new = |(&param, &arg): (&Value, &Value)| {
            let inst = &self[arg];
            let is_made =
                inst.op.is_call() || matches!(inst.op, Op::New(_) | Op::NewArray(_) | Op::Primitive(_) | Op::Param);
            (is_made && arg != param && inst.ty == Type::Any && inst.shapes.without(Set::FLOAT).may_be_pointer())
                .then_some(param)
        };
        self[*header].params.iter().zip(args).filter_map(may_be_new)
    }

    /// The values that have an effect or decide an exit, and those that they are computed from.
    pub fn live_values(&self, graph: &Graph<Block>) -> Vec<bool> {
        let mut places: Vec<(Block, usize)> = vec![(Block::ENTRY, 0); self.values.len()];
        let mut pending: Vec<Value> = self.params().to_vec();
        for &block in graph.order() {
            let data = &self[block];
            data.params.iter().enumerate().for_each(|(index, param)| places[param.index()] = (block, index));
            pending.extend(data.insts.iter().filter(|&&value| self[value].op.has_effect()));
            match data.exit {
                Exit::Jump(target, _) if graph.rank(target) <= graph.rank(block) => {
                    pending.extend(self.accumulated(block))
                }
                Exit::Jump(..) => {}
                _ => pending.extend(data.exit.args()),
            }
        }
        let mut live = vec![false; self.values.len()];
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut live[value.index()], true) {
                continue;
            }
            pending.extend(&self[value].args);
            if self[value].op == Op::Param {
                let (block, index) = places[value.index()];
                pending.extend(graph.predecessors(block).iter().map(|&from| self[from].exit.args()[index]));
            }
        }
        live
    }
}
