//! Small routines between compiled code and its rare paths.
//!
//! An ordinary call in a cold block makes the hot code around it keep its values in memory. A stub preserves every
//! register, so its caller pays nothing until it is called. It cannot return a value, and leaves one in the machine.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilderContext;
use dragoman_ir::{Func, Primitive, Type};
use dragoman_runtime::layout;

use crate::translate::{Emitter, Notes, Shared, signature};
use crate::unit::Callee;

/// The most arguments that a stub takes: as many as every processor passes in registers.
pub const MOST_ARGUMENTS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stub {
    Cold(Func),
    /// Also leaves its frame in the machine, for a primitive that walks the stack.
    Primitive(&'static Primitive),
    /// Adds a slot to the write barrier's list.
    Remember,
}

/// The primitives that the back end calls of its own accord.
pub fn implicit_primitives() -> impl Iterator<Item = &'static Primitive> {
    ["collect", "compact_remembered", "box_float", "stack_check_failed"].into_iter().map(primitive)
}

pub fn primitive(name: &str) -> &'static Primitive {
    Primitive::named(name).expect("the runtime has what the back end needs")
}

impl Stub {
    pub fn signature(self, shared: &Shared) -> Signature {
        match self {
            Stub::Cold(func) => {
                Signature { returns: Vec::new(), call_conv: CallConv::PreserveAll, ..shared.signature(func) }
            }
            Stub::Primitive(primitive) => {
                let convention = if primitive.returns { CallConv::PreserveAll } else { CallConv::Tail };
                signature(convention, primitive.parameters.iter().copied(), None)
            }
            Stub::Remember => signature(CallConv::PreserveAll, [Type::Int], None),
        }
    }
}

pub fn write(shared: &Shared, stub: Stub, clif: &mut ir::Function, context: &mut FunctionBuilderContext) -> Notes {
    clif.signature = stub.signature(shared);
    let mut out = Emitter::new(shared, clif, context);
    let args = out.start();
    match stub {
        Stub::Cold(func) => {
            let result = out.call(Callee::Function(func), &args)[0];
            out.store_machine(layout::SCRATCH, result);
        }
        Stub::Primitive(primitive) => call_primitive(&mut out, primitive, &args),
        Stub::Remember => remember(&mut out, args[0]),
    }
    out.ins().return_(&[]);
    out.finish()
}

fn call_primitive(out: &mut Emitter, primitive: &'static Primitive, args: &[ir::Value]) {
    if primitive.traces {
        let frame = out.ins().get_frame_pointer(I64);
        out.store_machine(layout::FRAME, frame);
    }
    let result = out.call_primitive(primitive, args);
    if primitive.returns {
        out.store_machine(layout::SCRATCH, result);
    }
    if primitive.returns && primitive.traces {
        let none = out.ins().iconst(I64, 0);
        out.store_machine(layout::FRAME, none);
    }
}

fn remember(out: &mut Emitter, slot: ir::Value) {
    let top = out.load_machine(I64, layout::REMEMBERED_TOP);
    let flags = out.heap;
    out.ins().store(flags, slot, top, 0);
    let top = out.ins().iadd_imm_s(top, 8);
    out.store_machine(layout::REMEMBERED_TOP, top);
    let end = out.load_machine(I64, layout::REMEMBERED_END);
    let is_full = out.ins().icmp(IntCC::Equal, top, end);
    let rejoin = out.leave_if(is_full);
    out.call(Callee::Stub(Stub::Primitive(primitive("compact_remembered"))), &[]);
    out.rejoin(rejoin);
}
