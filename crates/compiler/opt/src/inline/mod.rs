//! Inlining. Callees go first, so each is already as small as it will get when its callers weigh it.

pub mod heat;
mod recursion;
mod splice;

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Block, Func, Function, Hint, Module, Op, Value};

use self::heat::Heat;
pub use self::recursion::{inline_early_exits, unroll_recursion};
use crate::call_graph::CallGraph;
use crate::effects::Effects;
use crate::simplify::simplify;
use crate::{escape, tail_calls};

/// A callee of this size is no larger than the call.
const TINY: usize = 8;
/// The size up to which a callee is inlined, by the heat of the call.
const LIMITS: [usize; 5] = [TINY, 40, 70, 100, 140];
/// An only call is inlined up to this size, since nothing is copied.
const MOST_MOVED: usize = 400;
/// Register allocation gets worse and slower in larger functions.
const MOST_CALLER: usize = 1500;
/// The instructions and blocks that one run may add. Each costs about ten microseconds before the program starts,
/// so a program that is already slow to compile gets less, down to a share of its own size.
const BUDGET: usize = 9000;

/// Inlines what front ends mark as a rule of their language, so that the analysis sees each use by itself.
pub fn inline_rules(module: &mut Module) {
    Inliner::new(module, true).run();
}

pub fn inline(module: &mut Module) {
    Inliner::new(module, false).run();
}

struct Inliner<'m> {
    module: &'m mut Module,
    calls: CallGraph,
    effects: Effects,
    only_rules: bool,
    heat: SecondaryMap<Func, Heat>,
    /// The size of each function that is finished.
    sizes: SecondaryMap<Func, Option<usize>>,
    /// How many direct calls of each function there are by now.
    call_counts: SecondaryMap<Func, usize>,
    budget: usize,
}

impl<'m> Inliner<'m> {
    fn new(module: &'m mut Module, only_rules: bool) -> Self {
        let calls = CallGraph::new(module);
        let bulk: usize = calls.callees_first().map(|func| heat::bulk(&module[func])).sum();
        let mut call_counts = SecondaryMap::new();
        calls.callees_first().for_each(|func| call_counts[func] = calls[func].calls);
        Self {
            effects: Effects::new(module, &calls),
            heat: if only_rules { SecondaryMap::new() } else { heat::of_functions(module, &calls) },
            budget: BUDGET.saturating_sub(bulk / 2).max(BUDGET / 4 + bulk / 16),
            sizes: SecondaryMap::new(),
            module,
            calls,
            only_rules,
            call_counts,
        }
    }

    fn run(mut self) {
        for mut group in std::mem::take(&mut self.calls.groups) {
            // In a cycle, small members are finished first so that they can go into the large ones.
            group.sort_by_key(|&func| self.module[func].values.len());
            group.into_iter().for_each(|func| self.finish(func));
        }
        self.module.remove_unreachable();
    }

    fn finish(&mut self, func: Func) {
        let mut function = self.module.take(func);
        let blocks = function.blocks.len();
        self.inline_calls(func, &mut function);
        if function.hint == Hint::Constructor && !self.only_rules {
            self.inline_initializers(&mut function);
        }
        tail_calls::make_loops(func, &mut function);
        if function.blocks.len() > blocks || function.hint == Hint::Inline {
            simplify(self.module, &self.effects, &mut function);
        }
        if !self.only_rules {
            escape::remove_allocations(self.module, &self.effects, &mut function);
        }
        self.sizes[func] = (!self.only_rules || function.hint == Hint::Inline).then(|| heat::size(&function));
        self.module[func] = function;
    }

    fn inline_calls(&mut self, func: Func, function: &mut Function) {
        let mut sites = call_sites(function);
        sites.retain(|site| self.sizes[site.callee].is_some());
        if sites.is_empty() {
            return;
        }
        let depths = if self.only_rules { vec![None; function.blocks.len()] } else { heat::of_blocks(function) };
        // The hottest calls get the room first.
        sites.sort_by_key(|site| std::cmp::Reverse(depths[site.block.index()]));
        let mut size = if self.only_rules { 0 } else { heat::size(function) };
        sites.retain(|site| {
            let heat = depths[site.block.index()].map(|depth| depth + self.heat[func]);
            let growth = self.growth(func, function, site, heat, size);
            size += growth.unwrap_or(0);
            growth.is_some()
        });
        self.splice_all(function, sites);
    }

    /// By how much the caller grows, if the call is worth inlining.
    fn growth(
        &mut self,
        func: Func,
        function: &Function,
        site: &CallSite,
        heat: Option<Heat>,
        caller_size: usize,
    ) -> Option<usize> {
        let (size, callee, node) = (self.sizes[site.callee]?, &self.module[site.callee], self.calls[site.callee]);
        if callee.hint == Hint::Inline {
            return Some(size);
        }
        if self.only_rules || callee.hint == Hint::Cold || callee.callees().any(|inner| inner == site.callee) {
            return None;
        }
        if size <= TINY {
            return Some(size);
        }
        let heat = heat.filter(|_| caller_size + size <= MOST_CALLER)?;
        // An object that is made on one side of the call and used on the other may need no allocation.
        let is_new = |function: &Function, value: &Value| matches!(function[*value].op, Op::New(_));
        let passes_new = function[site.call].args.iter().any(|arg| is_new(function, arg));
        let returns_new = callee.blocks.values().any(|block| {
            block.exit.successors().count() == 0 && block.exit.args().iter().any(|result| is_new(callee, result))
        });
        let limit =
            LIMITS[(heat as usize).min(LIMITS.len() - 1)] * if heat > 0 && (passes_new || returns_new) { 2 } else { 1 };
        // A recursive function pays for a larger frame at every level.
        let most_moved = if self.calls[func].is_recursive && !passes_new { limit } else { MOST_MOVED };
        if self.call_counts[site.callee] == 1 && !node.is_root && size <= most_moved && (heat > 0 || passes_new) {
            return Some(size);
        }
        // As the budget runs low, what is left goes to the smaller callees.
        let limit = limit * self.budget.min(BUDGET / 4) / (BUDGET / 4);
        self.budget = self.budget.checked_sub(heat::bulk(callee)).filter(|_| size <= limit)?;
        Some(size)
    }

    /// Inlines the calls that a constructor passes its new object to, and those that they pass it to.
    fn inline_initializers(&mut self, function: &mut Function) {
        const MOST_DEPTH: usize = 8;
        for _ in 0..MOST_DEPTH {
            simplify(self.module, &self.effects, function);
            let made =
                function[Block::ENTRY].insts.iter().copied().find(|&value| matches!(function[value].op, Op::New(_)));
            let mut sites = call_sites(function);
            sites.retain(|site| made.is_some_and(|made| function[site.call].args.contains(&made)));
            // Inlining pays only while a store to the object may follow.
            sites.retain(|site| self.stores_to_argument(function, site, made));
            if sites.is_empty() || function.values.len() > MOST_CALLER {
                return;
            }
            self.splice_all(function, sites);
        }
    }

    fn stores_to_argument(&self, function: &Function, site: &CallSite, made: Option<Value>) -> bool {
        let callee = &self.module[site.callee];
        let receivers = callee.params().iter().zip(&function[site.call].args).filter(|&(_, &arg)| Some(arg) == made);
        let receivers: Vec<Value> = receivers.map(|(&param, _)| param).collect();
        callee.insts().any(|value| {
            matches!(callee[value].op, Op::Store(_) | Op::Call(_))
                && callee[value].args.iter().any(|arg| receivers.contains(arg))
        })
    }

    fn splice_all(&mut self, function: &mut Function, mut sites: Vec<CallSite>) {
        // From the end of each block, so that the places of the other calls stay right.
        sites.sort_by_key(|site| std::cmp::Reverse((site.block, site.index)));
        for site in sites {
            let callee = std::mem::take(&mut self.module[site.callee]);
            self.call_counts[site.callee] = self.call_counts[site.callee].saturating_sub(1);
            if self.call_counts[site.callee] > 0 || self.calls[site.callee].is_root {
                callee.callees().for_each(|inner| self.call_counts[inner] += 1);
            }
            splice::splice(self.module, function, site.block, site.index, &callee);
            self.module[site.callee] = callee;
        }
    }
}

struct CallSite {
    block: Block,
    index: usize,
    call: Value,
    callee: Func,
}

fn call_sites(function: &Function) -> Vec<CallSite> {
    let in_block = |block: Block| {
        function[block].insts.iter().enumerate().filter_map(move |(index, &call)| {
            let Op::Call(callee) = function[call].op else { return None };
            Some(CallSite { block, index, call, callee })
        })
    };
    function.blocks.keys().flat_map(in_block).collect()
}
