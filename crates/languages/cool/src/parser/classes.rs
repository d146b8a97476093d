//! Classes and their features.

use dragoman_base::Span;

use super::{Failed, List, Parsed, Parser, Role};
use crate::ast::{ClassDecl, ClassDeclId, Feature, MethodDecl, VariableId};
use crate::token::Kind;

const CLASS_PARAMETER: Role = Role { one: "A varformal", noun: "varformal", capitalized: "Varformal" };
const PARAMETER: Role = Role { one: "A formal", noun: "formal", capitalized: "Formal" };
const ATTRIBUTE: Role = Role { one: "An attribute", noun: "attribute", capitalized: "Attribute" };

const CLASS_PARAMETERS: List = List { one: "A varformals list", elements_of: "a varformal list", resume_at: Kind::Var };
const PARAMETERS: List = List { one: "A formals list", elements_of: "a formals list", resume_at: Kind::Comma };

impl Parser<'_, '_> {
    pub(super) fn class(&mut self) -> Parsed<ClassDeclId> {
        let start = self.token().span;
        self.expect(Kind::Class, "Only classes can appear at the top level")?;
        let name = self.name("A class name expected. Class name must be an identifier")?;
        let parameters = self.list(&CLASS_PARAMETERS, Self::class_parameter)?;
        let parent = if self.take(Kind::Extends) {
            Some(self.call("A parent class name expected. Parent class name must be an identifier")?)
        } else if self.at(Kind::LeftBrace) {
            None
        } else {
            let message = "'extends' or '{' expected. A class body must start with '{'";
            return Err(self.fail(self.missing(message.into(), "`extends` or `{`")));
        };
        let open = self.token().span;
        self.expect(Kind::LeftBrace, "A class body must start with '{'")?;
        let features = self.features();
        // A class that is still being typed is worth keeping.
        let _ = self.close(Kind::RightBrace, open, "A class body must end with '}'");
        Ok(self.ast.classes.push(ClassDecl { name, parameters, parent, features, span: self.since(start) }))
    }

    fn class_parameter(&mut self) -> Parsed<VariableId> {
        let start = self.token().span;
        self.expect(Kind::Var, "A varformal declaration must start with 'var'")?;
        self.variable(start, &CLASS_PARAMETER)
    }

    fn features(&mut self) -> Vec<Feature> {
        let mut features = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            let parsed = self.feature().and_then(|feature| {
                features.push(feature);
                self.expect(Kind::Semicolon, "Features must be terminated by ';'")
            });
            if let Err(Failed) = parsed {
                self.skip_to(&[Kind::LeftBrace, Kind::Def, Kind::Override, Kind::Var]);
            }
        }
        features
    }

    fn feature(&mut self) -> Parsed<Feature> {
        let start = self.token().span;
        match self.token().kind {
            Kind::Def | Kind::Override => self.method(start).map(Feature::Method),
            Kind::Var => self.definition(&ATTRIBUTE, "Attributes").map(Feature::Attribute),
            Kind::LeftBrace => self.braced_block().map(Feature::Block),
            _ => Err(self.unexpected(
                "'def', 'override def', 'var', or '{' expected. \
                 Only a method, attribute, or block can appear at the class level",
            )),
        }
    }

    fn method(&mut self, start: Span) -> Parsed<MethodDecl> {
        let is_override = self.take(Kind::Override);
        self.expect(Kind::Def, "An overriden method must start with 'override def'")?;
        let name = self.name("A method name expected. Method name must be an identifier")?;
        let parameters = self.list(&PARAMETERS, |parser| parser.variable(parser.token().span, &PARAMETER))?;
        self.expect(Kind::Colon, "A method's formals and return type must be delimited by ':'")?;
        let result = self.name("A return type name expected. Type name must be an identifier")?;
        self.expect(Kind::Equal, "A method's return type and body must be delimited by '='")?;
        let body = self.expr(&"An expression expected. Methods must have a body")?;
        Ok(MethodDecl { is_override, name, parameters, result, body, span: self.since(start) })
    }
}
