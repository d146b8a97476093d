//! Re-entrant continuations, which copy each stack frame at most once between two times that it runs.
//!
//! A continuation is a list of copied frames, newest first. Frames that have not run since they were copied are
//! *shared*: the stack and the copies agree about them. So capturing copies only the frames above the shared ones,
//! and resuming restores only those that are not shared, which for an escape is a frame or two.
//!
//! To know when a shared frame runs again, the return address that leads into the newest one is replaced by a
//! *return barrier*. The barrier unshares that frame, moves itself one frame down, and goes on to the real address.
//!
//! Frames go back to the addresses that they came from, so nothing in them is relocated.

use crate::shape::{Element, mask};
use crate::{Machine, Never, Primitive, Shape, Type, Value, arch};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    // Gives a frame at first, and unit each time that `resume` is called with that frame.
    suspending(Primitive::new::<Value>("capture", &[], arch::capture_address), &[Shape::FRAME, Shape::UNIT]),
    suspending(Primitive::new::<Never>("resume", &[Type::Any], arch::resume_address), &[]),
];

const fn suspending(mut row: Primitive, shapes: &[Shape]) -> Primitive {
    (row.suspends, row.allocates, row.traces, row.gives) = (true, true, false, Some(mask(shapes)));
    row.writes()
}

// The words of a copied frame, after its header. The frame's own words follow them, and end with the caller's
// frame pointer and the return address.
pub(crate) const CALLER_WORD: usize = 1;
pub(crate) const RESUME_WORD: usize = 2;
pub(crate) const POINTER_WORD: usize = 3;
pub(crate) const BOTTOM_WORD: usize = 4;
const FIXED_WORDS: usize = 4;

/// The place of the frame pointer within a copied frame, and where that frame resumes.
pub(crate) fn copied_frame(object: *mut u64) -> (*mut usize, usize) {
    // SAFETY: the object is a copied frame, whose header counts the words after it.
    unsafe { (object.add((*object >> 32) as usize - 1).cast(), *object.add(RESUME_WORD) as usize) }
}

fn word(frame: Value, index: usize) -> usize {
    frame.get(index - 1).0 as usize
}

fn caller(frame: Value) -> Value {
    frame.get(CALLER_WORD - 1)
}

/// Copies the frame of the assembly routine `capture`, from `bottom` to `pointer`, and the unshared frames before it.
pub(crate) extern "C" fn copy_stack(machine: &mut Machine, pointer: *mut usize, bottom: *mut usize) -> Value {
    let newest = copy_frame(machine, pointer, bottom, 0);
    let mut oldest = newest;
    for frame in crate::stack::frames(pointer, machine.shared_frame) {
        if frame.is_shared {
            // SAFETY: both words are return addresses that hold the barrier: one on the stack, one in its copy.
            unsafe {
                *frame.callee.add(1) = frame.resume;
                *copied_frame(oldest.address()).0.add(1) = frame.resume;
            }
            machine.set(oldest, CALLER_WORD - 1, machine.shared_frame);
            break;
        }
        let copy = copy_frame(machine, frame.pointer, frame.callee.wrapping_add(2), frame.resume);
        machine.set(oldest, CALLER_WORD - 1, copy);
        oldest = copy;
    }
    share_callers_of(machine, newest);
    newest
}

fn copy_frame(machine: &mut Machine, pointer: *mut usize, bottom: *mut usize, resume: usize) -> Value {
    // SAFETY: the frame lies on the stack, from `bottom` to the return address above `pointer`.
    let words = unsafe { std::slice::from_raw_parts(bottom, pointer.add(2).offset_from_unsigned(bottom)) };
    let frame = machine.raw_array(Shape::FRAME, Element::Value, FIXED_WORDS + words.len());
    let (fixed, copy) = frame.elements::<usize>().split_at_mut(FIXED_WORDS);
    fixed.copy_from_slice(&[Value::NIL.0 as usize, resume, pointer as usize, bottom as usize]);
    copy.copy_from_slice(words);
    frame
}

/// Makes the stack what it was when `newest` was captured. The assembly routine `resume` calls this from below
/// every frame that is written.
pub(crate) extern "C" fn restore_stack(machine: &mut Machine, newest: Value) -> Value {
    let (mut wanted, mut shared) = (newest, machine.shared_frame);
    // The stack grows downwards, so of two different frames the lower cannot be an ancestor of the other.
    while wanted != Value::NIL && wanted != shared {
        if shared != Value::NIL && word(shared, POINTER_WORD) <= word(wanted, POINTER_WORD) {
            shared = caller(shared);
        } else {
            let words = &wanted.elements::<usize>()[FIXED_WORDS..];
            // SAFETY: the words came from there, and no frame that is still needed lies there now.
            unsafe { (word(wanted, BOTTOM_WORD) as *mut usize).copy_from_nonoverlapping(words.as_ptr(), words.len()) };
            wanted = caller(wanted);
        }
    }
    share_callers_of(machine, newest);
    newest
}

fn share_callers_of(machine: &mut Machine, newest: Value) {
    machine.shared_frame = caller(newest);
    // SAFETY: the frame is on the stack, and its return address lies above its frame pointer.
    unsafe { *(word(newest, POINTER_WORD) as *mut usize).add(1) = arch::return_barrier_address() };
}
