//! Calls of functions, of code and of primitives.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::EntityRef;
use dragoman_ir::{Exit, Inst, Op, Primitive, Type, Value};
use dragoman_runtime::layout;
use dragoman_runtime::value::TAG_BITS;

use super::{Translator, clif_type, signature};
use crate::stubs::{self, Stub};
use crate::unit::Callee;

impl Translator<'_> {
    /// Gives nothing for a tail call, which ends the block.
    pub(super) fn call(&mut self, value: Value) -> Option<ir::Value> {
        let inst = &self.function[value];
        let args: Vec<ir::Value> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let rejoins = !matches!(self.function[self.block].exit, Exit::Unreachable | Exit::Return(_));
        let is_rare = self.cold[self.block.index()] && rejoins && args.len() <= stubs::MOST_ARGUMENTS;
        if inst.is_tail {
            self.tail_call(inst, &args);
            return None;
        }
        Some(match inst.op {
            Op::Primitive(primitive) if !primitive.suspends => self.call_primitive(value, primitive, &args, is_rare),
            op => self.collecting(value, &mut None, |this| match op {
                Op::Primitive(primitive) => this.out.call_primitive(primitive, &args),
                Op::Call(func) if is_rare => this.call_stub(Stub::Cold(func), &args, inst.ty),
                Op::Call(func) => this.out.call(Callee::Function(func), &args)[0],
                _ => {
                    let signature = this.code_signature(inst);
                    let call = this.out.ins().call_indirect(signature, args[0], &args[1..]);
                    this.out.inst_results(call)[0]
                }
            }),
        })
    }

    fn tail_call(&mut self, inst: &Inst, args: &[ir::Value]) {
        if let Op::Call(func) = inst.op {
            let callee = self.out.import(Callee::Function(func));
            self.out.ins().return_call(callee, args);
        } else {
            let signature = self.code_signature(inst);
            self.out.ins().return_call_indirect(signature, args[0], &args[1..]);
        }
    }

    fn code_signature(&mut self, inst: &Inst) -> ir::SigRef {
        let parameters = inst.args[1..].iter().map(|&arg| self.function[arg].ty);
        self.out.import_signature(signature(CallConv::Tail, parameters, Some(inst.ty)))
    }

    fn call_stub(&mut self, stub: Stub, args: &[ir::Value], result: Type) -> ir::Value {
        self.out.call(Callee::Stub(stub), args);
        self.out.load_machine(clif_type(result), layout::SCRATCH)
    }

    pub(super) fn call_primitive(
        &mut self,
        at: Value,
        primitive: &'static Primitive,
        args: &[ir::Value],
        is_rare: bool,
    ) -> ir::Value {
        if !primitive.returns {
            self.out.call(Callee::Stub(Stub::Primitive(primitive)), args);
            return self.out.ins().iconst(I64, 0);
        }
        let result = if primitive.traces || is_rare {
            self.call_stub(Stub::Primitive(primitive), args, primitive.result)
        } else {
            self.out.call_primitive(primitive, args)
        };
        if !primitive.allocates {
            return result;
        }
        // A primitive never collects, but it may have asked for a collection.
        let top = self.out.load_machine(I64, layout::TOP);
        let is_due = self.is_below_limit(top);
        let join = self.out.leave_with(is_due, result);
        let moved = self.collect(at, 0, Some(result));
        self.out.rejoin_with(join, moved.unwrap_or(result))
    }

    pub(super) fn is_below_limit(&mut self, address: ir::Value) -> ir::Value {
        let limit = self.out.load_machine(I64, layout::LIMIT);
        self.out.ins().icmp(IntCC::UnsignedLessThan, address, limit)
    }

    /// Calls the collector, to make room for `bytes`. Gives `result` as the collector left it.
    pub(super) fn collect(&mut self, at: Value, bytes: i64, mut result: Option<ir::Value>) -> Option<ir::Value> {
        let bytes = self.out.ins().iconst(I64, bytes << TAG_BITS);
        let stub = Callee::Stub(Stub::Primitive(stubs::primitive("collect")));
        self.collecting(at, &mut result, |this| this.out.call(stub, &[bytes]));
        result
    }
}
