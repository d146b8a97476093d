//! The debugger's state as text, for a pane or for a script's transcript.

use dragoman_base::{Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use super::{Debugger, Pause, Point};
use crate::image::{Image, WordKind};
use crate::machine::printable;
use crate::memory_map;
use crate::place::Place;
use crate::simulator::{Marks, Stop};

/// A line of source, or a disassembled word that has none.
pub struct CodeRow {
    /// The marks for a breakpoint and the PC, the line's number and the address.
    pub margin: String,
    pub text: String,
    pub is_current: bool,
    pub has_breakpoint: bool,
    /// Whether this is the row that was asked for.
    pub is_centre: bool,
}

pub(super) fn line_addresses(image: &Image, sources: &Sources) -> FxHashMap<u32, u16> {
    let mut addresses = FxHashMap::default();
    for (address, word) in image.cells() {
        if let Some(file) = sources.file(word.span) {
            addresses.entry(file.line_span(file.line(word.span.start)).start).or_insert(address);
        }
    }
    addresses
}

impl Debugger<'_> {
    /// What to tell of a pause: lines of text, and the error or warning with which the program stopped.
    pub fn explain(&self, pause: Pause) -> (String, Option<Diagnostic>) {
        let word = |value| self.image.machine.describe_word(value);
        let mut diagnostic = None;
        let reason = match pause {
            Pause::Arrived | Pause::LostReturnAddress => return (self.position(), None),
            Pause::Breakpoint { number } => format!("Breakpoint {number}."),
            Pause::Watchpoint { number, place, old, new } => {
                format!(
                    "Watchpoint {number}: {} was {}, and is {}.",
                    self.image.describe_place(place),
                    word(old),
                    word(new)
                )
            }
            Pause::StartOfHistory => "There is no earlier step to go back to.".into(),
            Pause::WaitsForKey => "The program waits for a key; `input TEXT` types some.".into(),
            Pause::Interrupted => "Paused.".into(),
            Pause::Stopped(Stop::Halted) => "The program has halted.".into(),
            Pause::Stopped(Stop::Parked) => "The program has ended, in a branch to itself.".into(),
            Pause::Stopped(stop) => {
                diagnostic = self.simulator.explain(stop, self.sources);
                if stop.is_normal(self.image.machine) { "The program has ended." } else { "The program has stopped." }
                    .into()
            }
        };
        (format!("{reason}\n{}", self.position()), diagnostic)
    }

    /// The next instruction, as a line of text.
    pub fn position(&self) -> String {
        let pc = self.simulator.processor().pc;
        let span = self.image.span_at(pc);
        let code = match self.sources.file(span) {
            Some(file) => format!(", line {}: {}", file.line(span.start), squeeze(self.sources.text(span))),
            None if self.simulator.marks(pc).contains(Marks::PRESENT) => format!(": {}", self.disassemble(pc)),
            None => String::new(),
        };
        format!("{}{code}\n", self.image.machine.address_text(pc))
    }

    /// The rows around the one for `centre`.
    pub fn code_around(&self, centre: u16, height: usize) -> Vec<CodeRow> {
        let machine = self.image.machine;
        let pc = self.simulator.processor().pc;
        // The accumulator machine ends just past its last line.
        let anchor = if machine.is_accumulator() && self.image.word_at(centre).is_none() {
            centre.saturating_sub(1)
        } else {
            centre
        };
        let span = self.image.span_at(anchor);
        let Some(file) = self.sources.file(span) else {
            let size = machine.instruction_words;
            let start = centre.saturating_sub(size * (height as u16 / 2)).max(self.block_start(anchor));
            let addresses = (start..=u16::MAX).step_by(size.into()).take(height);
            return addresses
                .map(|at| self.code_row("", Some(at), self.labelled(at), at == pc, at == centre))
                .collect();
        };
        let (middle, last) = (file.line(span.start), file.line(file.span().end - 1));
        let first = middle.saturating_sub(height as u32 / 2).min((last + 1).saturating_sub(height as u32)).max(1);
        let rows = (first..=last).take(height).map(|line| {
            let whole = file.line_span(line);
            let address = self.line_addresses.get(&whole.start).copied();
            let is_current = whole.contains(self.image.span_at(pc));
            self.code_row(&format!("{line:3} "), address, file.line_text(line).into(), is_current, line == middle)
        });
        rows.collect()
    }

    fn code_row(&self, line: &str, address: Option<u16>, text: String, is_current: bool, is_centre: bool) -> CodeRow {
        let machine = self.image.machine;
        let has_breakpoint = address.is_some_and(|address| self.number_of(Point::Break(address)).is_some());
        let (point, arrow) = (if has_breakpoint { '*' } else { ' ' }, if is_current { '>' } else { ' ' });
        let address = address.map(|address| machine.address_text(address)).unwrap_or_default();
        let width = if machine.is_accumulator() { 8 } else { 5 };
        CodeRow {
            margin: format!("{point}{arrow}{line}{address:width$} "),
            text,
            is_current,
            has_breakpoint,
            is_centre,
        }
    }

    /// The first word of the row after, or before, the one for `address`.
    pub fn neighbour(&self, address: u16, is_forwards: bool) -> u16 {
        let span = self.image.span_at(address);
        let starts = || self.line_addresses.values().map(|&start| (self.image.span_at(start), start));
        let size = self.image.machine.instruction_words;
        let neighbour = match (span, is_forwards) {
            (Span::NONE, true) => address.checked_add(size),
            (Span::NONE, false) => address.checked_sub(size).filter(|&at| self.image.word_at(at).is_some()),
            (_, true) => starts().filter(|&(other, _)| other > span).min().map(|(_, start)| start),
            (_, false) => starts().filter(|&(other, _)| other < span).max().map(|(_, start)| start),
        };
        neighbour.unwrap_or(address)
    }

    /// A word's address, label and value, and the instruction or the number that it stands for.
    pub fn memory_row(&self, address: u16) -> String {
        let machine = self.image.machine;
        let (place, value) = (machine.address_text(address), self.simulator.get(Place::Memory(address)));
        if machine.is_accumulator() {
            return format!("{place:8} {value}");
        }
        let label = self.image.symbols.at(address).map_or("", |symbol| &symbol.name);
        let meaning = match (self.image.word_at(address).map(|word| word.kind), printable(value)) {
            (Some(WordKind::Instruction), _) => self.disassemble(address),
            (_, Some(character)) => format!("{value} '{character}'"),
            (_, None) => (value as i16).to_string(),
        };
        format!("{place} {label:8} x{value:04X} {meaning}")
    }

    /// Each active routine and where it is, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = String> {
        let entries = self.calls.iter().rev().map(|call| call.entry).chain([self.image.entry()]);
        let places =
            std::iter::once(self.simulator.processor().pc).chain(self.calls.iter().rev().map(|call| call.site));
        entries.zip(places).map(|(entry, at)| {
            let span = self.image.span_at(at);
            let line = self.sources.file(span).map(|file| format!(", line {}", file.line(span.start)));
            format!(
                "{} at {}{}",
                self.image.name_of(entry),
                self.image.machine.address_text(at),
                line.unwrap_or_default()
            )
        })
    }

    pub fn memory_map(&self, width: usize) -> Vec<String> {
        let read = |address| self.simulator.get(Place::Memory(address));
        memory_map::draw(self.image, self.sources, width, read).into_iter().map(|line| line.text).collect()
    }

    pub(super) fn describe_point(&self, number: usize, point: Point) -> String {
        match point {
            Point::Break(address) if self.image.span_at(address) == Span::NONE => {
                format!("Breakpoint {number} at {}\n", self.image.describe(address))
            }
            Point::Break(address) => {
                format!("Breakpoint {number} at {}, {}\n", self.image.describe(address), self.line_of(address))
            }
            Point::Watch(place) => format!("Watchpoint {number} on {}\n", self.image.describe_place(place)),
        }
    }

    pub(super) fn describe_value(&self, place: Place) -> String {
        let value = self.image.machine.describe_word(self.simulator.get(place));
        format!("{} = {value}\n", self.image.describe_place(place))
    }

    /// `line 12`, or the address of a word that has no source.
    pub(super) fn line_of(&self, address: u16) -> String {
        let span = self.image.span_at(address);
        match self.sources.file(span) {
            Some(file) => format!("line {}", file.line(span.start)),
            None => format!("the instruction at {}", self.image.machine.address_text(address)),
        }
    }

    fn block_start(&self, address: u16) -> u16 {
        let block =
            self.image.blocks.iter().rfind(|block| (block.origin.into()..block.end()).contains(&address.into()));
        block.map_or(0, |block| block.origin)
    }

    fn labelled(&self, address: u16) -> String {
        let label = self.image.symbols.at(address).map_or("", |symbol| &symbol.name);
        if self.simulator.marks(address).contains(Marks::PRESENT) {
            format!("{label:7} {}", self.disassemble(address))
        } else {
            String::new()
        }
    }

    fn disassemble(&self, address: u16) -> String {
        self.image.disassemble(self.simulator.instruction_at(address), self.simulator.get(Place::Memory(address)))
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
