//! The table of dynamic calls.
//!
//! Each shape has a row with an entry for each small number of arguments, and a last one that takes a list. An entry
//! is usually the clause itself, so a dynamic call counts no arguments. Where a row has none, a default entry puts
//! the arguments in a list and goes to the list entry, and the default list entry reports the error.

use dragoman_ir::{Binary, Block, Builder, Field, Func, Hint, LIST_ENTRY, Module, Op, Set, Shape, Type, Value};

use crate::outcome::{build_list, call_handler};

/// The functions that lowered code has asked for so far. They are written at the end.
#[derive(Default)]
pub struct Helpers {
    used_columns: [bool; LIST_ENTRY + 1],
    apply: Option<Func>,
}

impl Helpers {
    pub fn apply(&mut self, module: &mut Module) -> Func {
        *self.apply.get_or_insert_with(|| module.declare("apply", &[Type::Any; 2], Type::Any))
    }

    pub fn call_value(&mut self, builder: &mut Builder, callee: Value, arguments: &[Value]) -> Value {
        let not_callable = builder.aside(|builder| {
            let (given, expected) = (builder.int(arguments.len() as i64), builder.int(-1));
            call_handler(builder, builder.module.bad_call, callee, given, expected);
        });
        builder.require_shape(callee, Set::OBJECTS, not_callable);
        if arguments.len() < LIST_ENTRY {
            return self.call_entry(builder, arguments.len(), callee, arguments);
        }
        let list = build_list(builder, arguments);
        self.call_entry(builder, LIST_ENTRY, callee, &[list])
    }

    fn call_entry(&mut self, builder: &mut Builder, column: usize, callee: Value, arguments: &[Value]) -> Value {
        self.used_columns[column] = true;
        let code = builder.push(Op::Entry(column as u8), &[callee], Type::Int);
        builder.push(Op::CallCode, &[&[code, callee], arguments].concat(), Type::Any)
    }
}

/// Turns every shape's clauses into entries, and writes the defaults.
pub fn fill(module: &mut Module, mut helpers: Helpers) {
    let has_calls = helpers.apply.is_some() || helpers.used_columns.contains(&true);
    if !has_calls && !module.is_open {
        module.declared_shapes().for_each(|shape| module[shape].clauses.clear());
        return;
    }
    let reject = write_reject(module);
    if let Some(apply) = helpers.apply {
        write_apply(module, apply, reject, &mut helpers);
    }
    module.default_entries[LIST_ENTRY] = Some(reject).filter(|_| !module.continues);
    for column in 0..LIST_ENTRY {
        if (helpers.used_columns[column] || module.is_open) && !module.continues {
            module.default_entries[column] = Some(write_default(module, column, &mut helpers));
        }
    }
    for shape in module.declared_shapes().filter(|&shape| !module[shape].clauses.is_empty()).collect::<Vec<_>>() {
        for column in 0..LIST_ENTRY {
            module[shape].entries[column] = module.clause(shape, column).filter(|&clause| !module[clause].has_rest);
        }
        module[shape].entries[LIST_ENTRY] = write_list_entry(module, shape, reject);
        module[shape].clauses.clear();
    }
}

fn write_default(module: &mut Module, count: usize, helpers: &mut Helpers) -> Func {
    let func = module.declare(format!("call_with_list_of_{count}"), &vec![Type::Any; 1 + count], Type::Any);
    let mut builder = Builder::new(module, func);
    let params = builder.function.params().to_vec();
    let list = build_list(&mut builder, &params[1..]);
    let result = helpers.call_entry(&mut builder, LIST_ENTRY, params[0], &[list]);
    builder.tail_return(result);
    builder.finish();
    func
}

/// The default list entry: counts the arguments, and calls the module's handler.
fn write_reject(module: &mut Module) -> Func {
    let func = module.declare("reject_call", &[Type::Any; 2], Type::Any);
    module[func].hint = Hint::Cold;
    let mut builder = Builder::new(module, func);
    let (callee, list, zero, one) = (builder.param(0), builder.param(1), builder.int(0), builder.int(1));
    let (next, end) = (builder.function.add_block(&[Type::Any, Type::Int]), builder.block());
    builder.jump(next, &[list, zero]);
    let (rest, count) = (builder.switch_to(next).function[next].params[0], builder.function[next].params[1]);
    let (_, tail) = take_first(&mut builder, rest, end);
    let one_more = builder.binary(Binary::Add, count, one);
    builder.jump(next, &[tail, one_more]);
    let (expected, handler) = (builder.switch_to(end).primitive("call_arity", &[callee]), builder.module.bad_call);
    call_handler(&mut builder, handler, callee, count, expected);
    builder.finish();
    func
}

/// The head and tail of a list, which goes to `if_empty` if it has none.
fn take_first(builder: &mut Builder, list: Value, if_empty: Block) -> (Value, Value) {
    builder.require_shape(list, Set::PAIR, if_empty);
    (builder.load(list, Field::CAR), builder.load(list, Field::CDR))
}

fn write_apply(module: &mut Module, apply: Func, reject: Func, helpers: &mut Helpers) {
    let mut builder = Builder::new(module, apply);
    let (callee, list) = (builder.param(0), builder.param(1));
    let not_callable = builder.aside(|builder| {
        builder.call(reject, &[callee, list]);
        builder.unreachable();
    });
    builder.require_shape(callee, Set::OBJECTS, not_callable);
    let (mut arguments, mut rest) = (Vec::new(), list);
    for column in 0..LIST_ENTRY {
        let (here, exact) = (builder.current_block(), builder.block());
        let result = helpers.call_entry(builder.switch_to(exact), column, callee, &arguments);
        builder.tail_return(result);
        let (head, tail) = take_first(builder.switch_to(here), rest, exact);
        arguments.push(head);
        rest = tail;
    }
    let result = helpers.call_entry(&mut builder, LIST_ENTRY, callee, &[list]);
    builder.tail_return(result);
    builder.finish();
}

/// Tries the clauses that no other entry serves: those with a rest parameter or with many parameters.
fn write_list_entry(module: &mut Module, shape: Shape, reject: Func) -> Option<Func> {
    let needs_list = |clause: &Func| module[*clause].has_rest || module[*clause].params().len() > LIST_ENTRY;
    let clauses: Vec<Func> = module[shape].clauses.iter().copied().filter(needs_list).collect();
    let name = format!("{}.from_list", module[*clauses.first()?].name);
    let func = module.declare(name, &[Type::Any; 2], Type::Any);
    let mut builder = Builder::new(module, func);
    let (callee, list) = (builder.param(0), builder.param(1));
    for clause in clauses {
        let (mismatch, mut arguments, mut rest) = (builder.block(), vec![callee], list);
        while arguments.len() < builder.module[clause].fixed_parameters() {
            let (head, tail) = take_first(&mut builder, rest, mismatch);
            arguments.push(head);
            rest = tail;
        }
        if builder.module[clause].has_rest {
            arguments.push(rest);
        } else {
            builder.require_shape(rest, Set::only(Shape::EMPTY), mismatch);
        }
        let result = builder.call(clause, &arguments);
        builder.tail_return(result);
        builder.switch_to(mismatch);
    }
    builder.call(reject, &[callee, list]);
    builder.finish();
    Some(func)
}
