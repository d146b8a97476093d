//! Stepping backwards. Each step leaves a record of what it overwrote.

use std::collections::VecDeque;

use super::calls::Call;
use super::checks::Knowledge;
use super::{Debugger, Pause};
use crate::place::Place;
use crate::simulator::{Checkpoint, Event};

/// A record takes about 200 bytes.
const MOST_STEPS: usize = 100_000;

pub(super) type History = VecDeque<Record>;

pub(super) struct Record {
    checkpoint: Checkpoint,
    writes: Vec<Event>,
    keys_taken: usize,
    printed: usize,
    knowledge: Knowledge,
    /// The words that became, or ceased to be, copies of an unset register.
    pub flipped_copies: Vec<u16>,
    depth: usize,
    pub returned_calls: Vec<Call>,
}

impl Debugger<'_> {
    /// Starts the record of a step that is about to be taken.
    pub(super) fn record(&self) -> Record {
        Record {
            checkpoint: self.simulator.checkpoint(),
            writes: Vec::new(),
            keys_taken: self.console.keys_taken,
            printed: self.console.output.len(),
            knowledge: self.checks.knowledge,
            flipped_copies: Vec::new(),
            depth: self.calls.len(),
            returned_calls: Vec::new(),
        }
    }

    pub(super) fn remember(&mut self, mut record: Record) {
        record.writes.extend(self.writes());
        if self.history.len() == MOST_STEPS {
            self.history.pop_front();
        }
        self.history.push_back(record);
    }

    /// Changes places as a step of its own, so that it can be undone.
    pub(super) fn assign_all(&mut self, values: Vec<(Place, u16)>) {
        let mut record = self.record();
        for (place, value) in values {
            if let Place::Memory(address) = place {
                self.checks.mark_copy(address, false, &mut record);
            }
            self.assign(place, value);
            record.writes.extend(self.writes());
        }
        self.history.push_back(record);
    }

    pub(super) fn step_back(&mut self) -> Result<(), Pause> {
        let record = self.history.pop_back().ok_or(Pause::StartOfHistory)?;
        self.simulator.rewind(record.checkpoint, record.writes.into_iter().rev());
        self.console.keys_taken = record.keys_taken;
        self.console.output.truncate(record.printed);
        self.checks.rewind(record.knowledge, &record.flipped_copies);
        self.calls.extend(record.returned_calls);
        self.calls.truncate(record.depth);
        Ok(())
    }

    /// The registers before the last step.
    pub fn previous_registers(&self) -> [u16; 8] {
        self.history.back().map_or(self.simulator.processor(), |record| &record.checkpoint.processor).registers
    }

    fn writes(&self) -> impl Iterator<Item = Event> {
        self.simulator.events().iter().copied().filter(|event| matches!(event, Event::Wrote { .. }))
    }
}
