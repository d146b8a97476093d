//! Help with text that is almost right.

use crate::SourceFile;

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Edit distance is quadratic, and nobody types a longer name.
    const LONGEST: usize = 100;
    let tolerance = name.chars().count() / 3;
    let lowercase = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|other| *other != name && other.len() <= LONGEST && other.len().abs_diff(name.len()) <= tolerance)
        .map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, other)| other)
}

/// The likely cause of a character that no token starts with, as a sentence.
pub fn explain_stray(character: char, file: &SourceFile) -> Option<&'static str> {
    match character {
        '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' | '\u{201e}' => {
            Some("this is a curly quote, as word processors write; use a straight one")
        }
        '\u{2013}' | '\u{2014}' | '\u{2212}' => Some("this is a typographic dash; use a plain `-`"),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => Some("this is an invisible character; delete it"),
        '\u{1b}' => Some("this starts a terminal's colour code, as in text copied from coloured output"),
        '\0' => Some("this is a NUL byte: the file is binary, or UTF-16 without a byte-order mark"),
        _ if file.is_undecodable(character) => Some("this byte is not valid UTF-8; save the file as UTF-8"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_offered() {
        assert_eq!(closest("cuont", ["count", "amount"]), Some("count"));
        assert_eq!(closest("X", ["x", "y"]), Some("x"));
        assert_eq!(closest("a", ["b"]), None);
    }
}
