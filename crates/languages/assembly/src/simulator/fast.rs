//! The fast loop, which runs the ordinary instructions and leaves anything unusual to the careful step.
//!
//! Each word is decoded once, into a [`Slot`] that holds its operands and a handler. A handler executes two
//! instructions, since choosing what comes next costs more than an instruction does, and ends by calling the next
//! handler. An optimized build makes that call a jump. Nothing relies on it, because a chain of handlers is cut off
//! after [`FUEL`] instructions.

use super::Simulator;
use super::semantics::{Datapath, Flow, execute};
use super::state::{Core, Marks};
use crate::machine::{Action, Codes, MEMORY_WORDS, Machine, Op, Register};

/// The longest chain of handlers. Where calls are not jumps, each takes a frame of the stack.
const FUEL: u32 = if cfg!(debug_assertions) { 1 << 7 } else { 1 << 12 };

/// Runs from `pc` until it must stop or the fuel is spent, and gives the fuel that is left.
type Handler = fn(&mut Core, &Cache, u16, Codes, u32) -> u32;

/// The decoded program, as one mode of the processor may run it.
pub(super) struct Cache {
    machine: &'static Machine,
    slots: Box<[Slot; MEMORY_WORDS]>,
    is_decoded: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Slot {
    handler: Handler,
    op: Op,
}

const EMPTY: Slot = Slot { handler: leave, op: Op::new(Action::Trap) };

impl Simulator<'_> {
    /// Executes at most `budget` instructions, and stops before the first that needs care.
    pub(super) fn sprint(&mut self, mut budget: u64) {
        let is_user = self.core.processor.is_user;
        let mode = usize::from(is_user && self.machine.is_protected);
        self.core.load_guard = if is_user { Marks::DEVICE | Marks::SYSTEM } else { Marks::DEVICE };
        self.core.store_guard = self.core.load_guard | Marks::PRISTINE | Marks::CACHED;
        let mut cache = self.caches[mode].take().unwrap_or_else(|| Cache::new(self.machine));
        loop {
            let pc = self.core.processor.pc;
            if !cache.is_decoded[usize::from(pc)] {
                self.decode_into(&mut cache, pc);
            }
            let (fuel, codes) = (budget.min(FUEL.into()) as u32, self.core.processor.codes);
            let spent = fuel - dispatch(&mut self.core, &cache, pc, codes, fuel);
            self.steps += u64::from(spent);
            budget -= u64::from(spent);
            let is_refuelling = spent > 0 && fuel - spent < 2;
            if !is_refuelling && cache.is_decoded[usize::from(self.core.processor.pc)] {
                break;
            }
        }
        self.caches[mode] = Some(cache);
    }

    fn decode_into(&mut self, cache: &mut Cache, address: u16) {
        cache.is_decoded[usize::from(address)] = true;
        let next = address.wrapping_add(1);
        let Some(first) = self.ordinary_op(address) else { return };
        cache.slots[usize::from(address)].handler = if self.core.marks(address).contains(Marks::REWRITTEN) {
            decode_afresh
        } else {
            let goes_on = !matches!(first.action, Action::Jump | Action::JumpRegister) && !first.action.is_call();
            let second =
                self.ordinary_op(next).filter(|_| goes_on && !self.core.marks(next).contains(Marks::REWRITTEN));
            for (address, op) in [(address, Some(first)), (next, second)] {
                let Some(op) = op else { continue };
                cache.slots[usize::from(address)].op = op;
                self.core.marks[usize::from(address)] |= Marks::CACHED;
            }
            HANDLERS[first.action as usize][second.map_or(ALONE, |op| op.action as usize)]
        };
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
    fn new(machine: &'static Machine) -> Self {
        let Ok(slots) = vec![EMPTY; MEMORY_WORDS].try_into() else { unreachable!("the length is the array's") };
        Self { machine, slots, is_decoded: vec![false; MEMORY_WORDS] }
    }

    /// Drops the two handlers that may execute a word.
    pub(super) fn forget(&mut self, address: u16) {
        for index in [address, address.wrapping_sub(1)].map(usize::from) {
            self.slots[index].handler = leave;
            self.is_decoded[index] = false;
        }
    }
}

/// Lists the actions that the fast loop has, in the order of their declaration, and makes a handler for each pair.
macro_rules! handlers {
    ($($action:ident),*) => {
        const ORDINARY: &[Action] = &[$(Action::$action),*];
        static HANDLERS: [[Handler; ALONE + 1]; ALONE] = handlers!(@rows [$($action)*] [$($action)*]);
        const _: () = { $(assert!(ORDINARY[Action::$action as usize] as usize == Action::$action as usize);)* };
    };
    (@rows [$($first:ident)*] $seconds:tt) => { [$(handlers!(@row $first $seconds)),*] };
    (@row $first:ident [$($second:ident)*]) => {
        [$(pair::<{ Action::$first as usize }, { Action::$second as usize }>,)* pair::<{ Action::$first as usize }, ALONE>]
    };
}

handlers! {
    Add, AddImmediate, And, AndImmediate, Not, Load, LoadIndirect, LoadOffset, LoadAddress, LoadAddressSettingCodes,
    Store, StoreIndirect, StoreOffset, Branch, Jump, JumpRegister, Call, CallRegister
}

/// Stands for the second action of a handler that has only one.
const ALONE: usize = ORDINARY.len();

fn pair<const FIRST: usize, const SECOND: usize>(
    core: &mut Core,
    cache: &Cache,
    pc: u16,
    codes: Codes,
    fuel: u32,
) -> u32 {
    if fuel < 2 {
        return leave(core, cache, pc, codes, fuel);
    }
    let mut path = FastPath { core, codes };
    let next = pc.wrapping_add(1);
    let flow = path.perform(ORDINARY[FIRST], &cache.slots[usize::from(pc)].op, pc);
    if let (Ok(Flow::Next), Some(&action)) = (&flow, ORDINARY.get(SECOND)) {
        let flow = path.perform(action, &cache.slots[usize::from(next)].op, next);
        return path.follow(flow, cache, next, fuel - 1);
    }
    path.follow(flow, cache, pc, fuel)
}

/// The handler of a word that the program keeps rewriting.
fn decode_afresh(core: &mut Core, cache: &Cache, pc: u16, codes: Codes, fuel: u32) -> u32 {
    match cache.machine.decode(core.word(pc).into(), pc) {
        Some(instruction) if fuel >= 2 && instruction.is_well_formed() => {
            let op = instruction.op();
            let mut path = FastPath { core, codes };
            let flow = path.perform(op.action, &op, pc);
            path.follow(flow, cache, pc, fuel)
        }
        _ => leave(core, cache, pc, codes, fuel),
    }
}

#[cold]
fn leave(core: &mut Core, _: &Cache, pc: u16, codes: Codes, fuel: u32) -> u32 {
    core.processor.pc = pc;
    core.processor.codes = codes;
    fuel
}

#[inline(always)]
fn dispatch(core: &mut Core, cache: &Cache, pc: u16, codes: Codes, fuel: u32) -> u32 {
    (cache.slots[usize::from(pc)].handler)(core, cache, pc, codes, fuel)
}

/// The PC and the codes stay in the host's registers while handlers run.
struct FastPath<'a> {
    core: &'a mut Core,
    codes: Codes,
}

struct NeedsCare;

impl FastPath<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn perform(&mut self, action: Action, op: &Op, pc: u16) -> Result<Flow, NeedsCare> {
        let flow = execute(action, op, pc.wrapping_add(1), self)?;
        self.core.processor.previous = pc;
        Ok(flow)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(self, flow: Result<Flow, NeedsCare>, cache: &Cache, pc: u16, fuel: u32) -> u32 {
        match flow {
            Err(NeedsCare) => leave(self.core, cache, pc, self.codes, fuel),
            Ok(Flow::Jump(target)) => dispatch(self.core, cache, target, self.codes, fuel - 1),
            Ok(Flow::Next) => dispatch(self.core, cache, pc.wrapping_add(1), self.codes, fuel - 1),
        }
    }
}

impl Datapath for FastPath<'_> {
    type Interruption = NeedsCare;

    #[inline]
    fn register(&mut self, register: Register) -> u16 {
        self.core.processor.registers[register as usize]
    }

    #[inline]
    fn set_register(&mut self, register: Register, value: u16) {
        self.core.processor.registers[register as usize] = value;
    }

    #[inline]
    fn codes(&mut self) -> Codes {
        self.codes
    }

    #[inline]
    fn set_codes(&mut self, codes: Codes) {
        self.codes = codes;
    }

    #[inline]
    fn load(&mut self, address: u16) -> Result<u16, NeedsCare> {
        if self.core.marks(address).intersects(self.core.load_guard) {
            return Err(NeedsCare);
        }
        Ok(self.core.word(address))
    }

    #[inline]
    fn store(&mut self, address: u16, value: u16) -> Result<(), NeedsCare> {
        if self.core.marks(address).intersects(self.core.store_guard) {
            return Err(NeedsCare);
        }
        self.core.words[usize::from(address)] = value;
        Ok(())
    }

    fn trap(&mut self, _: u16, _: u16) -> Result<Flow, NeedsCare> {
        Err(NeedsCare)
    }

    fn return_from_interrupt(&mut self) -> Result<Flow, NeedsCare> {
        Err(NeedsCare)
    }
}
