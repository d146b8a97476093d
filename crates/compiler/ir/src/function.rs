//! A function: blocks of instructions in static single assignment form, with block parameters in place of phis.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::Graph;
use crate::{Const, Func, Module, Op, Set, Site, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

pub type Args = SmallVec<[Value; 4]>;

impl Block {
    /// Nothing jumps to it.
    pub const ENTRY: Block = Block(0);
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    pub result: Type,
    /// Whether a dynamic call passes its further arguments to the last parameter, as a list.
    pub has_rest: bool,
    pub hint: Hint,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub(crate) constants: FxHashMap<(Const, Type), Value>,
}

/// What a front end knows about whether inlining pays.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// Inline it wherever it is called, before any analysis: it is a rule of the language, like `car`.
    Inline,
    /// It is seldom called. Never inline it, and treat the paths that call it as cold.
    Cold,
    /// It makes an object that its callees fill. Inline them into it, so that the fields are never seen unset.
    Constructor,
}

#[derive(Debug, Default, Clone)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// Whether it seldom runs. [`Function::cold_blocks`] works out what follows from that.
    pub is_cold: bool,
}

#[derive(Debug, Clone)]
pub struct Inst {
    pub op: Op,
    pub args: Args,
    pub ty: Type,
    /// Whether this call replaces the caller's frame. Its block returns its result at once.
    pub is_tail: bool,
    /// What the result can be. A raw value counts as the shape that it has when boxed.
    pub shapes: Set,
    pub site: Site,
}

/// The target of a branch or a switch has no other predecessor and no parameters. So what the test found out holds
/// in all the blocks that its target dominates, and every edge has a block in which code can be put.
#[derive(Debug, Default, Clone)]
pub enum Exit {
    Jump(Block, Args),
    Branch(Value, [Block; 2]),
    /// Goes to the first case that has the value's shape. One of them does.
    Switch(Value, Vec<(Set, Block)>),
    Return(Value),
    #[default]
    Unreachable,
}

impl Inst {
    pub fn new(op: Op, args: &[Value], ty: Type, site: Site) -> Self {
        Self { op, args: Args::from_slice(args), ty, is_tail: false, shapes: Set::of_type(ty), site }
    }
}

impl Exit {
    #[inline]
    pub fn successors(&self) -> impl Iterator<Item = Block> {
        let (blocks, cases): (&[Block], &[(Set, Block)]) = match self {
            Exit::Jump(target, _) => (std::slice::from_ref(target), &[]),
            Exit::Branch(_, targets) => (targets, &[]),
            Exit::Switch(_, cases) => (&[], cases),
            Exit::Return(_) | Exit::Unreachable => (&[], &[]),
        };
        blocks.iter().copied().chain(cases.iter().map(|&(_, target)| target))
    }

    #[inline]
    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (blocks, cases): (&mut [Block], &mut [(Set, Block)]) = match self {
            Exit::Jump(target, _) => (std::slice::from_mut(target), &mut []),
            Exit::Branch(_, targets) => (targets, &mut []),
            Exit::Switch(_, cases) => (&mut [], cases),
            Exit::Return(_) | Exit::Unreachable => (&mut [], &mut []),
        };
        blocks.iter_mut().chain(cases.iter_mut().map(|(_, target)| target))
    }

    #[inline]
    pub fn args(&self) -> &[Value] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch(value, _) | Exit::Switch(value, _) | Exit::Return(value) => std::slice::from_ref(value),
            Exit::Unreachable => &[],
        }
    }

    #[inline]
    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch(value, _) | Exit::Switch(value, _) | Exit::Return(value) => std::slice::from_mut(value),
            Exit::Unreachable => &mut [],
        }
    }
}

/// A function with no blocks: the place of one that has been removed, or taken out to be worked on.
impl Default for Function {
    fn default() -> Self {
        Self {
            name: String::new(),
            result: Type::Any,
            has_rest: false,
            hint: Hint::None,
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            constants: FxHashMap::default(),
        }
    }
}

impl Function {
    pub fn new(name: String, parameters: &[Type], result: Type) -> Self {
        let mut function = Self { name, result, ..Self::default() };
        function.add_block(parameters);
        function
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    #[inline]
    pub fn params(&self) -> &[Value] {
        &self[Block::ENTRY].params
    }

    /// The number of parameters before the rest parameter.
    pub fn fixed_parameters(&self) -> usize {
        self.params().len() - usize::from(self.has_rest)
    }

    /// Whether a dynamic call may pass this many values.
    pub fn accepts(&self, count: usize) -> bool {
        count == self.fixed_parameters() || (self.has_rest && count > self.fixed_parameters())
    }

    pub fn add_block(&mut self, parameters: &[Type]) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in parameters {
            self.add_param(block, ty);
        }
        block
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::Param, &[], ty, Site::NONE));
        self[block].params.push(param);
        param
    }

    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.values.push(inst);
        self[block].insts.push(value);
        value
    }

    pub fn constant(&mut self, module: &Module, constant: Const, ty: Type) -> Value {
        self.constant_of_shapes(constant, ty, module.shapes_of(constant))
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.constant_of_shapes(Const::Undefined, ty, Set::EMPTY)
    }

    pub(crate) fn constant_of_shapes(&mut self, constant: Const, ty: Type, shapes: Set) -> Value {
        let inst = || Inst { shapes, ..Inst::new(Op::Const(constant), &[], ty, Site::NONE) };
        *self.constants.entry((constant, ty)).or_insert_with(|| self.values.push(inst()))
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<Const> {
        if let Op::Const(constant) = self[value].op { Some(constant) } else { None }
    }

    pub fn graph(&self) -> Graph<Block> {
        Graph::new(self.blocks.len(), Block::ENTRY, |block| self[block].exit.successors())
    }

    /// Every instruction that is in a block.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// The function of each direct call.
    pub fn callees(&self) -> impl Iterator<Item = Func> {
        self.insts().filter_map(|value| if let Op::Call(callee) = self[value].op { Some(callee) } else { None })
    }

    /// Which blocks seldom run, by index: those that are marked, that lead only to errors, or that only cold ones
    /// lead to. Where every way out of a test is cold, none of them is colder than the test.
    pub fn cold_blocks(&self, graph: &Graph<Block>) -> Vec<bool> {
        let index = |block: Block| block.0 as usize;
        let mut avoided = vec![false; self.blocks.len()];
        for &block in graph.order().iter().rev() {
            avoided[index(block)] = self[block].is_cold
                || match &self[block].exit {
                    Exit::Return(_) => false,
                    exit => exit.successors().all(|next| avoided[index(next)]),
                };
        }
        let mut cold = vec![false; self.blocks.len()];
        for &block in &graph.order()[1..] {
            let mut earlier = graph.predecessors(block).iter().filter(|&&from| graph.rank(from) < graph.rank(block));
            cold[index(block)] = earlier.all(|&from| {
                cold[index(from)]
                    || (avoided[index(block)] && graph.successors(from).iter().any(|&next| !avoided[index(next)]))
            });
        }
        cold
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}
