//! The cases of a `match`.

use dragoman_base::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checker, Context, provided};
use crate::ast::{Case, ExprId};
use crate::classes::Type;
use crate::signatures::resolve_type;

impl Checker<'_, '_> {
    /// `subject` is already checked.
    pub(super) fn cases(&mut self, subject: ExprId, cases: &[Case], context: Context) -> Type {
        let mut earlier = FxHashMap::default();
        let mut is_sound = true;
        for case in cases {
            is_sound &= self.pattern(subject, case, &mut earlier);
        }
        let join = |ty, case| self.table.join(ty, self.case_body(case, context));
        provided(is_sound, cases.iter().fold(Type::NOTHING, join))
    }

    fn pattern(&mut self, subject: ExprId, case: &Case, earlier: &mut FxHashMap<Type, Span>) -> bool {
        let ty = case.variable.map_or(Type::NULL, |variable| {
            let ty = resolve_type(&self.ast.variables[variable].type_name, self.table, self.report);
            self.facts.variable_types[variable] = ty;
            ty
        });
        if ty == Type::ERROR {
            return false;
        }
        let error = self.unrelated(subject, ty, case.type_span).or_else(|| self.shadowed(ty, case.type_span, earlier));
        earlier.entry(ty).or_insert(case.type_span);
        let Some(error) = error else { return true };
        self.report.add(error);
        false
    }

    fn unrelated(&self, subject: ExprId, ty: Type, span: Span) -> Option<Diagnostic> {
        let subject_type = self.facts.expr_types[subject];
        (!self.table.are_related(subject_type, ty)).then(|| {
            let message = format!(
                "'{}' and '{}' are not parts of the same inheritance chain. As a result this case is unreachable",
                self.table.name(subject_type),
                self.table.name(ty)
            );
            self.label_type(Diagnostic::error(message).label(span, "this never matches"), subject)
        })
    }

    fn shadowed(&self, ty: Type, span: Span, earlier: &FxHashMap<Type, Span>) -> Option<Diagnostic> {
        // Null matches no class, not even `Any`.
        let covers = self.table.ancestry(ty).filter(|&ancestor| ty != Type::NULL || ancestor == Type::NULL);
        let first = *covers.filter_map(|ancestor| earlier.get(&ancestor)).min()?;
        let message = format!("This case is shadowed by an earlier case at {}", self.report.place(first));
        Some(Diagnostic::error(message).label(span, "never reached").label(first, "this takes all of its values"))
    }

    fn case_body(&mut self, case: &Case, context: Context) -> Type {
        self.scopes.open();
        if let Some(variable) = case.variable {
            self.scopes.declare(&self.ast.variables[variable].name.text, variable);
        }
        let ty = self.expr(case.body, context);
        self.scopes.close();
        ty
    }
}
