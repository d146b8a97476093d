//! One SSA form for every version of the bytecode.
//!
//! The values are those of the interpreter's stack. Each has a fixed home, the frame slot in which the interpreter
//! would keep it, so an edge never moves anything and the interpreter can take over after any instruction. Variables
//! are not values: whoever holds the frame can read and write them, so they are loaded and stored.

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_ir::graph::Graph;
use smallvec::SmallVec;

use crate::bytecode::{Code, Constant, ConstantKind, Instruction};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

pub type Values = SmallVec<[Value; 3]>;

pub struct Function<'a> {
    pub code: &'a Code,
    pub minor: u8,
    /// The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, InstData<'a>>,
    /// The instruction that makes each value. A block's parameter has none.
    pub makers: PrimaryMap<Value, Option<Inst>>,
}

#[derive(Default)]
pub struct BlockData {
    /// The place in the bytecode where it starts, or of the jump whose edge it lies on.
    pub offset: u32,
    /// The stack on entry, where it differs between the edges that lead here, with each value's place in it.
    pub parameters: Vec<(usize, Value)>,
    /// The last one has the block's edges.
    pub insts: Vec<Inst>,
}

#[derive(Clone)]
pub struct Edge {
    pub block: Block,
    /// The whole stack.
    pub stack: Vec<Value>,
}

#[derive(Clone)]
pub struct InstData<'a> {
    pub op: Op,
    /// Its meaning is the operation's: a local, a count, an operator.
    pub argument: u32,
    pub name: Name,
    /// Operands that stay on the stack, and those that are taken from it; the deepest first.
    pub kept: Values,
    pub inputs: Values,
    pub outputs: Values,
    /// A test takes the first edge when it holds.
    pub edges: SmallVec<[Edge; 1]>,
    /// Where an exception goes.
    pub handler: Option<Block>,
    /// The number of frame slots in use before it: the locals, then the stack.
    pub top: u32,
    /// A bit for each stack slot that holds the offset of a raising instruction.
    pub offset_slots: u32,
    pub source: &'a Instruction,
    /// Where the interpreter can go on afterwards, unless that is in the middle of one of its instructions.
    pub resume: Option<u32>,
    /// For a load of a local: whether the local outlasts the value, which then needs no reference of its own.
    pub may_lend: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Name {
    None,
    /// An index of the code's names.
    Identifier(u32),
    Constant(u32),
}

macro_rules! operations {
    (inline: $($inline:ident $inline_name:literal),*; sites: $($site:ident $site_name:literal),*;) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Op { $($inline,)* $($site,)* }

        impl Op {
            pub fn name(self) -> &'static str {
                match self { $(Op::$inline => $inline_name,)* $(Op::$site => $site_name,)* }
            }

            /// Whether the runtime has a helper of this name. Only those operations can run Python code or raise.
            pub fn has_helper(self) -> bool {
                matches!(self, $(Op::$site)|*)
            }
        }
    };
}

operations! {
    inline:
        Constant "constant", SmallInt "small_int", Null "null", LoadLocal "load_local", TakeLocal "take_local",
        Copy "copy", Swap "swap", Jump "jump", Return "return", StartGenerator "start_generator", Yield "yield";
    sites:
        Poll "poll", Catch "catch", HandBack "hand_back", Consult "consult", Pop "pop", Box "box",
        CheckLocal "unbound_local", StoreLocal "store_local", DeleteLocal "delete_local", MakeCell "make_cell",
        CopyFreeVariables "copy_free_variables", LoadCell "load_cell", StoreCell "store_cell", DeleteCell "delete_cell",
        LoadClassCell "load_class_cell", LoadGlobal "load_global", StoreGlobal "store_global",
        DeleteGlobal "delete_global", LoadName "load_name", StoreName "store_name", DeleteName "delete_name",
        LoadLocals "load_locals", LoadClassGlobal "load_class_global", LoadBuildClass "load_build_class",
        LoadCommon "load_common", ImportName "import_name", ImportFrom "import_from",
        LoadAttribute "load_attribute", LoadMethod "load_method", StoreAttribute "store_attribute",
        DeleteAttribute "delete_attribute", LoadSuper "load_super", LoadSpecial "load_special",
        LoadItem "load_item", StoreItem "store_item", DeleteItem "delete_item", LoadSlice "load_slice",
        StoreSlice "store_slice", Unary "unary", Not "not", ToBool "to_bool", Binary "binary", Compare "compare",
        Is "is", Contains "contains", Test "test", TestNone "test_none",
        BuildTuple "build_tuple", BuildList "build_list", BuildSet "build_set", BuildDict "build_dict",
        BuildKeyedDict "build_keyed_dict", BuildSlice "build_slice", BuildString "build_string",
        ListAppend "list_append", ListExtend "list_extend", ListToTuple "list_to_tuple", SetAdd "set_add",
        SetUpdate "set_update", DictAdd "dict_add", DictUpdate "dict_update", Unpack "unpack",
        UnpackStarred "unpack_starred", Convert "convert", Format "format",
        MakeFunction "make_function", SetFunctionAttribute "set_function_attribute", Call "call",
        CallUnpacked "call_unpacked", GetIterator "get_iterator", Next "next", GetDelegate "get_delegate",
        GetAwaitable "get_awaitable", GetAsyncIterator "get_async_iterator", GetAsyncNext "get_async_next", Send "send",
        WrapAsyncValue "wrap_async_value", ConvertStopIteration "convert_stop_iteration",
        Raise "raise", Reraise "reraise", PushException "push_exception", PopException "pop_exception",
        MatchException "match_exception", MatchExceptionGroup "match_exception_group", EndsAsyncFor "ends_async_for",
        EnterContext "enter_context", ExitContext "exit_context",
        GetLength "get_length", MatchTypeFlag "match_type_flag", MatchKeys "match_keys", MatchClass "match_class";
}

/// The operators of [`Op::Binary`] in the order of its argument. The in-place ones follow in the same order.
pub const BINARY_OPERATORS: [&str; 13] = ["+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^"];
pub const UNARY_OPERATORS: [&str; 3] = ["-", "+", "~"];
pub const COMPARISONS: [&str; 6] = ["<", "<=", "==", "!=", ">", ">="];

/// The parts of an [`Op::Call`].
pub struct Call<'f> {
    /// What loaded the callee, if that is known.
    pub loader: Option<&'f InstData<'f>>,
    /// Whether the callee was loaded as a method, with `self` beside it.
    pub is_method: bool,
    /// Those that the source wrote between the brackets.
    pub arguments: &'f [Value],
}

impl InstData<'_> {
    /// The symbol of a unary or binary operator or a comparison.
    pub fn operator(&self) -> &'static str {
        match self.op {
            Op::Unary => UNARY_OPERATORS[self.argument as usize],
            Op::Compare => COMPARISONS[self.argument as usize & 7],
            _ => BINARY_OPERATORS[(self.argument as usize & 0xff) % BINARY_OPERATORS.len()],
        }
    }

    pub fn is_in_place(&self) -> bool {
        self.argument as usize & 0xff >= BINARY_OPERATORS.len()
    }

    /// The first slot that it changes.
    pub fn base(&self) -> u32 {
        self.top - self.inputs.len() as u32
    }

    pub fn top_after(&self) -> u32 {
        self.base() + self.outputs.len() as u32
    }
}

impl<'a> Function<'a> {
    pub const ENTRY: Block = Block(0);

    pub fn block_insts(&self, block: Block) -> impl DoubleEndedIterator<Item = &InstData<'a>> {
        self.blocks[block].insts.iter().map(|&inst| &self.insts[inst])
    }

    pub fn terminator(&self, block: Block) -> &InstData<'a> {
        self.block_insts(block).next_back().expect("a block ends with a terminator")
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.terminator(block).edges.iter().map(|edge| edge.block)
    }

    /// The flow of control while nothing is raised.
    pub fn normal_flow(&self) -> Graph<Block> {
        Graph::new(self.blocks.len(), Self::ENTRY, |block| self.successors(block))
    }

    /// The blocks in the order of the bytecode.
    pub fn layout(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = self.blocks.keys().collect();
        blocks.sort_by_key(|&block| self.blocks[block].offset);
        blocks
    }

    /// The instruction that computed a value, however it has been copied and moved since.
    pub fn origin(&self, mut value: Value) -> Option<Inst> {
        loop {
            let inst = self.makers[value]?;
            let data = &self.insts[inst];
            value = match data.op {
                Op::Copy => data.kept[0],
                Op::Swap if value == data.outputs[0] => data.inputs[data.inputs.len() - 1],
                Op::Swap => match data.outputs.iter().position(|&output| output == value)? {
                    last if last + 1 == data.inputs.len() => data.inputs[0],
                    place => data.inputs[place],
                },
                _ => return Some(inst),
            };
        }
    }

    pub fn maker(&self, value: Value) -> Option<&InstData<'a>> {
        self.origin(value).map(|inst| &self.insts[inst])
    }

    pub fn name_of(&self, inst: &InstData) -> &'a str {
        match inst.name {
            Name::Identifier(index) => &self.code.names[index as usize],
            Name::Constant(index) => &self.code.constants[index as usize].text,
            Name::None => "",
        }
    }

    pub fn constant_of(&self, inst: &InstData) -> &'a Constant {
        &self.code.constants[inst.argument as usize]
    }

    /// What kind of constant a value is, if it is one.
    pub fn literal(&self, value: Value) -> Option<ConstantKind> {
        let maker = self.maker(value)?;
        match maker.op {
            Op::Constant => Some(self.constant_of(maker).kind),
            Op::SmallInt => Some(ConstantKind::Int(maker.argument.into())),
            _ => None,
        }
    }

    /// Which of the two slots under a call's arguments holds a callee that has no `self`.
    pub fn plain_callee(&self) -> usize {
        usize::from(self.minor <= 12)
    }

    pub fn call<'f>(&'f self, inst: &'f InstData) -> Call<'f> {
        let is_null = |value| self.maker(value).is_some_and(|maker| maker.op == Op::Null);
        let is_method = !is_null(inst.inputs[1 - self.plain_callee()]);
        let loader = self.maker(inst.inputs[if is_method { 0 } else { self.plain_callee() }]);
        Call { loader, is_method, arguments: &inst.inputs[2..] }
    }
}
