//! `syntax-rules`: making a macro, and choosing the rule for a use of it.

use dragoman_base::Span;

use super::keywords::Keyword;
use super::pattern::{Match, Pattern, Variables};
use super::scope::Binding;
use super::template::Template;
use super::{Expander, Outcome};
use crate::syntax::{Name, Scope, Syntax};

#[derive(Debug)]
pub struct Rules {
    rules: Vec<Rule>,
    /// Where the macro was defined, which is where the names in its templates have their meaning.
    scope: Scope,
}

#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    variable_count: usize,
    template: Template,
    written: Syntax,
}

/// The names that have a special meaning in one macro's rules.
pub struct Vocabulary {
    pub literals: Vec<Name>,
    ellipsis: Option<Name>,
    pub scope: Scope,
}

impl Expander {
    /// The macro that the right side of a syntax definition stands for.
    pub(super) fn transformer(&mut self, syntax: &Syntax, scope: Scope) -> Outcome<Binding> {
        if let Some(binding @ (Binding::Macro(_) | Binding::Keyword(_))) =
            syntax.as_name().and_then(|name| self.lookup(name, scope))
        {
            return Ok(binding);
        }
        let (form, Some(Binding::Keyword(Keyword::SyntaxRules))) = self.apply_macros(syntax.clone(), scope)? else {
            return Err(self.error(syntax, "a macro is defined with `syntax-rules`"));
        };
        self.literal(&form)?;
        let ellipsis = form.parts().get(1).and_then(Syntax::as_name);
        let Some([literals, rules @ ..]) =
            form.as_list().and_then(|items| items.get(1 + usize::from(ellipsis.is_some())..))
        else {
            return Err(self.malformed(Keyword::SyntaxRules, &form));
        };
        let literals = self.expect_list(literals, "the literals")?.iter().map(|literal| self.expect_name(literal));
        let vocabulary = Vocabulary { literals: literals.collect::<Outcome<_>>()?, ellipsis, scope };
        let rules = rules.iter().map(|rule| self.rule(rule, &vocabulary)).collect::<Outcome<_>>()?;
        Ok(Binding::Macro(Rules { rules, scope }.into()))
    }

    fn rule(&mut self, rule: &Syntax, vocabulary: &Vocabulary) -> Outcome<Rule> {
        let Some([written, template]) = rule.as_list() else {
            return Err(self.error(rule, "a rule is written (pattern template)"));
        };
        let ([_keyword, items @ ..], tail) = written.as_chain() else {
            return Err(self.error(written, "a pattern is a list that starts with `_` or the macro's name"));
        };
        let mut variables = Variables::default();
        let pattern = self.list_pattern(items, tail, vocabulary, &mut variables)?;
        let template = self.template(template, vocabulary, &variables)?;
        Ok(Rule { pattern, variable_count: variables.count(), template, written: written.clone() })
    }

    pub(super) fn is_ellipsis(&mut self, syntax: &Syntax, vocabulary: &Vocabulary) -> bool {
        syntax.as_name().is_some_and(|name| match vocabulary.ellipsis {
            _ if vocabulary.literals.contains(&name) => false,
            Some(ellipsis) => name == ellipsis,
            None => self.text(name) == "..." && self.is_keyword(syntax, Keyword::Ellipsis, vocabulary.scope),
        })
    }

    pub(super) fn apply_rules(&mut self, rules: &Rules, form: &Syntax, scope: Scope) -> Outcome<Syntax> {
        let (items, tail) = form.as_chain();
        let operands = Syntax::list(items[1..].to_vec(), tail.cloned(), form.span);
        for rule in &rules.rules {
            let mut matches = vec![Match::Missing; rule.variable_count];
            if self.matches(&rule.pattern, &operands, (scope, rules.scope), &mut matches)? {
                return self.transcribe(&rule.template, &matches, rules.scope, form);
            }
        }
        let name = self.tables.names.write(&items[0]);
        let diagnostic = Self::diagnostic(form, format!("this matches no rule of `{name}`"));
        Err(self.report(rules.rules.iter().fold(diagnostic, |diagnostic, rule| match rule.written.span {
            Span::NONE => diagnostic.note(format!("expected {}", self.tables.names.write(&rule.written))),
            _ if rule.written.template != Span::NONE => diagnostic.label(rule.written.template, "not this pattern"),
            span => diagnostic.label(span, "not this pattern"),
        })))
    }
}
