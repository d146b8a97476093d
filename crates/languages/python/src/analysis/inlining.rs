//! Finds the functions that a fast path can take in whole: small ones that only read and compute.
//!
//! An inlined function needs no frame. If one of its guards fails, nothing has happened yet, and it is called after all.

use super::{Facts, Planner};
use crate::ir::{Block, Function, Op};

/// The most operations that one inlined call may add, counting each path through the callee.
const BUDGET: usize = 48;
/// Each round lets the functions found so far be inlined in others, so this bounds the nesting, and rules out recursion.
const ROUNDS: usize = 3;

pub fn find_candidates(functions: &[Function], facts: &mut Facts) {
    let is_simple = |function: &Function| {
        let code = function.code;
        code.is_function()
            && code.handlers.is_empty()
            && code.parameter_count() == code.positional_count
            && function.insts.len() <= 2 * BUDGET
    };
    for _ in 0..ROUNDS {
        let untried = functions
            .iter()
            .enumerate()
            .filter(|(index, function)| is_simple(function) && !facts.inline_costs.contains_key(index));
        let found: Vec<(usize, usize)> = untried
            .filter_map(|(index, function)| {
                let mut left = BUDGET;
                let is_worth_it = function.terminator(Function::ENTRY).op != Op::Raise;
                (is_worth_it && spend(&Planner::new(functions, index, facts), Function::ENTRY, &mut left).is_some())
                    .then_some((index, BUDGET - left))
            })
            .collect();
        facts.inline_costs.extend(found);
    }
}

/// Pays for every path from `block`. A loop has no end of paths, so it runs out of budget.
fn spend(planner: &Planner, block: Block, left: &mut usize) -> Option<()> {
    let function = planner.function;
    // A path that raises just leaves the fast path.
    if function.terminator(block).op == Op::Raise {
        return Some(());
    }
    for inst in function.block_insts(block) {
        let cost = match inst.op {
            Op::Poll | Op::LoadLocal | Op::Null | Op::Copy | Op::Swap | Op::Pop | Op::Constant | Op::SmallInt => 0,
            Op::Jump | Op::Return | Op::StoreLocal | Op::Test | Op::TestNone => 1,
            Op::LoadCell | Op::CheckLocal => return None,
            _ if planner.only_reads(inst) => {
                1 + planner.inlined(inst).iter().map(|callee| planner.facts.inline_costs[callee]).sum::<usize>()
            }
            _ => return None,
        };
        *left = left.checked_sub(cost)?;
    }
    function.successors(block).try_for_each(|successor| spend(planner, successor, left))
}
