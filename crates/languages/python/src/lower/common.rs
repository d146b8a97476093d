//! The instructions that mean the same in every version that has them.

use super::builder::{Builder, Step};
use crate::ir::{Name, Op};

/// How an instruction's argument is passed on to its operation.
enum Argument {
    Unused,
    Same,
    Fixed(u32),
    Name,
}

pub fn lower(b: &mut Builder) {
    let instruction = b.instruction();
    let n = instruction.argument;
    let Some((op, depth, inputs, outputs, argument)) = single_operation(&instruction.name, n) else {
        return lower_compound(b, &instruction.name, n);
    };
    let inst = b.emit_keeping(op, depth, inputs, outputs);
    match argument {
        Argument::Unused => {}
        Argument::Same => inst.argument = n,
        Argument::Fixed(argument) => inst.argument = argument,
        Argument::Name => inst.name = Name::Identifier(n),
    }
}

/// The operation; the depth of the operand that it keeps, or 0; its numbers of inputs and outputs; its argument.
#[rustfmt::skip]
fn single_operation(name: &str, n: u32) -> Option<(Op, u32, u32, u32, Argument)> {
    use Argument::{Fixed, Name, Same, Unused};
    Some(match name {
        "LOAD_CONST"                => (Op::Constant,             0, 0, 1, Same),
        "LOAD_SMALL_INT"            => (Op::SmallInt,             0, 0, 1, Same),
        "PUSH_NULL"                 => (Op::Null,                 0, 0, 1, Unused),
        "COPY"                      => (Op::Copy,                 n, 0, 1, Same),
        "POP_TOP" | "POP_ITER"      => (Op::Pop,                  0, 1, 0, Unused),
        "LOAD_FAST" | "LOAD_FAST_BORROW" | "LOAD_CLOSURE"
                                    => (Op::LoadLocal,            0, 0, 1, Same),
        "LOAD_FAST_AND_CLEAR"       => (Op::TakeLocal,            0, 0, 1, Same),
        "STORE_FAST"                => (Op::StoreLocal,           0, 1, 0, Same),
        "DELETE_FAST"               => (Op::DeleteLocal,          0, 0, 0, Same),
        "MAKE_CELL"                 => (Op::MakeCell,             0, 0, 0, Same),
        "COPY_FREE_VARS"            => (Op::CopyFreeVariables,    0, 0, 0, Same),
        "LOAD_DEREF"                => (Op::LoadCell,             0, 0, 1, Same),
        "STORE_DEREF"               => (Op::StoreCell,            0, 1, 0, Same),
        "DELETE_DEREF"              => (Op::DeleteCell,           0, 0, 0, Same),
        "LOAD_CLASSDEREF"           => (Op::LoadClassCell,        0, 0, 1, Same),
        "LOAD_FROM_DICT_OR_DEREF"   => (Op::LoadClassCell,        0, 1, 1, Same),
        "LOAD_FROM_DICT_OR_GLOBALS" => (Op::LoadClassGlobal,      0, 1, 1, Name),
        "STORE_GLOBAL"              => (Op::StoreGlobal,          0, 1, 0, Name),
        "DELETE_GLOBAL"             => (Op::DeleteGlobal,         0, 0, 0, Name),
        "LOAD_NAME"                 => (Op::LoadName,             0, 0, 1, Name),
        "STORE_NAME"                => (Op::StoreName,            0, 1, 0, Name),
        "DELETE_NAME"               => (Op::DeleteName,           0, 0, 0, Name),
        "LOAD_LOCALS"               => (Op::LoadLocals,           0, 0, 1, Unused),
        "LOAD_BUILD_CLASS"          => (Op::LoadBuildClass,       0, 0, 1, Unused),
        "LOAD_ASSERTION_ERROR"      => (Op::LoadCommon,           0, 0, 1, Unused),
        "LOAD_COMMON_CONSTANT"      => (Op::LoadCommon,           0, 0, 1, Same),
        "IMPORT_NAME"               => (Op::ImportName,           0, 2, 1, Name),
        "IMPORT_FROM"               => (Op::ImportFrom,           1, 0, 1, Name),
        "LOAD_ATTR"                 => (Op::LoadAttribute,        0, 1, 1, Name),
        "LOAD_METHOD"               => (Op::LoadMethod,           0, 1, 2, Name),
        "STORE_ATTR"                => (Op::StoreAttribute,       0, 2, 0, Name),
        "DELETE_ATTR"               => (Op::DeleteAttribute,      0, 1, 0, Name),
        "LOAD_SPECIAL"              => (Op::LoadSpecial,          0, 1, 2, Same),
        "BINARY_SUBSCR"             => (Op::LoadItem,             0, 2, 1, Unused),
        "STORE_SUBSCR"              => (Op::StoreItem,            0, 3, 0, Unused),
        "DELETE_SUBSCR"             => (Op::DeleteItem,           0, 2, 0, Unused),
        "BINARY_SLICE"              => (Op::LoadSlice,            0, 3, 1, Unused),
        "STORE_SLICE"               => (Op::StoreSlice,           0, 4, 0, Unused),
        "UNARY_NEGATIVE"            => (Op::Unary,                0, 1, 1, Fixed(0)),
        "UNARY_POSITIVE"            => (Op::Unary,                0, 1, 1, Fixed(1)),
        "UNARY_INVERT"              => (Op::Unary,                0, 1, 1, Fixed(2)),
        "UNARY_NOT"                 => (Op::Not,                  0, 1, 1, Unused),
        "TO_BOOL"                   => (Op::ToBool,               0, 1, 1, Unused),
        "BINARY_OP"                 => (Op::Binary,               0, 2, 1, Same),
        "COMPARE_OP"                => (Op::Compare,              0, 2, 1, Same),
        "IS_OP"                     => (Op::Is,                   0, 2, 1, Same),
        "CONTAINS_OP"               => (Op::Contains,             0, 2, 1, Same),
        "BUILD_TUPLE"               => (Op::BuildTuple,           0, n, 1, Same),
        "BUILD_LIST"                => (Op::BuildList,            0, n, 1, Same),
        "BUILD_SET"                 => (Op::BuildSet,             0, n, 1, Same),
        "BUILD_MAP"                 => (Op::BuildDict,            0, 2 * n, 1, Same),
        "BUILD_CONST_KEY_MAP"       => (Op::BuildKeyedDict,       0, n + 1, 1, Same),
        "BUILD_SLICE"               => (Op::BuildSlice,           0, n, 1, Same),
        "BUILD_STRING"              => (Op::BuildString,          0, n, 1, Same),
        "LIST_APPEND"               => (Op::ListAppend,           n, 1, 0, Same),
        "LIST_EXTEND"               => (Op::ListExtend,           n, 1, 0, Same),
        "LIST_TO_TUPLE"             => (Op::ListToTuple,          0, 1, 1, Unused),
        "SET_ADD"                   => (Op::SetAdd,               n, 1, 0, Same),
        "SET_UPDATE"                => (Op::SetUpdate,            n, 1, 0, Same),
        "MAP_ADD"                   => (Op::DictAdd,              n, 2, 0, Same),
        "DICT_UPDATE"               => (Op::DictUpdate,           n, 1, 0, Same),
        "DICT_MERGE"                => (Op::DictUpdate,           n, 1, 0, Fixed(n | 0x100)),
        "UNPACK_SEQUENCE"           => (Op::Unpack,               0, 1, n, Same),
        "UNPACK_EX"                 => (Op::UnpackStarred,        0, 1, (n & 0xff) + 1 + (n >> 8), Same),
        "FORMAT_VALUE"              => (Op::Format,               0, 1 + (n >> 2), 1, Same),
        "CONVERT_VALUE"             => (Op::Convert,              0, 1, 1, Same),
        "FORMAT_SIMPLE"             => (Op::Format,               0, 1, 1, Fixed(0)),
        "FORMAT_WITH_SPEC"          => (Op::Format,               0, 2, 1, Fixed(4)),
        "MAKE_FUNCTION"             => (Op::MakeFunction,         0, 1 + n.count_ones(), 1, Same),
        "SET_FUNCTION_ATTRIBUTE"    => (Op::SetFunctionAttribute, 0, 2, 1, Same),
        "CALL"                      => (Op::Call,                 0, n + 2, 1, Same),
        "CALL_FUNCTION_EX"          => (Op::CallUnpacked,         0, 3 + (n & 1), 1, Same),
        "GET_ITER"                  => (Op::GetIterator,          0, 1, 1, Unused),
        "GET_YIELD_FROM_ITER"       => (Op::GetDelegate,          0, 1, 1, Unused),
        "GET_AWAITABLE"             => (Op::GetAwaitable,         0, 1, 1, Unused),
        "GET_AITER"                 => (Op::GetAsyncIterator,     0, 1, 1, Unused),
        "GET_ANEXT"                 => (Op::GetAsyncNext,         1, 0, 1, Unused),
        "ASYNC_GEN_WRAP"            => (Op::WrapAsyncValue,       0, 1, 1, Unused),
        "PUSH_EXC_INFO"             => (Op::PushException,        0, 1, 2, Unused),
        "POP_EXCEPT"                => (Op::PopException,         0, 1, 0, Unused),
        "CHECK_EXC_MATCH"           => (Op::MatchException,       1, 1, 1, Unused),
        "CHECK_EG_MATCH"            => (Op::MatchExceptionGroup,  0, 2, 2, Unused),
        "BEFORE_WITH"               => (Op::EnterContext,         0, 1, 2, Fixed(0)),
        "BEFORE_ASYNC_WITH"         => (Op::EnterContext,         0, 1, 2, Fixed(2)),
        "WITH_EXCEPT_START"         => (Op::ExitContext,          1, 0, 1, Unused),
        "GET_LEN"                   => (Op::GetLength,            1, 0, 1, Unused),
        "MATCH_SEQUENCE"            => (Op::MatchTypeFlag,        1, 0, 1, Fixed(0)),
        "MATCH_MAPPING"             => (Op::MatchTypeFlag,        1, 0, 1, Fixed(1)),
        "MATCH_KEYS"                => (Op::MatchKeys,            1, 0, 1, Unused),
        "MATCH_CLASS"               => (Op::MatchClass,           0, 3, 1, Same),
        _ => return None,
    })
}

fn lower_compound(b: &mut Builder, name: &str, n: u32) {
    match name {
        "NOP" | "NOT_TAKEN" | "PRECALL" | "KW_NAMES" => {}
        "RESUME" if n == 0 => _ = b.emit(Op::Poll, 0, 0),
        "RESUME" => {}
        "SWAP" => b.swap(n),
        "END_SEND" => {
            b.swap(2);
            b.emit(Op::Pop, 1, 0);
        }
        "LOAD_FAST_CHECK" => checked_load(b, n),
        "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW" => local_pair(b, [Op::LoadLocal; 2], n),
        "STORE_FAST_LOAD_FAST" => local_pair(b, [Op::StoreLocal, Op::LoadLocal], n),
        "STORE_FAST_STORE_FAST" => local_pair(b, [Op::StoreLocal; 2], n),
        "LOAD_GLOBAL" => {
            let is_null_first = b.minor() <= 12;
            if n & 1 == 1 && is_null_first {
                b.emit(Op::Null, 0, 1);
            }
            b.emit(Op::LoadGlobal, 0, 1).name = Name::Identifier(n >> 1);
            if n & 1 == 1 && !is_null_first {
                b.emit(Op::Null, 0, 1);
            }
        }
        "LOAD_SUPER_ATTR" => {
            let inst = b.emit(Op::LoadSuper, 3, 1 + (n & 1));
            (inst.argument, inst.name) = (n & 3, Name::Identifier(n >> 2));
        }
        "CALL_INTRINSIC_1" => match n {
            3 => _ = b.emit(Op::ConvertStopIteration, 1, 1),
            4 => _ = b.emit(Op::WrapAsyncValue, 1, 1),
            5 => b.emit(Op::Unary, 1, 1).argument = 1,
            6 => _ = b.emit(Op::ListToTuple, 1, 1),
            _ => consult(b, 1, 1),
        },
        "CALL_INTRINSIC_2" | "PREP_RERAISE_STAR" | "BUILD_TEMPLATE" => consult(b, 2, 1),
        "BUILD_INTERPOLATION" => consult(b, 2 + (n & 1), 1),
        "IMPORT_STAR" | "PRINT_EXPR" => consult(b, 1, 0),
        "SETUP_ANNOTATIONS" => consult(b, 0, 0),
        _ => lower_terminator(b, name, n),
    }
}

fn lower_terminator(b: &mut Builder, name: &str, n: u32) {
    let (op, inputs, outputs, onward) = match name {
        "JUMP_FORWARD" | "JUMP_BACKWARD" | "JUMP_BACKWARD_NO_INTERRUPT" => return b.jump(b.target()),
        _ if name.starts_with("POP_JUMP") => {
            b.emit(if name.ends_with("NONE") { Op::TestNone } else { Op::Test }, 1, 0);
            let jumps_if_so = name.ends_with("IF_TRUE") || name.ends_with("IF_NONE");
            return b.end_block(&if jumps_if_so { [b.target(), b.onward()] } else { [b.onward(), b.target()] });
        }
        "FOR_ITER" => {
            // The target is an instruction or two that clean up after a generator that the interpreter has inlined.
            let done = b.past_target(usize::from(b.minor() - 11).min(2)).after(&[Step::Pop]);
            b.emit_keeping(Op::Next, 1, 0, 1).resume = Some(b.instruction().next);
            return b.end_block(&[done, b.onward()]);
        }
        "SEND" => {
            b.emit_keeping(Op::Send, 1, 1, 1);
            let done = b.target().after(if b.minor() == 11 { &[Step::Swap, Step::Pop] } else { &[] });
            return b.end_block(&[done, b.onward()]);
        }
        "END_ASYNC_FOR" => {
            b.emit_keeping(Op::EndsAsyncFor, 1, 0, 0);
            return b.end_block(&[b.onward().after(&[Step::Pop, Step::Pop]), b.onward().after(&[Step::Reraise])]);
        }
        "RETURN_CONST" => {
            b.emit(Op::Constant, 0, 1).argument = n;
            (Op::Return, 1, 0, None)
        }
        "RETURN_VALUE" => (Op::Return, 1, 0, None),
        "RETURN_GENERATOR" => (Op::StartGenerator, 0, 1, Some(b.onward())),
        "YIELD_VALUE" => (Op::Yield, 1, 1, Some(b.onward())),
        "RAISE_VARARGS" => (Op::Raise, n, 0, None),
        "RERAISE" => (Op::Reraise, 1, 0, None),
        _ => (Op::HandBack, 0, 0, None),
    };
    b.emit(op, inputs, outputs).argument = n;
    b.end_block(onward.as_slice());
}

pub fn checked_load(b: &mut Builder, local: u32) {
    b.emit(Op::CheckLocal, 0, 0).argument = local;
    b.emit(Op::LoadLocal, 0, 1).argument = local;
}

fn local_pair(b: &mut Builder, ops: [Op; 2], both: u32) {
    for (op, local) in ops.into_iter().zip([both >> 4, both & 15]) {
        let stores = u32::from(op == Op::StoreLocal);
        b.emit(op, stores, 1 - stores).argument = local;
    }
}

/// A rare instruction, which the interpreter runs by itself for us.
fn consult(b: &mut Builder, inputs: u32, outputs: u32) {
    b.emit(Op::Consult, inputs, outputs).argument = inputs | outputs << 8;
}
