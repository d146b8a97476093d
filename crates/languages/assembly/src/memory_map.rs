//! A drawing of what lies where in memory.

use dragoman_base::{Line, Sources, Span};

use crate::image::Image;
use crate::machine::DATA_START;
use crate::stages::cells_named;

/// The width of a drawing that no pane limits.
pub const FULL_WIDTH: usize = 64;
/// The columns that an area's box takes.
const BOX_WIDTH: usize = 16;

struct Area {
    name: String,
    span: Span,
    /// Short pieces, which are wrapped to the width.
    content: Vec<String>,
}

/// Draws the areas from the lowest address down, with the words that `read` gives.
pub fn draw(image: &Image, sources: &Sources, width: usize, read: impl Fn(u16) -> u16) -> Vec<Line> {
    let areas = if image.machine.is_accumulator() { accumulator_areas(image, sources, read) } else { lc_areas(image) };
    let rule = Line { span: Span::NONE, text: format!("+{}+", "-".repeat(13)) };
    let mut lines = vec![rule.clone()];
    for area in areas {
        let names = std::iter::once(area.name.as_str()).chain(std::iter::repeat(""));
        let rows = names
            .zip(wrap(&area.content, width.saturating_sub(BOX_WIDTH)))
            .map(|(name, row)| format!("| {name:11} | {row}").trim_end().into());
        lines.extend(rows.map(|text| Line { span: area.span, text }));
        lines.push(rule.clone());
    }
    lines
}

fn accumulator_areas(image: &Image, sources: &Sources, read: impl Fn(u16) -> u16) -> Vec<Area> {
    let area = |name: &str, content: Vec<String>| Area { name: name.into(), span: Span::NONE, content };
    let instructions = || image.cells().step_by(image.machine.instruction_words.into());
    let source =
        instructions().map(|(_, word)| sources.text(word.span).split_whitespace().collect::<Vec<_>>().join(" "));
    let text = instructions().map(|(at, _)| format!("{} {} {}", read(at), read(at + 1), read(at + 2)));
    let data = cells_named(image).into_iter().map(|cell| format!("@{} = {}", cell - DATA_START, read(cell)));
    vec![
        area("LOADER", vec!["starts the assembler".into()]),
        area("ASSEMBLER", vec!["turns PROGRAM to TEXT".into()]),
        area("PROGRAM", source.filter(|text| !text.is_empty()).collect()),
        area("TEXT", text.collect()),
        area("DATA", std::iter::once(format!("from address {DATA_START}")).chain(data).collect()),
    ]
}

fn lc_areas(image: &Image) -> Vec<Area> {
    let entry = image.entry();
    let blocks = image.blocks.iter().filter(|block| !block.words.is_empty()).map(|block| {
        let mut content = vec![crate::count(block.words.len(), "word")];
        content.extend((block.origin == entry).then(|| "execution starts here".into()));
        content.extend(image.symbols.at(block.origin).map(|symbol| symbol.name.clone()));
        Area { name: format!("x{:04X}-x{:04X}", block.origin, block.end() - 1), span: block.span, content }
    });
    let devices = image.machine.devices.iter().map(|(device, address)| Area {
        name: format!("x{address:04X}"),
        span: Span::NONE,
        content: vec![device.name().into()],
    });
    let mut areas: Vec<Area> = blocks.chain(devices).collect();
    areas.sort_by(|one, other| one.name.cmp(&other.name));
    areas
}

fn wrap(pieces: &[String], width: usize) -> Vec<String> {
    let mut rows = vec![String::new()];
    for piece in pieces {
        match rows.last_mut() {
            Some(row) if row.is_empty() => row.push_str(piece),
            Some(row) if row.len() + piece.len() + 3 <= width => row.extend([" | ", piece]),
            _ => rows.push(piece.clone()),
        }
    }
    rows
}
