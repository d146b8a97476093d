//! The parameters and locals that are in scope.

use rustc_hash::FxHashMap;

use crate::ast::VariableId;

#[derive(Debug, Default, Clone)]
pub struct Scopes {
    /// The variables of each name, innermost last.
    visible: FxHashMap<String, Vec<Local>>,
    /// The names that each open scope has declared.
    scopes: Vec<Vec<String>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Local {
    pub variable: VariableId,
    /// False while its own initializer is being checked.
    pub is_ready: bool,
    depth: usize,
}

impl Scopes {
    pub fn open(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.scopes.pop().unwrap_or_default() {
            if let Some(locals) = self.visible.get_mut(&name) {
                locals.pop();
            }
        }
    }

    pub fn declare(&mut self, name: &str, variable: VariableId) {
        let local = Local { variable, is_ready: true, depth: self.scopes.len() };
        self.visible.entry(name.to_owned()).or_default().push(local);
        self.scopes.last_mut().expect("a scope is open").push(name.to_owned());
    }

    pub fn set_ready(&mut self, name: &str, is_ready: bool) {
        if let Some(local) = self.visible.get_mut(name).and_then(|locals| locals.last_mut()) {
            local.is_ready = is_ready;
        }
    }

    pub fn find(&self, name: &str) -> Option<Local> {
        self.visible.get(name)?.last().copied()
    }

    pub fn find_in_innermost(&self, name: &str) -> Option<VariableId> {
        self.find(name).filter(|local| local.depth == self.scopes.len()).map(|local| local.variable)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().flatten().map(String::as_str)
    }
}
