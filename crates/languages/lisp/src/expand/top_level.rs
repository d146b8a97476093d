//! The top level of a program, of a library, and of the prelude.

use dragoman_base::{Sources, Span};

use super::definitions::{Definition, Form};
use super::keywords::Keyword;
use super::scope::{Binding, Region, ScopeInfo};
use super::{Expander, MAX_STEPS, STEPS_PER_BYTE, styled};
use crate::ast::{Expr, ExprKind, Global};
use crate::reader::read_built_in;
use crate::simplify::simplify;
use crate::syntax::{Name, Scope, Syntax};

/// The forms of a top level, in order. Each is expanded as late as possible, so that it sees later definitions.
struct Agenda {
    scope: Scope,
    done: Vec<Option<Expr>>,
    procedures: Vec<(usize, Pending)>,
    others: Vec<(usize, Pending)>,
}

enum Pending {
    Expression(Syntax),
    Definition(Global, Definition),
}

impl Expander {
    /// A top level that sees every standard name until it imports a standard library.
    pub fn program_scope(&mut self) -> Scope {
        self.scopes.push(ScopeInfo::new(Region::TopLevel { sees_everything: true, is_open: false }))
    }

    /// Lets code that is compiled later define and assign the variables of a top level, and use any standard name.
    pub fn open(&mut self, scope: Scope) {
        self.scopes[scope].region = Region::TopLevel { sees_everything: true, is_open: true };
        self.tables
            .globals
            .values_mut()
            .filter(|global| global.scope == scope)
            .for_each(|global| global.is_open = true);
    }

    /// Expands forms, after the bodies of the libraries that they are the first to import.
    /// The files that those need are added to `sources`.
    pub fn program(&mut self, forms: Vec<Syntax>, scope: Scope, sources: &mut Sources) -> Vec<Expr> {
        self.steps_left = Some(MAX_STEPS);
        self.allow_for(&forms);
        std::mem::swap(&mut self.sources, sources);
        let program = self.top_level(forms, scope);
        std::mem::swap(&mut self.sources, sources);
        program
    }

    /// Raises the limit on steps in proportion to the size of source text.
    pub(super) fn allow_for(&mut self, forms: &[Syntax]) {
        let bytes: usize = forms.iter().map(|form| (form.span.end - form.span.start) as usize).sum();
        self.steps_left = self.steps_left.map(|steps| steps + STEPS_PER_BYTE * bytes);
    }

    pub(super) fn top_level(&mut self, mut forms: Vec<Syntax>, scope: Scope) -> Vec<Expr> {
        let mut agenda = Agenda { scope, done: Vec::new(), procedures: Vec::new(), others: Vec::new() };
        forms.reverse();
        while let Some(form) = forms.pop() {
            let Ok(form) = self.classify(form, scope) else { continue };
            match form {
                Form::Splice(spliced) => forms.extend(spliced.into_iter().rev()),
                Form::Macro(name, binding) => {
                    self.before_rebinding(name, true, &mut agenda);
                    self.bind(name, binding, scope);
                }
                Form::Definition(definition) => {
                    self.before_rebinding(definition.name, false, &mut agenda);
                    let global = self.define_global(definition.name, definition.target.span, scope);
                    let head = definition.value.as_ref().and_then(|value| value.as_list()?.first());
                    let is_procedure = head.is_some_and(|head| {
                        self.is_keyword(head, Keyword::Lambda, scope) || self.is_keyword(head, Keyword::Fn, scope)
                    });
                    agenda.add(Pending::Definition(global, definition), is_procedure);
                }
                Form::Expression(form) => agenda.add(Pending::Expression(form), false),
                Form::Special(Keyword::Import, form) => {
                    let mut bodies = Vec::new();
                    self.import(&form.parts()[1..], scope, &mut bodies);
                    agenda.done.extend(bodies.into_iter().map(Some));
                }
                Form::Special(Keyword::DefineLibrary, form) => drop(self.declare_library(&form)),
                Form::Special(_, form) => drop(self.define_shape(&form, scope)),
            }
        }
        self.catch_up(&mut agenda, true);
        agenda.done.into_iter().flatten().collect()
    }

    /// Expands the forms that came before a change in what is a macro, while they still mean what they did.
    /// A procedure may use a name that hides a standard macro before its definition, as it may any other name.
    fn before_rebinding(&mut self, name: Name, to_macro: bool, agenda: &mut Agenda) {
        let is_own = !matches!(self.scopes[agenda.scope].bindings.get(&name), None | Some(Binding::Standard(_)));
        match self.lookup(name, agenda.scope) {
            None => {}
            Some(Binding::Global(_)) if !to_macro => {}
            Some(_) => self.catch_up(agenda, is_own),
        }
    }

    fn catch_up(&mut self, agenda: &mut Agenda, with_procedures: bool) {
        let mut waiting = std::mem::take(&mut agenda.others);
        if with_procedures {
            waiting.append(&mut agenda.procedures);
            waiting.sort_by_key(|(index, _)| *index);
        }
        for (index, pending) in waiting {
            agenda.done[index] = Some(match pending {
                Pending::Expression(form) => self.expression(&form, agenda.scope),
                Pending::Definition(global, definition) => {
                    let value = self.defined_value(&definition, agenda.scope);
                    Expr::new(ExprKind::Define(global, Box::new(value)), definition.form.span)
                }
            });
        }
    }

    pub(super) fn define_global(&mut self, name: Name, span: Span, scope: Scope) -> Global {
        let global = self.own_global(name, scope);
        let info = &mut self.tables.globals[global];
        if std::mem::replace(&mut info.is_defined, true) {
            info.is_assigned = true;
        } else {
            info.span = span;
        }
        global
    }

    /// The value of one of the prelude's variables, which is read, expanded and simplified the first time.
    ///
    /// # Panics
    /// If its definition is malformed.
    pub fn prelude_value(&mut self, global: Global) -> Expr {
        if let Some(value) = self.prelude_values.get(&global) {
            return value.clone();
        }
        let entry = self.tables.globals[global].entry.expect("the prelude defines the variable");
        let form = read_built_in(entry.text, &mut self.tables.names);
        let follows_article = std::mem::replace(&mut self.follows_article, false);
        self.steps_left = Some(MAX_STEPS);
        let definition = self.definition(Keyword::Define, &form).expect("the prelude is well formed");
        let mut value = styled(self.defined_value(&definition, self.prelude_scope), entry.style);
        self.follows_article = follows_article;
        simplify(&mut value, self);
        self.prelude_values.entry(global).or_insert(value).clone()
    }
}

impl Agenda {
    fn add(&mut self, pending: Pending, is_procedure: bool) {
        if is_procedure { &mut self.procedures } else { &mut self.others }.push((self.done.len(), pending));
        self.done.push(None);
    }
}
