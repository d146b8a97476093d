//! Values as text. Nothing here recurses, and a cycle is written with datum labels.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::Dialect;
use super::arithmetic::{NUMBERS, to_number};
use super::number::Number;
use super::read::{Atom, CHARACTER_NAMES, ESCAPES, is_delimiter};
use super::strings::{characters, to_char};
use crate::{Machine, Shape, Value};

/// A structure that a plain walk finishes in so many steps has no cycle.
const UNTRACKED_STEPS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Display,
    Write,
    /// Labels everything that is reached twice, not only cycles.
    Shared,
    /// For `eval`: what has no written form is listed in `objects` and written as its number, counted from this.
    Source(usize),
}

pub struct Printer<'a> {
    machine: &'a Machine,
    style: Style,
    pub text: &'a mut String,
    /// Printing stops once the text is longer than this.
    pub limit: usize,
    pub objects: Vec<Value>,
}

enum Task {
    Value(Value),
    /// The rest of a list that has begun.
    Rest(Value),
    /// The elements of a vector from this index on.
    Elements(Value, usize),
    Text(&'static str),
}

impl<'a> Printer<'a> {
    pub fn new(machine: &'a Machine, style: Style, text: &'a mut String) -> Self {
        Self { machine, style, text, limit: usize::MAX, objects: Vec::new() }
    }

    pub fn print(&mut self, root: Value) {
        if child(root, 0).is_none() {
            return self.leaf(root);
        }
        let mut labels = needing_labels(root, self.style == Style::Shared);
        let mut label_count = 0;
        let mut tasks = vec![Task::Value(root)];
        while let Some(task) = tasks.pop().filter(|_| self.text.len() <= self.limit) {
            match task {
                Task::Text(text) => self.text.push_str(text),
                Task::Value(value) => match labels.get_mut(&value) {
                    Some(Some(label)) => self.put(format_args!("#{label}#")),
                    Some(unnumbered) => {
                        self.put(format_args!("#{}=", unnumbered.insert(label_count)));
                        label_count += 1;
                        self.open(value, &mut tasks);
                    }
                    None => self.open(value, &mut tasks),
                },
                Task::Rest(Value::EMPTY) => self.text.push(')'),
                Task::Rest(rest) => match rest.as_pair().filter(|_| !labels.contains_key(&rest)) {
                    Some((item, rest)) => tasks.extend([Task::Rest(rest), Task::Value(item), Task::Text(" ")]),
                    None => tasks.extend([Task::Text(")"), Task::Value(rest), Task::Text(" . ")]),
                },
                Task::Elements(vector, index) => match child(vector, index) {
                    Some(element) => {
                        tasks.extend([Task::Elements(vector, index + 1), Task::Value(element), Task::Text(" ")])
                    }
                    None => self.text.push(')'),
                },
            }
        }
    }

    fn open(&mut self, value: Value, tasks: &mut Vec<Task>) {
        match value.shape() {
            Shape::PAIR if let Some((item, rest)) = value.as_pair() => {
                tasks.extend([Task::Rest(rest), Task::Value(item), Task::Text("(")]);
            }
            Shape::CONDITION if self.is_source() => self.leaf(value),
            Shape::CONDITION => {
                let irritants = (value.get(2) != Value::EMPTY).then_some([Task::Value(value.get(2)), Task::Text(" ")]);
                tasks.extend([Task::Text(">")].into_iter().chain(irritants.into_iter().flatten()));
                tasks.extend([Task::Value(value.get(1)), Task::Text("#<error ")]);
            }
            _ => match child(value, 0) {
                Some(first) => tasks.extend([Task::Elements(value, 1), Task::Value(first), Task::Text("#(")]),
                None => self.leaf(value),
            },
        }
    }

    fn leaf(&mut self, value: Value) {
        let dialect = Dialect::of(self.machine);
        let is_displayed = self.style == Style::Display;
        let is_python = dialect == Dialect::Lisp && !self.is_source();
        match value.shape() {
            Shape::INT => self.put(format_args!("{}", value.as_int().unwrap_or_default())),
            shape if NUMBERS.contains(&shape) => {
                self.text.push_str(&to_number(value).to_text(10, dialect));
            }
            Shape::TRUE => self.text.push_str(if is_python { "True" } else { "#t" }),
            Shape::FALSE => self.text.push_str(if is_python { "False" } else { "#f" }),
            Shape::EMPTY => self.text.push_str("()"),
            Shape::VECTOR => self.text.push_str("#()"),
            Shape::STRING if is_displayed => self.text.extend(characters(value)),
            Shape::STRING => drop(write_quoted(characters(value), '"', self.text)),
            Shape::CHAR if is_displayed => self.text.push(to_char(value)),
            Shape::CHAR => self.put(format_args!("{}", Atom::Character(to_char(value)))),
            Shape::SYMBOL if is_displayed || is_python => self.text.push_str(self.machine.symbols.name(value)),
            Shape::SYMBOL => drop(write_symbol(self.machine.symbols.name(value), dialect, self.text)),
            Shape::BYTES => {
                let bytes: Vec<String> = value.bytes().iter().map(u8::to_string).collect();
                self.put(format_args!("#u8({})", bytes.join(" ")));
            }
            _ if let Style::Source(first) = self.style => {
                self.put(format_args!("{}", Atom::Object((first + self.objects.len()) as u32)));
                self.objects.push(value);
            }
            Shape::UNIT => self.text.push_str(if is_python { "None" } else { "#<unspecified>" }),
            shape => self.put(format_args!("#<{}>", self.machine.shape(shape).label)),
        }
    }

    fn is_source(&self) -> bool {
        matches!(self.style, Style::Source(_))
    }

    fn put(&mut self, text: fmt::Arguments) {
        let _ = self.text.write_fmt(text);
    }
}

fn child(value: Value, index: usize) -> Option<Value> {
    match value.as_pair() {
        Some((car, cdr)) => [car, cdr].get(index).copied(),
        None if matches!(value.shape(), Shape::VECTOR | Shape::CONDITION) => value.values().get(index).copied(),
        None => None,
    }
}

/// The objects that are reached from themselves or, if `all_shared`, at all twice.
fn needing_labels(root: Value, all_shared: bool) -> FxHashMap<Value, Option<usize>> {
    let mut labels = FxHashMap::default();
    if !all_shared && is_small_tree(root) {
        return labels;
    }
    let mut is_on_path = FxHashMap::from_iter([(root, true)]);
    let mut path = vec![(root, 0)];
    while let Some((parent, index)) = path.pop() {
        let Some(next) = child(parent, index) else {
            is_on_path.insert(parent, false);
            continue;
        };
        path.push((parent, index + 1));
        match is_on_path.get(&next) {
            Some(&on_path) => labels.extend((on_path || all_shared).then_some((next, None))),
            None if child(next, 0).is_some() => {
                is_on_path.insert(next, true);
                path.push((next, 0));
            }
            None => {}
        }
    }
    labels
}

fn is_small_tree(root: Value) -> bool {
    let (mut pending, mut steps) = (vec![root], 0);
    while let Some(value) = pending.pop().filter(|_| steps <= UNTRACKED_STEPS) {
        pending.extend((0..).map_while(|index| child(value, index)).inspect(|_| steps += 1));
    }
    steps <= UNTRACKED_STEPS
}

fn write_quoted(text: impl Iterator<Item = char>, quote: char, out: &mut impl Write) -> fmt::Result {
    out.write_char(quote)?;
    for character in text {
        match ESCAPES.iter().find(|&&(_, escaped)| escaped == character) {
            Some((letter, _)) => write!(out, "\\{letter}")?,
            None if character == quote || character == '\\' => write!(out, "\\{character}")?,
            None if character.is_control() => write!(out, "\\x{:x};", u32::from(character))?,
            None => out.write_char(character)?,
        }
    }
    out.write_char(quote)
}

/// Bars go around a symbol that would not read back, or that starts as a number does.
fn write_symbol(name: &str, dialect: Dialect, out: &mut impl Write) -> fmt::Result {
    let is_odd = |character: char| {
        is_delimiter(character, Dialect::Scheme) || character.is_control() || "\\'`,".contains(character)
    };
    let is_number = |text: &str| Number::parse(text, 10, dialect).is_some();
    let starts_as_infinity = name.starts_with(['+', '-']) && name.get(..6).is_some_and(is_number);
    if matches!(name, "" | ".")
        || name.starts_with('#')
        || name.contains(is_odd)
        || is_number(name)
        || starts_as_infinity
    {
        write_quoted(name.chars(), '|', out)
    } else {
        out.write_str(name)
    }
}

/// The form that Scheme's `write` gives.
impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Boolean(truth) => f.write_str(if *truth { "#t" } else { "#f" }),
            Atom::Number(number) => f.write_str(&number.to_text(10, Dialect::Scheme)),
            Atom::Character(character) => match CHARACTER_NAMES.iter().find(|(_, named)| named == character) {
                Some((name, _)) => write!(f, "#\\{name}"),
                None if character.is_control() || character.is_whitespace() => {
                    write!(f, "#\\x{:x}", u32::from(*character))
                }
                None => write!(f, "#\\{character}"),
            },
            Atom::String(text) => write_quoted(text.chars(), '"', f),
            Atom::Symbol(name) => write_symbol(name, Dialect::Scheme, f),
            Atom::Reference(label) => write!(f, "#{label}#"),
            Atom::Object(index) => write!(f, "#!object{index}"),
        }
    }
}
