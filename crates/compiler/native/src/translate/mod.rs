//! From a lowered function to Cranelift's IR.

mod arithmetic;
mod calls;
mod emitter;
mod frame;
mod memory;
mod order;
mod switch;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, TrapCode};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::{EntityRef, SecondaryMap};
use cranelift_frontend::FunctionBuilderContext;
use dragoman_ir::graph::{Dominators, Loops};
use dragoman_ir::{Block, Exit, Func, Function, Hint, Op, Site, Value};
use dragoman_runtime::layout;

pub use emitter::{Emitter, Notes, Shared, signature};

use self::emitter::clif_type;
use self::frame::Frame;
use crate::roots::{self, Collects, Roots};
use crate::stubs::{self, Stub};
use crate::unit::Callee;

/// Past these, the time of the usual register allocator grows much faster than the function.
const MOST_VALUES: usize = 20_000;
const MOST_LOOPS: usize = 500;

const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

/// Writes `func` into `clif`, and chooses how hard Cranelift should work on it.
pub fn function<'t>(
    shared: &Shared<'t>,
    func: Func,
    clif: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) -> (Notes, &'t dyn TargetIsa) {
    let function = &shared.module[func];
    let graph = function.graph();
    let (dominators, cold) = (Dominators::new(&graph), function.cold_blocks(&graph));
    clif.signature = shared.signature(func);
    let mut out = Emitter::new(shared, clif, context);
    let args: Vec<ir::BlockArg> = out.start().into_iter().map(Into::into).collect();
    let frame = Frame::new(Roots::new(shared.module, shared.layouts, function, &graph, &cold), function, &mut out);
    let mut translator = Translator { out, function, frame, blocks: SecondaryMap::new(), block: Block::ENTRY, cold };
    graph.order().iter().for_each(|&block| translator.declare_block(block));
    let first = translator.target(Block::ENTRY);
    translator.out.ins().jump(first, &args);

    // In an open module the stack check also notices Ctrl-C, so every endless loop must pass one.
    let polls = shared.module.is_open;
    let needs_stack = function.insts().any(|value| function[value].op.is_call() && (polls || !function[value].is_tail));
    for &block in dominators.preorder() {
        let is_loop_header = graph.is_loop_header(block);
        translator.start_block(block, is_loop_header, &dominators);
        if (block == Block::ENTRY && needs_stack) || (is_loop_header && polls) {
            translator.check_stack();
        }
        function[block].insts.iter().for_each(|&value| translator.inst(value));
        translator.exit(block);
    }
    let loops = graph.order().iter().filter(|&&block| graph.is_loop_header(block)).count();
    let isa =
        if (func == shared.module.entry && loops == 0) || function.values.len() > MOST_VALUES || loops > MOST_LOOPS {
            &shared.target.hasty
        } else if function.hint == Hint::Cold {
            &shared.target.quick
        } else {
            &shared.target.thorough
        };
    let (nest, mut depths) = (Loops::new(&graph, &dominators), SecondaryMap::new());
    graph.order().iter().for_each(|&block| depths[translator.target(block)] = Some(nest.depth(block)));
    let notes = translator.out.finish();
    order::put_usual_paths_first(clif, &depths);
    (notes, &**isa)
}

struct Translator<'a> {
    out: Emitter<'a>,
    function: &'a Function,
    frame: Frame,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    block: Block,
    cold: Vec<bool>,
}

impl Translator<'_> {
    fn declare_block(&mut self, block: Block) {
        let new = if self.cold[block.index()] { self.out.cold_block() } else { self.out.create_block() };
        for &param in &self.function[block].params {
            self.out.append_block_param(new, clif_type(self.function[param].ty));
        }
        self.blocks[block] = Some(new);
    }

    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("every reachable block is declared")
    }

    fn start_block(&mut self, block: Block, is_loop_header: bool, dominators: &Dominators<Block>) {
        let new = self.target(block);
        self.out.switch_to_block(new);
        if !is_loop_header {
            self.out.seal_block(new);
        }
        self.block = block;
        self.out.is_cold = self.cold[block.index()];
        self.frame.enter(block, dominators);
        let first = self.function[block].insts.first();
        self.locate(first.map_or(Site::NONE, |&value| self.function[value].site), Vec::new());
        for (index, &param) in self.function[block].params.iter().enumerate() {
            self.define(param, self.out.block_params(new)[index]);
        }
    }

    /// Attributes the next instructions to a site, and says which slots a call among them keeps alive.
    fn locate(&mut self, site: Site, slots: Vec<u32>) {
        let places = &mut self.out.notes.places;
        if !slots.is_empty() || places.last().is_none_or(|(last, slots)| *last != site || !slots.is_empty()) {
            places.push((site, slots));
        }
        let location = ir::SourceLoc::new(places.len() as u32 - 1);
        self.out.set_srcloc(location);
    }

    fn check_stack(&mut self) {
        let pointer = self.out.ins().get_stack_pointer(I64);
        let limit = self.out.load_machine(I64, layout::STACK_LIMIT);
        let is_past = self.out.ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
        let join = self.out.leave_if(is_past);
        // The call that went too deep is to blame, not this function's first line.
        self.locate(Site::NONE, Vec::new());
        self.out.call(Callee::Stub(Stub::Primitive(stubs::primitive("stack_check_failed"))), &[]);
        self.out.ins().trap(UNREACHABLE);
        self.out.enter(join);
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.function[value];
        self.locate(inst.site, Vec::new());
        let result = match inst.op {
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Convert => Some(self.compute(inst)),
            Op::Box => Some(self.boxed(value)),
            Op::Unbox | Op::Payload | Op::Immediate(_) => Some(self.retag(inst)),
            Op::New(shape) => Some(self.new_object(value, shape)),
            Op::Call(_) | Op::CallCode | Op::Primitive(_) => self.call(value),
            _ => self.access(inst),
        };
        if roots::collects(self.function, &self.frame.roots.reserved, value) != Collects::Never {
            self.frame.epoch = roots::epoch_after(value);
        }
        if let Some(result) = result {
            self.define(value, result);
        }
    }

    fn exit(&mut self, block: Block) {
        match &self.function[block].exit {
            Exit::Jump(target, args) => {
                let args: Vec<ir::BlockArg> = args.iter().map(|&arg| self.get(arg).into()).collect();
                let target = self.target(*target);
                self.out.ins().jump(target, &args);
            }
            Exit::Branch(condition, targets) => {
                let (condition, [yes, no]) = (self.get(*condition), targets.map(|target| self.target(target)));
                self.out.ins().brif(condition, yes, &[], no, &[]);
            }
            Exit::Switch(value, cases) => self.switch(*value, cases),
            Exit::Return(value) if self.function[*value].is_tail => {}
            Exit::Return(value) => {
                let value = self.get(*value);
                self.out.ins().return_(&[value]);
            }
            Exit::Unreachable => _ = self.out.ins().trap(UNREACHABLE),
        }
    }
}
