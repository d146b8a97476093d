//! What the names in a module probably mean. Nothing here is trusted: generated code checks it as it runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inlining;
use crate::bytecode::ConstantKind;
use crate::ir::{Function, InstData, Op};

#[derive(Default)]
pub struct Facts<'a> {
    /// The names that the module binds. Any other global is taken for a builtin.
    globals: FxHashSet<&'a str>,
    /// The globals that `import` binds, each with the name of its module.
    pub modules: FxHashMap<&'a str, &'a str>,
    /// The globals that `from math import` binds, each with its name there.
    pub math_functions: FxHashMap<&'a str, &'a str>,
    /// The indices of the functions of each name: at the top level, in classes, and under `@property`.
    pub functions: FxHashMap<&'a str, Vec<usize>>,
    pub methods: FxHashMap<&'a str, Vec<usize>>,
    pub getters: FxHashMap<&'a str, Vec<usize>>,
    /// Whether anything suggests floats. If not, arithmetic gets no fast path for them.
    pub has_floats: bool,
    /// For each function that can be inlined, the number of operations that this takes.
    pub inline_costs: FxHashMap<usize, usize>,
}

impl<'a> Facts<'a> {
    pub fn gather(functions: &[Function<'a>]) -> Self {
        let mut facts = Self::default();
        for (index, function) in functions.iter().enumerate() {
            function.insts.values().for_each(|inst| facts.note(function, inst, index == 0));
        }
        facts.list_definitions(functions, 0);
        inlining::find_candidates(functions, &mut facts);
        facts
    }

    pub fn is_builtin(&self, name: &str) -> bool {
        !self.globals.contains(name)
    }

    /// The name of the module that an instruction loads, if it seems to load one.
    pub fn module_loaded_by(&self, function: &Function, inst: &InstData) -> Option<&'a str> {
        let loads_global = matches!(inst.op, Op::LoadGlobal | Op::LoadName);
        self.modules.get(function.name_of(inst)).copied().filter(|_| loads_global)
    }

    /// Whether an instruction seems to load an attribute of a module.
    pub fn reads_module(&self, function: &Function, inst: &InstData) -> bool {
        let owner = (inst.op == Op::LoadAttribute).then(|| function.maker(inst.inputs[0])).flatten();
        owner.is_some_and(|owner| self.module_loaded_by(function, owner).is_some())
    }

    fn note(&mut self, function: &Function<'a>, inst: &InstData, is_top_level: bool) {
        let name = function.name_of(inst);
        self.has_floats |= match inst.op {
            Op::Constant => matches!(function.constant_of(inst).kind, ConstantKind::Float(_)),
            Op::Binary => inst.operator() == "/",
            _ => ["float", "math", "random"].contains(&name),
        };
        if inst.op != Op::StoreGlobal && !(inst.op == Op::StoreName && is_top_level) {
            return;
        }
        self.globals.insert(name);
        let Some(maker) = function.maker(inst.inputs[0]) else { return };
        let source = maker.kept.first().and_then(|&module| function.maker(module));
        if maker.op == Op::ImportName {
            self.modules.insert(name, function.name_of(maker));
        } else if maker.op == Op::ImportFrom && source.is_some_and(|source| function.name_of(source) == "math") {
            self.math_functions.insert(name, function.name_of(maker));
        }
    }

    /// Lists what the function at `index` defines, and gives the index after all the code inside it.
    fn list_definitions(&mut self, functions: &[Function<'a>], index: usize) -> usize {
        let parent = &functions[index];
        let mut next = index + 1;
        let getters: FxHashSet<u32> = getter_constants(parent).collect();
        for (constant, _) in
            (0..).zip(&parent.code.constants).filter(|(_, constant)| constant.kind == ConstantKind::Code)
        {
            let table = match () {
                () if parent.code.is_function() || !functions[next].code.is_function() => None,
                () if index == 0 => Some(&mut self.functions),
                () if getters.contains(&constant) => Some(&mut self.getters),
                () => Some(&mut self.methods),
            };
            table.into_iter().for_each(|table| table.entry(&functions[next].code.name).or_default().push(next));
            next = self.list_definitions(functions, next);
        }
        next
    }
}

/// The constants that are the code of a function under `@property`.
fn getter_constants<'f>(class: &'f Function) -> impl Iterator<Item = u32> + 'f {
    class.insts.values().filter(|inst| inst.op == Op::Call && inst.inputs.len() == 2).filter_map(|call| {
        class.maker(call.inputs[0]).filter(|decorator| class.name_of(decorator) == "property")?;
        let mut maker = class.maker(call.inputs[1])?;
        while matches!(maker.op, Op::MakeFunction | Op::SetFunctionAttribute) {
            maker = class.maker(*maker.inputs.last()?)?;
        }
        (maker.op == Op::Constant).then_some(maker.argument)
    })
}
