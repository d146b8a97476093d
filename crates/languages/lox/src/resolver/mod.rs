//! One walk over the tree that ties each name to its variable, and checks the rules of scope.

mod scopes;

use dragoman_base::{Diagnostic, Span};

use self::scopes::Scopes;
use crate::ast::{
    Branch, Class, Expression, ExpressionKind, For, Function, Link, Mention, Name, Program, Statement, StatementKind,
    Super,
};
use crate::errors::Errors;
use crate::resolution::{Access, FunctionKind, Resolution, VariableId, VariableKind};

pub fn resolve(program: &Program, errors: &mut Errors) -> Resolution {
    let mut resolver = Resolver { scopes: Scopes::default(), errors, class: None, initializing: None };
    resolver.statements(&program.statements);
    resolver.expressions(&program.result);
    resolver.scopes.resolution
}

struct Resolver<'a, 'e, 'f> {
    scopes: Scopes<'a>,
    errors: &'e mut Errors<'f>,
    /// The innermost class that the walk is inside.
    class: Option<&'a Class>,
    /// The variable whose initializer the walk is inside.
    initializing: Option<VariableId>,
}

impl<'a> Resolver<'a, '_, '_> {
    fn statements(&mut self, statements: impl IntoIterator<Item = &'a Statement>) {
        statements.into_iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Expression(value) | StatementKind::Print(value) => self.expression(value),
            StatementKind::Var { variable, initializer } => {
                self.initializing = Some(self.declare(variable, VariableKind::Local));
                self.expressions(initializer);
                self.initializing = None;
            }
            StatementKind::Function { variable, function } => {
                self.recursive(variable, |resolver| resolver.function(function, FunctionKind::Function));
            }
            StatementKind::Class(class) => {
                self.recursive(&class.variable, |resolver| resolver.class(class, statement.span))
            }
            StatementKind::Block(statements) => self.scoped(statement.span, |resolver| resolver.statements(statements)),
            StatementKind::If { branches, otherwise } => {
                branches.iter().for_each(|branch| self.branch(branch));
                self.statements(otherwise.as_deref());
            }
            StatementKind::While(branch) => self.branch(branch),
            StatementKind::For(looping) if looping.initializer.is_none() => self.for_loop(looping),
            StatementKind::For(looping) => self.scoped(statement.span, |resolver| resolver.for_loop(looping)),
            StatementKind::Return { keyword, value } => {
                self.check_return(*keyword, value.as_ref());
                self.expressions(value);
            }
            StatementKind::Error => {}
        }
    }

    fn branch(&mut self, branch: &'a Branch) {
        self.expression(&branch.condition);
        self.statement(&branch.body);
    }

    fn for_loop(&mut self, looping: &'a For) {
        self.statements(&looping.initializer);
        self.expressions(&looping.condition);
        self.statement(&looping.body);
        self.expressions(&looping.increment);
    }

    /// Declares a function or a class, whose name is in scope in its own `definition`.
    fn recursive(&mut self, name: &'a Mention, definition: impl FnOnce(&mut Self)) {
        let id = self.declare(name, VariableKind::Local);
        definition(self);
        let variable = &mut self.scopes.resolution.variables[id];
        variable.is_captured_early = variable.is_captured;
    }

    fn class(&mut self, class: &'a Class, span: Span) {
        let enclosing = self.class.replace(class);
        if let Some(superclass) = &class.superclass {
            let (name, parent) = (&class.variable.name, &superclass.value.name);
            if name.text == parent.text {
                self.errors.at(parent.span, || {
                    Diagnostic::error("A class can't inherit from itself.")
                        .label(parent.span, "this is the class that is being declared")
                        .help("to extend an earlier class of this name, give the new one another name")
                });
            }
            self.scopes.refer(&superclass.value, Access::Read);
            self.scoped(span, |resolver| {
                resolver.scopes.declare(&superclass.variable, VariableKind::Super(class.id));
                resolver.methods(class);
            });
        } else {
            self.methods(class);
        }
        self.class = enclosing;
    }

    fn methods(&mut self, class: &'a Class) {
        for method in &class.methods {
            self.scopes.resolution.method_names.insert(method.name.text.clone());
            let kind = if &*method.name.text == "init" { FunctionKind::Initializer } else { FunctionKind::Method };
            // As in jlox, `this` has a scope of its own around the parameters.
            self.scoped(method.span, |resolver| resolver.function(method, kind));
        }
    }

    fn function(&mut self, function: &'a Function, kind: FunctionKind) {
        self.scopes.functions.push(function.id);
        let is_method = kind != FunctionKind::Function;
        let this = is_method.then(|| self.scopes.add_local("this", function.name.span, VariableKind::This));
        let facts = &mut self.scopes.resolution.functions[function.id];
        (facts.kind, facts.this) = (kind, this);
        self.scoped(function.span, |resolver| {
            for parameter in &function.parameters {
                resolver.declare(parameter, VariableKind::Parameter);
            }
            resolver.statements(&function.body);
        });
        self.scopes.functions.pop();
    }

    fn check_return(&mut self, keyword: Span, value: Option<&Expression>) {
        match (self.scopes.resolution.functions[self.scopes.function()].kind, value) {
            (FunctionKind::Script, _) => self.errors.at(keyword, || {
                Diagnostic::error("Can't return from top-level code.")
                    .label(keyword, "this is outside every function")
                    .help("to end the program early, call `exit(0)`")
            }),
            (FunctionKind::Initializer, Some(value)) => self.errors.at(keyword, || {
                Diagnostic::error("Can't return a value from an initializer.")
                    .label(keyword.to(value.span), "`init` always returns `this`")
                    .fix("leave the value out", keyword.after().to(value.span), "")
            }),
            _ => {}
        }
    }

    fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a Expression>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &'a Expression) {
        match &expression.kind {
            ExpressionKind::Nil
            | ExpressionKind::Boolean(_)
            | ExpressionKind::Number(_)
            | ExpressionKind::String(_) => {}
            ExpressionKind::Variable(variable) => self.read(variable),
            ExpressionKind::This(this) => self.this(this),
            ExpressionKind::Super(access) => self.super_method(access),
            ExpressionKind::Group(operand) | ExpressionKind::Unary { operand, .. } => self.expression(operand),
            ExpressionKind::Assign { variable, value } => {
                self.expression(value);
                self.scopes.refer(variable, Access::Assign);
            }
            ExpressionKind::Set { object, field, value } => {
                self.scopes.resolution.field_names.insert(field.text.clone());
                self.expressions([&**value, object]);
            }
            ExpressionKind::Binary { first, rest } => {
                self.expression(first);
                self.expressions(rest.iter().map(|operation| &operation.operand));
            }
            ExpressionKind::Logical { operands, .. } => self.expressions(operands),
            ExpressionKind::Chain { first, links } => {
                self.expression(first);
                for link in links {
                    match link {
                        Link::Call { arguments, .. } => self.expressions(arguments),
                        Link::Get(name) => self.read_property(name),
                    }
                }
            }
        }
    }

    fn read(&mut self, mention: &'a Mention) {
        let id = self.scopes.refer(mention, Access::Read);
        let variable = &self.scopes.resolution.variables[id];
        if self.initializing == Some(id) && !variable.is_global() {
            self.errors.at(mention.name.span, || {
                Diagnostic::error("Can't read local variable in its own initializer.")
                    .label(mention.name.span, "it has no value yet")
                    .label(variable.declaration.unwrap_or_default(), "it is in scope from here")
                    .help(format!("to read an outer `{}`, give this variable another name", variable.name))
            });
        }
    }

    fn this(&mut self, this: &'a Mention) {
        if self.class.is_some() {
            self.scopes.refer(this, Access::Read);
        } else {
            self.outside_class(this);
        }
    }

    fn super_method(&mut self, access: &'a Super) {
        self.read_property(&access.method);
        let keyword = access.superclass.name.span;
        match self.class {
            None => self.outside_class(&access.superclass),
            Some(Class { superclass: None, variable, .. }) => self.errors.at(keyword, || {
                Diagnostic::error("Can't use 'super' in a class with no superclass.")
                    .label(keyword, "")
                    .label(variable.name.span, "this class has no superclass")
                    .help(format!("name one, as in `class {} < Base`", variable.name.text))
            }),
            Some(_) => {
                self.scopes.refer(&access.superclass, Access::Read);
                self.scopes.refer(&access.this, Access::Read);
            }
        }
    }

    fn outside_class(&mut self, keyword: &Mention) {
        let name = &keyword.name;
        self.errors.at(name.span, || {
            Diagnostic::error(format!("Can't use '{}' outside of a class.", name.text))
                .label(name.span, "only a method, or a function inside one, has this")
        });
    }

    fn read_property(&mut self, name: &Name) {
        self.scopes.resolution.read_properties.entry(name.text.clone()).or_insert(name.span);
    }

    fn declare(&mut self, mention: &'a Mention, kind: VariableKind) -> VariableId {
        let name = &mention.name;
        if let Some(earlier) = self.scopes.sibling(&name.text) {
            self.errors.at(name.span, || {
                let error = Diagnostic::error("Already a variable with this name in this scope.")
                    .label(name.span, "declared again here")
                    .label(earlier.declaration.unwrap_or_default(), "first declared here");
                match (earlier.kind, kind) {
                    (VariableKind::Parameter, VariableKind::Local) => {
                        error.note("parameters share the scope of the function's body")
                    }
                    _ => error,
                }
            });
        }
        self.scopes.declare(mention, kind)
    }

    fn scoped(&mut self, extent: Span, walk: impl FnOnce(&mut Self)) {
        self.scopes.open(extent);
        walk(self);
        self.scopes.close();
    }
}
