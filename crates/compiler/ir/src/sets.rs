//! Sets of shapes, which are the types of dynamic values.

use std::sync::Arc;

use dragoman_runtime::shape::{BUILT_IN, FIRST_DECLARED, mask};
use rustc_hash::FxHashMap;

use crate::{Form, Shape, Type};

/// A set of shapes in one word. Equal sets are equal words.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Set {
    built_in: u32,
    declared: Declared,
}

/// The declared shapes in a set: none, all (those of later code too), one shape, or a list in [`Sets`].
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
struct Declared(u32);

impl Declared {
    const NONE: Declared = Declared(0);
    const ALL: Declared = Declared(1);
    const FIRST_LIST: u32 = 1 << 31;
}

impl Set {
    pub const EMPTY: Set = Set::from_mask(0);
    pub const BUILT_IN: Set = Set::from_mask(u32::MAX >> (32 - BUILT_IN.len()));
    pub const ALL: Set = Set { declared: Declared::ALL, ..Set::BUILT_IN };
    pub const BOOL: Set = Set::built_in(&[Shape::FALSE, Shape::TRUE]);
    pub const INT: Set = Set::only(Shape::INT);
    pub const FLOAT: Set = Set::only(Shape::FLOAT);
    pub const PAIR: Set = Set::only(Shape::PAIR);
    pub const IMMEDIATES: Set = {
        let (mut bits, mut index) = (0, 0);
        while index < BUILT_IN.len() {
            bits |= (matches!(BUILT_IN[index].1, Form::Singleton | Form::Immediate) as u32) << index;
            index += 1;
        }
        Set::from_mask(bits)
    };
    /// The shapes whose values point at a header that holds their shape.
    pub const OBJECTS: Set =
        Set::ALL.without(Set::IMMEDIATES).without(Set::built_in(&[Shape::INT, Shape::FLOAT, Shape::PAIR]));

    pub const fn only(shape: Shape) -> Set {
        if shape.is_built_in() {
            Set::from_mask(1 << shape.0)
        } else {
            Set { built_in: 0, declared: Declared(shape.0) }
        }
    }

    pub const fn built_in(shapes: &[Shape]) -> Set {
        Set::from_mask(mask(shapes))
    }

    pub const fn from_mask(built_in: u32) -> Set {
        Set { built_in, declared: Declared::NONE }
    }

    /// All that a value of this type can be.
    pub const fn of_type(ty: Type) -> Set {
        match ty {
            Type::Any | Type::Void => Set::ALL,
            Type::Bool => Set::BOOL,
            Type::Int | Type::I32 => Set::INT,
            Type::Float => Set::FLOAT,
        }
    }

    pub const fn of_truth(truth: bool) -> Set {
        Set::only(if truth { Shape::TRUE } else { Shape::FALSE })
    }

    /// Removes the built-in shapes of `other`.
    pub const fn without(self, other: Set) -> Set {
        Set { built_in: self.built_in & !other.built_in, ..self }
    }

    /// The built-in shapes that both sets have.
    pub const fn built_in_common(self, other: Set) -> Set {
        Set::from_mask(self.built_in & other.built_in)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Set::EMPTY
    }

    /// Whether it holds every declared shape, those of code that is yet to come too.
    #[inline]
    pub fn is_unbounded(self) -> bool {
        self.declared == Declared::ALL
    }

    /// Whether the collector must know of such a value.
    #[inline]
    pub fn may_be_pointer(self) -> bool {
        !self.without(Set::IMMEDIATES).without(Set::INT).is_empty()
    }

    #[inline]
    pub fn single(self) -> Option<Shape> {
        match self.declared.0 {
            0 if self.built_in.is_power_of_two() => Some(Shape(self.built_in.trailing_zeros())),
            FIRST_DECLARED..Declared::FIRST_LIST if self.built_in == 0 => Some(Shape(self.declared.0)),
            _ => None,
        }
    }
}

/// The lists that sets refer to, each stored once, and the results of the operations on them.
#[derive(Debug, Default, Clone)]
pub struct Sets {
    lists: Vec<Arc<[Shape]>>,
    numbers: FxHashMap<Arc<[Shape]>, Declared>,
    results: FxHashMap<(Merge, Declared, Declared), Declared>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Merge {
    Union,
    Intersection,
    Difference,
}

impl Sets {
    pub fn of(&mut self, shapes: impl IntoIterator<Item = Shape>) -> Set {
        let (built_in, mut declared): (Vec<_>, Vec<_>) = shapes.into_iter().partition(|shape| shape.is_built_in());
        declared.sort_unstable();
        declared.dedup();
        Set { built_in: mask(&built_in), declared: self.intern(&declared) }
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        let declared = match (a.declared, b.declared) {
            (Declared::NONE, other) | (other, Declared::NONE) => other,
            (Declared::ALL, _) | (_, Declared::ALL) => Declared::ALL,
            (a, b) if a == b => a,
            (a, b) => self.merge(Merge::Union, a, b),
        };
        Set { built_in: a.built_in | b.built_in, declared }
    }

    #[inline]
    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        let declared = match (a.declared, b.declared) {
            (Declared::NONE, _) | (_, Declared::NONE) => Declared::NONE,
            (Declared::ALL, other) | (other, Declared::ALL) => other,
            (a, b) if a == b => a,
            (a, b) => self.merge(Merge::Intersection, a, b),
        };
        Set { built_in: a.built_in & b.built_in, declared }
    }

    /// Exact, except that an unbounded set stays unbounded when a list is taken from it.
    #[inline]
    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        let declared = match (a.declared, b.declared) {
            (Declared::NONE, _) | (_, Declared::ALL) => Declared::NONE,
            (a, Declared::NONE) | (a @ Declared::ALL, _) => a,
            (a, b) if a == b => Declared::NONE,
            (a, b) => self.merge(Merge::Difference, a, b),
        };
        Set { built_in: a.built_in & !b.built_in, declared }
    }

    pub fn is_subset(&mut self, part: Set, whole: Set) -> bool {
        self.difference(part, whole).is_empty()
    }

    /// The shapes in order. Of an unbounded set, only the built-in ones.
    pub fn iter(&self, set: Set) -> impl Iterator<Item = Shape> + use<> {
        let mut bits = set.built_in;
        let built_in = std::iter::from_fn(move || {
            let lowest = (bits != 0).then(|| Shape(bits.trailing_zeros()));
            bits &= bits.wrapping_sub(1);
            lowest
        });
        let single = (FIRST_DECLARED..Declared::FIRST_LIST).contains(&set.declared.0).then_some(Shape(set.declared.0));
        let list = set.declared.0.checked_sub(Declared::FIRST_LIST).map(|index| self.lists[index as usize].clone());
        built_in.chain(single).chain(list.into_iter().flat_map(|list| (0..list.len()).map(move |index| list[index])))
    }

    fn intern(&mut self, shapes: &[Shape]) -> Declared {
        match shapes {
            [] => Declared::NONE,
            [shape] => Declared(shape.0),
            _ => self.numbers.get(shapes).copied().unwrap_or_else(|| {
                let (list, number) = (Arc::<[Shape]>::from(shapes), Declared::FIRST_LIST + self.lists.len() as u32);
                self.lists.push(list.clone());
                self.numbers.insert(list, Declared(number));
                Declared(number)
            }),
        }
    }

    fn merge(&mut self, merge: Merge, a: Declared, b: Declared) -> Declared {
        if let Some(&known) = self.results.get(&(merge, a, b)) {
            return known;
        }
        let (single_a, single_b) = ([Shape(a.0)], [Shape(b.0)]);
        let list = |declared: Declared| Some(&*self.lists[declared.0.checked_sub(Declared::FIRST_LIST)? as usize]);
        let (left, right) = (list(a).unwrap_or(&single_a), list(b).unwrap_or(&single_b));
        let is_in = |list: &[Shape], shape: &Shape| list.binary_search(shape).is_ok();
        let shapes: Vec<Shape> = match merge {
            Merge::Union => {
                let mut both = [left, right].concat();
                // The stable sort merges two sorted runs in linear time.
                both.sort();
                both.dedup();
                both
            }
            Merge::Intersection => {
                let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
                short.iter().copied().filter(|shape| is_in(long, shape)).collect()
            }
            Merge::Difference => left.iter().copied().filter(|shape| !is_in(right, shape)).collect(),
        };
        let result = self.intern(&shapes);
        self.results.insert((merge, a, b), result);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_agree_with_bit_arithmetic() {
        let shapes =
            |bits: u32| (0..5).filter(move |bit| bits >> bit & 1 == 1).map(|bit| Shape([0, 13, 32, 33, 40][bit]));
        let mut sets = Sets::default();
        for (a, b) in (0..32).flat_map(|a| (0..32).map(move |b| (a, b))) {
            let (left, right) = (sets.of(shapes(a)), sets.of(shapes(b)));
            assert_eq!(sets.union(left, right), sets.of(shapes(a | b)));
            assert_eq!(sets.intersection(left, right), sets.of(shapes(a & b)));
            assert_eq!(sets.difference(left, right), sets.of(shapes(a & !b)));
            assert!(sets.iter(left).eq(shapes(a)));
        }
    }
}
