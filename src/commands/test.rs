use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use dragoman_grade::process::Limits;
use dragoman_grade::{Book, Implementation, Interpreter, Report, Runner, find_programs, in_parallel, junit, summary};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{FILE_ERROR, Failure, Outcome, SUCCESS, TESTS_FAILED};
use crate::languages::{self, LANGUAGES};
use crate::output;
use crate::toolchains::assembly::{Grading, GradingFlags};

/// Run programs against their expectations, with Dragoman or with your own implementation
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  dragoman test tests/
  dragoman test tests/ -- -O0
  dragoman test lab1.toml submissions/ --format csv
  dragoman test craftinginterpreters/test --with ./clox --chapter 24")]
pub struct TestArgs {
    /// Programs, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Test only programs of this language
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<String>,
    /// Test executables, and so only the languages that have them
    #[arg(long, conflicts_with = "with")]
    build: bool,
    /// How many tests run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// List the tests that pass or are skipped too
    #[arg(short, long)]
    verbose: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Flags for `dragoman run` or `dragoman build`, such as -O0
    #[arg(last = true, value_name = "FLAGS", conflicts_with = "with")]
    flags: Vec<OsString>,
    #[command(flatten)]
    other: OtherImplementation,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    grading: GradingFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Another implementation")]
struct OtherImplementation {
    /// Run each program with this command; its path replaces `{}`, or comes last
    #[arg(long, value_name = "COMMAND")]
    with: Option<String>,
    /// The command that only compiles a program, for `// DIAG:` comments
    #[arg(long, value_name = "COMMAND", requires = "with")]
    check_with: Option<String>,
    /// Whose behaviour Lox tests expect [default with --with: jlox]
    #[arg(long, value_name = "INTERPRETER")]
    expect: Option<BookInterpreter>,
    /// Run only the tests of Crafting Interpreters that should pass after this chapter
    #[arg(long, value_name = "N")]
    chapter: Option<u8>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum BookInterpreter {
    Jlox,
    Clox,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits for each test")]
struct LimitArgs {
    /// Seconds of wall time
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// MiB of stdout and stderr together
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    max_output: u32,
    /// MiB of memory
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: u32,
}

impl TestArgs {
    pub fn execute(&self) -> Outcome {
        if self.paths[0].extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return self.grade_assembly();
        }
        if self.grading.format.is_some() {
            return Err(Failure::usage("`--format` is for grading, where the first path is a .toml file of tests"));
        }
        let runner =
            Runner { implementation: self.implementation()?, book: self.other.book()?, limits: self.limits.get() };
        let programs = self.programs()?;
        let reports = self.run_all(&runner, &programs).map_err(|error| Failure::new(FILE_ERROR, error))?;
        let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let nothing_ran = reports.iter().all(Report::is_skipped);
        let listed = reports.iter().filter(|report| self.verbose || nothing_ran || report.has_failed());
        output::print(
            &(listed.map(|report| report.describe(coloured)).collect::<String>() + &summary(&reports, coloured)),
        )?;
        if let Some(path) = &self.junit {
            output::write(path, &programs, junit(&reports).as_bytes())?;
        }
        if nothing_ran {
            return Err(Failure::usage(
                "no test was run; a test is a program with `// expect:` comments or a .out file",
            ));
        }
        Ok(if reports.iter().any(Report::has_failed) { TESTS_FAILED } else { SUCCESS })
    }

    fn grade_assembly(&self) -> Outcome {
        if self.build || self.other.with.is_some() || !self.flags.is_empty() {
            return Err(Failure::usage(
                "a .toml file of tests runs on Dragoman's simulator, and holds its own settings",
            ));
        }
        let grading = Grading {
            tests: &self.paths[0],
            submissions: &self.paths[1..],
            lang: self.lang.as_deref(),
            jobs: self.jobs(),
            verbose: self.verbose,
            junit: self.junit.as_deref(),
            flags: &self.grading,
        };
        grading.execute()
    }

    fn jobs(&self) -> NonZeroUsize {
        self.jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    fn programs(&self) -> Result<Vec<PathBuf>, Failure> {
        let languages = self.lang.as_deref().map(languages::named).transpose()?.map_or(LANGUAGES, std::slice::from_ref);
        let testable = languages.iter().filter(|language| !self.build || language.toolchain.builds_executables());
        let extensions: Vec<&str> = testable.flat_map(|language| language.extensions).copied().collect();
        let is_program = |path: &Path| {
            path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let mut programs = Vec::new();
        for path in &self.paths {
            programs.extend(find_programs(path, &is_program).map_err(|error| Failure::reading(path, error))?);
        }
        Ok(programs)
    }

    fn implementation(&self) -> Result<Implementation, Failure> {
        if let Some(command) = &self.other.with {
            let check = self.other.check_with.as_deref().map(split_command).transpose()?;
            return Ok(Implementation { run: split_command(command)?, check, build: None });
        }
        let this = std::env::current_exe().map_err(|error| Failure::reading(Path::new("dragoman itself"), error))?;
        let words = |subcommand: &str, flags: &[OsString]| {
            let lang = self.lang.iter().map(|name| format!("--lang={name}").into());
            [this.clone().into(), subcommand.into()].into_iter().chain(lang).chain(flags.to_vec()).collect()
        };
        let build = self.build.then(|| words("build", &self.flags));
        Ok(Implementation { run: words("run", &self.flags), check: Some(words("check", &[])), build })
    }

    fn run_all(&self, runner: &Runner, programs: &[PathBuf]) -> io::Result<Vec<Report>> {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}").expect("the template is valid");
        let progress = ProgressBar::new(programs.len() as u64).with_style(style);
        let failures = AtomicUsize::new(0);
        let reports = in_parallel(programs, self.jobs(), |program| {
            let report = runner.test(program)?;
            if report.has_failed() {
                progress.set_message(format!("{} failed", failures.fetch_add(1, Ordering::Relaxed) + 1));
            }
            progress.inc(1);
            Ok(report)
        });
        progress.finish_and_clear();
        reports.into_iter().collect()
    }
}

impl OtherImplementation {
    fn book(&self) -> Result<Book, Failure> {
        let expected = self.expect.map(|interpreter| match interpreter {
            BookInterpreter::Jlox => Interpreter::Jlox,
            BookInterpreter::Clox => Interpreter::Clox,
        });
        let Some(chapter) = self.chapter else {
            let usual = if self.with.is_some() { Interpreter::Jlox } else { Interpreter::Dragoman };
            return Ok(Book::whole(expected.unwrap_or(usual)));
        };
        match Book::through(chapter) {
            Some(book) if expected.is_none_or(|expected| expected == book.interpreter) => Ok(book),
            _ => Err(Failure::usage("the chapters with tests are 4 and 6 to 13 for jlox, and 17 to 30 for clox")),
        }
    }
}

impl LimitArgs {
    fn get(&self) -> Limits {
        Limits {
            time: self.timeout,
            output: u64::from(self.max_output) << 20,
            memory: u64::from(self.max_memory) << 20,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a positive number")
}

/// Splits a command into words as a shell would, but runs no shell, so that a test's name stays a name.
fn split_command(command: &str) -> Result<Vec<OsString>, Failure> {
    // On Windows a backslash separates folders, and escapes nothing.
    let escaped = if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() };
    match shlex::split(&escaped) {
        Some(words) if !words.is_empty() => Ok(words.into_iter().map(OsString::from).collect()),
        _ => Err(Failure::usage(format!("`{command}` is not a command: it is empty, or a quote is not closed"))),
    }
}
