//! Source files and positions in them.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use serde::Serialize;

use crate::limits::MAX_SOURCE_BYTES;

/// All the files of one program. Each takes its own range of positions, so a [`Span`] names its file too.
#[derive(Debug, Default, Clone)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    /// The sources of a program that is one short text.
    ///
    /// # Panics
    /// If the text is past the size limit.
    pub fn single(name: &str, text: &str) -> Self {
        let mut sources = Self::default();
        sources.add(name, text.as_bytes().to_vec()).expect("the text is within the size limit");
        sources
    }

    /// Decodes a file and adds it. A byte-order mark is honoured and CRLF and CR become LF.
    pub fn add(&mut self, name: impl Into<String>, bytes: Vec<u8>) -> Result<&SourceFile, TooLarge> {
        let name = name.into();
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(TooLarge { name });
        }
        let (text, _, has_undecodable_bytes) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // The gap keeps the end of one file apart from the start of the next, and position 0 free for `Span::NONE`.
        let start = self.files.last().map_or(0, |file| file.span().end) + 1;
        if u32::try_from(start as usize + text.len() + 1).is_err() {
            return Err(TooLarge { name });
        }
        self.files.push(SourceFile {
            name,
            text,
            bytes,
            has_undecodable_bytes,
            start,
            line_starts: OnceLock::new(),
            milestones: OnceLock::new(),
        });
        Ok(&self.files[self.files.len() - 1])
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The file that holds `span`. Only [`Span::NONE`] has none.
    pub fn file(&self, span: Span) -> Option<&SourceFile> {
        self.files[..self.files.partition_point(|file| file.start <= span.start)].last()
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span).map_or("", |file| &file.text[file.range(span)])
    }
}

#[derive(Debug, Clone)]
pub struct SourceFile {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    /// The file as it was stored, for the formats that are not text.
    pub bytes: Vec<u8>,
    has_undecodable_bytes: bool,
    start: u32,
    line_starts: OnceLock<Vec<u32>>,
    /// The number of characters before evenly spaced offsets.
    milestones: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The span of the whole text.
    pub fn span(&self) -> Span {
        self.span_of(0..self.text.len())
    }

    /// The span of a range of byte offsets in `text`.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        Span { start: self.start + range.start as u32, end: self.start + range.end as u32 }
    }

    /// The byte offsets in `text` of a span that starts in this file.
    pub fn range(&self, span: Span) -> Range<usize> {
        let offset = |position: u32| (position.saturating_sub(self.start) as usize).min(self.text.len());
        offset(span.start)..offset(span.end)
    }

    /// The offset at which a scanner starts: the end of a leading `#!` line, or 0.
    pub fn code_start(&self) -> usize {
        if self.text.starts_with("#!") { self.text.find('\n').unwrap_or(self.text.len()) } else { 0 }
    }

    /// Whether `character` stands for bytes that could not be decoded, which only a comment may hold.
    pub fn is_undecodable(&self, character: char) -> bool {
        self.has_undecodable_bytes && character == char::REPLACEMENT_CHARACTER
    }

    /// The line that holds a position of this file, counted from 1.
    pub fn line(&self, position: u32) -> u32 {
        self.line_starts().partition_point(|&start| self.start + start <= position) as u32
    }

    pub fn position(&self, position: u32) -> Position {
        let line = self.line(position).max(1);
        let before = self.range(Span { start: self.line_span(line).start, end: position });
        Position { line, column: self.characters_before(before.end) - self.characters_before(before.start) + 1 }
    }

    /// Counts on from the last milestone, so that a file of one long line does not take quadratic time.
    fn characters_before(&self, offset: usize) -> u32 {
        const SPACING: usize = 128;
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32;
        let bytes = self.text.as_bytes();
        let milestones = self.milestones.get_or_init(|| {
            let totals = bytes.chunks(SPACING).scan(0, |total, chunk| {
                *total += count(chunk);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        milestones[offset / SPACING] + count(&bytes[offset - offset % SPACING..offset])
    }

    /// The span of a line, without its line end.
    pub fn line_span(&self, line: u32) -> Span {
        let starts = self.line_starts();
        let end = starts.get(line as usize).map_or(self.text.len(), |&next| next as usize - 1);
        self.span_of(starts[line as usize - 1] as usize..end)
    }

    pub fn line_text(&self, line: u32) -> &str {
        &self.text[self.range(self.line_span(line))]
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1)).collect()
        })
    }
}

/// A range of bytes in [`Sources`].
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of what no source text stands for.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// The least span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

#[derive(Debug)]
pub struct TooLarge {
    name: String,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is larger than the limit of {} MiB for a source file", self.name, MAX_SOURCE_BYTES >> 20)
    }
}

impl std::error::Error for TooLarge {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let utf16 = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [utf16, "\u{feff}é\r\nb".into(), "é\rb".into(), "é\nb".into()] {
            assert_eq!(Sources::default().add("a", bytes).unwrap().text, "é\nb");
        }
    }

    #[test]
    fn a_span_finds_its_file_line_and_column() {
        let mut sources = Sources::single("a", "first");
        let span = sources.add("b", "x\né y".into()).unwrap().span_of(5..6);
        let file = sources.file(span).unwrap();
        assert_eq!((file.name.as_str(), sources.text(span)), ("b", "y"));
        assert_eq!(file.position(span.start), Position { line: 2, column: 3 });
        assert!(sources.file(Span::NONE).is_none());
    }

    #[test]
    fn columns_count_characters_along_a_long_line() {
        let sources = Sources::single("a", &format!("é\n{}", "世".repeat(255)));
        let file = &sources.files()[0];
        for column in 1..=256 {
            assert_eq!(file.position(file.span().start + 3 * column), Position { line: 2, column });
        }
    }

    #[test]
    fn a_written_replacement_character_is_not_undecodable() {
        assert!(Sources::default().add("a", vec![0xe9]).unwrap().is_undecodable('\u{fffd}'));
        assert!(!Sources::single("a", "\u{fffd}").files()[0].is_undecodable('\u{fffd}'));
    }
}
