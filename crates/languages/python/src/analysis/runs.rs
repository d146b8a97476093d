//! Divides each block into runs, which get a fast path, and the single operations between them.
//!
//! A run only reads and computes, and may end with one operation that has an effect. So a guard that fails anywhere in
//! it can start the run again in the general way.

use cranelift_entity::EntitySet;
use dragoman_ir::graph::{Dominators, Loops};

use super::locals::identity_operands;
use super::{Facts, Guess, Guesses};
use crate::bytecode::ConstantKind;
use crate::ir::{Block, Function, Inst, InstData, Name, Op};

pub enum Segment<'f> {
    Run(&'f [Inst]),
    Single(Inst),
}

/// A call that a fast path can do by itself, once it has checked the callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic<'f> {
    /// A builtin function or type, or a method of `str`, `dict` or `list`.
    Builtin(&'f str),
    Math(&'f str),
    /// Functions of this module, by their indices.
    Inline(&'f [usize]),
}

pub struct Planner<'f> {
    pub function: &'f Function<'f>,
    pub facts: &'f Facts<'f>,
    pub guesses: Guesses,
    functions: &'f [Function<'f>],
    asks_identity: bool,
}

/// The most functions of one name that a call tries to inline.
const MOST_CANDIDATES: usize = 3;

impl<'f> Planner<'f> {
    pub fn new(functions: &'f [Function<'f>], index: usize, facts: &'f Facts<'f>) -> Self {
        let function = &functions[index];
        let asks_identity = identity_operands(function).next().is_some();
        Self { function, facts, guesses: Guesses::new(function), functions, asks_identity }
    }

    /// The blocks that are worth fast paths: not handlers, not paths that raise, and in a module's body only loops.
    pub fn hot_blocks(&self) -> EntitySet<Block> {
        let function = self.function;
        let flow = function.normal_flow();
        let loops = Loops::new(&flow, &Dominators::new(&flow));
        let is_called_often = function.code.is_function() && function.code.name != "__annotate__";
        let is_hot =
            |&block: &Block| function.terminator(block).op != Op::Raise && (is_called_often || loops.depth(block) > 0);
        let mut hot = EntitySet::new();
        flow.order().iter().copied().filter(is_hot).for_each(|block| _ = hot.insert(block));
        hot
    }

    fn inlinable(&self, candidates: Option<&'f Vec<usize>>, argument_count: usize) -> Option<&'f [usize]> {
        let fits = |index: &usize| {
            self.facts.inline_costs.contains_key(index)
                && self.functions[*index].code.positional_count as usize == argument_count
        };
        candidates.filter(|all| all.len() <= MOST_CANDIDATES && all.iter().all(fits)).map(Vec::as_slice)
    }

    pub fn intrinsic(&self, inst: &'f InstData) -> Option<Intrinsic<'f>> {
        let function = self.function;
        let call = function.call(inst);
        let loader = call.loader.filter(|_| inst.name == Name::None)?;
        let (name, count) = (function.name_of(loader), call.arguments.len());
        let math = |name| {
            (count == 1 && ["sqrt", "sin", "cos", "exp", "log", "fabs"].contains(&name))
                .then_some(Intrinsic::Math(name))
        };
        let takes_numbers =
            !self.asks_identity && call.arguments.iter().all(|&value| self.guesses.of(value) != Guess::Other);
        match loader.op {
            Op::LoadMethod if self.facts.methods.contains_key(name) => {
                self.inlinable(self.facts.methods.get(name), count + 1).map(Intrinsic::Inline)
            }
            Op::LoadMethod => match (name, count) {
                ("get", 1 | 2)
                | ("append", 1)
                | ("isdigit" | "isalpha" | "isalnum" | "isspace" | "isupper" | "islower", 0) => {
                    Some(Intrinsic::Builtin(name))
                }
                ("startswith" | "endswith", 1) if function.literal(call.arguments[0]) != Some(ConstantKind::Other) => {
                    Some(Intrinsic::Builtin(name))
                }
                _ => None,
            },
            _ if call.is_method => None,
            Op::LoadAttribute => math(name).filter(|_| {
                function.maker(loader.inputs[0]).and_then(|owner| self.facts.module_loaded_by(function, owner))
                    == Some("math")
            }),
            Op::LoadGlobal | Op::LoadName if self.facts.is_builtin(name) => match (name, count) {
                ("len" | "ord" | "chr", 1) | ("isinstance", 2) => Some(Intrinsic::Builtin(name)),
                ("abs" | "int" | "float", 1) | ("min" | "max", 2..=4) if takes_numbers => {
                    Some(Intrinsic::Builtin(name))
                }
                _ => None,
            },
            Op::LoadGlobal | Op::LoadName => match self.facts.math_functions.get(name) {
                Some(name) => math(name),
                None => self.inlinable(self.facts.functions.get(name), count).map(Intrinsic::Inline),
            },
            _ => None,
        }
    }

    /// Whether a call probably reaches a function of this module, and so is worth a direct path.
    pub fn may_call_native(&self, inst: &InstData) -> bool {
        let (function, facts) = (self.function, self.facts);
        let is_ours = |loader: &InstData| match loader.op {
            Op::LoadMethod | Op::LoadSuper => facts.methods.contains_key(function.name_of(loader)),
            Op::LoadGlobal => facts.functions.contains_key(function.name_of(loader)),
            op => op == Op::LoadLocal || op == Op::LoadCell,
        };
        inst.name == Name::None && function.call(inst).loader.is_some_and(is_ours)
    }

    /// The functions that a fast path inlines for a call or for a property.
    pub fn inlined(&self, inst: &'f InstData) -> &'f [usize] {
        match inst.op {
            Op::LoadAttribute => self.inlinable(self.facts.getters.get(self.function.name_of(inst)), 1).unwrap_or(&[]),
            Op::Call if let Some(Intrinsic::Inline(callees)) = self.intrinsic(inst) => callees,
            _ => &[],
        }
    }

    /// Whether a fast path can do an operation without any effect.
    pub fn only_reads(&self, inst: &'f InstData) -> bool {
        use Op::*;
        let guesses = || inst.inputs.iter().map(|&input| self.guesses.of(input));
        match inst.op {
            Constant | SmallInt | Null | LoadLocal | CheckLocal | Copy | Swap | LoadCell | LoadGlobal | LoadName
            | LoadMethod | Not | ToBool | Compare | Contains | Is => true,
            LoadAttribute => {
                !self.facts.getters.contains_key(self.function.name_of(inst)) || !self.inlined(inst).is_empty()
            }
            LoadItem => {
                self.function.literal(inst.inputs[1]) != Some(ConstantKind::Slice)
                    && self.function.maker(inst.inputs[1]).is_none_or(|key| key.op != BuildSlice)
            }
            Unpack => (1..=6).contains(&inst.argument),
            Unary | Binary if guesses().any(|guess| guess == Guess::Other) => false,
            Unary => inst.operator() != "+",
            Binary => match inst.operator() {
                "+" | "-" | "*" | "/" => true,
                "**" => matches!(
                    self.function.literal(inst.inputs[1]),
                    Some(ConstantKind::Int(2 | 3) | ConstantKind::Float(_))
                ),
                "@" => false,
                _ => guesses().all(|guess| guess != Guess::Float),
            },
            Call => self.intrinsic(inst).is_some_and(|intrinsic| intrinsic != Intrinsic::Builtin("append")),
            _ => false,
        }
    }

    /// Whether an operation stores into an object. It may yet refuse, so nothing else may be pending in its run.
    fn stores(&self, inst: &'f InstData) -> bool {
        match inst.op {
            Op::StoreAttribute => !self.facts.getters.contains_key(self.function.name_of(inst)),
            Op::StoreItem | Op::StoreCell | Op::ListAppend => true,
            Op::Call => self.intrinsic(inst) == Some(Intrinsic::Builtin("append")),
            _ => false,
        }
    }

    pub fn segments(&self, block: Block) -> Vec<Segment<'f>> {
        let mut rest = &self.function.blocks[block].insts[..];
        let mut segments = Vec::new();
        while let Some(&first) = rest.first() {
            let length = self.run_length(rest);
            let is_worth_it = rest[..length]
                .iter()
                .any(|&inst| self.function.insts[inst].op.has_helper() || self.function.insts[inst].op == Op::Return);
            segments.push(if is_worth_it { Segment::Run(&rest[..length]) } else { Segment::Single(first) });
            rest = &rest[if is_worth_it { length } else { 1 }..];
        }
        segments
    }

    fn run_length(&self, insts: &[Inst]) -> usize {
        /// Longer runs save nothing more, and lose more when a guard fails.
        const LONGEST: usize = 64;
        let function = self.function;
        for (place, &inst) in insts.iter().enumerate().take(LONGEST) {
            let data = &function.insts[inst];
            if matches!(data.op, Op::StoreLocal | Op::Pop | Op::Test | Op::TestNone | Op::Return) {
                return place + 1;
            }
            if self.stores(data) {
                let leaves_value =
                    |&inst: &Inst| function.insts[inst].base() < data.base() || function.insts[inst].top < data.base();
                return insts[..place].iter().rposition(leaves_value).unwrap_or(place) + 1;
            }
            if !self.only_reads(data) {
                return place;
            }
            // Dropping a value from before the run may run a finalizer, which later reads would have to see.
            let is_older = |&value| function.origin(value).is_none_or(|maker| !insts[..place].contains(&maker));
            let may_drop = !matches!(data.op, Op::Binary | Op::Unary | Op::Swap | Op::LoadMethod)
                && data.inputs.iter().any(is_older);
            let next = insts.get(place + 1).map(|&next| function.insts[next].op);
            if may_drop && !matches!(next, Some(Op::StoreLocal | Op::Test | Op::TestNone | Op::Return)) {
                return place + 1;
            }
        }
        insts.len().min(LONGEST)
    }
}
