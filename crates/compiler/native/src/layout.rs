//! Where each field lies in its objects.
//!
//! Every field takes one word. A raw `I32` or `Bool` lies in the word's upper half, so that the collector takes the
//! word for an integer. Only raw floats need a mask.

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Field, Form, Module, Shape, ShapeData, Type};
use dragoman_runtime::value::{OBJECT_TAG, PAIR_TAG};

pub struct Layouts {
    /// For each field, the shapes that have it, in order, each with the field's offset from a tagged pointer.
    places: SecondaryMap<Field, Vec<(Shape, i32)>>,
}

/// The offset of an array's first element from a tagged pointer.
pub const ELEMENTS: i32 = 8 - OBJECT_TAG as i32;

/// The offset of a raw value within its word.
pub fn offset_in_word(ty: Type) -> i32 {
    if matches!(ty, Type::I32 | Type::Bool) { 4 } else { 0 }
}

/// The size of a new object with this many fields or elements.
pub fn object_bytes(shape: &ShapeData, contents: usize) -> u32 {
    8 * (contents as u32 + u32::from(shape.form != Form::Pair) + u32::from(shape.is_open))
}

impl Layouts {
    pub fn new(module: &Module) -> Self {
        let mut places: SecondaryMap<Field, Vec<_>> = SecondaryMap::new();
        for shape in std::iter::once(Shape::PAIR).chain(module.declared_shapes()) {
            let first =
                if shape == Shape::PAIR { -(PAIR_TAG as i32) } else { ELEMENTS + 8 * i32::from(module[shape].is_open) };
            for (offset, &field) in (first..).step_by(8).zip(&module[shape].fields) {
                places[field].push((shape, offset));
            }
        }
        Self { places }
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
