//! Running one instance on sets of shapes instead of values.

use cranelift_entity::EntityRef;
use dragoman_ir::{
    Binary, Block, Const, Effect, Element, Exit, Field, Function, Inst, Op, Primitive, Scoped, Set, Shape, Trait, Type,
    Unary, Value,
};

use super::cells::Place;
use super::{Analysis, Facts, Instance, Plan, Sets, Source};

/// One pass over an instance's blocks.
struct Pass<'a> {
    source: &'a Source,
    facts: &'a mut Facts,
    /// What the tests above have left of a value's shapes.
    narrowed: Scoped<Value, Set>,
    /// What the test that leads to each block has found out.
    learned: Vec<Option<(Value, Set)>>,
    /// Whether something changed that an earlier block depends on.
    needs_another: bool,
}

impl Pass<'_> {
    fn shapes(&self, value: Value) -> Set {
        self.narrowed.get(value).unwrap_or(self.facts.values[value.index()])
    }
}

impl Analysis<'_> {
    pub(super) fn evaluate(&mut self, instance: Instance) {
        let source = self.source(self.instances[instance].func);
        let (function, data) = (&source.function, &mut self.instances[instance]);
        let mut facts = data.facts.take().expect("an instance is not evaluated within itself");
        if facts.reached.is_empty() {
            facts.reached = vec![false; function.blocks.len()];
            facts.reached[Block::ENTRY.index()] = true;
            facts.values = function
                .values
                .values()
                .map(|inst| if let Op::Const(_) = inst.op { inst.shapes } else { Set::EMPTY })
                .collect();
            for constant in function.values.keys().filter_map(|value| function.as_constant(value)) {
                self.constant(constant);
            }
        }
        for (&param, &shapes) in function.params().iter().zip(&self.instances[instance].params.clone()) {
            facts.values[param.index()] = self.within(shapes, function[param].shapes);
        }
        self.active.push(instance);
        let learned = vec![None; function.blocks.len()];
        let mut pass =
            Pass { source: &source, facts: &mut facts, narrowed: Scoped::default(), learned, needs_another: true };
        while std::mem::take(&mut pass.needs_another) && self.steps_left > 0 {
            for &block in source.dominators.preorder() {
                if pass.facts.reached[block.index()] {
                    self.block(&mut pass, instance, block);
                }
            }
        }
        self.active.pop();
        self.instances[instance].facts = Some(facts);
    }

    fn block(&mut self, pass: &mut Pass, instance: Instance, block: Block) {
        let (function, data) = (&pass.source.function, &pass.source.function[block]);
        self.steps_left = self.steps_left.saturating_sub(1 + data.insts.len());
        pass.narrowed.enter(block, &pass.source.dominators);
        if let Some((value, shapes)) = pass.learned[block.index()] {
            pass.narrowed.set(value, shapes);
        }
        for &value in &data.insts {
            let inst = &function[value];
            let args: Sets = inst.args.iter().map(|&arg| pass.shapes(arg)).collect();
            let (shapes, plan) = self.inst(function, value, &args);
            if let Some(plan) = plan {
                pass.facts.plans.insert(value, plan);
            }
            // What an earlier analysis found is still true.
            let shapes = self.within(shapes, inst.shapes);
            let known = &mut pass.facts.values[value.index()];
            *known = self.module.sets.union(*known, shapes);
            // Nothing follows an instruction that has no result yet, such as a call that has not been seen to return.
            if known.is_empty() {
                return;
            }
        }
        match &data.exit {
            Exit::Jump(target, args) => self.jump(pass, block, *target, args),
            Exit::Branch(condition, targets) => branch(pass, function, *condition, *targets),
            Exit::Switch(value, cases) => {
                let mut remaining = pass.shapes(*value);
                for &(shapes, target) in cases {
                    let matched = self.within(remaining, shapes);
                    reach(pass, target, *value, matched);
                    remaining = self.module.sets.difference(remaining, matched);
                }
            }
            Exit::Return(value) => self.grow(self.instances[instance].result, pass.shapes(*value)),
            Exit::Unreachable => {}
        }
    }

    fn jump(&mut self, pass: &mut Pass, from: Block, target: Block, args: &[Value]) {
        let function = &pass.source.function;
        let passed: Sets = args.iter().map(|&arg| pass.shapes(arg)).collect();
        let mut has_grown = !std::mem::replace(&mut pass.facts.reached[target.index()], true);
        for (&param, shapes) in function[target].params.iter().zip(passed) {
            let shapes = self.within(shapes, function[param].shapes);
            let known = &mut pass.facts.values[param.index()];
            let grown = self.module.sets.union(*known, shapes);
            has_grown |= std::mem::replace(known, grown) != grown;
        }
        pass.needs_another |= has_grown && pass.source.ranks[target.index()] <= pass.source.ranks[from.index()];
    }

    fn inst(&mut self, function: &Function, value: Value, args: &[Set]) -> (Set, Option<Plan>) {
        let inst = &function[value];
        let shapes = match inst.op {
            Op::Unary(Unary::Not) => truths(can_be(args[0], false), can_be(args[0], true)),
            Op::Binary(Binary::Eq) => truths(!self.module.sets.intersection(args[0], args[1]).is_empty(), true),
            Op::Select => self.module.sets.union(args[1], args[2]),
            Op::Box => args[0],
            Op::Unbox => args[0].built_in_common(Set::of_type(inst.ty)),
            Op::Immediate(shape) => Set::only(shape),
            Op::New(shape) => {
                let shape = if shape == Shape::VECTOR {
                    self.phantom(value, Some(args.len()))
                } else {
                    self.variant(shape, args)
                };
                self.allocate(shape, args)
            }
            Op::NewArray(shape) => {
                let shape = if shape == Shape::VECTOR { self.phantom(value, None) } else { shape };
                self.allocate(shape, &args[1..])
            }
            Op::Length => return (Set::INT, Some(Plan::Length(self.common_length(args[0])))),
            Op::Load(field) if self.variants.is_capture[field] => {
                self.read_all(self.module.sets.iter(args[0]).map(|shape| Place::Capture(shape, field)))
            }
            Op::Load(field) => self.read(Place::Field(field)),
            Op::LoadGlobal(global) => self.read(Place::Global(global)),
            Op::LoadElement(Element::Value) => self.load_element(args[0], function.as_constant(inst.args[1])),
            Op::Store(_) | Op::StoreGlobal(_) | Op::StoreElement(Element::Value) => self.store(function, inst, args),
            Op::Primitive(primitive) => self.primitive(primitive, args),
            Op::Has(wanted) => {
                let (yes, no) = self.split(args[0], wanted);
                return (truths(!yes.is_empty(), !no.is_empty()), Some(Plan::Split(yes, no)));
            }
            Op::GetProperty(name) => return (self.get_property(args[0], name), Some(Plan::Operand(args[0]))),
            Op::SetProperty(name) => {
                self.set_property(args[0], name, args[1]);
                return (Set::ALL, Some(Plan::Operand(args[0])));
            }
            Op::Call(_) | Op::CallValue | Op::Apply | Op::Invoke(_) => return self.call(inst, args),
            _ => Set::of_type(inst.ty),
        };
        (shapes, None)
    }

    fn allocate(&mut self, shape: Shape, contents: &[Set]) -> Set {
        self.cells.sole_objects.insert(shape, None);
        self.fill(shape, contents);
        Set::only(shape)
    }

    fn store(&mut self, function: &Function, inst: &Inst, args: &[Set]) -> Set {
        match inst.op {
            Op::Store(field) => self.write(Place::Field(field), args[1]),
            Op::StoreGlobal(global) => self.write(Place::Global(global), args[0]),
            _ => self.store_element(args[0], function.as_constant(inst.args[1]), args[2]),
        }
        Set::of_type(Type::Void)
    }

    fn primitive(&mut self, primitive: &Primitive, args: &[Set]) -> Set {
        const CONTAINERS: Set = Set::built_in(&[Shape::PAIR, Shape::VECTOR]);
        let gives = primitive.gives.map(Set::from_mask);
        let reaches_container = |shapes: &Set| !shapes.without(Set::BUILT_IN.without(CONTAINERS)).is_empty();
        let changes_containers =
            primitive.effect == Effect::Writes && !primitive.suspends && args.iter().any(reaches_container);
        if changes_containers || gives.is_none_or(|shapes| !shapes.built_in_common(CONTAINERS).is_empty()) {
            args.iter().for_each(|&shapes| self.write(Place::Runtime, shapes));
            let anything = self.read(Place::Runtime);
            return self.within(anything, gives.unwrap_or(Set::ALL));
        }
        gives.unwrap_or_default()
    }

    /// The shapes that may have a trait, and those that may not.
    fn split(&mut self, shapes: Set, wanted: Trait) -> (Set, Set) {
        if let Trait::Responds(name) = wanted {
            let lookup = self.look_up(shapes, name);
            return (lookup.finding, lookup.missing);
        }
        let yes = self.having(shapes, wanted);
        (yes, self.module.sets.difference(shapes, yes))
    }

    /// Takes note of a new list of these items, and gives its shape.
    pub(super) fn fill_list(&mut self, items: &[Set]) -> Set {
        const LIST: Set = Set::built_in(&[Shape::PAIR, Shape::EMPTY]);
        items.iter().for_each(|&item| self.write(Place::Field(Field::CAR), item));
        self.write(Place::Field(Field::CDR), LIST);
        if items.is_empty() { Set::only(Shape::EMPTY) } else { Set::PAIR }
    }
}

fn branch(pass: &mut Pass, function: &Function, condition: Value, [yes, no]: [Block; 2]) {
    let (inst, outcomes) = (&function[condition], pass.shapes(condition));
    let split = match (inst.op, pass.facts.plans.get(&condition)) {
        (Op::Unary(Unary::Not), _) => return branch(pass, function, inst.args[0], [no, yes]),
        (_, Some(&Plan::Split(having, lacking))) => Some((inst.args[0], having, lacking)),
        (Op::Binary(Binary::Eq), _) if function[inst.args[0]].ty == Type::Any => {
            let is_singleton = |value: Value| {
                matches!(function.as_constant(value), Some(Const::NIL | Const::EMPTY | Const::UNSET | Const::Bool(_)))
            };
            [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])]
                .into_iter()
                .find(|&(_, other)| is_singleton(other))
                .map(|(value, other)| {
                    let (shapes, singleton) = (pass.shapes(value), function[other].shapes);
                    (value, shapes.built_in_common(singleton), shapes.without(singleton))
                })
        }
        _ => None,
    };
    for (truth, target) in [(true, yes), (false, no)].into_iter().filter(|&(truth, _)| can_be(outcomes, truth)) {
        match split {
            Some((value, having, lacking)) => reach(pass, target, value, if truth { having } else { lacking }),
            None => reach(pass, target, condition, Set::of_truth(truth)),
        }
    }
}

fn reach(pass: &mut Pass, target: Block, value: Value, shapes: Set) {
    if !shapes.is_empty() {
        pass.facts.reached[target.index()] = true;
        pass.learned[target.index()] = Some((value, shapes));
    }
}

fn can_be(shapes: Set, truth: bool) -> bool {
    !shapes.built_in_common(Set::of_truth(truth)).is_empty()
}

fn truths(can_hold: bool, can_fail: bool) -> Set {
    let impossible = [(true, can_hold), (false, can_fail)].into_iter().filter(|&(_, is_possible)| !is_possible);
    impossible.fold(Set::BOOL, |truths, (truth, _)| truths.without(Set::of_truth(truth)))
}
