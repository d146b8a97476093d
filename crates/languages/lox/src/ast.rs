//! The syntax tree.
//!
//! Chains of operators, of calls and of `else if` are lists, so only true nesting makes the tree deep. Where a
//! field says that it is blamed, jlox gives a run-time error the line on which that span ends.

use cranelift_entity::entity_impl;
use dragoman_base::Span;

#[derive(Debug)]
pub struct Program {
    pub statements: Vec<Statement>,
    /// The expression without a `;` that ends an entry of the REPL.
    pub result: Option<Expression>,
}

/// The name of a property, a method or a variable. It is blamed when nothing has that name.
#[derive(Debug, Clone)]
pub struct Name {
    pub text: Box<str>,
    pub span: Span,
}

/// A declaration or a use of a variable. The resolution says of which.
#[derive(Debug)]
pub struct Mention {
    pub id: MentionId,
    pub name: Name,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MentionId(u32);
entity_impl!(MentionId, "mention");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

impl FunctionId {
    /// The code outside every function.
    pub const SCRIPT: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(u32);
entity_impl!(ClassId, "class");

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Expression(Expression),
    Print(Expression),
    /// A local is in scope in its own initializer, which may assign to it but not read it.
    Var {
        variable: Mention,
        initializer: Option<Expression>,
    },
    Function {
        variable: Mention,
        function: Box<Function>,
    },
    Class(Box<Class>),
    Block(Vec<Statement>),
    /// The first branch whose condition holds runs.
    If {
        branches: Vec<Branch>,
        otherwise: Option<Box<Statement>>,
    },
    While(Box<Branch>),
    For(Box<For>),
    Return {
        keyword: Span,
        value: Option<Expression>,
    },
    /// What the parser skipped after an error.
    Error,
}

#[derive(Debug)]
pub struct Branch {
    pub condition: Expression,
    pub body: Statement,
}

#[derive(Debug)]
pub struct For {
    pub initializer: Option<Statement>,
    pub condition: Option<Expression>,
    pub increment: Option<Expression>,
    pub body: Statement,
}

#[derive(Debug)]
pub struct Function {
    pub id: FunctionId,
    pub name: Name,
    pub parameters: Vec<Mention>,
    pub body: Vec<Statement>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Class {
    pub id: ClassId,
    pub variable: Mention,
    pub superclass: Option<Superclass>,
    /// Of two methods with one name, the later wins.
    pub methods: Vec<Function>,
}

#[derive(Debug)]
pub struct Superclass {
    /// The name after `<`, which is blamed when its value is not a class.
    pub value: Mention,
    /// Declares the hidden local `super`, which keeps that value for the methods.
    pub variable: Mention,
}

#[derive(Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpressionKind {
    Nil,
    Boolean(bool),
    Number(f64),
    String(Box<str>),
    Variable(Mention),
    This(Mention),
    Super(Box<Super>),
    Group(Box<Expression>),
    Assign {
        variable: Mention,
        value: Box<Expression>,
    },
    Set {
        object: Box<Expression>,
        field: Name,
        value: Box<Expression>,
    },
    /// `sign` is blamed.
    Unary {
        operator: UnaryOperator,
        sign: Span,
        operand: Box<Expression>,
    },
    /// Operators of one precedence, applied from left to right.
    Binary {
        first: Box<Expression>,
        rest: Vec<Operation>,
    },
    /// At least two operands.
    Logical {
        operator: LogicalOperator,
        operands: Vec<Expression>,
    },
    /// At least one call or property access, applied from left to right.
    Chain {
        first: Box<Expression>,
        links: Vec<Link>,
    },
}

#[derive(Debug)]
pub struct Super {
    /// A use of [`Superclass::variable`].
    pub superclass: Mention,
    pub this: Mention,
    pub method: Name,
}

#[derive(Debug)]
pub struct Operation {
    pub operator: BinaryOperator,
    /// The operator's token, which is blamed.
    pub sign: Span,
    pub operand: Expression,
}

#[derive(Debug)]
pub enum Link {
    Get(Name),
    /// `parentheses` runs from `(` to `)`, and is blamed.
    Call {
        arguments: Vec<Expression>,
        parentheses: Span,
    },
}

impl Link {
    pub fn span(&self) -> Span {
        match self {
            Link::Get(name) => name.span,
            Link::Call { parentheses, .. } => *parentheses,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl BinaryOperator {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogicalOperator {
    And,
    Or,
}
