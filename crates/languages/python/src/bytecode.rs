//! What the target interpreter reports of a source file. Places in the bytecode are counted in code units.

use dragoman_base::{Diagnostic, SourceFile, Span};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Report {
    Module(Module),
    Error(Problem),
}

#[derive(Debug, Deserialize)]
pub struct Module {
    /// The 11 of Python 3.11.
    pub minor: u8,
    pub init_symbol: String,
    /// The marshalled code, one character for each byte.
    pub marshalled: String,
    /// The module's body and all the code inside it, in preorder.
    pub codes: Vec<Code>,
    pub warnings: Vec<Problem>,
}

#[derive(Debug, Deserialize)]
pub struct Code {
    pub name: String,
    pub qualified_name: String,
    flags: u32,
    pub positional_count: u32,
    keyword_only_count: u32,
    pub first_line: u32,
    pub stack_size: u32,
    /// The names of the frame's first slots: parameters, other variables, cells, then free variables.
    pub locals: Vec<String>,
    pub names: Vec<String>,
    pub constants: Vec<Constant>,
    pub instructions: Vec<Instruction>,
    pub handlers: Vec<Handler>,
}

#[derive(Debug, Deserialize)]
pub struct Constant {
    pub kind: ConstantKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ConstantKind {
    None,
    Bool(bool),
    Int(i64),
    /// The bits of a double.
    Float(u64),
    Text,
    Slice,
    Code,
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Instruction {
    pub name: String,
    pub argument: u32,
    /// Where its EXTENDED_ARG prefixes start.
    pub start: u32,
    pub offset: u32,
    pub next: u32,
    pub target: Option<u32>,
    pub position: Position,
}

/// Lines count from 1, and columns are UTF-8 bytes from 0. A line of 0 means no place.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Position {
    pub line: u32,
    end_line: u32,
    column: u32,
    end_column: u32,
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// How much of the value stack it keeps.
    pub depth: u32,
    /// Whether it gets the offset of the raising instruction, under the exception.
    pub wants_offset: bool,
}

/// A syntax error or warning.
#[derive(Debug, Deserialize)]
pub struct Problem {
    message: String,
    line: u32,
    /// Characters from 1, or 0 where unknown.
    columns: [usize; 2],
}

impl Code {
    const OPTIMIZED: u32 = 0x1;
    const VARARGS: u32 = 0x4;
    const VARKEYWORDS: u32 = 0x8;
    const SUSPENDS: u32 = 0x20 | 0x80 | 0x200;

    /// Whether this is a function's code, not a module's or a class's body.
    pub fn is_function(&self) -> bool {
        self.flags & Self::OPTIMIZED != 0
    }

    /// Whether this is a generator, a coroutine or an asynchronous generator.
    pub fn suspends(&self) -> bool {
        self.flags & Self::SUSPENDS != 0
    }

    pub fn parameter_count(&self) -> u32 {
        self.positional_count
            + self.keyword_only_count
            + (self.flags & (Self::VARARGS | Self::VARKEYWORDS)).count_ones()
    }

    pub fn local_count(&self) -> u32 {
        self.locals.len() as u32
    }

    pub fn handler_at(&self, offset: u32) -> Option<Handler> {
        let after = self.handlers.partition_point(|handler| handler.start <= offset);
        self.handlers[..after].last().copied().filter(|handler| offset < handler.end)
    }

    /// The index of the instruction that starts at `start`.
    pub fn index_at(&self, start: u32) -> usize {
        self.instructions.partition_point(|instruction| instruction.start < start)
    }
}

/// The span of a line, if the file has it.
fn line_span(file: &SourceFile, line: u32) -> Option<Span> {
    (1..=file.line(file.span().end)).contains(&line).then(|| file.line_span(line))
}

impl Position {
    pub fn span(self, file: &SourceFile) -> Span {
        let at = |line, column: u32| {
            let span = line_span(file, line)?;
            Some(span.start + file.line_text(line).floor_char_boundary(column as usize) as u32)
        };
        match (at(self.line, self.column), at(self.end_line, self.end_column)) {
            (Some(start), Some(end)) => Span { start, end: end.max(start) },
            _ => Span::NONE,
        }
    }
}

impl Problem {
    pub fn to_error(&self, file: &SourceFile) -> Diagnostic {
        Diagnostic::error(&self.message).label(self.span(file), "")
    }

    pub fn to_warning(&self, file: &SourceFile) -> Diagnostic {
        Diagnostic::warning(&self.message).label(self.span(file), "")
    }

    fn span(&self, file: &SourceFile) -> Span {
        let Some(line) = line_span(file, self.line) else { return file.span_of(0..0) };
        let [first, last] = self.columns;
        if first == 0 {
            return line;
        }
        let text = file.line_text(self.line);
        let at =
            |column: usize| line.start + text.char_indices().nth(column - 1).map_or(text.len(), |(at, _)| at) as u32;
        Span { start: at(first), end: at(last.max(first + 1)) }
    }
}
