//! The shape of each class, the place of each variable, and the function of each method.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::{self as ir, Element, Field, Form, Func, Global, Module, Name, Set, Shape, ShapeData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::Rule;
use super::{NULL, representation, strings};
use crate::ast::{ExprId, ExprKind, VariableId};
use crate::builtins::Builtin;
use crate::classes::{Body, MethodId, Type};
use crate::program::Program;

#[derive(Default)]
pub struct Layout {
    pub places: FxHashMap<VariableId, Place>,
    /// The functions that are declared but have no body yet.
    pub pending: VecDeque<(Routine, Func)>,
    functions: FxHashMap<Routine, Func>,
    /// For `IO` and the program's own classes.
    classes: FxHashMap<Type, ClassLayout>,
    /// The method that each one overrides in the end, which may be itself. It gives them all a name and a signature.
    roots: FxHashMap<MethodId, MethodId>,
    overridden: FxHashSet<MethodId>,
    /// Each `new ArrayAny` has a shape of its own, so that the optimizer learns what each array holds.
    array_shapes: FxHashMap<ExprId, Shape>,
    /// The one shape of all arrays in an open module.
    open_array_shape: Option<Shape>,
}

#[derive(Clone, Copy)]
struct ClassLayout {
    shape: Shape,
    /// Shapes are numbered in preorder, so a class and its descendants have this many consecutive numbers.
    extent: u32,
}

#[derive(Clone, Copy)]
pub enum Place {
    Local(Value),
    Field(Field),
    /// A variable that was defined at the prompt.
    Global(Global),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Routine {
    Method(MethodId),
    /// Makes an object, and initializes it.
    New(Type),
    /// A constructor, which those of the subclasses call too.
    Initialize(Type),
    /// Prints an object at the prompt.
    Show(Type),
    Rule(Rule),
}

/// The name under which every class of an open module has its [`Routine::Show`].
pub const SHOW: &str = "show";

impl Layout {
    /// Lays out the classes that have no shape yet, and gives them in preorder.
    pub fn add_classes(&mut self, program: &Program, module: &mut Module) -> Vec<Type> {
        let classes = self.new_classes_in_preorder(program);
        for method in classes.iter().flat_map(|&class| program.table.own_methods(class)) {
            let overridden = program.table.overridden(method);
            self.overridden.extend(overridden);
            self.roots.insert(method, overridden.map_or(method, |overridden| self.root(overridden)));
        }
        for &class in &classes {
            let shape = self.shape_data(class, program, module);
            self.classes.insert(class, ClassLayout { shape: module.add_shape(shape), extent: 1 });
        }
        for &class in classes.iter().rev() {
            let extent = self.classes[&class].extent;
            if let Some(parent) = program.table.classes[class].parent.and_then(|parent| self.classes.get_mut(&parent)) {
                parent.extent += extent;
            }
        }
        self.add_array_shapes(program, module);
        classes
    }

    fn new_classes_in_preorder(&self, program: &Program) -> Vec<Type> {
        let is_new = |class: Type| class != Type::ANY && class.is_extensible() && !self.classes.contains_key(&class);
        let mut children: SecondaryMap<Type, Vec<Type>> = SecondaryMap::new();
        let mut stack = Vec::new();
        for (class, data) in program.table.classes.iter().rev().filter(|&(class, _)| is_new(class)) {
            data.parent.filter(|&parent| is_new(parent)).map_or(&mut stack, |parent| &mut children[parent]).push(class);
        }
        std::iter::from_fn(|| stack.pop().inspect(|&class| stack.extend(&children[class]))).collect()
    }

    fn shape_data(&mut self, class: Type, program: &Program, module: &mut Module) -> ShapeData {
        let table = &program.table;
        let mut shape = ShapeData::record(table.name(class), Vec::new());
        if let Some(parent) = table.classes[class].parent.and_then(|parent| self.classes.get(&parent)) {
            shape.fields.clone_from(&module[parent.shape].fields);
            shape.methods.clone_from(&module[parent.shape].methods);
        }
        for attribute in table.own_attributes(class) {
            let name = format!("{}.{}", table.name(class), program.ast.variables[attribute].name.text);
            let field = module.add_field(name, representation(program.facts.variable_types[attribute]), true);
            self.places.insert(attribute, Place::Field(field));
            shape.fields.push(field);
        }
        let mut methods = Vec::new();
        for method in table.own_methods(class) {
            if self.is_virtual(self.root(method), program, module) {
                methods.push((self.selector(method, program, module), Routine::Method(method)));
            }
        }
        if module.is_open {
            methods.extend([module.name(SHOW), marker(class, module)].map(|name| (name, Routine::Show(class))));
        }
        let replaced: FxHashSet<Name> = methods.iter().map(|&(name, _)| name).collect();
        shape.methods.retain(|(name, _)| !replaced.contains(name));
        shape
            .methods
            .extend(methods.into_iter().map(|(name, routine)| (name, self.function(routine, program, module))));
        shape
    }

    fn add_array_shapes(&mut self, program: &Program, module: &mut Module) {
        let array = |name| ShapeData { label: "ArrayAny".into(), ..ShapeData::new(name, Form::Array(Element::Value)) };
        if module.is_open {
            self.open_array_shape.get_or_insert_with(|| module.add_shape(array("ArrayAny".into())));
            return;
        }
        for (expr, data) in &program.ast.exprs {
            if matches!(data.kind, ExprKind::New(_)) && program.facts.expr_types[expr] == Type::ARRAY {
                let name = format!("ArrayAny.{}", self.array_shapes.len() + 1);
                self.array_shapes.insert(expr, module.add_shape(array(name)));
            }
        }
    }

    pub fn shape(&self, class: Type) -> Shape {
        self.classes[&class].shape
    }

    pub fn array_shape(&self, site: ExprId) -> Shape {
        self.open_array_shape.unwrap_or_else(|| self.array_shapes[&site])
    }

    /// The shapes of the values that a case of this type takes, unless more subclasses may yet be defined.
    pub fn shapes(&self, ty: Type, module: &mut Module) -> Option<Set> {
        Some(match ty {
            Type::NULL => NULL,
            Type::ANY => Set::ALL.without(NULL),
            Type::UNIT => Set::only(Shape::UNIT),
            Type::INT => Set::INT,
            Type::BOOLEAN => Set::BOOL,
            Type::STRING => strings::SHAPES,
            Type::ARRAY => module.sets.of(self.array_shapes.values().copied().chain(self.open_array_shape)),
            _ if module.is_open => return None,
            _ => {
                let ClassLayout { shape: Shape(first), extent } = self.classes[&ty];
                module.sets.of((first..first + extent).map(Shape))
            }
        })
    }

    /// Whether a call that finds this method in the static type of its receiver may run another.
    pub fn is_virtual(&self, method: MethodId, program: &Program, module: &Module) -> bool {
        let data = &program.table.methods[method];
        let is_final = !data.owner.is_extensible() || matches!(data.body, Body::Builtin(Builtin::Abort));
        if module.is_open { !is_final } else { self.overridden.contains(&method) }
    }

    /// The name under which a method and its overrides are invoked.
    pub fn selector(&self, method: MethodId, program: &Program, module: &mut Module) -> Name {
        let root = self.root(method);
        let name = program.table.qualified_name(root);
        // At the prompt a class can be defined again, with other signatures.
        module.name(&if module.is_open { format!("{name}.{}", root.index()) } else { name })
    }

    pub fn function(&mut self, routine: Routine, program: &Program, module: &mut Module) -> Func {
        if let Some(&func) = self.functions.get(&routine) {
            return func;
        }
        let (name, parameters, result) = self.signature(routine, program);
        let func = module.declare(name, &parameters, result);
        self.functions.insert(routine, func);
        self.pending.push_back((routine, func));
        func
    }

    fn signature(&self, routine: Routine, Program { table, .. }: &Program) -> (String, Vec<ir::Type>, ir::Type) {
        use ir::Type::Any;
        let of_class = |class| table.classes[class].parameters.iter().map(|parameter| representation(parameter.ty));
        match routine {
            Routine::Method(method) => {
                let root = &table.methods[self.root(method)];
                let parameters = root.parameters.iter().map(|parameter| representation(parameter.ty));
                (
                    table.qualified_name(method),
                    [Any].into_iter().chain(parameters).collect(),
                    representation(root.result),
                )
            }
            Routine::New(class) => (format!("{}.new", table.name(class)), of_class(class).collect(), Any),
            Routine::Initialize(class) => {
                (format!("{}.this", table.name(class)), [Any].into_iter().chain(of_class(class)).collect(), Any)
            }
            Routine::Show(class) => (format!("{SHOW}.{}", table.name(class)), vec![Any], Any),
            Routine::Rule(rule) => rule.signature(),
        }
    }

    fn root(&self, method: MethodId) -> MethodId {
        self.roots.get(&method).copied().unwrap_or(method)
    }
}

/// In an open module, the name of a method that only this class and its descendants have.
pub fn marker(class: Type, module: &mut Module) -> Name {
    module.name(&format!("is.{class}"))
}
