//! One instruction, with every check.

use dragoman_base::Diagnostic;

use super::semantics::{Datapath, Flow, execute};
use super::{Console, Event, Exception, Marks, Simulator, Stop};
use crate::image::WordKind;
use crate::machine::{Codes, Instruction, Model, Register};

/// What cuts an instruction short.
pub(super) enum Interruption {
    Stop(Stop),
    Exception(Exception),
}

pub(super) struct CarefulPath<'p, 'a> {
    pub simulator: &'p mut Simulator<'a>,
    pub console: &'p mut dyn Console,
}

impl Simulator<'_> {
    /// Executes one instruction, or enters one interrupt. At a stop, the PC stays on the word that caused it.
    pub fn step(&mut self, console: &mut dyn Console) -> Result<(), Stop> {
        self.events.clear();
        let address = self.core.processor.pc;
        self.core.processor.pc = if self.key_interrupts(console)? {
            self.interrupt()?
        } else {
            match (CarefulPath { simulator: self, console }).fetch_and_execute(address) {
                Ok(next) => next,
                Err(Interruption::Exception(exception)) => self.raise(exception)?,
                Err(Interruption::Stop(stop)) => return Err(stop),
            }
        };
        self.core.processor.previous = address;
        self.steps += 1;
        Ok(())
    }

    /// Whether the PC came from the word before it, and not by a jump.
    pub(super) fn has_fallen(&self) -> bool {
        self.core.processor.previous.wrapping_add(self.machine.instruction_words) == self.core.processor.pc
    }

    /// Why execution cannot go on at `address`, where `instruction` was found.
    pub(super) fn dead_end(&self, address: u16, instruction: Option<Instruction>, has_fallen: bool) -> Option<Stop> {
        let marks = self.core.marks(address);
        if !marks.contains(Marks::PRESENT) {
            return Some(Stop::LeftProgram);
        }
        if !marks.contains(Marks::DATA) {
            return None;
        }
        let follows_code = has_fallen && !self.core.marks(address.wrapping_sub(1)).contains(Marks::DATA);
        let executes = match instruction {
            _ if self.machine.model == Model::Lc2 && follows_code => false,
            Some(instruction) => instruction.is_well_formed() && marks.contains(Marks::SET),
            // `.FILL xD000` is the only way to try a handler for illegal opcodes.
            None => self.handler(Exception::IllegalOpcode.table_entry()).is_some(),
        };
        (!executes).then_some(Stop::IntoData)
    }
}

impl CarefulPath<'_, '_> {
    /// Gives the address of the instruction that comes next.
    fn fetch_and_execute(&mut self, address: u16) -> Result<u16, Interruption> {
        let instruction = self.simulator.instruction_at(address);
        if let Some(stop) = self.simulator.dead_end(address, instruction, self.simulator.has_fallen()) {
            return Err(stop.into());
        }
        // Only the way in gets a warning, and not each instruction after it.
        let previous = self.simulator.core.processor.previous;
        if self.simulator.options.strict || !self.simulator.core.is_closed(previous) {
            self.check_access(address, previous, "executes")?;
        }
        let instruction = instruction.ok_or(Interruption::Exception(Exception::IllegalOpcode))?;
        let op = instruction.op();
        self.simulator.events.push(Event::Fetched(op));
        match execute(op.action, &op, instruction.next, self)? {
            Flow::Jump(target) if target == address && op.action.is_jump() && !self.simulator.can_be_interrupted() => {
                Err(if op.is_return() { Stop::ReturnsToItself } else { Stop::Parked }.into())
            }
            Flow::Jump(target) => Ok(target),
            Flow::Next => Ok(instruction.next),
        }
    }

    fn check_access(&mut self, address: u16, culprit: u16, verb: &str) -> Result<(), Interruption> {
        if !self.simulator.core.is_closed(address) {
            return Ok(());
        }
        if self.simulator.options.strict {
            return Err(Interruption::Exception(Exception::AccessViolation(address)));
        }
        self.simulator.warn(self.console, culprit, |simulator| {
            let what = simulator.describe_system_address(address);
            Diagnostic::warning(format!("access violation: a user program {verb} {what}"))
                .help("`--edition 2` allows this, and `--strict` makes it an exception")
        });
        Ok(())
    }

    /// The assembler finds the other machine's devices behind `LDI`. This finds them behind `LDR`, and in object code.
    fn check_foreign_device(&mut self, address: u16) {
        let simulator = &mut *self.simulator;
        let pc = simulator.core.processor.pc;
        let is_indirect = simulator.instruction_at(pc).is_some_and(|instruction| instruction.op().action.is_indirect());
        let was_assembled = simulator.image.word_at(pc).is_some_and(|word| word.kind == WordKind::Instruction);
        if !(is_indirect && was_assembled || simulator.warned.contains(&pc))
            && let Some(message) = simulator.machine.explain_foreign_device(address)
        {
            simulator.warn(self.console, pc, |_| Diagnostic::warning(message));
        }
    }
}

impl Datapath for CarefulPath<'_, '_> {
    type Interruption = Interruption;

    fn register(&mut self, register: Register) -> u16 {
        self.simulator.events.push(Event::ReadRegister(register));
        self.simulator.core.processor.registers[register as usize]
    }

    fn set_register(&mut self, register: Register, value: u16) {
        self.simulator.events.push(Event::WroteRegister(register));
        self.simulator.core.processor.registers[register as usize] = value;
    }

    fn codes(&mut self) -> Codes {
        self.simulator.events.push(Event::ReadCodes);
        self.simulator.core.processor.codes
    }

    fn set_codes(&mut self, codes: Codes) {
        self.simulator.events.push(Event::WroteCodes);
        self.simulator.core.processor.codes = codes;
    }

    fn load(&mut self, address: u16) -> Result<u16, Interruption> {
        if let Some(device) = self.simulator.device_at(address) {
            self.check_access(address, self.simulator.core.processor.pc, "reads")?;
            return Ok(self.simulator.read_device(device, self.console)?);
        }
        if self.simulator.marks(address) & (Marks::DEVICE | Marks::PRESENT) == Marks::DEVICE {
            self.check_foreign_device(address);
        }
        self.check_access(address, self.simulator.core.processor.pc, "reads")?;
        self.simulator.events.push(Event::Loaded(address));
        Ok(self.simulator.core.word(address))
    }

    fn store(&mut self, address: u16, value: u16) -> Result<(), Interruption> {
        self.check_access(address, self.simulator.core.processor.pc, "writes")?;
        let simulator = &mut *self.simulator;
        if let Some(device) = simulator.device_at(address) {
            return Ok(simulator.write_device(device, value, self.console)?);
        }
        if simulator.marks(address).contains(Marks::PRISTINE) {
            simulator.originals.insert(address, simulator.core.word(address));
        }
        simulator.write(address, value);
        simulator.core.marks[usize::from(address)] -= Marks::PRISTINE;
        Ok(())
    }

    fn trap(&mut self, vector: u16, next: u16) -> Result<Flow, Interruption> {
        self.call_trap(vector, next)
    }

    fn return_from_interrupt(&mut self) -> Result<Flow, Interruption> {
        self.simulator.leave_handler().map(Flow::Jump).map_err(Interruption::Exception)
    }
}

impl From<Stop> for Interruption {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}
