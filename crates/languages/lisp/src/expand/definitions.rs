//! The first pass over a body or a top level, which finds its definitions and binds their names.

use super::keywords::Keyword;
use super::scope::{Binding, Region};
use super::{Expander, Outcome, named};
use crate::ast::Expr;
use crate::syntax::{Kind, Name, Scope, Syntax};

/// A form whose macros have been applied far enough to tell what it is.
pub enum Form {
    Expression(Syntax),
    Definition(Definition),
    Macro(Name, Binding),
    /// Forms that take this one's place.
    Splice(Vec<Syntax>),
    /// A form that only some places allow.
    Special(Keyword, Syntax),
}

pub struct Definition {
    pub name: Name,
    pub target: Syntax,
    pub value: Option<Syntax>,
    /// Whether it is the article's `def`.
    pub shadows: bool,
    pub form: Syntax,
}

impl Expander {
    pub(super) fn classify(&mut self, form: Syntax, scope: Scope) -> Outcome<Form> {
        let (form, head) = self.apply_macros(form, scope)?;
        self.spend(1, &form)?;
        let (keyword, rest) = match (head, form.as_list()) {
            (Some(Binding::Keyword(keyword)), Some([_, rest @ ..])) => (keyword, rest),
            // These two cannot be imported, so they work even where nothing else is visible.
            (None, Some([head, rest @ ..])) => {
                let keywords = [Keyword::Import, Keyword::DefineLibrary];
                match keywords.into_iter().find(|&keyword| self.is_keyword(head, keyword, scope)) {
                    Some(keyword) => (keyword, rest),
                    None => return Ok(Form::Expression(form)),
                }
            }
            _ => return Ok(Form::Expression(form)),
        };
        let can_def = !matches!(self.scopes[scope].region, Region::Inner { .. });
        Ok(match (keyword, rest) {
            (Keyword::Begin, []) if self.follows_article => Form::Expression(form),
            (Keyword::Begin, _) => Form::Splice(rest.to_vec()),
            (Keyword::CondExpand | Keyword::Include | Keyword::IncludeFolded, _) => {
                Form::Splice(self.spliced_forms(keyword, &form, rest)?)
            }
            (Keyword::Def, [_, _]) if can_def => Form::Definition(self.definition(keyword, &form)?),
            (Keyword::Define, _) => Form::Definition(self.definition(keyword, &form)?),
            (Keyword::DefineSyntax, [name, rules]) => {
                Form::Macro(self.expect_name(name)?, self.transformer(rules, scope)?)
            }
            (Keyword::DefineSyntax, _) => return Err(self.malformed(keyword, &form)),
            (Keyword::DefineShape | Keyword::Import | Keyword::DefineLibrary, _) => Form::Special(keyword, form),
            _ => Form::Expression(form),
        })
    }

    /// `(define (f x) body)` is `(define f (lambda (x) body))`, and `(define ((f x) y) body)` is that twice.
    pub(super) fn definition(&mut self, keyword: Keyword, form: &Syntax) -> Outcome<Definition> {
        let [_, target, values @ ..] = form.parts() else { return Err(self.malformed(keyword, form)) };
        let (mut target, mut values) = (target, values.to_vec());
        while let (Keyword::Define, ([inner, parameters @ ..], rest)) = (keyword, target.as_chain()) {
            let lambda = self.tables.names.symbol("lambda");
            let lambda = Syntax::new(Kind::Name(self.tables.names.alias(lambda, self.prelude_scope)), form.span);
            values.splice(..0, [lambda, Syntax::list(parameters.to_vec(), rest.cloned(), target.span)]);
            (target, values) = (inner, vec![Syntax::list(values, None, form.span)]);
        }
        let name = self.expect_name(target)?;
        if values.len() > 1 {
            return Err(self.malformed(keyword, form));
        }
        Ok(Definition {
            name,
            target: target.clone(),
            value: values.pop(),
            shadows: keyword == Keyword::Def,
            form: form.clone(),
        })
    }

    pub(super) fn defined_value(&mut self, definition: &Definition, scope: Scope) -> Expr {
        match &definition.value {
            Some(value) => named(self.expression(value, scope), definition.name),
            None => Expr::unspecified(definition.form.span),
        }
    }

    /// The targets of the `def` expressions in `syntax` that bind in the same call as it runs in.
    pub(super) fn inner_defs(&self, syntax: &Syntax, targets: &mut Vec<Syntax>) {
        let Some(items) = syntax.as_list().filter(|_| self.follows_article) else { return };
        match items.first().and_then(Syntax::as_name).map(|head| self.text(head)) {
            Some("def") => targets.extend(items.get(1).filter(|target| target.as_name().is_some()).cloned()),
            Some("fn" | "lambda" | "case-lambda" | "let" | "let*" | "letrec" | "letrec*" | "quote" | "quasiquote") => {
                return;
            }
            _ => {}
        }
        items.iter().for_each(|item| self.inner_defs(item, targets));
    }
}
