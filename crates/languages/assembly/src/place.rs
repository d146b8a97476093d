//! Registers, addresses and values as a command line, a debugger command or a test names them.

use crate::image::Image;
use crate::machine::{DATA_START, MAX_DATA_OFFSET, MEMORY_WORDS, Register, TEXT_START};
use crate::syntax::{number, unquote};

/// Something that holds a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Pc,
    Memory(u16),
}

impl Image {
    pub fn place(&self, text: &str) -> Result<Place, String> {
        match self.machine.register(text.trim()) {
            Some(register) => Ok(Place::Register(register)),
            None if text.trim().eq_ignore_ascii_case("PC") => Ok(Place::Pc),
            None => self.address(text).map(Place::Memory),
        }
    }

    pub fn describe_place(&self, place: Place) -> String {
        match place {
            Place::Register(register) => self.machine.register_name(register).into(),
            Place::Pc => "PC".into(),
            Place::Memory(address) => self.describe(address),
        }
    }

    /// A number, a label or `@n`; or a label with an offset, as in `ARRAY+2`.
    pub fn address(&self, text: &str) -> Result<u16, String> {
        let text = text.trim();
        if let Some(symbol) = self.symbols.get(text) {
            return Ok(symbol.address);
        }
        if self.machine.is_accumulator() {
            return accumulator_address(text)
                .ok_or_else(|| format!("`{text}` is not CX, a cell from @0 to @{MAX_DATA_OFFSET}, or TEXT+n"));
        }
        if let Some(value) = number(text) {
            return u16::try_from(value).map_err(|_| format!("`{text}` is not an address from x0000 to xFFFF"));
        }
        let (label, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
        match (self.symbols.get(label.trim()), number(&offset.replace(' ', ""))) {
            (Some(symbol), Some(offset)) => u16::try_from(i32::from(symbol.address).saturating_add(offset))
                .map_err(|_| format!("`{text}` is outside memory")),
            (Some(_), None) => Err(format!("`{offset}` is not an offset such as `+2`")),
            (None, _) => {
                let hint = self.symbols.closest(label).map(|name| format!("; did you mean `{name}`?"));
                Err(format!("the program has no label `{label}`{}", hint.unwrap_or_default()))
            }
        }
    }

    /// A word: a number, a character in single quotes, or an address.
    pub fn value(&self, text: &str) -> Result<u16, String> {
        let text = text.trim();
        match (number(text), unquote(text).map(|content| content.bytes).as_deref()) {
            (Some(value), _) if self.symbols.get(text).is_none() => self.word(value.into()),
            (_, Some(&[byte])) => Ok(byte.into()),
            _ if self.machine.is_accumulator() => Err(format!("`{text}` is not a number")),
            _ => self.address(text),
        }
    }

    /// A signed or unsigned number that fits in a word.
    pub(crate) fn word(&self, value: i64) -> Result<u16, String> {
        let size = 1 << self.machine.word_bits;
        if (-size / 2..size).contains(&value) {
            Ok(self.machine.wrap(value as u32))
        } else {
            Err(format!("{value} does not fit in {} bits", self.machine.word_bits))
        }
    }

    /// What `R1=5`, `ARRAY=1,2,3` or `NAME="text"` sets.
    pub fn assignment(&self, text: &str) -> Result<Vec<(Place, u16)>, String> {
        let (place, values) = text.split_once('=').ok_or_else(|| format!("`{text}` is not of the form PLACE=VALUE"))?;
        let values = values.trim();
        let words = match unquote(values) {
            Some(content) if values.starts_with('"') => zero_terminated(&content.bytes),
            Some(_) => vec![self.value(values)?],
            None => values.split(',').map(|value| self.value(value)).collect::<Result<_, _>>()?,
        };
        self.spread(self.place(place)?, words)
    }

    /// Pairs words with the places that they take, from `start` on.
    pub(crate) fn spread(&self, start: Place, words: Vec<u16>) -> Result<Vec<(Place, u16)>, String> {
        match (start, words.as_slice()) {
            (_, &[word]) => Ok(vec![(start, word)]),
            (Place::Memory(address), _) => {
                let end = if self.machine.is_accumulator() { TEXT_START.into() } else { MEMORY_WORDS };
                if usize::from(address) + words.len() > end {
                    return Err(format!("{} words do not fit at {}", words.len(), self.describe(address)));
                }
                Ok((address..=u16::MAX).map(Place::Memory).zip(words).collect())
            }
            _ => Err(format!("{} holds one word, not {}", self.describe_place(start), words.len())),
        }
    }
}

pub(crate) fn zero_terminated(text: &[u8]) -> Vec<u16> {
    text.iter().map(|&byte| byte.into()).chain([0]).collect()
}

fn accumulator_address(text: &str) -> Option<u16> {
    let offset = |text: &str| u16::try_from(number(text)?).ok();
    if let Some(rest) = text.to_uppercase().strip_prefix("TEXT+") {
        return TEXT_START.checked_add(offset(rest)?);
    }
    let address = match text.strip_prefix('@') {
        Some(rest) => DATA_START.checked_add(offset(rest)?)?,
        None => offset(text)?,
    };
    (DATA_START..TEXT_START).contains(&address).then_some(address)
}
