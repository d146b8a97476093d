//! Seeded choices.

use std::cell::RefCell;
use std::ops::RangeInclusive;

/// Its methods take `&self`, so that a choice can stand among the arguments of a generator's own methods.
pub struct Random(RefCell<fastrand::Rng>);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed).into())
    }

    pub fn within(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().u32(*range.start() as u32..=*range.end() as u32) as usize
    }

    pub fn below(&self, limit: usize) -> usize {
        self.within(0..=limit - 1)
    }

    pub fn one_in(&self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn any<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    pub fn shuffle<T>(&self, items: &mut [T]) {
        self.0.borrow_mut().shuffle(items);
    }
}
