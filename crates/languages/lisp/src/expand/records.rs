//! The unchecked record forms on which the prelude builds `define-record-type`, pairs and its own objects.

use super::keywords::Keyword;
use super::scope::Binding;
use super::{Expander, Outcome};
use crate::ast::{Arm, Expr, Local, RecordInfo, RecordType, Statement};
use crate::intrinsics::Intrinsic;
use crate::syntax::{Scope, Syntax};

impl Expander {
    /// `(%define-shape shape name field ...)`. A definition that can run twice makes two types, which share a shape and
    /// differ in a hidden field. This gives the local that must hold that field's value.
    pub(super) fn define_shape(&mut self, form: &Syntax, scope: Scope) -> Outcome<Option<Local>> {
        let [_, shape, name, fields @ ..] = form.parts() else {
            return Err(self.malformed(Keyword::DefineShape, form));
        };
        let is_generative = self.lambda_depth > 0;
        let record_type = self.record_type(name, fields, is_generative)?;
        let identity = is_generative.then(|| self.temporary("identity"));
        identity.inspect(|&local| self.defining_body[local] = Some(self.mentions.len() - 1));
        let shape = self.expect_name(shape)?;
        self.bind(shape, Binding::Shape(record_type, identity), scope);
        Ok(identity)
    }

    pub(super) fn record_type(&mut self, name: &Syntax, fields: &[Syntax], is_generative: bool) -> Outcome<RecordType> {
        let scratch = self.inner_scope(self.prelude_scope);
        let fields = self.bind_locals(fields, scratch)?.iter().map(|&field| self.tables.locals[field].name).collect();
        let name = self.expect_name(name)?;
        Ok(self.tables.record_types.push(RecordInfo { name, fields, is_generative }))
    }

    pub(super) fn record_form(
        &mut self,
        keyword: Keyword,
        shape: &Syntax,
        rest: &[Syntax],
        form: &Syntax,
        scope: Scope,
    ) -> Outcome {
        let span = form.span;
        // Without a shape, its definition has had an error already.
        let Some(Binding::Shape(record_type, identity)) = shape.as_name().and_then(|name| self.lookup(name, scope))
        else {
            return Err(if self.diagnostics.is_empty() { self.malformed(keyword, form) } else { super::Reported });
        };
        let field_count = self.tables.record_types[record_type].fields.len();
        let mut identity = || identity.map(|local| Expr::new(self.access_local(local, None), span));
        let (intrinsic, operands) = match (keyword, rest) {
            (Keyword::Make, _) => {
                let mut values = vec![Self::boolean(false, span); field_count];
                values.extend(identity());
                for initializer in rest {
                    let Some([field, value]) = initializer.as_list() else { return Err(self.malformed(keyword, form)) };
                    values[self.field_index(record_type, field)?] = self.expression(value, scope);
                }
                return Ok(Expr::intrinsic(Intrinsic::Make(record_type), values, span));
            }
            (Keyword::Is, [value]) => match identity() {
                Some(identity) => return Ok(self.has_identity(value, record_type, identity, scope)),
                None => (Intrinsic::Is(record_type), rest),
            },
            (Keyword::Field, [field, _]) => {
                (Intrinsic::Field(record_type, self.field_index(record_type, field)?), &rest[1..])
            }
            (Keyword::SetField, [field, _, _]) => {
                (Intrinsic::SetField(record_type, self.field_index(record_type, field)?), &rest[1..])
            }
            _ => return Err(self.malformed(keyword, form)),
        };
        Ok(Expr::intrinsic(intrinsic, self.expressions(operands, scope), span))
    }

    fn has_identity(&mut self, value: &Syntax, record_type: RecordType, identity: Expr, scope: Scope) -> Expr {
        let (record, span) = (self.temporary("record"), value.span);
        let on_record = |intrinsic| Expr::intrinsic(intrinsic, vec![Expr::local(record, span)], span);
        let hidden = on_record(Intrinsic::Field(record_type, self.tables.record_types[record_type].fields.len()));
        let arm = Arm::new(
            on_record(Intrinsic::Is(record_type)),
            Expr::intrinsic(Intrinsic::Same, vec![hidden, identity], span),
        );
        let test = Expr::cond(vec![arm], Self::boolean(false, span), span);
        Expr::block(vec![Statement::Let(record, self.expression(value, scope))], test, span)
    }

    fn field_index(&mut self, record_type: RecordType, field: &Syntax) -> Outcome<usize> {
        let name = self.expect_name(field)?;
        let RecordInfo { name: owner, fields, .. } = &self.tables.record_types[record_type];
        // The prelude's macros mention the fields of its own records through aliases.
        let by_text = || fields.iter().position(|&known| self.text(known) == self.text(name));
        match fields.iter().position(|&known| known == name).or_else(by_text) {
            Some(index) => Ok(index),
            None => Err(self.error(field, format!("`{}` has no field `{}`", self.text(*owner), self.text(name)))),
        }
    }
}
