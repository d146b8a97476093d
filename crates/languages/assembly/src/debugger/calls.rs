//! The call stack. The machine has none, so it is inferred from the calls and returns that go by.

use dragoman_base::{Diagnostic, Span};

use super::checks::Concern;
use super::history::Record;
use super::{Debugger, Pause};
use crate::machine::{Action, MEMORY_WORDS, Op};
use crate::simulator::Event;

#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub entry: u16,
    /// The instruction that called, or was interrupted.
    pub site: u16,
    pub resume: u16,
}

impl Debugger<'_> {
    /// Follows the step that has just been taken from `address`.
    pub(super) fn track_calls(&mut self, address: u16, record: &mut Record) -> Result<(), Pause> {
        let pc = self.simulator.processor().pc;
        let op = self.executed();
        let entered = self.simulator.events().iter().find_map(|event| match event {
            Event::Entered { resume } => Some(*resume),
            _ => None,
        });
        if let Some(resume) = entered.or(op.filter(|op| op.action.is_call()).map(|_| address.wrapping_add(1))) {
            // No deeper stack could keep its return addresses, so the program is using calls as jumps.
            if self.calls.len() < MEMORY_WORDS {
                self.calls.push(Call { entry: pc, site: address, resume });
            }
            return Ok(());
        }
        let (Some(op), Some(&innermost)) = (op, self.calls.last()) else { return Ok(()) };
        let top = self.calls.len() - 1;
        let depth = match op.action {
            Action::ReturnFromInterrupt => top,
            Action::JumpRegister if innermost.resume == pc => top,
            _ if op.is_return() => match self.calls.iter().rposition(|call| call.resume == pc) {
                Some(depth) => depth,
                None if self.skips_arguments(innermost, pc) => top,
                None => {
                    // After a nested call, RET goes back into the same subroutine, which has therefore not ended.
                    if !self.link_writer().is_some_and(|(_, op)| op.action.is_call() || op.action == Action::Trap) {
                        record.returned_calls = self.calls.split_off(top);
                    }
                    return Err(self.warn_of_lost_return(address, innermost));
                }
            },
            _ => return Ok(()),
        };
        record.returned_calls = self.calls.split_off(depth);
        Ok(())
    }

    /// The instruction of the last step, unless that step entered an interrupt.
    pub(super) fn executed(&self) -> Option<Op> {
        match self.simulator.events().first()? {
            Event::Fetched(op) => Some(*op),
            _ => None,
        }
    }

    /// Whether a subroutine returns past words that follow its call, which it can only do on purpose.
    fn skips_arguments(&self, call: Call, pc: u16) -> bool {
        const MOST_ARGUMENTS: u16 = 16;
        let is_deliberate = self.link_writer().is_some_and(|(_, op)| op.action == Action::AddImmediate && op.s == op.d);
        let are_data = || (call.resume..pc).all(|at| self.image.word_at(at).is_some_and(|word| word.is_data()));
        pc > call.resume && ((is_deliberate && pc - call.resume <= MOST_ARGUMENTS) || are_data())
    }

    fn link_writer(&self) -> Option<(u16, Op)> {
        let address = self.checks.knowledge.link_writer?;
        Some((address, self.simulator.instruction_at(address)?.op()))
    }

    pub(super) fn warn_of_lost_return(&mut self, address: u16, call: Call) -> Pause {
        let writer = self.link_writer();
        self.warn(Concern::LostReturnAddress, address, |debugger| {
            let cause = writer.map(|(at, _)| format!(", since {} overwrote R7", debugger.line_of(at)));
            let message = format!(
                "the return address of {} is lost: RET goes to {}, not to {}{}",
                debugger.image.name_of(call.entry),
                debugger.image.describe(debugger.simulator.processor().pc),
                debugger.image.describe(call.resume),
                cause.unwrap_or_default()
            );
            let warning = debugger.simulator.at(address, Diagnostic::warning(message));
            let warning = warning.help("save R7 on entry, and load it again before RET");
            match writer.map(|(at, _)| debugger.image.span_at(at)) {
                None | Some(Span::NONE) => warning,
                Some(span) => warning.label(span, "R7 is overwritten here"),
            }
        });
        Pause::LostReturnAddress
    }
}
