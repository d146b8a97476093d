//! Registers and memory.

use crate::image::{Image, WordKind};
use crate::machine::{Codes, Instruction, MEMORY_WORDS, Machine, Model, Op, USER_START};

/// The LC-3's devices lie from here to the end of memory.
const DEVICE_START: u16 = 0xFE00;
const USER_MODE: u16 = 0x8000;
const RECENT_WORDS: usize = 1 << 10;

/// The processor and the memory lie together, so that the fast loop reaches both through one pointer.
#[repr(C)]
pub(super) struct Core {
    /// The fast loop's copy of the registers. Hosts pass a stored value on to a load sooner if both have 32 bits.
    pub wide_registers: [u32; 8],
    pub processor: Processor,
    /// The marks that keep the fast loop from loading a word, and from storing one.
    pub load_guard: Marks,
    pub store_guard: Marks,
    machine: &'static Machine,
    pub words: [u16; MEMORY_WORDS],
    pub marks: [Marks; MEMORY_WORDS],
    /// Recent decodings of rewritten code, by address and word. Such code mostly cycles through a few words.
    recent: [Option<((u16, u16), Op)>; RECENT_WORDS],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Processor {
    pub registers: [u16; 8],
    pub pc: u16,
    pub codes: Codes,
    pub is_user: bool,
    pub priority: u16,
    /// The R6 of the mode that is not running.
    pub other_stack: u16,
    /// The address of the last instruction executed.
    pub previous: u16,
}

bitflags::bitflags! {
    /// What the simulator knows of a word besides its value.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Marks: u8 {
        /// Loaded or written.
        const PRESENT = 1;
        /// Declared as data.
        const DATA = 1 << 1;
        /// Given a value, by the source or since.
        const SET = 1 << 2;
        /// Not yet stored by an instruction of the program.
        const PRISTINE = 1 << 3;
        /// A device of this machine, or an unused word where its sibling has one.
        const DEVICE = 1 << 4;
        /// Closed to user mode.
        const SYSTEM = 1 << 5;
        /// Decoded by the fast loop, which must hear of a change.
        const CACHED = 1 << 6;
        /// Changed after it was decoded, and so decoded afresh each time.
        const REWRITTEN = 1 << 7;
    }
}

impl Core {
    pub fn new(image: &Image) -> Box<Self> {
        let machine = image.machine;
        let entry = image.entry();
        let processor = Processor {
            registers: [0; 8],
            pc: entry,
            codes: Codes::default(),
            is_user: machine.model == Model::Lc3 && entry >= USER_START,
            priority: 0,
            other_stack: USER_START,
            previous: entry,
        };
        let mut core = Box::new(Core {
            wide_registers: [0; 8],
            processor,
            load_guard: Marks::empty(),
            store_guard: Marks::empty(),
            machine,
            words: [0; MEMORY_WORDS],
            marks: [Marks::PRISTINE; MEMORY_WORDS],
            recent: [None; RECENT_WORDS],
        });
        if machine.is_protected {
            core.marks[..USER_START.into()].fill(Marks::PRISTINE | Marks::SYSTEM);
            core.marks[DEVICE_START.into()..].fill(Marks::PRISTINE | Marks::SYSTEM);
        }
        for &(_, address) in [Some(machine), machine.sibling()].iter().flatten().flat_map(|machine| machine.devices) {
            core.marks[usize::from(address)] |= Marks::DEVICE;
        }
        for (address, word) in image.cells() {
            let marks = &mut core.marks[usize::from(address)];
            marks.insert(Marks::PRESENT);
            marks.set(Marks::DATA, word.is_data());
            marks.set(Marks::SET, word.kind != WordKind::Reserved);
            core.words[usize::from(address)] = word.value;
        }
        core
    }

    #[inline]
    pub fn word(&self, address: u16) -> u16 {
        self.words[usize::from(address)]
    }

    #[inline]
    pub fn marks(&self, address: u16) -> Marks {
        self.marks[usize::from(address)]
    }

    /// The instruction at `address`, if it is well formed.
    #[inline]
    pub fn decode_rewritten(&mut self, address: u16) -> Option<Op> {
        let word = self.word(address);
        let entry = &mut self.recent[(usize::from(word) + 61 * usize::from(address)) % RECENT_WORDS];
        if entry.is_none_or(|(key, _)| key != (address, word)) {
            let instruction = self.machine.decode(word.into(), address).filter(Instruction::is_well_formed)?;
            *entry = Some(((address, word), instruction.op()));
        }
        entry.map(|(_, op)| op)
    }

    pub fn is_closed(&self, address: u16) -> bool {
        self.processor.is_user && self.marks(address).contains(Marks::SYSTEM)
    }
}

impl Processor {
    /// The processor status register.
    pub fn status(&self) -> u16 {
        (if self.is_user { USER_MODE } else { 0 }) | self.priority << 8 | u16::from(self.codes.bits())
    }

    /// Takes the mode, the priority and the codes from `status`. Each mode has an R6 of its own.
    pub(super) fn set_status(&mut self, status: u16) {
        self.set_mode(status & USER_MODE != 0);
        self.priority = status >> 8 & 0b111;
        self.codes = Codes::from_bits(status);
    }

    pub(super) fn set_mode(&mut self, is_user: bool) {
        if self.is_user != is_user {
            std::mem::swap(&mut self.registers[6], &mut self.other_stack);
            self.is_user = is_user;
        }
    }
}
