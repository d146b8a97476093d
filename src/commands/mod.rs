//! The command line: one module for each subcommand.

mod build;
mod check;
mod completions;
mod debug;
mod repl;
mod run;
mod show;
mod test;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

pub use build::BuildArgs;
pub use check::CheckArgs;
pub use debug::DebugArgs;
pub use run::RunArgs;
pub use show::ShowArgs;

use crate::failure::{BAD_USAGE, Outcome, SUCCESS};

/// Runs, compiles, explains and grades Lox, Lisp, Scheme, Cool and LC-2/LC-3 programs, and compiles Python.
#[derive(Parser)]
#[command(name = "dragoman", version, after_help = "`dragoman FILE` is short for `dragoman run FILE`.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(RunArgs),
    Build(BuildArgs),
    Check(CheckArgs),
    Show(ShowArgs),
    Repl(repl::ReplArgs),
    Test(test::TestArgs),
    Debug(DebugArgs),
    Completions(completions::CompletionsArgs),
}

pub fn dispatch() -> Outcome {
    let mut words: Vec<OsString> = crate::bundle::command_line();
    if words.get(1).is_some_and(|word| starts_a_run(&word.to_string_lossy())) {
        words.insert(1, "run".into());
    }
    if words.get(1).is_some_and(|word| word == "build") {
        build::keep_sources_from_assembly_flag(&mut words);
    }
    match CommandLine::try_parse_from(words) {
        Ok(line) => match line.command {
            Command::Run(args) => args.execute(),
            Command::Build(args) => args.execute(),
            Command::Check(args) => args.execute(),
            Command::Show(args) => args.execute(),
            Command::Repl(args) => args.execute(),
            Command::Test(args) => args.execute(),
            Command::Debug(args) => args.execute(),
            Command::Completions(args) => args.execute(),
        },
        Err(error) => {
            let _ = error.print();
            Ok(if error.use_stderr() { BAD_USAGE } else { SUCCESS })
        }
    }
}

/// Whether the first word is a file or a flag of `run`. A bare word is left to clap, which suggests a subcommand.
fn starts_a_run(word: &str) -> bool {
    word.contains(['.', '/', '\\']) || (word.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&word))
}
