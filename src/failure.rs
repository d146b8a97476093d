//! Exit statuses, and the problems that have no place in a source file.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;

pub const SUCCESS: u8 = 0;
pub const TESTS_FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 64;
pub const SOURCE_ERROR: u8 = 65;
pub const RUNTIME_ERROR: u8 = 70;
pub const FILE_ERROR: u8 = 74;

/// How a command ends: with an exit status and nothing more to say, or with a failure to announce.
pub type Outcome = Result<u8, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    pub fn new(status: u8, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(BAD_USAGE, message)
    }

    pub fn reading(path: &Path, error: io::Error) -> Self {
        Self::new(FILE_ERROR, format!("cannot read {}: {error}", path.display()))
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        Self::new(FILE_ERROR, format!("cannot write {}: {error}", path.display()))
    }

    /// Prints the message and gives the exit status.
    pub fn announce(self) -> u8 {
        let _ = writeln!(io::stderr(), "dragoman: {}", self.message);
        self.status
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
