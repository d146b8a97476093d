//! A whole program: its functions, and the shapes, fields, globals and constants that they share.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_base::Span;
use dragoman_runtime::image::LIST_ENTRY;
use dragoman_runtime::shape::{BUILT_IN, FIRST_DECLARED};
use rustc_hash::FxHashMap;

use crate::{Const, Form, Function, Set, Sets, Shape, StaticData, Type};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

indices! {
    Func "func";
    Field "field";
    Global "global";
    /// An object that exists before the program starts.
    Static "static";
    /// An interned string: of a property, a method, a symbol or a text.
    Name "name";
    /// A place in the source, with the inlined calls that led to it.
    Site "site";
}

impl Field {
    pub const CAR: Field = Field(0);
    pub const CDR: Field = Field(1);
}

impl Site {
    /// The site of code that no source stands for. Traces skip it, and inlining gives it the site of the call.
    pub const NONE: Site = Site(0);
}

#[derive(Debug, Clone)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    shapes: Vec<ShapeData>,
    pub fields: PrimaryMap<Field, FieldData>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub statics: PrimaryMap<Static, StaticData>,
    pub sites: PrimaryMap<Site, SiteData>,
    pub sets: Sets,
    names: PrimaryMap<Name, Arc<str>>,
    name_numbers: FxHashMap<Arc<str>, Name>,
    /// Takes nothing and gives any value.
    pub entry: Func,
    /// Called in place of a value that does not take the arguments given. Its parameters are the callee, and as
    /// `Int`s the number of arguments given and the number expected (-1 for no function). It does not return.
    pub bad_call: Option<Func>,
    /// The same for a method, with the object that holds it.
    pub bad_invoke: Option<Func>,
    /// The name of the runtime's [`dragoman_runtime::Manner`] for this program's faults.
    pub manner: &'static str,
    /// Whether more code may be added while the program runs, which rules out whole-program analysis.
    pub is_open: bool,
    /// What a dynamic call does when the callee has no entry for it. Lowering fills this in.
    pub default_entries: Entries,
    /// Whether an earlier piece of this open module has been loaded, with all the default entries.
    pub continues: bool,
}

/// The function for a dynamic call with each small number of arguments, and for one with a list.
pub type Entries = [Option<Func>; LIST_ENTRY + 1];

#[derive(Debug, Clone)]
pub struct ShapeData {
    pub name: String,
    /// What the runtime prints for such a value.
    pub label: String,
    pub form: Form,
    /// Shapes may share a field, as a class and its subclasses do. In an open module they keep it at one place.
    pub fields: Vec<Field>,
    /// Whether properties can be stored on it under any name.
    pub is_open: bool,
    /// Whether primitives read its fields, which must then stay as they are declared.
    pub is_read_by_runtime: bool,
    /// A method's first parameter is the object that holds it.
    pub methods: Vec<(Name, Func)>,
    /// The field that holds the object in which a missing method is looked for next.
    pub delegate: Option<Field>,
    /// A call of such a value runs the first of these that takes its arguments, with the value itself first.
    /// Their parameters and results are all of type `Any`.
    pub clauses: Vec<Func>,
    /// The number of arguments that the first clause takes, for error messages. A shape without one is not callable.
    pub arity: Option<u32>,
    /// What lowering turns the clauses into.
    pub entries: Entries,
}

#[derive(Debug, Clone)]
pub struct FieldData {
    pub name: String,
    pub ty: Type,
    /// Whether it can be stored to after the object is made.
    pub is_mutable: bool,
    /// What it can hold.
    pub shapes: Set,
}

#[derive(Debug, Clone)]
pub struct GlobalData {
    pub name: String,
    pub ty: Type,
    /// With [`Const::Undefined`], the front end promises that no load comes before the first store.
    pub initial: Const,
    /// What it can hold.
    pub shapes: Set,
}

#[derive(Debug, Clone, Copy)]
pub struct SiteData {
    pub span: Span,
    /// The function whose text holds the span, as a stack trace names it.
    pub function: Name,
    pub caller: Site,
}

impl Module {
    /// A module whose entry function is declared, but not yet defined.
    pub fn new(manner: &'static str) -> Self {
        let mut shapes: Vec<_> = BUILT_IN.iter().map(|&(name, form)| ShapeData::new(name, form)).collect();
        shapes.resize(FIRST_DECLARED as usize, ShapeData::new("", Form::Singleton));
        let mut module = Self {
            functions: PrimaryMap::new(),
            shapes,
            fields: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            statics: PrimaryMap::new(),
            sites: PrimaryMap::new(),
            sets: Sets::default(),
            names: PrimaryMap::new(),
            name_numbers: FxHashMap::default(),
            entry: Func(0),
            bad_call: None,
            bad_invoke: None,
            manner,
            is_open: false,
            default_entries: Entries::default(),
            continues: false,
        };
        module[Shape::PAIR].fields =
            vec![module.add_field("car", Type::Any, true), module.add_field("cdr", Type::Any, true)];
        let function = module.name("");
        module.sites.push(SiteData { span: Span::NONE, function, caller: Site::NONE });
        module.entry = module.declare("main", &[], Type::Any);
        module
    }

    /// Adds a function whose body a [`crate::Builder`] can write later.
    pub fn declare(&mut self, name: impl Into<String>, parameters: &[Type], result: Type) -> Func {
        self.functions.push(Function::new(name.into(), parameters, result))
    }

    /// Takes a function out to be worked on, and leaves its signature for the calls to it.
    pub fn take(&mut self, func: Func) -> Function {
        let function = &self[func];
        let parameters: Vec<Type> = function.params().iter().map(|&param| function[param].ty).collect();
        let mut signature = Function::new(String::new(), &parameters, function.result);
        (signature.has_rest, signature.hint) = (function.has_rest, function.hint);
        std::mem::replace(&mut self[func], signature)
    }

    /// The functions that have bodies.
    pub fn defined(&self) -> Vec<Func> {
        self.functions.iter().filter(|(_, function)| function.has_body()).map(|(func, _)| func).collect()
    }

    /// Drops the bodies of the functions that nothing can start or call.
    pub fn remove_unreachable(&mut self) {
        let mut kept: PrimaryMap<Func, Function> = self.functions.keys().map(|_| Function::default()).collect();
        self.reachable(self.roots()).into_iter().for_each(|func| kept[func] = std::mem::take(&mut self[func]));
        self.functions = kept;
    }

    pub fn add_shape(&mut self, shape: ShapeData) -> Shape {
        self.shapes.push(shape);
        Shape(self.shapes.len() as u32 - 1)
    }

    /// Makes a shape callable, or gives it one more way to be called.
    pub fn add_clause(&mut self, shape: Shape, clause: Func) {
        let arity = self[clause].fixed_parameters() as u32 - 1;
        self[shape].arity.get_or_insert(arity);
        self[shape].clauses.push(clause);
    }

    pub fn add_field(&mut self, name: impl Into<String>, ty: Type, is_mutable: bool) -> Field {
        self.fields.push(FieldData { name: name.into(), ty, is_mutable, shapes: Set::of_type(ty) })
    }

    pub fn add_global(&mut self, name: impl Into<String>, ty: Type, initial: Const) -> Global {
        self.globals.push(GlobalData { name: name.into(), ty, initial, shapes: Set::of_type(ty) })
    }

    pub fn add_static(&mut self, data: StaticData) -> Const {
        Const::Static(self.statics.push(data))
    }

    pub fn name(&mut self, text: &str) -> Name {
        self.name_numbers.get(text).copied().unwrap_or_else(|| {
            let name = self.names.push(text.into());
            self.name_numbers.insert(self.names[name].clone(), name);
            name
        })
    }

    pub fn shape_count(&self) -> usize {
        self.shapes.len()
    }

    pub fn declared_shapes(&self) -> impl Iterator<Item = Shape> + use<> {
        (FIRST_DECLARED..self.shapes.len() as u32).map(Shape)
    }

    /// The clause that a call with this many arguments runs.
    pub fn clause(&self, shape: Shape, arguments: usize) -> Option<Func> {
        self[shape].clauses.iter().copied().find(|&clause| self[clause].accepts(1 + arguments))
    }

    /// A copy for the compiler to consume, in which only the functions that `roots` can call have bodies.
    pub fn fork(&self, roots: impl IntoIterator<Item = Func>) -> Module {
        let reached = self.reachable(roots);
        let mut functions: PrimaryMap<_, _> = self.functions.keys().map(|_| Function::default()).collect();
        reached.into_iter().for_each(|func| functions[func] = self[func].clone());
        Module {
            functions,
            shapes: self.shapes.clone(),
            fields: self.fields.clone(),
            globals: self.globals.clone(),
            statics: self.statics.clone(),
            sites: self.sites.clone(),
            sets: self.sets.clone(),
            names: self.names.clone(),
            name_numbers: self.name_numbers.clone(),
            ..*self
        }
    }

    /// The functions that the runtime or a dynamic call can start.
    pub fn roots(&self) -> Vec<Func> {
        let handlers =
            [Some(self.entry), self.bad_call, self.bad_invoke].into_iter().chain(self.default_entries).flatten();
        handlers.chain(self.shapes.iter().flat_map(ShapeData::functions)).collect()
    }

    /// `roots` and all that they call directly, in the order found.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Func>) -> Vec<Func> {
        let mut seen = vec![false; self.functions.len()];
        let mut is_new = |func: &Func| !std::mem::replace(&mut seen[func.0 as usize], true);
        let mut found: Vec<Func> = roots.into_iter().filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&func) = found.get(next) {
            found.extend(self[func].callees().filter(&mut is_new));
            next += 1;
        }
        found
    }
}

impl ShapeData {
    pub fn new(name: impl Into<String>, form: Form) -> Self {
        let name = name.into();
        Self {
            label: name.clone(),
            name,
            form,
            fields: Vec::new(),
            is_open: false,
            is_read_by_runtime: false,
            methods: Vec::new(),
            delegate: None,
            clauses: Vec::new(),
            arity: None,
            entries: Entries::default(),
        }
    }

    pub fn record(name: impl Into<String>, fields: Vec<Field>) -> Self {
        Self { fields, ..Self::new(name, Form::Record) }
    }

    pub fn method(&self, name: Name) -> Option<Func> {
        self.methods.iter().find(|(own, _)| *own == name).map(|&(_, func)| func)
    }

    /// Its clauses, entries and methods.
    pub fn functions(&self) -> impl Iterator<Item = Func> {
        let methods = self.methods.iter().map(|&(_, func)| func);
        self.clauses.iter().copied().chain(self.entries.into_iter().flatten()).chain(methods)
    }
}

macro_rules! tables {
    ($($index:ty => $table:ident: $data:ty, $key:expr;)*) => {$(
        impl Index<$index> for Module {
            type Output = $data;
            #[inline]
            fn index(&self, index: $index) -> &$data {
                &self.$table[$key(index)]
            }
        }
        impl IndexMut<$index> for Module {
            #[inline]
            fn index_mut(&mut self, index: $index) -> &mut $data {
                &mut self.$table[$key(index)]
            }
        }
    )*};
}

tables! {
    Func => functions: Function, std::convert::identity;
    Shape => shapes: ShapeData, Shape::index;
    Field => fields: FieldData, std::convert::identity;
    Global => globals: GlobalData, std::convert::identity;
    Static => statics: StaticData, std::convert::identity;
    Site => sites: SiteData, std::convert::identity;
}

impl Index<Name> for Module {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        &self.names[name]
    }
}
