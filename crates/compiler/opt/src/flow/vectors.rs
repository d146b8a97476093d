//! Telling vectors apart by where they were made.
//!
//! All vectors have one shape at run time, and one cell for their elements would mix a table of integers with a
//! point of floats. So each place that makes one gets a *phantom* shape, which only the analysis sees. A vector that
//! is made from a list of elements is often a record in all but name, and gets a cell for each index too.

use dragoman_ir::{Const, Element, Form, Set, Shape, ShapeData, Value};
use rustc_hash::FxHashMap;

use super::cells::{Cell, Place};
use super::{Analysis, Instance};

const MOST_PHANTOMS: usize = 60;
const VECTOR: Set = Set::only(Shape::VECTOR);

#[derive(Default)]
pub struct Vectors {
    pub phantoms: Set,
    made: FxHashMap<(Instance, Value), Shape>,
    /// The length of each phantom that is made from a list of elements.
    lengths: FxHashMap<Shape, usize>,
    /// The phantoms that primitives can reach.
    exposed: Set,
}

impl Analysis<'_> {
    /// The shape of the vectors that one instruction of the current instance makes.
    pub(super) fn phantom(&mut self, maker: Value, length: Option<usize>) -> Shape {
        let site = (self.active[self.active.len() - 1], maker);
        if !self.vectors.made.contains_key(&site) && self.vectors.made.len() < MOST_PHANTOMS {
            // With no name, it is not printed.
            let phantom = self.module.add_shape(ShapeData::new("", Form::Array(Element::Value)));
            self.vectors.made.insert(site, phantom);
            self.vectors.lengths.extend(length.map(|length| (phantom, length)));
            self.vectors.phantoms = self.module.sets.union(self.vectors.phantoms, Set::only(phantom));
        }
        self.vectors.made.get(&site).copied().unwrap_or(Shape::VECTOR)
    }

    fn value_arrays(&self, shapes: Set) -> Vec<Shape> {
        self.module.sets.iter(shapes).filter(|&shape| self.module[shape].form == Form::Array(Element::Value)).collect()
    }

    /// The cell that an access at this index uses beside the one for all elements, if the shape has any.
    fn slot(&self, shape: Shape, index: Option<Const>) -> Option<Place> {
        let index = if let Some(Const::Int(index)) = index { Some(index) } else { None };
        self.vectors.lengths.contains_key(&shape).then_some(Place::Slot(shape, index))
    }

    pub(super) fn load_element(&mut self, arrays: Set, index: Option<Const>) -> Set {
        let places = |shape: Shape| match self.slot(shape, index).filter(|_| index.is_some()) {
            Some(slot) => [slot, Place::Slot(shape, None)],
            None => [Place::Elements(shape); 2],
        };
        let places: Vec<Place> = self.value_arrays(arrays).into_iter().flat_map(places).collect();
        self.read_all(places.into_iter())
    }

    pub(super) fn store_element(&mut self, arrays: Set, index: Option<Const>, stored: Set) {
        for shape in self.value_arrays(arrays) {
            self.write(Place::Elements(shape), stored);
            self.slot(shape, index).inspect(|&slot| self.write(slot, stored));
        }
    }

    /// The length that all of these arrays have.
    pub(super) fn common_length(&self, arrays: Set) -> Option<usize> {
        let mut lengths = self.module.sets.iter(arrays).map(|shape| self.vectors.lengths.get(&shape).copied());
        let first = lengths.next()??;
        lengths.all(|length| length == Some(first)).then_some(first)
    }

    /// A primitive can take any element out of a vector that it reaches, and put in anything that it has.
    pub(super) fn expose_vectors(&mut self, runtime: Cell) {
        let reached = self.module.sets.intersection(self.cells.shapes(runtime), self.vectors.phantoms);
        let new = self.module.sets.difference(reached, self.vectors.exposed);
        self.vectors.exposed = reached;
        for shape in self.module.sets.iter(new) {
            let (elements, anywhere) = (self.cell(Place::Elements(shape)), self.cell(Place::Slot(shape, None)));
            self.link(elements, runtime);
            self.link(runtime, elements);
            self.link(runtime, anywhere);
        }
    }

    /// The shapes that a set from the IR allows. It names no variant or phantom, but stands for them too.
    #[inline]
    pub(super) fn within(&mut self, shapes: Set, allowed: Set) -> Set {
        if allowed == Set::ALL || shapes.without(Set::BUILT_IN).is_empty() {
            return self.module.sets.intersection(shapes, allowed);
        }
        let (widened, sets) = (self.widen(allowed), &mut self.module.sets);
        let (real, phantoms) = (sets.intersection(shapes, widened), sets.intersection(shapes, self.vectors.phantoms));
        if allowed.built_in_common(VECTOR).is_empty() {
            sets.difference(real, phantoms)
        } else {
            sets.union(real, phantoms)
        }
    }

    /// A set as it is at run time.
    pub(super) fn project(&mut self, shapes: Set) -> Set {
        let real = self.module.sets.difference(shapes, self.vectors.phantoms);
        if real == shapes { real } else { self.module.sets.union(real, VECTOR) }
    }
}
