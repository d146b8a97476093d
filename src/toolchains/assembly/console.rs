//! The machine's keyboard and display, on stdin and stdout.

use std::io::{self, BufRead, BufWriter, IsTerminal, Read, Stdout, Write};
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use dragoman_assembly::simulator::{Console, Key};
use dragoman_base::{Diagnostic, Sources};

use super::terminal::{self, Mode, RawTerminal};
use crate::report::Reporter;

pub(super) struct Stdio<'a> {
    reporter: Reporter,
    sources: &'a Sources,
    output: BufWriter<Stdout>,
    last_printed: u8,
    failure: Option<io::Error>,
    /// Opened at the first look for a key, so that a program that reads none leaves the terminal alone.
    keyboard: Option<Keyboard>,
}

enum Keyboard {
    /// A thread reads the keys, since a poll must not wait for one.
    Terminal {
        keys: Receiver<u8>,
        _raw: RawTerminal,
    },
    /// A poll waits for the next byte, so that a run does not depend on how fast a pipe is filled.
    Stream {
        buffered: std::vec::IntoIter<u8>,
    },
    Ended,
}

impl<'a> Stdio<'a> {
    pub fn new(reporter: Reporter, sources: &'a Sources) -> Self {
        let output = BufWriter::new(io::stdout());
        Self { reporter, sources, output, last_printed: b'\n', failure: None, keyboard: None }
    }

    pub fn is_mid_line(&self) -> bool {
        self.last_printed != b'\n'
    }

    pub fn flush(&mut self) -> ControlFlow<()> {
        let outcome = self.output.flush();
        self.note(outcome)
    }

    /// Restores the terminal, and tells whether all the output was written.
    pub fn close(mut self) -> io::Result<()> {
        let _ = self.flush();
        self.failure.map_or(Ok(()), Err)
    }

    fn note(&mut self, outcome: io::Result<()>) -> ControlFlow<()> {
        self.failure = self.failure.take().or(outcome.err());
        if self.failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Console for Stdio<'_> {
    fn key(&mut self, wait: bool) -> Key {
        let keyboard = self.keyboard.get_or_insert_with(Keyboard::open);
        if let Keyboard::Stream { buffered } = keyboard
            && let Some(key) = buffered.next()
        {
            return Key::Pressed(key);
        }
        // Whoever is to type the key must first see the question. A failure here stops the next print.
        self.failure = self.failure.take().or(self.output.flush().err());
        keyboard.read(wait)
    }

    fn print(&mut self, byte: u8) -> ControlFlow<()> {
        self.last_printed = byte;
        let outcome = self.output.write_all(&[byte]);
        self.note(outcome)
    }

    fn prompt(&mut self, text: &str) {
        if let Keyboard::Terminal { .. } = self.keyboard.get_or_insert_with(Keyboard::open) {
            let _ = self.flush();
            let _ = write!(io::stderr(), "{}{text}", if self.is_mid_line() { "\n" } else { "" });
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        let _ = self.flush();
        self.reporter.print(self.sources, [&warning]);
    }
}

impl Keyboard {
    fn open() -> Self {
        let raw = io::stdin().is_terminal().then(|| RawTerminal::enter(Mode::Keys).ok()).flatten();
        let Some(raw) = raw else { return Self::Stream { buffered: Vec::new().into_iter() } };
        let (sender, keys) = channel();
        std::thread::spawn(move || {
            io::stdin().lock().bytes().map_while(Result::ok).try_for_each(|key| sender.send(terminal::translate(key)))
        });
        Self::Terminal { keys, _raw: raw }
    }

    fn read(&mut self, wait: bool) -> Key {
        match self {
            Self::Terminal { keys, .. } if wait => keys.recv().map_or(Key::Ended, Key::Pressed),
            Self::Terminal { keys, .. } => match keys.try_recv() {
                Ok(key) => Key::Pressed(key),
                Err(TryRecvError::Empty) => Key::NotYet,
                Err(TryRecvError::Disconnected) => Key::Ended,
            },
            Self::Stream { buffered } => {
                let mut stdin = io::stdin().lock();
                *buffered = stdin.fill_buf().map(<[u8]>::to_vec).unwrap_or_default().into_iter();
                stdin.consume(buffered.len());
                buffered.next().map(Key::Pressed).unwrap_or_else(|| {
                    *self = Self::Ended;
                    Key::Ended
                })
            }
            Self::Ended => Key::Ended,
        }
    }
}
