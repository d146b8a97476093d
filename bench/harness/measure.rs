//! Times one process, and checks what it prints.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::time::Instant;

use crate::Result;
use crate::entrants::Start;

#[derive(Debug, Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    /// The largest resident set, where the system tells it.
    pub peak_bytes: Option<u64>,
}

impl Measurement {
    pub fn best_of(self, other: Self) -> Self {
        Self { seconds: self.seconds.min(other.seconds), peak_bytes: self.peak_bytes.min(other.peak_bytes) }
    }
}

/// `input` is the process's stdin, if that file exists.
pub fn run(start: &Start, input: &Path, expected: &[u8]) -> Result<Measurement> {
    let mut command = start.command();
    if input.exists() {
        command.stdin(File::open(input)?);
    }
    let began = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().map_err(|error| format!("it cannot start: {error}"))?;
    let mut output = Vec::new();
    child.stdout.take().ok_or("it has no stdout")?.read_to_end(&mut output)?;
    let (status, peak_bytes) = wait(child)?;
    let seconds = began.elapsed().as_secs_f64();
    if !status.success() {
        return Err(status.to_string().into());
    }
    if output.strip_suffix(start.farewell.as_bytes()) != Some(expected) {
        return Err("its output is wrong".into());
    }
    Ok(Measurement { seconds, peak_bytes })
}

#[cfg(unix)]
fn wait(child: Child) -> io::Result<(ExitStatus, Option<u64>)> {
    use std::os::unix::process::ExitStatusExt;

    let mut status = 0;
    // SAFETY: `rusage` holds only numbers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and nothing else waits for this child.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Ok((ExitStatus::from_raw(status), Some(usage.ru_maxrss as u64 * unit)))
}

#[cfg(not(unix))]
fn wait(mut child: Child) -> io::Result<(ExitStatus, Option<u64>)> {
    Ok((child.wait()?, None))
}
