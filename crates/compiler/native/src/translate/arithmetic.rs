//! Arithmetic, and moving between raw and boxed values. An `Int` is held shifted left by the width of a tag.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, F64X2, I32, I64, I64X2};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use dragoman_ir::{Binary, Const, Inst, Op, Type, Unary, Value};
use dragoman_runtime::Value as Word;
use dragoman_runtime::value::{
    FLOAT_BIAS, FLOAT_BIT, FLOAT_ROTATION, HEAP_FLOAT_TAG, MAX_INT, MIN_INT, PAYLOAD_SHIFT, POINTER_BIT, TAG_BITS,
};

use super::Translator;
use crate::stubs;

const SHIFT: i64 = TAG_BITS as i64;

impl Translator<'_> {
    pub(super) fn compute(&mut self, inst: &Inst) -> ir::Value {
        let (first, ty) = (self.get(inst.args[0]), self.function[inst.args[0]].ty);
        match inst.op {
            Op::Unary(operator) => self.unary(operator, first, ty),
            Op::Binary(operator) => {
                let second = self.get(inst.args[1]);
                match (ty, self.function.as_constant(inst.args[1])) {
                    (Type::Float, _) => self.float_binary(operator, first, second),
                    (Type::Int, constant) => self.int_binary(operator, first, second, constant),
                    _ => self.word_binary(operator, first, second),
                }
            }
            Op::Select => {
                let (yes, no) = (self.get(inst.args[1]), self.get(inst.args[2]));
                if inst.ty == Type::Float {
                    self.blend(inst.args[0], yes, no)
                } else {
                    self.out.ins().select(first, yes, no)
                }
            }
            _ => self.convert(first, ty, inst.ty),
        }
    }

    /// Cranelift makes a branch of a select between floats. Vector instructions do it with a mask.
    fn blend(&mut self, condition: Value, yes: ir::Value, no: ir::Value) -> ir::Value {
        let (test, flags) = (&self.function[condition], MemFlagsData::new().with_endianness(ir::Endianness::Little));
        let mask = match test.op {
            Op::Binary(operator) if self.function[test.args[0]].ty == Type::Float => {
                let [a, b] = [test.args[0], test.args[1]].map(|operand| {
                    let operand = self.get(operand);
                    self.out.ins().splat(F64X2, operand)
                });
                self.float_binary(operator, a, b)
            }
            _ => {
                let truth = self.get(condition);
                let bits = self.out.ins().bmask(I64, truth);
                self.out.ins().splat(I64X2, bits)
            }
        };
        let mask = self.out.ins().bitcast(F64X2, flags, mask);
        let [yes, no] = [yes, no].map(|float| self.out.ins().splat(F64X2, float));
        let chosen = self.out.ins().bitselect(mask, yes, no);
        self.out.ins().extractlane(chosen, 0)
    }

    fn unary(&mut self, operator: Unary, operand: ir::Value, ty: Type) -> ir::Value {
        let ins = self.out.ins();
        match operator {
            Unary::Not => ins.icmp_imm_s(IntCC::Equal, operand, 0),
            Unary::Neg if ty == Type::Float => ins.fneg(operand),
            Unary::Neg => ins.ineg(operand),
            Unary::BitLength => {
                // Setting a bit of the tag makes the formula hold for 0 as well.
                let marked = ins.bor_imm_u(operand, 1 << (SHIFT - 1));
                let zeros = self.out.ins().clz(marked);
                let width = self.out.ins().iconst(I64, 64 - SHIFT);
                let length = self.out.ins().isub(width, zeros);
                self.out.ins().ishl_imm_u(length, SHIFT)
            }
            Unary::Abs => ins.fabs(operand),
            Unary::Sqrt => ins.sqrt(operand),
            Unary::Floor => ins.floor(operand),
            Unary::Ceil => ins.ceil(operand),
            Unary::Trunc => ins.trunc(operand),
            Unary::Round => ins.nearest(operand),
        }
    }

    fn float_binary(&mut self, operator: Binary, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.out.ins();
        match operator {
            Binary::Add => ins.fadd(a, b),
            Binary::Sub => ins.fsub(a, b),
            Binary::Mul => ins.fmul(a, b),
            Binary::Div => ins.fdiv(a, b),
            Binary::Eq => ins.fcmp(FloatCC::Equal, a, b),
            Binary::Lt => ins.fcmp(FloatCC::LessThan, a, b),
            Binary::Le => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            _ => unreachable!("the verifier allows no `{}` of floats", operator.name()),
        }
    }

    /// Undoes the shift where it would count twice, and puts it back where it cancels.
    fn int_binary(&mut self, operator: Binary, a: ir::Value, b: ir::Value, constant: Option<Const>) -> ir::Value {
        match (operator, constant) {
            // With a constant, one comparison is cheaper than reading the processor's flag.
            (Binary::AddOverflows | Binary::SubOverflows, Some(Const::Int(number))) if number != MIN_INT => {
                let step = if operator == Binary::AddOverflows { number } else { -number };
                let (order, bound) = if step < 0 {
                    (IntCC::SignedLessThan, MIN_INT - step)
                } else {
                    (IntCC::SignedGreaterThan, MAX_INT - step)
                };
                self.out.ins().icmp_imm_s(order, a, bound << SHIFT)
            }
            (Binary::MulOverflows, Some(Const::Int(factor @ 2..))) => {
                let (least, most) = (MIN_INT / factor, MAX_INT / factor);
                let distance = self.out.ins().iadd_imm_s(a, -least << SHIFT);
                self.out.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, distance, (most - least) << SHIFT)
            }
            (Binary::Mul | Binary::MulOverflows | Binary::Shl, _) => {
                let b = self.out.ins().sshr_imm_u(b, SHIFT);
                self.word_binary(operator, a, b)
            }
            (Binary::Shr, _) => {
                let b = self.out.ins().sshr_imm_u(b, SHIFT);
                let shifted = self.out.ins().sshr(a, b);
                self.out.ins().band_imm_s(shifted, -1 << SHIFT)
            }
            (Binary::Div, _) => {
                let quotient = self.out.ins().sdiv(a, b);
                self.out.ins().ishl_imm_u(quotient, SHIFT)
            }
            _ => self.word_binary(operator, a, b),
        }
    }

    fn word_binary(&mut self, operator: Binary, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.out.ins();
        match operator {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::Div => ins.sdiv(a, b),
            Binary::Rem => ins.srem(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.sshr(a, b),
            Binary::Eq => ins.icmp(IntCC::Equal, a, b),
            Binary::Lt => ins.icmp(IntCC::SignedLessThan, a, b),
            Binary::Le => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Binary::Below => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Binary::AddOverflows => ins.sadd_overflow(a, b).1,
            Binary::SubOverflows => ins.ssub_overflow(a, b).1,
            Binary::MulOverflows => ins.smul_overflow(a, b).1,
        }
    }

    pub(super) fn convert(&mut self, number: ir::Value, from: Type, to: Type) -> ir::Value {
        if from == to {
            return number;
        }
        let whole = match from {
            Type::Int => self.out.ins().sshr_imm_u(number, SHIFT),
            Type::I32 => self.out.ins().sextend(I64, number),
            _ => self.out.ins().fcvt_to_sint_sat(I64, number),
        };
        match to {
            Type::Int => self.out.ins().ishl_imm_u(whole, SHIFT),
            Type::I32 => self.out.ins().ireduce(I32, whole),
            _ => self.out.ins().fcvt_from_sint(F64, whole),
        }
    }

    pub(super) fn boxed(&mut self, value: Value) -> ir::Value {
        let arg = self.function[value].args[0];
        let raw = self.get(arg);
        match self.function[arg].ty {
            Type::Bool => {
                const _: () = assert!(Word::TRUE.0 - Word::FALSE.0 == 1 << TAG_BITS);
                let truth = self.out.ins().uextend(I64, raw);
                let step = self.out.ins().ishl_imm_u(truth, SHIFT);
                self.out.ins().iadd_imm_u(step, Word::FALSE.0 as i64)
            }
            Type::Float => {
                let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), raw);
                let biased = self.out.ins().iadd_imm_u(bits, FLOAT_BIAS as i64);
                let word = self.out.ins().rotl_imm_u(biased, i64::from(FLOAT_ROTATION));
                let misfit = self.tag_differs(word, FLOAT_BIT, FLOAT_BIT | POINTER_BIT);
                let join = self.out.leave_with(misfit, word);
                let allocated = self.call_primitive(value, stubs::primitive("box_float"), &[raw], true);
                self.out.rejoin_with(join, allocated)
            }
            ty => self.convert(raw, ty, Type::Int),
        }
    }

    /// Nonzero unless the bits of `word` under `mask` are `tag`.
    pub(super) fn tag_differs(&mut self, word: ir::Value, tag: u64, mask: u64) -> ir::Value {
        let cleared = if tag == 0 { word } else { self.out.ins().iadd_imm_s(word, -(tag as i64)) };
        self.out.ins().band_imm_u(cleared, mask as i64)
    }

    pub(super) fn retag(&mut self, inst: &Inst) -> ir::Value {
        let word = self.get(inst.args[0]);
        match (inst.op, inst.ty) {
            (Op::Payload, _) => {
                let payload = self.out.ins().ushr_imm_u(word, i64::from(PAYLOAD_SHIFT));
                self.out.ins().ishl_imm_u(payload, SHIFT)
            }
            (Op::Immediate(shape), _) => {
                let payload = self.out.ins().ishl_imm_u(word, i64::from(PAYLOAD_SHIFT) - SHIFT);
                self.out.ins().iadd_imm_u(payload, Word::immediate(shape, 0).0 as i64)
            }
            (_, Type::Bool) => self.out.ins().icmp_imm_u(IntCC::Equal, word, Word::TRUE.0 as i64),
            (_, Type::Float) => {
                let biased = self.out.ins().rotr_imm_u(word, i64::from(FLOAT_ROTATION));
                let bits = self.out.ins().iadd_imm_s(biased, -(FLOAT_BIAS as i64));
                let is_pointer = self.out.ins().band_imm_u(word, POINTER_BIT as i64);
                let join = self.out.leave_with(is_pointer, bits);
                let stored = self.out.load_heap(I64, word, 8 - HEAP_FLOAT_TAG as i32);
                let bits = self.out.rejoin_with(join, stored);
                self.out.ins().bitcast(F64, MemFlagsData::new(), bits)
            }
            (_, ty) => self.convert(word, Type::Int, ty),
        }
    }
}
