//! The full-screen debugger: what it remembers, and what each key does.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::queue;
use crossterm::style::Print;
use dragoman_assembly::debugger::{Debugger, Pause, Point, Reply};
use dragoman_base::{Diagnostic, Sources};

use super::STEPS_AT_A_TIME;
use super::canvas::Line;
use super::panes::{ERROR, WARNING};
use crate::toolchains::assembly::terminal::{self, Mode, RawTerminal};

/// How often a running program is drawn.
const FRAME: Duration = Duration::from_millis(50);
const PAGE: usize = 8;

/// The function keys, with their commands and their names on the last row. F9 has no command, as it acts on the cursor.
pub(super) const FUNCTION_KEYS: [(u8, &str, &str); 6] = [
    (4, "finish", "out"),
    (5, "continue", "run"),
    (6, "back", "back"),
    (7, "step", "into"),
    (8, "next", "over"),
    (9, "", "break"),
];

pub(super) struct Screen<'a> {
    pub debugger: Debugger<'a>,
    pub sources: &'a Sources,
    pub activity: Activity,
    /// The word at the middle of the source pane.
    pub cursor: u16,
    /// The first word of the memory pane.
    pub memory_start: u16,
    pub scrolls_memory: bool,
    /// The last command, and all that came of it.
    pub messages: Vec<Line>,
    pub entry: String,
    last_command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    Paused,
    Running,
    WaitsForKey,
    Quitting,
}

impl<'a> Screen<'a> {
    pub fn new(debugger: Debugger<'a>, sources: &'a Sources) -> Self {
        let (image, pc) = (debugger.simulator().image(), debugger.simulator().processor().pc);
        Self {
            debugger,
            sources,
            activity: Activity::Paused,
            cursor: pc,
            memory_start: image.cells().find(|(_, word)| word.is_data()).map_or(pc, |(address, _)| address),
            scrolls_memory: false,
            messages: vec![Line::plain("Type `help` for the commands. Enter alone repeats the last.")],
            entry: String::new(),
            last_command: "step".into(),
        }
    }

    pub fn run(mut self) -> io::Result<()> {
        let _terminal = RawTerminal::enter(Mode::FullScreen)?;
        while self.activity != Activity::Quitting {
            self.draw()?;
            if (self.activity != Activity::Running || event::poll(Duration::ZERO)?)
                && let Event::Key(key) = event::read()?
                && key.kind != KeyEventKind::Release
            {
                self.press(key);
            }
            let start = Instant::now();
            while self.activity == Activity::Running && start.elapsed() < FRAME {
                self.advance();
            }
        }
        Ok(())
    }

    fn draw(&self) -> io::Result<()> {
        let (width, height) = crossterm::terminal::size()?;
        let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let mut frame = Vec::new();
        queue!(frame, Hide)?;
        for (row, line) in (0..height).zip(self.layout(width.into(), height.into())) {
            // Writing the last cell of the screen would scroll some terminals.
            let width = usize::from(width).saturating_sub((row + 1 == height).into());
            queue!(frame, MoveTo(0, row), Print(line.fit(width).render(coloured)))?;
        }
        if self.activity == Activity::Paused {
            queue!(frame, MoveTo(self.prompt().width().min(width.into()) as u16, height.saturating_sub(2)), Show)?;
        }
        let _drawing = terminal::lock();
        io::stdout().write_all(&frame).and_then(|()| io::stdout().flush())
    }

    fn press(&mut self, key: KeyEvent) {
        // On Windows, AltGr is reported as Ctrl and Alt together.
        let is_control = key.modifiers == KeyModifiers::CONTROL;
        let is_interrupt = key.code == KeyCode::Esc || (is_control && key.code == KeyCode::Char('c'));
        if self.activity != Activity::Paused {
            return if is_interrupt { self.pause(Pause::Interrupted) } else { self.send_to_program(key.code) };
        }
        match key.code {
            KeyCode::Char('c' | 'd') if is_control && self.entry.is_empty() => self.activity = Activity::Quitting,
            _ if is_interrupt => self.entry.clear(),
            KeyCode::Char(character) if !is_control => self.entry.push(character),
            KeyCode::Backspace | KeyCode::Char('h') => drop(self.entry.pop()),
            KeyCode::Enter | KeyCode::Char('j') => {
                let entry = std::mem::take(&mut self.entry);
                self.execute(if entry.trim().is_empty() { self.last_command.clone() } else { entry });
            }
            KeyCode::Tab => self.scrolls_memory = !self.scrolls_memory,
            KeyCode::Up | KeyCode::Down => self.scroll(key.code == KeyCode::Down),
            KeyCode::PageUp | KeyCode::PageDown => (0..PAGE).for_each(|_| self.scroll(key.code == KeyCode::PageDown)),
            KeyCode::F(number) => match FUNCTION_KEYS.iter().find(|&&(key, ..)| key == number) {
                Some((_, "", _)) => self.execute(self.toggle_command()),
                Some(&(_, command, _)) => self.execute(command.into()),
                None => {}
            },
            _ => {}
        }
    }

    fn send_to_program(&mut self, key: KeyCode) {
        let character = match key {
            KeyCode::Char(character) => character,
            KeyCode::Enter => '\n',
            KeyCode::Tab => '\t',
            KeyCode::Backspace => '\x08',
            _ => return,
        };
        self.debugger.type_keys(character.to_string().as_bytes());
        self.activity = Activity::Running;
    }

    fn toggle_command(&self) -> String {
        match self.debugger.number_of(Point::Break(self.cursor)) {
            Some(number) => format!("delete {number}"),
            None => format!("break {}", self.debugger.simulator().image().machine.address_text(self.cursor)),
        }
    }

    fn scroll(&mut self, is_down: bool) {
        if self.scrolls_memory {
            self.memory_start = self.memory_start.saturating_add_signed(if is_down { 1 } else { -1 });
        } else {
            self.cursor = self.debugger.neighbour(self.cursor, is_down);
        }
    }

    fn execute(&mut self, command: String) {
        let pc = self.debugger.simulator().processor().pc;
        self.messages.clear();
        match self.debugger.command(&command) {
            Ok(Reply::Text(text)) => self.tell(&text),
            Ok(Reply::Memory(text, start)) => {
                self.memory_start = start;
                self.tell(&text);
            }
            Ok(Reply::Moving) => (self.activity, self.last_command) = (Activity::Running, command),
            Ok(Reply::Quit) => self.activity = Activity::Quitting,
            Err(message) => self.messages.push(Line::new(&message, ERROR)),
        }
        if self.debugger.simulator().processor().pc != pc {
            self.cursor = self.debugger.simulator().processor().pc;
        }
    }

    fn advance(&mut self) {
        let pause = self.debugger.advance(STEPS_AT_A_TIME);
        self.cursor = self.debugger.simulator().processor().pc;
        self.debugger.take_warnings().iter().for_each(|warning| self.report(warning));
        match pause {
            Some(Pause::WaitsForKey) => self.activity = Activity::WaitsForKey,
            Some(pause) => self.pause(pause),
            None => {}
        }
    }

    fn pause(&mut self, pause: Pause) {
        let (text, diagnostic) = self.debugger.explain(pause);
        diagnostic.inspect(|diagnostic| self.report(diagnostic));
        self.tell(&text);
        self.activity = Activity::Paused;
    }

    fn tell(&mut self, text: &str) {
        self.messages.extend(text.lines().map(Line::plain));
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        let span = diagnostic.span();
        let line = self.sources.file(span).map(|file| format!("line {}: ", file.line(span.start))).unwrap_or_default();
        let text = format!("{}: {line}{}", diagnostic.severity.name(), diagnostic.message);
        self.messages.push(Line::new(&text, if diagnostic.is_error() { ERROR } else { WARNING }));
    }
}
