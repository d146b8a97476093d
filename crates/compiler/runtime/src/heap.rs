//! Making and changing objects from Rust.
//!
//! A primitive that finds the nursery full allocates in the old space instead, and asks for a collection, which
//! compiled code makes when the primitive has returned.

use std::io;
use std::ops::Range;

use memmap2::MmapMut;

use crate::budget::{prefer_large_pages, reserve};
use crate::machine::layout::YOUNG_BYTES;
use crate::shape::Element;
use crate::value::{HEAP_FLOAT_TAG, MAX_LENGTH, OBJECT_TAG, PAIR_TAG, header};
use crate::{Budget, Machine, Shape, Value};

/// Larger objects start out old, which saves copying them once.
const LARGE_OBJECT_BYTES: usize = 256 << 10;
const FIRST_NURSERY_BYTES: usize = 4 << 20;
const LARGE_PAGE_BYTES: usize = 2 << 20;

pub(crate) struct Heap {
    /// The part of the young area that is in use until the next collection.
    pub nursery: Range<usize>,
    /// The size that the nursery has grown to, apart from what a deep stack adds.
    pub nursery_bytes: usize,
    pub most_nursery_bytes: usize,
    pub old: Space,
    /// The most that may be live.
    pub capacity: usize,
    /// The size of the old space at which it is collected too.
    pub threshold: usize,
    pub remembered: Vec<*mut Value>,
    pub stress: bool,
}

/// Objects side by side, in the order in which they arrived.
pub(crate) struct Space {
    memory: MmapMut,
    pub top: usize,
    /// The objects from here on were made by primitives since the last collection, and may point to young ones.
    pub scanned: usize,
}

impl Heap {
    /// The young area is all of `memory` from `young_offset` on.
    pub fn new(budget: Budget, memory: &MmapMut, young_offset: usize) -> io::Result<Self> {
        let end = memory.as_ptr_range().end as usize & !(LARGE_PAGE_BYTES - 1);
        let most_nursery_bytes = (YOUNG_BYTES - 2 * LARGE_PAGE_BYTES).min(budget.heap / 16) & !0xfff;
        let nursery_bytes = if budget.stress { 0 } else { FIRST_NURSERY_BYTES.min(most_nursery_bytes) };
        prefer_large_pages(memory, young_offset + LARGE_PAGE_BYTES..memory.len());
        // At worst there are two full spaces, each with a nursery's survivors on top, and the nursery itself.
        let capacity = (budget.heap - 3 * most_nursery_bytes) / 2;
        Ok(Self {
            nursery: end - nursery_bytes..end,
            nursery_bytes,
            most_nursery_bytes,
            old: Space::new(capacity + most_nursery_bytes, budget.stress)?,
            capacity,
            threshold: 0,
            remembered: vec![std::ptr::null_mut(); 1024],
            stress: budget.stress,
        })
    }
}

impl Space {
    pub fn new(bytes: usize, is_short_lived: bool) -> io::Result<Self> {
        let memory = reserve(bytes)?;
        if !is_short_lived {
            prefer_large_pages(&memory, 0..bytes);
        }
        let start = memory.as_ptr() as usize;
        Ok(Self { memory, top: start, scanned: start })
    }

    pub fn objects(&self) -> Range<usize> {
        self.memory.as_ptr() as usize..self.top
    }

    pub fn room(&self) -> usize {
        self.memory.len() - self.objects().len()
    }
}

impl Machine {
    #[inline]
    pub fn float(&mut self, number: f64) -> Value {
        Value::rotated_float(number)
            .unwrap_or_else(|| self.object(HEAP_FLOAT_TAG, [header(Shape::FLOAT, 0), number.to_bits()]))
    }

    #[inline]
    pub fn pair(&mut self, car: Value, cdr: Value) -> Value {
        self.object(PAIR_TAG, [car.0, cdr.0])
    }

    /// An array of values, or a record whose fields are all dynamic.
    #[inline]
    pub fn array_of(&mut self, shape: Shape, values: &[Value]) -> Value {
        let array = self.raw_array(shape, Element::Value, values.len());
        array.elements().copy_from_slice(values);
        array
    }

    pub fn filled_array(&mut self, shape: Shape, length: usize, fill: Value) -> Value {
        let array = self.raw_array(shape, Element::Value, length);
        array.elements().fill(fill);
        array
    }

    /// An array whose elements the caller must write before it returns to compiled code.
    #[inline]
    pub fn raw_array(&mut self, shape: Shape, element: Element, length: usize) -> Value {
        if length > MAX_LENGTH {
            self.run_out_of_memory();
        }
        let address = self.allocate(8 + (length << element.size_shift()).next_multiple_of(8));
        // SAFETY: the new object has room for its header.
        unsafe { address.write(header(shape, length)) };
        Value(address as u64 | OBJECT_TAG)
    }

    /// Stores into a record's field or an array's element.
    #[inline]
    pub fn set(&mut self, object: Value, index: usize, value: Value) {
        self.store(object, 1 + index, value);
    }

    pub fn set_car(&mut self, pair: Value, value: Value) {
        self.store(pair, 0, value);
    }

    pub fn set_cdr(&mut self, pair: Value, value: Value) {
        self.store(pair, 1, value);
    }

    #[inline]
    pub(crate) fn is_young(&self, value: Value) -> bool {
        value.is_pointer() && (value.0 as usize).wrapping_sub(self.base()) < YOUNG_BYTES
    }

    #[inline]
    fn store(&mut self, object: Value, word: usize, value: Value) {
        let slot = object.address().wrapping_add(word).cast::<Value>();
        // SAFETY: the caller knows that the object has this word, and the remembered list always has a free place.
        unsafe {
            slot.write(value);
            if self.is_young(value) && !self.is_young(object) {
                self.remembered_top.write(slot);
                self.remembered_top = self.remembered_top.add(1);
            }
        }
        if self.remembered_top == self.remembered_end {
            crate::collector::compact_remembered(self);
        }
    }

    #[inline]
    fn object(&mut self, tag: u64, words: [u64; 2]) -> Value {
        let address = self.allocate(size_of_val(&words));
        // SAFETY: the new object has room for both words.
        unsafe { address.cast::<[u64; 2]>().write(words) };
        Value(address as u64 | tag)
    }

    #[inline]
    fn allocate(&mut self, bytes: usize) -> *mut u64 {
        if bytes <= LARGE_OBJECT_BYTES && self.top - bytes >= self.heap.nursery.start {
            self.top -= bytes;
            return self.top as *mut u64;
        }
        self.allocate_old(bytes)
    }

    #[cold]
    fn allocate_old(&mut self, bytes: usize) -> *mut u64 {
        if bytes > self.heap.old.room() {
            self.run_out_of_memory();
        }
        let address = self.heap.old.top;
        self.heap.old.top += bytes;
        self.limit = usize::MAX;
        address as *mut u64
    }
}
