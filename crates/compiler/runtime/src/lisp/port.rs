//! Ports. One that reads or writes memory lives wholly in the heap, so it is collected like any other value.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

use super::fail;
use super::strings::{new_bytevector, to_string};
use crate::primitive::primitive;
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lisp_open_memory(flags: i64, contents: Value) -> Value).allocates().gives(&[Shape::PORT]),
    primitive!(lisp_open_file(flags: i64, path: Value) -> Value).allocates().gives(&[Shape::PORT, Shape::UNSET]),
    primitive!(lisp_port_flags(port: Value) -> i64),
    primitive!(lisp_close(port: Value) -> Value).gives(&[Shape::UNIT, Shape::UNSET]),
];

// The elements of a port. The prelude spells out the three standard ports in this order.
pub const FLAGS: usize = 0;
/// 0, 1 or 2 for a standard stream, above that a place in [`Files`], and -1 for memory.
const HANDLE: usize = 1;
/// The bytes of a port in memory. Text is UTF-8.
pub const BUFFER: usize = 2;
/// How many of those have been read or written.
pub const POSITION: usize = 3;
/// A character that `peek-char` has taken from the stream, or false.
pub const LOOKAHEAD: usize = 4;

// The flags. The prelude also has 2 for output, 4 for text and 8 for bytes.
const INPUT: i64 = 1;
const OPEN: i64 = 16;
pub const FOLDS_CASE: i64 = 32;

const FIRST_FILE: usize = 3;

pub enum Stream {
    Memory,
    Console,
    Errors,
    File(usize),
}

pub enum OpenFile {
    Reading(BufReader<File>),
    Writing(BufWriter<File>),
    Closed,
}

#[derive(Default)]
pub struct Files(pub Vec<OpenFile>);

pub fn stream(port: Value) -> Stream {
    match port.get(HANDLE).as_int() {
        Some(0 | 1) => Stream::Console,
        Some(2) => Stream::Errors,
        Some(handle @ 3..) => Stream::File(handle as usize - FIRST_FILE),
        _ => Stream::Memory,
    }
}

pub fn integer(port: Value, element: usize) -> i64 {
    port.get(element).as_int().unwrap_or_default()
}

fn new_port(machine: &mut Machine, flags: i64, handle: i64, buffer: Value) -> Value {
    machine.array_of(Shape::PORT, &[Value::int(flags | OPEN), Value::int(handle), buffer, Value::int(0), Value::FALSE])
}

fn lisp_open_memory(machine: &mut Machine, flags: i64, contents: Value) -> Value {
    let buffer = new_bytevector(machine, contents.bytes());
    new_port(machine, flags, -1, buffer)
}

fn lisp_open_file(machine: &mut Machine, flags: i64, path: Value) -> Value {
    machine.flush_files = flush_files;
    match open(machine, &to_string(path), flags & INPUT != 0) {
        Ok(file) => {
            let files = &mut machine.state::<Files>().0;
            let place = files.iter().position(|file| matches!(file, OpenFile::Closed)).unwrap_or(files.len());
            files.splice(place..files.len().min(place + 1), [file]);
            new_port(machine, flags, (FIRST_FILE + place) as i64, Value::FALSE)
        }
        Err(error) => fail(machine, error),
    }
}

fn open(machine: &mut Machine, path: &str, is_input: bool) -> io::Result<OpenFile> {
    if !is_input {
        return Ok(OpenFile::Writing(BufWriter::new(File::create(path)?)));
    }
    // A program may read back what it wrote to a port that it has not closed.
    flush_files(machine)?;
    let file = File::open(path)?;
    if file.metadata()?.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else {
        Ok(OpenFile::Reading(BufReader::new(file)))
    }
}

pub fn flush_files(machine: &mut Machine) -> io::Result<()> {
    machine.state::<Files>().0.iter_mut().map(OpenFile::flush).fold(Ok(()), Result::and)
}

impl OpenFile {
    pub fn flush(&mut self) -> io::Result<()> {
        if let OpenFile::Writing(writer) = self { writer.flush() } else { Ok(()) }
    }
}

fn lisp_port_flags(_: &mut Machine, port: Value) -> i64 {
    integer(port, FLAGS)
}

fn lisp_close(machine: &mut Machine, port: Value) -> Value {
    let flags = integer(port, FLAGS);
    machine.set(port, FLAGS, Value::int(flags & !OPEN));
    match stream(port) {
        Stream::File(place) if flags & OPEN != 0 => {
            let flushed = std::mem::replace(&mut machine.state::<Files>().0[place], OpenFile::Closed).flush();
            flushed.map_or_else(|error| fail(machine, error), |()| Value::UNIT)
        }
        _ => Value::UNIT,
    }
}
