//! What each instruction means. The fast loop and the careful step both run this, on a [`Datapath`] of their own.

use crate::machine::{Action, Codes, Op, Register};

/// The parts of a processor that an instruction reaches. Whatever can fail happens before anything changes, so an
/// instruction that is cut short can start again.
pub(super) trait Datapath {
    type Interruption;

    fn register(&mut self, register: Register) -> u16;
    fn set_register(&mut self, register: Register, value: u16);
    fn codes(&mut self) -> Codes;
    fn set_codes(&mut self, codes: Codes);
    fn load(&mut self, address: u16) -> Result<u16, Self::Interruption>;
    fn store(&mut self, address: u16, value: u16) -> Result<(), Self::Interruption>;
    fn trap(&mut self, vector: u16, next: u16) -> Result<Flow, Self::Interruption>;
    fn return_from_interrupt(&mut self) -> Result<Flow, Self::Interruption>;
}

/// Where execution goes after an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Jump(u16),
}

/// Executes the instruction before `next`. The fast loop passes a constant `action`, which leaves one arm.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn execute<P: Datapath>(action: Action, op: &Op, next: u16, path: &mut P) -> Result<Flow, P::Interruption> {
    let result = match action {
        Action::Add => path.register(op.s).wrapping_add(path.register(op.t)),
        Action::AddImmediate => path.register(op.s).wrapping_add(op.value),
        Action::AddByte => path.register(op.d).wrapping_add(op.value) & 0xFF,
        Action::And => path.register(op.s) & path.register(op.t),
        Action::AndImmediate => path.register(op.s) & op.value,
        Action::Not => !path.register(op.s),
        Action::Load | Action::LoadIndirect | Action::LoadOffset => {
            let address = effective_address(action, op, path)?;
            path.load(address)?
        }
        Action::LoadAddressSettingCodes => op.value,
        Action::LoadAddress => {
            path.set_register(op.d, op.value);
            return Ok(Flow::Next);
        }
        Action::Store | Action::StoreIndirect | Action::StoreOffset => {
            let address = effective_address(action, op, path)?;
            let value = path.register(op.d);
            return path.store(address, value).map(|()| Flow::Next);
        }
        Action::Branch if !op.conditions.hold_for(path.codes()) => return Ok(Flow::Next),
        Action::Branch | Action::Jump | Action::JumpRegister => {
            return effective_address(action, op, path).map(Flow::Jump);
        }
        Action::Call | Action::CallRegister => {
            // The target comes first, so that `JSRR R7` goes to the old R7.
            let target = effective_address(action, op, path)?;
            path.set_register(Register::R7, next);
            return Ok(Flow::Jump(target));
        }
        Action::Trap => return path.trap(op.value, next),
        Action::ReturnFromInterrupt => return path.return_from_interrupt(),
    };
    path.set_register(op.d, result);
    path.set_codes(Codes(result));
    Ok(Flow::Next)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn effective_address<P: Datapath>(action: Action, op: &Op, path: &mut P) -> Result<u16, P::Interruption> {
    match action {
        Action::LoadIndirect | Action::StoreIndirect => path.load(op.value),
        Action::LoadOffset | Action::StoreOffset | Action::JumpRegister | Action::CallRegister => {
            Ok(path.register(op.s).wrapping_add(op.value))
        }
        _ => Ok(op.value),
    }
}
