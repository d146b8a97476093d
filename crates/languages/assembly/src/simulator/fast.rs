//! The fast loop, which runs the ordinary instructions and leaves anything unusual to the careful step.
//!
//! Each word is decoded once, when execution first reaches it, into a slot that holds its operands and a handler.

use super::Simulator;
use super::handlers::{LONGEST, ORDINARY, decode_afresh, handler_for, leave};
use super::slots::Slots;
use super::state::Marks;
use crate::machine::{Action, MEMORY_WORDS, Op};

/// The longest chain of handlers. Where their calls are not jumps, each takes a frame of the stack.
const FUEL: u32 = if cfg!(debug_assertions) { 1 << 7 } else { 1 << 12 };

/// The decoded program, as one mode of the processor may run it.
pub(super) struct Cache {
    slots: Slots,
    is_decoded: Vec<bool>,
}

impl Simulator<'_> {
    /// Executes at most `budget` instructions, and stops before the first that needs care.
    pub(super) fn sprint(&mut self, mut budget: u64) {
        let is_user = self.core.processor.is_user;
        let mode = usize::from(is_user && self.machine.is_protected);
        self.core.load_guard = if is_user { Marks::DEVICE | Marks::SYSTEM } else { Marks::DEVICE };
        self.core.store_guard = self.core.load_guard | Marks::PRISTINE | Marks::CACHED;
        let mut cache = self.caches[mode].take().unwrap_or_else(Cache::new);
        self.core.wide_registers = self.core.processor.registers.map(u32::from);
        loop {
            let processor = self.core.processor;
            if !cache.is_decoded[usize::from(processor.pc)] {
                self.decode_into(&mut cache, processor.pc);
            }
            let (base, fuel) = (cache.slots.base(), budget.min(FUEL.into()) as u32);
            let (at, previous) = (base.at(processor.pc), base.at(processor.previous));
            let left = (at.slot().handler)(&mut self.core, base, at, previous, processor.codes, fuel);
            self.steps += u64::from(fuel - left);
            budget -= u64::from(fuel - left);
            let needs_fuel = left < fuel && left < LONGEST;
            if !needs_fuel && cache.is_decoded[usize::from(self.core.processor.pc)] {
                break;
            }
        }
        self.core.processor.registers = self.core.wide_registers.map(|register| register as u16);
        self.caches[mode] = Some(cache);
    }

    fn decode_into(&mut self, cache: &mut Cache, address: u16) {
        cache.is_decoded[usize::from(address)] = true;
        let Some(first) = self.ordinary_op(address) else { return };
        if self.marks(address).contains(Marks::REWRITTEN) {
            cache.slots.get_mut(address).handler = decode_afresh;
            return;
        }
        let goes_on = !matches!(first.action, Action::Jump | Action::JumpRegister) && !first.action.is_call();
        let next = address.checked_add(1).filter(|&next| goes_on && !self.marks(next).contains(Marks::REWRITTEN));
        let second = next.and_then(|next| Some((next, self.ordinary_op(next)?)));
        cache.slots.get_mut(address).handler = handler_for(first.action, second.map(|(_, op)| op.action));
        for (address, op) in [(address, first)].into_iter().chain(second) {
            cache.slots.get_mut(address).op = op;
            self.core.marks[usize::from(address)] |= Marks::CACHED;
        }
    }

    /// The instruction at `address`, if the fast loop may run it however it is reached.
    fn ordinary_op(&self, address: u16) -> Option<Op> {
        let instruction = self.instruction_at(address);
        let is_open = !self.core.is_closed(address) && self.options.until != Some(address);
        let op = instruction.filter(|_| is_open && self.dead_end(address, instruction, true).is_none())?.op();
        let is_parked = op.action.is_jump() && op.action != Action::JumpRegister && op.value == address;
        (ORDINARY.contains(&op.action) && !is_parked).then_some(op)
    }
}

impl Cache {
    fn new() -> Self {
        Self { slots: Slots::new(), is_decoded: vec![false; MEMORY_WORDS] }
    }

    /// Drops the two handlers that may execute a word.
    pub(super) fn forget(&mut self, address: u16) {
        for address in [address, address.wrapping_sub(1)] {
            self.slots.get_mut(address).handler = leave;
            self.is_decoded[usize::from(address)] = false;
        }
    }
}
