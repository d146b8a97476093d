//! The read-eval-print loop of every language: entries come from a terminal or a pipe, and go to a [`Session`].

mod assistant;
mod brackets;
mod piped;
mod terminal;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;

use dragoman_base::{Editing, View};

use crate::failure::{Failure, Outcome, SUCCESS};
use crate::languages::Entry;
use crate::output;
use crate::program::read_sources;

/// The evaluating side of a REPL, which keeps what earlier entries defined.
pub trait Session {
    fn editing(&self) -> &'static dyn Editing;

    /// Compiles and runs an entry, whose diagnostics call it `name`. It prints the value or reports the errors, and
    /// flushes all output. It breaks with an exit status only when the program asks to exit.
    fn evaluate(&mut self, name: &str, entry: &str) -> ControlFlow<u8>;

    /// The names that are defined, the built-in ones included.
    fn names(&self) -> Vec<String>;

    /// One of the toolchain's stages for the last entry, if there is one and it got that far.
    fn show(&mut self, stage: &str) -> Option<View>;

    /// A function that another thread calls at Ctrl-C, to make a running [`Session::evaluate`] return.
    fn interrupter(&self) -> Box<dyn Fn() + Send>;
}

/// The name, the argument and the purpose of each command.
const COMMANDS: &[(&str, &str, &str)] = &[
    (":show", "STAGE", "print a stage of the last entry"),
    (":load", "FILE", "evaluate a file"),
    (":help", "", "print this"),
    (":quit", "", "leave, as Ctrl-D does"),
];

const KEYS: &str = "\
Enter evaluates an entry once it is complete, and Alt-Enter always adds a line.
Tab completes a name, or indents. Up and Ctrl-R recall earlier entries.
Ctrl-C drops the entry, or stops the one that is running.
";

pub struct Repl {
    language: &'static Entry,
    session: Box<dyn Session>,
    evaluated: usize,
}

impl Repl {
    pub fn new(language: &'static Entry, session: Box<dyn Session>) -> Self {
        Self { language, session, evaluated: 0 }
    }

    pub fn run(mut self) -> Outcome {
        if io::stdin().is_terminal() { terminal::run(&mut self) } else { piped::run(&mut self) }
    }

    /// Carries out a command or evaluates an entry. Only a wish to exit ends the loop.
    fn submit(&mut self, entry: &str) -> ControlFlow<u8> {
        if is_command(entry) {
            return self.command(entry).unwrap_or_else(|failure| {
                failure.announce();
                ControlFlow::Continue(())
            });
        }
        if entry.trim().is_empty() {
            return ControlFlow::Continue(());
        }
        self.evaluated += 1;
        self.session.evaluate(&format!("<entry {}>", self.evaluated), entry)
    }

    fn command(&mut self, line: &str) -> Result<ControlFlow<u8>, Failure> {
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (name, argument.trim()) {
            (":quit" | ":q", _) => return Ok(ControlFlow::Break(SUCCESS)),
            (":load", "") => return Err(Failure::usage(":load needs the name of a file")),
            (":load", path) => {
                let sources = read_sources(&[PathBuf::from(path)])?;
                return Ok(self.session.evaluate(path, &sources.files()[0].text));
            }
            (":show", stage) => output::print(&self.show(stage)?.to_text())?,
            (":help", _) => output::print(&self.help())?,
            _ => return Err(Failure::usage(format!("there is no command `{name}`; :help lists them"))),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn show(&mut self, stage: &str) -> Result<View, Failure> {
        if !self.stages().contains(&stage) {
            return Err(Failure::usage(format!(":show takes one of {}", self.stages().join(", "))));
        }
        self.session.show(stage).ok_or_else(|| Failure::usage(format!("no entry has just reached the stage `{stage}`")))
    }

    fn help(&self) -> String {
        let commands = COMMANDS.iter().map(|(name, argument, purpose)| format!("{name} {argument:6} {purpose}\n"));
        format!("{}\nThe stages are {}.\n{KEYS}", commands.collect::<String>(), self.stages().join(", "))
    }

    fn stages(&self) -> Vec<&'static str> {
        self.language.toolchain.stages().iter().map(|stage| stage.name).collect()
    }
}

/// A Scheme symbol may start with a colon too, and is then entered after a space.
fn is_command(entry: &str) -> bool {
    entry.starts_with(':')
}

fn is_finished(editing: &dyn Editing, entry: &str) -> bool {
    is_command(entry) || editing.is_finished(entry)
}
