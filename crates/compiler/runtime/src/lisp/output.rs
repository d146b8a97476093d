//! Writing to ports, and the text of errors.

use std::io::{self, Write};

use super::port::{BUFFER, Files, OpenFile, POSITION, Stream, integer, stream};
use super::print::{Printer, Style};
use super::strings::{new_bytevector, new_string};
use super::{LastProblem, fail, items, with_scratch};
use crate::primitive::primitive;
use crate::shape::Element;
use crate::{Machine, Never, Primitive, Shape, Value};

const DONE: &[Shape] = &[Shape::UNIT, Shape::UNSET];

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lisp_print(port: Value, value: Value, style: Value) -> Value).allocates().gives(DONE),
    primitive!(lisp_write_bytes(port: Value, bytes: Value) -> Value).allocates().gives(DONE),
    primitive!(lisp_flush(port: Value) -> Value).gives(DONE),
    primitive!(lisp_written(port: Value) -> Value).allocates().gives(&[Shape::BYTES, Shape::UNSET]),
    primitive!(lisp_is_at_line_start() -> bool),
    primitive!(lisp_problem() -> Value).allocates().gives(&[Shape::STRING]),
    primitive!(lisp_message(who: Value, problem: Value) -> Value).allocates().gives(&[Shape::STRING]),
    primitive!(lisp_phrase(start: Value, middle: Value, end: Value) -> Value).allocates().gives(&[Shape::STRING]),
    primitive!(lisp_bad_call(callee: Value, given: i64, expected: i64) -> Value).allocates().gives(&[Shape::STRING]),
    primitive!(lisp_fault(message: Value, culprit: Value) -> Never),
    primitive!(lisp_uncaught(raised: Value) -> Never),
];

/// An error message quotes no more of a value than this.
const MOST_QUOTED_BYTES: usize = 200;

fn lisp_print(machine: &mut Machine, port: Value, value: Value, style: Value) -> Value {
    let style = match machine.symbols.name(style) {
        "write" | "write-simple" => Style::Write,
        "write-shared" => Style::Shared,
        _ => Style::Display,
    };
    with_scratch(machine, |machine, text| {
        Printer::new(machine, style, text).print(value);
        write(machine, port, text.as_bytes())
    })
}

fn lisp_write_bytes(machine: &mut Machine, port: Value, bytes: Value) -> Value {
    write(machine, port, bytes.bytes())
}

fn write(machine: &mut Machine, port: Value, bytes: &[u8]) -> Value {
    match stream(port) {
        Stream::Console => machine.write(bytes),
        Stream::Errors => machine.write_error(bytes),
        Stream::Memory => append(machine, port, bytes),
        Stream::File(place) => {
            return with_file(machine, place, |file| {
                if let OpenFile::Writing(writer) = file { writer.write_all(bytes) } else { Ok(()) }
            });
        }
    }
    Value::UNIT
}

fn append(machine: &mut Machine, port: Value, bytes: &[u8]) {
    let start = integer(port, POSITION) as usize;
    let end = start + bytes.len();
    if end > port.get(BUFFER).length() {
        let larger = machine.raw_array(Shape::BYTES, Element::Byte, end + start.max(32));
        larger.bytes()[..start].copy_from_slice(&port.get(BUFFER).bytes()[..start]);
        machine.set(port, BUFFER, larger);
    }
    port.get(BUFFER).bytes()[start..end].copy_from_slice(bytes);
    machine.set(port, POSITION, Value::int(end as i64));
}

fn with_file(machine: &mut Machine, place: usize, act: impl FnOnce(&mut OpenFile) -> io::Result<()>) -> Value {
    act(&mut machine.state::<Files>().0[place]).map_or_else(|error| fail(machine, error), |()| Value::UNIT)
}

fn lisp_flush(machine: &mut Machine, port: Value) -> Value {
    match stream(port) {
        Stream::Console => machine.flush(),
        Stream::File(place) => return with_file(machine, place, OpenFile::flush),
        Stream::Errors | Stream::Memory => {}
    }
    Value::UNIT
}

/// All that has been written to a port in memory.
fn lisp_written(machine: &mut Machine, port: Value) -> Value {
    match stream(port) {
        Stream::Memory => new_bytevector(machine, &port.get(BUFFER).bytes()[..integer(port, POSITION) as usize]),
        _ => fail(machine, "the port does not write to a string or a bytevector"),
    }
}

fn lisp_is_at_line_start(machine: &mut Machine) -> bool {
    machine.console.at_line_start
}

fn lisp_problem(machine: &mut Machine) -> Value {
    let problem = std::mem::take(&mut machine.state::<LastProblem>().0);
    new_string(machine, &problem)
}

/// `who: problem`, or the problem alone if `who` is false.
fn lisp_message(machine: &mut Machine, who: Value, problem: Value) -> Value {
    if who == Value::FALSE {
        return problem;
    }
    let message = format!("{}: {}", displayed(machine, who), displayed(machine, problem));
    new_string(machine, &message)
}

/// Three values displayed in a row. Joining a list of strings would tell the optimizer that pairs can hold strings.
fn lisp_phrase(machine: &mut Machine, start: Value, middle: Value, end: Value) -> Value {
    let phrase = [start, middle, end].map(|part| displayed(machine, part)).concat();
    new_string(machine, &phrase)
}

fn lisp_bad_call(machine: &mut Machine, callee: Value, given: i64, expected: i64) -> Value {
    let plural = if given == 1 { "" } else { "s" };
    let message = match quoted(machine, callee) {
        callee if expected < 0 => format!("cannot call {callee}, which is not a procedure"),
        callee => format!("{callee} does not take {given} argument{plural}"),
    };
    new_string(machine, &message)
}

/// Ends the run with a message, followed by the culprit unless that is unset.
fn lisp_fault(machine: &mut Machine, message: Value, culprit: Value) -> Never {
    let message = describe(machine, message, Some(culprit).filter(|&culprit| culprit != Value::UNSET).into_iter());
    machine.fault(message, "", None)
}

fn lisp_uncaught(machine: &mut Machine, raised: Value) -> Never {
    let message = match raised.shape() {
        Shape::CONDITION => describe(machine, raised.get(1), items(raised.get(2))),
        _ => format!("uncaught exception: {}", quoted(machine, raised)),
    };
    machine.fault(message, "", None)
}

/// `(error "message" irritant ...)`, or `(error 'who "message" irritant ...)` as R6RS has it.
fn describe(machine: &Machine, message: Value, irritants: impl Iterator<Item = Value>) -> String {
    let mut irritants = irritants.take(MOST_QUOTED_BYTES).peekable();
    let mut text = displayed(machine, message);
    if let Some(real) = irritants.next_if(|first| message.shape() == Shape::SYMBOL && first.shape() == Shape::STRING) {
        text = format!("{text}: {}", displayed(machine, real));
    }
    irritants.fold(text, |text, irritant| format!("{text} {}", quoted(machine, irritant)))
}

fn displayed(machine: &Machine, value: Value) -> String {
    match value.shape() {
        Shape::STRING => super::strings::to_string(value),
        Shape::SYMBOL => machine.symbols.name(value).into(),
        _ => quoted(machine, value),
    }
}

fn quoted(machine: &Machine, value: Value) -> String {
    let mut text = String::new();
    let mut printer = Printer::new(machine, Style::Write, &mut text);
    printer.limit = MOST_QUOTED_BYTES;
    printer.print(value);
    if text.len() > MOST_QUOTED_BYTES {
        text.replace_range(text.floor_char_boundary(MOST_QUOTED_BYTES).., "...");
    }
    text
}
