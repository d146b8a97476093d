//! What the resolver finds out: the variables of a program, and which of them each name in the tree means.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use dragoman_base::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{ClassId, FunctionId, Mention, MentionId};
use crate::natives::Native;

#[derive(Debug, Default)]
pub struct Resolution {
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: SecondaryMap<FunctionId, FunctionFacts>,
    /// Only a `this` or a `super` that is an error has none.
    pub bindings: SecondaryMap<MentionId, Option<Binding>>,
    /// The names that any assignment sets on an instance, and those that any class has as methods.
    pub field_names: FxHashSet<Box<str>>,
    pub method_names: FxHashSet<Box<str>>,
    /// The name of each property that is read, and the first place where it is.
    pub read_properties: FxHashMap<Box<str>, Span>,
}

impl Resolution {
    /// # Panics
    /// In a program with errors, for a `this` or a `super` that is out of place.
    pub fn variable_of(&self, mention: &Mention) -> VariableId {
        self.bindings[mention.id].as_ref().expect("a program without errors has every name resolved").variable
    }

    /// Every declaration and use that is resolved.
    pub fn all_bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.values().flatten()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Debug)]
pub struct Variable {
    pub name: Box<str>,
    pub kind: VariableKind,
    /// The function that declares it, which for a global is the script.
    pub owner: FunctionId,
    /// The name in its first declaration. A global may have none.
    pub declaration: Option<Span>,
    /// The text in which a local can be named.
    pub scope: Option<Span>,
    /// How many scopes enclose it: 0 for a global.
    pub depth: usize,
    /// Whether a function inside its owner mentions it. A global is never captured.
    pub is_captured: bool,
    /// Whether it is captured before it has its value: by the function that it names, or by a method of its class.
    pub is_captured_early: bool,
    /// Whether it is assigned to, or is a global that is declared twice, or a native that is declared at all.
    pub is_reassigned: bool,
    pub is_read: bool,
}

impl Variable {
    pub fn is_global(&self) -> bool {
        matches!(self.kind, VariableKind::Global | VariableKind::Native(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// There is one for each name that is mentioned, whether or not anything declares it.
    Global,
    /// A global that has a value from the start.
    Native(&'static Native),
    Local,
    Parameter,
    /// Each method has its own.
    This,
    /// The hidden local that holds the superclass of this class.
    Super(ClassId),
}

#[derive(Debug, Default, Clone)]
pub struct FunctionFacts {
    pub kind: FunctionKind,
    /// A method's receiver.
    pub this: Option<VariableId>,
    /// The locals of enclosing functions that this one, or any function inside it, mentions.
    pub captures: Vec<VariableId>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Script,
    Function,
    Method,
    /// A method called `init`, which always returns `this`.
    Initializer,
}

/// One mention of a variable.
#[derive(Debug, Clone)]
pub struct Binding {
    pub variable: VariableId,
    pub access: Access,
    pub span: Span,
    /// The function that the mention is in.
    pub function: FunctionId,
    /// How many scopes enclose the mention.
    pub depth: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Declare,
    Read,
    Assign,
}
