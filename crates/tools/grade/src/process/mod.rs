//! Runs a command within limits of time, output and memory, and leaves none of its processes behind.
//!
//! This contains accidents. It is no sandbox: the command can do all that its user can.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod family;

use std::fmt;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use self::family::Family;

/// How often memory is measured. Most tests end before the first time.
const MEMORY_INTERVAL: Duration = Duration::from_millis(50);

/// How long the pipes may stay open after the command has ended, which they do if a process escaped its family.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of stdout and stderr together.
    pub output: u64,
    /// Bytes in use by the command and all that it starts.
    pub memory: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Streams {
    Apart,
    /// Stderr shares stdout's pipe, so that their order is kept.
    Merged,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Execution {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(ExitStatus),
    TooSlow(Duration),
    TooMuchOutput(u64),
    TooMuchMemory(u64),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Signalled(status) => write!(f, "crashed ({status})"),
            Self::TooSlow(limit) => write!(f, "was stopped after {} s", limit.as_secs_f64()),
            Self::TooMuchOutput(limit) => write!(f, "was stopped after {} MiB of output", limit >> 20),
            Self::TooMuchMemory(limit) => write!(f, "was stopped for using over {} MiB of memory", limit >> 20),
        }
    }
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Ended(io::Result<ExitStatus>),
}

pub fn execute(mut command: Command, input: &[u8], streams: Streams, limits: Limits) -> io::Result<Execution> {
    let (sender, events) = sync_channel(16);
    let (stdout, stdout_end) = io::pipe()?;
    let stderr_end = match streams {
        Streams::Merged => stdout_end.try_clone()?,
        Streams::Apart => {
            let (stderr, stderr_end) = io::pipe()?;
            forward(stderr, Event::Stderr, sender.clone())?;
            stderr_end
        }
    };
    forward(stdout, Event::Stdout, sender.clone())?;
    command.stdin(Stdio::piped()).stdout(stdout_end).stderr(stderr_end);
    let (family, mut child) = Family::start(command)?;
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        // A program need not read all of its input.
        in_background(move || drop(stdin.write_all(&input)))?;
    }
    in_background(move || drop(sender.send(Event::Ended(child.wait()))))?;
    watch(family, &events, limits)
}

/// Collects output until the command has ended and its pipes are closed, or until it passes a limit.
fn watch(family: Family, events: &Receiver<Event>, limits: Limits) -> io::Result<Execution> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (start, mut measured) = (Instant::now(), Instant::now());
    let mut ended: Option<(Ending, Instant)> = None;
    loop {
        match events.recv_timeout(MEMORY_INTERVAL) {
            Ok(Event::Stdout(bytes)) => stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => stderr.extend(bytes),
            Ok(Event::Ended(status)) => {
                let status = status?;
                ended = Some((status.code().map_or(Ending::Signalled(status), Ending::Exited), Instant::now()));
                family.kill();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let (ending, _) = ended.ok_or_else(|| io::Error::other("the process was lost"))?;
                return Ok(Execution { ending, stdout, stderr });
            }
        }
        let ending = match ended {
            _ if (stdout.len() + stderr.len()) as u64 > limits.output => Some(Ending::TooMuchOutput(limits.output)),
            Some((ending, when)) => (when.elapsed() > GRACE).then_some(ending),
            None if start.elapsed() > limits.time => Some(Ending::TooSlow(limits.time)),
            None if measured.elapsed() >= MEMORY_INTERVAL => {
                measured = Instant::now();
                (family.memory() > limits.memory).then_some(Ending::TooMuchMemory(limits.memory))
            }
            None => None,
        };
        if let Some(ending) = ending {
            return Ok(Execution { ending, stdout, stderr });
        }
    }
}

fn forward(mut pipe: io::PipeReader, event: fn(Vec<u8>) -> Event, sender: SyncSender<Event>) -> io::Result<()> {
    in_background(move || {
        let mut buffer = [0; 1 << 15];
        loop {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) if sender.send(event(buffer[..count].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    })
}

fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).map(drop)
}
