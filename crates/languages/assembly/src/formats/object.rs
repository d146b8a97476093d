//! Object files: the classic one, which is an origin and its words, and that of lc3tools, which holds several blocks.

use dragoman_base::{Sources, Span};

use crate::image::{Block, MAX_WORDS, Word, WordKind};
use crate::machine::{DATA_START, FieldKind, Machine, TEXT_START};
use crate::syntax::Directive;

const LC3TOOLS_MAGIC: &[u8] = b"\x1C\x30\x15\xC0\x01";
const LC3TOOLS_VERSION: &[u8] = b"\x01\x01";
const ENSEMBLE_MAGICS: [&[u8]; 2] = [b"obj\x21\x10", b"LC-3 OBJ FILE"];

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Block>, String> {
    if let Some(rest) = bytes.strip_prefix(LC3TOOLS_MAGIC) {
        return read_records(rest.strip_prefix(LC3TOOLS_VERSION).ok_or("it is from an unknown version of lc3tools")?);
    }
    if ENSEMBLE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        return Err("it is in lc3-ensemble's own format; give the source instead".into());
    }
    match bytes.as_chunks() {
        ([origin, words @ ..], []) => {
            let words = words.iter().take(MAX_WORDS).map(|&word| bare(u16::from_be_bytes(word), WordKind::Unknown));
            Ok(vec![Block { origin: u16::from_be_bytes(*origin), span: Span::NONE, words: words.collect() }])
        }
        ([], []) => Err("it is empty".into()),
        _ => Err("it has an odd number of bytes, so it is cut short or is not an object file".into()),
    }
}

/// A record is a word, whether it is an origin, and a line of source with its length.
fn read_records(mut rest: &[u8]) -> Result<Vec<Block>, String> {
    const CUT_SHORT: &str = "it ends in the middle of a word";
    let mut blocks: Vec<Block> = Vec::new();
    for _ in 0..=MAX_WORDS {
        if rest.is_empty() {
            return if blocks.is_empty() { Err("it holds no block".into()) } else { Ok(blocks) };
        }
        let (&[low, high, is_origin, ref length @ ..], tail) = rest.split_first_chunk::<7>().ok_or(CUT_SHORT)?;
        let (line, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(CUT_SHORT)?;
        let value = u16::from_le_bytes([low, high]);
        if is_origin != 0 {
            blocks.push(Block { origin: value, span: Span::NONE, words: Vec::new() });
        } else {
            blocks.last_mut().ok_or("it does not start with an origin")?.words.push(bare(value, kind_of(line, value)));
        }
        rest = tail;
    }
    Err("it has more words than fit in memory".into())
}

/// What a word's line of source says that it is.
fn kind_of(line: &[u8], value: u16) -> WordKind {
    let line = String::from_utf8_lossy(line);
    let code = line.split([';', '"']).next().unwrap_or_default();
    match code.split(|character: char| character.is_whitespace() || character == ':').find_map(Directive::named) {
        Some(Directive::Reserve) if value == 0 => WordKind::Reserved,
        Some(_) => WordKind::Data,
        None => WordKind::Unknown,
    }
}

pub(super) fn write_blocks(blocks: &[Block], sources: &Sources) -> Vec<u8> {
    /// Every word of a string repeats its line, so a long one would make the file quadratic.
    const LONGEST_LINE: usize = 120;
    let mut bytes = [LC3TOOLS_MAGIC, LC3TOOLS_VERSION].concat();
    let mut record = |value: u16, is_origin: bool, span: Span| {
        let line = sources.text(span);
        let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
        bytes.extend(value.to_le_bytes());
        bytes.push(is_origin.into());
        bytes.extend((line.len() as u32).to_le_bytes());
        bytes.extend(line.as_bytes());
    };
    for block in blocks {
        record(block.origin, true, block.span);
        block.words.iter().for_each(|word| record(word.value, false, word.span));
    }
    bytes
}

/// The accumulator machine's file is its TEXT, and nothing else.
pub(super) fn read_bytes(machine: &Machine, bytes: &[u8]) -> Result<Vec<Block>, String> {
    let words = bytes.iter().take(MAX_WORDS).map(|&byte| bare(byte.into(), WordKind::Instruction));
    let block = Block { origin: TEXT_START, span: Span::NONE, words: words.collect() };
    let size = usize::from(machine.instruction_words);
    if !bytes.len().is_multiple_of(size) {
        return Err(format!("an instruction has {size} bytes, and its length is not a multiple of {size}"));
    }
    let is_valid = |address| {
        block.instruction_at(machine, address).is_some_and(|instruction| {
            let names_cell = instruction.form.operands.iter().any(|field| field.kind == FieldKind::Cell);
            !names_cell || instruction.op().value >= DATA_START
        })
    };
    let invalid = block.cells().step_by(size).find(|&(address, _)| !is_valid(address)).map(|(address, _)| address);
    match invalid {
        Some(address) => Err(format!("the bytes at {} are not an instruction", machine.address_text(address))),
        None => Ok(vec![block]),
    }
}

fn bare(value: u16, kind: WordKind) -> Word {
    Word { value, kind, span: Span::NONE }
}
