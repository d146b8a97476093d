//! The class table: every class with its attributes and the signatures of its methods, and the rules of conformance.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use dragoman_base::Span;
use rustc_hash::FxHashMap;

use crate::ast::{ClassDeclId, ExprId, VariableId};
use crate::builtins::{self, Builtin};

/// A class. Every static type of Cool is one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);
entity_impl!(Type, "class");

impl Type {
    /// The type of an expression that holds an error, which then causes no other.
    pub const ERROR: Type = Type(0);
    pub const NOTHING: Type = Type(1);
    pub const NULL: Type = Type(2);
    pub const ANY: Type = Type(3);
    pub const UNIT: Type = Type(4);
    pub const INT: Type = Type(5);
    pub const BOOLEAN: Type = Type(6);
    pub const STRING: Type = Type(7);
    pub const ARRAY: Type = Type(8);
    pub const IO: Type = Type(9);

    pub fn is_built_in(self) -> bool {
        self.0 <= Type::IO.0
    }

    pub fn is_nullable(self) -> bool {
        !matches!(self, Type::NOTHING | Type::UNIT | Type::INT | Type::BOOLEAN)
    }

    pub fn is_extensible(self) -> bool {
        self == Type::ANY || self.0 >= Type::IO.0
    }

    pub fn is_instantiable(self) -> bool {
        self.0 >= Type::ARRAY.0
    }
}

impl Default for Type {
    fn default() -> Self {
        Type::ERROR
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MethodId(u32);
entity_impl!(MethodId, "method");

#[derive(Debug, Clone)]
pub struct ClassTable {
    pub classes: PrimaryMap<Type, Class>,
    pub methods: PrimaryMap<MethodId, Method>,
    /// The classes that a program can name.
    pub by_name: FxHashMap<String, Type>,
}

#[derive(Debug, Clone, Default)]
pub struct Class {
    pub name: String,
    pub declaration: Option<ClassDeclId>,
    /// Absent for `Any`, and for a class whose parent is in error.
    pub parent: Option<Type>,
    /// The number of ancestors.
    pub depth: usize,
    pub parameters: Vec<Parameter>,
    /// Those that the class itself declares, like `methods`.
    pub attributes: FxHashMap<String, VariableId>,
    pub methods: FxHashMap<String, MethodId>,
}

#[derive(Debug, Clone)]
pub struct Method {
    pub owner: Type,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub body: Body,
    pub span: Span,
    pub name_span: Span,
    pub result_span: Span,
}

#[derive(Debug, Clone)]
pub enum Body {
    Builtin(Builtin),
    Written { parameters: Vec<VariableId>, expr: ExprId },
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub type_span: Span,
}

impl Default for ClassTable {
    fn default() -> Self {
        let mut table = Self { classes: PrimaryMap::new(), methods: PrimaryMap::new(), by_name: FxHashMap::default() };
        builtins::declare(&mut table);
        table
    }
}

impl ClassTable {
    pub fn name(&self, class: Type) -> &str {
        &self.classes[class].name
    }

    /// The class, its parent, and so on up to `Any`.
    pub fn ancestry(&self, class: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(class), |&class| self.classes[class].parent)
    }

    pub fn method(&self, class: Type, name: &str) -> Option<MethodId> {
        self.ancestry(class).find_map(|class| self.classes[class].methods.get(name).copied())
    }

    /// The attribute called `name`, and the class that declares it.
    pub fn attribute(&self, class: Type, name: &str) -> Option<(Type, VariableId)> {
        self.ancestry(class).find_map(|class| Some((class, *self.classes[class].attributes.get(name)?)))
    }

    /// `Any.equals`, which `==` calls.
    pub fn equals(&self) -> MethodId {
        self.classes[Type::ANY].methods["equals"]
    }

    pub fn overridden(&self, method: MethodId) -> Option<MethodId> {
        let method = &self.methods[method];
        self.method(self.classes[method.owner].parent?, &method.name)
    }

    pub fn own_methods(&self, class: Type) -> Vec<MethodId> {
        in_written_order(&self.classes[class].methods)
    }

    pub fn own_attributes(&self, class: Type) -> Vec<VariableId> {
        in_written_order(&self.classes[class].attributes)
    }

    /// The inherited attributes, from the top down, and then the class's own.
    pub fn all_attributes(&self, class: Type) -> Vec<VariableId> {
        let ancestry: Vec<Type> = self.ancestry(class).collect();
        ancestry.into_iter().rev().flat_map(|class| self.own_attributes(class)).collect()
    }

    pub fn add_method(&mut self, method: Method) {
        let (owner, name) = (method.owner, method.name.clone());
        self.classes[owner].methods.insert(name, self.methods.push(method));
    }

    /// Whether a value of type `from` may stand where `to` is expected.
    pub fn conforms(&self, from: Type, to: Type) -> bool {
        match from {
            Type::NOTHING => true,
            Type::NULL => to.is_nullable(),
            _ => self.ancestry(from).any(|ancestor| ancestor == to),
        }
    }

    pub fn are_related(&self, one: Type, other: Type) -> bool {
        self.conforms(one, other) || self.conforms(other, one)
    }

    /// The least type that both conform to.
    pub fn join(&self, one: Type, other: Type) -> Type {
        if one == Type::ERROR || other == Type::ERROR {
            return Type::ERROR;
        }
        if self.conforms(one, other) {
            return other;
        }
        if self.conforms(other, one) {
            return one;
        }
        let depth = self.classes[one].depth.min(self.classes[other].depth);
        let from_depth = |class| self.ancestry(class).skip(self.classes[class].depth - depth);
        from_depth(one).zip(from_depth(other)).find(|(one, other)| one == other).map_or(Type::ANY, |(class, _)| class)
    }

    /// `(name: Type, ...)`.
    pub fn describe_parameters(&self, parameters: &[Parameter]) -> String {
        let described: Vec<String> =
            parameters.iter().map(|parameter| format!("{}: {}", parameter.name, self.name(parameter.ty))).collect();
        format!("({})", described.join(", "))
    }

    /// `(name: Type, ...): Result`.
    pub fn describe_signature(&self, method: &Method) -> String {
        format!("{}: {}", self.describe_parameters(&method.parameters), self.name(method.result))
    }

    /// `Class.method`.
    pub fn qualified_name(&self, method: MethodId) -> String {
        format!("{}.{}", self.name(self.methods[method].owner), self.methods[method].name)
    }
}

fn in_written_order<Id: EntityRef>(members: &FxHashMap<String, Id>) -> Vec<Id> {
    let mut members: Vec<Id> = members.values().copied().collect();
    members.sort_unstable_by_key(|member| member.index());
    members
}
