//! `test TESTS.toml SUBMISSIONS...`: one file of tests over a class's programs.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anstream::{AutoStream, ColorChoice};
use dragoman_assembly::grading::{Finding, Suite};
use dragoman_assembly::machine::Machine;
use dragoman_assembly::{Format, Image};
use dragoman_base::{Diagnostic, render_plain};
use dragoman_grade::{Gradebook, Problem, Question, Report, Submission, find_programs, in_parallel, junit};

use super::Variant;
use crate::failure::{Failure, Outcome, SUCCESS, TESTS_FAILED};
use crate::program::read_sources;
use crate::settings::Settings;
use crate::{languages, output};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Grading assembly, when the first PATH is a .toml file of tests")]
pub struct GradingFlags {
    /// The form of the points [default: table]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<Layout>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Layout {
    Table,
    Csv,
    /// Gradescope's results.json
    Gradescope,
}

pub struct Grading<'a> {
    pub tests: &'a Path,
    pub submissions: &'a [PathBuf],
    pub lang: Option<&'a str>,
    pub jobs: NonZeroUsize,
    pub verbose: bool,
    pub junit: Option<&'a Path>,
    pub flags: &'a GradingFlags,
}

struct Grader {
    suite: Suite,
    machine: &'static Machine,
    strict: bool,
    extensions: &'static [&'static str],
    /// The instructor's own files, which are loaded after each submission.
    companions: Vec<PathBuf>,
}

impl Grading<'_> {
    pub fn execute(&self) -> Outcome {
        let grader = self.grader()?;
        let files = self.find_submissions(&grader)?;
        let questions = grader.suite.tests.iter();
        let questions =
            questions.map(|test| Question { name: test.name.clone(), points: test.points, is_hidden: test.hidden });
        let submissions = in_parallel(&files, self.jobs, |file| grader.grade(file, self.name_of(file)));
        let book = Gradebook { questions: questions.collect(), submissions };
        let status = if book.is_perfect() { SUCCESS } else { TESTS_FAILED };
        let (points, explains) = match self.flags.format.unwrap_or(Layout::Table) {
            Layout::Table => (book.table(), self.verbose || files.len() == 1),
            Layout::Csv => (book.csv(), false),
            Layout::Gradescope => (book.gradescope(), false),
        };
        let reports = book.into_reports();
        let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let failures = reports.iter().filter(|report| explains && report.has_failed());
        output::print(&(failures.map(|report: &Report| report.describe(coloured)).collect::<String>() + &points))?;
        if let Some(path) = self.junit {
            output::write(
                path,
                &[files, grader.companions, vec![self.tests.into()]].concat(),
                junit(&reports).as_bytes(),
            )?;
        }
        Ok(status)
    }

    fn grader(&self) -> Result<Grader, Failure> {
        let mistaken = |message| Failure::usage(format!("{}: {message}", self.tests.display()));
        let suite = Suite::parse(&read_sources(&[self.tests.into()])?.files()[0].text).map_err(mistaken)?;
        let settings = Settings::for_program(self.tests)?;
        let language = match self.lang.or(suite.language.as_deref()) {
            Some(name) => languages::named(name)?,
            None => languages::of_path(Path::new("submission.asm"), &settings)?,
        };
        let assembly =
            language.toolchain.assembly().ok_or_else(|| mistaken(format!("{} is not assembly", language.name)))?;
        let (machine, strict) =
            assembly.variant(Variant { edition: suite.edition, strict: suite.strict }, settings.lc3)?;
        suite.validate(machine).map_err(mistaken)?;
        let companions: Vec<PathBuf> =
            suite.load.iter().map(|path| self.tests.parent().unwrap_or(self.tests).join(path)).collect();
        let sources = read_sources(&companions)?;
        if let Some(error) = Image::load(machine, &sources).1.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(mistaken(render_plain(error, &sources)));
        }
        Ok(Grader { suite, machine, strict, extensions: language.extensions, companions })
    }

    fn find_submissions(&self, grader: &Grader) -> Result<Vec<PathBuf>, Failure> {
        let is_program = |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            grader.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        let mut files = Vec::new();
        for path in self.submissions {
            files.extend(find_programs(path, &is_program).map_err(|error| Failure::reading(path, error))?);
        }
        // Object code beside its source is not a second submission, and neither is a file of the instructor's.
        let source_stems: std::collections::HashSet<PathBuf> =
            files.iter().filter(|file| Format::of_path(file).is_none()).map(|file| file.with_extension("")).collect();
        let companions: Vec<PathBuf> = grader.companions.iter().filter_map(|path| path.canonicalize().ok()).collect();
        files.retain(|file| {
            let is_built = Format::of_path(file).is_some() && source_stems.contains(&file.with_extension(""));
            !is_built && !file.canonicalize().is_ok_and(|file| companions.contains(&file))
        });
        if files.is_empty() {
            return Err(Failure::usage("there is no submission; name programs or folders after the file of tests"));
        }
        Ok(files)
    }

    /// The submissions of one folder are named from that folder.
    fn name_of(&self, file: &Path) -> String {
        let short = match self.submissions {
            [folder] if folder != file => file.strip_prefix(folder).unwrap_or(file),
            _ => file,
        };
        short.to_string_lossy().into_owned()
    }
}

impl Grader {
    fn grade(&self, file: &Path, name: String) -> Submission {
        let start = Instant::now();
        let answers = self.answers(file);
        Submission { name, answers, duration: start.elapsed() }
    }

    fn answers(&self, file: &Path) -> Result<Vec<Vec<Problem>>, Vec<Problem>> {
        const MOST_ERRORS: usize = 10;
        let problem = |message: String| Problem::new(message.replace(char::is_control, "\u{fffd}"));
        let paths = [&[file.into()], self.companions.as_slice()].concat();
        let sources = read_sources(&paths).map_err(|failure| vec![problem(failure.to_string())])?;
        let (image, diagnostics) = Image::load(self.machine, &sources);
        let errors = diagnostics.into_iter().filter(Diagnostic::is_error).take(MOST_ERRORS);
        let errors: Vec<Problem> = errors.map(|error| problem(render_plain(&error, &sources))).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        let describe = |finding| match finding {
            Finding::Message(message) => problem(message),
            Finding::Output { expected, actual } => Problem::if_different("the output", &expected, &actual)
                .unwrap_or_else(|| Problem::new("the output is not valid UTF-8")),
        };
        let findings = self.suite.tests.iter().map(|test| self.suite.run(test, &image, &sources, self.strict));
        Ok(findings.map(|findings| findings.into_iter().map(describe).collect()).collect())
    }
}
