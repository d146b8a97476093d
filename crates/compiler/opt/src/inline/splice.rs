//! Putting a copy of a function's body in place of a call.

use cranelift_entity::EntityRef;
use dragoman_ir::{Args, Block, BlockData, Exit, Function, Module, Op, Site, SiteData, Value};
use rustc_hash::FxHashMap;

/// The call is the instruction at `index`. Those before it keep their places.
pub fn splice(module: &mut Module, caller: &mut Function, block: Block, index: usize, callee: &Function) {
    let call = caller[block].insts[index];
    let (site, is_tail, args) = (caller[call].site, caller[call].is_tail, std::mem::take(&mut caller[call].args));
    // The call's value becomes the parameter of the block that follows, so its uses need no change.
    let after = caller.split_block(block, index + 1);
    caller[block].insts.pop();
    (caller[call].op, caller[call].is_tail) = (Op::Param, false);
    caller[after].params.push(call);

    let mut sites = Sites { call: site, copies: FxHashMap::default() };
    let values: Vec<Value> = callee
        .values
        .values()
        .map(|inst| match inst.op {
            Op::Const(constant) => caller.constant(module, constant, inst.ty),
            _ => caller.values.push(dragoman_ir::Inst {
                site: sites.within_call(module, inst.site),
                is_tail: inst.is_tail && is_tail,
                ..inst.clone()
            }),
        })
        .collect();
    let copied = |originals: &[Value]| originals.iter().map(|value| values[value.index()]).collect::<Vec<_>>();
    let first_block = caller.blocks.len();
    for data in callee.blocks.values() {
        let mut copy =
            BlockData { params: copied(&data.params), insts: copied(&data.insts), exit: data.exit.clone(), ..*data };
        for &value in &copy.insts {
            caller[value].args.iter_mut().for_each(|arg| *arg = values[arg.index()]);
        }
        copy.exit.args_mut().iter_mut().for_each(|arg| *arg = values[arg.index()]);
        copy.exit.successors_mut().for_each(|target| *target = Block::new(first_block + target.index()));
        if let (Exit::Return(result), false) = (&copy.exit, is_tail) {
            copy.exit = Exit::Jump(after, Args::from_slice(&[*result]));
        }
        caller.blocks.push(copy);
    }
    caller[block].exit = Exit::Jump(Block::new(first_block), args);
}

/// Extends the callee's sites by the call, so that a stack trace still shows it.
struct Sites {
    call: Site,
    copies: FxHashMap<Site, Site>,
}

impl Sites {
    fn within_call(&mut self, module: &mut Module, site: Site) -> Site {
        if site == Site::NONE || self.call == Site::NONE {
            return if site == Site::NONE { self.call } else { site };
        }
        if let Some(&copy) = self.copies.get(&site) {
            return copy;
        }
        let caller = self.within_call(module, module[site].caller);
        let copy = module.sites.push(SiteData { caller, ..module[site] });
        self.copies.insert(site, copy);
        copy
    }
}
