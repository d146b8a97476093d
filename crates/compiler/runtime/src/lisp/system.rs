//! The world outside a program: time, files, the command line, and the compiler for `eval`.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::{Instant, SystemTime};

use super::print::{Printer, Style};
use super::strings::{new_string, to_string};
use super::{fail, list};
use crate::primitive::primitive;
use crate::value::{MAX_INT, TAG_BITS};
use crate::{Machine, Primitive, Shape, Value};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(lisp_seconds() -> f64),
    primitive!(lisp_microseconds() -> i64),
    primitive!(lisp_random() -> i64),
    primitive!(lisp_word(list: Value, index: i64) -> Value).allocates().gives(&[Shape::STRING, Shape::FALSE]),
    primitive!(lisp_file_exists(path: Value) -> bool),
    primitive!(lisp_delete_file(path: Value) -> Value).gives(&[Shape::UNIT, Shape::UNSET]),
    primitive!(lisp_source_text(datum: Value, first_object: i64) -> Value).allocates(),
    primitive!(lisp_compile(source: Value, is_path: bool, environment: Value) -> Value)
        .writes()
        .gives(&[Shape::INT, Shape::UNSET]),
];

const COMPILER_STACK_BYTES: usize = 64 << 20;

/// What `cond-expand` can test for.
pub fn features() -> [&'static str; 11] {
    use std::env::consts::{ARCH, FAMILY, OS};
    let architecture = if ARCH == "x86_64" { "x86-64" } else { ARCH };
    [
        "r7rs",
        "dragoman",
        "exact-closed",
        "exact-complex",
        "ieee-float",
        "full-unicode",
        "ratios",
        "little-endian",
        FAMILY,
        OS,
        architecture,
    ]
}

/// Code that a running program wants compiled.
pub struct Request {
    /// A file for `load`, or else the text of an expression for `eval`.
    pub is_path: bool,
    pub source: String,
    /// Import sets in parentheses, or `#f` for the program's own top level.
    pub environment: String,
}

type Compile = Box<dyn FnMut(&mut Machine, Request) -> Result<usize, String>>;

/// How the host compiles a request and loads the result. It gives the address of a function that runs it.
#[derive(Default)]
pub struct CompileHook(pub Option<Compile>);

fn lisp_seconds(_: &mut Machine) -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |elapsed| elapsed.as_secs_f64())
}

fn lisp_microseconds(_: &mut Machine) -> i64 {
    static FIRST_CALL: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST_CALL.elapsed().as_micros() as i64
}

/// A hash function with random keys, and a count to apply it to.
#[derive(Default)]
struct Generator(RandomState, u64);

/// 60 random bits.
fn lisp_random(machine: &mut Machine) -> i64 {
    let Generator(keys, count) = machine.state();
    *count += 1;
    keys.hash_one(*count) as i64 & MAX_INT
}

/// One string of the list that a symbol names, or false past its end.
fn lisp_word(machine: &mut Machine, list: Value, index: i64) -> Value {
    let index = index as usize;
    let word = match machine.symbols.name(list) {
        "arguments" => machine.arguments.get(index).cloned(),
        "features" => features().get(index).map(|&feature| feature.into()),
        _ => std::env::vars_os().flat_map(<[_; 2]>::from).nth(index).map(|word| word.to_string_lossy().into()),
    };
    word.map_or(Value::FALSE, |word| new_string(machine, &word))
}

fn lisp_file_exists(_: &mut Machine, path: Value) -> bool {
    Path::new(&to_string(path)).exists()
}

fn lisp_delete_file(machine: &mut Machine, path: Value) -> Value {
    std::fs::remove_file(to_string(path)).map_or_else(|error| fail(machine, error), |()| Value::UNIT)
}

/// A list of the text of a datum, and then the objects in it that the text only numbers.
fn lisp_source_text(machine: &mut Machine, datum: Value, first_object: i64) -> Value {
    let mut text = String::new();
    let mut printer = Printer::new(machine, Style::Source(first_object as usize), &mut text);
    printer.limit = crate::value::MAX_LENGTH / 16;
    printer.print(datum);
    let mut items = printer.objects;
    items.insert(0, new_string(machine, &text));
    list(machine, &items, Value::EMPTY)
}

/// Code is aligned, so an address is the way that compiled code holds an eighth of it.
fn lisp_compile(machine: &mut Machine, source: Value, is_path: bool, environment: Value) -> Value {
    // The compiler runs on the program's stack, and recurses as deep as the source is nested.
    let (here, limit) = (&raw const source as usize, machine.stack_limit.load(Ordering::Relaxed));
    if limit != usize::MAX && here.saturating_sub(limit) < COMPILER_STACK_BYTES.min((machine.stack_base - limit) / 2) {
        return fail(machine, "stack overflow");
    }
    let Some(mut compile) = machine.state::<CompileHook>().0.take() else {
        return fail(machine, "this program was built without the compiler");
    };
    let request = Request { is_path, source: to_string(source), environment: to_string(environment) };
    let flushed = super::port::flush_files(machine).map_err(|error| error.to_string());
    let compiled = flushed.and_then(|()| compile(machine, request));
    machine.state::<CompileHook>().0 = Some(compile);
    compiled.map_or_else(|problem| fail(machine, problem), |address| Value::int(address as i64 >> TAG_BITS))
}
