//! Run-time errors. The runtime fills in `{0}` and `{1}` with the offending values.

use dragoman_ir::{Binary, Block, Builder, Const, Func, Hint, Module, Trait, Type, Value};

use super::classes::INITIALIZER_ARITY;

/// jlox's message, and for the rich form what was wrong, with a hint on a second line.
#[derive(Clone, Copy)]
pub struct Fault<'a> {
    pub message: &'a str,
    pub detail: &'a str,
}

const fn fault<'a>(message: &'a str, detail: &'a str) -> Fault<'a> {
    Fault { message, detail }
}

pub const NOT_A_NUMBER: Fault = fault("Operand must be a number.", "the operand is {0}");
pub const NOT_NUMBERS: Fault = fault("Operands must be numbers.", "the operands are {0} and {1}");
pub const NOT_ADDABLE: Fault = fault(
    "Operands must be two numbers or two strings.",
    "the operands are {0} and {1}\n`+` never converts a value; to show a string and a number, print each by itself",
);
pub const NO_PROPERTIES: Fault = fault("Only instances have properties.", "this asks {0} for a property");
pub const NO_FIELDS: Fault = fault("Only instances have fields.", "this sets a field of {0}");
pub const BAD_SUPERCLASS: Fault = fault("Superclass must be a class.", "this is {0}");
pub const BAD_ARGUMENT: Fault = fault("Argument must be a number.", "the argument is {0}");
const NOT_CALLABLE: Fault = fault("Can only call functions and classes.", "this calls {0}");
const WRONG_COUNT: Fault =
    fault("Expected {#0} arguments but got {#1}.", "this call passes {#1}, to something that takes {#0}");

impl Fault<'_> {
    /// Ends the current block with this error.
    pub fn raise(self, b: &mut Builder, values: &[Value]) {
        let (message, detail, nil) = (b.text(self.message), b.text(self.detail), b.constant(Const::NIL));
        let [first, second] = [0, 1].map(|index| values.get(index).map_or(nil, |&value| b.boxed(value)));
        b.primitive("lox_fault", &[message, detail, first, second]);
    }

    /// A cold block that raises this error.
    pub fn block(self, b: &mut Builder, values: &[Value]) -> Block {
        b.aside(|b| self.raise(b, values))
    }
}

pub fn undefined_variable(b: &mut Builder, name: &str) -> Block {
    let detail = "nothing has defined this yet\na global exists once its `var`, `fun` or `class` has run";
    fault(&format!("Undefined variable '{name}'."), detail).block(b, &[])
}

pub fn undefined_property(b: &mut Builder, object: Value, name: &str) -> Block {
    fault(&format!("Undefined property '{name}'."), "{0} has no field or method of this name").block(b, &[object])
}

pub fn wrong_count(b: &mut Builder, expected: Value, given: Value) {
    WRONG_COUNT.raise(b, &[expected, given]);
}

pub fn define_handlers(module: &mut Module) {
    module.bad_call = Some(handler(module, "bad_call", |b, callee, given, expected| {
        let (zero, not_callable) = (b.int(0), NOT_CALLABLE.block(b, &[callee]));
        let is_callable = b.binary(Binary::Le, zero, expected);
        b.require(is_callable, not_callable);
        // What a class expects depends on the initializer that it inherits.
        let (name, no_initializer) = (b.module.name(INITIALIZER_ARITY), b.aside(|b| wrong_count(b, expected, given)));
        let has_initializer = b.has(callee, Trait::Responds(name));
        b.require(has_initializer, no_initializer);
        let expected = b.invoke(callee, name, &[], Type::Int);
        wrong_count(b, expected, given);
    }));
    module.bad_invoke = Some(handler(module, "bad_invoke", |b, _, given, expected| {
        let this = b.int(1);
        let [expected, given] = [expected, given].map(|count| b.binary(Binary::Sub, count, this));
        wrong_count(b, expected, given);
    }));
}

fn handler(module: &mut Module, name: &str, write: impl FnOnce(&mut Builder, Value, Value, Value)) -> Func {
    let func = module.declare(name, &[Type::Any, Type::Int, Type::Int], Type::Any);
    module[func].hint = Hint::Cold;
    let mut b = Builder::new(module, func);
    let [callee, given, expected] = [0, 1, 2].map(|index| b.param(index));
    write(&mut b, callee, given, expected);
    b.finish();
    func
}
