//! What memory an instruction or a whole call can change.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Effect, Func, Function, Module, Op, Value};

use crate::call_graph::CallGraph;

/// Fields, globals and arrays, hashed to bits. Two places that share a bit are taken to overlap.
pub type Places = u128;

const FIELD_BITS: usize = 80;
const GLOBAL_BITS: usize = 31;
const ARRAY_BITS: usize = 16;
const ALL_ARRAYS: Places = ((1 << ARRAY_BITS) - 1) << (FIELD_BITS + GLOBAL_BITS);
/// No store sets this bit, so it marks the calls that may capture or resume a continuation.
const SUSPENDS: Places = 1 << (FIELD_BITS + GLOBAL_BITS + ARRAY_BITS);

pub struct Effects {
    writes: SecondaryMap<Func, Places>,
    dynamic_writes: Places,
}

impl Effects {
    pub fn new(module: &Module, calls: &CallGraph) -> Self {
        let mut effects = Self { writes: SecondaryMap::new(), dynamic_writes: 0 };
        let insts = |func: Func| module[func].insts().map(move |value| (&module[func], value));
        // A dynamic call can do what any function does; in an open module, what any function ever will.
        let everything =
            calls.callees_first().flat_map(insts).map(|(function, value)| effects.writes(module, function, value));
        effects.dynamic_writes = if module.is_open { Places::MAX } else { everything.fold(0, |all, own| all | own) };
        for group in &calls.groups {
            let own =
                group.iter().copied().flat_map(insts).map(|(function, value)| effects.writes(module, function, value));
            let writes = own.fold(0, |all, own| all | own);
            group.iter().for_each(|&func| effects.writes[func] = writes);
        }
        effects
    }

    pub fn of(module: &Module) -> Self {
        Self::new(module, &CallGraph::new(module))
    }

    pub fn writes(&self, module: &Module, function: &Function, value: Value) -> Places {
        match function[value].op {
            Op::Store(_) | Op::StoreGlobal(_) | Op::StoreElement(_) => touched(module, function, value),
            Op::Call(callee) => self.writes[callee],
            Op::Primitive(primitive) if primitive.suspends => Places::MAX,
            Op::Primitive(primitive) if primitive.effect == Effect::Writes => !SUSPENDS,
            op if op.is_dynamic_call() => self.dynamic_writes,
            _ => 0,
        }
    }

    /// Whether the code after this instruction may run more than once for one run of the code before it.
    pub fn may_suspend(&self, module: &Module, function: &Function, value: Value) -> bool {
        self.writes(module, function, value) & SUSPENDS != 0
    }
}

/// The places that a load or a store refers to. An immutable field is no place: nothing can change it.
pub fn touched(module: &Module, function: &Function, value: Value) -> Places {
    let inst = &function[value];
    match inst.op {
        Op::Load(field) | Op::Store(field) => Places::from(module[field].is_mutable) << (field.index() % FIELD_BITS),
        Op::LoadGlobal(global) | Op::StoreGlobal(global) => 1 << (FIELD_BITS + global.index() % GLOBAL_BITS),
        Op::LoadElement(_) | Op::StoreElement(_) => {
            let shapes = function[inst.args[0]].shapes;
            let arrays =
                module.sets.iter(shapes).filter(|&shape| matches!(module[shape].form, dragoman_ir::Form::Array(_)));
            let bits = arrays.map(|shape| 1 << (FIELD_BITS + GLOBAL_BITS + shape.index() % ARRAY_BITS));
            if shapes.is_unbounded() { ALL_ARRAYS } else { bits.fold(0, |all, bit| all | bit) }
        }
        _ => 0,
    }
}
