//! The program that grows at the prompt.
//!
//! An entry holds classes, `var` definitions and expressions. A class or a variable that is defined again hides the
//! old one, which earlier code goes on using.

use dragoman_base::{Diagnostic, Sources, View};
use dragoman_ir::{Module, Session};

use crate::check::{self, Scopes};
use crate::lower::Lowering;
use crate::parser::{Entry, Parser};
use crate::program::Program;
use crate::report::Report;
use crate::scanner::scan;
use crate::show;

pub struct Prompt {
    known: Known,
    lowering: Lowering,
    /// The last entry, if it had no errors.
    last: Option<Entry>,
}

/// What the entries so far have defined.
#[derive(Default, Clone)]
struct Known {
    program: Program,
    variables: Scopes,
}

impl Prompt {
    pub fn new() -> Self {
        let mut prompt = Self { known: Known::default(), lowering: Lowering::new(true), last: None };
        prompt.lowering.add_entry(&prompt.known.program, &[]);
        prompt
    }
}

impl Known {
    fn add(&mut self, sources: &Sources, report: &mut Report) -> Entry {
        let Some(file) = sources.files().last() else { return Entry::default() };
        let tokens = scan(file, report);
        report.end_stage();
        let entry = Parser::new(sources, &tokens, &mut self.program.ast, report).entry();
        report.end_stage();
        self.program.add_classes(&entry.classes, report);
        for &statement in &entry.statements {
            check::prompt(&mut self.program, statement, &mut self.variables, report);
        }
        entry
    }
}

impl Session for Prompt {
    fn add(&mut self, sources: &mut Sources) -> Vec<Diagnostic> {
        // An entry with an error defines nothing.
        let mut draft = self.known.clone();
        let mut report = Report::new(sources);
        let entry = draft.add(sources, &mut report);
        let errors = report.finish();
        self.last = errors.is_empty().then_some(entry);
        if let Some(entry) = &self.last {
            self.known = draft;
            self.lowering.add_entry(&self.known.program, &entry.statements);
        }
        errors
    }

    fn module(&self) -> &Module {
        &self.lowering.module
    }

    fn show(&self, stage: &str, sources: &Sources) -> Option<View> {
        if stage == "tokens" {
            return Some(show::tokens(sources, sources.files().last_chunk::<1>()?).0);
        }
        Some(show::checked(stage, &self.known.program, self.last.as_ref()?))
    }

    fn names(&self) -> Vec<String> {
        let table = &self.known.program.table;
        let classes = table.by_name.keys().map(String::as_str);
        let methods = table.methods.values().map(|method| method.name.as_str());
        let mut names: Vec<&str> = classes.chain(methods).chain(self.known.variables.names()).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(String::from).collect()
    }
}
