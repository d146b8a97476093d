//! From bytecode to IR: a walk of the reachable instructions with a stack of values in place of objects.

mod builder;
mod common;
mod versions;

use cranelift_entity::SecondaryMap;

use crate::bytecode::Code;
use crate::ir::{Block, Function, Value};
use builder::Builder;

pub fn lower(code: &Code, minor: u8) -> Function<'_> {
    let mut builder = Builder::new(code, minor);
    while builder.start_next_block() {
        while builder.advance() {
            if !versions::lower(&mut builder) {
                common::lower(&mut builder);
            }
        }
    }
    let (mut function, arrivals) = builder.finish();
    remove_needless_parameters(&mut function, &arrivals);
    function
}

/// Every block starts with a parameter for each stack slot. Most of them get one value on every edge.
fn remove_needless_parameters(function: &mut Function, arrivals: &SecondaryMap<Block, Vec<Vec<Value>>>) {
    // Parameters are taken to be needless until two values reach them, so that those of loops are found too.
    let mut sources: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for (value, maker) in &function.makers {
        sources[value] = maker.map(|_| value);
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (block, data) in &function.blocks {
            for &(place, parameter) in &data.parameters {
                let mut arriving =
                    arrivals[block].iter().map(|stack| stack.get(place).map_or(Some(parameter), |&v| sources[v]));
                let Some(first) = arriving.find_map(|source| source) else { continue };
                let is_unique = arriving.flatten().all(|source| source == first);
                let source =
                    if is_unique && sources[parameter].is_none_or(|old| old == first) { first } else { parameter };
                has_changed |= sources[parameter].replace(source) != Some(source);
            }
        }
    }
    for data in function.blocks.values_mut() {
        data.parameters.retain(|&(_, parameter)| sources[parameter].is_none_or(|source| source == parameter));
    }
    for inst in function.insts.values_mut() {
        let on_edges = inst.edges.iter_mut().flat_map(|edge| &mut edge.stack);
        for value in inst.kept.iter_mut().chain(&mut inst.inputs).chain(on_edges) {
            *value = sources[*value].unwrap_or(*value);
        }
    }
}
