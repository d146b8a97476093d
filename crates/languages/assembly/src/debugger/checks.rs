//! Warnings about a value that is used before it is set, and about a store into code.
//!
//! Saving a register and loading it back is not a use, since a subroutine does that to registers that its caller
//! never set. The word that holds the copy counts as unset, and passes that on to the register that loads it.

use dragoman_base::Diagnostic;
use rustc_hash::FxHashSet;

use super::Debugger;
use super::history::Record;
use crate::image::WordKind;
use crate::machine::{Action, Conditions, Op, Register};
use crate::place::Place;
use crate::simulator::{Event, Marks};

#[derive(Default)]
pub(super) struct Checks {
    pub knowledge: Knowledge,
    copies_of_unset: FxHashSet<u16>,
    executed: FxHashSet<u16>,
    warned: FxHashSet<(Concern, u16)>,
}

/// What is known of the processor besides its values.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Knowledge {
    set_registers: [bool; 8],
    has_codes: bool,
    /// The instruction that last wrote R7.
    pub link_writer: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Concern {
    Unset,
    StoreIntoCode,
    LostReturnAddress,
}

impl Checks {
    pub fn note_assignment(&mut self, place: Place) {
        if let Place::Register(register) = place {
            self.knowledge.set_registers[register as usize] = true;
        }
    }

    pub fn mark_copy(&mut self, address: u16, is_unset: bool, record: &mut Record) {
        if self.copies_of_unset.contains(&address) != is_unset {
            self.flip(address);
            record.flipped_copies.push(address);
        }
    }

    pub fn rewind(&mut self, knowledge: Knowledge, flipped_copies: &[u16]) {
        self.knowledge = knowledge;
        flipped_copies.iter().for_each(|&address| self.flip(address));
    }

    fn flip(&mut self, address: u16) {
        if !self.copies_of_unset.remove(&address) {
            self.copies_of_unset.insert(address);
        }
    }
}

impl Debugger<'_> {
    /// Checks the step that has just been taken from `address`.
    pub(super) fn check_step(&mut self, address: u16, record: &mut Record) {
        let op = self.executed();
        self.checks.executed.insert(address);
        let mut moves_unset = false;
        for index in 0..self.simulator.events().len() {
            let knowledge = &mut self.checks.knowledge;
            match self.simulator.events()[index] {
                Event::ReadRegister(register) if !knowledge.set_registers[register as usize] => {
                    moves_unset = op.is_some_and(|op| only_saves(op, register));
                    if !moves_unset && !op.is_some_and(clears) {
                        self.warn_of_unset(address, Place::Register(register));
                    }
                }
                Event::ReadCodes if !knowledge.has_codes && op.is_some_and(|op| op.conditions != Conditions::NEVER) => {
                    let message = "this branch tests the condition codes before anything has set them";
                    self.warn(Concern::Unset, address, |debugger| {
                        debugger.simulator.at(address, Diagnostic::warning(message))
                    });
                }
                Event::Loaded(word) => {
                    moves_unset = self.checks.copies_of_unset.contains(&word);
                    if !self.simulator.marks(word).contains(Marks::SET) {
                        self.warn_of_unset(address, Place::Memory(word));
                    }
                }
                Event::WroteRegister(register) => {
                    knowledge.set_registers[register as usize] = !moves_unset;
                    if register == Register::R7 {
                        knowledge.link_writer = Some(address);
                    }
                }
                Event::WroteCodes => knowledge.has_codes = true,
                Event::Wrote { address: word, marks, .. } => {
                    self.checks.mark_copy(word, moves_unset, record);
                    self.check_store(address, word, marks);
                }
                // A handler starts with the supervisor's R6.
                Event::Entered { .. } if self.image.machine.is_protected || op.is_none() => {
                    knowledge.set_registers[Register::R6 as usize] = true;
                }
                _ => {}
            }
        }
    }

    fn check_store(&mut self, address: u16, word: u16, marks: Marks) {
        let kind = || self.image.word_at(word).map(|word| word.kind);
        let is_code = !marks.contains(Marks::DATA)
            && (kind() == Some(WordKind::Instruction) || self.checks.executed.contains(&word));
        if is_code {
            self.warn(Concern::StoreIntoCode, address, |debugger| {
                let (target, line) = (debugger.image.describe(word), debugger.line_of(word));
                let warning = Diagnostic::warning(format!("this stores into code at {target}, overwriting {line}"));
                debugger.simulator.at(address, warning.help("check the address, and the size of the `.BLKW` before it"))
            });
        }
    }

    fn warn_of_unset(&mut self, address: u16, place: Place) {
        self.warn(Concern::Unset, address, |debugger| {
            let message = format!("{} is used before it is set", debugger.image.describe_place(place));
            let note = "the simulator starts it at zero, but a real machine or a grader may not";
            debugger.simulator.at(address, Diagnostic::warning(message).note(note))
        });
    }

    /// Gives each instruction one warning of each kind.
    pub(super) fn warn(&mut self, concern: Concern, address: u16, warning: impl FnOnce(&Self) -> Diagnostic) {
        if self.checks.warned.insert((concern, address)) {
            let warning = warning(self);
            self.console.warnings.push(warning);
        }
    }
}

fn only_saves(op: Op, register: Register) -> bool {
    op.action.is_store() && op.d == register && !(op.action == Action::StoreOffset && op.s == register)
}

/// `AND R0, R0, #0` is how a register gets its first value.
fn clears(op: Op) -> bool {
    op.action == Action::AndImmediate && op.value == 0
}
