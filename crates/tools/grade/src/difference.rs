//! Short excerpts of output and of how it differs, however long the output is.

use similar::{ChangeTag, TextDiff};

/// Lines that are the same, shown around those that are not.
const CONTEXT: usize = 2;
/// Lines of each side that are compared, from the first that differs. A diff takes quadratic time at worst.
const COMPARED: usize = 500;
const MOST_LINES: usize = 30;
const WIDEST: usize = 160;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    /// Says what the next lines are.
    Heading(String),
    Same(String),
    Missing(String),
    Unexpected(String),
}

pub fn difference(expected: &str, actual: &str) -> Vec<Line> {
    let lines = |text| str::split_inclusive(text, '\n');
    let skipped = lines(expected).zip(lines(actual)).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT);
    let [expected, actual] =
        [expected, actual].map(|text| lines(text).skip(skipped).take(COMPARED).collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&expected, &actual);
    let mut shown = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT) {
        let first = skipped + hunk[0].new_range().start + 1;
        shown.extend((first > 1).then(|| Line::Heading(format!("from line {first}:"))));
        let changes: Vec<_> = hunk.iter().flat_map(|operation| diff.iter_changes(operation)).collect();
        let first_of = |tag| changes.iter().find(|change| change.tag() == tag).map_or("", |change| change.value());
        let (missing, unexpected) = (first_of(ChangeTag::Delete), first_of(ChangeTag::Insert));
        let alike = missing.chars().zip(unexpected.chars()).take_while(|(a, b)| a == b).count();
        // Long lines are shown from just before where they part.
        let column = if alike < WIDEST - 20 { 0 } else { alike - 20 };
        shown.extend(changes.iter().map(|change| match change.tag() {
            ChangeTag::Equal => Line::Same(visible(change.value().trim_end(), 0)),
            ChangeTag::Delete => Line::Missing(with_visible_end(change.value(), column)),
            ChangeTag::Insert => Line::Unexpected(with_visible_end(change.value(), column)),
        }));
    }
    cut_short(shown)
}

/// The start of a stream.
pub fn excerpt(title: &str, bytes: &[u8]) -> Vec<Line> {
    const LINES: usize = 5;
    let text = String::from_utf8_lossy(bytes);
    let title = if text.lines().nth(LINES).is_some() { format!("{title} starts:") } else { format!("{title}:") };
    let lines = text.lines().take(LINES).map(|line| Line::Same(visible(line, 0)));
    (!bytes.is_empty()).then_some(Line::Heading(title)).into_iter().chain(lines).collect()
}

fn cut_short(mut lines: Vec<Line>) -> Vec<Line> {
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines.push(Line::Heading("and more".into()));
    }
    lines
}

/// Two lines may differ only in how they end.
fn with_visible_end(line: &str, column: usize) -> String {
    let note = match line.strip_suffix('\n') {
        None => "  (no line end)",
        Some(text) if text.ends_with(' ') => "  (ends with a space)",
        Some(_) => "",
    };
    visible(line.trim_end_matches('\n'), column) + note
}

/// A line from `column` on, as far as it fits, with escapes for what would act on a terminal or is not allowed in XML.
fn visible(line: &str, column: usize) -> String {
    let mut text = String::from(if column > 0 { "..." } else { "" });
    let mut characters = line.chars().skip(column);
    for character in characters.by_ref().take(WIDEST) {
        if character.is_control() || matches!(character, '\u{a0}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            text.extend(character.escape_default());
        } else {
            text.push(character);
        }
    }
    text + if characters.next().is_some() { "..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_difference_is_found_in_long_output() {
        let expected: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
        let lines = difference(&expected, &expected.replace("\n90000\n", "\nx\n"));
        assert_eq!(lines[0], Line::Heading("from line 89998:".into()));
        assert_eq!(lines[3..5], [Line::Missing("90000".into()), Line::Unexpected("x".into())]);
        assert_eq!(lines.len(), 7);
    }

    #[test]
    fn what_cannot_be_seen_is_spelt_out() {
        let lines = difference("a \n", "a\x1b");
        assert_eq!(
            lines,
            [Line::Missing("a   (ends with a space)".into()), Line::Unexpected("a\\u{1b}  (no line end)".into())]
        );
    }

    #[test]
    fn long_lines_are_shown_where_they_part() {
        let start = "-".repeat(1000);
        let lines = difference(&format!("{start}a\n"), &format!("{start}b\n"));
        assert_eq!(lines[1], Line::Unexpected(format!("...{}b", &start[..20])));
    }
}
