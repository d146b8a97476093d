//! Machine code as text, a word to a line with the origin first. Students write these by hand, with comments.

use dragoman_base::spelling::explain_stray;
use dragoman_base::{Diagnostic, SourceFile};

use crate::image::{Block, MAX_WORDS, Word, WordKind};

#[derive(Clone, Copy)]
pub(super) struct Notation {
    name: &'static str,
    radix: u32,
    digits: usize,
    prefixes: [&'static str; 2],
}

pub(super) const HEXADECIMAL: Notation = Notation { name: "hexadecimal", radix: 16, digits: 4, prefixes: ["0x", "x"] };
pub(super) const BINARY: Notation = Notation { name: "binary", radix: 2, digits: 16, prefixes: ["0b", "b"] };

pub(super) fn read(
    notation: Notation,
    file: &SourceFile,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Block>, String> {
    let mut words = Vec::new();
    let mut start = 0;
    for line in file.text.split(['\n', '\r']) {
        let code = line.split(';').next().unwrap_or_default().trim_end();
        let span = file.span_of(start + code.len() - code.trim_start().len()..start + code.len());
        start += line.len() + 1;
        if code.is_empty() || words.len() > MAX_WORDS {
            continue;
        }
        let value = notation.word(code, file).unwrap_or_else(|message| {
            diagnostics.push(Diagnostic::error(message).label(span, "").help("a comment starts with `;`"));
            0
        });
        words.push(Word { value, kind: WordKind::Unknown, span });
    }
    let (origin, words) = words.split_first().ok_or("it is empty, and its first line should be the origin")?;
    Ok(vec![Block { origin: origin.value, span: origin.span, words: words.to_vec() }])
}

impl Notation {
    fn word(self, code: &str, file: &SourceFile) -> Result<u16, String> {
        let code = code.split_whitespace().collect::<String>().to_lowercase();
        let digits = self.prefixes.iter().find_map(|prefix| code.strip_prefix(prefix)).unwrap_or(&code);
        if let Some(stray) = digits.chars().find(|digit| !digit.is_digit(self.radix)) {
            let cause = explain_stray(stray, file).map(|cause| format!(": {cause}")).unwrap_or_default();
            return Err(format!("{stray:?} is not a {} digit{cause}", self.name));
        }
        let word = u16::from_str_radix(digits, self.radix).ok().filter(|_| digits.len() == self.digits);
        word.ok_or_else(|| {
            format!("a word has {} {} digits, and this line has {}", self.digits, self.name, digits.len())
        })
    }
}
