//! The keyboard, the display and the control registers, and telling when a program does nothing but wait for a key.

use super::system::KEYBOARD_PRIORITY;
use super::{Console, Key, Marks, Processor, Simulator, Stop};
use crate::machine::Device;

const READY: u16 = 0x8000;
const INTERRUPTS_ENABLED: u16 = 0x4000;

/// Keys from a file all wait at once. This many instructions between their interrupts let the program use each.
const STEPS_BETWEEN_KEYS: u64 = 1_000;
/// The longest loop that is recognized as idle.
const IDLE_LOOP_STEPS: u64 = 200;
/// A loop that counts its polls is never idle. After the end of input, it gets more than a 16-bit timeout can need.
const MOST_VAIN_POLLS: u32 = 200_000;

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Keyboard {
    key: u8,
    is_ready: bool,
    interrupts: bool,
    /// Whether the console had no key when it was last asked.
    is_drained: bool,
    vain_polls: u32,
    /// The step before which no key interrupts.
    quiet_until: u64,
    /// The processor, and the step, at a moment when no key was there. If it comes back unchanged, the program is idle.
    watch: Option<(Processor, u64)>,
    /// Whether the next poll starts no watch, which leaves the fast loop a turn between two watches.
    is_resting: bool,
}

impl Keyboard {
    /// Notes that the program did something besides waiting.
    pub fn note_progress(&mut self) {
        self.watch = None;
    }
}

impl Simulator<'_> {
    pub(super) fn device_at(&self, address: u16) -> Option<Device> {
        self.marks(address).contains(Marks::DEVICE).then(|| self.machine.device_at(address))?
    }

    pub(super) fn device_value(&self, device: Device) -> u16 {
        let flag = |is_set: bool, bit: u16| if is_set { bit } else { 0 };
        match device {
            Device::KeyboardStatus => {
                flag(self.keyboard.is_ready, READY) | flag(self.keyboard.interrupts, INTERRUPTS_ENABLED)
            }
            Device::KeyboardData => self.keyboard.key.into(),
            Device::DisplayStatus | Device::MachineControl => READY,
            Device::DisplayData => 0,
            Device::ProcessorStatus => self.core.processor.status(),
        }
    }

    pub(super) fn read_device(&mut self, device: Device, console: &mut dyn Console) -> Result<u16, Stop> {
        if matches!(device, Device::KeyboardStatus | Device::KeyboardData) && self.poll(console)? == Key::Ended {
            self.keyboard.vain_polls += 1;
            if self.keyboard.vain_polls > MOST_VAIN_POLLS {
                return Err(Stop::NoInput);
            }
        }
        if device == Device::KeyboardData {
            self.take_key();
        }
        Ok(self.device_value(device))
    }

    pub(super) fn write_device(&mut self, device: Device, value: u16, console: &mut dyn Console) -> Result<(), Stop> {
        match device {
            Device::DisplayData => return self.print(value as u8, console),
            Device::MachineControl if value & READY == 0 => return Err(Stop::Halted),
            _ => self.configure_device(device, value),
        }
        Ok(())
    }

    pub(super) fn configure_device(&mut self, device: Device, value: u16) {
        match device {
            Device::KeyboardStatus => self.keyboard.interrupts = value & INTERRUPTS_ENABLED != 0,
            Device::ProcessorStatus => self.core.processor.set_status(value),
            _ => {}
        }
    }

    pub(super) fn print(&mut self, byte: u8, console: &mut dyn Console) -> Result<(), Stop> {
        self.keyboard.note_progress();
        if console.print(byte).is_break() { Err(Stop::OutputRefused) } else { Ok(()) }
    }

    pub(super) fn wait_for_key(&mut self, console: &mut dyn Console) -> Result<u8, Stop> {
        match self.ask_for_key(console, true) {
            Key::Pressed(key) => {
                self.take_key();
                Ok(key)
            }
            Key::NotYet | Key::Ended => Err(Stop::NoInput),
        }
    }

    pub(super) fn can_be_interrupted(&self) -> bool {
        self.keyboard.interrupts && self.core.processor.priority < KEYBOARD_PRIORITY
    }

    pub(super) fn key_interrupts(&mut self, console: &mut dyn Console) -> Result<bool, Stop> {
        self.keyboard.watch.take_if(|(_, since)| self.steps - *since > IDLE_LOOP_STEPS);
        let is_due = self.can_be_interrupted() && self.steps >= self.keyboard.quiet_until;
        Ok(is_due && matches!(self.poll(console)?, Key::Pressed(_)))
    }

    /// How many instructions may run before the keyboard needs a look.
    pub(super) fn steps_free_of_keyboard(&self) -> u64 {
        match self.keyboard {
            Keyboard { watch: Some(_), .. } => 0,
            Keyboard { is_drained: false, quiet_until, .. } if self.can_be_interrupted() => {
                quiet_until.saturating_sub(self.steps)
            }
            _ => u64::MAX,
        }
    }

    /// Looks for a key. Only an idle program is made to wait for one, and it stops if none can come.
    fn poll(&mut self, console: &mut dyn Console) -> Result<Key, Stop> {
        let is_idle =
            self.keyboard.watch.is_some_and(|(then, since)| then == self.core.processor && since < self.steps);
        let key = self.ask_for_key(console, is_idle);
        match key {
            Key::Pressed(_) => {}
            _ if is_idle => return Err(Stop::NoInput),
            _ if self.keyboard.watch.is_none() && !std::mem::take(&mut self.keyboard.is_resting) => {
                self.keyboard.watch = Some((self.core.processor, self.steps));
                self.keyboard.is_resting = true;
            }
            _ => {}
        }
        Ok(key)
    }

    fn ask_for_key(&mut self, console: &mut dyn Console, wait: bool) -> Key {
        if self.keyboard.is_ready {
            return Key::Pressed(self.keyboard.key);
        }
        let answer = console.key(wait);
        self.keyboard = match answer {
            Key::Pressed(key) => {
                Keyboard { key, is_ready: true, is_drained: false, vain_polls: 0, watch: None, ..self.keyboard }
            }
            Key::NotYet | Key::Ended => Keyboard { is_drained: true, ..self.keyboard },
        };
        answer
    }

    fn take_key(&mut self) {
        if std::mem::take(&mut self.keyboard.is_ready) {
            self.keyboard.quiet_until = self.steps + STEPS_BETWEEN_KEYS;
        }
    }
}
