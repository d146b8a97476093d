//! Classes. A method's parameters are the class that holds it, `this`, and those that the source names.

use dragoman_ir::{Builder, Func, Hint, Module, Shape, ShapeData, Trait, Type, Value};

use super::functions::Pending;
use super::{Body, Lasting, faults};
use crate::ast::{Class, Function, Superclass};

const INITIALIZER: &str = "init";
/// Methods that no program can name. Every class has the first, and the second comes with an initializer.
const IS_CLASS: &str = "is a class";
pub const INITIALIZER_ARITY: &str = "arity of init";

/// The name of the hidden method that makes `object.method` a value.
pub fn binder_name(method: &str) -> String {
    format!("bind {method}")
}

#[derive(Clone, Copy)]
pub struct ClassShapes {
    class: Shape,
    instance: Shape,
}

impl<'a> Body<'a, '_> {
    pub(super) fn class(&mut self, class: &'a Class) {
        let superclass = class.superclass.as_ref().map(|superclass| self.superclass(superclass));
        let (name, environment) = (&*class.variable.name.text, self.environment(&class.variable, &class.methods));
        let module = &mut *self.b.module;
        let delegate = superclass.map(|_| module.add_field("superclass", Type::Any, false));
        let fields = delegate.into_iter().chain(environment.captures.iter().map(|&(_, field)| field)).collect();
        let class_field = module.add_field("class", Type::Any, false);
        let instance = ShapeData {
            label: format!("{name} instance"),
            is_open: true,
            ..ShapeData::record(name, vec![class_field])
        };
        let class_data =
            ShapeData { label: name.into(), delegate, ..ShapeData::record(format!("{name}.class"), fields) };
        let shapes = ClassShapes {
            instance: module.add_shape(ShapeData { delegate: Some(class_field), ..instance }),
            class: module.add_shape(class_data),
        };
        add_constant_method(module, shapes.class, IS_CLASS, 0);

        // Of two methods with one name, the later wins.
        let mut seen = rustc_hash::FxHashSet::default();
        for function in class.methods.iter().rev().filter(|method| seen.insert(&method.name.text)) {
            let func = add_method(module, shapes, name, function);
            self.script.pending.push(Pending { func, function, environment: environment.clone() });
            if &*function.name.text == INITIALIZER {
                self.script.lasting.arities.insert(function.parameters.len());
                add_constant_method(module, shapes.class, INITIALIZER_ARITY, function.parameters.len());
                add_constructor(module, shapes, function.parameters.len(), |b, args| _ = b.call(func, args));
            }
        }
        if module[shapes.class].clauses.is_empty() {
            match superclass {
                Some(_) => self.script.lasting.heirs.push(shapes),
                None => add_constructor(module, shapes, 0, |_, _| {}),
            }
        }
        self.close(&class.variable, shapes.class, &environment, superclass);
    }

    fn superclass(&mut self, superclass: &Superclass) -> Value {
        let (value, marker) = (self.read(&superclass.value), self.b.module.name(IS_CLASS));
        let not_a_class = faults::BAD_SUPERCLASS.block(self.b.at(superclass.value.name.span), &[value]);
        // An instance responds to all that its class does, but cannot be called.
        for wanted in [Trait::Callable, Trait::Responds(marker)] {
            let holds = self.b.has(value, wanted);
            self.b.require(holds, not_a_class);
        }
        self.declare(self.script.resolution.variable_of(&superclass.variable), value);
        value
    }
}

fn add_named(module: &mut Module, class: Shape, name: &str, func: Func) {
    let name = module.name(name);
    module[class].methods.push((name, func));
}

fn add_constant_method(module: &mut Module, class: Shape, name: &str, number: usize) {
    let func = module.declare(name, &[Type::Any], Type::Int);
    add_named(module, class, name, func);
    let mut b = Builder::new(module, func);
    let number = b.int(number as i64);
    b.ret(number);
    b.finish();
}

/// Declares a method, and writes what makes it a value: a record of the class and the receiver, with a clause.
fn add_method(module: &mut Module, shapes: ClassShapes, class: &str, function: &Function) -> Func {
    let (name, arity) = (&*function.name.text, function.parameters.len());
    let method = module.declare(format!("{class}.{name}"), &vec![Type::Any; 2 + arity], Type::Any);
    add_named(module, shapes.class, name, method);

    let fields = ["class", "this"].map(|field| module.add_field(field, Type::Any, false));
    let bound = ShapeData {
        label: format!("<fn {name}>"),
        ..ShapeData::record(format!("{class}.{name}.bound"), fields.into())
    };
    let (bound, clause) = (
        module.add_shape(bound),
        module.declare(format!("{class}.{name}.bound"), &vec![Type::Any; 1 + arity], Type::Any),
    );
    module.add_clause(bound, clause);
    let mut b = Builder::new(module, clause);
    let params = b.function.params().to_vec();
    let args = [&fields.map(|field| b.load(params[0], field)), &params[1..]].concat();
    let result = b.call(method, &args);
    b.ret(result);
    b.finish();

    let binder = module.declare(format!("{class}.{name}.bind"), &[Type::Any; 2], Type::Any);
    add_named(module, shapes.class, &binder_name(name), binder);
    let mut b = Builder::new(module, binder);
    let object = b.new_object(bound, &[b.param(0), b.param(1)]);
    b.ret(object);
    b.finish();
    method
}

/// `initialize` is given the class, the new instance and the call's arguments.
fn add_constructor(
    module: &mut Module,
    shapes: ClassShapes,
    arity: usize,
    initialize: impl FnOnce(&mut Builder, &[Value]),
) {
    let func = module.declare(format!("{}.new", module[shapes.instance].name), &vec![Type::Any; 1 + arity], Type::Any);
    module[func].hint = Hint::Constructor;
    module.add_clause(shapes.class, func);
    let mut b = Builder::new(module, func);
    let mut args = b.function.params().to_vec();
    let instance = b.new_object(shapes.instance, &args[..1]);
    args.insert(1, instance);
    initialize(&mut b, &args);
    b.ret(instance);
    b.finish();
}

/// A superclass is known only at run time, so a class without an initializer takes what any initializer takes.
pub(super) fn complete_heirs(module: &mut Module, lasting: &Lasting) {
    let initializer = module.name(INITIALIZER);
    for (&shapes, &arity) in
        lasting.heirs.iter().flat_map(|heir| lasting.arities.iter().map(move |arity| (heir, arity)))
    {
        if module.clause(shapes.class, arity).is_some() {
            continue;
        }
        add_constructor(module, shapes, arity, |b, args| {
            let (inherited, none, done) = (b.block(), b.block(), b.block());
            let has_initializer = b.has(args[0], Trait::Responds(initializer));
            b.branch(has_initializer, inherited, none);
            b.switch_to(inherited).invoke(args[0], initializer, &args[1..], Type::Any);
            b.jump(done, &[]);
            let (expected, given) = (b.switch_to(none).int(0), b.int(arity as i64));
            if arity == 0 {
                b.jump(done, &[])
            } else {
                faults::wrong_count(b, expected, given)
            }
            b.switch_to(done);
        });
    }
}
