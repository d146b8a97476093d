//! Points for each test and each submission: as a table, as CSV, and as Gradescope reads them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::report::{Problem, Report, Verdict, describe_all};

#[derive(Debug)]
pub struct Gradebook {
    pub questions: Vec<Question>,
    pub submissions: Vec<Submission>,
}

#[derive(Debug)]
pub struct Question {
    pub name: String,
    pub points: f64,
    pub is_hidden: bool,
}

#[derive(Debug)]
pub struct Submission {
    pub name: String,
    /// What is wrong in each question, or why none could be tried.
    pub answers: Result<Vec<Vec<Problem>>, Vec<Problem>>,
    pub duration: Duration,
}

impl Gradebook {
    pub fn is_perfect(&self) -> bool {
        self.submissions.iter().all(|submission| self.marks(submission).all(|(_, problems)| problems.is_empty()))
    }

    /// A row for each submission. The columns are numbered, since a test's name can be a sentence.
    pub fn table(&self) -> String {
        let numbers = (1..=self.questions.len()).map(|number| number.to_string());
        let header: Vec<String> = ["SUBMISSION".into()].into_iter().chain(numbers).chain(["TOTAL".into()]).collect();
        let rows = self.submissions.iter().map(|submission| {
            let total = format!("{}/{}", self.total(submission), self.maximum());
            let scores = self.scores(submission).map(|score| score.to_string());
            [one_line(&submission.name)].into_iter().chain(scores).chain([total]).collect()
        });
        let rows: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        let lines = rows.iter().map(|row| {
            let scores: String =
                row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
            format!("{:width$}{scores}\n", row[0], width = widths[0])
        });
        let legend =
            self.questions.iter().zip(1..).map(|(question, number)| {
                format!("{number}: {} (out of {})\n", one_line(&question.name), question.points)
            });
        lines.chain(["\n".into()]).chain(legend).collect()
    }

    pub fn csv(&self) -> String {
        let names = self.questions.iter().map(|question| as_text(&question.name));
        let header: Vec<String> = ["submission".into()].into_iter().chain(names).chain(["total".into()]).collect();
        let rows = self.submissions.iter().map(|submission| {
            let numbers = self.scores(submission).chain([self.total(submission)]).map(|score| score.to_string());
            [as_text(&submission.name)].into_iter().chain(numbers).collect()
        });
        let line = |row: Vec<String>| row.iter().map(|cell| quoted(cell)).collect::<Vec<_>>().join(",") + "\n";
        let text: String = [header].into_iter().chain(rows).map(line).collect();
        // Excel reads a file without a byte-order mark in the local code page.
        if text.is_ascii() { text } else { format!("\u{feff}{text}") }
    }

    /// Gradescope's `results.json`. For several submissions, an object that has one for each.
    pub fn gradescope(&self) -> String {
        let results = |submission: &Submission| {
            let tests = self.marks(submission).map(|(question, problems)| {
                json!({
                    "name": question.name,
                    "score": question.score(problems),
                    "max_score": question.points,
                    "status": if problems.is_empty() { "passed" } else { "failed" },
                    "output": describe_all(problems, false),
                    "output_format": "text",
                    "visibility": if question.is_hidden { "after_published" } else { "visible" },
                })
            });
            json!({"score": self.total(submission), "tests": tests.collect::<Json>()})
        };
        let json = match self.submissions.as_slice() {
            [only] => results(only),
            all => all.iter().map(|submission| (submission.name.as_str(), results(submission))).collect(),
        };
        format!("{json:#}\n")
    }

    /// A report for each test of each submission, or one for a submission that could not be tried.
    pub fn into_reports(self) -> Vec<Report> {
        let mut reports = Vec::new();
        for Submission { name, answers, duration } in self.submissions {
            let parts = match answers {
                Ok(answers) => {
                    self.questions.iter().map(|question| format!("{name}: {}", question.name)).zip(answers).collect()
                }
                Err(problems) => vec![(name, problems)],
            };
            let duration = duration / parts.len().max(1) as u32;
            reports.extend(parts.into_iter().map(|(name, problems)| {
                let verdict = if problems.is_empty() { Verdict::Passed } else { Verdict::Failed(problems) };
                Report { program: PathBuf::from(name), verdict, duration }
            }));
        }
        reports
    }

    fn marks<'a>(&'a self, submission: &'a Submission) -> impl Iterator<Item = (&'a Question, &'a [Problem])> {
        self.questions.iter().enumerate().map(|(index, question)| match &submission.answers {
            Ok(answers) => (question, answers[index].as_slice()),
            Err(problems) => (question, problems.as_slice()),
        })
    }

    fn scores<'a>(&'a self, submission: &'a Submission) -> impl Iterator<Item = f64> {
        self.marks(submission).map(|(question, problems)| question.score(problems))
    }

    fn total(&self, submission: &Submission) -> f64 {
        sum(self.scores(submission))
    }

    fn maximum(&self) -> f64 {
        sum(self.questions.iter().map(|question| question.points))
    }
}

impl Question {
    fn score(&self, problems: &[Problem]) -> f64 {
        if problems.is_empty() { self.points } else { 0.0 }
    }
}

/// Rounded, so that 0.1 and 0.2 make 0.3.
fn sum(points: impl Iterator<Item = f64>) -> f64 {
    (points.sum::<f64>() * 1e6).round() / 1e6
}

fn one_line(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

fn quoted(cell: &str) -> String {
    if cell.contains([',', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.to_owned() }
}

/// An apostrophe keeps a spreadsheet from taking a name for a formula, a number or a date.
fn as_text(name: &str) -> String {
    // Where the list separator is `;`, a cell starts after each one.
    let cells: Vec<String> = one_line(name)
        .split(';')
        .map(|cell| {
            if cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
                format!("'{cell}")
            } else {
                cell.into()
            }
        })
        .collect();
    let text = cells.join(";");
    let is_numeric = !text.contains(char::is_alphabetic) || text.trim().parse::<f64>().is_ok();
    if is_numeric && !text.starts_with('\'') { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_a_spreadsheet() {
        let cases = [
            ("=SUM(A1).asm", "'=SUM(A1).asm"),
            (" @x", "' @x"),
            ("a;-b", "a;'-b"),
            ("007", "'007"),
            ("1-2", "'1-2"),
            ("1e5", "'1e5"),
            ("12345.asm", "12345.asm"),
        ];
        for (name, cell) in cases {
            assert_eq!(as_text(name), cell);
        }
    }

    #[test]
    fn fractions_of_points_add_up() {
        assert_eq!(sum([0.1, 0.2].into_iter()).to_string(), "0.3");
    }
}
