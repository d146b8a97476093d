//! Reading from ports.

use std::io::BufRead;

use rustc_hash::FxHashMap;

use super::arithmetic::NumberStore;
use super::port::{BUFFER, FLAGS, FOLDS_CASE, Files, LOOKAHEAD, OpenFile, POSITION, Stream, integer, stream};
use super::read::{Atom, Builder, Input, Lexer, Place, Problem, read};
use super::strings::{new_bytevector, new_string, to_char};
use super::{Dialect, fail, list};
use crate::primitive::primitive;
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lisp_read_char(port: Value, consumes: bool) -> Value).gives(&[Shape::CHAR, Shape::EOF]),
    primitive!(lisp_read_byte(port: Value, consumes: bool) -> Value).gives(&[Shape::INT, Shape::EOF]),
    primitive!(lisp_read_line(port: Value) -> Value).allocates().gives(&[Shape::STRING, Shape::EOF]),
    primitive!(lisp_read_string(port: Value, most: i64) -> Value).allocates().gives(&[Shape::STRING]),
    primitive!(lisp_read_bytes(port: Value, most: i64) -> Value).allocates().gives(&[Shape::BYTES]),
    primitive!(lisp_is_ready(port: Value) -> bool),
    primitive!(lisp_read(port: Value) -> Value).allocates(),
];

/// An open input port, with the machine that holds its stream.
struct Source<'a> {
    machine: &'a mut Machine,
    port: Value,
}

impl Source<'_> {
    /// The bytes that can be had at once: at least one, except at the end.
    fn available(&mut self) -> &[u8] {
        match stream(self.port) {
            Stream::Memory => &self.port.get(BUFFER).bytes()[integer(self.port, POSITION) as usize..],
            Stream::File(place) => match &mut self.machine.state::<Files>().0[place] {
                OpenFile::Reading(reader) => reader.fill_buf().unwrap_or_default(),
                _ => &[],
            },
            Stream::Console | Stream::Errors => self.machine.input(),
        }
    }

    fn consume(&mut self, count: usize) {
        match stream(self.port) {
            Stream::Memory => {
                self.machine.set(self.port, POSITION, Value::int(integer(self.port, POSITION) + count as i64))
            }
            Stream::File(place) => {
                if let OpenFile::Reading(reader) = &mut self.machine.state::<Files>().0[place] {
                    reader.consume(count);
                }
            }
            Stream::Console | Stream::Errors => self.machine.consume_input(count),
        }
    }

    fn take_byte_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.available().first().copied().filter(|&byte| is_wanted(byte))?;
        self.consume(1);
        Some(byte)
    }

    /// The next character, with U+FFFD for bytes that are not UTF-8.
    fn take_char(&mut self) -> Option<char> {
        self.take_lookahead().or_else(|| {
            let first = self.take_byte_if(|_| true)?;
            if first.is_ascii() {
                return Some(first.into());
            }
            let further = (1..first.leading_ones().min(4)).map_while(|_| self.take_byte_if(|byte| byte & 0xc0 == 0x80));
            String::from_utf8_lossy(&[first].into_iter().chain(further).collect::<Vec<_>>()).chars().next()
        })
    }

    fn take_lookahead(&mut self) -> Option<char> {
        let lookahead = Some(self.port.get(LOOKAHEAD)).filter(|&lookahead| lookahead != Value::FALSE)?;
        self.machine.set(self.port, LOOKAHEAD, Value::FALSE);
        Some(to_char(lookahead))
    }

    fn peek_char(&mut self) -> Option<char> {
        // Standard input is shared with the REPL, so a character stays in the stream if it can.
        if self.port.get(LOOKAHEAD) == Value::FALSE && self.available().first()?.is_ascii() {
            return Some(self.available()[0].into());
        }
        let character = self.take_char()?;
        self.machine.set(self.port, LOOKAHEAD, Value::char(character));
        Some(character)
    }

    /// Moves bytes to `bytes` for as long as `wanted` gives a count of those available.
    fn take_while(&mut self, bytes: &mut Vec<u8>, wanted: impl Fn(&[u8], &[u8]) -> usize) {
        loop {
            let available = self.available();
            let count = wanted(bytes, available);
            bytes.extend_from_slice(&available[..count]);
            let is_done = count < available.len() || count == 0;
            self.consume(count);
            if bytes.len() > self.machine.heap.capacity {
                self.machine.run_out_of_memory();
            } else if is_done {
                return;
            }
        }
    }
}

fn lisp_read_char(machine: &mut Machine, port: Value, consumes: bool) -> Value {
    let mut source = Source { machine, port };
    if consumes { source.take_char() } else { source.peek_char() }.map_or(Value::EOF, Value::char)
}

fn lisp_read_byte(machine: &mut Machine, port: Value, consumes: bool) -> Value {
    let mut source = Source { machine, port };
    let byte = if consumes { source.take_byte_if(|_| true) } else { source.available().first().copied() };
    byte.map_or(Value::EOF, |byte| Value::int(byte.into()))
}

/// A line ends with LF or CRLF.
fn lisp_read_line(machine: &mut Machine, port: Value) -> Value {
    let mut source = Source { machine, port };
    let mut line = String::from_iter(source.take_lookahead()).into_bytes();
    source.take_while(&mut line, |_, available| {
        available.iter().position(|&byte| byte == b'\n').unwrap_or(available.len())
    });
    if source.take_byte_if(|_| true).is_none() && line.is_empty() {
        return Value::EOF;
    }
    new_string(machine, &String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(&line)))
}

fn lisp_read_string(machine: &mut Machine, port: Value, most: i64) -> Value {
    let most = (most as usize).min(machine.heap.capacity);
    let mut source = Source { machine, port };
    let text: String = std::iter::from_fn(|| source.take_char()).take(most).collect();
    new_string(machine, &text)
}

fn lisp_read_bytes(machine: &mut Machine, port: Value, most: i64) -> Value {
    let mut bytes = Vec::new();
    Source { machine, port }
        .take_while(&mut bytes, |taken, available| available.len().min(most as usize - taken.len()));
    new_bytevector(machine, &bytes)
}

/// Only standard input can make a program wait.
fn lisp_is_ready(machine: &mut Machine, port: Value) -> bool {
    !matches!(stream(port), Stream::Console) || port.get(LOOKAHEAD) != Value::FALSE || machine.console.has_input()
}

/// The lexer and the builder take turns with the machine, and neither holds it while the other runs.
type Shared<'a> = std::cell::RefCell<Source<'a>>;

impl Input for &Shared<'_> {
    fn peek(&mut self) -> Option<char> {
        self.borrow_mut().peek_char()
    }

    fn advance(&mut self, _: char) {
        self.borrow_mut().take_char();
    }

    fn offset(&self) -> usize {
        0
    }
}

fn lisp_read(machine: &mut Machine, port: Value) -> Value {
    let (dialect, flags) = (Dialect::of(machine), integer(port, FLAGS));
    let source = Shared::new(Source { machine, port });
    let mut lexer = Lexer { input: &source, dialect, folds_case: flags & FOLDS_CASE != 0 };
    let mut builder =
        ValueBuilder { source: &source, labelled: FxHashMap::default(), holes: Vec::new(), problem: None };
    let datum = read(&mut lexer, &mut builder);
    let ValueBuilder { labelled, holes, problem, .. } = builder;
    let flags = flags & !FOLDS_CASE | if lexer.folds_case { FOLDS_CASE } else { 0 };
    machine.set(port, FLAGS, Value::int(flags));
    if let Some(problem) = problem {
        return fail(machine, problem.message());
    }
    for (object, index, label) in holes {
        let datum = labelled.get(&label).copied().filter(|&datum| as_hole(datum).is_none()).unwrap_or(Value::FALSE);
        match (object.shape(), index) {
            (Shape::PAIR, 0) => machine.set_car(object, datum),
            (Shape::PAIR, _) => machine.set_cdr(object, datum),
            _ => machine.set(object, index, datum),
        }
    }
    datum.unwrap_or(Value::EOF)
}

struct ValueBuilder<'a, 'm> {
    source: &'a Shared<'m>,
    labelled: FxHashMap<u32, Value>,
    /// The places that refer to a datum which was not yet whole: the object, the index and the label.
    holes: Vec<(Value, usize, u32)>,
    problem: Option<Problem>,
}

/// A reference to an unfinished datum is an immediate of a shape that no Lisp value has.
const HOLE: Shape = Shape::SHORT_TEXT;

fn as_hole(value: Value) -> Option<u32> {
    (value.shape() == HOLE).then(|| value.payload() as u32)
}

impl ValueBuilder<'_, '_> {
    fn note_holes(&mut self, object: Value, parts: &[Value]) {
        self.holes.extend(parts.iter().enumerate().filter_map(|(index, &part)| Some((object, index, as_hole(part)?))));
    }
}

impl Builder for ValueBuilder<'_, '_> {
    type Datum = Value;

    fn atom(&mut self, atom: Atom, place: Place) -> Value {
        let machine = &mut *self.source.borrow_mut().machine;
        match atom {
            Atom::Boolean(truth) => Value::bool(truth),
            Atom::Number(number) => machine.number(&number),
            Atom::Character(character) => Value::char(character),
            Atom::String(text) => new_string(machine, &text),
            Atom::Symbol(name) => machine.symbols.intern(&name),
            Atom::Reference(label) => {
                self.labelled.get(&label).copied().unwrap_or(Value::immediate(HOLE, label.into()))
            }
            Atom::Object(_) => {
                self.report(Problem::Invalid(format!("`{atom}` is not valid syntax")), place);
                Value::FALSE
            }
        }
    }

    fn list(&mut self, items: Vec<Value>, tail: Option<Value>, _: Place) -> Value {
        items.iter().rfold(tail.unwrap_or(Value::EMPTY), |rest, &item| {
            let pair = list(self.source.borrow_mut().machine, &[item], rest);
            self.note_holes(pair, &[item, rest]);
            pair
        })
    }

    fn vector(&mut self, items: Vec<Value>, _: Place) -> Value {
        let vector = self.source.borrow_mut().machine.array_of(Shape::VECTOR, &items);
        self.note_holes(vector, &items);
        vector
    }

    fn bytevector(&mut self, bytes: Vec<u8>, _: Place) -> Value {
        new_bytevector(self.source.borrow_mut().machine, &bytes)
    }

    fn labelled(&mut self, label: u32, datum: Value, place: Place) -> Value {
        if as_hole(datum) == Some(label) {
            self.report(Problem::Invalid("a label cannot stand for itself alone".into()), place);
        }
        self.labelled.insert(label, datum);
        datum
    }

    fn report(&mut self, problem: Problem, _: Place) {
        self.problem.get_or_insert(problem);
    }
}
