//! The comments of the tests of clc, the Cool 2020 compiler: `// DIAG:`, `// IN:` and `// OUT:`.

use std::io;
use std::path::Path;

use super::{Check, Expectation, Output, Test, printed};
use crate::process::Streams;
use crate::report::Problem;
use crate::runner::Step;

struct Expected {
    what: String,
    lines: String,
    /// The program's path as the implementation is given it, and its last part.
    path: String,
    file_name: String,
}

pub(super) fn checks(test: &Test) -> io::Result<Vec<Check>> {
    let check = |step, what: String, lines: &[&str], input: &[&str]| Check {
        step,
        input: input.iter().flat_map(|line| [line, "\n"]).collect::<String>().into_bytes(),
        streams: Streams::Merged,
        expectation: Box::new(Expected::new(what, lines, test.path)),
    };
    let mut checks = Vec::new();
    let diagnostics = blocks(test.text, "// DIAG:").concat();
    if !diagnostics.is_empty() {
        checks.push(check(Step::Check, "the compiler's output".into(), &diagnostics, &[]));
    }
    let inputs = blocks(test.text, "// IN:");
    for (index, output) in blocks(test.text, "// OUT:").iter().enumerate() {
        let input = inputs.get(index).map_or(&[][..], Vec::as_slice);
        checks.push(check(Step::Run, format!("the output of run {}", index + 1), output, input));
    }
    Ok(checks)
}

/// The text after `marker`, for each run of consecutive lines that start with it.
fn blocks<'a>(text: &'a str, marker: &str) -> Vec<Vec<&'a str>> {
    let marked: Vec<Option<&str>> = text.lines().map(|line| line.trim_start().strip_prefix(marker)).collect();
    let runs = marked.split(Option::is_none).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().flatten().map(|line| line.trim()).collect()).collect()
}

impl Expected {
    fn new(what: String, lines: &[&str], path: &Path) -> Self {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { what, lines: lines.join("\n"), path: path.to_string_lossy().into_owned(), file_name }
    }

    /// Trims each line, drops the empty ones, and takes the folders off the program's name, so that a suite can be
    /// run from anywhere.
    fn normalize(&self, text: &str) -> String {
        let text = text.replace(&self.path, &self.file_name);
        let name = format!("/{}(", self.file_name);
        let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let without_folders = |word: &str| word[word.find(&name).map_or(0, |slash| slash + 1)..].to_owned();
        lines.map(|line| line.split(' ').map(without_folders).collect::<Vec<_>>().join(" ") + "\n").collect()
    }
}

impl Expectation for Expected {
    fn problems(&self, actual: &Output) -> Vec<Problem> {
        let (expected, actual) = (self.normalize(&self.lines), self.normalize(&printed(actual.stdout)));
        Problem::if_different(&self.what, &expected, &actual).into_iter().collect()
    }
}
