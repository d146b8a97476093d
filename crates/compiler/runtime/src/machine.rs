//! The state of a running program. Compiled code keeps its address in a register, and finds everything from there:
//!
//! ```text
//! [ globals and constants | Machine | nursery ]
//!                         ^ the register
//! ```
//!
//! So a constant's address needs no relocation, and "is this pointer young?" is one subtraction and one comparison.

use std::any::Any;
use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use memmap2::MmapMut;

use crate::budget::reserve;
use crate::heap::Heap;
use crate::loader::Loaded;
use crate::{Budget, Console, Image, Stop, Symbols, Value, arch};

/// The room below the stack limit for primitives, and for the frame that finds the limit passed.
const STACK_SLACK: usize = 8 << 20;

/// Where compiled code finds the fields of a [`Machine`].
pub mod layout {
    use std::mem::offset_of;

    use super::Machine;

    pub const TOP: i32 = offset_of!(Machine, top) as i32;
    pub const LIMIT: i32 = offset_of!(Machine, limit) as i32;
    pub const STACK_LIMIT: i32 = offset_of!(Machine, stack_limit) as i32;
    pub const ENTRIES: i32 = offset_of!(Machine, entries) as i32;
    pub const REMEMBERED_TOP: i32 = offset_of!(Machine, remembered_top) as i32;
    pub const REMEMBERED_END: i32 = offset_of!(Machine, remembered_end) as i32;
    pub const FRAME: i32 = offset_of!(Machine, frame) as i32;
    pub const SCRATCH: i32 = offset_of!(Machine, scratch) as i32;

    /// A pointer is young if it lies within this many bytes above the machine.
    pub const YOUNG_BYTES: usize = 128 << 20;
}

#[repr(C)]
pub struct Machine {
    /// The newest object in the nursery, which fills downwards.
    pub(crate) top: usize,
    /// Compiled code collects when `top` falls below this.
    pub(crate) limit: usize,
    pub(crate) stack_limit: AtomicUsize,
    /// The table of dynamic calls: a row of [`crate::image::Entries`] for each shape.
    pub(crate) entries: *const usize,
    /// The next free place, and the end, of the list of old slots that may hold young pointers.
    pub(crate) remembered_top: *mut *mut Value,
    pub(crate) remembered_end: *mut *mut Value,
    /// The frame of the stub through which compiled code last entered the runtime.
    pub(crate) frame: *mut usize,
    /// The result of a stub, which preserves every register and so cannot return one.
    scratch: u64,
    pub(crate) host_stack_pointer: usize,
    pub(crate) stack_base: usize,
    /// The newest frame that has not run since a continuation copied it, or nil.
    pub(crate) shared_frame: Value,
    pub(crate) heap: Heap,
    pub(crate) loaded: Loaded,
    pub(crate) stop: Option<Stop>,
    pub symbols: Symbols,
    pub console: Console,
    /// The words that follow the program's name on its command line.
    pub arguments: Vec<String>,
    /// Writes out what a language has buffered for files, at the end of every run.
    pub(crate) flush_files: fn(&mut Machine) -> io::Result<()>,
    states: Vec<Box<dyn Any>>,
}

impl Machine {
    /// The state that one language's primitives keep, made on first use. The collector does not see into it.
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        let index = self.states.iter().position(|state| state.is::<T>()).unwrap_or_else(|| {
            self.states.push(Box::new(T::default()));
            self.states.len() - 1
        });
        self.states[index].downcast_mut().expect("the state was found by its type")
    }

    #[inline]
    pub(crate) fn base(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}

/// Owns a [`Machine`], the memory around it, and the stack that its programs run on.
pub struct Instance {
    machine: NonNull<Machine>,
    stack: MmapMut,
    _memory: MmapMut,
}

impl Instance {
    /// `static_bytes` is the room for the globals and constants of all the images that will be loaded.
    pub fn new(budget: Budget, static_bytes: usize, console: Console) -> io::Result<Self> {
        let static_bytes = static_bytes.next_multiple_of(4096);
        let mut memory = reserve(static_bytes + layout::YOUNG_BYTES)?;
        let stack = reserve(budget.stack + STACK_SLACK)?;
        let machine = NonNull::from(&mut memory[static_bytes..]).cast::<Machine>();
        let mut heap = Heap::new(budget, &memory, static_bytes + size_of::<Machine>())?;
        let remembered = heap.remembered.as_mut_ptr_range();
        let state = Machine {
            top: heap.nursery.end,
            limit: heap.nursery.start,
            stack_limit: AtomicUsize::new(0),
            entries: std::ptr::null(),
            remembered_top: remembered.start,
            remembered_end: remembered.end,
            frame: std::ptr::null_mut(),
            scratch: 0,
            host_stack_pointer: 0,
            stack_base: stack.as_ptr_range().end as usize,
            shared_frame: Value::NIL,
            heap,
            loaded: Loaded::new(static_bytes),
            stop: None,
            symbols: Symbols::default(),
            console,
            arguments: Vec::new(),
            flush_files: |_| Ok(()),
            states: Vec::new(),
        };
        // SAFETY: the place is page-aligned, inside `memory`, and below the nursery.
        unsafe { machine.write(state) };
        Ok(Self { machine, stack, _memory: memory })
    }

    /// Loads an image and runs its entry function. Output is flushed however the run ends.
    pub fn execute(&mut self, image: Image) -> io::Result<Result<Value, Stop>> {
        let entry = self.load(image)?;
        Ok(self.run(entry))
    }

    pub(crate) fn run(&mut self, entry: usize) -> Result<Value, Stop> {
        self.stack_limit.store(self.stack.as_ptr() as usize + STACK_SLACK, Ordering::Relaxed);
        RUNNING.store(self.machine.as_ptr(), Ordering::Release);
        // SAFETY: the code is that of a loaded image, and the machine has its stack.
        let result = unsafe { arch::enter(self.machine.as_ptr(), entry) };
        RUNNING.store(std::ptr::null_mut(), Ordering::Release);
        (self.shared_frame, self.frame) = (Value::NIL, std::ptr::null_mut());
        let flushed = (self.flush_files)(self).and(self.console.flush());
        match self.stop.take() {
            Some(stop @ Stop::Fault(_)) => Err(stop),
            stop => flushed.map_err(Stop::from).and(stop.map_or(Ok(result), Err)),
        }
    }
}

impl Deref for Instance {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        // SAFETY: the machine lives as long as the memory that `self` owns.
        unsafe { self.machine.as_ref() }
    }
}

impl DerefMut for Instance {
    fn deref_mut(&mut self) -> &mut Machine {
        // SAFETY: as above, and `self` is its only owner.
        unsafe { self.machine.as_mut() }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the machine was written in `new`, and its memory is unmapped only after this.
        unsafe { self.machine.drop_in_place() }
    }
}

static RUNNING: AtomicPtr<Machine> = AtomicPtr::new(std::ptr::null_mut());

/// Makes the running program fail its next stack check, and stop with [`Stop::Interrupted`].
/// A signal handler may call this, in a process whose one instance outlives the handler.
pub fn interrupt() {
    let machine = RUNNING.load(Ordering::Acquire);
    if !machine.is_null() {
        // SAFETY: the instance is alive, and the field is atomic.
        unsafe { (*machine).stack_limit.store(usize::MAX, Ordering::Relaxed) }
    }
}
