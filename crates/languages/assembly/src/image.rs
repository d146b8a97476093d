//! A program as it is loaded: blocks of words, each with the source that it came from, and the labels.

use std::collections::BTreeMap;

use dragoman_base::{Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use crate::formats::Format;
use crate::machine::{Instruction, MEMORY_WORDS, Machine, TEXT_START, USER_START};

/// Blocks may overlap, so the size of memory alone does not bound the size of a program.
pub(crate) const MAX_WORDS: usize = 2 * MEMORY_WORDS;
/// The end of the trap and interrupt tables, where an operating system starts.
const SYSTEM_START: u16 = 0x0200;

#[derive(Debug)]
pub struct Image {
    pub machine: &'static Machine,
    pub blocks: Vec<Block>,
    pub symbols: Symbols,
}

/// Words at consecutive addresses, which end within memory.
#[derive(Debug)]
pub struct Block {
    pub origin: u16,
    pub span: Span,
    pub words: Vec<Word>,
}

#[derive(Debug, Clone, Copy)]
pub struct Word {
    pub value: u16,
    pub kind: WordKind,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordKind {
    Instruction,
    Data,
    /// Room that `.BLKW` set aside without giving it a value.
    Reserved,
    /// From a file that does not tell code from data.
    Unknown,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub address: u16,
    pub span: Span,
    pub uses: Vec<Span>,
}

/// Labels in the order of their definitions. A name matches in any case, and the first of a name or address wins.
#[derive(Debug, Default)]
pub struct Symbols {
    list: Vec<Symbol>,
    by_name: FxHashMap<String, usize>,
    by_address: BTreeMap<u16, usize>,
}

impl Image {
    /// Assembles or reads each file, as its extension says. Each has labels of its own.
    pub fn load(machine: &'static Machine, sources: &Sources) -> (Image, Vec<Diagnostic>) {
        let mut image = Image::new(machine);
        let mut diagnostics = Vec::new();
        for file in sources.files() {
            let part = match Format::of_path(&file.name) {
                Some(format) => format.read(machine, file, &mut diagnostics),
                None => crate::assembler::assemble(machine, file, &mut diagnostics),
            };
            image.blocks.extend(part.blocks);
            part.symbols.list.into_iter().for_each(|symbol| image.symbols.add(symbol));
        }
        diagnostics.extend(image.overlaps());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
        (image, diagnostics)
    }

    pub(crate) fn new(machine: &'static Machine) -> Self {
        Self { machine, blocks: Vec::new(), symbols: Symbols::default() }
    }

    fn overlaps(&self) -> Vec<Diagnostic> {
        if self.blocks.len() < 2 {
            return Vec::new();
        }
        let mut owners: FxHashMap<u16, &Block> = FxHashMap::default();
        let mut warnings = Vec::new();
        for block in &self.blocks {
            let taken: Vec<_> = block.cells().filter_map(|(at, _)| Some((at, owners.insert(at, block)?))).collect();
            let Some(&(first, earlier)) = taken.first() else { continue };
            let [origin, first] = [block.origin, first].map(|address| self.machine.address_text(address));
            let lost = crate::count(taken.len(), "word");
            let message = format!("the block at {origin} overwrites {lost} of an earlier block, from {first}");
            warnings.push(if self.machine.is_accumulator() {
                Diagnostic::error("a program for the accumulator machine is one file").label(block.span, "")
            } else {
                let warning = Diagnostic::warning(message).label(block.span, "");
                warning.label(earlier.span, "the earlier block").help("move one of them with its `.ORIG`")
            });
        }
        warnings
    }

    /// Where execution starts: at the first block of code that is a user's program or an operating system.
    pub fn entry(&self) -> u16 {
        let is_program = |block: &&Block| {
            (block.origin >= USER_START || block.origin == SYSTEM_START)
                && block.words.first().is_some_and(|word| !word.is_data())
        };
        let is_past_tables = |block: &&Block| block.origin >= SYSTEM_START;
        let blocks = || self.blocks.iter();
        let block = blocks().find(is_program).or_else(|| blocks().find(is_past_tables)).or(self.blocks.first());
        block.map_or(default_origin(self.machine), |block| block.origin)
    }

    /// Each word with its address, in the order of the source.
    pub fn cells(&self) -> impl Iterator<Item = (u16, &Word)> {
        self.blocks.iter().flat_map(Block::cells)
    }

    pub fn word_at(&self, address: u16) -> Option<&Word> {
        self.blocks.iter().rev().find_map(|block| block.words.get(usize::from(address.checked_sub(block.origin)?)))
    }

    pub fn span_at(&self, address: u16) -> Span {
        self.word_at(address).map_or(Span::NONE, |word| word.span)
    }

    /// An address by its label, if it has one.
    pub fn name_of(&self, address: u16) -> String {
        self.symbols.at(address).map_or_else(|| self.machine.address_text(address), |symbol| symbol.name.clone())
    }

    /// An address by the nearest label at or before it in the program: `ARRAY+2`.
    pub fn locate(&self, address: u16) -> Option<String> {
        let (&start, &index) = self.symbols.by_address.range(..=address).next_back()?;
        let name = &self.symbols.list[index].name;
        if start == address {
            return Some(name.clone());
        }
        let holds_both =
            |block: &Block| block.origin <= start && usize::from(address - block.origin) < block.words.len();
        self.blocks.iter().any(holds_both).then(|| format!("{name}+{}", address - start))
    }

    /// An address with its label: `x3010 (ARRAY+2)`.
    pub fn describe(&self, address: u16) -> String {
        let number = self.machine.address_text(address);
        self.locate(address).map_or_else(|| number.clone(), |name| format!("{number} ({name})"))
    }

    /// The source text for a word, which is `instruction` if it is a well-formed one.
    pub fn disassemble(&self, instruction: Option<Instruction>, word: u16) -> String {
        match instruction.filter(Instruction::is_well_formed) {
            Some(instruction) => instruction.text(self.machine, |address| self.name_of(address)),
            None => format!(".FILL {}", self.machine.word_text(word)),
        }
    }
}

pub(crate) fn default_origin(machine: &Machine) -> u16 {
    if machine.is_accumulator() { TEXT_START } else { USER_START }
}

impl Block {
    pub fn cells(&self) -> impl Iterator<Item = (u16, &Word)> {
        (self.origin..=u16::MAX).zip(&self.words)
    }

    pub fn instruction_at(&self, machine: &Machine, address: u16) -> Option<Instruction> {
        let word = |address: u16| self.words.get(usize::from(address.wrapping_sub(self.origin)));
        machine.fetch(address, |address| word(address).map_or(0, |word| word.value))
    }

    /// The address after the block, which is one past the memory's last if the block ends there.
    pub(crate) fn end(&self) -> usize {
        usize::from(self.origin) + self.words.len()
    }
}

impl Word {
    pub fn is_data(&self) -> bool {
        matches!(self.kind, WordKind::Data | WordKind::Reserved)
    }
}

impl Symbols {
    pub(crate) fn add(&mut self, symbol: Symbol) {
        self.by_name.entry(symbol.name.to_uppercase()).or_insert(self.list.len());
        self.by_address.entry(symbol.address).or_insert(self.list.len());
        self.list.push(symbol);
    }

    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.by_name.get(&name.to_uppercase()).map(|&index| &self.list[index])
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut Symbol> {
        self.by_name.get(&name.to_uppercase()).map(|&index| &mut self.list[index])
    }

    pub fn at(&self, address: u16) -> Option<&Symbol> {
        self.by_address.get(&address).map(|&index| &self.list[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Symbol> {
        self.list.iter()
    }

    pub(crate) fn closest(&self, name: &str) -> Option<&str> {
        dragoman_base::spelling::closest(name, self.iter().map(|symbol| symbol.name.as_str()))
    }
}
