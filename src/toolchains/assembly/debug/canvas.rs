//! Styled lines of an exact width, and boxes around them.

use anstyle::Style;
use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 8;

#[derive(Debug, Default, Clone)]
pub(super) struct Line {
    cells: Vec<(char, Style)>,
}

impl Line {
    pub fn new(text: &str, style: Style) -> Self {
        Self::default().then(text, style)
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text, Style::new())
    }

    /// Adds text, in which nothing can act on the terminal.
    pub fn then(mut self, text: &str, style: Style) -> Self {
        for character in text.chars() {
            match character {
                '\t' => self.cells.extend(vec![(' ', style); TAB_STOP - self.width() % TAB_STOP]),
                _ if character.is_control() => self.cells.push((char::REPLACEMENT_CHARACTER, style)),
                _ => self.cells.push((character, style)),
            }
        }
        self
    }

    pub fn join(mut self, other: Line) -> Self {
        self.cells.extend(other.cells);
        self
    }

    pub fn restyle(mut self, style: Style) -> Self {
        self.cells.iter_mut().for_each(|cell| cell.1 = style);
        self
    }

    pub fn width(&self) -> usize {
        self.cells.iter().map(|&(character, _)| columns(character)).sum()
    }

    /// Cuts or pads the line to `width` columns.
    pub fn fit(mut self, width: usize) -> Self {
        let mut used = 0;
        self.cells.retain(|&(character, _)| {
            used += columns(character);
            used <= width
        });
        let padding = " ".repeat(width - self.width());
        self.then(&padding, Style::new())
    }

    /// Breaks the line into rows of at most `width` columns, at a space where there is one.
    pub fn wrap(self, width: usize) -> Vec<Line> {
        let mut rows = Vec::new();
        let mut row = Line::default();
        for cell in self.cells {
            if row.width() + columns(cell.0) > width && !row.cells.is_empty() {
                let space = row.cells.iter().rposition(|&(character, _)| character == ' ');
                let rest = row.cells.split_off(space.map_or(row.cells.len(), |index| index + 1));
                rows.push(std::mem::replace(&mut row, Line { cells: rest }));
            }
            row.cells.push(cell);
        }
        rows.push(row);
        rows
    }

    pub fn render(&self, coloured: bool) -> String {
        let runs = self.cells.chunk_by(|one, next| one.1 == next.1).map(|run| {
            let style = if coloured { run[0].1 } else { run[0].1.fg_color(None) };
            format!("{style}{}{style:#}", run.iter().map(|&(character, _)| character).collect::<String>())
        });
        runs.collect()
    }
}

/// The space inside a box of this size.
pub(super) fn inside(size: usize) -> usize {
    size.saturating_sub(2)
}

/// A titled box of exactly this size, around as much of `content` as fits.
pub(super) fn boxed(title: Line, content: Vec<Line>, width: usize, height: usize) -> Vec<Line> {
    let border = Style::new().dimmed();
    let rule = "─".repeat(width);
    let top = Line::new("─ ", border).join(title).then(&format!(" {rule}"), border);
    let edged = |left, line: Line, right| Line::new(left, border).join(line.fit(inside(width))).then(right, border);
    let rows = content.into_iter().chain(std::iter::repeat(Line::default())).take(inside(height));
    let lines = std::iter::once(edged("┌", top, "┐")).chain(rows.map(|row| edged("│", row, "│")));
    lines.chain([edged("└", Line::new(&rule, border), "┘")]).take(height).collect()
}

fn columns(character: char) -> usize {
    character.width().unwrap_or(0)
}
