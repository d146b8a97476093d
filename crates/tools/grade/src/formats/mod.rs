//! The ways in which a test says what it expects.

mod book;
mod chapters;
mod clc;
mod companions;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use dragoman_base::Sources;
use dragoman_base::limits::MAX_SOURCE_BYTES;

pub use self::chapters::{Book, Interpreter};
use crate::process::Streams;
use crate::report::Problem;
use crate::runner::Step;

/// Gives a test's checks, or none if the test does not use this format.
type Format = fn(&Test) -> io::Result<Vec<Check>>;

/// The first that gives any checks decides.
const FORMATS: &[Format] = &[companions::checks, clc::checks, book::checks];

struct Test<'a> {
    path: &'a Path,
    text: &'a str,
    interpreter: Interpreter,
}

/// One execution, and how to judge it.
pub struct Check {
    pub step: Step,
    pub input: Vec<u8>,
    pub streams: Streams,
    pub expectation: Box<dyn Expectation>,
}

pub trait Expectation {
    /// All the ways in which a process that came to its end by itself falls short.
    fn problems(&self, actual: &Output) -> Vec<Problem>;
}

pub struct Output<'a> {
    pub status: i32,
    pub stdout: &'a [u8],
    pub stderr: &'a [u8],
}

pub fn checks(path: &Path, interpreter: Interpreter) -> io::Result<Vec<Check>> {
    let test = Test { path, text: &decode(read(path)?)?, interpreter };
    FORMATS
        .iter()
        .map(|format| format(&test))
        .find(|checks| !checks.as_ref().is_ok_and(Vec::is_empty))
        .unwrap_or(Ok(Vec::new()))
}

impl Test<'_> {
    /// The content of the file that has the test's name and this extension, if there is one.
    fn companion(&self, extension: &str) -> io::Result<Option<Vec<u8>>> {
        let path = self.path.with_extension(extension);
        path.is_file().then(|| read(&path)).transpose()
    }

    fn input(&self) -> io::Result<Vec<u8>> {
        Ok(self.companion("in")?.unwrap_or_default())
    }
}

impl Output<'_> {
    fn wrong_status(&self, expected: i32) -> Option<Problem> {
        (self.status != expected).then(|| {
            Problem::new(format!("the exit status is {}, not {expected}", self.status)).quoting("stderr", self.stderr)
        })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let named = |error: io::Error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()));
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(named)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(named(io::Error::other(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20))));
    }
    Ok(bytes)
}

/// Reads a saved file as source is read, whatever its byte-order mark and line ends.
fn decode(bytes: Vec<u8>) -> io::Result<String> {
    Sources::default().add("a test's file", bytes).map(|file| file.text.clone()).map_err(io::Error::other)
}

/// What a process printed. One that runs on Windows may end its lines with CRLF.
fn printed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}
