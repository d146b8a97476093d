//! The messages with which a Cool program aborts.

use super::class_of;
use crate::{Call, Fault, Machine, Manner, Never, Value};

pub static MANNER: Manner =
    Manner { name: "cool", status: 1, stack_overflow: "Stack overflow", out_of_memory: "Out of memory", plain };

const NULL_RECEIVER: &str = "Dispatch to null";
const NO_MATCH: &str = "No match for";
const ZERO_DIVISOR: &str = "Division by zero";

/// One line. As with `clc`, the rules of the language say where they were broken, and built-in methods do not.
fn plain(fault: &Fault) -> String {
    let is_placed = [NULL_RECEIVER, NO_MATCH, ZERO_DIVISOR].iter().any(|start| fault.message.starts_with(start));
    match fault.trace.innermost.first().filter(|_| is_placed) {
        Some(Call { file, line, column, .. }) => format!("{file}({line},{column}): {}", fault.message),
        None => fault.message.clone(),
    }
}

pub fn cool_abort(machine: &mut Machine, receiver: Value) -> Never {
    machine.fault(format!("Aborted from {}", class_of(machine, receiver)), "called here", None)
}

pub fn cool_null_receiver(machine: &mut Machine) -> Never {
    machine.fault(NULL_RECEIVER, "the receiver of this call is null", None)
}

pub fn cool_null_suffix(machine: &mut Machine) -> Never {
    let help = "`+` reads null as \"null\"";
    machine.fault("String.concat: Actual 'suffix' is null", "the argument is null", Some(help.into()))
}

pub fn cool_no_match(machine: &mut Machine, subject: Value) -> Never {
    let help = (subject == Value::NIL).then(|| "null matches only `case null`, not even `Any`".into());
    machine.fault(format!("{NO_MATCH} {}", class_of(machine, subject)), "no case takes this value", help)
}

pub fn cool_zero_divisor(machine: &mut Machine) -> Never {
    machine.fault(ZERO_DIVISOR, "the divisor is 0", None)
}

pub fn cool_negative_length(machine: &mut Machine, length: i32) -> Never {
    machine.fault(format!("ArrayAny: Length {length} is negative"), "", None)
}

pub fn cool_bad_get(machine: &mut Machine, index: i32, length: i32) -> Never {
    bad_index(machine, "ArrayAny.get", index, length, None)
}

pub fn cool_bad_set(machine: &mut Machine, index: i32, length: i32) -> Never {
    bad_index(machine, "ArrayAny.set", index, length, None)
}

pub fn cool_bad_substring(machine: &mut Machine, start: i32, end: i32, length: i32) -> Never {
    if !(0..length).contains(&start) {
        let help = (start == length).then(|| "even an empty substring must start before the end".into());
        bad_index(machine, "String.substring", start, length, help)
    } else if !(0..=length).contains(&end) {
        bad_index(machine, "String.substring", end, length, None)
    } else {
        machine.fault(format!("String.substring: start_index {start} > end_index {end}"), "", None)
    }
}

fn bad_index(machine: &mut Machine, method: &str, index: i32, length: i32, help: Option<String>) -> Never {
    machine.fault(format!("{method}: Index {index} is out of range"), format!("the length is {length}"), help)
}
