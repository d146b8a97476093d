//! What the full-screen debugger shows, and where.

use anstyle::{AnsiColor, Style};
use dragoman_assembly::Place;
use dragoman_assembly::debugger::{CodeRow, Point};
use dragoman_assembly::machine::{Machine, Model};
use dragoman_assembly::syntax::{TokenKind, tokenize};

use super::canvas::{Line, boxed, inside};
use super::screen::{Activity, FUNCTION_KEYS, Screen};

pub(super) const ERROR: Style = AnsiColor::Red.on_default();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default();
const CHANGED: Style = WARNING.bold();
const CURRENT: Style = Style::new().invert();
const FAINT: Style = Style::new().dimmed();
const TITLE: Style = Style::new().bold();

const SMALLEST: (usize, usize) = (60, 18);
/// A box with two rows in it.
const SMALL_PANE: usize = 4;

impl Screen<'_> {
    /// The rows of a screen of this size.
    pub fn layout(&self, width: usize, height: usize) -> Vec<Line> {
        if width < SMALLEST.0 || height < SMALLEST.1 {
            let notice = Line::plain(&format!("The debugger needs {} columns and {} rows.", SMALLEST.0, SMALLEST.1));
            return notice.wrap(width).into_iter().chain(std::iter::repeat(Line::default())).take(height).collect();
        }
        let panes_height = height - 2;
        let right_width = if self.machine().is_accumulator() { width / 2 } else { (width / 3).max(32) };
        let left = self.left_column(width - right_width, panes_height);
        let right = self.right_column(right_width, panes_height);
        left.into_iter().zip(right).map(|(left, right)| left.join(right)).chain([self.prompt(), self.hints()]).collect()
    }

    /// The source, the console and the messages. A long reply takes its room from the source, and then the console.
    fn left_column(&self, width: usize, height: usize) -> Vec<Line> {
        let messages: Vec<Line> =
            self.messages.iter().take(height).flat_map(|line| line.clone().wrap(inside(width))).collect();
        let console = self.console(inside(width), height);
        let messages_height = (messages.len() + 2).clamp(SMALL_PANE, height);
        let rest = height - messages_height;
        let has_console = !self.machine().is_accumulator() && rest >= 2 * SMALL_PANE;
        let console_height = if has_console { (console.len() + 2).clamp(SMALL_PANE, rest / 2) } else { 0 };
        let source_height = rest - console_height;
        let console = console[console.len().saturating_sub(inside(console_height))..].to_vec();
        [
            boxed(self.source_title(), self.source(inside(width), inside(source_height)), width, source_height),
            boxed(Line::new("Console", TITLE), console, width, console_height),
            boxed(Line::new("Messages", TITLE), messages, width, messages_height),
        ]
        .concat()
    }

    fn right_column(&self, width: usize, height: usize) -> Vec<Line> {
        let registers = self.registers();
        let rest = height - (registers.len() + 2);
        let mut column = boxed(Line::new("Registers", TITLE), registers, width, height - rest);
        if self.machine().is_accumulator() {
            let map = self.debugger.memory_map(inside(width));
            let first = usize::from(self.memory_start.saturating_sub(self.debugger.simulator().image().entry()));
            let rows = map.iter().skip(first.min(map.len().saturating_sub(inside(rest)))).map(|row| Line::plain(row));
            column.extend(boxed(title("Memory map", self.scrolls_memory), rows.collect(), width, rest));
            return column;
        }
        let frames: Vec<Line> = self.debugger.frames().take(height).map(|frame| Line::plain(&frame)).collect();
        let stack_height = (frames.len() + 2).max(SMALL_PANE).min(rest / 2);
        column.extend(boxed(Line::new("Call stack", TITLE), frames, width, stack_height));
        column.extend(boxed(title("Memory", self.scrolls_memory), self.memory(rest), width, rest - stack_height));
        column
    }

    fn machine(&self) -> &'static Machine {
        self.debugger.simulator().image().machine
    }

    fn source_title(&self) -> Line {
        let file = self.sources.file(self.debugger.simulator().image().span_at(self.cursor));
        let name =
            file.and_then(|file| std::path::Path::new(&file.name).file_name()).map(|name| name.to_string_lossy());
        title("Source", !self.scrolls_memory)
            .then(&name.map(|name| format!(" {name}")).unwrap_or_default(), Style::new())
    }

    fn source(&self, width: usize, height: usize) -> Vec<Line> {
        let row = |row: CodeRow| {
            let margin = if row.has_breakpoint { ERROR.bold() } else { FAINT };
            let margin = if row.is_centre { margin.underline() } else { margin };
            let code = highlight(self.machine(), &row.text[..row.text.floor_char_boundary(4 * width)]);
            let line = Line::new(&row.margin, margin).join(code).fit(width);
            if row.is_current { line.restyle(CURRENT) } else { line }
        };
        self.debugger.code_around(self.cursor, height).into_iter().map(row).collect()
    }

    /// The end of the output, without the escape sequences with which a game draws.
    fn console(&self, width: usize, height: usize) -> Vec<Line> {
        let output = self.debugger.output();
        let tail = String::from_utf8_lossy(&output[output.len().saturating_sub(width * height)..]);
        let text = anstream::adapter::strip_str(&tail).to_string();
        text.lines().flat_map(|line| Line::plain(line).wrap(width)).collect()
    }

    fn registers(&self) -> Vec<Line> {
        let (machine, simulator) = (self.machine(), self.debugger.simulator());
        let rows = simulator.registers().zip(self.debugger.previous_registers()).map(|((name, value), previous)| {
            let style = if value == previous { Style::new() } else { CHANGED };
            Line::new(&format!("{name} {}", machine.describe_word(value)), style)
        });
        let processor = simulator.processor();
        let mode = match (machine.model, processor.is_user) {
            (Model::Lc3, true) => ", user",
            (Model::Lc3, false) => ", supervisor",
            _ => "",
        };
        let codes = if machine.is_accumulator() { String::new() } else { format!("  CC {}", processor.codes.letter()) };
        rows.chain([Line::plain(&format!("PC {}{codes}{mode}", machine.address_text(processor.pc)))]).collect()
    }

    fn memory(&self, height: usize) -> Vec<Line> {
        let changed: Vec<u16> = self.debugger.simulator().changed().map(|(address, _)| address).collect();
        let rows = (self.memory_start..=u16::MAX).take(height).map(|address| {
            let style = if changed.binary_search(&address).is_ok() { CHANGED } else { Style::new() };
            let is_watched = self.debugger.number_of(Point::Watch(Place::Memory(address))).is_some();
            Line::new(&self.debugger.memory_row(address), if is_watched { style.underline() } else { style })
        });
        rows.collect()
    }

    pub fn prompt(&self) -> Line {
        match self.activity {
            Activity::Running => Line::new("Running. Keys go to the program; Esc pauses.", WARNING),
            Activity::WaitsForKey => Line::new("The program waits for a key. Press one, or Esc to pause.", WARNING),
            Activity::Paused | Activity::Quitting => Line::new("(debug) ", TITLE).then(&self.entry, Style::new()),
        }
    }

    fn hints(&self) -> Line {
        let keys = FUNCTION_KEYS.iter().map(|(number, _, name)| (format!("F{number}"), *name));
        let hints = keys.chain([("Tab".into(), "pane"), ("^D".into(), "quit")]);
        hints.fold(Line::default(), |line, (key, name)| line.then(&key, CURRENT).then(&format!(" {name}  "), FAINT))
    }
}

/// The pane that the arrow keys scroll has its title underlined.
fn title(text: &str, is_focused: bool) -> Line {
    Line::new(text, if is_focused { TITLE.underline() } else { TITLE })
}

fn highlight(machine: &Machine, text: &str) -> Line {
    let (mut line, mut done) = (Line::default(), 0);
    for token in tokenize(machine, text, 0) {
        let style = match token.kind {
            TokenKind::Mnemonic => AnsiColor::Cyan.on_default(),
            TokenKind::Directive => AnsiColor::Magenta.on_default(),
            TokenKind::Number(_) | TokenKind::Cell(_) | TokenKind::Quoted => AnsiColor::Green.on_default(),
            TokenKind::Comment => FAINT,
            _ => Style::new(),
        };
        line = line.then(&text[done..token.span.start as usize], Style::new()).then(token.text, style);
        done = token.span.end as usize;
    }
    line
}
