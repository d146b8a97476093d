//! Runs an [`Image`].
//!
//! [`Simulator::step`] executes one instruction with every check, and records what it touched for the debugger.
//! [`Simulator::run`] alternates it with a fast loop. Both take the instructions' meaning from one function.

mod careful;
mod devices;
mod fast;
mod handlers;
mod report;
mod semantics;
mod slots;
mod state;
mod stop;
mod system;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use dragoman_base::Diagnostic;
use rustc_hash::FxHashSet;

pub use report::State;
pub use state::{Marks, Processor};
pub use stop::{Exception, Stop};

use crate::image::Image;
use crate::machine::{Instruction, Machine, Op, Register};
use crate::place::Place;
use devices::Keyboard;
use fast::Cache;
use state::Core;

/// A run this short is over before the fast loop's tables could be made.
const WARM_UP_STEPS: u64 = 2_000;
/// How long the fast loop may go without a look at the keyboard.
const SPRINT_STEPS: u64 = 1 << 16;

pub struct Simulator<'a> {
    image: &'a Image,
    machine: &'static Machine,
    options: Options,
    core: Box<Core>,
    keyboard: Keyboard,
    steps: u64,
    /// What each word that the program has stored held before.
    originals: BTreeMap<u16, u16>,
    /// What the last careful step did.
    events: Vec<Event>,
    /// The instructions that have had a warning.
    warned: FxHashSet<u16>,
    /// For supervisor mode and for user mode.
    caches: [Option<Cache>; 2],
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Options {
    /// Whether an access violation is an exception, and not just a warning.
    pub strict: bool,
    /// An address at which [`Simulator::run`] stops.
    pub until: Option<u16>,
}

/// The world outside the machine.
pub trait Console {
    /// Takes the next key. If `wait` is set, the answer must not be [`Key::NotYet`].
    fn key(&mut self, wait: bool) -> Key;
    /// Shows a character, and breaks if no more are wanted.
    fn print(&mut self, byte: u8) -> ControlFlow<()>;
    /// Shows the prompt of `IN`, which is not the program's own output.
    fn prompt(&mut self, _text: &str) {}
    fn warn(&mut self, warning: Diagnostic);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Pressed(u8),
    NotYet,
    Ended,
}

/// One thing that a step did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Fetched(Op),
    ReadRegister(Register),
    WroteRegister(Register),
    ReadCodes,
    WroteCodes,
    /// The program read a word of memory, and not a device.
    Loaded(u16),
    /// A word of memory was written, which had this value and these marks.
    Wrote {
        address: u16,
        value: u16,
        marks: Marks,
    },
    /// A trap routine or a handler was entered, which should return to `resume`.
    Entered {
        resume: u16,
    },
}

/// All of a simulator that a step can change, except for memory.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Checkpoint {
    pub processor: Processor,
    keyboard: Keyboard,
    steps: u64,
}

impl<'a> Simulator<'a> {
    pub fn new(image: &'a Image, options: Options) -> Self {
        Self {
            image,
            machine: image.machine,
            options,
            core: Core::new(image),
            keyboard: Keyboard::default(),
            steps: 0,
            originals: BTreeMap::new(),
            events: Vec::new(),
            warned: FxHashSet::default(),
            caches: [None, None],
        }
    }

    /// Runs until the program stops, or has executed `limit` instructions in all. It can then go on with a higher one.
    pub fn run(&mut self, console: &mut dyn Console, limit: u64) -> Stop {
        loop {
            let budget = limit.saturating_sub(self.steps).min(SPRINT_STEPS).min(self.steps_free_of_keyboard());
            if self.steps >= WARM_UP_STEPS && budget > 1 && !self.machine.is_accumulator() {
                // The last step is a careful one, which notices a jump to itself.
                self.sprint(budget - 1);
            }
            let pc = self.core.processor.pc;
            if self.options.until == Some(pc) {
                return Stop::Reached;
            }
            if self.steps >= limit {
                return self.dead_end(pc, self.instruction_at(pc), self.has_fallen()).unwrap_or(Stop::StepLimit);
            }
            if let Err(stop) = self.step(console) {
                return stop;
            }
        }
    }

    pub fn image(&self) -> &'a Image {
        self.image
    }

    pub fn processor(&self) -> &Processor {
        &self.core.processor
    }

    /// How many instructions have been executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn marks(&self, address: u16) -> Marks {
        self.core.marks(address)
    }

    pub fn instruction_at(&self, address: u16) -> Option<Instruction> {
        self.machine.fetch(address, |address| self.core.word(address))
    }

    /// Looks at a place without disturbing a device.
    pub fn get(&self, place: Place) -> u16 {
        match place {
            Place::Register(register) => self.core.processor.registers[register as usize],
            Place::Pc => self.core.processor.pc,
            Place::Memory(address) => {
                self.device_at(address).map_or(self.core.word(address), |device| self.device_value(device))
            }
        }
    }

    /// Changes a place from outside the program.
    pub fn set(&mut self, place: Place, value: u16) {
        self.events.clear();
        match place {
            Place::Register(register) => self.core.processor.registers[register as usize] = value,
            Place::Pc => (self.core.processor.pc, self.core.processor.previous) = (value, value),
            Place::Memory(address) => match self.device_at(address) {
                Some(device) => self.configure_device(device, value),
                None => self.write(address, value),
            },
        }
    }

    /// Gives a random value to each register, and to each word that has none.
    pub fn randomize(&mut self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mask = self.machine.wrap(u32::MAX);
        self.core.processor.registers = std::array::from_fn(|_| random.u16(..) & mask);
        let Core { words, marks, .. } = &mut *self.core;
        for (words, marks) in words.as_chunks_mut::<4>().0.iter_mut().zip(marks.as_chunks::<4>().0) {
            let noise = random.u64(..);
            for (index, (word, marks)) in words.iter_mut().zip(marks).enumerate() {
                *word = if marks.contains(Marks::SET) { *word } else { (noise >> (16 * index)) as u16 & mask };
            }
        }
    }

    /// The words that the program's own instructions have changed, with their values now.
    pub fn changed(&self) -> impl Iterator<Item = (u16, u16)> {
        let stored = self.originals.iter().filter(|&(&address, _)| !self.marks(address).contains(Marks::PRISTINE));
        let changed = stored.filter(|&(&address, &original)| self.core.word(address) != original);
        changed.map(|(&address, _)| (address, self.core.word(address)))
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { processor: self.core.processor, keyboard: self.keyboard, steps: self.steps }
    }

    /// Goes back to before the steps that did `events`, which are given newest first.
    pub(crate) fn rewind(&mut self, checkpoint: Checkpoint, events: impl Iterator<Item = Event>) {
        (self.core.processor, self.keyboard, self.steps) =
            (checkpoint.processor, checkpoint.keyboard, checkpoint.steps);
        for event in events {
            if let Event::Wrote { address, value, marks } = event {
                self.write(address, value);
                self.core.marks[usize::from(address)] = marks;
            }
        }
        self.events.clear();
    }

    /// The one way in which memory changes outside the fast loop.
    fn write(&mut self, address: u16, value: u16) {
        let (old, mut marks) = (self.core.word(address), self.core.marks(address));
        self.events.push(Event::Wrote { address, value: old, marks });
        if old != value {
            self.keyboard.note_progress();
        }
        if marks.contains(Marks::CACHED) {
            self.caches.iter_mut().flatten().for_each(|cache| cache.forget(address));
            marks = (marks - Marks::CACHED) | Marks::REWRITTEN;
        }
        marks.set(Marks::DEVICE, self.device_at(address).is_some());
        self.core.marks[usize::from(address)] = marks | Marks::PRESENT | Marks::SET;
        self.core.words[usize::from(address)] = value;
    }

    /// Warns about the instruction at `address`, unless it has had a warning.
    fn warn(&mut self, console: &mut dyn Console, address: u16, warning: impl FnOnce(&Self) -> Diagnostic) {
        if self.warned.insert(address) {
            console.warn(self.at(address, warning(self)));
        }
    }
}

/// A console whose keys are given in advance, and whose output is kept.
#[derive(Debug, Default)]
pub struct Recorder {
    pub keys: Vec<u8>,
    pub keys_taken: usize,
    pub output: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
}

impl Recorder {
    /// A program that prints more than this is stopped.
    pub const MAX_OUTPUT: usize = 1 << 20;

    pub fn with_keys(keys: impl Into<Vec<u8>>) -> Self {
        Self { keys: keys.into(), ..Self::default() }
    }
}

impl Console for Recorder {
    fn key(&mut self, _wait: bool) -> Key {
        let Some(&key) = self.keys.get(self.keys_taken) else { return Key::Ended };
        self.keys_taken += 1;
        Key::Pressed(key)
    }

    fn print(&mut self, byte: u8) -> ControlFlow<()> {
        if self.output.len() >= Self::MAX_OUTPUT {
            return ControlFlow::Break(());
        }
        self.output.push(byte);
        ControlFlow::Continue(())
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }
}
