//! The order of each shape's fields.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Field, Module, Op, Shape, StaticData};
use rustc_hash::FxHashMap;

/// Puts a field that several shapes share at the same place in all of them, where that leaves no hole.
/// A field that stays at different places costs a table lookup at each access that may see both.
pub fn align_fields(module: &mut Module) {
    let mut owners: SecondaryMap<Field, Vec<Shape>> = SecondaryMap::new();
    let mut slots: FxHashMap<Shape, Vec<Option<Field>>> = FxHashMap::default();
    for shape in module.declared_shapes() {
        module[shape].fields.iter().for_each(|&field| owners[field].push(shape));
        slots.insert(shape, vec![None; module[shape].fields.len()]);
    }
    let is_fixed = |shape: &Shape| module[*shape].is_read_by_runtime;
    let mut shared: Vec<Field> = owners
        .iter()
        .filter(|(_, shapes)| shapes.len() > 1 && !shapes.iter().any(is_fixed))
        .map(|(field, _)| field)
        .collect();
    shared.sort_by_key(|&field| Reverse(owners[field].len()));
    for field in shared {
        let room = owners[field].iter().map(|shape| slots[shape].len()).min().unwrap_or(0);
        if let Some(place) = (0..room).find(|&place| owners[field].iter().all(|shape| slots[shape][place].is_none())) {
            owners[field]
                .iter()
                .for_each(|shape| _ = slots.entry(*shape).and_modify(|slots| slots[place] = Some(field)));
        }
    }
    rearrange(module, |shape, fields| {
        let mut others =
            fields.iter().copied().filter(|&field| owners[field].len() == 1 || !slots[&shape].contains(&Some(field)));
        slots[&shape].iter().filter_map(|slot| slot.or_else(|| others.next())).collect()
    });
}

/// Gives each shape some of its fields in a new order, and changes the objects and the code that makes them.
pub fn rearrange(module: &mut Module, mut arrange: impl FnMut(Shape, &[Field]) -> Vec<Field>) {
    // For each shape that changes, the old place of each field.
    let mut moves: FxHashMap<Shape, Vec<usize>> = FxHashMap::default();
    for shape in module.declared_shapes() {
        let (old, new) = (&module[shape].fields, arrange(shape, &module[shape].fields));
        if *old != new {
            let places: FxHashMap<Field, usize> = old.iter().copied().zip(0..).collect();
            moves.insert(shape, new.iter().map(|field| places[field]).collect());
            module[shape].fields = new;
        }
    }
    for function in module.functions.values_mut() {
        for value in function.insts().collect::<Vec<_>>() {
            if let Op::New(shape) = function[value].op
                && let Some(places) = moves.get(&shape)
            {
                function[value].args = places.iter().map(|&place| function[value].args[place]).collect();
            }
        }
    }
    for data in module.statics.values_mut() {
        if let StaticData::Values(shape, values) = data
            && let Some(places) = moves.get(shape)
        {
            *values = places.iter().map(|&place| values[place]).collect();
        }
    }
}
