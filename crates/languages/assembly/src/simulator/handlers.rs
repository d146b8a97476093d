//! The inside of the fast loop.
//!
//! A handler executes two instructions, since choosing what comes next costs more than an instruction does, and ends
//! by calling the next handler. An optimized build makes that call a jump. Nothing relies on it, because a chain of
//! handlers is cut off when its fuel is spent.

use std::hint::cold_path;

use super::semantics::{Datapath, Flow, execute};
use super::slots::{Base, Cursor};
use super::state::Core;
use crate::machine::{Action, Codes, Op, Register};

/// The fuel that a handler needs.
pub(super) const LONGEST: u32 = 2;

/// Runs from a cursor, with the cursor of the instruction before it, the codes and the fuel. Gives the fuel that is
/// left. These are separate arguments so that they stay in the host's registers.
pub(super) type Handler = for<'a> fn(&mut Core, Base<'a>, Cursor<'a>, Cursor<'a>, Codes, u32) -> u32;

/// The handler for an ordinary action, and for the one after it, which must not be past the end of memory.
pub(super) fn handler_for(first: Action, second: Option<Action>) -> Handler {
    HANDLERS[first as usize][second.map_or(ALONE, |action| action as usize)]
}

/// Lists the actions that the fast loop has, in the order of their declaration, and makes a handler for each pair.
macro_rules! handlers {
    ($($action:ident),*) => {
        pub(super) const ORDINARY: &[Action] = &[$(Action::$action),*];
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

fn pair<'a, const FIRST: usize, const SECOND: usize>(
    core: &mut Core,
    base: Base<'a>,
    at: Cursor<'a>,
    previous: Cursor<'a>,
    codes: Codes,
    fuel: u32,
) -> u32 {
    let mut path = FastPath { core, base, at, previous, codes, fuel };
    if fuel < LONGEST {
        return path.leave();
    }
    let mut flow = path.perform(ORDINARY[FIRST], &at.slot().op);
    if let (Ok(Flow::Next), Some(&action)) = (&flow, ORDINARY.get(SECOND)) {
        path.advance(Flow::Next);
        flow = path.perform(action, &path.at.slot().op);
        return path.follow(flow);
    }
    path.follow(flow)
}

/// The handler of a word that the program keeps rewriting.
pub(super) fn decode_afresh<'a>(
    core: &mut Core,
    base: Base<'a>,
    at: Cursor<'a>,
    previous: Cursor<'a>,
    codes: Codes,
    fuel: u32,
) -> u32 {
    let op = core.decode_rewritten(at.slot().address);
    let mut path = FastPath { core, base, at, previous, codes, fuel };
    match op.filter(|_| fuel >= LONGEST) {
        Some(op) => {
            let flow = path.perform(op.action, &op);
            path.follow(flow)
        }
        None => path.leave(),
    }
}

/// The handler of a word that is not decoded, or needs care.
#[cold]
#[inline(never)]
pub(super) fn leave(core: &mut Core, _: Base, at: Cursor, previous: Cursor, codes: Codes, fuel: u32) -> u32 {
    core.processor.pc = at.slot().address;
    core.processor.previous = previous.slot().address;
    core.processor.codes = codes;
    fuel
}

struct FastPath<'c, 'a> {
    core: &'c mut Core,
    base: Base<'a>,
    at: Cursor<'a>,
    previous: Cursor<'a>,
    codes: Codes,
    fuel: u32,
}

struct NeedsCare;

impl FastPath<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn perform(&mut self, action: Action, op: &Op) -> Result<Flow, NeedsCare> {
        execute(action, op, self.at.slot().address.wrapping_add(1), self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance(&mut self, flow: Flow) {
        self.previous = self.at;
        self.fuel -= 1;
        self.at = match flow {
            Flow::Jump(target) => self.base.at(target),
            // SAFETY: an instruction has just run here. None does at the extra slot: its own handler only leaves, and
            // the last word's handler has no second action.
            Flow::Next => unsafe { self.at.next() },
        };
    }

    /// Each arm has a call of its own, so that the host predicts a branch and does not wait for its condition.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(self, flow: Result<Flow, NeedsCare>) -> u32 {
        match flow {
            Ok(Flow::Next) => self.dispatch(Flow::Next),
            Ok(jump) => self.dispatch(jump),
            Err(NeedsCare) => self.leave(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dispatch(mut self, flow: Flow) -> u32 {
        self.advance(flow);
        (self.at.slot().handler)(self.core, self.base, self.at, self.previous, self.codes, self.fuel)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leave(self) -> u32 {
        leave(self.core, self.base, self.at, self.previous, self.codes, self.fuel)
    }
}

impl Datapath for FastPath<'_, '_> {
    type Interruption = NeedsCare;

    #[inline]
    fn register(&mut self, register: Register) -> u16 {
        // SAFETY: the pointer comes from a reference. The read is volatile only so that it is not narrowed to 16 bits.
        unsafe { std::ptr::read_volatile(&self.core.wide_registers[register as usize]) as u16 }
    }

    #[inline]
    fn set_register(&mut self, register: Register, value: u16) {
        self.core.wide_registers[register as usize] = value.into();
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
            cold_path();
            return Err(NeedsCare);
        }
        Ok(self.core.word(address))
    }

    #[inline]
    fn store(&mut self, address: u16, value: u16) -> Result<(), NeedsCare> {
        if self.core.marks(address).intersects(self.core.store_guard) {
            cold_path();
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
