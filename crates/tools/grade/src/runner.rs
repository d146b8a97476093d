//! Takes one program through its checks.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::formats::{self, Book, Check, Output};
use crate::process::{self, Ending, Execution, Limits, Streams};
use crate::report::{Problem, Report, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Only compile.
    Check,
    Run,
}

/// The commands of the implementation under test. In each, the word `{}` stands for the program; without that word,
/// the program comes last.
#[derive(Debug, Clone)]
pub struct Implementation {
    pub run: Vec<OsString>,
    /// Without it, what a test expects of the compiler alone is not checked.
    pub check: Option<Vec<OsString>>,
    /// With it, a program is built with `-o` and its executable runs in place of `run`.
    pub build: Option<Vec<OsString>>,
}

#[derive(Debug, Clone)]
pub struct Runner {
    pub implementation: Implementation,
    pub book: Book,
    pub limits: Limits,
}

impl Runner {
    /// A program that cannot be tested fails alone. The error is for an implementation that cannot be started.
    pub fn test(&self, program: &Path) -> io::Result<Report> {
        let start = Instant::now();
        let verdict = match (self.book.excuse(program), formats::checks(program, self.book.interpreter)) {
            (Some(excuse), _) => Verdict::Skipped(excuse),
            (None, Err(error)) => Verdict::Failed(vec![Problem::new(error.to_string())]),
            (None, Ok(checks)) if checks.is_empty() => Verdict::Skipped("it has no expectations".into()),
            (None, Ok(checks)) => self.judge(program, checks)?,
        };
        Ok(Report { program: program.to_owned(), verdict, duration: start.elapsed() })
    }

    fn judge(&self, program: &Path, mut checks: Vec<Check>) -> io::Result<Verdict> {
        let Implementation { run, check: compile, build } = &self.implementation;
        checks.retain(|check| check.step == Step::Run || compile.is_some());
        if checks.is_empty() {
            return Ok(Verdict::Skipped("it only checks a compiler".into()));
        }
        let mut built = None;
        let mut problems = Vec::new();
        for check in &checks {
            let execution = match (check.step, compile, build) {
                (Step::Check, Some(words), _) => self.execute(command(words, program), check)?,
                (_, _, None) => self.execute(command(run, program), check)?,
                (_, _, Some(words)) => {
                    let built = match &built {
                        Some(built) => built,
                        None => built.insert(self.build(words, program, check.streams)?),
                    };
                    built.run(self, check)?
                }
            };
            problems.extend(judge_execution(check, &execution));
        }
        Ok(if problems.is_empty() { Verdict::Passed } else { Verdict::Failed(problems) })
    }

    fn build(&self, words: &[OsString], program: &Path, streams: Streams) -> io::Result<Built> {
        let folder = tempfile::tempdir()?;
        let mut command = command(words, program);
        command.arg("-o").arg(executable_in(folder.path()));
        let execution = start(command, &[], streams, self.limits)?;
        Ok(if execution.ending == Ending::Exited(0) { Built::Executable(folder) } else { Built::Failure(execution) })
    }

    fn execute(&self, command: Command, check: &Check) -> io::Result<Execution> {
        start(command, &check.input, check.streams, self.limits)
    }
}

enum Built {
    Executable(tempfile::TempDir),
    /// A test may expect compile errors, so a failed build stands in for the run.
    Failure(Execution),
}

impl Built {
    fn run(&self, runner: &Runner, check: &Check) -> io::Result<Execution> {
        match self {
            Built::Executable(folder) => runner.execute(Command::new(executable_in(folder.path())), check),
            Built::Failure(execution) => Ok(execution.clone()),
        }
    }
}

fn executable_in(folder: &Path) -> PathBuf {
    folder.join("program").with_extension(std::env::consts::EXE_EXTENSION)
}

fn judge_execution(check: &Check, Execution { ending, stdout, stderr }: &Execution) -> Vec<Problem> {
    match *ending {
        Ending::Exited(status) => check.expectation.problems(&Output { status, stdout, stderr }),
        _ => vec![Problem::new(format!("it {ending}")).quoting("stdout", stdout).quoting("stderr", stderr)],
    }
}

fn command(words: &[OsString], program: &Path) -> Command {
    let placed = words.iter().map(|word| if word == "{}" { program.as_os_str() } else { word });
    let mut words = placed.chain(words.iter().all(|word| word != "{}").then_some(program.as_os_str()));
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn start(command: Command, input: &[u8], streams: Streams, limits: Limits) -> io::Result<Execution> {
    let name = command.get_program().to_string_lossy().into_owned();
    process::execute(command, input, streams, limits)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot run {name}: {error}")))
}
