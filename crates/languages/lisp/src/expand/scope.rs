//! What names mean: scopes, the search through them, and mentions of variables.

use std::rc::Rc;

use dragoman_base::Span;
use dragoman_runtime::lisp::Dialect;
use rustc_hash::FxHashMap;

use super::keywords::{KEYWORDS, Keyword};
use super::rules::Rules;
use super::{Expander, Outcome, Reported, named};
use crate::ast::{Expr, ExprKind, Global, GlobalInfo, Local, RecordType, Statement};
use crate::intrinsics::Intrinsic;
use crate::prelude::{self, Style};
use crate::reader::read_built_in;
use crate::syntax::{Name, Scope, Syntax};

#[derive(Debug, Clone)]
pub enum Binding {
    Local(Local),
    /// A local that `def` binds: until that runs, the name means what it means outside.
    Shadowing(Local),
    Global(Global),
    Keyword(Keyword),
    Macro(Rc<Rules>),
    Intrinsic(Intrinsic),
    /// A record type and, if it is generative, the local that holds its identity.
    Shape(RecordType, Option<Local>),
    /// A name from a standard library. Its definition is not read until it is used.
    Standard(Name),
}

pub struct ScopeInfo {
    pub region: Region,
    /// The top level around it, unless it is one.
    top_level: Option<Scope>,
    pub bindings: FxHashMap<Name, Binding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Prelude,
    /// A program or a library.
    TopLevel {
        sees_everything: bool,
        is_open: bool,
    },
    /// The body of a procedure or a `let`, whose definitions are tracked at this index of `Expander::mentions`.
    Body {
        parent: Scope,
        index: usize,
    },
    Inner {
        parent: Scope,
    },
}

/// Where a search ended.
struct Found {
    binding: Option<Binding>,
    name: Name,
    scope: Scope,
}

impl ScopeInfo {
    pub fn new(region: Region) -> Self {
        Self { region, top_level: None, bindings: FxHashMap::default() }
    }

    pub fn parent(&self) -> Option<Scope> {
        match self.region {
            Region::Body { parent, .. } | Region::Inner { parent } => Some(parent),
            Region::Prelude | Region::TopLevel { .. } => None,
        }
    }
}

impl Expander {
    pub(super) fn inner_scope(&mut self, parent: Scope) -> Scope {
        self.nested_scope(Region::Inner { parent })
    }

    pub(super) fn nested_scope(&mut self, region: Region) -> Scope {
        let mut info = ScopeInfo::new(region);
        info.top_level = info.parent().map(|parent| self.scopes[parent].top_level.unwrap_or(parent));
        self.scopes.push(info)
    }

    pub(super) fn bind(&mut self, name: Name, binding: Binding, scope: Scope) -> Option<Binding> {
        if self.scopes[scope].top_level.is_some() {
            self.locally_bound.insert(name);
        }
        self.scopes[scope].bindings.insert(name, binding)
    }

    /// Binds a new local for each name, all of which must differ.
    pub(super) fn bind_locals<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a Syntax>,
        scope: Scope,
    ) -> Outcome<Vec<Local>> {
        let bind = |syntax: &Syntax| {
            let name = self.expect_name(syntax)?;
            let local = self.new_local(name, syntax.span);
            if let Some(Binding::Local(first)) = self.bind(name, Binding::Local(local), scope) {
                let diagnostic = Self::diagnostic(syntax, format!("`{}` is bound twice", self.text(name)));
                self.report(diagnostic.label(self.tables.locals[first].span, "first here"));
            }
            Ok(local)
        };
        names.into_iter().map(bind).collect()
    }

    pub(super) fn lookup(&mut self, name: Name, scope: Scope) -> Option<Binding> {
        self.find(name, scope).binding
    }

    /// Whether `syntax` is a name for `keyword`. Auxiliary words such as `else` also work without being imported.
    pub(super) fn is_keyword(&mut self, syntax: &Syntax, keyword: Keyword, scope: Scope) -> bool {
        syntax.as_name().is_some_and(|name| match self.lookup(name, scope) {
            Some(binding) => matches!(binding, Binding::Keyword(found) if found == keyword),
            None => KEYWORDS.contains(&(self.text(name), keyword)),
        })
    }

    /// Whether two names have the same binding, or are the same symbol and have none.
    pub(super) fn mean_the_same(&mut self, first: (Name, Scope), second: (Name, Scope)) -> bool {
        use Binding::*;
        let [one, other] = [first, second].map(|(name, scope)| match self.lookup(name, scope) {
            Some(Global(global)) if !self.tables.globals[global].is_defined => {
                self.tables.globals[global].fallback.map(Global)
            }
            binding => binding,
        });
        match (one, other) {
            (None, None) => self.text(first.0) == self.text(second.0),
            (Some(Local(a) | Shadowing(a)), Some(Local(b) | Shadowing(b))) => a == b,
            (Some(Global(a)), Some(Global(b))) => a == b,
            (Some(Keyword(a)), Some(Keyword(b))) => a == b,
            (Some(Macro(a)), Some(Macro(b))) => Rc::ptr_eq(&a, &b),
            _ => false,
        }
    }

    fn find(&mut self, mut name: Name, mut scope: Scope) -> Found {
        loop {
            if !self.locally_bound.contains(name) {
                scope = self.scopes[scope].top_level.unwrap_or(scope);
            }
            let info = &self.scopes[scope];
            let binding = if let Some(binding) = info.bindings.get(&name) {
                match binding {
                    Binding::Standard(standard) => self.standard(*standard),
                    _ => Some(binding.clone()),
                }
            } else if let Some(outer) = info.parent().map(|parent| (name, parent)).or(self.tables.names.original(name))
            {
                (name, scope) = outer;
                continue;
            } else {
                match info.region {
                    Region::TopLevel { sees_everything: true, .. } => self.standard(name),
                    Region::Prelude => self.load_from_prelude(name),
                    _ => None,
                }
            };
            return Found { binding, name, scope };
        }
    }

    /// The standard meaning of a name in the program's dialect.
    fn standard(&mut self, name: Name) -> Option<Binding> {
        let text = self.text(name);
        if !prelude::is_public(text) {
            return None;
        }
        let replacement = (self.dialect == Dialect::Lisp && text != "begin").then(|| prelude::in_article(text));
        let replacement = replacement.map(|text| self.tables.names.symbol(&text));
        replacement.into_iter().chain([name]).find_map(|name| self.lookup(name, self.prelude_scope))
    }

    fn load_from_prelude(&mut self, name: Name) -> Option<Binding> {
        let (text, scope) = (self.text(name), self.prelude_scope);
        let binding = match self.prelude.entry(text) {
            Some(entry) if matches!(entry.style, Style::Syntax | Style::Shape) => {
                let form = read_built_in(entry.text, &mut self.tables.names);
                match entry.style {
                    Style::Syntax => self.transformer(&form.parts()[2], scope).ok()?,
                    _ => Binding::Shape(self.record_type(&form.parts()[1], &form.parts()[2..], false).ok()?, None),
                }
            }
            Some(entry) => {
                let global = self.new_global(name, scope, None);
                let info = &mut self.tables.globals[global];
                (info.is_defined, info.is_assigned, info.entry) = (true, entry.style == Style::Variable, Some(entry));
                Binding::Global(global)
            }
            None => match KEYWORDS.iter().find(|(known, _)| *known == text) {
                Some(&(_, keyword)) => Binding::Keyword(keyword),
                None => Binding::Intrinsic(Intrinsic::named(text)?),
            },
        };
        self.bind(name, binding.clone(), scope);
        Some(binding)
    }

    /// # Panics
    /// If the prelude has no such variable.
    pub fn prelude_global(&mut self, name: &str) -> Global {
        let symbol = self.tables.names.symbol(name);
        match self.lookup(symbol, self.prelude_scope) {
            Some(Binding::Global(global)) => global,
            _ => panic!("the prelude defines `{name}`"),
        }
    }

    fn new_global(&mut self, name: Name, scope: Scope, fallback: Option<Global>) -> Global {
        let is_open = matches!(self.scopes[scope].region, Region::TopLevel { is_open: true, .. });
        let (span, is_defined, is_assigned, entry) = (Span::NONE, false, false, None);
        let global = self.tables.globals.push(GlobalInfo {
            name,
            span,
            scope,
            is_defined,
            is_assigned,
            is_open,
            fallback,
            entry,
        });
        self.bind(name, Binding::Global(global), scope);
        global
    }

    /// The variable that a top level has for `name`. Whether the program gives a standard name a value of its own is
    /// not known until all of it is expanded, so that gets a variable too, which falls back on the standard one.
    pub(super) fn own_global(&mut self, name: Name, scope: Scope) -> Global {
        let found = self.find(name, scope);
        let fallback = match found.binding {
            Some(Binding::Global(global)) if found.name == name && self.tables.globals[global].scope == scope => {
                return global;
            }
            Some(Binding::Global(global)) => Some(global),
            Some(Binding::Keyword(Keyword::Begin)) if self.follows_article => Some(self.prelude_global("lisp:begin")),
            _ => None,
        };
        self.new_global(name, scope, fallback)
    }

    fn global(&mut self, found: Found, mention: &Syntax) -> Outcome<Global> {
        let is_reserved = self.reserved_word(found.name).is_some();
        match found.binding {
            Some(Binding::Global(global))
                if self.tables.globals[global].entry.is_none() || found.scope == self.prelude_scope =>
            {
                Ok(global)
            }
            Some(Binding::Keyword(Keyword::Begin)) if self.follows_article => Ok(self.prelude_global("lisp:begin")),
            None | Some(Binding::Global(_)) => Ok(self.own_global(found.name, found.scope)),
            Some(_) if is_reserved => Ok(self.own_global(found.name, found.scope)),
            Some(_) => Err(self.not_a_variable(found.name, mention)),
        }
    }

    fn not_a_variable(&mut self, name: Name, mention: &Syntax) -> Reported {
        self.error(mention, format!("`{}` is syntax, not a variable", self.text(name)))
    }

    pub(super) fn variable(&mut self, name: Name, mention: &Syntax, scope: Scope) -> Outcome {
        self.access(name, None, mention, scope)
    }

    pub(super) fn assignment(&mut self, target: &Syntax, value: &Syntax, span: Span, scope: Scope) -> Outcome {
        let name = self.expect_name(target)?;
        let value = named(self.expression(value, scope), name);
        if !matches!(self.lookup(name, scope), Some(Binding::Shadowing(_))) {
            return Ok(Expr { span, ..self.access(name, Some(value), target, scope)? });
        }
        let temporary = self.temporary("value");
        let store = self.access(name, Some(Expr::local(temporary, span)), target, scope)?;
        Ok(Expr::block(vec![Statement::Let(temporary, value)], store, span))
    }

    /// Reads a variable, or stores `value` in it.
    fn access(&mut self, name: Name, value: Option<Expr>, mention: &Syntax, scope: Scope) -> Outcome {
        let found = self.find(name, scope);
        let kind = match (&found.binding, value) {
            (&Some(Binding::Local(local)), value) => self.access_local(local, value),
            (&Some(Binding::Shadowing(local)), value) => {
                let parent = self.scopes[found.scope].parent().unwrap_or(self.prelude_scope);
                let outer = match self.lookup(found.name, parent) {
                    Some(Binding::Keyword(_) | Binding::Macro(_)) => Expr::local(local, mention.span),
                    _ => self.access(found.name, value.clone(), mention, parent)?,
                };
                ExprKind::Shadowed(local, Box::new([Expr::new(self.access_local(local, value), mention.span), outer]))
            }
            (_, None) => ExprKind::Global(self.global(found, mention)?),
            (_, Some(value)) => {
                let global = self.global(found, mention)?;
                self.tables.globals[global].is_assigned = true;
                ExprKind::SetGlobal(global, Box::new(value))
            }
        };
        Ok(Expr::new(kind, mention.span))
    }

    pub(super) fn access_local(&mut self, local: Local, value: Option<Expr>) -> ExprKind {
        if let Some(body) = self.defining_body[local] {
            self.mentions[body].push(local);
        }
        self.tables.locals[local].is_assigned |= value.is_some();
        value.map_or(ExprKind::Local(local), |value| ExprKind::SetLocal(local, Box::new(value)))
    }

    /// The names that a top level has a meaning for.
    pub fn visible_names(&self, scope: Scope) -> Vec<&str> {
        let info = &self.scopes[scope];
        let has_meaning = |binding: &Binding| !matches!(binding, Binding::Global(global) if self.is_unbound(*global));
        let own = info.bindings.iter().filter(|(_, binding)| has_meaning(binding)).map(|(&name, _)| self.text(name));
        let sees_everything = matches!(info.region, Region::TopLevel { sees_everything: true, .. });
        own.chain(self.prelude.public_names(self.dialect).filter(|_| sees_everything)).collect()
    }

    pub fn is_unbound(&self, global: Global) -> bool {
        let info = &self.tables.globals[global];
        !info.is_defined && info.fallback.is_none()
    }
}
