//! The first pass: how many words each statement takes, and so where each label is.

use std::ops::Range;

use dragoman_base::{Diagnostic, Span};

use super::Assembler;
use crate::image::{Block, MAX_WORDS, Symbol, Word, WordKind, default_origin};
use crate::machine::MEMORY_WORDS;
use crate::syntax::{Directive, Name, Operand, OperandKind, Operation, OperationKind};

/// Words that have their place, and get their values once every label is known.
pub(super) struct Placed<'a> {
    pub block: usize,
    pub words: Range<usize>,
    pub pending: Pending<'a>,
}

pub(super) enum Pending<'a> {
    Instruction(&'a Operation<'a>),
    Value(&'a Operand<'a>),
}

/// What one statement adds to its block.
struct Content<'a> {
    kind: WordKind,
    length: usize,
    /// The first words' values; the others are zero.
    text: &'a [u8],
    pending: Option<Pending<'a>>,
}

impl<'a> Assembler<'a> {
    pub(super) fn lay_out(&mut self) -> Vec<Placed<'a>> {
        let mut placed = Vec::new();
        let mut total = 0;
        if self.tree.statements.first().is_none_or(|first| first.directive() != Some(Directive::Origin)) {
            self.start_without_origin();
        }
        for statement in &self.tree.statements {
            let operation = statement.operation.as_ref();
            if let Some(operation) = operation.filter(|_| statement.directive() == Some(Directive::Origin)) {
                let origin = self.origin(operation).unwrap_or(default_origin(self.machine));
                self.image.blocks.push(Block { origin, span: statement.span, words: Vec::new() });
                total += 1;
            }
            let block = self.image.blocks.len() - 1;
            let address = self.image.blocks[block].end();
            statement.labels.iter().for_each(|label| self.define(label, address as u16));
            let Some(operation) = operation else { continue };
            let Content { kind, length, text, pending } = self.content(operation);
            total += length;
            if address + length > MEMORY_WORDS || total > MAX_WORDS {
                let problem = Diagnostic::error("the program does not fit in memory, which ends at xFFFF");
                self.diagnostics.push(problem.label(operation.span, "").help("reserve less, or start lower"));
                // The labels after this have no address, so the second pass would only report their uses.
                return Vec::new();
            }
            let words = &mut self.image.blocks[block].words;
            let values = text.iter().map(|&byte| u16::from(byte)).chain(std::iter::repeat(0)).take(length);
            words.extend(values.map(|value| Word { value, kind, span: statement.span }));
            let words = words.len() - length..words.len();
            placed.extend(pending.filter(|_| length > 0).map(|pending| Placed { block, words, pending }));
        }
        placed
    }

    fn start_without_origin(&mut self) {
        let span = self.tree.statements.first().map_or(self.file.span_of(0..0), |first| first.span);
        if !self.machine.is_accumulator() {
            let line_start = Span { end: span.start, ..span };
            let problem = Diagnostic::error("the program has no `.ORIG` to say where it is loaded").label(span, "");
            self.diagnostics.push(problem.fix("most programs start at x3000", line_start, ".ORIG x3000\n"));
        }
        self.image.blocks.push(Block { origin: default_origin(self.machine), span, words: Vec::new() });
    }

    fn origin(&mut self, operation: &Operation) -> Option<u16> {
        let [address] = operation.operands.as_slice() else { return self.misused(operation, "an address", "x3000") };
        let origin = self.unsigned(address, operation, "an address")?;
        if address.text == "3000" {
            let warning = Diagnostic::warning("3000 is decimal, so the block starts at x0BB8").label(address.span, "");
            self.diagnostics.push(warning.did_you_mean(address.span, "x3000"));
        }
        Some(origin)
    }

    fn define(&mut self, label: &Name, address: u16) {
        let Some(first) = self.image.symbols.get(label.text) else {
            let symbol = Symbol { name: label.text.to_owned(), address, span: label.span, uses: Vec::new() };
            return self.image.symbols.add(symbol);
        };
        let line = self.file.line(first.span.start);
        let problem = Diagnostic::error(format!("the label `{}` is already defined on line {line}", label.text));
        let help = if first.name == label.text { "rename one" } else { "labels match in any case, so rename one" };
        self.diagnostics.push(problem.label(label.span, "").label(first.span, "the first definition").help(help));
    }

    fn content(&mut self, operation: &'a Operation<'a>) -> Content<'a> {
        let words = |kind, length, pending| Content { kind, length, text: &[], pending };
        let OperationKind::Directive(directive) = operation.kind else {
            let pending = (!operation.is_broken).then_some(Pending::Instruction(operation));
            return words(WordKind::Instruction, self.machine.instruction_words.into(), pending);
        };
        let content = match (directive, operation.operands.as_slice()) {
            (Directive::Origin, _) | (Directive::End, []) => Some(words(WordKind::Data, 0, None)),
            (Directive::Fill, [value]) => Some(words(WordKind::Data, 1, Some(Pending::Value(value)))),
            (Directive::Reserve, [count, fill @ ..]) if fill.len() < 2 => {
                let kind = if fill.is_empty() { WordKind::Reserved } else { WordKind::Data };
                let count = self.unsigned(count, operation, "a count");
                count.map(|count| words(kind, count.into(), fill.first().map(Pending::Value)))
            }
            (Directive::Text, [Operand { kind: OperandKind::Text(text), .. }]) => {
                Some(Content { text, ..words(WordKind::Data, text.len() + 1, None) })
            }
            (Directive::End, _) => self.misused(operation, "no operand", ""),
            (Directive::Fill, _) => self.misused(operation, "one number or label", "#0"),
            (Directive::Reserve, _) => self.misused(operation, "a count, and perhaps a value for each word", "1"),
            (Directive::Text, _) => self.misused(operation, "one string", "\"text\""),
        };
        content.unwrap_or(words(WordKind::Data, 1, None))
    }

    fn unsigned(&mut self, operand: &Operand, operation: &Operation, role: &str) -> Option<u16> {
        match operand.kind {
            OperandKind::Number(value @ 0..=0xFFFF) => Some(value as u16),
            _ => {
                let message = format!("`{}` takes {role}: a number from 0 to xFFFF", operation.name.text);
                self.reject(Diagnostic::error(message).label(operand.span, ""))
            }
        }
    }

    fn misused<T>(&mut self, operation: &Operation, operands: &str, example: &str) -> Option<T> {
        if operation.is_broken {
            return None;
        }
        let name = operation.name.text;
        let example = format!("{name} {example}");
        let problem = Diagnostic::error(format!("`{name}` takes {operands}")).label(operation.span, "");
        self.reject(problem.help(format!("for example, `{}`", example.trim_end())))
    }
}
