//! What Scheme asks about characters that the standard library does not answer directly.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// Turkish dotless i, the one letter whose capital folds to another letter.
const DOTLESS_I: char = '\u{131}';

/// Full case folding, under which `ß`, `ẞ` and `SS` are all `ss`.
pub fn fold_case(characters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    characters.flat_map(|character| {
        let folded = character.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        folded.map(move |folded| if character == DOTLESS_I { character } else { folded })
    })
}

/// The one character that `mapped` holds, or else `original`: a character's case never changes its length.
pub fn single(mut mapped: impl Iterator<Item = char>, original: char) -> char {
    mapped.next().filter(|_| mapped.next().is_none()).unwrap_or(original)
}

/// The value of a decimal digit of any script. Unicode lays each script's digits out in a row, from zero.
pub fn digit_value(character: char) -> Option<usize> {
    let is_digit = |character: &char| character.general_category() == GeneralCategory::DecimalNumber;
    ('\0'..=character).rev().take_while(is_digit).count().checked_sub(1).map(|position| position % 10)
}
