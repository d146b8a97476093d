//! The names that are in scope at one point of the walk, and the record of what each mention found.

use dragoman_base::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{FunctionId, Mention};
use crate::natives;
use crate::resolution::{Access, Binding, Resolution, Variable, VariableId, VariableKind};

#[derive(Default)]
pub struct Scopes<'a> {
    pub resolution: Resolution,
    /// The functions that the walk is inside, outermost first. The script is not among them.
    pub functions: Vec<FunctionId>,
    /// The locals of each name, innermost last, so that a look-up takes no longer in a deep scope.
    locals: FxHashMap<&'a str, Vec<VariableId>>,
    /// The text of each open scope, and the names that it declares.
    open: Vec<(Span, Vec<&'a str>)>,
    globals: FxHashMap<&'a str, VariableId>,
    captures: FxHashSet<(FunctionId, VariableId)>,
}

impl<'a> Scopes<'a> {
    pub fn function(&self) -> FunctionId {
        self.functions.last().copied().unwrap_or(FunctionId::SCRIPT)
    }

    pub fn open(&mut self, extent: Span) {
        self.open.push((extent, Vec::new()));
    }

    pub fn close(&mut self) {
        for name in self.open.pop().unwrap_or_default().1 {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
    }

    fn local(&self, name: &str) -> Option<VariableId> {
        self.locals.get(name)?.last().copied()
    }

    /// The local called `name` in the innermost scope.
    pub fn sibling(&self, name: &str) -> Option<&Variable> {
        let innermost = self.local(name).map(|id| &self.resolution.variables[id]);
        innermost.filter(|variable| variable.depth == self.open.len())
    }

    /// Declares a local of this kind, or a global outside every scope.
    pub fn declare(&mut self, mention: &'a Mention, kind: VariableKind) -> VariableId {
        let name = &mention.name;
        let id = if self.open.is_empty() {
            let id = self.global(&name.text);
            let global = &mut self.resolution.variables[id];
            global.is_reassigned |= global.declaration.is_some() || global.kind != VariableKind::Global;
            global.declaration.get_or_insert(name.span);
            id
        } else {
            self.add_local(&name.text, name.span, kind)
        };
        self.bind(mention, id, Access::Declare);
        id
    }

    pub fn add_local(&mut self, name: &'a str, declaration: Span, kind: VariableKind) -> VariableId {
        let (owner, depth) = (self.function(), self.open.len());
        let (extent, names) = &mut self.open[depth - 1];
        names.push(name);
        let scope = Some(declaration.to(extent.after()));
        let local = Variable { owner, scope, depth, declaration: Some(declaration), ..unused(name, kind) };
        let id = self.resolution.variables.push(local);
        self.locals.entry(name).or_default().push(id);
        id
    }

    /// Resolves a read or an assignment. A name that no local has is a global.
    pub fn refer(&mut self, mention: &'a Mention, access: Access) -> VariableId {
        let local = self.local(&mention.name.text);
        let id = local.unwrap_or_else(|| self.global(&mention.name.text));
        if local.is_some() {
            self.capture(id);
        }
        let variable = &mut self.resolution.variables[id];
        variable.is_read |= access == Access::Read;
        variable.is_reassigned |= access == Access::Assign;
        self.bind(mention, id, access);
        id
    }

    /// Hands a local down through every function between its owner and here.
    fn capture(&mut self, id: VariableId) {
        let local = &mut self.resolution.variables[id];
        let owner = local.owner;
        for &function in self.functions.iter().rev().take_while(|&&function| function != owner) {
            if !self.captures.insert((function, id)) {
                break;
            }
            local.is_captured = true;
            self.resolution.functions[function].captures.push(id);
        }
    }

    fn global(&mut self, name: &'a str) -> VariableId {
        *self.globals.entry(name).or_insert_with(|| {
            let kind = natives::named(name).map_or(VariableKind::Global, VariableKind::Native);
            self.resolution.variables.push(unused(name, kind))
        })
    }

    fn bind(&mut self, mention: &Mention, variable: VariableId, access: Access) {
        let (span, function, depth) = (mention.name.span, self.function(), self.open.len());
        self.resolution.bindings[mention.id] = Some(Binding { variable, access, span, function, depth });
    }
}

fn unused(name: &str, kind: VariableKind) -> Variable {
    Variable {
        name: name.into(),
        kind,
        owner: FunctionId::SCRIPT,
        declaration: None,
        scope: None,
        depth: 0,
        is_captured: false,
        is_captured_early: false,
        is_reassigned: false,
        is_read: false,
    }
}
