//! The few routines that must be written in assembly, because they switch or rewrite stacks.

#[cfg(not(all(target_arch = "x86_64", unix)))]
compile_error!("the runtime's assembly routines exist only for x86-64 with the System V convention");

#[path = "x86_64.rs"]
mod routines;

use std::mem::offset_of;

pub(crate) use routines::{enter, leave, prefetch, synchronize_code};

use crate::value::OBJECT_TAG;
use crate::{Machine, continuation};

const HOST_STACK_POINTER: usize = offset_of!(Machine, host_stack_pointer);
const STACK_BASE: usize = offset_of!(Machine, stack_base);
const SHARED_FRAME: usize = offset_of!(Machine, shared_frame);

/// Where the words of a copied frame lie, from its tagged pointer.
const CALLER: usize = 8 * continuation::CALLER_WORD - OBJECT_TAG as usize;
const RESUME: usize = 8 * continuation::RESUME_WORD - OBJECT_TAG as usize;
const POINTER: usize = 8 * continuation::POINTER_WORD - OBJECT_TAG as usize;
const BOTTOM: usize = 8 * continuation::BOTTOM_WORD - OBJECT_TAG as usize;

pub(crate) fn capture_address() -> usize {
    routines::capture as *const () as usize
}

pub(crate) fn resume_address() -> usize {
    routines::resume as *const () as usize
}

#[inline]
pub(crate) fn return_barrier_address() -> usize {
    routines::return_barrier as *const () as usize
}
