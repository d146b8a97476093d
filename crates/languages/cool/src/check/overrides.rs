//! The rule that an override has the same parameter types and a conforming result type.

use dragoman_base::{Diagnostic, Span};

use super::Checker;
use crate::classes::{Method, Type};

impl Checker<'_, '_> {
    pub(super) fn override_of(&mut self, method: &Method, inherited: &Method) {
        let table = self.table;
        let parent = table.classes[method.owner].parent.unwrap_or(Type::ANY);
        let [new, old] =
            [method.owner, parent].map(|class| format!("'{}.{}' method's", table.name(class), method.name));
        let mut differ = |message: String, span: Span, origin: Span| {
            let error = Diagnostic::error(message).label(span, "differs from the inherited method");
            self.report.add(if origin == Span::NONE {
                error.note(format!("the inherited method is `{}{}`", method.name, table.describe_signature(inherited)))
            } else {
                error.label(origin, "inherited from here")
            });
        };

        let (new_count, old_count) = (method.parameters.len(), inherited.parameters.len());
        if new_count != old_count {
            let message = format!(
                "The overriding {new} number of formals {new_count} does not match \
                 the overridden {old} number of formals {old_count}"
            );
            differ(message, method.name_span, inherited.name_span);
        }
        let pairs = method.parameters.iter().zip(&inherited.parameters);
        for (new, old) in pairs.filter(|(new, old)| new_count == old_count && new.ty != old.ty) {
            let message = format!(
                "The overriding formals's type '{}' does not match to the overridden formal's type '{}'",
                table.name(new.ty),
                table.name(old.ty)
            );
            differ(message, new.type_span, old.type_span);
        }
        if !table.conforms(method.result, inherited.result) {
            let message = format!(
                "The overriding {new} return type '{}' does not conform to the overridden {old} return type '{}'",
                table.name(method.result),
                table.name(inherited.result)
            );
            differ(message, method.result_span, inherited.result_span);
        }
    }
}
