//! The expander: syntax to the core language, with macros applied and every name resolved.

mod body;
mod conditionals;
mod definitions;
mod keywords;
mod lets;
mod libraries;
mod pattern;
mod quasiquote;
mod records;
mod rules;
mod scope;
mod template;
mod top_level;

use std::rc::Rc;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use dragoman_base::limits::MAX_NESTING;
use dragoman_base::{Diagnostic, Span};
use dragoman_runtime::lisp::Dialect;
use dragoman_runtime::lisp::read::Atom;
use rustc_hash::FxHashMap;

pub use keywords::KEYWORDS;
use keywords::Keyword;
use scope::{Binding, Region, ScopeInfo};

use crate::ast::{Clause, Expr, ExprKind, Global, Lambda, Local, LocalInfo, Tables};
use crate::intrinsics::Intrinsic;
use crate::prelude::{Prelude, Style};
use crate::syntax::{Kind, Name, Scope, Syntax};
use crate::{FileReader, Lisp};

/// The work that macros may cause in one program, besides an allowance for each byte of its source. A step is one
/// piece of syntax that is matched or copied.
const MAX_STEPS: usize = 20_000_000;
const STEPS_PER_BYTE: usize = 100;
/// What one use of a macro, or one expression to compile, counts for.
const STEPS_PER_FORM: usize = 20;

/// Macros may nest deeper than a source file, since one that takes a list apart nests once for each item.
const MAX_DEPTH: usize = 2 * MAX_NESTING;

pub struct Expander {
    pub tables: Tables,
    pub diagnostics: Vec<Diagnostic>,
    pub dialect: Dialect,
    pub prelude: Prelude,
    read_file: FileReader,
    scopes: PrimaryMap<Scope, ScopeInfo>,
    /// The names that some inner scope binds. A search for any other can skip to the top level.
    locally_bound: EntitySet<Name>,
    prelude_scope: Scope,
    prelude_values: FxHashMap<Global, Expr>,
    pub libraries: FxHashMap<String, libraries::Library>,
    /// The program's sources, on loan while it is expanded.
    sources: dragoman_base::Sources,
    /// Whether the code at hand follows the rules of the article's dialect. The prelude never does.
    follows_article: bool,
    /// For each body that is being expanded, the mentions of its definitions in the form at hand.
    mentions: Vec<Vec<Local>>,
    /// For the locals that those bodies define, the index in `mentions`.
    defining_body: SecondaryMap<Local, Option<usize>>,
    lambda_depth: usize,
    depth: usize,
    steps_left: Option<usize>,
    last_macro: Option<Name>,
}

/// Proof that a diagnostic was recorded.
#[derive(Debug)]
pub struct Reported;

type Outcome<T = Expr> = Result<T, Reported>;

impl Expander {
    pub fn new(language: &Lisp) -> Self {
        let mut scopes = PrimaryMap::new();
        let prelude_scope = scopes.push(ScopeInfo::new(Region::Prelude));
        Self {
            tables: Tables::default(),
            diagnostics: Vec::new(),
            dialect: language.dialect,
            prelude: Prelude::index(),
            read_file: language.read_file,
            scopes,
            locally_bound: EntitySet::new(),
            prelude_scope,
            prelude_values: FxHashMap::default(),
            libraries: FxHashMap::default(),
            sources: Default::default(),
            follows_article: language.dialect == Dialect::Lisp,
            mentions: Vec::new(),
            defining_body: SecondaryMap::new(),
            lambda_depth: 0,
            depth: 0,
            steps_left: Some(MAX_STEPS),
            last_macro: None,
        }
    }

    /// Expands an expression. After an error it gives a stand-in, so that the rest is still checked.
    fn expression(&mut self, syntax: &Syntax, scope: Scope) -> Expr {
        self.nested(syntax, |expander| expander.try_expression(syntax, scope))
            .unwrap_or_else(|Reported| Expr::unspecified(syntax.span))
    }

    fn expressions(&mut self, items: &[Syntax], scope: Scope) -> Vec<Expr> {
        items.iter().map(|item| self.expression(item, scope)).collect()
    }

    fn try_expression(&mut self, syntax: &Syntax, scope: Scope) -> Outcome {
        let (form, head) = self.apply_macros(syntax.clone(), scope)?;
        let span = form.span;
        match (&form.kind, head) {
            (Kind::Name(name), _) => self.variable(*name, &form, scope),
            (Kind::Dotted(_), _) => Err(self.error(&form, "a form cannot have a dot; quote it if it is data")),
            (Kind::List(items), Some(Binding::Keyword(keyword))) => {
                self.special_form(keyword, &form, &items[1..], scope)
            }
            (Kind::List(items), Some(Binding::Intrinsic(intrinsic))) => {
                Ok(Expr::intrinsic(intrinsic, self.expressions(&items[1..], scope), span))
            }
            (Kind::List(items), _) => match items.split_first() {
                Some((operator, operands)) => {
                    Ok(Expr::call(self.expression(operator, scope), self.expressions(operands, scope), span))
                }
                None => Err(self.error(&form, "`()` is not an expression; the empty list is written `'()`")),
            },
            _ => self.literal(&form),
        }
    }

    /// Rewrites a form until it is not the use of a macro, and gives what its first item then means.
    fn apply_macros(&mut self, mut form: Syntax, scope: Scope) -> Outcome<(Syntax, Option<Binding>)> {
        loop {
            let Some(name) = form.as_chain().0.first().and_then(Syntax::as_name) else { return Ok((form, None)) };
            match self.reserved_word(name).map(Binding::Keyword).or_else(|| self.lookup(name, scope)) {
                Some(Binding::Macro(rules)) => {
                    self.last_macro = Some(name);
                    self.spend(STEPS_PER_FORM, &form)?;
                    form = self.apply_rules(&rules, &form, scope)?;
                }
                head => return Ok((form, head)),
            }
        }
    }

    /// The article's evaluator tests for its five forms before it looks at any variable.
    fn reserved_word(&self, name: Name) -> Option<Keyword> {
        let names = &self.tables.names;
        (self.follows_article && names.original(name).is_none()).then(|| Keyword::reserved(names.text(name)))?
    }

    fn literal(&mut self, datum: &Syntax) -> Outcome {
        // Macros can share parts, so a datum may be exponentially larger than the work that made it.
        let mut pending = vec![datum];
        while let Some(part) = pending.pop() {
            self.spend(1, datum)?;
            pending.extend(part.parts());
        }
        Ok(Expr::literal(datum.clone()))
    }

    fn lambda(&mut self, clauses: &[(&Syntax, &[Syntax])], form: &Syntax, scope: Scope) -> Outcome {
        self.lambda_depth += 1;
        let clauses: Vec<_> = clauses.iter().map(|(formals, body)| self.clause(formals, body, form, scope)).collect();
        self.lambda_depth -= 1;
        let lambda = self.new_lambda(clauses.into_iter().collect::<Outcome<_>>()?, form.span);
        Ok(Expr::new(ExprKind::Lambda(lambda), form.span))
    }

    fn clause(&mut self, formals: &Syntax, body: &[Syntax], form: &Syntax, scope: Scope) -> Outcome<Clause> {
        let (required, rest) = formals.as_chain();
        let inner = self.inner_scope(scope);
        let parameters = self.bind_locals(required.iter().chain(rest), inner)?;
        Ok(Clause { parameters, has_rest: rest.is_some(), body: self.body(body, form, inner)? })
    }

    fn new_lambda(&mut self, clauses: Vec<Clause>, span: Span) -> Rc<Lambda> {
        Rc::new(Lambda { id: self.tables.lambdas.push(()), name: None, span, style: None, clauses })
    }

    fn new_local(&mut self, name: Name, span: Span) -> Local {
        self.tables.locals.push(LocalInfo { name, span, is_assigned: false, is_used_early: false })
    }

    /// A local that no name refers to.
    pub fn temporary(&mut self, purpose: &str) -> Local {
        let name = self.tables.names.symbol(purpose);
        self.new_local(name, Span::NONE)
    }

    /// A call of one of the prelude's procedures, whatever the program has done with its name.
    pub fn call_prelude(&mut self, name: &str, operands: Vec<Expr>, span: Span) -> Expr {
        Expr::call(Expr::new(ExprKind::Global(self.prelude_global(name)), span), operands, span)
    }

    /// An expression that is false exactly when the dialect takes `value` to be.
    fn truth(&mut self, value: Expr) -> Expr {
        let span = value.span;
        if self.follows_article { self.call_prelude("%true?", vec![value], span) } else { value }
    }

    fn negation(test: Expr) -> Expr {
        let span = test.span;
        Expr::intrinsic(Intrinsic::Not, vec![test], span)
    }

    fn boolean(value: bool, span: Span) -> Expr {
        Expr::atom(Atom::Boolean(value), span)
    }

    /// Runs `work` one level deeper.
    fn nested<T>(&mut self, form: &Syntax, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(STEPS_PER_FORM, form)?;
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep(form));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn spend(&mut self, steps: usize, form: &Syntax) -> Outcome<()> {
        self.steps_left = self.steps_left.ok_or(Reported)?.checked_sub(steps);
        self.steps_left.map(drop).ok_or_else(|| self.give_up(form, &format!("takes more than {MAX_STEPS} steps")))
    }

    fn too_deep(&mut self, form: &Syntax) -> Reported {
        self.give_up(form, &format!("nests more than {MAX_DEPTH} levels deep"))
    }

    fn give_up(&mut self, form: &Syntax, excess: &str) -> Reported {
        self.steps_left = None;
        let culprit = self.last_macro.map_or("this form".into(), |name| format!("`{}`", self.text(name)));
        let diagnostic = Self::diagnostic(form, format!("the expansion of {culprit} {excess}"));
        self.report(diagnostic.help("check that the macro has a rule that ends its recursion"))
    }

    fn text(&self, name: Name) -> &str {
        self.tables.names.text(name)
    }

    fn expect_name(&mut self, syntax: &Syntax) -> Outcome<Name> {
        syntax.as_name().ok_or_else(|| self.error(syntax, "expected a name"))
    }

    fn expect_list<'a>(&mut self, syntax: &'a Syntax, what: &str) -> Outcome<&'a [Syntax]> {
        syntax.as_list().ok_or_else(|| self.error(syntax, format!("expected {what} in parentheses")))
    }

    fn malformed(&mut self, keyword: Keyword, form: &Syntax) -> Reported {
        let name = form.parts().first().and_then(Syntax::as_name).map_or("", |name| self.text(name));
        let diagnostic = Self::diagnostic(form, format!("this `{name}` is malformed"));
        self.report(diagnostic.help(format!("write ({name} {})", keyword.usage())))
    }

    fn error(&mut self, at: &Syntax, message: impl Into<String>) -> Reported {
        self.report(Self::diagnostic(at, message))
    }

    fn diagnostic(at: &Syntax, message: impl Into<String>) -> Diagnostic {
        let diagnostic = Diagnostic::error(message);
        if at.template == Span::NONE {
            diagnostic.label(at.span, "")
        } else {
            diagnostic.label(at.span, "in this use of a macro").label(at.template, "the macro wrote this")
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        // A macro that copies its argument copies the argument's errors.
        if self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
        Reported
    }
}

fn styled(mut value: Expr, style: Style) -> Expr {
    if let ExprKind::Lambda(lambda) = &mut value.kind {
        Rc::make_mut(lambda).style = Some(style);
    }
    value
}

/// Gives a lambda the name of the variable that it is bound to, for traces and for printing.
fn named(mut value: Expr, name: Name) -> Expr {
    if let ExprKind::Lambda(lambda) = &mut value.kind {
        Rc::make_mut(lambda).name.get_or_insert(name);
    }
    value
}
