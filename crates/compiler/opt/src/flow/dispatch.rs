//! Turning a dynamic call into a switch over direct ones.

use cranelift_entity::SecondaryMap;
use dragoman_ir::{Block, Builder, Exit, Field, Func, Name, Set, Shape, Type, Value};
use rustc_hash::FxHashMap;

use super::Instance;
use super::calls::Target;
use crate::outcome::{Outcome, build_list, call_handler};

/// What the analysis found, as far as calls need it.
pub struct Dispatch {
    /// The function that each instance becomes.
    pub funcs: SecondaryMap<Instance, Option<Func>>,
    pub methods: FxHashMap<(Shape, Name), Func>,
    /// What each delegate field can hold.
    pub delegates: FxHashMap<Field, Set>,
    pub bad_call: Option<Func>,
    pub bad_invoke: Option<Func>,
}

impl Dispatch {
    pub fn func(&self, instance: Instance) -> Func {
        self.funcs[instance].expect("what a live instance calls is live")
    }

    pub fn call_value(&self, builder: &mut Builder, call: Value, callees: Set, targets: &[Target]) -> Value {
        let (args, outcome, start) =
            (builder.function[call].args.clone(), Outcome::of(builder, call), builder.current_block());
        let mut cases = Vec::new();
        for &Target { func, shapes, instance } in targets {
            let (block, fixed) = (builder.block(), builder.module[func].fixed_parameters());
            cases.push((shapes, block));
            let mut passed = args[..fixed].to_vec();
            if builder.switch_to(block).module[func].has_rest {
                passed.push(build_list(builder, &args[fixed..]));
            }
            let result = builder.call(self.func(instance.expect("a clause is chosen by its arity")), &passed);
            outcome.deliver(builder, result);
        }
        let rejected = cases.iter().fold(callees, |rest, &(shapes, _)| builder.module.sets.difference(rest, shapes));
        let reject = builder.aside(|builder| {
            let (given, expected) = (builder.int(args.len() as i64 - 1), builder.primitive("call_arity", &args[..1]));
            call_handler(builder, self.bad_call, args[0], given, expected);
        });
        cases.extend((!rejected.is_empty()).then_some((rejected, reject)));
        builder.switch_to(start).exit(Exit::Switch(args[0], cases));
        outcome.finish(builder)
    }

    pub fn invoke(&self, builder: &mut Builder, call: Value, name: Name, receivers: Set, targets: &[Target]) -> Value {
        let (args, outcome, start) =
            (builder.function[call].args.clone(), Outcome::of(builder, call), builder.current_block());
        let mut found = FxHashMap::default();
        for &Target { func, instance, .. } in targets {
            let block = builder.join(Type::Any);
            found.insert(Some(func), block);
            let passed = [&[builder.enter_join(block)], &args[1..]].concat();
            if let Some(instance) = instance {
                let result = builder.call(self.func(instance), &passed);
                outcome.deliver(builder, result);
            } else {
                let counts =
                    [args.len(), builder.module[func].params().len()].map(|count| builder.int(count as i64 - 1));
                call_handler(builder, self.bad_invoke, passed[0], counts[0], counts[1]);
            }
        }
        self.search(builder.switch_to(start), args[0], receivers, name, |method| found.get(&method).copied());
        outcome.finish(builder)
    }

    /// Whether an object responds, where its shape alone does not say.
    pub fn responds(&self, builder: &mut Builder, object: Value, shapes: Set, name: Name) -> Value {
        let (start, join) = (builder.current_block(), builder.join(Type::Bool));
        let [yes, no] = [true, false].map(|truth| {
            let (block, truth) = (builder.join(Type::Any), builder.bool(truth));
            builder.switch_to(block).jump(join, &[truth]);
            block
        });
        self.search(builder.switch_to(start), object, shapes, name, |method| {
            Some(if method.is_some() { yes } else { no })
        });
        builder.enter_join(join)
    }

    /// Follows the delegates, and jumps with the holder to the block that `end` gives for its method. Where the callee
    /// ignores its holder, as most do, the loads are dead and one switch on the object is left.
    fn search(
        &self,
        builder: &mut Builder,
        object: Value,
        shapes: Set,
        name: Name,
        end: impl Fn(Option<Func>) -> Option<Block>,
    ) {
        let mut steps: FxHashMap<Shape, Block> = FxHashMap::default();
        let mut pending = vec![(builder.current_block(), object, shapes)];
        while let Some((block, holder, shapes)) = pending.pop() {
            let mut ways: Vec<(Block, Shape)> = Vec::new();
            for shape in builder.module.sets.iter(shapes) {
                let next = match (self.methods.get(&(shape, name)), builder.module[shape].delegate) {
                    (None, Some(field)) => Some(*steps.entry(shape).or_insert_with(|| {
                        let step = builder.join(Type::Any);
                        let object = builder.enter_join(step);
                        pending.push((step, builder.load(object, field), self.delegates[&field]));
                        step
                    })),
                    (method, _) => end(method.copied()),
                };
                ways.extend(next.map(|next| (next, shape)));
            }
            ways.sort_unstable();
            let cases = ways.chunk_by(|a, b| a.0 == b.0).map(|ways| {
                let case = builder.block();
                builder.switch_to(case).jump(ways[0].0, &[holder]);
                (builder.module.sets.of(ways.iter().map(|way| way.1)), case)
            });
            let exit = Exit::Switch(holder, cases.collect());
            builder.switch_to(block).exit(exit);
        }
    }
}
