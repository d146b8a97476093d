//! Following calls: choosing the callees, and the instance of each.

use dragoman_ir::{Builder, Exit, Field, Func, Hint, Inst, Name, Op, Set, Shape, Trait, Type, Value};
use smallvec::SmallVec;

use super::cells::Place;
use super::{Analysis, Facts, Instance, InstanceData, Plan, Sets};
use crate::inline::heat::bulk;

/// A call with more callees than this goes through a hub, so that the analysis and the code stay linear.
const MOST_CASES: usize = 4;
/// A hub with more closures than this uses the table of dynamic calls instead of a switch.
const MOST_HUB_CASES: usize = 12;
/// The most instructions and blocks in all the clones of one function, beyond the two that any may have.
const MOST_CLONED: usize = 2000;
/// Callees are evaluated at once, which recurses, to this depth.
const MOST_ACTIVE: usize = 2000;

/// One callee of a dynamic call. It has no instance if it takes another number of arguments.
#[derive(Clone, Copy)]
pub struct Target {
    pub func: Func,
    /// The shapes that lead to it.
    pub shapes: Set,
    pub instance: Option<Instance>,
}

/// A function that does nothing but one dynamic call, shared by all the sites where that has many callees.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hub {
    op: Op,
    result: Type,
    /// Each argument's type, or nothing where it is the first argument again.
    arguments: Vec<Option<Type>>,
}

impl Analysis<'_> {
    pub(super) fn call(&mut self, inst: &Inst, args: &[Set]) -> (Set, Option<Plan>) {
        let is_in_hub = self.active.last().is_some_and(|&caller| self.is_hub[self.instances[caller].func]);
        match inst.op {
            Op::Call(func) => {
                let (instance, result) = self.call_specialized(func, args, |_| false);
                (result, Some(Plan::Call(instance)))
            }
            Op::Invoke(name) if is_in_hub || self.look_up(args[0], name).found.len() <= MOST_CASES => {
                self.invoke(inst, name, args)
            }
            Op::CallValue => {
                let callable = self.having(args[0], Trait::Callable);
                let most = if is_in_hub { MOST_HUB_CASES } else { MOST_CASES };
                match self.module.sets.iter(callable).nth(most) {
                    None => self.call_value(args, false),
                    Some(_) if is_in_hub => (self.call_value(args, true).0, Some(Plan::Dynamic)),
                    Some(_) => self.call_hub(inst, args),
                }
            }
            Op::Apply if is_in_hub => (self.apply_list(args[0]), Some(Plan::Dynamic)),
            _ => self.call_hub(inst, args),
        }
    }

    fn call_hub(&mut self, inst: &Inst, args: &[Set]) -> (Set, Option<Plan>) {
        let source = self.source(self.instances[self.active[self.active.len() - 1]].func);
        let is_repeat = |index: usize| index > 0 && inst.args[index] == inst.args[0] && inst.op != Op::CallValue;
        let arguments = (0..args.len()).map(|index| (!is_repeat(index)).then(|| source.function[inst.args[index]].ty));
        let func = self.hub(Hub { op: inst.op, result: inst.ty, arguments: arguments.collect() });
        let kept: SmallVec<[usize; 4]> = (0..args.len()).filter(|&index| !is_repeat(index)).collect();
        let floats = kept.iter().map(|&index| if args[index] == Set::FLOAT { Set::FLOAT } else { Set::ALL });
        let instance = self.instance_within_budget(func, floats.collect());
        (self.pass(instance, &kept.iter().map(|&index| args[index]).collect::<Sets>()), Some(Plan::Hub(instance, kept)))
    }

    fn hub(&mut self, hub: Hub) -> Func {
        if let Some(&func) = self.hubs.get(&hub) {
            return func;
        }
        let name =
            if let Op::Invoke(name) = hub.op { format!("dispatch.{}", &self.module[name]) } else { "dispatch".into() };
        let func = self.module.declare(name, &hub.arguments.iter().flatten().copied().collect::<Vec<_>>(), hub.result);
        let mut builder = Builder::new(self.module, func);
        let mut params = builder.function.params().to_vec().into_iter();
        let first = builder.param(0);
        let args: Vec<Value> = hub.arguments.iter().map(|ty| ty.and_then(|_| params.next()).unwrap_or(first)).collect();
        let result = builder.push(hub.op, &args, hub.result);
        builder.tail_return(result);
        builder.finish();
        self.hubs.insert(hub, func);
        self.is_hub[func] = true;
        func
    }

    fn invoke(&mut self, inst: &Inst, name: Name, args: &[Set]) -> (Set, Option<Plan>) {
        let lookup = self.look_up(args[0], name);
        let (mut result, mut targets) = (Set::EMPTY, Vec::new());
        let is_receiver = |index: usize| inst.args[index] == inst.args[0];
        for found in &lookup.found {
            let mut target = Target { func: found.func, shapes: found.receivers, instance: None };
            if self.module[found.func].params().len() == args.len() {
                let mut passed: Sets = (0..args.len())
                    .map(|index| if is_receiver(index) { found.receivers } else { args[index] })
                    .collect();
                passed[0] = found.holders;
                let (instance, own) = self.call_specialized(found.func, &passed, is_receiver);
                (target.instance, result) = (Some(instance), self.module.sets.union(result, own));
            } else {
                self.call_handler(self.module.bad_invoke, found.holders);
            }
            targets.push(target);
        }
        (result, Some(Plan::Cases(lookup.finding, targets)))
    }

    fn call_value(&mut self, args: &[Set], is_dynamic: bool) -> (Set, Option<Plan>) {
        let (mut result, mut targets, mut rejected) = (Set::EMPTY, Vec::new(), Vec::new());
        let mut clauses: Vec<(Func, Shape)> = Vec::new();
        for shape in self.module.sets.iter(args[0]) {
            match self.module.clause(shape, args.len() - 1) {
                Some(func) => clauses.push((func, shape)),
                None => rejected.push(shape),
            }
        }
        self.steps_left = self.steps_left.saturating_sub(clauses.len());
        clauses.sort_unstable();
        let first_variant = self.variants.first;
        for rows in clauses.chunk_by(|a, b| a.0 == b.0 && (is_dynamic || b.1.index() < first_variant)) {
            let (func, fixed) = (rows[0].0, self.module[rows[0].0].fixed_parameters());
            let mut passed = Sets::from_slice(&args[..fixed]);
            passed[0] = if let [(_, only)] = rows {
                Set::only(*only)
            } else {
                self.module.sets.of(rows.iter().map(|row| row.1))
            };
            if self.module[func].has_rest {
                passed.push(self.fill_list(&args[fixed..]));
            }
            let (instance, own) = if is_dynamic {
                self.call_dynamic(func, &passed)
            } else {
                self.call_specialized(func, &passed, |_| false)
            };
            targets.push(Target { func, shapes: passed[0], instance: Some(instance) });
            result = self.module.sets.union(result, own);
        }
        let rejected = self.module.sets.of(rejected);
        self.call_handler(self.module.bad_call, rejected);
        (result, Some(Plan::Cases(args[0], targets)))
    }

    /// The list may have any length, and any element of any list.
    fn apply_list(&mut self, callees: Set) -> Set {
        self.fill_list(&[]);
        let (element, mut result) = (self.read(Place::Field(Field::CAR)), Set::EMPTY);
        for shape in self.module.sets.iter(callees) {
            for func in self.module[shape].clauses.clone() {
                let mut passed = Sets::from_elem(element, self.module[func].fixed_parameters());
                passed[0] = Set::only(shape);
                passed.extend(self.module[func].has_rest.then_some(Set::built_in(&[Shape::PAIR, Shape::EMPTY])));
                if !passed.contains(&Set::EMPTY) {
                    let own = self.call_dynamic(func, &passed).1;
                    result = self.module.sets.union(result, own);
                }
            }
        }
        self.call_handler(self.module.bad_call, callees);
        result
    }

    fn call_handler(&mut self, handler: Option<Func>, callees: Set) {
        if let Some(handler) = handler.filter(|_| !callees.is_empty()) {
            self.call_dynamic(handler, &[callees, Set::INT, Set::INT]);
        }
    }

    fn call_dynamic(&mut self, func: Func, args: &[Set]) -> (Instance, Set) {
        let instance = self
            .dynamic
            .get(&func)
            .copied()
            .unwrap_or_else(|| self.instance(func, Sets::from_elem(Set::ALL, args.len())));
        self.dynamic.insert(func, instance);
        (instance, self.pass(instance, args))
    }

    /// A float is worth a clone because it can stay unboxed; a closure or a receiver, because calls become direct.
    fn call_specialized(&mut self, func: Func, args: &[Set], is_receiver: impl Fn(usize) -> bool) -> (Instance, Set) {
        let returns = self.module[func].hint == Hint::Cold
            && self.module[func].blocks.values().any(|block| matches!(block.exit, Exit::Return(_)));
        let part = |(index, &shapes): (usize, &Set)| match shapes.single() {
            _ if self.module[func].hint == Hint::Cold => {
                if returns {
                    number_kinds(shapes)
                } else {
                    Set::ALL
                }
            }
            Some(Shape::FLOAT) => shapes,
            Some(shape) if shape.index() >= self.variants.first => shapes,
            Some(shape) if index == 0 && self.module[shape].clauses.contains(&func) => Set::ALL,
            Some(shape) if is_receiver(index) || self.module[shape].arity.is_some() => shapes,
            _ => Set::ALL,
        };
        let instance = self.instance_within_budget(func, args.iter().enumerate().map(part).collect());
        (instance, self.pass(instance, args))
    }

    fn instance_within_budget(&mut self, func: Func, key: Sets) -> Instance {
        let key = (func, key);
        if let Some(&instance) = self.by_key.get(&key) {
            return instance;
        }
        let (size, count) = (bulk(&self.module[func]), self.clones[func]);
        if count > 0 && (size > self.clone_budget || (count > 1 && count * size > MOST_CLONED)) {
            return self.instance(func, Sets::from_elem(Set::ALL, key.1.len()));
        }
        self.clone_budget -= if count > 0 { size } else { 0 };
        self.clones[func] += 1;
        self.instance(func, key.1)
    }

    pub(super) fn instance(&mut self, func: Func, key: Sets) -> Instance {
        let params = Sets::from_elem(Set::EMPTY, key.len());
        let knows_closures =
            key.iter().filter_map(|part| part.single()).any(|shape| self.module[shape].arity.is_some());
        *self.by_key.entry((func, key)).or_insert_with(|| {
            let (result, facts) = (self.cells.add(), Some(Facts::default()));
            self.instances.push(InstanceData { func, params, result, facts, is_queued: false, knows_closures })
        })
    }

    /// Gives an instance more arguments, and gives its result so far.
    fn pass(&mut self, instance: Instance, args: &[Set]) -> Set {
        let data = &mut self.instances[instance];
        let mut has_grown = data.facts.as_ref().is_some_and(|facts| facts.reached.is_empty());
        for (param, &arg) in data.params.iter_mut().zip(args) {
            let grown = self.module.sets.union(*param, arg);
            has_grown |= std::mem::replace(param, grown) != grown;
        }
        // The caller cannot go on without a result, and would have to start again for each call that it makes.
        let is_awaited = data.facts.is_some() && self.cells.shapes(data.result).is_empty();
        if (has_grown || data.is_queued) && is_awaited && self.active.len() < MOST_ACTIVE {
            data.is_queued = false;
            self.evaluate(instance);
        } else if has_grown {
            self.enqueue(instance);
        }
        self.read_cell(self.instances[instance].result)
    }
}

/// A cold function that returns is the slow path of some arithmetic. It is cloned for the kinds of numbers that it is
/// given, or one site's ratio would become a possible result at all the others.
fn number_kinds(shapes: Set) -> Set {
    const NUMBERS: Set = Set::built_in(&[Shape::INT, Shape::FLOAT, Shape::RATIO, Shape::COMPLEX, Shape::FLOAT_COMPLEX]);
    Some(shapes.built_in_common(NUMBERS)).filter(|kinds| !kinds.is_empty()).unwrap_or(Set::ALL)
}
