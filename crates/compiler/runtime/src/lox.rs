//! What only Lox needs: how its values print, its natives, and jlox's form of an error.

use std::io::Write;
use std::time::SystemTime;

use crate::primitive::primitive;
use crate::{Call, Fault, Machine, Manner, Never, Primitive, Shape, Value, text};

const NEW_TEXT: &[Shape] = &[Shape::SHORT_TEXT, Shape::FLAT_TEXT];

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lox_print(value: Value)),
    primitive!(lox_print_error(value: Value)),
    primitive!(lox_fault(message: Value, detail: Value, first: Value, second: Value) -> Never),
    primitive!(lox_clock() -> f64),
    primitive!(lox_read_byte() -> i32),
    primitive!(lox_read_char() -> i32),
    primitive!(lox_character(code: i32) -> Value).pure().allocates().gives(NEW_TEXT),
    primitive!(lox_byte(byte: i32) -> Value).pure().allocates().gives(NEW_TEXT),
];

pub(crate) static MANNER: Manner =
    Manner { name: "lox", status: 70, stack_overflow: "Stack overflow.", out_of_memory: "Out of memory.", plain };

fn plain(fault: &Fault) -> String {
    let line = |call: &Call| format!("\n[line {}] in {}", call.end_line, call.function);
    let omitted = (fault.trace.omitted > 0).then(|| format!("\n... {} more calls ...", fault.trace.omitted));
    let lines = fault.trace.innermost.iter().map(line).chain(omitted).chain(fault.trace.outermost.iter().map(line));
    std::iter::once(fault.message.clone()).chain(lines).collect()
}

/// A value as `print` writes it.
fn display(machine: &Machine, value: Value, out: &mut Vec<u8>) {
    if let Some(number) = value.as_float() {
        display_number(number, out);
    } else if text::SHAPES.contains(&value.shape()) {
        text::for_each_piece(value, |piece| out.extend_from_slice(piece));
    } else {
        out.extend_from_slice(machine.shape(value.shape()).label.as_bytes());
    }
}

fn display_number(number: f64, out: &mut Vec<u8>) {
    let _ = if number.is_infinite() {
        write!(out, "{}Infinity", if number < 0.0 { "-" } else { "" })
    } else if number != 0.0 && f64::from(number as i32) == number {
        write!(out, "{}", number as i32)
    } else {
        // The shortest digits that read back, and never an exponent.
        write!(out, "{number}")
    };
}

/// A line's bytes, kept between calls to save an allocation.
#[derive(Default)]
struct Line(Vec<u8>);

fn with_line(machine: &mut Machine, value: Value, write: fn(&mut Machine, &[u8])) {
    let mut line = std::mem::take(&mut machine.state::<Line>().0);
    line.clear();
    display(machine, value, &mut line);
    line.push(b'\n');
    write(machine, &line);
    machine.state::<Line>().0 = line;
}

fn lox_print(machine: &mut Machine, value: Value) {
    if text::SHAPES.contains(&value.shape()) {
        crate::console::write_text(machine, value);
        machine.write(b"\n");
    } else {
        with_line(machine, value, Machine::write);
    }
}

fn lox_print_error(machine: &mut Machine, value: Value) {
    with_line(machine, value, Machine::write_error);
}

/// A value as an error message names it.
fn describe(machine: &Machine, value: Value) -> String {
    const MOST_CHARACTERS: usize = 40;
    let mut bytes = Vec::new();
    if text::SHAPES.contains(&value.shape()) {
        text::for_each_piece(value, |piece| bytes.extend(piece.iter().take(4 * (MOST_CHARACTERS + 1) - bytes.len())));
    } else {
        display(machine, value, &mut bytes);
    }
    let whole = String::from_utf8_lossy(&bytes);
    let mut shown: String = whole.chars().take(MOST_CHARACTERS).collect();
    if shown.len() < whole.len() {
        shown.push_str("...");
    }
    match value.shape() {
        Shape::FLOAT => format!("the number {shown}"),
        shape if text::SHAPES.contains(&shape) => format!("the string {shown:?}"),
        _ => format!("`{shown}`"),
    }
}

/// In `message` and `detail`, `{0}` and `{1}` stand for the values in words, and `{#0}` and `{#1}` for integers.
/// A second line of `detail` is a hint.
fn lox_fault(machine: &mut Machine, message: Value, detail: Value, first: Value, second: Value) -> Never {
    let fill = |template: &str| -> String {
        let parts = template.split(['{', '}']).enumerate().map(|(index, part)| match part {
            _ if index % 2 == 0 => part.to_owned(),
            "0" => describe(machine, first),
            "1" => describe(machine, second),
            _ => if part == "#0" { first } else { second }.as_int().unwrap_or_default().to_string(),
        });
        parts.collect()
    };
    let (message, detail) = (fill(&text::to_string(message)), text::to_string(detail));
    let mut lines = detail.lines().map(fill);
    let (detail, help) = (lines.next().unwrap_or_default(), lines.next());
    machine.fault(message, detail, help)
}

fn lox_clock(_: &mut Machine) -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |elapsed| elapsed.as_secs_f64())
}

fn lox_read_byte(machine: &mut Machine) -> i32 {
    machine.read_byte().map_or(-1, i32::from)
}

fn lox_read_char(machine: &mut Machine) -> i32 {
    machine.read_char().map_or(-1, |character| character as i32)
}

fn lox_character(machine: &mut Machine, code: i32) -> Value {
    let character = char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    machine.text(character.encode_utf8(&mut [0; 4]).as_bytes())
}

fn lox_byte(machine: &mut Machine, byte: i32) -> Value {
    machine.text(&[byte as u8])
}
