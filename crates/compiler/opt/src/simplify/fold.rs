//! The rules that replace one instruction by something simpler.

use dragoman_ir::{Binary, Const, Form, Op, Set, StaticData, Trait, Type, Unary, Value};

use super::{Simplifier, numbers};
use crate::effects::touched;

impl Simplifier<'_> {
    /// A value that can stand for this instruction. The instruction may be put in a canonical form either way.
    pub(super) fn fold(&mut self, value: Value) -> Option<Value> {
        let (op, ty) = (self.function[value].op, self.function[value].ty);
        let first = *self.function[value].args.first()?;
        let (first_op, inner) = (self.function[first].op, self.function[first].args.first().copied());
        match (op, first_op) {
            (Op::Binary(operator), _) => self.fold_binary(value, operator),
            (Op::Unary(Unary::Not), Op::Unary(Unary::Not)) => inner,
            (Op::Unary(operator), Op::Const(operand)) => {
                Some(self.constant(numbers::unary(operator, operand, ty)?, ty))
            }
            (Op::Select, Op::Const(Const::Bool(truth))) => Some(self.function[value].args[if truth { 1 } else { 2 }]),
            (Op::Convert, Op::Const(number)) => Some(self.constant(numbers::convert(number, ty)?, ty)),
            (Op::Convert, Op::Convert) => inner.filter(|&inner| ty == Type::I32 && self.function[inner].ty == ty),
            (Op::Box, Op::Const(constant)) => Some(self.constant(constant, ty)),
            (Op::Box, Op::Unbox) if self.function[first].ty != Type::I32 => inner,
            (Op::Box, _) => {
                self.function[value].shapes = self.shapes(first);
                None
            }
            // A constant of another kind is unboxed only in code that cannot run.
            (Op::Unbox, Op::Const(constant)) => {
                let fits = self.module.sets.is_subset(self.function[first].shapes, Set::of_type(ty));
                Some(self.constant(if fits { constant } else { Const::Undefined }, ty))
            }
            (Op::Unbox, Op::Box) => match (self.function[inner?].ty, ty) {
                (from, to) if from == to => inner,
                (Type::Int, Type::I32) | (Type::I32, Type::Int) => Some(self.emit(Op::Convert, &[inner?], ty, value)),
                _ => None,
            },
            (Op::Payload, Op::Immediate(_)) => inner,
            (Op::Payload, Op::Const(Const::Immediate(_, payload))) => {
                Some(self.constant(Const::Int(payload.into()), ty))
            }
            (Op::Length, Op::NewArray(_)) if ty == Type::Int => inner,
            (Op::Length, Op::NewArray(_)) => Some(self.emit(Op::Convert, &[inner?], ty, value)),
            (Op::Length, Op::New(_)) => Some(self.constant(Const::Int(self.function[first].args.len() as i64), ty)),
            (Op::Load(field), Op::Const(Const::Static(object))) if !self.module[field].is_mutable => {
                let StaticData::Values(shape, values) = &self.module[object] else { return None };
                let content = values[self.module[*shape].fields.iter().position(|&own| own == field)?];
                Some(self.constant(content, ty))
            }
            (Op::LoadElement(_), Op::New(_)) => {
                let Const::Int(index) = self.function.as_constant(self.function[value].args[1])? else { return None };
                let content = *self.function[first].args.get(usize::try_from(index).ok()?)?;
                self.memory.is_as_made(first, touched(self.module, self.function, value)).then_some(content)
            }
            (Op::Has(wanted), _) => self.fold_trait(first, wanted),
            _ => None,
        }
    }

    fn fold_trait(&mut self, value: Value, wanted: Trait) -> Option<Value> {
        let shape = self.shapes(value).single()?;
        let truth = match wanted {
            Trait::Callable => self.module[shape].arity.is_some(),
            Trait::Open => self.module[shape].is_open,
            Trait::Responds(_) => return None,
        };
        Some(self.constant(Const::Bool(truth), Type::Bool))
    }

    fn fold_binary(&mut self, value: Value, operator: Binary) -> Option<Value> {
        let is_constant = |index: usize| self.function.as_constant(self.function[value].args[index]).is_some();
        if operator.is_commutative() && is_constant(0) && !is_constant(1) {
            self.function[value].args.swap(0, 1);
        }
        let (inst, &[left, right]) = (&self.function[value], &self.function[value].args[..]) else { return None };
        let (ty, operand_ty, constant) = (inst.ty, self.function[left].ty, self.function.as_constant(right));
        if operand_ty == Type::Any {
            return self.fold_identity(value, left, right);
        }
        if let Some((a, b)) = self.function.as_constant(left).zip(constant) {
            return Some(self.constant(numbers::binary(operator, a, b, operand_ty)?, ty));
        }
        match (operator, constant) {
            (Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr, Some(Const::Int(0)))
            | (Binary::Mul | Binary::Div, Some(Const::Int(1)))
            | (Binary::And | Binary::Eq, Some(Const::Bool(true)))
            | (Binary::Or, Some(Const::Bool(false))) => Some(left),
            (Binary::And, Some(Const::Bool(false))) | (Binary::Or, Some(Const::Bool(true))) => Some(right),
            (Binary::Eq, Some(Const::Bool(false))) => Some(self.emit(Op::Unary(Unary::Not), &[left], ty, value)),
            (Binary::Div, Some(Const::Float(bits))) => {
                let factor = self.constant(Const::float(numbers::exact_reciprocal(f64::from_bits(bits))?), ty);
                Some(self.emit(Op::Binary(Binary::Mul), &[left, factor], ty, value))
            }
            (Binary::Eq | Binary::Le, _) if left == right && operand_ty != Type::Float => {
                Some(self.constant(Const::Bool(true), ty))
            }
            _ => None,
        }
    }

    fn fold_identity(&mut self, value: Value, left: Value, right: Value) -> Option<Value> {
        let (left_shapes, right_shapes) = (self.shapes(left), self.shapes(right));
        let (left_inst, right_inst) = (&self.function[left], &self.function[right]);
        let truth = match (left_inst.op, right_inst.op) {
            _ if self.module.sets.intersection(left_shapes, right_shapes).is_empty() => false,
            _ if left == right => true,
            (Op::Const(_), Op::Const(_)) | (Op::New(_), Op::New(_) | Op::Const(_)) => false,
            (Op::Box, Op::Box | Op::Const(_)) if left_shapes != Set::FLOAT => {
                let raw = left_inst.args[0];
                let other = self.emit(Op::Unbox, &[right], self.function[raw].ty, value);
                let fits = self.function[raw].ty != Type::I32
                    || self.function[right].op == Op::Box && self.function[other].op != Op::Convert;
                return fits.then(|| self.emit(Op::Binary(Binary::Eq), &[raw, other], Type::Bool, value));
            }
            (Op::Immediate(shape), Op::Const(Const::Immediate(_, payload)))
                if self.module[shape].form == Form::Immediate =>
            {
                let (raw, payload) = (left_inst.args[0], self.constant(Const::Int(payload.into()), Type::Int));
                return Some(self.emit(Op::Binary(Binary::Eq), &[raw, payload], Type::Bool, value));
            }
            _ => return None,
        };
        Some(self.constant(Const::Bool(truth), Type::Bool))
    }
}
