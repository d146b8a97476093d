//! The ways in which a program ends before its entry function returns.

use std::io::{self, Write};
use std::sync::atomic::Ordering;

use crate::primitive::primitive;
use crate::{Machine, Never, Primitive, Value, arch};

pub(crate) static PRIMITIVES: &[Primitive] = &[
    primitive!(exit(status: i32) -> Never),
    primitive!(fail(message: Value) -> Never),
    primitive!(stack_check_failed() -> Never),
];

#[derive(Debug)]
pub enum Stop {
    Exit(u8),
    Fault(Box<Fault>),
    Interrupted,
    /// Stdout could not be written, for another reason than a closed pipe.
    OutputFailed(io::Error),
}

/// A run-time error.
#[derive(Debug)]
pub struct Fault {
    pub message: String,
    /// What was wrong at the place of the error, with the offending values; may be empty.
    pub detail: String,
    pub help: Option<String>,
    pub trace: Trace,
    pub manner: &'static Manner,
}

/// The active calls from the innermost outwards, without the middle of a long chain.
#[derive(Debug, Default)]
pub struct Trace {
    pub innermost: Vec<Call>,
    pub omitted: usize,
    pub outermost: Vec<Call>,
}

#[derive(Debug)]
pub struct Call {
    pub function: String,
    pub file: String,
    pub span: (u32, u32),
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
}

/// How one language reports a fault.
#[derive(Debug)]
pub struct Manner {
    pub name: &'static str,
    pub status: u8,
    pub stack_overflow: &'static str,
    pub out_of_memory: &'static str,
    /// The lines of the plain form.
    pub plain: fn(&Fault) -> String,
}

pub(crate) const GENERIC: Manner = Manner {
    name: "generic",
    status: 70,
    stack_overflow: "stack overflow",
    out_of_memory: "out of memory",
    plain: |fault| match fault.trace.innermost.first() {
        Some(Call { file, line, column, .. }) => format!("{file}:{line}:{column}: error: {}", fault.message),
        None => format!("error: {}", fault.message),
    },
};

impl Manner {
    pub fn named(name: &str) -> Option<&'static Manner> {
        crate::MANNERS.iter().copied().find(|manner| manner.name == name)
    }
}

impl Fault {
    pub fn plain(&self) -> String {
        (self.manner.plain)(self)
    }
}

impl Stop {
    /// Says on stderr what went wrong, in the plain form, and gives the exit status.
    pub fn announce(&self) -> u8 {
        let (message, status) = match self {
            Stop::Exit(status) => return *status,
            Stop::Fault(fault) => (fault.plain(), fault.manner.status),
            Stop::Interrupted => ("interrupted".into(), 130),
            Stop::OutputFailed(error) => (format!("cannot write the output: {error}"), 74),
        };
        let _ = writeln!(io::stderr(), "{message}");
        status
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Stop::Exit(0) } else { Stop::OutputFailed(error) }
    }
}

impl Machine {
    /// Ends the run from inside a primitive. No destructor on the way out is run.
    pub fn stop(&mut self, stop: Stop) -> ! {
        self.stop = Some(stop);
        // SAFETY: a primitive only runs below `enter`.
        unsafe { arch::leave(self) }
    }

    /// Ends the run with an error, from a primitive that is marked as tracing.
    pub fn fault(&mut self, message: impl Into<String>, detail: impl Into<String>, help: Option<String>) -> ! {
        let (trace, manner) = (self.trace(), self.loaded.manner);
        self.stop(Stop::Fault(Box::new(Fault { message: message.into(), detail: detail.into(), help, trace, manner })))
    }

    #[cold]
    pub fn run_out_of_memory(&mut self) -> ! {
        // A stub clears `frame` when it returns, so a primitive that does not trace gets an empty trace here.
        let help = "`--max-heap` or DRAGOMAN_MAX_HEAP sets the limit; live data can fill a little under half of it";
        self.fault(self.loaded.manner.out_of_memory, "the heap was full here", Some(help.into()))
    }
}

fn exit(machine: &mut Machine, status: i32) -> Never {
    machine.stop(Stop::Exit(status as u8))
}

/// Ends the run with a message that is already text.
fn fail(machine: &mut Machine, message: Value) -> Never {
    machine.fault(crate::text::to_string(message), "", None)
}

fn stack_check_failed(machine: &mut Machine) -> Never {
    if machine.stack_limit.load(Ordering::Relaxed) == usize::MAX {
        machine.stop(Stop::Interrupted);
    }
    let help = "a recursion that never reaches its base case is the usual cause";
    machine.fault(machine.loaded.manner.stack_overflow, "the stack was full here", Some(help.into()))
}
