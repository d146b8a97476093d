//! x86-64 with the System V convention. Compiled code keeps the machine in r15.

use std::arch::naked_asm;

use super::{BOTTOM, CALLER, HOST_STACK_POINTER, POINTER, RESUME, SHARED_FRAME, STACK_BASE};
use crate::continuation::{copy_stack, restore_stack};
use crate::{Machine, Value};

/// Calls `code` on the program's stack. A null frame pointer marks the end of its frames.
#[unsafe(naked)]
pub(crate) unsafe extern "sysv64" fn enter(machine: *mut Machine, code: usize) -> Value {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov r15, rdi",
        "mov [r15 + {host}], rsp",
        "mov rsp, [r15 + {base}]",
        "xor ebp, ebp",
        "call rsi",
        "mov rdi, r15",
        "jmp {leave}",
        host = const HOST_STACK_POINTER,
        base = const STACK_BASE,
        leave = sym leave,
    )
}

/// Returns from [`enter`], abandoning the program's stack.
#[unsafe(naked)]
pub(crate) unsafe extern "sysv64" fn leave(machine: *mut Machine) -> ! {
    naked_asm!(
        "mov rsp, [rdi + {host}]",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        host = const HOST_STACK_POINTER,
    )
}

/// Saves the callee-saved registers in a frame of its own, so that they are copied with the stack.
#[unsafe(naked)]
pub(super) unsafe extern "sysv64" fn capture(machine: *mut Machine) -> Value {
    naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rbx; push r12; push r13; push r14",
        "mov rsi, rbp; mov rdx, rsp",
        "call {copy_stack}",
        "add rsp, 32; pop rbp",
        "ret",
        copy_stack = sym copy_stack,
    )
}

/// Restores the stack of `frame`, and returns unit from the [`capture`] that made it.
#[unsafe(naked)]
pub(super) unsafe extern "sysv64" fn resume(machine: *mut Machine, frame: Value) -> ! {
    naked_asm!(
        "mov rsp, [rsi + {bottom}]",
        "call {restore_stack}",
        "mov rbp, [rax + {pointer}]",
        "mov eax, {unit}",
        "pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        bottom = const BOTTOM,
        pointer = const POINTER,
        unit = const Value::UNIT.0,
        restore_stack = sym restore_stack,
    )
}

/// Is returned to in place of the newest shared frame. It changes no register, since the callee may preserve them all.
#[unsafe(naked)]
pub(super) unsafe extern "sysv64" fn return_barrier() {
    naked_asm!(
        "2:",
        "mov [rsp - 8], rax",
        "mov rax, [r15 + {shared}]",
        "mov rax, [rax + {resume}]",
        "mov [rsp - 16], rax",
        "mov rax, [r15 + {shared}]",
        "mov rax, [rax + {caller}]",
        "mov [r15 + {shared}], rax",
        "cmp rax, {nil}",
        "je 3f",
        "lea rax, [rip + 2b]",
        "mov [rbp + 8], rax",
        "3:",
        "mov rax, [rsp - 8]",
        "jmp [rsp - 16]",
        shared = const SHARED_FRAME,
        resume = const RESUME,
        caller = const CALLER,
        nil = const Value::NIL.0,
    )
}

/// This processor sees new code by itself.
pub(crate) fn synchronize_code(_code: &[u8]) {}

#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}
