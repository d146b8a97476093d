//! The bodies of the native functions.

use dragoman_ir::{Binary, Builder, Const, Module, Set, Shape, ShapeData, StaticData, Type, Value};

use super::{faults, operators};
use crate::natives::Native;

/// Writes a native, and gives the value that its global starts with.
pub fn define(module: &mut Module, native: &Native) -> Const {
    let shape =
        module.add_shape(ShapeData { label: "<native fn>".into(), ..ShapeData::record(native.name, Vec::new()) });
    let func = module.declare(native.name, &vec![Type::Any; 1 + native.arity], Type::Any);
    module.add_clause(shape, func);
    let mut b = Builder::new(module, func);
    let arguments = b.function.params()[1..].to_vec();
    let result = match native.name {
        "clock" => b.primitive("lox_clock", &[]),
        "getc" => {
            let code = b.primitive("lox_read_char", &[]);
            b.convert(code, Type::Float)
        }
        "chr" => with_integer(&mut b, "lox_character", arguments[0]),
        "exit" => with_integer(&mut b, "exit", arguments[0]),
        "read" => read(&mut b),
        "utf" => arguments.iter().fold(b.text(""), |text, &byte| append_byte(&mut b, text, byte)),
        "print_error" | "printerr" => {
            b.primitive("lox_print_error", &arguments);
            b.constant(Const::NIL)
        }
        name => unreachable!("`{name}` is not in the table of natives"),
    };
    let result = b.boxed(result);
    b.ret(result);
    b.finish();
    module.add_static(StaticData::Values(shape, Vec::new()))
}

fn with_integer(b: &mut Builder, primitive: &str, argument: Value) -> Value {
    let [number] = operators::numbers(b, [argument], faults::BAD_ARGUMENT);
    let whole = b.convert(number, Type::I32);
    b.primitive(primitive, &[whole])
}

fn read(b: &mut Builder) -> Value {
    let (byte, zero, nil) = (b.primitive("lox_read_byte", &[]), b.i32(0), b.constant(Const::NIL));
    let (at_end, has_byte) = (b.aside(|b| b.ret(nil)), b.binary(Binary::Le, zero, byte));
    b.require(has_byte, at_end);
    b.convert(byte, Type::Float)
}

/// `text` with one more byte, unless `byte` is nil.
fn append_byte(b: &mut Builder, text: Value, byte: Value) -> Value {
    let (skip, append, join) = (b.block(), b.block(), b.join(Type::Any));
    b.branch_on_shape(byte, Set::only(Shape::NIL), skip, append);
    b.switch_to(skip).jump(join, &[text]);
    let piece = with_integer(b.switch_to(append), "lox_byte", byte);
    let longer = b.primitive("text_join", &[text, piece]);
    b.jump(join, &[longer]);
    b.enter_join(join)
}
