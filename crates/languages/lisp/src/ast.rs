//! The core language that macros expand to. Every name is resolved, and sequences are flat, so that a long program
//! is not a deep one.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_base::Span;
use dragoman_runtime::lisp::read::Atom;

use crate::intrinsics::Intrinsic;
use crate::prelude::{Entry, Style};
use crate::syntax::{Name, Names, Scope, Syntax};

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Literal(Syntax),
    Unspecified,
    Local(Local),
    Global(Global),
    SetLocal(Local, Box<Expr>),
    SetGlobal(Global, Box<Expr>),
    Define(Global, Box<Expr>),
    /// The first expression once a `def` of the local has run, and the second until then.
    Shadowed(Local, Box<[Expr; 2]>),
    /// The first arm whose test holds, or else the last expression.
    Cond(Vec<Arm>, Box<Expr>),
    Block(Vec<Statement>, Box<Expr>),
    Lambda(Rc<Lambda>),
    Call(Box<Expr>, Vec<Expr>),
    Intrinsic(Intrinsic, Vec<Expr>),
    /// `call/cc` of a lambda with one parameter, which is often just a way to leave a loop.
    WithContinuation(Rc<Lambda>),
}

#[derive(Debug, Clone)]
pub struct Arm {
    /// A value that both the test and the body see.
    pub subject: Option<(Local, Expr)>,
    pub test: Expr,
    /// Without a body, the arm gives the value of its test.
    pub body: Option<Expr>,
}

#[derive(Debug, Clone)]
pub enum Statement {
    Evaluate(Expr),
    Let(Local, Expr),
    /// Binds a local that has no value until it is assigned.
    Declare(Local),
    /// Procedures that may call each other and are never assigned.
    Procedures(Vec<(Local, Rc<Lambda>)>),
}

#[derive(Debug, Clone)]
pub struct Lambda {
    pub id: LambdaId,
    pub name: Option<Name>,
    pub span: Span,
    /// How it is compiled, if the prelude wrote it.
    pub style: Option<Style>,
    /// A call runs the first clause that takes its number of arguments.
    pub clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
pub struct Clause {
    pub parameters: Vec<Local>,
    /// Whether the last parameter is the list of all further arguments.
    pub has_rest: bool,
    pub body: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(u32);
entity_impl!(Local);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LambdaId(u32);
entity_impl!(LambdaId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordType(u32);
entity_impl!(RecordType);

/// What the identifiers in a tree stand for.
#[derive(Default)]
pub struct Tables {
    pub names: Names,
    pub locals: PrimaryMap<Local, LocalInfo>,
    pub globals: PrimaryMap<Global, GlobalInfo>,
    pub lambdas: PrimaryMap<LambdaId, ()>,
    pub record_types: PrimaryMap<RecordType, RecordInfo>,
}

#[derive(Debug)]
pub struct LocalInfo {
    pub name: Name,
    pub span: Span,
    pub is_assigned: bool,
    /// Whether it may be used before its definition has run.
    pub is_used_early: bool,
}

#[derive(Debug)]
pub struct GlobalInfo {
    pub name: Name,
    /// The first definition.
    pub span: Span,
    /// The program or library that it belongs to.
    pub scope: Scope,
    pub is_defined: bool,
    /// Whether anything but one definition at the top level stores to it.
    pub is_assigned: bool,
    /// Whether code that is compiled later may store to it, as at the REPL.
    pub is_open: bool,
    /// The imported variable that the name means until the program gives it a value.
    pub fallback: Option<Global>,
    /// Its definition, if that is in the prelude.
    pub entry: Option<Entry>,
}

#[derive(Debug)]
pub struct RecordInfo {
    pub name: Name,
    pub fields: Vec<Name>,
    /// Whether a last, hidden field tells apart the types that each run of the definition makes.
    pub is_generative: bool,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn unspecified(span: Span) -> Self {
        Self::new(ExprKind::Unspecified, span)
    }

    pub fn literal(datum: Syntax) -> Self {
        Self { span: datum.span, kind: ExprKind::Literal(datum) }
    }

    pub fn atom(atom: Atom, span: Span) -> Self {
        Self::literal(Syntax::atom(atom, span))
    }

    pub fn local(local: Local, span: Span) -> Self {
        Self::new(ExprKind::Local(local), span)
    }

    pub fn call(operator: Expr, operands: Vec<Expr>, span: Span) -> Self {
        Self::new(ExprKind::Call(Box::new(operator), operands), span)
    }

    pub fn intrinsic(intrinsic: Intrinsic, operands: Vec<Expr>, span: Span) -> Self {
        Self::new(ExprKind::Intrinsic(intrinsic, operands), span)
    }

    pub fn block(statements: Vec<Statement>, result: Expr, span: Span) -> Self {
        if statements.is_empty() { result } else { Self::new(ExprKind::Block(statements, Box::new(result)), span) }
    }

    pub fn cond(arms: Vec<Arm>, otherwise: Expr, span: Span) -> Self {
        if arms.is_empty() { otherwise } else { Self::new(ExprKind::Cond(arms, Box::new(otherwise)), span) }
    }

    pub fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::unspecified(self.span))
    }

    /// Visits each expression directly inside this one, the bodies of lambdas included.
    pub fn for_each_child(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        match &mut self.kind {
            ExprKind::Literal(_) | ExprKind::Unspecified | ExprKind::Local(_) | ExprKind::Global(_) => {}
            ExprKind::SetLocal(_, value) | ExprKind::SetGlobal(_, value) | ExprKind::Define(_, value) => visit(value),
            ExprKind::Shadowed(_, meanings) => meanings.iter_mut().for_each(visit),
            ExprKind::Cond(arms, otherwise) => {
                for Arm { subject, test, body } in arms {
                    subject.iter_mut().map(|(_, value)| value).chain([test]).chain(body).for_each(&mut *visit);
                }
                visit(otherwise);
            }
            ExprKind::Block(statements, result) => {
                for statement in statements {
                    match statement {
                        Statement::Evaluate(value) | Statement::Let(_, value) => visit(value),
                        Statement::Declare(_) => {}
                        Statement::Procedures(group) => {
                            group.iter_mut().flat_map(|(_, lambda)| lambda.bodies()).for_each(&mut *visit);
                        }
                    }
                }
                visit(result);
            }
            ExprKind::Lambda(lambda) | ExprKind::WithContinuation(lambda) => lambda.bodies().for_each(visit),
            ExprKind::Call(operator, operands) => [&mut **operator].into_iter().chain(operands).for_each(visit),
            ExprKind::Intrinsic(_, operands) => operands.iter_mut().for_each(visit),
        }
    }
}

impl Arm {
    pub fn new(test: Expr, body: Expr) -> Self {
        Self { subject: None, test, body: Some(body) }
    }
}

impl Lambda {
    fn bodies(self: &mut Rc<Self>) -> impl Iterator<Item = &mut Expr> {
        Rc::make_mut(self).clauses.iter_mut().map(|clause| &mut clause.body)
    }
}

/// The numbers of arguments that a clause takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arity {
    pub required: usize,
    pub has_rest: bool,
}

impl Clause {
    pub fn arity(&self) -> Arity {
        Arity { required: self.parameters.len() - usize::from(self.has_rest), has_rest: self.has_rest }
    }
}

impl Arity {
    pub fn accepts(self, count: usize) -> bool {
        count == self.required || (self.has_rest && count > self.required)
    }
}
