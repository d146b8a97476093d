//! Source text to statements. One syntax serves every machine; only the mnemonics and registers differ.

mod lexer;
mod literal;
mod parser;

use dragoman_base::Span;

pub use lexer::{Token, TokenKind, lines, tokenize};
pub use literal::{number, unquote};
pub use parser::parse;

use crate::machine::Register;

#[derive(Debug, Default)]
pub struct Tree<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The names that start the lines outside every block. They may be labels that were meant to be inside.
    pub names_outside: Vec<Name<'a>>,
}

/// One line: `[label] [operation operands]`.
#[derive(Debug)]
pub struct Statement<'a> {
    pub labels: Vec<Name<'a>>,
    pub operation: Option<Operation<'a>>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug)]
pub struct Operation<'a> {
    pub kind: OperationKind,
    pub name: Name<'a>,
    pub operands: Vec<Operand<'a>>,
    /// Whether the parser has reported an error here, so that later stages need not.
    pub is_broken: bool,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OperationKind {
    Instruction,
    Directive(Directive),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Origin,
    Fill,
    Reserve,
    Text,
    End,
}

#[derive(Debug)]
pub struct Operand<'a> {
    pub kind: OperandKind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug, PartialEq, Eq)]
pub enum OperandKind {
    Register(Register),
    Number(i32),
    /// The accumulator machine's `@n`.
    Cell(i32),
    Label,
    Text(Vec<u8>),
}

impl Directive {
    const ALL: [Directive; 5] = [Self::Origin, Self::Fill, Self::Reserve, Self::Text, Self::End];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|directive| directive.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Origin => ".ORIG",
            Self::Fill => ".FILL",
            Self::Reserve => ".BLKW",
            Self::Text => ".STRINGZ",
            Self::End => ".END",
        }
    }
}

impl Statement<'_> {
    pub fn directive(&self) -> Option<Directive> {
        match self.operation.as_ref()?.kind {
            OperationKind::Directive(directive) => Some(directive),
            OperationKind::Instruction => None,
        }
    }
}

impl OperandKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Register(_) => "register",
            Self::Number(_) => "number",
            Self::Cell(_) => "cell",
            Self::Label => "label",
            Self::Text(_) => "string",
        }
    }
}
