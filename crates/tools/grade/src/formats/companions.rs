//! Expectations in files beside the program: `NAME.out` is its stdout, and `NAME.code` its exit status.

use std::io;

use super::{Check, Expectation, Output, Test, decode, printed};
use crate::process::Streams;
use crate::report::Problem;
use crate::runner::Step;

struct Expected {
    bytes: Vec<u8>,
    text: String,
    status: i32,
}

pub(super) fn checks(test: &Test) -> io::Result<Vec<Check>> {
    let (stdout, status) = (test.companion("out")?, test.companion("code")?);
    if stdout.is_none() && status.is_none() {
        return Ok(Vec::new());
    }
    let not_a_status = |_| io::Error::other("its .code file must hold one number, the exit status");
    let status = status.map_or(Ok(0), |bytes| decode(bytes)?.trim().parse().map_err(not_a_status))?;
    let bytes = stdout.unwrap_or_default();
    let expectation = Box::new(Expected { text: decode(bytes.clone())?, bytes, status });
    Ok(vec![Check { step: Step::Run, input: test.input()?, streams: Streams::Apart, expectation }])
}

impl Expectation for Expected {
    fn problems(&self, actual: &Output) -> Vec<Problem> {
        self.wrong_output(actual.stdout).into_iter().chain(actual.wrong_status(self.status)).collect()
    }
}

impl Expected {
    fn wrong_output(&self, stdout: &[u8]) -> Option<Problem> {
        if stdout == self.bytes {
            return None;
        }
        // Decoding makes all invalid bytes alike.
        let unreadable =
            || str::from_utf8(stdout).is_err().then(|| Problem::new("stdout differs in bytes that are not UTF-8"));
        Problem::if_different("stdout", &self.text, &printed(stdout)).or_else(unreadable)
    }
}
