//! Warnings of what will fail if it runs. They are not errors, because a program may never get there.

use dragoman_base::spelling::closest;
use dragoman_base::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Arity, Expr, ExprKind, Global, Lambda, Local, Statement};
use crate::expand::Expander;
use crate::prelude;

/// Finding a similar name takes time in proportion to the number of names, so only the first few get one.
const MOST_SUGGESTIONS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Local(Local),
    Global(Global),
}

struct Linter<'a> {
    expander: &'a mut Expander,
    /// The procedures that are never assigned, with where each is defined.
    signatures: FxHashMap<Variable, (Vec<Arity>, Span)>,
    locals_in_scope: Vec<Local>,
    reported: FxHashSet<Global>,
    warnings: Vec<Diagnostic>,
}

pub fn warnings(program: &mut [Expr], expander: &mut Expander) -> Vec<Diagnostic> {
    let (signatures, locals_in_scope, reported, warnings) = Default::default();
    let mut linter = Linter { expander, signatures, locals_in_scope, reported, warnings };
    for form in program.iter() {
        if let ExprKind::Define(global, value) = &form.kind
            && let (ExprKind::Lambda(lambda), info) = (&value.kind, &linter.expander.tables.globals[*global])
            && !(info.is_assigned || info.is_open || info.fallback.is_some())
        {
            linter.signatures.insert(Variable::Global(*global), (arities(lambda), info.span));
        }
    }
    program.iter_mut().for_each(|form| linter.visit(form));
    linter.warnings.dedup();
    linter.warnings
}

fn arities(lambda: &Lambda) -> Vec<Arity> {
    lambda.clauses.iter().map(|clause| clause.arity()).collect()
}

impl Linter<'_> {
    fn visit(&mut self, expr: &mut Expr) {
        let outer = self.locals_in_scope.len();
        match &mut expr.kind {
            ExprKind::Shadowed(_, meanings) => return self.visit(&mut meanings[0]),
            ExprKind::Global(global) => self.check_bound(*global, expr.span, true),
            ExprKind::SetGlobal(global, _) => self.check_bound(*global, expr.span, false),
            ExprKind::Call(operator, operands) => self.check_count(operator, operands.len(), expr.span),
            ExprKind::Lambda(lambda) => self.enter(lambda),
            ExprKind::Block(statements, _) => statements.iter().for_each(|statement| self.declare(statement)),
            _ => {}
        }
        expr.for_each_child(&mut |child| self.visit(child));
        self.locals_in_scope.truncate(outer);
    }

    fn enter(&mut self, lambda: &Lambda) {
        self.locals_in_scope.extend(lambda.clauses.iter().flat_map(|clause| &clause.parameters));
    }

    fn declare(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(local, _) | Statement::Declare(local) => self.locals_in_scope.push(*local),
            Statement::Evaluate(_) => {}
            Statement::Procedures(group) => {
                for (local, lambda) in group {
                    self.signatures
                        .insert(Variable::Local(*local), (arities(lambda), self.expander.tables.locals[*local].span));
                    self.locals_in_scope.push(*local);
                    self.enter(lambda);
                }
            }
        }
    }

    fn check_bound(&mut self, global: Global, span: Span, is_name: bool) {
        let tables = &self.expander.tables;
        let info = &tables.globals[global];
        if !self.expander.is_unbound(global) || info.is_open || !self.reported.insert(global) {
            return;
        }
        let name = tables.names.text(info.name);
        let warning = Diagnostic::warning(format!("unbound variable: {name}")).label(span, "this will fail if it runs");
        let library = prelude::libraries()
            .find_map(|(library, mut exports)| exports.any(|export| export == name).then_some(library));
        let locals =
            self.locals_in_scope.iter().map(|&local| &tables.locals[local]).filter(|local| local.span != Span::NONE);
        let similar = || {
            closest(
                name,
                locals.map(|local| tables.names.text(local.name)).chain(self.expander.visible_names(info.scope)),
            )
        };
        self.warnings.push(match (library, (self.reported.len() <= MOST_SUGGESTIONS).then(similar).flatten()) {
            (Some(library), _) => warning.help(format!("(import {library}) has it")),
            (None, Some(similar)) if is_name => warning.did_you_mean(span, similar),
            (None, Some(similar)) => warning.help(format!("did you mean `{similar}`?")),
            (None, None) => warning,
        });
    }

    fn check_count(&mut self, operator: &Expr, count: usize, span: Span) {
        let tables = &self.expander.tables;
        let (variable, name) = match operator.kind {
            ExprKind::Local(local) => (Variable::Local(local), tables.locals[local].name),
            ExprKind::Global(global) => (Variable::Global(tables.resolve(global)), tables.globals[global].name),
            _ => return,
        };
        if let Variable::Global(global) = variable
            && !self.signatures.contains_key(&variable)
            && tables.globals[global].entry.is_some()
            && let ExprKind::Lambda(lambda) = &self.expander.prelude_value(global).kind
        {
            self.signatures.insert(variable, (arities(lambda), Span::NONE));
        }
        let Some((arities, definition)) = self.signatures.get(&variable) else { return };
        if arities.iter().any(|arity| arity.accepts(count)) {
            return;
        }
        let message = format!("`{}` takes {}", self.expander.tables.names.text(name), describe(arities));
        let warning = Diagnostic::warning(message).label(span, format!("this call has {count}"));
        self.warnings.push(if *definition == Span::NONE {
            warning
        } else {
            warning.label(*definition, "defined here")
        });
    }
}

fn describe(arities: &[Arity]) -> String {
    let open_from = arities.iter().filter(|arity| arity.has_rest).map(|arity| arity.required).min();
    let mut exact: Vec<usize> =
        arities.iter().map(|arity| arity.required).filter(|&count| open_from.is_none_or(|from| count < from)).collect();
    exact.sort_unstable();
    exact.dedup();
    let mut open_from = open_from;
    while let Some(count) = exact.pop_if(|count| Some(*count + 1) == open_from) {
        open_from = Some(count);
    }
    let counts: Vec<String> =
        exact.iter().map(usize::to_string).chain(open_from.map(|from| format!("{from} or more"))).collect();
    match counts.join(" or ").as_str() {
        "" => "no number of arguments".into(),
        "1" => "1 argument".into(),
        counts => format!("{counts} arguments"),
    }
}
