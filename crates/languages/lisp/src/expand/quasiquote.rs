//! Backquote. The parts of a template that hold no comma stay constants.

use super::keywords::Keyword;
use super::{Expander, Outcome};
use crate::ast::{Expr, Statement};
use crate::syntax::{Kind, Scope, Syntax};

impl Expander {
    pub(super) fn quasiquote(&mut self, template: &Syntax, scope: Scope) -> Outcome {
        self.literal(template)?;
        Ok(self.fill(template, 0, scope)?.unwrap_or_else(|| Expr::literal(template.clone())))
    }

    /// The code that builds `template` inside `level` further backquotes, unless it is a constant.
    fn fill(&mut self, template: &Syntax, level: usize, scope: Scope) -> Outcome<Option<Expr>> {
        self.nested(template, |expander| match &template.kind {
            Kind::List(_) | Kind::Dotted(_) => expander.fill_list(template, level, scope),
            Kind::Vector(items) => {
                let list = expander.fill_items(items, None, template, level, scope)?;
                Ok(list.map(|list| expander.call_prelude("list->vector", vec![list], template.span)))
            }
            _ => Ok(None),
        })
    }

    fn fill_list(&mut self, template: &Syntax, level: usize, scope: Scope) -> Outcome<Option<Expr>> {
        let (items, tail) = template.as_chain();
        // `(a . ,b)` is `(a unquote b)`, so a marker is always the second item from the end.
        let (before, marked) = items.split_at(items.len().saturating_sub(2));
        let marker = if tail.is_none() { self.marker(marked, scope) } else { None };
        match (marker, level) {
            (None, _) => self.fill_items(items, tail, template, level, scope),
            (Some(_), _) if !before.is_empty() => {
                let tail = Syntax::list(marked.to_vec(), None, template.span);
                self.fill_items(before, Some(&tail), template, level, scope)
            }
            (Some(Keyword::Quasiquote), _) => self.fill_items(items, None, template, level + 1, scope),
            (Some(Keyword::Unquote), 0) => Ok(Some(self.expression(&marked[1], scope))),
            (Some(_), 0) => Err(self.error(template, "`,@` needs a list around it to splice into")),
            (Some(_), _) => self.fill_items(items, None, template, level - 1, scope),
        }
    }

    /// Evaluates the items from left to right, and then builds the list from its end.
    fn fill_items(
        &mut self,
        items: &[Syntax],
        tail: Option<&Syntax>,
        whole: &Syntax,
        level: usize,
        scope: Scope,
    ) -> Outcome<Option<Expr>> {
        let span = whole.span;
        let mut statements = Vec::new();
        let mut pieces = Vec::new();
        for item in items {
            let is_spliced =
                level == 0 && self.marker(item.as_list().unwrap_or(&[]), scope) == Some(Keyword::UnquoteSplicing);
            let value = if is_spliced {
                Some(self.expression(&item.parts()[1], scope))
            } else {
                self.fill(item, level, scope)?
            };
            pieces.push((is_spliced, value.map(|value| self.hold(value, &mut statements))));
        }
        let filled_tail = tail.map(|tail| self.fill(tail, level, scope)).transpose()?.flatten();
        let changing = match (&filled_tail, pieces.iter().rposition(|(_, value)| value.is_some())) {
            (Some(_), _) => items.len(),
            (None, Some(last)) => last + 1,
            (None, None) => return Ok(None),
        };
        pieces.truncate(changing);
        let mut list = match filled_tail {
            Some(tail) => tail,
            None if changing == items.len() && tail.is_none() && pieces[changing - 1].0 => {
                pieces.pop().and_then(|(_, value)| value).unwrap_or(Expr::unspecified(span))
            }
            None => Expr::literal(Syntax::list(items[changing..].to_vec(), tail.cloned(), span)),
        };
        for ((is_spliced, value), item) in pieces.into_iter().zip(items).rev() {
            let operands = vec![value.unwrap_or_else(|| Expr::literal(item.clone())), self.hold(list, &mut statements)];
            list = self.call_prelude(if is_spliced { "append" } else { "cons" }, operands, item.span);
        }
        Ok(Some(Expr::block(statements, list, span)))
    }

    /// Evaluates `value` now, and gives an expression for its result.
    pub fn hold(&mut self, value: Expr, statements: &mut Vec<Statement>) -> Expr {
        let (local, span) = (self.temporary("part"), value.span);
        statements.push(Statement::Let(local, value));
        Expr::local(local, span)
    }

    fn marker(&mut self, items: &[Syntax], scope: Scope) -> Option<Keyword> {
        let [head, _] = items else { return None };
        let markers = [Keyword::Unquote, Keyword::UnquoteSplicing, Keyword::Quasiquote];
        markers.into_iter().find(|&marker| self.is_keyword(head, marker, scope))
    }
}
