//! The spellings of numbers and strings that the assemblers in use accept between them.

use std::ops::Range;

const RADIXES: [(&str, u32); 8] =
    [("0x", 16), ("0b", 2), ("x", 16), ("$", 16), ("b", 2), ("%", 2), ("#", 10), ("", 10)];

/// The value of `text`, if all of it is a number. One too large for any field saturates.
pub fn number(text: &str) -> Option<i32> {
    let (outer_sign, unsigned) = split_sign(text);
    let has_prefix =
        |prefix: &str| unsigned.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let (prefix, radix) = RADIXES.into_iter().find(|(prefix, _)| has_prefix(prefix))?;
    let (inner_sign, digits) = split_sign(&unsigned[prefix.len()..]);
    if digits.is_empty() || (outer_sign.is_some() && inner_sign.is_some()) {
        return None;
    }
    let magnitude = digits.chars().try_fold(0_i32, |value, digit| {
        Some(value.saturating_mul(radix as i32).saturating_add(digit.to_digit(radix)? as i32))
    })?;
    Some(magnitude * outer_sign.or(inner_sign).unwrap_or(1))
}

fn split_sign(text: &str) -> (Option<i32>, &str) {
    match text.split_at_checked(1) {
        Some(("-", rest)) => (Some(-1), rest),
        Some(("+", rest)) => (Some(1), rest),
        _ => (None, text),
    }
}

pub struct Unquoted {
    pub bytes: Vec<u8>,
    /// Where the first backslash that starts no escape is. Such a backslash stands for itself.
    pub unknown_escape: Option<Range<usize>>,
}

/// The content of a string or character that starts with its quote, unless the closing quote is missing or not last.
pub fn unquote(text: &str) -> Option<Unquoted> {
    let mut characters = text.char_indices();
    let (_, quote) = characters.next().filter(|(_, quote)| ['"', '\''].contains(quote))?;
    let (mut content, mut unknown_escape) = (String::new(), None);
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            return characters.next().is_none().then(|| Unquoted { bytes: content.into_bytes(), unknown_escape });
        }
        if character != '\\' {
            content.push(character);
            continue;
        }
        let (_, letter) = characters.next()?;
        match escape(letter) {
            Some(meaning) => content.push(meaning),
            None => {
                content.extend(['\\', letter]);
                unknown_escape.get_or_insert(offset..offset + 1 + letter.len_utf8());
            }
        }
    }
    None
}

fn escape(letter: char) -> Option<char> {
    Some(match letter {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'e' => '\x1B',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0C',
        'v' => '\x0B',
        '0' => '\0',
        '"' | '\'' | '\\' => letter,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_number() {
        for text in ["#10", "10", "+10", "xA", "XA", "0xa", "$A", "b1010", "0b1010", "%1010"] {
            assert_eq!(number(text), Some(10), "{text}");
        }
        for text in ["#-10", "-10", "x-A", "-xA", "$-A", "b-1010"] {
            assert_eq!(number(text), Some(-10), "{text}");
        }
        assert_eq!(number("#99999999999999999999"), Some(i32::MAX));
    }

    #[test]
    fn a_name_is_a_number_only_if_all_of_it_is_one() {
        for text in ["x", "b", "#", "X_POS", "base", "b12", "xend", "--1", "-#-1", "é", ""] {
            assert_eq!(number(text), None, "{text}");
        }
    }
}
