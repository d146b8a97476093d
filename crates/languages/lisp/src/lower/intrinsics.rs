//! The instruction for each intrinsic.

use dragoman_base::Span;
use dragoman_ir::{Binary, Const, Element, Field, Form, Op, Set, Shape, ShapeData, Trait, Type, Value};
use dragoman_runtime::lisp::Dialect;

use super::Body;
use super::control::Destination;
use crate::ast::{Expr, RecordType};
use crate::intrinsics::{Fact, Intrinsic};

impl Body<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Expr], span: Span, destination: Destination) {
        if let (Intrinsic::Not, [test]) = (intrinsic, operands) {
            return self.deliver_test(destination, |body, yes, no| body.lower(test, Destination::Branch(no, yes)));
        }
        let values = self.values(operands);
        self.at(span);
        match (intrinsic, &values[..]) {
            _ if self.is_dead => {}
            (Intrinsic::HasShape(shapes), &[value]) => self.test_shape(value, shapes, destination),
            (Intrinsic::Is(record_type), &[value]) => {
                let shape = self.record_shape(record_type);
                self.test_shape(value, Set::only(shape), destination);
            }
            (Intrinsic::Apply, &[callee, list]) => {
                self.expect_bad_calls();
                let (callee, list) = (self.ir.boxed(callee), self.ir.boxed(list));
                let result = self.ir.apply(callee, list);
                self.deliver_call(result, destination);
            }
            (Intrinsic::CallCode, &[code]) => {
                let code = self.coerce(code, Type::Int);
                let result = self.ir.push(Op::CallCode, &[code], Type::Any);
                self.deliver_call(result, destination);
            }
            (Intrinsic::Unreachable, []) => self.end_path(),
            (Intrinsic::Primitive(primitive), _) => {
                let arguments: Vec<_> =
                    values.iter().zip(primitive.parameters).map(|(&value, &ty)| self.coerce(value, ty)).collect();
                let result = self.ir.primitive(primitive.name, &arguments);
                self.is_dead = !primitive.returns;
                self.deliver(result, destination);
            }
            _ => {
                let result = self.compute(intrinsic, &values).unwrap_or_else(|| self.ir.constant(Const::UNIT));
                self.deliver(result, destination);
            }
        }
    }

    fn test_shape(&mut self, value: Value, shapes: Set, destination: Destination) {
        self.deliver_test(destination, |body, yes, no| body.branch_on_shape(value, shapes, yes, no));
    }

    /// The result of an intrinsic that does not branch, unless it only has an effect.
    ///
    /// # Panics
    /// If the prelude gives it the wrong number of operands.
    fn compute(&mut self, intrinsic: Intrinsic, values: &[Value]) -> Option<Value> {
        Some(match (intrinsic, values) {
            (Intrinsic::Same, &[left, right]) => self.same(left, right),
            (Intrinsic::Binary(ty, operator), &[left, right]) => self.binary(operator, left, right, ty),
            (Intrinsic::Unary(ty, operator), &[operand]) => self.typed(Op::Unary(operator), &[(operand, ty)], ty),
            (Intrinsic::Convert { from, to }, &[number]) => self.typed(Op::Convert, &[(number, from)], to),
            (Intrinsic::Callable, &[value]) => self.typed(Op::Has(Trait::Callable), &[(value, Type::Any)], Type::Bool),
            (Intrinsic::Payload, &[value]) => self.typed(Op::Payload, &[(value, Type::Any)], Type::Int),
            (Intrinsic::Character, &[code]) => {
                let character = self.typed(Op::Immediate(Shape::CHAR), &[(code, Type::Int)], Type::Any);
                self.ir.function[character].shapes = Set::only(Shape::CHAR);
                character
            }
            (Intrinsic::IsConstant, &[value]) => self.ir.bool(self.ir.function.as_constant(value).is_some()),
            (Intrinsic::Singleton(shape), []) => self.ir.constant(Const::singleton(shape)),
            (Intrinsic::Fact(fact), []) => self.ir.bool(match fact {
                Fact::IsArticle => self.expander.dialect == Dialect::Lisp,
                Fact::Handles => self.program.handles_exceptions,
                Fact::Reenters => self.program.reenters,
            }),
            (Intrinsic::ProgramName, []) => {
                let name = self.string(&self.program.program_name.clone());
                self.ir.constant(name)
            }
            (Intrinsic::Cold, []) => {
                self.mark_cold();
                return None;
            }
            _ => return self.access(intrinsic, values),
        })
    }

    /// The intrinsics that make, read and change objects.
    fn access(&mut self, intrinsic: Intrinsic, values: &[Value]) -> Option<Value> {
        use Type::{Any, Int, Void};
        let result = match (intrinsic, values) {
            (Intrinsic::Cons, [_, _]) => self.array(Shape::PAIR, values),
            (Intrinsic::Array(shape), _) => self.array(shape, values),
            (Intrinsic::Make(record_type), _) => {
                let shape = self.record_shape(record_type);
                self.array(shape, values)
            }
            (Intrinsic::Field(record_type, index), _) => {
                let field = self.record_field(record_type, index);
                return self.access(Intrinsic::Load(field), values);
            }
            (Intrinsic::SetField(record_type, index), _) => {
                let field = self.record_field(record_type, index);
                return self.access(Intrinsic::Store(field), values);
            }
            (Intrinsic::Load(field), &[object]) => self.typed(Op::Load(field), &[(object, Any)], Any),
            (Intrinsic::Store(field), &[object, value]) => {
                self.ir.module[field].is_mutable = true;
                self.typed(Op::Store(field), &[(object, Any), (value, Any)], Void)
            }
            (Intrinsic::NewArray(shape), &[length, fill]) => {
                let (length, fill) = (self.coerce(length, Int), self.ir.boxed(fill));
                self.ir.new_array(shape, length, fill)
            }
            (Intrinsic::Length, &[array]) => self.typed(Op::Length, &[(array, Any)], Int),
            (Intrinsic::LoadElement(shape), &[array, index]) => {
                let (element, ty) = self.element_of(shape);
                self.typed(Op::LoadElement(element), &[(array, Any), (index, Int)], ty)
            }
            (Intrinsic::StoreElement(shape), &[array, index, value]) => {
                let (element, ty) = self.element_of(shape);
                self.typed(Op::StoreElement(element), &[(array, Any), (index, Int), (value, ty)], Void)
            }
            _ => panic!("the prelude gives {intrinsic:?} {} operands", values.len()),
        };
        (self.ir.type_of(result) != Void).then_some(result)
    }

    /// An instruction whose operands are first brought to the types that it needs.
    fn typed(&mut self, op: Op, operands: &[(Value, Type)], result: Type) -> Value {
        let operands: Vec<Value> = operands.iter().map(|&(value, ty)| self.coerce(value, ty)).collect();
        self.ir.push(op, &operands, result)
    }

    fn binary(&mut self, operator: Binary, left: Value, right: Value, ty: Type) -> Value {
        let (left, right) = (self.coerce(left, ty), self.coerce(right, ty));
        self.ir.binary(operator, left, right)
    }

    fn same(&mut self, left: Value, right: Value) -> Value {
        let are_integers = [left, right].iter().all(|&value| self.ir.function[value].shapes == Set::INT);
        self.binary(Binary::Eq, left, right, if are_integers { Type::Int } else { Type::Any })
    }

    /// A new pair, record or array with these contents.
    pub(super) fn array(&mut self, shape: Shape, contents: &[Value]) -> Value {
        let contents = self.boxed(contents);
        self.ir.new_object(shape, &contents)
    }

    fn element_of(&self, shape: Shape) -> (Element, Type) {
        match self.ir.module[shape].form {
            Form::Array(element @ (Element::Byte | Element::Unit)) => (element, Type::Int),
            _ => (Element::Value, Type::Any),
        }
    }

    fn record_field(&mut self, record_type: RecordType, index: usize) -> Field {
        let shape = self.record_shape(record_type);
        self.ir.module[shape].fields[index]
    }

    fn record_shape(&mut self, record_type: RecordType) -> Shape {
        *self.program.records.entry(record_type).or_insert_with(|| {
            let (info, names) = (&self.expander.tables.record_types[record_type], &self.expander.tables.names);
            let field_names =
                info.fields.iter().map(|&field| names.text(field)).chain(info.is_generative.then_some("identity"));
            // In an open module, code that stores to a field may come later than code that loads from it.
            let is_mutable = self.ir.module.is_open;
            let fields = field_names.map(|name| self.ir.module.add_field(name, Type::Any, is_mutable)).collect();
            self.ir.module.add_shape(ShapeData::record(names.text(info.name).trim_matches(['<', '>']), fields))
        })
    }
}
