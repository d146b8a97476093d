//! Runs one program in each mode, and compares all that it prints and its exit status with those of `-O0`.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, fs};

use dragoman_grade::process::{Ending, Execution, Limits, Streams, execute};
use tempfile::TempDir;

/// A program that needs more than this without the optimizer is not compared.
const BASELINE_LIMITS: Limits = Limits { time: Duration::from_secs(5), output: 1 << 20, memory: 1 << 30 };
const LIMITS: Limits = Limits { time: Duration::from_secs(60), ..BASELINE_LIMITS };

const SOURCE_ERROR: i32 = 65;

#[derive(Debug, PartialEq, Eq)]
pub enum Comparison {
    Same { status: i32 },
    TooLong,
    Fault(Fault),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    mode: Mode,
    symptom: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Unoptimized,
    Optimized,
    CollectorStress,
    Executable,
    /// The command in `$REFERENCE`, which is given the program's path. Only stdout is compared.
    Reference,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.mode, self.symptom)
    }
}

pub struct Trial {
    folder: TempDir,
    source: PathBuf,
}

impl Trial {
    pub fn new(extension: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { source: folder.path().join("program").with_extension(extension), folder }
    }

    pub fn compare(&self, program: &str, builds: bool) -> Comparison {
        let mut modes = vec![Mode::Optimized, Mode::CollectorStress];
        modes.extend(builds.then_some(Mode::Executable));
        modes.extend(env::var_os("REFERENCE").map(|_| Mode::Reference));
        self.compare_modes(program, &modes)
    }

    pub fn has_fault(&self, program: &str, fault: &Fault) -> bool {
        let modes = if fault.mode == Mode::Unoptimized { &[][..] } else { &[fault.mode] };
        matches!(self.compare_modes(program, modes), Comparison::Fault(found) if found == *fault)
    }

    fn compare_modes(&self, program: &str, modes: &[Mode]) -> Comparison {
        fs::write(&self.source, program).unwrap();
        let baseline = self.run(Mode::Unoptimized);
        if let Some(symptom) = breakdown(&baseline) {
            return Comparison::Fault(Fault { mode: Mode::Unoptimized, symptom });
        }
        let Ending::Exited(status) = baseline.ending else { return Comparison::TooLong };
        let fault_in = |&mode: &Mode| {
            let execution = self.run(mode);
            let is_same =
                if mode == Mode::Reference { execution.stdout == baseline.stdout } else { execution == baseline };
            (!is_same).then(|| Fault { mode, symptom: breakdown(&execution).unwrap_or("differs from -O0".into()) })
        };
        modes.iter().find_map(fault_in).map_or(Comparison::Same { status }, Comparison::Fault)
    }

    fn run(&self, mode: Mode) -> Execution {
        let mut command = Command::new(env::var_os("DRAGOMAN").unwrap_or(env!("CARGO_BIN_EXE_dragoman").into()));
        match mode {
            Mode::Unoptimized => command.args(["run", "-O0"]),
            Mode::Optimized => command.arg("run"),
            Mode::CollectorStress => command.arg("run").env("DRAGOMAN_GC_STRESS", "1"),
            Mode::Executable => command.args(["build", "-o"]).arg(self.executable()),
            Mode::Reference => {
                command = Command::new(env::var_os("REFERENCE").unwrap_or_default());
                &mut command
            }
        };
        command.arg(&self.source);
        let limits = if mode == Mode::Unoptimized { BASELINE_LIMITS } else { LIMITS };
        let execution = execute(command, &[], Streams::Apart, limits).unwrap();
        if mode == Mode::Executable && execution.ending == Ending::Exited(0) {
            return execute(Command::new(self.executable()), &[], Streams::Apart, limits).unwrap();
        }
        execution
    }

    fn executable(&self) -> PathBuf {
        self.folder.path().join("built").with_extension(env::consts::EXE_EXTENSION)
    }
}

/// What is wrong with an execution whatever the program means. It has no line numbers, so it survives shrinking.
fn breakdown(execution: &Execution) -> Option<String> {
    let stderr = String::from_utf8_lossy(&execution.stderr);
    let without_numbers = |line: &str| line.replace(|character: char| character.is_ascii_digit(), "");
    if let Some((_, place)) = stderr.split_once("panicked at ").or(stderr.split_once("internal error")) {
        return Some(format!("breaks down: {}", without_numbers(place.lines().next()?)));
    }
    match execution.ending {
        Ending::Signalled(_) => Some(execution.ending.to_string()),
        Ending::Exited(SOURCE_ERROR) => {
            Some(format!("rejects it: {}", without_numbers(stderr.split_once("rror")?.1.lines().next()?)))
        }
        _ => None,
    }
}
