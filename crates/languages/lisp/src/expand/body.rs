//! Bodies: definitions and expressions that all see each other, put in an order in which procedures are constants.

use cranelift_entity::{EntityRef, entity_impl};
use dragoman_base::Span;
use dragoman_ir::graph::Graph;
use rustc_hash::FxHashMap;

use super::definitions::{Definition, Form};
use super::keywords::Keyword;
use super::scope::{Binding, Region};
use super::{Expander, Outcome, named};
use crate::ast::{Expr, ExprKind, Local, Statement};
use crate::order::{Step, used_early};
use crate::syntax::{Name, Scope, Syntax};

/// An expanded definition or expression, with the definitions of its body that it mentions.
pub struct Item {
    pub local: Option<Local>,
    pub value: Expr,
    pub mentions: Vec<Local>,
}

enum Pending {
    Expression(Syntax),
    Definition(Local, Definition),
    /// The identity of a generative record type.
    Identity(Local),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);

impl Expander {
    /// The body of a procedure or a `let`.
    pub(super) fn body(&mut self, forms: &[Syntax], owner: &Syntax, parent: Scope) -> Outcome {
        let scope = self.nested_scope(Region::Body { parent, index: self.mentions.len() });
        self.body_in(forms, owner, scope)
    }

    /// The forms of a `begin` or a clause. They may have definitions of their own, but `def` binds further out.
    pub(super) fn sequence(&mut self, forms: &[Syntax], owner: &Syntax, parent: Scope) -> Outcome {
        let scope = self.inner_scope(parent);
        self.body_in(forms, owner, scope)
    }

    fn body_in(&mut self, forms: &[Syntax], owner: &Syntax, scope: Scope) -> Outcome {
        if forms.is_empty() {
            return Err(self.error(owner, "the body of this form is empty"));
        }
        self.mentions.push(Vec::new());
        let pending = self.scan_body(forms, scope);
        let mut items: Vec<Item> = pending.into_iter().map(|pending| self.body_item(pending, scope)).collect();
        self.mentions.pop();
        if items.last().is_none_or(|item| item.local.is_some()) {
            items.push(Item { local: None, value: Expr::unspecified(owner.span), mentions: Vec::new() });
        }
        Ok(self.arrange(items, scope, owner.span))
    }

    fn scan_body(&mut self, forms: &[Syntax], scope: Scope) -> Vec<Pending> {
        let mut pending = Vec::new();
        let mut inner_defs = Vec::new();
        let takes_defs = matches!(self.scopes[scope].region, Region::Body { .. });
        let mut unscanned: Vec<Syntax> = forms.iter().rev().cloned().collect();
        while let Some(form) = unscanned.pop() {
            let Ok(form) = self.classify(form, scope) else { continue };
            match form {
                Form::Splice(forms) => unscanned.extend(forms.into_iter().rev()),
                Form::Macro(name, binding) => drop(self.bind(name, binding, scope)),
                Form::Definition(definition) => {
                    definition.value.iter().for_each(|value| self.inner_defs(value, &mut inner_defs));
                    let local = self.body_local(definition.name, definition.target.span, definition.shadows, scope);
                    pending.push(Pending::Definition(local, definition));
                }
                Form::Special(Keyword::DefineShape, form) => {
                    pending.extend(self.define_shape(&form, scope).ok().flatten().map(Pending::Identity));
                }
                Form::Expression(form) | Form::Special(_, form) => {
                    if takes_defs {
                        self.inner_defs(&form, &mut inner_defs);
                    }
                    pending.push(Pending::Expression(form));
                }
            }
        }
        for target in inner_defs.iter().filter(|_| takes_defs) {
            target.as_name().map(|name| self.body_local(name, target.span, true, scope));
        }
        pending
    }

    /// The local that a body has for `name`. A second definition assigns it.
    fn body_local(&mut self, name: Name, span: Span, shadows: bool, scope: Scope) -> Local {
        if let Some(&(Binding::Local(local) | Binding::Shadowing(local))) = self.scopes[scope].bindings.get(&name) {
            self.declare_early(local);
            return local;
        }
        let local = self.new_local(name, span);
        self.bind(name, if shadows { Binding::Shadowing(local) } else { Binding::Local(local) }, scope);
        self.defining_body[local] = Some(match self.scopes[scope].region {
            Region::Body { index, .. } => index,
            _ => self.mentions.len() - 1,
        });
        local
    }

    /// Makes a local exist from the start of its body, and turns its definition into an assignment.
    pub(super) fn declare_early(&mut self, local: Local) {
        let info = &mut self.tables.locals[local];
        (info.is_assigned, info.is_used_early) = (true, true);
    }

    fn body_item(&mut self, pending: Pending, scope: Scope) -> Item {
        let (local, value) = match pending {
            Pending::Expression(form) => (None, self.expression(&form, scope)),
            Pending::Definition(local, definition) => (Some(local), self.defined_value(&definition, scope)),
            Pending::Identity(local) => (Some(local), self.call_prelude("%new-identity", Vec::new(), Span::NONE)),
        };
        self.item(local, value)
    }

    /// Pairs a value with what was mentioned while it was expanded.
    pub(super) fn item(&mut self, local: Option<Local>, value: Expr) -> Item {
        Item { local, value, mentions: self.mentions.last_mut().map(std::mem::take).unwrap_or_default() }
    }

    /// A `def` inside an expression, which binds in the innermost call if and when it runs.
    pub(super) fn def_expression(&mut self, target: &Syntax, value: &Syntax, span: Span, scope: Scope) -> Outcome {
        let name = self.expect_name(target)?;
        let mut home = scope;
        while let Region::Inner { parent } = self.scopes[home].region {
            home = parent;
        }
        if self.scopes[home].parent().is_none() {
            let global = self.define_global(name, target.span, home);
            self.tables.globals[global].is_assigned = true;
            let value = named(self.expression(value, scope), name);
            return Ok(Expr::new(ExprKind::Define(global, Box::new(value)), span));
        }
        let local = self.body_local(name, target.span, true, home);
        self.declare_early(local);
        let value = named(self.expression(value, scope), name);
        Ok(Expr::new(self.access_local(local, Some(value)), span))
    }

    /// Makes a block of the items of `scope`, the last of which is its result.
    ///
    /// Each group of mutually recursive procedures is bound just before the first statement that needs it. By then the
    /// values that it mentions exist, so it captures them, not their locations.
    pub(super) fn arrange(&mut self, mut items: Vec<Item>, scope: Scope, span: Span) -> Expr {
        let steps = self.steps_of(&items);
        let mut statements = self.declarations(scope);
        let groups = procedure_groups(&steps);
        let mut group_of = vec![None; items.len()];
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|&member| group_of[member] = Some(index));
        }
        for index in (0..items.len()).filter(|&index| !steps[index].is_procedure) {
            let mut needed = Vec::new();
            let mut pending = if index + 1 == items.len() { (0..index).collect() } else { steps[index].uses.clone() };
            while let Some(used) = pending.pop() {
                if let Some(group) = group_of[used].take() {
                    needed.push(group);
                    pending.extend(&steps[used].uses);
                }
            }
            needed.sort_unstable();
            needed.dedup();
            for group in needed {
                let procedures = groups[group].iter().filter_map(|&member| match items[member].value.take().kind {
                    ExprKind::Lambda(lambda) => Some((items[member].local?, lambda)),
                    _ => None,
                });
                statements.push(Statement::Procedures(procedures.collect()));
            }
            let value = items[index].value.take();
            statements.push(match items[index].local {
                Some(local) if self.tables.locals[local].is_used_early => {
                    Statement::Evaluate(Expr { span: value.span, kind: ExprKind::SetLocal(local, Box::new(value)) })
                }
                Some(local) => Statement::Let(local, value),
                None if index + 1 == items.len() => return Expr::block(statements, value, span),
                None => Statement::Evaluate(value),
            });
        }
        Expr::block(statements, Expr::unspecified(span), span)
    }

    /// How the items depend on each other. Those that are needed too early stop counting as procedures.
    fn steps_of(&mut self, items: &[Item]) -> Vec<Step> {
        let numbered = items.iter().enumerate().rev();
        let index_of: FxHashMap<Local, usize> =
            numbered.filter_map(|(index, item)| Some((item.local?, index))).collect();
        let step = |item: &Item| Step {
            uses: item.mentions.iter().filter_map(|local| index_of.get(local).copied()).collect(),
            is_procedure: item.local.is_some() && matches!(item.value.kind, ExprKind::Lambda(_)),
        };
        let mut steps: Vec<Step> = items.iter().map(step).collect();
        // An assigned procedure is made where it is defined, so what it captures must exist there.
        let locals = &self.tables.locals;
        items
            .iter()
            .zip(&mut steps)
            .for_each(|(item, step)| step.is_procedure &= item.local.is_some_and(|local| !locals[local].is_assigned));
        for (index, is_early) in used_early(&steps).into_iter().enumerate() {
            if let Some(local) = items[index].local.filter(|_| is_early) {
                self.declare_early(local);
                steps[index].is_procedure = false;
            }
        }
        steps
    }

    /// Ends the tracking of a scope's locals, and declares those that may have no value yet.
    fn declarations(&mut self, scope: Scope) -> Vec<Statement> {
        let mut early = Vec::new();
        for binding in self.scopes[scope].bindings.values() {
            if let Binding::Local(local) | Binding::Shadowing(local) | Binding::Shape(_, Some(local)) = *binding {
                self.defining_body[local] = None;
                early.extend(Some(local).filter(|&local| self.tables.locals[local].is_used_early));
            }
        }
        early.sort_unstable();
        early.into_iter().map(Statement::Declare).collect()
    }
}

/// The procedures in groups that are mutually recursive, each group after those that it uses.
fn procedure_groups(steps: &[Step]) -> Vec<Vec<usize>> {
    if !steps.iter().any(|step| step.is_procedure) {
        return Vec::new();
    }
    let (root, all) = (Node::new(steps.len()), Vec::from_iter(0..steps.len()));
    let graph = Graph::new(steps.len() + 1, root, |node| {
        let uses = steps.get(node.index()).map_or(&all, |step| &step.uses);
        uses.iter().filter(|&&used| steps[used].is_procedure).map(|&used| Node::new(used))
    });
    let groups = graph.components().into_iter().rev().filter(|group| group[0] != root);
    groups.map(|group| group.into_iter().map(Node::index).collect()).collect()
}
