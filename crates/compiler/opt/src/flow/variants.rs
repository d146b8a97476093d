//! Telling apart the closures that one function makes from different closures.
//!
//! `compose(f, g)` has an instance for each pair of functions, but all of them would return one shape, and a call of
//! that would mix up every `f` and `g` again. So each such instance gets a *variant* of the shape, with cells of its
//! own. A chain of combinators then has a shape for each link, and inlines into one piece of code.

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Field, Module, Set, Shape, ShapeData};
use rustc_hash::FxHashMap;

use super::{Analysis, Instance};

/// Combinators that call themselves would make variants without end.
const MOST_OF_ONE_SHAPE: usize = 24;
const MOST_IN_ALL: usize = 300;

pub struct Variants {
    /// The fields that only closures have, and that have a cell for each shape.
    pub is_capture: SecondaryMap<Field, bool>,
    made: FxHashMap<(Instance, Shape), Shape>,
    of_shape: FxHashMap<Shape, Vec<Shape>>,
    /// The shapes that have variants.
    originals: Set,
    /// The number of the first shape that is a variant.
    pub first: usize,
    widened: FxHashMap<Set, Set>,
}

fn is_closure(shape: &ShapeData) -> bool {
    shape.arity.is_some() && shape.methods.is_empty() && !shape.is_read_by_runtime && !shape.is_open
}

impl Variants {
    pub fn new(module: &Module) -> Self {
        let mut is_capture = SecondaryMap::new();
        let (closures, others): (Vec<_>, Vec<_>) =
            module.declared_shapes().map(|shape| &module[shape]).partition(|shape| is_closure(shape));
        closures
            .iter()
            .flat_map(|shape| &shape.fields)
            .for_each(|&field| is_capture[field] = !module[field].is_mutable);
        others.iter().flat_map(|shape| &shape.fields).for_each(|&field| is_capture[field] = false);
        let (made, of_shape, widened) = Default::default();
        Self { is_capture, made, of_shape, originals: Set::EMPTY, first: module.shape_count(), widened }
    }
}

impl Analysis<'_> {
    /// The shape that `new shape` has in the current instance, given what it captures.
    pub(super) fn variant(&mut self, shape: Shape, contents: &[Set]) -> Shape {
        let instance = self.active[self.active.len() - 1];
        if !self.instances[instance].knows_closures || !is_closure(&self.module[shape]) {
            return shape;
        }
        if let Some(&known) = self.variants.made.get(&(instance, shape)) {
            return known;
        }
        let captures_closure =
            contents.iter().filter_map(|set| set.single()).any(|content| self.module[content].arity.is_some());
        let has_room = self.module.shape_count() - self.variants.first < MOST_IN_ALL
            && self.variants.of_shape.get(&shape).is_none_or(|siblings| siblings.len() < MOST_OF_ONE_SHAPE);
        let variant = if captures_closure && has_room { self.add_variant(shape) } else { shape };
        self.variants.made.insert((instance, shape), variant);
        variant
    }

    fn add_variant(&mut self, shape: Shape) -> Shape {
        let variant = self.module.add_shape(self.module[shape].clone());
        self.variants.of_shape.entry(shape).or_default().push(variant);
        self.variants.originals = self.module.sets.union(self.variants.originals, Set::only(shape));
        self.variants.widened.clear();
        self.methods.callable = self.module.sets.union(self.methods.callable, Set::only(variant));
        variant
    }

    /// A set from the IR, which predates the variants, with those of its shapes.
    #[inline]
    pub(super) fn widen(&mut self, set: Set) -> Set {
        if set.is_unbounded() || self.module.sets.intersection(set, self.variants.originals).is_empty() {
            return set;
        }
        let (sets, variants) = (&mut self.module.sets, &mut self.variants);
        *variants.widened.entry(set).or_insert_with(|| {
            let added = sets.iter(set).filter_map(|shape| variants.of_shape.get(&shape)).flatten().copied();
            sets.of(sets.iter(set).chain(added))
        })
    }
}
