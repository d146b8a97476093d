//! Traps, interrupts and exceptions. The standard trap routines are built in, and a program may replace any of them.

use super::careful::{CarefulPath, Interruption};
use super::semantics::{Datapath, Flow};
use super::{Event, Exception, Marks, Simulator, Stop};
use crate::machine::{Codes, Model, Register};

pub(super) const INTERRUPT_TABLE: u16 = 0x0100;
pub(super) const KEYBOARD_ENTRY: u16 = INTERRUPT_TABLE + 0x80;
pub(super) const KEYBOARD_PRIORITY: u16 = 4;

const GETC: u16 = 0x20;
const OUT: u16 = 0x21;
const PUTS: u16 = 0x22;
const IN: u16 = 0x23;
const PUTSP: u16 = 0x24;
const HALT: u16 = 0x25;

impl CarefulPath<'_, '_> {
    pub(super) fn call_trap(&mut self, vector: u16, next: u16) -> Result<Flow, Interruption> {
        let links = !self.simulator.machine.is_protected;
        let Some(routine) = self.simulator.handler(vector) else {
            let outcome = self.built_in_trap(vector);
            if links && matches!(outcome, Ok(()) | Err(Stop::Halted)) {
                self.set_register(Register::R7, next);
            }
            return Ok(outcome.map(|()| Flow::Next)?);
        };
        if links {
            self.set_register(Register::R7, next);
            self.simulator.events.push(Event::Entered { resume: next });
        } else {
            self.simulator.enter_handler(next);
        }
        Ok(Flow::Jump(routine))
    }

    fn built_in_trap(&mut self, vector: u16) -> Result<(), Stop> {
        match vector {
            GETC => self.read_key().map(drop),
            IN => {
                self.console.prompt("Input a character> ");
                let key = self.read_key()?;
                [key, b'\n'].into_iter().try_for_each(|byte| self.simulator.print(byte, self.console))
            }
            OUT => {
                let character = self.register(Register::R0);
                self.simulator.print(character as u8, self.console)
            }
            PUTS => self.print_string(|word| [(word != 0).then_some(word as u8)]),
            PUTSP => self.print_string(|word| word.to_le_bytes().map(|byte| (byte != 0).then_some(byte))),
            HALT => Err(Stop::Halted),
            _ => Err(Stop::UnknownTrap(vector)),
        }
    }

    fn read_key(&mut self) -> Result<u8, Stop> {
        let key = self.simulator.wait_for_key(self.console)?;
        self.set_register(Register::R0, key.into());
        // A routine that ends in RET leaves the codes of its last load; one that ends in RTI restores the caller's.
        if !self.simulator.machine.is_protected {
            self.set_codes(Codes(key.into()));
        }
        Ok(key)
    }

    /// Prints from the address in R0 until `unpack` finds no character.
    fn print_string<const N: usize>(&mut self, unpack: fn(u16) -> [Option<u8>; N]) -> Result<(), Stop> {
        for address in self.register(Register::R0)..=u16::MAX {
            for character in unpack(self.simulator.core.word(address)) {
                let Some(character) = character else { return Ok(()) };
                self.simulator.print(character, self.console)?;
            }
        }
        Ok(())
    }
}

impl Simulator<'_> {
    /// The routine that the program has put in an entry of the trap table or the interrupt table.
    pub(super) fn handler(&self, entry: u16) -> Option<u16> {
        Some(self.core.word(entry)).filter(|&routine| routine != 0 && self.marks(entry).contains(Marks::SET))
    }

    /// Enters the keyboard's handler, and gives its address.
    pub(super) fn interrupt(&mut self) -> Result<u16, Stop> {
        let handler = self.handler(KEYBOARD_ENTRY).ok_or(Stop::NoKeyboardHandler)?;
        self.enter_handler(self.core.processor.pc);
        self.core.processor.priority = KEYBOARD_PRIORITY;
        Ok(handler)
    }

    /// Enters an exception's handler, and gives its address. The handler returns to the faulting instruction.
    pub(super) fn raise(&mut self, exception: Exception) -> Result<u16, Stop> {
        let handler = self.handler(exception.table_entry()).ok_or(Stop::Unhandled(exception))?;
        self.enter_handler(self.core.processor.pc);
        Ok(handler)
    }

    fn enter_handler(&mut self, resume: u16) {
        self.events.push(Event::Entered { resume });
        let processor = self.core.processor;
        let saved = match self.machine.model {
            Model::Lc2 => [resume, processor.codes.bits().into()],
            _ => [processor.status(), resume],
        };
        self.core.processor.set_mode(false);
        for word in saved {
            let top = self.core.processor.registers[6].wrapping_add_signed(self.stack_growth());
            self.core.processor.registers[6] = top;
            self.write(top, word);
        }
    }

    /// RTI. Gives the address at which the interrupted program goes on.
    pub(super) fn leave_handler(&mut self) -> Result<u16, Exception> {
        if self.core.processor.is_user {
            return Err(Exception::PrivilegeViolation);
        }
        let (first, second) = (self.pop(), self.pop());
        let (resume, status) = if self.machine.model == Model::Lc2 { (second, first & 0b111) } else { (first, second) };
        self.core.processor.set_status(status);
        Ok(resume)
    }

    fn pop(&mut self) -> u16 {
        let top = self.core.processor.registers[6];
        self.core.processor.registers[6] = top.wrapping_add_signed(-self.stack_growth());
        self.core.word(top)
    }

    fn stack_growth(&self) -> i16 {
        if self.machine.model == Model::Lc2 { 1 } else { -1 }
    }
}
