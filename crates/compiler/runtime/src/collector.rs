//! A precise, generational, copying collector.
//!
//! A minor collection copies what is alive in the nursery to the end of the old space. Its roots are the stack, the
//! globals, and the old slots that the write barrier remembered. A major collection copies both generations to a
//! new space. Both use Cheney's scan: the copies themselves are the queue, so nothing recurses.

use std::ops::Range;

use crate::heap::Space;
use crate::loader::{Layout, Loaded};
use crate::primitive::primitive;
use crate::value::{HEADER_TAG, PAIR_TAG, POINTER_BIT, TAG_BITS, TAG_MASK};
use crate::{Machine, Primitive, Value, arch, continuation};

pub(crate) static PRIMITIVES: &[Primitive] =
    &[primitive!(collect(bytes: i64)).traces(), primitive!(compact_remembered())];

/// The old space is never collected below this size.
const LEAST_THRESHOLD: usize = 16 << 20;
/// How far the nursery grows while much of it survives. Past this, cache misses cost more than copying saves.
const MOST_GROWN_NURSERY: usize = 16 << 20;

const PREFETCHED_WORDS: usize = 48;

/// Collects, and leaves room for an object of `bytes`.
fn collect(machine: &mut Machine, bytes: i64) {
    let young = machine.top..machine.heap.nursery.end;
    let old_before = machine.heap.old.objects().len();
    if machine.heap.threshold == 0 {
        machine.heap.threshold = next_threshold(machine, 0);
    }
    if old_before > machine.heap.threshold || machine.heap.old.room() < young.len() {
        collect_all(machine, young.clone());
    } else {
        collect_young(machine, young.clone());
        let survivors = machine.heap.old.objects().len() - old_before;
        if survivors > young.len() / 16 && machine.heap.nursery_bytes < MOST_GROWN_NURSERY {
            machine.heap.nursery_bytes *= 2;
        }
    }
    if machine.heap.stress {
        // SAFETY: nothing alive is left in the nursery.
        unsafe { std::ptr::write_bytes(young.start as *mut u8, 0xd9, young.len()) };
        machine.heap.threshold = machine.heap.threshold.saturating_sub(young.len() + 1).max(1);
    }
    empty_nursery(machine, bytes as usize);
    if machine.heap.threshold > machine.heap.capacity {
        machine.heap.threshold = 1;
        machine.run_out_of_memory();
    }
}

fn collect_young(machine: &mut Machine, young: Range<usize>) {
    let mut copier = Copier { young, old: 0..0, top: machine.heap.old.top, loaded: &machine.loaded };
    let remembered = machine.heap.remembered.iter().take(remembered_count(machine));
    remembered.for_each(|&slot| copier.update(slot));
    copier.update_roots(&raw mut machine.shared_frame, machine.frame);
    copier.scan_from(machine.heap.old.scanned);
    (machine.heap.old.top, machine.heap.old.scanned) = (copier.top, copier.top);
}

fn collect_all(machine: &mut Machine, young: Range<usize>) {
    let old = machine.heap.old.objects();
    let bytes = (machine.heap.capacity + machine.heap.most_nursery_bytes).max(old.len() + young.len());
    let Ok(mut space) = Space::new(bytes, machine.heap.stress) else { machine.run_out_of_memory() };
    let mut copier = Copier { young, old, top: space.top, loaded: &machine.loaded };
    for &object in &machine.loaded.static_objects {
        copier.scan(object);
    }
    copier.update_roots(&raw mut machine.shared_frame, machine.frame);
    copier.scan_from(space.top);
    (space.top, space.scanned) = (copier.top, copier.top);
    machine.heap.threshold = next_threshold(machine, space.objects().len());
    machine.heap.old = space;
}

/// A result above the capacity means that memory has run out: with less than an eighth to spare, a program would
/// do little but collect.
fn next_threshold(machine: &Machine, live: usize) -> usize {
    let least = if machine.heap.stress { 4096 } else { LEAST_THRESHOLD };
    (live * 2).max(least).min(machine.heap.capacity).max(live + live / 8)
}

fn empty_nursery(machine: &mut Machine, needed: usize) {
    // Every collection scans the whole stack. A nursery at least as large keeps deep recursion linear.
    let stack_bytes = machine.stack_base - machine.frame as usize;
    let heap = &mut machine.heap;
    let bytes = heap.nursery_bytes.max(stack_bytes).min(heap.most_nursery_bytes).max(needed);
    heap.nursery.start = heap.nursery.end - bytes;
    (machine.top, machine.limit) = (heap.nursery.end, heap.nursery.start);
    machine.remembered_top = heap.remembered.as_mut_ptr();
}

fn remembered_count(machine: &Machine) -> usize {
    (machine.remembered_top as usize - machine.heap.remembered.as_ptr() as usize) / size_of::<usize>()
}

/// Makes room in the full list of remembered slots. A program that stores without allocating would grow it for
/// ever, so repeats are dropped once it has more entries than a nursery has words.
pub(crate) fn compact_remembered(machine: &mut Machine) {
    let slots = &mut machine.heap.remembered;
    let length = slots.len();
    if length > machine.heap.nursery_bytes / 32 {
        slots.sort_unstable();
        slots.dedup();
        machine.limit = usize::MAX;
    }
    let count = slots.len();
    slots.resize(length.max(2 * count), std::ptr::null_mut());
    let free = slots[count..].as_mut_ptr_range();
    (machine.remembered_top, machine.remembered_end) = (free.start, free.end);
}

/// Copies the objects in `young` and `old` to `top`.
struct Copier<'a> {
    young: Range<usize>,
    old: Range<usize>,
    top: usize,
    loaded: &'a Loaded,
}

impl Copier<'_> {
    fn update_roots(&mut self, shared_frame: *mut Value, newest_frame: *mut usize) {
        let loaded = self.loaded;
        self.update(shared_frame);
        loaded.roots.iter().for_each(|&slot| self.update(slot));
        // SAFETY: the slot is a field of the machine.
        for frame in crate::stack::frames(newest_frame, unsafe { *shared_frame }) {
            self.update_frame(frame.pointer, frame.resume);
        }
    }

    fn update_frame(&mut self, pointer: *mut usize, resume: usize) {
        for &distance in self.loaded.roots_at(resume) {
            self.update(pointer.wrapping_sub(distance as usize).cast());
        }
    }

    fn scan_from(&mut self, start: usize) {
        let (mut object, mut prefetched) = (start as *mut u64, start as *mut u64);
        while (object as usize) < self.top {
            // Reading an object that is to be copied usually misses the cache, so those next in the queue are asked for early.
            let horizon = object.wrapping_add(PREFETCHED_WORDS).min(self.top as *mut u64);
            while prefetched < horizon {
                // SAFETY: the word lies among the copies.
                let word = unsafe { *prefetched };
                arch::prefetch(if word & POINTER_BIT == 0 || word & TAG_MASK == HEADER_TAG {
                    object as usize
                } else {
                    word as usize
                });
                prefetched = prefetched.wrapping_add(1);
            }
            object = object.wrapping_add(self.scan(object));
            prefetched = prefetched.max(object);
        }
    }

    /// Updates the pointers in an object, and gives its size in words.
    #[inline(always)]
    fn scan(&mut self, object: *mut u64) -> usize {
        let slot = |word: usize| object.wrapping_add(word).cast::<Value>();
        // SAFETY: an object starts here.
        let first = unsafe { *object };
        // No value looks like a header, so a pair needs none.
        if first & TAG_MASK != HEADER_TAG {
            self.update(slot(0));
            self.update(slot(1));
            return 2;
        }
        let layout = self.layout(first);
        let words = layout.words(first);
        match layout {
            Layout::Record { raw_words: 0, .. } | Layout::Values => (1..words).for_each(|word| self.update(slot(word))),
            Layout::Record { raw_words, .. } => {
                (1..words).filter(|word| raw_words >> (word - 1) & 1 == 0).for_each(|word| self.update(slot(word)));
            }
            Layout::Raw { .. } => {}
            Layout::Frame => {
                let (pointer, resume) = continuation::copied_frame(object);
                self.update(slot(continuation::CALLER_WORD));
                self.update_frame(pointer, resume);
            }
        }
        words
    }

    #[inline(always)]
    fn layout(&self, header: u64) -> Layout {
        self.loaded.layouts[(header as u32 >> TAG_BITS) as usize]
    }

    #[inline(always)]
    fn update(&mut self, slot: *mut Value) {
        if let Some(copy) = self.move_object(slot).filter(|copy| copy.0 & TAG_MASK == PAIR_TAG) {
            self.copy_list(copy);
        }
    }

    /// Copies a list's pairs and elements side by side, in the order in which the program will read them. The scan
    /// alone goes breadth first, and would interleave it with every other list.
    #[inline(never)]
    fn copy_list(&mut self, first: Value) {
        let mut next = Some(first);
        while let Some(pair) = next.filter(|pair| pair.0 & TAG_MASK == PAIR_TAG) {
            let car = pair.address().cast::<Value>();
            self.move_object(car);
            next = self.move_object(car.wrapping_add(1));
        }
    }

    /// Makes a slot point to its object's new place. Gives that if the object has only now been copied.
    #[inline(always)]
    fn move_object(&mut self, slot: *mut Value) -> Option<Value> {
        // SAFETY: every slot that is passed here holds a value.
        let (value, top) = (unsafe { *slot }, self.top);
        let address = value.0 as usize;
        if !value.is_pointer() || !(self.young.contains(&address) || self.old.contains(&address)) {
            return None;
        }
        // SAFETY: as above, and the value points into a space that is being emptied.
        let moved = unsafe { self.evacuate(value) };
        // SAFETY: as above.
        unsafe { *slot = moved };
        (self.top != top).then_some(moved)
    }

    /// Gives an object's new place, copying it if it has none yet. The first word of a copied object is its new
    /// address, with a tag that the word could not have had before: a header's in a pair, a pointer's elsewhere.
    #[inline(always)]
    unsafe fn evacuate(&mut self, value: Value) -> Value {
        let (tag, from, to) = (value.0 & TAG_MASK, value.address(), self.top as *mut u64);
        // SAFETY: `from` is an object or its forwarding word, and the space at `top` has room for all survivors.
        unsafe {
            let first = *from;
            if (first & TAG_MASK == HEADER_TAG) == (tag == PAIR_TAG) {
                return Value(first & !TAG_MASK | tag);
            }
            let words = if tag == PAIR_TAG { 2 } else { self.layout(first).words(first) };
            match words {
                2 => to.cast::<[u64; 2]>().write(from.cast::<[u64; 2]>().read()),
                3..=8 => {
                    // Two copies that may overlap are cheaper than a loop or a call.
                    let copy = |at: usize| to.add(at).cast::<[u64; 2]>().write(from.add(at).cast::<[u64; 2]>().read());
                    copy(0);
                    copy(words - 2);
                    if words > 4 {
                        copy(2);
                        copy(words - 4);
                    }
                }
                _ => to.copy_from_nonoverlapping(from, words),
            }
            self.top += 8 * words;
            *from = to as u64 | if tag == PAIR_TAG { HEADER_TAG } else { tag };
        }
        Value(to as u64 | tag)
    }
}
