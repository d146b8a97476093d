//! The program's standard streams.

use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};

use crate::primitive::primitive;
use crate::{Machine, Primitive, Value, text};

pub(crate) static PRIMITIVES: &[Primitive] = &[primitive!(write_text(text: Value))];

const BUFFER_BYTES: usize = 64 << 10;

pub struct Console {
    input: BufReader<Box<dyn Read>>,
    output: BufWriter<Box<dyn Write>>,
    errors: Box<dyn Write>,
    flushes_lines: bool,
    /// Whether the output so far is empty or ends with a line end.
    pub at_line_start: bool,
}

impl Console {
    pub fn standard() -> Self {
        Self::standard_with_input(Box::new(io::stdin()))
    }

    pub fn standard_with_input(input: Box<dyn Read>) -> Self {
        let console = Self::new(input, Box::new(io::stdout()), Box::new(io::stderr()));
        Self { flushes_lines: io::stdout().is_terminal(), ..console }
    }

    pub fn new(input: Box<dyn Read>, output: Box<dyn Write>, errors: Box<dyn Write>) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            output: BufWriter::with_capacity(BUFFER_BYTES, output),
            errors,
            flushes_lines: false,
            at_line_start: true,
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    /// Whether some input has arrived and has not been consumed.
    pub(crate) fn has_input(&self) -> bool {
        !self.input.buffer().is_empty()
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.write_all(bytes)?;
        self.at_line_start = bytes.last().map_or(self.at_line_start, |&last| last == b'\n');
        if self.flushes_lines && bytes.contains(&b'\n') { self.flush() } else { Ok(()) }
    }
}

impl Machine {
    /// Writes to stdout. A failure ends the run.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) {
        if let Err(error) = self.console.write(bytes) {
            self.stop(error.into());
        }
    }

    pub fn flush(&mut self) {
        if let Err(error) = self.console.flush() {
            self.stop(error.into());
        }
    }

    /// Writes to stderr, after all that has been written to stdout.
    pub fn write_error(&mut self, bytes: &[u8]) {
        self.flush();
        let _ = self.console.errors.write_all(bytes);
    }

    /// The bytes of stdin that have not been consumed: at least one, except at its end.
    #[inline]
    pub fn input(&mut self) -> &[u8] {
        if self.console.input.buffer().is_empty() {
            // A prompt must be seen before the program waits.
            self.flush();
            // Input that cannot be read, such as a closed descriptor, is input that has ended.
            while self.console.input.fill_buf().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        }
        self.console.input.buffer()
    }

    #[inline]
    pub fn consume_input(&mut self, bytes: usize) {
        self.console.input.consume(bytes);
    }

    #[inline]
    pub fn read_byte(&mut self) -> Option<u8> {
        let byte = *self.input().first()?;
        self.consume_input(1);
        Some(byte)
    }

    /// The next character of stdin, with U+FFFD for bytes that are not UTF-8.
    #[inline]
    pub fn read_char(&mut self) -> Option<char> {
        let mut bytes = [self.read_byte()?, 0, 0, 0];
        if bytes[0].is_ascii() {
            return Some(bytes[0].into());
        }
        let mut length = 1;
        while length < (bytes[0].leading_ones() as usize).min(4)
            && let Some(&next @ 0x80..0xc0) = self.input().first()
        {
            self.consume_input(1);
            bytes[length] = next;
            length += 1;
        }
        String::from_utf8_lossy(&bytes[..length]).chars().next()
    }
}

pub(crate) fn write_text(machine: &mut Machine, text: Value) {
    text::for_each_piece(text, |piece| machine.write(piece));
}
