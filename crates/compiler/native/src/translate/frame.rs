//! Where each value is at each moment: in a register, or in a slot where the collector can move it.

use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::Variable;
use dragoman_ir::graph::Dominators;
use dragoman_ir::{Block, Const, Function, Scoped, Type, Value};
use dragoman_runtime::value::TAG_BITS;

use super::{Emitter, Translator, clif_type};
use crate::roots::{Home, Roots};
use crate::statics::Word;

pub struct Frame {
    pub roots: Roots,
    /// The memory that the current run of allocations took, and how much of it is left.
    pub reservation: Option<(ir::Value, u32)>,
    registers: SecondaryMap<Value, Option<ir::Value>>,
    /// A saved pointer is redefined after each collection, so Cranelift's SSA builder keeps track of it.
    variables: SecondaryMap<Value, Option<Variable>>,
    /// A copy of a resident pointer, which is good for as long as its epoch lasts.
    copies: Scoped<Value, (ir::Value, u32)>,
    pub epoch: u32,
}

impl Frame {
    pub fn new(roots: Roots, function: &Function, out: &mut Emitter) -> Self {
        if roots.slots > 0 {
            let slots = StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * roots.slots, 3);
            out.notes.slots = Some(out.create_sized_stack_slot(slots));
        }
        let registers = SecondaryMap::with_capacity(function.values.len());
        Self {
            roots,
            reservation: None,
            registers,
            variables: SecondaryMap::new(),
            copies: Scoped::default(),
            epoch: 0,
        }
    }

    pub fn enter(&mut self, block: Block, dominators: &Dominators<Block>) {
        self.copies.enter(block, dominators);
        self.epoch = self.roots.epochs[block];
    }
}

impl Translator<'_> {
    pub(super) fn define(&mut self, value: Value, result: ir::Value) {
        match self.frame.roots.homes[value] {
            Home::Register => self.frame.registers[value] = Some(result),
            Home::Saved => {
                let variable = *self.frame.variables[value].get_or_insert_with(|| self.out.declare_var(I64));
                self.out.def_var(variable, result);
            }
            Home::Resident(slot) => {
                self.store_slot(slot, result);
                self.frame.copies.set(value, (result, self.frame.epoch));
            }
        }
    }

    pub(super) fn get(&mut self, value: Value) -> ir::Value {
        if let Some(constant) = self.function.as_constant(value) {
            return self.constant(constant, self.function[value].ty);
        }
        match self.frame.roots.homes[value] {
            Home::Register => self.frame.registers[value].expect("a value is defined before it is used"),
            Home::Saved => self.out.use_var(self.frame.variables[value].expect("a value is defined before it is used")),
            Home::Resident(slot) => match self.frame.copies.get(value) {
                Some((copy, epoch)) if epoch == self.frame.epoch => copy,
                _ => {
                    let copy = self.load_slot(slot);
                    self.frame.copies.set(value, (copy, self.frame.epoch));
                    copy
                }
            },
        }
    }

    /// Writes a call, for the instruction `at`, during which the collector may move what is live.
    /// `result` is the instruction's own result if it has one already, and is given back where it now points.
    pub(super) fn collecting<T>(
        &mut self,
        at: Value,
        result: &mut Option<ir::Value>,
        call: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let live = std::mem::take(&mut self.frame.roots.live[at]);
        let mut spare = self.frame.roots.resident_slots..;
        let mut slots = Vec::with_capacity(live.len());
        for &value in &live {
            let home = self.frame.roots.homes[value];
            let slot = if let Home::Resident(slot) = home { slot } else { spare.next().unwrap_or_default() };
            if let Some(pointer) = if value == at { *result } else { (home == Home::Saved).then(|| self.get(value)) } {
                self.store_slot(slot, pointer);
            }
            slots.push(slot);
        }
        let site = self.function[at].site;
        self.locate(site, slots.clone());
        let outcome = call(self);
        self.locate(site, Vec::new());
        for (value, slot) in live.into_iter().zip(slots) {
            if value == at {
                *result = Some(self.load_slot(slot));
            } else if self.frame.roots.homes[value] == Home::Saved {
                let moved = self.load_slot(slot);
                self.define(value, moved);
            }
        }
        outcome
    }

    fn slot_address(&mut self, slot: u32) -> ir::Value {
        let slots = self.out.notes.slots.expect("a function with roots has slots");
        self.out.ins().stack_addr(I64, slots, 8 * slot as i32)
    }

    fn load_slot(&mut self, slot: u32) -> ir::Value {
        let (address, flags) = (self.slot_address(slot), self.out.frame);
        self.out.ins().load(I64, flags, address, 0)
    }

    fn store_slot(&mut self, slot: u32, value: ir::Value) {
        let (address, flags) = (self.slot_address(slot), self.out.frame);
        self.out.ins().store(flags, value, address, 0);
    }

    fn constant(&mut self, constant: Const, ty: Type) -> ir::Value {
        let out = &mut self.out;
        match (constant, ty) {
            (_, Type::Any) => match out.shared.statics.boxed(constant) {
                Word::Bits(bits) => out.ins().iconst(I64, bits as i64),
                Word::Address(distance) => {
                    let machine = out.machine();
                    out.ins().iadd_imm_s(machine, distance)
                }
            },
            (Const::Bool(truth), _) => out.ins().iconst(I8, i64::from(truth)),
            (Const::Int(number), Type::I32) => out.ins().iconst(I32, i64::from(number as u32)),
            (Const::Int(number), _) => out.ins().iconst(I64, number << TAG_BITS),
            (Const::Float(bits), _) => out.ins().f64const(f64::from_bits(bits)),
            (_, Type::Float) => out.ins().f64const(0.0),
            _ => out.ins().iconst(clif_type(ty), 0),
        }
    }
}
