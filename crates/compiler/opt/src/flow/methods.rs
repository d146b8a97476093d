//! Which methods a set of shapes has, through its delegates.

use std::rc::Rc;

use dragoman_ir::{Func, Module, Name, Set, Shape, Trait};
use rustc_hash::FxHashMap;

use super::Analysis;
use super::cells::Place;

pub struct Methods {
    pub own: FxHashMap<(Shape, Name), Func>,
    lookups: FxHashMap<(Set, Name), Rc<Lookup>>,
    pub callable: Set,
    open: Set,
}

pub struct Lookup {
    pub found: Vec<Found>,
    /// The shapes that may have the method, and those that may not.
    pub finding: Set,
    pub missing: Set,
}

pub struct Found {
    pub func: Func,
    pub receivers: Set,
    pub holders: Set,
}

impl Methods {
    pub fn new(module: &mut Module) -> Self {
        let methods = |shape: Shape| module[shape].methods.iter().map(move |&(name, func)| ((shape, name), func));
        let own = module.declared_shapes().flat_map(methods).collect();
        let callable: Vec<Shape> = module.declared_shapes().filter(|&shape| module[shape].arity.is_some()).collect();
        let open: Vec<Shape> = module.declared_shapes().filter(|&shape| module[shape].is_open).collect();
        Self { own, lookups: FxHashMap::default(), callable: module.sets.of(callable), open: module.sets.of(open) }
    }

    pub fn forget(&mut self) {
        self.lookups.clear();
    }
}

impl Analysis<'_> {
    /// The shapes that are callable, or open.
    pub(super) fn having(&mut self, shapes: Set, wanted: Trait) -> Set {
        self.module
            .sets
            .intersection(shapes, if wanted == Trait::Open { self.methods.open } else { self.methods.callable })
    }

    pub(super) fn look_up(&mut self, shapes: Set, name: Name) -> Rc<Lookup> {
        self.read(Place::Hierarchy);
        if let Some(known) = self.methods.lookups.get(&(shapes, name)) {
            return known.clone();
        }
        let (mut found, mut missing): (Vec<(Func, Shape, Shape)>, Vec<Shape>) = Default::default();
        for receiver in self.module.sets.iter(shapes) {
            // A class that a function makes can be its own superclass's shape, so the chain may have cycles.
            let (mut chain, mut next) = (vec![receiver], 0);
            while let Some(&holder) = chain.get(next) {
                next += 1;
                match (self.methods.own.get(&(holder, name)), self.module[holder].delegate) {
                    (Some(&func), _) => found.push((func, receiver, holder)),
                    (None, None) => missing.push(receiver),
                    (None, Some(field)) => {
                        let delegates = self.read_hierarchy(field);
                        let new: Vec<Shape> =
                            self.module.sets.iter(delegates).filter(|shape| !chain.contains(shape)).collect();
                        chain.extend(new);
                    }
                }
            }
            self.steps_left = self.steps_left.saturating_sub(next);
        }
        found.sort_unstable();
        let sets = &mut self.module.sets;
        let (finding, missing) = (sets.of(found.iter().map(|row| row.1)), sets.of(missing));
        let found = found.chunk_by(|a, b| a.0 == b.0).map(|rows| Found {
            func: rows[0].0,
            receivers: sets.of(rows.iter().map(|row| row.1)),
            holders: sets.of(rows.iter().map(|row| row.2)),
        });
        let lookup = Rc::new(Lookup { found: found.collect(), finding, missing });
        self.methods.lookups.insert((shapes, name), lookup.clone());
        lookup
    }
}
