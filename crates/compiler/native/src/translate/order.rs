//! Putting the usual path first.
//!
//! Cranelift takes the second target of a `brif` first: when it lays out code, when it guesses loop depths for the
//! register allocator, and when it hoists computations out of loops, which it stops doing at the first block that lies
//! outside the loop. So the target that is not cold, or that stays in the loop, must be the second.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, InstructionData};
use cranelift_entity::SecondaryMap;

/// A block without a loop depth continues the one before it.
pub fn put_usual_paths_first(function: &mut ir::Function, depths: &SecondaryMap<ir::Block, Option<u32>>) {
    let (mut heat, mut depth) = (SecondaryMap::<ir::Block, Option<u32>>::new(), 0);
    for block in function.layout.blocks() {
        depth = depths[block].unwrap_or(depth);
        heat[block] = (!function.layout.is_cold(block)).then_some(depth);
    }
    let mut cursor = FuncCursor::new(function);
    while let Some(block) = cursor.next_block() {
        let Some(last) = cursor.func.layout.last_inst(block) else { continue };
        let InstructionData::Brif { arg, blocks: [yes, no], .. } = cursor.func.dfg.insts[last] else { continue };
        let [yes_heat, no_heat] = [yes, no].map(|call| heat[call.block(&cursor.func.dfg.value_lists)]);
        if yes_heat > no_heat {
            cursor.goto_inst(last);
            cursor.use_srcloc(last);
            let arg = opposite(&mut cursor, arg);
            cursor.func.dfg.insts[last] = InstructionData::Brif { opcode: ir::Opcode::Brif, arg, blocks: [no, yes] };
        }
    }
}

fn opposite(cursor: &mut FuncCursor, condition: ir::Value) -> ir::Value {
    match cursor.func.dfg.value_def(condition).inst().map(|inst| cursor.func.dfg.insts[inst]) {
        Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => cursor.ins().icmp(cond.complement(), a, b),
        // Only this back end has every comparison that holds for NaN.
        Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) if cfg!(target_arch = "x86_64") => {
            cursor.ins().fcmp(cond.complement(), a, b)
        }
        _ => cursor.ins().icmp_imm_u(IntCC::Equal, condition, 0),
    }
}
