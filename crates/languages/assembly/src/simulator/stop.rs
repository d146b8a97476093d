//! Why a run ends, and how that is told.

use dragoman_base::{Diagnostic, Severity, Sources};

use super::system::{INTERRUPT_TABLE, KEYBOARD_ENTRY};
use super::{Marks, Simulator};
use crate::machine::{LC2, Machine, Model};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Halted,
    /// At a jump to itself, which nothing can interrupt.
    Parked,
    /// At [`super::Options::until`].
    Reached,
    IntoData,
    /// At a word that was neither loaded nor written.
    LeftProgram,
    /// At a RET whose R7 points at the RET itself, as it does after a nested call. Nobody parks this way on purpose.
    ReturnsToItself,
    NoInput,
    StepLimit,
    OutputRefused,
    UnknownTrap(u16),
    NoKeyboardHandler,
    Unhandled(Exception),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exception {
    PrivilegeViolation,
    IllegalOpcode,
    AccessViolation(u16),
}

impl Stop {
    /// Only the LC-3's programs are expected to end with HALT.
    pub fn is_normal(self, machine: &Machine) -> bool {
        match self {
            Stop::Halted | Stop::Parked | Stop::Reached => true,
            Stop::IntoData | Stop::LeftProgram => machine.model != Model::Lc3,
            _ => false,
        }
    }
}

impl Exception {
    pub(super) fn table_entry(self) -> u16 {
        INTERRUPT_TABLE
            + match self {
                Exception::PrivilegeViolation => 0,
                Exception::IllegalOpcode => 1,
                Exception::AccessViolation(_) => 2,
            }
    }
}

impl Simulator<'_> {
    /// The error for a run that failed, or the warning for one that ended normally but by running out of code.
    pub fn explain(&self, stop: Stop, sources: &Sources) -> Option<Diagnostic> {
        let error =
            |message: String, help: &str| self.at(self.core.processor.pc, Diagnostic::error(message).help(help));
        let mut diagnostic = match stop {
            Stop::Halted | Stop::Parked | Stop::Reached => return None,
            Stop::LeftProgram if self.machine.is_accumulator() => return None,
            Stop::IntoData | Stop::LeftProgram => self.explain_dead_end(stop, sources),
            Stop::ReturnsToItself => error(
                "this RET returns to itself, since the return address was lost from R7".into(),
                "a call overwrites R7, so save it on entry, and load it again before RET",
            ),
            Stop::NoInput => error("the program waits for a key, but the input has ended".into(), "give it more input"),
            Stop::StepLimit => error(
                format!("the program has not ended after {}", crate::count(self.steps as usize, "instruction")),
                "look for a loop that never ends, or raise the limit",
            ),
            Stop::OutputRefused => error("the program prints too much".into(), "look for a loop that never ends"),
            Stop::UnknownTrap(vector) => error(
                format!("there is no routine for TRAP x{vector:02X}"),
                &format!("the standard traps are x20 to x25; to add this one, put its address at x{vector:04X}"),
            ),
            Stop::NoKeyboardHandler => error(
                "a key interrupts the program, but there is no handler".into(),
                &format!("put the handler's address at x{KEYBOARD_ENTRY:04X}"),
            ),
            Stop::Unhandled(Exception::PrivilegeViolation) => {
                error("privilege violation: RTI in user mode".into(), "a subroutine ends with RET")
            }
            Stop::Unhandled(Exception::IllegalOpcode) => {
                let word = self.core.word(self.core.processor.pc);
                let hint =
                    if word == 0xD000 { format!(", the LC-2's RET; {}", LC2.suggestion()) } else { String::new() };
                error(format!("illegal opcode in x{word:04X}{hint}"), "this word is probably data")
            }
            Stop::Unhandled(Exception::AccessViolation(address)) => error(
                format!("access violation: a user program reaches {}", self.describe_system_address(address)),
                "use a trap, or leave out `--strict`",
            ),
        };
        if stop.is_normal(self.machine) {
            diagnostic.severity = Severity::Warning;
        }
        Some(diagnostic)
    }

    fn explain_dead_end(&self, stop: Stop, sources: &Sources) -> Diagnostic {
        let (mut culprit, mut landing) = (self.core.processor.previous, self.core.processor.pc);
        let has_fallen = self.has_fallen();
        // Data that spells instructions has run as code, so the mistake is where that data starts.
        while has_fallen && culprit > 0 && self.marks(culprit).contains(Marks::DATA) {
            if !self.marks(culprit - 1).contains(Marks::PRESENT) {
                break;
            }
            (culprit, landing) = (culprit - 1, culprit);
        }
        let data = self.image.span_at(landing);
        let line = sources.file(data).map(|file| format!(", on line {}", file.line(data.start))).unwrap_or_default();
        let there = self.image.describe(landing);
        let is_data = stop == Stop::IntoData || landing != self.core.processor.pc;
        let message = match (has_fallen, is_data) {
            (true, true) => format!("execution falls into the data at {there}{line}"),
            (true, false) => format!("execution runs past the end of the program, to {there}"),
            (false, true) if self.steps == 0 => format!("the program starts with data, at {there}"),
            (false, true) => format!("execution jumps into the data at {there}{line}"),
            (false, false) => format!("execution goes to {there}, where nothing was loaded or written"),
        };
        let mut diagnostic = self.at(culprit, Diagnostic::error(message));
        if is_data && culprit != landing && data != dragoman_base::Span::NONE {
            diagnostic = diagnostic.label(data, "this is data");
        }
        let is_return = self.instruction_at(culprit).is_some_and(|instruction| instruction.op().is_return());
        match self.machine.model {
            _ if self.steps == 0 => diagnostic.help("a program starts at its first word, so put code there"),
            _ if is_return && !has_fallen => diagnostic.help("R7 holds no return address: save it around each call"),
            Model::Lc3 if has_fallen => diagnostic.help(format!("end with HALT; {}", LC2.suggestion())),
            _ => diagnostic,
        }
    }

    /// Places a diagnostic at a word: on its line, or by its address if it has no source.
    pub(crate) fn at(&self, address: u16, mut diagnostic: Diagnostic) -> Diagnostic {
        match self.image.span_at(address) {
            dragoman_base::Span::NONE => {
                diagnostic.message = format!("at {}: {}", self.machine.address_text(address), diagnostic.message);
                diagnostic
            }
            span => diagnostic.label(span, ""),
        }
    }

    pub(super) fn describe_system_address(&self, address: u16) -> String {
        format!("x{address:04X} ({})", self.device_at(address).map_or("system memory", |device| device.name()))
    }
}
