//! Making recursion cheaper. Most calls of a recursive function are its base case, and do less than the call costs.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Block, Exit, Func, Function, Inst, Module, Op, Set, Site};

use super::splice::splice;
use super::{CallSite, call_sites, heat};
use crate::call_graph::CallGraph;
use crate::effects::Effects;
use crate::simplify::simplify;

/// A function is inlined into itself until it would pass this size.
const MOST_UNROLLED: usize = 160;
const MOST_LEVELS: usize = 2;
/// The most instructions and tests on the way to an early return that is copied to the callers.
const MOST_GUARD: usize = 10;
/// The same for one case of an opening switch, and the most such cases.
const MOST_CASE_GUARD: usize = 14;
const MOST_GUARDED_CASES: usize = 2;
/// What all that may add to a program.
const BUDGET: usize = 2500;

pub fn unroll_recursion(module: &mut Module) {
    let calls = CallGraph::new(module);
    let (effects, mut budget) = (Effects::new(module, &calls), BUDGET);
    for func in calls.callees_first().filter(|&func| calls[func].is_recursive) {
        let (original, size) = (module[func].clone(), heat::size(&module[func]));
        let mut function = module.take(func);
        for _ in 0..MOST_LEVELS {
            let sites = hot_sites(&function, |callee| callee == func);
            let (growth, cost) = (sites.len() * size, sites.len() * heat::bulk(&original));
            if sites.is_empty() || heat::size(&function) + growth > MOST_UNROLLED || cost > budget {
                break;
            }
            budget -= cost;
            sites.iter().rev().for_each(|site| splice(module, &mut function, site.block, site.index, &original));
            simplify(module, &effects, &mut function);
        }
        module[func] = function;
    }
}

/// Copies a function's first tests to its callers, which then call it only when it will not return at once.
pub fn inline_early_exits(module: &mut Module) {
    let calls = CallGraph::new(module);
    let (effects, heat, mut budget) = (Effects::new(module, &calls), heat::of_functions(module, &calls), BUDGET);
    let mut guards: SecondaryMap<Func, Option<Function>> = SecondaryMap::new();
    calls.callees_first().filter(|&func| heat[func] > 0).for_each(|func| guards[func] = guard(module, func));
    for func in calls.callees_first() {
        let mut sites =
            hot_sites(&module[func], |callee| guards[callee].is_some() && (heat[func] > 0 || calls[func].is_recursive));
        sites.truncate(budget / MOST_GUARD);
        budget -= sites.len() * MOST_GUARD;
        if !sites.is_empty() {
            let mut function = module.take(func);
            for (site, guard) in sites.iter().rev().filter_map(|site| Some((site, guards[site.callee].as_ref()?))) {
                splice(module, &mut function, site.block, site.index, guard);
            }
            simplify(module, &effects, &mut function);
            module[func] = function;
        }
    }
}

fn hot_sites(function: &Function, is_wanted: impl Fn(Func) -> bool) -> Vec<CallSite> {
    let mut sites = call_sites(function);
    sites.retain(|site| is_wanted(site.callee) && !function[site.call].is_tail);
    if !sites.is_empty() {
        let depths = heat::of_blocks(function);
        sites.retain(|site| depths[site.block.index()].is_some());
    }
    sites
}

/// The function cut down to its shortest harmless ways to a return. Every other way calls the whole function.
fn guard(module: &mut Module, func: Func) -> Option<Function> {
    let function = &module.functions[func];
    let path = early_exits(function)?;
    let mut guard = function.clone();
    let whole = guard.add_block(&[]);
    let call = guard.append(whole, Inst::new(Op::Call(func), function.params(), function.result, Site::NONE));
    let results = function
        .blocks
        .values()
        .filter(|block| matches!(block.exit, Exit::Return(_)))
        .flat_map(|block| block.exit.args());
    guard[call].shapes = results.fold(Set::EMPTY, |all, &result| module.sets.union(all, function[result].shapes));
    guard[whole].exit = Exit::Return(call);
    for &block in &path {
        guard[block].exit.successors_mut().filter(|target| !path.contains(target)).for_each(|target| *target = whole);
    }
    guard.split_edges();
    guard.compact();
    Some(guard)
}

/// One way to a return or, where the function starts with a switch as an interpreter does, those of its quickest cases.
fn early_exits(function: &Function) -> Option<Vec<Block>> {
    let entry = &function[Block::ENTRY];
    let (Exit::Switch(_, cases), []) = (&entry.exit, &entry.insts[..]) else {
        return early_exit(function, Block::ENTRY, MOST_GUARD);
    };
    let mut paths: Vec<_> = cases.iter().filter_map(|&(_, case)| early_exit(function, case, MOST_CASE_GUARD)).collect();
    paths.sort_by_key(Vec::len);
    paths.truncate(MOST_GUARDED_CASES);
    let mut blocks = paths.concat();
    blocks.sort_unstable();
    blocks.dedup();
    (!blocks.is_empty()).then(|| [vec![Block::ENTRY], blocks].concat())
}

/// The blocks of a path to a return that changes nothing, so that the callee may take it again.
fn early_exit(function: &Function, block: Block, room: usize) -> Option<Vec<Block>> {
    let data = &function[block];
    let is_harmless = |&value: &dragoman_ir::Value| {
        !function[value].op.has_effect() && !matches!(function[value].op, Op::New(_) | Op::Primitive(_))
    };
    let room =
        room.checked_sub(1 + data.insts.len()).filter(|_| !data.is_cold && data.insts.iter().all(is_harmless))?;
    let mut path = match &data.exit {
        Exit::Return(_) => Vec::new(),
        exit => exit
            .successors()
            .take(3)
            .filter(|&next| next > block)
            .filter_map(|next| early_exit(function, next, room))
            .min_by_key(Vec::len)?,
    };
    path.push(block);
    Some(path)
}
