//! Facts that hold in the blocks which one block dominates.

use cranelift_entity::EntityRef;

use crate::Block;
use crate::graph::Dominators;

/// A table for a walk of the dominator tree in preorder. Entering a block undoes what was set in the blocks that
/// do not dominate it.
pub struct Scoped<K, V> {
    entries: Vec<Option<V>>,
    undo: Vec<(K, Option<V>)>,
    /// The blocks from the entry to the current one, each with the length that `undo` had before it.
    path: Vec<(Block, usize)>,
}

impl<K: EntityRef, V: Copy> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), undo: Vec::new(), path: Vec::new() }
    }
}

impl<K: EntityRef, V: Copy> Scoped<K, V> {
    pub fn enter(&mut self, block: Block, dominators: &Dominators<Block>) {
        while let Some((_, mark)) = self.path.pop_if(|(open, _)| *open == block || !dominators.dominates(*open, block))
        {
            for (key, before) in self.undo.drain(mark..).rev() {
                self.entries[key.index()] = before;
            }
        }
        self.path.push((block, self.undo.len()));
    }

    pub fn get(&self, key: K) -> Option<V> {
        self.entries.get(key.index()).copied().flatten()
    }

    pub fn set(&mut self, key: K, value: V) {
        if key.index() >= self.entries.len() {
            self.entries.resize(key.index() + 1, None);
        }
        self.undo.push((key, self.entries[key.index()].replace(value)));
    }
}
