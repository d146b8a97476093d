//! Blocks, and the cases of a `match`.

use dragoman_base::Diagnostic;

use super::{Failed, Parsed, Parser, Role};
use crate::ast::{Case, Definition, ExprId, ExprKind, Statement, Variable, VariableId};
use crate::token::Kind;

const LOCAL: Role = Role { one: "A var", noun: "var", capitalized: "Var" };

impl Parser<'_, '_> {
    /// At a `{`.
    pub(super) fn braced_block(&mut self) -> Parsed<ExprId> {
        let open = self.token().span;
        self.take(Kind::LeftBrace);
        let statements = self.statements(Kind::RightBrace);
        self.close(Kind::RightBrace, open, "A braced block must end with '}'")?;
        Ok(self.node(open, ExprKind::Block(statements)))
    }

    /// The statements before `end` or a `}`.
    fn statements(&mut self, end: Kind) -> Vec<Statement> {
        let at_end = |parser: &Self| [end, Kind::RightBrace, Kind::End].contains(&parser.token().kind);
        let mut statements = Vec::new();
        let mut is_due = false;
        while !self.at(Kind::End) && (is_due || !at_end(self)) {
            let parsed = self.statement().and_then(|statement| {
                statements.push(statement);
                is_due = !at_end(self);
                match statement {
                    _ if is_due => self.expect(Kind::Semicolon, "Statements of a block must be delimited by ';'"),
                    Statement::Local(definition) if !self.at(Kind::End) => Err(self.ends_with(definition)),
                    _ => Ok(()),
                }
            });
            if let Err(Failed) = parsed {
                is_due = false;
                self.skip_to(&[Kind::Semicolon, end]);
                self.take(Kind::Semicolon);
            }
        }
        statements
    }

    fn ends_with(&mut self, definition: Definition) -> Failed {
        let span = self.since(self.ast.variables[definition.variable].span);
        let error = Diagnostic::error("Blocks must end with an expression").label(span, "a definition has no value");
        self.fail(error.fix("end the block with `()`", span.after(), "; ()"))
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        const MISSING: &str = "'var' or an expression expected. Did you put ';' after the block's last expression?";
        match self.token().kind {
            Kind::Var => self.definition(&LOCAL, "Variables").map(Statement::Local),
            Kind::RightBrace | Kind::Case if self.next > 0 && self.sources.text(self.previous()) == ";" => {
                let error = Diagnostic::error(MISSING).label(self.token().span, "the block ends here");
                let semicolon = self.previous();
                Err(self.fail(error.fix("`;` goes between statements, not after the last", semicolon, "")))
            }
            _ => self.expr(&MISSING).map(Statement::Expr),
        }
    }

    /// At a `var`.
    pub(super) fn definition(&mut self, role: &Role, plural: &str) -> Parsed<Definition> {
        let start = self.token().span;
        self.take(Kind::Var);
        let variable = self.variable(start, role)?;
        self.expect(Kind::Equal, format_args!("{}'s type and initializer must be delimited by '='", role.one))?;
        let value = self.expr(&format_args!("An expression expected. {plural} must be initialized"))?;
        Ok(Definition { variable, value })
    }

    /// After `match`.
    pub(super) fn cases(&mut self) -> Parsed<Vec<Case>> {
        const ENCLOSED: &str = "Cases must be enclosed in '{' and '}'";
        let open = self.token().span;
        self.expect(Kind::LeftBrace, ENCLOSED)?;
        if self.at(Kind::RightBrace) {
            self.unexpected("A match expression must contain at least one case");
        }
        let mut cases = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            match self.case() {
                Ok(case) => cases.push(case),
                Err(Failed) => self.skip_to(&[Kind::Case]),
            }
        }
        self.close(Kind::RightBrace, open, ENCLOSED)?;
        Ok(cases)
    }

    fn case(&mut self) -> Parsed<Case> {
        let start = self.token().span;
        self.expect(Kind::Case, "A case in 'match' expression must start with the 'case' keyword")?;
        let variable = if self.take(Kind::Null) { None } else { Some(self.pattern()?) };
        let type_span = self.previous();
        self.expect(Kind::Arrow, "A case's pattern and block must be delimited by '=>'")?;
        let first = self.token();
        let body = match first.kind {
            Kind::LeftBrace => self.braced_block()?,
            Kind::Case | Kind::RightBrace | Kind::End => {
                return Err(self.unexpected("A block expected. 'pattern =>' must be followed by a non-empty block"));
            }
            _ => {
                let statements = self.statements(Kind::Case);
                self.node(first.span, ExprKind::Block(statements))
            }
        };
        Ok(Case { variable, type_span, body, span: self.since(start) })
    }

    fn pattern(&mut self) -> Parsed<VariableId> {
        const MISSING: &str = "An identifier or 'null' expected. A pattern must start from an identifier or 'null'";
        if !self.at(Kind::Identifier) {
            return Err(self.unexpected(MISSING));
        }
        let name = self.name(MISSING)?;
        self.expect(Kind::Colon, "In a pattern, an identifier must be followed by ':'")?;
        let type_name = self.name("The pattern's type name expected. The type name must be an identifier")?;
        let span = self.since(name.span);
        Ok(self.ast.variables.push(Variable { name, type_name, span }))
    }
}
