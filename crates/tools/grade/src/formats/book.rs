//! The comments of the tests of *Crafting Interpreters*, read as the book's own runner reads them.

use std::collections::BTreeSet;
use std::io;

use super::{Check, Expectation, Interpreter, Output, Test, printed};
use crate::process::Streams;
use crate::report::Problem;
use crate::runner::Step;

const COMPILE_ERROR: i32 = 65;
const RUNTIME_ERROR: i32 = 70;

#[derive(Default)]
struct Expected {
    stdout: String,
    /// Each is a line's number and a text that starts with `Error`.
    compile_errors: BTreeSet<(usize, String)>,
    runtime_error: Option<(usize, String)>,
}

pub(super) fn checks(test: &Test) -> io::Result<Vec<Check>> {
    let expected = Expected::read(test.text, test.interpreter);
    // A Lox file without comments is expected to print nothing. Any other file needs an `expect` to be a test.
    let is_lox = test.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lox"));
    if test.text.contains("// nontest") || !(is_lox || test.text.contains("// expect")) {
        return Ok(Vec::new());
    }
    if expected.runtime_error.is_some() && !expected.compile_errors.is_empty() {
        return Err(io::Error::other("it expects both a compile error and a run-time error"));
    }
    Ok(vec![Check { step: Step::Run, input: test.input()?, streams: Streams::Apart, expectation: Box::new(expected) }])
}

impl Expected {
    fn read(text: &str, interpreter: Interpreter) -> Self {
        let own_line = if interpreter == Interpreter::Clox { "// [c line " } else { "// [java line " };
        let mut expected = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            let after = |marker| line.split_once(marker).map(|(_, rest)| rest);
            if let Some(output) = after("// expect:") {
                expected.stdout.extend([output.strip_prefix(' ').unwrap_or(output), "\n"]);
            } else if let Some(message) = after("// Error") {
                expected.compile_errors.insert((number, format!("Error{message}")));
            } else if let Some(error) = after("// [line ").or(after(own_line)).and_then(numbered_error) {
                expected.compile_errors.insert(error);
            } else if let Some(message) = after("// expect runtime error: ") {
                expected.runtime_error = Some((number, message.to_owned()));
            }
        }
        expected
    }

    fn status(&self) -> i32 {
        match self.runtime_error {
            Some(_) => RUNTIME_ERROR,
            None if self.compile_errors.is_empty() => 0,
            None => COMPILE_ERROR,
        }
    }

    /// Every line of stderr must be an expected error, but their order and repeats do not count.
    fn wrong_compile_errors(&self, stderr: &str) -> Option<Problem> {
        let (mut errors, mut other) = (BTreeSet::new(), String::new());
        for line in stderr.lines().filter(|line| !line.is_empty()) {
            // A file's name may come first, as in `[test.lox line 3] Error`.
            let after_bracket = line.split_once('[').map_or("", |(_, rest)| rest);
            match after_bracket.split_once("line ").and_then(|(_, rest)| numbered_error(rest)) {
                Some(error) => drop(errors.insert(error)),
                None => other.extend([line, "\n"]),
            }
        }
        let listed = |errors: &BTreeSet<(usize, String)>| {
            errors.iter().map(|(line, text)| format!("[line {line}] {text}\n")).collect::<String>()
        };
        Problem::if_different("stderr", &listed(&self.compile_errors), &(listed(&errors) + &other))
    }
}

impl Expectation for Expected {
    fn problems(&self, actual: &Output) -> Vec<Problem> {
        let (mut stdout, stderr) = (printed(actual.stdout), printed(actual.stderr));
        if !stdout.is_empty() && !stdout.ends_with('\n') {
            stdout.push('\n');
        }
        let wrong_errors = match &self.runtime_error {
            Some((line, message)) => wrong_runtime_error(*line, message, &stderr),
            None => self.wrong_compile_errors(&stderr),
        };
        // Stderr is either right or shown by its own problem.
        let wrong_status = Output { stderr: &[], ..*actual }.wrong_status(self.status());
        [Problem::if_different("stdout", &self.stdout, &stdout), wrong_errors, wrong_status]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// The first line of stderr must be the message, and the first `[line N]` after it must have the right number.
fn wrong_runtime_error(line: usize, message: &str, stderr: &str) -> Option<Problem> {
    let (first, trace) = stderr.split_once('\n').unwrap_or((stderr, ""));
    let blamed = trace.split("[line ").skip(1).find_map(|rest| rest.split_once(']')?.0.parse().ok());
    if (first, blamed) == (message, Some(line)) {
        return None;
    }
    Problem::if_different("stderr", &format!("{message}\n[line {line}]\n"), stderr)
}

/// Reads `12] Error...`.
fn numbered_error(text: &str) -> Option<(usize, String)> {
    let (number, error) = text.split_once("] ").filter(|(_, error)| error.starts_with("Error"))?;
    Some((number.parse().ok()?, error.to_owned()))
}
