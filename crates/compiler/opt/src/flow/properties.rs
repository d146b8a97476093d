//! Properties, and the fields that they become.

use dragoman_ir::{Field, Name, Op, Set, Shape, Trait, Type};
use rustc_hash::FxHashMap;

use super::cells::Place;
use super::{Analysis, Instance, Plan};

/// The field that stands for each property of each shape.
#[derive(Default)]
pub struct Layout {
    pub fields: FxHashMap<(Shape, Name), Field>,
    /// The shapes that have each of those fields.
    pub owners: FxHashMap<Field, Set>,
}

impl Analysis<'_> {
    pub(super) fn get_property(&mut self, objects: Set, name: Name) -> Set {
        let owners = self.read(Place::Owners(name));
        let owners = self.module.sets.intersection(objects, owners);
        let stored = self.read_all(self.module.sets.iter(owners).map(|shape| Place::Property(shape, name)));
        self.module.sets.union(stored, Set::only(Shape::UNSET))
    }

    pub(super) fn set_property(&mut self, objects: Set, name: Name, stored: Set) {
        let objects = self.having(objects, Trait::Open);
        self.write(Place::Owners(name), objects);
        for shape in self.module.sets.iter(objects) {
            self.steps_left = self.steps_left.saturating_sub(1);
            self.write(Place::Property(shape, name), stored);
        }
    }

    /// The shapes among `objects` that ever have the property.
    pub(super) fn owners(&mut self, objects: Set, name: Name) -> Set {
        self.module.sets.intersection(objects, self.cells.peek(Place::Owners(name)).unwrap_or_default())
    }

    /// Gives each open shape a field for each property that it can have. Shapes that meet at one access share the
    /// field, so that the access needs no test.
    pub(super) fn lay_out(&mut self, live: &[Instance]) -> Layout {
        let mut accesses: Vec<(Name, Set)> = Vec::new();
        for &instance in live {
            let source = self.source(self.instances[instance].func);
            let plans = &self.instances[instance].facts.as_ref().expect("the analysis has ended").plans;
            accesses.extend(source.function.insts().filter_map(|value| {
                match (source.function[value].op, plans.get(&value)) {
                    (Op::GetProperty(name) | Op::SetProperty(name), Some(&Plan::Operand(objects))) => {
                        Some((name, objects))
                    }
                    _ => None,
                }
            }));
        }
        let mut groups: std::collections::BTreeMap<Name, Vec<Set>> = Default::default();
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, objects) in accesses.into_iter().filter(|&access| seen.insert(access)) {
            let (mut merged, groups) = (self.owners(objects, name), groups.entry(name).or_default());
            let (sets, owners) = (&mut self.module.sets, merged);
            groups.retain(|&group| {
                let is_apart = sets.intersection(group, owners).is_empty();
                merged = if is_apart { merged } else { sets.union(merged, group) };
                is_apart
            });
            groups.extend(Some(merged).filter(|merged| !merged.is_empty()));
        }
        let mut layout = Layout::default();
        for (name, group) in
            groups.into_iter().flat_map(|(name, groups)| groups.into_iter().map(move |group| (name, group)))
        {
            let field = self.module.add_field(self.module[name].to_owned(), Type::Any, true);
            let stored = self.read_all(self.module.sets.iter(group).map(|shape| Place::Property(shape, name)));
            let stored = self.project(stored);
            self.module[field].shapes = self.module.sets.union(stored, Set::only(Shape::UNSET));
            layout.owners.insert(field, group);
            for shape in self.module.sets.iter(group) {
                self.module[shape].fields.push(field);
                layout.fields.insert((shape, name), field);
            }
        }
        layout
    }
}
