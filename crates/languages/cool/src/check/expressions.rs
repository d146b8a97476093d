//! Variables, blocks, control flow and operators.

use dragoman_base::Diagnostic;

use super::{Checker, Context, provided};
use crate::ast::{BinaryOp, Branch, Definition, ExprId, ExprKind, Name, Statement, Step, UnaryOp, VariableId};
use crate::classes::Type;
use crate::signatures::{repeated, resolve_type};

impl Checker<'_, '_> {
    pub(super) fn expr(&mut self, expr: ExprId, context: Context) -> Type {
        let ty = match &self.ast.exprs[expr].kind {
            ExprKind::Integer(_) => Type::INT,
            ExprKind::String(_) => Type::STRING,
            ExprKind::Boolean(_) => Type::BOOLEAN,
            ExprKind::Unit => Type::UNIT,
            ExprKind::Null => Type::NULL,
            ExprKind::This => self.class,
            ExprKind::Variable(name) => self.resolve(expr, name).map_or(Type::ERROR, |found| self.declared(found).ty),
            ExprKind::Assign(name, value) => self.assignment(expr, name, *value, context),
            ExprKind::Parentheses(inner) => self.expr(*inner, context),
            ExprKind::Unary(op, operand) => self.unary(*op, *operand),
            ExprKind::Block(statements) => self.block(statements, context),
            ExprKind::If(branches, otherwise) => self.conditional(branches, *otherwise, context),
            ExprKind::While(branch) => {
                provided(self.branch("while", *branch, Context::Value) != Type::ERROR, Type::UNIT)
            }
            ExprKind::New(call) => self.instantiation(call),
            ExprKind::SelfCall(call) => self.method_call(expr, self.class, call),
            ExprKind::SuperCall(call) => {
                self.method_call(expr, self.table.classes[self.class].parent.unwrap_or(Type::ANY), call)
            }
            ExprKind::Apply(..) => self.chain(expr, context),
        };
        self.facts.expr_types[expr] = ty;
        ty
    }

    fn chain(&mut self, expr: ExprId, context: Context) -> Type {
        let (first, links) = self.ast.chain(expr);
        let mut ty = self.expr(first, Context::Value);
        for link in links {
            ty = match link.step {
                _ if ty == Type::ERROR => break,
                Step::Binary(op, right) => self.binary(*op, link.operand, *right),
                Step::Call(call) => self.method_call(link.whole, ty, call),
                Step::Match(cases) => {
                    self.cases(link.operand, cases, if link.whole == expr { context } else { Context::Value })
                }
            };
            self.facts.expr_types[link.whole] = ty;
        }
        ty
    }

    fn resolve(&mut self, expr: ExprId, name: &Name) -> Option<VariableId> {
        let local = self.scopes.find(&name.text);
        if let Some(local) = local.filter(|local| !local.is_ready) {
            let error = Diagnostic::error(format!("The name '{}' is used in its own initializer", name.text))
                .label(name.span, "it has no value yet")
                .label(self.ast.variables[local.variable].name.span, "declared here");
            self.report.add(error);
            return None;
        }
        let attribute = || self.table.attribute(self.class, &name.text).map(|(_, attribute)| attribute);
        let Some(variable) = local.map(|local| local.variable).or_else(attribute) else {
            self.unknown_variable(name);
            return None;
        };
        self.facts.bindings.insert(expr, variable);
        Some(variable)
    }

    fn unknown_variable(&mut self, name: &Name) {
        let error = Diagnostic::error(format!("The name '{}' does not exist in the current context", name.text))
            .label(name.span, "no variable has this name");
        if self.table.method(self.class, &name.text).is_some() {
            return self.report.add(error.fix("a method is called with parentheses", name.span.after(), "()"));
        }
        let attributes = self.table.ancestry(self.class).flat_map(|class| self.table.classes[class].attributes.keys());
        self.report.add_unknown(error, self.scopes.names().chain(attributes.map(String::as_str)));
    }

    fn assignment(&mut self, expr: ExprId, name: &Name, value: ExprId, context: Context) -> Type {
        let Some(variable) = self.resolve(expr, name) else { return Type::ERROR };
        let ty = if context == Context::Unit { Type::UNIT } else { self.declared(variable).ty };
        provided(self.store(variable, value), ty)
    }

    fn store(&mut self, variable: VariableId, value: ExprId) -> bool {
        let (name, declared) = (&self.ast.variables[variable].name.text, self.declared(variable));
        declared.ty != Type::ERROR
            && self.require(value, declared, |found, declared| {
                format!("The expression's type '{found}' does not conform to the type '{declared}' of '{name}'")
            })
    }

    fn block(&mut self, statements: &[Statement], context: Context) -> Type {
        self.scopes.open();
        let (mut ty, mut is_sound) = (Type::UNIT, true);
        for (index, &statement) in statements.iter().enumerate() {
            ty = self.statement(statement, if index + 1 == statements.len() { context } else { Context::Value });
            is_sound &= ty != Type::ERROR;
        }
        self.scopes.close();
        provided(is_sound, ty)
    }

    pub(super) fn statement(&mut self, statement: Statement, context: Context) -> Type {
        match statement {
            Statement::Local(definition) => provided(self.local(definition), Type::UNIT),
            Statement::Expr(expr) => self.expr(expr, context),
        }
    }

    fn local(&mut self, Definition { variable, value }: Definition) -> bool {
        let declaration = &self.ast.variables[variable];
        let Name { text, span } = &declaration.name;
        let first = self.scopes.find_in_innermost(text).map(|first| self.ast.variables[first].name.span);
        if let Some(first) = first {
            let message = format!("The block already contains a variable '{text}' at {}", self.report.place(first));
            self.report.add(repeated(message, *span, first));
        }
        self.facts.variable_types[variable] = resolve_type(&declaration.type_name, self.table, self.report);
        self.scopes.declare(text, variable);
        self.scopes.set_ready(text, false);
        let is_sound = self.store(variable, value);
        self.scopes.set_ready(text, true);
        is_sound && first.is_none()
    }

    fn conditional(&mut self, branches: &[Branch], otherwise: ExprId, context: Context) -> Type {
        let join = |ty, branch: &Branch| self.table.join(ty, self.branch("if", *branch, context));
        let ty = branches.iter().fold(Type::NOTHING, join);
        self.table.join(ty, self.expr(otherwise, context))
    }

    fn branch(&mut self, keyword: &str, Branch { condition, body }: Branch, context: Context) -> Type {
        let is_sound = self.require_exactly(condition, Type::BOOLEAN, |found| {
            format!("'{keyword}' expects a 'Boolean' condition but found '{found}'")
        });
        provided(is_sound, self.expr(body, context))
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Type {
        let ty = if op == UnaryOp::Not { Type::BOOLEAN } else { Type::INT };
        let (symbol, wanted) = (op.symbol(), self.table.name(ty));
        let message =
            |found: &str| format!("Unary '{symbol}' expects an operand of type '{wanted}' but found '{found}'");
        provided(self.require_exactly(operand, ty, message), ty)
    }

    fn require_exactly(&mut self, expr: ExprId, wanted: Type, message: impl FnOnce(&str) -> String) -> bool {
        let found = self.expr(expr, Context::Value);
        if found != wanted && found != Type::ERROR {
            self.report.add(self.label_type(Diagnostic::error(message(self.table.name(found))), expr));
        }
        found == wanted
    }

    /// `left` is already checked.
    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Type {
        use BinaryOp::{Add, Divide, Equal, Multiply, NotEqual, Subtract};
        let (left_type, right_type) = (self.facts.expr_types[left], self.expr(right, Context::Value));
        let allowed = match (op, left_type, right_type) {
            (_, _, Type::ERROR) => return Type::ERROR,
            (Equal | NotEqual, ..) if self.table.are_related(left_type, right_type) => return Type::BOOLEAN,
            (Add | Subtract | Multiply | Divide, Type::INT, Type::INT) => return Type::INT,
            (Add, Type::STRING, Type::STRING) => return Type::STRING,
            (_, Type::INT, Type::INT) => return Type::BOOLEAN,
            (Equal | NotEqual, ..) => "",
            (Add, ..) => "; only to 'Int' and 'Int' or 'String' and 'String'",
            _ => "; only to 'Int' and 'Int'",
        };
        let (symbol, left_name, right_name) = (op.symbol(), self.table.name(left_type), self.table.name(right_type));
        let message =
            format!("'{symbol}' cannot be applied to operands of type '{left_name}' and '{right_name}'{allowed}");
        let error = self.label_type(self.label_type(Diagnostic::error(message), left), right);
        self.fail(match (op, left_type, right_type) {
            (Equal | NotEqual, ..) => error.note("the type of one side must conform to that of the other"),
            (Add, Type::STRING, Type::INT) | (Add, Type::INT, Type::STRING) => {
                error.help("an `Int` is never converted to a `String`; print it with `out_int`")
            }
            _ => error,
        })
    }
}
