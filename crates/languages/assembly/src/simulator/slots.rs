//! The decoded program, and a cursor that moves through it without bounds checks.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::handlers::{Handler, leave};
use crate::machine::{Action, MEMORY_WORDS, Op};

/// A slot for each word of memory, and one more, so that the last word has a successor too.
pub(super) struct Slots(Vec<Slot>);

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub handler: Handler,
    pub op: Op,
    pub address: u16,
}

/// The start of the slots, from which a jump finds its target.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Base<'a>(Cursor<'a>);

/// The PC, as a pointer to its slot. Unlike a reference to one slot, it may reach all of them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Cursor<'a>(NonNull<Slot>, PhantomData<&'a Slots>);

impl Slots {
    pub fn new() -> Self {
        let empty = |address: usize| Slot { handler: leave, op: Op::new(Action::Trap), address: address as u16 };
        Self((0..=MEMORY_WORDS).map(empty).collect())
    }

    /// The extra slot is out of reach here, so its handler is always [`leave`].
    pub fn get_mut(&mut self, address: u16) -> &mut Slot {
        &mut self.0[usize::from(address)]
    }

    pub fn base(&self) -> Base<'_> {
        Base(Cursor(NonNull::from(self.0.as_slice()).cast(), PhantomData))
    }
}

impl<'a> Base<'a> {
    #[inline]
    pub fn at(self, address: u16) -> Cursor<'a> {
        // SAFETY: a base points at the first slot, and there is a slot for every `u16`.
        Cursor(unsafe { self.0.0.add(address.into()) }, PhantomData)
    }
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn slot(self) -> &'a Slot {
        // SAFETY: a cursor always points at one of the slots, which are borrowed for `'a`.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// The cursor must not be at the extra slot.
    #[inline]
    pub unsafe fn next(self) -> Self {
        // SAFETY: every other slot has a successor.
        Self(unsafe { self.0.add(1) }, PhantomData)
    }
}
