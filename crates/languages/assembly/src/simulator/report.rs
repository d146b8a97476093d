//! The state of a machine, for people and for scripts.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Marks, Simulator};
use crate::machine::{DATA_START, TEXT_START};
use crate::stages::cells_named;

/// What `--state` writes.
#[derive(Debug, Serialize)]
pub struct State {
    pub pc: String,
    pub registers: Vec<String>,
    pub changed: BTreeMap<String, String>,
}

impl Simulator<'_> {
    pub fn state(&self) -> State {
        let machine = self.machine;
        State {
            pc: machine.address_text(self.processor().pc),
            registers: self.registers().map(|(_, value)| machine.word_text(value)).collect(),
            changed: self.changed().map(|(at, value)| (machine.address_text(at), machine.word_text(value))).collect(),
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = (&'static str, u16)> + use<> {
        self.machine.registers.iter().copied().zip(self.processor().registers)
    }

    /// The registers, two to a line, and then the PC and the condition codes.
    pub fn describe_registers(&self) -> String {
        let cells: Vec<String> = self
            .registers()
            .map(|(name, value)| format!("{name} = {:22}", self.machine.describe_word(value)))
            .collect();
        let rows: String = cells.chunks(2).map(|row| format!("{}\n", row.concat().trim_end())).collect();
        let Some(_) = self.machine.sibling() else { return rows };
        let processor = self.processor();
        format!("{rows}PC = {:21} CC = {}\n", self.image.describe(processor.pc), processor.codes.letter())
    }

    /// The result of a program that prints none: its registers and the words that it changed.
    pub fn summary(&self) -> String {
        const MOST_WORDS: usize = 40;
        let mut text = self.describe_registers();
        // What has a label is the result; the rest is most likely a stack.
        let (labelled, others): (Vec<_>, Vec<_>) = self.changed().partition(|&(at, _)| self.image.locate(at).is_some());
        for &(address, value) in labelled.iter().chain(&others).take(MOST_WORDS) {
            let name = self.image.locate(address).unwrap_or_else(|| self.machine.address_text(address));
            text += &format!("{name} = {}\n", self.machine.describe_word(value));
        }
        match (labelled.len() + others.len()).saturating_sub(MOST_WORDS) {
            0 => text,
            more => format!("{text}and {}\n", crate::count(more, "more changed word")),
        }
    }

    /// The cells of the accumulator machine that the program names or that were set, a line each.
    pub fn data(&self) -> String {
        let mut cells = cells_named(self.image);
        cells.extend((DATA_START..TEXT_START).filter(|&cell| self.marks(cell).contains(Marks::SET)));
        cells
            .into_iter()
            .map(|cell| format!("{} = {}\n", self.machine.address_text(cell), self.core.word(cell)))
            .collect()
    }
}
