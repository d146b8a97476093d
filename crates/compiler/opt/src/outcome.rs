//! Replacing one instruction by several paths that each give its value.

use dragoman_ir::{Block, Builder, Const, Shape, Type, Value};

/// Where the paths meet. Those that replace a tail call never do: each makes a tail call of its own.
pub struct Outcome {
    join: Block,
    is_tail: bool,
}

impl Outcome {
    pub fn of(builder: &mut Builder, replaced: Value) -> Self {
        let (ty, shapes, is_tail) =
            (builder.type_of(replaced), builder.function[replaced].shapes, builder.function[replaced].is_tail);
        let join = builder.join(ty);
        let param = builder.function[join].params[0];
        builder.function[param].shapes = shapes;
        Self { join, is_tail }
    }

    pub fn deliver(&self, builder: &mut Builder, value: Value) {
        if self.is_tail { builder.tail_return(value) } else { builder.jump(self.join, &[value]) }
    }

    pub fn finish(self, builder: &mut Builder) -> Value {
        builder.enter_join(self.join)
    }
}

pub fn build_list(builder: &mut Builder, items: &[Value]) -> Value {
    let empty = builder.constant(Const::EMPTY);
    items.iter().rfold(empty, |rest, &item| builder.new_object(Shape::PAIR, &[item, rest]))
}

/// Ends the block with a call of one of the module's handlers for a wrong number of arguments.
pub fn call_handler(
    builder: &mut Builder,
    handler: Option<dragoman_ir::Func>,
    callee: Value,
    given: Value,
    expected: Value,
) {
    debug_assert!(builder.type_of(given) == Type::Int);
    if let Some(handler) = handler {
        builder.call(handler, &[callee, given, expected]);
    }
    builder.unreachable();
}
