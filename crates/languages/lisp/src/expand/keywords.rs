//! The forms that the expander knows by heart. The rest, such as `guard` and `delay`, are macros in the prelude.

use dragoman_runtime::lisp::read::Atom;

use super::{Expander, Outcome, styled};
use crate::ast::{Arm, Expr};
use crate::prelude::Style;
use crate::syntax::{Scope, Syntax};

macro_rules! keywords {
    ($($keyword:ident $name:literal $usage:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Keyword { $($keyword),* }

        /// Each keyword with its name in the prelude.
        pub const KEYWORDS: &[(&str, Keyword)] = &[$(($name, Keyword::$keyword)),*];

        impl Keyword {
            /// What follows the keyword in a well-formed use.
            pub fn usage(self) -> &'static str {
                match self { $(Keyword::$keyword => $usage),* }
            }
        }
    };
}

keywords! {
    Quote "quote" "datum",
    Quasiquote "quasiquote" "template",
    Lambda "lambda" "(parameter ...) body ...",
    CaseLambda "case-lambda" "((parameter ...) body ...) ...",
    If "if" "test consequent [alternative]",
    Set "set!" "name value",
    Begin "begin" "form form ...",
    Let "let" "[name] ((name value) ...) body ...",
    LetStar "let*" "((name value) ...) body ...",
    Letrec "letrec" "((name value) ...) body ...",
    LetrecStar "letrec*" "((name value) ...) body ...",
    Do "do" "((name start [step]) ...) (test result ...) command ...",
    Cond "cond" "(test expression ...) ... [(else expression ...)]",
    Case "case" "key ((datum ...) expression ...) ... [(else expression ...)]",
    And "and" "test ...",
    Or "or" "test ...",
    When "when" "test expression ...",
    Unless "unless" "test expression ...",
    Define "define" "name value) or (define (name parameter ...) body ...",
    DefineSyntax "define-syntax" "name (syntax-rules (literal ...) (pattern template) ...)",
    LetSyntax "let-syntax" "((name (syntax-rules ...)) ...) body ...",
    LetrecSyntax "letrec-syntax" "((name (syntax-rules ...)) ...) body ...",
    SyntaxRules "syntax-rules" "[ellipsis] (literal ...) (pattern template) ...",
    SyntaxError "syntax-error" "\"message\" form ...",
    CondExpand "cond-expand" "(requirement form ...) ...",
    Include "include" "\"file\" ...",
    IncludeFolded "include-ci" "\"file\" ...",
    Import "import" "(library name) ...",
    DefineLibrary "define-library" "(library name) declaration ...",
    Else "else" "",
    Arrow "=>" "",
    Ellipsis "..." "",
    Underscore "_" "",
    Unquote "unquote" "expression",
    UnquoteSplicing "unquote-splicing" "expression",
    Def "lisp:def" "name value",
    Fn "lisp:fn" "(parameter ...) body ...",
    Inline "%inline" "(parameter ...) expression",
    DefineShape "%define-shape" "shape name field ...",
    Make "%make" "shape (field value) ...",
    Is "%is?" "shape value",
    Field "%field" "shape field record",
    SetField "%set-field!" "shape field record value",
}

impl Keyword {
    /// The forms of the article, which no variable hides in its dialect.
    pub fn reserved(word: &str) -> Option<Keyword> {
        Some(match word {
            "if" => Keyword::If,
            "def" => Keyword::Def,
            "set!" => Keyword::Set,
            "fn" => Keyword::Fn,
            "quote" => Keyword::Quote,
            _ => return None,
        })
    }
}

impl Expander {
    /// Expands a special form where an expression is expected.
    pub(super) fn special_form(&mut self, keyword: Keyword, form: &Syntax, rest: &[Syntax], scope: Scope) -> Outcome {
        use Keyword::*;
        let span = form.span;
        match (keyword, rest) {
            (Quote, [datum]) => self.literal(datum),
            (Quasiquote, [template]) => self.quasiquote(template, scope),
            (Lambda | Fn, [formals, body @ ..]) => self.lambda(&[(formals, body)], form, scope),
            (Inline, [formals, body @ ..]) => Ok(styled(self.lambda(&[(formals, body)], form, scope)?, Style::Inline)),
            (CaseLambda, _) => {
                match rest.iter().map(|clause| clause.as_list()?.split_first()).collect::<Option<Vec<_>>>() {
                    Some(clauses) => self.lambda(&clauses, form, scope),
                    None => Err(self.malformed(keyword, form)),
                }
            }
            (If, [test, consequent, alternative @ ..]) if alternative.len() < 2 => {
                let arm = Arm::new(self.test(test, scope), self.expression(consequent, scope));
                let otherwise = self.expressions(alternative, scope).pop();
                Ok(Expr::cond(vec![arm], otherwise.unwrap_or(Expr::unspecified(span)), span))
            }
            (Set, [target, value]) => self.assignment(target, value, span, scope),
            (Def, [target, value]) => self.def_expression(target, value, span, scope),
            (Begin, [_, ..]) => self.sequence(rest, form, scope),
            (Let, [name, bindings, body @ ..]) if name.as_name().is_some() => {
                self.named_let(name, bindings, body, form, scope)
            }
            (Let, [bindings, body @ ..]) => self.plain_let(bindings, body, form, scope),
            (LetStar, [bindings, body @ ..]) => self.let_star(bindings, body, form, scope),
            (Letrec | LetrecStar, [bindings, body @ ..]) => self.letrec(keyword, bindings, body, form, scope),
            (LetSyntax | LetrecSyntax, [bindings, body @ ..]) => self.let_syntax(keyword, bindings, body, form, scope),
            (Do, [variables, exit, commands @ ..]) => self.do_loop(variables, exit, commands, form, scope),
            (Cond, [_, ..]) => self.cond(rest, span, scope),
            (Case, [key, clauses @ ..]) => self.case(key, clauses, span, scope),
            (And | Or, _) => Ok(self.connective(keyword, rest, span, scope)),
            (When | Unless, [test, body @ ..]) => {
                let test = self.test(test, scope);
                let test = if keyword == When { test } else { Self::negation(test) };
                Ok(Expr::cond(vec![Arm::new(test, self.sequence(body, form, scope)?)], Expr::unspecified(span), span))
            }
            (CondExpand | Include | IncludeFolded, _) => match self.spliced_forms(keyword, form, rest)?.as_slice() {
                [] => Ok(Expr::unspecified(span)),
                forms => self.sequence(forms, form, scope),
            },
            (SyntaxError, [message, culprits @ ..]) if let Some(Atom::String(message)) = message.as_atom() => {
                self.literal(form)?;
                let culprits = culprits.iter().map(|culprit| format!(" {}", self.tables.names.write(culprit)));
                Err(self.error(form, format!("{message}{}", culprits.collect::<String>())))
            }
            (Make | Is | Field | SetField, [shape, operands @ ..]) => {
                self.record_form(keyword, shape, operands, form, scope)
            }
            (Define | DefineSyntax | DefineShape, _) => {
                Err(self.error(form, "a definition belongs at the top level or in a body, not in an expression"))
            }
            (Import | DefineLibrary, _) => Err(self.error(form, "this form belongs at the top level of a program")),
            (Unquote | UnquoteSplicing, _) => Err(self.error(form, "a comma belongs inside a backquote")),
            (Else | Arrow | Ellipsis | Underscore | SyntaxRules, _) => {
                let keyword = self.tables.names.write(&form.parts()[0]);
                Err(self.error(form, format!("`{keyword}` has a meaning only inside another form")))
            }
            _ => Err(self.malformed(keyword, form)),
        }
    }
}
