//! The forms that bind locals: the `let` family and `do`.

use super::keywords::Keyword;
use super::scope::Binding;
use super::{Expander, Outcome, named};
use crate::ast::{Arm, Clause, Expr, ExprKind, Local, Statement};
use crate::syntax::{Scope, Syntax};

/// `(name value)`, or in `do` also `(name value step)`.
struct Specification<'a> {
    name: &'a Syntax,
    value: &'a Syntax,
    step: Option<&'a Syntax>,
}

impl Expander {
    pub(super) fn plain_let(&mut self, bindings: &Syntax, body: &[Syntax], form: &Syntax, scope: Scope) -> Outcome {
        let bindings = self.specifications(bindings, false)?;
        let (values, locals, inner) = self.bind_in_parallel(&bindings, scope, scope)?;
        let statements = locals.into_iter().zip(values).map(|(local, value)| Statement::Let(local, value)).collect();
        Ok(Expr::block(statements, self.body(body, form, inner)?, form.span))
    }

    pub(super) fn let_star(&mut self, bindings: &Syntax, body: &[Syntax], form: &Syntax, scope: Scope) -> Outcome {
        // One scope serves for all, since each value is expanded before the next name is bound.
        let inner = self.inner_scope(scope);
        let mut statements = Vec::new();
        for binding in self.specifications(bindings, false)? {
            let name = self.expect_name(binding.name)?;
            let value = self.bound_value(&binding, inner);
            let local = self.new_local(name, binding.name.span);
            self.bind(name, Binding::Local(local), inner);
            statements.push(Statement::Let(local, value));
        }
        Ok(Expr::block(statements, self.body(body, form, inner)?, form.span))
    }

    pub(super) fn letrec(
        &mut self,
        keyword: Keyword,
        bindings: &Syntax,
        body: &[Syntax],
        form: &Syntax,
        scope: Scope,
    ) -> Outcome {
        let bindings = self.specifications(bindings, false)?;
        let inner = self.inner_scope(scope);
        let locals = self.bind_locals(bindings.iter().map(|binding| binding.name), inner)?;
        locals.iter().for_each(|&local| self.defining_body[local] = Some(self.mentions.len()));
        self.mentions.push(Vec::new());
        let (mut items, mut stores) = (Vec::new(), Vec::new());
        for (binding, &local) in bindings.iter().zip(&locals) {
            let value = self.bound_value(binding, inner);
            if keyword == Keyword::LetrecStar || matches!(value.kind, ExprKind::Lambda(_) | ExprKind::Literal(_)) {
                items.push(self.item(Some(local), value));
            } else {
                // `letrec` stores only once all values are known, which shows when one of them returns twice.
                let temporary = self.temporary("value");
                self.declare_early(local);
                stores.push(ExprKind::SetLocal(local, Box::new(Expr::local(temporary, value.span))));
                items.push(self.item(Some(temporary), value));
            }
        }
        items.extend(stores.into_iter().map(|store| self.item(None, Expr::new(store, form.span))));
        let body = self.body(body, form, inner).unwrap_or(Expr::unspecified(form.span));
        items.push(self.item(None, body));
        self.mentions.pop();
        Ok(self.arrange(items, inner, form.span))
    }

    pub(super) fn let_syntax(
        &mut self,
        keyword: Keyword,
        bindings: &Syntax,
        body: &[Syntax],
        form: &Syntax,
        scope: Scope,
    ) -> Outcome {
        let inner = self.inner_scope(scope);
        for binding in self.specifications(bindings, false)? {
            let name = self.expect_name(binding.name)?;
            let rules =
                self.transformer(binding.value, if keyword == Keyword::LetrecSyntax { inner } else { scope })?;
            self.bind(name, rules, inner);
        }
        self.body(body, form, inner)
    }

    pub(super) fn named_let(
        &mut self,
        name: &Syntax,
        bindings: &Syntax,
        body: &[Syntax],
        form: &Syntax,
        scope: Scope,
    ) -> Outcome {
        let bindings = self.specifications(bindings, false)?;
        let around = self.inner_scope(scope);
        let procedure = self.bind_locals([name], around)?[0];
        let (values, parameters, inner) = self.bind_in_parallel(&bindings, scope, around)?;
        self.lambda_depth += 1;
        let body = self.body(body, form, inner);
        self.lambda_depth -= 1;
        Ok(self.start_loop(procedure, Clause { parameters, has_rest: false, body: body? }, values, form))
    }

    pub(super) fn do_loop(
        &mut self,
        variables: &Syntax,
        exit: &Syntax,
        commands: &[Syntax],
        form: &Syntax,
        scope: Scope,
    ) -> Outcome {
        let span = form.span;
        let bindings = self.specifications(variables, true)?;
        let Some([test, results @ ..]) = exit.as_list() else { return Err(self.malformed(Keyword::Do, form)) };
        let (values, parameters, inner) = self.bind_in_parallel(&bindings, scope, scope)?;
        let test = self.test(test, inner);
        let mut optional =
            |forms: &[Syntax]| (!forms.is_empty()).then(|| self.sequence(forms, form, inner)).transpose();
        let (result, commands) = (optional(results)?.unwrap_or(Expr::unspecified(span)), optional(commands)?);
        let steps =
            bindings.iter().map(|binding| self.expression(binding.step.unwrap_or(binding.name), inner)).collect();
        let procedure = self.temporary("do");
        let again = Expr::call(Expr::local(procedure, span), steps, span);
        let turn = Expr::block(commands.into_iter().map(Statement::Evaluate).collect(), again, span);
        let body = Expr::cond(vec![Arm::new(test, result)], turn, span);
        Ok(self.start_loop(procedure, Clause { parameters, has_rest: false, body }, values, form))
    }

    fn start_loop(&mut self, procedure: Local, clause: Clause, values: Vec<Expr>, form: &Syntax) -> Expr {
        let span = form.span;
        let mut lambda = self.new_lambda(vec![clause], span);
        std::rc::Rc::make_mut(&mut lambda).name = Some(self.tables.locals[procedure].name);
        let statements = if self.tables.locals[procedure].is_assigned {
            let store = ExprKind::SetLocal(procedure, Box::new(Expr::new(ExprKind::Lambda(lambda), span)));
            vec![Statement::Declare(procedure), Statement::Evaluate(Expr::new(store, span))]
        } else {
            vec![Statement::Procedures(vec![(procedure, lambda)])]
        };
        Expr::block(statements, Expr::call(Expr::local(procedure, span), values, span), span)
    }

    /// Expands the values in `scope`, and binds the names in a new scope inside `parent`.
    fn bind_in_parallel(
        &mut self,
        bindings: &[Specification],
        scope: Scope,
        parent: Scope,
    ) -> Outcome<(Vec<Expr>, Vec<Local>, Scope)> {
        let values = bindings.iter().map(|binding| self.bound_value(binding, scope)).collect();
        let inner = self.inner_scope(parent);
        Ok((values, self.bind_locals(bindings.iter().map(|binding| binding.name), inner)?, inner))
    }

    fn bound_value(&mut self, binding: &Specification, scope: Scope) -> Expr {
        binding.name.as_name().into_iter().fold(self.expression(binding.value, scope), named)
    }

    fn specifications<'a>(&mut self, bindings: &'a Syntax, allows_step: bool) -> Outcome<Vec<Specification<'a>>> {
        let bindings = self.expect_list(bindings, "a list of bindings")?;
        let specification = |binding: &'a Syntax| match binding.as_list() {
            Some([name, value]) => Ok(Specification { name, value, step: None }),
            Some([name, value, step]) if allows_step => Ok(Specification { name, value, step: Some(step) }),
            _ => {
                let diagnostic = Self::diagnostic(binding, "a binding is written (name value)");
                Err(self.report(diagnostic.help("the list of bindings has parentheses of its own: ((x 1) (y 2))")))
            }
        };
        bindings.iter().map(specification).collect()
    }
}
