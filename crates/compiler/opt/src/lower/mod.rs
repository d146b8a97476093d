//! Replaces the dynamic operations that are left by what an engine does: table lookups and primitives.

mod entries;

use dragoman_ir::{Binary, Builder, Const, Module, Name, Op, Set, Trait, Type, Unary, Value};

use self::entries::Helpers;
use crate::outcome::{Outcome, call_handler};

pub fn lower(module: &mut Module) {
    let mut helpers = Helpers::default();
    for func in module.defined() {
        if module[func].insts().any(|value| is_dynamic(module[func][value].op)) {
            Builder::rewrite(module, func, |builder, value| expand(builder, value, &mut helpers));
        }
    }
    entries::fill(module, helpers);
}

fn is_dynamic(op: Op) -> bool {
    matches!(
        op,
        Op::Has(_)
            | Op::NewArray(_)
            | Op::GetProperty(_)
            | Op::SetProperty(_)
            | Op::CallValue
            | Op::Apply
            | Op::Invoke(_)
    )
}

fn expand(builder: &mut Builder, value: Value, helpers: &mut Helpers) -> Option<Value> {
    if !is_dynamic(builder.function[value].op) {
        return None;
    }
    let inst = builder.function[value].clone();
    let (first, rest) = (inst.args[0], &inst.args[1..]);
    let result = match inst.op {
        Op::Has(wanted) => has(builder, first, wanted),
        Op::NewArray(shape) => {
            let shape = builder.i32(shape.0 as i32);
            builder.primitive("new_array", &[shape, first, rest[0]])
        }
        Op::GetProperty(name) => by_name(builder, "get_property", first, name, &[]),
        Op::SetProperty(name) => return Some(by_name(builder, "set_property", first, name, rest)),
        Op::CallValue => helpers.call_value(builder, first, rest),
        Op::Apply => {
            let apply = helpers.apply(builder.module);
            builder.call(apply, &inst.args)
        }
        Op::Invoke(name) => invoke(builder, first, name, rest, inst.ty),
        _ => return None,
    };
    builder.function[result].shapes = inst.shapes;
    let outcome = Outcome::of(builder, value);
    outcome.deliver(builder, result);
    Some(outcome.finish(builder))
}

fn by_name(builder: &mut Builder, primitive: &str, object: Value, name: Name, rest: &[Value]) -> Value {
    let name = builder.constant(Const::Symbol(name));
    builder.primitive(primitive, &[&[object, name], rest].concat())
}

fn has(builder: &mut Builder, value: Value, wanted: Trait) -> Value {
    match wanted {
        Trait::Open => builder.primitive("is_open", &[value]),
        Trait::Callable => {
            let (zero, arity) = (builder.int(0), builder.primitive("call_arity", &[value]));
            builder.binary(Binary::Le, zero, arity)
        }
        Trait::Responds(name) => {
            let holder = by_name(builder, "find_holder", value, name, &[]);
            let is_missing = builder.is(holder, Set::only(dragoman_ir::Shape::UNSET));
            builder.unary(Unary::Not, is_missing)
        }
    }
}

fn invoke(builder: &mut Builder, object: Value, name: Name, arguments: &[Value], result: Type) -> Value {
    let holder = by_name(builder, "find_holder", object, name, &[]);
    let (given, zero) = (builder.int(arguments.len() as i64), builder.int(0));
    let code = by_name(builder, "find_method", holder, name, &[given]);
    if let handler @ Some(_) = builder.module.bad_invoke {
        let mismatch = builder.aside(|builder| {
            let expected = by_name(builder, "method_arity", holder, name, &[]);
            call_handler(builder, handler, holder, given, expected);
        });
        let is_found = builder.binary(Binary::Lt, zero, code);
        builder.require(is_found, mismatch);
    }
    builder.push(Op::CallCode, &[&[code, holder], arguments].concat(), result)
}
