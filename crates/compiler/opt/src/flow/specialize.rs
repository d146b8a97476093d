//! Rewriting the program with what the analysis found. Each instance that can run becomes a function.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{Builder, Const, Exit, Field, Func, Function, Op, Set, Shape, StaticData, Trait, Type, Value};
use rustc_hash::FxHashSet;

use super::cells::Place;
use super::dispatch::Dispatch;
use super::properties::Layout;
use super::{Analysis, Facts, Instance, Plan};
use crate::outcome::Outcome;

impl Analysis<'_> {
    pub(super) fn apply(mut self, entry: Instance) {
        let live = self.live_instances(entry);
        self.describe_memory();
        let layout = self.lay_out(&live);
        let dispatch = self.declare_functions(&live);
        let rewriter = Rewriter { layout, dispatch };
        for &instance in &live {
            let (func, mut facts) =
                (rewriter.dispatch.func(instance), self.instances[instance].facts.take().unwrap_or_default());
            let mut function = std::mem::take(&mut self.module[func]);
            self.record(&mut function, &mut facts);
            self.module[func] = function;
            Builder::rewrite(self.module, func, |builder, value| {
                rewriter.rewrite(builder, value, facts.plans.get(&value))
            });
        }
        self.update_tables(entry, &rewriter.dispatch);
    }

    fn live_instances(&self, entry: Instance) -> Vec<Instance> {
        let mut dynamic: Vec<Instance> = self.dynamic.values().copied().collect();
        dynamic.sort_unstable_by_key(|instance| instance.index());
        let mut seen = FxHashSet::default();
        let mut pending: Vec<Instance> = dynamic.into_iter().chain([entry]).collect();
        while let Some(instance) = pending.pop() {
            if !seen.insert(instance) {
                continue;
            }
            for plan in self.instances[instance].facts.iter().flat_map(|facts| facts.plans.values()) {
                match plan {
                    Plan::Call(callee) | Plan::Hub(callee, _) => pending.push(*callee),
                    Plan::Cases(_, targets) => pending.extend(targets.iter().filter_map(|target| target.instance)),
                    _ => {}
                }
            }
        }
        self.instances.keys().filter(|instance| seen.contains(instance)).collect()
    }

    fn describe_memory(&mut self) {
        for field in self.module.fields.keys() {
            self.module[field].shapes = self.project(self.cells.peek(Place::Field(field)).unwrap_or_default());
        }
        for global in self.module.globals.keys() {
            self.module[global].shapes = self.project(self.cells.peek(Place::Global(global)).unwrap_or_default());
        }
    }

    fn declare_functions(&mut self, live: &[Instance]) -> Dispatch {
        let (mut funcs, mut copies) = (SecondaryMap::new(), SecondaryMap::<Func, u32>::new());
        for &instance in live {
            let original = self.instances[instance].func;
            let mut function = self.module[original].clone();
            copies[original] += 1;
            if copies[original] > 1 {
                function.name = format!("{}#{}", function.name.split('#').next().unwrap_or_default(), copies[original]);
            }
            funcs[instance] = Some(self.module.functions.push(function));
        }
        let module = &*self.module;
        let dynamic = |func: Option<Func>| funcs[*self.dynamic.get(&func?)?];
        let delegates = module.declared_shapes().filter_map(|shape| module[shape].delegate);
        Dispatch {
            methods: std::mem::take(&mut self.methods.own),
            delegates: delegates.map(|field| (field, module[field].shapes)).collect(),
            bad_call: dynamic(module.bad_call),
            bad_invoke: dynamic(module.bad_invoke),
            funcs,
        }
    }

    /// Writes the shapes into the function, and cuts off what cannot run.
    fn record(&mut self, function: &mut Function, facts: &mut Facts) {
        for plan in facts.plans.values_mut() {
            if let Plan::Cases(shapes, _) | Plan::Split(_, shapes) = plan {
                *shapes = self.project(*shapes);
            }
        }
        for (value, inst) in function.values.iter_mut() {
            inst.shapes = self.project(facts.values[value.index()]);
            if let (Op::New(_), Some(variant)) = (inst.op, inst.shapes.single()) {
                inst.op = Op::New(variant);
            }
        }
        for (block, data) in function.blocks.iter_mut() {
            if let Exit::Switch(_, cases) = &mut data.exit {
                cases.iter_mut().for_each(|(shapes, _)| *shapes = self.widen(*shapes));
            }
            let last = data.insts.iter().position(|value| facts.values[value.index()].is_empty());
            if !facts.reached[block.index()] {
                (data.insts, data.exit) = (Vec::new(), Exit::Unreachable);
            // A loop of tail calls that never ends must still run in constant space.
            } else if let Some(last) = last.filter(|&last| !function.values[data.insts[last]].is_tail) {
                data.insts.truncate(last + 1);
                data.exit = Exit::Unreachable;
            }
        }
        let mut constants: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        for value in function.values.keys().filter(|&value| !function[value].is_tail).collect::<Vec<_>>() {
            let shape = function[value].shapes.single().filter(|shape| !shape.is_built_in());
            let sole = shape.and_then(|shape| *self.cells.sole_objects.get(&shape)?);
            constants[value] = sole.map(|object| function.constant(self.module, Const::Static(object), Type::Any));
        }
        function.map_uses(|value| constants[value].unwrap_or(value));
    }

    /// Nothing is looked up by name any more, and only the clauses that dynamic calls reach are kept.
    fn update_tables(&mut self, entry: Instance, dispatch: &Dispatch) {
        let module = &mut *self.module;
        (module.entry, module.bad_call, module.bad_invoke) = (dispatch.func(entry), dispatch.bad_call, None);
        for shape in module.declared_shapes() {
            let data = &mut module[shape];
            data.clauses =
                data.clauses.iter().filter_map(|clause| Some(dispatch.func(*self.dynamic.get(clause)?))).collect();
            (data.methods, data.delegate, data.is_open) = (Vec::new(), None, false);
        }
        for object in module.statics.keys() {
            let count = module[module[object].shape()].fields.len();
            if let StaticData::Values(_, values) = &mut module[object] {
                values.resize(count.max(values.len()), Const::UNSET);
            }
        }
        module.remove_unreachable();
        let functions = module.functions.values();
        let stores = functions.flat_map(|function| function.insts().map(|value| function[value].op));
        let stored: FxHashSet<Field> =
            stores.filter_map(|op| if let Op::Store(field) = op { Some(field) } else { None }).collect();
        let shared = module.declared_shapes().filter(|&shape| module[shape].is_read_by_runtime).chain([Shape::PAIR]);
        let may_be_written = self.cells.peek(Place::Runtime).is_some();
        let shared: FxHashSet<Field> =
            shared.filter(|_| may_be_written).flat_map(|shape| module[shape].fields.clone()).collect();
        for (field, data) in module.fields.iter_mut() {
            data.is_mutable &= stored.contains(&field) || shared.contains(&field);
        }
    }
}

struct Rewriter {
    layout: Layout,
    dispatch: Dispatch,
}

impl Rewriter {
    fn rewrite(&self, builder: &mut Builder, value: Value, plan: Option<&Plan>) -> Option<Value> {
        match (builder.function[value].op, plan) {
            (Op::New(shape), _) if builder.module[shape].is_open => {
                let (count, unset) = (builder.module[shape].fields.len(), builder.constant(Const::UNSET));
                builder.function[value].args.resize(count, unset);
            }
            (_, Some(&Plan::Length(Some(length)))) => {
                return Some(builder.raw(Const::Int(length as i64), builder.type_of(value)));
            }
            (_, Some(Plan::Call(instance))) => builder.function[value].op = Op::Call(self.dispatch.func(*instance)),
            (_, Some(Plan::Hub(instance, kept))) => {
                let inst = &mut builder.function[value];
                (inst.op, inst.args) =
                    (Op::Call(self.dispatch.func(*instance)), kept.iter().map(|&index| inst.args[index]).collect());
            }
            (Op::Invoke(name), Some(Plan::Cases(receivers, targets))) => {
                return Some(self.dispatch.invoke(builder, value, name, *receivers, targets));
            }
            (_, Some(Plan::Cases(callees, targets))) => {
                return Some(self.dispatch.call_value(builder, value, *callees, targets));
            }
            (Op::Has(wanted), Some(&Plan::Split(yes, no))) => return Some(self.has(builder, value, wanted, yes, no)),
            (_, Some(&Plan::Operand(objects))) => return self.property(builder, value, objects),
            _ => {}
        }
        None
    }

    fn has(&self, builder: &mut Builder, test: Value, wanted: Trait, yes: Set, no: Set) -> Value {
        let object = builder.function[test].args[0];
        match wanted {
            _ if yes.is_empty() || no.is_empty() => builder.bool(no.is_empty()),
            Trait::Responds(name) if !builder.module.sets.intersection(yes, no).is_empty() => {
                let shapes = builder.module.sets.union(yes, no);
                self.dispatch.responds(builder, object, shapes, name)
            }
            _ => builder.is(object, yes),
        }
    }

    fn property(&self, builder: &mut Builder, access: Value, objects: Set) -> Option<Value> {
        let op @ (Op::GetProperty(name) | Op::SetProperty(name)) = builder.function[access].op else { return None };
        let field = builder.module.sets.iter(objects).find_map(|shape| self.layout.fields.get(&(shape, name)).copied());
        let Some(field) = field else { return Some(builder.constant(Const::UNSET)) };
        if op == Op::SetProperty(name) || builder.module.sets.is_subset(objects, self.layout.owners[&field]) {
            builder.function[access].op = if op == Op::SetProperty(name) { Op::Store(field) } else { Op::Load(field) };
            return None;
        }
        let (object, outcome, has, lacks) =
            (builder.function[access].args[0], Outcome::of(builder, access), builder.block(), builder.block());
        builder.branch_on_shape(object, self.layout.owners[&field], has, lacks);
        let loaded = builder.switch_to(has).load(object, field);
        builder.function[loaded].shapes = builder.function[access].shapes;
        outcome.deliver(builder, loaded);
        let unset = builder.switch_to(lacks).constant(Const::UNSET);
        outcome.deliver(builder, unset);
        Some(outcome.finish(builder))
    }
}
