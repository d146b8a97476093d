//! The instructions whose meaning depends on the version. Each reader leaves what it does not know to the one before.

use super::builder::{Builder, Step};
use super::common::checked_load;
use crate::ir::{Name, Op};

/// Gives false for an instruction that has its common meaning.
pub fn lower(b: &mut Builder) -> bool {
    let instruction = b.instruction();
    let read = match b.minor() {
        11 => read_3_11,
        12 => read_3_12,
        13 => read_3_13,
        _ => read_3_14,
    };
    read(b, &instruction.name, instruction.argument).is_some()
}

fn is_followed_by(b: &Builder, names: &[&str]) -> bool {
    b.follower().is_some_and(|next| names.contains(&next.name.as_str()))
}

/// A call whose keywords are named by a KW_NAMES that lies `distance` instructions before it.
fn call_after_keywords(b: &mut Builder, count: u32, distance: usize) {
    let keywords = b.behind(distance).filter(|before| before.name == "KW_NAMES");
    call(b, count, keywords.map_or(Name::None, |keywords| Name::Constant(keywords.argument)));
}

fn call(b: &mut Builder, count: u32, keywords: Name) {
    let inst = b.emit(Op::Call, count + 2, 1);
    (inst.argument, inst.name) = (count, keywords);
}

fn read_3_11(b: &mut Builder, name: &str, n: u32) -> Option<()> {
    match name {
        // Later versions say which loads may find a local unbound. Here the analysis removes the needless checks.
        "LOAD_FAST" => checked_load(b, n),
        "CALL" => call_after_keywords(b, n, 2),
        "BUILD_SLICE" if n == 2 && is_followed_by(b, &["BINARY_SUBSCR"]) => {
            b.fuse();
            b.emit(Op::LoadSlice, 3, 1);
        }
        "JUMP_IF_TRUE_OR_POP" | "JUMP_IF_FALSE_OR_POP" => {
            b.emit_keeping(Op::Test, 1, 0, 0).argument = 1;
            let (kept, popped) = (b.target(), b.onward().after(&[Step::Pop]));
            b.end_block(&if name.contains("TRUE") { [kept, popped] } else { [popped, kept] });
        }
        _ => return None,
    }
    Some(())
}

fn read_3_12(b: &mut Builder, name: &str, n: u32) -> Option<()> {
    match name {
        "CALL" => call_after_keywords(b, n, 1),
        "COMPARE_OP" => b.emit(Op::Compare, 2, 1).argument = n >> 4,
        "LOAD_ATTR" if n & 1 == 1 => b.emit(Op::LoadMethod, 1, 2).name = Name::Identifier(n >> 1),
        "LOAD_ATTR" => b.emit(Op::LoadAttribute, 1, 1).name = Name::Identifier(n >> 1),
        _ => return None,
    }
    Some(())
}

fn read_3_13(b: &mut Builder, name: &str, n: u32) -> Option<()> {
    match name {
        "LOAD_CONST" if is_followed_by(b, &["CALL_KW"]) => {
            b.fuse();
            call(b, b.instruction().argument, Name::Constant(n));
        }
        // Our tests take any object.
        "TO_BOOL" if is_followed_by(b, &["POP_JUMP_IF_TRUE", "POP_JUMP_IF_FALSE", "UNARY_NOT"]) => {}
        "COMPARE_OP" => b.emit(Op::Compare, 2, 1).argument = n >> 5 | (n & 16) >> 1,
        _ => return read_3_12(b, name, n),
    }
    Some(())
}

fn read_3_14(b: &mut Builder, name: &str, n: u32) -> Option<()> {
    const SUBSCRIPT: u32 = 26;
    match name {
        "BINARY_OP" if n == SUBSCRIPT => _ = b.emit(Op::LoadItem, 2, 1),
        "CALL_FUNCTION_EX" => b.emit(Op::CallUnpacked, 4, 1).argument = 1,
        _ => return read_3_13(b, name, n),
    }
    Some(())
}
