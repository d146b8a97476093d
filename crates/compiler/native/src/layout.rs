//! Where each field lies in its objects.
//!
//! A field takes one word. A raw `I32` or `Bool` lies in the word's upper half, so that the collector takes the word
//! for an integer. Where only compiled code makes a shape's objects, an `I32` fills a free half instead: first that of
//! the header, which a record needs for no length, and then the one below another `I32`. The collector must skip such
//! a full word, like a raw float.

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Field, Form, Module, Shape, StaticData, Type};
use dragoman_runtime::value::{OBJECT_TAG, PAIR_TAG};
use rustc_hash::FxHashSet;

pub struct Layouts {
    /// For each field, the shapes that have it, in order, each with the field's offset from a tagged pointer.
    places: SecondaryMap<Field, Vec<(Shape, i32)>>,
    records: Vec<Record>,
}

/// The offset of an array's first element from a tagged pointer.
pub const ELEMENTS: i32 = 8 - OBJECT_TAG as i32;

/// The offset of a raw value within its word.
pub fn offset_in_word(ty: Type) -> i32 {
    if matches!(ty, Type::I32 | Type::Bool) { 4 } else { 0 }
}

/// The words after a record's header.
#[derive(Default, Clone, Copy)]
pub struct Record {
    pub words: u32,
    /// Which of the first 64 hold no value.
    pub raw_words: u64,
}

impl Layouts {
    pub fn new(module: &Module) -> Self {
        let mut layouts = Self { places: SecondaryMap::new(), records: vec![Record::default(); module.shape_count()] };
        for (offset, &field) in (-(PAIR_TAG as i32)..).step_by(8).zip(&module[Shape::PAIR].fields) {
            layouts.places[field].push((Shape::PAIR, offset));
        }
        layouts.records[Shape::PAIR.index()].words = 2;
        let static_shapes: FxHashSet<Shape> = module.statics.values().map(StaticData::shape).collect();
        for shape in module.declared_shapes() {
            let is_shared = module.is_open || module[shape].is_read_by_runtime || static_shapes.contains(&shape);
            layouts.add_record(module, shape, !is_shared);
        }
        layouts
    }

    fn add_record(&mut self, module: &Module, shape: Shape, packs: bool) {
        let mut record = Record { words: module[shape].is_open.into(), raw_words: 0 };
        // Its offset, and the bit of its word.
        let mut free_half = packs.then_some((ELEMENTS - 4, 0));
        for &field in &module[shape].fields {
            let ty = module[field].ty;
            let (offset, raw_bit) = free_half.take_if(|_| ty == Type::I32).unwrap_or_else(|| {
                let (start, bit) = (ELEMENTS + 8 * record.words as i32, 1_u64.checked_shl(record.words).unwrap_or(0));
                record.words += 1;
                if packs && ty == Type::I32 && bit != 0 {
                    free_half = Some((start, bit));
                }
                (start + offset_in_word(ty), if ty == Type::Float { bit } else { 0 })
            });
            record.raw_words |= raw_bit;
            self.places[field].push((shape, offset));
        }
        self.records[shape.index()] = record;
    }

    pub fn record(&self, shape: Shape) -> Record {
        self.records[shape.index()]
    }

    /// The size of a new object with this many fields or elements.
    pub fn object_bytes(&self, module: &Module, shape: Shape, contents: usize) -> u32 {
        match module[shape].form {
            Form::Array(_) => 8 + 8 * contents as u32,
            form => 8 * (u32::from(form != Form::Pair) + self.record(shape).words),
        }
    }

    pub fn places(&self, field: Field) -> &[(Shape, i32)] {
        &self.places[field]
    }

    /// The field's offset, if all of its shapes agree about it.
    pub fn fixed_offset(&self, field: Field) -> Option<i32> {
        let first = self.places[field].first().map_or(ELEMENTS, |&(_, offset)| offset);
        self.places[field].iter().all(|&(_, offset)| offset == first).then_some(first)
    }

    pub fn offset_in(&self, field: Field, shape: Shape) -> Option<i32> {
        let places = &self.places[field];
        places.binary_search_by_key(&shape, |&(own, _)| own).ok().map(|index| places[index].1)
    }

    /// Which of a record's words, after its header, holds a field.
    pub fn word_in(&self, field: Field, shape: Shape) -> Option<u32> {
        self.offset_in(field, shape).map(|offset| (offset - ELEMENTS) as u32 / 8)
    }
}
