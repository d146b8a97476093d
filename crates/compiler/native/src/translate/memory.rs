//! Allocation, loads, and stores with their write barrier.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use dragoman_ir::{Element, Field, Form, Inst, LIST_ENTRY, Op, Shape, Type, Value};
use dragoman_runtime::value::{HEADER_TAG, OBJECT_TAG, PAIR_TAG, POINTER_BIT, TAG_BITS, header};
use dragoman_runtime::{Value as Word, layout};

use super::{Translator, clif_type};
use crate::layout::{ELEMENTS, offset_in_word};
use crate::roots;
use crate::stubs::Stub;
use crate::unit::Callee;

const HEADER: i32 = -(OBJECT_TAG as i32);

impl Translator<'_> {
    pub(super) fn new_object(&mut self, value: Value, shape: Shape) -> ir::Value {
        let shared = self.out.shared;
        let (data, contents) = (&shared.module[shape], &self.function[value].args);
        let length = if matches!(data.form, Form::Array(_)) { contents.len() } else { 0 };
        let fixed = [(data.form != Form::Pair).then_some(header(shape, length)), data.is_open.then_some(Word::NIL.0)];
        let fixed: Vec<u64> = fixed.into_iter().flatten().collect();
        let address = self.place_object(value, shared.layouts.object_bytes(shared.module, shape, contents.len()));
        for (offset, &bits) in (0..).step_by(8).zip(&fixed) {
            let word = self.out.ins().iconst(I64, bits as i64);
            self.out.store_heap(address, offset, word);
        }
        let tag = if shape == Shape::PAIR { PAIR_TAG } else { OBJECT_TAG } as i32;
        let mut filled = 8 * fixed.len() as i32;
        for (index, &content) in contents.iter().enumerate() {
            let place = data.fields.get(index).and_then(|&field| shared.layouts.offset_in(field, shape));
            let (offset, mut word) = (place.map_or(filled, |place| place + tag), self.get(content));
            if offset < filled {
                self.out.store_heap(address, offset, word);
                continue;
            }
            if offset > filled {
                word = self.scaled(word, 8 * (offset - filled) as u32);
            }
            self.out.store_heap(address, filled, word);
            filled += 8;
        }
        self.out.ins().iadd_imm_s(address, i64::from(tag))
    }

    fn place_object(&mut self, value: Value, bytes: u32) -> ir::Value {
        let reserved = self.frame.roots.reserved[value];
        if reserved > 0 {
            self.frame.reservation = Some((self.allocate(value, reserved.into()), reserved));
            self.frame.epoch = roots::epoch_after(value);
        }
        let (start, left) = self.frame.reservation.as_mut().expect("the first allocation of a run reserves");
        *left -= bytes;
        self.out.ins().iadd_imm_u(*start, i64::from(*left))
    }

    fn allocate(&mut self, at: Value, bytes: i64) -> ir::Value {
        let lowered_top = |this: &mut Self| {
            let top = this.out.load_machine(I64, layout::TOP);
            this.out.ins().iadd_imm_s(top, -bytes)
        };
        let address = lowered_top(self);
        let is_full = self.is_below_limit(address);
        let join = self.out.leave_with(is_full, address);
        self.collect(at, bytes, None);
        let retried = lowered_top(self);
        let address = self.out.rejoin_with(join, retried);
        self.out.store_machine(layout::TOP, address);
        address
    }

    /// A load gives its value.
    pub(super) fn access(&mut self, inst: &Inst) -> Option<ir::Value> {
        let statics = self.out.shared.statics;
        match inst.op {
            Op::LoadGlobal(global) => {
                return Some(
                    self.out.load_machine(clif_type(inst.ty), statics.global(global) + offset_in_word(inst.ty)),
                );
            }
            // Every collection scans the globals, so they need no barrier.
            Op::StoreGlobal(global) => {
                let (value, ty) = (self.get(inst.args[0]), self.function[inst.args[0]].ty);
                self.out.store_machine(statics.global(global) + offset_in_word(ty), value);
            }
            Op::Load(field) => {
                let (address, offset) = self.field_place(inst.args[0], field);
                return Some(self.out.load_heap(clif_type(inst.ty), address, offset));
            }
            Op::Store(field) => {
                let (address, offset) = self.field_place(inst.args[0], field);
                self.store(address, offset, inst.args[1]);
            }
            Op::Length => {
                let array = self.get(inst.args[0]);
                let length = self.out.load_heap(I32, array, HEADER + 4);
                return Some(if inst.ty == Type::I32 { length } else { self.scaled(length, TAG_BITS) });
            }
            Op::LoadElement(element) => return Some(self.load_element(inst, element)),
            Op::StoreElement(element) => self.store_element(inst, element),
            Op::Entry(column) => return Some(self.entry(inst.args[0], column)),
            op => unreachable!("lowering leaves no {op:?}"),
        }
        None
    }

    /// The low half of an object's header: its shape, shifted, over the header's tag.
    pub(super) fn shape_bits(&mut self, object: ir::Value) -> ir::Value {
        self.out.load_heap(I32, object, HEADER)
    }

    fn entry(&mut self, callee: Value, column: u8) -> ir::Value {
        const ROW_WORDS: usize = LIST_ENTRY + 1;
        let callee = self.get(callee);
        let bits = self.shape_bits(callee);
        let (row, table) = (self.scaled(bits, ROW_WORDS.ilog2()), self.out.load_machine(I64, layout::ENTRIES));
        let address = self.out.ins().iadd(table, row);
        self.out.load_heap(I64, address, 8 * i32::from(column) - HEADER_TAG as i32 * ROW_WORDS as i32)
    }

    fn scaled(&mut self, unsigned: ir::Value, shift: u32) -> ir::Value {
        let wide = self.out.ins().uextend(I64, unsigned);
        self.out.ins().ishl_imm_u(wide, i64::from(shift))
    }

    fn field_place(&mut self, object: Value, field: Field) -> (ir::Value, i32) {
        let (shared, shapes) = (self.out.shared, self.function[object].shapes);
        let pointer = self.get(object);
        let Some(table) = shared.statics.field_table(field) else {
            return (pointer, shared.layouts.places(field).first().map_or(0, |&(_, offset)| offset));
        };
        let mut offsets = shared.module.sets.iter(shapes).filter_map(|shape| shared.layouts.offset_in(field, shape));
        if let Some(first) =
            offsets.next().filter(|&first| !shapes.is_unbounded() && offsets.all(|other| other == first))
        {
            return (pointer, first);
        }
        let bits = self.shape_bits(pointer);
        let shape = self.out.ins().ushr_imm_u(bits, i64::from(TAG_BITS));
        let (index, machine) = (self.scaled(shape, 2), self.out.machine());
        let address = self.out.ins().iadd(machine, index);
        let offset = self.out.load_heap(I32, address, table - 4 * shared.layouts.places(field)[0].0.0 as i32);
        let offset = self.out.ins().uextend(I64, offset);
        (self.out.ins().iadd(pointer, offset), 0)
    }

    fn element_address(&mut self, inst: &Inst, element: Element) -> ir::Value {
        let (array, index) = (self.get(inst.args[0]), self.get(inst.args[1]));
        let offset = match self.function[inst.args[1]].ty {
            Type::I32 => self.scaled(index, element.size_shift()),
            _ => self.out.ins().ushr_imm_u(index, i64::from(TAG_BITS - element.size_shift())),
        };
        self.out.ins().iadd(array, offset)
    }

    fn load_element(&mut self, inst: &Inst, element: Element) -> ir::Value {
        let address = self.element_address(inst, element);
        let loaded = self.out.load_heap(element_type(element), address, ELEMENTS);
        if element == Element::Value { loaded } else { self.scaled(loaded, TAG_BITS) }
    }

    fn store_element(&mut self, inst: &Inst, element: Element) {
        let address = self.element_address(inst, element);
        if element == Element::Value {
            return self.store(address, ELEMENTS, inst.args[2]);
        }
        let shifted = self.get(inst.args[2]);
        let whole = self.out.ins().ushr_imm_u(shifted, i64::from(TAG_BITS));
        let narrow = self.out.ins().ireduce(element_type(element), whole);
        self.out.store_heap(address, ELEMENTS, narrow);
    }

    /// Stores, and remembers the slot if that makes an old object point to a young one.
    fn store(&mut self, address: ir::Value, offset: i32, value: Value) {
        let word = self.get(value);
        if roots::is_pointer(self.function, value) {
            self.barrier(address, offset, word);
        }
        self.out.store_heap(address, offset, word);
    }

    fn barrier(&mut self, address: ir::Value, offset: i32, word: ir::Value) {
        let value_is_young = self.is_young(word);
        let join = self.out.leave_if(value_is_young);
        let (slot_is_young, old, remember) = (self.is_young(address), self.out.cold_block(), self.out.cold_block());
        self.out.ins().brif(slot_is_young, join, &[], old, &[]);
        self.out.enter(old);
        // A slot that holds a young pointer already is in the list already.
        let previous = self.out.load_heap(I64, address, offset);
        let (is_in_nursery, tag) = (self.is_young(previous), self.out.ins().ireduce(I8, previous));
        const _: () = assert!(POINTER_BIT == 1);
        let is_listed = self.out.ins().band(is_in_nursery, tag);
        self.out.ins().brif(is_listed, join, &[], remember, &[]);
        self.out.enter(remember);
        let slot = self.out.ins().iadd_imm_s(address, i64::from(offset));
        self.out.call(Callee::Stub(Stub::Remember), &[slot]);
        self.out.rejoin(join);
    }

    fn is_young(&mut self, word: ir::Value) -> ir::Value {
        let machine = self.out.machine();
        let distance = self.out.ins().isub(word, machine);
        self.out.ins().icmp_imm_u(IntCC::UnsignedLessThan, distance, layout::YOUNG_BYTES as i64)
    }
}

fn element_type(element: Element) -> ir::Type {
    ir::Type::int_with_byte_size(1 << element.size_shift()).expect("an element is a machine integer")
}
