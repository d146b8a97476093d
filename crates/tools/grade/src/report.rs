//! What became of each test, for a terminal and for a CI server.

use std::path::PathBuf;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use crate::difference::{self, Line};

const BAD: Style = AnsiColor::Red.on_default();
const GOOD: Style = AnsiColor::Green.on_default();
const FAINT: Style = Style::new().dimmed();

#[derive(Debug)]
pub struct Report {
    pub program: PathBuf,
    pub verdict: Verdict,
    pub duration: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(Vec<Problem>),
    /// With the reason.
    Skipped(String),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    evidence: Vec<Line>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), evidence: Vec::new() }
    }

    pub fn if_different(what: &str, expected: &str, actual: &str) -> Option<Self> {
        (expected != actual).then(|| Self {
            message: format!("{what} differs (- expected, + actual)"),
            evidence: difference::difference(expected, actual),
        })
    }

    pub(crate) fn quoting(mut self, title: &str, stream: &[u8]) -> Self {
        self.evidence.extend(difference::excerpt(title, stream));
        self
    }

    fn describe(&self, coloured: bool) -> String {
        let lines = self.evidence.iter().map(|line| {
            let (style, mark, text) = match line {
                Line::Heading(text) => (FAINT, "", text),
                Line::Same(text) => (Style::new(), "  ", text),
                Line::Missing(text) => (GOOD, "- ", text),
                Line::Unexpected(text) => (BAD, "+ ", text),
            };
            format!("    {}\n", paint(style, coloured, &format!("{mark}{text}")))
        });
        format!("  {}\n{}", self.message, lines.collect::<String>())
    }
}

impl Report {
    pub fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed(_))
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.verdict, Verdict::Skipped(_))
    }

    /// A line with the verdict, and below it what went wrong.
    pub fn describe(&self, coloured: bool) -> String {
        let (style, word, rest) = match &self.verdict {
            Verdict::Passed => (GOOD, "PASS", "\n".to_owned()),
            Verdict::Skipped(reason) => (FAINT, "SKIP", format!(": {reason}\n")),
            Verdict::Failed(problems) => (BAD, "FAIL", format!("\n{}\n", describe_all(problems, coloured))),
        };
        format!("{} {}{rest}", paint(style.bold(), coloured, word), self.name())
    }

    fn name(&self) -> String {
        self.program.to_string_lossy().replace(char::is_control, "\u{fffd}")
    }
}

/// The line that ends a run.
pub fn summary(reports: &[Report], coloured: bool) -> String {
    let (failed, skipped) = (count(reports, Report::has_failed), count(reports, Report::is_skipped));
    let text = format!("{} passed, {failed} failed, {skipped} skipped", reports.len() - failed - skipped);
    paint(if failed == 0 { GOOD } else { BAD }.bold(), coloured, &text) + "\n"
}

/// The results in the XML form of JUnit, which CI servers read.
pub fn junit(reports: &[Report]) -> String {
    let (failures, skipped) = (count(reports, Report::has_failed), count(reports, Report::is_skipped));
    let time = reports.iter().map(|report| report.duration).sum::<Duration>().as_secs_f64();
    let totals =
        format!(r#"tests="{}" failures="{failures}" errors="0" skipped="{skipped}" time="{time:.3}""#, reports.len());
    let cases: String = reports.iter().map(test_case).collect();
    let suite = format!("  <testsuite name=\"dragoman\" {totals}>\n{cases}  </testsuite>");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suite}\n</testsuites>\n")
}

fn test_case(report: &Report) -> String {
    let content = match &report.verdict {
        Verdict::Passed => String::new(),
        Verdict::Skipped(reason) => format!(r#"<skipped message="{}"/>"#, escape(reason)),
        Verdict::Failed(problems) => {
            let message = problems.first().map_or("", |problem| &problem.message);
            format!(r#"<failure message="{}">{}</failure>"#, escape(message), escape(&describe_all(problems, false)))
        }
    };
    let [folder, name] = [
        report.program.parent().unwrap_or(&report.program).as_os_str(),
        report.program.file_name().unwrap_or_default(),
    ]
    .map(|part| escape(&part.to_string_lossy()));
    let time = report.duration.as_secs_f64();
    format!("    <testcase classname=\"{folder}\" name=\"{name}\" time=\"{time:.3}\">{content}</testcase>\n")
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

pub(crate) fn describe_all(problems: &[Problem], coloured: bool) -> String {
    problems.iter().map(|problem| problem.describe(coloured)).collect()
}

fn count(reports: &[Report], holds: fn(&Report) -> bool) -> usize {
    reports.iter().filter(|report| holds(report)).count()
}

fn paint(style: Style, coloured: bool, text: &str) -> String {
    if coloured { format!("{style}{text}{style:#}") } else { text.to_owned() }
}
