//! Statements to words, in two passes: the first gives every label its address, and the second encodes.

mod instruction;
mod layout;
mod lints;
mod operand;

use dragoman_base::{Diagnostic, SourceFile};

use crate::image::{Image, Word};
use crate::machine::Machine;
use crate::syntax::{self, Tree};
use layout::Pending;

pub(crate) fn assemble(machine: &'static Machine, file: &SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Image {
    let Some(tree) = syntax::parse(machine, file, diagnostics) else { return Image::new(machine) };
    let mut assembler = Assembler { machine, file, tree: &tree, image: Image::new(machine), diagnostics };
    for placed in assembler.lay_out() {
        let address = assembler.image.blocks[placed.block].origin + placed.words.start as u16;
        let values = match placed.pending {
            Pending::Instruction(operation) => machine.split(assembler.instruction(operation, address)).collect(),
            Pending::Value(operand) => vec![assembler.word(operand)],
        };
        let words: &mut [Word] = &mut assembler.image.blocks[placed.block].words[placed.words];
        words.iter_mut().zip(values.iter().cycle()).for_each(|(word, &value)| word.value = value);
    }
    assembler.lint();
    assembler.image
}

struct Assembler<'a> {
    machine: &'static Machine,
    file: &'a SourceFile,
    tree: &'a Tree<'a>,
    image: Image,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Assembler<'_> {
    /// Reports a problem in place of a value.
    fn reject<T>(&mut self, problem: Diagnostic) -> Option<T> {
        self.diagnostics.push(problem);
        None
    }
}
