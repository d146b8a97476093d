//! What the assembler, the disassembler and the simulator know of a machine. All three read the same table.

mod form;
mod op;
mod tables;

pub use form::{Field, FieldKind, Form, Instruction};
pub(crate) use form::{PAGE_WORDS, page_of};
pub use op::{Action, Codes, Conditions, Op, Register};
pub use tables::{ACCUMULATOR, LC2, LC3, LC3_SECOND_EDITION};

/// Every machine is simulated in a memory of this many words.
pub const MEMORY_WORDS: usize = 1 << 16;
/// Where an LC program usually starts. On the LC-3, the system owns the memory below it.
pub const USER_START: u16 = 0x3000;
/// The accumulator machine's `@0`.
pub const DATA_START: u16 = 100;
/// The highest `@n`: an operand is one byte and DATA starts at 100.
pub const MAX_DATA_OFFSET: u16 = 255 - DATA_START;
/// Where the accumulator machine's TEXT is kept. No operand can name it, so it lies past all that a byte can address.
pub const TEXT_START: u16 = 256;

#[derive(Debug)]
pub struct Machine {
    pub model: Model,
    pub name: &'static str,
    /// The name that `--lang` takes.
    pub language: &'static str,
    pub registers: &'static [&'static str],
    pub word_bits: u32,
    pub instruction_words: u16,
    pub devices: &'static [(Device, u16)],
    /// Whether TRAP enters supervisor mode, and user mode is kept out of system memory.
    pub is_protected: bool,
    pub forms: &'static [Form],
    /// For each opcode, a bit for each of `forms` that has it.
    forms_by_opcode: [u64; 16],
    opcode_shift: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Model {
    Lc2,
    Lc3,
    Accumulator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    KeyboardStatus,
    KeyboardData,
    DisplayStatus,
    DisplayData,
    ProcessorStatus,
    MachineControl,
}

impl Machine {
    /// The instruction that the processor sees in `bits`, when they lie at `address`.
    #[inline]
    pub fn decode(&self, bits: u32, address: u16) -> Option<Instruction> {
        let mut candidates = self.forms_by_opcode[(bits >> self.opcode_shift) as usize % 16];
        while candidates != 0 {
            let form = &self.forms[candidates.trailing_zeros() as usize];
            if form.matches(bits) {
                return Some(Instruction { form, bits, next: address.wrapping_add(self.instruction_words) });
            }
            candidates &= candidates - 1;
        }
        None
    }

    /// The instruction at `address` of a memory whose words `read` gives.
    pub fn fetch(&self, address: u16, read: impl Fn(u16) -> u16) -> Option<Instruction> {
        let words = (0..self.instruction_words).map(|index| read(address.wrapping_add(index)));
        self.decode(words.fold(0, |bits, word| bits << self.word_bits | u32::from(word)), address)
    }

    /// The words that hold an instruction, most significant first.
    pub(crate) fn split(&self, bits: u32) -> impl Iterator<Item = u16> {
        (0..self.instruction_words).rev().map(move |index| self.wrap(bits >> (u32::from(index) * self.word_bits)))
    }

    pub(crate) fn wrap(&self, value: u32) -> u16 {
        (value & ((1 << self.word_bits) - 1)) as u16
    }

    pub fn forms_called(&self, mnemonic: &str) -> impl Iterator<Item = &'static Form> {
        self.forms.iter().filter(move |form| form.mnemonic.eq_ignore_ascii_case(mnemonic))
    }

    pub fn register(&self, name: &str) -> Option<Register> {
        let number = self.registers.iter().position(|register| register.eq_ignore_ascii_case(name))?;
        Some(Register::ALL[number])
    }

    pub fn register_name(&self, register: Register) -> &'static str {
        self.registers.get(register as usize).unwrap_or(&"?")
    }

    pub fn device_at(&self, address: u16) -> Option<Device> {
        self.devices.iter().find(|&&(_, at)| at == address).map(|&(device, _)| device)
    }

    /// The machine whose programs look like this one's.
    pub fn sibling(&self) -> Option<&'static Machine> {
        match self.model {
            Model::Lc2 => Some(&LC3),
            Model::Lc3 => Some(&LC2),
            Model::Accumulator => None,
        }
    }

    /// What to tell someone who uses `address` as a device, if it is one only on the sibling.
    pub(crate) fn explain_foreign_device(&self, address: u16) -> Option<String> {
        let sibling = self.sibling()?;
        let device = sibling.device_at(address)?;
        let (_, here) = self.devices.iter().find(|(own, _)| *own == device)?;
        Some(format!(
            "x{address:04X} is the {}'s {}, which the {} has at x{here:04X}; {}",
            sibling.name,
            device.name(),
            self.name,
            sibling.suggestion()
        ))
    }

    /// The end of a message about a program that seems to be written for this machine.
    pub(crate) fn suggestion(&self) -> String {
        format!("for an {} program, use `--lang {}`", self.name, self.language)
    }

    pub fn is_accumulator(&self) -> bool {
        self.model == Model::Accumulator
    }

    /// An address as this machine's programmers write it.
    pub fn address_text(&self, address: u16) -> String {
        match (self.model, address) {
            (Model::Accumulator, TEXT_START..) => format!("TEXT+{}", address - TEXT_START),
            (Model::Accumulator, DATA_START..) => format!("@{}", address - DATA_START),
            _ => self.word_text(address),
        }
    }

    pub fn word_text(&self, word: u16) -> String {
        if self.is_accumulator() { word.to_string() } else { format!("x{word:04X}") }
    }

    /// A word in each form that it may stand for: `x0041 (65, 'A')`.
    pub fn describe_word(&self, word: u16) -> String {
        match (self.model, printable(word)) {
            (Model::Accumulator, _) => word.to_string(),
            (_, Some(character)) => format!("x{word:04X} ({word}, '{character}')"),
            (_, None) => format!("x{word:04X} ({})", word as i16),
        }
    }
}

pub fn printable(word: u16) -> Option<char> {
    (0x20..0x7F).contains(&word).then_some(word as u8 as char)
}

impl Device {
    pub fn name(self) -> &'static str {
        match self {
            Device::KeyboardStatus => "keyboard status register",
            Device::KeyboardData => "keyboard data register",
            Device::DisplayStatus => "display status register",
            Device::DisplayData => "display data register",
            Device::ProcessorStatus => "processor status register",
            Device::MachineControl => "machine control register",
        }
    }
}
