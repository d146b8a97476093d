//! The syntax tree. Expressions and variables live in arenas, so later stages keep what they learn in side tables.

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_base::Span;

#[derive(Debug, Default, Clone)]
pub struct Ast {
    pub classes: PrimaryMap<ClassDeclId, ClassDecl>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub exprs: PrimaryMap<ExprId, Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClassDeclId(u32);
entity_impl!(ClassDeclId, "declaration");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expr");

#[derive(Debug, Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct ClassDecl {
    pub name: Name,
    pub parameters: Vec<VariableId>,
    pub parent: Option<Call>,
    pub features: Vec<Feature>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Feature {
    Method(MethodDecl),
    Attribute(Definition),
    Block(ExprId),
}

#[derive(Debug, Clone)]
pub struct MethodDecl {
    pub is_override: bool,
    pub name: Name,
    pub parameters: Vec<VariableId>,
    pub result: Name,
    pub body: ExprId,
    pub span: Span,
}

/// `name: Type`, for an attribute, a parameter, a local or the variable of a case.
#[derive(Debug, Clone)]
pub struct Variable {
    pub name: Name,
    pub type_name: Name,
    /// From `var`, where there is one.
    pub span: Span,
}

/// `var name: Type = value`.
#[derive(Debug, Clone, Copy)]
pub struct Definition {
    pub variable: VariableId,
    pub value: ExprId,
}

/// The name of a method or a class, with arguments.
#[derive(Debug, Clone)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<ExprId>,
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Integer(i32),
    String(String),
    Boolean(bool),
    Unit,
    Null,
    This,
    Variable(Name),
    Assign(Name, ExprId),
    Parentheses(ExprId),
    Unary(UnaryOp, ExprId),
    Block(Vec<Statement>),
    /// A whole `else if` chain.
    If(Vec<Branch>, ExprId),
    While(Branch),
    New(Call),
    /// A call with no receiver written.
    SelfCall(Call),
    SuperCall(Call),
    /// An operand and what is done with it. Walk these with [`Ast::chain`].
    Apply(ExprId, Step),
}

#[derive(Debug, Clone)]
pub enum Step {
    Binary(BinaryOp, ExprId),
    Call(Call),
    Match(Vec<Case>),
}

#[derive(Debug, Clone, Copy)]
pub struct Branch {
    pub condition: ExprId,
    pub body: ExprId,
}

#[derive(Debug, Clone, Copy)]
pub enum Statement {
    Local(Definition),
    Expr(ExprId),
}

#[derive(Debug, Clone, Copy)]
pub struct Case {
    /// `None` for `case null`.
    pub variable: Option<VariableId>,
    /// The pattern's type name, or its `null`.
    pub type_span: Span,
    pub body: ExprId,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Add,
    Subtract,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

/// One [`ExprKind::Apply`] of a chain.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub whole: ExprId,
    pub operand: ExprId,
    pub step: &'a Step,
}

impl Ast {
    /// Splits `a.f() + b + c` into `a` and the links that follow it, in the order of evaluation.
    /// Such chains may be of any length, so nothing may recurse along them.
    pub fn chain(&self, mut expr: ExprId) -> (ExprId, Vec<Link<'_>>) {
        let mut links = Vec::new();
        while let ExprKind::Apply(operand, step) = &self.exprs[expr].kind {
            links.push(Link { whole: expr, operand: *operand, step });
            expr = *operand;
        }
        links.reverse();
        (expr, links)
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.exprs[expr].span
    }

    /// The expression that gives `expr` its value: itself, or the end of a block.
    pub fn tail(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Block(statements) = &self.exprs[expr].kind
            && let Some(&Statement::Expr(last)) = statements.last()
        {
            expr = last;
        }
        expr
    }
}

impl ClassDecl {
    pub fn methods(&self) -> impl Iterator<Item = &MethodDecl> {
        self.features.iter().filter_map(|feature| match feature {
            Feature::Method(method) => Some(method),
            _ => None,
        })
    }

    pub fn attributes(&self) -> impl Iterator<Item = Definition> {
        self.features.iter().filter_map(|feature| match feature {
            Feature::Attribute(definition) => Some(*definition),
            _ => None,
        })
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Not => "!",
            UnaryOp::Negate => "-",
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Less => "<",
            BinaryOp::LessEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterEqual => ">=",
            BinaryOp::Equal => "==",
            BinaryOp::NotEqual => "!=",
        }
    }
}
