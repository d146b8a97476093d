//! The methods of the class `IO`, and the printing of values at the prompt.

use std::io::Write;

use super::{class_of, strings};
use crate::{Machine, Shape, Value, text};

/// The most digits that `in_int` takes.
const MOST_DIGITS: usize = 10;

/// The first half of a surrogate pair that has been written, as by a program that prints one unit at a time.
#[derive(Default)]
struct Unpaired(Option<u16>);

/// Writes text that starts with a whole character.
#[inline]
fn write(machine: &mut Machine, bytes: &[u8]) {
    if !bytes.is_empty() && machine.state::<Unpaired>().0.take().is_some() {
        machine.write(b"?");
    }
    machine.write(bytes);
}

pub fn cool_out_string(machine: &mut Machine, string: Value) {
    match string.shape() {
        Shape::NIL => write(machine, b"null"),
        Shape::WIDE_TEXT => out_wide(machine, string),
        _ => text::for_each_piece(string, |piece| write(machine, piece)),
    }
}

fn out_wide(machine: &mut Machine, string: Value) {
    let mut units = Vec::from_iter(machine.state::<Unpaired>().0.take());
    strings::for_each_unit(string, |unit| units.push(unit));
    machine.state::<Unpaired>().0 = units.pop_if(|last| (0xd800..0xdc00).contains(last));
    let decoded: String = char::decode_utf16(units).map(|character| character.unwrap_or('?')).collect();
    machine.write(decoded.as_bytes());
}

pub fn cool_out_int(machine: &mut Machine, number: i32) {
    let mut digits = std::io::Cursor::new([0; MOST_DIGITS + 1]);
    write!(digits, "{number}").expect("a sign and ten digits fit");
    write(machine, &digits.get_ref()[..digits.position() as usize]);
}

/// Writes a value as the prompt shows it.
pub fn cool_out_value(machine: &mut Machine, value: Value) {
    let shown = match value.shape() {
        Shape::NIL => "null".into(),
        Shape::UNIT => "()".into(),
        Shape::TRUE | Shape::FALSE => (value == Value::TRUE).to_string(),
        Shape::INT => value.as_int().unwrap_or_default().to_string(),
        shape if shape.is_built_in() => {
            let mut units = Vec::new();
            strings::for_each_unit(value, |unit| units.push(unit));
            format!("{:?}", String::from_utf16_lossy(&units))
        }
        _ => format!("<{}>", class_of(machine, value)),
    };
    write(machine, shown.as_bytes());
}

pub fn cool_start_line(machine: &mut Machine) {
    if !machine.console.at_line_start {
        write(machine, b"\n");
    }
}

/// The next line without its end, kept between calls to save an allocation.
#[derive(Default)]
struct Line(Vec<u8>);

fn with_line<T>(machine: &mut Machine, read: impl FnOnce(&mut Machine, &[u8]) -> T) -> T {
    let mut line = std::mem::take(&mut machine.state::<Line>().0);
    line.clear();
    while line.last() != Some(&b'\n') {
        let Some(piece) = machine.input().split_inclusive(|&byte| byte == b'\n').next() else { break };
        line.extend_from_slice(piece);
        let consumed = piece.len();
        machine.consume_input(consumed);
        if line.len() > machine.heap.capacity {
            drop(line);
            machine.run_out_of_memory();
        }
    }
    let result = read(machine, line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line));
    machine.state::<Line>().0 = line;
    result
}

pub fn cool_in_string(machine: &mut Machine) -> Value {
    with_line(machine, strings::from_utf8)
}

pub fn cool_in_int(machine: &mut Machine) -> i32 {
    with_line(machine, |_, line| parse_int(line)).unwrap_or_else(|problem| {
        let detail = format!("this needs a line with an optional sign and at most {MOST_DIGITS} digits");
        machine.fault(format!("IO.in_int: Input string {problem}"), detail, None)
    })
}

fn parse_int(line: &[u8]) -> Result<i32, &'static str> {
    let (sign, digits) = match line {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    if digits.len() > MOST_DIGITS && String::from_utf8_lossy(digits).chars().count() > MOST_DIGITS {
        return Err("is too long");
    }
    if !digits.iter().all(u8::is_ascii_digit) {
        return Err("contains a char that is not a digit");
    }
    Ok((sign * digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0'))) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_has_a_sign_and_ten_digits_at_most_and_wraps() {
        for (line, number) in [("", 0), ("-", 0), ("+07", 7), ("-2147483648", i32::MIN), ("4294967297", 1)] {
            assert_eq!(parse_int(line.as_bytes()), Ok(number), "{line}");
        }
        assert_eq!(parse_int(b"x2345678901"), Err("is too long"));
        for line in [" 1", "--1", "éééééé"] {
            assert_eq!(parse_int(line.as_bytes()), Err("contains a char that is not a digit"), "{line}");
        }
    }
}
