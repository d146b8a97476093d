//! Partial escape analysis. An object's fields are variables until something needs the object itself.
//!
//! An object that nothing ever needs is never allocated. One that an error needs is allocated only on the way to the
//! error. One that is filled and then returned is allocated full, with no barrier and no field ever unset.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::Graph;
use dragoman_ir::{Block, Field, Form, Function, Inst, Module, Op, Site, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::Effects;
use crate::simplify::{assign, simplify};

/// An object that is freed from another may be removed in the next round.
const MOST_ROUNDS: usize = 3;
/// Each place where the object is needed gets its own copy of the allocation.
const MOST_COPIES: usize = 6;
/// Variables for an object that is live in more blocks than this cost more than its allocation.
const MOST_LIVE_BLOCKS: usize = 500;

pub fn remove_allocations(module: &mut Module, effects: &Effects, function: &mut Function) {
    for _ in 0..MOST_ROUNDS {
        let objects = objects(module, function);
        if objects.is_empty() {
            return;
        }
        let graph = function.graph();
        let planner = Planner { module, effects, function, cold: function.cold_blocks(&graph), graph };
        let plans: Vec<Plan> = objects.iter().filter_map(|object| planner.plan(object)).collect();
        if plans.is_empty() {
            return;
        }
        rewrite(module, function, plans);
        simplify(module, effects, function);
    }
}

struct Object {
    value: Value,
    home: Block,
    /// In the order of the blocks and their instructions. The user is absent for an exit.
    uses: Vec<(Block, Option<Value>)>,
}

struct Plan {
    object: Value,
    /// The loads and stores that come before the object is needed.
    accesses: Vec<Value>,
    /// Where it is allocated: before an instruction, or before a block's exit.
    allocations: Vec<(Block, Option<Value>)>,
}

fn objects(module: &Module, function: &Function) -> Vec<Object> {
    let (mut objects, mut indices) = (Vec::<Object>::new(), SecondaryMap::<Value, Option<usize>>::new());
    for (block, data) in function.blocks.iter() {
        let users =
            data.insts.iter().map(|&value| (Some(value), &function[value].args[..])).chain([(None, data.exit.args())]);
        for (user, args) in users {
            args.iter().filter_map(|&arg| indices[arg]).for_each(|index| objects[index].uses.push((block, user)));
            if let Some((value, Op::New(shape))) = user.map(|value| (value, function[value].op))
                && matches!(module[shape].form, Form::Record | Form::Pair)
            {
                indices[value] = Some(objects.len());
                objects.push(Object { value, home: block, uses: Vec::new() });
            }
        }
    }
    objects
}

struct Planner<'a> {
    module: &'a Module,
    effects: &'a Effects,
    function: &'a Function,
    graph: Graph<Block>,
    cold: Vec<bool>,
}

impl Planner<'_> {
    fn plan(&self, object: &Object) -> Option<Plan> {
        if !self.is_access(object, object.uses.first()?.1) && object.uses[0].0 == object.home {
            return None;
        }
        let live = self.live_in(object)?;
        // The object is real from its first need on, in every block that this can reach while it is live.
        let needing: FxHashSet<Block> =
            object.uses.iter().filter(|(_, user)| !self.is_access(object, *user)).map(|&(block, _)| block).collect();
        let (mut real, mut pending) = (FxHashSet::default(), Vec::from_iter(needing.iter().copied()));
        while let Some(block) = pending.pop() {
            pending
                .extend(self.graph.successors(block).iter().filter(|&next| live.contains(next) && real.insert(*next)));
        }

        let mut plan = Plan { object: object.value, accesses: Vec::new(), allocations: Vec::new() };
        for uses in object.uses.chunk_by(|a, b| a.0 == b.0).filter(|uses| !real.contains(&uses[0].0)) {
            let count = uses.iter().take_while(|(_, user)| self.is_access(object, *user)).count();
            plan.accesses.extend(uses[..count].iter().filter_map(|&(_, user)| user));
            plan.allocations.extend(uses.get(count));
        }
        let mut region: Vec<Block> =
            live.iter().copied().filter(|block| !real.contains(block)).chain([object.home]).collect();
        region.sort_unstable();
        let mut is_avoided = false;
        for &block in region.iter().filter(|block| !needing.contains(block)) {
            let successors = self.graph.successors(block);
            plan.allocations.extend(successors.iter().any(|next| real.contains(next)).then_some((block, None)));
            let ends_here =
                successors.is_empty() || successors.iter().any(|next| !live.contains(next) && !self.cold[next.index()]);
            is_avoided |= ends_here && !self.cold[block.index()];
        }
        let has_stores = plan.accesses.iter().any(|&access| matches!(self.function[access].op, Op::Store(_)));
        let pays = has_stores || is_avoided || plan.allocations.is_empty();
        let can_tell_copies_apart = has_stores || !plan.allocations.is_empty();
        (pays && plan.allocations.len() <= MOST_COPIES && !(can_tell_copies_apart && self.may_suspend(&region)))
            .then_some(plan)
    }

    fn is_access(&self, object: &Object, user: Option<Value>) -> bool {
        let Op::New(shape) = self.function[object.value].op else { return false };
        user.is_some_and(|user| match (self.function[user].op, &self.function[user].args[..]) {
            (Op::Store(_), &[_, stored]) if stored == object.value => false,
            (Op::Load(field) | Op::Store(field), _) => self.module[shape].fields.contains(&field),
            _ => false,
        })
    }

    fn live_in(&self, object: &Object) -> Option<FxHashSet<Block>> {
        let (mut live, mut pending) =
            (FxHashSet::default(), Vec::from_iter(object.uses.iter().map(|&(block, _)| block)));
        while let Some(block) = pending.pop() {
            if block != object.home && live.insert(block) {
                pending.extend(self.graph.predecessors(block));
            }
            if live.len() > MOST_LIVE_BLOCKS {
                return None;
            }
        }
        Some(live)
    }

    /// A continuation that is resumed restores variables, but not objects.
    fn may_suspend(&self, region: &[Block]) -> bool {
        let mut insts = region.iter().flat_map(|&block| &self.function[block].insts);
        insts.any(|&value| {
            self.function[value].op.has_effect() && self.effects.may_suspend(self.module, self.function, value)
        })
    }
}

fn rewrite(module: &Module, function: &mut Function, plans: Vec<Plan>) {
    let mut variables: FxHashMap<Value, Vec<(Field, Value)>> = FxHashMap::default();
    let mut allocations: FxHashMap<(Block, Option<Value>), Vec<Value>> = FxHashMap::default();
    for Plan { object, accesses, allocations: places } in plans {
        let Op::New(shape) = function[object].op else { continue };
        let variable = |&field: &Field| {
            let inst =
                Inst { shapes: module[field].shapes, ..Inst::new(Op::Variable, &[], module[field].ty, Site::NONE) };
            (field, function.values.push(inst))
        };
        let own: Vec<(Field, Value)> = module[shape].fields.iter().map(variable).collect();
        for access in accesses {
            let inst = &mut function[access];
            let (Op::Load(field) | Op::Store(field)) = inst.op else { continue };
            let variable = own.iter().find(|(own, _)| *own == field).map_or(object, |&(_, variable)| variable);
            if inst.op == Op::Load(field) {
                (inst.op, inst.args[0]) = (Op::Copy, variable);
            } else {
                inst.op = Op::Assign(variable);
                inst.args.remove(0);
            }
        }
        places.into_iter().for_each(|place| allocations.entry(place).or_default().push(object));
        variables.insert(object, own);
    }
    for block in function.blocks.keys() {
        for user in std::mem::take(&mut function[block].insts).into_iter().map(Some).chain([None]) {
            for object in allocations.remove(&(block, user)).unwrap_or_default() {
                let args = variables[&object].iter().map(|&(_, variable)| variable).collect();
                let real = function.append(block, Inst { args, ..function[object] });
                assign(function, block, object, real);
            }
            match user.and_then(|value| Some((value, variables.get(&value)?))) {
                Some((object, own)) => {
                    for (&(_, variable), content) in own.iter().zip(function[object].args.clone()) {
                        assign(function, block, variable, content);
                    }
                }
                None => function[block].insts.extend(user),
            }
        }
    }
    function.repair_ssa();
}
